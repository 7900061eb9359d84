"""Lists of answers, such as the one at the end of an exam."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ishspark.formats.exams.lines import Line
from ishspark.formats.exams.questions import Question
from ishspark.formats.exams.signs import number_in, option_in
from ishspark.text.answer_lines import ANSWER_WORDS, only_answers

_TITLE = re.compile(
    rf"[\W_]*(?:[\w ]{{1,30}}[-–:] *|(?:quiz|test|exam) )?"
    rf"(?:{ANSWER_WORDS}|answer sheet|mark(?:ing)? scheme|clave(?: de respuestas)?)"
    r"(?: (?:to|and|for|with|&) [\w ]{1,40}|[与及和]解析)?(?:\W*|\s*[:：】]\s*(\d.*))",
    re.I,
)
_PLURAL = re.compile(
    r"answers|key|sheet|scheme|solutions|respuestas|réponses|lösungen|gabarito|参考", re.I
)
_ROWS = re.compile(r"\b((?:\d{1,5}\W+){3,}+)(?:[^\W\d]{2,}\W+)?((?:[A-Ha-h](?:\W+|$)){3,})")
LEADING_LETTER = re.compile(
    r"(?i:option |choice |letra |alternativa )?[(\[]?([A-Z](?:(?:, ?| and | ?& ?)[A-Z])*\b|"
    r"[a-z](?=[.)])|[A-H]+(?=[^\x00-\x7f]))"
    r"(?:\s*[-–—.):：,，。、(（\]【|]|\s+(?:is|because|Explanation)\b|\s*解析|\t|\s+[A-Z]{3}:|$)"
)
_MOST_LISTS = 200


@dataclass
class KeyList:
    row: int
    answers: list[tuple[int, str]]
    """Each with its question's number."""


def without_key_lists(lines: Sequence[Line]) -> tuple[list[Line], list[KeyList]]:
    """Lists such as `1. B  2. A`, under a title such as `Answer key` or at the very end."""
    titles = [len(x.text) < 2000 and not x.is_code and _TITLE.fullmatch(x.text) for x in lines]
    if sum(map(bool, titles)) > _MOST_LISTS:  # each heads the answer of one question
        titles = [False] * len(lines)
    kept: list[Line] = []
    lists, index = [], 0
    while index < len(lines):
        line, index = lines[index], index + 1
        if title := titles[index - 1]:
            end = next(
                (n for n in range(index, len(lines)) if _starts_options(lines[n : n + 2])), None
            )
            below = [Line(line.row, title[1] or ""), *lines[index:end]]
            answers, used = _listed(below, end is None, bool(_PLURAL.search(line.text)))
            if answers:
                lists.append(KeyList(line.row, answers))
                index = len(lines) if end is None else index + used - 1
                continue
        kept.append(line)
    tail = len(kept)
    while tail and _pairs(kept[tail - 1].text):
        tail -= 1
    answers = [pair for line in kept[tail:] for pair in _pairs(line.text)]
    if len(answers) > 1 and not lists and any(option_in(line) for line in kept[:tail]):
        return kept[:tail], [KeyList(kept[tail].row, answers)]
    return kept, lists


def _starts_options(lines: Sequence[Line]) -> bool:
    return [o.place for o in map(option_in, lines) if o and o.form != "number"] == [0, 1]


def _pairs(text: str) -> list[tuple[int, str]]:
    """The answers in a text that holds nothing else. `1-3 BAC` gives three."""
    return [(entry.number, entry.letters) for entry in only_answers(text)]


def _listed(
    lines: Sequence[Line], is_last: bool, is_plural: bool
) -> tuple[list[tuple[int, str]], int]:
    """The answers under a title, and how many lines they take."""
    answers: list[tuple[int, str]] = []
    used = lettered = 0
    for count, line in enumerate(lines, 1):
        text = line.text.strip("| ").replace("|", ".", 1) if line.text[:1] == "|" else line.text
        number = number_in(Line(0, text))
        if pairs := _pairs(line.text):
            answers, used, lettered = answers + pairs, count, lettered + len(pairs)
        elif number and number.value is not None:
            answer = re.sub(rf"(?i)^【?(?:{ANSWER_WORDS})\s*[:：】]\s*", "", number.rest.text)
            answer = answer.partition("|")[0].strip()
            if (is_letter := bool(LEADING_LETTER.match(answer))) or (is_last and is_plural):
                answers, used, lettered = (
                    [*answers, (number.value, answer)],
                    count,
                    lettered + is_letter,
                )
    if not lettered and is_last:  # a table, whose cells came one a line or whose rows lie across
        text = " ".join(line.text for line in lines)[:100_000]
        across = [
            (int(number), letter)
            for numbers, letters in _ROWS.findall(text)
            if len(cells := re.findall(r"\d+", numbers)) == len(keys := re.findall(r"\w", letters))
            for number, letter in zip(cells, keys, strict=True)
        ]
        if pairs := across or _pairs(re.sub(r"^\D*", "", text)):
            return pairs, len(lines)
    return (answers, used) if lettered > 1 or (is_last and is_plural) else ([], 0)


def take_listed(questions: Sequence[Question], lists: Sequence[KeyList]) -> list[str]:
    """A list answers the questions between it and the list before. Returns warnings."""
    above, warnings = 0, []
    for listed in lists:
        own = [question for question in questions if above < question.row < listed.row]
        numbers = [(q.number and q.number.value) or place for place, q in enumerate(own, 1)]
        given, above = dict(listed.answers), listed.row
        if numbers == [number for number, _ in listed.answers]:
            found = [answer for _, answer in listed.answers]
        elif len(set(numbers)) == len(numbers) and len(given) == len(listed.answers):
            found = [given.get(number, "") for number in numbers]
        else:
            cause = "repeat a number, or the questions do, so they were not used"
            warnings.append(f"the answers listed from row {listed.row} {cause}")
            continue
        for question, answer in zip(own, found, strict=True):
            question.answer = question.answer or answer
    return warnings
