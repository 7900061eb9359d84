"""Where the questions of a typed exam start and end.

Runs of options are found first. What lies between two runs ends one question and starts the next.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ishspark.formats.exams import signs
from ishspark.formats.exams.lines import Line, text_of
from ishspark.formats.exams.runs import Run, option_runs
from ishspark.formats.exams.signs import Number
from ishspark.formats.shapes.choices import asks

_WRAPPED_AT = 60
_WORDS = re.compile(r"[\w(]")
_CASE = re.compile(r"(?i)(?!.*\b(instructions?|answer|questions?|minutes|exam|quiz)\b).{100,}")


@dataclass
class Question:
    before: list[Line]
    """Titles, instructions or a passage."""
    stem: list[Line]
    number: Number | None = None
    run: Run | None = None
    after: list[Line] = field(default_factory=list)
    """Its answer and its explanation."""
    answer: str = ""

    @property
    def row(self) -> int:
        return (self.stem or [option.body for option in (self.run.options if self.run else ())])[
            0
        ].row

    @property
    def form(self) -> str:
        return self.run.form if self.run else ""

    @property
    def options(self) -> list[str]:
        pairs = zip(self.run.options, self.run.more, strict=True) if self.run else ()
        return [text_of([option.body, *more]) for option, more in pairs]


def find_questions(lines: Sequence[Line]) -> list[Question]:
    runs = option_runs(lines)
    starts, ends = [0, *(run.end for run in runs)], [*(run.start for run in runs), len(lines)]
    gaps = [lines[start:end] for start, end in zip(starts, ends, strict=True)]
    style = _numbering(gaps[:-1] or gaps)
    questions: list[Question] = []
    expected = 1
    for gap, run in zip(gaps, [*runs, None], strict=True):
        found = _numbered(gap, style, expected, run is not None, is_first=not questions)
        if run and not found and questions and _reviews(gap, questions[-1], style):
            questions[-1].after += lines[run.start - len(gap) : run.end]
            continue
        if run and not found:
            found = [(_stem_start(gap, is_first=not questions), None)]
        cuts = [*(index for index, _ in found), len(gap)]
        before = list(gap[: cuts[0]])
        if questions:
            questions[-1].after += before
        for (start, number), end in zip(found, cuts[1:], strict=True):
            stem = [number.rest, *gap[start + 1 : end]] if number else list(gap[start:end])
            questions.append(Question(before, stem, number))
            before, expected = [], ((number and number.value) or expected) + 1
        if run:
            questions[-1].run = run
    for question in questions:
        _wrap_last_option(question)
    return questions


def _numbering(gaps: Sequence[Sequence[Line]]) -> str | None:
    """The style of the numbers or headings that stand before most runs of options."""
    styles = ({found.style for line in gap if (found := signs.number_in(line))} for gap in gaps)
    counts = Counter(style for found in styles for style in sorted(found))
    # Of two styles, the less plain one numbers the questions.
    best = max(
        counts,
        key=lambda style: (counts[style], style.startswith("word"), "1" in style[:2], style[-1]),
        default=None,
    )
    return best if best and 2 * counts[best] >= len(gaps) else None


def _numbered(
    gap: Sequence[Line], style: str | None, expected: int, has_run: bool, is_first: bool
) -> list[tuple[int, Number | None]]:
    """The questions that start in a gap. A list inside a stem or an explanation starts none."""
    numbers = [(i, each) for i, line in enumerate(gap) if (each := signs.number_in(line))]
    own = [(index, number) for index, number in numbers if number.style == style]
    if style and style.startswith("heading"):
        last = own[-1][0] if own and has_run else -1
        return [(i, n) for i, n in own if i == last or n.rest.text.endswith(("?", "？"))]
    if style and style.startswith("word"):
        # `Question 3` may be followed by `Question: Why…`.
        return [
            (i, n)
            for (i, n), (h, _) in zip(own, [(-2, None), *own], strict=False)
            if n.value or i > h + 1
        ]
    own = own or [(i, n) for i, n in numbers if style and n.value == expected]
    found: list[tuple[int, Number | None]] = []
    lists: list[list[tuple[int, Number]]] = []
    for place, (index, number) in enumerate(own):
        if number.value == 1 and any(map(signs.starts_section, gap[max(index - 2, 0) : index])):
            expected, lists = 1, []
        counts_on = (
            bool(lists) and number.value == len(lists[-1]) + 1 and lists[-1][0][1].value == 1
        )
        comes_again = any(later.value == expected for _, later in own[place + 1 : place + 50])
        explains = counts_on and _is_explained(gap, lists[-1]) and not gap[index].after_gap
        is_listed = counts_on and (found or comes_again or not has_run)
        if (
            number.value == expected
            and not is_listed
            and not (explains and not asks(number.rest.text))
        ):
            found.append((index, number))
            lists, expected = [], expected + 1
        elif counts_on:
            lists[-1].append((index, number))
        elif is_first and not found and (number.value or 0) > 1:
            found, expected = [(index, number)], (number.value or 0) + 1
        else:
            lists.append([(index, number)])
    if not has_run:
        return found
    alone = next((each[0] for each in reversed(lists) if len(each) == 1), None)
    # The numbering skips or starts again, as it does after numbered instructions.
    if alone and (not found or alone[1].value == 1 or gap[alone[0]].after_gap):
        return [*([] if is_first and alone[1].value == 1 else found), alone]
    return found or list(lists[-1] if lists and not _is_explained(gap, lists[-1]) else [])


def _is_explained(gap: Sequence[Line], listed: Sequence[tuple[int, Number]]) -> bool:
    return bool(listed[0][0]) and signs.explains(gap[listed[0][0] - 1])


def _reviews(gap: Sequence[Line], last: Question, style: str | None) -> bool:
    """Whether a list is an explanation's, going through the options once more."""
    if not gap:
        return True
    if style and any(map(signs.ends, [*last.after, *gap])):
        return not gap[-1].text.endswith(("?", "？"))
    return signs.ends(gap[-1]) and gap[-1].text[0] != "^" and not signs.leads_in(gap[-1])


def _stem_start(gap: Sequence[Line], is_first: bool) -> int:
    """Where a question without a number starts."""
    ends = [i for i, line in enumerate(gap[:-1]) if signs.ends(line) or line.heading]
    ends = [i for i in ends if not (i and gap[i - 1].text.startswith("Assertion"))]
    start = ends[-1] + 1 if ends else 0
    paragraphs = [i for i in range(start, len(gap)) if gap[i].after_gap and not gap[i].is_code]
    if not is_first and not (ends and signs.explains(gap[ends[-1]])):
        return (
            paragraphs[0] if paragraphs else start + (len(gap[start].text) == 1 < len(gap[start:]))
        )
    # Below a title or an explanation, a stem starts with its question or with a long case.
    starts = (paragraphs and [start] * is_first + paragraphs) or list(range(start, len(gap))) or [0]
    if not asks(gap[-1].text) and (asking := [i for i in starts if asks(gap[i].text)]):
        return asking[-1]
    while is_first and starts[1:] and _CASE.fullmatch(gap[starts[-2]].text):
        starts.pop()
    return starts[-1]


def _wrap_last_option(question: Question) -> None:
    """Lines right below the last option are its own if they read so, or an answer follows them."""
    if not (run := question.run) or run.form == "plain":
        return
    after, previous = question.after, run.options[-1].body
    is_answered = any(signs.answer_in(line) for line in after[1:4])
    while after and not signs.ends(line := after[0]) and not line.heading:
        is_due = not previous.text and not previous.media and not run.more[-1]
        is_code = line.is_code and (previous.is_code or any(run.more))
        is_cut = len(previous.text) > _WRAPPED_AT and previous.text[-1].isalnum()
        reads_on = is_cut or line.text[:1].islower() or (is_answered and _WORDS.match(line.text))
        if not (is_due or is_code or (reads_on and not line.after_gap and len(line.text) > 1)):
            break
        run.more[-1].append(previous := after.pop(0))
