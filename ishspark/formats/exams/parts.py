"""Options and answers that share a line, each put on its own."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ishspark.formats.exams.cues import BULLETS, kind_of, number_in, option_in
from ishspark.formats.exams.lines import Line
from ishspark.text.answer_lines import only_answers, stated_answer
from ishspark.text.labels import Label, find_labels, label_run

_PART_AT_END = re.compile(
    r"(?<=[\s:：])(?:(?:(?:Correct )?(?:Answer|ANSWER|[Aa]ns)|(?:正确)?答案) ?[:：] ?\S|"
    r"(?:→|->|=>) ?(?i:true|false)\W?$|Question \d+:)"
)
_LOOSE_LABEL = re.compile(r"(?:^|\s\s|\t|\u3000|(?<=[一-鿿\d])\s)([A-H])(?=( [-–] )|[\s一-鿿])")
_AFTER_ANSWER = re.compile(r"Answer: [A-H] (?=\d+\. [A-Z])|我的答案.*?(?=正确答案)")
_LISTED = re.compile(r"(?i)(?:options|choices|opciones|opções|optionen|选项) ?[:：] *(?=\S)")


def one_part_a_line(lines: Sequence[Line], is_one_item: bool = False) -> Iterator[Line]:
    labelled = _in_letter_order([(line, _letters(line)) for line in lines])
    places = [*(_leading_place(*each) for each in labelled), -1]
    for index, (line, labels) in enumerate(labelled):
        own, following = places[index : index + 2]
        is_alone = len(labels) < 2 - (own < 0 < following) and not _PART_AT_END.search(line.text)
        if not line.is_code and (starts := _numbered_parts(line)):
            yield from line.split(starts)
            continue
        is_whole = line.is_code or (is_alone and not _LISTED.match(line.text))
        if is_whole or (own < 0 and _is_about_key(line)):
            yield line
        else:
            yield from _parts(line, own, following, is_one_item)


def _numbered_parts(line: Line) -> list[int]:
    """`1) Oslo 2) Rome 3) Lima`, or `A Oslo  B Rome  C Lima`, but no list of answers."""
    if found := _AFTER_ANSWER.match(line.text):
        return [found.end()]
    if loose := _loose_run(line.text):
        return loose
    labels = list(find_labels(line.text)) if line.text.startswith(("1)", "(1)", "1.")) else []
    is_run = len(labels) > 2 and [x.name for x in labels] == [
        str(n + 1) for n in range(len(labels))
    ]
    return [x.start for x in labels[1:]] if is_run and not only_answers(line.text) else []


def _loose_run(text: str) -> list[int]:
    """Letters without stops count from A and are three or more, unless dashes follow them."""
    if not (first := _LOOSE_LABEL.match(text)):
        return []
    run = [first]
    for found in _LOOSE_LABEL.finditer(text, first.end() + 1):
        run += [found] * (ord(found[1]) == ord(run[-1][1]) + 1)
    is_run = all(found[2] for found in run) or (first[1] == "A" and len(run) > 2)
    return [found.start(1) for found in run[1:]] * is_run


def _is_about_key(line: Line) -> bool:
    return stated_answer(line.text) is not None or kind_of(line) == "explanation"


def _letters(line: Line) -> list[Label]:
    found = () if line.is_code else find_labels(line.text)
    return [label for label in found if label.name.isalpha()]


def _leading_place(line: Line, labels: Sequence[Label]) -> int:
    return (
        labels[0].place
        if labels and not line.text[: labels[0].start].strip(f"-*+ \t{BULLETS}")
        else -1
    )


def _parts(line: Line, own: int, following: int, is_one_item: bool) -> list[Line]:
    labels, listed = label_run(line.text, max(own, 0)), _LISTED.match(line.text)
    if not labels and own < 0 and following == 1:
        labels = [label for label in _letters(line) if not label.place][-1:]
    if listed and not labels:
        return _unlabelled(line, line.text[listed.end() :])
    before = line.text[: labels[0].start].rstrip() if labels else ""
    asks = is_one_item or before.endswith(tuple("?？:：)）_")) or number_in(line)
    is_choice = len(labels) > 2 or (before.endswith("?") and len(line.text) - len(before) < 30)
    has_options = own >= 0 or following == len(labels) or (asks and (is_one_item or is_choice))
    # `A. Vitamin B. Not C` is one option if B follows, and a stem may list `(a) … (b) …`.
    if following == own + 1 or not has_options:
        labels = []
    labels = labels[:1] + [b for a, b in pairwise(labels) if not _is_initial(line.text, a, b)]
    starts = [label.start - (line.text[label.start - 1] == "*") for label in labels[own >= 0 :]]
    answer = _PART_AT_END.search(line.text)
    is_option = own >= 0 or ((option := option_in(line)) and option.form != "number")
    is_arrow = answer and not answer[0][0].isalpha()
    if (
        answer
        and not (is_arrow and is_option)
        and (own >= 0 or asks or "?" in line.text[: answer.start()])
    ):
        starts = [*(at for at in starts if at < answer.start()), answer.start()]
    return line.split(starts)


def _is_initial(text: str, before: Label, label: Label) -> bool:
    """As the E of `D. E.M. Forster` is."""
    is_joined = text[label.end - 1] != " " and text[label.end :][:1].isalnum()
    return is_joined and before.end == label.start


def _unlabelled(line: Line, listed: str) -> list[Line]:
    """`Options: Oslo | Rome`."""
    if not (mark := next((mark for mark in ("|", ";", '",', ",") if mark in listed), None)):
        return [line]
    return [Line(line.row, "[ ] " + text.strip('"[] ')) for text in listed.split(mark)]


def _in_letter_order(lines: Sequence[tuple[Line, list[Label]]]) -> list[tuple[Line, list[Label]]]:
    """Options that are set in two columns, A beside C and B beside D."""
    ordered = []
    for is_option, run in groupby(lines, lambda each: _leading_place(*each) >= 0):
        group = list(run)
        places = [label.place for _, labels in group for label in labels] if is_option else []
        if places != sorted(places) == list(range(len(places))) and places[1] > 1:
            parts = [
                (part, [label._replace(start=0)])
                for line, labels in group
                for part, label in zip(
                    line.split([x.start for x in labels[1:]]), labels, strict=True
                )
            ]
            group = sorted(parts, key=lambda part: part[1][0].place)
        ordered += group
    return ordered
