"""What every pipeline is given: settings, an engine, and a place for its result."""

import hashlib
import json
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import pyarrow as pa

from ishspark.engine import shards
from ishspark.engine.base import Engine
from ishspark.engine.choice import choose_engine, is_submitted
from ishspark.engine.local import LocalEngine
from ishspark.engine.parcels import Scratch
from ishspark.engine.shards import Shards
from ishspark.errors import InputError, Problem
from ishspark.formats.csv_export import write_csv
from ishspark.formats.glossaries import read_glossary
from ishspark.formats.items import check_unique_ids, open_items
from ishspark.formats.source import PLACE_FIELDS, Loaded, ReadOptions, Source
from ishspark.job import manifest
from ishspark.job.config import Config
from ishspark.settings import Settings
from ishspark.storage import filesystem, saved_tables, workspaces
from ishspark.storage.output import OutputFolder
from ishspark.storage.saved_tables import SortKeys
from ishspark.text import languages
from ishspark.text.analyzer import likelier_language
from ishspark.text.glossary import Glossary

S = TypeVar("S", bound=Settings)

CSV_ROWS = 1_000_000
MEMORY_A_CORE = 512 << 20
PLACE = [place.name for place in PLACE_FIELDS]


@dataclass
class Job:
    """Use as a context manager. The output appears only if the block ends without an error.

    A job without `out` serves the Python API: it prints nothing, works in a private temporary
    folder, and hands its tables back through `result`.
    """

    name: str
    out: str | None = None
    config: Config = field(default_factory=Config)
    read_options: ReadOptions = field(default_factory=ReadOptions)
    master: str | None = None
    overwrite: bool = False
    no_text: bool = False
    remote: str | None = None
    write_report: Callable[[str, Mapping[str, Any]], None] | None = None
    wanted: Collection[str] | None = None
    """The tables that the caller will ask for, if not all."""
    memory: int = MEMORY_A_CORE
    """The bytes of a bank that one task may hold."""
    language: str = ""
    """That of the texts. If not given, the config file's, or English."""

    def __post_init__(self) -> None:
        if self.language:
            space = {**self.config.space, "language": languages.language_code(self.language)}
            self.config = replace(self.config, space=space)
        self.language = languages.language_code(self.config.space.get("language", "en"))
        self._texts_seen: list[str] = []
        self.record = manifest.Record(self.name)
        self._temporary = None if self.out is not None else tempfile.TemporaryDirectory()
        target = f"{self._temporary.name}/result" if self._temporary else str(self.out)
        self._folder = OutputFolder(target, self.overwrite)
        self._orders: dict[str, SortKeys] = {}
        self._rejected: list[Problem] = []
        self._unparsed: dict[int, tuple[Source, bool]] = {}
        self._analyzed = 0
        self._parsed: dict[int, tuple[Source, Shards[pa.Table]]] = {}

    def __enter__(self) -> Self:
        if self.out is not None and is_submitted():
            _ = self.engine  # YARN fails a driver that is slow to create its SparkContext
        self._folder.claim()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        try:
            if error is None and self.out is not None:
                self._finish()
        except BaseException as late:
            error = late
            raise
        finally:
            engine = vars(self).get("engine") or vars(self).get("_engine")
            if error is not None and engine:
                engine.cancel()
            # Only a crash leaves its work behind, for the next run to continue.
            if _was_interrupted(error) or isinstance(error, InputError | OSError):
                with suppress(OSError):
                    self._folder.discard()
            self._folder.release()
            if self._temporary:
                self._temporary.cleanup()
            if _was_interrupted(error):
                raise KeyboardInterrupt from None

    @cached_property
    def engine(self) -> Engine:
        """Spark starts on first use, so open all inputs before that."""
        if not is_submitted():
            self.read_options.check_columns()
        return self._engine

    @cached_property
    def _engine(self) -> Engine:
        with self.timed("start_spark"):
            engine = LocalEngine() if self.out is None else choose_engine(self.master, self.remote)
        engine.scratch, engine.progress = Scratch(self._folder.temporary), self.out is not None
        return engine

    def settings(self, kind: type[S], **flags: Any) -> S:
        """This job's table of the config file, under the flags that were given (not None)."""
        given = {name: value for name, value in flags.items() if value is not None}
        settings = kind(**{**self.config.jobs.get(self.name, {}), **given})
        self.record.settings |= settings.model_dump(mode="json")
        return settings

    # Reading

    def depend_on(self, files: Iterable[filesystem.File], role: str = "input") -> None:
        """Name files as inputs: fingerprinted in the manifest, and never overwritten."""
        files = list(files)
        self._folder.protect(file.uri for file in files)
        self.record.inputs += [manifest.fingerprint(file, role) for file in files]

    def protect(self, uri: str) -> None:
        """Keep a secret input from being overwritten, without naming it in the manifest."""
        self._folder.protect([uri])

    def glossary(self, uri: str | None) -> Glossary | None:
        """The table of `--glossary`, if given."""
        if uri is None:
            return None
        if len(files := filesystem.list_files(uri)) != 1:
            raise InputError(f"--glossary {uri}: {'is a folder' if files else 'no such file'}")
        self.depend_on(files, "glossary")
        glossary = read_glossary(files[0], self.read_options.encoding)
        self.note(
            f"Glossary: {sum(map(len, glossary.rows)):,} terms, {len(glossary.rows):,} meanings"
        )
        if left := glossary.ambiguous:
            self.warn(f"the glossary gives several meanings to {', '.join(left)}: left as typed")
        return glossary

    def default_language(self, code: str) -> None:
        """The language, unless a flag, the config file or a saved space names one."""
        if code != self.language and "language" not in self.config.space and not self.record.space:
            self.language = code
            self.config = replace(self.config, space={**self.config.space, "language": code})

    def check_language(self, texts: Sequence[str] | pa.Array | pa.ChunkedArray) -> None:
        """Warn at the end if these look like another language. Stems and responses are seen to."""
        rows = range(0, len(texts), 1 + len(texts) // 200)
        self._texts_seen += [str(texts[row])[:300] for row in rows]

    def _sample_texts(self, rows: pa.Table) -> None:
        for column in {"stem", "response"}.intersection(rows.column_names):
            self.check_language(rows[column].drop_null())

    def open_items(self, inputs: Sequence[str], role: str = "bank") -> Source:
        for folder in filter(workspaces.is_workspace, inputs):
            self.default_language(workspaces.language_of(folder))
        source = open_items(inputs, self.read_options, self._survey)
        return self.accept(source, role, unique_ids=True)

    def _survey(self, work: Callable[[Any], Any], pieces: Sequence[Any]) -> list[Any]:
        return self._engine.map(work, pieces, "Surveying", threads=True)

    def accept(self, source: Source, role: str = "input", unique_ids: bool = False) -> Source:
        """Take a reader's result as an input: pass on its notes and account for rejected rows.

        Executors parse large files once, when the rows are first needed.
        """
        self.depend_on(source.files, role)
        for note in source.notes:
            self.note(note)
        for warning in source.warnings:
            self.warn(warning)
        held = [part for part in source.parts if isinstance(part, Loaded)]
        self.reject([problem for part in held for problem in part.rejected])
        if held:
            self._sample_texts(held[0].table)
        if not source.is_loaded:
            self._unparsed[id(source)] = (source, unique_ids)
        return source

    def reject(self, problems: Sequence[Problem]) -> None:
        """Rows that cannot be used go into the `rejected` table, or stop a strict job."""
        if problems and self.read_options.strict:
            raise InputError.from_problems(problems)
        self._rejected += problems

    @property
    def rejected(self) -> Sequence[Problem]:
        return self._rejected

    def shards(self, source: Source) -> Shards[pa.Table]:
        if id(source) in self._unparsed:
            self._parse(*self._unparsed.pop(id(source)))
        if id(source) in self._parsed:
            return self._parsed[id(source)][1]
        return shards.from_source(self.engine, source).map(lambda part: part.table)

    def _parse(self, source: Source, unique_ids: bool) -> None:
        engine, scratch = self.engine, self.engine.scratch
        parts = shards.from_source(engine, source)
        with self.timed("read"):
            kept = parts.map(lambda part: (scratch.put([part.table]), part.rejected))
            parcels, rejected = zip(*kept.collect(engine, "Reading", threads=True), strict=True)
            tables = shards.from_parcels(parcels)
            if unique_ids and (repeats := shards.repeated(engine, tables, "id")):
                check_unique_ids(repeats)
        self.reject([problem for problems in rejected for problem in problems])
        self._sample_texts(parcels[0][0].load())
        self._parsed[id(source)] = (source, tables)

    def changed(self, source: Source, change: Callable[[pa.Table], pa.Table]) -> Source:
        """An accepted source, with `change` made to its rows wherever they are."""
        result = source.map(change)
        if not source.is_loaded:
            self._parsed[id(result)] = (result, self.shards(source).map(change))
        return result

    def read(self, source: Source) -> pa.Table:
        """All rows on the driver. Executors parse the large files."""
        if source.is_loaded:
            return source.read().table
        return pa.concat_tables(self.shards(source).collect(self.engine, "Reading", threads=True))

    # Writing

    @cached_property
    def folder(self) -> str:
        """Where to write the result. Settings and inputs must be known by its first use."""
        facts = [self.record.identity(), repr((self.config, self.read_options, self.no_text))]
        facts.append(str(self.memory))
        if self._folder.open(hashlib.sha256(json.dumps(facts).encode()).hexdigest()):
            self.record.resumed = True
            self.note("Continuing an interrupted run; its finished stages are kept")
        return self._folder.staging

    def scratch(self, name: str) -> str:
        """A place for work that outlives a crash but is no part of the result."""
        _ = self.folder
        return filesystem.join(self._folder.checkpoints, name)

    def segment_folder(self) -> str | None:
        """A place for the next bank's segments, if the workers share one."""
        self._analyzed += 1
        return self.engine.scratch.folder and self.scratch(f"segments-{self._analyzed}")

    def checkpoint(
        self,
        name: str,
        rows: Shards[pa.Table],
        schema: pa.Schema,
        label: str,
        *,
        threads: bool = False,
    ) -> Shards[pa.Table]:
        """Compute rows once and read them back. A rerun after a crash skips finished tasks."""
        if self.engine.scratch.folder is None:
            return rows.keep(self.engine, label)
        with self.timed(name):
            shards.save(self.engine, rows, schema, self.scratch(name), label, threads=threads)
        return shards.from_saved(self.scratch(name))

    def wants(self, table: str) -> bool:
        return self.wanted is None or table in self.wanted

    def result(self, name: str) -> pa.Table:
        """A written table, whole and sorted."""
        whole = saved_tables.read(self.table(name))
        keys = [key for key in self._orders[name] if key.lstrip("-") in whole.column_names]
        return saved_tables.sort(whole, keys)

    def table(self, name: str) -> str:
        """A written table's place, for the functions of `saved_tables`."""
        return saved_tables.table_in(self.folder, name)

    def write_table(
        self,
        name: str,
        rows: pa.Table | Source | Shards[pa.Table],
        schema: pa.Schema | None = None,
        *,
        sort: SortKeys = (),
        labels: Collection[str] = (),
        csv: bool | Callable[[pa.Table], pa.Table] = True,
        label: str | None = None,
        threads: bool = False,
    ) -> int:
        """Save a table, and its sorted CSV (through `csv`, if a function). Returns its rows.

        Shards need their `schema`. With `no_text`, only numbers, ids and the columns named in
        `labels` are kept.
        """
        with self.timed(name):
            if isinstance(rows, Source):
                schema = rows.schema
                rows = rows.read().table if rows.is_loaded else self.shards(rows)
            if isinstance(rows, pa.Table):
                kept = self._kept(rows.schema, labels).names
                saved_tables.write(saved_tables.sort(rows, sort).select(kept), self.table(name))
            else:
                label, kept = label or f"Writing {name}", self._kept(schema, labels)
                shards.save(self.engine, rows, kept, self.table(name), label, threads=threads)
        count = self.record.tables[name] = saved_tables.count_rows(self.table(name))
        self._orders[name] = sort
        if not csv or self.out is None:
            return count
        if count > CSV_ROWS:
            self.warn(f"{name} has more than {CSV_ROWS:,} rows, so it has no CSV: read the Parquet")
        else:
            with self.timed(f"{name}_csv"):
                whole, file = self.result(name), filesystem.join(self.folder, f"{name}.csv")
                write_csv(csv(whole) if callable(csv) else whole, file)
        return count

    def _kept(self, schema: pa.Schema, labels: Collection[str]) -> pa.Schema:
        def is_safe(column: pa.Field) -> bool:
            kind = getattr(column.type, "value_type", column.type)
            is_id = "id" in column.name.split("_")
            return is_id or column.name in labels or pa.types.is_primitive(kind)

        columns = [column for column in schema if column.name not in PLACE]
        return pa.schema([column for column in columns if not self.no_text or is_safe(column)])

    # Telling the user

    def say(self, line: str) -> None:
        """A line of the closing summary. No item or response text."""
        self.record.summary.append(line)

    def note(self, line: str) -> None:
        """Say something now, on stderr."""
        self.record.notes.append(line)
        self._print(line)

    def warn(self, line: str) -> None:
        self.record.warnings.append(line)
        self._print(f"Warning: {line}")

    def _print(self, line: str) -> None:
        if self.out is not None:
            print(line, file=sys.stderr, flush=True)

    def count(self, **counts: Any) -> None:
        """Figures for the manifest and the report; any JSON values."""
        self.record.counts |= counts

    def fail_gate(self, reason: str) -> None:
        """The result is still written, and the command exits with status 3."""
        self.record.failed_gates.append(reason)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.record.add_time(stage, time.perf_counter() - started)

    def _finish(self) -> None:
        self.read_options.check_columns()
        for source, _ in list(self._unparsed.values()):
            self.shards(source)  # even an input that no stage read has its rows accounted for
        if self._rejected:
            rows = pa.Table.from_pylist(list(map(vars, self._rejected)), REJECTED_SCHEMA)
            count = self.write_table("rejected", rows, labels=rows.column_names)
            self.say(
                f"Rows not used: {count:,}, listed in rejected.csv. First: {self._rejected[0]}"
            )
        seen = () if self.name in languages.JOBS_WITHOUT_WORDS else self._texts_seen
        if seen and (other := likelier_language(seen, self.language)):
            ours, theirs = (languages.NAMES[code].title() for code in (self.language, other))
            self.warn(
                f"the text looks like {theirs} but was read as {ours}: add --language {other}"
            )
        self._tell_engine()
        if self.write_report:
            with self.timed("report"):
                self.write_report(self.folder, self._manifest())
        _ = self.folder
        self._folder.publish(self._manifest())

    def _tell_engine(self) -> None:
        facts = self.record.engine = self.engine.describe()
        if "master" in facts:
            self.record.spark = {name: facts[name] for name in ("version", "master", "cores")}
        if self.master not in (None, facts.get("master")):
            place = facts["master"] or "Spark Connect"
            self.warn(f"--master is not used: this session already runs on {place}")
        self.say(f"Engine: {self.engine}")

    def _manifest(self) -> dict[str, Any]:
        return self.record.to_json() | {"no_text": self.no_text, "language": self.language}


def _was_interrupted(error: BaseException | None) -> bool:
    """Ctrl-C in the middle of a call to the JVM comes back as that call's failure."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


REJECTED_SCHEMA = pa.schema({"file": pa.string(), "row": pa.int64(), "cause": pa.string()})
