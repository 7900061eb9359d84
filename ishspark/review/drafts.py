"""An item as a writer pastes it: a question, its options, and perhaps the key."""

import re
from typing import Any

from ishspark.errors import InputError
from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.formats.keys import LETTERS

LONGEST_DRAFT = 20_000
_OPTION = re.compile(r"(\*?)\s*\(?([A-Za-z]|\d{1,2})(?:[):]|\.(?!\d))\s*(.*)")
_ANSWER = re.compile(r"(?:correct\s+)?(?:ans(?:wer)?|key)\s*[:=]\s*(.*)", re.IGNORECASE)
_BREAK = re.compile(r" (?=\(?[a-z]\) |answer:)", re.IGNORECASE)
"""Where an item that was pasted as one line had its line breaks."""


def read_draft(text: str) -> dict[str, Any]:
    """A row of `items`. The key is a line such as `Answer: B`, or a star beside an option."""
    if len(text) > LONGEST_DRAFT:
        raise InputError(f"a draft may have {LONGEST_DRAFT:,} characters at most; paste one item")
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if not lines:
        raise InputError("paste an item first")
    lines = lines if lines[1:] else _BREAK.split(lines[0])
    stated = _ANSWER.fullmatch(lines[-1]) if lines[1:] else None
    stem, options, keys = _parts(lines[:-1] if stated else lines)
    answer = stated[1] if stated else None
    if answer and options:
        keys, answer = _named_keys(answer, options), None
    row = {"id": "Your draft", "stem": stem, "options": options, "key": ",".join(keys) or None}
    return row | {ANSWER_TEXT: answer}


def _parts(lines: list[str]) -> tuple[str, list[str], list[str]]:
    """The options run from the last line marked A or 1. A stem may hold a list of its own."""
    found = list(map(_OPTION.fullmatch, lines))
    starts = [n for n, option in enumerate(found) if n and option and option[2] in "Aa1"]
    start = starts[-1] if starts else len(lines)
    options: list[str] = []
    keys = []
    for line, option in zip(lines[start:], found[start:], strict=True):
        if option and _place(option[2]) == len(options):
            if option[1] or line.endswith("*"):
                keys.append(LETTERS[len(options)])
            options.append(option[3].removesuffix("*").strip())
        else:
            options[-1] += f" {line}"
    return ("\n".join(lines[:start]), options, keys) if options[1:] else ("\n".join(lines), [], [])


def _place(mark: str) -> int:
    """Of the option that a letter or a number names, or -1."""
    if mark.isdecimal() and len(mark) < 3:
        return int(mark) - 1
    return ord(mark.lower()) - ord("a") if len(mark) == 1 and mark.isascii() else -1


def _named_keys(answer: str, options: list[str]) -> list[str]:
    """By its letter, its text or its number, in that order: an option's text may be a number."""
    marked = _OPTION.fullmatch(answer)
    marks = [marked[2]] if marked else re.findall(r"\w+", answer)
    places = sorted(set(map(_place, marks)))
    is_named = bool(places) and places[0] >= 0 and places[-1] < len(options)
    spelled = [place for place, text in enumerate(options) if text.casefold() == answer.casefold()]
    if spelled and not (is_named and marks[0].isalpha()):
        return [LETTERS[spelled[0]]]
    if not is_named:
        raise InputError(f"the answer line names none of the {len(options)} options")
    return [LETTERS[place] for place in places]
