"""QTI 1.2, as Canvas, Blackboard, Brightspace, ILIAS and Common Cartridge write it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from ishspark.formats.cells import data_in
from ishspark.formats.markup import BLANK, Content, looks_like_html, read_element
from ishspark.formats.pictures import fingerprint
from ishspark.formats.quizzes.entries import (
    Entry,
    Quiz,
    check_option_count,
    item_html,
    joined,
    number,
)
from ishspark.formats.quizzes.files import Place
from ishspark.formats.sheets import tidy
from ishspark.formats.xml import Element, text_at

_RESPONSES = tuple(f"response_{kind}" for kind in ("lid", "str", "num", "xy", "grp"))
_TEXTS = ("mattext", "matemtext", "mat_formattedtext")
_MEDIA = ("matimage", "mataudio", "matvideo", "matapplet", "matapplication")
_TYPE_FIELDS = ("question_type", "questiontype", "qmd_questiontype", "bbmd_questiontype")
_NO_CHOICE = re.compile(r"match|drop|blank|order|cloze|jumble|categor|hot.?spot|word.?bank", re.I)
_KINDS = {
    "true_false": "true.?false",
    "matching": "matching",
    "numerical": "numeric",
    "calculated": "calculated|arithmetic",
    "ordering": "order",
    "cloze": "multiple.(blanks|dropdowns)|cloze|blank.plus",
    "description": "text.only",
    "file_upload": "file.(upload|response)",
}
_EITHER_OR = {
    f"{pair}.{truth}": word.capitalize()
    for pair in ("yes_no", "agree_disagree", "right_wrong", "true_false")
    for truth, word in zip(("true", "false"), pair.split("_"), strict=True)
}
"""Blackboard exports these codes for the words that it shows."""
_PENALTIES = re.compile(r"incorrect|wrong|blank", re.I)


def read_qti1(root: Element, place: Place, quiz: Quiz) -> None:
    items = list(root.iter("item"))
    fields = list(map(_metadata, items))
    # Canvas gives a stimulus as an item of its own, which the items about it name.
    wanted = {each.get("parent_stimulus_item_ident") for each in fields} - {None, ""}
    stimuli = {ident: item for item in items if (ident := item.get("ident", "")) in wanted}
    inherited = cache(_inherited)
    for item, metadata in zip(items, fields, strict=True):
        if item.get("ident", "") in stimuli:
            continue
        with quiz.entry("QTI 1.2") as entry:
            entry.name_media = place.media
            entry.topic, passages = inherited(item.getparent())
            stimulus = stimuli.get(metadata.get("parent_stimulus_item_ident", ""))
            for passage in passages if stimulus is None else stimulus.findall("presentation"):
                entry.add_passage(_material(passage))
            entry.topic = metadata.get("qmd_topic") or entry.topic
            _read_item(item, metadata, entry)


def _inherited(parent: Element) -> tuple[str, list[Element]]:
    """The name of the quiz or bank around an item, and the passages of its sections."""
    around = parent.xpath("ancestor-or-self::*")
    names = (_metadata(each).get("bank_title") or each.get("title") for each in around)
    passages = parent.xpath("ancestor-or-self::section/presentation_material")
    return next(filter(None, names), ""), passages


def _metadata(element: Element) -> dict[str, str]:
    found = {}
    for each in element.xpath("(itemmetadata | qtimetadata)//*"):
        if each.tag == "fieldentry":
            found[text_at(each.getparent(), "fieldlabel").lower()] = text_at(each)
        elif each.tag.startswith(("bbmd_", "qmd_")):
            found[each.tag] = text_at(each)
    return found


def _read_item(item: Element, metadata: dict[str, str], entry: Entry) -> None:
    entry.id = item.get("ident", "") or metadata.get("bbmd_asi_object_id", "")
    entry.title = item.get("title", "")
    kind = " ".join(metadata.get(name, "") for name in _TYPE_FIELDS)
    presentation = item.find("presentation")
    if presentation is None:
        return
    responses = list(presentation.iter(*_RESPONSES))
    labels = list(presentation.iter("response_label"))
    is_choice = (
        len(responses) == 1
        and responses[0].tag == "response_lid"
        and responses[0].get("rcardinality", "").lower() != "ordered"
        and not responses[0].xpath("render_hotspot | render_slider | render_fib")
        and not _NO_CHOICE.search(kind)
    )
    entry.stem = entry.words(_material(presentation, is_choice))
    conditions = item.findall("resprocessing/*")
    if is_choice:
        check_option_count(len(labels))
        single = responses[0].get("rcardinality", "").lower() != "multiple"
        options = [_EITHER_OR.get(t := entry.words(_label(label)), t) for label in labels]
        entry.set_choices(options, _scores(conditions, labels), single)
    elif gaps := _named_gaps(responses, conditions, entry.stem, "drop" in kind.lower()):
        entry.set_named_gaps(gaps)
        return
    elif any(response.tag in ("response_lid", "response_grp") for response in responses):
        prompts = [material for each in responses for material in each.findall("material")]
        entry.parts = [entry.text(_material(part)) for part in prompts + labels]
    else:
        credit = [condition for condition in conditions if _points(condition) > 0]
        entry.answers = [value for each in credit for value, wanted in _compared(each) if wanted]
    named = (name for name, words in _KINDS.items() if re.search(words, kind, re.I))
    entry.kind = next(named, "other" if entry.parts else "")
    if entry.kind == "true_false" and len(entry.options) != 2:
        entry.kind = ""
    elif entry.kind == "matching" and all(each.find("material") is not None for each in responses):
        _read_pairs(responses, conditions, entry)
    elif entry.kind == "numerical":
        entry.set_numbers([_range(each) for each in conditions if _points(each) > 0])


def _named_gaps(
    responses: Sequence[Element], conditions: Sequence[Element], stem: str, are_lists: bool
) -> dict[str, dict[str, Any]]:
    """Canvas and Blackboard put `[name]` in the stem, for the response of that name."""
    tests = [t for each in conditions if _points(each) > 0 for t in each.iter("varequal")]
    gaps = {}
    for response in responses:
        ident = response.get("ident", "")
        labels = {x.get("ident"): _label(x).text for x in response.iter("response_label")}
        right = [text_at(test) for test in tests if test.get("respident") == ident]
        texts = list(filter(None, labels.values()))
        # Canvas scores only a blank's first label, though it accepts them all.
        answers = [labels.get(each, each) for each in right] if are_lists or not texts else texts
        gaps[ident.removeprefix("response_")] = {"answers": answers, "choices": texts * are_lists}
    return gaps if all(f"[{name}]" in stem for name in gaps) else {}


def _read_pairs(responses: Sequence[Element], conditions: Sequence[Element], entry: Entry) -> None:
    """As Canvas writes them: a response for each prompt, all with the same labels."""
    credit = (each for each in conditions if _points(each) > 0)
    right = {t.get("respident"): text_at(t) for each in credit for t in each.iter("varequal")}
    pairs, texts = [], {}
    for response in responses:
        texts = {x.get("ident"): _label(x).text for x in response.iter("response_label")}
        if (answer := texts.get(right.get(response.get("ident")))) is None:
            return
        pairs.append((_material(response.find("material")).text, answer))
    used = {answer for _, answer in pairs}
    entry.set_pairs(pairs + [("", text) for text in texts.values() if text not in used])


def _range(condition: Element) -> tuple[str, str]:
    """The middle of the accepted range, and half its width."""
    ends = [number(text_at(t)) for t in condition.iter("vargte", "varlte", "vargt", "varlt")]
    if len(ends) != 2:
        return text_at(condition, ".//varequal"), ""
    return f"{sum(ends) / 2:.12g}", f"{abs(ends[0] - ends[1]) / 2:.12g}"


def _label(label: Element) -> Content:
    content = _material(label)
    content.text = content.text or tidy(label.text or "")
    return content


def _material(root: Element, inside_response: bool = False) -> Content:
    """What an element shows, less its labels. A gap between two texts becomes a blank."""
    contents = list(_contents(root, inside_response))
    while contents and contents[-1] is None:
        contents.pop()
    whole = joined([content or Content(BLANK) for content in contents])
    if None in contents:
        whole.text = whole.text.replace(f"\n{BLANK}\n", f" {BLANK} ")
    return whole


def _contents(parent: Element, inside_response: bool) -> Iterator[Content | None]:
    for element in parent:
        name = element.tag
        if name in _TEXTS:
            yield _text(element)
        elif name in _MEDIA:
            if text_at(element) and "." not in element.text:  # D2L has the file's name there
                yield Content("", [fingerprint(data_in(element.text))])
            elif address := element.get("uri", "") or element.get("label", "") or text_at(element):
                yield Content("", [address])
        elif name == "math":
            yield Content(read_element(parent).text)
        elif name in _RESPONSES:
            if inside_response or name in ("response_str", "response_num"):
                yield from _contents(element, inside_response)
            if not inside_response:
                yield None
        elif name not in ("response_label", "altmaterial", "qticomment"):
            yield from _contents(element, inside_response)


def _text(element: Element) -> Content:
    if len(element):
        return read_element(element)
    text = element.text or ""
    kind = (element.get("texttype", "") or element.get("type", "")).lower()
    if "html" in kind or ("plain" not in kind and looks_like_html(text)):
        return item_html(text)
    return Content(re.sub(r"\s*\n\s*", "\n", tidy(text)))


def _points(condition: Element) -> float:
    """What a condition adds to the score. Blackboard writes names such as `SCORE.max`."""
    points = []
    for change in condition.findall("setvar"):
        value = text_at(change)
        amount = number(value, float(value.lower().endswith((".max", "_correct"))))
        name = change.get("varname", "") or change.get("variablename", "")
        if change.get("action", "").lower() == "subtract" or _PENALTIES.search(name):
            amount = -amount
        points.append(amount)
    names = [condition.get("title", ""), *condition.xpath("displayfeedback/@linkrefid")]
    if not points and "correct" in map(str.lower, names):
        return 1
    return max(points, default=0)


def _compared(condition: Element) -> Iterator[tuple[str, bool]]:
    """The values that a condition looks for, each with whether it must be chosen."""
    for test in filter(text_at, condition.iter("varequal", "varsubset")):
        values = test.text.split(",") if test.tag == "varsubset" else [test.text]
        yield from ((each.strip(), len(test.xpath("ancestor::not")) % 2 == 0) for each in values)


def _scores(conditions: Sequence[Element], labels: Sequence[Element]) -> list[float]:
    idents = [label.get("ident", "") for label in labels]
    places = {ident.lower(): i for i, ident in enumerate(idents)}
    places |= {ident: i for i, ident in enumerate(idents)}
    scores = [0.0] * len(labels)
    for condition in conditions:
        if (points := _points(condition)) <= 0:
            continue
        compared = list(_compared(condition))
        found = [places.get(value, places.get(value.lower())) for value, _ in compared]
        if None in found and len(found) == len(labels):
            # Blackboard lists every option in order, under idents that are not the labels'.
            found = list(range(len(labels)))
        for index, (_, wanted) in zip(found, compared, strict=True):
            if wanted and index is not None:
                scores[index] = max(scores[index], points)
    return scores
