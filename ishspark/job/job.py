"""One run of a pipeline: its settings and engine, a reader, a writer and the result so far."""

import hashlib
import json
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import InitVar, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar, cast

import pyarrow as pa

from ishspark.engine import shards
from ishspark.engine.base import Engine
from ishspark.engine.choice import is_submitted, spark_engine, wants_spark
from ishspark.engine.local import LocalEngine
from ishspark.engine.scratch import Scratch
from ishspark.engine.shards import Shards
from ishspark.errors import InputError, Terminated
from ishspark.formats.source import ReadOptions
from ishspark.job.config import Config
from ishspark.job.reader import Reader
from ishspark.job.result import Result
from ishspark.job.writer import Writer
from ishspark.settings import Settings
from ishspark.storage import filesystem
from ishspark.storage.output import OutputFolder
from ishspark.text import languages
from ishspark.version import __version__

if TYPE_CHECKING:
    from ishspark.engine.connect import ConnectEngine

S = TypeVar("S", bound=Settings)

MEMORY_A_CORE = 512 << 20


@dataclass
class Job:
    """Use as a context manager. The output appears only if the block ends without an error.

    A job without `out` serves the Python API and the app: it prints and publishes nothing.
    """

    name: str
    out: str | None = None
    config: Config = field(default_factory=Config)
    read_options: InitVar[ReadOptions | None] = None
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
    work: str | None = None
    """Without `out`: the folder to work in, if the caller will clear it."""
    on: Engine | None = None
    """The engine, if the caller has one."""
    needs_spark: bool = False

    def __post_init__(self, read_options: ReadOptions | None) -> None:
        if self.language:
            self._set_language(self.language)
        self.language = languages.language_code(self.config.space.get("language", "en"))
        self._stack = ExitStack()
        if self.out is None and self.work is None:
            self.work = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="ishspark-"))
        target = f"{self.work}/result" if self.out is None else self.out
        self._folder = OutputFolder(target, self.overwrite, is_shared=self.out is None)
        is_command = self.out is not None
        self.result = result = Result(self.name, sys.stderr if is_command else None)
        options = read_options or ReadOptions()
        self.reader = Reader(
            options, result, self._folder, lambda: self._engine, self.default_language
        )
        self.writer = Writer(
            result, self._open_folder, lambda: self.engine, is_command, self.no_text, self.wanted
        )
        # What every step does, within reach.
        self.say, self.note, self.warn = result.say, result.note, result.warn
        self.count, self.fail_gate, self.timed = result.count, result.fail_gate, result.timed
        self.write_table = self.writer.write_table

    def __enter__(self) -> Self:
        if self.out is not None and is_submitted():
            _ = self.engine  # YARN fails a driver that is slow to create its SparkContext
        self._folder.claim()
        self._stack.enter_context(_cleaning_up_when_terminated())
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        try:
            if error is None and self.out is not None:
                self._publish()
        except BaseException as late:
            error = late
            raise
        finally:
            if error is not None and "_engine" in vars(self):
                self._engine.cancel()
            # Only a crash leaves its work behind, for the next run to continue.
            stop = _interruption(error)
            if stop or isinstance(error, InputError | OSError):
                with suppress(OSError):
                    self._folder.discard()
            self._folder.release()
            self._stack.close()
            if stop:
                raise stop from None

    @cached_property
    def engine(self) -> Engine:
        """Spark starts on first use, so open all inputs before that."""
        return self.reader.engine()

    @cached_property
    def _engine(self) -> Engine:
        with self.timed("start_spark"):
            engine = self.on or (
                spark_engine(self.master, self.remote) if self._on_spark else LocalEngine()
            )
        engine.scratch, engine.progress = Scratch(self._folder.temporary), self.out is not None
        return engine

    @property
    def _on_spark(self) -> bool:
        return self.out is not None and (self.needs_spark or wants_spark(self.master, self.remote))

    def start_workers(self, module: str) -> None:
        """For a command with stages of Python work, before it imports its pipeline, `module`."""
        if not self._on_spark and isinstance(self._engine, LocalEngine):
            self._engine.start_workers(module)

    def spark_engine(self) -> "ConnectEngine":
        """For frames and catalog tables, which are inputs that are not open yet."""
        return cast("ConnectEngine", self._engine)

    def settings(self, kind: type[S], **flags: Any) -> S:
        """This job's table of the config file, under the flags that were given (not None)."""
        given = {name: value for name, value in flags.items() if value is not None}
        settings = kind(**{**self.config.jobs.get(self.name, {}), **given})
        self.result.settings |= settings.model_dump(mode="json")
        return settings

    def default_language(self, code: str) -> None:
        """The language, unless a flag, the config file or a saved space names one."""
        if code != self.language and "language" not in self.config.space and not self.result.space:
            self._set_language(code)

    def _set_language(self, name: str) -> None:
        self.language = languages.language_code(name)
        self.config = replace(self.config, space={**self.config.space, "language": self.language})

    def _open_folder(self) -> str:
        """A run continues another's work only if all of these facts are the same."""
        facts = [__version__, self.name, self.result.settings, self.result.inputs, self.memory]
        facts.append(repr((self.config, self.reader.options, self.no_text)))
        if self._folder.open(hashlib.sha256(json.dumps(facts).encode()).hexdigest()):
            self.result.resumed = True
            self.note("Continuing an interrupted run; its finished stages are kept")
        return self._folder.staging

    def scratch(self, name: str) -> str:
        """A place for work that outlives a crash but is no part of the result."""
        _ = self.writer.folder
        return filesystem.join(self._folder.checkpoints, name)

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
        with self.timed(name):
            shards.save(self.engine, rows, schema, self.scratch(name), label, threads=threads)
        return shards.from_saved(self.scratch(name))

    def finish(self) -> None:
        """What can be said of the inputs only at the end."""
        self.reader.finish(self.language)
        self.writer.write_rejected()

    def _publish(self) -> None:
        self.finish()
        facts = self.result.engine = self.engine.describe()
        if self.master not in (None, facts.get("master")):
            place = facts["master"] or "Spark Connect"
            self.warn(f"--master is not used: this session already runs on {place}")
        self.say(f"Engine: {self.engine}")
        folder = self.writer.folder
        with ThreadPoolExecutor(1) as aside:
            if self.write_report:
                self.writer.keep_pictures(self.reader.pictures)
                aside.submit(self._folder.take_digests)
                with self.timed("report"):
                    self.write_report(folder, self._manifest())
        if edited := self._folder.keep_edited():
            self.warn(f"files of the earlier result that may have been edited were kept: {edited}")
        self._folder.publish(self._manifest())

    def _manifest(self) -> dict[str, Any]:
        return self.result.to_json() | {"no_text": self.no_text, "language": self.language}


def _interruption(error: BaseException | None) -> BaseException | None:
    """A signal in the middle of a call to the JVM comes back as that call's failure."""
    while error and not isinstance(error, KeyboardInterrupt | Terminated):
        error = error.__context__
    return error


@contextmanager
def _cleaning_up_when_terminated() -> Iterator[None]:
    """By default these signals end the process at once, which leaves item text in its folders."""

    def end(number: int, _frame: object) -> NoReturn:
        raise Terminated(128 + number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    with ExitStack() as stack:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, end))
        yield
