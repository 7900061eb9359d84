"""English numbers in words. Saved scorers depend on how these are read."""

import re
from fractions import Fraction

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ishspark.text.english import known_words
from ishspark.text.numbers import NUMBER_WORDS, SCALES, TENS, UNITS, as_decimal

VALUES = {word: value for value, word in enumerate(UNITS)} | {
    word: 10 * value for value, word in enumerate(TENS, 2)
}
_PARTS = {"half": 2, "halves": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6}
_PARTS |= {"seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10}

_LONG_WORDS = [*UNITS[11:], *TENS, "hundred", *SCALES]
_DIGIT, _TEN, _SCALE = "|".join(UNITS[1:10]), "|".join(TENS), "|".join(SCALES)
_SMALL = rf"(?:(?:{_TEN})(?:[ -]?(?:{_DIGIT}))?|{'|'.join(UNITS)})\b"
_GROUP = rf"(?:(?:{_SMALL}|a)[ -]hundred\b(?:(?: and)?[ -]{_SMALL})?|{_SMALL})"
_YEAR = re.compile(r"\b(1[5-9]|20) ([1-9]\d)\b")
_SPELT = re.compile(
    rf"\b(?:{_GROUP}|a(?= (?:{_SCALE})\b))(?:[ -](?:{_SCALE})\b(?:,?(?: and)? {_GROUP})?){{0,3}}"
)
_SPELT_SMALL = re.compile(rf"\b(?:({_TEN})[ -]?({_DIGIT})|({'|'.join(VALUES)}))\b( hundred\b)?")
_NUMBER_WORD = re.compile("|".join(sorted(NUMBER_WORDS, key=lambda word: (-len(word), word))))
_PART = re.compile(rf"\b(?:(\d+) and )?(\d+|an?)[ -]({'|'.join(_PARTS)})s?\b")
_POINT = re.compile(r"(?<=\d) point((?: \d+)+)\b")
_SCALED = re.compile(rf"(?<![\w.,])(\d{{1,9}}(?:\.\d{{1,9}})?) ?({_SCALE})\b")
_PART_OF_NUMBER = re.compile(rf"\d|^(?:{_NUMBER_WORD.pattern}|{'|'.join(_PARTS)}){{1,2}}s?$")
_LONG_WORD = re.compile(r"\b[a-z]{5,10}\b")


def in_digits(folded: str) -> str:
    """`minus two and a half` is `minus 2 1/2`, and `1.5 million` is `1500000`."""
    spelt = _SPELT.sub(_spelt_value, folded)
    if spelt != folded and not any(map(str.isdigit, folded)):
        spelt = _YEAR.sub(r"\1\2", spelt)  # nineteen forty-five
    spelt = _POINT.sub(lambda match: "." + match[1].replace(" ", ""), spelt)
    spelt = _PART.sub(_part, "1/2" if spelt.strip(" .") == "half" else spelt)
    return _SCALED.sub(lambda match: as_decimal(Fraction(match[1]) * SCALES[match[2]]), spelt)


def may_be_number(word: str) -> bool:
    """Whether a folded word could be part of a number: `7`, `twentyone`, `thirds`."""
    return bool(_PART_OF_NUMBER.search(word))


def small_in_digits(folded: str) -> str:
    """Only numbers below a hundred, and whole hundreds."""
    return _SPELT_SMALL.sub(_small_value, folded)


def correct_spelling(folded: str) -> str:
    """`fourty` as `forty`. Short number words are near too many other words."""
    return _LONG_WORD.sub(_corrected, folded)


def _corrected(match: re.Match[str]) -> str:
    word = match[0]
    if word in known_words():
        return word
    found = process.extractOne(word, _LONG_WORDS, scorer=OSA.distance, score_cutoff=1)
    return found[0] if found and found[0][0] == word[0] else word


def _small_value(match: re.Match[str]) -> str:
    *words, hundred = match.groups()
    return str(sum(VALUES[word] for word in words if word) * (100 if hundred else 1))


def _spelt_value(match: re.Match[str]) -> str:
    total = group = 0
    for word in _NUMBER_WORD.findall(match[0]):
        if word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        else:
            group = (group or 1) * 100 if word == "hundred" else group + VALUES[word]
    return str(total + group) if match[0] != "a" else "1"


def _part(match: re.Match[str]) -> str:
    whole, count, part = match.groups()
    if not count.isdigit() and not whole and _PARTS[part] not in (2, 4):
        return match[0]  # a third bulb
    return f"{whole or ''} {count if count.isdigit() else 1}/{_PARTS[part]}"
