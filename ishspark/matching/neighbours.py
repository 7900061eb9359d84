"""The nearest of some vectors, found exactly."""

import numpy as np

from ishspark.matching.vectors import Rows
from ishspark.matching.words import Values

LENGTH = 2048
"""Vectors are rounded at this length, where float32 holds each product and sum exactly."""
QUERIES_AT_ONCE, ITEMS_AT_ONCE = 512, 8192


def nearest(queries: Values, bank: Values, count: int) -> tuple[Rows, Values]:
    """For each query, the rows of the bank's `count` nearest and their cosines, the best first.

    Vectors have length 1. Ties go to the first row.
    """
    count, ours = min(count, len(bank)), np.rint(queries * LENGTH)
    best = np.full((len(queries), count), np.iinfo(np.int64).min)
    for start in range(0, len(bank), ITEMS_AT_ONCE):
        theirs = np.rint(bank[start : start + ITEMS_AT_ONCE] * LENGTH).T
        for at in range(0, len(queries), QUERIES_AT_ONCE):
            some = slice(at, at + QUERIES_AT_ONCE)
            ranks = ((ours[some] @ theirs).astype(np.int64) << 32) - np.arange(theirs.shape[1])
            ranks = np.hstack([best[some], ranks - start])
            best[some] = np.partition(ranks, -count, axis=1)[:, -count:]
    best = np.sort(best, axis=1)[:, ::-1]
    rows = -best & 0xFFFFFFFF
    return rows.astype(np.int32), (((best + rows) >> 32) / LENGTH**2).astype(np.float32)
