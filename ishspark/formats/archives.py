"""Zip and tar files, read in memory and within limits. No member is ever written to disk."""

import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from ishspark.errors import InputError

MAX_MEMBERS = 500_000
MAX_EXPANDED_BYTES = 4 * 2**30
MAX_MEMBER_BYTES = 2**30
MAX_RATIO = 200
ANY_RATIO_BYTES = 16 * 2**20
"""Up to this size, a member or an archive may expand by any ratio."""

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How the older Office files, and encrypted new ones, start."""

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, ValueError)


def is_zip(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"PK\x05\x06"))


class Archive:
    """A zip file whose stated sizes are within limits. Errors do not name the archive."""

    def __init__(self, content: bytes) -> None:
        if content.count(b"PK\x01\x02") > MAX_MEMBERS:
            raise InputError(f"holds more than {MAX_MEMBERS:,} files, which is the limit")
        with _reading("is a damaged zip file"):
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        members = self._zip.infolist()
        _check("expands", sum(m.file_size for m in members), len(content), MAX_EXPANDED_BYTES)
        for member in members:
            _check("has a member that expands", member.file_size, member.compress_size)
        paths = {member.filename.replace("\\", "/"): member for member in members}
        self._members = {path: member for path, member in paths.items() if _is_file(path)}
        self.names = list(self._members)
        """Files in stored order, with forward slashes, and without what macOS adds."""

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def read(self, name: str) -> bytes:
        member = self._members[name]
        if member.flag_bits & 1:
            raise InputError(f"{name} is encrypted; save it without a password")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # Python inflates the other methods without a bound.
            raise InputError(f"{name} is not compressed with Deflate; zip it again")
        with _reading(f"{name} is damaged"), self._zip.open(member) as file:
            return file.read(member.file_size + 1)

    def with_members(self, changed: dict[str, bytes]) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as copy:
            for name in self.names:
                copy.writestr(name, changed.get(name) or self.read(name))
        return content.getvalue()

    def verify(self) -> None:
        """Make sure that the stated sizes are true, before a library that trusts them reads on."""
        for name in self.names:
            self.read(name)


class Tar:
    """A gzipped tar file, within the same limits. Only its XML is kept, as it cannot be sought."""

    def __init__(self, content: bytes) -> None:
        self._members: dict[str, bytes] = {}
        size = 0
        with (
            _reading("is a damaged tar file"),
            tarfile.open(fileobj=io.BytesIO(content), mode="r|gz") as tar,
        ):
            for count, member in enumerate(tar, 1):
                if count > MAX_MEMBERS:
                    raise InputError(f"holds more than {MAX_MEMBERS:,} files, which is the limit")
                _check("expands", size := size + member.size, len(content), MAX_EXPANDED_BYTES)
                _check("has a member that expands", member.size, len(content))
                if member.isfile() and member.name.endswith(".xml") and _is_file(member.name):
                    file = tar.extractfile(member)
                    self._members[member.name.removeprefix("./")] = file.read() if file else b""
        self.names = list(self._members)
        self.read = self._members.__getitem__

    def __contains__(self, name: str) -> bool:
        return name in self._members


def is_workbook(archive: Archive) -> bool:
    return any(name in archive for name in ("xl/workbook.xml", "xl/workbook.bin", "content.xml"))


def _is_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(name) and not name.startswith(("._", ".DS_Store")) and "__MACOSX/" not in path


def _check(what: str, size: int, packed: int, most: int = MAX_MEMBER_BYTES) -> None:
    if size > most or size > max(ANY_RATIO_BYTES, MAX_RATIO * packed):
        raise InputError(
            f"{what} to {size / 2**20:,.0f} MB; the limit is {MAX_RATIO} times "
            f"the zipped size, and {most // 2**20:,} MB"
        )


@contextmanager
def _reading(cause: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*_DAMAGE, NotImplementedError, OverflowError):
        raise InputError(cause) from None
