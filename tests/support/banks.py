"""Banks for tests, and reading back what a job wrote."""

import csv
import json
import random
from pathlib import Path

import pyarrow.parquet as pq

from ishspark.text.tokens import item_text

EXAMPLE_BANK = Path(__file__).parents[2] / "ishspark" / "examples" / "bank.csv"
AWKWARD = ["the of and", "which is it", "?!", "zyzzyva", "Photosynthesis", "mitosis mitosis"]


def real_items(data, count=240):
    """Items with near-copies among them: the same stretch of each edition of one pool."""
    pool, trivia = (
        list(map(json.loads, (data / "banks" / name).read_text("utf-8").splitlines()))
        for name in ("radio_technician.jsonl", "aqua.jsonl")
    )
    pool.sort(key=lambda item: item["id"].split(":")[::-1])
    items = pool[: count * 2 // 3] + trivia[: count // 3]
    items += [{"stem": stem, "options": []} for stem in AWKWARD]
    random.Random(0).shuffle(items)
    return numbered(items)


def example_items():
    with EXAMPLE_BANK.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    items = [
        {"stem": row["stem"], "options": [v for k, v in row.items() if k[:6] == "option" and v]}
        for row in rows
    ]
    return numbered(items + [{"stem": stem, "options": []} for stem in AWKWARD])


def numbered(items):
    return [
        {"id": f"{n:04}", "stem": item["stem"], "options": item.get("options", [])}
        for n, item in enumerate(items)
    ]


def texts_of(items):
    return [item_text(item["stem"], item["options"]) for item in items]


def write_bank(path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items), "utf-8")
    return path


def read_pairs(folder):
    """Sorted rows of (id_a, id_b, ish, csi)."""
    rows = pq.read_table(folder / "pairs.parquet").to_pylist()
    return sorted((row["id_a"], row["id_b"], row["ish"], row["csi"]) for row in rows)


def by_number(rows):
    return [(int(a), int(b), ish, csi) for a, b, ish, csi in rows]
