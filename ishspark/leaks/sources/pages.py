"""The text of web pages, Word documents, PDFs and pictures. Errors name no file."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from ishspark.errors import InputError
from ishspark.formats import ocr
from ishspark.formats.markup import read_element, read_html
from ishspark.formats.pdf import SCAN_CHARACTERS, read_pdf
from ishspark.formats.xml import Element
from ishspark.leaks.sources.pieces import Document, Extracted, Unread

_EMPHASIS = frozenset(["b", "strong", "mark", "u"])
_BOLD_STYLE = re.compile(r"font-weight:\s*(?:bold|[6-9]00)", re.I)
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
"""Noncharacters, which stand around emphasis until its whole line is known."""
_STRESSED = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_LABELS = re.compile(rf"((?:^|(?<=\s)){_OPEN}?\(?[A-Ha-h1-9][.)]{_CLOSE}?\s+)")
_ADDRESS = re.compile(
    r"""<!--\s*saved from url=\(\d+\)(\S+)"""
    r"""|<link\b(?=[^<>]*\brel=["']?canonical)[^<>]*\bhref=["']?(https?:[^\s"'<>]+)""",
    re.I,
)


def web_page(markup: str) -> Document:
    address = _ADDRESS.search(markup, 0, 50_000)
    return Document(marked_text(markup), address[1] or address[2] if address else None)


def marked_text(markup: str) -> str:
    """The visible text. A line or an option in bold keeps `**` around it, as keys often show."""
    text = read_html(markup, _emphasis).text
    return re.sub(f"(?m)^.*{_OPEN}.*$", lambda line: _starred(line[0]), text)


def _emphasis(element: Element, name: str) -> str | None:
    classes = re.split(r"[\s_-]+", element.get("class", "").lower())
    stressed = name in _EMPHASIS or _BOLD_STYLE.search(element.get("style", ""))
    if not (stressed or "correct" in classes):
        return None
    inline = ("span", "i", "em", "sub", "sup", *_EMPHASIS)
    if not all(inner.tag in inline for inner in element.iterdescendants()):
        return None
    typed, text = "".join(element.itertext()), read_element(element).text
    spaced = " " * typed[:1].isspace(), " " * typed[-1:].isspace()
    return f"{spaced[0]}{_OPEN}{text}{_CLOSE}{spaced[1]}" if text else None


def _starred(line: str) -> str:
    """Emphasis may come in several runs, with or without the label, and options in one line."""
    parts = _LABELS.split(line)
    starred, is_open = [], False
    for label, part in zip(["", *parts[1::2]], parts[::2], strict=True):
        whole = _OPEN * is_open + label + part
        is_open = whole.rfind(_OPEN) > whole.rfind(_CLOSE)
        label, part = (each.replace(_OPEN, "").replace(_CLOSE, "") for each in (label, part))
        plain = "".join(filter(str.isalnum, _STRESSED.sub("", whole + _CLOSE * is_open)))
        if plain in ("", label.strip("(). ")) and any(map(str.isalnum, part)):
            part = part.replace(part.strip(), f"**{part.strip()}**")
        starred += [label, part]
    return "".join(starred)


def word_document(content: bytes, language: str) -> Extracted:
    import mammoth

    pictures: list[bytes] = []

    def keep(picture: Any) -> list[Any]:
        with suppress(Exception), picture.open() as file:  # a link to another file is not followed
            pictures.append(file.read())
        return []

    styles = "u => u\nhighlight => mark\ncomment-reference => sup"
    try:
        markup = mammoth.convert_to_html(
            io.BytesIO(content),
            style_map=styles,
            convert_image=keep,
            include_embedded_style_map=False,
            external_file_access=False,
        ).value
    except Exception:  # the library has no error of its own: damage can raise anything
        raise InputError("is a damaged Word document") from None
    texts = [marked_text(markup)]
    for number, picture in enumerate(dict.fromkeys(pictures), 1):
        try:
            texts += ocr.picture_file(picture, language)
        except InputError as error:
            # Drawings, which OCR never reads, matter only where they stand in place of text.
            if ocr.NEEDS_OCR in str(error) or len(texts[0]) < SCAN_CHARACTERS * len(pictures):
                yield Unread(f"has a picture, number {number}, that {error}")
    yield Document("\n\n".join(filter(None, texts)))


def pdf(content: bytes, language: str) -> Extracted:
    found = read_pdf(content, language, pictures=True)
    yield from (Unread(cause, page) for page, cause in found.unread)
    yield _paged([page.text for page in found.pages])


def picture(content: bytes, language: str) -> Extracted:
    pages = ocr.picture_file(content, language)
    yield _paged(pages) if len(pages) > 1 else Document(pages[0] + "\n")


def _paged(pages: Sequence[str]) -> Document:
    texts = [page + "\n" for page in pages]
    return Document("".join(texts), pages=[0, *accumulate(map(len, texts[:-1]))])
