"""What a kind of table holds, and which of a file's headers stand for it."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

import pyarrow as pa

from ishspark.errors import InputError

Kind = Literal["text", "number", "label", "list", "cells"]
TEXTS = pa.list_(pa.string())
NO_COLUMN = "none"
"""As in `--column id=none`: no header stands for this column of ours."""


@dataclass(frozen=True)
class Column:
    """One of our columns.

    Kinds: `text`; `number` (float64, with a decimal point or comma); `label` (text, in which
    numbers get one spelling: `2,50` is `2.5` and `2.0` is `2`); `list` (of texts: a list in one
    cell, or numbered columns such as `Option 1`); `cells` (the same, but text is never split).
    """

    name: str
    aliases: Sequence[str] = ()
    """Other headers, best first. Case, spacing and punctuation do not count.

    For a list, each may also be numbered or lettered, and one that ends in ` *` must be.
    """
    kind: Kind = "text"
    required: bool = False
    """A file without this column is an error, and a row without a value is rejected."""
    may_be_blank: bool = False
    """Keeps rows in which this required column is empty."""
    positional: bool = False
    """In a list, a blank before the last text keeps its place."""
    unless: str | None = None
    """An earlier column that takes this one's place, where a file has it."""
    read: Callable[[Any], list[str]] | None = None
    """For a list, how one cell gives its texts, if not in the usual way."""

    @property
    def is_list(self) -> bool:
        return self.kind in ("list", "cells")

    @property
    def type(self) -> pa.DataType:
        return TEXTS if self.is_list else pa.float64() if self.kind == "number" else pa.string()

    @cached_property
    def spellings(self) -> list[str]:
        headers = (self.name, *self.aliases)
        return [fold(header) + "*" * header.endswith("*") for header in headers]


@dataclass(frozen=True)
class TableSpec:
    name: str
    """What the rows are, in the plural. A job's output folder stands for its table of this name."""
    columns: Sequence[Column]
    """An earlier column has first claim on a header."""
    shape: str = ""
    """What to tell a user whose table may be laid out in another way."""


@lru_cache(maxsize=4096)
def fold(header: str) -> str:
    """A header without case, accents, spacing, punctuation or a remark such as `(required)`."""
    header = unicodedata.normalize("NFKD", header[:200]).casefold()
    header = "".join(char for char in header if not unicodedata.combining(char))
    header = re.sub(r"(?<=[\w)])(\s*\([^()]{2,}\)\W*| - \S+ .+)$", "", header)
    return re.sub(r"[\W_]+", "", header.replace("#", "number"))


def match_headers(
    headers: Sequence[str], spec: TableSpec, chosen: Mapping[str, str]
) -> dict[str, list[int]]:
    """For each of our columns that a file has, the positions of its headers."""
    folded = [fold(header) for header in headers]
    found = {
        column.name: places
        for column in spec.columns
        if column.name in chosen and (places := find_chosen(headers, column, chosen[column.name]))
    }
    for column in spec.columns:
        if column.name in found or column.unless in found or chosen.get(column.name) == NO_COLUMN:
            continue
        taken = {place for places in found.values() for place in places}
        free = {place: text for place, text in enumerate(folded) if place not in taken}
        if places := _find(free, column.spellings, column.is_list):
            exact = [place for place in places if headers[place] == column.name]
            found[column.name] = places if column.is_list else exact or places
    return {column.name: found[column.name] for column in spec.columns if column.name in found}


def find_chosen(headers: Sequence[str], column: Column, wanted: str) -> list[int]:
    """The places of the header that the user named, or of several with commas between them."""
    if wanted in headers:
        return [place for place, header in enumerate(headers) if header == wanted]
    folded = {place: fold(header) for place, header in enumerate(headers) if header}
    if places := _find(folded, [fold(wanted)], column.is_list):
        return places
    if column.is_list and "," in wanted:
        each = [find_chosen(headers, column, part.strip()) for part in wanted.split(",")]
        return [places[0] for places in each] if all(each) else []
    return []


def _find(free: Mapping[int, str], spellings: Sequence[str], numbered: bool) -> list[int]:
    starts = "\n" + "\n".join(free.values())
    spellings = [spelling for spelling in spellings if f"\n{spelling.rstrip('*')}" in starts]
    for spelling in spellings:
        if numbered and len(family := _numbered(free, spelling.rstrip("*"))) > 1:
            return family
        if spelling and (places := [place for place, text in free.items() if text == spelling]):
            return places
    if numbered:
        return next(
            (found for s in spellings if "*" not in s and (found := _numbered(free, s))), []
        )
    return []


def _numbered(free: Mapping[int, str], prefix: str) -> list[int]:
    """`Option A`, `Option B`... or `Option 1`, `Option 2`..., in that order wherever they stand."""
    ends: dict[str, list[int]] = {}
    for place, text in free.items():
        if text.startswith(prefix):
            ends.setdefault(text[len(prefix) :].removesuffix("text"), []).append(place)
    letters = sorted(end for end in ends if len(end) == 1 and "a" <= end <= "z")
    # A run from A only: `options` is not option S, nor is `Q` an option.
    letters = [end for count, end in enumerate(letters) if ord(end) - ord("a") == count]
    numbers = sorted((end for end in ends if end.isdecimal() and len(end) < 4), key=int)
    if numbers and int(numbers[0]) > 1:
        numbers = []
    return [place for end in max(letters, numbers, key=len) for place in ends[end]]


def header_score(headers: Sequence[str], spec: TableSpec, chosen: Mapping[str, str]) -> int:
    """How well a row would do as the header: 0 without every required column."""
    found = match_headers(headers, spec, chosen)
    if any(column.required and column.name not in found for column in spec.columns):
        return 0
    return sum(map(len, found.values()))


class MissingColumns(InputError):
    """A table is of another kind, or has headers that we do not know."""


def check_headers(
    headers: Sequence[str], found: Mapping[str, Sequence[int]], spec: TableSpec
) -> None:
    missing = [c.name for c in spec.columns if c.required and c.name not in found]
    if missing:
        # A first row that is not a header holds item text, which must stay out of logs.
        named = [header for header in headers if header]
        plain = named and all(len(h) <= 40 and len(h.split()) <= 4 and "?" not in h for h in named)
        among = f" among {', '.join(named[:30])}" if plain else ", or no header row"
        remedy = " ".join(f'--column {name}="Your header"' for name in missing)
        cause = f"no {' or '.join(missing)} column{among}; name it with {remedy}"
        raise MissingColumns(f"{cause}. {spec.shape}" if spec.shape else cause)
    for column in spec.columns:
        places = found.get(column.name, ())
        if not column.is_list and len(places) > 1:
            numbers = " and ".join(str(place + 1) for place in places)
            raise InputError(
                f'columns {numbers} are both headed "{headers[places[0]]}", '
                f"so either could be {column.name}; rename one"
            )
