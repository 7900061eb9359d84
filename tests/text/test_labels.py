import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ishspark.text.answer_lines import (
    _statement,
    answer_lists,
    answer_statements,
    named_labels,
    only_answers,
    stated_answer,
)
from ishspark.text.labels import find_labels, label_run, leading_label, without_labels


@pytest.mark.parametrize(
    "text", ["B. Rome", "(b) Rome", "Б) Rome", "Ｂ、Rome", "2) Rome", "B - Rome"]
)
def test_a_label_gives_its_place_and_where_the_option_starts(text):
    label = leading_label(text)
    assert (label.place, text[label.end :]) == (1, "Rome")


@pytest.mark.parametrize("text", ["2.5 mg", "B-cell", "A cat"])
def test_other_text_has_no_label(text):
    assert leading_label(text) is None


def test_a_run_counts_on_in_one_case():
    text = "Is vitamin C. in 1) it? A) yes b) so B) no"
    assert [label.name for label in find_labels(text)] == ["C", "1", "A", "b", "B"]
    assert [label.name for label in label_run(text)] == ["A", "B"]


def test_labels_leave_shuffled_options_but_initials_stay():
    options = pa.array(["b) two", "A. one", "E. coli", "S. aureus"], pa.large_string())
    found = without_labels(options, np.array([0, 0, 1, 1]), np.array([2, 2]))
    assert found.to_pylist() == ["two", "one", "E. coli", "S. aureus"]


@pytest.mark.parametrize(
    "line", ["Answer: B", "ANS B", "【答案】B", "Правильный ответ: B", "key = B"]
)
def test_an_answer_line(line):
    assert stated_answer(line) == "B"


@pytest.mark.parametrize("text", ["so the anser is (b) and D, I think", "Rom. Antwort: b, D"])
def test_an_answer_in_running_text(text):
    assert stated_answer(text) is None
    assert ["b", "D"] in [named_labels(text[end:])[0] for _, end in answer_statements(text)]


def test_lists_of_answers():
    runs = answer_lists("Keys 1. B  2) a, c; 3-4 DA and later 9 C")
    found = [[(entry.number, entry.letters) for entry in run] for run in runs]
    assert found == [[(1, "B"), (2, "a, c"), (3, "D"), (4, "A")], [(9, "C")]]
    assert len(only_answers("1.B 2.C")) == 2
    assert only_answers("1. A cat") == []


_PIECES = [
    "the ",
    "answer",
    "anwser",
    "corect",
    "ect",
    "Key",
    "kye",
    "Réponse",
    "答案",
    " is ",
    ":",
]


@given(st.lists(st.sampled_from([*_PIECES, " ", "\n", "x", "B", "solution", "power"]), max_size=12))
def test_statements_are_those_of_a_search_from_every_place(pieces):
    text = "".join(pieces)
    every = _statement().finditer(text, overlapped=True)
    assert list(answer_statements(text)) == [found.span() for found in every]
