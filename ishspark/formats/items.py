"""Item banks, from every format that we read."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.errors import InputError, Problem
from ishspark.formats import grids, item_formats, pictures
from ishspark.formats.cells import set_column
from ishspark.formats.columns import Column, TableSpec, header_score
from ishspark.formats.item_rules import ItemRules, counts
from ishspark.formats.keys import STYLES, decide_style, key_cells, unsettled
from ishspark.formats.large_files import Map
from ishspark.formats.layout import Layout
from ishspark.formats.quizzes.files import Files
from ishspark.formats.shapes import checks, tags, trees
from ishspark.formats.shapes.choices import packed
from ishspark.formats.shapes.column_roles import NO_KEYS, ColumnRoles, is_data
from ishspark.formats.shapes.names import HEADERS, says
from ishspark.formats.shapes.rows import Shape
from ishspark.formats.shapes.stacked_options import with_options_gathered
from ishspark.formats.sheets import HEADER_WITHIN, Row, Sheet
from ishspark.formats.source import DoubtfulReading, Loaded, ReadLine, ReadOptions, Source
from ishspark.formats.tables import TABLE_SUFFIXES, Finish, Found, TableReader
from ishspark.storage import filesystem
from ishspark.storage.filesystem import File

_REPEATED_ID = (
    "id {id} is also that of {_file}, row {_row}; "
    "give each item its own, or number all by row with --column id=none"
)
_KINDS: dict[str, dict[str, Any]] = {
    "stem": {"required": True},
    "options": {"kind": "list", "positional": True, "read": packed},
    "key": {"kind": "cells", "read": key_cells},
    "media": {"kind": "list"},
    "distractors": {"kind": "list", "unless": "options"},
}

ITEM_SPEC = TableSpec("items", [Column(n, HEADERS[n], **_KINDS.get(n, {})) for n in HEADERS])
ITEM_SCHEMA = pa.schema(
    {c.name: pa.string() if c.name == "key" else c.type for c in ITEM_SPEC.columns[:-1]}
)


def open_items(inputs: Sequence[str], options: ReadOptions, map: Map | None = None) -> Source:
    """Files, folders, globs and output folders as one bank: `ITEM_SCHEMA`, then other columns.

    `map` surveys the chunks of large files. Without it, threads of this process do.
    """
    reader = _ItemReader(options)
    reader.map = map or reader.map
    with pictures.collecting() as reader.pictures:
        given = (filesystem.absolute(each) for each in inputs)
        reader.pictures.folders += filter(pictures.are_kept_in, given)
        return reader.open(inputs)


def items_from_table(table: pa.Table, options: ReadOptions | None = None) -> pa.Table:
    """Rows in memory as items: `ITEM_SCHEMA`, then other columns. An unusable row is an error."""
    if not table.num_columns:
        return ITEM_SCHEMA.empty_table()
    reader = _ItemReader(options or ReadOptions())
    source = reader.source([*reader.load([Sheet.from_arrow("items", table)])], [])
    for warning in source.warnings:
        warnings.warn(warning, stacklevel=2)
    loaded = source.read()
    if loaded.rejected:
        raise InputError.from_problems(loaded.rejected)
    check_unique_ids(loaded.table)
    return loaded.table.drop_columns(["_file", "_row"])


def check_unique_ids(table: pa.Table) -> None:
    """Refuse every repeat of an id, in a table with `id`, `_file` and `_row`."""
    if problems := _repeated_ids(table):
        raise InputError.from_problems(problems)


def _repeated_ids(table: pa.Table) -> list[Problem]:
    if len(table["id"].unique()) == len(table):
        return []
    firsts = pc.index_in(table["id"], table["id"].combine_chunks()).to_numpy()
    later = np.flatnonzero(firsts != np.arange(len(table)))
    pairs = zip(table.take(firsts[later]).to_pylist(), table.take(later).to_pylist(), strict=True)
    return [Problem(b["_file"], b["_row"], _REPEATED_ID.format_map(a)) for a, b in pairs]


def _header_score(chosen: dict[str, str], cells: Sequence[str]) -> int:
    if score := header_score(cells, ITEM_SPEC, chosen):
        return score
    short = [cell for cell in cells if 0 < len(cell) < 40 and "?" not in cell]
    worded = sum(says(cell, "stem", "options", "answer", "right") for cell in short)
    if worded > 2 and any(says(cell, "stem") for cell in short):
        return 1
    return -(chosen.get("stem", "").startswith("column_") or (worded < 2 and is_data(cells)))


class _ItemReader(TableReader):
    suffixes = (*TABLE_SUFFIXES, *item_formats.SUFFIXES)

    def __init__(self, options: ReadOptions) -> None:
        if options.keys not in (None, *STYLES):
            raise InputError(f"--keys must be one of {', '.join(STYLES)}")
        super().__init__(ITEM_SPEC, options)
        self.score = partial(_header_score, dict(options.columns))
        self._folders: dict[File, Files] = {}
        self._exports: set[str] = set()
        self._reading: list[ReadLine] = []
        self.pictures = pictures.Pictures()
        self._file: File | None = None
        """The one that is being read."""

    def load(self, sheets: Sequence[Sheet]) -> list[Loaded]:
        self._reading += [line for sheet in sheets for line in sheet.reading]
        parts = super().load(sheets)
        for part in parts if self._file else ():
            self._find_pictures(part.table)
        return parts

    def _find_pictures(self, items: pa.Table) -> None:
        names = pc.list_flatten(items["media"]).unique().to_pylist()
        named = [n for n in names if n.lower().endswith(pictures.SUFFIXES) and "://" not in n]
        for name in named:
            if self._file and name not in self.pictures.held:
                self.pictures.link(name, self._file.uri)
        if missing := [name for name in named if name not in self.pictures]:
            self.warn(
                str(items["_file"][0]),
                f"{len(missing):,} picture(s) are neither in the file nor in its folder, "
                f"such as {missing[0][:80]}",
            )

    def source(self, found: Found, files: Sequence[File]) -> Source:
        return replace(super().source(found, files), reading=self._reading, pictures=self.pictures)

    def select(self, files: list[File], others: list[File]) -> tuple[list[File], list[File]]:
        if all(file.name.lower() != "imsmanifest.xml" for file in files):
            return files, others
        from ishspark.formats.quizzes.packages import unzipped

        self._folders, inside = unzipped(files)
        return [f for f in files if f.uri not in inside], [f for f in others if f.uri not in inside]

    def sheets(self, file: File, content: bytes, label: str) -> list[Sheet]:
        self._file = file
        if file in self._folders:
            from ishspark.formats.quizzes.packages import read_package

            return [read_package(label, self._folders[file])]
        sheet = item_formats.binary_sheet(label, file.suffix, content, self.options, self.score)
        return [sheet] if sheet else super().sheets(file, content, label)

    def text_sheet(self, file: File, text: str, label: str, exact: bool) -> Sheet:
        if text.startswith("```") and text.count("```") == 2 and text.rstrip().endswith("```"):
            text = text[text.find("\n") :].rstrip()[:-3]  # as copied from a chat
        sheet = item_formats.text_sheet(
            label, file.suffix, text, self.options, self.score, self.tree_sheet
        )
        return sheet or super().text_sheet(file, text, label, exact)

    def grid_sheet(self, label: str, rows: Iterator[Row]) -> Sheet:
        top = list(islice(rows, HEADER_WITHIN))
        if grids.is_special(top) and (
            sheet := grids.grid_sheet(label, top := [*top, *rows], self.options, self.score)
        ):
            return sheet
        return super().grid_sheet(label, chain(top, rows))

    def tree_sheet(self, label: str, value: Any) -> Sheet:
        return trees.read_tree(label, value, self.score)

    @staticmethod
    def prepare(sheet: Sheet) -> Sheet:
        if sheet.ours or sheet.headers[:3] == ITEM_SCHEMA.names[:3]:
            return sheet
        return with_options_gathered(trees.unnested(sheet))

    def match(self, sheet: Sheet) -> dict[str, list[int]]:
        places = super().match(sheet)
        if sheet.ours:
            self._exports.add(sheet.label)
        if sheet.ours or sheet.headers[:5] == ITEM_SCHEMA.names[:5]:
            return places
        places = ColumnRoles(sheet, places, self.options.columns, sheet.warnings).complete()
        return {name: places[name] for name in HEADERS if name in places}

    def review(self, found: Found) -> tuple[Found, list[Problem]]:
        if any(line.doubt for line in self._reading):
            raise DoubtfulReading(self._reading)
        if self._exports:
            held = [part.table["id"].to_pylist() for part in found if isinstance(part, Loaded)]
            uses = Counter(id for ids in held for id in ids)
            found = [self._with_own_ids(p, uses) if isinstance(p, Loaded) else p for p in found]
        ids = [p.table.select(["id", "_file", "_row"]) for p in found if isinstance(p, Loaded)]
        return found, _repeated_ids(pa.concat_tables(ids)) if ids else []

    def _with_own_ids(self, part: Loaded, uses: Counter[str]) -> Loaded:
        """Tools number the items of each export anew, so an id that repeats gets its place."""
        label = _label(part)
        if label not in self._exports:
            return part
        ids, rows = part.table["id"].to_pylist(), part.table["_row"].to_pylist()
        own = [f"{i}@{label}:{r}" if uses[i] > 1 else i for i, r in zip(ids, rows, strict=True)]
        if own != ids:
            self.note(label, "identifiers that several items have became ID@FILE:ROW")
        return replace(part, table=set_column(part.table, "id", pa.array(own)))

    def plan(self, sheets: Sequence[tuple[Layout, Loaded]], sample: bool) -> list[Finish]:
        shapes = [Shape.of(layout, loaded.table, self.options.keys) for layout, loaded in sheets]
        tables = [s.apply(loaded.table) for s, (_, loaded) in zip(shapes, sheets, strict=True)]
        keyed = [
            table.select(["key", "options"]).filter(counts(table["key"]) > 0) for table in tables
        ]
        choices = [table.filter(counts(table["options"]) > 0) for table in keyed]
        styles = self._styles(sheets, choices)
        finishes: list[Finish] = []
        for index, (layout, loaded) in enumerate(sheets):
            label, style = _label(loaded), styles[index]
            if shapes[index].reads_html and tags.has_html(loaded.table):
                self.note(label, "items in HTML were read as text and media")
            typed = unsettled(choices[index])
            if len(typed) and (style != "letters" or layout.headers_of("key") != ["key"]):
                self.note(label, f"keys are {STYLES[style]}")
            if len(keyed[index]) and not len(choices[index]) and "options" not in layout.places:
                self.note(label, 'has keys but no options; name them with --column options="A,B"')
            if dates := checks.stray_dates(tables[index]):
                self.note(label, dates)
            open_ended = len(choices[index]) < len(keyed[index])
            keeps_answers = open_ended or (sample and "key" in layout.places)
            finishes.append(ItemRules(shapes[index], style, keeps_answers))
        return finishes

    def inspect(self, layout: Layout, loaded: Loaded) -> None:
        label = _label(loaded) or next((problem.file for problem in loaded.rejected), "")
        is_told = any(w.startswith(NO_KEYS) and label in of for w, of in self._warnings.items())
        expects_keys = not is_told and "key" not in self.options.columns
        for warning in checks.check(layout, loaded, expects_keys):
            self.warn(label, warning)

    def _styles(
        self, sheets: Sequence[tuple[Layout, Loaded]], keyed: Sequence[pa.Table]
    ) -> list[str]:
        """One style for a file, unless its sheets plainly differ."""
        if _label(sheets[0][1]) in self._exports:
            return ["letters"]
        layouts = [layout for layout, _ in sheets]
        given = ["text" if "distractors" in each.places else self.options.keys for each in layouts]
        undecided = [table for table, style in zip(keyed, given, strict=True) if not style]
        if not undecided:
            return list(map(str, given))
        header = " + ".join(dict.fromkeys(h for each in layouts for h in each.headers_of("key")))
        numbered = all(map(_has_numbered_options, layouts))
        common, misfits = decide_style(pa.concat_tables(undecided), header, numbered)
        return [
            style
            or (decide_style(table, header, numbered)[0] if misfits and len(keyed) > 1 else common)
            for table, style in zip(keyed, given, strict=True)
        ]


def _has_numbered_options(layout: Layout) -> bool:
    numbers = [re.findall(r"\d+", header)[:1] for header in layout.headers_of("options")]
    return numbers[:2] == [["1"], ["2"]]


def _label(loaded: Loaded) -> str:
    return str(loaded.table["_file"][0]) if len(loaded.table) else ""
