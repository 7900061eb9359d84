"""The keys of a typed exam: from an answer line, a list, the stem's brackets, or marked options."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from ishspark.formats.exams import roles
from ishspark.formats.exams.bodies import words_of
from ishspark.formats.exams.cues import KEY_ALONE, KEY_SIGN, TRUTHS, Parsed
from ishspark.formats.exams.key_lists import KeyList
from ishspark.formats.exams.lines import text_of
from ishspark.formats.exams.questions import Question
from ishspark.formats.exams.reading import Doubt
from ishspark.formats.item_limits import ANSWER_SEPARATOR
from ishspark.formats.keys import positions_of, read_key
from ishspark.formats.sheets import tidy
from ishspark.text.labels import LEADING_LETTERS, ROMANS, find_labels, places_of

_LETTERS_IN_STEM = re.compile(r"(?:（|(?<![a-z])[(\[])\s*([A-H]{1,8}|[a-h](?=\s*.$))\s*[)）\]]")
_TRUTH_IN_STEM = re.compile(rf"(?i)[(（\[]\s*({'|'.join(set().union(*TRUTHS))})\s*[)）\]]")
_REMARK = re.compile(r" [-–—(]|[.;,] |[（，。]")
_BLANK_NAME = re.compile(r"(?im)^(?:第.{1,2}空|(?:blank|gap) ?\d+) ?[:：]\s*")
_MAY_BE_ON_ALL = ("coloured", "starred", "led by +")
_SHORTEST_SECTION = 3


def take_answers(
    questions: Sequence[Question], lists: Sequence[KeyList], style: str | None
) -> list[Doubt]:
    """Give each question its written answer, and the options that it names."""
    for question in questions:
        question.answer = _written(question)
    doubts = list(_take_listed(questions, lists))
    _take_from_stems([q for q in questions if q.options and not q.answer], _LETTERS_IN_STEM)
    _take_from_stems([q for q in questions if not (q.options or q.answer)], _TRUTH_IN_STEM)
    keyed = [question for question in questions if question.options and question.answer]
    counted = [q for q in keyed if q.form != "number" and q.answer.rstrip(".").isdecimal()]
    for question in keyed:
        question.keys = named_options(question.answer, question)
    if counted and (style or not all(question.keys for question in counted)):
        doubts += _count_off(counted, style)
    return doubts


def _written(question: Question) -> str:
    lines = question.lines(roles.KEY, roles.MORE_KEY)
    if question.start.number and question.start.number.key:
        return question.start.number.key
    beside = [text for x in lines if x.role == roles.KEY and (text := tidy(_given(x, question)))]
    below = [x.line for x in lines if x.role == roles.MORE_KEY]
    if not question.options:
        if question.form == "answer" and lines[0].option and lines[1:] and lines[1].option:
            return text_of(x.line for x in lines)
        blanks = _BLANK_NAME.split("\n".join(filter(None, [*beside[:1], text_of(below)])))
        return ANSWER_SEPARATOR.join(filter(None, map(str.strip, blanks)))
    repeated = [x.option for x in question.own if x.option and x.role not in roles.ITEM_TEXT]
    ticked = " ".join(o.body.text for o in repeated if "ticked" in o.marks)
    if len(beside) == 1 and not (below or ticked):
        return beside[0]
    # `Solution:` may head the working, above or below the line that gives the key.
    texts = [tidy(line.text) for line in below]
    answers = [*beside, *texts[:1], ticked]
    answer = next((a for a in answers if named_options(a, question)), next(iter(beside), ""))
    others = [text for text in texts if named_options(text, question)]
    if answer and len({answer, *others}) < len(question.options):
        return "\n".join(dict.fromkeys([answer, *others]))
    return answer


def _given(parsed: Parsed, question: Question) -> str:
    """What a key's line says, without the word or the sign before it."""
    text = parsed.line.text
    if parsed.kind == "answer":
        return parsed.text
    if question.options and (alone := KEY_ALONE.fullmatch(text)):
        return alone[1]
    names_a_letter = question.options and question.form not in ("number", "roman")
    if (sign := KEY_SIGN.match(text)) and not (names_a_letter and parsed.is_listed):
        return text[sign.end() :].strip()
    is_first = not question.options and text[:2] == "a."
    return parsed.text if parsed.form == "bullet" or is_first else text


def named_options(answer: str, question: Question) -> list[int]:
    """The options that an answer names: by label, by text, or by a label and more words."""
    if "\n" in answer:
        return sorted({n for line in answer.split("\n") for n in named_options(line, question)})
    options, answer = question.texts, answer.strip("*_ ") or answer
    if answer not in options:
        answer = answer.lstrip("✅✔✓☑️👉➡→>=:-– ").rstrip(";✅✔✓️ ") or answer
    first, _, rest = answer.partition(" ")
    if question.form == "roman" and first.strip("().").lower() in ROMANS[: len(options)]:
        return [ROMANS.index(first.strip("().").lower())]
    if len(answer) == 1 and question.form != "number" and (own := _labelled(answer, question)):
        return own
    styles = ["positions"] * (question.form == "number") + ["letters", "text"]
    if len(answer) > 1 and question.form != "number" and answer in options:
        styles.reverse()
    for style in styles if answer else ():
        if key := read_key([answer], options, style):
            return positions_of(key)
    if leading := LEADING_LETTERS.match(answer):
        return _led(answer, leading[1], question)
    truth = next((words for words in TRUTHS if first.rstrip(".,\ufe0f").lower() in words), ())
    if named := [
        place for place, option in enumerate(options) if option.lower().split(". ")[0] in truth
    ]:
        return named
    digits = [word for word in words_of(answer)[:2] if word not in ("option", "choice")][:1]
    if question.form == "number" and digits and digits[0].isdecimal():
        return positions_of(read_key(digits, options, "positions"))
    by_text = _by_words(rest, options)
    if len(first) == 1 and by_text == _labelled(first, question) and by_text:
        return by_text
    return _by_words(answer, options)


def _by_words(answer: str, options: Sequence[str]) -> list[int]:
    """The one option with an answer's words, which a remark may follow."""
    for text in (answer, _REMARK.split(answer)[0]):
        words = words_of(text)
        if (
            len(same := [n for n, each in enumerate(options) if words and words_of(each) == words])
            == 1
        ):
            return same if any(map(str.isalpha, text)) else []
    return []


def _labelled(letter: str, question: Question) -> list[int]:
    """The option with this letter. A Cyrillic one may stand for its Latin lookalike."""
    texts = [x.line.text.lstrip("-*+•([ ")[:1].lower() for x in question.lines(roles.OPTION)]
    if question.options[0].places and texts.count(letter.lower()) == 1:
        return [texts.index(letter.lower())]
    places = places_of(letter) if letter.isalpha() else ()
    is_latin = all(map(str.isascii, texts))
    return [place for place in (places[-1:] if is_latin else places[:1]) if place < len(texts)]


def _led(answer: str, letters: str, question: Question) -> list[int]:
    """As in `B) Rome and D) Lima`. A letter beside another option's text names nothing."""
    options = [" ".join(text.casefold().split()).rstrip(".") for text in question.texts]
    named = (
        _labelled(letters, question)
        if len(letters) == 1
        else positions_of(read_key([letters], options, "letters"))
    )
    for label in find_labels(answer):
        rest = " ".join(answer[label.end :].casefold().split()).rstrip(".")
        if not label.start and rest in options and options[label.place : label.place + 1] != [rest]:
            return []
        is_joined = answer[: label.start].rstrip().endswith((",", ";", "&", " and", " et", " y"))
        if is_joined and 0 <= label.place < len(options) and rest.startswith(options[label.place]):
            named.append(label.place)
    return named


def _count_off(questions: Sequence[Question], style: str | None) -> list[Doubt]:
    """Numbers for keys, where options have none. Only a key at one end tells where they start."""
    numbers = [(int(q.answer.rstrip(".")), len(q.options)) for q in questions]
    fits = {
        "positions": all(0 < number <= count for number, count in numbers),
        "zero-based": all(number < count for number, count in numbers),
    }
    styles = [style] if style else [name for name, does in fits.items() if does]
    for question in questions if styles else ():
        question.keys = positions_of(
            read_key([question.answer.rstrip(".")], question.texts, styles[0])
        )
    cause = "keys may count from 0 or from 1; say which with --keys zero-based or --keys positions"
    return [Doubt(questions[0].start, cause, can_accept=False)] * (len(styles) > 1)


def _take_listed(questions: Sequence[Question], lists: Sequence[KeyList]) -> Iterator[Doubt]:
    """A list answers the questions between it and the list before."""
    above = 0
    for listed in lists:
        first, given = listed.lines[0], dict(listed.answers)
        own = [q for q in questions if above <= q.start.line.row <= first.line.row]
        above = first.line.row
        for some in (own, [question for question in own if question.options]):
            numbers = [question.number or place for place, question in enumerate(some, 1)]
            # Word may go on counting from the last question.
            steps = {a - b for (a, _), b in zip(listed.answers, numbers, strict=False)}
            if len(numbers) == len(listed.answers) and steps in ({0}, {len(own)}):
                found = [answer for _, answer in listed.answers]
                break
            if len(set(numbers)) == len(numbers) and len(given) == len(listed.answers):
                found = [given.pop(number, "") for number in numbers]
                if given:
                    yield Doubt(
                        first,
                        f"the list has an answer for {min(given)}, but no such question was read",
                    )
                break
        else:
            yield Doubt(first, "numbers repeat, so the listed answers were not used")
            continue
        for question, answer in zip(some, found, strict=True):
            question.answer = question.answer or tidy(answer)


def _take_from_stems(unkeyed: Sequence[Question], pattern: re.Pattern[str]) -> None:
    """What stands in brackets is the key where most stems have such."""
    inside = [q for q in unkeyed if len(pattern.findall(text_of(q.stem))) == 1]
    for question in inside if 4 * len(inside) > 3 * len(unkeyed) else ():
        [question.answer] = pattern.findall(text_of(question.stem))
        for line in question.stem:
            line.text = pattern.sub(lambda key: f"{key[0][0]} {key[0][-1]}", line.text)


def take_marked(questions: Sequence[Question]) -> list[str]:
    """Keys from marks that set some options apart. Returns the marks that counted.

    A stray bold word is no key, so a mark other than a tick must do so in half of the questions
    without a key, or in several in a row.
    """
    used: list[str] = []
    unkeyed = [question for question in questions if question.options and not question.answer]
    while unkeyed:
        apart = [_setting_apart(question) - set(used) for question in unkeyed]
        counts = Counter(mark for marks in apart for mark in sorted(marks))
        # A colour or a bullet on most options is rather that of the wrong ones.
        excess: Counter[str] = Counter()
        for question, marks in zip(unkeyed, apart, strict=True):
            for mark in (each for each in marks if each.startswith(_MAY_BE_ON_ALL)):
                excess[mark] += sum(1 if mark in each.marks else -1 for each in question.options)
        ranked = [mark for mark in counts if excess[mark] <= 0]
        ranked.sort(key=lambda mark: (mark != "ticked", -counts[mark]))
        usual = (
            m
            for m in ranked
            if m == "ticked" or 2 * counts[m] >= len(unkeyed) or _in_a_row(m, apart)
        )
        if not (mark := next(usual, "")):
            break
        for question, marks in zip(unkeyed, apart, strict=True):
            if mark in marks:
                question.keys = [
                    n for n, option in enumerate(question.options) if mark in option.marks
                ]
                _drop_sign(question, mark.partition("beside the sign ")[2])
        used.append(mark)
        unkeyed = [question for question in unkeyed if not question.keys]
    return used


def _setting_apart(question: Question) -> set[str]:
    marks = [option.marks for option in question.options]
    return set().union(*marks) - (set(marks[0]).intersection(*marks) - {"ticked"})


def _in_a_row(mark: str, apart: Sequence[set[str]]) -> bool:
    runs = groupby(mark in marks for marks in apart)
    return any(has and len(list(run)) >= _SHORTEST_SECTION for has, run in runs)


def _drop_sign(question: Question, sign: str) -> None:
    for body in (question.options[place].body for place in question.keys if sign):
        body.text = body.text.removeprefix(sign).removesuffix(sign).strip()
