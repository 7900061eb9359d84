"""A workspace from Python. It needs no Java."""

import os
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from ishspark.formats.items import items_from_table
from ishspark.formats.source import Source
from ishspark.job.job import Job
from ishspark.workspace import (
    decision_tables,
    enemy_list,
    form_check,
    form_files,
    history,
    leak_scan,
    segments,
    sync,
    verdict_files,
)
from ishspark.workspace.search import Search, read_glossary
from ishspark.workspace.settings import FormSettings, SyncSettings
from ishspark.workspace.store import Store, local_folder

Path = str | os.PathLike[str]
Paths = Path | Sequence[Path]


class FormCheck(NamedTuple):
    """The tables of `ishspark forms`."""

    form_summary: pd.DataFrame
    form_conflicts: pd.DataFrame
    form_leaks: pd.DataFrame
    replacements: pd.DataFrame
    repaired_forms: pd.DataFrame

    @property
    def passes(self) -> bool:
        return bool(self.form_summary["passes"].all())


class Workspace:
    """A folder that remembers a bank. The first `sync` makes it.

    Each method does what the command of its name does, and gives that command's table.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = local_folder(folder)

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder)!r})"

    def sync(
        self,
        bank: pd.DataFrame | Paths,
        *,
        dry_run: bool = False,
        allow_retirements: bool = False,
        refresh: bool = False,
        min_score: float | None = None,
        within: str | None = None,
        encoder: str | None = None,
        language: str | None = None,
        glossary: Path | None = None,
    ) -> pd.DataFrame:
        """The table `changes`. `bank` is the whole bank: files, or items as `read_items` gives."""
        search = {"min_score": min_score, "within": within, "encoder": encoder}
        with Job("sync", language=language or "") as job:
            terms = read_glossary(job, None if glossary is None else os.fspath(glossary))
            request = sync.Request(
                SyncSettings(), search, terms, dry_run, allow_retirements, refresh
            )
            if isinstance(bank, pd.DataFrame):
                source = job.reader.accept(Source.of(items_from_table(_table(bank))))
            else:
                source = job.reader.open_items(_paths(bank))
            sync.run(job, source, self.folder, request)
            return _results(job, "changes")[0]

    def items(self) -> pd.DataFrame:
        """Those that are not retired."""
        with Store.synced(self.folder) as store:
            bank = segments.bank(store)
        return bank.to_pandas().assign(**{n: bank[n].to_pylist() for n in ("options", "media")})

    def enemies(self) -> pd.DataFrame:
        """The pairs that await a decision."""

        def listing(job: Job, store: Store) -> None:
            enemy_list.run(job, store, Search.kept(store).settings)

        return self._run("enemies", listing, "enemies")[0]

    def leaks(
        self,
        sources: Paths = (),
        *,
        keep_sources: bool = False,
        min_score: float | None = None,
        encoder: str | None = None,
        leads: bool = False,
    ) -> pd.DataFrame:
        """All leaks so far, or all `leads`, after a scan of the files and folders `sources`."""
        flags = {"min_score": min_score, "encoder": encoder}
        scan = partial(
            leak_scan.run, request=leak_scan.Request(_paths(sources), flags, keep_sources)
        )
        return self._run("leaks", scan, "leads" if leads else "leaks")[0]

    def decide(self, verdicts: pd.DataFrame | Paths, who: str | None = None) -> None:
        """Record verdicts: rows of `enemies` or `leaks` with `verdict` filled in, or such files.

        `who` stands for rows that have no such column.
        """

        def record(job: Job, store: Store) -> None:
            if isinstance(verdicts, pd.DataFrame):
                verdict_files.import_table(job, store, _table(verdicts), who)
            else:
                verdict_files.import_files(job, store, _paths(verdicts), who)

        self._run("decisions", record)

    def decisions(self) -> pd.DataFrame:
        """Every decision ever made, with its status."""
        return self._run("decisions", decision_tables.write, "decisions")[0]

    def history(self, id: str) -> pd.DataFrame:
        return self._run("history", lambda job, store: history.run(job, store, id), "history")[0]

    def forms(
        self,
        forms: pd.DataFrame | Paths | None = None,
        *,
        match: str | Sequence[str] = (),
        nearest: str | Sequence[str] = (),
        substitutes: int = 3,
    ) -> FormCheck:
        """Check and repair forms, which have the columns `form` and `id`."""
        settings = FormSettings(
            match=_paths(match), nearest=_paths(nearest), substitutes=substitutes
        )

        def check(job: Job, store: Store) -> None:
            file = None
            if isinstance(forms, pd.DataFrame):
                file = form_files.form_file_of(_table(forms))
            elif forms:
                file = form_files.read_form_files(job, _paths(forms))
            form_check.run(job, store, file, settings)

        return FormCheck(*self._run("forms", check, *FormCheck._fields))

    def _run(
        self, name: str, work: Callable[[Job, Store], None], *tables: str
    ) -> list[pd.DataFrame]:
        with Job(name, wanted=tables) as job, Store.synced(self.folder) as store:
            work(job, store)
            return _results(job, *tables)


def _results(job: Job, *tables: str) -> list[pd.DataFrame]:
    for warning in [*job.result.warnings, *map(str, job.result.rejected)]:
        warnings.warn(warning, stacklevel=3)
    return [job.writer.read(table).to_pandas() for table in tables]


def _table(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False)


def _paths(given: Paths) -> list[str]:
    return [
        os.fspath(each) for each in ([given] if isinstance(given, str | os.PathLike) else given)
    ]
