from pathlib import Path

import pandas as pd
import pytest

import ishspark
from ishspark.errors import InputError, ResultWarning
from ishspark.models.encoder import Encoder
from tests.enemies.test_search import WordEncoder
from tests.support.audit import key_text, table

MEDICAL = Path(__file__).parents[1] / "cases" / "model_medical.yaml"


@pytest.fixture(scope="module")
def clinical():
    return ishspark.generate_items(MEDICAL, sample=400)


@pytest.fixture(scope="module")
def bank(examples):
    return ishspark.read_items(examples / "bank.csv")


def test_a_clinical_selection_is_spread_over_the_keys_and_says_what_cannot_be_had(
    cli, clinical, tmp_path
):
    clinical.to_parquet(pool := tmp_path / "pool.parquet")
    ran = cli("select", pool, "--count", 30, "--balance", "key", "--out", tmp_path / "out")
    chosen = table(tmp_path / "out", "items")
    assert ran.status == 3
    assert f"only {len(chosen)} of the 30 items can be had" in ran.stderr
    keys = chosen.apply(key_text, axis=1).value_counts()
    assert len(keys) == 5
    assert keys.max() <= keys.min() + 1
    assert ishspark.find_enemies(chosen).empty
    assert chosen.rationale.notna().all()
    assert cli("audit", pool, "--select", 30, "--out", tmp_path / "audit").status == 0
    assert ishspark.find_enemies(table(tmp_path / "audit", "items")).empty


def test_real_variants_without_their_models_come_from_different_families(data):
    pool = pd.read_json(data / "pairs" / "gsm_plus_families.jsonl", lines=True)
    chosen = ishspark.select_items(pool.drop(columns="model"), 200)
    assert chosen.pick.tolist() == list(range(1, 201))
    assert pool.set_index("id").model[chosen.id].nunique() >= 195
    assert ishspark.find_enemies(chosen).empty


def test_no_item_has_an_enemy_in_the_bank(bank):
    old, chosen = bank[::2], ishspark.select_items(bank, 8, against=bank[::2])
    assert len(chosen) == 8
    assert not set(chosen.id) & set(old.id)
    assert ishspark.find_enemies(chosen, against=old).empty
    with pytest.warns(ResultWarning, match="only 0 of the 3 .* or of an item in the bank"):
        assert ishspark.select_items(bank, 3, against=bank, balance="key").empty


def test_columns_are_balanced_whatever_their_case_and_the_order_of_the_rows(bank):
    pool = bank.assign(
        Level=["easy", "Easy ", "easy", "hard"] * (len(bank) // 4) + [None] * (len(bank) % 4)
    )
    pool = pool.dropna(subset="Level")
    result = ishspark.select_items(pool, 8, balance="level", all_tables=True)
    assert result.tables["balance"]["items"].tolist() == [4, 4]
    again = ishspark.select_items(pool[::-1], 8, balance="LEVEL")
    assert again.id.tolist() == result.tables["items"].id.tolist()
    with pytest.raises(InputError, match="did you mean 'Level'"):
        ishspark.select_items(pool, 8, balance="levle")


def test_an_element_can_be_balanced(clinical):
    chosen = ishspark.select_items(clinical, 2, balance="sex")
    assert chosen.stem.str.contains("woman").sum() == 1


def test_a_pool_larger_than_a_round_is_searched_to_its_last_item(cli, clinical, tmp_path):
    rare = pd.DataFrame(
        {"id": ["tide", "verb"], "stem": ["What causes ocean tides?", "Name a French verb."]}
    )
    pool = pd.concat([clinical, rare]).drop(columns="model")
    pool.to_parquet(tmp_path / "pool.parquet")
    (tmp_path / "few.toml").write_text("[select]\ncandidates = 10\n")
    flags = ["--count", 20, "--config", tmp_path / "few.toml", "--out", tmp_path / "out"]
    assert cli("select", tmp_path / "pool.parquet", *flags).status == 3
    assert {"tide", "verb"} < set(table(tmp_path / "out", "items").id)


def test_a_selection_can_be_selected_from_and_shared_without_text(cli, examples, tmp_path):
    assert cli("select", examples / "bank.csv", "--count", 6, "--out", tmp_path / "a").status == 0
    flags = ["--count", 3, "--balance", "key", "--no-text", "--out", tmp_path / "b"]
    assert cli("select", tmp_path / "a", *flags).status == 0
    chosen = table(tmp_path / "b", "items")
    assert chosen.pick.tolist() == [1, 2, 3]
    assert "pick_2" in chosen
    assert "stem" not in chosen
    assert "value" not in table(tmp_path / "b", "balance")
    ran = cli("select", tmp_path / "a", "--out", tmp_path / "c")
    assert (ran.status, "--count N" in ran.stderr) == (2, True)


def test_items_that_share_passages_are_judged_as_enemies_judges_them(data):
    bank = ishspark.read_items(data / "banks" / "mmlu.jsonl", strict=False)
    passages = bank[bank.topic.str.contains("us_history")].sort_values("id")
    old, new = passages[::2], passages[1::2]
    with pytest.warns(ResultWarning, match="can be had"):
        chosen = ishspark.select_items(new, len(new), against=old)
    assert len(chosen) > 10
    assert ishspark.find_enemies(chosen).empty
    assert ishspark.find_enemies(chosen, against=old).empty


UNRELATED = pd.DataFrame(
    {
        "id": ["tide", "verb", "gland", "tides"],
        "stem": [
            "What causes the tides of the ocean?",
            "Name a French verb.",
            "Which gland makes insulin?",
            "What causes the ocean's tides?",
        ],
    }
)


def taken(pool, **options):
    with pytest.warns(ResultWarning, match="can be had"):
        return set(ishspark.select_items(pool, 5, **options).id)


def test_retired_items_are_left_out_and_the_user_may_name_the_statuses():
    pool = UNRELATED.assign(Status=["Retired", "draft", "operational", "Do not use"])
    assert taken(pool) == {"verb", "gland"}
    assert taken(pool, eligible="Operational, retired") == {"gland", "tide"}
    for items, eligible in [(pool, "pretest"), (UNRELATED, "draft")]:
        with pytest.raises(InputError, match="--eligible"):
            ishspark.select_items(items, 1, eligible=eligible)


def test_the_enemies_that_a_bank_names_are_kept_apart():
    pool = UNRELATED[:3].assign(enemy_ids=["verb; gland", "gland", None])
    assert len(taken(pool)) == 1
    assert taken(UNRELATED[1:3], against=pool[:1].assign(enemy_ids="verb")) == {"gland"}


def test_verdicts_outrank_scores_from_a_file_and_from_a_workspace(cli, tmp_path):
    verdicts = pd.DataFrame(
        {"id_a": ["tide", "verb"], "id_b": ["tides", "gland"], "verdict": ["not_enemy", "enemy"]}
    )
    assert {"verb", "gland"} < taken(UNRELATED)
    chosen = taken(UNRELATED, verdicts=verdicts)
    assert (len(chosen), {"tide", "tides"} < chosen) == (3, True)
    UNRELATED.to_csv(bank := tmp_path / "bank.csv", index=False)
    verdicts.to_csv(file := tmp_path / "verdicts.csv", index=False)
    cli("sync", bank, "--workspace", workspace := tmp_path / "ws", "--out", tmp_path / "sync")
    cli("decisions", workspace, "--verdicts", file, "--out", tmp_path / "decisions")
    for name, given in {"a": [workspace], "b": [bank, "--verdicts", file]}.items():
        assert cli("select", *given, "--count", 4, "--out", tmp_path / name).status == 3
        assert set(table(tmp_path / name, "items").id) == chosen


def test_a_workspaces_leaked_items_are_left_out(cli, examples, bank, tmp_path):
    cli("sync", examples / "bank.csv", "--workspace", tmp_path / "ws", "--out", tmp_path / "sync")
    cli("leaks", tmp_path / "ws", "--sources", examples / "collected", "--out", tmp_path / "scan")
    leaked = set(table(tmp_path / "scan", "retire").id)
    with pytest.warns(ResultWarning, match="can be had"):
        known, unknown = (ishspark.select_items(pool, 60) for pool in (tmp_path / "ws", bank))
    assert leaked & set(unknown.id)
    assert not leaked & set(known.id)


def test_an_encoder_decides_what_is_varied_and_what_is_an_enemy(bank, monkeypatch):
    monkeypatch.setattr(Encoder, "load", lambda *_, **__: WordEncoder())
    old, new = bank[::2], bank[1::2]
    chosen = ishspark.select_items(new, 8, against=old, encoder="words")
    assert len(chosen) == 8
    assert chosen.id.tolist() != ishspark.select_items(new, 8, against=old).id.tolist()
    assert ishspark.find_enemies(chosen, encoder="words").empty
    assert ishspark.find_enemies(chosen, against=old, encoder="words").empty
