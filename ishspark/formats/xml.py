"""XML that is safe to parse, and one spelling for the names of its dialects."""

import codecs
import re
from functools import lru_cache
from typing import TypeAlias

from lxml import etree

from ishspark.errors import InputError

MAX_DEPTH = 200
MAX_TAGS = 20_000_000

Element: TypeAlias = etree._Element

_TOO_DEEP = etree.XPath(f"boolean({'/*' * (MAX_DEPTH + 1)})")
_DEPTH_CAUSE = f"nests elements more than {MAX_DEPTH} deep, which is the limit"


def parse_xml(content: bytes, encoding: str | None = None) -> Element:
    """The root, without comments, with plain names for tags and, beside their own, for attributes.

    Nothing outside the document is loaded. The error names no file.
    """
    if len(content) > MAX_TAGS and content.count(b"<") > MAX_TAGS:
        raise InputError(f"has more than {MAX_TAGS:,} XML tags, which is the limit; split it")
    try:
        # `huge_tree` admits large embedded pictures; libxml2 still bounds entity expansion.
        parser = etree.XMLParser(
            resolve_entities="internal",
            no_network=True,
            huge_tree=True,
            remove_comments=True,
            remove_pis=True,
            collect_ids=False,
            encoding=encoding,
        )
        root = etree.fromstring(content.removeprefix(codecs.BOM_UTF8).lstrip(), parser)
    except LookupError:
        raise InputError(f"is not text in the encoding {encoding}") from None
    except etree.XMLSyntaxError as error:
        raise InputError(_cause(error)) from None
    if _TOO_DEEP(root):
        raise InputError(_DEPTH_CAUSE)
    for element in root.iter("*"):
        element.tag = plain_name(element.tag)
        for name, value in element.items():
            element.set(plain_name(name), value.strip())
    return root


def _cause(error: etree.XMLSyntaxError) -> str:
    message = error.msg or ""
    if "Excessive depth" in message:
        return _DEPTH_CAUSE
    if "amplification" in message or "entity loop" in message.lower():
        return "has XML entities that expand past the limit"
    # libxml2 puts an excerpt of the document on a second line.
    cause = message.partition("\n")[0].partition(", line ")[0]
    if error.code == etree.ErrorTypes.ERR_INVALID_ENCODING:
        cause = "it is not in the encoding that it declares; give --encoding"
    elif "Entity" in cause:
        cause += " (entities from outside the file are never loaded)"
    return f"is not well-formed XML in line {error.lineno}: {cause}"


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """`simplechoice` for both `simpleChoice` and `qti-simple-choice`, in any namespace."""
    return re.sub(r"^(.*[}:])?(qti-(?=[a-z]))?|-", "", str(name).lower())


def text_at(element: Element, path: str = ".") -> str:
    """The text of the first element at a path, or the empty text."""
    return element.findtext(path, "").strip()
