"""Banks as people keep them for themselves: read rightly, or refused, or warned of."""

import csv
import json

import pytest

from ishspark.errors import InputError
from ishspark.formats.exports import EXPORT_FORMATS, export_items
from ishspark.formats.keys import positions_of
from tests.support.formats import Bank, read

READ = """bank.yaml d2l_import.csv nested_question_object.jsonl passage_parallel_lists.json
answers_object.json answer_and_wrong_list.json key_in_label_null_answer.jsonl html_entities.json
correct_answer_key_header.csv explanation_after_answer.txt letters_inside_options.jsonl
options_object_missing_letter.json options_in_one_cell.csv right_wrong_cell.csv headers_es.csv
enemies_markup_copies.csv enemies_lettered_shuffle.csv enemies_generic_stem_cards.csv
headers_fr.csv headers_de.csv headers_zh.xlsx no_header_ar.csv wordy_headers.csv starred_key.txt
short_field_names_ar.json passage_arrays_zh.json blackboard_upload.txt hash_q_caret_key.txt
checkbox_list.md word_bold_key.docx word_answer_line_zh.docx moodle_backup.mbz"""
REFUSED = {
    "latex_exam.tex": "LaTeX",
    "rexams_exercise.Rmd": "R/exams",
    "question_set.h5p": "H5P",
    "edx_library.tar.gz": "edX",
}


@pytest.mark.parametrize("name", READ.split())
def test_each_sample_gives_its_expected_items(data, name):
    with open(data / "failing" / "EXPECTED.tsv") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        [row] = [row for row in rows if row["file"] == name]
    # Its keys are 1 to 3 over four options, which could count from 0.
    keys = "positions" if name == "correct_answer_key_header.csv" else None
    bank = Bank(data / "failing" / name, keys=keys)
    first = bank.items[0]
    options, expected = first["options"], row["options"].split("|") * bool(row["options"])
    if "order is free" in row["today"]:
        options, expected = sorted(options), sorted(expected)
    key = [first["options"][place] for place in positions_of(first["key"])] or [
        first["answer_text"]
    ]
    assert (len(bank.items), bank.rejected) == (int(row["items"]), [])
    assert (first["stem"], options, key) == (row["first stem"], expected, [row["key text"]])
    assert bool(first["passage"]) == name.startswith("passage")


@pytest.mark.parametrize("name", REFUSED)
def test_formats_that_are_not_read_are_refused_by_name(data, name):
    with pytest.raises(InputError, match=f"{REFUSED[name]}.* which we do not read; "):
        Bank(data / "failing" / name)


def test_a_section_gives_its_passage_to_its_items(data):
    bank = Bank(data / "failing" / "section_passages")
    assert [passage.split()[1] for passage in bank["passage"]] == ["bees", "our"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.csv", "Which city is the one;Rome;Oslo;Rome;Lima\nWhich is it then;Oslo;Oslo;x;y\n"),
        ("b.txt", "Which city is the one?||Oslo||Rome||Lima||2\nWhich?||a||b||c||3\n"),
        ("b.txt", '[\n {\n "question": "Which?", "choices": ["Oslo","Rome","Lima"], "key": "b"}]'),
        ("b.csv", "题目,答案\nWhich?&Oslo&Rome&Lima,Rome\n"),
        ("b.js", 'var q = [{"q": "Which?", "target_scores": {"Oslo": 0, "Rome": 1, "Lima": 0}}];'),
        (
            "b.json",
            '[{"q": "Which?", "a": {"a1": ["Oslo",0], "a2": ["Rome",1], "a3": ["Lima",0]}}]',
        ),
        ("b.md", "# Quiz\n\nQuestion|A|B|C|Key\n-|-|-|--|--\nWhich?|Oslo|Rome|Lima|B\n\nEnd\n"),
        ("b.yaml", "1:\n  Content: Which?\n  Answers: [Oslo, Rome, Lima]\n  Correct: Rome\n"),
        ("b.csv", "question,option,correct\nWhich?,Oslo,0\nWhich?,Rome,1\nWhich?,Lima,0\n"),
        (
            "b.json",
            '[{"title": "Which?", "correct_answer": 8, "possible_answers": [{"a_id": 7, '
            '"caption": "Oslo"}, {"a_id": 8, "caption": "Rome"}, {"a_id": 9, "caption": "Lima"}]}]',
        ),
    ],
)
def test_columns_are_known_by_what_they_hold(tmp_path, name, content):
    assert read(tmp_path, name, content)["options", "key"][0] == (["Oslo", "Rome", "Lima"], "B")


@pytest.mark.parametrize(
    ("record", "warning"),
    [
        ({"question": "Which?", "options": ["Oslo"]}, "a single option"),
        ({"question": "Which?", "options": ["x", "y"], "solution": "z"}, '--column key="solution"'),
        ({"question": "Which? A) x B) y C) z"}, "seems to list some"),
        ({"question": "Which?", "answer": "B"}, "a letter for a key but no options"),
        ({"stem": '{"text": "Which?"}'}, "raw JSON"),
        ({"question": "It prints?", "code": "print(1)"}, '--column passage="code"'),
        ({"what": "Which?", "options": ["x", "y"]}, '--column stem="what"'),
    ],
)
def test_a_doubtful_reading_is_warned_of(tmp_path, record, warning):
    assert warning in read(tmp_path, "b.json", json.dumps([record])).warnings


def test_a_key_is_not_counted_off_where_a_letter_is_missing(tmp_path):
    records = [{"question": "Which?", "options": {"B": "x", "C": "y"}, "answer": k} for k in "BA"]
    bank = read(tmp_path, "b.json", json.dumps(records))
    assert (bank["key"], len(bank.rejected)) == (["A"], 1)
    assert "the key names none of the options" in bank.warnings


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("README.md", "# Setup\n\n1. Install it\n2. Run it\n\n## To do\n- [x] one\n- [ ] two\n"),
        ("README.md", "# Tool\n\n| Question | Command |\n|--|--|\n| Is it read? | items |\n"),
        ("model.yaml", "stem: What is [[A]]?\nelements:\n  A: [x, y]\n"),
        ("config.yaml", "server:\n  port: 80\n  hosts:\n    - a\n    - b\n"),
        ("notes.txt", "We met on Monday.\nIt rained, and nobody came.\n"),
        ("people.csv", "Ann,Oslo,31\nBo,Rome,45\n"),
    ],
)
def test_a_file_that_holds_no_questions_is_refused(tmp_path, name, content):
    with pytest.raises(InputError):
        read(tmp_path, name, content)


@pytest.mark.parametrize("name", ["b.txt", "b.md", "b.csv", "b.yaml", "b.gift", "b.xlsx"])
def test_an_empty_file_is_called_so(tmp_path, name):
    with pytest.raises(InputError, match="is empty"):
        read(tmp_path, name, "")


def test_blackboard_rows_below_a_title_and_of_every_kind(tmp_path):
    rows = [
        "Unit 1",
        "MC\tWhich?\tx\tincorrect\ty\tcorrect",
        "TF\tIce is cold.\ttrue",
        "NUM\tPi is?\t3.14\t0.01",
        "MAT\tMatch.\tice\tcold\tfire\thot",
        "ORD\tOrder.\tone\ttwo",
        "FIB_PLUS\t[a] and [b]\ta\tsalt\t\tb\tpepper",
    ]
    bank = read(tmp_path, "b.txt", "\n".join(rows))
    assert bank["key"][:2] == ["B", "A"]
    assert bank["item_kind"] == [None, "true_false", "numerical", "matching", "ordering", "cloze"]
    for format in ("qti", "moodle"):
        assert not export_items(bank.table, format, str(tmp_path))
        again = Bank(tmp_path / EXPORT_FORMATS[format])
        assert again["stem", "key", "item_kind"] == bank["stem", "key", "item_kind"]


def test_a_column_letter_counts_before_a_mistyped_one_inside_its_option(tmp_path):
    bank = read(tmp_path, "b.csv", "Question,A,B,C,Answer\nWhich?,(A) x,(B) y,(D) z,C\n")
    assert bank["options", "key"] == [(["x", "y", "z"], "C")]
