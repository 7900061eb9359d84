import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from ishspark.formats import ocr
from ishspark.formats.pdf import read_pdf

QUESTION = "Which insect transmits malaria to humans?"
needs_ocr = pytest.mark.skipif(not ocr.installed_languages(), reason="needs Tesseract")


def pdf_of(rows, picture=None):
    """Each row is drawn from left to right, as pairs of a place and a text."""
    canvas = Canvas(file := io.BytesIO())
    canvas.setFontSize(10)
    for number, row in enumerate(rows):
        for left, text in row:
            canvas.drawString(left, 800 - 14 * number, text)
    if picture:
        canvas.drawImage(ImageReader(picture), 40, 100, 450, 50)
    canvas.save()
    return file.getvalue()


def picture_of(text):
    picture = Image.new("L", (900, 100), 255)
    ImageDraw.Draw(picture).text((20, 30), text, fill=60, font_size=36)
    return picture


@pytest.mark.parametrize("lefts", [(40, 310), (30, 215, 400)])
def test_columns_that_were_drawn_row_by_row_are_read_in_turn_under_their_title(lefts):
    title = "A title that is long enough to span every one of the columns that stand on this page"
    columns = [[f"words that run on in line {n} at {left}" for n in range(8)] for left in lefts]
    rows = [list(zip(lefts, row, strict=True)) for row in zip(*columns, strict=True)]
    [page] = read_pdf(pdf_of([[(90, title)], *rows]), "en").pages
    assert page.text.split("\n") == [title, *(line for column in columns for line in column)]


def test_numbers_in_the_margin_options_in_a_grid_and_tables_stay_in_their_rows():
    item = [[(40, "1."), (75, QUESTION)], [(75, "A) louse"), (330, "B) sand fly")]]
    for rows in (item * 6, [[(40, QUESTION), (330, "the mosquito")]] * 12):
        [page] = read_pdf(pdf_of(rows), "en").pages
        assert page.text.split("\n") == [" ".join(text for _, text in row) for row in rows]


def test_a_hyphen_keeps_its_line_break():
    rows = [[(40, "light drives photo-")], [(40, "synthesis in leaves")]]
    assert read_pdf(pdf_of(rows), "en").pages[0].text == "light drives photo-\nsynthesis in leaves"


@needs_ocr
def test_a_picture_beside_text_is_read_or_else_named(monkeypatch):
    content = pdf_of([[(40, "Some notes on the March sitting.")]] * 9, picture_of(QUESTION))
    assert read_pdf(content, "en", pictures=True).pages[0].text.endswith(QUESTION)
    monkeypatch.setattr(ocr, "installed_languages", lambda: None)
    [(page, cause)] = read_pdf(content, "en", pictures=True).unread
    assert (page, cause.split(":")[0]) == (1, "has a picture that needs OCR")


@needs_ocr
def test_a_scan_of_16_bits_is_read():
    deep = Image.fromarray(np.asarray(picture_of(QUESTION)).astype(np.uint16) * 257)
    deep.save(file := io.BytesIO(), "TIFF")
    assert ocr.picture_file(file.getvalue(), "en") == [QUESTION]
