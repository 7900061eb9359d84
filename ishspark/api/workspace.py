"""A workspace from Python. It needs no Java."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias, Unpack

import pandas as pd

from ishspark.api.calls import Call, Reading
from ishspark.decisions.files import open_verdicts
from ishspark.forms.files import open_forms
from ishspark.workspace import (
    decision_tables,
    enemy_list,
    form_check,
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
Given: TypeAlias = pd.DataFrame | Path | Sequence[Path]
"""A table, or the files that hold it."""
Names = str | Sequence[str]


class FormCheck(NamedTuple):
    """The tables of `ishspark forms`."""

    form_summary: pd.DataFrame
    form_conflicts: pd.DataFrame
    form_leaks: pd.DataFrame
    replacements: pd.DataFrame
    repaired_forms: pd.DataFrame
    form_unchecked: pd.DataFrame
    form_closest: pd.DataFrame
    form_sign_offs: pd.DataFrame

    @property
    def passes(self) -> bool:
        return not self.form_summary.empty and bool(self.form_summary["passes"].all())


class Workspace:
    """A folder that remembers a bank. The first `sync` makes it.

    Each method does what the command of its name does, and gives that command's main table, or
    with `all_tables` its whole result.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = local_folder(folder)

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder)!r})"

    def sync(
        self,
        bank: Given,
        *,
        dry_run: bool = False,
        allow_retirements: bool = False,
        refresh: bool = False,
        min_score: float | None = None,
        within: str | None = None,
        encoder: str | None = None,
        glossary: Path | None = None,
        all_tables: bool = False,
        **reading: Unpack[Reading],
    ) -> Any:
        """The table `changes`. `bank` is the whole bank."""
        search = {"min_score": min_score, "within": within, "encoder": encoder}
        with Call("sync", tables=["changes"], all_tables=all_tables, **reading) as call:
            terms = read_glossary(call.job, None if glossary is None else os.fspath(glossary))
            request = sync.Request(
                SyncSettings(), search, terms, dry_run, allow_retirements, refresh
            )
            sync.run(call.job, call.items(bank, "bank"), self.folder, request)
        return call.returned()

    def items(self) -> pd.DataFrame:
        """Those that are not retired."""
        with self._open() as store:
            bank = segments.bank(store)
        return bank.to_pandas().assign(**{n: bank[n].to_pylist() for n in ("options", "media")})

    def enemies(self, *, all_tables: bool = False) -> Any:
        """The pairs that await a decision."""
        with (
            Call("enemies", tables=["enemies"], all_tables=all_tables) as call,
            self._open() as store,
        ):
            enemy_list.run(call.job, store, Search.kept(store).settings)
        return call.returned()

    def leaks(
        self,
        sources: Path | Sequence[Path] = (),
        *,
        keep_sources: bool = False,
        min_score: float | None = None,
        encoder: str | None = None,
        leads: bool = False,
        pass_over: Names = (),
        all_tables: bool = False,
    ) -> Any:
        """All leaks so far, or all `leads`, after a scan of the files and folders `sources`."""
        flags = {"min_score": min_score, "encoder": encoder, "pass_over": _listed(pass_over)}
        with (
            Call("leaks", tables=["leads" if leads else "leaks"], all_tables=all_tables) as call,
            self._open() as store,
        ):
            leak_scan.run(call.job, store, leak_scan.Request(_listed(sources), flags, keep_sources))
        return call.returned()

    def decide(self, verdicts: Given, who: str | None = None, *, settle: bool = False) -> None:
        """Record verdicts: rows of `enemies` or `leaks` with `verdict` filled in, or such files.

        `who` stands for rows that have no such column. With `settle`, they are a lead's, and
        overrule everybody else's.
        """
        with Call("decisions", tables=[]) as call, self._open() as store:
            rows = call.rows(verdicts, open_verdicts, "verdicts").read()
            verdict_files.import_rows(call.job, store, rows, who, settle)

    def decisions(self, *, all_tables: bool = False) -> Any:
        """Every decision ever made, with its status."""
        with (
            Call("decisions", tables=["decisions"], all_tables=all_tables) as call,
            self._open() as store,
        ):
            decision_tables.write(call.job, store)
        return call.returned()

    def history(self, id: str) -> pd.DataFrame:
        with Call("history", tables=["history"]) as call, self._open() as store:
            history.run(call.job, store, id)
        return call.returned()

    def forms(
        self,
        forms: Given | None = None,
        *,
        match: Names = (),
        nearest: Names = (),
        substitutes: int = 3,
        eligible: Names = (),
        closest: int = 50,
        withdraw: Names = (),
        sign_off: Names = (),
        who: str | None = None,
    ) -> FormCheck:
        """Check and repair forms, which have the columns `form` and `id`."""
        settings = FormSettings(
            match=_listed(match),
            nearest=_listed(nearest),
            substitutes=substitutes,
            eligible=_listed(eligible),
            closest=closest,
        )
        with Call("forms", tables=FormCheck._fields) as call, self._open() as store:
            file = None if forms is None else open_forms(call.job, call.files(forms, "forms"))
            request = form_check.Request(file, settings, _listed(withdraw), _listed(sign_off), who)
            form_check.run(call.job, store, request)
        return FormCheck(**call.tables)

    def _open(self) -> Store:
        return Store.synced(self.folder)


def _listed(given: Path | Sequence[Path]) -> list[str]:
    listed = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(each) for each in listed]
