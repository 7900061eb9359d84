"""What the document's own order says of the lines between its numbers and letters.

A line between options B and C is a part of B, whatever it looks like. One between question 7 and
its option A is a part of the stem, if question 8 comes next.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise, takewhile
from typing import Any

from ishspark.formats.exams.cues import LETTERED, Number, Parsed

_LONGEST_PART = 80
"""Lines of a stem, an option or a listing."""
_OFFERS = ("would you like", "do you want", "want me to", "shall i ", "should i ", "let me know")


def add_frames(lines: Sequence[Parsed]) -> None:
    _mark_numbered_listings(lines)
    _mark_blocks(lines)
    _fill_in_numbers(lines)
    _mark_refrains(lines)
    _frame_options(lines)
    _frame_stems(lines)
    _mark_lone_bullets(lines)
    _mark_look_of_stems(lines)
    _mark_closing_offer(lines)


def _set(lines: Iterable[Parsed], **cues: Any) -> None:
    for parsed in lines:
        parsed.cue = parsed.cue._replace(**cues)


def _is_lettered(parsed: Parsed, place: int | None = None) -> bool:
    return parsed.cue.form in LETTERED and (place is None or place in parsed.cue.places)


def _is_landmark(parsed: Parsed) -> bool:
    cue = parsed.cue
    return bool(cue.number) or cue.form in LETTERED or cue.kind in ("answer", "explanation")


def _as_code(lines: Sequence[Parsed]) -> None:
    for parsed in lines:
        parsed.number = parsed.option = None
    _set(lines, kind="code", number="", form="", places=(), asks=0, key="", has_colon=False)


def _block_length(lines: Sequence[Parsed]) -> int:
    """The lines up to the last at which braces, opened on an earlier one, are all closed."""
    depth = length = 0
    for index, parsed in enumerate(lines, 1):
        was_open, text = depth > 0, parsed.line.text
        depth += text.count("{") - text.count("}")
        length = index if was_open and not depth else length
    return length


def _mark_numbered_listings(lines: Sequence[Parsed]) -> None:
    """A program whose lines are numbered."""

    def offset(index: int) -> int | None:
        number = lines[index].number
        is_counted = number and number.value is not None and lines[index].cue.asks < 2
        return (number.value or 0) - index if number and is_counted else None

    for step, indexes in groupby(range(len(lines)), offset):
        run = [lines[index] for index in indexes] if step is not None else []
        if len(run) > 2:
            _as_code(run[: _block_length(run)])


def _mark_blocks(lines: Sequence[Parsed]) -> None:
    """Code without a fence, from a brace to its match."""
    for index, parsed in enumerate(lines):
        if parsed.line.text.endswith("{") and parsed.cue.kind == "text":
            run = takewhile(
                lambda x: not _is_landmark(x) and x.cue.asks < 2,
                lines[index : index + _LONGEST_PART],
            )
            depth, block = 0, []
            for each in run:
                block.append(each)
                depth += each.line.text.count("{") - each.line.text.count("}")
                if depth <= 0:
                    _as_code(block)
                    break


def _fill_in_numbers(lines: Sequence[Parsed]) -> None:
    """The next number counts without its stop, if it stands between two sets of options."""
    last, has_options = None, False
    for index, parsed in enumerate(lines):
        text = parsed.line.text
        if last and has_options and not parsed.number and parsed.cue.kind == "text":
            digits = str((last.value or 0) + 1)
            rest = text.removeprefix(digits)
            is_next = rest != text and (rest[:1] in ("", " ") or rest[:2].istitle())
            below = lines[index + 1 : index + _LONGEST_PART] if is_next else ()
            if (first := next(filter(_is_landmark, below), None)) and _is_lettered(first, 0):
                body = parsed.line.part(len(digits))
                parsed.number = Number(last.style, int(digits), body)
                _set(
                    [parsed], number=last.style, key="", shape=parsed.cue.shape if rest else "empty"
                )
        if parsed.number and parsed.number.value:
            last, has_options = parsed.number, False
        has_options |= _is_lettered(parsed, 1)


def _mark_refrains(lines: Sequence[Parsed]) -> None:
    """The same words below the options of several questions, such as a web page's buttons."""
    below = [
        parsed
        for above, parsed, after in zip(lines, lines[1:], lines[2:], strict=False)
        if _is_lettered(above)
        and not (_is_lettered(above, 0) or above.cue.has_colon or above.cue.shape == "empty")
        and not (parsed.option or _is_lettered(after))
    ]
    counts = Counter(parsed.line.text for parsed in below)
    for parsed in below:
        cue = parsed.cue
        is_plain = (
            cue.kind == "text" and cue.shape != "code" and not (cue.key or cue.asks or cue.number)
        )
        if is_plain and counts[parsed.line.text] > 2 and parsed.line.text[:1].isupper():
            _set([parsed], kind="label")


def _frame_options(lines: Sequence[Parsed]) -> None:
    """The last option goes on below its first line if all the others do."""
    marks = [index for index, parsed in enumerate(lines) if _is_landmark(parsed)]
    lengths: list[int] = []
    for start, end in pairwise([*marks, len(lines)]):
        own, between = lines[start], lines[start + 1 : end]
        if not (between or any(lengths)):  # most options, and all that matters is that one is short
            lengths = [0] * _is_lettered(own)
            continue
        if not _is_lettered(own) or _is_lettered(own, 0):
            lengths = []
        if not _is_lettered(own):
            continue
        is_followed = end < len(lines) and lines[end].cue.form == own.cue.form
        if is_followed and _is_lettered(lines[end], own.cue.places[0] + 1):
            lengths.append(len(between))
        elif any(lengths) and (all(lengths) or own.cue.has_colon):
            close = list(takewhile(lambda x: not x.line.after_gap, between))
            code = takewhile(lambda x: x.cue.shape == "code", close[max(lengths) :])
            between = [*close[: max(lengths)], *code]
        else:
            continue
        if between and not any(x.cue.asks == 2 or x.cue.heading for x in between):
            _set((x for x in between if x.cue.key in ("", "repeat")), within="option", key="")


def _frame_stems(lines: Sequence[Parsed]) -> None:
    marks = [(index, parsed) for index, parsed in enumerate(lines) if _is_landmark(parsed)]
    numbered = [(place, x.number) for place, (_, x) in enumerate(marks) if x.number]
    for (place, own), (following, after) in pairwise(numbered):
        if own.value is None or (after.style, after.value) != (own.style, own.value + 1):
            continue
        if following > place + 2:
            (start, _), (end, first), (_, second) = marks[place : place + 3]
            if _is_lettered(first, 0) and _is_lettered(second, 1):
                _set(lines[start + 1 : end], within="stem")


def _mark_lone_bullets(lines: Sequence[Parsed]) -> None:
    """One bullet between two questions is no list of options."""
    for above, parsed, below in zip(lines, lines[1:], [*lines[2:], None], strict=False):
        is_alone = above.number and (below is None or below.number)
        if is_alone and parsed.option and parsed.option.form == "bullet":
            parsed.option = None
            _set([parsed], form="")


def _mark_look_of_stems(lines: Sequence[Parsed]) -> None:
    """Where options have no labels, stems may be set apart by their type, such as bold."""
    asking = [parsed for parsed in lines if parsed.cue.asks == 2]
    unlabelled = sum(
        x.cue.asks == 2 and not any(y.option or y.cue.kind != "text" for y in lines[at : at + 2])
        for at, x in enumerate(lines, 1)
    )
    is_numbered = 2 * sum(bool(parsed.number) for parsed in asking) > len(asking)
    if unlabelled < max(3, len(asking) / (2 if is_numbered else 20)):
        return
    counts = Counter(mark for parsed in asking for mark in parsed.line.mostly())
    for mark in sorted(mark for mark, count in counts.items() if count >= 0.8 * len(asking)):
        has = [mark in parsed.line.mostly() for parsed in lines]
        if sum(has) < 0.4 * len(lines):
            for parsed, does in zip(lines, has, strict=True):
                _set([parsed], look="stem" if does else "other")
            return


def _mark_closing_offer(lines: Sequence[Parsed]) -> None:
    """A chat assistant ends its questions with one of its own."""
    for parsed in reversed(lines):
        if _is_landmark(parsed) or parsed.cue.form not in ("", "loose"):
            return
        if any(words in parsed.line.text.lower() for words in _OFFERS):
            _set([parsed], kind="remark", asks=0, shape="instruction")
