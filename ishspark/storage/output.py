"""An output folder that is whole or absent: written beside its place, then moved in."""

import os
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from typing import Any

from ishspark.errors import InputError
from ishspark.storage import filesystem, own_files
from ishspark.storage.filesystem import FORMAT_VERSION, MANIFEST
from ishspark.storage.locks import lock_for


def read_manifest(folder: str) -> dict[str, Any]:
    """The manifest of a finished result that this release can read."""
    if not filesystem.is_output(folder):
        cause = (
            "is not a finished ishspark result" if filesystem.exists(folder) else "no such folder"
        )
        raise InputError(f"{folder}: {cause}")
    filesystem.check_format(folder)
    return dict(filesystem.read_json(filesystem.join(folder, MANIFEST)))


class OutputFolder:
    def __init__(self, target: str, overwrite: bool, is_shared: bool = False) -> None:
        """`is_shared` says that the folder around the target decides who may see the work."""
        self.target = _resolved(target)
        self._overwrite = overwrite
        parent, _, name = self.target.rpartition("/")
        if not name or parent.endswith(":/") or _holds(self.target, _resolved(os.getcwd())):
            raise InputError(f"--out {target}: name a folder for this result alone")
        self._access = parent if is_shared else self.target
        self._work = f"{parent}/.{name}.partial"
        self._lock = lock_for(f"{parent}/.{name}.lock")
        self.staging = filesystem.join(self._work, "result")
        """Where the result is written until it is whole."""
        self.checkpoints = filesystem.join(self._work, "stages")
        self.temporary = filesystem.join(self._work, "temporary")
        """For files that mean nothing to another run."""
        self._replaced = filesystem.join(self._work, "replaced")
        self._publishing = filesystem.join(self._work, "publishing")
        self._digest = cache(own_files.digest)

    def claim(self) -> None:
        """Make sure that the place is ours to write, and keep other runs from it."""
        try:
            if not self._lock.acquire():
                raise InputError(f"{self.target}: another run is writing this folder")
        except OSError as error:
            raise InputError(f"{self.target}: cannot write here: {error}") from None
        try:
            self._settle_replaced()
            self._check_target()
            filesystem.delete(self.temporary)
            filesystem.make_work_folder(self._work, like=self._access)
            filesystem.make_private(self.temporary, like=self._work)
        except BaseException:
            self.release()
            raise

    def _check_target(self) -> None:
        if filesystem.exists(self.target) and not filesystem.is_folder(self.target):
            raise InputError(f"{self.target}: is a file; --out names a folder")
        if not filesystem.list_files(self.target) or filesystem.exists(self._publishing):
            return
        if not filesystem.is_output(self.target):
            raise InputError(
                f"{self.target}: holds files that ishspark did not write, so it is never "
                "replaced. Choose another --out"
            )
        if not self._overwrite:
            raise InputError(f"{self.target}: holds an earlier result; --overwrite replaces it")
        filesystem.check_format(self.target)

    def protect(self, inputs: Iterable[str]) -> None:
        if not filesystem.exists(self.target):
            return
        for uri in inputs:
            if _holds(self.target, _resolved(uri)):
                raise InputError(f"{self.target}: holds the input {uri}. Choose another --out")

    def open(self, fingerprint: str) -> bool:
        """Get ready to write. True if an interrupted run with the same fingerprint left work."""
        marker = filesystem.join(self._work, "fingerprint")
        if filesystem.exists(marker) and filesystem.read_bytes(marker) == fingerprint.encode():
            return True
        for stale in (marker, self.staging, self.checkpoints):
            filesystem.delete(stale)
        filesystem.write_bytes(marker, fingerprint.encode())
        return False

    def keep_edited(self) -> str:
        """Copy what a person has changed in the earlier result to a folder within it, which no
        manifest lists and so no run deletes. Returns the copies' names, if any.
        """
        if not filesystem.is_output(self.target):
            return ""
        names = own_files.edited(self.target, read_manifest(self.target))
        kept = f"edited-{datetime.now():%Y-%m-%d-%H%M%S}"
        while filesystem.exists(filesystem.join(self.target, kept)):
            kept += "+"
        for name in names:
            copy = filesystem.join(self.target, kept, name)
            filesystem.copy(filesystem.join(self.target, name), copy)
        return ", ".join(f"{kept}/{name}" for name in names)

    def take_digests(self) -> dict[str, str]:
        """Of the result's files so far. Only those that are new since the last call are read."""
        return {
            file.uri[len(self.staging) + 1 :]: self._digest(file)
            for file in filesystem.list_files(self.staging)
            if not file.name.startswith(filesystem.ATTEMPT)
        }

    def publish(self, manifest: dict[str, Any]) -> None:
        filesystem.delete(filesystem.join(self.staging, MANIFEST))
        for file in filesystem.list_files(self.staging):
            if file.name.startswith(filesystem.ATTEMPT):  # of a task that was killed
                filesystem.delete(file.uri)
        digests = self.take_digests()
        files = list(digests)
        contents = sorted({name.partition("/")[0] for name in files})
        header = {"product": "ishspark", "format_version": FORMAT_VERSION}
        header |= {"contents": contents, "files": files}
        filesystem.write_json(
            filesystem.join(self.staging, MANIFEST), header | manifest | {"digests": digests}
        )
        if not self._lock.is_held():
            raise InputError(f"{self.target}: another run took over this folder")
        self._check_target()
        earlier = self._earlier_files()
        if taken := set(own_files.names_in(self.target)).intersection(files) - earlier:
            raise InputError(
                f"{self.target}: --overwrite would replace {', '.join(sorted(taken))}, which "
                "ishspark did not write. Move that away, or choose another --out"
            )
        if filesystem.is_local(self.target):
            self._swap()
        else:
            self._copy_in(earlier, files)
        filesystem.delete(self._work)

    def _earlier_files(self) -> set[str]:
        if filesystem.exists(self._publishing):
            return set(filesystem.read_json(self._publishing))
        if not filesystem.is_output(self.target):
            return set()
        return own_files.written(self.target, read_manifest(self.target))

    def _swap(self) -> None:
        filesystem.make_private(self.staging, like=self.target)
        own_files.restrict(self.staging)
        try:
            if filesystem.exists(self.target):
                filesystem.move(self.target, self._replaced)
            filesystem.move(self.staging, self.target)
        finally:
            self._settle_replaced()

    def _settle_replaced(self) -> None:
        """Finish a swap, or undo one that got no further than its first move."""
        if not filesystem.exists(self._replaced):
            return
        if filesystem.exists(self.target):
            own_files.hand_over(self._replaced, self.target)
        else:
            filesystem.move(self._replaced, self.target)

    def _copy_in(self, earlier: set[str], files: list[str]) -> None:
        """Object stores cannot rename, so the old manifest goes first and the new one last."""
        filesystem.write_json(self._publishing, sorted(earlier.union(files)))
        for name in [MANIFEST, *earlier]:
            filesystem.delete(filesystem.join(self.target, name))
        for name in [*files, MANIFEST]:
            filesystem.copy(filesystem.join(self.staging, name), filesystem.join(self.target, name))

    def discard(self) -> None:
        unsettled = filesystem.exists(self._publishing) or filesystem.exists(self._replaced)
        if self._lock.is_held() and not unsettled:
            filesystem.delete(self._work)

    def release(self) -> None:
        self._lock.release()


def _resolved(uri: str) -> str:
    uri = filesystem.absolute(uri)
    return filesystem.absolute(os.path.realpath(uri)) if filesystem.is_local(uri) else uri


def _holds(folder: str, uri: str) -> bool:
    return filesystem.join(uri, "").startswith(filesystem.join(folder, ""))
