"""Values that pass between processes through files, their arrays mapped and not copied.

These files last for one run. They are read only through the handles that wrote them, which hold a
digest of the pickled part, so nothing that someone else put in the folder is ever loaded.
"""

import hashlib
import mmap
import pickle
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import cloudpickle

from ishspark.errors import InputError
from ishspark.storage import filesystem

T = TypeVar("T")

ALIGNMENT = 64


@dataclass(frozen=True)
class Held(Generic[T]):
    """A value that needs no file."""

    value: T

    def load(self) -> T:
        return self.value


@dataclass(frozen=True)
class Filed(Generic[T]):
    file: str
    start: int
    sizes: tuple[int, ...]
    """Of the pickle, and then of each of its buffers."""
    digest: bytes

    def load(self) -> T:
        sections, rest = [], self._content()
        for size in self.sizes:
            sections.append(rest[:size])
            rest = rest[_padded(size) :]
        if hashlib.sha256(sections[0]).digest() != self.digest:
            raise InputError(f"{self.file}: was changed while the job ran")
        return pickle.loads(sections[0], buffers=sections[1:])

    def _content(self) -> memoryview:
        length = sum(map(_padded, self.sizes))
        if not filesystem.can_map(self.file):
            with filesystem.open_input(self.file) as source:
                return memoryview(bytearray(source.read_at(length, self.start)))
        before = self.start % mmap.ALLOCATIONGRANULARITY
        with open(self.file, "rb") as file:
            # Copy on write: processes share the pages, and Numba sees ordinary arrays.
            mapped = mmap.mmap(
                file.fileno(), before + length, access=mmap.ACCESS_COPY, offset=self.start - before
            )
        return memoryview(mapped)[before:]


Stash = Held[T] | Filed[T]
"""A value that was put aside for a later stage. It is small to send, and `load` gives it back."""


@dataclass(frozen=True)
class Scratch:
    folder: str | None = None
    """One that every worker sees. Without it, values stay in memory."""

    def put(self, values: Iterable[T]) -> list[Stash[T]]:
        """All in one new file."""
        if self.folder is None:
            return list(map(Held, values))
        filesystem.check_visible(self.folder)
        file = filesystem.join(self.folder, uuid.uuid4().hex)
        with filesystem.open_new(file) as sink:
            return [_append(value, file, sink) for value in values]


def _append(value: T, file: str, sink: Any) -> Filed[T]:
    buffers: list[pickle.PickleBuffer] = []
    pickled = cloudpickle.dumps(value, 5, buffers.append)
    sections, start = [memoryview(pickled), *(buffer.raw() for buffer in buffers)], sink.tell()
    for section in sections:
        sink.write(section)
        sink.write(bytes(_padded(len(section)) - len(section)))
    return Filed(file, start, tuple(map(len, sections)), hashlib.sha256(pickled).digest())


def _padded(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def discard(stashes: Iterable[Stash[Any]]) -> None:
    for file in {stash.file for stash in stashes if isinstance(stash, Filed)}:
        filesystem.delete(file)


_cached: dict[Any, Any] = {}


@dataclass(frozen=True)
class Cached:
    """A value that each worker loads once, and holds until it is asked for another."""

    stash: Any

    @property
    def value(self) -> Any:
        if self.stash not in _cached:
            _cached.clear()
            _cached[self.stash] = self.stash.load()
        return _cached[self.stash]
