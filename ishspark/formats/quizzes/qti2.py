"""QTI 2.0 to 3.0, whose names differ only in spelling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ishspark.errors import InputError
from ishspark.formats.decoding import decode
from ishspark.formats.markup import BLANK, Content, read_element
from ishspark.formats.quizzes.entries import (
    Entry,
    Quiz,
    check_option_count,
    credited,
    is_passage,
    item_html,
    joined,
    number,
)
from ishspark.formats.quizzes.files import Place
from ishspark.formats.quizzes.qti2_kinds import correct_values, mapped_values, read_kind
from ishspark.formats.xml import Element, parse_xml, text_at

_HIDDEN = ("feedbackinline", "feedbackblock", "modalfeedback", "cataloginfo", "stylesheet")
_GAPS = ("textentryinteraction", "gap")
_PARTS = ("simplechoice", "simpleassociablechoice", "gaptext", "gapimg", "inlinechoice")
_INTERACTIONS = ".//*[contains(local-name(), 'interaction')]"
_PAGES = (".html", ".htm", ".xhtml")


@dataclass
class Passages:
    """Those of a package."""

    files: dict[str, Content] = field(default_factory=dict)
    """Read already, by their path."""
    sections: dict[str, list[tuple[Element, Place]]] = field(default_factory=dict)
    """For an item's path, the blocks that the sections around it show to candidates."""


def section_passages(test: Element, place: Place, passages: Passages) -> None:
    """An item takes the blocks of the nearest section around it that has any."""
    for link in test.iter("assessmentitemref"):
        blocks = link.xpath(
            "ancestor::assessmentsection[rubricblock][1]/rubricblock[contains(@view, 'candidate')]"
        )
        shown = [
            block for block in blocks if block.get("use") not in ("instructions", "navigation")
        ]
        if item := place.find(link.get("href", "")):
            passages.sections.setdefault(item.path, [(block, place) for block in shown])


def read_qti2(
    item: Element, place: Place, quiz: Quiz, passages: Passages, tags: Sequence[str] = ()
) -> None:
    with quiz.entry("QTI 3" if "v3p" in str(item.nsmap) else "QTI 2") as entry:
        entry.name_media = place.media
        entry.id, entry.title = item.get("identifier", ""), item.get("title", "")
        for tag in tags:
            entry.label(tag)
        _ItemReader(item, place, entry, passages).read()


class _ItemReader:
    def __init__(self, item: Element, place: Place, entry: Entry, passages: Passages) -> None:
        self.item, self.place, self.entry, self.passages = item, place, entry, passages
        self.choice: Element | None = None
        """The first choice interaction, which gives the options."""
        self.options: list[Element] = []
        self.texts: dict[Element, str] = {}
        """Those of the parts."""

    def read(self) -> None:
        entry = self.entry
        for block, place in self.passages.sections.get(self.place.path, ()):
            entry.name_media = place.media
            entry.add_passage(_ItemReader(block, place, entry, self.passages)._content(block))
        entry.name_media = self.place.media
        for link in self.item.findall("assessmentstimulusref"):
            self._add_linked(link.get("href", ""))
        bodies = self.item.findall("itembody")
        entry.stem = entry.words(joined([self._content(body) for body in bodies]))
        # An answer box that stands after the question is not a gap in it.
        if (
            not self.options
            and entry.kind != "cloze"
            and self.item.findall(".//textentryinteraction")
        ):
            entry.stem = entry.stem.removesuffix(f"\n{BLANK}")
        check_option_count(len(self.options))
        idents = [option.get("identifier", "") for option in self.options]
        for ident, option in zip(idents, self.options, strict=True):
            text = entry.words(self._content(option))
            entry.options.append(text or (ident if ident.lower() in ("true", "false") else ""))
        declarations = self.item.findall("responsedeclaration")
        if self.choice is not None:
            response = self.choice.get("responseidentifier", "")
            own = [d for d in declarations if d.get("identifier", "") == response]
            entry.keys = self._keys((own or declarations)[0], idents) if declarations else []
            single = self.choice.get("maxchoices", "1") == "1"
            if entry.keys and single != (len(entry.keys) == 1):
                entry.details["single"] = single
            if len(self.item.xpath(_INTERACTIONS)) > 1:
                entry.details["unread"] = "its further interactions"
            return
        for declaration in declarations:
            if declaration.get("basetype", "") in ("string", "integer", "float"):
                entry.answers += correct_values(declaration)
                entry.answers += [
                    v for v, points in mapped_values(declaration).items() if points > 0
                ]
        read_kind(self.item, self.item.xpath(_INTERACTIONS), self.texts, entry)

    def _content(self, element: Element) -> Content:
        return read_element(element, self._replace)

    def _replace(self, element: Element, name: str) -> str | None:
        if name in _HIDDEN:
            return ""
        if name == "rubricblock" and "candidate" not in element.get("view", ""):
            return ""
        if name == "choiceinteraction" and self.choice is None:
            self.choice = element
        if name == "simplechoice" and element.getparent() is self.choice:
            self.options.append(element)
            return ""
        if name == "inlinechoiceinteraction":
            self._content(element)  # lists its choices among the parts
            return BLANK
        if name in _PARTS:
            self.texts[element] = self.entry.words(self._content(element))
            self.entry.parts.append(self.texts[element])
            return ""
        if name in _GAPS:
            return BLANK
        if name == "printedvariable":
            return f"{{{element.get('identifier', '')}}}"
        if name == "include":
            self._add_linked(element.get("href", ""))
        elif name == "object" and element.get("type", "").endswith(("html", "text/xml")):
            self._add_linked(element.get("data", ""))
        elif name == "div" and is_passage(element) and not element.xpath(_INTERACTIONS):
            self.entry.add_passage(self._content(element))
        else:
            return None
        return ""

    def _add_linked(self, address: str) -> None:
        place = self.place.find(address)
        if place is None:
            # Its name still tells this item from one about another passage.
            self.entry.media += [self.place.media(address)] if address else []
            return
        if place.path not in self.passages.files:
            self.passages.files[place.path] = _read_passage(place)
        passage = self.passages.files[place.path]
        self.entry.add_passage(Content(passage.text, formulas=passage.formulas))
        self.entry.media += passage.media

    def _keys(self, declaration: Element, idents: Sequence[str]) -> list[int]:
        if correct := correct_values(declaration):
            if not set(correct) <= set(idents):
                raise InputError("its correct response names none of its choices")
            return [index for index, ident in enumerate(idents) if ident in correct]
        response = declaration.get("identifier", "")
        points = mapped_values(declaration) or dict(_scored(self.item, response))
        single = declaration.get("cardinality", "") == "single"
        return credited([points.get(ident, 0) for ident in idents], single)


def _read_passage(place: Place) -> Content:
    try:
        if place.path.lower().endswith(_PAGES):
            content = item_html(decode(place.read()))
        else:
            root = parse_xml(place.read())
            content = read_element(next(root.iter("stimulusbody"), root))
    except InputError as error:
        raise InputError(f"its passage {place.path} {error}") from None
    return Content(content.text, list(map(place.media, content.media)), "", content.formulas)


def _scored(item: Element, response: str) -> Iterator[tuple[str, float]]:
    """Choices and their points, where only rules say so, as in items converted from QTI 1.2."""
    for rule in item.iter("responseif", "responseelseif"):
        values = rule.xpath("setoutcomevalue//basevalue[@basetype='float' or @basetype='integer']")
        if (points := max((number(text_at(value)) for value in values), default=0)) > 0:
            yield from ((ident, points) for ident in _tested(rule[0], response))


def _tested(test: Element, response: str) -> Iterator[str]:
    if test.tag in ("and", "or"):
        for inner in test:
            yield from _tested(inner, response)
    elif response in test.xpath("variable/@identifier"):
        yield from map(text_at, test.iter("basevalue"))
