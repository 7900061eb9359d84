"""What workspaces tell `select`."""

from collections.abc import Iterable

from ishspark.pools.selection.known import Known
from ishspark.storage.workspaces import is_workspace
from ishspark.workspace import decision_tables, forms, items
from ishspark.workspace.store import Store


def add_known(known: Known, pool: Iterable[str], bank: Iterable[str]) -> None:
    """The decisions of each input that is a workspace, and the leaks of those in the pool."""
    for folder, is_pool in (dict.fromkeys(bank, False) | dict.fromkeys(pool, True)).items():
        if is_workspace(folder):
            with Store.synced(folder) as store:
                known.verdicts += decision_tables.pair_entries(store)
                leaked = forms.leaked(store) if is_pool else []
                exposed = items.get(store, [*leaked, *forms.clones(store, *leaked)])
                known.leaked += [item.id for item in exposed.values()]
