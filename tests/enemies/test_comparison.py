import numpy as np
import pandas as pd
import pytest

import ishspark
from ishspark.decisions.content import content_hashes
from ishspark.enemies.settings import EnemySettings
from tests.support.enemies import example_bank, example_space, item, prepared, table

SETTINGS = [EnemySettings(), EnemySettings(exhaustive_up_to=0, within="topic")]


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_prepared_bank_lists_what_the_job_does(settings):
    bank = prepared(example_bank().sample(frac=1, random_state=0), settings)
    job = ishspark.find_enemies(example_bank(), space=example_space(), within=settings.within)
    pd.testing.assert_frame_equal(bank.enemies()[0].to_pandas(), job)
    some = job[job.id_a.isin(["PHY-03", "BIO-06"]) | job.id_b.isin(["PHY-03", "BIO-06"])]
    found = bank.enemies(np.isin(bank.catalog.ids, ["PHY-03", "BIO-06"]))[0].to_pandas()
    pd.testing.assert_frame_equal(found, some.reset_index(drop=True))


def test_with_an_earlier_reading_unchanged_pairs_keep_their_scores():
    before = prepared(example_bank())
    draft = item("AAA", "Which city is the capital of Australia?", "Canberra", "Darwin")
    grown = pd.concat([pd.DataFrame([draft]), example_bank()], ignore_index=True)
    bank = prepared(grown, earlier=(before.reading, np.arange(-1, len(grown) - 1)))
    after = bank.enemies()[0].to_pandas()
    assert bank.fresh.sum() == 1
    assert list(after.id_b[after.id_a == "AAA"].sort_values()) == ["GEO-02", "GEO-06"]
    old = after[after.id_a != "AAA"].reset_index(drop=True)
    pd.testing.assert_frame_equal(old, before.enemies()[0].to_pandas())


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_draft_gets_its_nearest_even_with_nothing_in_common(settings):
    drafts = [
        item("d1", "Name the antidote for too much opioid.", "Naloxone", "Salt"),
        item("d2", "Zzyzx?"),
    ]
    found = prepared(example_bank(), settings).nearest_to(table(pd.DataFrame(drafts)), 2)
    assert found["id_a"].to_pylist() == ["d1", "d1", "d2", "d2"]
    assert found["id_b"][0].as_py() == "MED-05"


def test_content_hashes_are_those_of_the_list():
    hashes = dict(zip(example_bank().id, content_hashes(table(example_bank())), strict=True))
    found = prepared(example_bank()).enemies()[0].to_pandas()
    assert list(found.hash_b) == list(found.id_b.map(hashes))
