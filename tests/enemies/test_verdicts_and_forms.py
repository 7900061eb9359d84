import pyarrow as pa
import pytest

from ishspark.enemies.forms import FORM_SPEC, read_forms
from ishspark.enemies.verdict_files import VERDICT_SPEC, read_verdicts
from ishspark.errors import InputError
from ishspark.formats.source import ReadOptions
from ishspark.formats.tables import open_table

IDS = pa.array(["007", "a", "b"])


@pytest.fixture
def table(tmp_path):
    def read(spec, text):
        (tmp_path / "in.csv").write_text(text)
        return open_table([str(tmp_path / "in.csv")], spec, ReadOptions()).read().table

    return read


def test_verdicts_as_people_type_them(table):
    text = "Review of May\n\nID A;ID B;Verdict\n007; a ;Enemy\na;b;Not enemy\n\nb;007;\nb;c;0\n"
    assert [(v.ids, v.enemy, v.row) for v in read_verdicts(table(VERDICT_SPEC, text))] == [
        (("007", "a"), True, 4),
        (("a", "b"), False, 5),
        (("b", "c"), False, 8),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,b,maybe,", "verdict must be"),
        ("a,b,enemy?,", "verdict must be"),
        ("a,b,-1,", "verdict must be"),
        ("a,,enemy,", "a verdict needs both"),
        ("a,b,enemy,h1abc", "a hash is"),
    ],
)
def test_a_verdict_that_cannot_be_read_is_an_error(table, row, cause):
    with pytest.raises(InputError, match=f"in.csv, row 2: {cause}"):
        read_verdicts(table(VERDICT_SPEC, f"id_a,id_b,verdict,hash_a\n{row}\n"))


def test_forms_as_people_type_them(table):
    forms = read_forms(table(FORM_SPEC, "Item ID\tForm\nb\tMay\n 007\tmay \na\tJune\n"), IDS)
    assert (forms.names, forms.form.tolist(), forms.row.tolist()) == (
        ["June", "May"],
        [0, 1, 1],
        [1, 0, 2],
    )


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("A,a\nA,z", "row 3: no item has the id z"),
        ("A,a\n,b", "row 3: form is empty"),
        ("A,a\nA,a", "row 3: a is on form A already, in row 2"),
        ("", "lists no items"),
    ],
)
def test_a_form_that_cannot_be_checked_whole_is_refused(table, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_forms(table(FORM_SPEC, f"form,id\n{rows}\n"), IDS)
