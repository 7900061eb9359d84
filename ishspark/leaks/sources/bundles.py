"""Sources written as bundles of text, with an account of what was read."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from more_itertools import constrained_batches

from ishspark.leaks.sources.documents import Collected
from ishspark.leaks.sources.pieces import PIECE_CHARACTERS, PIECE_SCHEMA, Piece, Unread, cut
from ishspark.storage import filesystem, saved_tables

_SKIPPED = pa.struct(
    {"source": "string", "cause": "string", "page": "int64", "row": "int64", "url": "string"}
)
READ_SCHEMA = pa.schema(
    dict.fromkeys(["source", "status", "source_hash"], pa.string())
    | {"documents": pa.int64(), "characters": pa.int64(), "unread": pa.list_(_SKIPPED)}
)


def write_bundles(
    folder: str, overlap: int, task: tuple[int, Iterable[Collected]]
) -> Iterator[pa.Table]:
    """Small pieces are gathered, since each scan has a fixed cost. Gives a row for each source."""
    read: list[dict[str, Any]] = []
    pieces = (piece for source in task[1] for piece in _pieces(source, overlap, read))
    bundles = constrained_batches(pieces, PIECE_CHARACTERS, None, lambda p: len(p["text"]), False)
    for count, bundle in enumerate(bundles):
        file = filesystem.join(folder, f"part-{task[0]:07}-{count:07}.parquet")
        saved_tables.write_part([pa.Table.from_pylist(bundle, PIECE_SCHEMA)], PIECE_SCHEMA, file)
    yield pa.Table.from_pylist(read, READ_SCHEMA)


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
    read.append(dict(zip(READ_SCHEMA.names, facts, strict=True)))
