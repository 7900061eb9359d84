"""What every function of the API does around its pipeline: frames in, and the result out."""

import atexit
import os
import sys
import tempfile
import uuid
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias, TypedDict

import pyarrow as pa

from ishspark.engine.choice import engine_of
from ishspark.errors import InputError, ResultWarning
from ishspark.formats.source import ReadOptions, Source
from ishspark.job import frames
from ishspark.job.config import Config
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.similarity.space.space import Space
from ishspark.storage import filesystem, saved_tables
from ishspark.text.glossary import Glossary

Frame: TypeAlias = Any
"""A DataFrame of pandas or of Spark, or an Arrow table."""

_PACKAGE = os.path.dirname(os.path.dirname(__file__))


class Reading(TypedDict, total=False):
    """How an input is read: the commands' flags under Reading."""

    language: str | None
    columns: Mapping[str, str] | None
    keys: str | None
    roles: str | None
    accept_reading: bool


@dataclass(frozen=True)
class Result:
    """All that the command of a function writes and says. `print` shows its summary."""

    tables: dict[str, Frame] = field(repr=False)
    counts: dict[str, Any]
    summary: list[str]
    notes: list[str]
    warnings: list[str]
    failed_gates: list[str]

    def __str__(self) -> str:
        warned = [f"Warning: {line}" for line in self.warnings]
        failed = [f"Failed: {line}" for line in self.failed_gates]
        return "\n".join([*warned, *self.summary, *failed, f"Tables: {', '.join(self.tables)}"])


class Call:
    """Run a pipeline on `job` within the block, and take `returned()` after it.

    If any of `given` is a Spark frame or session, the job runs on it and gives Spark frames. A
    space among them sets the language.
    """

    def __init__(
        self,
        name: str,
        *given: Any,
        tables: Sequence[str] = (),
        all_tables: bool = False,
        language: str | None = None,
        columns: Mapping[str, str] | None = None,
        keys: str | None = None,
        roles: str | None = None,
        accept_reading: bool = False,
        config: Config | None = None,
    ) -> None:
        sessions = [each.sparkSession if frames.is_spark(each) else each for each in given]
        self.spark = next((s for s in sessions if type(s).__name__ == "SparkSession"), None)
        spoken = [each.settings.language for each in given if isinstance(each, Space)]
        self._is_arrow = any(isinstance(each, pa.Table) for each in given)
        self._names, self._all_tables = list(tables), all_tables
        self.hidden: Sequence[str] = ()
        """Columns that serve only to sort a table."""
        self._stack = ExitStack()
        self._options: dict[str, Any] = {
            "name": name,
            "config": config or Config(),
            "read_options": ReadOptions(
                columns or {}, keys=keys, roles=roles, accept_reading=accept_reading
            ),
            "wanted": None if all_tables else self._names,
            "language": next(iter(spoken), language or ""),
        }

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._folder, engine = self._place()
            stack.callback(self._clear)
            self._in_use: list[str] = []
            self.job = stack.enter_context(Job(**self._options, work=self._folder, on=engine))
            self._stack = stack.pop_all()
        if self.spark is not None and engine is None:
            self.job.warn(
                "the executors share no folder with the driver, so the driver did this job alone. "
                "Set spark.ishspark.workDir to a folder or bucket that all of them can write"
            )
        return self

    def _place(self) -> tuple[str, Any]:
        """A new private folder, and the Spark engine if its executors can work there."""
        if self.spark is None:
            return filesystem.absolute(tempfile.mkdtemp(prefix="ishspark-")), None
        from ishspark.engine import spark_tables

        engine = engine_of(self.spark)
        if shared := spark_tables.work_folder(self.spark):
            folder = filesystem.join(filesystem.absolute(shared), f"ishspark-{uuid.uuid4().hex}")
            filesystem.make_work_folder(folder, shared)
            return folder, engine
        folder = filesystem.absolute(tempfile.mkdtemp(prefix="ishspark-"))
        return folder, engine if spark_tables.sees(engine, folder) else None

    def __exit__(self, *raised: Any) -> None:
        if raised[0] is not None:
            self._stack.__exit__(*raised)
            return
        with self._stack:
            self.job.finish()
            written = self.job.result.tables
            names = written if self._all_tables else filter(written.__contains__, self._names)
            self.tables = {name: self._table(name) for name in names}
        result = self.job.result
        lost = [str(InputError.from_problems(result.rejected))] if result.rejected else []
        lost = [f"{len(result.rejected):,} row(s) were not used. {each}" for each in lost]
        for line in [*result.warnings, *lost, *(f"Failed: {why}" for why in result.failed_gates)]:
            _warn(line)

    def _table(self, name: str) -> Frame:
        writer = self.job.writer
        shown = [n for n in saved_tables.column_names(writer.table(name)) if n not in self.hidden]
        if self.spark is None:
            rows = writer.read(name).select(shown)
            return rows if self._is_arrow else rows.to_pandas()
        from ishspark.engine import spark_tables

        if not self.job.engine.is_remote:
            return spark_tables.from_driver(self.spark, writer.read(name).select(shown))
        self._in_use.append(writer.table(name))
        return spark_tables.load(self.spark, writer.table(name), shown)

    def _clear(self) -> None:
        """A Spark frame is lazy, so the files of those that were returned stay until the end."""
        if not self._in_use:
            return _delete(self._folder)
        for file in filesystem.list_files(self._folder):
            if file.uri.rpartition("/")[0] not in self._in_use:
                filesystem.delete(file.uri)
        atexit.register(_delete, self._folder)
        return None

    def files(self, given: Any, name: str) -> list[str]:
        """What a command would be given: the place of a frame's rows, or the paths as they are."""
        if frames.is_frame(given):
            return [frames.as_file(self.job, given, name)]
        paths = [given] if isinstance(given, str | os.PathLike) else given
        if not isinstance(paths, list | tuple):
            raise InputError(f"{name}: give a DataFrame or paths, not {type(given).__name__}")
        return list(map(os.fspath, paths))

    def items(self, given: Any, name: str = "items") -> Input:
        return self.job.reader.open_items(self.files(given, name), name)

    def sides(self, items: Any, against: Any) -> list[Input]:
        return [self.items(items), *([] if against is None else [self.items(against, "against")])]

    def rows(
        self, given: Any, read: Callable[[list[str], ReadOptions], Source], name: str
    ) -> Input:
        return self.job.reader.accept(read(self.files(given, name), self.job.reader.options), name)

    def glossary(self, given: Any) -> Glossary | None:
        """From a file, a frame, or rows that each list terms of one meaning."""
        if given is None:
            return None
        if isinstance(given, str | os.PathLike) or frames.is_frame(given):
            return self.job.reader.glossary(*self.files(given, "glossary"))
        return Glossary.of(given)

    def result(self) -> Result:
        ours = self.job.result
        return Result(
            self.tables, ours.counts, ours.summary, ours.notes, ours.warnings, ours.failed_gates
        )

    def returned(self) -> Any:
        """The first of the tables that were named, or with `all_tables` the whole result."""
        return self.result() if self._all_tables else self.tables[self._names[0]]


def _delete(folder: str) -> None:
    with suppress(OSError):
        filesystem.delete(folder)


def _warn(line: str) -> None:
    """In the name of the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(line, ResultWarning, stacklevel=level)
