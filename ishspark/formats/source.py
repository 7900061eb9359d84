"""What every reader hands to a job: a table in parts that executors can load."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from ishspark.errors import InputError, Problem
from ishspark.formats.pictures import Pictures
from ishspark.storage.filesystem import File

PLACE_FIELDS = [pa.field("_file", pa.string()), pa.field("_row", pa.int64())]
"""The last columns of every part: where a row came from, for messages. Never saved."""
PLACE = [place.name for place in PLACE_FIELDS]


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """Our column names, each with the user's header for it."""
    strict: bool = False
    """Whether a row that cannot be used is an error."""
    keys: str | None = None
    """How items' keys are written, one of `keys.STYLES`. None decides for each file."""
    encoding: str | None = None
    """The encoding of text files. None detects it."""
    accept_reading: bool = False
    """Whether a typed exam is taken as it was read, though some lines are in doubt."""
    roles: str | None = None
    """A corrected copy of the table `reading`, with a role for each line of a typed exam."""
    language: str = "en"
    """For OCR."""
    _applied: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    def mark_applied(self, name: str) -> None:
        self._applied.add(name)

    def check_columns(self) -> None:
        """Refuse a `columns` entry that fitted no input. Call it once all inputs are open."""
        unused = [f'{k}="{v}"' for k, v in self.columns.items() if k not in self._applied]
        if unused:
            raise InputError(
                f"--column {', '.join(unused)} fits no input: "
                "check our name before the = and the file's header after it"
            )


class ReadLine(NamedTuple):
    """A line of a typed exam, and what was made of it."""

    file: str
    row: int
    page: int | None
    item_row: int | None
    """The row that is in the id of its item, if it belongs to one."""
    role: str
    doubt: str | None
    text: str


class DoubtfulReading(InputError):
    """Typed exams whose reading cannot be trusted as it stands."""

    def __init__(self, lines: Sequence[ReadLine]) -> None:
        problems = [
            Problem(x.file + f", page {x.page}" * bool(x.page), x.row, x.doubt)
            for x in lines
            if x.doubt
        ]
        super().__init__(
            f"{InputError.from_problems(problems)}\n"
            "`ishspark items` shows how each line was read, in its report and in reading.csv. "
            "Correct the roles in a copy of that file and give it with --roles, "
            "or take the reading as it is with --accept-reading"
        )
        self.lines = lines


@dataclass(frozen=True)
class Loaded:
    table: pa.Table
    rejected: Sequence[Problem] = ()


Part = Loaded | Callable[[], Loaded]
"""Rows that are read already, or a picklable call that reads a chunk of a large file."""


def load(part: Part) -> Loaded:
    return part if isinstance(part, Loaded) else part()


def _changed(change: Callable[[pa.Table], pa.Table], part: Part) -> Loaded:
    loaded = load(part)
    return replace(loaded, table=change(loaded.table))


@dataclass(frozen=True)
class Source:
    schema: pa.Schema
    """The schema of every part's table."""
    parts: Sequence[Part]
    files: Sequence[File]
    notes: Sequence[str] = ()
    """Lines for the user: how columns and keys were understood, and files passed over."""
    warnings: Sequence[str] = ()
    """What may have been misread, for the top of the summary."""
    reading: Sequence[ReadLine] = ()
    """Every line of the typed exams among the files."""
    pictures: Pictures = field(default_factory=Pictures)

    @classmethod
    def of(cls, table: pa.Table) -> "Source":
        """Rows that come from no file."""
        for place in PLACE_FIELDS:
            if place.name not in table.column_names:
                table = table.append_column(place, pa.nulls(len(table), place.type))
        return cls(table.schema, [Loaded(table)], [])

    @property
    def is_loaded(self) -> bool:
        return all(isinstance(part, Loaded) for part in self.parts)

    def map(self, change: Callable[[pa.Table], pa.Table]) -> "Source":
        """`change` keeps the schema."""
        later = [partial(_changed, change, part) for part in self.parts]
        return replace(self, parts=[part() for part in later] if self.is_loaded else later)

    def read(self) -> Loaded:
        """All rows, in this process."""
        parts = [load(part) for part in self.parts]
        table = pa.concat_tables([self.schema.empty_table(), *(part.table for part in parts)])
        return Loaded(table, [problem for part in parts for problem in part.rejected])
