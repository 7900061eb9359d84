"""Option labels, such as `B.`, `(b)`, `Б)` or `2)`, and the signs that mark an option as right."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

ALPHABETS = (ascii_lowercase, "ابجده", "абвгде", "αβγδε")
LETTER = "[A-Za-zＡ-Ｚａ-ｚ𝑎-𝑔أابجدهА-Еа-еСсΑ-Εα-ε]"
LABEL = rf"(?:[(（\[]({LETTER})[)）\]][.:、]?|({LETTER}) ?[.)．、:：）])"
"""A letter with its punctuation. One of the two groups holds the letter."""
ROMANS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
RIGHT_WORDS = "(?:correct|right|correcta|correta|richtig|正确)(?: answer)?"
TICK = rf"(?:[✓✔✅☑☒√]\ufe0f?|[(\[](?:{RIGHT_WORDS}|answer|ans|key)[)\]])"
"""Stands beside a right option. So may a star, which has other uses too."""

LEADING_LETTERS = re.compile(
    r"(?i:option |choice |letra |alternativa )?[(\[]?([A-ZА-Е](?:(?:,? and |, ?| ?& ?)[A-Z])*\b|"
    r"[a-zа-е](?=[.)]|-\d| [-–(])|[A-H]+(?=[^\x00-\x7f]))"
    r"(?:\s*[-–—.):;：,，。、(（\]【|✓✔✅]|\s+(?:is|are|because|Explanation)\b|\s*解析|\t|\s+[A-Z]{3}:|$)"
)
"""The letters that an answer starts with, as in `B) Rome` or `A and C, because…`."""
_LOOKS_LATIN = str.maketrans("АВСЕасеΑΒΕ", "ABCEaceABE")

_NUMBER = r"\(?(\d\d?)[.)、](?!\d)"
_LEADING = re.compile(rf"\s*(?:{LABEL}|({LETTER}) ?(?:[-–] |->)|{_NUMBER})\s*")
_ANYWHERE = re.compile(rf"(?:(?<![^\s|;,；，。？?*])|(?<=[一-鿿）]))(?:{LABEL}|{_NUMBER})\s*")
_IN_BANKS = r"^\s*(?:\(?(?P<label>[A-Za-z])\)\s*|(?P<dotted>[A-Za-z])[.:]\s+)(?P<rest>\S(?s:.*))"
"""Items' content hashes are taken without these labels, so a wider pattern needs a migration."""


class Label(NamedTuple):
    name: str
    """The letter or number, as typed."""
    place: int
    """In its sequence, from 0."""
    start: int
    end: int
    """Where the option's own text starts."""


@lru_cache(maxsize=1024)
def place_of(name: str) -> int:
    """Where a letter or a number stands in its sequence, from 0. Anything else is -1."""
    name = unicodedata.normalize("NFKC", name).lower().replace("أ", "ا")
    if name.isdecimal() and len(name) < 4:
        return int(name) - 1
    return max(letters.find(name) for letters in ALPHABETS) if len(name) == 1 else -1


@lru_cache(maxsize=1024)
def places_of(letter: str) -> tuple[int, ...]:
    """The third Cyrillic letter, for one, may also be typed for the Latin B that it looks like."""
    places = place_of(letter), place_of(letter.translate(_LOOKS_LATIN))
    return tuple(place for place in dict.fromkeys(places) if place >= 0)


def _label(found: re.Match[str]) -> Label:
    name = found[found.lastindex or 0]
    return Label(name, place_of(name), *found.span())


def leading_label(text: str) -> Label | None:
    found = _LEADING.match(text)
    return found and _label(found)


def find_labels(text: str, start: int = 0, end: int | None = None) -> Iterator[Label]:
    """All that could be a label, whatever its place in a sequence."""
    return map(_label, _ANYWHERE.finditer(text, start, len(text) if end is None else end))


def label_run(text: str, first: int = 0) -> list[Label]:
    """Two or more letters in one case that count on from the `first` place, or else none."""
    run: list[Label] = []
    for label in find_labels(text):
        if label.name.isdecimal():
            continue
        same_case = not run or label.name.isupper() == run[0].name.isupper()
        if label.place == first + len(run) and same_case:
            run.append(label)
        elif label.place == first and len(run) == 1:
            run = [label]
    return run if len(run) > 1 else []


def without_labels(
    options: pa.Array, owner: NDArray[np.int64], sizes: NDArray[np.int32]
) -> pa.Array:
    """Where an item's n options begin with the first n letters, in any order, those are labels.

    `options` are those of all items, end to end. `owner` gives the item of each option, and
    `sizes` the number of options of each item.
    """
    begins = pc.match_substring_regex(options, _IN_BANKS).to_numpy(zero_copy_only=False)
    suspects = ((np.bincount(owner, begins, len(sizes)) == sizes) & (sizes > 1))[owner]
    if not suspects.any():
        return options
    label, dotted, rest = pc.extract_regex(options.filter(suspects), _IN_BANKS).flatten()
    names = pc.ascii_lower(pc.max_element_wise(label, dotted))  # one of the two is empty
    places = pc.index_in(names, pa.array(list(ascii_lowercase), options.type)).to_numpy()
    in_turn = np.bincount(owner[suspects], 2.0**places, len(sizes)) + 1 == 2.0 ** sizes.clip(0, 60)
    labelled = suspects & in_turn[owner]
    return pc.replace_with_mask(options, labelled, rest.filter(labelled[suspects]))
