import csv
import io
import json
import re
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from lxml import etree, html

from ishspark.errors import InputError
from ishspark.formats.csv_export import write_csv
from ishspark.formats.exports import EXPORT_FORMATS, export_items
from tests.support.formats import Bank

HOSTILE = '=1+1 </p>]]><script>alert("x")</script>'
ITEMS = pa.Table.from_pylist(
    [
        {"id": "1 a", "passage": "A story", "stem": HOSTILE, "options": ["-1", "@b"], "key": "B"},
        {"id": "b", "stem": "Some", "options": ["x", "y", "z", "w"], "key": "A,B,D"},
        {"id": "c", "stem": "Essay", "options": []},
    ]
)
QTI = {
    "q": "http://www.imsglobal.org/xsd/imsqti_v2p1",
    "m": "http://www.imsglobal.org/xsd/imscp_v1p1",
}


def exported(tmp_path, format, items=ITEMS):
    warnings = export_items(items, format, str(tmp_path))
    return (tmp_path / EXPORT_FORMATS[format]).read_bytes(), warnings


def names(elements):
    return [etree.QName(element).localname for element in elements]


def test_qti_follows_the_rules_of_version_2_1(tmp_path):
    package = zipfile.ZipFile(io.BytesIO(exported(tmp_path, "qti")[0]))
    manifest = etree.fromstring(package.read("imsmanifest.xml"))
    resources = manifest.findall("m:resources/m:resource", QTI)
    assert names(manifest) == ["metadata", "organizations", "resources"]
    assert {r.get("href") for r in resources} == set(package.namelist()) - {"imsmanifest.xml"}
    cardinalities = []
    for resource in resources:
        assert resource.get("type") == "imsqti_item_xmlv2p1"
        assert resource.find("m:file", QTI).get("href") == resource.get("href")
        item = etree.fromstring(package.read(resource.get("href")))
        assert {"identifier", "title", "adaptive", "timeDependent"} <= set(item.keys())
        assert re.fullmatch(r"[A-Za-z_][\w.-]{0,31}", item.get("identifier"))
        assert names(item)[:3] == ["responseDeclaration", "outcomeDeclaration", "itemBody"]
        assert set(names(item[2])) <= {"div", "p", "choiceInteraction", "extendedTextInteraction"}
        assert item[2][-1].get("responseIdentifier") == item[0].get("identifier") == "RESPONSE"
        choices = item.xpath("//q:simpleChoice/@identifier", namespaces=QTI)
        assert set(item.xpath("//q:value/text()", namespaces=QTI)) <= set(choices)
        cardinalities.append((item[0].get("cardinality"), item[2][-1].get("maxChoices")))
    assert cardinalities == [("single", "1"), ("multiple", "0"), ("single", None)]


def test_moodle_xml_has_listed_grades_that_sum_to_full_marks(tmp_path):
    quiz = etree.fromstring(exported(tmp_path, "moodle")[0])
    assert [question.get("type") for question in quiz] == ["multichoice", "multichoice", "essay"]
    assert quiz.xpath("question/single/text()") == ["true", "false"]
    assert quiz[0].xpath("answer/@fraction") == ["0", "100"]
    assert quiz[1].xpath("answer/@fraction") == ["33.33333", "33.33333", "-33.33333", "33.33333"]
    assert html.fromstring(quiz[0].findtext("questiontext/text"))[1].text == HOSTILE


def test_the_workbook_holds_text_and_no_formula(tmp_path):
    sheet = openpyxl.load_workbook(io.BytesIO(exported(tmp_path, "xlsx")[0])).active
    assert [cell.value for cell in sheet[2]][:5] == ["1 a", "A story", HOSTILE, "-1", "@b"]
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}


def test_the_page_shows_text_as_text(tmp_path):
    page = html.fromstring(exported(tmp_path, "html")[0])
    assert not page.xpath("//script | //*[@src] | //*[@href]")
    assert page.xpath("//article[1]/p/text()") == [HOSTILE, "Key: B"]


def test_our_csv_opens_rightly_in_a_spreadsheet(tmp_path):
    table = pa.table({"text": ["=A1", "+1", "-x", "@y", "é"], "number": [-1.5, 0, 1, 2, None]})
    write_csv(table, str(tmp_path / "t.csv"))
    content = (tmp_path / "t.csv").read_bytes()
    rows = list(csv.reader(content.decode("utf-8-sig").splitlines()))
    assert content.startswith(b"\xef\xbb\xbf")
    assert [row[0] for row in rows[1:]] == ["'=A1", "'+1", "'-x", "'@y", "é"]
    assert rows[1][1] == "-1.5"


def test_what_a_format_cannot_hold_is_said(tmp_path):
    items = pa.table(
        {"id": ["q"], "stem": ["Bell \x07"], "options": [["a", "b"]], "media": [["a.png"]]}
    )
    warnings = " ".join(exported(tmp_path, "qti", items)[1])
    assert all(part in warnings for part in ("no key", "pictures", "control characters"))
    fragile = pa.table({"id": ["q"], "stem": ["_x0041_x0042_"]})
    assert list(exported(tmp_path, "xlsx", fragile)[1].values()) == [["q"]]
    with pytest.raises(InputError, match="item q: its stem has 40,000 characters"):
        exported(tmp_path, "xlsx", pa.table({"id": ["q"], "stem": ["x" * 40_000]}))


def described(item):
    details = json.loads(item.get("item_details") or "{}")
    details.pop("of", None)
    details.pop("pictures", None)  # an export names them below the stem
    return [item.get(name) for name in ("stem", "options", "key", "item_kind")], details


@pytest.mark.parametrize(
    ("name", "format", "lost"),
    [
        ("kinds.gift", "moodle", {}),
        ("kinds.gift", "qti", {"mr": "weights", "wild": "wildcards"}),
        ("kinds.xml", "moodle", {"calc": "kind, calculated"}),
        ("kinds.xml", "qti", {"calc": "kind, calculated"}),
        ("maths.xml", "moodle", {}),
        ("maths.xml", "qti", {"Underlined word": "underline"}),
    ],
)
def test_kinds_and_formulas_are_kept_or_listed_as_lost(tmp_path, data, name, format, lost):
    bank = Bank(data / "failing" / name)
    _, losses = exported(tmp_path, format, bank.table)
    listed = {id: cause for cause, ids in losses.items() if "lost" in cause for id in ids}
    for item, again in zip(bank.items, Bank(tmp_path / EXPORT_FORMATS[format]).items, strict=True):
        if item["title"] in lost:
            assert lost[item["title"]] in listed.pop(item["id"])
        else:
            assert described(again) == described(item)
    assert not listed


def test_kinds_are_written_as_each_system_names_them(tmp_path, data):
    table = Bank(data / "failing" / "kinds.gift").table
    quiz = etree.fromstring(exported(tmp_path, "moodle", table)[0])
    assert quiz.xpath("question/@type")[1:5] == ["numerical"] * 2 + ["matching", "description"]
    assert quiz.xpath("//tolerance/text()") == ["0.0005", "2"]
    package = zipfile.ZipFile(io.BytesIO(exported(tmp_path, "qti", table)[0]))
    matching = etree.fromstring(package.read("items/item-3.xml"))
    assert matching.xpath("//q:value/text()", namespaces=QTI) == ["P0 T0", "P1 T1", "P2 T2"]


@pytest.mark.parametrize("markup", ["<math><script>x</script></math>", "<sup>y</sup>", "<math"])
def test_markup_from_a_table_is_written_only_if_it_is_that_formula(tmp_path, markup):
    details = json.dumps({"formulas": {"x": [[0, 1, markup]]}})
    items = pa.table({"id": ["q"], "stem": ["x"], "item_details": [details]})
    content, losses = exported(tmp_path, "moodle", items)
    assert b"<p>x</p>" in content
    assert list(losses.values()) == [["q"]]


def test_scoring_rules_do_not_outlive_an_edited_answer(tmp_path, data):
    [item, *_] = Bank(data / "failing" / "kinds.gift").items
    content, losses = exported(
        tmp_path, "moodle", pa.Table.from_pylist([item | {"answer_text": "3"}])
    )
    assert b"3.142" not in content
    assert any("edited" in cause for cause in losses)
