import pytest

from ishspark.errors import InputError
from tests.support.formats import (
    Bank,
    choice,
    correct,
    equal,
    manifest,
    material,
    qti1,
    qti1_item,
    qti2,
    read,
    rule,
    save,
    zipped,
)

ABC = ["a", "b", "c"]
SIMPLE = qti2("<p>Café?</p>" + choice(*ABC), correct("o1"))


@pytest.mark.parametrize(
    ("rules", "cardinality", "key"),
    [
        (rule(equal("o1")), "Single", "B"),
        (rule(equal("o0"), "0") + rule(equal("o1"), "0.5") + rule(equal("o2"), "1"), "Single", "C"),
        (rule(f"<and>{equal('o0')}<not>{equal('o1')}</not>{equal('o2')}</and>"), "Multiple", "A,C"),
        (rule(equal("o0"), "1") + rule(equal("o1"), "1", 'action="Subtract"'), "Multiple", "A"),
        (rule(equal("o2"), "SCORE.max"), "Single", "C"),
        (rule(f"<not>{equal('x')}</not>{equal('y')}{equal('z')}", "SCORE.max"), "Multiple", "B,C"),
        (
            rule(equal("o0"), "1", 'varname="D2L_Incorrect"')
            + rule(equal("o1"), "1", 'varname="D2L_Correct"'),
            "Multiple",
            "B",
        ),
        ("", "Single", None),
    ],
)
def test_qti1_keys_as_each_system_scores_them(tmp_path, rules, cardinality, key):
    item = qti1_item("q", "<p>Pick <i>one</i></p>", ABC, rules, cardinality)
    bank = read(tmp_path, "q.xml", qti1(item))
    assert bank["id", "stem", "options", "key"] == [("q", "Pick one", ABC, key)]


def test_qti1_items_that_are_no_choice_keep_their_stem(tmp_path):
    gap = (
        f'<item ident="gap"><presentation>{material("Water is")}<response_str><render_fib>'
        f"<response_label/></render_fib></response_str>{material('at 0 °C')}</presentation>"
        f"<resprocessing>{rule(equal('ice'))}</resprocessing></item>"
    )
    fields = {"question_type": "multiple_dropdowns_question"}
    bank = read(tmp_path, "q.xml", qti1(gap, qti1_item("d", "Is [x]", ABC, "", fields=fields)))
    assert bank["stem", "options", "answer_text", "parts"] == [
        ("Water is _____ at 0 °C", [], "ice", None),
        ("Is [x]", [], None, "a | b | c"),
    ]


def test_qti1_passages_stay_apart(tmp_path):
    child = qti1_item("c", "Who?", ABC, "", fields={"parent_stimulus_item_ident": "s"})
    section = f"<section><presentation_material>{material('A poem')}</presentation_material>"
    content = qti1(
        qti1_item("s", "A story", [], ""),
        child,
        section + qti1_item("p", "Why?", ABC, "") + "</section>",
        qti1_item("n", "How?", ABC, ""),
    )
    assert read(tmp_path, "q.xml", content)["passage", "stem"] == [
        ("A story", "Who?"),
        ("A poem", "Why?"),
        (None, "How?"),
    ]


def test_feedback_and_scorers_notes_are_not_item_text(tmp_path):
    body = (
        '<rubricBlock view="scorer">Be kind</rubricBlock><p>Read.</p>'
        + choice("a<feedbackInline>No</feedbackInline>", "b", prompt="Which?")
        + "<feedbackBlock>It is b</feedbackBlock>"
    )
    bank = read(
        tmp_path, "q.xml", qti2(body, correct("o1"), after="<modalFeedback>Yes</modalFeedback>")
    )
    assert bank["stem", "options", "key"] == [("Read.\nWhich?", ["a", "b"], "B")]


def test_qti2_keys_from_a_mapping_or_from_rules(tmp_path):
    mapping = (
        '<mapping><mapEntry mapKey="o0" mappedValue="-1"/>'
        '<mapEntry mapKey="o2" mappedValue="2"/></mapping>'
    )
    rules = (
        '<responseProcessing><responseCondition><responseIf><match><variable identifier="R"/>'
        "<baseValue>o1</baseValue></match><setOutcomeValue>"
        '<baseValue baseType="float">1</baseValue></setOutcomeValue></responseIf>'
        "</responseCondition></responseProcessing>"
    )
    body = choice(*ABC, prompt="Which?")
    assert read(tmp_path, "a.xml", qti2(body, mapping))["key"] == ["C"]
    assert read(tmp_path, "b.xml", qti2(body, after=rules))["key"] == ["B"]


def test_qti2_gaps_become_blanks(tmp_path):
    body = (
        "<p>Ice is <textEntryInteraction/> and <inlineChoiceInteraction><inlineChoice>cold"
        "</inlineChoice><inlineChoice>hot</inlineChoice></inlineChoiceInteraction>.</p>"
    )
    bank = read(tmp_path, "q.xml", qti2(body, correct("solid"), kind='baseType="string"'))
    assert bank["stem", "options", "answer_text", "parts"] == [
        ("Ice is _____ and _____.", [], "solid", "cold | hot")
    ]


@pytest.mark.parametrize(
    "content",
    [
        ("\n" + SIMPLE).encode("utf-8-sig"),
        ('<?xml version="1.0" encoding="UTF-16"?>' + SIMPLE).encode("utf-16"),
        ('<?xml version="1.0" encoding="windows-1252"?>' + SIMPLE).encode("cp1252"),
        SIMPLE.replace("<", "<q:").replace("<q:/", "</q:").replace("xmlns", "xmlns:q"),
        zipped({"export/items/q.xml": SIMPLE, "__MACOSX/export/._q.xml": b"\0"}),
        zipped({"imsmanifest.xml": manifest("My%20Items/Q.xml"), "my items\\q.xml": SIMPLE}),
    ],
    ids=["bom", "utf-16", "windows", "prefixed", "no manifest", "loose paths"],
)
def test_every_way_of_saving_gives_the_same_item(tmp_path, content):
    bank = read(tmp_path, "download", content)
    assert (bank["stem", "options", "key"], bank.rejected) == ([("Café?", ABC, "B")], [])


def shown(ident, picture):
    return qti2(f'<p>What is shown here?<img src="{picture}"/></p>' + choice(*ABC), ident=ident)


PACKAGE = {
    "imsmanifest.xml": manifest("c/q.xml", "b/q.xml", "a/q.xml", "d/q.xml", "gone.xml"),
    "a/q.xml": shown("a", "image.png"),
    "a/image.png": b"leaf",
    "b/q.xml": shown("b", "image.png"),
    "b/image.png": b"root",
    "c/q.xml": shown("c", "../renamed.png"),
    "renamed.png": b"leaf",
    "d/q.xml": "<assessmentItem>",
}


def test_a_package_in_manifest_order_with_pictures_by_content(tmp_path):
    bank = read(tmp_path, "p.zip", zipped(PACKAGE))
    renamed, root, leaf = bank["media"]
    assert bank["id"] == ["c", "b", "a"]
    assert renamed == leaf != root
    assert [cause.split()[0] for _, cause in bank.rejected] == ["gone.xml", "d/q.xml:"]


def test_an_unzipped_package_gives_the_same_items(tmp_path):
    for name, member in PACKAGE.items():
        save(tmp_path / "folder", name, member)
    assert Bank(tmp_path / "folder").table == read(tmp_path, "p.zip", zipped(PACKAGE)).table


def test_options_that_are_only_pictures_differ(tmp_path):
    body = choice('<img src="a.png" alt="A leaf"/>', '<img src="b.png"/>', prompt="Which?")
    assert read(tmp_path, "q.xml", qti2(body))["options"] == [["A leaf", "[b.png]"]]


@pytest.mark.parametrize(
    ("body", "after"),
    [
        ('<div class="passage">A story</div>', ""),
        ('<object type="text/html" data="../p.html"/>', ""),
        ('<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="../p.xml"/>', ""),
        ("", '<qti-assessment-stimulus-ref href="../p.xml"/>'),
    ],
)
def test_shared_passages_stay_apart(tmp_path, body, after):
    members = {
        "items/q.xml": qti2(body + choice(*ABC, prompt="Who?"), after=after),
        "p.html": "<html><head><title>T</title></head><body><p>A story</body></html>",
        "p.xml": "<qti-assessment-stimulus><qti-stimulus-body><p>A story</p></qti-stimulus-body>"
        "</qti-assessment-stimulus>",
    }
    assert read(tmp_path, "p.zip", zipped(members))["passage", "stem"] == [("A story", "Who?")]


def test_nothing_outside_a_package_is_read_or_written(tmp_path):
    save(tmp_path, "other.html", "not for the bank")
    item = qti2('<object type="text/html" data="../other.html"/><p>Who?</p>')
    save(tmp_path, "in/imsmanifest.xml", manifest("q.xml"))
    save(tmp_path, "in/q.xml", item)
    save(tmp_path, "p.zip", zipped({"../../q.xml": item}))
    before = set(tmp_path.rglob("*"))
    for given in ("in", "in/q.xml", "p.zip"):
        assert Bank(tmp_path / given)["passage", "media"] == [(None, ["../other.html"])]
    assert set(tmp_path.rglob("*")) == before


def test_a_canvas_course_gives_each_item_once(tmp_path):
    quiz = qti1(qti1_item("q", "Who?", ABC, ""))
    members = {"g1/assessment_qti.xml": quiz, "non_cc_assessments/g1.xml.qti": quiz}
    assert read(tmp_path, "course.imscc", zipped(members))["id"] == ["q"]


def test_identifiers_that_exports_share_get_their_place(tmp_path):
    bank = Bank(save(tmp_path, "a.xml", SIMPLE), save(tmp_path, "b.xml", SIMPLE))
    assert bank["id"] == ["q@a.xml:1", "q@b.xml:1"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<?xml version='1.0'?><catalog/>", "neither QTI items nor Moodle XML"),
        (SIMPLE[:-9], "not well-formed XML in line 1"),
        (zipped({"bank.csv": "stem\nOne"}), "unzip it"),
        (qti2(choice(*"x" * 201, prompt="Many")), "201 options; the limit is 200"),
    ],
    ids=["other XML", "cut short", "other zip", "options"],
)
def test_files_that_cannot_be_read_say_why(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, "q.xml", content)
