"""What a line of a typed exam starts with: a number, an option's label, or a word like Answer."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ishspark.formats.exams.lines import Line
from ishspark.text.answer_lines import stated_answer
from ishspark.text.labels import LABEL, LETTER, RIGHT_WORDS, TICK, Label, label_run, place_of

LETTERED = ("upper", "lower")
STARRED = "followed or led by a star"
_ANSWER_AT_END = re.compile(r"(?<=\s)(?:(?:Correct )?(?:Answer|ANSWER|Ans)|(?:正确)?答案) ?[:：]")
_ABOUT = r"points?|pts|marks?|dif|difficulty|level|topic|category|type|title|tags|难度|题型"
_DESCRIPTION = re.compile(rf"[\W_]{{0,6}}(?:{_ABOUT}) ?[:：].{{0,60}}", re.I)
_EXPLANATION = re.compile(
    r"[\W_]{0,6}(?:(?:answer |detailed |general )?(?:explanations?|rationales?|feedback)|"
    r"reason(?:ing)?|references?|sources?|hint|justifica\w+|explica\w+|erkl[äa]rung|"
    rf"begr[üu]ndung|coment[aá]rio|exp|(?:答案|试题)?解析|解释|الشرح|{_ABOUT})"
    r"\s*(?:[:：】\]]|[-–] |$)",
    re.I,
)
_NO_TEXT = re.compile(r"\.\.\. +\S|[-+] {3}Feedback|:::|\?\?\? ")
"""Feedback as text2qti marks it, and the frames of Markdown's boxes."""
_LEAD_IN = re.compile(r"(?i)#?((answer )?(options|choices|answers)|select one( or more)?|选项)\W*")
_RULE = re.compile(r"([-=*~#─—] ?){3,}|_{20,}|~~|MC|MA|TF")
_SECTION = re.compile(
    r"(?i)[一二三四五六]、.{0,8}题|(section|part) \w{1,4}\b(?!.*\?)|(\w{1,4}\. )?"
    r"(true.{1,4}false|short.answers?|essays?|fill.in.the.blanks?|multiple.choice)( questions)?\W*$"
)
_OPTION = re.compile(
    rf"(?P<bullet>[-*+•●○◦▪] +)?(?:(?P<box>\[[ xX✓*]?\]|\([ xX*]\)|[☐☑☒])\s*)?"
    rf"(?P<tick>(?:\*|[=+$#@!>~](?=\w[.)])|{TICK})\s*)?"
    rf"(?P<label>(?i:option |choice )?(?:{LABEL}|({LETTER})(?: ?[-–] (?!{RIGHT_WORDS}$)|\t)))?\s*",
    re.I,
)
_BARE_LETTER = re.compile(r"([A-H]) +")
_TICKED = re.compile(
    rf"^{TICK}\s*| ?(?:{TICK}|(?:<-+|←) ?(?:{RIGHT_WORDS})?| [-–—] {RIGHT_WORDS})$|"
    r"(?<=[^*\s]) ?\*$|^\*(?=[^*]+$)",
    re.I,
)
_NUMBER = re.compile(
    r"(?:[-*] |new (?=question)|_{2,12} *(?=\d{1,5}[.)] ))?"
    r"(?:(?:#?q(?:ues(?:tion)?|n)?|item|problem|pregunta|frage|aufgabe|quest[ãa]o|"
    r"pergunta|câu|вопрос|soal|domanda|问题|题目|السؤال|س)"
    r"[ .:#-]{0,3}(?:no[.:]? ?|n[°º] ?)?(?P<counted>\d{1,5})(?![\w%])"
    r"(?:\.\d+)*(?: of \d+)?(?: ?\([\w ]{1,20}\))?\s*[-–—.):：、．]*(?:(?<=-)>)?|"
    r"(?:第|(?-i:[A-Z])(?=\d+(?: \(\w+\))?\. ))(?P<coded>\d{1,5})(?:题[.:：、]?|(?: \(\w+\))?\. )|"
    r"(?P<bare>#q |(?:q|question|pregunta|frage|pergunta|问题|题目) ?[:：]|q[.)] |"
    r"(?-i:[A-Z]+\d[A-Z\d]+(?= \([A-H]\)))|(?:\w+ )?question$)|"
    r"(?P<open>[(（\[#])?(?P<number>\d{1,5})(?:\.\d+(?=\.? ))?"
    r" ?(?P<close>\.-|[)）\]、．]|[.:](?!\d)|\.(?=\d{4}年)|[-–] ))\s*",
    re.I,
)


class Option(NamedTuple):
    form: str
    """`upper`, `lower`, `number`, `box`, `bullet` or `plain`."""
    place: int
    """From 0, or -1 without a label."""
    body: Line
    marks: frozenset[str]


class Number(NamedTuple):
    style: str
    """Its spelling, which the other questions of an exam share."""
    value: int | None
    rest: Line


def answer_in(line: Line) -> str | None:
    """What follows `Answer:`, if the line starts so."""
    if line.is_code:
        return None
    return line.text[2:] if line.text.startswith("^ ") else stated_answer(line.text)


def explains(line: Line) -> bool:
    return not line.is_code and bool(_EXPLANATION.match(line.text))


def is_rule(line: Line) -> bool:
    return not line.is_code and bool(_RULE.fullmatch(line.text))


def ends(line: Line) -> bool:
    """Whether no stem and no option goes on past this line."""
    return answer_in(line) is not None or explains(line) or is_rule(line)


def describes(line: Line) -> bool:
    """Such as `Difficulty: easy`."""
    return not line.is_code and bool(_DESCRIPTION.fullmatch(line.text))


def starts_section(line: Line) -> bool:
    return not line.is_code and bool(_SECTION.match(line.text))


def leads_in(line: Line) -> bool:
    return bool(_LEAD_IN.fullmatch(line.text))


def number_in(line: Line) -> Number | None:
    found = None if line.is_code else _NUMBER.match(line.text)
    if not found:
        return Number(f"heading {line.heading}", None, line) if line.heading else None
    value = found["counted"] or found["coded"] or found["number"]
    style = "word" if not found["number"] else f"{found['open'] or ''}1{found['close'].strip()}"
    style = f"word {line.heading}" if line.heading and found["number"] else style
    rest = line.part(found.end())
    if (again := _NUMBER.match(rest.text)) and again["bare"]:
        rest = rest.part(again.end())
    return Number(style, int(value) if value else None, rest)


def option_in(line: Line, bare_letters: bool = False) -> Option | None:
    found = _OPTION.match(line.text)
    if line.is_code or not found:
        return None
    letter = next(filter(None, found.groups()[4:]), "")
    end = found.end()
    if not letter and bare_letters and (bare := _BARE_LETTER.match(line.text, end)):
        letter, end = bare[1], bare.end()
    if letter and (place := place_of(letter)) >= 0:
        form = "lower" if letter.islower() else "upper"
    elif (number := _NUMBER.match(line.text, end)) and number["number"] and not found["box"]:
        form, place, end = "number", int(number["number"]) - 1, number.end()
    elif found["box"] or found["bullet"]:
        form, place = "box" if found["box"] else "bullet", -1
    else:
        return None
    body = line.part(end)
    ticked = found["tick"] or re.search("[xX✓*☑☒]", found["box"] or "")
    # `* B. Rome` among plain options is a star, and among its like a bullet.
    marks = {"starred"} if (found["bullet"] or " ")[0] in "*+" else set()
    if (found["tick"] or " ")[0] in "$#@!>~":
        marks, ticked = marks | {f"led by {found['tick'][0]}"}, None
    if tick := _TICKED.search(body.text):
        unticked = body.part(tick.end()) if not tick.start() else body.part(0, tick.start())
        if "*" in tick[0]:
            marks.add(STARRED)
        else:
            body, ticked = unticked, "yes"
    marks |= body.mostly() | {f"{mark} in its label" for mark in line.mostly(0, end)}
    return Option(form, place, body, frozenset(marks | ({"ticked"} if ticked else set())))


def one_part_a_line(lines: Sequence[Line], is_one_item: bool = False) -> Iterator[Line]:
    """Options and answers that share a line, each on its own."""
    lines = [line for line in lines if line.is_code or not _NO_TEXT.match(line.text)]
    options = list(map(option_in, lines))
    for line, own, following in zip(lines, options, [*options[1:], None], strict=False):
        if line.is_code or answer_in(line) is not None or explains(line):
            yield line
            continue
        first = own.place if own and own.form in LETTERED else 0
        labels = label_run(line.text, first)
        is_option = own and own.form in LETTERED
        next_place = following.place if following and following.form in LETTERED else -1
        # `A. Vitamin B. Not C` is one option if B follows, and a stem may list `(a) … (b) …`.
        if next_place == first + bool(is_option) or not (
            is_option or (is_one_item and len(lines) == 1) or _has_options(line, labels, next_place)
        ):
            labels = []
        starts = [label.start for label in labels[bool(is_option) :]]
        starts = [at - (line.text[at - 1] == "*") for at in starts]
        if (is_option or labels) and (answer := _ANSWER_AT_END.search(line.text)):
            starts = [*(at for at in starts if at < answer.start()), answer.start()]
        yield from line.split(starts)


def _has_options(line: Line, labels: Sequence[Label], next_place: int) -> bool:
    """Whether a question's line goes on with its options, and is no explanation of them."""
    before = line.text[: labels[0].start].rstrip() if labels else ""
    asks = before.endswith(tuple("?？:：)）_")) or number_in(line)
    return bool(asks) and (len(labels) > 2 or next_place == len(labels))
