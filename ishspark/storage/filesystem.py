"""Files by path or URI, the same on the driver and on executors.

Arrow's filesystems do the work, so S3 needs no Hadoop connector.
"""

import io
import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from glob import has_magic
from typing import Any
from urllib.parse import unquote
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
from pyarrow import fs

from ishspark.errors import InputError, Problem
from ishspark.storage import workspaces

MANIFEST = "manifest.json"
ATTEMPT = ".attempt-"
"""Begins the name of a file that is being written."""
FORMAT_VERSION = 1
"""Of output folders."""
_FILE_URI = re.compile(r"file:(?://(?:localhost(?=/))?|(?=/))", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    uri: str
    size: int
    modified: int
    """Nanoseconds since the epoch."""

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()


def is_local(uri: str) -> bool:
    return "://" not in uri or bool(_FILE_URI.match(uri))


def absolute(uri: str | os.PathLike[str]) -> str:
    """The spelling of a place that means the same in every working directory."""
    uri = os.fspath(uri)
    if not is_local(uri):
        return uri.rstrip("/")
    path = unquote(uri[scheme.end() :]) if (scheme := _FILE_URI.match(uri)) else uri
    return os.path.abspath(os.path.expanduser(path)).replace(os.sep, "/")


def join(uri: str, *names: str) -> str:
    return "/".join([uri.rstrip("/"), *names])


def locate(uri: str) -> tuple[fs.FileSystem, str]:
    """The filesystem that holds a place, and the place's path on it."""
    if is_local(uri):
        return fs.LocalFileSystem(), absolute(uri)
    scheme, _, rest = uri.partition("://")
    authority, _, path = rest.partition("/")
    filesystem, root = _connect(scheme, authority)
    return filesystem, join(root, path).rstrip("/")


@cache
def _connect(scheme: str, authority: str) -> tuple[fs.FileSystem, str]:
    if scheme in ("s3", "s3a") and (endpoint := os.environ.get("AWS_ENDPOINT_URL")):
        # `from_uri` would ask Amazon for the region of a bucket that is not Amazon's.
        return fs.S3FileSystem(endpoint_override=endpoint), authority
    try:
        return fs.FileSystem.from_uri(f"{'s3' if scheme == 's3a' else scheme}://{authority}/")
    except (pa.ArrowException, OSError, ImportError, ValueError) as error:
        raise InputError(f"{scheme}://{authority}: cannot reach this storage: {error}") from None


def _info(uri: str) -> fs.FileInfo:
    filesystem, path = locate(uri)
    return filesystem.get_file_info(path)


def exists(uri: str) -> bool:
    return bool(_info(uri).type != fs.FileType.NotFound)


def is_folder(uri: str) -> bool:
    return bool(_info(uri).type == fs.FileType.Directory)


def list_files(uri: str) -> list[File]:
    """A file itself, or every file below a folder, in name order. Empty if there is neither."""
    uri = absolute(uri)
    filesystem, path = locate(uri)
    found = [filesystem.get_file_info(path)]
    if found[0].type == fs.FileType.Directory:
        found = filesystem.get_file_info(fs.FileSelector(path, recursive=True))
    return [
        File(uri + info.path[len(path) :], info.size, info.mtime_ns or 0)
        for info in sorted(found, key=lambda info: info.path)
        if info.is_file
    ]


def expand(
    inputs: Iterable[str], suffixes: Collection[str] | None = None, table: str | None = None
) -> tuple[list[File], list[File]]:
    """The files that paths, folders, globs and URIs name, each once, and those passed over.

    Inside a folder only `suffixes` count, and hidden files never do. A job's output folder
    stands for its `table`.
    """
    chosen: dict[str, File] = {}
    passed_over: list[File] = []
    problems = []
    for given in inputs:
        files: list[File] = []
        places = _matches(absolute(given))
        check_format(*places)
        for place in places:
            if not is_folder(place):
                files += list_files(place)
                continue
            if table == "items" and workspaces.is_workspace(place):
                files += list_files(workspaces.bank_file(place))
                continue
            if table and is_output(place):
                place = join(place, f"{table}.parquet")
                if not exists(place):
                    raise InputError(f"{given}: this output folder holds no {table} table")
                files += table_parts(place)
                continue
            for file in _users_files(place):
                wanted = suffixes is None or file.suffix in suffixes
                (files if wanted else passed_over).append(file)
        if not files:
            cause = "holds no file that can be read" if places else "no such file or folder"
            problems.append(Problem(given, None, cause))
        chosen.update({file.uri: file for file in files})
    if problems:
        raise InputError.from_problems(problems)
    return list(chosen.values()), passed_over


def _users_files(folder: str) -> list[File]:
    """The files below a folder, less hidden ones, and results and workspaces inside it."""
    files = [file for file in list_files(folder) if not is_hidden(file.uri[len(folder) :])]
    marked = [file.uri.removesuffix(MANIFEST) for file in files if file.name == MANIFEST]
    results = tuple(inner for inner in marked if inner != join(folder, "") and is_output(inner))
    stores = [file for file in files if file.name == workspaces.DATABASE]
    results += tuple(file.uri.removesuffix(file.name) for file in stores)
    return [file for file in files if not file.uri.startswith(results)]


def _matches(pattern: str) -> list[str]:
    if exists(pattern):
        return [pattern]
    if not has_magic(pattern):
        return []
    from fsspec.implementations.arrow import ArrowFSWrapper

    filesystem, path = locate(pattern)
    prefix = pattern.removesuffix(path)
    found = [prefix + match for match in ArrowFSWrapper(filesystem).glob(path)]
    return sorted(match for match in found if not is_hidden(match.rpartition("/")[2]))


def is_hidden(path: str) -> bool:
    """Dot files, and what Office, Windows, macOS archives and Hadoop leave beside real files."""
    litter = (".", "~$", "__MACOSX", "_SUCCESS", "Thumbs.db", "desktop.ini")
    return any(name.startswith(litter) for name in path.split("/"))


def is_output(uri: str) -> bool:
    """Whether a folder holds a whole result of ours."""
    try:
        manifest = read_json(join(uri, MANIFEST))
    except InputError:
        return False
    return isinstance(manifest, dict) and manifest.get("product") == "ishspark"


def check_format(*uris: str) -> None:
    """Refuse a result of a later release, and any table or file of one."""
    folders = {absolute(uri).rsplit("/", up)[0] for uri in uris for up in (1, 2)}
    folders.update(absolute(uri) for uri in uris if is_folder(uri))
    for folder in folders:
        if not folder.endswith((":/", ":")) and is_output(folder):
            version = read_json(join(folder, MANIFEST)).get("format_version")
            if not isinstance(version, int) or version > FORMAT_VERSION:
                raise InputError(
                    f"{folder}: written by a later ishspark (format {version}); upgrade to read it"
                )


def table_parts(table: str) -> list[File]:
    """The files of a saved table, less any that a user has put among them."""
    return [file for file in list_files(table) if re.fullmatch(r"part-.*\.parquet", file.name)]


def make_folder(uri: str) -> None:
    if is_local(uri):
        os.makedirs(absolute(uri), exist_ok=True)


def make_private(folder: str, like: str) -> None:
    """A folder for its owner alone; but if the folder `like` exists, with the access of that."""
    if not is_local(folder):
        return
    os.makedirs(folder, 0o700, exist_ok=True)
    if os.path.isdir(like := absolute(like)):
        with suppress(OSError, AttributeError):  # not our group to give, or Windows
            os.chown(folder, -1, os.stat(like).st_gid)
        shutil.copystat(like, folder)
    else:
        os.chmod(folder, 0o700)


def make_work_folder(folder: str, like: str) -> None:
    """Working files hold the whole bank. Only a group that may write in `like` shares them."""
    make_private(folder, like)
    if is_local(folder):
        mode = os.stat(folder).st_mode
        is_shared = mode & stat.S_IWGRP and not mode & stat.S_IWOTH
        os.chmod(folder, mode & (0o2770 if is_shared else 0o2700))


def is_writable(folder: str) -> bool:
    return not is_local(folder) or os.access(absolute(folder), os.W_OK | os.X_OK)


def check_visible(folder: str) -> None:
    """Also keeps a task that outlives Ctrl-C from bringing a deleted folder back."""
    if not is_writable(folder):
        raise InputError(
            "executors cannot write to the job's folder. On a cluster, put --out (in Python, "
            "spark.ishspark.workDir) on shared storage. If they run as another user, make that "
            "folder first, and give them access"
        )


def can_map(uri: str) -> bool:
    """Windows cannot delete a file while any process maps it."""
    return is_local(uri) and os.name != "nt"


def open_input(uri: str) -> pa.NativeFile:
    """A seekable binary file."""
    filesystem, path = locate(uri)
    try:
        return filesystem.open_input_file(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{uri}: cannot be read: {cause}") from None


def open_new(uri: str) -> pa.NativeFile:
    """For a name that nobody reads until it is told of it."""
    filesystem, path = locate(uri)
    make_folder(absolute(uri).rpartition("/")[0] or "/")
    return filesystem.open_output_stream(path, compression=None)


@contextmanager
def open_output(uri: str) -> Iterator[pa.NativeFile]:
    """The file appears whole or not at all, even if two attempts at a task overlap."""
    attempt = join(absolute(uri).rpartition("/")[0], ATTEMPT + uuid.uuid4().hex)
    try:
        with open_new(attempt) as file:
            yield file
        move(attempt, uri)
    except BaseException:
        with suppress(OSError):
            delete(attempt)
        raise


def read_bytes(uri: str) -> bytes:
    with open_input(uri) as file:
        return bytes(file.read())


def write_bytes(uri: str, content: bytes) -> None:
    with open_output(uri) as file:
        file.write(content)


def read_json(uri: str) -> Any:
    content = read_bytes(uri)
    try:
        return json.loads(content)
    except ValueError as error:
        raise InputError(f"{uri}: not valid JSON: {error}") from None


def write_json(uri: str, value: Any) -> None:
    write_bytes(uri, json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n")


def read_arrays(uri: str) -> dict[str, Any]:
    """NumPy arrays by name. Nothing in the file is run."""
    content = read_bytes(uri)
    try:
        return dict(np.load(io.BytesIO(content), allow_pickle=False))
    except (ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"{uri}: is damaged: {error}") from None


def write_arrays(uri: str, arrays: Mapping[str, Any]) -> None:
    with open_output(uri) as file:
        np.savez(file, **arrays)


def move(source: str, target: str) -> None:
    filesystem, path = locate(source)
    filesystem.move(path, locate(target)[1])


def copy(source: str, target: str) -> None:
    """Copy a file within one filesystem."""
    filesystem, path = locate(source)
    filesystem.create_dir(locate(target)[1].rpartition("/")[0])
    filesystem.copy_file(path, locate(target)[1])


def delete(uri: str) -> None:
    """Remove a file or a folder, if it is there."""
    filesystem, path = locate(uri)
    if is_folder(uri):
        filesystem.delete_dir(path)
    elif exists(uri):
        filesystem.delete_file(path)
