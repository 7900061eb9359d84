"""Extracted documents, and the overlapping pieces in which they are scanned."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.leaks.sources.answer_lists import entries_for, read_answer_lists

PIECE_CHARACTERS = 1_000_000


class Mark(NamedTuple):
    """Where a cell or a message starts in a document's text, and where a person finds it."""

    start: int
    cell: str | None = None
    message: str | None = None
    """Its id in the export, or else its number."""
    row: int | None = None
    line: int | None = None
    url: str | None = None
    author: str | None = None
    time: str | None = None
    turn: int | None = None
    """Equal for the messages that one author sent in a row."""
    answers: int | None = None
    """The start of the message that this one replies to, or follows."""


_TEXTS = ("cell", "message", "url", "author", "time")
_MARK = pa.struct({name: "string" if name in _TEXTS else "int64" for name in Mark._fields})
PIECE_SCHEMA = pa.schema(
    dict.fromkeys(["source", "source_hash", "url", "sheet", "author", "time"], pa.string())
    | dict.fromkeys(["row", "line", "offset", "owned_from", "owned_to"], pa.int64())
    | {"pages": pa.list_(pa.int64()), "answers": pa.list_(pa.list_(pa.int64()))}
    | {"marks": pa.list_(_MARK), "text": pa.large_string()}
)
"""`text` starts at `offset` in its document. A match belongs to the piece that owns its start."""
Piece = dict[str, Any]


@dataclass(frozen=True)
class Document:
    """One running text: a file, a post, a chat, or a page of a web archive."""

    text: str
    url: str | None = None
    row: int | None = None
    pages: Sequence[int] = ()
    """Where each page starts in the text."""
    line: int | None = None
    """The line of the file on which it starts, if its lines are the file's."""
    sheet: str | None = None
    author: str | None = None
    time: str | None = None
    marks: Sequence[Mark] = ()


@dataclass(frozen=True)
class Unread:
    """A source, or a part of one, that was not scanned."""

    cause: str
    page: int | None = None
    row: int | None = None
    url: str | None = None


Extracted = Iterator[Document | Unread]


def overlap_for(items: pa.Table) -> int:
    """Enough that a piece sees the whole of any match that starts in it, and of its rivals."""
    options = pc.binary_join(items["options"].cast(pa.list_(pa.string())), "").fill_null("")
    lengths = pc.add(pc.utf8_length(items["stem"]), pc.utf8_length(options))
    return 3 * (pc.max(lengths).as_py() or 0) + 2000


def storable(text: str) -> str:
    """Arrow holds no half of a surrogate pair, which JSON and PDF can."""
    return text.encode(errors="replace").decode()


def cut(
    document: Document, source: str, digest: str | None, overlap: int, size: int = PIECE_CHARACTERS
) -> Iterator[Piece]:
    text = document.text
    answers, starts = read_answer_lists(text), [mark.start for mark in document.marks]
    line, counted = document.line, 0
    for start in range(0, len(text), size):
        offset, stop = max(start - overlap, 0), start + size + overlap
        line, counted = line and line + text.count("\n", counted, offset), offset
        marks = document.marks[max(bisect_right(starts, offset) - 1, 0) : bisect_left(starts, stop)]
        yield vars(document) | {
            "line": line,
            "marks": [mark._asdict() for mark in marks],
            "source": source,
            "source_hash": digest,
            "answers": entries_for(answers, offset, stop),
            "text": storable(text[offset:stop]),
            "offset": offset,
            "owned_from": start,
            "owned_to": start + size,
        }
