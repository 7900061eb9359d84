"""Telling what an item asks from what it only quotes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz

from ishspark.text.passages import PASSAGE_WORDS, find_passages, question_span
from ishspark.text.spellings import letters_and_signs

QUOTATION_WORDS = 12
LEAD_IN_CHARACTERS = 200
KEPT_CHARACTERS = 250
"""Of a passage, only the end is aligned: enough to see that it stands before the question."""

QUOTE_COLUMNS = ["text", "start", "end", "sentence_start", "sentence_end", "question_end"]
QUOTE_COLUMNS += ["stem", "quoted", "options_found"]
"""What `shows_only_passage` reads of a match."""

_TEXT = (
    r"(?:passage|excerpt|extract|quot(?:e|ation)|poem|speech|lyric|text|information|paragraph)s?"
)
_INTRODUCTION = re.compile(
    rf"[^\n]{{0,60}}\b(?:refers? to|based on|read|use|consider)\b[^\n]{{0,25}}\b{_TEXT}\b", re.I
)
_REFERENCE = re.compile(
    rf"\b(?:the|this|these|above)\s+(?!information){_TEXT}\b|\bthe (?:author|speaker|poet)\b", re.I
)
_CASE = re.compile(r"\b(?:patient|(?:year|month|week|day)s?[- ]old)\b", re.I)
"""A clinical case is the item writer's own, and no public passage."""
_QUOTATION = re.compile(r'"[^"]+"|“[^“”]+”|«[^«»]+»')


def split_stems(
    stems: Sequence[str], passages: NDArray[np.int32] | None = None
) -> list[tuple[str, str, str]]:
    """Each stem as its own words before a quoted text, that text, and its own words after.

    `passages` are the spans that they share with other stems, if these are not the whole bank.
    """
    parts, passages = [], find_passages(stems) if passages is None else passages
    for stem, shared in zip(stems, passages.tolist(), strict=True):
        start, end = _introduced(stem) or (shared if shared[1] else _quotation(stem))
        parts.append((stem[:start], stem[start:end], stem[end:]))
    return parts


def aligned_part(quoted: str, after: str) -> str:
    """The end of a quoted text that touches the question."""
    if len(quoted) <= KEPT_CHARACTERS:
        return quoted
    if any(map(str.isalnum, after)):
        return quoted[-KEPT_CHARACTERS:].partition(" ")[2]
    return quoted[:KEPT_CHARACTERS].rpartition(" ")[0]


def shows_only_passage(match: Mapping[str, Any], text: str) -> bool:
    """Whether all that a match has found is a copy of what the item quotes.

    A passage often holds its question's words, and its options' too.
    """
    if match["quoted"]:
        start, end = match["start"], match["end"]
        if match["sentence_end"]:
            start, end = min(start, match["sentence_start"]), max(end, match["question_end"])
        return _holds(match["quoted"], text[start:end]) and _holds(
            match["quoted"], text[max(end - 40, start) : end]
        )
    # A passage that nothing marks as one shows itself by standing there without the question.
    stem = match["stem"]
    if len(stem) < LEAD_IN_CHARACTERS or match["options_found"] >= 0.5 or _CASE.search(stem):
        return False
    start, end = question_span(stem)
    first, last, reach = match["start"], match["end"], end - start
    around = text[max(first - reach, 0) : first] + text[last : last + reach]
    lead_in, found = stem[:start] + stem[end:], text[first:last]
    return (
        len(lead_in) >= LEAD_IN_CHARACTERS
        and _holds(lead_in, found[-60:], 95)
        and _holds(lead_in, found, 95)
        and not _holds(around, stem[start:end], 65)
    )


def _holds(whole: str, part: str, alike: float = 88) -> bool:
    whole, part = letters_and_signs(whole), letters_and_signs(part)
    return len(part) < len(whole) + 20 and fuzz.partial_ratio(part, whole, score_cutoff=alike) > 0


def _introduced(stem: str) -> tuple[int, int] | None:
    """A passage that the stem announces, or that its question points back to."""
    if len(stem) < 4 * PASSAGE_WORDS:
        return None
    start = stem.rstrip().rfind("\n") + 1
    if start and _INTRODUCTION.match(stem):
        asking = stem.rfind("\n", 0, max(stem.rfind("?"), 0)) + 1
        # A list or a quotation may follow the question.
        if asking and re.match(r'\s*(?:["“—]|[IVX\d]+[.)])', stem[start:]):
            start = asking
    else:
        if not (start and _REFERENCE.search(stem, start)):
            start = question_span(stem)[0]
        if not _REFERENCE.search(stem, start):
            return None
    return (0, start) if len(stem[:start].split()) >= PASSAGE_WORDS else None


def _quotation(stem: str) -> tuple[int, int]:
    """The longest text in quotation marks, if it is long and makes up most of the stem."""
    found = max(_QUOTATION.finditer(stem), key=lambda match: len(match[0]), default=None)
    if found and len(found[0].split()) >= QUOTATION_WORDS and 2 * len(found[0]) > len(stem):
        own = stem[: found.start()] + stem[found.end() :]
        if len(own.split()) >= 2:
            return found.span()
    return 0, 0
