from ishspark.text.passages import find_passages, split_passage

PASSAGE = (
    "The ferry to Skerry Island ran twice a day until the causeway opened in 1962. Farmers then "
    "drove their cattle to market themselves, and the harbour inn lost most of its trade."
)


def parts(*stems):
    return list(map(split_passage, stems, find_passages(stems)))


def test_a_passage_is_split_from_its_questions_wherever_they_stand():
    assert parts(f"{PASSAGE} Why?", f"Who lost? {PASSAGE}", "Why?") == [
        (PASSAGE, "Why?"),
        (PASSAGE, "Who lost?"),
        ("", "Why?"),
    ]


def test_copies_of_a_long_stem_and_short_shared_sentences_are_no_passage():
    stems = [f"{PASSAGE} Why?", f"{PASSAGE}  why", "It rained. Why?", "It rained. When?"]
    assert not find_passages(stems).any()
