"""A role for every line of a typed exam.

The surest evidence comes first: the series of question numbers, then runs of lettered options and
answer lines. Stems without numbers are looked for above those, and lines without labels are settled
last. Where a step cannot tell, it leaves a doubt on the line.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from ishspark.formats.exams import roles
from ishspark.formats.exams.bodies import Body, find_bodies, is_sure, repeats
from ishspark.formats.exams.cues import KEY_ALONE, KEY_SIGN, Parsed, give
from ishspark.formats.exams.numbering import numbered_starts, with_missing_numbers
from ishspark.formats.exams.stems import learned_starts, stem_above, usual_look
from ishspark.formats.exams.unlabelled import Draft, settle

_LABELS = ("rule", "label", "lead_in")


@dataclass
class _Span:
    start: int
    body: Body


def assign_roles(lines: Sequence[Parsed]) -> None:
    """But for those that the user gave."""
    starts = numbered_starts(lines)
    for index in starts:
        lines[index].option, lines[index].kind = None, "text"
    starts = sorted({*starts, *(i for i, x in enumerate(lines) if x.role == roles.STEM)})
    starts = with_missing_numbers(lines, starts)
    spans = list(_spans(lines, starts))
    if _lacks_anchors(lines, spans):
        spans = _with_learned(lines, spans)
    for index in {span.start for span in spans}.difference(starts):
        if (number := lines[index].number) and not number.style:
            lines[index].number = None
    ends = [*(span.start for span in spans), len(lines)]
    _outside(lines[: ends[0]])
    drafts = [_question(lines, span, end) for span, end in zip(spans, ends[1:], strict=True)]
    for section in _sections(lines, spans, drafts):
        settle([draft for draft in section if draft], len(section))
    for start, end in pairwise(ends):
        _tail(lines[start:end])


def _spans(lines: Sequence[Parsed], starts: Sequence[int]) -> Iterator[_Span]:
    look: set[str] | None = None
    for start, end in pairwise([-1, *starts, len(lines)]):
        closed_to = _closed_to(lines, start, end)
        bodies = find_bodies(lines, start + 1, end, closed_to)
        top = start + 1
        if start >= 0:
            above = lines[top : bodies[0].first] if bodies and bodies[0].first >= closed_to else ()
            cuts = [top + n for n, x in enumerate(above) if x.ends(lines[start])]
            own = bodies.pop(0) if bodies and not cuts else Body()
            yield _Span(start, own)
            top = cuts[0] if cuts else _below(lines, own) if bodies else end
        has_notes = bool(bodies[1:]) and _has_note(lines[_below(lines, bodies[-1]) : end])
        for body in bodies:
            look = usual_look(lines) if look is None else look
            if (found := stem_above(lines, top, body.first, look, has_notes)) is not None:
                yield _Span(found, body)
            top = _below(lines, body)


def _closed_to(lines: Sequence[Parsed], start: int, end: int) -> int:
    """Between two numbers in a row no question is missing, nor is one likely before a heading."""
    own = lines[start].number if start >= 0 else None
    after = lines[end].number if end < len(lines) else None
    step = (after.value or 0) - (own.value or 0) if own and after else 0
    if start < 0 or step > 1:
        return start
    headings = (i for i in range(start + 1, end) if lines[i].ends(lines[start]))
    return end if step == 1 else next(headings, end)


def _below(lines: Sequence[Parsed], body: Body) -> int:
    """Past a key that has no word before it, or that stands below its word."""
    end = body.last + 1
    options = [lines[index] for index in body.options]
    is_awaited = bool(body.keys) and not lines[body.last].text
    return end + (end < len(lines) and (is_awaited or _is_bare_key([lines[end]], options)))


def _has_note(lines: Sequence[Parsed]) -> bool:
    return any(x.kind == "text" and not (x.is_title or x.line.heading) for x in lines[:1])


def _lacks_anchors(lines: Sequence[Parsed], spans: Sequence[_Span]) -> bool:
    """Whether many lines ask that neither a number nor options nor a key make a question."""
    starts = [span.start for span in spans]
    asking = [i for i, x in enumerate(lines) if x.asks > (len(spans) > 2) and not x.is_listed]
    surplus = len(asking) - len({bisect(starts, index) for index in asking} - {0})
    numbered = sum(bool(lines[index].number) for index in starts)
    is_numbered = 2 * numbered > len(spans) and (numbered > 2 or surplus < 10)
    if is_numbered or surplus < 2:
        return False
    return surplus > len(spans) / 10 or bool(usual_look(lines))


def _with_learned(lines: Sequence[Parsed], spans: Sequence[_Span]) -> list[_Span]:
    """The last learned start above a body takes it, unless that is the only one there."""
    learned, found, top = learned_starts(lines), [], 0
    for span in (span for span in spans if span.body.options or span.body.keys):
        own = learned[bisect(learned, top - 1) : bisect(learned, span.body.first - 1)]
        found += [_Span(start, Body()) for start in own[:-1]]
        found.append(_Span(own[-1], span.body) if own[1:] else span)
        top = _below(lines, span.body)
    return found + [_Span(start, Body()) for start in learned if start >= top]


def _question(lines: Sequence[Parsed], span: _Span, end: int) -> Draft | None:
    """Its stem and lettered options get their roles. A draft is returned if it has none."""
    start, body = span.start, span.body
    run, options = body.options, [lines[index] for index in body.options]
    stop = run[0] if is_sure(lines, run) else end
    for index in range(start + 1, stop) if stop == end else ():
        parsed = lines[index]
        is_end = parsed.kind in ("rule", "explanation", "remark") or parsed.ends(lines[start])
        is_inside = bool(run or body.keys) and index < (run[-1] if run else body.first)
        has_text = lines[start].text or index > start + 1
        if index in body.keys[:1] or (is_end and has_text and not is_inside):
            stop = index
            break
    for index in range(start + 1, stop):
        role = roles.KEY if index in body.keys else roles.MORE_STEM
        give([lines[index]], roles.LABEL if lines[index].kind in _LABELS else role)
    give([lines[start]], roles.STEM)
    if not is_sure(lines, run):
        key = next((lines[i] for i in body.keys if lines[i].text), None)
        key = key or next((lines[min(i + 1, end - 1)] for i in body.keys), None)
        return Draft(list(lines[start:stop]), options * (bool(run) and run[-1] < stop), key)
    inner = {"answer": roles.KEY, "explanation": roles.EXPLANATION}
    for parsed in lines[run[0] : run[-1]]:
        role = inner.get(parsed.kind, roles.MORE_OPTION)
        give([parsed], roles.LABEL if parsed.kind in _LABELS else role)
    give(options, roles.OPTION)
    above = lines[run[0] - 1]
    sign = above.role == roles.MORE_STEM and KEY_SIGN.match(above.line.text)
    if sign and any(above.line.text[sign.end() :].strip() == x.text for x in options):
        give([above], roles.KEY)
    return None


def _sections(
    lines: Sequence[Parsed], spans: Sequence[_Span], drafts: Sequence[Draft | None]
) -> Iterator[list[Draft | None]]:
    """The drafts, parted at headings such as Part B."""
    parts, count = [], 0
    for top, span in pairwise([_Span(0, Body()), *spans]):
        count += any(x.kind == "section" for x in lines[top.start : span.start])
        parts.append(count)
    for _, run in groupby(zip(parts, drafts, strict=True), lambda each: each[0]):
        yield [draft for _, draft in run]


def _tail(lines: Sequence[Parsed]) -> None:
    """The lines of a question below its stem and options."""
    first = next((place for place, x in enumerate(lines) if not x.role), len(lines))
    options = [x for x in lines[:first] if x.role == roles.OPTION]
    if options and first < len(lines):
        _last_option(lines[:first], lines[first:], options)
    is_keyed = any(x.role == roles.KEY for x in lines[:first])
    is_answered = is_keyed or any(x.kind == "answer" for x in lines[first:])
    awaits = is_explained = has_note = False
    for place, parsed in enumerate(lines[first:], first):
        if parsed.role and not parsed.is_given:
            continue
        above, role = lines[place - 1], roles.EXPLANATION
        is_past = parsed.kind == "remark" or (above.kind == "rule" and is_keyed >= is_answered)
        if parsed.kind == "answer" and (parsed.text or not (is_keyed and is_explained)):
            role, awaits, is_keyed = roles.KEY, not parsed.text, is_keyed or bool(parsed.text)
        elif parsed.kind in _LABELS:
            role = roles.LABEL
        elif parsed.kind == "explanation":
            awaits, is_explained = False, True
        elif awaits and above.kind != "rule":
            role, awaits, is_keyed = roles.MORE_KEY, not options, True
        elif not (is_keyed or has_note) and _is_bare_key(lines[place : place + 2], options):
            role, is_keyed = roles.KEY, True
        elif is_past or (parsed.ends(lines[0]) and not (is_explained and above.has_colon)):
            _outside(lines[place:])
            break
        elif above.role in (roles.KEY, roles.MORE_KEY) and not parsed.line.after_gap:
            is_more = parsed.form and repeats(parsed, options) if options else parsed.wraps(above)
            role = roles.MORE_KEY if is_more else role
        has_note |= role == roles.EXPLANATION
        give([parsed], role)


def _last_option(head: Sequence[Parsed], rest: Sequence[Parsed], options: Sequence[Parsed]) -> None:
    """The lines that go on with it: as many as with the others, or those of a sentence."""
    last, places = options[-1], [head.index(option) for option in options]
    lengths = [b - a - 1 for a, b in pairwise(places)] or [0]
    free = takewhile(lambda x: x.kind in ("text", "code", "picture", "field", "label"), rest)
    for count, (above, parsed) in enumerate(
        pairwise([last, *(x for x in free if x.kind != "label")])
    ):
        text, clings = parsed.line.text, not parsed.line.after_gap
        is_awaited = not count and (last.has_colon or not (last.text or last.line.media))
        is_usual = clings and all(lengths) and count < max(lengths) and text[:2] not in [*"ABCDE"]
        is_code = (parsed.is_code or not text) and (clings or any(lengths))
        is_broken = text[:1].islower() > last.text[:1].islower() and above.text[-1:].isalpha()
        wraps = clings and last.form != "plain" and (is_broken or parsed.wraps(above))
        if parsed.line.heading or parsed.is_listed:
            break
        if not (is_awaited or is_usual):
            if _is_bare_key([parsed], options) or not (is_code or wraps):
                break
            if wraps and text[:1].isupper() and not (is_code or any(lengths)):
                parsed.doubt = "may or may not be a part of the option above"
        give([parsed], roles.MORE_OPTION)


def _is_bare_key(lines: Sequence[Parsed], options: Sequence[Parsed]) -> bool:
    """Whether the first line is a key without a word before it, and no start of another list."""
    parsed = lines[0]
    if not options or parsed.line.heading or parsed.kind not in ("text", "field"):
        return False
    if parsed.is_listed and any(x.is_listed and not repeats(x, options) for x in lines[1:]):
        return False
    if KEY_ALONE.fullmatch(parsed.line.text) or KEY_SIGN.match(parsed.line.text):
        return True
    if parsed.is_listed and parsed.option and parsed.option.places:
        return parsed.option.places[0] < len(options)
    return any(parsed.text == option.text for option in options)


def _outside(lines: Sequence[Parsed]) -> None:
    for parsed in lines:
        is_heading = parsed.line.heading or parsed.kind == "section"
        role = roles.HEADING if is_heading else roles.UNUSED
        give([parsed], roles.LABEL if parsed.kind in _LABELS else role)
