"""Large JSON Lines, CSV and Parquet files, in chunks that executors read."""

import io
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ishspark.errors import InputError
from ishspark.formats import delimited, records
from ishspark.formats.cells import carried_type, common_type, portable_type
from ishspark.formats.sheets import HeaderScore, Sheet
from ishspark.storage import filesystem
from ishspark.storage.filesystem import File

Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Calls a picklable function on each task, perhaps elsewhere, and keeps their order."""
Prepare = Callable[[Sheet], Sheet]
Span = tuple[int, int]
Types = dict[str, pa.DataType]

_SURVEY_THREADS = 4
FEWEST_CHUNKS, SHARED_ROWS = 4, 80_000
"""Of a Parquet file of so many rows, lest one row group, as pandas writes it, keep to one core."""


@dataclass(frozen=True)
class Chunks:
    """A large file: every column that it has anywhere, and a picklable reader for each chunk."""

    types: Types
    readers: list[Callable[[], Sheet]]


def in_threads(work: Callable[[Any], Any], tasks: Sequence[Any]) -> list[Any]:
    with ThreadPoolExecutor(min(pa.cpu_count(), _SURVEY_THREADS)) as threads:
        return list(threads.map(work, tasks))


def line_spans(file: File, size: int) -> list[Span]:
    """Ranges of about `size` bytes that each hold whole lines."""
    cuts = [0]
    with io.BufferedReader(filesystem.open_input(file.uri)) as stream:
        while cuts[-1] < file.size:
            cuts.append(stream.seek(min(cuts[-1] + size, file.size)) + len(stream.readline()))
    return list(pairwise(cuts))


def read_span(uri: str, span: Span) -> bytes:
    with filesystem.open_input(uri) as stream:
        return bytes(stream.read_at(span[1] - span[0], span[0]))


def split_json_lines(label: str, file: File, prepare: Prepare, map: Map) -> Chunks:
    """Any line may bring a new column, so each chunk is surveyed first."""
    spans = line_spans(file, records.CHUNK_BYTES)
    surveys = list(map(partial(_survey_lines, label, file.uri, prepare), spans))
    rows = accumulate((lines for _, lines in surveys), initial=1)
    read = partial(_json_chunk, label, file.uri, prepare)
    readers: list[Any] = [partial(read, *each) for each in zip(spans, rows, strict=False)]
    return Chunks(_united([types for types, _ in surveys]), readers)


def _survey_lines(label: str, uri: str, prepare: Prepare, span: Span) -> tuple[Types, int]:
    block = read_span(uri, span)
    lines = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
    types = records.flat_types(block) or _types(prepare(_lines(label, block, 1, "replace")))
    return types, int(lines)


def _json_chunk(label: str, uri: str, prepare: Prepare, span: Span, first_row: int) -> Sheet:
    block = read_span(uri, span)
    try:
        return prepare(_lines(label, block, first_row, "strict"))
    except UnicodeDecodeError as error:
        row = first_row + block.count(b"\n", 0, error.start)
        raise InputError(f"{label}, row {row}: large JSON Lines must be saved as UTF-8") from None


def _lines(label: str, block: bytes, first_row: int, errors: str) -> Sheet:
    if (table := records.uniform_lines(block)) is not None:
        return Sheet.from_arrow(label, table, first_row)
    return records.any_lines(label, block.decode(errors=errors), first_row)


def _types(sheet: Sheet) -> Types:
    return dict(zip(sheet.headers, map(carried_type, sheet.columns), strict=True))


def _united(found: Sequence[Types]) -> Types:
    names = dict.fromkeys(name for types in found for name in types)
    return {name: common_type([each[name] for each in found if name in each]) for name in names}


def split_delimited(label: str, file: File, score: HeaderScore, map: Map) -> Chunks | None:
    """None unless the file is UTF-8, starts with its header, and quotes as RFC 4180 says."""
    start = read_span(file.uri, (0, min(2**20, file.size)))
    text = start.decode("utf-8-sig", "replace")
    separator, rest = delimited.separator_of(text, score)
    headers = delimited.plain_header(text, separator, score) if rest == text else None
    header = text[: text.find("\n") + 1]
    if not headers or not header:
        return None
    spans = _row_spans(file, start.find(b"\n") + 1, map)
    if not spans or max(end - start for start, end in spans) > 4 * records.CHUNK_BYTES:
        return None
    counts: list[Any] = list(map(partial(_count_rows, file.uri, separator), spans))
    if None in counts:
        return None
    exact = delimited.is_our_export(start)
    read = partial(_delimited_chunk, label, file.uri, f"sep={separator}\n{header}", score, exact)
    rows = accumulate(counts, initial=0)
    readers: list[Any] = [partial(read, *each) for each in zip(spans, rows, strict=False)]
    return Chunks(dict.fromkeys(headers, pa.string()), readers)


def _row_spans(file: File, start: int, map: Map) -> list[Span]:
    """A row ends at the first line break after an even number of quotation marks."""
    blocks = list(pairwise([*range(start, file.size, records.CHUNK_BYTES), file.size]))
    cuts, quotes = {start, file.size}, 0
    for own, breaks in map(partial(_first_breaks, file.uri), blocks):
        cuts.add(breaks.get(quotes % 2, start))
        quotes += own
    return list(pairwise(sorted(cuts)))


def _first_breaks(uri: str, span: Span) -> tuple[int, dict[int, int]]:
    """A block's quotation marks, and where a line first starts after an even or an odd number."""
    quotes, breaks, parities = _quotes_and_breaks(read_span(uri, span))
    found, firsts = np.unique(parities, return_index=True)
    return quotes, dict(zip(found.tolist(), (span[0] + breaks[firsts] + 1).tolist(), strict=True))


def _quotes_and_breaks(block: bytes) -> tuple[int, np.ndarray, np.ndarray]:
    codes = np.frombuffer(block, np.uint8)
    quotes, breaks = (np.flatnonzero(codes == ord(mark)) for mark in '"\n')
    return len(quotes), breaks, np.searchsorted(quotes, breaks) % 2


def _count_rows(uri: str, separator: str, span: Span) -> int | None:
    block = read_span(uri, span)
    try:
        block.decode()
    except UnicodeError:
        return None
    rows = int(np.count_nonzero(_quotes_and_breaks(block)[2] == 0))
    return rows if delimited.is_regular(block, separator) else None


def _delimited_chunk(
    label: str, uri: str, header: str, score: HeaderScore, exact: bool, span: Span, above: int
) -> Sheet:
    sheet = delimited.read_delimited(label, header + read_span(uri, span).decode(), score, exact)
    rejected = [replace(each, row=(each.row or 0) + above) for each in sheet.rejected]
    return replace(sheet, rows=[row + above for row in sheet.rows], rejected=rejected)


def split_parquet(label: str, file: File, prepare: Prepare, map: Map) -> Chunks:
    """Runs of rows, from the footer alone. A large row group is shared among several chunks."""
    runs: list[tuple[list[int], int, int, int]] = []
    with records.open_parquet(label, filesystem.open_input(file.uri)) as parquet:
        groups: list[int] = []
        size, first_row, rows = 0, 1, 0
        for index in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(index)
            groups.append(index)
            size, rows = size + group.total_byte_size, rows + group.num_rows
            if size >= records.CHUNK_BYTES or index == parquet.num_row_groups - 1:
                fewest = FEWEST_CHUNKS * rows // max(parquet.metadata.num_rows, SHARED_ROWS)
                step = -(-rows // max(size // (4 * records.CHUNK_BYTES) + 1, fewest)) or 1
                runs += [(groups, first_row, at, at + step) for at in range(0, rows, step)]
                groups, size, first_row, rows = [], 0, first_row + rows, 0
        types = {field.name: portable_type(field.type) for field in parquet.schema_arrow}
        is_nested = any(
            "struct" in str(t) or "list" in str(t)[4:] for t in parquet.schema_arrow.types
        )
    readers: list[Any] = [partial(_parquet_chunk, label, file.uri, prepare, *run) for run in runs]
    return Chunks(_united(list(map(_survey, readers))) if is_nested else types, readers)


def _survey(read: Callable[[], Sheet]) -> Types:
    return _types(read())


def _parquet_chunk(
    label: str, uri: str, prepare: Prepare, groups: list[int], first_row: int, start: int, end: int
) -> Sheet:
    batches, row = [], 0
    with records.open_parquet(label, filesystem.open_input(uri)) as file:
        for batch in file.iter_batches(row_groups=groups, use_threads=False):
            if row + len(batch) > start:
                batches.append(batch[max(start - row, 0) : end - row])
            if (row := row + len(batch)) >= end:
                break
    return prepare(Sheet.from_arrow(label, pa.Table.from_batches(batches), first_row + start))
