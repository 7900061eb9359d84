"""HTML in the cells of a table: formatting to read as text, unless an item is about it."""

import html
import json
import re
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.formats.cells import change_rows
from ishspark.formats.item_limits import DETAILS
from ishspark.formats.keys import SETTLED

WHOLLY_HTML = r"(?is)^\s*<(p|div)[\s>].*</(p|div)>\s*$"

_NAMES = "b|i|u|em|strong|sub|sup|span|font|code|pre|p|div|ul|ol|li|table|tr|td|th|tbody|math"
_TAGS = rf"(?i)</({_NAMES})>|<br ?/?>|<img [^<>]*src"
_ENTITY = r"&(#\d{2,6}|#x[0-9a-fA-F]{2,5}|[A-Za-z][A-Za-z0-9]{1,9});"
_NO_TAG = re.compile(rf"<(?!/?({_NAMES}|br|img|a|thead|m[a-z]+)(\s[^<>]*)?/?>)", re.I)
_ABOUT_TAGS = re.compile(
    r"\b(x?html\d?|xml|css|jsx|dom|tags?|markup|balise|etiqueta)\b|`|标签", re.I
)
_ABOUT_ENTITIES = re.compile(r"\b(entit(y|ies)|escap\w+|encod\w+)\b", re.I)
_BARE = re.compile(rf"\s*((<[^<>]*>\s*)+|{_ENTITY})\s*")


def has_formatting(row: dict[str, Any]) -> bool:
    return bool(re.search(f"{_TAGS}|{_ENTITY}", " ".join([row["stem"], *row["options"]])))


def has_html(table: pa.Table) -> bool:
    return bool(pc.any(pc.match_substring_regex(table["stem"], WHOLLY_HTML)).as_py())


def as_text(table: pa.Table, within_text: bool) -> pa.Table:
    """Items whose stem is one piece of HTML, and if asked those with tags or entities in them."""
    marked = pc.match_substring_regex(table["stem"], WHOLLY_HTML)
    if within_text:
        for texts in (table["stem"], pc.binary_join(table["options"], " ")):
            marked = pc.or_(marked, pc.match_substring_regex(texts, f"{_TAGS}|{_ENTITY}"))
    names = ["passage", "stem", "options", "key", "media"]
    if DETAILS in table.column_names and table[DETAILS].type == pa.string():
        names.append(DETAILS)
    return change_rows(table, marked, names, _read)


def _read(row: dict[str, Any]) -> None:
    text = " ".join([row["stem"], *row["options"]])
    is_bare = any(_BARE.fullmatch(option) and "<img" not in option for option in row["options"])
    if re.match(WHOLLY_HTML, row["stem"]):
        _read_html(row, str)
    elif re.search(_TAGS, text):
        if not is_bare and not _ABOUT_TAGS.search(row["stem"]):
            _read_html(row, _as_html)
    elif not is_bare and not _ABOUT_ENTITIES.search(row["stem"]):
        plain = partial(re.sub, _ENTITY, lambda found: html.unescape(found[0]).replace("\xa0", " "))
        row["passage"] = row["passage"] and plain(row["passage"])
        row["stem"] = plain(row["stem"]).strip() or row["stem"]
        row["options"], row["key"] = (list(map(plain, row[name])) for name in ("options", "key"))


def _as_html(text: str) -> str:
    """Plain text with some tags, as HTML that keeps its lines and its `a<b`."""
    text = _NO_TAG.sub("&lt;", text)
    return text if "<pre" in text else f"<span>{re.sub(r'(?<!>)' + chr(10), '<br>', text)}</span>"


def _read_html(row: dict[str, Any], markup: Any) -> None:
    from ishspark.formats.markup import read_html
    from ishspark.formats.quizzes.entries import Entry

    entry = Entry(media=row["media"])
    row["passage"] = entry.text(read_html(markup(row["passage"] or ""))) or None
    row["stem"] = entry.words(read_html(markup(row["stem"]))) or row["stem"]
    row["options"] = [entry.words(read_html(markup(option))) for option in row["options"]]
    if not any(cell.startswith(SETTLED) for cell in row["key"]):
        row["key"] = [read_html(markup(cell)).text or cell for cell in row["key"]]
    row["media"] = list(dict.fromkeys(entry.media))
    if DETAILS in row and not row[DETAILS] and "formulas" in entry.details:
        row[DETAILS] = json.dumps({"formulas": entry.details["formulas"]}, ensure_ascii=False)
