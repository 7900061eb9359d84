import pandas as pd
import pytest

import ishspark

PROSE = "We met at the library on Tuesday and went through our notes until it closed. "
RECALLS = {
    "64M smoker w crushing CP going to L arm, pale + sweaty, asked first test. put ecg": (
        "MED-06", "ecg",
    ),
    "there was one on a straw looking bent in water, options had diffraction and refraction": (
        "PHY-04", None,
    ),
    "coat q!! 80 euros 25% off, i got 60": ("MAT-06", "60"),
    "they asked what goes w copper in brass, zinc obv (not tin)": ("CHE-11", "zinc"),
}  # fmt: skip
INNOCENT = [
    "Brass is harder than pure copper, which is why it is used for fittings.",
    "remember: chest pain in a smoker always needs a workup, revise cardiology tomorrow",
    "they asked for two forms of ID and made me roll up my sleeves",
    "Question 4",
    "The Nile is the longest river in Africa, and Cairo stands near its delta.",
]


def test_a_recall_is_a_leak_and_shows_its_key(find):
    found = [[(row["id"], row["key_excerpt"]) for row in rows] for rows in find(*RECALLS)]
    assert found == [[expected] for expected in RECALLS.values()]


def test_notes_and_chatter_are_no_leaks(find):
    assert find(*INNOCENT) == [[]] * len(INNOCENT)


def test_recalls_are_found_among_other_lines_and_inside_a_long_paragraph(find):
    coat, brass = list(RECALLS)[2:]
    lines, paragraph = find(
        "\n".join([INNOCENT[2], coat, INNOCENT[1]]), f"{PROSE * 9}{brass}. {PROSE}"
    )
    assert [(row["excerpt"], row["line"], row["kind"]) for row in lines] == [(coat, 2, "recalled")]
    assert [(row["id"], row["start"]) for row in paragraph] == [("CHE-11", 9 * len(PROSE))]


@pytest.mark.parametrize(
    "rest",
    [
        "how far? (a) 1 cm (b) 2 cm (c) 3 cm (d) 4 cm",
        "how far?\n1) 1 cm\n2) 2 cm\nAnswer: 2\nWhich is the most dense?\n- lead\n- tin\nKey: A",
        "| depth | shift |\n| --- | --- |\n| 4 cm | 1 cm |\n| 8 cm | 2 cm |\n| 12 cm | 3 cm |",
    ],
)
def test_a_line_of_another_printed_question_is_no_recall(find, rest):
    line = "straw looks bent in a glass of water"
    dump = f"A pencil or a\n{line}\n{rest}"
    assert "recalled" not in [row["kind"] for row in find(dump)[0]]
    assert [row["id"] for row in find(line)[0]] == ["PHY-04"]


def test_a_sure_leak_has_no_leads_and_a_high_cut_makes_it_one(find):
    post = next(iter(RECALLS))
    assert find(post, leads=True) == [[]]
    [leads] = find(post, leads=True, min_score=1)
    assert (leads[0]["id"], leads[0]["rank"]) == ("MED-06", 1)


def test_a_glossary_gives_the_trade_its_own_words(find):
    post = "they asked what the rusty mix is, redmetal plus what. put spelter"
    glossary = [["brass", "rusty mix"], ["copper", "redmetal"], ["zinc", "spelter"]]
    [[row]] = find(post, glossary=glossary)
    assert (row["id"], row["key_excerpt"], find(post)) == ("CHE-11", "spelter", [[]])


@pytest.mark.parametrize(
    ("language", "stem", "options", "post"),
    [
        (
            "es",
            "Un agricultor de Murcia riega sus limoneros con agua salobre. ¿Qué hacen las raíces?",
            ["Pierden agua por ósmosis", "Fijan nitrógeno", "Crecen más deprisa"],
            "preguntaron lo del agricultor murcia, limonero y agua salobre, respuesta osmosis",
        ),
        (
            "zh",
            "一位农民用含盐的井水浇灌柠檬树，几天后根部细胞会发生什么变化？",
            ["渗透失水", "固定氮气", "加快生长"],
            "考了柠檬树那道题，井水含盐，农民浇的，答案渗透失水",
        ),
    ],
)
def test_recalls_in_other_languages(language, stem, options, post):
    items = pd.DataFrame([{"id": "x", "stem": stem, "options": options, "key": "A"}])
    found = ishspark.find_leaks(items, [post], language=language)
    assert found[["id", "key_exposed"]].values.tolist() == [["x", True]]
