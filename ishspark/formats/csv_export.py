"""CSV that a spreadsheet opens rightly and that our reader takes back unchanged."""

import codecs
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.formats.cells import text_of
from ishspark.storage import filesystem

_BATCH_ROWS = 20_000
_FORMULA = r"^('*[=+\-@\t\r])"


def write_csv(table: pa.Table, uri: str) -> None:
    with filesystem.open_output(uri) as file:
        for chunk in csv_chunks(table):
            file.write(chunk)


def csv_chunks(table: pa.Table) -> Iterator[bytes | pa.Buffer]:
    """UTF-8 with a byte order mark, and lists as JSON arrays.

    Text that a spreadsheet would run as a formula gets an apostrophe before it.
    """
    header = ",".join(_quoted(pa.array(table.column_names, pa.string())).to_pylist())
    yield codecs.BOM_UTF8 + header.encode() + b"\r\n"
    batches, cores = [batch for batch in table.to_batches(_BATCH_ROWS) if batch], pa.cpu_count()
    with ThreadPoolExecutor(cores) as threads:
        for start in range(0, len(batches), 2 * cores):
            for text in threads.map(_lines, batches[start : start + 2 * cores]):
                yield from (text, b"\r\n")


def _lines(batch: pa.RecordBatch) -> pa.Buffer:
    cells = [_cells(column).fill_null("") for column in batch.columns]
    lines = pc.binary_join_element_wise(*cells, ",")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\r\n")[0].as_buffer()


def _cells(column: pa.Array) -> pa.Array:
    type = column.type
    if pa.types.is_dictionary(type):
        return _cells(column.dictionary_decode())
    if pa.types.is_floating(type) or pa.types.is_integer(type) or pa.types.is_decimal(type):
        return pc.if_else(column.is_null(nan_is_null=True), None, column).cast(pa.string())
    if pa.types.is_boolean(type):
        return pc.if_else(column, "TRUE", "FALSE")
    if pa.types.is_string(type) or pa.types.is_large_string(type):
        return _quoted(column.cast(pa.string()))
    if pa.types.is_nested(type):
        dump = json.JSONEncoder(ensure_ascii=False, default=str).encode
        return _quoted(pa.array([dump(v) if v else None for v in column.to_pylist()], pa.string()))
    return _quoted(pa.array(map(text_of, column.to_pylist()), pa.string()))


def _quoted(texts: pa.Array) -> pa.Array:
    if pc.any(pc.match_substring_regex(texts, _FORMULA)).as_py():
        texts = pc.replace_substring_regex(texts, _FORMULA, r"'\1", max_replacements=1)
    return pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
