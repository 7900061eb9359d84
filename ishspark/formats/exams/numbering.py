"""Which numbered lines start questions, and which are entries of a list inside one.

Either choice has a cost for each line, and the cheapest choices for the whole document win. A cost
of 1 is slightly odd and 4 is rare; a negative one is a reward.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from ishspark.formats.exams import roles
from ishspark.formats.exams.cues import Parsed

_MARGIN = 9
"""Readings that cost so much more than the best are given up."""
_LONGEST_LIST = 9


class _Numbered(NamedTuple):
    parsed: Parsed
    value: int | None
    style: str
    has_body: bool
    """Whether options or a key stand before the next number."""
    opens_section: bool
    is_introduced: bool
    """Whether it is a 1 below a line without a number that asks or ends in a colon."""
    is_label: bool
    """Whether it is the likes of `Question: Why…`, just below `Question 3`."""


class _State(NamedTuple):
    value: int | None = None
    style: str = ""
    """These two are the latest question's."""
    has_body: bool = False
    entry: int = 0
    """The number of the latest entry of a list below it."""
    is_list_usual: bool = False


def numbered_starts(lines: Sequence[Parsed]) -> list[int]:
    places = [
        index
        for index, x in enumerate(lines)
        if x.number and not (x.is_given and x.role != roles.STEM)
    ]
    spans = list(pairwise([*places, len(lines)]))
    forms = Counter(x.form for a, b in spans if lines[a].asks for x in lines[a + 1 : b])
    by_bullets = forms["bullet"] + forms["truth"] > len(spans) > forms["upper"] + forms["lower"]
    numbered = [_numbered(lines, *span, by_bullets) for span in spans]
    asking = [each.has_body for each in numbered if each.parsed.asks or each.style == "word"]
    bare_cost = 1.5 if 2 * sum(asking) > len(asking) else 0.3
    best: dict[_State, tuple[float, Any]] = {_State(): (0, None)}
    for index, each in zip(places, numbered, strict=True):
        reached: dict[_State, tuple[float, Any]] = {}
        for state, (spent, path) in best.items():
            for cost, after, starts in _moves(state, each, bare_cost):
                if after not in reached or spent + cost < reached[after][0]:
                    reached[after] = spent + cost, (index, path) if starts else path
        limit = min(spent for spent, _ in reached.values()) + _MARGIN
        best = {state: way for state, way in reached.items() if way[0] < limit}
    path, found = best[min(best, key=lambda s: best[s][0] + _closing(s, bare_cost))][1], []
    while path:
        index, path = path
        found.append(index)
    return _without_stray_digits(lines, found[::-1])


def _numbered(lines: Sequence[Parsed], index: int, end: int, by_bullets: bool) -> _Numbered:
    parsed, below = lines[index], lines[index + 1 : end]
    assert parsed.number
    style = parsed.number.style
    if "1" in style:
        style += "#" * parsed.line.heading + " " * (parsed.line.indent > 1)
    listed = sum(x.is_listed or (by_bullets and x.form in ("bullet", "truth")) for x in below)
    has_body = listed > 1 or any(x.kind == "answer" for x in below)
    above = [x for x in lines[max(index - 2, 0) : index] if not (x.instructs or x.kind == "rule")]
    opens = any(x.ends(parsed) and not (x.asks or x.number) for x in above[-1:])
    last = lines[max(index - 1, 0) : index]
    opens |= any(x.kind == "rule" for x in last)
    leads = any((x.has_colon or (x.asks and not x.number)) and not x.instructs for x in last)
    value = parsed.number.value
    near = takewhile(lambda x: x.number or not x.option, reversed(lines[max(index - 4, 0) : index]))
    is_label = style == "bare" and any(map(_is_bare_title, near))
    return _Numbered(parsed, value, style, has_body, opens, leads and value == 1, is_label)


def _is_bare_title(parsed: Parsed) -> bool:
    style = parsed.number.style if parsed.number else ""
    return style == "word" or bool("1" in style and (parsed.line.heading or not parsed.text))


def _closing(state: _State, bare_cost: float) -> float:
    return bare_cost * bool(state.style and not state.has_body and state.entry < 2)


def _moves(
    state: _State, line: _Numbered, bare_cost: float
) -> Iterator[tuple[float, _State, bool]]:
    parsed, value, style = line[:3]
    is_word, is_next = style in ("word", "bare"), value == (state.value or 0) + 1
    # As a question
    if value is None or is_next:
        cost = 0.0
    elif value == 1:
        cost = 0.5 if line.opens_section else 2 if value == state.value else 3
    else:
        cost = 2 if state.value is None or 0 <= value - state.value < 6 else 4
    if not style:
        cost = 2 * cost + 1.5 + 3 * (parsed.line.text == str(value) and not line.has_body)
    elif state.style not in ("", "digits", style) and not line.opens_section:
        cost += 1 if is_next and state.has_body else 3
    cost += _closing(state, bare_cost) - (0, 1, 2.5)[parsed.asks] - 3 * is_word
    cost += 2 * (parsed.kind == "section") + (parsed.is_code and not line.has_body)
    cost += 0.6 * (0 < len(parsed.text) < 25 and not (parsed.asks or line.has_body or is_word))
    cost += 0.2 * (not parsed.line.after_gap) + 1.5 * line.is_introduced
    cost += 3 * (not (parsed.asks or state.style or is_word) and parsed.instructs)
    yield cost, _State(value, style or state.style or "digits", line.has_body), True
    # As a part of the question above
    cost = 4.0 * (line.has_body and state.has_body and bool(state.style))
    after = state._replace(has_body=state.has_body or line.has_body)
    if is_word:
        cost += -4.5 - parsed.asks if line.is_label and not state.has_body else 3
    elif parsed.line.heading:
        cost += 2 * line.has_body + parsed.asks + 4 * (is_next and style == state.style)
    elif style and value is not None:
        follows = value == state.entry + 1
        is_usual = state.is_list_usual if follows and value > 1 else value < 2
        is_usual &= value <= _LONGEST_LIST and not line.opens_section
        cost += (0.2 if is_usual or parsed.is_code else 1.8) + (value < 2) + 0.7 * parsed.asks
        cost += 2 * (value > 1 and not follows)
        after = _State(*state[:2], after.has_body > line.is_introduced, value, is_usual)
    else:
        cost += 2 * (line.has_body and not state.style)
    yield cost, after, False


def with_missing_numbers(lines: Sequence[Parsed], starts: Sequence[int]) -> list[int]:
    """Where options have no labels, a gap in the numbers may be as long as its questions."""
    numbered = [(i, number.value) for i in starts if (number := lines[i].number) and number.value]
    steps = [(i, j - i, b - a) for (i, a), (j, b) in pairwise(numbered)]
    sizes = Counter(size for _, size, step in steps if step == 1)
    usual = max(sizes, key=sizes.__getitem__, default=0)
    if usual < 4 or sizes[usual] < 0.6 * sizes.total() or any(x.is_listed for x in lines):
        return list(starts)
    first, value = numbered[0]
    found = [*range(first - (value - 1) * usual, first, usual)] * (first >= (value - 1) * usual)
    for index, size, step in steps:
        found += range(index, index + size, usual) if size == step * usual else ()
    return sorted({*starts, *found})


def _without_stray_digits(lines: Sequence[Parsed], starts: Sequence[int]) -> list[int]:
    """Digits without a stop are a question's number only as a part of a series."""
    numbers = [number for index in starts if (number := lines[index].number)]
    follows = [b.value == (a.value or -1) + 1 for a, b in pairwise(numbers)]
    is_series = sum(follows) > 1 or any(number.style for number in numbers)
    return [
        index
        for place, (index, number) in enumerate(zip(starts, numbers, strict=True))
        if number.style or (is_series and any(follows[max(place - 1, 0) : place + 1]))
    ]
