"""The hash by which a decision knows what was judged.

Users store it in verdict files and workspaces, so a change to it needs a new version.
"""

import json
import unicodedata
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any

import pyarrow as pa

from ishspark.formats.cells import text_of
from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.formats.keys import positions_of

VERSION = "h1"
"""Starts each hash. The letter also keeps a spreadsheet from reading it as a number."""
COLUMNS = ("passage", "stem", "options", "key", ANSWER_TEXT, "media")


def content_hashes(items: pa.Table) -> list[str]:
    """For items as they are read."""
    texts = items.select([name for name in COLUMNS if name in items.column_names])
    return [content_hash(row) for batch in texts.to_batches(10_000) for row in batch.to_pylist()]


def content_hash(item: Mapping[str, Any]) -> str:
    """It covers the `COLUMNS`, but not spacing or the order of options."""
    options, keyed = list(enumerate(item["options"] or ())), positions_of(item["key"]) or ()
    keys = [option for place, option in options if place in keyed]
    if not options and (answer := text_of(item.get(ANSWER_TEXT))):
        keys = [answer]
    wrong = [option for place, option in options if place not in keyed and option]
    parts = [[item["passage"] or ""], [item["stem"]], keys, wrong, item["media"] or []]
    return VERSION + blake2b(json.dumps([*map(_tidy, parts)]).encode(), digest_size=8).hexdigest()


def _tidy(texts: Iterable[str]) -> list[str]:
    return sorted(" ".join(unicodedata.normalize("NFC", text).split()) for text in texts)
