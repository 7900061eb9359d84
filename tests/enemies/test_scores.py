from pathlib import Path

import pandas as pd
import pytest

import ishspark
from tests.support.enemies import among_examples, example_bank, item, judged, prepared, table

PASSAGE = (
    "The ferry to Skerry Island ran twice a day until the causeway opened in 1962. Farmers then "
    "drove their cattle to market themselves, and the harbour inn lost most of its trade."
)
OTHER_PASSAGE = "Glassblowers gather molten sand on a pipe and shape it with breath and wet paper."


def stem(text, *options, **others):
    return item("", text, *options, **others)


def test_the_example_bank_has_exactly_its_planted_enemies():
    found = ishspark.find_enemies(example_bank())
    assert {(row.id_a, row.id_b): row.kind for row in found.itertuples()} == {
        ("BIO-01", "BIO-06"): "duplicate",
        ("GEO-02", "GEO-06"): "duplicate",
        ("CHE-02", "CHE-04"): "key_conflict",
        ("BIO-02", "BIO-09"): "reworded",
        ("MAT-01", "MAT-03"): "clone",
        ("PHY-01", "PHY-03"): "clone",
        ("PHY-01", "PHY-07"): "clone",
        ("PHY-03", "PHY-07"): "clone",
        ("CHE-06", "CHE-09"): "reworded",
        ("MED-01", "MED-04"): "same_answer",
        ("PHY-09", "PHY-10"): "overlap",
        ("BIO-03", "BIO-04"): "cue",
        ("MED-05", "MED-08"): "cue",
    }
    assert found.score.is_monotonic_decreasing


@pytest.mark.parametrize(
    ("first", "second", "kind", "quoted"),
    [
        (
            stem("Who painted Guernica?", "Picasso", "Miro", "Dali"),
            stem("who  painted GUERNICA", "dali", "Picasso.", "Miro", key="B"),
            "duplicate",
            "in another order",
        ),
        (
            stem("Who painted Guernica?", "Picasso", "Miro", "Dali"),
            stem("Who painted Guernica?", "Miro", "Picasso", "Dali"),
            "key_conflict",
            'x is keyed "Picasso" and y is keyed "Miro"',
        ),
        (
            stem("Who painted Guernica?", "Picasso", "Miro", "Goya"),
            stem("Who painted Guernica?", "Miro", "Picasso", "Dali"),
            "key_conflict",
            '"Miro"',
        ),
        (
            stem("Which blood may this mother safely receive?", "Rh-", "Rh+"),
            stem("Which blood may this mother safely receive?", "Rh+", "Rh-"),
            "key_conflict",
            '"Rh+"',
        ),
        (
            stem("Who painted Guernica?", answer_text="Picasso"),
            stem("Who painted Guernica?", answer_text="Miro"),
            "key_conflict",
            '"Picasso"',
        ),
        (
            stem("Which artist painted the mural Guernica in 1937?"),
            stem("In 1937, the mural Guernica was painted by which artist?"),
            "reworded",
            "mural Guernica",
        ),
        (stem("What is 17 + 25?"), stem("What is 38 + 14?"), "clone", '"17" against "38"'),
        (
            stem("Which gland secretes melatonin at night?", "Pineal gland", "Thyroid"),
            stem(
                "The pineal gland secretes melatonin at night. Where does it lie?", "Brain", "Neck"
            ),
            "cue",
            'The stem of y gives away the key of x, "Pineal gland"',
        ),
        (
            stem("Bonn stands on the Rhine. Which composer was born there?", "Beethoven", "Bach"),
            stem("On which river does Bonn stand?", "The Rhine", "The Elbe"),
            "cue",
            'x gives away the key of y, "The Rhine": it says "Bonn stands on the Rhine"',
        ),
        (
            stem("光合作用主要发生在植物细胞的哪个结构中？", "叶绿体", "线粒体"),
            stem("植物细胞的光合作用发生在哪个结构？", "叶绿体", "细胞核"),
            "reworded",
            "叶绿体",
        ),
    ],
)
def test_kinds_and_their_reasons(first, second, kind, quoted):
    pair = judged(first, second)
    assert (pair.kind, pair.score >= 0.5) == (kind, True)
    assert quoted in pair.reason


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            stem("What is 12 << 2 in C?", "48", "3"),
            stem("What is 12 >> 2 in C?", "48", "3", key="B"),
        ),
        (
            stem("In peas, what share of Aa x aa is short?", "Half", "None"),
            stem("In peas, what share of AA x aa is short?", "Half", "None", key="B"),
        ),
        (
            stem("Which of these metals is magnetic?", "Iron", "Gold"),
            stem("Which of these metals is not magnetic?", "Iron", "Gold", key="B"),
        ),
        (
            stem("What does the figure show?", "A lever", "A pulley", media=["one.png"]),
            stem("What does the figure show?", "A lever", "A pulley", key="B", media=["two.png"]),
        ),
    ],
)
def test_a_symbol_a_negation_or_an_image_makes_another_question(first, second):
    assert judged(first, second).kind not in ("duplicate", "key_conflict", "reworded")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            stem(f"{PASSAGE} Why did the inn decline?", "Fewer travellers", "A fire"),
            stem(f"{PASSAGE} What does trade mean here?", "Custom", "Craft"),
        ),
        (
            stem("Why did the inn decline?", "Fewer travellers", "A fire", passage=PASSAGE),
            stem("What does trade mean here?", "Custom", "Craft", passage=PASSAGE),
        ),
        (
            stem("What is the main idea of the text?", "Change", "Loss", passage=PASSAGE),
            stem("What is the main idea of the text?", "Skill", "Heat", passage=OTHER_PASSAGE),
        ),
        (
            stem("Which of the following statements is correct?", "Whales nurse", "Whales spawn"),
            stem("Which of the following statements is correct?", "Tariffs are taxes", "Debt is"),
        ),
        (
            stem(
                "Which of the following do parrots eat?", "Seeds", "Fruit", "All of these", key="C"
            ),
            stem("Which of the following do seals eat?", "Squid", "Cod", "All of these", key="C"),
        ),
        (
            stem("Owls hunt at night.", "True", "False"),
            stem("Bees sleep at night.", "True", "False"),
        ),
        (
            stem("Where would you keep a spare blanket?", "closet", "garage", "hotel"),
            stem("Where does a mechanic work?", "closet", "garage", "hotel", key="B"),
        ),
        (stem("Mitosis"), stem("Meiosis")),
        (stem("What is it?"), stem("Which is that?")),
        (stem("?!"), stem("+")),
    ],
)
def test_what_is_no_evidence_by_itself(first, second):
    assert judged(first, second).score < 0.5


def test_a_stem_that_holds_a_whole_question_with_its_key_is_listed():
    asker = stem("What can a person see from a high window?", "A garden", "A cellar")
    giver = stem(f"From a high window a person can see a garden. {PASSAGE} Why?", "Trade", "Tides")
    found = judged(giver, asker)
    assert found.score >= 0.5 and (found.kind, found.cue_direction) == ("cue", "a_gives_b")
    bank = among_examples(giver | {"id": "x"}, asker | {"id": "y"})
    assert "xy" in {*(listed := ishspark.find_enemies(bank)).id_a + listed.id_b}
    for draft, other in [(-1, "x"), (-2, "y")]:
        rest = prepared(bank.drop(bank.index[draft]))
        assert rest.nearest_to(table(bank.iloc[[draft]]))["id_b"].to_pylist() == [other]
    assert prepared(bank).scores_among(list(bank.id))[-1] == found.score


def test_the_direction_of_a_cue_follows_the_ids():
    asker = stem("On which river does Bonn stand?", "The Rhine", "The Elbe")
    giver = stem("Bonn stands on the Rhine. Which composer was born there?", "Beethoven", "Bach")
    forth, back = judged(giver, asker), judged(asker, giver)
    assert (forth.cue_direction, back.cue_direction) == ("a_gives_b", "b_gives_a")
    assert forth.score == back.score


def test_clones_are_found_in_a_bank_of_nothing_else():
    sentence = (
        "A {} is brought to the clinic with a {} that began after a long walk in the hills. The "
        "pulse is steady, the skin is dry and no drugs were taken. What should be examined first?"
    )
    people, troubles = ["farmer", "pilot", "teacher", "sailor"], ["rash", "cough", "limp", "tremor"]
    stems = [sentence.format(person, trouble) for person in people for trouble in troubles]
    found = ishspark.find_enemies(stems)
    assert (len(found), set(found.kind)) == (120, {"clone"})


@pytest.mark.parametrize(("stems", "pairs"), [([], 0), (["Why?"], 0), (["What is it?"] * 10, 45)])
def test_tiny_and_identical_banks(stems, pairs):
    found = ishspark.find_enemies(pd.DataFrame({"stem": pd.Series(stems, dtype=str)}))
    assert list(found.columns[:7]) == ["id_a", "id_b", "score", "kind", "reason", "ish", "csi"]
    assert (len(found), set(found.score) - {1}) == (pairs, set())


def test_ish_and_csi_are_those_of_the_pairs_job():
    bank = among_examples()
    ours = ishspark.find_enemies(bank).merge(
        ishspark.similar_pairs(bank, all=True), on=["id_a", "id_b"]
    )
    assert len(ours) == 13
    assert ours.ish_x.tolist() == pytest.approx(ours.ish_y.tolist())
    assert ours.csi_x.tolist() == pytest.approx(ours.csi_y.tolist())


def test_like_options_rank_a_pair_above_unrelated_ones():
    options = "Blocks factor Xa", "Blocks thrombin", "Activates plasmin"
    first, unlike = stem("Apixaban:", *options), stem("Eliquis:", "A river", "A bird")
    assert judged(first, stem("Eliquis:", *options)).score > judged(first, unlike).score * 5


def test_an_inverse_question_quotes_both_stems():
    pair = judged(
        stem("Which gland secretes melatonin?", "The pineal gland", "The thyroid"),
        stem("Which hormone comes from the pineal gland?", "Melatonin", "Insulin"),
    )
    assert (pair.kind, pair.cue_direction, pair.score >= 0.5) == ("inverse", "both", True)
    assert '"Melatonin": it says "Which gland secretes melatonin?"' in pair.reason


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            stem("The fontanelle closes at:", "18 months", "3 months"),
            stem("The fontanelle closes at", "9 months", "18 months", "5 years"),
        ),
        (
            stem("When did the Skerry causeway open?", "1962", "1950"),
            stem("The Skerry causeway opened in", "1971", "1980"),
        ),
    ],
)
def test_one_question_with_two_keys_is_a_conflict_though_not_a_certain_one(first, second):
    pair = judged(first, second)
    assert (pair.kind, 0.5 <= pair.score < 1) == ("key_conflict", True)


@pytest.mark.parametrize(
    ("name", "duplicates"),
    [("markup_copies", 3), ("lettered_shuffle", 1), ("generic_stem_cards", 0)],
)
def test_markup_and_letters_hide_no_copy_and_a_generic_stem_makes_none(name, duplicates):
    bank = ishspark.read_items(Path(__file__).with_name("cases") / f"enemies_{name}.csv")
    assert list(ishspark.find_enemies(bank).kind) == ["duplicate"] * duplicates


def test_a_glossary_joins_the_names_of_one_thing(tmp_path):
    bank = among_examples(
        item("x", "What does Zorvex treat?", "Blight", "Mildew"),
        item("y", "Quillamine is a treatment for what?", "FBL", "Rust"),
    )
    (terms := tmp_path / "terms.csv").write_text("quillamine,Zorvex\nblight,FBL\n")
    assert "x" not in set(ishspark.find_enemies(bank).id_a)
    found = ishspark.find_enemies(bank, glossary=terms).set_index(["id_a", "id_b"])
    assert found.kind["x", "y"] == "reworded"


def test_french_items_of_one_concept_rank_first(data):
    items = pd.read_json(data / "written" / "bilingual.jsonl", lines=True).query("lang == 'fr'")
    found = ishspark.find_enemies(items, language="fr", min_score=0.3)
    concept = dict(zip(items.id, items.concept, strict=True))
    right = found.id_a.map(concept) == found.id_b.map(concept)
    assert right.sum() >= 7 and right[:7].all() and (found.score >= 0.5).sum() >= 5
