"""What a line of a typed exam shows by itself: a number, a label, a word such as Answer.

Cues decide nothing. `roles` weighs them, with those of all other lines.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ishspark.formats.exams.lines import Line
from ishspark.text.answer_lines import stated_answer
from ishspark.text.labels import LABEL, LETTER, RIGHT_WORDS, ROMANS, TICK, places_of

LETTERED = ("upper", "lower")
BULLETS = "•●○◦▪■·‣➢➤\uf0b7\uf0a7\uf0d8\uf076"
"""The last are those of Word's symbol fonts, as a PDF or a pasted text has them."""
QUESTION_MARKS = ("?", "？", "؟")
TRUTHS = (
    {"true", "t", "yes", "对", "正确", "vrai", "verdadero", "verdadeiro", "wahr", "richtig"}
    | {"верно", "✓", "✔", "✅", "√"},
    {"false", "f", "no", "错", "错误", "faux", "falso", "falsch", "неверно", "✗", "✘", "❌", "×"},
)
_FIELDS = (
    r"(?:item |question )?(?:id|type)|points?|pts|marks?|dif|difficulty|level|topic|category|"
    r"title|tags|难度|题型"
)
_KINDS = re.compile(
    # Rules, the codes of Respondus, and the frames and feedback of Markdown's dialects.
    r"(?P<rule>(?:(?:[-=*~#─—] ?){3,}|_{20,}|~~|(?-i:MC|MA|TF|ES|SA))$)|"
    r"(?P<label>\.\.\. +\S|[-+] {3}Feedback|:::|\?\?\? |(?:top|bottom) of form$|"
    rf"[\W_]{{0,6}}(?:{_FIELDS}) ?[:：].{{0,60}}$)|"
    r"(?P<lead_in>#?(?:(?:answer )?(?:options|choices|answers)|select one(?: or more)?|选项|"
    r"opciones|opções|alternativas|r[ée]ponses|propositions|respuestas|antworten|"
    r"варианты(?: ответов?)?)\W*$)|"
    r"(?P<explanation>[\W_]{0,6}(?:(?:answer |detailed |general |overall )?"
    r"(?:explanations?|rationales?|feedback)|reason(?:ing)?|references?|sources?|hint|notes?|"
    r"justifica\w+|explica\w+|erkl[äa]rung|begr[üu]ndung|coment[aá]rio|exp|"
    rf"(?:答案|试题)?解析|解释|الشرح|пояснение|giải thích|{_FIELDS})\s*(?:[:：】\]]|[-–] |$))|"
    r"(?P<section>(?:[一二三四五六七八九]、.{0,8}|单项?选择?|多项?选择?|判断|填空|简答)题|"
    r"(?:section|part|partie|parte|teil|chapter|unit|module) \w{1,4}\b(?!.*\?)|"
    r"(?:\w{1,4}[.)] )?(?:true.{1,4}false|short.answers?|essays?|fill.in.the.(?:blank|gap)s?|"
    r"multiple.choice|mcqs?)(?: questions)?\W*(?:\(.*\))?$)",
    re.I,
)
_NUMBER = re.compile(
    r"(?:[-*•] |new (?=question)|_{2,12} *(?=\d{1,5}[.)] )|[^\w\s(（\[#$+-]{1,2} ?(?=q))?"
    r"(?:(?:#?q(?:ues(?:tion)?|n)?|item|problem|mcq|pregunta|frage|aufgabe|quest[ãa]o|"
    r"pergunta|câu|вопрос|soal|soru|domanda|vraag|pytanie|问题|题目|السؤال|س)"
    r"[ .:#-]{0,3}(?:no[.:]? ?|n[°º] ?|№ ?)?(?P<counted>\d{1,5})(?![\w%])"
    r"(?:\.\d+)*(?: of \d+)?(?: ?\([\w ]{1,20}\))?\s*[-–—.):：、．]*(?:(?<=-)>)?|"
    r"(?:第|(?-i:[A-Z])(?=\d+(?: \(\w+\))?\. ))(?P<coded>\d{1,5})(?:题[.:：、]?|(?: \(\w+\))?\. )|"
    r"(?-i:[A-Z]+\d[A-Z\d]+ \((?P<key>[A-H])\))(?: \[.*\])?$|"
    r"(?P<bare>#q |#(?=(?-i:[A-Z][a-z ]))|"
    r"(?:q|question|pregunta|frage|pergunta|quest[ãa]o|вопрос|问题|题目) ?[:：]|"
    r"q ?[.)](?: |$)|(?:\w+ )?question$)|"
    r"(?P<open>[(（\[#])?(?P<number>\d{1,5})(?:\.\d+(?=\.? ))?"
    r" ?(?P<close>\.-|\.\)|[)）\]、．]|[.:](?!\d)|\.(?=\d{4}年)|[-–] ))\s*",
    re.I,
)
_UNPUNCTUATED_NUMBER = re.compile(r"(\d{1,5})\s+(?=\D.{9})")
_OPTION = re.compile(
    rf"(?P<bullet>[-*+] +|[{BULLETS}]\s*)?"
    r"(?:(?P<box>\[[ xX✓*]\]|\[\](?= +\w)|\([ xX*]\)|[☐☑☒])\s*)?"
    rf"(?P<tick>(?:\*|[=+$#@!>~](?=\w[.)])|{TICK})\s*)?"
    rf"(?:(?i:option |choice )?(?:{LABEL}|({LETTER})(?: ?[-–] (?!{RIGHT_WORDS}$)|\t))|"
    rf"(?P<loose>(?-i:[A-H])(?= )|(?-i:[A-Ha-h])(?= ?-))[ -]+)?\s*",
    re.I,
)
_COUNTED = re.compile(r"(?i)(?:[-*•] )?(?:\(?([ivx]{1,4})[.)]|(?:option|choice) ?(\d?)[.:)])\s*")
_TICKED = re.compile(
    rf"^{TICK}\s*| ?(?:{TICK}|(?:<-+|←) ?(?:{RIGHT_WORDS})?|"
    rf"(?:-+>|=>|→) ?{RIGHT_WORDS}| [-–—] {RIGHT_WORDS})$",
    re.I,
)
_SIGNED = re.compile(r"^(\*(?=[^*]+$)|[#$@!+=]+ )|((?<=[^*\s]) ?\*| [#$@!+=*]+)$")
_SHORT_ANSWER = re.compile(
    r"(?:[AR] ?[:：]|A\d+\. |[=^] +|\* {2,}|>>|=>|->|[→➡⇒👉])\W?(?<![-+(\[\"'$.])"
)
_KEY_ALONE = re.compile(
    r"(?:[^\W\d][\w ]{0,24}[:：=] *)?\(?((?:[A-Ha-h](?: ?[,&] ?[A-Ha-h])*|[A-H]{2,4})|\d)\)?\.?"
)
_BLANK = re.compile(r"[?？؟]|[:：]\s*$|___|\.\.\.|…|(?<![A-Za-z\d])[(（]\s*[)）]")
ASKING_WORDS = re.compile(
    r"(?![a-z])(?i:what|which|who|whom|whose|when|where|why|how|name|explain|describe|define|list|"
    r"calculate|compute|find|state|give|discuss|compare|identify|write|solve|evaluate|prove|"
    r"show|determine|outline|draw|true.{1,4}false|quel|quelle|qué|cuál|welche[rsn]?|qual)\b"
)
_INSTRUCTS = re.compile(
    r"(?i)\b(?:instructions?|directions|answers?|questions?|minutes|hours?|exam\w*|quiz|"
    r"marks|calculators?|phones?|pencils?|candidates?|attempt|permitted|allowed)\b"
)
_FIELD = re.compile(
    r"(?i)(?!assert|statem|reason|contex|passag|scenar|case|given)"
    r"(?:[\w -]{2,30}:|\w+(?:-\w+){2,}$)"
)
_BULLET_MARKS = {"*": {"starred"}, "+": {"led by +"}}
_DASHES = {*"-–—←→="}
_WRAPPED_AT = 60


class Number(NamedTuple):
    style: str
    """Its spelling, which the questions near it share. Those with a word start with `word`."""
    value: int | None
    rest: Line
    key: str = ""
    """As in `T1A01 (C)`."""


class Option(NamedTuple):
    form: str
    """`upper`, `lower`, `loose` (a letter without a stop), `number`, `roman`, `box`,
    `bullet` or `truth`.
    """
    places: tuple[int, ...]
    """From 0. A letter of two alphabets has two, and a bullet none."""
    body: Line
    marks: frozenset[str] = frozenset()


class Cue(NamedTuple):
    """All that `roles` knows of a line. Many lines have the same."""

    kind: str
    """A group of `_KINDS`, or `answer`, `code`, `picture`, `recurring` or `text`."""
    number: str
    form: str
    places: tuple[int, ...]
    heading: int
    asks: int
    """2 with a question mark at its end, 1 with another sign of a question."""
    shape: str
    """`empty` after its label, `code`, `wrapped`, `instruction`, `title`, `sentence` or `long`."""
    key: str
    """`label` if it is one alone, `sign` after a sign such as an arrow, `repeat` of an option."""
    after_gap: bool
    has_colon: bool
    """At its end, so that more should follow."""


@dataclass
class Parsed:
    line: Line
    cue: Cue
    number: Number | None = None
    option: Option | None = None
    answer: str = ""
    """What it gives, if it is a key."""
    role: str = ""
    is_given: bool = False
    """Whether the user chose its role."""


def kind_of(line: Line) -> str:
    if line.is_code or not line.text:
        return "code" if line.is_code else "picture"
    if line.is_running:
        return "label"
    found = _KINDS.match(line.text)
    return str(found.lastgroup) if found else "text"


def number_in(line: Line) -> Number | None:
    if line.is_code or not (found := _NUMBER.match(line.text)):
        return None
    value = found["counted"] or found["coded"] or found["number"]
    style = f"{found['open'] or ''}1{found['close'].strip()}" if found["number"] else "word"
    rest = line.part(found.end())
    # Word may draw a number before a typed one.
    again = _NUMBER.match(rest.text)
    if again and (again["bare"] or (found["close"] == again["close"] == "." and again.end() > 2)):
        rest = rest.part(again.end())
    style = f"word {line.heading}" if line.heading else "word alone" if found["bare"] else style
    return Number(style, int(value) if value else None, rest, found["key"] or "")


def option_in(line: Line) -> Option | None:
    if line.is_code or not (found := _OPTION.match(line.text)):
        return None
    letter, end = next(filter(None, found.groups()[3:]), ""), found.end()
    if found["loose"] and (found["bullet"] or found["box"]):
        letter, end = "", found.start("loose")
    places = places_of(letter) if letter else ()
    if places:
        form = "loose" if found["loose"] else "lower" if letter.islower() else "upper"
    elif found["box"]:
        form = "box"
    elif (number := _NUMBER.match(line.text, end)) and number["number"]:
        form, places, end = "number", (min(int(number["number"]), 99) - 1,), number.end()
    elif found["bullet"]:
        form = "bullet"
    elif truth := [n for n, words in enumerate(TRUTHS) if line.text.lower() in words - {"t", "f"}]:
        form, places, end = "truth", (truth[0],), 0
    else:
        return None
    marks = {f"{mark} in its label" for mark in line.mostly(0, end)}
    # `* B. Rome` among plain options is a star, and among its like a bullet.
    marks |= _BULLET_MARKS.get((found["bullet"] or " ")[0], set())
    if (tick := (found["tick"] or " ")[0]) in "$#@!>~":
        marks.add(f"led by {tick}")
    elif tick != " " or (found["box"] or "").strip("[]() ☐"):
        marks.add("ticked")
    return marked(Option(form, places, line.part(end), frozenset(marks)))


def marked(option: Option) -> Option:
    """With the marks on its text. A tick leaves the text; a sign may be a part of it."""
    body, marks = option.body, set(option.marks)
    if body.text[1:].endswith(("❌", "✗", "✘")):
        body = body.part(0, -1)
    if (
        body.text[:1].isalnum()
        and body.text.rstrip(".")[-1:].isalnum()
        and not _DASHES & {*body.text}
    ):
        pass  # most options, and the searches are slow
    elif tick := _TICKED.search(body.text):
        body = body.part(0, tick.start()) if tick.start() else body.part(tick.end())
        marks.add("ticked")
    elif sign := _SIGNED.search(body.text):
        marks.add(f"beside the sign {sign[0].strip()}")
    elif option.form == "plain" and body.text.startswith(tuple(">#@!=~")):
        marks.add(f"beside the sign {body.text[0]}")
    return Option(option.form, option.places, body, frozenset(marks | body.mostly()))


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
        is_first = (
            option and option.places < (1,) and option.form != (parsed and parsed[-1].cue.form)
        )
        if is_first or (not option and (number or asking == 2)):
            seen.clear()
        answer = None if is_lettered or line.is_code else stated_answer(line.text)
        if answer is not None:
            text = answer = answer if answer.strip("_. ") else ""
            kind = kind if kind == "lead_in" else "answer"
            key = "repeat" if answer in seen else "label" * bool(_KEY_ALONE.fullmatch(answer))
        elif kind == "text" and not number:
            key, answer = _unlabelled_key(line, text in seen)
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
            _shape(text, lines[index - 1].text) if text or body.media else "empty",
            key,
            line.after_gap,
            text.endswith((":", "：")) and not line.is_code,
        )
        parsed.append(Parsed(line, cue, number, option, line.text if answer is None else answer))
    return parsed


def asks(text: str) -> int:
    if text.endswith(QUESTION_MARKS):
        return 2
    return int(bool(_BLANK.search(text) or ASKING_WORDS.match(text)))


def instructs(text: str) -> bool:
    return bool(_INSTRUCTS.search(text))


def _unlabelled_key(line: Line, is_repeat: bool) -> tuple[str, str | None]:
    if len(line.text) < 40 and (alone := _KEY_ALONE.fullmatch(line.text)):
        return "label", alone[1]
    if sign := _SHORT_ANSWER.match(line.text):
        return "sign", line.text[sign.end() :].strip()
    return "repeat" * is_repeat, None


def _shape(text: str, above: str) -> str:
    if text.endswith((";", "{", "}", "|")) or text.startswith(("#include", "//")):
        return "code"
    if text[:1].islower() or (len(above) > _WRAPPED_AT and above[-1].isalnum()):
        return "wrapped"
    if instructs(text) and not text.endswith(QUESTION_MARKS):
        return "instruction"
    if len(text) > 100:
        return "long"
    return "sentence" if text.endswith((".", "。", "!")) or len(text) > 50 else "title"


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
