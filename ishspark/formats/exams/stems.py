"""Where a question starts if it has no number."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import log
from statistics import mode

from ishspark.formats.exams.cues import Parsed

_TEXT = ("text", "code", "picture")
_ASKING = (-1.5, 1.0, 4.0)
"""The log odds that a line starts a question, by what it `asks`."""
_MOST_BETWEEN = 40
_VIGNETTE = 100
_OPENING = '¿“"(_'


def stem_above(
    lines: Sequence[Parsed], top: int, body: int, look: set[str], has_notes: bool
) -> int | None:
    """The start among the lines from `top`, where the question before ends, down to a body.

    `look` has the marks that stems are known by. `has_notes` says whether questions are followed
    by text that no word such as Explanation announces.
    """
    texts = [i for i in range(top, body) if lines[i].kind in _TEXT and not lines[i].is_listed]
    if not texts:
        return None
    rules = [i for i in range(top, texts[-1]) if _parts(lines[i], look)]
    floor = rules[-1] + 1 if rules else top
    first = next(i for i in texts if i >= floor and (lines[i].asks or i == texts[-1]))
    fields = [i for i in range(floor, first) if lines[i].kind in ("field", "label", "answer")]
    fields = [i for i in fields if not lines[i].line.is_running]
    below = max([floor, *fields])
    alike = [i for i in texts if i >= below and look and look <= look_of(lines[i])]
    if alike and top and not rules:
        return alike[0]
    notes = [i for i in range(floor, first) if lines[i].kind == "explanation"]
    is_announced = bool(notes) and not any(lines[i].line.after_gap for i in texts if i < notes[0])
    is_announced &= bool(top) and lines[notes[0]].line.text[:7] != "Reason:" if notes else False
    floor = max([floor, *(i + 1 for i in fields), *(i + 1 for i in notes if is_announced)])
    texts = [i for i in texts if i >= floor]
    # What clings to the question above is a part of it.
    starts = [i for i in texts if lines[i].line.after_gap and i <= first]
    if (
        not starts
        or not floor
        or lines[floor - 1].kind in ("rule", "section", "text") * bool(rules)
    ):
        starts = [i for i in texts if i <= first and not (i and lines[i].wraps(lines[i - 1]))]
        starts = starts or [first]
    starts[1:] = [i for i in starts[1:] if not (lines[i].is_code and lines[i - 1].is_code)]
    if is_announced and lines[floor - 1].has_colon and starts[1:] and starts[0] == floor:
        starts.pop(0)
    while starts[1:] and _is_preface(lines[starts[0] : starts[1] + 1], not top):
        starts.pop(0)
    start = lines[starts[0]]
    if starts[1:] and not start.has_colon and start.kind == "text" and not (rules or fields):
        if top and (is_announced or has_notes):
            is_plain = len(starts) == 2 and has_notes and lines[starts[1]].line.after_gap
            lines[starts[-2]].doubt = "may be a part of the question below it" * (not is_plain)
            return starts[-1]
        if lines[starts[1]].line.after_gap and len(start.text) < _VIGNETTE and not start.is_code:
            start.doubt = "may start this question, or be a note above it"
    return starts[0]


def _parts(parsed: Parsed, look: set[str]) -> bool:
    is_stem = parsed.asks or f"heading {parsed.line.heading}" in look
    is_heading = parsed.line.heading and parsed.kind == "text" and not is_stem
    return bool(is_heading) or parsed.kind in ("rule", "section")


def _is_preface(lines: Sequence[Parsed], is_first: bool) -> bool:
    """Whether the first of some lines is a title or an instruction above the last."""
    own, below = lines[0], lines[-1]
    is_aside = own.instructs or own.kind == "picture" or "://" in own.text
    if is_first and (is_aside or own.number or own.form == "bullet"):
        return True
    if own.has_colon:
        return below.asks == 2 and len(own.text.split()) < 5
    return own.is_title and own.kind == "text" and not below.line.text[:1].islower()


def look_of(parsed: Parsed) -> set[str]:
    level = parsed.line.heading
    return {f"heading {level}"} if level else parsed.line.mostly()


def usual_look(lines: Sequence[Parsed]) -> set[str]:
    """The marks that set lines which ask apart from the others."""
    asking = [x for x in lines if x.asks == 2 and not x.is_listed]
    counts = Counter(mark for parsed in asking for mark in look_of(parsed))
    usual = {mark for mark, count in counts.items() if count >= 0.8 * len(asking)}
    return {m for m in usual if 2 * sum(m in look_of(x) for x in lines) < len(lines)}


def learned_starts(lines: Sequence[Parsed]) -> list[int]:
    """The starts in an exam without numbers or labels, by the layout that it shows itself.

    The lines that plainly ask give what a start looks like (naive Bayes), and how far it is to
    the next. The likeliest starts under that model give the same again, for a second round.
    """
    features = [_features(above, parsed) for above, parsed in pairwise([lines[0], *lines])]
    everywhere = Counter(name for names in features for name in names)
    allowed = [i for i, x in enumerate(lines) if x.kind in ("text", "field") and not x.is_listed]
    look = usual_look(lines)
    has_look = [False, *(bool(look) and look <= look_of(parsed) for parsed in lines)]
    starts = [i for i in allowed if lines[i].asks == 2 or has_look[i + 1] > has_look[i]]
    starts = starts if len(starts) > 2 else [index for index in allowed if lines[index].asks]
    for _ in range(2):
        own, others = Counter(n for i in starts for n in features[i]), len(lines) - len(starts)
        odds = {
            name: log((own[name] + 0.3) / (len(starts) + 0.6))
            - log((count - own[name] + 0.3) / (others + 0.6))
            for name, count in everywhere.items()
        }
        scores = {
            i: _ASKING[lines[i].asks] + sum(map(odds.__getitem__, features[i])) for i in allowed
        }
        starts = _likeliest(scores, _sizes(starts), len(lines))
    return starts


def _sizes(starts: Sequence[int]) -> Counter[int]:
    """Twice the usual size is rather two questions, of which the second does not ask."""
    sizes = sorted(b - a for a, b in pairwise(starts))
    usual = mode(sizes) if sizes else 1
    return Counter(size if size % usual or usual < 3 else usual for size in sizes)


def _features(above: Parsed, parsed: Parsed) -> list[str]:
    line, first = parsed.line, parsed.line.text[:1]
    return [
        f"gap {line.after_gap or above is parsed or above.kind in ('rule', 'section')}",
        f"look {sorted(look_of(parsed))}",
        f"as above {bool(look_of(parsed)) and look_of(parsed) == look_of(above)}",
        f"sign {'' if first.isalnum() or first in _OPENING else first}",
        f"indent {line.indent > 1}",
        f"long {len(line.text) > 25}",
        f"below a question {above.asks == 2 and above is not parsed}",
    ]


def _likeliest(scores: dict[int, float], sizes: Counter[int], end: int) -> list[int]:
    def odds(size: int) -> float:
        count = sizes[size] + 0.3 * (sizes[size - 1] + sizes[size + 1]) + 1 / (2 + size)
        return max(log(count / (sizes.total() + 2)), -4 - 2 * (size < 3))

    by_size = [odds(size) for size in range(end + 1)]
    places = [*(index for index, score in scores.items() if score > -8), end]
    best: dict[int, tuple[float, int]] = {}
    for count, index in enumerate(places):
        earlier = places[max(count - _MOST_BETWEEN, 0) : count]
        ways = [(best[i][0] + by_size[index - i], i) for i in earlier] + [(-0.7 * index, -1)]
        score, above = max(ways)
        best[index] = score + scores.get(index, 0), above
    starts = [best[end][1]]
    while starts[-1] >= 0:
        starts.append(best[starts[-1]][1])
    return starts[-2::-1]
