"""One run of a pipeline: its settings and engine, a reader, a writer and the result so far."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import InitVar, dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import pyarrow as pa

from ishspark.engine import shards
from ishspark.engine.base import Engine
from ishspark.engine.choice import choose_engine, is_submitted
from ishspark.engine.local import LocalEngine
from ishspark.engine.parcels import Scratch
from ishspark.engine.shards import Shards
from ishspark.errors import InputError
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

S = TypeVar("S", bound=Settings)

MEMORY_A_CORE = 512 << 20


@dataclass
class Job:
    """Use as a context manager. The output appears only if the block ends without an error.

    A job without `out` serves the Python API: it prints nothing, and works in a private
    temporary folder.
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

    def __post_init__(self, read_options: ReadOptions | None) -> None:
        if self.language:
            self._set_language(self.language)
        self.language = languages.language_code(self.config.space.get("language", "en"))
        self._temporary = None if self.out is not None else tempfile.TemporaryDirectory()
        target = f"{self._temporary.name}/result" if self._temporary else str(self.out)
        self._folder = OutputFolder(target, self.overwrite)
        self._analyzed = 0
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
            self.reader.options.check_columns()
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

    def _finish(self) -> None:
        self.reader.finish(self.language)
        self.writer.write_rejected()
        facts = self.result.engine = self.engine.describe()
        if self.master not in (None, facts.get("master")):
            place = facts["master"] or "Spark Connect"
            self.warn(f"--master is not used: this session already runs on {place}")
        self.say(f"Engine: {self.engine}")
        folder = self.writer.folder
        if self.write_report:
            with self.timed("report"):
                self.write_report(folder, self._manifest())
        self._folder.publish(self._manifest())

    def _manifest(self) -> dict[str, Any]:
        return self.result.to_json() | {"no_text": self.no_text, "language": self.language}


def _was_interrupted(error: BaseException | None) -> bool:
    """Ctrl-C in the middle of a call to the JVM comes back as that call's failure."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
