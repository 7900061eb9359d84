"""The columns that these jobs add to a bank's: `elements`, `pick`, and hashes."""

import json
from hashlib import blake2b
from itertools import count
from typing import Any

import pyarrow as pa
from numpy.typing import ArrayLike

ELEMENTS = "elements"
DISTRACTOR_SET = "distractors"
"""The name under which an item's elements record which of the listed distractors it shows."""


def values_of(record: str | None) -> dict[str, Any]:
    """A record of elements is a JSON object. Anything else holds no values."""
    try:
        values = json.loads(record) if record else {}
    except ValueError:
        return {}
    return values if isinstance(values, dict) else {}


def with_picks(items: pa.Table, picks: ArrayLike) -> pa.Table:
    """The column `pick` of an earlier selection is kept under another name."""
    held = set(map(str.casefold, items.column_names))
    free = next(name for number in count(2) if (name := f"pick_{number}") not in held)
    names = [free if name.casefold() == "pick" else name for name in items.column_names]
    return items.rename_columns(names).append_column("pick", pa.array(picks, pa.int64()))


def stable_hash(text: str) -> int:
    """It fits Spark's signed integers. Ids and saved audits depend on it, so it never changes."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1
