"""Items drawn as phone screenshots and as scanned pages, and found through OCR.

python -m benchmarks.leak_pictures
"""

import io
import random
import textwrap
from importlib.resources import files

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from benchmarks.leak_baselines import Nearest
from benchmarks.leak_scanning import Bank, bank_with, documents_of
from fitting.leaks.cases import half_of, is_same

SCREENSHOTS, PAGES, ON_A_PAGE = 40, 8, 5
THEMES = [
    ("white", "white", "black"), ("#efe7dd", "#d9fdd3", "#111b21"), ("white", "#0a84ff", "white"),
    ("#0b141a", "#005c4b", "#e9edef"), ("#313338", "#313338", "#dbdee1"),
]  # fmt: skip
"""The colours of the ground, the bubble and the letters."""


def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(files("reportlab") / "fonts" / "Vera.ttf"), size)


def lines_of(item: dict, width: int) -> list[str]:
    options = (f"{chr(65 + place)}. {text}" for place, text in enumerate(item["options"]))
    return [line for text in [item["stem"], *options] for line in textwrap.wrap(text, width)]


def screenshot(lines: list[str], theme: tuple[str, str, str], width: int = 1080) -> bytes:
    """A chat's bubble under a status bar, as a JPEG that a messenger has shrunk to `width`."""
    ground, bubble, ink = theme
    height = 58 * len(lines)
    picture = Image.new("RGB", (1080, height + 500), ground)
    draw = ImageDraw.Draw(picture)
    draw.text((40, 20), "9:41\n< Study group", "gray", font(40), spacing=50)
    draw.rounded_rectangle((40, 240, 1020, height + 340), 36, bubble)
    for number, line in enumerate(lines):
        draw.text((70, 270 + 58 * number), line, ink, font(42))
    draw.text((900, height + 295), "14:05", "gray", font(28))
    file = io.BytesIO()
    picture.resize((width, picture.height * width // 1080)).save(file, "JPEG", quality=60)
    return file.getvalue()


def scanned(lines: list[str], rng: random.Random) -> bytes:
    """A PDF of one A4 page at 150 dots an inch: askew, blurred, grainy, and darker at one side."""
    page = Image.new("L", (1240, max(1754, 28 * len(lines) + 200)), 245)
    ImageDraw.Draw(page).multiline_text((100, 100), "\n".join(lines), 30, font(21), spacing=8)
    page = page.rotate(rng.uniform(-1.5, 1.5), Image.Resampling.BICUBIC, fillcolor=245)
    shades = np.asarray(page.filter(ImageFilter.GaussianBlur(0.6))) * np.linspace(0.75, 1, 1240)
    shades += np.random.default_rng(rng.getrandbits(32)).normal(0, 8, shades.shape)
    file = io.BytesIO()
    Image.fromarray(shades.clip(0, 255).astype(np.uint8)).save(file, "PDF", resolution=150)
    return file.getvalue()


def main() -> None:
    rng, items = random.Random(1000), bank_with([])
    pool = [item for item in items if half_of(item["id"]) == "test" and len(item["stem"]) < 700]
    shots = {f"{n}.jpg": [item] for n, item in enumerate(rng.sample(pool, SCREENSHOTS))}
    pages = {f"{n}.pdf": rng.sample(pool, ON_A_PAGE) for n in range(PAGES)}
    drawn = {
        name: screenshot(lines_of(item, 38), THEMES[n % len(THEMES)], rng.choice([590, 720, 1080]))
        for n, (name, [item]) in enumerate(shots.items())
    }
    for name, shown in pages.items():
        drawn[name] = scanned([line for item in shown for line in [*lines_of(item, 88), ""]], rng)
    documents, bank, nearest = documents_of(drawn), Bank(items), Nearest(items)
    ours = [(row["source"], bank.items[row["id"]]) for row in bank.scan(documents)]
    paragraphs = [(name, part) for name, one in documents for part in one.text.split("\n\n")]
    first = nearest([part for _, part in paragraphs], 1)[0]
    theirs = [(name, item) for (name, _), [item] in zip(paragraphs, first, strict=True)]
    for kind, sources in {"screenshots": shots, "scanned pages": pages}.items():
        planted = [(name, item) for name, shown in sources.items() for item in shown]
        for method, named in {"ishspark": ours, "TF-IDF on our OCR": theirs}.items():
            named = [(name, item) for name, item in named if name in sources]
            same = np.array([[a == b and is_same(x, y) for a, x in named] for b, y in planted])
            recall, precision = same.any(axis=1).mean(), same.any(axis=0).mean()
            print(
                f"{len(planted)} in {kind}, {method}: found {recall:.1%}, precision {precision:.1%}"
            )


if __name__ == "__main__":
    main()
