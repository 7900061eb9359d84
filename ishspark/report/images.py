"""A picture drawn anew for a page, and whether two are the same but for their size."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from lxml import etree
from numpy.typing import NDArray

WIDEST = 720
SIDE = 48
"""Pictures are compared in grey, on so many cells a side."""
MOST_APART = 20
"""Of 255, in any one cell. Resizing and JPEG stay below it; a changed label mostly does not."""
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_SVG = "{http://www.w3.org/2000/svg}"
_DRAWING = {
    _SVG + name
    for name in """svg g defs use symbol path rect circle ellipse line polyline polygon text tspan
    marker clipPath mask pattern linearGradient radialGradient stop style""".split()  # noqa: SIM905
}
_LONGEST_SVG = 300_000


class Drawn(NamedTuple):
    address: str
    """A `data:` URI."""
    look: NDArray[np.uint8] | None
    shape: float = 1
    """Its width over its height."""


def _opened(content: bytes) -> Any:
    """On white and upright, or None if it is no picture that can be read safely."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            picture = Image.open(io.BytesIO(content), formats=_FORMATS)
        picture.draft(None, (WIDEST, WIDEST))
        upright = ImageOps.exif_transpose(picture).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Warning, Image.DecompressionBombError):
        return None
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")


def _look(picture: Any) -> tuple[NDArray[np.uint8], float]:
    from PIL import Image

    grey = picture.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    return np.asarray(grey).ravel(), picture.width / picture.height


@lru_cache(200)
def drawn(content: bytes) -> Drawn | None:
    """Only pixels or plain shapes reach a page, never the file itself."""
    if (picture := _opened(content)) is None:
        shapes = _plain_svg(content)
        return Drawn(_data_uri("svg+xml", shapes), None) if shapes else None
    look, shape = _look(picture)
    picture.thumbnail((WIDEST, WIDEST))
    picture.save(written := io.BytesIO(), "WEBP", quality=75, method=1)
    return Drawn(_data_uri("webp", written.getvalue()), look, shape)


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _plain_svg(content: bytes) -> bytes | None:
    if len(content) > _LONGEST_SVG:
        return None
    try:
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError:
        return None
    if root.tag != _SVG + "svg":
        return None
    for element in list(root.iter()):
        if element.tag not in _DRAWING or "@import" in (element.text or ""):
            element.getparent().remove(element)
            continue
        for name, value in element.items():
            if name.lower().startswith("on") or (name.endswith("href") and value[:1] != "#"):
                del element.attrib[name]
    return bytes(etree.tostring(root))


def are_alike(a: Drawn, b: Drawn) -> bool:
    if a.look is None or b.look is None:
        return a.address == b.address
    is_same_shape = abs(a.shape / b.shape - 1) < 0.03
    return is_same_shape and int(abs(a.look.astype(int) - b.look).max()) <= MOST_APART


def alike_pairs(contents: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    """The places of pictures that are alike."""
    from scipy.spatial import KDTree

    opened = enumerate(map(_opened, contents))
    found = [(place, Drawn("", *_look(each))) for place, each in opened if each is not None]
    looks: Sequence[Any] = [each.look for _, each in found]
    if looks[1:]:
        # The means of blocks of cells differ by far less than single cells do.
        means = np.reshape(looks, (-1, 4, SIDE // 4, 4, SIDE // 4)).mean(axis=(2, 4))
        for a, b in KDTree(means.reshape(-1, 16)).query_pairs(MOST_APART / 5, p=np.inf):
            if are_alike(found[a][1], found[b][1]):
                yield found[a][0], found[b][0]
