from fractions import Fraction
from unittest.mock import patch

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ishspark.text.analyzer import Analyzer
from ishspark.text.negation import are_negated, ends_in_negation, expand_contractions, is_negated
from ishspark.text.numbers import masked, quantity
from ishspark.text.opposites import are_opposite
from ishspark.text.spellings import answer_identity, exact, letters_and_signs

EQUAL_ANSWERS = [
    ["1/2", "6/12", "0.50", ".5", "50%", "50 percent", "½", "5 × 10⁻¹", "5e-1", "1 / 2"],
    ["1,500", "1500", "1500.0", "1.5 x 10^3", "1500."],
    ["-5", "–5", "−5.0", "- 5", "10/-2"],
    ["5", "+5"],
    ["--5"],
    ["1½", "1 1/2", "3/2"],
    ["11/2"],
    ["5 mW", "5.0mW"],
    ["5 MW"],
    ["$5", "$ 5.00"],
    ["-$5", "$-5"],
    ["4 m²", "4.0 m^2", "4 m<sup>2</sup>"],
    ["4²", "4^2"],
    ["42"],
    ["x = 2.50", "x=2.5"],
    ["x = -2.5", "x = −2.50"],
    ["x-2"],
    ["x2"],
    ["x+2", "x + 2"],
    ["2 and 3"],
    ["2 to 3"],
    ["1,2"],
    ["1:2"],
    ["No", "no."],
    ["Carbon monoxide", "CARBON  MONOXIDE", "<b>carbon</b> monoxide"],
    ["CO"],
    ["Co"],
    ["Aa"],
    ["aa"],
    ["Rh+"],
    ["Rh-", "Rh−"],
    ["120/80 mmHg"],
    ["150/100 mmHg"],
    ["0", "-0", "0.0", "0%"],
    ["1/0"],
    ["1.5 km", "1,500 m", "1500 Metres", "150,000cm"],
    ["1.5 km/h", "1500 m/h"],
    ["90 min", "1.5 hours", "5,400 s"],
    ["250 µg", "0.25 mg", "250 mcg"],
    ["3 m²", "30,000 cm^2"],
    ["300 cm^2"],
    ["2 feet", "24 in"],
    ["10 mg/day"],
    ["70 mg/week"],
    ["12", "12.0", "012"],
]


def test_answers_are_one_only_if_they_say_the_same():
    identities = [{answer_identity(text) for text in group} for group in EQUAL_ANSWERS]
    assert [len(each) for each in identities] == [1] * len(EQUAL_ANSWERS), identities
    assert len(set().union(*identities)) == len(EQUAL_ANSWERS), identities


def test_a_language_decides_what_a_comma_means():
    assert quantity("1,500 kg") == (1500, "kg")
    assert quantity("1,500 kg", "de") == (Fraction(3, 2), "kg")
    assert quantity("1.500,5", "de") == (Fraction(3001, 2), "")
    assert quantity("three") is None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Evaluate 4² + 5.", "Evaluate 42 + 5."),
        ("Convert 5 mW to watts.", "Convert 5 MW to watts."),
        ("Convert 5 mg.", "Convert 5 Mg."),
        ("Name the substance CO.", "Name the substance Co."),
        ("The <u>old</u> dog slept.", "The old <u>dog</u> slept."),
        ("for i in x:\n    t = i\n    print(t)", "for i in x:\n    t = i\nprint(t)"),
        ("Solve 3x^2 + -33x = 0", "Solve 3x^2 + 33x = 0"),
        ("Cross AABB with aabb.", "Cross AABB with AABB."),
    ],
)
def test_a_small_mark_makes_another_question(one, other):
    assert exact(one) != exact(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Which IS NOT a noble gas?", "which is <b>not</b> a  noble\ngas"),
        ("A town has 1,500 people &amp; −3 °C.", "A town has 1500 people & -3 °C"),
        ("if x:\n\tprint(x)", "if x:\n  print(x)"),
    ],
)
def test_typing_makes_no_other_question(one, other):
    assert exact(one) == exact(other)


def test_numbers_keep_their_signs():
    found = Analyzer(numbers="values").words("–5 1,500.50 B12 10-20 4²")
    assert found == ["-5", "1500.5", "b12", "10", "20", "4", "2"]
    words = ["38.5", "3rd", "three", "12cm", "b12"]
    assert list(map(masked, words)) == ["#", "#", "#", "#cm", "b12"]


@pytest.mark.parametrize("compiled_from", [0, 10**9])
def test_an_analyzer_reads_numbers_alike_in_one_text_and_in_many(compiled_from):
    analyzer = Analyzer(joined=True, numbers="values")
    text = "Give 1,500mg of B-12 at −5.0 or 1/2, not 4²."
    words = ["give", "1500", "mg", "of", "b12", "at", "-5", "or", "0.5", "not", "4", "2"]
    with patch("ishspark.text.tokens.COMPILED_FROM", compiled_from):
        tokens = analyzer.tokens([text])
    assert analyzer.words(text) == [tokens.words[code] for code in tokens.codes] == words


QUESTIONS = {
    "Which is NOT a mammal?": True,
    "All are gases EXCEPT:": True,
    "Which isn’t a metal?": True,
    "Which is least likely?": True,
    "Lequel n'est pas un gaz ?": True,
    "Qual não é um gás?": True,
    "Which has at least two legs?": False,
    "True or false: a knot is notable.": False,
    "Which test has few false positives?": False,
    "A man with no fever has what?": False,
    "": False,
}


def test_a_question_is_negated_if_it_asks_for_the_odd_one_out():
    assert {text: is_negated(text, question=True) for text in QUESTIONS} == QUESTIONS
    many = are_negated(pa.array([*QUESTIONS, None]), question=True)
    assert many.tolist() == [*QUESTIONS.values(), False]


def test_statements_and_opposites():
    assert is_negated("It has no mass") and is_negated("Es ist kein Gas", "de")
    assert not is_negated("It is not only red")
    assert ends_in_negation("it wasnt ") and not ends_in_negation("not this but ")
    assert expand_contractions("it doesnt, cannot") == "it does not, can not"
    assert are_opposite("hypokalemia", "hyperkalemia") and are_opposite("falls", "rises")
    assert are_opposite("soluble", "insoluble") and not are_opposite("to", "into")


@given(st.text(st.characters(max_codepoint=127) | st.sampled_from("-. 1a"), max_size=12))
def test_letters_and_signs_are_the_same_in_ascii_as_beside_other_text(text):
    assert letters_and_signs(text) == letters_and_signs(f"«{text}»")
