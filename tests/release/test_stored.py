"""What the release stored opens whole and gives the same results, in the same tables."""

import json
from contextlib import chdir

import pandas as pd
import pytest

import ishspark
from tests.release.steps import AWKWARD_TEXTS, CALLS, COMMANDS
from tests.release.surface import columns

SAME_ROWS = {
    "items": ["items"],
    "pairs": ["pairs"],
    "svd-pairs": ["pairs"],
    "vectors": ["vectors"],
    "vector-pairs": ["pairs"],
    "enemies": ["verdicts"],
    "tune": ["agreement"],
    "generate": ["items", "models"],
    "audit": ["fingerprints"],
    "references": ["references", "prompts"],
    "features": ["features"],
    "best-scores": ["scores", "drift"],
    "paper-scores": ["scores", "drift"],
}
"""What a paper or a stored model decides. Enemies, leaks and training may improve."""
MAY_IMPROVE = {"find_enemies", "find_leaks"}
ADVICE = ["advice", "reason", "review", "review_reason"]
"""Columns of words for people, and of whom to send to them."""


def table(folder, name):
    return pd.read_parquet(folder / f"{name}.parquet")


def assert_same_rows(today, released):
    kept = [name for name in released if name not in ADVICE]
    names = [name for name in kept if all(isinstance(cell, str) for cell in released[name])]
    today, released = (
        (rows.sort_values(names) if names else rows)[kept].reset_index(drop=True)
        for rows in (today, released)
    )
    pd.testing.assert_frame_equal(today, released, atol=1e-5)


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_files_tables_and_columns(stored, repeat, name):
    out = repeat(name)
    assert set(manifest(stored / name)["contents"]) <= {entry.name for entry in out.iterdir()}
    assert manifest(stored / name).keys() - {"spark"} <= manifest(out).keys()
    today = columns(out)
    for each, released in columns(stored / name).items():
        assert {column: today[each].get(column) for column in released} == released, each
    for file in (stored / name).glob("*.csv"):
        assert set(pd.read_csv(file)) <= set(pd.read_csv(out / file.name)), file.name


@pytest.mark.parametrize(("name", "each"), [(n, t) for n in SAME_ROWS for t in SAME_ROWS[n]])
def test_a_command_gives_the_same_rows(stored, repeat, name, each):
    assert_same_rows(table(repeat(name), each), table(stored / name, each))


@pytest.mark.parametrize("commit", ["46da415"], indirect=True)
@pytest.mark.parametrize("each", ["scores", "criteria"])
def test_a_scorer_with_a_rubric_gives_the_same_scores(stored, repeat, each):
    assert_same_rows(table(repeat("rubric-scores"), each), table(stored / "rubric-scores", each))


def test_an_evaluation_keeps_each_of_its_figures(stored, repeat):
    today, released = (table(each, "metrics") for each in (repeat("evaluate"), stored / "evaluate"))
    figures = released.drop(columns=["low", "high"])  # a small prompt has no interval
    assert_same_rows(today[today.metric.isin(released.metric)], figures)


@pytest.mark.parametrize("name", CALLS)
def test_a_function_gives_the_same_table(stored, name):
    with chdir(stored):
        today, released = CALLS[name](), table(stored / "calls", name)
    assert today.dtypes[released.columns].to_dict() == released.dtypes.to_dict()
    if name not in MAY_IMPROVE:
        assert_same_rows(today, released)


@pytest.mark.parametrize("name", ["space", "svd-space", "audit"])
def test_a_space_opens_and_survives_saving(stored, tmp_path, name):
    space = ishspark.load_space(stored / name)
    ishspark.save_space(space, tmp_path)
    assert space.fingerprint == manifest(stored / name)["space"]["fingerprint"]
    assert ishspark.load_space(tmp_path).fingerprint == space.fingerprint


def test_the_same_bank_builds_the_same_space(stored, repeat):
    assert (
        len({ishspark.load_space(f).fingerprint for f in (stored / "space", repeat("space"))}) == 1
    )


def test_texts_give_the_same_words():
    space = ishspark.Space.from_texts(AWKWARD_TEXTS, ishspark.SpaceSettings(stopwords=0))
    words = "s 38.5 wasn t 1.2.3 grösse naïve final x2 h2o snake पानी 水的沸点是多少 الماء"
    assert set(words.split()) <= set(space.vocabulary.words)


def test_verdicts_of_the_release_still_decide(repeat):
    kept_apart = set(table(repeat("enemies"), "exclusions")[["id_a", "id_b"]].apply(tuple, axis=1))
    assert {("BIO-01", "BIO-06"), ("PHY-09", "PHY-10")} <= kept_apart
    assert ("MAT-01", "MAT-03") not in kept_apart


def test_items_keep_the_hashes_that_verdicts_name(stored, repeat):
    def hashes(folder):
        rows = table(folder, "enemies")
        return dict(zip([*rows.id_a, *rows.id_b], [*rows.hash_a, *rows.hash_b], strict=True))

    today, released = hashes(repeat("enemies")), hashes(stored / "enemies")
    shared = today.keys() & released.keys()
    assert len(shared) >= 10
    assert {item: today[item] for item in shared} == {item: released[item] for item in shared}


def test_an_audit_of_the_same_pool_finds_no_change(repeat):
    assert table(repeat("audit-again"), "item_changes").empty
    assert set(table(repeat("audit-again"), "changes").change) == {"unchanged"}


def test_leaks_that_the_release_found_are_not_new(stored, repeat):
    place = ["id", "source", "start", "end"]
    again = table(repeat("leaks-again"), "leaks").merge(table(stored / "leaks", "leaks")[place])
    assert len(again) >= 3
    assert not again["new"].any()
