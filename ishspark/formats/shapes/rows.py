"""The other ways in which a row holds an item's options and its key."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.formats.cells import change_rows, set_column
from ishspark.formats.columns import TEXTS, fold
from ishspark.formats.item_limits import DETAILS, MAX_ITEM_CHARACTERS, MAX_OPTIONS
from ishspark.formats.keys import SETTLED, key_of
from ishspark.formats.layout import Layout
from ishspark.formats.shapes import choices, tags
from ishspark.formats.shapes.choices import PACKED, Choice, truth_of
from ishspark.text.labels import place_of

_MARKS = "marks"
_SEPARATORS = (
    "\n",
    "||",
    "|",
    ";;",
    ";",
    "；",
    "###",
    "##",
    "~",
    "\t",
    ",",
    "，",
    "、",
    "،",
    " / ",
)
_MAY_HAVE_LABEL = r"^\s*[(（\[]?(\pL|\d\d?) ?[-–.)．、:：）\]]"
_KEY_PARTS = re.compile(r"""[\s,;|&\[\]'"，、]+""")
_LEAD_IN = re.compile(r"\n(Options|Choices):$")
_DECIDING_ROWS = 1_000
_LEAST_SHARE = 0.2
"""Under our own column names, texts stay as they are unless this share of rows needs a change."""


@dataclass(frozen=True)
class Shape:
    separator: str | None = None
    """What stands between the options, where one cell holds them all."""
    from_distractors: bool = False
    """Whether the options are the key's text, then the wrong answers."""
    in_stem: bool = False
    """Whether the options follow the question in its cell."""
    stem_separator: str | None = None
    """What parts them there, if they have no letters."""
    has_labels: bool = False
    """Whether options may start with their letters."""
    has_stars: bool = False
    keys_are_labels: bool = False
    """Whether a key names an option by the label that the option itself carries."""
    columns_have_letters: bool = False
    """If so, those are what a key names."""
    keys_are_flags: bool = False
    """Whether a key lists true or false for each option."""
    percent_encoded: bool = False
    """Whether texts are written as in a web address, with `%20` for a space."""
    reads_html: bool = False
    reads_tags: bool = False
    """Whether tags and entities within plain text are formatting."""
    has_underlines: bool = False
    """An underline may be what an item asks about, so it is kept among its details."""

    @classmethod
    def of(cls, layout: Layout, table: pa.Table, style: str | None) -> "Shape":
        spread = pa.array(range(0, len(table), len(table) // _DECIDING_ROWS + 1), pa.int64())
        rows = table.select(["passage", "stem", "options", "key"]).take(spread).to_pylist()
        rows = [row for row in rows if len(row["options"]) <= MAX_OPTIONS]
        rows = [row for row in rows if len(row["stem"]) <= MAX_ITEM_CHARACTERS]
        lists = [row["options"] for row in rows]
        keys = [row["key"] for row in rows if row["key"]]
        separator = separator_in(lists) if "options" in layout.typed_lists else None
        shape = cls(separator, "distractors" in layout.places, keys_are_labels=True)
        if layout.is_ours:
            return shape
        by_name = [layout.headers_of(name) for name in ("stem", "options")] == [
            ["stem"],
            ["options"],
        ]
        least = _LEAST_SHARE * len(rows) * by_name
        options = [options_of(listed, separator) for listed in lists]
        listed = list(filter(None, options))
        return replace(
            shape,
            in_stem=not any(lists)
            and _most(len(key[0].strip("()")) == 1 for key in keys)
            and _most(all(choices.split_labelled(row["stem"])) for row in rows),
            stem_separator=None if any(lists) else _stem_separator(rows),
            has_labels=sum(bool(choices.labelled(each)) for each in lists) >= least,
            has_stars=not keys
            and _most(choices.starred([c.text for c in each]) for each in listed),
            keys_are_labels=style in (None, "letters") and _keyed_by_label(rows, options, layout),
            columns_have_letters=[fold(h)[-1:] for h in layout.headers_of("options")[:2]]
            == [*"ab"],
            keys_are_flags=_most(
                flagged(row["key"], each) and (len(each) > 2 or not row["key"][0].isdigit())
                for row, each in zip(rows, options, strict=True)
                if row["key"]
            ),
            percent_encoded=_most("%20" in r["stem"] and " " not in r["stem"] for r in rows),
            reads_html=True,
            reads_tags=sum(map(tags.has_formatting, rows)) >= least,
            has_underlines=any("<u>" in row["stem"].lower() for row in rows),
        )

    def apply(self, table: pa.Table) -> pa.Table:
        """A table with a list of options in each row, and no `distractors`."""
        if self.from_distractors:
            rows = zip(table["key"].to_pylist(), table["distractors"].to_pylist(), strict=True)
            options: list[list[str]] = [right + wrong if wrong else [] for right, wrong in rows]
            table = set_column(table, "options", pa.array(options, TEXTS))
        table = table.drop_columns("distractors")
        if self.percent_encoded:
            names = ["passage", "stem", "topic", "options", "key"]
            table = change_rows(table, pc.is_valid(table["stem"]), names, _unquote)
        firsts = pc.binary_join(pc.list_slice(table["options"], 0, 1), "")
        if (
            self.separator
            or self.in_stem
            or self.stem_separator
            or self.has_stars
            or self.keys_are_flags
        ):
            marked = pc.is_valid(firsts)
        elif self.has_labels:
            marked = pc.match_substring_regex(firsts, f"^{PACKED}|{_MAY_HAVE_LABEL}")
        else:
            marked = pc.starts_with(firsts, PACKED)
        table = change_rows(table, marked, ["stem", "options", "key"], self._settle)
        if self.has_underlines and DETAILS not in table.column_names:
            table = table.append_column(DETAILS, pa.nulls(len(table), pa.string()))
        return tags.as_text(table, self.reads_tags) if self.reads_html else table

    def _settle(self, row: dict[str, Any]) -> None:
        """Bare options, and a key in letters wherever the options' own marks decide it."""
        key, typed = row["key"], row["options"]
        if len(typed) > MAX_OPTIONS:
            return
        options = options_of(typed, self.separator, self.has_labels, self.has_stars)
        if self.in_stem and all(found := choices.split_labelled(row["stem"])):
            row["stem"], options = _LEAD_IN.sub("", found[0]), found[1]
        elif (mark := self.stem_separator) and (parts := _parted(row, mark)):
            row["stem"], right = parts[0], key[0].split(mark)
            options, key = [Choice(text, "", text in right) for text in parts[1:]], []
        row["options"] = [option.text for option in options]
        if not options or len(options) > MAX_OPTIONS:
            return
        if not key:
            named = [place for place, option in enumerate(options) if option.right]
        elif self.keys_are_flags:
            named = flagged(key, options)
        elif self.from_distractors:
            named = list(range(len(key)))
        elif self.columns_have_letters and re.fullmatch("[A-Za-z]", key[0]):
            return
        else:
            named = key_by_label(key, options) if self.keys_are_labels else []
            in_order = [place_of(_bare(o.label)) for o in options] == list(range(len(options)))
            lettered = all(len(o.label) == 1 and o.label.isalpha() for o in options)
            # Where a letter is missing, a key must not be counted off from A.
            if not named and lettered and not in_order and re.fullmatch(r"[^\W\d]", key[0]):
                row["key"] = key if key[0] in row["options"] else [SETTLED]
        if named:
            row["key"] = [f"{SETTLED}{key_of(named)}"]


def _unquote(row: dict[str, Any]) -> None:
    for name, value in row.items():
        row[name] = (
            list(map(unquote, value)) if isinstance(value, list) else value and unquote(value)
        )


def _parted(row: dict[str, Any], mark: str) -> list[str]:
    """The parts of a stem, if its key is among those after the first."""
    parts = row["stem"].split(mark)
    fits = len(parts) > 2 and row["key"] and set(row["key"][0].split(mark)) <= set(parts[1:])
    return parts if fits else []


def _stem_separator(rows: Sequence[dict[str, Any]]) -> str | None:
    marks = (m for m in "\n|&#;" if 3 * sum(bool(_parted(row, m)) for row in rows) > len(rows))
    return next(marks, None)


def _most(tests: Any) -> bool:
    results = list(map(bool, tests))
    return 2 * sum(results) > len(results)


def separator_in(lists: Sequence[Sequence[str]]) -> str | None:
    """What parts the options, if each row has them in one text."""
    if max(map(len, lists), default=0) != 1:
        return None
    cells = [options[0] for options in lists if options]
    if _most(map(choices.split_marked, cells)):
        return _MARKS
    return next((mark for mark in _SEPARATORS if _most(mark in cell for cell in cells)), None)


def options_of(
    texts: Sequence[str], separator: str | None, labels: bool = True, stars: bool = False
) -> list[Choice]:
    if separator == _MARKS and len(texts) == 1 and (found := choices.split_marked(texts[0])):
        return found
    if separator and separator != _MARKS and len(texts) == 1:
        texts = [part.strip() for part in texts[0].strip(separator).split(separator)]
    options = (
        choices.unpacked(texts) or (stars and choices.starred(texts)) or list(map(Choice, texts))
    )
    if labels and (bare := choices.labelled([option.text for option in options])):
        return [new._replace(right=old.right) for old, new in zip(options, bare, strict=True)]
    return options


def _bare(label: str) -> str:
    """`b` for `answer_b` and `Option B`."""
    return re.sub(r"^(option|answer|choice|opt)(?=\w$|\d+$)", "", fold(label))


def key_by_label(cells: Sequence[str], options: Sequence[Choice]) -> list[int]:
    """The options whose labels a key lists, or none unless all are there."""
    labels = {_bare(option.label): place for place, option in enumerate(options) if option.label}
    if len(labels) < len(options) or "" in labels:
        return []
    parts = [part for cell in cells for part in _KEY_PARTS.split(cell) if part]
    # The label may stand alone, before its text, or in a run such as `ACD`.
    texts = {fold(option.label + option.text): _bare(option.label) for option in options}
    run = list(cells[0]) if len(cells) == 1 and re.fullmatch("[A-H]+", cells[0]) else []
    for names in (cells, parts, [texts.get(fold(cell), "") for cell in cells], run):
        if names and all(_bare(name) in labels and name[0] != "-" for name in names):
            return [labels[_bare(name)] for name in names]
    return []


def _keyed_by_label(rows: Sequence[Any], options: Sequence[list[Choice]], layout: Layout) -> bool:
    """Numbered options may have keys that count from 0, and lettered ones keys that are texts."""
    keyed = [(row["key"], each) for row, each in zip(rows, options, strict=True) if row["key"]]
    by_text = sum(key[0] in (option.text for option in each) for key, each in keyed)
    if sum(bool(key_by_label(key, each)) for key, each in keyed) < by_text:
        return False
    from_zero = any("0" in key and not key_by_label(key, each) for key, each in keyed)
    return not from_zero and not re.search("index", "".join(layout.headers_of("key")), re.I)


def flagged(cells: Sequence[str], options: Sequence[Choice]) -> list[int]:
    flags = list(map(truth_of, cells))
    if None in flags or len(flags) < max(2, len(options)) or any(flags[len(options) :]):
        return []
    return [place for place, flag in enumerate(flags) if flag]
