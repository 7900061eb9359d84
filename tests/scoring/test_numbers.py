import random

import pandas as pd
import pytest

import ishspark
from ishspark.scoring.lexical.reading import Reading, with_fitting_reader
from ishspark.scoring.lexical.texts import Texts
from ishspark.scoring.responses.words import Reader
from tests.support.scoring import FAULTS, make_prompt, succeeded

words = Reader(numbers="values").words


@pytest.mark.parametrize(
    "spellings",
    [
        "-5|–5|−5|—5|-5.0|- 5|minus five|negative 5|-5.|(-5)|-10/2",
        "1/2|0.5|.5|0.50|½|a half|one half|2/4|zero point five",
        "1000|1,000|1 000|1,000.0|one thousand|a thousand",
        "5|five|Five|+5|05|5.0|５",
        "206|two hundred and six|two hundred six|two hundered and six",
        "1.5|1 1/2|1½|3/2|one and a half",
        "2500000|2.5 million|2,500,000",
        "1945|nineteen forty-five|ninteen fourty five",
    ],
)
def test_spellings_of_one_number_are_one_word(spellings):
    first, *others = spellings.split("|")
    assert {other: words(other) for other in others} == {
        other: [first.replace("1/2", "0.5")] for other in others
    }


@pytest.mark.parametrize(
    ("one", "other"), [("-5", "5"), ("1.000", "1000"), ("10²", "102"), ("3-8", "-8"), ("1/0", "1")]
)
def test_different_numbers_stay_different(one, other):
    assert words(one) != words(other)


def test_a_comma_is_decimal_where_the_language_says_so():
    assert Reader("de", "values").words("0,5 und 1.000") == ["0.5", "und", "1000"]


PIECES = """a an and point minus negative half halves third thirds one two twenty twentyone fourty
    hundred hundered thousand million nineteen 5 05 1 000 1,000 1/2 .5 - – = ( ) , . don't cant ½ ²
    x Water DENSE. densty é"""


@pytest.mark.parametrize("reader", [Reader(), Reader.current(), Reader("de", "forms")])
def test_many_texts_are_read_as_each_is_alone(reader):
    chance, pieces = random.Random(0), [*PIECES.split(), "\xa0", "\n"]
    texts = [
        "".join(
            chance.choice(pieces) + chance.choice([" ", " ", "", "\n"]) for _ in range(size % 6)
        )
        for size in range(4_000)
    ]
    tokens = reader.tokens(texts)
    assert Texts(reader, tokens, tokens).lists() == list(map(reader.words, texts))


@pytest.mark.parametrize(
    ("right", "wrong"), [("CO", "Co"), ("x²", "x2"), ("[0,1)", "(0,1)"), ("n!", "n")]
)
def test_a_symbol_or_a_capital_counts_where_raters_made_it_count(right, wrong):
    reader = with_fitting_reader(make_prompt([(right, "1"), (wrong, "0")] * 3)).reader
    assert reader.words(right) != reader.words(wrong)
    reader = with_fitting_reader(
        make_prompt([("It's Co.", "1"), ("its co!", "1"), ("no", "0")] * 3)
    ).reader
    assert reader == Reader.current()


def test_a_prime_counts_as_in_training():
    scorer = ishspark.train_scorer(str(FAULTS / "scoring_prime_train.csv"))
    scores = ishspark.score_responses(pd.read_csv(FAULTS / "scoring_prime_new.csv"), scorer)
    assert scores.final_score.tolist() == ["1", "0"]


def test_a_prefix_is_no_slip_of_the_pen():
    reading = Reading(make_prompt([("response bias", "1"), ("no idea", "0")] * 2))
    assert reading.read(["nonresponse", "responce"]).lists() == [["nonresponse"], ["response"]]


def test_form_counts_where_raters_made_it_count():
    prompt = with_fitting_reader(make_prompt([("1/2", "1"), ("2/4", "0")] * 3))
    assert prompt.reader.words("1/2") != prompt.reader.words("2/4")


def test_a_number_scores_the_same_however_it_is_typed(cli, tmp_path):
    answers = [("-5", 1), ("x = -5", 1), ("-5", 1), ("5", 0), ("11", 0), ("it is 4", 0)] * 5
    rows = pd.DataFrame(answers, columns=["response", "label"]).assign(prompt_id="p")
    rows.to_csv(tmp_path / "in.csv", index=False)
    succeeded(cli("train", tmp_path / "in.csv", "--out", tmp_path / "model"))
    new = pd.DataFrame({"prompt_id": "p", "response": ["–5", "-5.0", "minus five", "five", "-55"]})
    scores = ishspark.score_responses(new, tmp_path / "model")
    assert scores.predicted[:4].tolist() == ["1", "1", "1", "0"]
    assert scores.review_reason.tolist() == [None, None, None, None, "unfamiliar"]
