"""Telling the files that a job wrote from those that a user has added or changed."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from ishspark.storage import filesystem
from ishspark.storage.filesystem import MANIFEST


def names_in(folder: str) -> list[str]:
    """Every file below a folder, by its path from there."""
    return [file.uri[len(folder) + 1 :] for file in filesystem.list_files(folder)]


def written(folder: str, manifest: Mapping[str, Any]) -> set[str]:
    """The files of a result that its job wrote, the manifest among them."""
    present = set(names_in(folder))
    if "files" in manifest:
        return present & {MANIFEST, *manifest["files"]}
    return {name for name in present if _was_in_contents(folder, name, manifest["contents"])}


def digest(file: filesystem.File) -> str:
    """Parquet is large and is never edited in place, so its size is enough."""
    if file.suffix == ".parquet":
        return f"{file.size} bytes"
    with filesystem.open_input(file.uri) as source:
        return hashlib.file_digest(source, "sha256").hexdigest()


def edited(folder: str, manifest: Mapping[str, Any]) -> list[str]:
    """The files that a job wrote and that are, or may be, no longer as it left them."""
    files = {file.uri[len(folder) + 1 :]: file for file in filesystem.list_files(folder)}
    ours = sorted(written(folder, manifest) - {MANIFEST})
    if "digests" in manifest:
        return [name for name in ours if digest(files[name]) != manifest["digests"].get(name)]
    # Without digests only the dates can tell, and only if no copy has replaced them.
    finished, created = files[MANIFEST].modified, datetime.fromisoformat(manifest["created"])
    if 0 <= finished / 1e9 - created.timestamp() < 3:
        return [name for name in ours if files[name].modified > finished]
    return [name for name in ours if files[name].suffix not in (".parquet", ".npz", ".json")]


def _was_in_contents(folder: str, name: str, contents: list[str]) -> bool:
    """A manifest without `files` names only what lies at the top of its folder."""
    top, _, rest = name.partition("/")
    if name == MANIFEST or name in contents:
        return True
    if top not in contents or filesystem.is_hidden(rest):
        return False
    if top.endswith(".parquet"):
        return PurePosixPath("/", rest).match("/part-*-of-*.parquet")
    if filesystem.is_output(inner := filesystem.join(folder, top)):
        return rest in written(inner, filesystem.read_json(filesystem.join(inner, MANIFEST)))
    return True


def hand_over(old: str, new: str) -> None:
    """Delete a replaced result, and move all else in its local folder to the new one.

    The manifest goes last, so this can be run again after a kill.
    """
    if filesystem.is_output(old):
        ours = written(old, filesystem.read_json(filesystem.join(old, MANIFEST)))
        for name in sorted(ours, key=lambda name: name == MANIFEST):
            os.remove(os.path.join(old, name))
            for parent in PurePosixPath(name).parents[:-1]:
                with suppress(OSError):
                    os.rmdir(os.path.join(old, parent))
    _merge(old, new)


def _merge(old: str, new: str) -> None:
    for entry in list(os.scandir(old)):
        place = os.path.join(new, entry.name)
        if entry.is_dir(follow_symlinks=False) and os.path.isdir(place):
            _merge(entry.path, place)
        else:
            os.rename(entry.path, place + ".kept" * os.path.lexists(place))
    os.rmdir(old)


def restrict(folder: str) -> None:
    """No file of a local folder is open to more people than the folder is."""
    allowed = os.stat(folder).st_mode & 0o777
    for name in names_in(folder):
        with suppress(PermissionError):  # an executor wrote it as another user
            os.chmod(file := os.path.join(folder, name), os.stat(file).st_mode & allowed)
