from collections import Counter

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from ishspark.report.result import leading_rows

SCHEMA = pa.schema({"kind": pa.string(), "score": pa.float64(), "id": pa.string()})
ROWS = st.lists(
    st.tuples(st.sampled_from(["a", "b", "c", None]), st.sampled_from([0.1, 0.5, 1.0, None])),
    max_size=60,
)


def plain_leading_rows(rows, count, turns):
    rows = sorted(rows, key=lambda row: (row["score"] is None, -(row["score"] or 0), row["id"]))
    seen, ranked = Counter(), []
    for row in rows:
        ranked.append((seen[row.get(turns)], row))
        seen[row.get(turns)] += 1
    return [row for _, row in sorted(ranked, key=lambda each: each[0])][:count]


@settings(max_examples=150)
@given(ROWS, st.integers(1, 9), st.integers(1, 12), st.sampled_from([None, "kind"]))
def test_any_batches_give_the_rows_of_one_sort(values, batch, count, turns):
    rows = [
        {"kind": kind, "score": score, "id": str(number * 37 % 61)}
        for number, (kind, score) in enumerate(values)
    ]
    tables = [pa.Table.from_pylist(rows[n : n + batch], SCHEMA) for n in range(0, len(rows), batch)]
    found = leading_rows([SCHEMA.empty_table(), *tables], ["-score", "id"], count, turns)
    assert found == (plain_leading_rows(rows, count, turns), len(rows))


def test_a_rare_kind_is_not_pushed_out():
    table = pa.table({"kind": ["duplicate"] * 50 + ["cue"], "score": [1.0] * 50 + [0.5]})
    rows, _ = leading_rows([table], ["-score"], 3, "kind")
    assert [row["kind"] for row in rows] == ["duplicate", "cue", "duplicate"]
