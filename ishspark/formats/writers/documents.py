"""QTI 2.1, Moodle XML and a printable page, each from its template."""

import io
import re
import zipfile
from typing import Any

import jinja2
import pyarrow as pa
from markupsafe import Markup

from ishspark.formats.keys import LETTERS
from ishspark.formats.writers.common import NOT_XML, Item, Losses, Written, escaped, items_in
from ishspark.formats.writers.details import Gap

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    finalize=escaped,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    extensions=["jinja2.ext.do"],
)
_MOODLE_TYPES = {"choice": "multichoice", "true_false": "truefalse", "short_answer": "shortanswer"}
_CLOZE_SIGN = re.compile(r"[}~]|(?<!&)#|^[=%]|\\(?=[}#~]|$)")
_MOODLE_ID = 100
_MOODLE_KEY_COUNTS = (*range(11), 20)
"""Moodle's list of grades has an equal share for just these numbers of keys."""


def html(table: pa.Table) -> Written:
    return _render("page.html", items=items_in(table)), {}


def moodle(table: pa.Table) -> Written:
    items = items_in(table)
    content = _render("moodle.xml", items=items, longest_id=_MOODLE_ID, types=_MOODLE_TYPES)
    return content, _losses(items) | {
        "have one option, and Moodle asks for two": [i.id for i in items if len(i.options) == 1],
        f"have an id longer than Moodle's {_MOODLE_ID} characters, so they go without": [
            item.id for item in items if len(item.id) > _MOODLE_ID
        ],
        "have so many keys that Moodle must import them with the nearest listed grade": [
            item.id for item in items if len(item.keys) not in _MOODLE_KEY_COUNTS
        ],
    }


def _cloze(gap: Gap) -> Markup:
    """Such as `{1:MC:Milan~=Rome}`. Moodle has an escape for `}` and `#`, and decodes entities."""

    def answer(text: str) -> str:
        def safe(found: re.Match[str]) -> str:
            return f"\\{found[0]}" if found[0] in "}#" else f"&#{ord(found[0])};"

        return "=" * (text in gap.answers) + _CLOZE_SIGN.sub(safe, escaped(text))

    kind = gap.type or ("MC" if gap.choices else "SA")
    return Markup(f"{{1:{kind}:{'~'.join(map(answer, gap.choices or gap.answers))}}}")


def _category(topic: str) -> str:
    """A slash parts nested categories. One that cannot, as at an end, is doubled."""
    if all(name and name == name.strip() for name in topic.split("/")):
        return topic
    return " " * topic.startswith("/") + topic.replace("/", "//") or "Default for ishspark"


_TEMPLATES.filters |= {"cloze": _cloze, "category": _category}


def qti(table: pa.Table) -> Written:
    items, content = items_in(table), io.BytesIO()
    with zipfile.ZipFile(content, "w") as package:

        def add(name: str, member: bytes) -> None:
            # A bare ZipInfo has a fixed date, so the same items give the same bytes.
            package.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)

        for number, item in enumerate(items, 1):
            item.underlines = False
            add(f"items/item-{number}.xml", _render("qti_item.xml", item=item))
        add("imsmanifest.xml", _render("qti_manifest.xml", items=items))
    return content.getvalue(), _losses(items) | {
        "lost the weights of their options, and score all or nothing": [
            item.id for item in items if item.details.scores
        ],
        "lost the wildcards in their answers, which now match a plain asterisk": [
            item.id for item in items if item.details.patterns
        ],
        "lost the choice of several answers in a gap, which is now a drop-down list": [
            item.id for item in items if any(gap.type.startswith("MR") for gap in item.gaps)
        ],
        "lost the tolerance of a number in a gap": [
            i.id for i in items if any(g.type == "NM" and ":" in "".join(g.answers) for g in i.gaps)
        ],
    }


def _render(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(values, LETTERS=LETTERS).encode()


def _losses(items: list[Item]) -> Losses:
    """What a user must know before importing the written items into a delivery system."""
    changed: Losses = {}
    for item in items:
        if item.given_kind not in ("", item.kind):
            was, now = (kind.replace("_", " ") for kind in (item.given_kind[:40], item.kind))
            cause = f"lost their kind, {was}, and its scoring, and became {now} items"
            changed.setdefault(cause, []).append(item.id)
        if item.details.unread:
            lost = re.sub(r"\bits\b", "their", item.details.unread[:80])
            changed.setdefault(f"lost {lost}", []).append(item.id)
    return changed | {
        "lost the layout of a formula, or an underline, which is now plain text": [
            item.id for item in items if item.lost_formulas
        ],
        "have options but no key, so set one before they are scored": [
            item.id for item in items if item.options and not item.keys
        ],
        "show pictures or recordings, which the file names but does not hold": [
            item.id for item in items if item.media
        ],
        "have control characters that XML cannot hold, written as U+FFFD": [
            item.id for item in items if NOT_XML.search(item.text)
        ],
    }
