"""Typed exams, in text, Markdown and Word."""

import io
from random import Random

import docx as python_docx
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from ishspark.errors import InputError
from tests.support.exams import WRITERS, random_exam
from tests.support.formats import docx, read

ITEMS = [("Which is red?", ["Sky", "Blood", "Grass"], "B"), ("Ice is", ["cold", "hot"], "A")]
BODY = "1. Which is red?\nA. Sky\nB. Blood\nC. Grass\n{}\n2. Ice is\nA. cold\nB. hot\n{}\n"
TEXTS = {
    "answer lines": BODY.format("Ans: (b). As all know", "Correct answer - cold"),
    "titled": "Quiz 1\n1. Answer all\n2. No phones\n\n" + BODY.format("Key: B", "Key: A"),
    "explained": BODY.format("答案：B\nExplanation:\n1. So\n2. Thus\nA. no\nB. yes", "【答案】A"),
    "list": BODY.format("", "\nAnswer key\n1. B\n2. a) cold, as it is frozen"),
    "list on a line": BODY.format("", "Answers: 1-B, 2-A"),
    "list without a title": BODY.format("", "\n1 B 2 A"),
    "list as a range": BODY.format("", "参考答案\n1-2 BA"),
    "list as a table": BODY.format("", "Answers\n| No | Key |\n|--|--|\n| 1 | B |\n| 2 | A |"),
    "test bank": BODY.format("ANS:\tB\tPTS:\t1", "ANS: A DIF: Easy"),
    "dump": BODY.format("Key: B", "Key: A")
    .replace("1. ", "QUESTION NO: 1\n")
    .replace("2. ", "NEW QUESTION 2\n"),
    "coded": BODY.format("~~", "~~")
    .replace("1. ", "T1A01 (B) [97.1]\n")
    .replace("2. ", "T1A02 (A)\n"),
    "bare letters": BODY.format("B\n", "A"),
    "one line": "Q1 Which is red? (a) Sky (b) Blood (c) Grass Answer: b\n"
    "Q2 Ice is\n*a) cold b) hot",
    "two a line": "1) Which is red?\nA) Sky\tB) Blood ✓\nC) Grass\n"
    "2) Ice is\nA) cold (correct)  B) hot",
    "stars": "Which is red?\na. Sky\nb. Blood*\nc. Grass\n\nIce is\na. cold *\nb. hot\n",
    "bold": "1. **Which is red?**\nA. Sky\n**B. Blood**\nC. Grass\n2. Ice is\nA. **cold**\nB. hot",
    "bullets": "## Which is red?\n- Sky\n- Blood\n- Grass\n\nAnswer: Blood\n"
    "## Ice is\n- cold\n- hot\n"
    "\n<details><summary>Answer</summary>\n\ncold\n</details>",
    "numbers": "Q: Which is red?\n1) Sky\n2) Blood\n3) Grass\nAns: 2\n"
    "Q: Ice is\n1) cold\n2) hot\nAns: 1",
    "unnumbered": "Test\n\nWhich is red?\nA. Sky\nB. Blood\nC. Grass\nAnswer: B\nExplanation: So.\n"
    "And so.\n\nIce is\nA. cold\nB. hot\nAnswer: A",
    "roman": BODY.format("Key: ii", "Key: (i)")
    .replace("A. ", "i) ")
    .replace("B. ", "ii) ")
    .replace("C. ", "iii) "),
    "numbers on a line": "Q1. Which is red?\n1) Sky 2) Blood 3) Grass\nAns: 2\n"
    "Q2. Ice is\nOption 1: cold --> correct\nOption 2: hot ❌",
    "list with texts": BODY.format("", "Check yourself\n1. b) Blood\n2. a) cold"),
    "signs": "1. Which is red?\n* Sky\n+ Blood\n* Grass\n\n2. Ice is\n+ cold\n* hot",
    "run on": "Question 1: Which is red? A. Sky\nB. Blood ✓\nC. Grass Question 2:\n"
    "Ice is A. cold ✓\nB. hot",
    "lead-in": "###1. Which is red?\nRéponses :\n- [ ] Sky\n- [x] Blood\n- [ ] Grass\n"
    "###2. Ice is\nRéponses :\n- [x] cold\n- [ ] hot",
    "brackets": BODY.format("Ans [b]", "A is the answer"),
    "own letter": BODY.format("", "").replace("Blood", "Blood [B]").replace("cold", "cold [A]"),
    "number without a stop": BODY.format("Key: B", "Key: A").replace("2. ", "2"),
    "announced": "1. Which is red?\nOptions:\nSky\n**Blood**\nGrass\n"
    "2. Ice is\n**a) cold**\nb) hot",
    "from a chat": BODY.format("Key: B", "Key: A\n\nWould you like me to write five more?"),
    "keycaps": BODY.format("Key: B", "Key: A").replace("1.", "1️⃣").replace("2.", "2️⃣"),
    "letters twice": "1. Which is red?\na) a) Sky\nb) b) Blood\nc) c) Grass\nAns-b\n"
    "2. Ice is\na) a) cold\nb) b) hot\nAns-a",
    "a dash after the number": BODY.format("Answer -> B ; Blood", "Ans: a (checked)")
    .replace("1. ", "1:-")
    .replace("2. ", "2:-"),
    "a remark after the text": BODY.format("ANSWER Blood", "Answer: ✅ Cold (it is frozen)"),
    "a candidate's own": BODY.format("我的答案:A正确答案:B", "Your answer: B\nCorrect answer: A"),
    "letters without stops": "1. Which is red?\nA Sky  B Blood  C Grass\nKey: B\n"
    "2. Ice is\nA cold\nB hot\nKey: A",
    "a list beside its title": BODY.format("", "Answer Key: Q1: B\nQ2: A"),
    "a list that counts on": BODY.format("", "Answer Key\n3. b\n4. a"),
    "a slip": BODY.format("Key: B", "Key: A").replace("C. ", "B. "),
    "tips": BODY.format("Key: B", "Key: A\n\n## Study tips\n1. Sleep well.\n2. Eat early."),
    "an unused number": BODY.format("Key: B", "Key: A\n3."),
    "a button above the key": BODY.format("Answer [=]\nB", "** Correct answer **\nA"),
    "a bracket after the word": BODY.format("ans)B", "Ans) cold"),
    "stars left open": BODY.format("Key: B", "Key: A").replace("2. ", "**2. "),
    "dashes on a line": "1. Which is red?\nA - Sky   B - Blood\nC - Grass\nKey: B\n"
    "2. Ice is\nA – cold    B – hot\nKey: A",
    "a sign before the lead-in": BODY.format("Key: B", "Key: A").replace("A. ", "🔸 Options:\nA. "),
    "an address on top": "https://example.org/quiz\n\n"
    + BODY.format("Key: B\n", "Key: A").replace("1. ", "").replace("2. ", ""),
    "a rule below an unused number": BODY.format("Key: B", "Key: A\nQues - 3\n-------"),
    "a dash after the word": BODY.format("ANS:-\nB", "ANS:-\ncold"),
    "a stop after the bracket": BODY.format("Key: B", "Key: A").replace("A. ", "A). "),
    "A for answer": "Q:Which is red?\n1.Sky\n2.Blood\n3.Grass\n\nA:Blood\n\n"
    "Q:Ice is\n1.cold\n2.hot\n\nA:cold",
    "described": BODY.format("Answer: B", "Answer: A").replace("?\n", "?\nDifficulty: easy\n"),
}


@pytest.mark.parametrize("form", TEXTS)
def test_every_way_of_typing_gives_the_same_items(tmp_path, form):
    for name in ["b.md", "b.txt"][: 1 + (form != "bullets")]:
        bank = read(tmp_path, name, TEXTS[form])
        assert (bank["stem", "options", "key"], bank.rejected, bank.warnings) == (ITEMS, [], "")


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_random_exam_comes_back_or_the_job_stops(tmp_path, suffix):
    stops = 0
    for seed in range(40):
        exam = random_exam(Random(f"{suffix} {seed}"))
        try:
            bank = read(tmp_path, f"b.{suffix}", WRITERS[suffix](exam.lines))
        except InputError:
            stops += 1
            continue
        found = [
            (i["stem"].split(), i["options"], i["key"], i.get("answer_text")) for i in bank.items
        ]
        assert found == [(stem.split(), *rest) for stem, *rest in exam.items], seed
    assert stops <= 8


@pytest.mark.parametrize(("keys", "letters"), [("13", "AC"), ("02", "AC"), ("12", None)])
def test_numbers_for_keys_count_from_0_or_1_only_where_they_show_which(tmp_path, keys, letters):
    text = "".join(f"Which?\nA. x\nB. y\nC. z\nAnswer: {key}\n" for key in keys)
    if letters:
        assert read(tmp_path, "b.txt", text)["key"] == [*letters]
    else:
        with pytest.raises(InputError, match="from 0 or from 1"):
            read(tmp_path, "b.txt", text, accept_reading=True)
        assert read(tmp_path, "b.txt", text, keys="zero-based")["key"] == ["B", "C"]


def test_lists_and_code_inside_a_stem_stay_there(tmp_path):
    stems = ["Consider:\n1. One\n2. Two\nWhich hold?", "What prints?\nif a:\n    b) x {}"]
    typed = [stems[0], "What prints?\n```py\nif a:\n    b) x {}\n```"]
    text = "".join(f"{n}. {s}\n(a) 1 only\n(b) both\nAnswer: b\n\n" for n, s in enumerate(typed, 1))
    assert read(tmp_path, "b.txt", text)["stem"] == stems


@pytest.mark.parametrize("number", ["", "{}.  "])
def test_a_program_without_a_fence_stays_in_its_stem(tmp_path, number):
    code = ["int main()", "{", "int x = 2;", "show(x);", "}"]
    stem = "\n".join(["What is shown?", *(number.format(n) + x for n, x in enumerate(code, 1))])
    text = "".join(f"{n}. {stem}\na) 1\nb) 2\nAnswer: b\n" for n in (4, 5, 6))
    assert [(s.split(), o) for s, o in read(tmp_path, "b.txt", text)["stem", "options"]] == [
        (stem.split(), ["1", "2"])
    ] * 3


def test_the_lines_between_two_letters_belong_to_the_first(tmp_path):
    options = ["Prints:\nUp\nDown", "Prints:\nDown\nUp", "Prints:\nUp\nUp"]
    below = "".join(f"{letter}) {text}\n" for letter, text in zip("ABC", options, strict=True))
    bank = read(tmp_path, "b.txt", f"1. What happens?\n{below}\n2. And then?\n{below}")
    assert bank["options", "key"] == [(options, None)] * 2


def test_numbers_in_a_row_hold_a_stem_together(tmp_path):
    stem = "Is the plan slow?\nPLAN\nScan all rows\nAn index is added.\nIs it slow now?"
    text = f"1. {stem}\nA. yes\nB. no\n2. An index needs no room on disk.\n3. Why?\nA. x\nB. y"
    assert read(tmp_path, "b.txt", text)["stem"] == [
        stem,
        "An index needs no room on disk.",
        "Why?",
    ]


def test_bold_stems_part_options_without_letters(tmp_path):
    items = [(f"Is it {word}?", ["Often", "Never", "Maybe"]) for word in ("wet", "dry", "hot")]
    items.insert(2, ("Ice is", ["Cold", "Hot", "Wet", "Dry"]))
    lines = [line for stem, options in items for line in [(stem, True), *options]]
    assert read(tmp_path, "b.docx", docx(lines))["stem", "options"] == items


def test_options_of_an_earlier_question_are_not_taken_for_a_key(tmp_path):
    text = "".join(f"{n}. Which is {n} m?\nrod\nell\nyard\nfoot\n" for n in range(1, 5))
    bank = read(tmp_path, "b.txt", text)
    assert bank["options", "key"] == [(["rod", "ell", "yard", "foot"], None)] * 4


def test_all_options_below_an_answer_line_are_keys(tmp_path):
    text = BODY.format("Answer:\nA. Sky\nC. Grass", "Answer:\nA. cold")
    assert read(tmp_path, "b.txt", text)["key"] == ["A,C", "A"]


def test_one_bullet_below_each_question_is_its_answer(tmp_path):
    text = "".join(f"{n}. What is twice {n}?\n- {2 * n} apples\n\n" for n in (1, 2, 3))
    assert read(tmp_path, "b.md", text)["answer_text"] == ["2 apples", "4 apples", "6 apples"]


def test_the_rhythm_of_an_exam_shows_where_stems_start_that_do_not_ask(tmp_path):
    stems = ["Which wood floats?", "A mast is made of", "Why oak?", "Is yew hard?", "Bows need"]
    items = [
        (stem, [f"{tree} {n}" for tree in ("Ash", "Elm", "Fir")]) for n, stem in enumerate(stems)
    ]
    text = "\n".join(line for stem, options in items for line in [stem, *options])
    assert read(tmp_path, "b.txt", text)["stem", "options"] == items


def test_words_that_label_parts_elsewhere_can_be_options(tmp_path):
    lists = [["Noise", word, "Delay"] for word in ("Feedback", "Correct", "Answers", "Source")]
    lists += [["Ash", "Elm", "Fir"]] * 9
    text = "".join(f"{n}. Which?\n" + "\n".join(x) + "\n" for n, x in enumerate(lists, 1))
    assert read(tmp_path, "b.txt", text)["options"] == lists


def test_a_recurring_note_is_no_part_of_the_last_option(tmp_path):
    last = "It keeps the wax soft through all of the cold months of the year"
    text = "".join(f"{n}. Why?\nA. No\nB. {last}\nPitfall: Trap {n}.\n" for n in (1, 2, 3))
    assert read(tmp_path, "b.txt", text)["options"] == [["No", last]] * 3


def test_a_judgement_in_brackets_is_the_answer(tmp_path):
    text = "1. Is ice cold? (True)\n2. Is fire wet? (False)\n"
    assert read(tmp_path, "b.txt", text)["stem", "answer_text"] == [
        ("Is ice cold? ( )", "True"),
        ("Is fire wet? ( )", "False"),
    ]


def test_a_list_of_keys_that_was_not_read_stops_the_job(tmp_path):
    with pytest.raises(InputError, match="list of keys"):
        read(tmp_path, "b.txt", BODY.format("", "\nAnswer key\nthe second, then the first"))


def test_a_key_in_unknown_words_stops_the_job(tmp_path):
    with pytest.raises(InputError, match="may be the key"):
        read(tmp_path, "b.txt", BODY.format("Surely b was right", "Surely a was right"))


def choice_questions(first, last, below="Answer: A"):
    return "".join(f"{n}. Why {n}?\nA. x\nB. y\nC. z\n{below}\n\n" for n in range(first, last + 1))


def test_notes_and_refrains_among_choice_questions_are_in_no_item(tmp_path):
    contents = "---\n\nContents of the next set\n\n- Kilns\n- Looms\n- Hives\n- Masts\n\n---\n\n"
    below = "Share  Report  Discuss\nAnswer: A"
    preface = "Each of them comes with:\n\n- ✅ a key\n- ✅ a reason\n- ✅ a level\n\n"
    text = preface + choice_questions(1, 6, below) + contents + choice_questions(7, 12, below)
    assert read(tmp_path, "b.md", text)["stem", "options", "key"] == [
        (f"Why {n}?", ["x", "y", "z"], "A") for n in range(1, 13)
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("".join(f"{n}. What is {n}? : a number\n" for n in range(1, 5)), "may hold its answer"),
        ("".join(f"{n}. What is {n}?\nodd, even, nil\n" for n in range(1, 5)), "list its options"),
        ("".join(f"Question {n}:\nOption b and d\n" for n in range(1, 6)), "reads like a key"),
        (
            "".join(
                f"Question {n}\nWhy?\nAnswer: B\nYou chose well.\nA. x\nB. y\n" for n in (1, 2)
            ),
            "options below that were not read",
        ),
        (choice_questions(1, 5) + "## Explain how bees dance:\nThey waggle.", "in no item"),
        (choice_questions(1, 5) + "6. Why?\nA. x\nB. y\nxC. z\nAnswer: A", "option of its own"),
    ],
)
def test_what_most_other_questions_show_stops_the_job(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, "b.txt", text)


def test_two_short_options_may_follow_a_question_mark(tmp_path):
    text = choice_questions(1, 2) + "3. Is ice cold? a) Yes b) No\nYes\n"
    assert read(tmp_path, "b.txt", text)["stem", "options", "key"][2] == (
        "Is ice cold?",
        ["Yes", "No"],
        "A",
    )


def test_a_table_without_a_header_is_no_typed_exam(tmp_path):
    rows = (
        f"Maths,Ques {n} What is {n} and {n}?,a few,{2 * n} in all,many,{2 * n} in all"
        for n in range(2, 9)
    )
    assert read(tmp_path, "b.txt", "\n".join(rows))["key"] == ["B"] * 7


@pytest.mark.parametrize(("labels", "texts"), [("123", "213"), ("ABC", "BAC")])
def test_a_label_before_its_own_text_names_one_option(tmp_path, labels, texts):
    options = "".join(f"{label}. {text}\n" for label, text in zip(labels, texts, strict=True))
    question = f"Q{{}}. Which?\n{options}Answer: {labels[0]}. {texts[0]}\n"
    assert read(tmp_path, "b.txt", question.format(1) + question.format(2))["key"] == ["A", "A"]


def test_initials_are_no_labels_and_several_letters_may_be_called_correct(tmp_path):
    text = "1. Who?\nA. Woolf\nB. Joyce\nC. D.H. Lawrence\nAnswer: A and C are correct.\n"
    assert read(tmp_path, "b.txt", text)["options", "key"] == [
        (["Woolf", "Joyce", "D.H. Lawrence"], "A,C")
    ]


def test_lettered_questions_may_have_numbered_options(tmp_path):
    text = "".join(f"{x}) Is {x} a vowel?\n1. Yes\n2. No\nAnswer: 2\n" for x in "bcdf")
    assert read(tmp_path, "b.txt", text)["stem", "options", "key"] == [
        (f"Is {x} a vowel?", ["Yes", "No"], "B") for x in "bcdf"
    ]


def test_notes_end_at_the_next_label_even_if_they_look_like_stems(tmp_path):
    lines = []
    for n in range(3):
        lines += [f"Item ID: {n}", (f"Why {n}?", True), "A. x", "B. y", "C. z", "Answer: A"]
        lines += [("Background:", True), "Written in spring"]
    assert read(tmp_path, "b.docx", docx(lines))["stem"] == ["Why 0?", "Why 1?", "Why 2?"]


def test_open_and_true_or_false_questions_and_a_passage(tmp_path):
    passage = "Bees dance to tell the hive where flowers are. " * 3
    text = (
        f"Questions 1-2 refer to this text.\n{passage}\n1. Who dances?\nAnswer: Bees\n"
        "2. Bees sing.\nTrue\nFalse\nAnswer: F\n3. Honey is（ B ）\nA. sour\nB. sweet\n"
    )
    assert read(tmp_path, "b.txt", text)["passage", "stem", "key", "answer_text"] == [
        (passage.strip(), "Who dances?", None, "Bees"),
        (passage.strip(), "Bees sing.", "B", None),
        (None, "Honey is（ ）", "B", None),
    ]


def test_options_without_letters_are_known_by_the_key_below_them(tmp_path):
    text = "Colours\nRed?\nSky\nBlood\nBlood\nBlue?\nSky\nInk\nA\nCold?\nFire\nIce\n2\n"
    assert read(tmp_path, "b.txt", text)["stem", "options", "key"] == [
        ("Red?", ["Sky", "Blood"], "B"),
        ("Blue?", ["Sky", "Ink"], "A"),
        ("Cold?", ["Fire", "Ice"], "B"),
    ]


def test_an_unlettered_option_does_not_join_its_stem_to_even_the_count(tmp_path):
    lists = [["ash", "elm", "oak", "yew", "fir"][:count] for count in (4, 4, 5, 4)]
    text = "".join("Q. Which tree?\n\n" + "\n".join(each) + "\nAnswer: B\n\n" for each in lists)
    assert read(tmp_path, "b.txt", text)["options"] == lists


def test_numbers_start_again_in_a_new_section(tmp_path):
    text = BODY.format("Key: B", "Key: A\nSection B\n1. Name one.\n2. Say why.\nEssay\n1. Discuss.")
    assert read(tmp_path, "b.txt", text)["stem"][2:] == ["Name one.", "Say why.", "Discuss."]


def test_what_may_be_lost_stops_the_job_unless_it_is_accepted(tmp_path):
    text = BODY.format("Answer: E", "D. warm") + "4. Why?\nA. x\nB. y\n5. How?\nA. x\n**B. y**\n"
    with pytest.raises(InputError, match=r"(?s)row 5: its key names none.*row 9: .* out of order"):
        read(tmp_path, "b.txt", text)
    bank = read(tmp_path, "b.txt", text, accept_reading=True)
    assert bank.rejected == [(1, "key names none of the 3 options")]
    assert bank["key"] == [None] * 3
    assert all(part in bank.warnings for part in ("skip", "no key"))


def test_word_draws_the_numbers_and_a_highlight_is_the_key(tmp_path):
    document, content = python_docx.Document(), io.BytesIO()
    document.add_heading("Science")
    for stem, options, key in ITEMS:
        document.add_paragraph(stem, "List Number")
        for letter, option in zip("ABC", options, strict=False):
            run = document.add_paragraph(f"{letter}) ").add_run(option)
            run.font.highlight_color = 7 if letter == key else None
    document.save(content)
    assert read(tmp_path, "b.docx", content.getvalue())["stem", "options", "key"] == ITEMS


@pytest.mark.parametrize("mark", ["bold", "coloured", "highlighted"])
def test_a_pdf_gives_its_marked_keys_and_its_pictures(tmp_path, mark):
    canvas, y = Canvas(content := io.BytesIO()), 800
    for number, (stem, options, key) in enumerate(ITEMS, 1):
        for label, text in [(number, stem), *zip("ABC", options, strict=False)]:
            y, shown = y - 20, mark if label == key else ""
            canvas.setFillColor("yellow" if shown == "highlighted" else "white")
            canvas.rect(50, y - 4, 200, 16, stroke=0, fill=1)
            canvas.setFillColor("red" if shown == "coloured" else "black")
            canvas.setFont("Helvetica" + "-Bold" * (shown == "bold"), 12)
            canvas.drawString(50, y, f"{label}. {text}")
            if label == 2:
                y -= 60
                canvas.drawInlineImage(Image.new("RGB", (50, 50), "blue"), 50, y)
    canvas.save()
    bank = read(tmp_path, "b.pdf", content.getvalue())
    assert (bank["stem", "options", "key"], list(map(len, bank["media"]))) == (ITEMS, [0, 1])


def test_markdown_that_was_pasted_into_word(tmp_path):
    lines = BODY.format("**Answer:** B", "**Answer:** A").replace("1. W", "### **1. W")
    lines = lines.replace("red?", "red?**").split("\n")
    assert read(tmp_path, "b.docx", docx(lines))["stem", "options", "key"] == ITEMS


def test_gift_that_was_typed_in_word(tmp_path):
    lines = ["Which is red?", "{~Sky", "=Blood", "~Grass}", "", "Ice is {", "=cold", "~hot}"]
    assert read(tmp_path, "b.docx", docx(lines))["stem", "options", "key"] == ITEMS


def test_a_quiz_inside_a_program_is_not_taken_for_a_typed_one(tmp_path):
    question = '{\nquestion: "Which?",\noptions: [\n"Sky",\n"Ink",\n],\nanswer: "Sky",\n},\n'
    with pytest.raises(InputError):
        read(tmp_path, "b.txt", question * 4)


def test_word_formulas_deletions_and_tables(tmp_path):
    half = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
    stem = (
        "<w:p><w:r><w:t>1. Double </w:t></w:r><w:del><w:r><w:t>all</w:t></w:r></w:del>"
        f"<m:oMath>{half}</m:oMath></w:p>"
    )
    bank = read(tmp_path, "b.docx", docx([stem.encode(), ("A. 1", True), "B. 2"]))
    assert bank["stem", "key"] == [("Double 1/2", "A")]
    rows = [["Question", "A", "B", "Answer"], ["Ice is", "cold", "hot", "A"]]
    cells = ("".join(f"<w:tc><w:p><w:r><w:t>{c}</w:t></w:r></w:p></w:tc>" for c in r) for r in rows)
    table = "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"
    assert read(tmp_path, "t.docx", docx([table.encode()]))["stem", "options", "key"] == ITEMS[1:]


def test_word_draws_the_letters_of_options_anew_for_each_question(tmp_path):
    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{format}"/></w:lvl>'
        for level, format in enumerate(["decimal", "lowerLetter"])
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )

    def listed(level, text):
        place = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'
        return f"<w:p><w:pPr>{place}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>".encode()

    lines = [listed(int(n > 0), t) for s, o, _ in ITEMS for n, t in enumerate([s, *o])]
    bank = read(tmp_path, "b.docx", docx([*lines, "Answer key", "1. b", "2. a"], numbering))
    assert bank["stem", "options", "key"] == ITEMS
