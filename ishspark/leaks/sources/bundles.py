"""Sources written as bundles of text, with an account of what was read."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from more_itertools import constrained_batches, flatten

from ishspark.leaks.provenance import JUDGEMENT
from ishspark.leaks.sources.documents import Collected
from ishspark.leaks.sources.pieces import PIECE_CHARACTERS, PIECE_SCHEMA, Piece, Unread, cut
from ishspark.storage import filesystem, saved_tables

_SKIPPED = pa.struct(
    {"source": "string", "cause": "string", "page": "int64", "row": "int64", "url": "string"}
)
READ_SCHEMA = pa.schema(
    dict.fromkeys(["source", "status", "source_hash"], pa.string())
    | {"documents": pa.int64(), "characters": pa.int64(), "unread": pa.list_(_SKIPPED)}
    | {column.name: column.type for column in JUDGEMENT}
)


def write_bundles(
    folder: str, overlap: int, task: tuple[int, Iterable[Collected]]
) -> Iterator[pa.Table]:
    """Small pieces are gathered, since each scan has a fixed cost. Gives a row for each source."""
    read: list[dict[str, Any]] = []
    # A source is judged by what one bundle holds of it, so its neighbours must not move its cuts.
    parts = (
        part for source in task[1] for part in _filled([p] for p in _pieces(source, overlap, read))
    )
    for count, bundle in enumerate(_filled(parts)):
        file = filesystem.join(folder, f"part-{task[0]:07}-{count:07}.parquet")
        saved_tables.write_part([pa.Table.from_pylist(bundle, PIECE_SCHEMA)], PIECE_SCHEMA, file)
    yield pa.Table.from_pylist(read, READ_SCHEMA)


def _filled(parts: Iterable[list[Piece]]) -> Iterator[list[Piece]]:
    def size(part: list[Piece]) -> int:
        return sum(len(piece["text"]) for piece in part)

    return map(list, map(flatten, constrained_batches(parts, PIECE_CHARACTERS, None, size, False)))


def _pieces(source: Collected, overlap: int, read: list[dict[str, Any]]) -> Iterator[Piece]:
    documents, characters, unread = 0, 0, []
    for part in source.parts:
        if isinstance(part, Unread):
            unread.append({"source": source.name} | vars(part))
        else:
            documents, characters = documents + 1, characters + len(part.text)
            yield from cut(part, source.name, source.digest, overlap)
    status = "not read" if not documents else "partly read" if unread else "read"
    facts = source.name, status, source.digest, documents, characters, unread
    read.append(dict(zip(READ_SCHEMA.names, facts, strict=False)))
