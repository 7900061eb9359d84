import pytest

from ishspark.decisions.dates import read_dates
from ishspark.decisions.files import open_verdicts, read_entries
from ishspark.errors import InputError
from ishspark.formats.source import ReadOptions


@pytest.fixture
def read(tmp_path):
    def entries_of(text):
        (tmp_path / "in.csv").write_text(text)
        rows = open_verdicts([str(tmp_path / "in.csv")], ReadOptions()).read().table
        return read_entries(rows, pytest.fail)

    return entries_of


def test_verdicts_as_people_type_them(read):
    text = "Review of May\n\nID A;ID B;Verdict\n007; a ;Enemy\na;b;Not enemy\n\nb;007;\nb;c;0\n"
    assert [(each.ids, each.decision.verdict, each.row) for each in read(text)] == [
        (("007", "a"), "confirmed", 4),
        (("a", "b"), "dismissed", 5),
        (("b", "c"), "dismissed", 8),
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
def test_a_verdict_that_cannot_be_read_is_an_error(read, row, cause):
    with pytest.raises(InputError, match=f"in.csv, row 2: {cause}"):
        read(f"id_a,id_b,verdict,hash_a\n{row}\n")


@pytest.mark.parametrize(
    ("typed", "days"),
    [
        (["01/02/2026", "14.3.26"], ["2026-02-01", "2026-03-14"]),
        (["01/02/2026", "3/14/2026 5:00 PM"], ["2026-01-02", "2026-03-14"]),
        (["01/02/2026", "March 2026", "46095", "soon", "2926-01-31"], [None] * 5),
        (["2026-01-02T23:30:00-05:00", "2 Jan 2026"], ["2026-01-03", "2026-01-02"]),
    ],
)
def test_a_date_is_never_guessed(typed, days):
    read = read_dates(typed)
    assert [read[each] and read[each][:10] for each in typed] == days
