import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ishspark.report import wording
from ishspark.report.charts import Axis, histogram
from ishspark.report.result import Result
from ishspark.storage import saved_tables


@given(st.lists(st.floats(-1, 1) | st.integers(0, 10**9), min_size=1))
def test_an_axis_holds_its_values_under_a_few_distinct_labels(values):
    axis = Axis.over("", values)
    assert all(-1e-6 <= axis.share(value) <= 1 + 1e-6 for value in values)
    assert 2 <= len({label for _, label in axis.ticks}) == len(axis.ticks) <= 8


def test_a_histogram_counts_every_score_once_and_in_its_bin(tmp_path):
    scores = pa.table({"ish": [-1, -0.01, 0.7, 0.7 - 1e-12, 0.719, 1, 1 + 1e-12, None]})
    saved_tables.write(scores, str(tmp_path / "pairs.parquet"))
    result = Result(str(tmp_path), {"tables": {"pairs": 8}})
    bins = result.histogram("pairs", "ish")
    assert bins == [(-1, -0.98, 1), (-0.02, 0, 1), (0.7, 0.72, 3), (0.98, 1, 2)]
    chart = histogram(result, "pairs", "ish", "ISH")
    heights = list(map(float, re.findall(r'<rect [^>]*height="([\d.]+)"', chart.__html__())))
    assert [height / heights[0] for height in heights] == pytest.approx([1, 1, 3, 2], abs=0.01)


def test_rounding_does_not_mislead():
    shares = [None, 0, 1e-5, 0.5, 0.99999, 1]
    assert list(map(wording.percent, shares)) == ["–", "0.0%", "<0.1%", "50.0%", ">99.9%", "100.0%"]
    assert list(map(wording.signed, [-0.001, 0.001, 0.25, -0.25])) == [
        "0.00",
        "0.00",
        "+0.25",
        "−0.25",
    ]
