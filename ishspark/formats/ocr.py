"""The text of screenshots, photographs and scans, read by Tesseract on this machine."""

import io
import math
import os
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from ishspark.errors import InputError

NO_TEXT = "holds no text that OCR could read"
INSTALL = (
    'in the checkout, run pip install ".[ocr]", and install Tesseract '
    "(apt install tesseract-ocr, or brew install tesseract)"
)
NEEDS_OCR = "needs OCR"
MAX_PIXELS = 50_000_000
SCAN_DPI = 200
SCAN_PIXELS = 12_000_000
SMALLEST_SIDE = 24
"""An icon or a rule holds no question."""
NARROW = 900
"""A narrower picture is enlarged, since Tesseract reads small type poorly."""
SECONDS = 300
_TOO_LARGE = f"is larger than the limit of {MAX_PIXELS:,} pixels"

_CODES = """
    ar ara ca cat cs ces da dan de deu el ell en eng es spa fi fin fr fra hi hin hu hun id ind
    it ita ja jpn nl nld no nor pl pol pt por ro ron ru rus sv swe tr tur zh chi_sim other eng
""".split()  # noqa: SIM905
LANGUAGES = dict(zip(_CODES[::2], _CODES[1::2], strict=True))


def picture_file(content: bytes, language: str) -> list[str]:
    """The text of each page, since a TIFF may have several."""
    _check(language)
    from PIL import Image, ImageOps, ImageSequence

    try:
        with Image.open(io.BytesIO(content)) as file:
            texts = []
            for frame in ImageSequence.Iterator(file) if file.format == "TIFF" else [file]:
                if frame.width * frame.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                texts.append(_read(ImageOps.exif_transpose(frame), language))
    except Image.DecompressionBombError:
        raise InputError(_TOO_LARGE) from None
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError):
        raise InputError("is damaged, or a kind of picture that we do not read") from None
    return texts


def embedded_picture(picture: Any, language: str) -> str:
    """Of a PDF."""
    _check(language)
    if math.prod(picture.get_px_size()) > MAX_PIXELS:
        raise InputError(_TOO_LARGE)
    return _read(picture.get_bitmap(render=True).to_pil(), language)


def scanned_page(page: Any, stamp: str, language: str) -> str:
    """Of a PDF. `stamp` is the little that it has as text."""
    _check(language)
    scale = min(SCAN_DPI / 72, (SCAN_PIXELS / (page.get_width() * page.get_height())) ** 0.5)
    text = _read(page.render(scale=scale, grayscale=True).to_pil(), language)
    if len(text.split()) <= len(stamp.split()):
        raise InputError(NO_TEXT)
    return text


@cache
def installed_languages() -> list[str] | None:
    if not (find_spec("pytesseract") and find_spec("PIL")):
        return None
    import pytesseract

    try:
        return list(pytesseract.get_languages())
    except pytesseract.TesseractNotFoundError:
        return None


def _check(language: str) -> None:
    if (installed := installed_languages()) is None:
        raise InputError(f"{NEEDS_OCR}: {INSTALL}")
    if (code := LANGUAGES[language]) not in installed:
        raise InputError(
            f"{NEEDS_OCR} in its language: apt install tesseract-ocr-{code.replace('_', '-')}, "
            "or brew install tesseract-lang"
        )


def _read(picture: Any, language: str) -> str:
    import pytesseract

    if min(picture.size) < SMALLEST_SIDE:
        return ""
    os.environ.setdefault("OMP_THREAD_LIMIT", "1")  # every engine runs one task on each core
    try:
        text = pytesseract.image_to_string(_ink(picture), LANGUAGES[language], timeout=SECONDS)
    except RuntimeError:  # Tesseract failed, or ran out of time
        raise InputError("could not be read by OCR") from None
    return str(text).strip()


def _ink(picture: Any) -> Any:
    """Dark letters on white, whatever the ground: a dark theme, coloured bubbles, uneven light."""
    from PIL import Image, ImageChops, ImageFilter, ImageOps

    if picture.mode.startswith(("I", "F")):  # Pillow would clip 16 bits to 8, leaving all white
        shades = np.asarray(picture, np.float32)
        picture = Image.fromarray((255 * shades / max(shades.max(), 1e-9)).clip(0).astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    grey = picture.convert("L")
    if grey.width < NARROW and grey.width * grey.height < SCAN_PIXELS / 4:
        grey = grey.resize((2 * grey.width, 2 * grey.height), Image.Resampling.BICUBIC)
    # The ground is the commonest shade nearby. A median keeps the edges of bubbles.
    small = grey.resize((grey.width // 6, grey.height // 6), Image.Resampling.NEAREST)
    ground = small.filter(ImageFilter.MedianFilter(9)).resize(grey.size, Image.Resampling.NEAREST)
    ink = ImageOps.invert(ImageOps.autocontrast(ImageChops.difference(grey, ground)))
    ink.format = "BMP"  # how it is handed over; the default is slow to compress
    return ink
