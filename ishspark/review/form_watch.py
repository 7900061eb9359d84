"""The forms as they stand. Only those that a new decision touches are checked again."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ishspark.forms.check import Form
from ishspark.workspace import closest, forms, sign_offs, states
from ishspark.workspace.sql import AMONG, listed
from ishspark.workspace.store import Store

_STAMP = """
    SELECT (SELECT coalesce(max(decision), 0) FROM decisions),
        (SELECT max(run) FROM runs), (SELECT max(swap) FROM swaps), (SELECT count(*) FROM undos),
        (SELECT max(sign_off) FROM sign_offs), (SELECT count(*) FROM form_items),
        (SELECT total(scored_in) FROM forms)
"""


@dataclass(frozen=True)
class Clearance:
    """How far a form is on its way to a sign-off."""

    form: Form
    waiting: int
    """Of its closest pairs, those that are undecided or disputed."""
    sign_off: sign_offs.SignOff | None

    @property
    def is_signed(self) -> bool:
        return bool(self.sign_off and not self.sign_off.lapse)

    @property
    def has_lapsed(self) -> bool:
        return bool(self.sign_off and self.sign_off.lapse)

    @property
    def is_ready(self) -> bool:
        return self.form.passes and not self.waiting and not self.is_signed


def clearances(store: Store, numbers: Iterable[int]) -> dict[int, Clearance]:
    with store.transaction(write=False):
        return {
            form.number: Clearance(
                form,
                closest.waiting(store, form.number),
                sign_offs.latest(store, form.number, form),
            )
            for form in map(forms.Checker(store).form, numbers)
            if form
        }


class FormWatch:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._lock = threading.Lock()
        self._forms: dict[int, Clearance] = {}
        self._decision = 0
        self._stamp: list[Any] = []

    def all(self) -> list[Clearance]:
        with self._lock, self.store.transaction(write=False):
            decision, *stamp = self.store.execute(_STAMP).fetchone()
            if stamp != self._stamp:
                self._forms = clearances(self.store, forms.names(self.store))
            elif self._forms and decision > self._decision:
                self._forms |= clearances(self.store, forms.holding(self.store, self._touched()))
            self._decision, self._stamp = decision, stamp
            return list(self._forms.values())

    def _touched(self) -> set[int]:
        """The items of the newly decided findings and of their copies, and those items' clones."""
        query = "SELECT finding FROM decisions WHERE decision > ?"
        decided = states.with_copies(self.store, self.store.column(query, [self._decision]))
        rows = self.store.execute(
            f"SELECT a, b FROM findings WHERE finding {AMONG}", [listed(decided)]
        )
        ends = {end for row in rows for end in row if end}
        return ends.union(forms.clones(self.store, *ends))
