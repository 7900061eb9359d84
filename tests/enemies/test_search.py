import json

import numpy as np
import pandas as pd
import pytest

import ishspark
from ishspark.enemies.scoring import codes_of
from ishspark.errors import InputError
from tests.support.enemies import EXAMPLES, catalog, example_bank, findings, id_pairs

INDEXED = {"exhaustive_up_to": 0}


class WordEncoder:
    """Stands in for a model that knows two pairs of synonyms."""

    fingerprint = "of words"

    def encode(self, texts):
        vectors = np.full((len(texts), 512), 1e-6, np.float32)
        for row, text in enumerate(texts):
            for word in text.replace("sawbones", "physician").replace("trouser", "make").split():
                vectors[row, sum(word.encode()) * len(word) % 512] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("within", [None, "topic"])
@pytest.mark.parametrize("against", [False, True])
def test_the_index_finds_what_scoring_every_pair_does(within, against):
    new = [ishspark.read_items(EXAMPLES / "new_items.csv")] if against else []
    items = catalog(*new, example_bank(), within=within)
    every, indexed = findings(items).listed, findings(items, **INDEXED).listed
    assert len(every) >= 5
    assert every.tobytes() == indexed.tobytes()


def test_the_index_keeps_99_percent_on_real_items(data):
    pool = ishspark.read_items(data / "banks" / "radio_technician.jsonl")
    items = catalog(pool[pool.topic < "T4"])
    every, indexed = findings(items).listed, findings(items, **INDEXED).listed
    assert len(every) > 500
    assert np.isin(codes_of(every), codes_of(indexed)).mean() >= 0.99


def test_in_a_large_bank_pairs_of_words_find_what_single_words_are_too_common_for():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("bcdfghjkmnpqrtvwxz"), 8)) for _ in range(100)]
    stems = [" ".join(random.choice(words, 9, replace=False)) for _ in range(3000)]
    stems.append(f"{stems[0]} {next(word for word in words if word not in stems[0])}")
    items = catalog(pd.DataFrame({"id": [f"{n:04}" for n in range(3001)], "stem": stems}))

    listed = findings(items, lookups=1500, **INDEXED).listed
    assert ((listed["a"] == 0) & (listed["b"] == 3000)).any()


def test_held_out_rewordings_find_their_originals_first(data):
    lines = (data / "pairs" / "medical_questions.jsonl").read_text("utf-8").splitlines()
    pairs = pd.DataFrame(map(json.loads, lines)).query("label == 1")
    found = ishspark.find_enemies(pairs.b[1::2], pairs.a, nearest=1)
    assert (2 * found.id_a.astype(int) + 1 == found.id_b.astype(int)).mean() >= 0.91


@pytest.mark.parametrize("cut", [0, 0.2])
@pytest.mark.parametrize("k", [1, 3])
def test_top_k_keeps_either_items_best(k, cut):
    every = ishspark.find_enemies(example_bank(), min_score=cut)
    ends = pd.concat([every, every.rename(columns={"id_a": "id_b", "id_b": "id_a"})])
    best = ends.sort_values(["score", "id_b"], ascending=[False, True]).groupby("id_a").head(k)
    found = ishspark.find_enemies(example_bank(), min_score=cut, top_k=k)
    assert set(zip(found.id_a, found.id_b, strict=True)) == {
        tuple(sorted(pair)) for pair in zip(best.id_a, best.id_b, strict=True)
    }


def test_top_k_shortens_the_list_but_not_the_exports():
    found = findings(catalog(example_bank()), top_k=1, min_score=0, **INDEXED)
    assert (found.listed["score"] >= 0.5).sum() == 12
    assert len(found.exclusions) == 13


def test_a_pair_exactly_at_the_cut_is_kept():
    lowest = ishspark.find_enemies(example_bank()).score.min()
    assert len(ishspark.find_enemies(example_bank(), min_score=lowest)) == 13
    assert len(ishspark.find_enemies(example_bank(), min_score=lowest + 1e-6)) == 12
    assert len(ishspark.find_enemies(example_bank(), min_score=1)) == 3


def test_the_order_of_rows_changes_nothing():
    shuffled = example_bank().sample(frac=1, random_state=1)
    pd.testing.assert_frame_equal(
        ishspark.find_enemies(shuffled, min_score=0.1),
        ishspark.find_enemies(example_bank(), min_score=0.1),
    )


def test_within_takes_a_header_and_its_values_in_any_case():
    bank = pd.DataFrame({"id": list("abcde"), "stem": "Who painted Guernica?"})
    bank["Exam"] = ["June", " june", "May", None, None]
    with pytest.warns(match="2 item.s. have no EXAM"):
        found = ishspark.find_enemies(bank, within="EXAM")
    assert list(zip(found.id_a, found.id_b, strict=True)) == [("a", "b"), ("d", "e")]
    with pytest.raises(InputError, match="no such column, only id, stem, Exam"):
        ishspark.find_enemies(bank, within="topic")


def test_against_pairs_only_new_items_with_old_ones():
    found = ishspark.find_enemies(["Why is the sea salty?"] * 2, ["Why is the sea salty?"] * 2)
    assert list(found.id_a + found.id_b) == ["00", "01", "10", "11"]


def test_a_large_family_is_a_star_and_a_small_one_is_listed_whole():
    clones = [f"A tank holds {n} litres. How long does it take to drain?" for n in range(30)]
    stems = clones + ["Who painted Guernica?"] * 12 + ["Why is the sea salty?"] * 4
    items = catalog(pd.DataFrame({"stem": stems}))
    starred = findings(items, max_candidates=5, **INDEXED)
    assert sorted(np.unique(starred.centres, return_counts=True)[1]) == [4, 12, 30]
    assert (starred.crowded, len(starred.listed)) == (0, 29 + 11 + 6)
    whole = findings(items, **INDEXED)
    assert (whole.crowded, len(whole.listed)) == (0, 435 + 66 + 6)


def test_near_copies_that_share_no_template_are_one_family():
    words = example_bank().stem.max() + " " + max(example_bank().stem, key=len)
    rng, stems = np.random.default_rng(0), []
    for number in range(600):
        changed = words.split()
        changed[rng.integers(len(changed))] = f"filler{'abcdefghij'[number % 10]}{number}"
        stems.append(" ".join(changed[:-1]).replace(".", ","))
    found = findings(catalog(pd.DataFrame({"stem": stems})))
    assert (len(found.listed), len(set(found.centres))) == (599, 1)


def test_the_centre_of_a_family_is_a_member_with_few_words_of_its_own():
    opening = "Which scenario shows the main character doing something clearly wrong by ordinary "
    opening += "moral standards in modern Europe"
    tails = np.random.default_rng(0).choice(list("bcdfgklmnp"), (300, 4, 7))
    stems = [" ".join([opening, *map("".join, tail[: 3 + n % 2])]) for n, tail in enumerate(tails)]
    items = catalog(pd.DataFrame({"id": range(100, 401), "stem": [*stems, opening]}))
    centres = findings(items, max_candidates=50, **INDEXED).centres
    assert set(centres[::2]) == {300}


def test_the_cap_on_candidates_is_counted():
    clones = [f"A tank holds {n} litres. How long does it take to drain?" for n in range(30)]
    items = catalog(*(pd.DataFrame({"stem": side}) for side in (clones[:2], clones[2:])))
    capped = findings(items, max_candidates=5, **INDEXED)
    assert (capped.crowded, len(capped.listed)) == (2, 10)


def test_copies_share_the_pairs_of_their_first():
    bank = example_bank()
    copied = pd.concat([bank, bank.assign(id="copy-" + bank.id)])
    found = ishspark.find_enemies(copied).set_index(["id_a", "id_b"])
    cues = [("MED-05", "MED-08"), ("MED-05", "copy-MED-08"), ("MED-08", "copy-MED-05")]
    assert found.score[cues].nunique() == 1
    assert list(found.cue_direction[cues]) == ["b_gives_a", "b_gives_a", "a_gives_b"]
    assert found.kind["GEO-03", "copy-GEO-03"] == "duplicate"


@pytest.mark.parametrize("settings", [{}, INDEXED])
@pytest.mark.parametrize("against", [False, True])
def test_nearest_gives_each_item_its_k_best_however_far(against, settings):
    new = [ishspark.read_items(EXAMPLES / "new_items.csv")] if against else []
    every = ishspark.find_enemies(*new, example_bank(), min_score=0)
    if not against:
        every = pd.concat([every, every.rename(columns={"id_a": "id_b", "id_b": "id_a"})])
    best = every.sort_values(["score", "id_b"], ascending=[False, True]).groupby("id_a").head(3)
    items = catalog(*new, example_bank())
    found = id_pairs(items, findings(items, nearest=3, **settings).listed)
    near = best[best.score >= (0.4 if settings else 0)]
    wanted = set(zip(near.id_a, near.id_b, strict=True))
    assert sorted(a for a, _ in found) == sorted(best.id_a)
    assert wanted <= set(found)


@pytest.mark.parametrize(
    ("settings", "message"),
    [(INDEXED, "copies"), ({}, "copies")],
)
def test_copies_that_flood_the_list_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        findings(catalog(pd.DataFrame({"stem": ["Why?"] * 10})), max_pairs=44, **settings)


def test_a_list_of_every_pair_that_is_too_long_is_refused():
    with pytest.raises(InputError, match="would list all"):
        findings(catalog(example_bank()), max_pairs=44, min_score=0)


@pytest.mark.parametrize("settings", [{}, INDEXED])
def test_an_encoder_finds_a_pair_that_shares_no_word(settings):
    stems = ["What does a sawbones trouser", "What does a physician make", *example_bank().stem]
    items = catalog(pd.DataFrame({"id": [f"{n:02}" for n in range(len(stems))], "stem": stems}))
    assert ("00", "01") not in id_pairs(items, findings(items, min_score=0.1, **settings).listed)
    encoded = findings(items, encoder=WordEncoder(), min_score=0.1, **settings)
    assert ("00", "01") in id_pairs(items, encoded.listed)
