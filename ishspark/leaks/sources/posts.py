"""Tables and JSON of collected posts. Each row is a document, and no cell is left out."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
from xlsxwriter.utility import xl_rowcol_to_cell

from ishspark.formats.cells import text_of
from ishspark.formats.columns import fold
from ishspark.formats.delimited import read_delimited
from ishspark.formats.markup import looks_like_html
from ishspark.formats.records import read_parquet
from ishspark.formats.sheets import Sheet
from ishspark.formats.workbooks import read_workbook
from ishspark.leaks.sources import exports
from ishspark.leaks.sources.chats import conversation
from ishspark.leaks.sources.pages import marked_text
from ishspark.leaks.sources.pieces import Document, Extracted, Mark, Unread, storable

_TITLES = ("title", "subject")
_BODIES = ("text", "body", "content", "post", "message", "selftext", "html", "question", "stem")
_ADDRESSES = ("url", "link", "permalink", "uri", "href", "address")
_AUTHORS = ("author", "user", "username", "from", "sender", "poster")
_TIMES = ("time", "date", "timestamp", "datetime", "createdat", "posted", "postedat")
_KNOWN = frozenset(_TITLES + _BODIES + _ADDRESSES + ("contents",))
_LONGEST_NAME = 60
"""A longer value is no author or time, whatever its column is called."""


def json_posts(text: str) -> Extracted:
    """One JSON value, or one a line."""
    try:
        value = _parsed(text)
    except (ValueError, RecursionError):
        yield from _json_lines(text)
        return
    if chats := exports.whole_chats(value):
        yield from map(conversation, chats)
        return
    if isinstance(value, dict) and [type(inner) for inner in value.values()] == [list]:
        [value] = value.values()
    yield from _records(enumerate(value if isinstance(value, list) else [value], 1))


def _parsed(text: str) -> Any:
    """Telegram writes control characters as `\\x0C`, which JSON does not have."""
    if "\\x" in text:
        text = re.sub(r"\\(?:x(?=[0-9A-Fa-f]{2})|(\\))", lambda x: x[0] if x[1] else "\\u00", text)
    return json.loads(text, strict=False)


def _json_lines(text: str) -> Extracted:
    lines, broken = text.split("\n"), []
    if lines[0].strip() in ("[", "{"):
        yield Unread("is broken or truncated JSON; it was scanned as plain text")
        yield Document(text, line=1)
        return

    def parsed() -> Iterator[tuple[int, Any]]:
        for row, line in enumerate(lines, 1):
            try:
                yield row, _parsed(line)
            except (ValueError, RecursionError):
                broken.extend([row] if line.strip() else [])

    yield from _records(parsed())
    for row in broken:
        yield Unread("has a line that is not JSON; it was scanned as plain text", row=row)
        yield Document(lines[row - 1], row=row)


def _records(records: Iterable[tuple[int, Any]], sheet: Sheet | None = None) -> Extracted:
    """The messages of a chat make one document, and every other record its own."""
    messages = []
    for row, record in records:
        if message := exports.message_of(record, row):
            messages.append(message)
        else:
            yield _post(record, row, sheet)
    if messages:
        yield replace(conversation(messages), sheet=(sheet and sheet.name) or None)


def delimited_posts(text: str) -> Extracted:
    sheet = read_delimited("", text, _known_headers)
    if sheet.rejected:  # the rows cannot be told apart, but their words are all there
        yield Document(text, line=1)
        return
    # A title, or the first posts of a table without a header.
    above = "\n".join(text.split("\n", sheet.header_row or 0)[:-1])
    yield Document(above or text, row=1, line=1)
    yield from _rows(sheet)


def workbook_posts(content: bytes) -> Extracted:
    # Under an even score the first row is the header, so that no row is passed over.
    for sheet in read_workbook("", content, lambda _: 1):
        headers = zip(sheet.headers, sheet.positions, strict=True)
        yield _joined(list(headers), sheet.header_row or 1, sheet)
        yield from _rows(sheet)


def parquet_posts(content: bytes) -> Extracted:
    return _rows(read_parquet("", content))


def _known_headers(headers: Sequence[str]) -> int:
    return sum(fold(header) in _KNOWN for header in headers)


def _rows(sheet: Sheet) -> Extracted:
    columns = [each.to_pylist() if isinstance(each, pa.Array) else each for each in sheet.columns]

    def record(cells: Sequence[Any]) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for header, cell in zip(sheet.headers, cells, strict=True):
            named[header] = [named[header], cell] if header in named else cell
        return named

    rows = zip(sheet.rows, *columns, strict=True)
    return _records(((row, record(cells)) for row, *cells in rows), sheet)


def _post(record: Any, row: int, sheet: Sheet | None) -> Document:
    """The title and the body come first, and then every other field."""
    if not isinstance(record, Mapping):
        return Document("\n".join(_texts(record)), row=row)
    links = (name for name, value in record.items() if _is_address(name, value))
    fields = dict(record)
    url = fields.pop(next(links, None), None)
    author, time = _take(fields, _AUTHORS), _take(fields, _TIMES)
    columns = dict(zip(sheet.headers[::-1], sheet.positions[::-1], strict=False)) if sheet else {}
    cells = [
        (text, columns.get(name))
        for name in sorted(fields, key=_place)
        for text in _texts(fields[name], name)
    ]
    return replace(_joined(cells, row, sheet), url=url and storable(url), author=author, time=time)


def _joined(cells: Sequence[tuple[str, int | None]], row: int, sheet: Sheet | None) -> Document:
    marks, start = [], 0
    for text, column in cells:
        if column is not None:
            marks.append(Mark(start, xl_rowcol_to_cell(row - 1, column)))
        start += len(text) + 1
    name = (sheet and sheet.name) or None
    return Document("\n".join(text for text, _ in cells), row=row, sheet=name, marks=marks)


def _take(fields: dict[str, Any], names: Sequence[str]) -> str | None:
    for name, value in fields.items():
        if fold(name) in names and not isinstance(value, Mapping | list):
            text = text_of(value)
            if text and len(text) <= _LONGEST_NAME:
                del fields[name]
                return storable(text)
    return None


def _is_address(name: str, value: Any) -> bool:
    if not isinstance(value, str) or " " in value:
        return False
    return fold(name) in _ADDRESSES or (_place(name) > 1 and value.startswith(("http:", "https:")))


def _texts(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for inner in sorted(value, key=_place):
            yield from _texts(value[inner], inner)
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each)
    elif text := text_of(value):
        text = marked_text(text) if looks_like_html(text) else text
        # These names show which option is which, and which is right.
        short = fold(name).removeprefix("option").removeprefix("choice")
        if len(short) == 1:
            text = f"{short.upper()}) {text}"
        elif short.startswith(("answer", "correct", "key")):
            text = f"{name.replace('_', ' ')}: {text}"
        yield text


def _place(name: str) -> int:
    return 0 if fold(name) in _TITLES else 1 if fold(name) in _BODIES else 2
