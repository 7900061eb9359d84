"""Hashes that say when two texts, or two items, are the same."""

import json
import re
import unicodedata
from functools import partial
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit
from numpy.typing import NDArray

from ishspark.enemies.texts import changed
from ishspark.text.spellings import plain

Hashes = NDArray[np.uint64]

HASH_VERSION = "h1"
"""Starts each content hash. The letter also keeps a spreadsheet from reading it as a number."""
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

_SPACE, _SYMBOL, _STOP, _PUNCTUATION, _DIGIT, _LETTER = range(6)
_CLASSES = np.full(256, _LETTER, np.uint8)
_CLASSES[:128] = [
    _SPACE if sign.isspace() else _STOP if sign in ".?:" else _PUNCTUATION if sign in ",;!'\"()-_"
    else _DIGIT if sign.isdigit() else _LETTER if sign.isalpha() else _SYMBOL
    for sign in map(chr, range(128))
]  # fmt: skip


class TextHashes(NamedTuple):
    """Spacing and a closing stop count in none of these."""

    text: Hashes
    template: Hashes
    """Whatever the numbers."""
    symbols: Hashes
    """Of the digits and the signs that are no punctuation, in order."""


def hash_texts(texts: pa.Array, keep_case: bool = False) -> TextHashes:
    """Two texts have one `text` hash if their `plain` spellings are equal."""
    texts = texts.cast(pa.large_string())
    texts = changed(
        texts, pc.invert(pc.string_is_ascii(texts)), partial(plain, keep_case=keep_case)
    )
    texts = texts if keep_case else pc.ascii_lower(texts)
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets or bytes(8), np.int64)[texts.offset :][: len(texts) + 1]
    return TextHashes(*mixed(_hash(np.frombuffer(data or b"", np.uint8).copy(), ends.copy())))


def mixed(values: Hashes) -> Hashes:
    """Scrambled, so that sums and parts of them are hashes too."""
    for shift in (32, 29):
        values = (values ^ values >> np.uint64(shift)) * MULTIPLIER
    return values ^ values >> np.uint64(32)


def sums(values: Hashes, offsets: NDArray[np.int64]) -> Hashes:
    """One hash for each run of values, in any order; 0 for an empty run."""
    return np.diff(np.append(np.uint64(0), values.cumsum())[offsets])


@njit(cache=True, nogil=True)
def _hash(data: NDArray[np.uint8], offsets: NDArray[np.int64]) -> Hashes:
    hashes = np.zeros((3, len(offsets) - 1), np.uint64)
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        end = stop
        while end > start and _CLASSES[data[end - 1]] in (_SPACE, _STOP):
            end -= 1
        text = template = symbols = MULTIPLIER
        last, spaced, in_number = _SPACE, False, False
        for at in range(start, end if end > start else stop):
            byte, kind = np.uint64(data[at]), _CLASSES[data[at]]
            if kind == _SPACE:
                spaced, in_number = True, False
                continue
            if spaced and last >= _DIGIT and kind >= _DIGIT:
                text, template = (
                    text * MULTIPLIER + np.uint64(32),
                    template * MULTIPLIER + np.uint64(32),
                )
            text = (text ^ text >> np.uint64(31)) * MULTIPLIER + byte
            if not (in_number and (kind == _DIGIT or data[at] == 44 or data[at] == 46)):
                in_number = kind == _DIGIT
                template = (template ^ template >> np.uint64(31)) * MULTIPLIER
                template += np.uint64(48) if in_number else byte
            if kind in (_SYMBOL, _DIGIT):
                symbols = symbols * MULTIPLIER + byte
            last, spaced = kind, False
        hashes[0, row], hashes[1, row], hashes[2, row] = text, template, symbols
    return hashes


def content_hashes(items: pa.Table) -> Hashes:
    """Of rows of `ITEM_TEXT`. Users store these in verdict files: a change needs a new version."""
    digests = []
    for batch in items.to_batches(10_000):
        for row in batch.to_pylist():
            options, keyed = list(enumerate(row["options"] or ())), row["keyed"] or ()
            keys = [option for place, option in options if place in keyed]
            keys = [row["answer"]] if row["answer"] and not options else keys
            wrong = [option for place, option in options if place not in keyed and option]
            parts = [[row["passage"] or ""], [row["stem"]], keys, wrong, row["media"] or []]
            tidy = [
                sorted(" ".join(unicodedata.normalize("NFC", text).split()) for text in part)
                for part in parts
            ]
            digests.append(blake2b(json.dumps(tidy).encode(), digest_size=8).digest())
    return np.frombuffer(b"".join(digests), ">u8").astype(np.uint64)


def spell_hash(content: int) -> str:
    return f"{HASH_VERSION}{content:016x}"


def read_hash(spelled: str) -> int | None:
    found = re.fullmatch(HASH_VERSION + "([0-9a-f]{16})", spelled.strip().lower())
    return int(found[1], 16) if found else None
