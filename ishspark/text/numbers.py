"""Numbers in digits: where they stand in a text, and their values however they were typed."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator
from decimal import Context
from fractions import Fraction
from typing import Literal, NamedTuple

from ishspark.errors import InputError
from ishspark.text.languages import DECIMAL_POINT, ENGLISH

Numbers = Literal["tokens", "forms", "values"]
"""How a text's numbers become words.

`tokens` is the papers' way: `1,500` is two words, and a sign is no part of a number. With `forms`,
`1,500` is `1500` and `–5` is `-5`. With `values`, `1/2` and `0.50` are also `0.5`.
"""

UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
NUMBER_WORDS = frozenset([*UNITS, *TENS, "hundred", *SCALES])

# A pattern that starts with a set of characters is found many times as fast as one that looks back.
DASHES = "‐‑‒–—−"
_DASH = re.compile(f"[{DASHES}]")
_RAISED = "²³¹⁰⁴-⁹⁻"
_AFTER_DIGIT = re.compile(rf"[¼-¾⅐-⅞{_RAISED}](?<=\d.)")
_EXPONENT = re.compile(rf"[{_RAISED}⁺ⁿⁱ]+")
_MINUS = re.compile(r"(?<![\d)] )\b(?:minus|negative) (?=\.?\d)|(?:^|(?<==)) *- (?=\.?\d)")
_THOUSANDS = {
    mark: re.compile(rf"[1-9](?<![\w.,].)\d{{0,2}}(?:(?:[{mark}]| (?=0))\d{{3}})+(?!\d|[{mark}]\d)")
    for mark in ",."
}
_DECIMAL_COMMA = re.compile(r",(?<=\d.)(?=\d)")
_NUMBER = re.compile(
    r"(?:(?<=[^\W\d])-|(?<![\w.)])(?P<sign>[-+])|(?<![\w.]))"
    r"(?P<digits>(?<!/)(?:\d{1,30} (?=\d/))?\d{1,30}/[1-9]\d{0,29}(?!/)"
    r"|\d{0,30}\.\d{1,30}|\d{1,30})"
    r"(?!\d|\.\d)"
)
_QUANTITY = re.compile(
    r"(?P<sign>[-+]?) ?(?:(?P<currency>[$£€¥₹]) ?(?P<late_sign>-?))?"
    r"(?:(?:(?P<whole>\d{1,30}) )?(?P<over>\d{1,30}) ?/ ?(?P<under>-?[1-9]\d{0,29})"
    r"|(?P<decimal>\d{0,30}\.\d{1,30}|\d{1,30})"
    r"(?:(?:[eE]| ?[x×*·] ?10 ?\^ ?)(?P<power>[-+]?\d{1,2}))?)"
    r" ?(?:(?P<percent>%|per ?cent)|(?P<unit>[^\d\s.,:/^*+=<>)-](?:\D|(?<=[^\W\d]|\^)\d)*?))?\.?"
)
_WHOLE_QUANTITY = re.compile(r"(-?[0-9]{1,30})(?: (?!per)([A-Za-z]+))?")
_NUMBER_IN_WORD = re.compile(r"\d[\d.]*(?:(?:st|nd|rd|th)$)?")

_CELL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_COMMA_CELL = re.compile(r"[+-]?(\d+|\d{1,3}(\.\d{3})+)?,\d+([eE][+-]?\d+)?")
_GROUPED_CELL = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def separate_raised(text: str) -> str:
    """Before folding, which would turn `1½` into `11/2` and `10²` into `102`."""
    return text if text.isascii() else _AFTER_DIGIT.sub(r" \g<0>", text)


def with_carets(text: str) -> str:
    """In one Unicode form, with `x²` as `x^2` and `1½` as `1 1/2`. Case stays."""
    if text.isascii():
        return text
    raised = separate_raised(_EXPONENT.sub(r"^\g<0>", text))
    return _plain_marks(unicodedata.normalize("NFKC", raised))


def plain_numbers(text: str, language: str = ENGLISH) -> str:
    """With one minus sign, a decimal point and nothing between thousands."""
    text = _plain_marks(text)
    if "- " in text or "minus " in text or "negative " in text:
        text = _MINUS.sub(" -", text)
    if language in DECIMAL_POINT:
        return _THOUSANDS[","].sub(_digits_only, text)
    return with_decimal_points(_THOUSANDS["."].sub(_digits_only, text))


def with_decimal_points(text: str) -> str:
    return _DECIMAL_COMMA.sub(".", text)


def split_at_numbers(text: str, language: str, by_value: bool) -> Iterator[tuple[str, str]]:
    """Each stretch of text with the number after it, which for the last is empty.

    The text is in NFKC form. Unless read `by_value`, `2/4`, `1/2`, `0.5` and `0.50` are four words.
    Saved scorers depend on this reading.
    """
    text, end = plain_numbers(text, language), 0
    for match in _NUMBER.finditer(text):
        digits = match["digits"]
        if by_value and not (digits.isascii() and digits.isdigit() and digits[0] != "0"):
            digits = as_decimal(sum(map(Fraction, digits.split()), Fraction()))
        yield text[end : match.start()], "-" * (match["sign"] == "-" and digits != "0") + digits
        end = match.end()
    yield text[end:], ""


def as_decimal(value: Fraction) -> str:
    """One spelling for each value, to 64 digits."""
    digits = Context(prec=64)
    return format(digits.divide(value.numerator, value.denominator).normalize(digits), "f")


def is_numeral(word: str) -> bool:
    return word.removeprefix("-")[:1].isdigit()


def masked(word: str) -> str:
    """`38.5`, `3rd` and `three` become `#`, and `12cm` becomes `#cm`. `B12` stays."""
    if word in NUMBER_WORDS:
        return "#"
    return _NUMBER_IN_WORD.sub("#", word, 1) if word[:1].isdecimal() else word


class Quantity(NamedTuple):
    value: Fraction | int
    unit: str
    """As typed, with any currency sign first. A percentage has none."""


def quantity(text: str, language: str = ENGLISH) -> Quantity | None:
    """What a text says if it is one number, perhaps with a unit.

    `1/2`, `0.50`, `50%` and `5e-1` have one value.
    """
    if whole := _WHOLE_QUANTITY.fullmatch(text):  # most are, and this is ten times as fast
        return Quantity(int(whole[1]), whole[2] or "")
    found = _QUANTITY.fullmatch(" ".join(plain_numbers(with_carets(text), language).split()))
    if not found:
        return None
    if found["decimal"]:
        value = Fraction(found["decimal"]) * Fraction(10) ** int(found["power"] or 0)
    else:
        value = int(found["whole"] or 0) + Fraction(int(found["over"]), int(found["under"]))
    value *= -1 if "-" in (found["sign"], found["late_sign"]) else 1
    unit = (found["currency"] or "") + (found["unit"] or "")
    return Quantity(value / 100 if found["percent"] else value, unit)


def uses_decimal_comma(cells: Collection[str | None]) -> bool:
    """Whether a column's commas mark decimals or thousands."""
    commas = [cell for cell in cells if cell and "," in cell]
    if any(_COMMA_CELL.fullmatch(cell) and not _GROUPED_CELL.fullmatch(cell) for cell in commas):
        return True
    either = next((cell for cell in commas if _COMMA_CELL.fullmatch(cell)), None)
    if either and not any(cell and "." in cell for cell in cells):
        raise InputError(
            f"{either} may be {either.replace(',', '.')} or {either.replace(',', '')}; "
            "write it with a decimal point, or without the comma"
        )
    return False


def number_of(cell: str, decimal_comma: bool) -> float | None:
    """The number in a table's cell, which holds no unit, fraction or percentage."""
    cell = _plain_marks(cell.strip())
    if decimal_comma and _COMMA_CELL.fullmatch(cell):
        cell = cell.replace(".", "").replace(",", ".")
    elif _GROUPED_CELL.fullmatch(cell):
        cell = cell.replace(",", "")
    return float(cell) if _CELL.fullmatch(cell) and math.isfinite(float(cell)) else None


def _plain_marks(text: str) -> str:
    return text if text.isascii() else _DASH.sub("-", text).replace("⁄", "/")


def _digits_only(match: re.Match[str]) -> str:
    return re.sub(r"\D", "", match[0])
