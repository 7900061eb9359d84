"""Telling the files that a job wrote from those that a user has put beside them."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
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


def copy_access(source: str, target: str) -> None:
    """Give a folder the group, mode and access lists of another, if both are local."""
    if filesystem.is_local(source) and os.path.isdir(source):
        with suppress(OSError, AttributeError):  # not our group to give, or Windows
            os.chown(target, -1, os.stat(source).st_gid)
        shutil.copystat(source, target)
