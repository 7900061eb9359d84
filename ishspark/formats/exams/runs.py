"""The runs of options in a typed exam."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ishspark.formats.exams import signs
from ishspark.formats.exams.lines import PLAIN, Line
from ishspark.formats.exams.signs import LETTERED, Option
from ishspark.formats.shapes.choices import asks

_LONGEST_OPTION = 40
"""In lines."""
_TRUE, _FALSE = (re.compile(rf"(?i)(?:{word}\. +(.+)|{word})") for word in ("true", "false"))
_LISTED = re.compile(r"(?i)(?:options|choices|opciones|opções|optionen|选项) ?[:：] *(.*[|;,].*)")


@dataclass
class Run:
    start: int
    end: int
    options: list[Option]
    more: list[list[Line]]
    """For each option, the lines below its first."""

    @property
    def form(self) -> str:
        return self.options[0].form


def option_runs(lines: Sequence[Line]) -> list[Run]:
    """Options in the form that the exam mostly has. Other lists are parts of its stems."""
    dotted = sum(bool(re.match(r"\W*[Bb][.)]", line.text)) for line in lines)
    bare = sum(line.text.startswith("B ") for line in lines) > dotted
    options = [signs.option_in(line, bare) for line in lines]
    upper, lower, boxes = (list(_runs(lines, options, form)) for form in (*LETTERED, "box"))
    runs = _last_of_each(lines, upper + lower) + boxes
    lists = [_last_of_each(lines, list(_runs(lines, options, f))) for f in ("bullet", "number")]
    kept: list[Run] = []
    for run in sorted([*(runs or max(lists, key=len)), *_unlabelled(lines)], key=lambda r: r.start):
        kept += [run] * (not kept or run.start >= kept[-1].end)
    return kept


def with_letters(lines: Sequence[Line]) -> list[Line]:
    """Letters for options that have none, where every question has as many lines and then its key.

    The key repeats an option or gives its letter or number, so such lines can be nothing else.
    """
    asked = [index for index, line in enumerate(lines) if line.text.endswith(("?", "？"))]
    sizes = Counter(b - a - 1 for a, b in pairwise([*asked, len(lines)]))
    size = max(sizes, key=sizes.__getitem__, default=0)
    blocks = [[line.text for line in lines[index + 1 : index + 1 + size]] for index in asked]
    if (
        len(asked) < 3
        or not 3 <= size <= 7
        or any(signs.option_in(lines[i + 1]) for i in asked[:-1])
    ):
        return list(lines)
    letters, numbers = list("ABCDEF"[: size - 1]), list("123456"[: size - 1])
    # Numbers count from 1 only if one of them is the last option's.
    numbers *= any(block[-1:] == numbers[-1:] for block in blocks)
    lettered, keyed = list(lines), 0
    for index, (*options, key) in ((i, b) for i, b in zip(asked, blocks, strict=True) if b):
        names = next((each for each in (letters, numbers, options) if key in each), None)
        if names and len(options) == size - 1 and (names is options or key not in options):
            keyed += 1
            texts = [
                *map("{}. {}".format, letters, options),
                f"Answer: {letters[names.index(key)]}",
            ]
            lettered[index] = replace(lines[index], text=f"Q: {lines[index].text}", marks=())
            for at, text in enumerate(texts, index + 1):
                lettered[at] = Line(lines[at].row, text)
    return lettered if 5 * keyed >= 4 * len(asked) else list(lines)


def _unlabelled(lines: Sequence[Line]) -> Iterator[Run]:
    """True above False, and options that are listed on one line."""
    for index, line in enumerate(lines[1:], 1):
        following = lines[index + 1].text if index + 1 < len(lines) else ""
        if line.is_code:
            continue
        if (true := _TRUE.fullmatch(line.text)) and (false := _FALSE.fullmatch(following)):
            texts, end = [true[1] or true[0], false[1] or false[0]], index + 2
        elif listed := _LISTED.fullmatch(line.text):
            mark = next(mark for mark in ("|", ";", '",', ",") if mark in listed[1])
            texts, end = [text.strip('"[] ') for text in listed[1].split(mark)], index + 1
        else:
            continue
        options = [Option("plain", -1, Line(line.row, text), PLAIN) for text in texts]
        yield Run(index, end, options, [[] for _ in texts])


def _last_of_each(lines: Sequence[Line], runs: list[Run]) -> list[Run]:
    """A list that runs straight on into the options, as `a. … b. … A. a only`, is stem."""
    runs.sort(key=lambda run: run.start)
    kept = []
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        between = lines[run.end : following.start] if following else []
        is_apart = any(signs.ends(line) or signs.number_in(line) for line in between)
        if following and not is_apart and not any("ticked" in o.marks for o in run.options):
            is_numbered = any(map(signs.number_in, lines[max(run.start - 2, 0) : run.start]))
            if following.form != run.form:
                if is_numbered or not any(line.after_gap for line in between):
                    continue
            elif is_numbered and between:
                continue
        kept.append(run)
    return kept


def _runs(lines: Sequence[Line], options: Sequence[Option | None], form: str) -> Iterator[Run]:
    runs: list[Run] = []
    run = None
    is_counted = form not in ("box", "bullet")
    for index, (line, option) in enumerate(zip(lines, options, strict=True)):
        if option and option.form == form and signs.answer_in(line) is None:
            is_next = run and (not is_counted or option.place == len(run.options))
            if run and is_next and _continues(between := lines[run.end : index], form):
                run.more[-1] += between
                run.options.append(option)
                run.more.append([])
                run.end = index + 1
            elif index and (not is_counted or option.place == 0):
                runs.append(run := Run(index, index + 1, [option], [[]]))
            else:
                run = None
        elif run and (signs.ends(line) or line.heading or index - run.end > _LONGEST_OPTION):
            run = None
    return (run for run in runs if len(run.options) > 1)


def _continues(between: Sequence[Line], form: str) -> bool:
    """Whether the lines between two options can be the rest of the first."""
    prose = [line for line in between if not line.is_code and line.text]
    if form in LETTERED:
        return not any(line.after_gap and signs.number_in(line) for line in prose)
    is_new = (line.after_gap or asks(line.text) or signs.number_in(line) for line in prose)
    return not prose or (form == "box" and not any(is_new))
