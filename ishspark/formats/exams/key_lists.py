"""Lists of answers, such as the one at the end of an exam."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ishspark.formats.exams import roles
from ishspark.formats.exams.cues import Parsed, number_in
from ishspark.formats.exams.lines import Line
from ishspark.text.answer_lines import ANSWER_WORDS, only_answers, stated_answer
from ishspark.text.labels import LEADING_LETTERS, leading_label

_TITLE = re.compile(
    rf"[\W_]*(?:[\w ]{{1,30}}[-–:] *|(?:quiz|test|exam) )?"
    rf"(?:{ANSWER_WORDS}|answer sheet|mark(?:ing)? scheme|clave(?: de respuestas)?|correction)"
    r"(?: (?:to|and|for|with|&|du|des|et) [\w ]{1,40}|[与及和]解析| ?\(.{1,40}\))?"
    r"(?:\W*|\s*[:：】]\s*(Q?\d.*))",
    re.I,
)
_PLURAL = re.compile(
    r"(?i)answers|key|sheet|scheme|solutions|respuestas|réponses|corr[ie]|lösungen|gabarito|参考|ответы"
)
_ROWS = re.compile(r"\b((?:\d{1,5}\W+){3,}+)(?:[^\W\d]{2,}\W+)?((?:[A-Ha-h](?:\W+|$)){3,})")
_MOST_LISTS = 200
_FIRST_ENTRY = 12
"""Lines below its title, at most."""
_SHORTEST_UNTITLED = 6
"""Entries of a list that has no title and is not at the end."""


@dataclass
class KeyList:
    lines: Sequence[Parsed]
    answers: list[tuple[int, str]] = field(default_factory=list)
    """Each with its question's number."""


def without_key_lists(lines: Sequence[Parsed]) -> tuple[list[Parsed], list[KeyList]]:
    """The lines of the lists get their roles here."""
    titles = [
        not (x.option or x.line.text.islower())
        and len(x.line.text) < 2000
        and _TITLE.fullmatch(x.line.text)
        for x in lines
    ]
    titles = [
        title and (title[1] or x.kind != "answer" or not x.text) and title
        for x, title in zip(lines, titles, strict=True)
    ]
    counts = Counter(title[0] for title in titles if title)
    # A title that comes back this often heads the answer of one question.
    is_common = counts.total() > _MOST_LISTS
    own = {x for x, count in counts.items() if is_common or (count > 4 and not _PLURAL.search(x))}
    titles = [title and title[0] not in own and title for title in titles]
    kept: list[Parsed] = []
    lists, index = [], 0
    while index < len(lines):
        leads_in = any(x.form in ("box", "bullet") for x in lines[index + 1 : index + 2])
        title = None if leads_in and lines[index].kind == "lead_in" else titles[index]
        found = _titled(lines[index:], title[1] or "") if title else _untitled(lines, index)
        if found and kept and not any(x.is_given and x.role == roles.STEM for x in found.lines):
            lists.append(found)
            for parsed in found.lines:
                is_entry = parsed.number or only_answers(parsed.line.text)
                parsed.role = (
                    roles.KEY if is_entry or len(parsed.line.text) < 3 else roles.EXPLANATION
                )
            found.lines[0].role = roles.HEADING if title and not title[1] else roles.KEY
            index += len(found.lines)
        else:
            kept.append(lines[index])
            index += 1
    return kept, lists


def is_title(parsed: Parsed) -> bool:
    text = parsed.line.text
    return len(text) < 80 and bool(_PLURAL.search(text) and _TITLE.fullmatch(text))


def _pairs(text: str) -> list[tuple[int, str]]:
    return [(entry.number, entry.letters) for entry in only_answers(text)]


def _untitled(lines: Sequence[Parsed], start: int) -> KeyList | None:
    end, answers = start, list[tuple[int, str]]()
    if start and lines[start].number and only_answers(lines[start - 1].line.text):
        return None  # the line above was tried already
    while end < len(lines) and lines[end].line.text.lstrip("Q|( ")[:1].isdigit():
        number, pairs = lines[end].number, _pairs(lines[end].line.text)
        if not pairs and number and number.value == len(answers) + 1:
            is_led = LEADING_LETTERS.match(number.rest.text) and leading_label(number.rest.text)
            pairs = [(len(answers) + 1, number.rest.text)] * bool(is_led)
        if not pairs:
            break
        end, answers = end + 1, answers + pairs
    if len(answers) < (2 if end == len(lines) else _SHORTEST_UNTITLED):
        return None
    has_letters = any(parsed.is_listed for parsed in lines[max(start - 50, 0) : start])
    return KeyList(lines[start:end], answers) if has_letters else None


def _titled(lines: Sequence[Parsed], beside: str) -> KeyList | None:
    """The answers under a title. They end where questions with options start again."""
    firsts = (
        i for i, x in enumerate(lines[:-1]) if _has_place(x, 0) and _has_place(lines[i + 1], 1)
    )
    end = next(firsts, len(lines))
    takes_words = end == len(lines) and bool(_PLURAL.search(lines[0].line.text))
    answers, used = _pairs(beside), 1
    if beside and len(answers) < 2 and not any(_pairs(x.line.text) for x in lines[1:2]):
        return None
    lettered = len(answers)
    for index, parsed in enumerate(lines[1:end], 1):
        text = parsed.line.text
        if pairs := _pairs(text):
            answers, used, lettered = answers + pairs, index + 1, lettered + len(pairs)
            continue
        number = (
            number_in(Line(0, text.strip("| ").replace("|", ".", 1)))
            if text[:1] == "|"
            else parsed.number
        )
        if not answers and index > _FIRST_ENTRY:
            break
        if not number or number.value is None or not (number.style or len(number.rest.text) < 9):
            continue
        answer = _entry(number.rest.text, lines[index + 1 : index + 3])
        is_letter = bool(LEADING_LETTERS.match(answer))
        follows = number.value == (answers[-1][0] + 1 if answers else number.value)
        restarts = number.value == 1 and lines[index - 1].kind == "section"
        if is_letter or (takes_words and (follows or restarts) and not answer.endswith("?")):
            answers.append((number.value, answer))
            used, lettered = index + 1, lettered + is_letter
    if not lettered and end == len(lines) and (across := _in_cells(lines[1:])):
        return KeyList(lines, across)
    if not (lettered > 1 or (takes_words and answers)):
        return None
    # The last entry has an explanation too.
    while used < end and not (lines[used].line.heading or lines[used].number or lines[used].asks):
        used += 1
    return KeyList(lines[:used], answers)


def _entry(beside: str, below: Sequence[Parsed]) -> str:
    """The answer beside a number, or on the answer line just below it."""
    stated = next((x.text for x in below if x.kind == "answer" and x.text), "")
    answer = (stated_answer(beside) or beside).partition("|")[0].strip()
    is_whole = LEADING_LETTERS.match(answer) or any(parsed.number for parsed in below[:1])
    return answer if is_whole else stated or answer


def _has_place(parsed: Parsed, place: int) -> bool:
    return bool(parsed.is_listed and parsed.option and place in parsed.option.places)


def _in_cells(lines: Sequence[Parsed]) -> list[tuple[int, str]]:
    """A table, whose cells came one a line or whose rows lie across."""
    text = " ".join(parsed.line.text for parsed in lines)[:100_000]
    across = [
        (int(number), letter)
        for numbers, letters in _ROWS.findall(text)
        if len(cells := re.findall(r"\d+", numbers)) == len(keys := re.findall(r"\w", letters))
        for number, letter in zip(cells, keys, strict=True)
    ]
    return across or _pairs(re.sub(r"^\D*", "", text))
