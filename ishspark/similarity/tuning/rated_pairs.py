"""Pairs of texts that people have rated for likeness: SICK as it stands, or any such table."""

from collections.abc import Sequence

from ishspark.formats.source import ReadOptions, Source
from ishspark.formats.tables import Column, TableSpec, open_table

_TEXTS = ("text", "sentence", "sent", "question", "stem", "item", "s", "q", "")
_RATINGS = (
    "relatedness score, similarity score, human rating, human score, mean rating, gold score, "
    "relatedness, similarity, score, sim, gold, label, is duplicate"
)


def _text_column(letter: str, number: int, ordinal: str) -> Column:
    ends = [f"{text} {end}" for text in _TEXTS for end in (letter, number) if text or end == letter]
    ordinals = [f"{ordinal} {text}" for text in ("text", "sentence", "")]
    return Column(f"text_{letter}", [*ends, *ordinals], required=True)


RATED_PAIR_SPEC = TableSpec(
    "rated pairs",
    [
        _text_column("a", 1, "first"),
        _text_column("b", 2, "second"),
        Column("rating", _RATINGS.split(", "), "number", required=True),
    ],
)


def open_rated_pairs(inputs: Sequence[str], options: ReadOptions) -> Source:
    """Rows of `text_a`, `text_b` and `rating`, on any scale on which higher means more alike."""
    return open_table(inputs, RATED_PAIR_SPEC, options)
