import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ishspark.report.marking import Item, Text


@pytest.mark.parametrize(
    ("text", "other", "expected"),
    [
        ("Which cells carry oxygen?", "A CELL carries food", "Which [cells carry] oxygen?"),
        ("Which is the largest?", "Which is the capital?", "Which is the largest?"),
        ("The cause of fever, in a child", "a cause of fever", "The [cause of fever], in a child"),
        ("an Rh+ mother", "an Rh- mother", "[an Rh]+ [mother]"),
        ("38.5 degrees", "38.9 degrees", "38.5 [degrees]"),
        ("20,000 volts", "24,000 volts", "20,000 [volts]"),
        ("Größe der Zelle", "GRÖSSE", "[Größe] der Zelle"),
        ("", "anything", ""),
    ],
)
def test_shared_words(text, other, expected):
    marked = str(Text(text).marked(Text(other).stems))
    assert marked.replace("<mark>", "[").replace("</mark>", "]") == expected


@given(st.text("ab <>&\"'/;\né"))
def test_marking_adds_marks_and_changes_nothing_else(text):
    bare = re.sub("</?mark>", "", Text(text).marked(Text(text).stems))
    assert "<" not in bare
    assert html.unescape(bare) == text


def test_keys_are_found_by_letter():
    item = Item({"id": "1", "stem": "?", "options": list(map(str, range(28))), "key": "B,AB"})
    assert [place for place, (*_, is_key) in enumerate(item.options) if is_key] == [1, 27]


def test_a_long_stem_keeps_its_question_and_says_what_is_missing():
    shown = Item({"id": "1", "stem": "word " * 1_000 + "Why?"}).stem.marked(())
    assert "2,604 characters not shown" in shown
    assert shown.endswith("Why?")


@given(st.text("aAs 1.,-'_<\n"), st.text("aAs 1."))
def test_ascii_is_marked_as_any_other_text(text, other):
    shared = Text(other).stems
    assert Text(f"{text}—").marked(shared) == Text(text).marked(shared) + "—"
