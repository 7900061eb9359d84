"""The pages of a queue: a reviewer's own rows, all rows, disputes, and deciding one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, g, redirect, request
from werkzeug.wrappers import Response

from ishspark.review.pages import address, bank, page, site, whole_number
from ishspark.review.queues import Filters, Place, Row
from ishspark.review.showing import shown
from ishspark.review.workflow import CARDS_A_PAGE, Card, Workflow
from ishspark.workspace import findings, forms

routes = Blueprint(
    "queues", __name__, url_prefix="/<any(pairs, closest, leaks, leads, responses):name>"
)

MOST_SKIPPED = 500
SHOWS = {"all": "All", "open": "Waiting", "decided": "Decided", "disputed": "Disputed"}
FILTERS = ("q", "show", "kind", "topic", "new", "key", "source", "min_score", "form")
"""The parts of an address that choose rows."""


@routes.url_value_preprocessor
def find_queue(_: str | None, values: dict[str, Any] | None) -> None:
    g.queue_name = values and values.pop("name")


def _workflow() -> Workflow:
    return site().workflows.get(g.queue_name) or abort(404)


@routes.get("")
def own() -> str:
    workflow, filters = _workflow(), _filters("open")
    edition = workflow.queue.edition()
    skip = [whole_number(each) for each in request.args.get("skip", "").split()]
    given = workflow.assign(g.reviewer, filters, skip[-MOST_SKIPPED:])
    return _listing(
        "own",
        given.cards,
        edition,
        filters=filters,
        assignment=given,
        count=workflow.queue.search(filters, 0).total,
        seconds=sum(workflow.second_opinions(g.reviewer, filters).values()),
        skip=" ".join(map(str, [*given.skipped, *(card.row.number for card in given.cards)])),
    )


@routes.get("/all")
def everything() -> str:
    workflow = _workflow()
    shows = SHOWS | dict(workflow.queue.verdicts)
    filters = _filters(request.args.get("show") or "all")
    if filters.show not in shows:
        abort(400, "You cannot filter by that.")
    edition = workflow.queue.edition()
    places, count = workflow.search(g.reviewer, filters, _after())
    rows = workflow.queue.rows(number for _, number in places[:CARDS_A_PAGE])
    after = places[CARDS_A_PAGE - 1] if places[CARDS_A_PAGE:] else None
    cards = workflow.cards(g.reviewer, rows)
    return _listing("all", cards, edition, after, filters=filters, shows=shows, count=count)


@routes.get("/mine")
def decided() -> str:
    places, after = _workflow().queue.decided_by(g.reviewer.name), _after()
    rest = [place for place in places if not after or place < after]
    return _grouped("mine", rest, total=len(places))


@routes.get("/disputes")
def disputes() -> str | Response:
    if not g.reviewer.lead:
        return redirect(address(f"/{g.queue_name}/all", show="disputed"), 303)
    return _grouped("disputes", _workflow().places(Filters("disputed"), _after()))


@routes.get("/<number>")
def one(number: str) -> str:
    if "X-Fragment" in request.headers:
        return _decision(number, [])
    edition = _workflow().queue.edition()
    return _listing("one", _workflow().cards(g.reviewer, [_row(number)]), edition)


@routes.post("/<number>")
def decide(number: str) -> str | Response:
    """The note comes first, so that it is kept even if the verdict is refused."""
    workflow, row, form = _workflow(), _row(number), request.form
    covered, outcome = [], "Saved."
    if "note" in form:
        covered = workflow.annotate(g.reviewer, row, form["note"], "copies" in form)
    if "undo" in form:
        covered = workflow.undo(g.reviewer, row)
        outcome = "Undone." if covered else "Nothing to undo."
    elif "verdict" in form:
        covered = workflow.decide(
            g.reviewer,
            row,
            form["verdict"],
            edition=whole_number(form.get("edition", "")),
            copies="copies" in form,
            informed="informed" in form,
        )
    if "X-Fragment" not in request.headers:
        return redirect(f"/{workflow.queue.name}/{row.number}", 303)
    return _decision(number, covered, outcome)


def _decision(number: str, covered: Sequence[int], outcome: str = "") -> str:
    """The form under a card, from which the page's script takes what has changed.

    It keeps the edition of the card above it, and shows no more of others' verdicts than before.
    """
    workflow = _workflow()
    (card,) = workflow.cards(g.reviewer, [_row(number)], blind="blind" in request.values)
    if "informed" not in request.values:
        card = replace(card, opinions=[], blind=True)
    if outcome == "Undone." and card.mine:
        outcome = f"Undone: back to {card.row.label(card.mine.verdict)}."
    elif outcome == "Saved." and not card.mine:
        outcome = "Note saved; no verdict yet." if card.my_note else "No verdict yet."
    edition = whole_number(request.values.get("edition", ""))
    values = {"card": card, "edition": edition, "covered": covered, "outcome": outcome}
    return page("fragment", queue=workflow.queue, **values)


def _grouped(view: str, places: Iterable[Place], **values: Any) -> str:
    edition = _workflow().queue.edition()
    cards, after = _workflow().page_of(g.reviewer, places)
    return _listing(view, cards, edition, after, **values)


def _listing(
    view: str, cards: Sequence[Card], edition: int, after: Place | None = None, **values: Any
) -> str:
    """`edition` was read before the cards, so that no decision is on a text that nobody saw."""
    queue = _workflow().queue
    return page(
        f"queue_{view}",
        name=queue.name,
        queue=queue,
        cards=[(card, shown(card)) for card in cards],
        edition=edition,
        disputed=queue.progress().states["disputed"] if g.reviewer.lead else 0,
        here={name: request.args[name] for name in FILTERS if request.args.get(name)},
        after=after and "{} {}".format(*after),
        start=whole_number(request.args.get("start") or "0"),
        forms=forms.names(bank().store) if site().bank else {},
        is_later="after" in request.args,
        **values,
    )


def _row(number: str) -> Row:
    rows = _workflow().queue.rows([whole_number(number)]) if number.isdecimal() else []
    return rows[0] if rows else abort(404)


def _filters(show: str) -> Filters:
    given = request.args
    return Filters(
        show,
        given.get("kind", ""),
        given.get("topic", ""),
        bool(given.get("new")),
        given.get("q", "").strip(),
        given.get("source", "").strip(),
        bool(given.get("key")),
        _number(given.get("min_score") or "0", 1, "A score is a number from 0 to 1."),
        _on_form(whole_number(given["form"])) if given.get("form") else None,
    )


def _on_form(number: int) -> frozenset[int]:
    return frozenset(findings.on_form(bank().store, forms.items_of(bank().store, number)))


def _after() -> Place | None:
    rank, _, number = request.args.get("after", "").partition(" ")
    refusal = "The address is cut short or mistyped."
    return (_number(rank, math.inf, refusal), whole_number(number)) if rank else None


def _number(text: str, highest: float, refusal: str) -> float:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    return number if 0 <= number <= highest else abort(400, refusal)
