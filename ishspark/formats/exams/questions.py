"""The questions that the roles of a typed exam's lines make."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ishspark.formats.exams import roles
from ishspark.formats.exams.cues import ASKING_WORDS, LETTERED, Option, Parsed, marked
from ishspark.formats.exams.lines import Line, text_of
from ishspark.formats.exams.roles import Choice

_ANNOUNCES = re.compile(
    r"(?i)^\W*((reading )?passage|read the (following )?(passage|text|extract|case|story|para)|"
    r"case study|scenario|阅读|材料|lea el|leia o|lisez)|"
    r"questions \d.{0,12} (refer|relate|are based)|following .{0,30}questions \d"
)
_RANGE = re.compile(
    r"(?i)(?:questions|items|preguntas|回答第?)\s*(\d{1,5})\s*(?:[-–~—]|to|and)\s*(\d{1,5})"
)
_SHORTEST_PASSAGE = 100
_FEWEST_CHOICES = 10


@dataclass
class Question:
    start: Parsed
    stem: list[Line]
    before: list[Parsed]
    """The lines since the last question that belong to none."""
    form: str = ""
    options: list[Option] = field(default_factory=list)
    more: list[list[Line]] = field(default_factory=list)
    """For each option, the lines below its first."""
    own: list[Parsed] = field(default_factory=list)
    """All its lines."""
    passage: list[Line] = field(default_factory=list)
    answer: str = ""
    """As it is written."""
    keys: list[int] = field(default_factory=list)

    @property
    def number(self) -> int | None:
        return self.start.number and self.start.number.value

    @property
    def texts(self) -> list[str]:
        return [text_of([o.body, *more]) for o, more in zip(self.options, self.more, strict=True)]

    def lines(self, *of: str) -> list[Parsed]:
        return [parsed for parsed in self.own if parsed.role in of]


def questions_of(lines: Sequence[Parsed], choices: Sequence[Choice]) -> list[Question]:
    """Each line gets its role."""
    questions: list[Question] = []
    outside: list[Parsed] = []
    for parsed, (role, form) in zip(lines, choices, strict=True):
        parsed.role, line = role, parsed.line
        if role == roles.STEM:
            questions.append(
                Question(parsed, [parsed.number.rest if parsed.number else line], outside)
            )
            outside = []
        elif role in (roles.HEADING, roles.UNUSED, roles.PASSAGE) or not questions:
            parsed.role = (
                role if role in (roles.HEADING, roles.PASSAGE, roles.LABEL) else roles.UNUSED
            )
            outside.append(parsed)
            continue
        question = questions[-1]
        question.own.append(parsed)
        question.form = question.form or form
        if role == roles.OPTION:
            labelled = parsed.option if form != "plain" else None
            question.options.append(labelled or marked(Option(form, (), line)))
            question.more.append([])
        elif role == roles.MORE_OPTION and question.more:
            question.more[-1].append(line)
        elif role in (roles.MORE_STEM, roles.MORE_OPTION):
            parsed.role = roles.MORE_STEM
            is_label = (
                parsed.number and parsed.cue.number == "word alone" and not text_of(question.stem)
            )
            question.stem.append(parsed.number.rest if parsed.number and is_label else line)
    return questions


def keep_parts_in_stems(questions: Sequence[Question]) -> None:
    """A list without a key is a part of its stem if its entries are tasks, as in `a) Explain…`.

    So are bullets and numbers below a task, in an exam whose options are lettered.
    """
    forms = Counter(question.form for question in questions)
    is_lettered = sum(forms[form] for form in LETTERED) >= len(questions) / 2
    for index, question in enumerate(questions):
        if question.keys or not question.options or question.start.is_given:
            continue
        ends = question.stem[-1].text.endswith("?")
        tasks = sum(bool(ASKING_WORDS.match(text)) or text.endswith("?") for text in question.texts)
        alike = [other.form for other in questions[max(index - 1, 0) : index + 2]].count(
            question.form
        )
        is_list = (
            is_lettered and alike == 1 and question.form in ("bullet", "number", "roman", "plain")
        )
        if not ends and (is_list or (tasks == len(question.options) and not question.answer)):
            for parsed in question.lines(roles.OPTION, roles.MORE_OPTION):
                parsed.role = roles.MORE_STEM
                question.stem.append(parsed.line)
            question.form, question.options, question.more = "", [], []


def without_notes(questions: Sequence[Question]) -> list[Question]:
    """In an exam of choice questions, text apart from them that asks nothing is a note.

    Such are a table of contents and a glossary.
    """
    choices = [question for question in questions if question.options]
    if len(choices) < max(_FEWEST_CHOICES, 0.8 * len(questions)):
        return list(questions)
    is_numbered = all(question.start.number for question in choices[1:])
    kept: list[Question] = []
    outside: list[Parsed] = []
    for question in questions:
        question.before = outside + question.before
        above = (kept[-1].own[-1:] if kept else []) + question.before
        is_apart = question.start.cue.heading or any(
            x.cue.kind == "rule" or x.role in (roles.HEADING, roles.UNUSED) for x in above
        )
        is_last = question.start.line.row > choices[-1].start.line.row
        is_preface = (
            is_numbered
            and not kept
            and choices[-1].form in LETTERED
            and question.start.cue.has_colon
        )
        lines = [parsed for parsed in question.own if parsed.role != roles.LABEL]
        is_text = is_apart and all(x.role in (roles.STEM, roles.MORE_STEM) for x in lines)
        if (is_preface or (is_text and (is_numbered or is_last))) and _is_note(lines):
            for parsed in lines:
                parsed.role, parsed.cue = roles.UNUSED, parsed.cue._replace(kind="remark")
            outside = question.before + question.own
        else:
            kept.append(question)
            outside = []
    return kept


def _is_note(lines: Sequence[Parsed]) -> bool:
    return len(lines) > 2 and not any(
        x.is_given
        or x.number
        or x.line.media
        or x.cue.form in (*LETTERED, "box")
        or (x.cue.kind == "answer" and x.answer)
        or (x.cue.asks and not x.cue.has_colon)
        or ASKING_WORDS.match(x.line.text)
        for x in lines
    )


def add_passages(questions: Sequence[Question]) -> None:
    """Text that is announced as a passage, for the questions that it names or until the next."""
    passage: list[Line] = []
    last, trailing = None, list[Parsed]()
    for question in questions:
        before = [x for x in trailing + question.before if x.role != roles.LABEL]
        start = next((i for i, x in enumerate(before) if _announces(x)), None)
        if start is not None:
            named = _RANGE.search(" ".join(x.line.text for x in before[start : start + 2]))
            own = before[start + (len(before[start].line.text) < 120) :]
            if sum(len(x.line.text) for x in own) >= _SHORTEST_PASSAGE:
                before[start].role = roles.HEADING
                for parsed in own:
                    parsed.role = roles.PASSAGE
            last = named and int(named[2])
        if text := [x.line for x in before if x.role == roles.PASSAGE]:
            passage, last = text, last if start is not None else None
        elif any(x.role == roles.HEADING for x in before) or start is not None:
            passage = []
        if last and (question.number or 0) > last:
            passage = []
        question.passage, trailing = passage, question.lines(roles.EXPLANATION)


def _announces(parsed: Parsed) -> bool:
    return not parsed.is_given and bool(_ANNOUNCES.search(parsed.line.text[:150]))
