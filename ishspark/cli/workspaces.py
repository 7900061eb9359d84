"""What the commands that take a workspace share."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ishspark.storage.workspaces import is_workspace

if TYPE_CHECKING:
    import pyarrow as pa

    from ishspark.decisions.files import Entry
    from ishspark.enemies.forms import FormRequest
    from ishspark.enemies.settings import EnemySettings
    from ishspark.job.job import Job
    from ishspark.text.glossary import Glossary
    from ishspark.workspace.store import Store

WorkspaceFolder = Annotated[
    str, typer.Argument(metavar="DIR", help="A workspace that `sync` made.", show_default=False)
]


def sole_workspace(bank: Sequence[str]) -> str | None:
    """The workspace that a bank is. Beside other inputs, one stands for its items alone."""
    return bank[0] if len(bank) == 1 and is_workspace(bank[0]) else None


def open_store(job: "Job", folder: str) -> "Store":
    from ishspark.workspace.store import Store, check_apart, local_folder

    check_apart(local_folder(folder), job.out)
    job.reader.pictures.folders.append(folder)
    return Store.synced(folder)


def read_verdicts(job: "Job", files: list[str] | None) -> "pa.Table | None":
    """The rows of `--verdicts`, if it is given."""
    from ishspark.decisions.files import open_verdicts

    if not files:
        return None
    return job.reader.accept(open_verdicts(files, job.reader.options), "verdicts").read()


def list_enemies(
    job: "Job",
    folder: str,
    flags: Mapping[str, Any],
    glossary: str | None,
    verdicts: "pa.Table | None",
    afresh: bool,
) -> "tuple[EnemySettings, Glossary | None, list[Entry] | None] | None":
    """Write a workspace's list; or, if the flags ask for more, give what a new search needs."""
    from ishspark.workspace import decision_tables, enemy_list, verdict_files
    from ishspark.workspace.search import Search, read_glossary

    with open_store(job, folder) as store:
        kept = Search.kept(store)
        wanted = kept.changed(job, flags, read_glossary(job, glossary))
        job.result.settings |= wanted.settings.model_dump(mode="json")
        job.default_language(wanted.space.language)
        if verdicts is not None:
            verdict_files.import_rows(job, store, verdicts)
        if not afresh and enemy_list.holds_pairs_of(kept, wanted):
            enemy_list.run(job, store, wanted.settings)
            return None
        job.note("These flags need a search of their own, which the workspace does not record")
        return wanted.settings, wanted.glossary, decision_tables.pair_entries(store) or None


def with_known_faults(job: "Job", folder: str, request: "FormRequest") -> "FormRequest":
    from ishspark.workspace.form_check import look_up

    with open_store(job, folder) as store:
        known = look_up(job, store, request.file)
        return request._replace(known=known, leaks_sought=bool(store.last_run("leaks")))
