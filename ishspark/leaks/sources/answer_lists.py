"""Lists such as `1. B  2. D  3. A`, which give the answers to numbered questions above them."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ishspark.text.answer_lines import answer_lists
from ishspark.text.labels import place_of

Entry = Sequence[int]
"""Its start and end in the document, the question's number, and the letter's position from 0."""

_HEADING = re.compile(r"(?:answers?|keys?|solutions)\W*$", re.I)
_NUMBERED = re.compile(r"(?<![\w.])(?:Q\.?\s?)?(\d{1,4})\W{1,8}$")


def read_answer_lists(text: str) -> list[Entry]:
    entries: list[Entry] = []
    for run in answer_lists(text):
        counts_up = all(b.number == a.number + 1 for a, b in pairwise(run))
        is_headed = len(run) > 1 and _HEADING.search(text, max(run[0].start - 30, 0), run[0].start)
        if is_headed or (counts_up and len(run) > 3):
            entries += [(*each[:3], place_of(each.letters)) for each in run if not each.letters[1:]]
    return entries


def opens_answer_list(text: str) -> bool:
    runs = answer_lists(text[:40])
    return bool(runs) and runs[0][0].start == 0 and len(runs[0]) > 1


def entries_for(entries: Sequence[Entry], start: int, end: int) -> list[Entry]:
    """Those that can answer a question between `start` and `end`."""
    later = {entry[2]: entry for entry in reversed(entries) if entry[0] >= end}
    return [entry for entry in entries if start <= entry[0] < end] + list(later.values())


def listed_letter(
    entries: Sequence[Entry], before: str, place: int
) -> tuple[str, tuple[int, int]] | None:
    """What the next list says of the question at `place`, whose number ends the text `before`."""
    if entries and (numbered := _NUMBERED.search(before)):
        for at, end, number, letter in entries:
            if at >= place and number == int(numbered[1]):
                return chr(ord("A") + letter), (at, end)
    return None
