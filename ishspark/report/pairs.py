"""What the pages that show items side by side share."""

import hashlib
import json

from ishspark.report.marking import read_items
from ishspark.report.result import Result, Top

PAIRS_SHOWN = 3_000


def with_items(result: Result, *lists: Top) -> tuple[Top, ...]:
    shown = [pair for top in lists for pair in top.rows]
    ids = {end: {pair[f"id_{end}"] for pair in shown} for end in "ab"}
    if len(result.counts["items"]) > 1:
        a, b = read_items(result, "items", ids["a"]), read_items(result, "against_items", ids["b"])
    else:
        a = b = read_items(result, "items", ids["a"] | ids["b"])
    for pair in shown:
        pair["a"], pair["b"] = a[pair["id_a"]], b[pair["id_b"]]
        for end in "ab":
            pair[f"hash_{end}"] = pair.get(f"hash_{end}") or pair[end].hash
    return lists


def inputs_digest(result: Result) -> str:
    """Tells one bank's items 1 and 2 from another's, for pairs that have no hashes."""
    known_by = [file.get("sha256") or file for file in result.manifest["inputs"]]
    return hashlib.sha256(json.dumps(known_by).encode()).hexdigest()[:16]
