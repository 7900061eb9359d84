"""Moodle XML, from version 1.9 on."""

import re
from functools import partial
from typing import Any

from ishspark.errors import InputError
from ishspark.formats.cells import data_in
from ishspark.formats.markup import BLANK, Content, Replace, looks_like_html, read_element
from ishspark.formats.pictures import fingerprint
from ishspark.formats.quizzes.entries import (
    Entry,
    Quiz,
    check_option_count,
    credited,
    item_html,
    number,
)
from ishspark.formats.quizzes.files import Place, media_name
from ishspark.formats.sheets import tidy
from ishspark.formats.xml import Element, text_at

_CHOICE_TYPES = ("multichoice", "truefalse", "calculatedmulti")
_MULTIPLE_TYPES = ("multichoiceset", "oumultiresponse")
_TYPED_TYPES = ("shortanswer", "numerical", "calculated", "calculatedsimple")
_CLOZE = re.compile(r"\{\d*:([A-Z_]+):((?:\\\}|(?!\{\d*:[A-Z_]+:)[^}])*+)\}")
_CLOZE_ANSWER = re.compile(r"(?:^|~)\s*(=|%-?[\d.,]+%)?((?:\\[#~]|[^#~])*)(?:\\~|[^~])*")
_CLOZE_SIGNS = "~#}=%\\"
_CLOZE_ENTITY = re.compile("|".join(f"&#{ord(sign)};" for sign in _CLOZE_SIGNS))
_HELD = 0x10FF00
"""Moodle decodes entities after it has split a gap. Until then, these signs are moved up here."""
_RELEASED = {_HELD + ord(sign): sign for sign in _CLOZE_SIGNS}
_CLOZE_TYPES = {"MULTICHOICE": "MC", "MULTIRESPONSE": "MR", "NUMERICAL": "NM"}
_CLOZE_TYPES |= {"SHORTANSWER": "SA", "MW": "SA"}
_PLAIN_TYPES = ("multichoice", *_MULTIPLE_TYPES, "shortanswer", "essay", "")
_CONTEXT = re.compile(r"\$\w+\$|top")


def read_moodle(root: Element, place: Place, quiz: Quiz) -> None:
    topic = ""
    for question in root.findall("question"):
        kind = question.get("type", "").lower()
        if kind == "category":
            topic = topic_of(text_at(question, "category/text"))
            continue
        if text_at(question, "hidden") in ("1", "hidden"):  # Moodle 4.0 writes the status
            quiz.hidden += 1
            continue
        with quiz.entry("Moodle XML") as entry:
            entry.topic = topic
            read_question(question, place, entry)


def topic_of(path: str) -> str:
    """A category's path without the levels that Moodle adds. `//` is a slash in a name."""
    names = [name.replace("//", "/").strip() for name in re.split(r"(?<!/)/(?!/)", path)]
    while len(names) > 1 and _CONTEXT.fullmatch(names[0]):
        if names.pop(0) == "top":
            break
    if names[0].startswith("Default for ") or (names == ["top"] and path.count("/") < 2):
        names.pop(0)
    return "/".join(names)


def formatted(text: str, format: str, replace: Replace | None = None) -> Content:
    """Text in one of Moodle's formats. Its own, the default, allows tags and keeps lines."""
    if format == "markdown":
        from markdown_it import MarkdownIt

        # Markdown would take a blank for a rule, or for emphasis.
        text = tidy(text).replace(BLANK, r"\_" * len(BLANK))
        return item_html(MarkdownIt().enable("table").render(text), replace)
    if format == "html" or (not format.startswith("plain") and looks_like_html(text)):
        return item_html(text, replace)
    return Content(re.sub(r"[ \t]*\n[ \t]*", "\n", tidy(text)))


def read_question(question: Element, place: Place, entry: Entry) -> None:
    kind = question.get("type", "").lower()
    if kind == "random":
        raise InputError("stands for a random question from a category, and has no text")
    entry.id, entry.title = text_at(question, "idnumber"), text_at(question, "name/text")
    for tag in question.findall("tags/*"):
        entry.label(text_at(tag, "text"))
    format = "html"
    for body in question.findall("questiontext")[:1]:
        format = body.get("format", "")
        for text in body.findall("text") if kind in ("cloze", "multianswer") else ():
            text.text = _CLOZE_ENTITY.sub(lambda e: chr(_HELD + int(e[0][2:-1])), text.text or "")
        entry.stem = entry.words(_content(body, format, place, entry, entry.set_passage_apart))
    if picture := text_at(question, "image_base64"):
        entry.media.append(fingerprint(data_in(picture)))
    elif picture := text_at(question, "image"):
        entry.media.append(place.media(picture))
    entry.media += [fingerprint(data_in(file.text or "")) for file in question.findall("file")]

    def shown(element: Element) -> str:
        return entry.words(_content(element, element.get("format", "") or format, place, entry))

    answers = question.findall("answer")
    scores = [number(a.get("fraction", "") or text_at(a, "fraction")) for a in answers]
    if kind in _CHOICE_TYPES + _MULTIPLE_TYPES:
        check_option_count(len(answers))
        several = kind in _MULTIPLE_TYPES or text_at(question, "single").lower() in ("false", "0")
        entry.set_choices(list(map(shown, answers)), scores, not several, kind == "multichoice")
    elif kind in _TYPED_TYPES:
        right = [answers[index] for index in credited(scores, single=True)]
        texts = [text_at(answer, "text") for answer in right]
        entry.answers = [text.replace(r"\*", "*") for text in texts]
        if kind == "numerical":
            entry.set_numbers([(text_at(a, "text"), text_at(a, "tolerance")) for a in right])
        entry.set_patterns(texts * (kind == "shortanswer"), scores)
        if text_at(question, "usecase") == "1":
            entry.details["case_sensitive"] = True
        if question.findall("units/unit"):
            entry.details["unread"] = "its units"
    elif kind in ("cloze", "multianswer"):
        gaps: list[dict[str, Any]] = []
        entry.stem = _CLOZE.sub(partial(_cloze_gap, entry, gaps), entry.stem).translate(_RELEASED)
        entry.set_gaps(gaps)
    else:
        if kind in ("gapselect", "ddwtos"):
            entry.stem = re.sub(r"\[\[\d+\]\]", BLANK, entry.stem)
        parts = question.iter("subquestion", "answer", "dragbox", "selectoption", "drag")
        entry.parts = list(map(shown, parts))
        if kind == "matching" and len(entry.parts) == 2 * len(question.findall("subquestion")):
            entry.set_pairs(list(zip(entry.parts[::2], entry.parts[1::2], strict=True)))
        elif kind == "ordering":
            entry.set_order(entry.parts)
    if not entry.kind and kind not in _PLAIN_TYPES:
        entry.kind = "true_false" if kind == "truefalse" else kind


def _cloze_gap(entry: Entry, gaps: list[dict[str, Any]], found: re.Match[str]) -> str:
    typed = [
        (100 if weight == "=" else number(weight.strip("%")), _unescaped(text))
        for weight, text in _CLOZE_ANSWER.findall(found[2])
    ]
    kind = found[1].replace("_", "")
    for long, short in _CLOZE_TYPES.items():
        kind = kind.replace(long, short)
    is_multiple = kind.startswith("MR")
    answers = [text for weight, text in typed if weight == 100 or (is_multiple and weight > 0)]
    choices = [text for _, text in typed if text and kind[:2] in ("MC", "MR")]
    gaps.append({"answers": answers, "choices": choices})
    if kind not in ("SA", "MC"):
        gaps[-1]["type"] = kind
    if any(weight not in (0, 100) for weight, _ in typed):
        entry.details["unread"] = "its answers for partial credit"
    entry.answers += answers
    return BLANK


def _unescaped(answer: str) -> str:
    """Moodle keeps every other backslash, as LaTeX needs."""
    return answer.replace(r"\}", "}").replace(r"\#", "#").translate(_RELEASED).strip()


def _content(
    element: Element, format: str, place: Place, entry: Entry, replace: Replace | None = None
) -> Content:
    """An element's text. Its pictures are the files beside that text."""
    files = {
        (file.get("path", "") + file.get("name", "")).lstrip("/"): file.text or ""
        for file in element.findall("file")
    }

    def name_media(address: str) -> str:
        name = media_name(address)
        return fingerprint(data_in(files[name])) if name in files else place.media(address)

    entry.name_media = name_media
    text = element.find("text")
    if text is not None and len(text):
        return read_element(text, replace)
    return formatted((element if text is None else text).text or "", format, replace)
