"""The text of a PDF in reading order. PDFium gives the words and their places. Errors name no file.

The layout analysis of pdfminer.six and of pdf_oxide tears a question's number from its stem, so
words keep the order in which they were drawn unless the page is plainly set in columns.
"""

import hashlib
import io
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from ctypes import byref, c_int, c_uint, create_string_buffer
from functools import lru_cache
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
from pypdfium2 import raw

from ishspark.errors import InputError
from ishspark.formats import ocr
from ishspark.text.english import word_counts

SCAN_CHARACTERS = 200
"""A page that is mostly picture and has less text, such as a stamp, counts as a scan."""
SCAN_SHARE = 0.3
PICTURE_POINTS = 100, 20
"""The least width and height of a picture that could hold a question."""
ICON_POINTS = 16
COLUMN_LINES = 5
COLUMN_WIDTH = 9
"""In heights of a line. Labels and the cells of a table are narrower."""
LIGATURES = ("fi", "fl", "ff", "ffi", "ffl", "ti", "tt", "ft")
LOST = "\ufffd"

_WORD = re.compile(r"[^\s\x02]+\x02?")

Box = tuple[float, float, float, float]


class Line(NamedTuple):
    """A printed line, or a part of one. Its edges are in points from the page's bottom left."""

    text: str
    marks: tuple[frozenset[str], ...]
    """For each of its words: bold, coloured or highlighted."""
    left: float
    right: float
    bottom: float
    top: float
    number: int
    """In the order of drawing."""


class Figure(NamedTuple):
    """A picture on a page, with its right edge and the height of its middle."""

    content: bytes
    right: float
    middle: float


class Page(NamedTuple):
    lines: list[Line]
    """In reading order. A scan has none."""
    recognised: str = ""
    """What OCR read, in a scan or in the page's pictures."""
    figures: Sequence[Figure] = ()

    @property
    def text(self) -> str:
        return "\n".join([*(line.text for line in self.lines), "", self.recognised]).strip()


class Pdf(NamedTuple):
    pages: list[Page]
    unread: list[tuple[int | None, str]]
    """A page's number, or None for the whole file, and why it was not read in full."""


def read_pdf(content: bytes, language: str, pictures: bool = False, figures: bool = False) -> Pdf:
    """OCR reads scanned pages, and if asked the `pictures` on others.

    `figures` keeps those pictures, and the colours of the text.
    """
    try:
        book = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        locked = getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        if locked:
            raise InputError("is encrypted; save it without a password") from None
        raise InputError("is a damaged or truncated PDF") from None
    found, seen = Pdf([], []), set[bytes]()
    if b"%%EOF" not in content.rstrip(b"\0 \r\n")[-1024:]:
        found.unread.append((None, "is a truncated PDF; only what is left of it was read"))
    for number in range(len(book)):
        lines, recognised, kept, cause = [], [], [], "is a scan that"
        try:
            page = book[number]
            highlights = list(_highlights(page)) if figures else None
            lines = _lines(in_reading_order(list(_runs(page.get_textpage(), highlights))))
            if _is_scan(page, text := Page(lines).text):
                lines, recognised = [], [ocr.scanned_page(page, text, language)]
            elif pictures:
                cause = "has a picture that"
                for picture in _pictures(page, lines, seen):
                    recognised.append(ocr.embedded_picture(picture, language))
            elif figures:
                kept = list(_figures(page))
            page.close()
        except InputError as error:
            found.unread.append((number + 1, f"{cause} {error}"))
        except pypdfium2.PdfiumError:
            found.unread.append((number + 1, "has a damaged page"))
        found.pages.append(Page(lines, "\n\n".join(recognised), kept))
    book.close()
    return found


def _highlights(page: Any) -> Iterator[Box]:
    """A reader's highlights, and the coloured boxes that Word draws for its own."""
    box = raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        note = raw.FPDFPage_GetAnnot(page.raw, index)
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_HIGHLIGHT:
            raw.FPDFAnnot_GetRect(note, byref(box))
            yield box.left, min(box.bottom, box.top), box.right, max(box.bottom, box.top)
        raw.FPDFPage_CloseAnnot(note)
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        raw.FPDFPath_GetDrawMode(path.raw, byref(fills := c_int()), byref(c_int()))
        left, bottom, right, top = path.get_bounds()
        if fills.value and top - bottom < 40 and _colour(raw.FPDFPageObj_GetFillColor, path.raw):
            yield left, bottom, right, top


def _colour(get: Any, *of: Any) -> str:
    """As in `FF0000`, or nothing for a grey."""
    parts = [c_uint() for _ in range(4)]
    get(*of, *map(byref, parts))
    levels = [part.value for part in parts[:3]]
    return bytes(levels).hex().upper() if max(levels) - min(levels) > 50 else ""


def _runs(page: Any, highlights: Sequence[Box] | None) -> Iterator[Line]:
    """Lines, cut at each wide gap. Colours are looked at only beside `highlights`."""
    handle, box, font = page.raw, raw.FS_RECTF(), create_string_buffer(128)
    codes = (raw.FPDFText_GetUnicode(handle, at) for at in range(page.count_chars()))
    text = "".join(chr(code if code < 0x110000 else 0xFFFD) for code in codes)
    run: list[Line] = []
    number = end = 0
    for word in _WORD.finditer(text):
        # PDFium writes U+0002 for a hyphen at the end of a line, and no line break.
        number += "\n" in text[end : word.start()] or text[end - 1] == "\x02"
        end = word.end()
        raw.FPDFText_GetLooseCharBox(handle, word.start(), byref(box))
        left, bottom, top = box.left, box.bottom, box.top
        raw.FPDFText_GetLooseCharBox(handle, end - 1, byref(box))
        raw.FPDFText_GetFontInfo(handle, end - 1, font, len(font), None)
        if run and (run[-1].number != number or left - run[-1].right > top - bottom):
            yield _joined(run)
            run = []
        marks = ["bold"] * (b"bold" in font.value.lower())
        if highlights is not None:
            x, y = (left + box.right) / 2, (bottom + top) / 2
            marks += ["highlighted"] * any(a < x < c and b < y < d for a, b, c, d in highlights)
            if colour := _colour(raw.FPDFText_GetFillColor, handle, end - 1):
                marks += ["coloured", f"coloured {colour}"]
        run.append(Line(word[0], (frozenset(marks),), left, box.right, bottom, top, number))
    yield from [_joined(run)] if run else []


def _joined(parts: Iterable[Line]) -> Line:
    texts, marks, left, right, bottom, top, number = zip(*parts, strict=True)
    edges = min(left), max(right), min(bottom), max(top)
    return Line(" ".join(texts), tuple(chain(*marks)), *edges, number[0])


def in_reading_order(runs: Sequence[Line]) -> list[list[Line]]:
    """The page's columns in turn. A title that spans them parts those above from those below."""
    if len(runs) < 2 * COLUMN_LINES:
        return [list(runs)]
    left, right = np.array([(run.left, run.right) for run in runs]).T
    places = left.min() + (right.max() - left.min()) * np.linspace(0.3, 0.7, 81)
    crossings = ((left < places[:, None]) & (places[:, None] < right)).sum(axis=1)
    gutter = places[(crossings + 0.01 * abs(np.arange(81) - 40)).argmin()]
    titles = sorted(-run.bottom for run in runs if run.left < gutter < run.right)

    def band(run: Line) -> int:
        spans = run.left < gutter < run.right
        return 2 * bisect_left(titles, -run.bottom) + spans

    bands = [list(each) for _, each in groupby(sorted(runs, key=band), band)]
    sides = [
        ([run for run in each if run.right <= gutter], [run for run in each if run.right > gutter])
        for each in bands
    ]
    if not any(_are_columns(*each) for each in sides):
        return [list(runs)]
    columns = []
    for whole, (one, other) in zip(bands, sides, strict=True):
        is_split = _are_columns(one, other)
        columns += in_reading_order(one) + in_reading_order(other) if is_split else [whole]
    return columns


def _are_columns(one: Sequence[Line], other: Sequence[Line]) -> bool:
    """Both hold wrapped text, which options in a grid and the answers in a table are not."""
    if min(len(one), len(other)) < COLUMN_LINES:
        return False
    widths = [np.array([run.right - run.left for run in side]) for side in (one, other)]
    height = np.median([run.top - run.bottom for run in one])
    full = max(0.7 * max(each.max() for each in widths), COLUMN_WIDTH * height)
    goes_on = any(run.text[0].islower() and run.text[1:2].isalpha() for run in other)
    is_cased = any(run.text.lower() != run.text.upper() for run in other)
    return (goes_on or not is_cased) and all((each >= full).mean() >= 0.1 for each in widths)


def _lines(columns: Sequence[Sequence[Line]]) -> list[Line]:
    lines = (_joined(runs) for each in columns for _, runs in groupby(each, lambda r: r.number))
    return [line._replace(text=_mended(line.text)) for line in lines]


def _mended(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = text.replace("\x02", "-").replace("\0", LOST)
    return (
        re.sub(f"[A-Za-z{LOST}]+", lambda w: _with_ligatures(w[0]), text) if LOST in text else text
    )


@lru_cache(10_000)
def _with_ligatures(word: str) -> str:
    """A glyph with no text behind it, inside a word, is the ligature that best makes a word."""
    if LOST not in word or not re.search("[a-z]", word):
        return word
    counts, after = word_counts(), word.partition(LOST)[2][:2]

    def likelihood(letters: str) -> tuple[int, int]:
        whole = counts.get(word.replace(LOST, letters).lower(), 0)
        return whole, sum(letters + after in known for known in counts)

    best = max(LIGATURES, key=likelihood)
    # A short unknown word is rather a unit that has lost its μ.
    return word.replace(LOST, best) if likelihood(best)[0] or len(word) > 3 else word


def _is_scan(page: Any, text: str) -> bool:
    if len(text) >= SCAN_CHARACTERS:
        return False
    drawn = list(page.get_objects())
    if not any(map(str.isalnum, text)):
        # Letters may also have been turned into outlines. A rule or a frame is no text.
        return len(drawn) > 20 or any(each.type != raw.FPDF_PAGEOBJ_PATH for each in drawn)
    boxes = [each.get_bounds() for each in drawn if each.type == raw.FPDF_PAGEOBJ_IMAGE]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area >= SCAN_SHARE * page.get_width() * page.get_height())


def _figures(page: Any) -> Iterator[Figure]:
    """Not icons, and not the page's background."""
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        if min(right - left, top - bottom) > ICON_POINTS and top - bottom < 0.9 * page.get_height():
            picture.extract(content := io.BytesIO())
            yield Figure(content.getvalue(), right, (top + bottom) / 2)


def _pictures(page: Any, runs: Sequence[Line], seen: set[bytes]) -> Iterator[Any]:
    """Each once. One with text over it is a background, or a scan that has been read."""
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        is_small = right - left < PICTURE_POINTS[0] or top - bottom < PICTURE_POINTS[1]
        over = (r for r in runs if left <= r.left <= right and bottom <= r.bottom <= top)
        if (is_small and not picture.level) or sum(len(r.text) for r in over) >= SCAN_CHARACTERS:
            continue
        if (digest := hashlib.sha256(picture.get_data()).digest()) not in seen:
            seen.add(digest)
            yield picture
