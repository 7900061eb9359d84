"""Forms as their file lists them: a row for each item on each form."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ishspark.errors import InputError, Problem
from ishspark.formats import columns
from ishspark.formats.columns import Column, TableSpec
from ishspark.formats.layout import Layout
from ishspark.formats.source import Loaded, ReadOptions
from ishspark.formats.tables import Finish, TableReader
from ishspark.job.job import Job
from ishspark.text.tokens import fold

_FORM = ["form id", "form name", "test form", "booklet", "test", "exam"]
_ID = ["item id", "item", "question id", "item code"]
FORM_SPEC = TableSpec(
    "forms",
    [
        Column("form", _FORM, required=True, may_be_blank=True),
        Column("id", _ID, required=True, may_be_blank=True),
        Column("locked", ["lock", "is locked", "anchor", "is anchor"], "label"),
    ],
    "Give one row for each item on each form, not a column for each form",
)
MAX_FORM_ITEMS = 2000
"""Every two items of a form are scored, so the work grows with the square of its length."""
_UNLOCKED = {"", "no", "n", "false", "f", "0", "00", "unlocked", "none", "na", "nonanchor"}
"""Any other mark locks an item: x, yes, or the name of an anchor set."""


class FormFile(NamedTuple):
    rows: pa.Table
    headers: Mapping[str, str]
    """For each column of `rows`, the file's own header."""


class Place(NamedTuple):
    """One row of a forms file."""

    id: str
    item: int
    locked: bool
    cells: dict[str, Any]
    """By the file's own headers."""
    position: int
    file: str
    row: int | None


class _FormReader(TableReader):
    """Remembers the file's own headers, which the repaired forms get back."""

    def __init__(self, options: ReadOptions) -> None:
        super().__init__(FORM_SPEC, options)
        self.headers: dict[str, str] = {}

    def plan(self, sheets: Sequence[tuple[Layout, Loaded]], sample: bool) -> list[Finish]:
        for layout, _ in sheets:
            ours = {places[0]: name for name, places in layout.places.items() if places}
            theirs = {place: field.name for place, field in layout.carried.items()}
            for place, name in sorted((ours | theirs).items()):
                self.headers.setdefault(name, layout.headers[place] if place in ours else name)
        return super().plan(sheets, sample)


def open_forms(job: Job, files: Sequence[str]) -> FormFile:
    reader = _FormReader(job.reader.options)
    source = reader.open(files)
    if rejected := source.read().rejected:
        raise InputError.from_problems(rejected)
    return FormFile(job.reader.accept(source, "forms").read(), reader.headers)


def read_forms(file: FormFile, item_of: Callable[[str], int | None]) -> dict[str, list[Place]]:
    """By name. A row that cannot be used is an error, since a check without it could pass."""
    names: dict[str, str] = {}
    forms: dict[str, dict[int, Place]] = {}
    problems = []
    for position, row in enumerate(file.rows.to_pylist()):
        id, name = (row["id"] or "").strip(), " ".join((row["form"] or "").split())
        where, form, item = (row["_file"], row["_row"]), spelling(name), item_of(id) if id else None
        if not name or not id:
            problems.append(Problem(*where, f"{'id' if name else 'form'} is empty; fill it in"))
        elif item is None:
            problems.append(Problem(*where, f"no item has the id {id}; mend it or add the item"))
        elif first := forms.setdefault(form, {}).get(item):
            cause = f"{id} is on form {name} already, in row {first.row}; remove one"
            problems.append(Problem(*where, cause))
        else:
            cells = {header: row[ours] for ours, header in file.headers.items() if ours in row}
            names[form] = min(name, names.get(form, name))
            forms[form][item] = Place(id, item, _is_lock(row["locked"]), cells, position, *where)
    if problems:
        raise InputError.from_problems(problems)
    if not forms:
        raise InputError("--forms lists no items, so there is nothing to check")
    if (longest := max(map(len, forms.values()))) > MAX_FORM_ITEMS:
        raise InputError(f"a form has {longest:,} items; the limit is {MAX_FORM_ITEMS:,}")
    return {names[form]: list(forms[form].values()) for form in sorted(forms)}


def spelling(name: str) -> str:
    """One form, however its name is typed."""
    return " ".join(fold(name).split())


def _is_lock(cell: str | None) -> bool:
    """A tick has no letters, and a dash means no."""
    mark = (cell or "").strip(" -–—")
    return bool(mark) and (not columns.fold(mark) or columns.fold(mark) not in _UNLOCKED)
