"""What a reader noted of an item for its export. It comes back from a table, so it is checked."""

import html
import re

from markupsafe import Markup
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from ishspark.errors import InputError
from ishspark.formats.markup import read_html
from ishspark.formats.mathml import portable
from ishspark.formats.xml import parse_xml


class Gap(BaseModel):
    answers: list[str]
    choices: list[str]
    type: str = Field("", pattern="^(SAC?|NM|MC[VH]?S?|MRH?S?)$")
    """Moodle's name: a short answer (in which case counts), a number, a choice or several."""


class Details(BaseModel):
    of: str = ""
    formulas: dict[str, list[tuple[int, int, str]]] = {}
    pictures: list[tuple[str, str, str]] = []
    single: bool | None = None
    scores: list[FiniteFloat] = []
    numbers: list[tuple[FiniteFloat, FiniteFloat]] = []
    patterns: list[str] = []
    case_sensitive: bool = False
    pairs: list[tuple[str, str]] = []
    order: list[str] = []
    gaps: list[Gap] = []
    unread: str = ""


NO_DETAILS = Details()


def details_in(cell: str | None, digest: str) -> Details:
    try:
        details = Details.model_validate_json(cell) if cell else NO_DETAILS
    except ValidationError:
        return Details(unread="its details, which cannot be read")
    if details.of in ("", digest):
        return details
    scoring = details.model_fields_set - {"of", "formulas", "pictures"}
    unread = "its scoring rules, as its answers were edited" if scoring else ""
    return Details(formulas=details.formulas, pictures=details.pictures, unread=unread)


def underlines(cell: str | None) -> str:
    """Where the underlines of an item stand, and what they say. Empty if it has none."""
    formulas = details_in(cell, "").formulas if cell and "<u>" in cell else {}
    return " ".join(
        f"{len(line[:start].split())}{markup.casefold()}"
        for line in sorted(formulas)
        for start, _, markup in formulas[line]
        if markup.startswith("<u>")
    )


def formula(markup: str, text: str) -> Markup | None:
    """Markup that is built anew from harmless parts, if it reads as the text."""
    try:
        if found := re.fullmatch(r"<(sup|sub|u)>([^<>]*)</\1>", markup):
            safe = f"<{found[1]}>{html.escape(html.unescape(found[2]))}</{found[1]}>"
        else:
            safe = portable(parse_xml(markup.encode(errors="replace")))
        return Markup(safe) if safe and read_html(safe).text == text else None
    except InputError:
        return None
