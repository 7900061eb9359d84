"""Keys as people write them, to option letters."""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import product, repeat
from string import ascii_uppercase
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.errors import InputError
from ishspark.formats.cells import texts_of

LETTERS = [*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2))]
"""A to Z and then AA, as a spreadsheet names its columns."""

SETTLED = "\ufdd1"
"""A noncharacter. It starts a key cell that is in our letters already, whatever the style."""

STYLES = {
    "letters": "option letters",
    "positions": "positions from 1",
    "zero-based": "positions from 0",
    "text": "option text",
}

_PLACES = {letter: place for place, letter in enumerate(LETTERS)}
_WORDS = re.compile(
    r"\b(?:option|choice|answer|and)s?|\bop(?=[a-z]\b)|选项|الخيار|[、،]|"
    r"\b(?:opci[oó]n|op[cç][aã]o|alternativa|letra|respuesta|resposta|r[eé]ponse|antwort|opt)",
    re.IGNORECASE,
)
_OTHER_LETTERS = str.maketrans("أابجدهабвгдсС", "AABCDEABCDECC")
_LABELLED = re.compile(r"\(?([A-Za-z]|\d\d?(?=[.):] ))\s*[.):-]\s*(.+)", re.DOTALL)
_LABEL_LIKE = re.compile(r"\w|[\d\W]+")
_SHORT = {"t": "true", "f": "false", "y": "yes", "n": "no"}
_CLEAR_LEAD = 3
_DECIDING_ROWS = 5_000


def key_of(positions: Sequence[int]) -> str | None:
    return ",".join(LETTERS[position] for position in sorted(set(positions))) or None


def positions_of(key: str | None) -> list[int]:
    """The options that one of our keys names, from 0."""
    return [_PLACES[letter] for letter in key.split(",")] if key else []


def key_cells(value: Any) -> list[str]:
    """What a record gives as its key. An option that is repeated whole gives its text."""
    if isinstance(value, dict) and isinstance(value.get("text"), str):
        value = value["text"]
    return [text for text in texts_of(value, parse=False) if text.strip()]


def read_key(cells: Sequence[str], options: Sequence[str], style: str) -> str | None:
    """The key in letters, or None if it names no option when read in this style."""
    if len(options) > len(LETTERS):
        return None
    # This comes first, since `B. C` names one option if option B is the language C.
    found = [
        _by_text(c, options) if style == "text" else _by_both(c, options, style) for c in cells
    ]
    if all(found):
        return key_of([position for each in found for position in each])
    return None if style == "text" else _by_label(",".join(cells), len(options), style)


def read_keys(table: pa.Table, style: str) -> pa.Array:
    """The keys of a table whose `key` holds each row's cells. Labels need no option text."""
    counts = pc.list_value_length(table["options"])
    typed = pc.binary_join(table["key"], ",")
    # A bank has few different labels, so each is read once for each number of options.
    cases = pc.binary_join_element_wise(counts.cast(pa.string()), typed, " ")
    distinct = cases.unique()
    read = [_without_options(case, style) for case in distinct.to_pylist()]
    keys = np.array(read, object)[pc.index_in(cases, distinct).to_numpy()]
    rest = np.flatnonzero(keys == "?")
    rows = table.select(["key", "options"]).take(rest).to_pydict().values()
    for row, cells, options in zip(rest, *rows, strict=True):
        keys[row] = read_key(cells, options, style)
        # Among labels, a key such as `True` or `Paris` can only be the option's text.
        if not keys[row] and not any(map(_LABEL_LIKE.fullmatch, cells)):
            keys[row] = read_key(cells, options, "text")
    return pa.array(keys, pa.string())


def _without_options(case: str, style: str) -> str | None:
    """The key, or `?` if only the options' texts can tell."""
    count, _, typed = case.partition(" ")
    if typed.startswith(SETTLED):
        return typed[1:] or None
    if not typed or count == "0":
        return None
    is_label = style != "text" and not _LABELLED.fullmatch(typed.strip())
    return (is_label and _by_label(typed, int(count), style)) or "?"


@lru_cache(maxsize=4096)
def _by_label(cell: str, count: int, style: str) -> str | None:
    if len(cell) > 12 * count + 40 or count > len(LETTERS):
        return None
    text = re.sub(r"(?<=\d)\.0+\b", "", _WORDS.sub(" ", unicodedata.normalize("NFKC", cell)))
    labels = [label for label in re.split(r"""[\s,;|/&+_.:()\[\]'"]+""", text) if label]
    if style != "letters":
        if not all(label.isdecimal() for label in labels) or re.search(r"\d[./]\d", text):
            return None
        found = [int(label) - (style == "positions") for label in labels]
    else:
        if count <= len(ascii_uppercase) and len(labels) == 1:
            run = sorted(set(labels[0]))
            labels = run if run == [*labels[0]] else labels  # ACD
        found = [_PLACES.get(label.translate(_OTHER_LETTERS).upper(), -1) for label in labels]
    return key_of(found) if all(0 <= position < count for position in found) else None


def _by_both(cell: str, options: Sequence[str], style: str) -> Sequence[int]:
    """By label and text: `B) Paris` or `2. Paris`, where that option is Paris."""
    if not (labelled := _LABELLED.fullmatch(cell.strip())):
        return ()
    named = positions_of(_by_label(labelled[1], len(options), style))
    return [place for place in named if _loose(options[place]) == _loose(labelled[2])]


def _loose(text: str) -> str:
    return " ".join(text.casefold().split()).removesuffix(".")


def _by_text(cell: str, options: Sequence[str]) -> Sequence[int]:
    if cell in options:
        return [options.index(cell)]
    loose = [_loose(option) for option in options]
    splits = [[cell], *(cell.split(mark) for mark in "|;\n," if mark in cell)]
    if cell.lower() in _SHORT:
        splits.append([_SHORT[cell.lower()]])
    if cell.startswith('["'):
        try:
            splits.append([str(part) for part in json.loads(cell)])
        except (ValueError, RecursionError):
            return ()
    for parts in splits:
        if all(loose.count(_loose(part)) == 1 for part in parts):
            return [loose.index(_loose(part)) for part in parts]
    return ()


def unsettled(keyed: pa.Table) -> pa.Table:
    return keyed.filter(pc.invert(pc.starts_with(pc.binary_join(keyed["key"], ""), SETTLED)))


def decide_style(keyed: pa.Table, header: str, numbered: bool) -> tuple[str, int]:
    """The style that fits most keys, and how many it does not fit, in rows with keys and options.

    It is an error if another style fits about as well and gives other answers. So it is for keys 1
    to 3 over four options, unless the options' own columns are `numbered` from 1.
    """
    keyed = unsettled(keyed)
    if not len(keyed):
        return "letters", 0
    spread = range(0, len(keyed), len(keyed) // _DECIDING_ROWS + 1)
    rows = keyed.take(pa.array(spread, pa.int64())).to_pydict()
    readings = {}
    for style in STYLES:
        readings[style] = list(map(read_key, rows["key"], rows["options"], repeat(style)))
        # `key` is our own name for letters, so what we wrote is never ambiguous.
        if header == "key" and all(readings["letters"]):
            return "letters", 0
    best = min(readings, key=lambda style: readings[style].count(None))
    if best == "positions" and numbered and not re.search("index|idx", header, re.IGNORECASE):
        del readings["zero-based"]
    rivals = [best]
    for rival, theirs in readings.items():
        pairs = list(zip(readings[best], theirs, strict=True))
        only_best = sum(1 for a, b in pairs if a and not b)
        only_rival = sum(1 for a, b in pairs if b and not a)
        if only_best <= _CLEAR_LEAD * only_rival and any(a and b and a != b for a, b in pairs):
            rivals.append(rival)
    if rivals[1:]:
        raise InputError(
            f'keys under "{header}" could be {" or ".join(map(STYLES.__getitem__, rivals))}, with '
            f"different answers; say which with --keys {' or --keys '.join(rivals)}"
        )
    return best, readings[best].count(None)
