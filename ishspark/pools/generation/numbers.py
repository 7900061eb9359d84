"""Exact numbers: 0.1 + 0.2 is 0.3, and halves round away from zero, as taught in school."""

import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache

Number = int | Fraction

NUMBER = re.compile(r"[-+]?(?:\d{1,60}(?:\.\d{1,60})?|\.\d{1,60})")
NUMBER_FORMAT = re.compile(r"\+?,?(?:\.\d{1,2}[f%e])?|fraction")
MOST_DECIMALS = 12


def simplest(number: Number) -> Number:
    return number.numerator if number.denominator == 1 else number


@lru_cache(maxsize=50_000)
def read_value(text: str) -> Number | str:
    """The number that a text spells, or else the text."""
    if not NUMBER.fullmatch(text):
        return text
    return simplest(Fraction(text)) if "." in text else int(text)


def round_half_up(number: Number, decimals: int = 0) -> Number:
    if abs(decimals) > 60:
        raise ValueError("cannot round to more than 60 decimals")
    scale = Fraction(10) ** decimals
    size = int(abs(number * scale) + Fraction(1, 2)) / scale
    return simplest(size if number >= 0 else -size)


def show_number(number: Number, style: str = "") -> str:
    """A number in a style that matches `NUMBER_FORMAT`. Nothing is rounded unless it says so."""
    if style == "fraction" or (not style and isinstance(number, int)):
        return str(number)
    if "." not in style:
        if 10**MOST_DECIMALS % number.denominator:
            raise ValueError(
                f"{float(number):.6f}... needs rounding: use round(X, 2), "
                "or a slot such as [[X:.2f]] or [[X:fraction]]"
            )
        style += "f"
    with localcontext(prec=400, rounding=ROUND_HALF_UP):
        # "z" keeps -0.001 from showing as -0.00.
        sign, rest = ("+", style[1:]) if style.startswith("+") else ("", style)
        return format(Decimal(number.numerator) / number.denominator, f"{sign}z{rest}")


def show_terms(terms: Iterable[tuple[Number, str]]) -> str:
    """Coefficients and what they multiply, as a sum is written: `x^2 - 4x`, not `1x^2 + -4x`."""
    shown = ""
    for coefficient, factor in terms:
        if not coefficient:
            continue
        size = -coefficient if coefficient < 0 else coefficient
        if 10**MOST_DECIMALS % size.denominator:
            number = f"({size})" if factor else str(size)
        else:
            number = "" if size == 1 and factor else show_number(size)
        sign = (" - " if coefficient < 0 else " + ") if shown else "-" * (coefficient < 0)
        shown += sign + number + factor
    return shown or "0"
