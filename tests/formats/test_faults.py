"""Model-written files in the shapes of real ones, each of which was once misread."""

import pytest

from ishspark.formats.exports import EXPORT_FORMATS, export_items
from tests.support.formats import Bank, read

KEYS = [*"ABCD"]
BEEKEEPER = "Which instrument does a beekeeper use to calm a colony before opening the hive?"
INSULIN = "Insulin is made in the _____ and acts on the _____."


def starts(*texts):
    return lambda stems: len(stems) >= len(texts) and all(map(str.startswith, stems, texts))


CASES = {
    "word_later_sections_dropped.docx": (
        "answer_text",
        [None] * 4 + ["True", "False", "False", "bisque", "yeast"],
    ),
    "open_questions_among_choices.md": ("key", ["A", "B", None, "C", "D", None]),
    "numbering_restarts.txt": ("key", ["A", "B", "C", None, None, None]),
    "word_metadata_after_answer.docx": ("stem", lambda s: len(s) == 4 and "\n" not in "".join(s)),
    "word_first_stem_cut.docx": ("stem", starts("A beekeeper arrives")),
    "first_stem_code_block.md": ("stem", starts(*["What does this program print?\ndef"] * 3)),
    "word_symbol_font.docx": ("stem", starts("How many μg", "How many μm", "Complete: ice → w")),
    "word_answer_over_lines_zh.docx": ("answer_text", [None, "晾干 | 上釉", "酵母"]),
    "canvas_multiple_blanks.xml": ("answer_text", ["wax | honey", "wheel | kiln"]),
    "word_key_leads_explanation.docx": ("key", KEYS),
    "word_cyrillic_key_letter.docx": ("key", KEYS),
    "headers_ru_right_answer_first.xlsx": ("key", ["A"] * 4),
    "word_numbers_left_in_stem.docx": (
        "stem",
        lambda s: len(s) == 6 and all(x[0] == "W" for x in s),
    ),
    "word_label_left_in_stem_pt.docx": ("stem", starts("Qual gás", "O que faz")),
    "word_superscript_before_digit.docx": ("options", lambda o: o[0][0] == "4s^(2)3d^6"),
    "option_letters_one_typo.xlsx": (
        ("options", "key"),
        lambda o: o[4] == (["Leather hard", "Bisque", "Slip", "Grog"], "A"),
    ),
    "image_paths_field.json": ("media", [["images/tool0.png"], ["images/tool4.png"]]),
    "word_unlettered_options.docx": ("options", lambda o: list(map(len, o)) == [4] * 6),
    "plus_minus_options.txt": ("key", KEYS),
    "typed_exam.pdf": (
        ("stem", "key"),
        lambda x: x[0][0] == BEEKEEPER and [k for _, k in x] == KEYS,
    ),
    "anki_columns_header.csv": (
        ("stem", "answer_text"),
        lambda x: len(x) == 6 and x[0] == (BEEKEEPER, "A smoker"),
    ),
    "blackboard_pool.xml": (
        ("options", "answer_text"),
        [([], "pancreas"), ([], "4.0"), (["Yes", "No"], None)],
    ),
    "blackboard_quotes.txt": (
        "options",
        lambda o: len(o) == 6 and o[1:3] == [['"a"', "a", "'a'"], ['"', "#"]],
    ),
    "canvas_blanks.xml": (("stem", "answer_text"), [(INSULIN, "pancreas | liver")] * 2),
    "d2l_pictures.zip": ("media", lambda m: m[0] == m[2] != m[1] and m[0][0].startswith("sha256:")),
    "hidden.mbz": ("id", ["live"]),
    "moodle_cloze.xml": (
        "answer_text",
        starts(r"\(\frac{1}{2}\)", r"C:\Windows", "neon | argon", "{}"),
    ),
    "polish-cp1250.csv": ("stem", starts("Która rzeka przepływa")),
}


@pytest.mark.parametrize("name", CASES)
def test_each_gives_its_items(data, name):
    bank, (columns, expected) = Bank(data / "faults" / "reading" / name), CASES[name]
    assert not bank.rejected
    assert expected(bank[columns]) if callable(expected) else bank[columns] == expected


def test_moodle_gets_back_its_escapes_multiple_responses_and_categories(data, tmp_path):
    bank = Bank(data / "faults" / "reading" / "moodle_cloze.xml")
    assert not export_items(bank.table, "moodle", str(tmp_path))
    written = (tmp_path / EXPORT_FORMATS["moodle"]).read_text()
    for part in (r"{1:MCV:=\(\frac{1\}{2\}\)~", "{1:MR:=neon~=argon~", "top/Biology/Cells<"):
        assert part in written
    [(loss, ids)] = export_items(bank.table, "qti", str(tmp_path)).items()
    assert ("several answers in a gap" in loss, ids) == (True, ["several"])


def test_anki_columns_are_known_by_their_header_lines(tmp_path):
    text = (
        "#separator:tab\n#html:true\n#deck column:1\n#tags column:4\nArt\tWho <b>won</b>?\tAl\tx\n"
    )
    found = read(tmp_path, "b.txt", text)["id", "stem", "answer_text", "deck"]
    assert found == [("b.txt:5", "Who won?", "Al", "Art")]


@pytest.mark.parametrize(
    ("encoding", "stem"),
    [
        ("cp1250", "Která řeka protéká Prahou a kde přesně pramení?"),
        ("cp1254", "Türkiye'nin başkenti hangi şehirdir ve nüfusu kaç kişidir?"),
        ("cp1251", "Какая река протекает через Москву?"),
        ("cp1252", "Quelle rivière traverse la forêt près du château ?"),
    ],
)
def test_a_windows_code_page_is_detected_and_named(tmp_path, encoding, stem):
    bank = read(tmp_path, "b.csv", f"stem\n{stem}\n".encode(encoding))
    assert (bank["stem"], encoding[2:] in bank.notes) == ([stem], True)


def test_anki_takes_spaces_after_its_headers_and_needs_no_separator(tmp_path):
    for first in ("#separator: semicolon\n", "#match scope:notetype\n"):
        text = f"{first}#tags column: 1\nart;Who won?;Al\n"
        assert read(tmp_path, "b.txt", text)["stem", "answer_text"] == [("Who won?", "Al")]


@pytest.mark.parametrize(("status", "count"), [("0", 2), ("ready", 2), ("1", 1), ("hidden", 1)])
def test_every_version_of_moodle_can_hide_a_question(tmp_path, status, count):
    question = (
        '<question type="essay"><questiontext><text>Why {0}?</text></questiontext>'
        "<hidden>{0}</hidden></question>"
    ).format
    xml = f"<quiz>{question('draft')}{question(status)}</quiz>"
    assert len(read(tmp_path, "b.xml", xml).items) == count


def test_blackboards_sample_answer_is_kept_and_its_loss_on_export_is_listed(tmp_path):
    bank = read(tmp_path, "b.txt", "ESS\tWhy is ice cold?\tIt takes up heat.\n")
    assert "It takes up heat." in bank["item_details"][0]
    [loss] = export_items(bank.table, "moodle", str(tmp_path))
    assert "sample answer" in loss
