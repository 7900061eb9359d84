"""The compiled half of `Tokens.from_texts`, which holds no interpreter lock.

It numbers strings. Each is a plain ASCII token in lower case, or a whole run between spaces that
holds any other byte that matters. Only the distinct runs are left for the regular expression.
"""

from math import isqrt

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Codes = NDArray[np.int32]
Offsets = NDArray[np.int64]

SPACE, GAP, SPECIAL, LETTER, DIGIT = range(5)
_DOT = ord(".")
_ONE, _MIXER = np.uint64(1), np.uint64(0x9E3779B97F4A7C15)
_LONG = 1 << 62
_HASHED_EXACTLY = 7
"""Strings of this many bytes have hashes of their own, as 257 ** 7 is below `_LONG`."""


def number_strings(
    texts: pa.LargeBinaryArray, marks: str
) -> tuple[list[str], NDArray[np.bool_], Codes, Offsets]:
    """The distinct strings as first met, which of them are whole runs, and the texts in them."""
    kinds = np.array([_kind(chr(byte), marks) for byte in range(256)], np.uint8)
    _, ends, content = texts.buffers()
    bounds = np.frombuffer(ends, np.int64, len(texts) + 1, 8 * texts.offset)
    data, size = np.frombuffer(content, np.uint8), int(bounds[-1] - bounds[0])
    data.flags.writeable = bounds.flags.writeable = False  # so that one compiled form serves
    codes, offsets = np.empty(size + 1, np.int32), np.zeros(len(texts) + 1, np.int64)
    bits, count = (48 * isqrt(size) + 64).bit_length(), -1
    while count < 0:
        spans = np.empty((1 << (bits - 1), 3), np.int64)
        count, bits = _number(data, bounds, kinds, bits, spans, codes, offsets), bits + 2
    strings = _spell(data, spans[:count]).tobytes().decode().split(" ")[:-1]
    return strings, spans[:count, 2] == 0, codes[: offsets[-1]], offsets


def _kind(byte: str, marks: str) -> int:
    if not byte.isascii() or byte in marks:
        return SPECIAL
    return (
        DIGIT if byte.isdigit() else LETTER if byte.isalpha() else SPACE if byte.isspace() else GAP
    )


@njit(cache=True, nogil=True)
def _number(
    data: Bytes,
    bounds: Offsets,
    kinds: Bytes,
    bits: int,
    spans: Offsets,
    codes: Codes,
    offsets: Offsets,
) -> int:
    """Returns how many `spans` (start, length, case bit) it filled, or -1 if they are too few."""
    slots = np.zeros((1 << bits, 2), np.int64)  # a hash, and its string's number plus one
    count = written = 0
    for text in range(len(bounds) - 1):
        # Unsigned places spare each look-up its test for a negative index.
        at, stop = np.uint64(bounds[text]), np.uint64(bounds[text + 1])
        run_end, lower = at, 0
        while at < stop:
            if kinds[data[at]] == SPACE or (at < run_end and kinds[data[at]] == GAP):
                at += _ONE
                continue
            if at >= run_end:
                run_end, seen = at, 0
                while run_end < stop and kinds[data[run_end]] != SPACE:
                    seen |= kinds[data[run_end]] == SPECIAL
                    run_end += _ONE
                lower = 0 if seen else 32  # this bit lowers a letter, and digits and `.` have it
                if lower and kinds[data[at]] == GAP:
                    continue
            end, is_decimal = at if lower else run_end, False
            while end < run_end and kinds[data[end]] == DIGIT:  # this and the next loop are TOKEN
                end += _ONE
                if end + _ONE < run_end and data[end] == _DOT and kinds[data[end + _ONE]] == DIGIT:
                    end, is_decimal = end + _ONE, True
            while not is_decimal and end < run_end and kinds[data[end]] >= LETTER:
                end += _ONE
            hashed, length = 0, np.int64(end - at)
            for place in range(at, end):
                hashed = hashed * 257 + (data[place] | lower) + 1
            hashed = hashed if length <= _HASHED_EXACTLY else hashed | _LONG
            slot = (np.uint64(hashed) * _MIXER) >> np.uint64(64 - bits)
            while slots[slot, 1]:
                same = slots[slot, 0] == hashed
                if same and length > _HASHED_EXACTLY:
                    string = slots[slot, 1] - 1
                    first, same = np.uint64(spans[string, 0]), spans[string, 1] == length
                    for step in range(end - at if same else np.uint64(0)):
                        same &= data[first + step] | spans[string, 2] == data[at + step] | lower
                if same:
                    break
                slot = (slot + _ONE) & np.uint64(len(slots) - 1)
            if not slots[slot, 1]:
                if count == len(spans):
                    return -1
                spans[count, 0], spans[count, 1], spans[count, 2] = at, length, lower
                count += 1
                slots[slot, 0], slots[slot, 1] = hashed, count
            codes[written] = slots[slot, 1] - 1
            written, at = written + 1, end
        offsets[text + 1] = written
    return count


@njit(cache=True, nogil=True)
def _spell(data: Bytes, spans: Offsets) -> Bytes:
    """The strings, each followed by a space."""
    spelled, at = np.full(spans[:, 1].sum() + len(spans), ord(" "), np.uint8), 0
    for string in range(len(spans)):
        for step in range(spans[string, 1]):
            spelled[at + step] = data[spans[string, 0] + step] | spans[string, 2]
        at += spans[string, 1] + 1
    return spelled


@njit(cache=True, nogil=True)
def spell_out(
    strings: Codes, bounds: Offsets, words: Codes, starts: Offsets
) -> tuple[Codes, Offsets]:
    """Texts in strings as texts in words, where string p is `words[starts[p]:starts[p + 1]]`."""
    total = 0
    for string in strings:
        total += starts[string + 1] - starts[string]
    codes, offsets, written = np.empty(total, np.int32), np.zeros_like(bounds), 0
    for text in range(len(bounds) - 1):
        for place in range(bounds[text], bounds[text + 1]):
            for word in range(starts[strings[place]], starts[strings[place] + 1]):
                codes[written] = words[word]
                written += 1
        offsets[text + 1] = written
    return codes, offsets
