"""The labelled options and the answer lines of a typed exam, and which of them go together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase

from ishspark.formats.exams.cues import KEY_ALONE, LETTERED, Parsed

_SURE = (*LETTERED, "box")
"""The forms that need no other evidence. Bullets and numbers may be any list."""


@dataclass
class Body:
    """What follows a stem, as places among the document's lines."""

    options: list[int] = field(default_factory=list)
    keys: list[int] = field(default_factory=list)

    @property
    def first(self) -> int:
        return min(self.options[:1] + self.keys[:1])

    @property
    def last(self) -> int:
        return max(self.options[-1:] + self.keys[-1:])


def is_sure(lines: Sequence[Parsed], run: Sequence[int]) -> bool:
    return bool(run) and lines[run[0]].form in _SURE


def is_marked(lines: Sequence[Parsed]) -> bool:
    """Whether a mark sets some of these options apart."""
    return len({x.option.marks if x.option else frozenset() for x in lines}) > 1


def repeats(parsed: Parsed, options: Sequence[Parsed]) -> bool:
    text = parsed.text.casefold().rstrip(".")
    return any(own and text.startswith(own) for x in options if (own := _start_of(x, text)))


def _is_about(parsed: Parsed, option: Parsed) -> bool:
    return repeats(parsed, [option])


def _start_of(option: Parsed, text: str) -> str:
    own = option.text.casefold().rstrip(".")
    return own * (not text[len(own) :][:2].strip()[:1].isalnum() or len(own) > 15)


def find_bodies(lines: Sequence[Parsed], start: int, end: int, closed_to: int) -> list[Body]:
    """Up to `closed_to`, the numbers leave no room for a further question."""
    runs = _runs(lines, start, end)
    keys = [Body(keys=[i]) for i in range(start, end) if lines[i].kind == "answer"]
    parts = sorted([*map(Body, runs), *keys], key=lambda part: part.first)
    if (
        sum(is_sure(lines, run) for run in runs) > 2
        or sum(bool(lines[x.last].text) for x in keys) > 3
    ):
        closed_to = start  # the numbers around these are no questions' after all
    bodies = parts[:1]
    for place, part in enumerate(parts[1:], 1):
        body, is_closed = bodies[-1], part.first < closed_to
        between = lines[max(body.last, parts[place - 1].last) + 1 : part.first]
        if part.keys:
            if between and _asks_anew(lines, body, between, is_closed):
                bodies.append(part)
            else:
                body.keys += part.keys
            continue
        after = parts[place + 1 : place + 2]
        has_key = any(x.keys and not _holds_stem(lines[part.last + 1 : x.first]) for x in after)
        if _are_its_options(lines, body, part.options, between, is_closed, has_key):
            body.options = part.options
            body.keys = [i for i in body.keys if KEY_ALONE.fullmatch(lines[i].text)]
        elif _lists_anew(lines, body, part.options, between, is_closed, has_key):
            bodies.append(part)
    return bodies


def _runs(lines: Sequence[Parsed], start: int, end: int) -> list[list[int]]:
    """Two or more lines whose labels count on, or are alike. One inside another is dropped."""
    families: dict[str, list[list[int]]] = {}
    for index in range(start, end):
        if not (option := lines[index].option):
            continue
        family = "letter" if option.form in LETTERED else option.form
        runs = families.setdefault(
            family + " " * lines[index].line.indent * (family == "bullet"), []
        )
        # A line such as `a.next()` may look like the start of a run, and yet lie inside one.
        open = runs[:-5:-1]
        open = open[: next((n for n, run in enumerate(open, 1) if run[1:]), None)]
        if run := next((run for run in open if _goes_on(lines, run, index)), None):
            run.append(index)
        else:
            runs.append([index])
    kept: list[list[int]] = []
    for run in sorted(run for runs in families.values() for run in runs if _is_whole(lines, run)):
        if kept and run[0] < kept[-1][-1] and is_sure(lines, run) > is_sure(lines, kept[-1]):
            kept.pop()
        if not kept or run[0] > kept[-1][-1]:
            kept.append(run)
    return kept


def _goes_on(lines: Sequence[Parsed], run: Sequence[int], index: int) -> bool:
    parsed, above, between = lines[index], lines[run[-1]], lines[run[-1] + 1 : index]
    first, option = lines[run[0]].option, parsed.option
    assert first and option and above.option
    if any(x.asks == 2 or (x.kind == "section" and not x.option) for x in between):
        return False
    if option.form == "truth":
        return not (between or run[1:])
    if not option.places:
        if parsed.line.text[0] != above.line.text[0] and parsed.text in (
            lines[i].text for i in run
        ):
            return False  # the key, which repeats its option
        inner = (
            x.kind in ("code", "picture", "label") or x.line.indent > above.line.indent
            for x in between
        )
        is_loose = option.form == "box" and not any(x.kind == "answer" for x in between)
        wraps = len(between) == 1 and between[0].wraps(above) and not between[0].asks
        return all(inner) or wraps or (is_loose and not any(_is_new(x) for x in between))
    expected = {first.places[0] + len(run), *(place + 1 for place in above.option.places)}
    if expected.intersection(option.places):
        is_alike = option.form == above.form or not between or len(run) > 1
        is_key = any(x.kind == "answer" for x in between[-1:] if not x.text)
        is_unlike = between or above.form == "lower" or not above.text
        return is_alike and not is_key and not (option.form == "loose" and is_unlike)
    # A slip of the pen, as in A, B, B, D
    if between or option.form not in ("upper", "lower") or option.form != above.form:
        return False
    if parsed.line.text.startswith("(") != above.line.text.startswith("("):
        return False
    below = [x.option.places for x in lines[index + 1 : index + 2] if x.option]
    is_inner = any(len(run) + 1 in places for places in below)
    is_near = 0 <= option.places[0] - above.option.places[0] < 4 and option.places[0] > 0
    is_apart = parsed.line.after_gap > above.line.after_gap
    return is_inner or (is_near and not (is_apart or repeats(parsed, [lines[i] for i in run])))


def _is_new(parsed: Parsed) -> bool:
    return parsed.kind == "text" and not parsed.is_code and not parsed.line.text[:1].islower()


def _is_whole(lines: Sequence[Parsed], run: Sequence[int]) -> bool:
    first = lines[run[0]]
    if len(run) < 2 or not first.option:
        return False
    if first.form == "truth":  # and no part of a longer list
        beside = (lines[run[0] - 1], *lines[run[-1] + 1 : run[-1] + 2])
        is_open = any(x.is_title and x.kind == "text" and not x.number for x in beside[1:])
        return len(run) == 2 and not (is_open and not beside[1].line.after_gap)
    if first.form == "bullet":
        return 2 * sum(lines[index].asks == 2 for index in run) <= len(run)
    if first.form == "loose" and run[1] > run[0] + 1:
        return False
    is_first = not first.option.places or 0 in first.option.places
    return is_first or (first.is_listed and len(run) > 2)


def _stem_lines(between: Sequence[Parsed]) -> Iterator[Parsed]:
    return (x for x in between if x.kind in ("text", "code", "picture") and not x.is_listed)


def _holds_stem(between: Sequence[Parsed]) -> bool:
    return any(x.asks == 2 or x.kind == "section" for x in between)


def _is_explained(lines: Sequence[Parsed], body: Body, index: int) -> bool:
    """Whether a word such as Explanation stands above a line, with no heading or rule between."""
    kinds = (x.kind for x in reversed(lines[body.last : index]))
    return next((k for k in kinds if k in ("explanation", "rule", "section")), "") == "explanation"


def _asks_anew(
    lines: Sequence[Parsed], body: Body, between: Sequence[Parsed], is_closed: bool
) -> bool:
    """Whether the lines above an answer line are a question of their own."""
    texts = list(_stem_lines(between))
    if not (texts and any(lines[index].text for index in body.keys)):
        is_apart = is_sure(lines, body.options) or any(x.line.after_gap for x in between)
        return not is_closed and is_apart and _holds_stem(between)
    if is_closed:
        return texts[-1].asks == 2 and not any(x.kind == "explanation" for x in between)
    return True


def _are_its_options(
    lines: Sequence[Parsed],
    body: Body,
    run: Sequence[int],
    between: Sequence[Parsed],
    is_closed: bool,
    has_key: bool,
) -> bool:
    """Whether all that came before a run, such as a list of statements, is a part of its stem."""
    own, new = [lines[i] for i in body.options], [lines[i] for i in run]
    is_asked = any(x.asks for x in between)
    if any(x.kind == "section" or (x.line.heading and not is_closed) for x in between):
        return False
    if body.keys:
        key = lines[body.keys[-1]].text
        if is_sure(lines, body.options) or not is_sure(lines, run):
            return False
        if not between and (not key or KEY_ALONE.fullmatch(key)):
            return bool(key) or all(len(x.text) < 100 for x in new)
        return is_closed and (has_key or any(x.asks == 2 for x in between[-1:]))
    is_other = own[0].form != new[0].form
    if not is_sure(lines, body.options):
        if lines[body.first - 1].asks == 2 and not is_other and _holds_stem(between):
            return False
        if is_closed:
            is_note = any(x.kind == "explanation" for x in between) or is_marked(own)
            return is_sure(lines, run) or ((is_asked or not between or has_key) and not is_note)
        is_question = lines[body.first - 1].asks == 2 or is_marked(own)
        return is_other and not (is_question and any(x.line.after_gap for x in between))
    if any(x.kind == "explanation" for x in between) or repeats(new[0], own):
        return False
    labels = {*ascii_lowercase[: len(own)]}
    naming = sum(len(x.text) < 40 and bool(labels & set(words_of(x.text))) for x in new)
    if new[0].form == "bullet":
        return is_marked(new) and not (between or is_marked(own))
    if 2 * naming >= len(new):  # `A and C only`
        return is_closed or is_other
    is_listing = all(x.is_code for x in own) and len(own) < len(new)
    return is_closed and is_sure(lines, run) and (is_listing or (is_other and not is_asked))


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _lists_anew(
    lines: Sequence[Parsed],
    body: Body,
    run: Sequence[int],
    between: Sequence[Parsed],
    is_closed: bool,
    has_key: bool,
) -> bool:
    """Whether a run is the options of a further question, and no list in an explanation."""
    if not (texts := list(_stem_lines(between))):
        return False
    is_asked = any(x.asks == 2 for x in texts)
    is_parted = not is_closed and any(x.kind == "section" or x.line.heading for x in between)
    if has_key:
        is_awaited = not any(lines[index].text for index in body.keys) and not is_asked
        return is_sure(lines, run) if is_closed else not (is_awaited and texts[-1].has_colon)
    if is_sure(lines, run):
        is_explained = bool(body.keys) or _is_explained(lines, body, run[0])
        own = [lines[index] for index in body.options]
        is_review = all(map(_is_about, (lines[i] for i in run), own)) or texts[-1].has_colon
        return is_parted or not (is_explained and (is_closed or (is_review and not is_asked)))
    is_alike = bool(body.options) and lines[body.options[0]].form == lines[run[0]].form
    if is_closed:
        return is_alike and is_asked and not body.keys
    return is_parted or is_asked or (is_alike and not body.keys)
