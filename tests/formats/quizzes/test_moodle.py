"""Moodle's three formats: XML, GIFT and Aiken."""

import pytest

from ishspark.formats.pictures import fingerprint
from ishspark.formats.quizzes.moodle import topic_of
from tests.support.formats import moodle_question, read, zipped


def answers(*fractions):
    return "".join(
        f'<answer fraction="{f}"><text>o{n}</text><feedback><text>No</text></feedback></answer>'
        for n, f in enumerate(fractions)
    )


def quiz(tmp_path, *questions):
    return read(tmp_path, "q.xml", f"<quiz>{''.join(questions)}</quiz>")


def test_keys_are_the_best_answer_or_all_that_earn_credit(tmp_path):
    bank = quiz(
        tmp_path,
        moodle_question("multichoice", "One", "<single>true</single>" + answers(50, 100, 0)),
        moodle_question("multichoice", "Some", "<single>false</single>" + answers(70, -50, 30)),
        moodle_question("shortanswer", "Type", answers(100, 50)),
    )
    assert bank["options", "key", "answer_text"] == [
        (["o0", "o1", "o2"], "B", None),
        (["o0", "o1", "o2"], "A,C", None),
        ([], None, "o0"),
    ]


@pytest.mark.parametrize(
    ("kind", "format", "text", "stem"),
    [
        ("essay", "html", r"<p>Is \(x^2\) &lt; 1?</p>", r"Is \(x^2\) < 1?"),
        ("essay", "plain_text", "What is <b>x</b>?", "What is <b>x</b>?"),
        ("essay", "markdown", "Say **why** _____ is", "Say why _____ is"),
        ("cloze", "html", "Ice is {1:SA:=solid#Yes~%50%cold}.", "Ice is _____."),
        ("gapselect", "html", "Ice is [[1]].", "Ice is _____."),
    ],
)
def test_stems(tmp_path, kind, format, text, stem):
    assert quiz(tmp_path, moodle_question(kind, text, format=format))["stem"] == [stem]


def test_embedded_pictures_count_by_content(tmp_path):
    text = 'What is this? <img src="@@PLUGINFILE@@/my%20image.png?time=1">'
    file = '<file name="my image.png" path="/" encoding="base64">bGVhZg==</file>'
    bank = quiz(
        tmp_path,
        moodle_question("essay", text, files=file),
        moodle_question("essay", 'And this? <img src="data:image/png;base64,bGVhZg==">'),
    )
    assert bank["media"] == [[fingerprint(b"leaf")]] * 2


@pytest.mark.parametrize(
    ("path", "topic"),
    [
        ("$course$/top/Default for Bio 1/Cells/Input//output", "Cells/Input/output"),
        ("$course$/top", ""),
        ("Cells", "Cells"),
    ],
)
def test_categories_become_topics(path, topic):
    assert topic_of(path) == topic


GIFT = r"""// A bank
$CATEGORY: $course$/top/Water

// [id:w1]
::Boiling::[html]<p>It boils at {~%50%99#Close =100 ~0 ####Why} °C.</p>

Is 1 \= 1 in \{sets\}? {t#No#Yes}
::Pairs:: Match {=ice -> solid =steam -> gas}

Pick two {
  ~%50%café
  // not this one
  ~%-100%b
  ~%50%c
}

Discuss. {}

Never closed {=a ~b

How many? {#2:0.5}
"""
AIKEN = """E. coli is a
what?
A. Café
B. Bacterium that
lives in the gut
ANSWER: B

Left unfinished
A) x
B) y

A. Einstein wrote on
a) light
b) heat
c) bees
Answer: a, b
Out of range
A) x
B) y
ANSWER: E
"""
SAVINGS = [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]


@pytest.mark.parametrize(("encoding", "newline"), SAVINGS)
def test_gift(tmp_path, encoding, newline):
    bank = read(tmp_path, "q.txt", GIFT.replace("\n", newline).encode(encoding))
    assert bank["id", "stem", "options", "key"] == [
        ("w1", "It boils at _____ °C.", ["99", "100", "0"], "B"),
        ("q.txt:7", "Is 1 = 1 in {sets}?", ["True", "False"], "A"),
        ("q.txt:8", "Match", [], None),
        ("q.txt:10", "Pick two", ["café", "b", "c"], "A,C"),
        ("q.txt:17", "Discuss.", [], None),
        ("q.txt:21", "How many?", [], None),
    ]
    assert set(bank["topic"]) == {"Water"}
    assert [row for row, _ in bank.rejected] == [19]


@pytest.mark.parametrize(("encoding", "newline"), SAVINGS)
def test_aiken(tmp_path, encoding, newline):
    bank = read(tmp_path, "q.aiken", AIKEN.replace("\n", newline).encode(encoding))
    assert bank["stem", "options", "key"] == [
        ("E. coli is a\nwhat?", ["Café", "Bacterium that\nlives in the gut"], "B"),
        ("A. Einstein wrote on", ["light", "heat", "bees"], "A,B"),
    ]
    assert bank.rejected == [
        (8, "has no ANSWER line"),
        (17, "its ANSWER names none of the 2 options"),
    ]


def test_a_table_that_quotes_gift_is_a_table(tmp_path):
    assert read(tmp_path, "q.txt", "id\tstem\n1\tWhat is {=a ~b}?\n")["stem"] == [
        "What is {=a ~b}?"
    ]


def test_a_backup_gives_the_latest_version_and_whole_cloze_questions(tmp_path):
    def version(number, id, text, kind="essay", more="<parent>0</parent>"):
        fields = f"<questiontext>{text}</questiontext><qtype>{kind}</qtype>{more}"
        question = f'<questions><question id="{id}">{fields}</question></questions>'
        return f"<question_versions><version>{number}</version>{question}</question_versions>"

    gaps = (
        "<plugin><multianswer><question>3</question><sequence>4</sequence></multianswer></plugin>"
    )
    entries = [
        version(2, 2, "New") + version(1, 1, "Old"),
        version(1, 3, "Ice is {#1}.", "multianswer", gaps),
        version(1, 4, "{1:SA:=cold}", "shortanswer", "<parent>3</parent>"),
    ]
    bank = "".join(f"<question_bank_entry>{each}</question_bank_entry>" for each in entries)
    category = f'<question_category id="1"><name>Water</name>{bank}</question_category>'
    members = {"questions.xml": f"<question_categories>{category}</question_categories>"}
    bank = read(tmp_path, "b.mbz", zipped(members | {"moodle_backup.xml": "<a/>"}))
    assert bank["stem", "topic", "answer_text"] == [
        ("New", "Water", None),
        ("Ice is _____.", "Water", "cold"),
    ]
    assert not bank.rejected
