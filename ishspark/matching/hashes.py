"""Hashes that say when two texts are the same, and that are equal in every process."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit
from numpy.typing import NDArray

from ishspark.matching.parts import changed
from ishspark.text.numbers import with_carets
from ishspark.text.spellings import plain

Hashes = NDArray[np.uint64]

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

_SPACE, _SYMBOL, _STOP, _PUNCTUATION, _DIGIT, _LETTER = range(6)
_CLASSES = np.full(256, _LETTER, np.uint8)
_CLASSES[:128] = [
    _SPACE if sign.isspace() else _STOP if sign in ".?:" else _PUNCTUATION if sign in ",;!'\"()-_"
    else _DIGIT if sign.isdigit() else _LETTER if sign.isalpha() else _SYMBOL
    for sign in map(chr, range(128))
]  # fmt: skip
_MINUS, _COMMA, _POINT = b"-,."


class TextHashes(NamedTuple):
    """Spacing and a closing stop count in none of these."""

    text: Hashes
    template: Hashes
    """Whatever the numbers and their signs."""
    symbols: Hashes
    """Of the digits, and of the signs that are no punctuation or hyphen, in order."""


def hash_texts(texts: pa.Array, keep_case: bool = False) -> TextHashes:
    """Two texts have one `text` hash if their `plain` spellings and superscripts are equal."""
    texts = texts.cast(pa.large_string())
    texts = changed(texts, pc.invert(pc.string_is_ascii(texts)), partial(_spelled, keep_case))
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


def _spelled(keep_case: bool, text: str) -> str:
    return plain(with_carets(text), keep_case)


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
                text = text * MULTIPLIER + np.uint64(32)
            text = (text ^ text >> np.uint64(31)) * MULTIPLIER + byte
            is_sign = False
            if data[at] == _MINUS:
                following = _CLASSES[data[at + 1]] if at + 1 < stop else _SPACE
                is_sign = spaced or last < _DIGIT or following != _LETTER
            if not is_sign and not (in_number and (kind == _DIGIT or data[at] in (_COMMA, _POINT))):
                in_number = kind == _DIGIT
                template = (template ^ template >> np.uint64(31)) * MULTIPLIER
                template += np.uint64(48) if in_number else byte
            if is_sign or kind in (_SYMBOL, _DIGIT):
                symbols = symbols * MULTIPLIER + byte
            last, spaced = kind, False
        hashes[0, row], hashes[1, row], hashes[2, row] = text, template, symbols
    return hashes
