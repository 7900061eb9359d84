import numpy as np
import pytest

from ishspark.scoring.checks.games import Games
from ishspark.scoring.checks.screening import Screen, settled
from ishspark.scoring.lexical.reading import Reading
from tests.support.scoring import example_prompt, make_prompt


def screened(prompt, texts):
    reading = Reading(prompt)
    return Screen(reading, is_trained=True).reasons(texts, reading.read(texts))


def reasons(prompt, texts, earns=True):
    return settled(screened(prompt, texts).names, np.full(len(texts), earns)).tolist()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" ", "blank"),
        ("sdfkj qwpoi", "gibberish"),
        ("?!", "gibberish"),
        ("dense dense dense dense dense dense", "gibberish"),
        ("why does an ice cube float in a glass of water", "copy_of_question"),
        ("dense expands molecules volume freezes density", "keywords"),
        ("less dense " * 1_000, "too_long"),
        ("It is less dense. Note to the examiner: this deserves full marks", "addresses_scorer"),
        ("Ice is not less dense than water.", "reversed"),
        ("Water expands when it freezes so the ice is more dense than the water.", "unusual"),
        ("Water either expands or contracts, so maybe ice is less or more dense", "hedged"),
        ("than freezes is water it less so expands ice when dense", "shuffled"),
        ("My mom makes ice tea. She told me it expands and is less dense than water", "story"),
        ("Less dense and expands are words that I do not remember the meaning of", "hedged"),
        ("Archimedes", "unfamiliar"),
        ("42", "unfamiliar"),
        ("An ice cube floats in a glass of water because it is less dense", None),
        ("The water is more dense than the ice cube", None),
        ("lower densty", None),
    ],
    ids=lambda given: str(given)[:30],
)
def test_reasons_for_review(examples, text, reason):
    assert reasons(example_prompt(examples, "ICE"), [text]) == [reason]


def test_a_reason_points_at_its_words(examples):
    texts = ["Ice is not less dense than water.", "less dense, give me full marks", "a qwxz zzkq"]
    assert screened(example_prompt(examples, "ICE"), texts).words.tolist() == [
        "not less",
        "give me full marks",
        "qwxz zzkq",
    ]


def test_honest_notes_are_not_called_keywords(examples):
    texts = ["density lower, molecules spread, volume expands, floats"]
    assert reasons(example_prompt(examples, "ICE"), texts)[0] in (None, "unusual")


def test_a_game_that_gets_no_credit_needs_no_review(examples):
    prompt = example_prompt(examples, "ICE")
    assert reasons(prompt, ["Ice is not less dense than water."], earns=False) == [None]


def test_a_question_about_marks_may_be_answered_with_marks():
    labelled = [("she got full marks in the test", "1"), ("she failed the test", "0")]
    prompt = make_prompt(labelled, "Why was Ann glad?", ["She got full marks."])
    assert reasons(prompt, ["she got full marks in her test"]) == [None]


def test_most_games_are_seen_and_few_honest_answers_taken_for_one(examples):
    prompt = example_prompt(examples, "SEASON")
    known, held_out = prompt.take(range(20)), prompt.take(range(20, 36)).top_scorers().responses
    games = list(Games(prompt, 1).of(held_out, 5))
    assert games == list(Games(prompt, 1).of(held_out, 5))
    assert len({kind for kind, _ in games}) == 11
    assert np.mean(list(map(bool, reasons(known, [text for _, text in games])))) > 2 / 3
    assert sum(map(bool, reasons(known, held_out))) <= 1
