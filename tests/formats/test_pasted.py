import pytest

from ishspark.errors import InputError
from ishspark.formats.exams.pasted import LONGEST_PASTED, read_pasted


@pytest.mark.parametrize(
    "text",
    [
        "Which gas?\nA. Oxygen\nB. Carbon dioxide\nAnswer: B",
        "\r\nWhich gas?\r\n\r\na) Oxygen\r\nb) Carbon\r\ndioxide\r\n\r\nkey = b\r\n",
        "Which gas?\n(A) Oxygen\n*(B) Carbon dioxide",
        "Which gas?\nA.\tOxygen\nB.\tCarbon dioxide *",
        "Which gas?\nA. Oxygen\nB. Carbon dioxide\nCorrect answer: carbon dioxide",
        "Which gas?\nA. Oxygen\nB. Carbon dioxide\nANSWER: B. Carbon dioxide",
        "Which gas?\nA.Oxygen\nB.Carbon dioxide\nAnswer: (B)",
        "Which gas?\nA: Oxygen\nB: Carbon dioxide\nAns: B",
        "Which gas?\n1. Oxygen\n2. Carbon dioxide\nAnswer: 2",
        "Which gas? A) Oxygen B) Carbon dioxide Answer: B",
    ],
)
def test_a_draft_is_read_as_writers_type_it(text):
    row = read_pasted(text)
    assert (row["stem"], row["key"]) == ("Which gas?", "B")
    assert [option.split() for option in row["options"]] == [["Oxygen"], ["Carbon", "dioxide"]]


@pytest.mark.parametrize(
    "stem", ["Is vitamin A. or B. in it?", "Order these:\nA. first\nthen stop"]
)
def test_an_open_item_keeps_its_question_and_answer(stem):
    row = read_pasted(f"{stem}\nAnswer: retinol")
    assert (row["stem"], row["options"], row["answer_text"]) == (stem, [], "retinol")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "paste an item"),
        ("x" * (LONGEST_PASTED + 1), "at most"),
        ("Which?\nA. This\nB. That\nAnswer: C", "names none of the 2 options"),
    ],
)
def test_a_draft_that_cannot_be_read_says_why(text, cause):
    with pytest.raises(InputError, match=cause):
        read_pasted(text)
