import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ishspark
from ishspark.errors import InputError
from ishspark.formats.items import items_from_table
from ishspark.pools.audit import findings, intake
from ishspark.pools.audit.findings import check_size, combine
from ishspark.pools.audit.moments import squared_length
from ishspark.pools.audit.pool import MEASURES, Pool, mask_numbers
from ishspark.pools.settings import AuditSettings
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.similarity.space.space import Space
from ishspark.text.tokens import Tokens
from tests.support.audit import pair_scores, random_pool, statistics, within

SETTINGS = SpaceSettings(stopwords=3)


@pytest.fixture(scope="module")
def pool():
    pool = random_pool([120, 30, 2, 1])
    pool.loc[[3, 125], "stem"] = "?"  # no vector under any measure
    return pool


@pytest.fixture(scope="module")
def pairs(pool):
    return pair_scores(pool, SETTINGS)


@pytest.fixture(scope="module")
def space(pool):
    return Space.from_texts(pool.stem, SETTINGS)


def prepared(pool):
    return intake.prepare(items_from_table(pa.Table.from_pandas(pool)), AuditSettings())


def examine(items, space, *others):
    items = items.sort_by("draw")
    return findings.examine(items, Pool.from_items(items, space), *others)


@pytest.mark.parametrize("dense_terms", [0, 600])
def test_every_statistic_equals_brute_force_also_for_one_or_two_items(
    pool, pairs, space, dense_terms, monkeypatch
):
    monkeypatch.setattr("ishspark.pools.audit.pool.DENSE_TERMS", dense_terms)
    models = ishspark.audit_items(pool, space=space).set_index("model")
    assert models["items"].tolist() == [120, 30, 2, 1]
    assert models.without_ish.tolist() == models.without_csi.tolist() == [1, 1, 0, 0]
    unrelated = statistics(pairs[pairs.model_a != pairs.model_b])
    for model, row in models.iterrows():
        expected = statistics(within(pairs, model))
        for measure in ("ish", "csi"):
            mean, sd = (f"{measure}_{name}" for name in ("mean", "sd"))
            pooled = np.sqrt((expected[sd] ** 2 + unrelated[sd] ** 2) / 2)
            expected[f"{measure}_effect"] = (expected[mean] - unrelated[mean]) / pooled
        assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-8, nan_ok=True)
    assert models.verdict["m3"] is None


@pytest.mark.parametrize("pieces", [1, 3])
def test_linear_time_gives_the_exact_mean_and_sd_and_true_bounds(
    pool, pairs, space, pieces, monkeypatch
):
    monkeypatch.setattr("ishspark.pools.audit.findings.SCANNED_ITEMS", 5)
    monkeypatch.setattr("ishspark.pools.audit.moments.BLOCK", 16)
    items, settings = prepared(pool[pool.model == "m0"]), AuditSettings(exact_items=10)
    found, sums = zip(
        *(
            examine(items.take(rows), space, settings, piece, pieces)
            for piece, rows in enumerate(np.array_split(np.arange(len(items)), pieces))
        ),
        strict=True,
    )
    lengths = {
        name: sum(map(squared_length, zip(*(each[name].split(4) for each in sums), strict=True)))
        for name in sums[0]
    }
    whole, expected = combine(found, lengths), statistics(within(pairs, "m0"))
    assert (whole.items, whole.exact) == (120, False)
    for measure, spread in whole.spreads.items():
        low, high, mean, sd = (expected[f"{measure}_{n}"] for n in ("min", "max", "mean", "sd"))
        assert (spread.mean, spread.sd) == pytest.approx((mean, sd), abs=1e-10)
        assert low - 1e-9 <= spread.low < mean - sd < mean + sd < spread.high <= high + 1e-9


@given(
    st.lists(
        st.lists(st.sampled_from(["cat", "dog", "7", "the", "fox"]), max_size=4),
        min_size=3,
        max_size=7,
    )
)
def test_both_ways_agree_on_any_small_pool(texts):
    pool = pd.DataFrame({"stem": [" ".join([*words, "?"]) for words in texts], "model": "m"})
    space = Space.from_texts(pool.stem, SpaceSettings(stopwords=1))
    scanned, summed = (
        examine(prepared(pool), space, AuditSettings(exact_items=limit))[0] for limit in (9, 2)
    )
    for measure in MEASURES:
        first, second = scanned.spreads[measure], summed.spreads[measure]
        assert (first.items, first.mean, first.sd) == pytest.approx(
            (second.items, second.mean, second.sd), abs=1e-7
        )


def test_histograms_count_every_pair_in_its_bin(pool, pairs, space):
    found, _ = examine(prepared(pool[pool.model == "m0"]), space, AuditSettings())
    for measure in MEASURES:
        scores = within(pairs, "m0")[measure].dropna()
        expected = np.histogram((scores + 1e-9).clip(upper=1), np.linspace(-1, 1, 101))[0]
        assert found.spreads[measure].histogram == expected.tolist()


def test_feedback_is_the_mean_drop_over_pairs_that_differ_in_one_element(pool, pairs, space):
    found, _ = examine(prepared(pool[pool.model == "m0"]), space, AuditSettings())
    values, ours = pool.elements.map(json.loads), within(pairs, "m0")
    differing = pd.Series(
        [
            "".join(n for n in "ABCN" if values[a][n] != values[b][n])
            for a, b in ours[["a", "b"]].values
        ],
        ours.index,
    )
    for row in found.feedback:
        alone = ours[differing == row["element"]]
        assert row["pairs"] == len(alone) > 0
        for measure in MEASURES:
            assert row[f"{measure}_drop"] == pytest.approx(1 - alone[measure].mean(), abs=1e-9)
    adds = {row["element"]: row["adds"] for row in found.feedback}
    assert adds == {"A": "variety", "B": "variety", "C": "variety", "N": "count"}


def test_elements_that_never_differ_alone_get_a_fitted_share():
    rows = [
        {"stem": f"kab lod mif {a} {b}", "model": "m", "elements": json.dumps({"A": a, "B": b})}
        for a, b in [("nug", "rok"), ("tam", "kan"), ("lop", "mir")]
    ]
    pool = pd.DataFrame(rows)
    found, _ = examine(prepared(pool), Space.from_texts(pool.stem), AuditSettings())
    assert [(row["method"], row["pairs"]) for row in found.feedback] == [("fitted", 0)] * 2
    assert [row["csi_drop"] for row in found.feedback] == pytest.approx([0.2, 0.2], abs=1e-3)


def test_numbers_are_masked_but_not_names_that_hold_digits():
    masked = mask_numbers(Tokens.from_texts(["38.5 three 3rd 12cm B12 tenant"]))
    assert [masked.words[code] for code in masked.codes] == ["#", "#", "#", "#cm", "b12", "tenant"]


def test_a_space_too_wide_for_a_model_is_refused():
    words = " ".join(f"w{number}" for number in range(8000))
    space = Space.from_texts([words], SpaceSettings(dimensions="all"))
    check_size(5000, space, AuditSettings())
    with pytest.raises(InputError, match="--sample 5000"):
        check_size(5001, space, AuditSettings())
