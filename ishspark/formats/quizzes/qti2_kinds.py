"""The kind of a QTI 2 or 3 item that is no choice, and what an export needs to keep it."""

from collections.abc import Mapping, Sequence
from typing import Any

from ishspark.formats.quizzes.entries import Entry, number
from ishspark.formats.xml import Element, text_at

_GAPS = {"textentryinteraction", "inlinechoiceinteraction"}
_NO_QUESTION = ("endattemptinteraction", "mediainteraction")


def correct_values(declaration: Element) -> list[str]:
    return list(filter(None, map(text_at, declaration.findall("correctresponse/*"))))


def mapped_values(declaration: Element) -> dict[str, float]:
    entries = declaration.iter("mapentry")
    return {e.get("mapkey", ""): number(e.get("mappedvalue", "")) for e in entries}


def read_kind(
    item: Element, interactions: Sequence[Element], texts: Mapping[Element, str], entry: Entry
) -> None:
    """`texts` are those of the choices inside the interactions."""
    interactions = [each for each in interactions if each.tag not in _NO_QUESTION]
    declarations = {each.get("identifier"): each for each in item.findall("responsedeclaration")}
    own = [declarations.get(each.get("responseidentifier"), each) for each in interactions]
    names = {each.tag for each in interactions}
    if not names:
        entry.kind = "description"
    elif names == {"textentryinteraction"} and len(own) == 1 and entry.kind != "cloze":
        _read_typed(item, own[0], entry)
    elif names <= _GAPS:
        entry.set_gaps([_gap(*each, texts) for each in zip(interactions, own, strict=True)])
    elif names != {"extendedtextinteraction"}:
        entry.kind = min(names - {"extendedtextinteraction"}).removesuffix("interaction")
        named, values = _by_identifier(interactions[0], texts), correct_values(own[0])
        pairs = [value.split() for value in values]
        if len(own) > 1 or not values or not all(i in named for pair in pairs for i in pair):
            return
        if entry.kind == "order" and all(len(pair) == 1 for pair in pairs):
            entry.set_order([named[value] for value in values])
        elif entry.kind == "match" and len({p[0] for p in pairs if len(p) == 2}) == len(pairs):
            targets = _by_identifier(interactions[0][-1], texts)
            unused = [("", text) for i, text in targets.items() if all(i != b for _, b in pairs)]
            entry.set_pairs([(named[a], named[b]) for a, b in pairs] + unused)


def _by_identifier(parent: Element, texts: Mapping[Element, str]) -> dict[str, str]:
    return {each.get("identifier", ""): texts[each] for each in parent.iter() if each in texts}


def _read_typed(item: Element, declaration: Element, entry: Entry) -> None:
    if item.find("templateprocessing") is not None:
        entry.kind = "calculated"
    elif declaration.get("basetype") in ("float", "integer"):
        tests = item.xpath(".//equal[@tolerancemode='absolute'][basevalue]")
        found = [(text_at(t, "basevalue"), t.get("tolerance", "").partition(" ")[0]) for t in tests]
        entry.set_numbers(found or [(answer, "") for answer in dict.fromkeys(entry.answers)])
    elif declaration.xpath(".//mapentry[@casesensitive='true']"):
        entry.details["case_sensitive"] = True


def _gap(
    interaction: Element, declaration: Element, texts: Mapping[Element, str]
) -> dict[str, Any]:
    choices = _by_identifier(interaction, texts)
    credit = [value for value, points in mapped_values(declaration).items() if points > 0]
    values = dict.fromkeys(correct_values(declaration) + credit)
    gap = {"answers": [choices.get(v, v) for v in values], "choices": list(choices.values())}
    if declaration.get("basetype") in ("float", "integer"):
        return gap | {"type": "NM"}
    is_exact = not choices and declaration.xpath(".//mapentry[@casesensitive='true']")
    return gap | ({"type": "SAC"} if is_exact else {})
