import pytest

from ishspark.errors import InputError
from ishspark.forms.bank_columns import Statuses, declared_enemies
from ishspark.forms.files import open_forms, read_forms
from ishspark.job.job import Job

ITEMS = {"007": 0, "a": 1, "b": 2}


@pytest.fixture
def read(tmp_path):
    def forms_of(text):
        (tmp_path / "in.csv").write_text(text)
        with Job("forms") as job:
            return read_forms(open_forms(job, [str(tmp_path / "in.csv")]), ITEMS.get)

    return forms_of


def test_forms_as_people_type_them(read):
    forms = read("Item ID\tForm\tAnchor\nb\tMay\t✓\n 007\tmay \tNo\na\tJune\t-\nb\tJune\tx\n")
    assert {name: [(each.item, each.locked) for each in own] for name, own in forms.items()} == {
        "June": [(1, False), (2, True)],
        "May": [(2, True), (0, False)],
    }


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("A,a\nA,z", "row 3: no item has the id z"),
        ("A,a\n,b", "row 3: form is empty"),
        ("A,a\nA,a", "row 3: a is on form A already, in row 2"),
        ("", "lists no items"),
    ],
)
def test_a_form_that_cannot_be_checked_whole_is_refused(read, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(f"form,id\n{rows}\n")


@pytest.mark.parametrize(
    "cell", ["b, c d", "b;c d", " c d | b ", "['b', 'c d']", ["b", "c d"], "b\nc d; a"]
)
def test_enemy_ids_as_people_type_them(cell):
    warned = []
    pairs = declared_enemies([("a", cell), ("b", "N/A")], {"a", "b", "c d"}, warned.append)
    assert (pairs, warned) == ([("a", "b"), ("a", "c d")], [])


def test_an_enemy_id_that_names_no_item_is_told():
    warned = []
    assert declared_enemies([("1", 2.0), ("2", "1 9")], {"1", "2"}, warned.append) == [("1", "2")]
    assert "1 id(s) that no item of the bank has (first: 9, for 2)" in warned[0]


def test_only_a_status_that_means_in_use_is_eligible_unless_the_user_says_otherwise():
    typed = [None, "Operational", "In use", "DRAFT", "Pre-test", "Not retired"]
    typed += ["Retired 2024", "Do not use - old", "permanently_retired"]
    assert list(map(Statuses().is_eligible, typed)) == [True] * 3 + [False] * 6
    assert list(map(Statuses().is_retired, typed)) == [False] * 6 + [True] * 3
    assert list(filter(Statuses(["pretest"]).is_eligible, typed)) == ["Pre-test"]
