"""The questions of a Moodle backup, each put into the form of Moodle XML and read as such."""

from collections.abc import Iterator

from lxml.builder import E

from ishspark.formats.pictures import hold
from ishspark.formats.quizzes.entries import Quiz, number
from ishspark.formats.quizzes.files import Files, Place
from ishspark.formats.quizzes.moodle import read_question, topic_of
from ishspark.formats.xml import Element, parse_xml, text_at

_FORMATS = {"0": "moodle_auto_format", "2": "plain_text", "4": "markdown"}
_NULL = "$@NULL@$"


def read_backup(root: Element, place: Place, quiz: Quiz) -> None:
    """`root` is that of `questions.xml`."""
    questions = {each.get("id"): each for each in root.iter("question")}
    categories = {each.get("id"): each for each in root.iter("question_category")}
    for category in categories.values():
        for question, id in _latest(category):
            if question is None:
                quiz.hidden += 1
            # Gaps are parts of their cloze question, and random ones only stand for others.
            elif _field(question, "parent") in ("", "0") and _field(question, "qtype") != "random":
                with quiz.entry("a Moodle backup") as entry:
                    entry.topic = _topic(category, categories)
                    read_question(_as_xml(question, id, questions), place, entry)


def hold_pictures(files: Files) -> None:
    """Questions know a picture by its name alone, so one that two pictures have stays missing."""
    paths: dict[str, set[str]] = {}
    for file in parse_xml(files.read("files.xml")) if "files.xml" in files.names else ():
        if _field(file, "component").startswith(("question", "qtype")):
            name, digest = (
                _field(file, "filepath")[1:] + _field(file, "filename"),
                _field(file, "contenthash"),
            )
            paths.setdefault(name, set()).add(f"files/{digest[:2]}/{digest}")
    present = set(files.names)
    for name, (path, *others) in paths.items():
        if path in present and not others:
            hold(name, files.read(path))


def _field(element: Element, path: str) -> str:
    return text_at(element, path).replace(_NULL, "")


def _latest(category: Element) -> Iterator[tuple[Element | None, str]]:
    """Each question, or None if it is hidden, with its ID number.

    From Moodle 4 on, a bank holds every version of one.
    """
    for each in category.findall("questions/question"):
        yield None if _field(each, "hidden") == "1" else each, _field(each, "idnumber")
    for entry in category.iter("question_bank_entry"):
        versions = [v for v in entry.iter("question_versions") if _field(v, "status") != "hidden"]
        latest = max(versions, key=lambda each: number(_field(each, "version")), default=None)
        yield None if latest is None else latest.find("*/question"), _field(entry, "idnumber")


def _topic(category: Element | None, categories: dict[str, Element]) -> str:
    names: list[str] = []
    while category is not None and len(names) < 50:
        names.insert(0, _field(category, "name").replace("/", "//"))
        category = categories.get(_field(category, "parent"))
    return topic_of("/".join(names))


def _text(tag: str, source: Element, name: str, format: str) -> Element:
    return E(tag, E.text(_field(source, name)), format=_FORMATS.get(_field(source, format), "html"))


def _as_xml(question: Element, id: str, questions: dict[str, Element]) -> Element:
    kind = _field(question, "qtype")
    body = _text("questiontext", question, "questiontext", "questiontextformat")
    made = E.question(E.name(E.text(_field(question, "name"))), E.idnumber(id), body)
    made.set("type", "matching" if kind == "match" else kind)
    # A cloze question has `{#1}` where its first gap stands.
    for place, gap in enumerate(_field(question, ".//multianswer/sequence").split(","), 1):
        if gap in questions:
            typed = _field(questions[gap], "questiontext")
            body[0].text = body[0].text.replace(f"{{#{place}}}", typed)
    made.extend(E(name, _field(question, f".//{name}")) for name in ("single", "usecase"))
    tolerances = {
        _field(record, "answer"): _field(record, "tolerance")
        for record in question.iter("numerical_record")
    }
    for answer in question.findall("*/answers/answer"):
        made.append(option := _text("answer", answer, "answertext", "answerformat"))
        option.set("fraction", f"{100 * number(_field(answer, 'fraction')):.7g}")
        option.append(E.tolerance(tolerances.get(answer.get("id"), "")))
    for match in question.findall("*/matches/match"):
        made.append(pair := _text("subquestion", match, "questiontext", "questiontextformat"))
        pair.append(E.answer(E.text(_field(match, "answertext"))))
    return made
