"""The keys of a typed exam: from an answer line, the stem's brackets, or marks on the options."""

import re
from collections import Counter
from collections.abc import Sequence

from ishspark.formats.exams import signs
from ishspark.formats.exams.key_lists import LEADING_LETTER, KeyList, take_listed
from ishspark.formats.exams.lines import Line, text_of
from ishspark.formats.exams.questions import Question
from ishspark.formats.keys import positions_of, read_key

_KEY_IN_STEM = re.compile(r"[(（]\s*([A-H]{1,8})\s*[)）]")
_KEY_ABOVE = re.compile(r"\(([A-H])\)( \[.*\])?")
"""After the question's code, as in `T1A01 (C) [97.1]`."""
_SHORT_ANSWER = re.compile(r"[AR] ?[:：]|= +|\* {2,}")
_TRUTHS = (
    r"true|t|yes|[✓✔✅√]\W?|对|正确|vrai|verdadero",
    r"false|f|no|[✗✘❌×]\W?|错误?|faux|falso",
)


def take_answers(questions: Sequence[Question], lists: Sequence[KeyList]) -> list[str]:
    """Give each question the answer that is written for it. Returns warnings."""
    for question in questions:
        _move_out_of_stem(question)
        question.answer = _written(question)
    warnings = take_listed(questions, lists)
    unkeyed = [question for question in questions if question.run and not question.answer]
    # These count only as the exam's habit.
    below = [q for q in unkeyed if q.after and re.fullmatch(r"[A-Ha-h]", q.after[0].text)]
    inside = [q for q in unkeyed if len(_KEY_IN_STEM.findall(text_of(q.stem))) == 1]
    above = [q for q in unkeyed if q.stem[1:] and re.fullmatch(r"[A-Ha-h]", q.stem[0].text)]
    if len(above) == len(questions) > 1:
        for question in above:
            question.answer, question.stem[0].text = question.stem[0].text, ""
    elif 4 * len(below) > 3 * len(unkeyed):
        for question in below:
            question.answer = question.after[0].text
    elif 4 * len(inside) > 3 * len(unkeyed):
        for question in inside:
            [question.answer] = _KEY_IN_STEM.findall(text_of(question.stem))
            for line in question.stem:
                line.text = _KEY_IN_STEM.sub(lambda key: f"{key[0][0]} {key[0][-1]}", line.text)
    return warnings


def _move_out_of_stem(question: Question) -> None:
    stem = question.stem
    while question.run and stem[1:] and (signs.leads_in(stem[-1]) or signs.is_rule(stem[-1])):
        stem.pop()
    if not question.run and stem[1:] and signs.starts_section(stem[-1]):
        stem.pop()
    if stem[1:] and (key := _KEY_ABOVE.fullmatch(stem[0].text)):
        question.after.insert(0, Line(stem[0].row, f"Answer: {key[1]}"))
        stem[0].text = ""
    for index, line in enumerate(stem[1:], 1):
        if not question.run and not line.is_code and (short := _SHORT_ANSWER.match(line.text)):
            stem[index] = line = Line(line.row, f"Answer: {line.text[short.end() :]}")
        ends = signs.answer_in(line) or (not question.run and (signs.ends(line) or line.heading))
        if ends:
            question.stem, question.after = stem[:index], stem[index:] + question.after
            break
    question.stem = question.stem[:1] + [x for x in question.stem[1:] if not signs.describes(x)]


def _written(question: Question) -> str:
    after = question.after
    found = [(index, signs.answer_in(line)) for index, line in enumerate(after)]
    beside = [answer for _, answer in found if answer]
    below = [line.text for i, answer in found if answer == "" for line in after[i + 1 : i + 2]]
    if not question.run:
        return next(iter(beside + below), "")
    again = [o for line in after if (o := signs.option_in(line)) and "ticked" in o.marks]
    ticked = ",".join(chr(ord("A") + o.place) if o.form == "upper" else o.body.text for o in again)
    # `Solution:` may head the working, above or below the line that gives the key.
    fitting = (answer for answer in [*beside, *below, ticked] if named_options(answer, question))
    return next(fitting, next(iter(beside), ""))


def named_options(answer: str, question: Question) -> list[int]:
    """The options that an answer names: by label, by text, or by a label and more words."""
    options, answer = question.options, answer.strip("*_ ")
    is_numbered = question.form == "number"
    styles = ["positions"] * is_numbered + ["letters", "text"]
    if len(answer) > 1 and not is_numbered and answer in options:
        styles.reverse()
    for style in styles if answer else ():
        if key := read_key([answer], options, style):
            return positions_of(key)
    if is_numbered and (leading := re.match(r"\(?(\d)[.)] ", answer)):
        return positions_of(read_key([leading[1]], options, "positions"))
    if leading := LEADING_LETTER.match(answer):
        return positions_of(read_key([leading[1]], options, "letters"))
    for words in _TRUTHS:
        if re.fullmatch(words, answer.rstrip("."), re.I):
            return [n for n, option in enumerate(options) if re.fullmatch(words, option, re.I)]
    letter, _, rest = answer.partition(" ")
    by_letter = read_key([letter], options, "letters")
    return positions_of(by_letter) if by_letter == read_key([rest], options, "text") else []


def marking_of(questions: Sequence[Question]) -> str | None:
    """The mark that sets some options apart in most questions. A stray bold word is no key."""
    unkeyed = [q.run.options for q in questions if q.run and not q.answer]
    counts = Counter(
        mark
        for options in unkeyed
        for mark in sorted(frozenset().union(*(option.marks for option in options)))
        if mark == "ticked" or not all(mark in option.marks for option in options)
    )
    best = max(counts, key=lambda mark: (counts[mark], mark == "ticked"), default=None)
    return best if best and (best == "ticked" or 2 * counts[best] >= len(unkeyed)) else None
