"""What a line of a typed exam shows by itself: a number, a label, a word such as Answer.

Cues decide nothing. `assign` weighs them, with those of all other lines.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ishspark.formats.exams.lines import Line
from ishspark.text.labels import LABEL, LETTER, RIGHT_WORDS, ROMANS, TICK, places_of

LETTERED = ("upper", "lower", "loose")
BULLETS = "•●○◦▪■·‣➢➤\uf0b7\uf0a7\uf0d8\uf076"
"""The last are those of Word's symbol fonts, as a PDF or a pasted text has them."""
QUESTION_MARKS = ("?", "？", "؟")
TRUTHS = (
    {"true", "t", "yes", "对", "正确", "vrai", "verdadero", "verdadeiro", "wahr", "richtig"}
    | {"верно", "đúng", "benar", "✓", "✔", "✅", "√"},
    {"false", "f", "no", "错", "错误", "faux", "falso", "falsch", "неверно", "sai", "salah"}
    | {"✗", "✘", "❌", "×"},
)
_FIELDS = (
    r"(?:item |question )?(?:id|type)|points?|pts|marks?|dif|difficulty|level|topic|category|"
    r"domain|objective|title|tags|难度|题型"
)
_KINDS = re.compile(
    # Rules, the codes of Respondus, and the frames and feedback of Markdown's dialects.
    r"(?P<rule>(?:(?:[-=*~#+─—━═] ?){3,}|_{12,}|~~|"
    r"(?-i:MC|MA|TF|ES|SA|[-=*]{6}[^a-z]*[-=*]{6}))$)|"
    r"(?P<label>\.\.\. +\S|[-+] {3}Feedback|:::|\?\?\? |(?:top|bottom) of form$|"
    r"[(\[]?[\d./ ]+(?:points?|pts|marks?)[)\]]?$|"
    r"(?:your answer|my answer|我的答案) ?[:：]|hide answer.{0,12}$|"
    r"\W*(?:click|tap) .{0,25}(?:answer|solution).{0,20}$|open hint for question \d|"
    rf"[\W_]{{0,6}}(?:{_FIELDS}) ?[:：].{{0,60}}$)|"
    r"(?P<lead_in>(?:#|[^\x00-\x7f\w]{1,2} ?)?"
    r"(?:(?:answer )?(?:options|choices|answers)|select one(?: or more)?|选项|"
    r"group of answer choices|opciones|opções|alternativas|r[ée]ponses|propositions|respuestas|"
    r"antworten|варианты(?: ответов?)?)\W*$)|"
    r"(?P<explanation>[\W_]{0,6}(?:(?:answer |detailed |general |overall )?"
    r"(?:explanations?|rationales?|feedback)|reason(?:ing)?|references?|sources?|hint|notes?|"
    r"justifica\w+|explica\w+|erkl[äa]rung|begr[üu]ndung|coment[aá]rio|exp|"
    rf"(?:答案|试题)?解析|解释|الشرح|пояснение|giải thích|{_FIELDS})\s*(?:[:：】\]]|[-–] |$))|"
    r"(?P<section>\W?(?:[一二三四五六七八九].{1,9}|单项?选择?|多项?选择?|选择|判断|填空|简答)题|"
    r"(?:section|part|partie|parte|teil|chapter|unit|module)[ -]+(?:\d+|[a-h]|[ivx]+|one|two)\b"
    r"(?!.*\?)(?!.{70})|"
    r"(?:\w{1,4}[.)] )?(?:true.{1,4}false|(?:short|long).answers?|essays?|"
    r"fill.in.the.(?:blank|gap)s?|multiple.choice|mcqs?)(?: questions)?\W*(?:\(.*\))?$)",
    re.I,
)
_NUMBER = re.compile(
    r"(?:[-*•] |new (?=question)|_{2,12} *(?=\d{1,5}[.)] )|[^\w\s(（\[#$+-]{1,2} ?(?=q))?"
    r"(?:(?:#?q(?:ues(?:tion)?|n)?|item|problem|exercise|mcq|pregunta|frage|aufgabe|quest[ãa]o|"
    r"pergunta|câu(?: hỏi)?|вопрос|задание|soal|soru|domanda|vraag|pytanie|问题|题目|السؤال|س)"
    r"[ .:#–—-]{0,3}(?:no[.:]? ?|n[°º] ?|№ ?)?(?P<counted>\d{1,5})(?![\w%])"
    r"(?:\.\d+)*(?: of \d+|/\d+)?(?: ?\([\w ]{1,20}\))?\s*[-–—.):：、．]*(?:(?<=[-.])>)?|"
    r"(?:第|(?-i:[A-Z])(?=\d+(?: \(\w+\))?\. ))(?P<coded>\d{1,5})(?:题[.:：、]?|(?: \(\w+\))?\. )|"
    r"(?-i:[A-Z]+\d[A-Z\d]+ \((?P<key>[A-H])\))(?: \[.*\])?$|"
    r"(?P<bare>#q |#(?=(?-i:[A-Z][a-z ]))|<question>|"
    r"(?:q|ques|question|pregunta|frage|pergunta|quest[ãa]o|вопрос|问题|题目) ?[:：]-?|"
    r"q ?[.)](?: |$)|(?:\w+ )?question$)|"
    r"(?P<open>[(（\[#№])?(?P<number>\d{1,5})(?:\.\d+(?=\.? ))?"
    r" ?(?P<close>\.-|\.\)|\)\.(?= )|\.\.(?= )|[)）\]、．]|:-|[.:](?!\d)|\.(?=\d{4}年)|[-–] ))\s*",
    re.I,
)
_OPTION = re.compile(
    rf"(?P<bullet>[-*+] +|(?-i:o)(?:\t|  )\s*|[{BULLETS}]\s*)?"
    r"(?:(?P<box>\[[ xX✓*]\]|\[\](?= +[\w<])|\([ xX*]\)|[☐☑☒]|<variant>|option ?:(?! ?\w\W*$))\s*)?"
    rf"(?P<tick>(?:\*|[=+$#@!>~](?=\w[.)])|{TICK})\s*)?"
    r"(?:\(?(?P<roman>[ivx]{1,4})[.)]|(?:option|choice) ?(?P<digit>\d)[.:)]|"
    rf"(?:option |choice )?(?:{LABEL}|({LETTER})(?: ?[-–] (?!{RIGHT_WORDS}$)|\t))|"
    rf"(?P<loose>(?-i:[A-H])(?=[\s一-鿿])|(?-i:[A-Ha-h])(?= ?-))[ -]*)?\s*",
    re.I,
)
_TICKED = re.compile(
    rf"^{TICK}\s*| ?(?:{TICK}(?: ?\(?{RIGHT_WORDS}\)?)?|(?:<-+|←) ?(?:{RIGHT_WORDS})?|"
    rf"(?:-+>|=>|→|//) ?(?:{RIGHT_WORDS}|answer)| [-–—] {RIGHT_WORDS})$",
    re.I,
)
_SIGNED = re.compile(r"^(\*(?=[^*]+$)|[#$@!+=]+ )|((?<=[^*\s]) ?\*| [#$@!+=*]+)$")
KEY_SIGN = re.compile(
    r"(?:[AR] ?[:：]|A\d+[.:] |[=^] +|\* {2,}|>>|=>|-+>|[→➡⇒👉])\W?(?<![-+(\[\"'$.])"
)
KEY_ALONE = re.compile(
    r"(?:[^\W\d][\w ]{0,24}[:：=] *|(?i:an\w{1,4}\.? |option ))?\(?"
    r"((?:[A-Ha-h](?: ?[,&] ?[A-Ha-h])*|[A-H]{2,4})|\d)\)?"
    r"(?: is (?:the )?(?:correct|right|answer)(?: answer)?)?\.?"
)
_ASKS = re.compile(r"[?？؟¿]|___|\.\.\.|…|(?<![A-Za-z\d])[(（]\s*[)）]")
_ASKING = (
    "what which who whom whose when where why how name explain describe define list calculate "
    "compute find state give discuss compare identify write solve evaluate prove show determine "
    "outline draw differentiate distinguish simplify derive illustrate justify briefly true "
    "match consider complete arrange convert predict create implement design "
    "quel quelle qué cuál welche welcher welches qual"
)
ASKING_WORDS = frozenset(_ASKING.split())
_INSTRUCTS = re.compile(
    r"(?i)\b(?:instructions?|directions|answers?|questions?|minutes|hours?|exams?|examination|"
    r"quiz|mcqs?|marks|calculators?|phones?|pencils?|candidates?|attempt|permitted|allowed)\b"
)
_BULLET_MARKS = {"*": {"starred"}, "+": {"led by +"}}
_DASHES = {*"-–—←→="}
_WRAPPED_AT = 60


class Number(NamedTuple):
    style: str
    """Its spelling, which the questions near it share: `word`, `bare` for a word without a
    number, the likes of `1.`, or nothing for digits that may just start a sentence."""
    value: int | None
    rest: Line
    key: str = ""
    """As in `T1A01 (C)`."""


class Option(NamedTuple):
    form: str
    """`upper`, `lower`, `loose` (a letter without a stop), `number`, `roman`, `box`,
    `bullet`, `truth` or `plain`.
    """
    places: tuple[int, ...]
    """From 0. A letter of two alphabets has two, and a bullet none."""
    body: Line
    marks: frozenset[str] = frozenset()


@dataclass(slots=True, eq=False)
class Parsed:
    line: Line
    kind: str
    """A group of `_KINDS`, or `answer`, `code`, `picture`, `field`, `remark` or `text`."""
    number: Number | None
    option: Option | None
    text: str
    """Without its number, its label or a word such as Answer."""
    asks: int
    """2 with a question mark at its end, 1 with another sign of a question."""
    role: str = ""
    is_given: bool = False
    """Whether the user chose its role."""
    doubt: str = ""
    """Why its role is not to be trusted."""

    @property
    def form(self) -> str:
        return self.option.form if self.option else ""

    @property
    def is_listed(self) -> bool:
        """Whether it has a label that little else than an option has."""
        return self.form in ("upper", "lower", "box")

    @property
    def has_colon(self) -> bool:
        return self.line.text.endswith((":", "："))

    @property
    def is_code(self) -> bool:
        text = self.text
        return self.kind == "code" or text.endswith((";", "{", "}", ">")) or text[:8] == "#include"

    @property
    def is_title(self) -> bool:
        """Whether it is a few words that make no sentence."""
        text = self.line.text
        is_short = 0 < len(text) < _WRAPPED_AT and not text.endswith((".", "。", ",", "!"))
        return is_short and not (self.asks or text[:1].islower() or {*text} & {*"=;{}<"})

    @property
    def instructs(self) -> bool:
        return self.asks < 2 and bool(_INSTRUCTS.search(self.text))

    def wraps(self, above: "Parsed") -> bool:
        """Whether it goes on with a sentence of the line above."""
        own, theirs = self.line.text, above.line.text
        if self.line.after_gap or self.kind != "text" or theirs.endswith((*QUESTION_MARKS, "。")):
            return False
        width = len(theirs) * (1 if theirs.isascii() or own[:1].lower() != own[:1].upper() else 2.5)
        is_open = theirs[-1:].isalnum() or theirs.endswith((",", "，", "、", "-"))
        is_full = width > (_WRAPPED_AT / 2 if own[:1].islower() else _WRAPPED_AT)
        return theirs.endswith(",") or (is_open and is_full)

    def ends(self, start: "Parsed") -> bool:
        """Whether it is a heading that cannot lie inside the question with this first line."""
        level = self.line.heading
        is_above = 0 < level <= (start.line.heading or level) and not self.option
        return self.kind == "section" or (is_above and self.kind == "text")


def give(lines: Sequence[Parsed], role: str) -> None:
    for parsed in lines:
        if not parsed.is_given:
            parsed.role = role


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
    return Number(style if value else "bare", int(value) if value else None, rest, found["key"])


def option_in(line: Line, above: Option | None = None) -> Option | None:
    """Below `H.`, `I.` is a letter and no numeral."""
    if line.is_code or not (found := _OPTION.match(line.text)):
        return None
    letter, end = next(filter(None, found.groups()[3:]), ""), found.end()
    is_abbreviation = letter and line.text[end : end + 2] in ("g.", "e.") and letter in "eiEI"
    if is_abbreviation or (found["loose"] and (found["bullet"] or found["box"])):
        letter, end = "", max(found.end("bullet"), found.end("box"), 0)
    places = places_of(letter) if letter else ()
    is_next = above and above.form in LETTERED and above.places[0] + 1 in places
    if letter.lower() in ROMANS and not is_next:
        form, places = "roman", (ROMANS.index(letter.lower()),)
    elif places:
        form = "number" if found["digit"] else "lower" if letter.islower() else "upper"
        form = "loose" if found["loose"] else form
    elif found["box"]:
        form = "box"
    elif (number := _NUMBER.match(line.text, end)) and number["number"]:
        form, places, end = "number", (int(number["number"]) - 1,), number.end()
    elif found["bullet"]:
        form = "bullet"
    elif any(words.issuperset(line.text.lower().split(". ")) for words in TRUTHS):
        form, end = "truth", 0
    else:
        return None
    marks = {f"{mark} in its label" for mark in line.mostly(0, end)}
    # `* B. Rome` among plain options is a star, and among its like a bullet.
    marks |= _BULLET_MARKS.get((found["bullet"] or " ")[0], set())
    if (tick := (found["tick"] or " ")[0]) in "$#@!>~":
        marks.add(f"led by {tick}")
    elif tick != " " or (found["box"] or "").strip("[]() ") in [*"xX✓*☑☒"]:
        marks.add("ticked")
    body = line.part(end + (line.text[end - 1 : end + 2] == "). "))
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
    text = body.text
    if text[:1].isalnum() and text.rstrip(".")[-1:].isalnum() and _DASHES.isdisjoint(text):
        pass  # most options, and the searches are slow
    elif len(text) > 2 and (tick := _TICKED.search(text)):
        body = body.part(0, tick.start()) if tick.start() else body.part(tick.end())
        marks.add("ticked")
    elif sign := _SIGNED.search(text):
        marks.add(f"beside the sign {sign[0].strip()}")
    elif option.form == "plain" and text.startswith(tuple(">#@!=~")):
        marks.add(f"beside the sign {text[0]}")
    return Option(option.form, option.places, body, frozenset(marks | body.mostly()))


def asks(text: str) -> int:
    if text.endswith(QUESTION_MARKS):
        return 2
    return int(bool(_ASKS.search(text)) or sets_task(text))


def sets_task(text: str) -> bool:
    first = text.partition(" ")[0].lower().rstrip(".,")
    return first in ASKING_WORDS and not (text[:1].islower() or text.isalpha())
