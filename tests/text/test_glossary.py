import pickle

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.text.analyzer import Analyzer
from ishspark.text.glossary import Glossary
from ishspark.text.located import Located

ROWS = (
    ("myocardial infarction", "heart attack", "MI"),
    ("calcitriol", "1,25-dihydroxyvitamin D"),
    ("AS", "aortic stenosis"),
)
MEDICAL = Analyzer(glossary=Glossary.of([*ROWS, ["seizure", "attack"], ["ileitis", "Crohn's"]]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Heart attacks, attack, mi", "myocardial infarction, seizure, myocardial infarction"),
        ("As in AS, as a rule", "As in aortic stenosis, as a rule"),
        ("The heart in Crohn's", "The heart in ileitis"),
        ("", ""),
    ],
)  # fmt: skip
def test_each_term_is_read_as_the_first_of_its_row(text, expected):
    assert MEDICAL.rewrite(text) == expected
    assert MEDICAL.words(text) == Analyzer().words(expected)
    assert pickle.loads(pickle.dumps(MEDICAL)).words(text) == MEDICAL.words(text)


def test_new_tokens_know_the_old_and_no_term_spans_two_texts():
    tokens, first, last = MEDICAL.glossed(
        Located.from_texts(["A Heart Attack heart", "attack"]).typed
    )
    words = [tokens.words[code] for code in tokens.codes]
    assert words == ["A", "myocardial", "infarction", "heart", "seizure"]
    assert (first.tolist(), last.tolist()) == ([0, 1, 1, 3, 4], [0, 2, 2, 3, 4])
    assert tokens.offsets.tolist() == [0, 4, 5]


PHRASES = st.lists(st.sampled_from("bcd"), min_size=1, max_size=3).map(tuple)


@given(st.sets(PHRASES, min_size=1, max_size=5), st.lists(st.sampled_from("bcdf"), max_size=12))
def test_matching_is_leftmost_longest(phrases, words):
    names = {phrase: f"w{number}" for number, phrase in enumerate(sorted(phrases))}
    expected, at = [], 0
    while at < len(words):
        fitting = [phrase for phrase in names if tuple(words[at : at + len(phrase)]) == phrase]
        longest = max(fitting, key=len, default=None)
        expected.append(names.get(longest, words[at]))
        at += len(longest or "-")
    glossary = Glossary.of([name, " ".join(phrase)] for phrase, name in names.items())
    assert Analyzer(glossary=glossary).words(" ".join(words)) == expected


def test_rows_that_share_a_term_merge_unless_it_is_an_abbreviation():
    glossary = Glossary.of(
        [["acetaminophen", "paracetamol"], ["Paracetamol", "Tylenol"], ["sclerosis", "MS"],
         ["stenosis", "MS", "narrowing"]]
    )  # fmt: skip
    assert Analyzer(glossary=glossary).words("Tylenol MS narrowing") == [
        "acetaminophen",
        "ms",
        "stenosis",
    ]
    assert glossary.ambiguous == ("MS",)


def read(file):
    with Job("enemies") as job:
        return job.reader.glossary(str(file))


@pytest.mark.parametrize(
    "text",
    [
        'myocardial infarction,heart attack,MI\n'
        'calcitriol,"1,25-dihydroxyvitamin D"\nAS,aortic stenosis',
        "\ufeffOur terms;;\r\n\r\nTERM;Synonym 1;Synonym 2\r\n"
        "myocardial infarction;heart attack;MI\r\n"
        "calcitriol;1,25-dihydroxyvitamin D;\r\n;;\r\nAS; aortic stenosis;",
        "id\tterm\tsynonyms\tnotes\n1\tmyocardial infarction\theart attack, MI\tcommon\n"
        "2\tcalcitriol\t1,25-dihydroxyvitamin D\tcommon\n3\tAS\taortic stenosis",
        'term,synonyms\nmyocardial infarction,heart attack; MI\n'
        'calcitriol,"1,25-dihydroxyvitamin D"\nAS,aortic stenosis',
    ],
)  # fmt: skip
def test_a_file_reads_the_same_however_it_was_typed(text, tmp_path):
    (tmp_path / "terms.csv").write_bytes(text.encode())
    assert read(tmp_path / "terms.csv").rows == ROWS


def test_a_term_may_have_a_row_for_each_synonym(tmp_path):
    (tmp_path / "terms.csv").write_text("cat,feline\ncat,puss\ncat,kitty")
    assert read(tmp_path / "terms.csv").rows == (("cat", "feline", "puss", "kitty"),)


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Term", "Abbreviation"], *ROWS]:
        book.active.append(row)
    book.save(tmp_path / "terms.xlsx")
    assert read(tmp_path / "terms.xlsx").rows == ROWS


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "one\ntwo", "no row lists two terms"),
        ("a.csv", "", "no row lists two terms"),
        ("a.csv", 'one,"two\nthree,four', "cannot be read"),
        ("a.csv", "term,synonym,state\ncat,feline,ok\ndog,hound,ok", "column 3 holds numbers or"),
        ("a.csv", "1,cat,feline\n2,dog,hound", "column 1 holds numbers or"),
        ("a.xlsx", "one,two", "cannot be read"),
        ("a.csv", None, "no such file"),
    ],
)
def test_what_is_no_glossary_is_refused(name, text, cause, tmp_path):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / name)
