"""The one reader for users' tables, whatever their rows are."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa

from ishspark.errors import InputError, Problem
from ishspark.formats import large_files, records
from ishspark.formats.archives import COMPOUND_FILE, is_zip
from ishspark.formats.columns import Column, MissingColumns, TableSpec, header_score, match_headers
from ishspark.formats.decoding import decode_naming
from ishspark.formats.delimited import is_our_export, read_delimited
from ishspark.formats.layout import Layout, common_schema, conform
from ishspark.formats.sheets import HeaderScore, Row, Sheet, check_width, from_grid
from ishspark.formats.source import Loaded, Part, ReadOptions, Source
from ishspark.storage import filesystem
from ishspark.storage.filesystem import File

__all__ = ["TABLE_SUFFIXES", "Column", "TableReader", "TableSpec", "open_table"]

JSON_LINES = (".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".json", *JSON_LINES, *PARQUET, *WORKBOOKS)
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_FOREIGN = (b"%PDF", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8", b"{\\rtf")
_ANY_CONTENT = (".txt", ".xml", ".zip", ".md", ".markdown", ".docx", ".pdf", ".yaml", ".yml")
_GROWTH = dict.fromkeys((".csv", ".tsv", *JSON_LINES), 1) | dict.fromkeys(PARQUET, 4)
"""The formats that can be read in chunks, with the memory that a byte of each takes."""

READ_AT_ONCE_BYTES = 64 * 2**20
"""Past this much CSV, JSON Lines and Parquet in all, executors read those files."""
TELLING_ROWS = 1000
"""So many rows of a table show its layout and how its keys are written."""

Finish = Callable[[Loaded], Loaded]


def open_table(inputs: Sequence[str], spec: TableSpec, options: ReadOptions) -> Source:
    """The rows of files, folders, globs and output folders: `spec`'s columns, then the user's."""
    return TableReader(spec, options).open(inputs)


def is_read_at_once(files: Sequence[File]) -> bool:
    return sum(file.size * _GROWTH.get(file.suffix, 0) for file in files) <= READ_AT_ONCE_BYTES


@dataclass(frozen=True)
class _Chunk:
    """Rows of a large file, to be read by an executor."""

    read: Callable[[], Sheet]
    layout: Layout
    finish: Finish
    schema: pa.Schema

    def __call__(self) -> Loaded:
        sheet = _with_headers(self.read(), self.layout.headers)
        return conform(self.finish(self.layout.apply(sheet)), self.schema)


Found = list[Loaded | _Chunk]


def _with_headers(sheet: Sheet, headers: Sequence[str]) -> Sheet:
    found = dict(zip(sheet.headers, sheet.columns, strict=True))
    columns = [found.get(header, [None] * len(sheet.rows)) for header in headers]
    return replace(sheet, headers=list(headers), columns=columns)


class TableReader:
    """Reads one list of inputs. A kind of table with formats or rules of its own extends it."""

    suffixes: Sequence[str] = TABLE_SUFFIXES

    def __init__(self, spec: TableSpec, options: ReadOptions) -> None:
        self.spec = spec
        self.options = options
        self.score: HeaderScore = partial(header_score, spec=spec, chosen=options.columns)
        self.map: large_files.Map = large_files.in_threads
        self._tables: dict[tuple[str, str], _Chunk] = {}
        self._notes: dict[str, list[str]] = {}
        self._warnings: dict[str, list[str]] = {}

    def open(self, inputs: Sequence[str]) -> Source:
        files, passed_over = filesystem.expand(inputs, self.suffixes, table=self.spec.name)
        read, passed_over = self.select(files, passed_over)
        large = not is_read_at_once(read)
        named = {filesystem.absolute(given) for given in inputs}
        found: Found = []
        problems: list[Problem] = []
        unrelated: dict[str, Problem] = {}
        for file, label in zip(read, _labels(read), strict=True):
            try:
                if large and file.suffix in _GROWTH:
                    found += self._split(file, label)
                else:
                    found += self.load(self.sheets(file, filesystem.read_bytes(file.uri), label))
            except RecursionError:
                problems.append(Problem(label, None, "is nested too deeply"))
            except InputError as error:
                # A folder's read-me is no table, and should not stop the job.
                is_unrelated = isinstance(error, MissingColumns) and file.suffix in _ANY_CONTENT
                if is_unrelated and file.uri not in named:
                    unrelated[label] = _problem(label, error)
                else:
                    problems.append(_problem(label, error))
        if not found:
            problems = problems or list(unrelated.values())
        found, conflicts = self.review(found)
        held = [part for part in found if isinstance(part, Loaded)]
        rejected = [problem for part in held for problem in part.rejected]
        nothing_left = len(held) == len(found) and not any(len(part.table) for part in held)
        if problems or conflicts or (rejected and nothing_left):
            fatal = rejected if self.options.strict or nothing_left else []
            raise InputError.from_problems(problems + conflicts + fatal)
        for name in [file.name for file in passed_over] + list(unrelated):
            self.note(name, f"passed over, as no file of {self.spec.name}")
        return self.source(found, files)

    def select(self, files: list[File], others: list[File]) -> tuple[list[File], list[File]]:
        """The files to read, and those to report as passed over."""
        return files, others

    def review(self, found: Found) -> tuple[Found, list[Problem]]:
        """A last look at all files together, with the problems that only it can see."""
        return found, []

    def source(self, found: Found, files: Sequence[File]) -> Source:
        schema = common_schema(
            [part.table.schema if isinstance(part, Loaded) else part.schema for part in found]
        )
        parts: list[Part] = [
            conform(part, schema) if isinstance(part, Loaded) else replace(part, schema=schema)
            for part in found
        ]
        return Source(schema, parts, files, _lines(self._notes), _lines(self._warnings))

    def warn(self, label: str, warning: str) -> None:
        self._warnings.setdefault(warning, []).append(label)

    def note(self, label: str, note: str) -> None:
        self._notes.setdefault(note, []).append(label)

    def sheets(self, file: File, content: bytes, label: str) -> list[Sheet]:
        """The tables in a file. Content counts before the suffix, which is often wrong."""
        if content.startswith(b"PAR1") or file.suffix in PARQUET:
            return [records.read_parquet(label, content)]
        if is_zip(content) or content.startswith(COMPOUND_FILE):
            from ishspark.formats.workbooks import read_workbook

            return read_workbook(label, content, self.score, self.grid_sheet)
        foreign = f"is in no format that we read ({', '.join(self.suffixes)})"
        if content.startswith(_FOREIGN):
            raise InputError(foreign)
        text, encoding = decode_naming(content, self.options.encoding)
        if 10 * text.count("\0", 0, 1000) > len(text[:1000]) and not is_our_export(content):
            raise InputError(foreign)
        is_utf8 = encoding.lower().startswith("utf-8") or (
            content.isascii() and len(text) == len(content)
        )
        if not (self.options.encoding or is_utf8):
            self.note(label, f"is not UTF-8, and was read as {encoding}; --encoding names another")
        return [self.text_sheet(file, text, label, is_our_export(content))]

    def text_sheet(self, file: File, text: str, label: str, exact: bool) -> Sheet:
        start = text[:1000].lstrip()
        if file.suffix in JSON_LINES and not start.startswith("["):
            return records.read_json_lines(label, text)
        if file.suffix in (".json", *JSON_LINES) or JSON_START.match(start):
            return records.read_json(label, text, self.tree_sheet)
        return read_delimited(label, text, self.score, exact)

    def grid_sheet(self, label: str, rows: Iterator[Row]) -> Sheet:
        return from_grid(label, rows, self.score, ragged=False)

    def tree_sheet(self, label: str, value: Any) -> Sheet:
        return records.flat_sheet(label, value)

    @staticmethod
    def prepare(sheet: Sheet) -> Sheet:
        """A change to a sheet, or to a chunk of one, before its headers are matched."""
        return sheet

    def match(self, sheet: Sheet) -> dict[str, list[int]]:
        """For each of our columns that a sheet has, the places of its headers."""
        return match_headers(sheet.headers, self.spec, {} if sheet.ours else self.options.columns)

    def plan(self, sheets: Sequence[tuple[Layout, Loaded]], sample: bool) -> list[Finish]:
        """A picklable last step for each sheet of a file, decided on all of it or on a `sample`."""
        return [copy] * len(sheets)

    def inspect(self, layout: Layout, loaded: Loaded) -> None:
        """A look at the finished rows of a sheet, or at the first of a large file."""

    def load(self, sheets: Sequence[Sheet]) -> list[Loaded]:
        """The sheets of one file, in our columns."""
        understood: list[tuple[Layout, Loaded]] = []
        others: list[tuple[Sheet, MissingColumns]] = []
        for sheet in map(self.prepare, sheets):
            try:
                if sheet.headers:
                    layout = self._layout(sheet)
                    understood.append((layout, layout.apply(sheet)))
            except MissingColumns as error:
                others.append((sheet, error))
        if not understood:
            if others:
                raise max(others, key=lambda other: len(other[0].rows))[1]
            causes = [problem for sheet in sheets for problem in sheet.rejected]
            raise InputError.from_problems(causes) if causes else MissingColumns("is empty")
        finishes = self.plan(understood, sample=False)
        parts = [finish(loaded) for finish, (_, loaded) in zip(finishes, understood, strict=True)]
        for (layout, _), part in zip(understood, parts, strict=True):
            self.inspect(layout, part)
        for sheet, missing in others:
            cause = str(missing).partition(": ")[2]
            cause = f"passed over {len(sheet.rows):,} row(s): {cause}"
            # Instructions and summaries are no loss, but a sheet that is laid out like the rest is.
            widths = {len(layout.headers) for layout, _ in understood} - {1}
            known = match_headers(sheet.headers, self.spec, self.options.columns)
            if len(known) > 1 or len(sheet.headers) in widths:
                lost = Problem(sheet.label, sheet.header_row, cause)
                parts[-1] = Loaded(parts[-1].table, [*parts[-1].rejected, lost])
            else:
                self.note(sheet.label, cause)
        return parts

    def _layout(self, sheet: Sheet, types: Sequence[pa.DataType] | None = None) -> Layout:
        try:
            check_width(len(sheet.headers))
            layout = Layout.of(sheet, self.spec, self.options, self.match(sheet), types)
        except InputError as error:
            row = sheet.header_row if isinstance(error, MissingColumns) else None
            raise type(error)(str(Problem(sheet.label, row, str(error)))) from None
        for note in sheet.notes if sheet.ours else [*sheet.notes, f"read {layout.describe()}"]:
            self.note(sheet.label, note)
        for warning in sheet.warnings:
            self.warn(sheet.label, warning)
        return layout

    def _split(self, file: File, label: str) -> Sequence[Loaded | _Chunk]:
        split = None
        if file.suffix in PARQUET:
            split = large_files.split_parquet(label, file, self.prepare, self.map)
        elif file.suffix in JSON_LINES:
            split = large_files.split_json_lines(label, file, self.prepare, self.map)
        elif file.size > records.CHUNK_BYTES and not self.options.encoding:
            split = large_files.split_delimited(label, file, self.score, self.map)
        # Spark's parts of one table are read alike, and the driver looks at only one of them.
        is_part = file.suffix in PARQUET and file.name.startswith("part-")
        kind = file.uri.removesuffix(file.name), str(split and split.types)
        if split and is_part and kind in self._tables:
            return [replace(self._tables[kind], read=read) for read in split.readers]
        first = split.readers[0]() if split and split.readers and split.types else None
        # Rows that `prepare` joins, which it notes, cannot be read chunk by chunk.
        if not split or not first or first.notes or self.prepare(first).notes:
            return self.load(self.sheets(file, filesystem.read_bytes(file.uri), label))
        sample = _with_headers(first, list(split.types))
        layout = self._layout(sample, list(split.types.values()))
        loaded = layout.apply(sample)
        [finish] = self.plan([(layout, loaded)], sample=True)
        self.inspect(layout, finished := finish(loaded))
        chunks = [_Chunk(read, layout, finish, finished.table.schema) for read in split.readers]
        if is_part and len(sample.rows) >= TELLING_ROWS:
            self._tables[kind] = chunks[0]
        return chunks


def _problem(label: str, error: InputError) -> Problem:
    """An error as a problem of one file, which is named once."""
    message = str(error)
    if message.startswith(label):
        place, _, cause = message[len(label) :].partition(": ")
        return Problem(label + place, None, cause)
    return Problem(label, None, message)


def _labels(files: Sequence[File]) -> list[str]:
    """Each file's name, with as many of its folders as tell it from the others."""
    paths = [file.uri.split("/") for file in files]
    labels: dict[int, str] = {}
    depth = 0
    while len(labels) < len(paths):
        depth += 1
        ends = ["/".join(path[-depth:]) for path in paths]
        counts = Counter(ends)
        labels = {i: end for i, end in enumerate(ends) if counts[end] == 1} | labels
    return [labels[index] for index in range(len(paths))]


def _lines(labels: dict[str, list[str]]) -> list[str]:
    return [f"{_few(files)}: {line}" for line, files in labels.items()]


def _few(labels: Sequence[str]) -> str:
    more = f" and {len(labels) - 3:,} more" if len(labels) > 3 else ""
    return ", ".join(labels[:3]) + more
