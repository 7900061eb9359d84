"""Bytes to text."""

import codecs
from contextlib import suppress

from ishspark.errors import InputError

_ENCODINGS = [
    *("utf_8", "cp1252", "utf_16", "utf_32", "utf_16_le", "utf_16_be"),
    *("cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949"),
]
_USUAL = {"utf_8": 0, "cp1252": 1}
"""A few accents fit many encodings about as well, so these win whenever they fit."""


def decode(content: bytes, encoding: str | None = None) -> str:
    """The text of a file, without its byte order mark. The error names no file."""
    return decode_naming(content, encoding)[0]


def decode_naming(content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The same, with the encoding that it was read in."""
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, UnicodeError):
            raise InputError(f"is not text in the encoding {encoding}") from None
    # The library may pass over UTF-8 in a short text. NULs are more likely UTF-16.
    if content.startswith(codecs.BOM_UTF8) or b"\0" not in content:
        with suppress(UnicodeError):
            return content.decode("utf-8-sig"), "utf_8"
    from charset_normalizer import from_bytes

    matches = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    )
    if not matches:
        raise InputError("is not text in a known encoding; save it as UTF-8, or give --encoding")
    match = min(matches, key=lambda match: _USUAL.get(match.encoding, len(_USUAL)))
    return str(match), match.encoding
