"""The bank as a pool of substitutes: who is barred, who is whose enemy, and who is alike."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from ishspark.errors import InputError
from ishspark.formats import columns
from ishspark.formats.cells import text_of
from ishspark.formats.items import ITEM_SPEC
from ishspark.forms.repair import Pool, Rows
from ishspark.text.numbers import number_of, uses_decimal_comma
from ishspark.text.tokens import fold
from ishspark.workspace import forms
from ishspark.workspace.findings import COUNTS
from ishspark.workspace.items import DETAIL
from ishspark.workspace.store import Store

NO_COLUMN = "none"


class Traits:
    """The columns of every item that a substitute may be asked to match, by item number."""

    def __init__(self, store: Store, match: Sequence[str], nearest: Sequence[str]) -> None:
        self._store, self._cells = store, cache(partial(_cells, store))
        if not match and store.value("SELECT 1 FROM items WHERE topic NOT NULL LIMIT 1"):
            match = ["topic"]
        match = [name for name in match if name.casefold() != NO_COLUMN]
        self.nearest = [self._column_named(name, "--nearest") for name in nearest]
        self.match: list[str] = []
        for name in (self._column_named(name, "--match") for name in match):
            # Hardly two items have just the same difficulty.
            is_measure = name != "topic" and _has_fractions(self._cells(name))
            (self.nearest if is_measure else self.match).append(name)
        self.nearest = list(dict.fromkeys(self.nearest))

    def categories(self) -> NDArray[np.intp]:
        spelled = [[" ".join(fold(c or "").split()) for c in self._cells(n)] for n in self.match]
        numbers: dict[tuple[str, ...], int] = {}
        keys = zip(*spelled, strict=True) if spelled else [()] * self._size()
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)

    def values(self) -> NDArray[np.float64]:
        values = np.empty((self._size(), len(self.nearest)))
        for place, name in enumerate(self.nearest):
            cells = self._cells(name)
            numbers = _numbers(cells)
            if np.isnan(numbers).all():
                raise InputError(f"--nearest {name}: holds no numbers; try --match {name}")
            values[:, place] = numbers / (np.nanstd(numbers) or 1)
        return values

    def table(self, numbers: Sequence[int | None]) -> dict[str, pa.Array]:
        """The named columns of some items."""
        rows = pa.array(numbers, pa.int64())
        names = [*self.match, *self.nearest]
        return {name: pa.array(self._cells(name), pa.string()).take(rows) for name in names}

    def ineligible(self) -> list[str]:
        """The statuses in the bank that keep an item from being a substitute."""
        checker = forms.Checker(self._store)
        held = set(self._cells(checker.status_column)[1:]) if checker.status_column else set()
        return sorted(each or "(empty)" for each in held if not checker.statuses.is_eligible(each))

    def _size(self) -> int:
        return 1 + (self._store.value("SELECT max(item) FROM items") or 0)

    def _column_named(self, name: str, flag: str) -> str:
        """By its header in any case. `Subject` was read as `topic`, so that name finds it too."""
        texts = {"id", "passage", "stem", "options", "key", "media"}
        held = [each for each in self._store.fact("columns") if each not in texts]
        spelling = columns.fold(name)
        read_as = [column.name for column in ITEM_SPEC.columns if spelling in column.spellings]
        for each in [name, *(each for each in held if columns.fold(each) == spelling), *read_as]:
            if each in held and any(self._cells(each)):
                return each
        usable = ", ".join(each for each in held if any(self._cells(each)))
        raise InputError(f"{flag} {name}: the bank has no such column. It has: {usable or 'none'}")


def pool_of(store: Store, category: Rows, values: NDArray[np.float64], family: Rows) -> Pool:
    """Its rows are the items' numbers."""
    query = f"SELECT a, b FROM findings WHERE live AND b AND {COUNTS}"
    a, b = np.array([*map(tuple, store.execute(query))], np.intp).reshape(-1, 2).T
    size = len(category)
    ends = np.append(a, b), np.append(b, a)
    enemies = sparse.csr_array((np.ones(2 * len(a), bool), ends), (size, size))
    barred = np.ones(size, bool)
    barred[store.column("SELECT item FROM items WHERE NOT retired")] = False
    leaked = forms.leaked(store)
    barred[leaked + forms.clones(store, *leaked)] = True
    barred |= np.isin(family, family[leaked]) & (family > 0)
    checker, unfit = forms.Checker(store), np.zeros(size, bool)
    if checker.status_column:
        statuses = _cells(store, checker.status_column)
        barred |= np.fromiter(map(cache(checker.statuses.is_retired), statuses), bool)
        unfit = ~np.fromiter(map(cache(checker.statuses.is_eligible), statuses), bool)
    if oldest := checker.scans.oldest:
        unfit[store.column("SELECT item FROM items WHERE written_in > ?", oldest[:1])] = True
    unfit[list(checker.unreadable)] = True
    return Pool(enemies, barred, category, values, family, unfit)


def _cells(store: Store, name: str) -> list[str | None]:
    """Items are numbered from 1 without a gap, so that place 0 is nobody's."""
    cell, values = ("topic", []) if name == "topic" else (DETAIL, [name])
    return [None, *map(text_of, store.column(f"SELECT {cell} FROM items ORDER BY item", values))]


def _numbers(cells: Sequence[str | None]) -> NDArray[np.float64]:
    """NaN for a blank, and for a text such as `n/a`."""
    texts = {cell.strip() for cell in cells if cell}
    comma = uses_decimal_comma(texts)
    numbers = {text: number_of(text, comma) for text in texts}
    return np.array([numbers[cell.strip()] if cell else None for cell in cells], np.float64)


def _has_fractions(cells: Sequence[str | None]) -> bool:
    """Whether a column holds measures, as opposed to a few codes such as 1.1 and 1.2."""
    numbers = _numbers(cells)
    known = numbers[~np.isnan(numbers)]
    is_numeric = 2 * len(known) > sum(map(bool, cells))
    return (
        is_numeric and bool((known % 1).any()) and len(np.unique(known)) > min(len(known) / 4, 50)
    )
