"""Whether the roles of a typed exam add up: no question is left over, and each stem is one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile

from ishspark.formats.exams import roles
from ishspark.formats.exams.answers import named_options
from ishspark.formats.exams.cues import LETTERED, Parsed, instructs
from ishspark.formats.exams.lines import text_of
from ishspark.formats.exams.questions import Question
from ishspark.formats.exams.reading import Doubt
from ishspark.text.labels import label_run, leading_label

_QUESTION_LEFT = "could be a question, but is in no item"
_OPTION_LEFT = "looks like an option, but is in no item"
_TWO_QUESTIONS = "starts a stem that seems to hold two questions"
_KEY_WORDS = {"ans", "answer", "correct", "key", "right", "solution", "option"}
_LONG_TEXT = 400
_LONG_STEM = 25
"""Lines."""
_SHORT_LINE = 60
_USUAL_SHARE = 0.8


def doubts_about(lines: Sequence[Parsed], questions: Sequence[Question]) -> Iterator[Doubt]:
    yield from _outside(lines, questions)
    yield from _unlabelled_options(questions)
    yield from _unlabelled_keys(questions)
    yield from _parts_on_one_line(questions)
    yield from _one_option_short(questions)
    yield from _unlike_the_rest(questions)
    yield from _below_unlabelled_options(lines, questions)
    is_keyed = 2 * sum(bool(question.keys) for question in questions) > len(questions)
    has_gaps = 2 * sum(question.start.line.after_gap for question in questions) > len(questions)
    for index, question in enumerate(questions):
        after = questions[index + 1] if index + 1 < len(questions) else None
        is_counted = question.number is not None and (
            not after or after.number == question.number + 1
        )
        near = questions[max(index - 1, 0) : index + 2]
        if cause := _about_stem(question) or _about_lone_text(question, near):
            yield Doubt(question.start, cause)
        if not (question.start.number or question.start.cue.heading):
            yield from _unmarked_start(question, questions[index - 1] if index else None, has_gaps)
        yield from _options(question)
        yield from _key(question)
        yield from _unread_key(question, after.before if after else _after_last(lines))
        yield from _end(question, after, is_keyed) if after and not question.answer else ()
        yield from _explanation(question, is_counted)
        if after and question.number and (after.number or 0) > question.number + 1:
            yield from _missing(question.number + 1, question.own[1:] + after.before)


def _is_listed(parsed: Parsed) -> bool:
    return parsed.cue.form in (*LETTERED, "box")


def _outside(lines: Sequence[Parsed], questions: Sequence[Question]) -> Iterator[Doubt]:
    first, last = questions[0].start.line.row, questions[-1].start.line.row
    all_forms = {question.form for question in questions}
    # Between two numbers in a row, only the options of those two questions can be lost.
    near_forms = {
        id(parsed): {above.form, below.form}
        for above, below in pairwise(questions)
        if above.number and below.number == above.number + 1 and above.options
        for parsed in below.before
    }
    for role, run in groupby(lines, lambda parsed: parsed.role):
        group = list(run) if role in (roles.UNUSED, roles.HEADING) else []
        numbered = [parsed for parsed in group if parsed.number]
        are_rules = 2 * sum(instructs(x.line.text) for x in numbered) >= len(numbered)
        are_instructions = any(parsed.cue.shape == "instruction" for parsed in group)
        for parsed in group:
            forms = near_forms.get(id(parsed), all_forms) - {"number"}
            is_title = parsed is lines[0] and role == roles.HEADING
            if _plainly_asks(parsed) and not is_title:
                yield Doubt(parsed, _QUESTION_LEFT)
            elif role == roles.HEADING or parsed.cue.kind == "remark":
                continue
            elif (
                parsed.option
                and not are_instructions
                and (parsed.cue.form in forms or "ticked" in parsed.option.marks)
            ):
                yield Doubt(parsed, _OPTION_LEFT)
            elif parsed.number and not (are_rules and parsed.line.row < last):
                yield Doubt(parsed, _QUESTION_LEFT)
            elif cause := _about_unused(parsed, parsed.line.row < first):
                yield Doubt(parsed, cause)
        is_between = role == roles.UNUSED and first < group[0].line.row < last
        prose = (x for x in group if (x.cue.kind, x.cue.form) != ("remark", "bullet"))
        if is_between and sum(len(parsed.line.text) for parsed in prose) > _LONG_TEXT:
            yield Doubt(group[0], "starts a long text that could be a passage, but is in no item")


def _plainly_asks(parsed: Parsed) -> bool:
    """A blank after a colon, as in `Name: ____`, is a form's."""
    text = parsed.line.text
    has_blank = "___" in text and ":" not in text and len(text.replace("_", "").split()) > 3
    return parsed.cue.kind not in ("code", "remark") and (
        parsed.cue.asks == 2 or "? " in text or has_blank
    )


def _about_unused(parsed: Parsed, is_above_all: bool) -> str | None:
    cue = parsed.cue
    if cue.shape == "instruction" and (is_above_all or not cue.form):
        return None
    if _is_listed(parsed):
        return _OPTION_LEFT
    if is_above_all or (parsed.line.text and not parsed.line.text.strip("_")):
        return None
    if cue.key in ("label", "sign") or (cue.kind == "answer" and parsed.answer):
        return "looks like a key, but is in no item"
    if parsed.line.media:
        return "has a picture that is in no item"
    return _QUESTION_LEFT if cue.asks and not (cue.has_colon and cue.shape == "title") else None


def _unlabelled_options(questions: Sequence[Question]) -> Iterator[Doubt]:
    """They count only as the exam's own convention."""
    plain = [question for question in questions if question.form == "plain"]
    counts = Counter(len(question.options) for question in plain)
    usual, most = counts.most_common(1)[0] if plain else (0, 0)
    signed = sum(bool(question.start.number or question.start.cue.asks) for question in plain)
    for question in plain:
        is_usual = len(question.options) == usual and most >= _USUAL_SHARE * len(plain)
        is_asked = question.stem[-1].text.endswith("?") or question.start.cue.look == "stem"
        is_asked &= 2 * most >= len(plain)
        is_likely = is_usual or question.keys or (is_asked and 2 < len(question.options) < 7)
        is_rare = len(plain) < max(3, len(questions) / 5 * (not question.keys))
        texts = question.texts
        is_prose = any("?" in text for text in texts) or min(map(len, texts)) > 2 * _SHORT_LINE
        is_announced = any(x.cue.kind == "lead_in" for x in question.lines(roles.LABEL))
        if (is_prose and not question.keys) or not (
            (is_announced and 2 < len(texts) < 6)
            or (is_likely and not is_rare and 2 * signed > len(plain))
        ):
            yield Doubt(question.start, "has lines below it that may or may not be its options")
        *above, last = [question.start, *question.lines(roles.MORE_STEM)]
        first = question.lines(roles.OPTION)[0]
        is_spaced = first.line.after_gap and not _has_gaps(question)
        is_parted = last.cue.asks or is_spaced or is_announced
        is_parted = is_parted or (last.cue.look, first.cue.look) == ("stem", "other")
        if not is_parted and last.cue.kind == "text" and any(x.cue.shape != "empty" for x in above):
            yield Doubt(last, "may end its stem or be the first option")
        unused = [parsed for parsed in question.before if parsed.role == roles.UNUSED]
        if len(unused) > (usual if question is questions[0] else 0):
            yield Doubt(unused[0], _QUESTION_LEFT)


def _has_gaps(question: Question) -> bool:
    return all(parsed.line.after_gap for parsed in question.lines(roles.OPTION)[1:])


def _below_unlabelled_options(
    lines: Sequence[Parsed], questions: Sequence[Question]
) -> Iterator[Doubt]:
    """Nothing shows where they end, so the line that clings to the last may be one more."""
    lasts = {
        id(q.lines(roles.OPTION)[-1])
        for q in questions
        if q.form in ("plain", "bullet") and q.options
    }
    spaced = {
        id(q.lines(roles.OPTION)[-1]) for q in questions if q.form == "plain" and _has_gaps(q)
    }
    for index, (above, parsed) in enumerate(pairwise(lines) if lasts else ()):
        cue = parsed.cue
        is_note = cue.kind == "text" and parsed.role in (roles.EXPLANATION, roles.UNUSED)
        if id(above) in spaced and is_note:
            yield Doubt(parsed, _OPTION_LEFT)
        if (
            id(above) in lasts
            and cue.kind == "text"
            and not (cue.after_gap or cue.number or cue.asks)
        ):
            goes_on = any(x.role == roles.MORE_STEM for x in lines[index + 2 : index + 3])
            is_start = (
                parsed.role == roles.STEM
                and goes_on
                and cue.shape != "long"
                and above.cue.form != "bullet"
            )
            if is_start or (
                parsed.role in (roles.EXPLANATION, roles.UNUSED) and cue.form == above.cue.form
            ):
                yield Doubt(
                    parsed, _OPTION_LEFT if not is_start else "could be a stem or an option"
                )


def _unlabelled_keys(questions: Sequence[Question]) -> Iterator[Doubt]:
    unkeyed = sum(not (question.options or question.answer) for question in questions)
    answered = [question for question in questions if question.form == "answer"]
    choices = [question for question in questions if question.options]
    # A line that goes on with a stem rather asks or instructs.
    firsts = [question.lines(roles.KEY)[0].cue for question in answered]
    are_stated = not any(cue.asks or cue.shape == "instruction" for cue in firsts)
    for question in answered:
        below = question.lines(roles.EXPLANATION)
        short = sum(len(x.line.text) < _SHORT_LINE and not x.option for x in below)
        stem = question.lines(roles.STEM, roles.MORE_STEM)
        is_asked = question.start.number or any(x.cue.asks and not x.cue.has_colon for x in stem)
        is_usual = len(answered) >= max(3, unkeyed * (1 if are_stated else 4))
        is_field = choices and not is_asked
        if not is_usual or is_field or short > 1:
            yield Doubt(question.start, "has a line below it that may or may not be its answer")
    bare = [x for q in choices for x in q.lines(roles.KEY)[:1] if x.cue.kind == "text"]
    for parsed in bare if len(bare) < min(3, len(choices) / 2) else ():
        if parsed.cue.key in ("", "repeat") or choices[0].form == "plain":
            yield Doubt(parsed, "could be a key or an option")


def _parts_on_one_line(questions: Sequence[Question]) -> Iterator[Doubt]:
    """One stem or answer may look so by chance, but not half of them."""
    bare = [question for question in questions if not (question.options or question.answer)]
    tails = [text_of(question.stem).partition("?")[2] for question in bare]
    run_on = [q for q, tail in zip(bare, tails, strict=True) if tail[-1:].isalnum()]
    if len(run_on) > max(2, len(bare) / 4):
        yield from (Doubt(q.start, "starts a stem that may hold its answer") for q in run_on)
    answered = [question for question in questions if question.form == "answer"]
    lists = [
        q
        for q in answered
        if len(q.answer) < 2 * _SHORT_LINE and max(map(q.answer.count, ",;|")) > 1
    ]
    if 2 * len(lists) > len(answered):
        yield from (Doubt(q.start, "has a line below it that may list its options") for q in lists)


def _one_option_short(questions: Sequence[Question]) -> Iterator[Doubt]:
    """Where nearly all have one more, a line below the last may be that one, mislabelled."""
    counts = Counter(len(question.options) for question in questions if question.options)
    for question in questions:
        is_short = counts[len(question.options) + 1] >= _USUAL_SHARE * counts.total()
        if question.options and is_short and question.more[-1] and not any(question.more[:-1]):
            yield Doubt(question.lines(roles.MORE_OPTION)[0], "could be an option of its own")


def _unlike_the_rest(questions: Sequence[Question]) -> Iterator[Doubt]:
    """One list without a number, among questions that have numbers and letters."""
    odd = [q for q in questions if not (q.start.number or q.form in LETTERED)]
    for question in odd if len(odd) <= len(questions) / 10 else ():
        stem = question.lines(roles.STEM, roles.MORE_STEM)
        is_asked = any(parsed.cue.asks and not parsed.cue.has_colon for parsed in stem)
        if question.options and not (is_asked or question.answer or question.start.cue.look):
            yield Doubt(question.start, "is unlike the other questions, so it may be none")


def _about_stem(question: Question) -> str | None:
    start, lines = question.start, question.lines(roles.STEM, roles.MORE_STEM)
    if not any(line.media or any(map(str.isalnum, line.text)) for line in question.stem):
        return "starts a question that has no text"
    if not start.number and (
        start.cue.kind not in ("text", "picture", "code") or _is_listed(start)
    ):
        return "starts a stem, but does not read like one"
    if any(
        x.line.text.endswith(('",', "],")) and x.cue.kind != "code"
        for x in (start, *question.lines(roles.KEY))
    ):
        return "starts a stem that looks like a part of a program"
    prose = [x for x in lines if x.cue.shape != "empty" and x.cue.kind not in ("code", "picture")]
    asking = [
        index
        for index, x in enumerate(prose)
        if x.cue.asks == 2 and (x.cue.form in ("", "loose") or x is start) and not x.cue.within
    ]
    if any(
        b - a > 2 or any(x.line.after_gap for x in prose[a + 1 : b + 1])
        for a, b in pairwise(asking)
    ):
        return _TWO_QUESTIONS
    for parsed in prose[1:]:
        if parsed.number and parsed.cue.asks == 2 and parsed.cue.number == start.cue.number:
            return _TWO_QUESTIONS
        if _counts_like(parsed, question) and not any(_is_first_entry(x) for x in prose[1:]):
            return _TWO_QUESTIONS
        is_ticked = parsed.option is not None and "ticked" in parsed.option.marks
        if is_ticked or (parsed.cue.kind == "answer" and parsed.answer):
            return "starts a stem that holds a key"
    is_marked = (
        start.number or start.cue.heading or any(x.cue.heading for x in question.before[-1:])
    )
    if not is_marked and prose[1:] and prose[0].cue.asks and not prose[0].cue.has_colon:
        last = prose[-1]
        if last.line.after_gap and (
            last.cue.asks or (last.line.text[0].isupper() and not prose[2:])
        ):
            return _TWO_QUESTIONS
    return None if question.options else _about_open_stem(question, prose)


def _counts_like(parsed: Parsed, question: Question) -> bool:
    """Whether a line has the question's own number, or the next."""
    value, own = parsed.number and parsed.number.value, question.number
    is_alike = parsed.cue.number == question.start.cue.number or parsed.cue.asks == 2
    return bool(value and own and is_alike and 0 <= value - own <= 1 and text_of(question.stem[:1]))


def _is_first_entry(parsed: Parsed) -> bool:
    return parsed.number is not None and parsed.number.value == 1


def _about_lone_text(question: Question, near: Sequence[Question]) -> str | None:
    """Among choice questions, a numbered line that asks nothing is rather a part of one."""
    if question.options or question.answer:
        return None
    others = [other for other in near if other is not question]
    is_alone = all(other.options for other in others)
    below = [x for x in question.lines(roles.MORE_STEM) if x.cue.kind == "text" and not x.cue.asks]
    if others and is_alone and len(below) > 2:
        return "has lines below it that may be its options or its answer"
    if any(parsed.cue.asks for parsed in question.own):
        return None
    numbers = [(q.start.cue.number, (q.number or 0) - place) for place, q in enumerate(near)]
    is_in_turn = len(near) == 3 and len(set(numbers)) == 1 and others[0].form != "number"
    is_alone &= not (is_in_turn and len(text_of(question.stem).split()) > 4)
    is_odd = is_alone or leading_label(text_of(question.stem))
    return "asks nothing and has no options, so it may be no question" if is_odd else None


def _about_open_stem(question: Question, prose: Sequence[Parsed]) -> str | None:
    listed = [
        parsed
        for parsed in prose[1:]
        if parsed.cue.form not in ("", "loose") and not parsed.cue.asks
    ]
    is_named = any(x.cue.key == "repeat" or len(x.answer) == 1 for x in question.lines(roles.KEY))
    has_letters = any(map(_is_listed, listed)) or len(label_run(text_of(question.stem[:1]))) > 2
    if (listed and is_named) or (has_letters and len(question.answer) < _SHORT_LINE):
        return "has no options, though its stem seems to list some"
    lines = question.lines(roles.STEM, roles.MORE_STEM)
    if len(lines) > _LONG_STEM and not any(
        x.cue.asks and not x.cue.has_colon for x in (*prose[:3], *prose[-3:])
    ):
        return "starts a stem, but does not read like one"
    if question.answer:
        return None
    if len(listed) > 2 and not any(parsed.cue.has_colon for parsed in prose):
        return "has no options, though its stem seems to list some"
    if not question.start.number:
        return "has no number, option or answer, so it may be no question"
    last = max((index for index, parsed in enumerate(prose) if parsed.cue.asks), default=len(prose))
    below = [x for x in prose[last + 1 :] if x.cue.shape != "instruction"]
    if below and (prose[last].cue.asks == 2 or (below[-1].line.after_gap and not listed)):
        return "has lines below it that may be its options or its answer"
    return None


def _unmarked_start(question: Question, before: Question | None, has_gaps: bool) -> Iterator[Doubt]:
    """Without a number, only gaps and wording show where a stem starts."""
    start, earlier = question.start, (before.own if before else []) + question.before
    for above in [parsed for parsed in earlier if parsed.role != roles.LABEL][-1:]:
        is_prose = above.role == roles.UNUSED and above.cue.shape in ("sentence", "long", "wrapped")
        is_apart = above.role == roles.EXPLANATION and above.cue.kind == "text" and has_gaps
        is_parted = start.line.after_gap and not (is_prose and before)
        if (is_prose or is_apart) and not (is_parted or earlier[-1].cue.kind == "rule"):
            yield Doubt(above, "may be a part of the question below it")
    second = question.lines(roles.MORE_STEM)[:1]
    is_paragraph = any(
        x.line.after_gap and x.cue.kind == "text" and x.cue.form in ("", "loose") for x in second
    )
    if before and is_paragraph and not start.cue.asks and earlier[-1].cue.kind != "rule":
        keys = [before.texts[place].casefold() for place in before.keys]
        is_about_key = any(len(key) > 3 and key in start.line.text.casefold() for key in keys)
        if earlier[-1].role == roles.EXPLANATION or is_about_key or start.cue.shape != "long":
            yield Doubt(start, "may start this question, or be a note on the one before")


def _options(question: Question) -> Iterator[Doubt]:
    lines = question.lines(roles.OPTION)
    if len(lines) == 1:
        yield Doubt(lines[0], "is its question's only option")
    for place, (parsed, option) in enumerate(zip(lines, question.options, strict=True)):
        if option.places and place not in option.places:
            yield Doubt(parsed, "has a letter out of order, so an option may be lost")
            break
        if not (option.body.text or option.body.media or question.more[place]):
            yield Doubt(parsed, "is an option without text")
    for parsed in question.lines(roles.MORE_OPTION):
        is_odd = parsed.cue.asks == 2 or _is_listed(parsed) or parsed.cue.kind == "answer"
        is_alone = question.options[-1].body.text and not any(question.more[:-1])
        if is_odd or (is_alone and parsed.cue.shape not in ("wrapped", "code")):
            yield Doubt(parsed, "may or may not be a part of the option above")


def _key(question: Question) -> Iterator[Doubt]:
    lines = [parsed for parsed in question.lines(roles.KEY) if parsed.answer]
    if question.options and question.answer and not question.keys:
        cause = f"its key names none of the {len(question.options)} options"
        yield Doubt((lines or [question.start])[0], cause)
    elif lines[1:]:
        # After the key, `Solution:` may head the working.
        short = [parsed.answer for parsed in lines if len(parsed.answer) < _SHORT_LINE / 2]
        named = {tuple(named_options(x, question)) if question.options else x for x in short}
        if len(named) > 1 or (not question.options and question.lines(roles.EXPLANATION)):
            yield Doubt(lines[-1], "is a second key, so a question may be lost")


def _after_last(lines: Sequence[Parsed]) -> list[Parsed]:
    outside = takewhile(lambda x: x.role in (roles.UNUSED, roles.HEADING), reversed(lines))
    return list(outside)[::-1]


def _unread_key(question: Question, outside: Sequence[Parsed]) -> Iterator[Doubt]:
    """A short note below options without a key, which speaks of an answer and names a label."""
    if question.options and not (question.keys or question.answer):
        for parsed in [*question.lines(roles.EXPLANATION), *outside][:1]:
            words = set(re.findall(r"\w+", parsed.line.text.lower()))
            if words & _KEY_WORDS and words & {*"abcde12345"} and len(words) < 8:
                yield Doubt(parsed, "may be the key of the question above")


def _end(question: Question, after: Question, is_keyed: bool) -> Iterator[Doubt]:
    """Without a key below them, nothing shows where the options end."""
    counts_on = question.form == "number" and after.number == len(question.options) + 1
    is_continued = question.number and not (after.start.number or after.start.line.after_gap)
    if is_continued and is_keyed and not (question.keys or after.before):
        yield Doubt(after.start, "may start a question, or go on with the one above")
    if counts_on and not (after.options or after.start.line.after_gap):
        yield Doubt(after.start, "could be a question or an option")
    for parsed in after.before[:1] if is_keyed and question.options and not question.keys else ():
        if parsed.role == roles.UNUSED and not parsed.line.after_gap:
            yield Doubt(parsed, "may be the key of the question above")


def _explanation(question: Question, is_counted: bool) -> Iterator[Doubt]:
    """Between two numbers in a row, an announced explanation may say what it likes."""
    lines, is_announced = question.lines(roles.EXPLANATION), False
    for index, parsed in enumerate(lines):
        cue, below = parsed.cue, lines[index + 1 : index + 2]
        is_announced |= cue.kind == "explanation"
        is_free = is_counted and is_announced
        if cue.kind in ("explanation", "code") or not parsed.line.text.strip("_"):
            continue
        if cue.asks == 2 or "___" in parsed.line.text or (cue.asks and cue.number):
            if not is_free or any(map(_is_listed, below)) or (cue.after_gap and not below):
                yield Doubt(parsed, _QUESTION_LEFT)
        elif cue.number and not is_free and cue.number == question.start.cue.number:
            yield Doubt(parsed, _QUESTION_LEFT)
        elif parsed.option and cue.form == question.form and cue.key != "repeat" and not is_free:
            is_review = any(text in parsed.line.text for text in question.texts)
            if not (
                is_review
                or (is_counted and question.keys)
                or (is_announced and not cue.after_gap and (cue.places or not parsed.option.marks))
            ):
                yield Doubt(parsed, _OPTION_LEFT)


def _missing(number: int, lines: Sequence[Parsed]) -> Iterator[Doubt]:
    """The number that is missing between two questions may stand inside a line."""
    inside = re.compile(rf"(?<![\w.,]){number}(?:[.)、]|\s+[A-Z])(?!\d)")
    for parsed in lines:
        is_own = parsed.number is not None and parsed.number.value == number
        is_inside = not is_own and parsed.cue.kind != "code" and inside.search(parsed.line.text)
        if is_inside or (is_own and parsed.role != roles.OPTION):
            yield Doubt(parsed, f"may hold question {number}, which is missing")
