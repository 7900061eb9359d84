"""A look at what a reader made of a file, as a person would take it."""

import re
from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.formats.columns import MissingColumns
from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.formats.layout import Layout
from ishspark.formats.shapes.misreadings import misreadings
from ishspark.formats.shapes.unused_columns import unused_parts
from ishspark.formats.source import Loaded

_LOOKED_AT = 5_000
_READ_CLOSELY = 200
_JSON = r"""(?s)^\s*(\{\s*["'][^\n]*["']\s*:.*\}|\[\s*["'{].*["'}]\s*\])\s*$"""
_LISTS = r'^[\[{]".*[\]}] \| [\[{]'
_CODE = r"[\n;{}]|\w\("
_LABELS = r"(?i)^((option|choice|answer)( ?\w)?|points|title|question ?(text)?)$"
_MARKUP = r"(?s)^\s*(<[a-zA-Z?][^<>]*>.*>\s*$|\\(begin|item|question|choice)\b)"
_PART_OF_ITEM = r"(?i)^(\W{0,3}\(?[a-e][.)] |[-*] |(correct )?answer\s*:|[\w ]{1,20}:$|\W+$)"
_CODES = r"^[A-Za-z]{0,4}[\d_.-]+$"
_OPTIONS_INSIDE = r"(?s)\s\(?[Aa][.)] .*\s\(?[Bb][.)] .*\s\(?[Cc][.)] "


def check(layout: Layout, loaded: Loaded, expects_keys: bool) -> Iterator[str]:
    """Warnings about a sheet's items. Those that are plainly no items refuse the file."""
    if misfits := [p for p in loaded.rejected if p.cause.startswith("key names none")]:
        yield (
            f"{len(misfits):,} item(s), the first in row {misfits[0].row}, were left out "
            "because the key names none of the options"
        )
    elif 4 * len(loaded.rejected) > len(loaded.table) > 0:
        [(cause, _)] = Counter(p.cause for p in loaded.rejected[:_LOOKED_AT]).most_common(1)
        yield f"{len(loaded.rejected):,} row(s) were left out, so check the rest too: {cause}"
    table = loaded.table
    table = table.take(pa.array(range(0, len(table), len(table) // _LOOKED_AT + 1), pa.int64()))
    if not len(table):
        return
    counts = pc.list_value_length(table["options"])
    has_options = pc.greater(counts, 0)
    stems, options = table["stem"], pc.binary_join(pc.list_slice(table["options"], 0, 1), "")

    def matching(texts: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
        return pc.match_substring_regex(texts, pattern).fill_null(False)

    def share(marked: pa.ChunkedArray) -> float:
        return float(pc.sum(marked).as_py() / len(table))

    if layout.headers_of("stem") != ["stem"]:
        if share(matching(stems, _JSON)) > 0.5:
            raise MissingColumns(f'its stems, under "{layout.headers_of("stem")[0]}", are raw JSON')
        if share(matching(stems, '^".*"[,;\\t]"')) > 0.5:
            raise MissingColumns(
                "has rows that cannot be split, as their quotation marks are amiss"
            )
        if len(layout.headers) == 1 and share(matching(stems, _PART_OF_ITEM)) > 0.3:
            raise MissingColumns("has one column, whose lines are parts of items and not stems")
    faults = {
        "have raw JSON for a stem": (matching(stems, _JSON), 0.02),
        "have raw markup for a stem": (matching(stems, _MARKUP), 0.2),
        "have a number or a code for a stem": (matching(stems, _CODES), 0.5),
        "have raw JSON for an option": (matching(options, _JSON), 0.2),
        "have one of a few labels for a stem": (matching(stems, _LABELS), 0.3),
        "have a single option": (pc.equal(counts, 1), 0),
        "have no options, though the stem seems to list some": (
            pc.and_not(matching(stems, _OPTIONS_INSIDE), has_options),
            0.2,
        ),
    }
    if ANSWER_TEXT in table.column_names and table[ANSWER_TEXT].type == pa.string():
        remedy = 'name them with --column options="A,B"'
        faults[f"have a letter for a key but no options; {remedy}"] = (
            matching(table[ANSWER_TEXT], "^[A-Ea-e]$"),
            0.5,
        )
        faults["have raw JSON for an answer, and no options"] = (
            matching(table[ANSWER_TEXT], _LISTS),
            0.5,
        )
    if "key" in layout.places and not layout.is_ours:
        faults["have options but no key"] = (pc.and_(has_options, table["key"].is_null()), 0.2)
    for cause, (marked, least) in faults.items():
        if share(marked) > least:
            first = table["_row"].filter(marked)[0]
            yield f"{_percent(share(marked))} of the items, such as that of row {first}, {cause}"
    unused = [field.name for field in layout.carried.values()]
    for name in (name for name in unused if re.search("code|snippet", name, re.I)):
        if table[name].type == pa.string() and share(matching(table[name], _CODE)):
            yield f'the code under "{name}" is not compared without --column passage="{name}"'
    items = table.take(list(range(0, len(table), len(table) // _READ_CLOSELY + 1))).to_pylist()
    for cause, found in misreadings(items):
        part = _percent(len(found) / len(items))
        yield f"{part} of the items, such as that of row {found[0]['_row']}, {cause}"
    if not layout.is_ours:
        yield from unused_parts(layout, items, expects_keys)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def stray_dates(table: pa.Table) -> str | None:
    """A date among options of another kind is often a spreadsheet's reading of `1/2` or `3-4`."""
    options = table["options"].combine_chunks()
    is_date = pc.match_substring_regex(options.flatten(), r"^\d{4}-\d\d-\d\d$")
    dates = Counter(pc.list_parent_indices(options).filter(is_date).to_pylist())
    if rows := [table["_row"][at] for at, count in dates.items() if count < len(options[at])]:
        return (
            f"{len(rows):,} item(s), the first in row {rows[0]}, have a date among other options; "
            "check that a spreadsheet did not make it of text such as 1/2"
        )
    return None
