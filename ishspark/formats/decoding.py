"""Bytes to text."""

import chardet

from ishspark.errors import InputError


def decode(content: bytes, encoding: str | None = None) -> str:
    """The text of a file, without its byte order mark. The error names no file."""
    return decode_naming(content, encoding)[0]


def decode_naming(content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The same, with the encoding that it was read in."""
    name = (
        encoding
        or chardet.detect(
            content,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            max_bytes=len(content) + 1,
            prefer_superset=True,
        )["encoding"]
    )
    if not name:
        raise InputError("is in no format that we read; if it is text, give --encoding")
    try:
        return content.decode(name).removeprefix("\ufeff"), name
    except (LookupError, UnicodeError):
        raise InputError(f"is not text in the encoding {name}") from None
