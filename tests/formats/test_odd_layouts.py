"""Model-written banks in odd layouts. Each is read rightly, warned of or refused."""

import io
import json

import docx
import pytest

from ishspark.errors import InputError
from tests.support.formats import delimited, read, xlsx

ITEMS = [
    ("Which gas do plants take in?", ["Oxygen", "Carbon dioxide", "Helium", "Neon"], "B"),
    ("Which organ pumps blood?", ["Heart", "Liver", "Lung", "Skin"], "A"),
    ("Which is a mammal?", ["Shark", "Frog", "Trout", "Whale"], "D"),
]
NUMBERED = [
    (n, stem, dict(zip("ABCD", texts, strict=True)), key)
    for n, (stem, texts, key) in enumerate(ITEMS, 1)
]
BLACKBOARD = [
    ["MC", stem, *(c for x, text in options.items() for c in (text, "in" * (x != key) + "correct"))]
    for _, stem, options, key in NUMBERED
]
D2L = [
    row
    for _, stem, options, key in NUMBERED
    for row in [
        ["NewQuestion", "MC", "", ""],
        ["QuestionText", stem, "", ""],
        *(["Option", str(100 * (x == key)), text, ""] for x, text in options.items()),
    ]
]
UPLOADS = pytest.mark.parametrize(("name", "rows"), [("b.txt", BLACKBOARD), ("b.csv", D2L)])


def assert_right(bank):
    assert (bank["stem", "options", "key"], bank.warnings) == (ITEMS, "")


def upload(folder, name, rows):
    return read(folder, name, delimited(rows, delimiter="\t" if name == "b.txt" else ","))


def each_item(rows_of):
    return [row for item in NUMBERED for row in rows_of(*item)]


@UPLOADS
@pytest.mark.parametrize(("place", "cell"), [(0, ""), (0, "7"), (1, ""), (2, "")])
def test_an_upload_file_with_an_empty_or_a_numbering_column(tmp_path, name, rows, place, cell):
    assert_right(upload(tmp_path, name, [[*row[:place], cell, *row[place:]] for row in rows]))


@UPLOADS
def test_an_upload_file_saved_as_a_workbook(tmp_path, name, rows):
    assert_right(read(tmp_path, "b.xlsx", xlsx({"Quiz": rows})))


@UPLOADS
def test_no_added_or_moved_column_misreads_an_upload_file_in_silence(tmp_path, name, rows):
    width = len(rows[0])
    added = [[[*r[:p], f"note {n}", *r[p:]] for n, r in enumerate(rows)] for p in range(width + 1)]
    swapped = [[[*r[:p], r[p + 1], r[p], *r[p + 2 :]] for r in rows] for p in range(width - 1)]
    for changed in [*added, *swapped, [row[::-1] for row in rows]]:
        try:
            bank = upload(tmp_path, name, changed)
        except InputError as error:
            assert "upload file with columns moved or added" in str(error)
        else:
            assert bank.warnings or bank["stem", "options", "key"] == ITEMS


@pytest.mark.parametrize(
    ("header", "cell"), [("Num", "1"), ("Type", "MC"), ("To do", "New question")]
)
def test_a_table_with_a_word_of_an_upload_file_is_still_a_table(tmp_path, header, cell):
    rows = [[header, "Question", *"ABCD", "Answer"], *([cell, s, *o, k] for s, o, k in ITEMS)]
    assert_right(read(tmp_path, "b.csv", delimited(rows)))
    assert_right(read(tmp_path, "b.xlsx", xlsx({"Quiz": rows})))


SHEETS = {
    "one header above the options": [
        ["Question", "Options", "", "", "", "Answer"],
        *([stem, *options, key] for stem, options, key in ITEMS),
    ],
    "options below each other": [
        ["Question", "Options", "Answer"],
        *each_item(lambda n, s, o, k: [[s, o["A"], k], *(["", o[x]] for x in "BCD")]),
    ],
    "typed down a column": each_item(
        lambda n, s, o, k: [[f"{n}. {s}"], *([f"{x}) {o[x]}"] for x in o), [f"Answer: {k}"]]
    ),
    "labels in a column": each_item(lambda n, s, o, k: [[n, s, k], *map(list, o.items())]),
}


@pytest.mark.parametrize("layout", SHEETS)
def test_workbooks_as_teachers_lay_them_out(tmp_path, layout):
    assert_right(read(tmp_path, "b.xlsx", xlsx({"Quiz": SHEETS[layout]})))


def word(blocks):
    """A text is a paragraph, and a list of rows a table."""
    document, content = docx.Document(), io.BytesIO()
    for block in blocks:
        if isinstance(block, str):
            document.add_paragraph(block)
            continue
        table = document.add_table(0, len(block[0]))
        for row in block:
            for cell, value in zip(table.add_row().cells, row, strict=True):
                cell.text = str(value)
    document.save(content)
    return content.getvalue()


UNKEYED = each_item(lambda n, s, o, k: [f"____ {n}. {s}", *(f"{x}. {o[x]}" for x in o)])
DOCUMENTS = {
    "labels in cells": [each_item(lambda n, s, o, k: [[n, s], *o.items(), ["Answer", k]])],
    "a form an item": each_item(
        lambda n, s, o, k: [[["Question", s], *([f"Option {x}", o[x]] for x in o), ["Key", k]]]
    ),
    "two columns": each_item(
        lambda n, s, o, k: [
            f"{n}. {s}",
            *(f"{x}.\t{o[x]}\t{y}.\t{o[y]}" for x, y in ("AC", "BD")),
            f"ANS: {k}",
        ]
    ),
    "keys across": [*UNKEYED, "Answer key", [["Question", 1, 2, 3], ["Answer", *"BAD"]]],
    "keys down": [
        *UNKEYED,
        "Mark scheme",
        [["Question", "Answer", "Topic"], *([n, key, "Life"] for n, _, _, key in NUMBERED)],
    ],
}


@pytest.mark.parametrize("layout", DOCUMENTS)
def test_word_documents_as_teachers_lay_them_out(tmp_path, layout):
    assert_right(read(tmp_path, "b.docx", word(DOCUMENTS[layout])))


def test_questions_beside_a_table_of_others_are_not_lost_in_silence(tmp_path):
    table = [["Question", *"ABCD", "Answer"], *([s, *o, k] for s, o, k in ITEMS)]
    with pytest.raises(InputError, match=r"3 question\(s\) outside its table"):
        read(tmp_path, "b.docx", word([*UNKEYED, table]))


TEXTS = {
    "dashes": lambda n, s, o, k: [s, *(f"{x}-{o[x]}" for x in o), k],
    "a sign": lambda n, s, o, k: [f"Câu {n}. {s}", *("$" * (x == k) + f"{x}. {o[x]}" for x in o)],
    "repeated key": lambda n, s, o, k: [f"{n}. {s}", *(f"- {o[x]}" for x in o), f"* {o[k]}"],
    "a bar": lambda n, s, o, k: [f"{n}. {s}", *(f"{x}. {o[x]}" for x in o), f"Ans: {k} |As known"],
    "key first": lambda n, s, o, k: ["", k.lower(), s, *(f"{x}.{o[x]}" for x in o)],
    "rules": lambda n, s, o, k: [f"{n}. {s}", *(f"{x}. {o[x]}" for x in o), "___", f"Key: {k}"],
}


@pytest.mark.parametrize("way", TEXTS)
def test_ways_of_typing(tmp_path, way):
    assert_right(read(tmp_path, "b.md", "\n".join(each_item(TEXTS[way]))))


RECORDS = {
    "encoded": lambda s, o, k: {
        "question": s.replace(" ", "%20"),
        "options": [text.replace(" ", "%20") for text in o.values()],
        "answer": o[k].replace(" ", "%20"),
    },
    "arrows": lambda s, o, k: {
        "question": s,
        "choices": " || ".join(f"{x}-> {o[x]}" for x in o),
        "answer": k,
    },
    "ids": lambda s, o, k: {
        "question": s,
        "options": [{"id": ord(x), "text": o[x]} for x in o],
        "correct_option_id": ord(k),
    },
    "prompts": lambda s, o, k: {
        "question": f"{s}\nOptions:" + "".join(f"\n({x}) {o[x]}" for x in o),
        "answer": f"({k})",
    },
    "objects": lambda s, o, k: {"question": s} | {x: {"text": o[x], "correct": x == k} for x in o},
}


@pytest.mark.parametrize("shape", RECORDS)
def test_shapes_of_records(tmp_path, shape):
    assert_right(read(tmp_path, "b.json", json.dumps([RECORDS[shape](*i[1:]) for i in NUMBERED])))


def test_quotation_marks_that_are_escaped_as_in_a_program(tmp_path):
    bank = read(tmp_path, "b.csv", 'question,a,b\n"Who said \\"yes, sir\\"?","Al","Bo"\n')
    assert bank["stem", "options"] == [('Who said "yes, sir"?', ["Al", "Bo"])]


def test_open_items_may_have_their_answers_in_another_column(tmp_path):
    content = "text,options,correct_option,correct_answer\nWhich?,x|y,2,\nWho?,,,Ann\nOr?,x|y,1,\n"
    assert read(tmp_path, "b.csv", content)["key", "answer_text"][:2] == [
        ("B", None),
        (None, "Ann"),
    ]


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        (lambda s, o: {"options": [*o, o[0]]}, "the same option twice"),
        (lambda s, o: {"options": [o[0], "", o[1]]}, "an empty option"),
        (lambda s, o: {"options": [*o, "B"]}, "looks like their key"),
        (lambda s, o: {"options": [f"a= {o[0]}", f"b= {o[1]}"]}, "letters left inside"),
        (lambda s, o: {"options": [f"{o[0]} (x)", *o[1:]]}, "a mark on one option"),
        (lambda s, o: {"options": [o[0], "true", o[1], "false", o[2], "false"]}, "have flags"),
        (lambda s, o: {"question": o[0], "options": [s, *o[1:]]}, "the question among"),
        (lambda s, o: {"options": f"[{o[0]}; {o[1]}]"}, "cut inside brackets"),
        (lambda s, o: {"options": [*o, "This is so because " * 5]}, "like an explanation"),
        (lambda s, o: {"options": o, "answer": "A,B,C,D"}, "every option for a key"),
        (lambda s, o: {"question": "V2hpY2ggZ2FzIGlzIGl0Pw=="}, "an encoded stem"),
        (lambda s, o: {"question": f"CafÃ© {s}"}, "garbled letters"),
        (lambda s, o: {"question": f"{s} Answer: B"}, "answer inside the stem"),
        (lambda s, o: {"question": f"{o[0]}.png"}, "a file name"),
        (lambda s, o: {"question": "Biology"}, "look like topics"),
        (lambda s, o: {"question": f"On {o[0]}", "vraag": s}, '--column stem="vraag"'),
        (lambda s, o: {"keuzes": o}, '--column options="keuzes"'),
        (lambda s, o: {"answers": o}, '--column options="answers"'),
        (lambda s, o: {"goed": o[0], "fout": o[1], "mis": o[2]}, 'options="goed,fout,mis"'),
        (lambda s, o: {"options": o, "meta": {"answer": "B"}}, "no keys were read"),
        (lambda s, o: {"options": o, "key": "A", "right_text": o[1]}, "names other options"),
        (lambda s, o: {"wiki_passage": "It was long ago. " * 9}, '--column passage="wiki_passage"'),
        (lambda s, o: {"A": o[0], "B": o[1]}, "no keys were read"),
        (lambda s, o: {"opt 1": o[0], "opt 2": o[1], "otp 3": o[2], "key": "A"}, '"otp 3" was not'),
        (lambda s, o: {"correct": o[0], "wrong answers": o[1:], "2": 1}, "looks like a key too"),
    ],
)
def test_a_shape_that_we_do_not_know_is_warned_of(tmp_path, fields, warning):
    items = [*ITEMS, ("Which is a metal?", ["Iron", "Wood", "Salt", "Sand"], "A")]
    records = [{"question": stem} | fields(stem, options) for stem, options, _ in items]
    assert warning in read(tmp_path, "b.json", json.dumps(records)).warnings


def test_a_bank_that_is_said_to_have_no_keys_gets_no_warning(tmp_path):
    assert not read(
        tmp_path, "b.csv", "Question,A,B\nWhich?,x,y\n", columns={"key": "none"}
    ).warnings


def test_headings_between_items_and_many_lost_rows_are_warned_of(tmp_path):
    rows = [["Question", *"ABCD", "Answer"], *([s, *o, k] for s, o, k in ITEMS)]
    bank = read(tmp_path, "b.csv", delimited([*rows, ["Part two"], ["", "x", "y"], ["", "z"]]))
    assert "such as row 5, became items" in bank.warnings
    assert "2 row(s) were left out" in bank.warnings


@pytest.mark.parametrize(
    ("odd", "warning"),
    [
        ("Which is blue?\n§ Sky\n§ Blood\nA\n", "seems to hold two questions"),
        ("Which is blue?\nA. Sky\nB. Sea\n%C. Ink\nAnswer: A\n", "part of the option above"),
    ],
)
def test_a_typed_question_that_was_not_understood_stops_the_job(tmp_path, odd, warning):
    plain = "Which is {}?\nA. Sky\nB. Blood\nAnswer: B\nExplanation: So.\n\n".format
    last = plain("wet").partition("Expl")[0]
    text = plain("red") + plain("warm") + last + odd + plain("thick")
    with pytest.raises(InputError, match=warning):
        read(tmp_path, "b.txt", text)


@pytest.mark.parametrize(
    "option",
    [
        lambda en, fr: {"en": en, "fr": fr},
        lambda en, fr: {"text_en": en, "text_fr": fr},
        lambda en, fr: {"text": {"en": en, "fr": fr}},
    ],
)
def test_options_in_two_languages_are_read_in_the_first_with_a_warning(option, tmp_path):
    rows = [
        {
            "question": stem,
            "options": [option(text, "le " * 5 * n + "mot") for text in texts],
            "answer": key,
        }
        for n, (stem, texts, key) in enumerate(ITEMS)
    ]
    bank = read(tmp_path, "b.json", json.dumps(rows))
    assert bank["stem", "options", "key"] == ITEMS
    assert '--column options="options fr"' in bank.warnings


def test_the_elements_of_a_generated_pool_are_not_taken_for_options(tmp_path):
    rows = [{"stem": f"What is {n} + 2?", "elements": f'{{"a": {n}, "b": 2}}'} for n in range(5)]
    assert read(tmp_path, "pool.json", json.dumps(rows)).warnings == ""
