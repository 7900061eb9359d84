"""Which rows of a long table a page shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.storage.saved_tables import SortKeys, sort


def leading_rows(
    tables: Iterable[pa.Table], order: SortKeys, limit: int, turns: str | None = None
) -> tuple[list[dict[str, Any]], int]:
    """The first `limit` rows in `order`, and how many rows there are.

    With `turns`, the best row of each value of that column comes first, then each one's second
    best, and so on. So thousands of duplicates cannot push the rarer kinds off a page.
    """
    first, behind = order[0].lstrip("-"), pc.less if order[0].startswith("-") else pc.greater
    kept: list[pa.Table] = []
    total = 0
    for rows in tables:
        is_full, total = total >= limit, total + len(rows)
        if is_full and not turns:  # rows behind the last one kept need no sorting
            rows = rows.filter(pc.invert(behind(rows[first], kept[0][first][-1]).fill_null(False)))
        rows = sort(pa.concat_tables([*kept, rows]), order)
        if turns:
            turn: dict[Any, Iterator[int]] = defaultdict(count)
            places = [next(turn[value]) for value in rows[turns].to_pylist()]
            rows = rows.take(np.argsort(places, kind="stable")[:limit])
        kept = [rows.slice(0, limit)]
    return [row for rows in kept for row in rows.to_pylist()], total
