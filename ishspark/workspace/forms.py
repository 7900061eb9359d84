"""The forms that a workspace holds, and the facts for their check under today's decisions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from ishspark.forms.bank_columns import Statuses, status_column
from ishspark.forms.check import CLONE_KINDS, Exposure, Facts, Form, Pair, check
from ishspark.workspace import items, sources
from ishspark.workspace.findings import COUNTS
from ishspark.workspace.sql import AMONG, listed
from ishspark.workspace.store import Store

_UNSCORED = "the bank, its leaks or the form changed after the last check. Run ishspark forms again"
_UNREADABLE = "the last export had rows that could not be read. Mend them, and sync again"


class Checker:
    """For one view of the workspace: it reads what all forms share only once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.statuses = Statuses(store.fact("eligible", []))
        self.status_column = status_column(store.fact("columns", []))
        self.unreadable: set[int] = set(store.fact("unreadable", []))
        """The items whose rows in the last export were rejected."""

    def form(self, number: int, held: Sequence[int] | None = None) -> Form | None:
        """With its accepted substitutes in their places, or as it would be with `held`."""
        query = "SELECT name, scored_in FROM forms WHERE form = ?"
        row = self._store.execute(query, [number]).fetchone()
        if not row or not (held := held or items_of(self._store, number)):
            return None
        return check(row["name"], held, self.facts(held, row["scored_in"] > self._changed), number)

    def facts(self, held: Sequence[int], is_scored: bool = True) -> Facts:
        """`is_scored` says that every two of the items were compared as they are now."""
        pairs = _pairs(self._store, held)
        leaks = _leaks(self._store, {*held, *(end for pair in pairs for end in (pair.a, pair.b))})
        query = f"""
            SELECT item, retired, written_in, {items.DETAIL} FROM items WHERE item {AMONG}
        """
        retired, unchecked = set(), {}
        for item, is_gone, written_in, status in self._store.execute(
            query, [self.status_column, listed(held)]
        ):
            if is_gone or (status and self.statuses.is_retired(str(status))):
                retired.add(item)
            elif item in self.unreadable:
                unchecked[item] = _UNREADABLE
            elif cause := self.scans.doubt(written_in) or _UNSCORED * (not is_scored):
                unchecked[item] = cause
        return Facts(pairs, leaks, retired, unchecked)

    @cached_property
    def scans(self) -> sources.Coverage:
        return sources.coverage(self._store)

    @cached_property
    def _changed(self) -> int:
        query = "SELECT max(run) FROM runs WHERE job IN ('sync', 'refresh', 'leaks')"
        return self._store.value(query) or 0


def names(store: Store) -> dict[int, str]:
    """Of the forms that nobody has withdrawn."""
    query = """
        SELECT form, name FROM forms
        WHERE EXISTS (SELECT 1 FROM form_items WHERE form = forms.form) ORDER BY name
    """
    return dict(store.execute(query).fetchall())


def get(store: Store, number: int) -> Form | None:
    with store.transaction(write=False):
        return Checker(store).form(number)


def items_of(store: Store, number: int, as_listed: bool = False) -> list[int]:
    """With the accepted substitutes, or as the form's file lists them."""
    column = "listed" if as_listed else "item"
    query = f"SELECT {column} FROM form_items WHERE form = ? ORDER BY position"
    return store.column(query, [number])


def locked(store: Store, number: int) -> list[int]:
    return store.column("SELECT item FROM form_items WHERE form = ? AND locked", [number])


def holding(store: Store, numbers: Iterable[int]) -> dict[int, str]:
    """The forms that hold any of these items."""
    query = f"""
        SELECT DISTINCT form, name FROM form_items JOIN forms USING (form)
        WHERE item {AMONG} ORDER BY name
    """
    return dict(store.execute(query, [listed(numbers)]).fetchall())


def leaked(store: Store) -> list[int]:
    """The items that have leaked, retired ones too."""
    return store.column(f"SELECT DISTINCT a FROM findings WHERE source IS NOT NULL AND {COUNTS}")


def clones(store: Store, *held: int) -> list[int]:
    """The other items that are clones of any of these."""
    pairs = [pair for pair in _pairs(store, held) if pair.kind in CLONE_KINDS]
    return sorted({end for pair in pairs for end in (pair.a, pair.b)}.difference(held))


def exposures(store: Store, numbers: Iterable[int]) -> list[Exposure]:
    """The leaks of some items and of their clones."""
    return check("", held := list(numbers), Checker(store).facts(held)).exposures


def _pairs(store: Store, held: Sequence[int]) -> list[Pair]:
    """To retire a leaked item does not make its clones safe, so this does not ask for `live`."""
    query = f"""
        WITH held (item) AS MATERIALIZED (SELECT value FROM json_each(?))
        SELECT finding, a, b, kind FROM held CROSS JOIN findings INDEXED BY findings_by_a
        ON a = item WHERE b AND (kind IN {CLONE_KINDS} OR +b IN held) AND {COUNTS}
        UNION SELECT finding, a, b, kind FROM held CROSS JOIN findings ON b = item
        WHERE +kind IN {CLONE_KINDS} AND {COUNTS}
    """
    return [Pair(*row) for row in store.execute(query, [listed(held)])]


def _leaks(store: Store, numbers: Iterable[int]) -> dict[int, list[int]]:
    query = f"""
        SELECT a, finding FROM findings INDEXED BY findings_by_a
        WHERE a {AMONG} AND b IS NULL AND {COUNTS} ORDER BY score DESC, finding
    """
    found = defaultdict(list)
    for item, leak in store.execute(query, [listed(numbers)]):
        found[item].append(leak)
    return found
