"""The pages of a WARC file."""

import io
import re
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import replace
from typing import Any

from ishspark.leaks.sources.pieces import Extracted, Unread
from ishspark.leaks.sources.unread import RECORDING

Extract = Callable[[bytes, str], Extracted]
"""Reads a page's content, given a suffix for its type."""

_CONTENT = ("response", "resource", "conversion")
_DRESSING = ("text/css", "font/", "application/font", "application/warc", "text/dns", "image/svg")
"""Parts of a site that hold no prose."""


def captures(content: bytes, most_bytes: int, extract: Extract) -> Extracted:
    from warcio.archiveiterator import ArchiveIterator

    records = ArchiveIterator(io.BytesIO(content))
    while True:
        try:
            # The library prints the bytes around a fault, which may be item text.
            with redirect_stderr(io.StringIO()):
                record = next(records, None)
                found = [] if record is None else list(_read(record, most_bytes, extract))
        except Exception:  # damage raises errors of zlib, of the library, and plain ones
            yield Unread("is a damaged web archive; only its pages before the damage were scanned")
            return
        if record is None:
            break
        yield from found
    if records.err_count or not content.endswith(b"\r\n\r\n"):
        yield Unread("is a truncated or damaged web archive; what is left of it was scanned")


def _read(record: Any, most_bytes: int, extract: Extract) -> Extracted:
    stated = (record.http_headers or record.rec_headers).get_header("Content-Type")
    media_type = (stated or "").partition(";")[0].strip().lower()
    if record.rec_type not in _CONTENT or media_type.startswith(_DRESSING):
        return
    url = record.rec_headers.get_header("WARC-Target-URI")
    content = record.content_stream().read(most_bytes + 1)
    if len(content) > most_bytes:
        yield Unread(f"has a page past the limit of {most_bytes >> 20:,} MB", url=url)
        return
    if record.rec_headers.get_header("WARC-Truncated"):
        yield Unread("has a page that the crawler cut short; the rest was scanned", url=url)
    if media_type.startswith(("audio/", "video/")):
        yield Unread(RECORDING, url=url)
    elif content:
        for part in extract(content, "." + re.split("[/+]", media_type)[-1]):
            yield replace(part, url=url)
