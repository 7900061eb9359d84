"""What a line of a typed exam shows by itself: a number, a label, a word such as Answer.

Cues decide nothing. `roles` weighs them, with those of all other lines.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from ishspark.formats.exams.lines import Line
from ishspark.text.labels import LABEL, LETTER, RIGHT_WORDS, TICK, places_of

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
    r"[ .:#–—-]{0,3}(?:no[.:]? ?|n[°º] ?|№ ?)?(?P<counted>\d{1,5})(?![\w%])"
    r"(?:\.\d+)*(?: of \d+)?(?: ?\([\w ]{1,20}\))?\s*[-–—.):：、．]*(?:(?<=-)>)?|"
    r"(?:第|(?-i:[A-Z])(?=\d+(?: \(\w+\))?\. ))(?P<coded>\d{1,5})(?:题[.:：、]?|(?: \(\w+\))?\. )|"
    r"(?-i:[A-Z]+\d[A-Z\d]+ \((?P<key>[A-H])\))(?: \[.*\])?$|"
    r"(?P<bare>#q |#(?=(?-i:[A-Z][a-z ]))|"
    r"(?:q|question|pregunta|frage|pergunta|quest[ãa]o|вопрос|问题|题目) ?[:：]|"
    r"q ?[.)](?: |$)|(?:\w+ )?question$)|"
    r"(?P<open>[(（\[#])?(?P<number>\d{1,5})(?:\.\d+(?=\.? ))?"
    r" ?(?P<close>\.-|\.\)|\)\.(?= )|[)）\]、．]|[.:](?!\d)|\.(?=\d{4}年)|[-–] ))\s*",
    re.I,
)
_KEYCAPS = re.compile(r"(?:\d\ufe0f?\u20e3|🔟){1,4}\.?")
_OPTION = re.compile(
    rf"(?P<bullet>[-*+] +|(?-i:o)(?:\t|  )\s*|[{BULLETS}]\s*)?"
    r"(?:(?P<box>\[[ xX✓*]\]|\[\](?= +\w)|\([ xX*]\)|[☐☑☒])\s*)?"
    rf"(?P<tick>(?:\*|[=+$#@!>~](?=\w[.)])|{TICK})\s*)?"
    rf"(?:(?i:option |choice )?(?:{LABEL}|({LETTER})(?: ?[-–] (?!{RIGHT_WORDS}$)|\t))|"
    rf"(?P<loose>(?-i:[A-H])(?= )|(?-i:[A-Ha-h])(?= ?-))[ -]+)?\s*",
    re.I,
)
_TICKED = re.compile(
    rf"^{TICK}\s*| ?(?:{TICK}|(?:<-+|←) ?(?:{RIGHT_WORDS})?|"
    rf"(?:-+>|=>|→) ?{RIGHT_WORDS}| [-–—] {RIGHT_WORDS})$",
    re.I,
)
_SIGNED = re.compile(r"^(\*(?=[^*]+$)|[#$@!+=]+ )|((?<=[^*\s]) ?\*| [#$@!+=*]+)$")
_SHORT_ANSWER = re.compile(
    r"(?:[AR] ?[:：]|A\d+\. |[=^] +|\* {2,}|>>|=>|->|[→➡⇒👉])\W?(?<![-+(\[\"'$.])"
)
KEY_ALONE = re.compile(
    r"(?:[^\W\d][\w ]{0,24}[:：=] *)?\(?((?:[A-Ha-h](?: ?[,&] ?[A-Ha-h])*|[A-H]{2,4})|\d)\)?"
    r"(?: is (?:the )?(?:correct|right|answer)(?: answer)?)?\.?"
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
    """A group of `_KINDS`, or `answer`, `code`, `picture`, `recurring`, `remark` or `text`."""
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
    within: str = ""
    """`stem` or `option`, where the numbers and letters around it say so."""
    look: str = ""
    """`stem` or `other`, in a document whose stems have a type of their own."""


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
    if line.is_code:
        return None
    if not (found := _NUMBER.match(line.text)):
        keys = _KEYCAPS.match(line.text)
        digits = keys and "".join(filter(str.isdecimal, keys[0].replace("🔟", "10")))
        return Number("1 keycap", int(digits), line.part(keys.end())) if keys and digits else None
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
    body = line.part(end)
    if letter and body.text.startswith(f"{letter}) "):  # typed, and drawn again by the program
        body = body.part(2)
    if letter and body.text.endswith(f" [{letter}]"):
        body, marks = body.part(0, -3), marks | {"ticked"}
    return marked(Option(form, places, body, frozenset(marks)))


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


def asks(text: str) -> int:
    if text.endswith(QUESTION_MARKS):
        return 2
    return int(bool(_BLANK.search(text) or ASKING_WORDS.match(text)))


def instructs(text: str) -> bool:
    return bool(_INSTRUCTS.search(text))


def unlabelled_key(line: Line, is_repeat: bool) -> tuple[str, str | None]:
    if len(line.text) < 40 and (alone := KEY_ALONE.fullmatch(line.text)):
        return "label", alone[1]
    if sign := _SHORT_ANSWER.match(line.text):
        return "sign", line.text[sign.end() :].strip()
    return "repeat" * is_repeat, None


def shape_of(text: str, above: str) -> str:
    if text.endswith((";", "{", "}", "|")) or text.startswith(("#include", "//")):
        return "code"
    if text[:1].islower() or (len(above) > _WRAPPED_AT and above[-1].isalnum()):
        return "wrapped"
    if instructs(text) and not text.endswith(QUESTION_MARKS):
        return "instruction"
    if len(text) > 100:
        return "long"
    return "sentence" if text.endswith((".", "。", "!")) or len(text) > 50 else "title"
