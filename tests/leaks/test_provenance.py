"""A passage is judged with its source, and must single out its item."""

import random

import pandas as pd
import pytest

import ishspark
from ishspark.leaks.provenance import FROM_BANK, HOLDS_ITEMS, SAME_SUBJECT, UNRELATED, Account
from ishspark.leaks.voice import STATES, TELLS, Voice
from ishspark.leaks.words import Words

FACT = "Fractional distillation is the method by which crude oil is separated into its fuels."
CHATTER = [
    f"Our group met in room {n} and went through the notes until closing." for n in range(60)
]


def scan(bank, **texts):
    tables = ishspark.find_leaks(bank, texts, all_tables=True).tables
    return tables["leaks"], tables["leads"], tables["sources"].set_index("source")


def explanation(item):
    key = item["options"][ord(item["key"]) - ord("A")]
    words = [word for word in item["stem"].rstrip("?").split()[1:] if len(word) > 3]
    return f"{key} goes with the {' and '.join(words[::-1])}."


def test_a_fact_is_a_lead_alone_lowered_in_a_long_text_and_a_leak_in_a_guide(bank):
    asked = bank[(bank["key"].str.len() == 1) & (bank["id"] != "CHE-07")].to_dict("records")
    guide = [FACT, *map(explanation, random.Random(0).sample(asked, len(asked)))]
    texts = {"post": [FACT], "notes": [*CHATTER, FACT], "guide": guide, "diary": CHATTER}
    texts["dump"] = [*CHATTER, "Which insect transmits malaria to humans? Anopheles mosquito"]
    leaks, leads, sources = scan(bank, **{name: "\n\n".join(texts[name]) for name in texts})
    found = [rows[rows["id"] == "CHE-07"]["source"].tolist() for rows in (leaks, leads)]
    assert found == [["guide"], ["post", "notes"]]
    alone, in_notes = leads[leads["id"] == "CHE-07"]["score"]
    assert in_notes < alone / 3
    assert sources["looks_like"].drop("notes").to_dict() == {
        "guide": FROM_BANK, "dump": HOLDS_ITEMS, "post": SAME_SUBJECT, "diary": UNRELATED,
    }  # fmt: skip
    assert sources["coverage"]["guide"] > 0.5 > sources["coverage"]["dump"] > 0
    assert sources["why"]["dump"].startswith("1 of its 61 passages match 1 item(s)")


def test_a_statement_that_aligns_with_a_question_is_no_leak_in_a_long_text():
    stem = "Which gas do the leaves of green plants take in from the air during photosynthesis?"
    bank = pd.DataFrame({"id": ["a"], "stem": [stem]})
    told = "The leaves of green plants take in a gas from the air around them in photosynthesis."
    leaks, leads, _ = scan(bank, alone=told, notes="\n\n".join([*CHATTER, told]))
    assert (leaks["source"].tolist(), leads["source"].tolist()) == (["alone"], ["notes"])


@pytest.mark.parametrize(
    ("text", "voice"),
    [
        ("there was one with yellow peas and a square", TELLS),
        ("He crossed a plant with yellow peas and one with green peas.", STATES),
    ],
)
def test_only_the_start_of_a_sentence_points_at_a_question(text, voice):
    words = Words.from_texts([text])
    assert Voice.of(words).sorts(words.offsets[:1], words.offsets[1:]).tolist() == [voice]


@pytest.mark.parametrize(
    ("ids", "passages", "bank_items", "is_from_bank"),
    [
        (range(1, 31), 400, 10_000, True),  # in order, and Q9 comes before Q10
        (random.Random(0).sample(range(30), 30), 400, 10_000, False),
        (random.Random(0).sample(range(30), 30), 100, 60, True),
        (random.Random(0).sample(range(30), 30), 5_000, 60, False),  # a library holds every fact
        (range(5), 5, 5, False),
    ],
)
def test_a_source_is_from_the_bank_by_its_order_or_its_coverage(
    ids, passages, bank_items, is_from_bank
):
    account = Account(passages, [f"Q{id}" for id in ids])
    assert account.is_from_bank(bank_items) == is_from_bank


def test_a_table_of_values_is_no_leak_of_a_case_that_lists_them():
    values = "Sodium 139 mEq/L\nPotassium 4.3 mEq/L\nChloride 100 mEq/L\nCreatinine 1.5 mg/dL"
    stem = (
        "A retired florist is brought in confused after gardening through a hot afternoon. Her "
        f"skin is flushed and her pupils are wide. Tests show:\n{values}\nWhat is the cause?"
    )
    bank = pd.DataFrame(
        [{"id": "x", "stem": stem, "options": ["Jimsonweed", "Sepsis"], "key": "A"}]
    )
    leaks, leads, _ = scan(bank, table=f"Usual values\n\n{values}")
    assert (len(leaks), len(leads)) == (0, 0)


def test_a_problem_retold_over_several_paragraphs_is_one_leak():
    stems = [
        "A ferry carries cars across a lake and holds a limited total weight. Given the weights of "
        "the cars in the order in which they queue, return the minimum number of crossings needed.",
        "Given a list of train arrival and departure times, return the number of platforms needed.",
        "Given the heights of some towers, return the number of towers that see the sunset.",
    ]
    post = (
        "Second round, about forty minutes.\n\nCars are queuing for a ferry that can only take so "
        "much weight on each crossing. You get the weight of every car, in turn. Find how few "
        "crossings get them all over the lake.\n\nFor [3, 4, 2] and a limit of 6 that gives 2."
    )
    leaks, leads, _ = scan(pd.DataFrame({"id": list("abc"), "stem": stems}), post=post)
    assert (leaks["id"].tolist(), len(leads)) == (["a"], 0)


def test_leads_are_grouped_by_item_with_the_best_item_first(bank):
    posts = [FACT, "Brass is copper with some zinc.", "Crude oil is separated by distillation."]
    leads = scan(bank, **dict(zip("abc", posts, strict=True)))[1]
    assert leads["item_rank"].is_monotonic_increasing
    best = leads.groupby("item_rank")["score"].max()
    assert (len(best), best.is_monotonic_decreasing) == (leads["id"].nunique(), True)
    assert (leads["id"] == "CHE-07").sum() == 2


@pytest.mark.parametrize(
    ("options", "said", "is_exposed"),
    [
        (["Adenylate cyclase", "Guanylate cyclase"], "adenylyl cyclase", True),
        (["Adenylate cyclase", "Guanylate cyclase"], "guanylyl cyclase", False),
        (["Inhibition of angiotensin-converting enzyme", "Beta blockade"], "ACE inhib", True),
        (["Angiotensin-converting enzyme inhibitor", "Renin inhibitor"], "ACE inhib", True),
        (["Hyperkalemia", "Acidosis"], "hypokalemia", False),
        (["Hyperkalemia", "Acidosis"], "hypernatremia", False),
    ],
)
def test_a_key_in_other_words_is_exposed(options, said, is_exposed):
    stem = "A beekeeper on a new tablet wakes with swollen lips. Which mechanism is to blame?"
    bank = pd.DataFrame([{"id": "x", "stem": stem, "options": options, "key": "A"}])
    texts = [
        f"{stem}\nAnswer: {said}",
        f"they asked the beekeeper w swollen lips, new tablet. {said}",
    ]
    assert ishspark.find_leaks(bank, texts)["key_exposed"].tolist() == [is_exposed] * 2
