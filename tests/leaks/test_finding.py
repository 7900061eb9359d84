import random

import pandas as pd
import pyarrow as pa
import pytest

import ishspark
from fitting.leaks.copying import MANNERS, copy
from ishspark.leaks.bank.index import LeakIndex
from ishspark.leaks.scanner import Scanner
from ishspark.leaks.sources.pieces import Document, cut, overlap_for
from ishspark.similarity.space.space import Space

PROSE = "We met at the library on Tuesday and went through our notes until it closed. "
OIL = "Which method separates crude oil into petrol, kerosene and diesel?"
LIGHTHOUSE = (
    "The lighthouse on Gull Point was built in 1871, after three ships were wrecked there in a "
    "single winter. Its keepers hauled oil up the tower every evening until an electric lamp "
    "arrived in 1934. The last keeper left in 1980, and the cottage now houses a small museum of "
    "seabirds."
)


def ids(rows):
    return sorted(row["id"] for row in rows)


@pytest.mark.parametrize(
    ("leak", "id", "kind"),
    [
        (
            f"{OIL}\nA. Filtration\nB. Crystallisation\n"
            "C. Fractional\ndistillation\nD. Electrolysis",
            "CHE-07",
            "verbatim",
        ),
        (
            "which insect transmits malaria to humans "
            "body louse sand fly tsetse fly anopheles mosquito",
            "MED-07",
            "verbatim",
        ),
        ("Which rnethod separates crude 0il into petr0l, kerosne and diesel?", "CHE-07", "edited"),
        ("Which part brain coordinates balance fine movement?", "BIO-12", "edited"),
        (
            "The slow breathing that an opioid overdose produces is reversed by which medication?",
            "MED-05",
            "reworded",
        ),
        (
            "It adds more reactant; It lowers the activation energy; "
            "It removes the product; It raises the temperature.",
            "CHE-06",
            "options only",
        ),
    ],
)
def test_a_leak_is_found_with_its_span_and_kind(find, leak, id, kind):
    text = f"{PROSE * 3}{leak} {PROSE}"
    [[row]] = find(text)
    assert (row["id"], row["kind"]) == (id, kind)
    assert row["excerpt"] == text[row["start"] : row["end"]] == leak


def test_other_questions_stock_phrases_and_passages_are_no_leaks(find):
    texts = [
        "Which of the following is a good idea? All of the above. "
        "What is the most likely diagnosis?",
        "What is the SI unit of electrical capacitance?\nA. Henry\nB. Tesla\nC. Farad\nD. Coulomb",
        "What is the capital city of Canada?\nA. Ottawa\nB. Toronto\nC. Calgary\nD. Quebec",
        f"{PROSE}{LIGHTHOUSE} {PROSE}",
        "",
        "?!",
    ]
    assert find(*texts) == [[]] * len(texts)


def test_a_question_leaks_with_or_without_its_passage(find):
    question = (
        "Why was the lighthouse built? A. To prevent more shipwrecks B. To house a museum "
        "C. To signal to the mainland D. To guide fishermen to shoals"
    )
    [alone], [whole] = find(f"{PROSE}{question}", f"{PROSE}{LIGHTHOUSE} {question}")
    assert (alone["id"], alone["excerpt"]) == ("REA-01", question)
    assert (whole["id"], whole["excerpt"]) == ("REA-01", f"{LIGHTHOUSE} {question}")


@pytest.mark.parametrize("apart", [True, False])
def test_the_passage_of_a_single_item_is_no_leak_either(bank, find, apart):
    items = bank[~bank["id"].isin(["REA-02", "REA-03"])].copy()
    if apart:
        reading = items["id"] == "REA-01"
        items.loc[reading, ["passage", "stem"]] = [LIGHTHOUSE, "Why was the lighthouse built?"]
    assert find(f"{PROSE}{LIGHTHOUSE} {PROSE}", items=items) == [[]]


def test_copies_in_the_bank_all_leak_but_template_siblings_do_not(find):
    copies, template = find(
        "What is the capital city of Australia? Perth Sydney Canberra Melbourne",
        "A cyclist rides 60 km in 4 hours. What is the cyclist's average speed?",
    )
    grouped = [[{row["id"], *row["copies"]} for row in rows] for rows in (copies, template)]
    assert grouped == [[{"GEO-02", "GEO-06"}], [{"PHY-07"}]]


def test_a_bare_stem_does_not_swallow_the_next_question_for_a_stray_option(bank, find):
    stem = "Why did the harbour pilots of Valdria refuse to guide the grain fleet in 1743?"
    options = [
        "They had not been paid for their work by the guild since the spring",
        "A storm had shifted the sandbanks at the mouth of the northern channel",
        "The governor had ordered that no foreign ship should enter the bay",
        "They feared that the crews carried plague from the southern ports",
    ]
    item = pd.DataFrame([{"id": "pilots", "stem": stem, "options": options, "key": "A"}])
    text = f"{stem} {OIL} I asked two friends, as they had not been paid for their work."
    [rows] = find(text, items=pd.concat([bank[list(item)], item]))
    spans = {row["id"]: text[row["start"] : row["end"]].rstrip("?") for row in rows}
    assert spans == {"pilots": stem.rstrip("?"), "CHE-07": OIL.rstrip("?")}


def test_each_copy_in_a_text_is_a_row(find):
    assert ids(*find(f"{OIL}\n" * 3 + PROSE + OIL)) == ["CHE-07"] * 4


def test_ish_and_csi_compare_the_item_with_the_excerpt(bank, find):
    [[row]] = find(PROSE + OIL)
    item = bank[bank["id"] == "CHE-07"]
    space = Space.from_texts(
        f"{stem} {' '.join(each)}" for stem, each in bank[["stem", "options"]].values
    )
    expected = ishspark.score_pairs(item, [OIL], space=space).iloc[0]
    assert (row["ish"], row["csi"]) == pytest.approx((expected["ish"], expected["csi"]))


def test_a_lower_cut_only_adds_rows_and_the_cut_itself_is_kept(find):
    text = f"{OIL} What is the SI unit of electrical capacitance? A. Henry B. Tesla"
    [[usual]], [every] = find(text), find(text, min_score=0)
    assert str(usual) in map(str, every)
    assert ids(every) == ["CHE-07", "PHY-02"]
    assert str(find(text, min_score=usual["score"])) == str([[usual]])


@pytest.mark.parametrize(
    "stem",
    [
        OIL,
        "光合作用主要在植物细胞的哪一个结构中进行？",
        "Какая планета Солнечной системы ближе всего к Солнцу?",
    ],
)
def test_a_bank_of_one_item_without_options_in_any_script(find, stem):
    [[row]] = find(f"{PROSE}{stem}", items=pd.DataFrame({"id": ["only"], "stem": [stem]}))
    assert (row["excerpt"], row["kind"], row["key_exposed"]) == (stem, "verbatim", None)


def test_a_bank_without_words_finds_nothing(find):
    assert find(PROSE, items=pd.DataFrame({"id": ["a"], "stem": ["?"]})) == [[]]


def test_seams_shards_and_the_order_of_the_bank_change_nothing(bank):
    rng = random.Random(0)
    items = [item | {"options": list(item["options"])} for item in bank.to_dict("records")]
    text = "\n".join(PROSE + copy(item, rng.choice(MANNERS), rng).text for item in items)
    text += "\n\nthey asked abt the bug that gives u malaria, put anopheles"
    space = Space.from_texts([text])

    def scan(items, shard_words, size):
        table = pa.Table.from_pylist(items)
        pieces = list(cut(Document(text, line=1), "source", None, overlap_for(table), size))
        found = pa.concat_tables(Scanner(LeakIndex.of(table, shard_words), space, 0.5)([pieces]))
        found = found.filter(found["account"].is_null())
        return found.sort_by([("start", "ascending"), ("id", "ascending")])

    whole = scan(items, 10**6, 10**6)
    assert len(set(whole["id"].to_pylist())) >= 56
    assert scan(items, 10**6, 997).to_pylist() == whole.to_pylist()
    assert scan(items[::-1], 200, 10**6).to_pylist() == whole.to_pylist()


def test_the_encoder_revises_a_rewording_that_is_in_doubt(find):
    pytest.importorskip("onnxruntime")
    texts = f"{PROSE}Of all human bones, which has the greatest length? {PROSE}", PROSE + OIL, ""
    [doubted], *_ = find(*texts, min_score=0.3)
    reworded, copied, nothing = find(*texts, encoder="Xenova/all-MiniLM-L6-v2")
    assert reworded[0]["score"] != doubted["score"]
    assert [(row["id"], row["kind"]) for row in reworded] == [("MED-09", "reworded")]
    assert (ids(copied), nothing) == (["CHE-07"], [])


def test_one_text_in_place_of_a_list_is_refused(bank):
    with pytest.raises(ishspark.InputError, match="list of texts"):
        ishspark.find_leaks(bank, OIL)
