import csv
import json

import pytest

from ishspark.errors import InputError
from ishspark.formats.item_limits import MAX_ITEM_CHARACTERS, MAX_OPTIONS
from ishspark.formats.keys import positions_of
from tests.support.formats import Bank, delimited, read

CITIES = ["Oslo", "Rome", "Lima"]


def keyed(tmp_path, cells, options=CITIES, header="Answer", **given):
    rows = [["Question", "A", "B", "C", header], *(["Which?", *options, key] for key in cells)]
    return read(tmp_path, "b.csv", delimited(rows), **given)


@pytest.mark.parametrize(
    "keys",
    [
        ["B", "A,C"],
        ["b", "a; c"],
        ["(B)", "AC"],
        ["Option B", "A and C"],
        ["B) Rome", "A|C"],
        ["2", "1,3"],
        ["2.0", "1 3"],
        ["1", "0,2"],
        ["rome", "Oslo | Lima"],
    ],
)
def test_keys_in_every_style(tmp_path, keys):
    assert keyed(tmp_path, keys)["key"] == ["B", "A,C"]


def test_one_style_holds_for_the_whole_file(tmp_path):
    rows = [["Question", "A", "B", "C", "Answer"], ["Prime?", "0", "1", "2", "2"]]
    bank = read(tmp_path, "b.csv", delimited([*rows, ["Where?", *CITIES, "Rome"]]))
    assert bank["key"] == ["C", "B"]


@pytest.mark.parametrize(
    ("key", "options", "header", "styles"),
    [
        ("2", ["2", "3", "1"], "Answer", {"positions": "B", "zero-based": "C", "text": "A"}),
        ("A", ["O", "B", "A"], "Answer", {"letters": "A", "text": "C"}),
        ("1", CITIES, "Answer", {"positions": "A", "zero-based": "B"}),
    ],
)
def test_ambiguous_keys_are_asked_about_by_name(tmp_path, key, options, header, styles):
    with pytest.raises(InputError, match=" or ".join(f"--keys {style}" for style in styles)):
        keyed(tmp_path, [key], options, header)
    for style, letter in styles.items():
        assert keyed(tmp_path, [key], options, header, keys=style)["key"] == [letter]


def test_a_key_that_names_no_option_rejects_its_row(tmp_path):
    bank = keyed(tmp_path, ["A", "B", "C", "A", "B", "F", "2", "Lima", ""])
    assert bank["key"] == ["A", "B", "C", "A", "B", "C", None]
    assert [row for row, _ in bank.rejected] == [7, 8]


@pytest.mark.parametrize(
    "fields",
    [
        {"choices": CITIES, "answer": "B"},
        {"options": {"B": "Rome", "A": "Oslo", "C": "Lima"}, "answer": "B"},
        {"choices": {"label": ["A", "B", "C"], "text": CITIES}, "answerKey": "B"},
        {"answers": [{"text": city, "isCorrect": city == "Rome"} for city in CITIES]},
        {"answers": CITIES, "correct": "Rome"},
        {"options": str(CITIES), "key": "B"},
        {"options": "Oslo|Rome|Lima", "key": "B"},
        {"options": "a) Oslo, b) Rome, c) Lima", "key": "B"},
        {f"Answer {n} - max 75 characters": city for n, city in enumerate(CITIES, 1)}
        | {"Correct answer(s) - choose at least one": 2},
    ],
)
def test_options_in_every_shape(tmp_path, fields):
    bank = read(tmp_path, "b.json", json.dumps([{"question": "Which?"} | fields]))
    assert bank["options", "key"] == [(CITIES, "B")]


def test_options_in_one_cell_are_split_under_our_own_headers_too(tmp_path):
    bank = read(tmp_path, "b.csv", "id,passage,stem,options\n1,,Which?,Oslo|Rome|Lima\n")
    assert bank["options"] == [CITIES]


def test_a_key_and_distractors_make_the_options(tmp_path):
    bank = read(tmp_path, "b.csv", "Question,Correct answer,Distractor 1,Distractor 2\n1+1,2,3,1\n")
    assert bank["options", "key"] == [(["2", "3", "1"], "A")]


def test_an_item_without_options_keeps_its_answer(tmp_path):
    bank = read(tmp_path, "b.csv", "Question,A,B,Answer\nWhich?,x,y,B\nName it,,,Oslo\n")
    assert bank["options", "key", "answer_text"] == [(["x", "y"], "B", None), ([], None, "Oslo")]


def test_html_cells_become_text_but_an_item_about_html_stays(tmp_path):
    rows = [
        ["stem", "A", "B"],
        ['<p>Name <b>this</b>&nbsp;<img src="leaf.png"></p>', "H<sub>2</sub>O", "x &lt; 1"],
        ["What does <b>x</b> do?", "<br>", "&lt;"],
    ]
    assert read(tmp_path, "b.csv", delimited(rows))["stem", "options", "media"] == [
        ("Name this", ["H_2O", "x < 1"], ["leaf.png"]),
        ("What does <b>x</b> do?", ["<br>", "&lt;"], []),
    ]


def test_items_at_the_limits_are_read_and_those_past_them_are_not(tmp_path):
    items = [{"stem": "é" * (MAX_ITEM_CHARACTERS + more), "options": []} for more in (0, 1)] + [
        {"stem": "Many", "options": ["x"] * (MAX_OPTIONS + more), "key": "GR"} for more in (0, 1)
    ]
    bank = read(tmp_path, "b.jsonl", "\n".join(map(json.dumps, items)))
    assert bank["key"] == [None, "GR"]
    assert bank.rejected == [
        (2, "has 200,001 characters; the limit is 200,000"),
        (4, "has 201 options; the limit is 200"),
    ]


def test_public_samples_give_their_expected_items(data):
    with open(data / "formats" / "EXPECTED.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    mathematics = {
        "(MathML) sec^2 theta": "sec^2 Θ",
        "(MathML sqrt 2 > 2) Is this right or wrong?": "sqrt(2) > 2\nIs this right or wrong?",
    }
    assert rows
    for row in rows:
        row = {name: mathematics.get(value, value) for name, value in row.items()}
        bank = Bank(data / "formats" / row["file"])
        choices = [item for item in bank.items if item["options"]]
        first = choices[0]
        answer = "|".join(first["options"][place] for place in positions_of(first["key"]))
        assert first["stem"].startswith(row["first_choice_stem_starts"]), row["file"]
        assert (len(bank.items), len(choices), len(first["options"]), first["key"], answer) == (
            int(row["n_items"]),
            int(row["n_choice_items"]),
            int(row["n_options"]),
            row["key_position"],
            row["key_text"],
        ), row["file"]


def test_public_banks_are_read_as_they_stand(data):
    path = data / "banks" / "medmcqa.jsonl"
    records = [json.loads(line) for line in path.read_bytes().splitlines()]
    names = ("id", "stem", "options", "key")
    assert Bank(path)[names] == [tuple(record[name] for name in names) for record in records]


def test_a_key_with_its_options_text_names_that_option_alone(tmp_path):
    rows = [
        "stem,A,B,C,key",
        "Which language?,Go,C,Ada,B. C",
        "Which note?,G,F,A,C) A",
        "Both?,x,y,z,A.C",
    ]
    assert read(tmp_path, "b.csv", "\n".join(rows))["key"] == ["B", "C", "A,C"]
