"""Each form's closest pairs, whatever their score: no cut finds every enemy."""

from collections.abc import Iterable

from ishspark.workspace import findings
from ishspark.workspace.findings import Finding
from ishspark.workspace.sql import AMONG, listed
from ishspark.workspace.states import restate
from ishspark.workspace.store import Store

_ON_ITS_FORM = """
    form_closest JOIN findings USING (finding)
    WHERE EXISTS (SELECT 1 FROM form_items WHERE item = a AND +form = form_closest.form)
    AND EXISTS (SELECT 1 FROM form_items WHERE item = b AND +form = form_closest.form)
"""
"""The others are those that a ranked substitute would bring, or that left with an item."""


def of_form(store: Store, form: int) -> list[Finding]:
    """The closest first, as the form stands."""
    query = f"SELECT finding FROM {_ON_ITS_FORM} AND form = ? ORDER BY score DESC, finding"
    return findings.get(store, store.column(query, [form]))


def waiting(store: Store, form: int) -> int:
    """How many of them nobody has decided, or people differ on."""
    query = f"SELECT count(*) FROM {_ON_ITS_FORM} AND form = ? AND state {AMONG}"
    return store.value(query, [form, listed(findings.WAITING)])


def record(store: Store, form: int, pairs: Iterable[int]) -> None:
    store.execute("DELETE FROM form_closest WHERE form = ?", [form])
    store.execute_many("INSERT INTO form_closest VALUES (?, ?)", [(form, each) for each in pairs])


def update_queue(store: Store) -> None:
    """The queue `close` holds the pairs under the cut that stand on a form among its closest."""
    query = """
        SELECT finding FROM findings INDEXED BY findings_in_order
        WHERE live AND queue = 'close' AND found
    """
    queued = set(store.column(query))
    due = set(store.column(f"SELECT finding FROM {_ON_ITS_FORM} AND +queue = 'close'"))
    if changed := queued ^ due:
        query = "UPDATE findings SET found = ? WHERE finding = ?"
        store.execute_many(query, [(each in due, each) for each in changed])
        restate(store, changed)
        store.add_run("forms")  # so that a running app reads its lists again
