"""The files of a package, and the pictures and passages that its items link to."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from urllib.parse import unquote

from ishspark.formats.cells import data_in
from ishspark.formats.pictures import fingerprint

_BASES = re.compile(r"^(@@PLUGINFILE@@|\$IMS[-_]CC[-_]FILE_?BASE\$|@X@.*@X@)/?")
_QUERY = re.compile(r"(?<=\.\w{3})[?#].*|(?<=\.\w{4})[?#].*")


def media_name(address: str) -> str:
    """A picture's name without what the exporting system put around it."""
    if address.startswith("data:"):
        return fingerprint(data_in(address.partition(",")[2]))
    if "://" in address:
        return address
    return _BASES.sub("", unquote(_QUERY.sub("", address))).removeprefix("./")


class Files:
    """A zip file or a folder. Nothing but its listed `names` is ever read."""

    def __init__(self, names: Sequence[str], read: Callable[[str], bytes]) -> None:
        self.names = names
        self.read = read
        self.fingerprint = cache(lambda name: fingerprint(read(name)))

    @cached_property
    def _endings(self) -> dict[str, str | None]:
        """Every ending of every path, without case. None where several files share it."""
        found: dict[str, str | None] = {}
        for name in self.names:
            folders = name.casefold().split("/")
            for start in range(1, min(len(folders), 20)):
                ending = "/".join(folders[start:])
                found[ending] = None if ending in found else name
        return found | {name.casefold(): name for name in self.names} | {n: n for n in self.names}

    def find(self, address: str, folder: str) -> str | None:
        """The file that an address names. Exporters are loose about folders and case."""
        name = media_name(address).replace("\\", "/")
        for path in (posixpath.join(folder, name), name.lstrip("./")):
            path = posixpath.normpath(path)
            if found := self._endings.get(path) or self._endings.get(path.casefold()):
                return found
        return None


NO_FILES = Files([], lambda name: b"")


@dataclass(frozen=True)
class Place:
    """Where a document lies. One that is not in a package can reach no other file."""

    files: Files = NO_FILES
    path: str = ""

    def find(self, address: str) -> "Place | None":
        found = self.files.find(address, posixpath.dirname(self.path))
        return Place(self.files, found) if found else None

    def read(self) -> bytes:
        return self.files.read(self.path)

    def media(self, address: str) -> str:
        found = self.find(address)
        return self.files.fingerprint(found.path) if found else media_name(address)
