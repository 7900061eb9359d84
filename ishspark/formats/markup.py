"""HTML and XHTML to clean text, with the pictures and recordings that it shows."""

import html
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field

from lxml import etree

from ishspark.errors import InputError
from ishspark.formats.mathml import grouped, linear, portable
from ishspark.formats.xml import Element, plain_name

BLANK = "_____"
VERBATIM = "verbatim"
"""The class of an element whose spaces count, as those of `pre` do."""

Replace = Callable[[Element, str], str | None]
"""Given an element and its plain name, the text that stands for it, or None to read it."""

_HIDDEN = frozenset(["script", "style", "template", "head", "param"])
_BLOCKS = frozenset(
    re.findall(
        r"\w+",
        """address article aside blockquote caption dd details div dl dt fieldset figcaption figure
        footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary
        table tr ul prompt""",
    )
)
_MEDIA = frozenset(["img", "audio", "video", "source", "embed", "iframe", "object"])
_MEDIA_LINK = re.compile(r"\.(png|jpe?g|gif|svg|webp|mp3|mp4|m4a|ogg|wav|webm)(\?.*)?$", re.I)
_TAG = re.compile(r"</[a-z][\w:]*\s*>|<(br|hr|img|p|li|div|span|!--)\b", re.I)
_LESS_THAN = re.compile(r"""<(?=[A-Za-z][^<>"']*<)""")
"""As in LaTeX's `x<y`. Taken for a tag, it would hide the text up to the end of the next."""
_MOST_PLACES = 20
_SPANS = ("sup", "sub", "u")

# Private marks, which no XML can hold. They keep their meaning until spaces are collapsed.
_BLOCK, _BREAK, _CELL = "\x01", "\x02", "\x03"
_KEPT = "\x04"
_KEPT_SPACE = re.compile(f"{_KEPT}([0-9a-f]*);")
_FORMULA = re.compile("\x05(\\d+);([^\x05\x06]*)\x06")
_ANY_MARK = re.compile("\x04[0-9a-f]*;|\x05\\d+;|[\x01-\x06]")
_MARKS = re.compile("[\x01-\x06]")


@dataclass
class Content:
    text: str
    media: list[str] = field(default_factory=list)
    """Addresses as the markup gives them."""
    caption: str = ""
    """What the pictures' `alt` attributes say."""
    formulas: dict[str, list[tuple[int, int, str]]] = field(default_factory=dict)
    """For each line that has any: where they start and end in it, and their markup."""
    places: list[tuple[str, str, str]] = field(default_factory=list)
    """A picture's address, and the text just before and just after it, as `around` gives them."""


def around(before: str, after: str) -> tuple[str, str]:
    """Enough of two texts, less their spaces, to find the place between them again."""
    before, after = ("".join(_ANY_MARK.sub("", text).split()) for text in (before, after))
    return before[-24:], after[:24]


def looks_like_html(text: str) -> bool:
    """Whether a text of no stated format has tags, and not just `a<b` or a tag's name."""
    return bool(re.search(r"</[a-z][\w:]*\s*>|<br\s*/?>|<img\s[^<>]*src", text, re.I))


def read_html(markup: str, replace: Replace | None = None) -> Content:
    if not _TAG.search(markup):
        return Content(_finish(_MARKS.sub("", html.unescape(markup))))
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    markup = _LESS_THAN.sub("&lt;", markup)
    root = etree.fromstring(markup.encode(errors="replace"), parser)
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise InputError("nests HTML elements past the limit")
    return Content("") if root is None else read_element(root, replace)


def read_element(root: Element, replace: Replace | None = None) -> Content:
    """What is inside an element."""
    texts: list[str] = []
    media: list[str] = []
    captions: list[str] = []
    scripts: list[int] = []
    exact: list[Element] = []
    formulas: list[str] = []
    pictures: list[tuple[str, int]] = []
    replaced = None

    def formula(text: str, markup: str) -> str:
        if scripts or not text or text != " ".join(text.split()) or _MARKS.search(text):
            return text
        formulas.append(markup)
        return f"\x05{len(formulas) - 1};{text}\x06"

    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        name = plain_name(element.tag)
        if event == "start":
            text = replace(element, name) if replace and element is not root else None
            if text is None and name == "br" and exact:
                text = _kept("\n")
            elif text is None:
                text = _stand_in(element, name, media, captions)
                if name == "img" and text == " ":
                    pictures += [(address, len(texts)) for address in media[-1:]]
                text = formula(text or "", portable(element)) if name == "math" else text
            if text is not None:
                walk.skip_subtree()
                texts.append(_BLOCK + text + _BLOCK if name in _BLOCKS else text)
                replaced = element
                continue
            if name in _BLOCKS:
                texts.append(_BLOCK)
            elif name in ("td", "th") and element.getprevious() is not None:
                texts.append(_CELL)
            elif name in _SPANS:
                scripts.append(len(texts))
            if name == "pre" or element.get("class") == VERBATIM:
                exact.append(element)
            text = element.text
            if name == "pre" and text:
                text = text.removeprefix("\n") if len(element) else text.strip("\n")
        else:
            if element is not replaced:
                if exact and exact[-1] is element:
                    exact.pop()
                if name in _BLOCKS:
                    texts.append(_BLOCK)
                elif name in _SPANS:
                    start = scripts.pop()
                    whole = "".join(texts[start:])
                    inner = whole.strip()
                    text = whole if name == "u" else _script(name, inner)
                    if name == "u" or text != inner:
                        text = formula(text, f"<{name}>{html.escape(inner)}</{name}>")
                    texts[start:] = [text]
            text = None if element is root else element.tail
        if text:
            texts.append(_kept(text) if exact else _MARKS.sub("", text))
    content = Content(_finish("".join(texts)), media, " ".join(" ".join(captions).split()))
    for address, at in pictures[:_MOST_PLACES]:
        content.places.append((address, *around("".join(texts[:at]), "".join(texts[at:]))))
    if formulas:
        content.text = "\n".join(_placed(x, formulas, content) for x in content.text.split("\n"))
    return content


def _placed(line: str, formulas: list[str], content: Content) -> str:
    """A line without the marks around its formulas, whose places go to the content."""
    plain, *parts = _FORMULA.split(line)
    places = []
    for index, text, after in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        places.append((len(plain), len(plain) + len(text), formulas[int(index)]))
        plain += text + after
    if places:
        content.formulas[plain] = places
    return plain


def _stand_in(element: Element, name: str, media: list[str], captions: list[str]) -> str | None:
    if name in _HIDDEN:
        return ""
    if name == "br":
        return _BREAK
    if name == "math":
        try:
            return linear(element)
        except RecursionError:
            raise InputError("nests MathML elements past the limit") from None
    if name == "img" and "equation_image" in element.get("class", ""):  # Canvas
        latex = element.get("data-equation-content") or element.get("alt", "")
        return latex.removeprefix("LaTeX:").strip()
    if name == "a" and _MEDIA_LINK.search(element.get("href", "")):
        media.append(element.get("href"))
    if name in _MEDIA:
        captions.append(element.get("alt", ""))
        sources = (found.get("src") or found.get("data") for found in element.iter())
        media += [source.strip() for source in sources if source and source.strip()]
        # Old libxml2 takes what follows an unclosed `embed` or `source` for its content.
        return None if name in ("embed", "source") else " "
    return None


def _script(name: str, text: str) -> str:
    if not text or (name == "sup" and text in ("st", "nd", "rd", "th", "®", "™", "°")):
        return text
    return ("^" if name == "sup" else "_") + grouped(text)


def _kept(text: str) -> str:
    spaces = re.sub(r"\s", lambda space: f"{_KEPT}{ord(space[0]):x};", _MARKS.sub("", text))
    return f"{_KEPT};{spaces}"


def _finish(text: str) -> str:
    text = " ".join(text.split())
    text = re.sub(f"[ {_BLOCK}]*{_CELL}[ {_BLOCK}]*", " | ", text) if _CELL in text else text
    # A run of breaks is one new line, or an empty line where it has two line breaks.
    text = re.sub(
        f" ?[{_BLOCK}{_BREAK}][ {_BLOCK}{_BREAK}]*",
        lambda run: "\n\n" if run[0].count(_BREAK) > 1 else "\n",
        text,
    )
    text = re.sub("  +", " ", text).strip()
    if _KEPT in text:
        return _KEPT_SPACE.sub(lambda space: space[1] and chr(int(space[1], 16)), text)
    return unicodedata.normalize("NFC", text)
