"""The cues of a typed exam's lines, with what only the other lines can show."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from ishspark.formats.exams.cues import (
    Number,
    Option,
    Parsed,
    asks,
    kind_of,
    marked,
    number_in,
    option_in,
)
from ishspark.formats.exams.lines import Line
from ishspark.text.answer_lines import stated_answer

_DIGITS = re.compile(r"(\d{1,5})(?:\s+|$|[-–,，.]?(?=[^\W\d_a-z]))")
_FIELD = re.compile(
    r"(?i)(?!assert|statem|reason|contex|passag|scenar|case|given|conclu|input|output|query)"
    r"(?:[\w .-]{2,40}:(?=.)|\w+(?:-\w+){2,}$)"
)
_OFFERS = ("would you like", "do you want", "want me to", "shall i ", "should i ", "let me know")
_LONGEST_LISTING = 80


def parse(lines: Sequence[Line]) -> list[Parsed]:
    parsed: list[Parsed] = []
    for line in lines:
        parsed.append(_parsed(line, parsed[-1].option if parsed else None))
    _find_code(parsed)
    _find_plain_words(parsed)
    _find_fields(parsed)
    _find_refrains(parsed)
    _find_signed_options(parsed)
    _find_keys_above(parsed)
    _find_lettered_questions(parsed)
    for above, below in pairwise([x for x in parsed if x.number and x.number.style]):
        if (above.line.text[0], below.line.text[0]) == ("Q", "A"):  # `A3.` answers `Q3.`
            below.number = None
    # A chat assistant ends its questions with one of its own.
    for each, after in zip(parsed, [*parsed[1:], None], strict=False):
        is_answered = after and (after.option or after.kind == "answer") and not each.has_colon
        if each.asks and not (each.number or each.option or is_answered) and _offers(each):
            each.kind, each.asks = "remark", 0
    return parsed


def _offers(parsed: Parsed) -> bool:
    return any(words in parsed.text.lower() for words in _OFFERS)


def _parsed(line: Line, above: Option | None) -> Parsed:
    if line.is_code:
        return Parsed(line, "code", None, None, line.text, 0)
    number = number_in(line)
    option = None if number and "1" not in number.style else option_in(line, above)
    if option and option.form in ("upper", "lower", "box"):
        return Parsed(line, "text", None, option, option.body.text, asks(option.body.text))
    kind = kind_of(line)
    answer = stated_answer(line.text)
    is_word = answer == "" and line.text[-1].isalpha() and (option or line.text.islower())
    if answer is not None and kind not in ("lead_in", "label") and not is_word:
        return Parsed(line, "answer", None, None, answer if answer.strip("_. ") else "", 0)
    if kind not in ("text", "section"):
        return Parsed(line, kind, None, None, line.text, 0)
    body = number.rest if number else option.body if option else line
    if not (number or option) and (digits := _DIGITS.match(line.text)):
        number = Number("", int(digits[1]), line.part(digits.end()))
    text = body.text[:1].upper() + body.text[1:] if number else body.text
    return Parsed(line, kind, number, option, body.text, asks(text) * (kind == "text"))


def _find_code(lines: Sequence[Parsed]) -> None:
    """Without a fence, it runs from a brace to its match, or has its lines numbered."""

    def offset(index: int) -> int | None:
        number = lines[index].number
        is_counted = number and number.value and lines[index].asks < 2
        return (number.value or 0) - index if number and is_counted else None

    listings: list[Sequence[Parsed]] = []
    for step, indexes in groupby(range(len(lines)), offset):
        run = [lines[index] for index in indexes] if step is not None else []
        ends = [place for place, x in enumerate(run, 1) if x.is_code]
        if len(run) > 2 and any(x.text.endswith("{") for x in run):
            listings.append(run[: ends[-1]])
    for index, parsed in enumerate(lines):
        if parsed.line.text.endswith("{") and parsed.kind == "text":
            listings.append(_to_closing_brace(lines[index : index + _LONGEST_LISTING]))
    for parsed in (each for listing in listings for each in listing):
        parsed.kind, parsed.number, parsed.option, parsed.asks = "code", None, None, 0


def _to_closing_brace(lines: Sequence[Parsed]) -> Sequence[Parsed]:
    depth, first = 0, lines[0]
    has_label = bool(first.is_listed or (first.number and first.number.style))
    for count, parsed in enumerate(lines, 1):
        is_option = parsed.is_listed and parsed.line.text[2:3] in ("", " ", ")")
        is_start = parsed.number and parsed.number.style
        if count > 1 and (is_option or is_start or parsed.asks == 2):
            break
        depth += parsed.line.text.count("{") - parsed.line.text.count("}")
        if depth <= 0:
            return lines[has_label:count]
    return ()


def _find_plain_words(lines: Sequence[Parsed]) -> None:
    """`Feedback` or `Correct` alone is an option, unless many questions have it."""
    words = [
        x for x in lines if x.kind != "text" and x.line.text.isalpha() and x.line.text.istitle()
    ]
    counts = Counter(x.line.text for x in words)
    for parsed in words:
        is_set_off = parsed.line.heading or parsed.line.marks or parsed.kind == "code"
        if counts[parsed.line.text] < len(lines) / 40 and not is_set_off:
            parsed.kind, parsed.text = "text", parsed.line.text


def _find_fields(lines: Sequence[Parsed]) -> None:
    """Lines that start alike, such as `Facility: 64`, or `Pitfall: …` below options."""
    named: dict[str, list[tuple[Parsed, Parsed]]] = {}
    for above, x in pairwise(lines):
        if x.kind == "text" and not (x.option or x.number) and (found := _FIELD.match(x.text)):
            named.setdefault(found[0], []).append((above, x))
    for uses in (uses for uses in named.values() if len(uses) >= max(3, len(lines) / 50)):
        are_notes = sum(above.is_listed or above.kind == "answer" for above, _ in uses)
        for _, parsed in uses:
            if len(parsed.text) < 120 and not (parsed.asks or parsed.text.endswith(".")):
                parsed.kind = "field"
            elif are_notes > 0.7 * len(uses) and not any(x.asks == 2 for _, x in uses):
                parsed.kind = "explanation"


def _find_refrains(lines: Sequence[Parsed]) -> None:
    """Words that recur below options are no part of a question: a page's head, or its buttons."""
    counts = Counter(
        x.line.text
        for above, x, below in zip(lines, lines[1:], lines[2:], strict=False)
        if above.is_listed and above.text and x.kind == "text" and len(x.text) > 10
        if not (x.option or x.number or x.asks or x.has_colon or x.is_code or above.has_colon)
        if not below.is_listed and (below.number or below.kind != "text" or below.line.after_gap)
    )
    rules = Counter(x.line.text for x in lines if x.kind == "rule")
    counts.update({rule: count for rule, count in rules.items() if count > 0.3 * len(lines)})
    options = {x.text for x in lines if x.option} if counts else set()
    for parsed in lines if counts else ():
        if counts[parsed.line.text] > 2 and parsed.text not in options:
            parsed.kind = "label"


def _find_signed_options(lines: Sequence[Parsed]) -> None:
    """`+Rome` among `-Oslo` and `-Lima`, where that is how words often start."""
    signed = [x for x in lines if x.line.text.startswith(("+", "-")) and x.kind == "text"]
    worded = Counter(x.line.text[0] for x in signed if x.line.text[1:2].isalpha())
    for pair in pairwise(lines if worded else ()):
        for (parsed, beside), signs in (
            (pair, "+"),
            (pair[::-1], "+-"),
        ):  # a bullet without its space
            text = parsed.line.text
            if beside.form == "bullet" and text[:1] in signs and text[1:2].isalpha():
                marks = frozenset(["led by +"] * text.startswith("+"))
                parsed.option = parsed.option or marked(
                    Option("bullet", (), parsed.line.part(1), marks)
                )
    for parsed in signed if min(worded["+"], worded["-"]) > 1 else ():
        marks = frozenset(["ticked"] * parsed.line.text.startswith("+"))
        if not parsed.is_listed:
            parsed.option = Option("box", (), parsed.line.part(1), marks)


def _find_keys_above(lines: Sequence[Parsed]) -> None:
    """Letters alone head their questions if one stands before all options, and none after."""
    alone = [i for i, x in enumerate(lines) if x.line.text.upper() in [*"ABCDEFGH"]]
    listed = [i for i, x in enumerate(lines) if x.is_listed] if alone[1:] else []
    if listed and alone[0] < listed[0] and listed[0] < alone[1] and alone[-1] < listed[-1]:
        for parsed in (lines[index] for index in alone):
            parsed.number = Number("bare", None, parsed.line.part(1), parsed.line.text)
            parsed.text = ""


def _find_lettered_questions(lines: Sequence[Parsed]) -> None:
    """Letters head the questions, and numbers their options, if most letters ask above a 1."""
    labelled = [x for x in lines if x.form in ("upper", "lower", "number")]
    lettered = [(x, below) for x, below in pairwise(labelled) if x.is_listed]
    heads = sum(bool(x.asks and below.number and below.number.value == 1) for x, below in lettered)
    for parsed in labelled if heads > max(2, len(lettered) / 2) else ():
        if parsed.option and parsed.is_listed:
            parsed.number, parsed.option = Number("bare", None, parsed.option.body), None
        else:
            parsed.number = None
