"""A job's inputs: each fingerprinted, parsed once, and with every row accounted for."""

import hashlib
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pyarrow as pa

from ishspark.engine import shards
from ishspark.engine.base import Engine
from ishspark.engine.choice import is_submitted
from ishspark.engine.shards import Shards
from ishspark.errors import InputError, Problem
from ishspark.formats.glossaries import read_glossary
from ishspark.formats.items import check_unique_ids, open_items
from ishspark.formats.pictures import Pictures
from ishspark.formats.source import Loaded, ReadLine, ReadOptions, Source
from ishspark.job.result import Result
from ishspark.storage import filesystem, workspaces
from ishspark.storage.output import OutputFolder
from ishspark.text import languages
from ishspark.text.analyzer import likelier_language
from ishspark.text.glossary import Glossary

HASHED_BYTES = 64 << 20
"""A larger input is known by its size and time of change, which spares the driver reading it."""


@dataclass(frozen=True)
class Input:
    """Rows that a job has accepted, from files or a DataFrame. Rejected rows are gone."""

    schema: pa.Schema
    files: Sequence[filesystem.File]
    _engine: Callable[[], Engine]
    _rows: pa.Table | Callable[[], Shards[pa.Table]]

    @property
    def is_loaded(self) -> bool:
        """Whether the driver holds the rows, so that `read` is free and starts no engine."""
        return isinstance(self._rows, pa.Table)

    @cached_property
    def shards(self) -> Shards[pa.Table]:
        """At least one, in the input's order. Workers parse large files at the first use."""
        return shards.from_table(self._engine(), self._rows) if self.is_loaded else self._rows()

    def read(self) -> pa.Table:
        """All rows, on the driver."""
        if self.is_loaded:
            return self._rows
        return pa.concat_tables(self.shards.collect(self._engine(), "Reading", threads=True))

    def first_shard(self) -> pa.Table:
        """Some rows to look at: all of a small input."""
        if self.is_loaded:
            return self._rows
        return next(iter(self.shards.work(self.shards.tasks[0])))

    def map(self, change: Callable[[pa.Table], pa.Table]) -> "Input":
        """`change` keeps the schema."""
        rows = change(self._rows) if self.is_loaded else lambda: self.shards.map(change)
        return replace(self, _rows=rows)


class Reader:
    def __init__(
        self,
        options: ReadOptions,
        result: Result,
        out: OutputFolder,
        engine: Callable[[], Engine],
        default_language: Callable[[str], None],
    ) -> None:
        self.options = options
        self._result, self._out, self._unchecked_engine = result, out, engine
        self._default_language = default_language
        self.reading: list[ReadLine] = []
        """Every line of the typed exams that were read."""
        self.pictures = Pictures()
        self._large: list[Input] = []
        self._texts_seen: list[str] = []

    def engine(self) -> Engine:
        """Spark is slow to start, so a mistake in `--column` is named before it does."""
        if not is_submitted():
            self.options.check_columns()
        return self._unchecked_engine()

    def depend_on(self, files: Iterable[filesystem.File], role: str = "input") -> None:
        """Name files as inputs: fingerprinted in the manifest, and never overwritten."""
        files = list(files)
        self._out.protect(file.uri for file in files)
        for file in files:
            is_frame = file.uri.startswith(self._out.temporary)
            name = file.uri[len(self._out.temporary) :].split("/", 2)[2] if is_frame else file.uri
            self._result.inputs.append(fingerprint(file, role) | {"file": name})

    def place_for(self, name: str) -> str:
        """For an input that comes as no file. Nothing of it outlasts the job."""
        return filesystem.join(self._out.temporary, f"input-{uuid.uuid4().hex[:8]}", name)

    def protect(self, uri: str) -> None:
        """Keep a secret input from being overwritten, without naming it in the manifest."""
        self._out.protect([uri])

    def glossary(self, uri: str | None) -> Glossary | None:
        """The table of `--glossary`, if given."""
        if uri is None:
            return None
        if len(files := filesystem.list_files(uri)) != 1:
            raise InputError(f"--glossary {uri}: {'is a folder' if files else 'no such file'}")
        self.depend_on(files, "glossary")
        glossary = read_glossary(files[0], self.options.encoding)
        self._result.note(
            f"Glossary: {sum(map(len, glossary.rows)):,} terms, {len(glossary.rows):,} meanings"
        )
        if left := ", ".join(glossary.ambiguous):
            self._result.warn(f"the glossary gives several meanings to {left}: left as typed")
        return glossary

    def open_items(self, inputs: Sequence[str], role: str = "bank") -> Input:
        def survey(work: Callable[[Any], Any], pieces: Sequence[Any]) -> list[Any]:
            return self._unchecked_engine().map(work, pieces, "Surveying", threads=True)

        for folder in filter(workspaces.is_workspace, inputs):
            self._default_language(workspaces.language_of(folder))
        return self.accept(open_items(inputs, self.options, survey), role, unique_ids=True)

    def accept(self, source: Source, role: str = "input", unique_ids: bool = False) -> Input:
        """Take what a format's reader gave: pass on its notes, and account for rejected rows."""
        self.depend_on(source.files, role)
        self.reading += source.reading
        self.pictures.add(source.pictures)
        if source.reading and self.options.roles:
            self.depend_on(filesystem.list_files(self.options.roles), "roles")
        for note in source.notes:
            self._result.note(note)
        for warning in source.warnings:
            self._result.warn(warning)
        held = [part for part in source.parts if isinstance(part, Loaded)]
        self.reject([problem for part in held for problem in part.rejected])
        if source.is_loaded:
            self._sample_texts(rows := source.read().table)
            return Input(source.schema, source.files, self.engine, rows)
        parse = partial(self._parse, source, unique_ids)
        self._large.append(Input(source.schema, source.files, self.engine, parse))
        return self._large[-1]

    def _parse(self, source: Source, unique_ids: bool) -> Shards[pa.Table]:
        engine = self.engine()
        parts, put = shards.from_source(engine, source), engine.scratch.put
        with self._result.timed("read"):
            kept = parts.map(lambda part: (put([part.table]), part.rejected))
            files, rejected = zip(*kept.collect(engine, "Reading", threads=True), strict=True)
            tables = shards.from_stashes(files)
            if unique_ids and (repeats := shards.repeated(engine, tables, "id")):
                check_unique_ids(repeats)
        self.reject([problem for problems in rejected for problem in problems])
        self._sample_texts(files[0][0].load())
        return tables

    def reject(self, problems: Sequence[Problem]) -> None:
        """Rows that cannot be used go into the `rejected` table, or stop a strict job."""
        if problems and self.options.strict:
            raise InputError.from_problems(problems)
        self._result.rejected += problems

    def check_language(self, texts: Sequence[str] | pa.Array | pa.ChunkedArray) -> None:
        """Warn at the end if these look like another language. Stems and responses are seen to."""
        rows = range(0, len(texts), 1 + len(texts) // 200)
        self._texts_seen += [str(texts[row])[:300] for row in rows]

    def _sample_texts(self, rows: pa.Table) -> None:
        for column in {"stem", "response"}.intersection(rows.column_names):
            self.check_language(rows[column].drop_null())

    def finish(self, language: str) -> None:
        self.options.check_columns()
        for each in self._large:
            _ = each.shards  # even an input that no stage read has its rows accounted for
        seen = () if self._result.job in languages.JOBS_WITHOUT_WORDS else self._texts_seen
        if seen and (other := likelier_language(seen, language)):
            ours, theirs = (languages.NAMES[code].title() for code in (language, other))
            remedy = f"--language {other}" if self._result.log else f'language="{other}"'
            self._result.warn(f"the text looks like {theirs} but was read as {ours}: add {remedy}")


def fingerprint(file: filesystem.File, role: str) -> dict[str, Any]:
    facts = {"role": role, "bytes": file.size}
    if file.size <= HASHED_BYTES:
        with suppress(ValueError):  # the format's reader says why a file cannot be read
            return facts | {"sha256": hashlib.sha256(filesystem.read_bytes(file.uri)).hexdigest()}
    return facts | {"modified": file.modified}
