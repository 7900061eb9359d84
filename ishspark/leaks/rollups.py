"""The leaks summed up by item, source and topic, without holding them all."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.leaks.evidence import KINDS
from ishspark.storage.saved_tables import sort
from ishspark.text.spellings import usual_spellings

_EVIDENCE = [
    "kind",
    "key_exposed",
    "score",
    "source",
    "page",
    "row",
    "url",
    "start",
    "end",
    "excerpt",
    "place",
    "key_excerpt",
]
_WORST_FIRST = ["-key_exposed", "mildness", "-score", "source", "row", "url", "start"]


def with_copies(leaks: pa.Table) -> pa.Table:
    """A row for each item, where the copies of one in the bank share a row."""
    if "copies" not in leaks.column_names:  # written before copies were grouped
        return leaks
    copies = leaks["copies"].combine_chunks()
    more = leaks.take(pc.list_parent_indices(copies))
    more = more.set_column(leaks.schema.get_field_index("id"), "id", copies.flatten())
    return pa.concat_tables([leaks, more]).drop_columns("copies")


def roll_up(leaks: Iterable[pa.Table]) -> tuple[pa.Table, pa.Table]:
    """Each item's worst leak; and how many leaks it has of each source and sort."""
    worst: list[pa.Table] = []
    tallies = []
    for own in leaks:
        rows = with_copies(own)
        rows = rows.append_column("is_copy", pa.array(np.arange(len(rows)) >= len(own)))
        sorts = rows.group_by(["id", "source", "kind", "key_exposed", "new", "is_copy"])
        tallies.append(sorts.aggregate([([], "count_all")]))
        rows = rows.append_column("mildness", pc.index_in(rows["kind"], pa.array(KINDS)))
        order = [key for key in _WORST_FIRST if key.lstrip("-") in rows.column_names]
        rows = sort(pa.concat_tables([*worst, rows]), order)
        worst = [rows.take(pc.index_in(rows["id"].unique(), rows["id"]))]
    return worst[0], pa.concat_tables(tallies)


def item_table(
    leaked: pa.Table, worst: pa.Table, tally: pa.Table, known: Collection[str] | None
) -> pa.Table:
    counts = tally.group_by("id").aggregate([("source", "count_distinct"), ("count_all", "sum")])
    counts, worst = (rows.take(pc.index_in(leaked["id"], rows["id"])) for rows in (counts, worst))
    new = pa.nulls(len(leaked), pa.bool_())
    if known is not None:
        new = pc.invert(pc.is_in(leaked["id"], pa.array(list(known), pa.string())))
    columns = {"id": leaked["id"], "topic": leaked["topic"]}
    columns |= {"sources": counts["source_count_distinct"], "leaks": counts["count_all_sum"]}
    columns |= {"new": new} | {
        name: worst[name] for name in _EVIDENCE if name in worst.column_names
    }
    return pa.table(columns | {"stem": leaked["stem"]})


def source_table(read: pa.Table, tally: pa.Table, is_repeat: bool) -> pa.Table:
    for name, flag in {"items": None, "keys_exposed": "key_exposed", "new": "new"}.items():
        rows = tally.filter(tally[flag]) if flag else tally
        items = Counter(rows.group_by(["source", "id"]).aggregate([])["source"].to_pylist())
        read = _with_counts(read, "source", name, items, is_repeat)
    return read.drop_columns("unread")


def topic_table(sizes: Counter[str | None], retire: pa.Table, is_repeat: bool) -> pa.Table:
    """`sizes` are the bank's items by topic, as typed."""
    usual: dict[Any, str] = usual_spellings(
        Counter({topic: size for topic, size in sizes.items() if topic})
    )
    keyed, new = (retire.filter(retire[flag]) for flag in ("key_exposed", "new"))
    topics = pa.table({"topic": pa.array({*map(usual.get, sizes)}, "string")})
    counted = {"compromised": retire, "keys_exposed": keyed, "new": new}
    typed = {name: Counter(rows["topic"].to_pylist()) for name, rows in counted.items()}
    for name, counts in ({"items": sizes} | typed).items():
        items: Counter[str | None] = Counter()
        for topic, count in counts.items():
            items[usual.get(topic)] += count
        topics = _with_counts(topics, "topic", name, items, is_repeat)
    return topics.add_column(3, "share", pc.divide(topics[2], topics[1].cast(pa.float64())))


def _with_counts(rows: pa.Table, by: str, name: str, counts: Counter, is_repeat: bool) -> pa.Table:
    """Without an earlier scan, what is new is unknown."""
    values = [counts[key] if is_repeat or name != "new" else None for key in rows[by].to_pylist()]
    return rows.append_column(name, pa.array(values, pa.int64()))
