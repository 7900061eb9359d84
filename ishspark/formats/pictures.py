"""The pictures that items name, from a bank's own files or from a folder where we keep them."""

import hashlib
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from ishspark.storage import filesystem

FOLDER = "pictures"
"""Inside a result or a workspace."""
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".bmp", ".tif", ".tiff")
LARGEST_BYTES = 32 << 20


@dataclass
class Pictures:
    held: dict[str, bytes] = field(default_factory=dict)
    """Those that were inside a file, by their names in `media`."""
    linked: dict[str, str] = field(default_factory=dict)
    """The files of those that lie beside a bank."""
    folders: list[str] = field(default_factory=list)
    """Results and workspaces that may have the rest."""

    def get(self, name: str) -> bytes | None:
        if name in self.held:
            return self.held[name]
        uri = self.linked.get(name) or self._kept(name)
        return filesystem.read_bytes(uri) if uri else None

    def __contains__(self, name: str) -> bool:
        return name in self.held or name in self.linked or bool(self._kept(name))

    def _kept(self, name: str) -> str | None:
        return next(filter(filesystem.exists, (_place(f, name) for f in self.folders)), None)

    def link(self, name: str, bank: str) -> None:
        """Look for a picture in the folder of a bank's file. A name leads nowhere above that."""
        path = posixpath.normpath(name.replace("\\", "/"))
        if path.startswith(("/", "../")) or ":" in path or "\0" in path:
            return
        uri = filesystem.join(bank.rpartition("/")[0], path)
        files = filesystem.list_files(uri) if path.lower().endswith(SUFFIXES) else []
        if [file.uri for file in files if file.size <= LARGEST_BYTES] == [uri]:
            self.linked.setdefault(name, uri)

    def add(self, other: "Pictures") -> None:
        self.held |= other.held
        self.linked |= other.linked
        self.folders += other.folders

    def keep(self, names: Iterable[str], folder: str) -> None:
        for name in set(names):
            place = _place(folder, name)
            is_kept = name.startswith("sha256:") and filesystem.exists(place)
            if not is_kept and (content := self.get(name)):
                filesystem.write_bytes(place, content)


def are_kept_in(folder: str) -> bool:
    return filesystem.is_folder(folder) and filesystem.is_folder(filesystem.join(folder, FOLDER))


def _place(folder: str, name: str) -> str:
    """Without a suffix, so that no program takes the file for a page."""
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]
    return filesystem.join(folder, FOLDER, digest)


_collected: ContextVar[Pictures | None] = ContextVar("pictures", default=None)


@contextmanager
def collecting() -> Iterator[Pictures]:
    """The pictures that readers come across meanwhile, however deep in a file."""
    token = _collected.set(pictures := Pictures())
    try:
        yield pictures
    finally:
        _collected.reset(token)


def hold(name: str, content: bytes) -> None:
    if (pictures := _collected.get()) is not None and len(content) <= LARGEST_BYTES:
        pictures.held[name] = content


def fingerprint(content: bytes) -> str:
    """How a picture is named when we have its bytes, so that renaming it changes nothing."""
    hold(name := f"sha256:{hashlib.sha256(content).hexdigest()[:16]}", content)
    return name
