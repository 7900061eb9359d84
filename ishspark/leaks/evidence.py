"""From matches to the rows of the tables `leaks` and `leads`."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import regex
from rapidfuzz import fuzz

from ishspark.leaks.answers.exposure import find_key, key_of
from ishspark.leaks.claims import Match
from ishspark.leaks.copies.verify import QUESTION_SHARE
from ishspark.leaks.places import Places
from ishspark.leaks.words import digest
from ishspark.similarity.search.bank import EncodedBank
from ishspark.similarity.space.space import Space
from ishspark.text.analyzer import Analyzer
from ishspark.text.spellings import letters_and_signs
from ishspark.text.tokens import item_text

KINDS = VERBATIM, EDITED, REWORDED, RECALLED, OPTIONS_ONLY, EXPLAINED = [
    "verbatim",
    "edited",
    "reworded",
    "recalled",
    "options only",
    "explained",
]
"""From the worst down."""
CONTEXT = 160

LEAK_SCHEMA = pa.schema(
    {"id": "string", "source": "string", "start": "int64", "end": "int64", "score": "float64"}
    | {"kind": "string", "key_exposed": "bool", "excerpt": "string"}
    | {"ish": "float64", "csi": "float64", "new": "bool", "page": "int64", "row": "int64"}
    | dict.fromkeys(["url", "before", "after", "source_hash", "evidence_id", "place"], "string")
    | {"line": "int64"}
    | dict.fromkeys(["sheet", "cell", "message", "author", "time"], "string")
    | {"key_excerpt": "string", "key_place": "string", "key_start": "int64", "key_end": "int64"}
    | {"copies": pa.list_(pa.string()), "rank": "int64"}
)

_CLOSING = regex.compile(r"""[?!.:;%°+*)\]"'”’？。]*""")


def describe(
    places: Sequence[Places], matches: Iterable[Match], analyzer: Analyzer, space: Space
) -> pa.Table:
    rows, texts = [], []
    for match in matches:
        piece = places[match["text"]].piece
        if piece["owned_from"] <= piece["offset"] + match["start"] < piece["owned_to"]:
            rows.append(_row(places[match["text"]], match, analyzer))
            texts += [item_text(match["stem"], match["options"]), rows[-1]["excerpt"]]
    leaks = pa.Table.from_pylist(rows, LEAK_SCHEMA)
    if rows:
        bank, items = EncodedBank.from_texts(texts, space), np.arange(0, len(texts), 2)
        for name, measure in (("ish", bank.ish), ("csi", bank.csi)):
            values = pa.array(measure(items, items + 1), from_pandas=True)
            leaks = leaks.set_column(LEAK_SCHEMA.get_field_index(name), name, values)
    return leaks


def _row(places: Places, match: Match, analyzer: Analyzer) -> dict[str, Any]:
    text, is_aligned = places.piece["text"], "cover" in match
    start, end = _whole_span(text, match) if is_aligned else (match["start"], match["end"])
    letters, place = letters_and_signs(text[start:end]), places.of(start)
    row = place | {
        "id": match["id"],
        "source": places.piece["source"],
        "source_hash": places.piece["source_hash"],
        "start": start - place["origin"],
        "end": end - place["origin"],
        "score": match["score"],
        "kind": _kind(match, letters) if is_aligned else match["kind"],
        "excerpt": text[start:end],
        "before": text[max(start - CONTEXT, 0) : start],
        "after": text[end : end + CONTEXT],
        "evidence_id": f"{digest(match['id'], place['url'] or '', letters) % 2**64:016x}",
        "copies": sorted(match["copies"]),
        "rank": match.get("rank", 1),
    }
    if not (key_of(match) or match["answer"]):
        return row
    if not (key := find_key(match, places, start, end, analyzer)):
        return row | {"key_exposed": False}
    # A list of answers may lie beyond the piece, and then only its offsets are known.
    is_held, words = key[1] <= len(text), text[key[0] : key[1]]
    if is_held:
        key = key[1] - len(words.lstrip()), key[0] + len(words.rstrip())
    return row | {
        "key_exposed": True,
        "key_excerpt": words.strip() if is_held else None,
        "key_place": places.of(key[0])["place"] if is_held else None,
        "key_start": key[0] - place["origin"],
        "key_end": key[1] - place["origin"],
    }


def _whole_span(text: str, match: Match) -> tuple[int, int]:
    """With closing punctuation, and with what the stem quotes if the source has that too."""
    start, end, stem = match["start"], match["end"], match["stem"]
    if stem != match["question"] and match["cover"] >= QUESTION_SHARE:
        first = max(start - len(stem) * 5 // 4, 0)
        near = text[first : max(end, start + len(stem) * 5 // 4)].replace("\n", " ")
        found = fuzz.partial_ratio_alignment(stem.replace("\n", " "), near, score_cutoff=85)
        if found and len(near) >= 0.9 * len(stem) and first + found.dest_end > start:
            start, end = min(start, first + found.dest_start), max(end, first + found.dest_end)
    closing = _CLOSING.match(text, end)
    return start, closing.end() if closing else end


def _kind(match: Match, letters: str) -> str:
    if match["cover"] < QUESTION_SHARE and match["options_found"] >= 0.5:
        return OPTIONS_ONLY

    # Signs at the edges, such as the minus of a last option, lie outside the span's words.
    def copied(text: str) -> bool:
        return letters_and_signs(text).strip("-+=<>") in letters

    if copied(match["question"]) or copied(match["stem"]):
        return VERBATIM if all(map(copied, match["options"] or [])) else EDITED
    shortened = match["purity"] >= 0.85 and match["swapped"] <= 0.05 and match["in_sequence"] >= 0.9
    mistyped = fuzz.partial_ratio(letters_and_signs(match["question"]), letters, score_cutoff=89)
    return EDITED if shortened or mistyped else REWORDED
