import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import ishspark
from ishspark.decisions.files import Entry
from ishspark.decisions.record import Decision
from ishspark.errors import InputError
from tests.support.enemies import catalog, example_bank, findings, id_pairs, item

CLONES, UNLIKE = ("MAT-01", "MAT-03"), ("BIO-05", "GEO-03")


def by_id(ids, enemy, row=2, **made):
    decision = Decision("confirmed" if enemy else "dismissed", **{"judged": ("", "")} | made)
    return Entry(decision, ids, file="v.csv", row=row)


def verdict(ids, enemy, row=2, **made):
    """As made on the example bank, with its hashes."""
    pair = ishspark.find_enemies(example_bank(), min_score=0).set_index(["id_a", "id_b"]).loc[ids]
    return by_id(ids, enemy, row, judged=(pair.hash_a, pair.hash_b), **made)


def outcome(bank, *verdicts):
    items = catalog(bank)
    found = findings(items, verdicts)
    statuses = [status for _, status in found.decisions.entries]
    return id_pairs(items, found.listed), id_pairs(items, found.exclusions), statuses


def test_content_hashes_never_change():
    copies = pd.DataFrame(
        [item("a", "Why  so?", "x", "y"), item("b", "Why so?", "y", "x", key="B")]
    )
    pair = ishspark.find_enemies(copies).iloc[0]
    assert pair.hash_a == pair.hash_b == "h1893fc8be8a158d6e"


def test_decided_pairs_are_not_asked_and_confirmed_ones_are_exported():
    listed, exported, _ = outcome(example_bank(), verdict(CLONES, False), verdict(UNLIKE, True))
    assert {CLONES, UNLIKE}.isdisjoint(listed)
    assert UNLIKE in exported and CLONES not in exported


def test_a_verdict_follows_the_text_when_ids_move():
    bank = example_bank().assign(id=np.roll(example_bank().id, 1))
    moved = dict(zip(example_bank().id, bank.id, strict=True))
    clones, unlike = (tuple(sorted(map(moved.get, pair))) for pair in (CLONES, UNLIKE))
    listed, exported, statuses = outcome(bank, verdict(CLONES, False), verdict(UNLIKE, True))
    assert (len(listed), clones in listed, unlike in exported) == (12, False, True)
    assert statuses == ["applied", "applied"]


def test_changed_text_is_asked_again_whatever_its_score():
    bank = example_bank().copy()
    bank.loc[bank.id.isin(["MAT-01", "BIO-05"]), "stem"] += " Choose one."
    listed, exported, statuses = outcome(bank, verdict(CLONES, False), verdict(UNLIKE, True))
    assert {CLONES, UNLIKE} <= set(listed) & set(exported)
    assert statuses == ["changed", "changed"]


def test_without_hashes_ids_decide_and_unknown_ones_are_kept():
    given = [by_id(ids, False) for ids in (CLONES[::-1], ("A", "B"))]
    listed, _, statuses = outcome(example_bank(), *given)
    assert CLONES not in listed
    assert statuses == ["applied", "unknown"]


def test_a_copy_shares_a_verdict_unless_it_has_its_own():
    first, second = ("BIO-01", "GEO-03"), ("BIO-06", "GEO-03")
    assert second in outcome(example_bank(), verdict(first, True))[1]
    exported = outcome(example_bank(), verdict(first, True), verdict(second, False))[1]
    assert first in exported and second not in exported


def test_opposite_verdicts_are_refused():
    with pytest.raises(InputError, match=r"v.csv, row 9: v.csv, row 2 has the opposite verdict"):
        outcome(example_bank(), verdict(CLONES, True), verdict(CLONES, False, row=9))


def test_people_who_differ_keep_a_pair_listed_and_exported_until_a_lead_settles_it():
    differing = [verdict(UNLIKE, True, who="A"), verdict(UNLIKE, False, who="B")]
    listed, exported, statuses = outcome(example_bank(), *differing)
    assert UNLIKE in listed and UNLIKE in exported and statuses == ["disputed"] * 2
    settled = outcome(example_bank(), verdict(UNLIKE, False, who="Lead", settles=True), *differing)
    assert UNLIKE not in settled[1] and settled[2] == ["applied", "overruled", "applied"]


def test_a_persons_later_date_counts_in_whatever_order_the_files_come():
    older, newer = (verdict(CLONES, year == 2025, at=f"{year}-01-15") for year in (2025, 2026))
    assert CLONES not in outcome(example_bank(), newer, older)[1]


def test_a_refit_learns_what_this_bank_calls_an_enemy():
    things = ["tank", "barrel", "kettle", "basin", "trough", "cistern", "flask", "bucket"]
    stems = [
        f"A {thing} leaks {n} litres an hour. When is the {thing} empty?"
        for thing in things
        for n in (3, 5, 8, 9)
    ]
    bank = pd.concat([example_bank(), pd.DataFrame({"id": map(str, range(32)), "stem": stems})])
    items = catalog(bank)
    before = findings(items, min_score=0.1).listed
    clone = (before["kind"] == 3).tolist()
    verdicts = [
        by_id(ids, not is_clone)
        for ids, is_clone in zip(id_pairs(items, before)[::2], clone[::2], strict=True)
    ]
    found = findings(items, verdicts)
    assert found.refit["used"]
    assert found.refit["before"]["precision"] < 0.5 < 0.9 < found.refit["after"]["precision"]
    assert 3 not in found.listed["kind"]
    assert not findings(items, verdicts[:20]).refit["used"]


def test_200_public_labels_do_not_harm_the_ranking_of_the_rest(data):
    lines = (data / "pairs" / "medical_questions.jsonl").read_text("utf-8").splitlines()
    pairs = pd.DataFrame(map(json.loads, lines)).query("id // 2 % 2 == 1")  # never fitted to
    pairs = pairs.assign(id_a="a" + (pairs.id // 2).astype(str), id_b="b" + pairs.id.astype(str))
    sides = [pd.DataFrame({"id": pairs[f"id_{s}"], "stem": pairs[s]}) for s in "ab"]
    items = catalog(sides[0].drop_duplicates("id"), sides[1])
    ids, labels = list(zip(pairs.id_a, pairs.id_b, strict=True)), pairs.label.tolist()
    verdicts = [by_id(ids[n], labels[n], n) for n in range(200)]

    def precision(verdicts):
        scored = findings(items, verdicts, min_score=0).listed
        scores = dict(zip(id_pairs(items, scored), scored["score"], strict=True))
        return average_precision_score(labels[200:], [scores[pair] for pair in ids[200:]])

    assert precision(verdicts) >= precision([]) > 0.78
