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
ADVICE = ["reason", "review", "review_reason"]
"""Columns of words for people, and of whom to send to them."""

# Deliberate changes. Each has its upgrade step in the changelog.
FEWEST_FOR_AN_INTERVAL = 10
SELECTED = {"heat-transfer": 3, "odd-one-out": 3, "post-operative-fever": 3}
SELECTED |= {"rectangle-area": 1, "sale-price": 1}  # all their items are enemies
OWN_VALUE = (
    "Each usable item has its own value of {}, so expect one more usable item for each value that "
    "you add there."
)
ONE_ITEM = (
    "Count this model as one item. Only an element that changes what is asked, and with it the "
    "key, will give more. To bring masked CSI from {} to about 0.67, add {} of the stem. In each, "
    "replace the same {} fixed words with words that no other version has. More values of {} "
    "cannot do it."
)
AUDIT_ADVICE = {
    "heat-transfer": OWN_VALUE.format("EVENT"),
    "odd-one-out": OWN_VALUE.format("GROUP"),
    "post-operative-fever": OWN_VALUE.format("SCENARIO")
    + " The wording varies, but the words that change mean much the same.",
    "rectangle-area": ONE_ITEM.format("1.00", "3 versions", "3 of its 5", "LENGTH, WIDTH"),
    "sale-price": ONE_ITEM.format(
        "0.93", "1 version", "8 of its 13", "GOODS, BUYER, PERCENT, PRICE"
    ),
}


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
    sizes = released[released.metric == "responses"].set_index("prompt_id")["value"]
    released.loc[released.prompt_id.map(sizes) < FEWEST_FOR_AN_INTERVAL, ["low", "high"]] = None
    assert released.low.any()
    assert_same_rows(today[today.metric.isin(released.metric)], released)


def test_an_audit_selects_items_of_the_pool_that_are_no_enemies(stored, repeat):
    today, pool = table(repeat("audit"), "items"), table(stored / "generate", "items")
    picks = today.groupby("model")["pick"].agg(sorted).to_dict()
    assert picks == {model: list(range(1, count + 1)) for model, count in SELECTED.items()}
    assert_same_rows(today, pool[pool.id.isin(today.id)].filter(today.columns))
    assert ishspark.find_enemies(today).empty


@pytest.mark.filterwarnings("ignore::ishspark.ResultWarning")
def test_a_stored_scorer_keeps_the_default_confidence_cut(stored):
    rows = pd.read_csv(stored / "examples/responses.csv")[["prompt_id", "response"]]
    rows["response"] = [[t[: len(t) * n // 6] for n in range(2, 6)] for t in rows.response]
    rows = rows.explode("response", ignore_index=True)  # unfinished answers raise doubts
    by_default, at_cut, below, above = (
        ishspark.score_responses(rows, stored / "best-model", min_confidence=cut).review.sum()
        for cut in (None, 0.6, 0.5, 0.7)
    )
    assert below < by_default == at_cut < above


@pytest.mark.parametrize("name", CALLS)
def test_a_function_gives_the_same_table(stored, name):
    with chdir(stored):
        today, released = CALLS[name](), table(stored / "calls", name)
    assert today.dtypes[released.columns].to_dict() == released.dtypes.to_dict()
    if name == "audit_items":
        released["advice"] = released["model"].map(AUDIT_ADVICE)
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
