"""The cues of a typed exam's lines, with what only the other lines can show."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ishspark.formats.exams.cues import (
    KEY_ALONE,
    LETTERED,
    QUESTION_MARKS,
    Cue,
    Number,
    Option,
    Parsed,
    asks,
    kind_of,
    marked,
    number_in,
    option_in,
    shape_of,
    unlabelled_key,
)
from ishspark.formats.exams.frames import add_frames
from ishspark.formats.exams.lines import Line
from ishspark.text.answer_lines import stated_answer
from ishspark.text.labels import ROMANS

_UNPUNCTUATED_NUMBER = re.compile(r"(\d{1,5})\s+(?=\D.{9})")
_COUNTED = re.compile(r"(?i)(?:[-*•] )?(?:\(?([ivx]{1,4})[.)]|(?:option|choice) ?(\d?)[.:)])\s*")
_FIELD = re.compile(
    r"(?i)(?!assert|statem|reason|contex|passag|scenar|case|given)"
    r"(?:[\w -]{2,30}:|\w+(?:-\w+){2,}$)"
)


def parse(lines: Sequence[Line]) -> list[Parsed]:
    numbers, options = list(map(number_in, lines)), list(map(option_in, lines))
    _add_unpunctuated_numbers(lines, numbers)
    _add_keys_above(lines, numbers, options)
    _add_signed_options(lines, options)
    _add_counted_options(lines, options)
    _drop_numbers_of_answers(lines, numbers)
    recurring = _recurring(lines)
    parsed: list[Parsed] = []
    seen: set[str] = set()
    for index, (line, number, option) in enumerate(zip(lines, numbers, options, strict=True)):
        option = None if number and number.style.startswith("word") else option
        is_lettered = option is not None and option.form in LETTERED
        kind = "text" if is_lettered else kind_of(line)
        body = number.rest if number else option.body if option and option.form != "loose" else line
        text, key = body.text, ""
        asking = 0 if line.is_code else asks(text)
        above = parsed[-1] if parsed else None
        if _starts_anew(above, number, option, asking, text in seen):
            seen.clear()
        answer = None if is_lettered or line.is_code else stated_answer(line.text)
        if answer is not None:
            text = answer = answer if answer.strip("_. ") else ""
            kind = kind if kind == "lead_in" else "answer"
            key = "repeat" if answer in seen else "label" * bool(KEY_ALONE.fullmatch(answer))
        elif kind == "text" and not number:
            key, answer = unlabelled_key(line, text in seen)
            if not (key or option) and _field(text) in recurring:
                kind = "recurring"
        seen.add(text)
        cue = Cue(
            kind,
            number.style if number else "",
            option.form if option else "",
            option.places if option else (),
            line.heading,
            asking,
            shape_of(text, "" if line.after_gap else lines[index - 1].text)
            if text or body.media
            else "empty",
            key,
            line.after_gap,
            text.endswith((":", "：")) and not line.is_code,
        )
        parsed.append(Parsed(line, cue, number, option, line.text if answer is None else answer))
    add_frames(parsed)
    return parsed


def _starts_anew(
    above: Parsed | None, number: Number | None, option: Option | None, asking: int, is_repeat: bool
) -> bool:
    """Whether a question or its options start here, so that no earlier option can be repeated."""
    if not (above and option):
        return bool(number) or asking == 2
    is_key = is_repeat and above.cue.kind == "answer" and not above.answer
    if option.places < (1,) and option.form != above.cue.form and not is_key:
        return True
    # A number that does not count on from the line above is rather a question's.
    counts_on = number and above.number and number.value == (above.number.value or 0) + 1
    return bool(number and not counts_on and (asking or not is_repeat))


def _field(text: str) -> str:
    """The name of a short line such as `Facility: 64`, or all of one such as `End-of-Item`."""
    found = len(text) < 80 and not text.endswith((".", ":", *QUESTION_MARKS)) and _FIELD.match(text)
    return found[0] if found else ""


def _recurring(lines: Sequence[Line]) -> set[str]:
    counts = Counter(_field(line.text) for line in lines)
    return {name for name, count in counts.items() if name and count >= max(3, len(lines) / 40)}


def _add_unpunctuated_numbers(lines: Sequence[Line], numbers: list[Number | None]) -> None:
    """`12 Which…` has a number where the next such line, some way off, has 13."""
    found = [
        (index, match)
        for index, line in enumerate(lines)
        if not (numbers[index] or line.is_code) and (match := _UNPUNCTUATED_NUMBER.match(line.text))
    ]
    counting = [
        pair
        for pair in pairwise(found)
        if int(pair[1][1][1]) == int(pair[0][1][1]) + 1 and pair[1][0] > pair[0][0] + 1
    ]
    for index, match in (each for pair in counting for each in pair if len(counting) > 1):
        numbers[index] = Number("1", int(match[1]), lines[index].part(match.end()))


def _add_keys_above(
    lines: Sequence[Line], numbers: list[Number | None], options: Sequence[Option | None]
) -> None:
    """Letters alone head their questions if one stands before all options, and none after."""
    alone = [i for i, x in enumerate(lines) if len(x.text) == 1 and x.text.upper() in "ABCDEFGH"]
    lettered = [i for i, option in enumerate(options) if option and option.form in LETTERED]
    if len(alone) > 1 and lettered and alone[0] < lettered[0] and alone[-1] < lettered[-1]:
        for index in alone:
            numbers[index] = Number("word key", None, lines[index].part(1), lines[index].text)


def _add_counted_options(lines: Sequence[Line], options: list[Option | None]) -> None:
    """`Option 2:`, and Roman numerals. Below `H.`, `I.` is a letter."""
    for index, line in enumerate(lines):
        if not line.is_code and (found := _COUNTED.match(line.text)):
            above, numeral = options[index - 1], (found[1] or "").lower()
            if found[2] == "":
                options[index] = marked(Option("box", (), line.part(found.end())))
            elif found[2] or (numeral in ROMANS and not (above and above.form in LETTERED)):
                place = ROMANS.index(numeral) if numeral else int(found[2]) - 1
                body = line.part(found.end())
                options[index] = marked(Option("roman" if numeral else "number", (place,), body))


def _drop_numbers_of_answers(lines: Sequence[Line], numbers: list[Number | None]) -> None:
    """`A3.` below `Q3.` is its answer."""
    numbered = [(index, number.value) for index, number in enumerate(numbers) if number]
    for (above, value), (index, same) in pairwise(numbered):
        if value == same and (lines[above].text[0], lines[index].text[0]) == ("Q", "A"):
            numbers[index] = None


def _add_signed_options(lines: Sequence[Line], options: list[Option | None]) -> None:
    """`+Rome` among `-Oslo` and `-Lima`, where that is how words often start."""
    signed = [i for i, x in enumerate(lines) if x.text.startswith(("+", "-")) and not options[i]]
    worded = Counter(lines[i].text[0] for i in signed if lines[i].text[1:2].isalpha())
    for index in signed if min(worded["+"], worded["-"]) > 1 else ():
        if not lines[index].is_code and kind_of(lines[index]) == "text":
            marks = frozenset(["ticked"] * lines[index].text.startswith("+"))
            options[index] = Option("box", (), lines[index].part(1), marks)
