"""A workspace's rows in the shapes that the reports' cards take."""

from collections.abc import Mapping
from typing import Any

from ishspark.formats.item_limits import ANSWER_TEXT, DETAILS
from ishspark.formats.pictures import Pictures
from ishspark.leaks.page import shown_leak
from ishspark.report import marking
from ishspark.review.pages import bank, site
from ishspark.review.workflow import Card
from ishspark.scoring.response_pages import shown_response
from ishspark.workspace import findings, forms, items
from ishspark.workspace.findings import Finding

COPIES_NAMED = 8


def shown(card: Card) -> dict[str, Any]:
    subject = card.row.subject
    if scores := site().scores:
        return shown_response(subject, scores.prompts[subject["prompt_id"]], site().language)
    return _pair_with_copies(card) if subject.b else _leak(subject)


def item(held: items.Item, linked: bool = True) -> marking.Item:
    row = vars(held) | {ANSWER_TEXT: held.answer, DETAILS: held.details.get(DETAILS)}
    figures = marking.figures_of(row, Pictures(folders=[str(bank().store.folder)]))
    return marking.Item(
        row, site().language, f"/items/{held.number}" if linked else None, None, figures
    )


def pair(a: marking.Item, b: marking.Item, evidence: Mapping[str, Any]) -> dict[str, Any]:
    ends = {"a": a, "b": b, "id_a": a.row["id"], "id_b": b.row["id"]}
    return {"csi": None, "ish": None, **evidence, **ends}


def found_pair(finding: Finding) -> dict[str, Any]:
    assert finding.b
    evidence = finding.evidence | {"score": finding.score, "kind": finding.kind}
    if finding.queue == "close":  # a kind would claim what the score does not
        evidence["kind"] = "close_pair"
    return pair(item(finding.a), item(finding.b), evidence)


def _pair_with_copies(card: Card) -> dict[str, Any]:
    finding = card.row.subject
    shown = found_pair(finding) | {"copies": [], "more_copies": 0}
    if card.group[1:]:
        store, ends = bank().store, (finding.a.number, finding.b.number)
        copies = sorted({copy for end in ends for copy in findings.copies(store, end)} - {*ends})
        shown["copies"] = list(items.get(store, copies[:COPIES_NAMED]).values())
        shown["more_copies"] = len(copies[COPIES_NAMED:])
    return shown


def _leak(finding: Finding) -> dict[str, Any]:
    store, number = bank().store, finding.a.number
    row: dict[str, Any] = {"id": finding.a.id, "source": finding.source}
    row |= finding.evidence | {"score": finding.score, "kind": finding.kind, "new": None}
    clones = forms.clones(store, number)
    return shown_leak(row, item(finding.a)) | {
        "clones": list(items.get(store, clones[:COPIES_NAMED]).values()),
        "more_clones": len(clones[COPIES_NAMED:]),
        "forms": forms.holding(store, [number, *clones]),
    }
