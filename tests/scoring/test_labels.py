import pytest

from ishspark.errors import InputError
from ishspark.scoring.lexical.reading import Reading
from ishspark.scoring.responses.labels import Scale, collapse, find_scales
from ishspark.scoring.responses.words import read_words
from tests.support.scoring import make_prompt


def scales(top=None, **prompts):
    counts = {name: dict.fromkeys(labels.split(), 1) for name, labels in prompts.items()}
    return find_scales(counts, top)[0]


def test_each_prompt_has_its_own_highest_number():
    found = scales(a="0 1 2", b="0 1 2", c="2 9 10", all_wrong="0", none_wrong="1 2")
    assert found["c"] == Scale(("2", "9", "10"), "10", "2")
    assert found["all_wrong"] == found["none_wrong"] == Scale(("0", "1", "2"), "2", "0")


def test_names_ignore_case_and_correct_is_the_top():
    counts = {"a": {"Correct": 5, "correct": 1, "contradictory": 9, "non_domain": 1}}
    assert find_scales(counts)[1] == Scale(
        ("Correct", "contradictory", "non_domain"), "Correct", "non_domain"
    )


def test_top_label_names_the_top():
    assert scales("GOOD", a="good bad")["a"] == Scale(("bad", "good"), "good", "bad")


@pytest.mark.parametrize(
    ("top", "labels", "message"),
    [
        (None, "good bad", "--top-label"),
        ("best", "good bad", "no response has it"),
        (None, "0 1 NA", "all numbers or all names"),
        (None, " ".join(map(str, range(51))), "limit is 50"),
        (None, "", "no response has a label"),
    ],
)
def test_labels_that_cannot_be_used_are_refused(top, labels, message):
    with pytest.raises(InputError, match=message):
        scales(top, a=labels)


def test_ways_collapse_semevals_labels_only():
    labels = ["correct", "contradictory", "irrelevant"]
    assert [collapse(label, 3) for label in labels] == ["correct", "contradictory", "incorrect"]
    assert [collapse(label, 2) for label in labels] == ["correct", "incorrect", "incorrect"]
    with pytest.raises(InputError, match="not one of them"):
        collapse("2", 2)


def test_words_keep_negations_numbers_and_signs():
    found = read_words("Isn't it twenty-seven, one hundred, -3 or Rh+? A well-lit 1.5")
    assert " ".join(found) == "is not it 27 100 - 3 or rh + a well lit 1.5"


def test_typos_are_mended_but_real_words_and_numbers_are_not():
    reading = Reading(make_prompt([("density ball 1945", "1")] * 2))
    assert reading.read(["densty tall 1946 zzzzz"]).lists() == [
        ["density", "tall", "1946", "zzzzz"]
    ]
