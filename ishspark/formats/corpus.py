"""A corpus for a space: items in any format, or plain text with one document a line."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from ishspark.errors import InputError
from ishspark.formats.decoding import decode
from ishspark.formats.items import open_items
from ishspark.formats.large_files import line_spans, read_span
from ishspark.formats.source import Loaded, Part, ReadOptions, Source
from ishspark.storage import filesystem
from ishspark.storage.filesystem import File

PLAIN = (".txt", ".text", ".md")
LINES = pa.schema({"stem": pa.string(), "options": pa.list_(pa.string())})
CHUNK_BYTES = 16 << 20
"""A larger text file is read in chunks by executors, and must be UTF-8."""


def open_corpus(inputs: Sequence[str], options: ReadOptions) -> list[Source]:
    """Sources whose rows have `stem` and `options`. Ids need not be unique across inputs."""
    sources = []
    for given in inputs:
        files, _ = filesystem.expand([given], table="items")
        plain = [file for file in files if file.suffix in PLAIN and not _holds_items(file, options)]
        if not plain:
            sources.append(open_items([given], options))
            continue
        parts = [part for file in plain for part in _parts(file, options.encoding)]
        note = f"{given}: {len(plain):,} file(s) read as plain text, one document a line"
        sources.append(Source(LINES, parts, plain, [note]))
        sources += [open_items([file.uri], options) for file in files if file not in plain]
    return sources


def _holds_items(file: File, options: ReadOptions) -> bool:
    """Aiken, GIFT and tab-separated banks are saved as .txt too; those have options.

    A few questions at the end of a chapter do not make it a bank.
    """
    try:
        if file.size > CHUNK_BYTES:
            return False
        table = open_items([file.uri], options).read().table
        size = table.select(["passage", "stem", "options"]).nbytes
        return any(table["options"].to_pylist()) and 5 * size > file.size
    except InputError:
        return False


def _parts(file: File, encoding: str | None) -> list[Part]:
    if file.size <= CHUNK_BYTES:
        return [_documents(file, filesystem.read_bytes(file.uri), encoding)]
    return [partial(_chunk, file, span) for span in line_spans(file, CHUNK_BYTES)]


def _chunk(file: File, span: tuple[int, int]) -> Loaded:
    return _documents(file, read_span(file.uri, span), "utf-8")


def _documents(file: File, content: bytes, encoding: str | None) -> Loaded:
    try:
        lines = [line for line in decode(content, encoding).splitlines() if line.strip()]
    except InputError as error:
        raise InputError(f"{file.uri}: {error}") from None
    return Loaded(pa.table([lines, [[]] * len(lines)], schema=LINES))
