"""Aiken: a question, lettered options, and a line such as `ANSWER: B`."""

import re
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase

from ishspark.errors import InputError
from ishspark.formats.keys import positions_of, read_key
from ishspark.formats.quizzes.entries import Quiz
from ishspark.formats.sheets import tidy

_OPTION = re.compile(r"\(?([A-Za-z])[.)]\s*(.*)")
_ANSWER = re.compile(r"(?:correct +)?ans(?:wer)? *:\s*(.*)", re.IGNORECASE)
_HAS_ANSWER = re.compile(r"(?:^|[\r\n])[^\S\r\n]*+(?:correct +)?ans(?:wer)? *:", re.IGNORECASE)
_HAS_OPTION = re.compile(r"[\r\n][^\S\r\n]*+\(?[Aa][.)]")

Line = tuple[int, str]


def is_aiken(text: str) -> bool:
    return bool(_HAS_ANSWER.search(text) and _HAS_OPTION.search(text))


def read_aiken(text: str, quiz: Quiz) -> None:
    lines: list[Line] = []
    for row, line in enumerate(map(tidy, re.split(r"\r\n?|\n", text)), 1):
        if answer := _ANSWER.fullmatch(line):
            _read_questions(lines, (row, answer[1]), quiz)
            lines = []
        elif line:
            lines.append((row, line))
    _read_questions(lines, None, quiz)


def _letter(line: Line) -> int | None:
    found = _OPTION.fullmatch(line[1])
    return ascii_uppercase.index(found[1].upper()) if found else None


def _read_questions(lines: Sequence[Line], answer: Line | None, quiz: Quiz) -> None:
    """The lines since the last answer. Only the last question among them has this one."""
    letters = list(map(_letter, lines))
    # Option A follows a stem, which may itself start as "A. " does.
    firsts = [
        i for i, letter in enumerate(letters) if letter == 0 and i and letters[i + 1 : i + 2] != [0]
    ]
    start = 0
    for first, following in pairwise(firsts):
        end = first + 1
        while end < following - 1 and letters[end] == end - first:
            end += 1
        # A lettered list that runs straight on into more text is a part of the stem.
        if lines[end][0] > lines[end - 1][0] + 1 or end == following - 1:
            quiz.reject("has no ANSWER line", lines[start][0])
            start = end
    if start < len(lines) and (answer is None or not firsts):
        cause = "has options but no question" if letters[start] == 0 else "has no options"
        quiz.reject("has no ANSWER line" if firsts else cause, lines[start][0])
    if answer is None:
        return
    if not firsts:
        if not lines or answer[0] > lines[-1][0] + 1:
            quiz.reject("is an ANSWER line without a question", answer[0])
        return
    with quiz.entry("Aiken", lines[start][0]) as entry:
        entry.stem = "\n".join(text for _, text in lines[start : firsts[-1]])
        entry.options = _options(lines[firsts[-1] :])
        key = read_key([answer[1]], entry.options, "letters")
        if not key:
            raise InputError(f"its ANSWER names none of the {len(entry.options)} options")
        entry.keys = positions_of(key)


def _options(lines: Sequence[Line]) -> list[str]:
    options: list[list[str]] = []
    for line in lines:
        letter = _letter(line)
        if letter == len(options):
            options.append([_OPTION.sub(r"\2", line[1], count=1)])
        elif letter is not None and line[1][2:3] in (" ", "\t") and letter <= len(options) + 2:
            raise InputError(f"its option letters are out of order in line {line[0]}")
        else:
            options[-1].append(line[1])
    if len(options) < 2:
        raise InputError("has fewer than two options")
    return ["\n".join(option) for option in options]
