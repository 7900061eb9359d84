"""What any reviewer sees at once."""

from pathlib import Path

import pandas as pd
import pytest

import ishspark
from tests.support.enemies import item, judged, prepared

FAULTS = Path(__file__).with_name("faults")


def listed(name):
    found = ishspark.find_enemies(ishspark.read_items(FAULTS / f"{name}.csv"))
    return found.set_index(["id_a", "id_b"])


@pytest.mark.parametrize(("name", "pairs"), [("negated-pairs", 9), ("short-true-false", 3)])
def test_each_item_is_listed_with_its_twin_and_no_other(name, pairs):
    found = listed(name)
    assert len(found) == pairs
    assert all(a[:-1] == b[:-1] for a, b in found.index)
    assert "key_conflict" not in set(found.kind)


def test_a_negation_says_so():
    assert listed("negated-pairs").reason["not3-1", "not3-2"].startswith("One negates the other")


@pytest.mark.parametrize(("name", "pairs"), [("false-key-conflicts", 5), ("sign", 1)])
def test_a_sign_a_superscript_a_capital_an_underline_or_an_indent_makes_a_clone(name, pairs):
    assert list(listed(name).kind) == ["clone"] * pairs


def test_in_a_sync_each_of_those_is_an_edit(cli, tmp_path):
    bank = pd.read_csv(FAULTS / "false-key-conflicts.csv", dtype=str)
    export, flags = tmp_path / "bank.csv", ["--workspace", tmp_path / "ws", "--overwrite"]
    for stems in (bank.stem[::2], bank.stem[1::2]):
        bank[::2].assign(stem=list(stems)).to_csv(export, index=False)
        outcome = cli("sync", export, *flags, "--allow-retirements", "--out", tmp_path / "out")
    assert "5 edited" in outcome.stdout


def test_a_number_in_another_form_is_the_same_key():
    first, second = (
        item("", "How many metres is 1.5 km?", key, "150") for key in ("1,500", "1500")
    )
    assert judged(first, second).kind == "duplicate"


def test_a_shared_number_an_opposite_a_label_or_a_generic_key_joins_no_items(data):
    pairs = pd.read_csv(FAULTS / "not_enemies.csv")
    banks = pd.concat(
        pd.read_json(data / "banks" / f"{n}.jsonl", lines=True) for n in ("mmlu", "medqa")
    )
    bank = prepared(banks[banks.id.isin([*pairs.id_a, *pairs.id_b])])
    assert max(bank.score(pairs.id_a, pairs.id_b)["score"].to_pylist()) < 0.5


def test_a_reason_quotes_what_tells_and_not_what_every_vignette_has():
    opening = (
        "A {}-month-old female is brought to the physician with {}. What is the most likely cause?"
    )
    first, second = (
        item("", opening.format(*each), "Croup", "Asthma")
        for each in [(9, "stridor at night"), (14, "a barking cough, then stridor")]
    )
    assert judged(first, second).reason.endswith('The stems share "stridor".')
