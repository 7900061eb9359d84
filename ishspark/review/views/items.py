"""Finding an item, all that is known of one, and checking a draft against the bank."""

from collections.abc import Sequence
from typing import Any

from flask import Blueprint, abort, g, redirect, request
from werkzeug.wrappers import Response

from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.report import marking
from ishspark.review import showing
from ishspark.review.drafts import read_draft
from ishspark.review.pages import bank, page, site, whole_number
from ishspark.review.queues import Filters
from ishspark.workspace import forms, items
from ishspark.workspace.lookup import Near

routes = Blueprint("items", __name__)

ITEMS_SHOWN = 20
FINDINGS_SHOWN = 15
NEAREST_SHOWN = 5
COLLISIONS_SHOWN = 20


@routes.get("/items")
def search() -> str | Response:
    store, words = bank().store, request.args.get("q", "").strip()
    if words and (number := items.number_of(store, words)):
        return redirect(f"/items/{number}", 303)
    start = whole_number(request.args.get("start") or "0")
    found = items.search(store, words, ITEMS_SHOWN + 1, start) if words else []
    return page(
        "items",
        words=words,
        wanted=marking.Text(words, site().language).stems,
        items=list(map(showing.item, found[:ITEMS_SHOWN])),
        start=start,
        more=len(found) > ITEMS_SHOWN,
    )


@routes.get("/items/<number>")
def one(number: str) -> str:
    store, item = bank().store, _item(number)
    lists = {}
    for name, desk in site().desks.items():
        # A retired item has no findings that are live, and its id may have passed to another.
        wanted = Filters(words=item.id)
        places = [] if item.retired else desk.queue.search(wanted, FINDINGS_SHOWN + 1).page
        rows = desk.queue.rows(number for _, number in places[:FINDINGS_SHOWN])
        lists[name] = {"cards": desk.cards(g.reviewer, rows), "more": bool(places[FINDINGS_SHOWN:])}
    versions = items.versions(store, item.number)
    return page(
        "item",
        item=item,
        shown=showing.item(item, linked=False),
        lists=lists,
        versions=[(each, showing.item(each.item, linked=False)) for each in reversed(versions)],
        forms=forms.holding(store, [item.number]),
    )


@routes.get("/items/<number>/nearest")
def nearest(number: str) -> str:
    item = _item(number)
    pairs = _pairs(showing.item(item), bank().lookup.nearest(item.number, NEAREST_SHOWN))
    return page("nearest", item=item, pairs=pairs, bare="X-Fragment" in request.headers)


@routes.route("/draft", methods=["GET", "POST"])
def draft() -> str:
    """The draft is posted, so that it stands in no address, and it is not stored."""
    text = request.form.get("text", "")
    values: dict[str, Any] = {"text": text, "bare": "X-Fragment" in request.headers, "draft": None}
    if request.method == "POST":
        shown = marking.Item(read_draft(text), site().language)
        row = shown.row
        found = bank().lookup.collisions(
            row["stem"], row["options"], row["key"] or row[ANSWER_TEXT], count=COLLISIONS_SHOWN + 1
        )
        collisions = _pairs(shown, [near for near in found if near.is_enemy])
        values |= {
            "draft": shown,
            "collisions": collisions[:COLLISIONS_SHOWN],
            "more": len(collisions) > COLLISIONS_SHOWN,
            "near": _pairs(shown, found[len(collisions) : NEAREST_SHOWN]),
        }
    return page("draft", **values)


def _pairs(shown: marking.Item, found: Sequence[Near]) -> list[dict[str, Any]]:
    return [showing.pair(shown, showing.item(near.item), near.evidence) for near in found]


def _item(number: str) -> items.Item:
    wanted = whole_number(number)
    return items.get(bank().store, [wanted]).get(wanted) or abort(404)
