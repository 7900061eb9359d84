"""Finding an item, all that is known of one, and checking a draft against the bank."""

from collections.abc import Sequence
from typing import Any

from flask import Blueprint, abort, g, redirect, request
from werkzeug.wrappers import Response

from ishspark.formats.exams.pasted import read_pasted
from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.report import marking
from ishspark.review import showing
from ishspark.review.finding_queue import ADDRESSES
from ishspark.review.pages import bank, page, site, whole_number
from ishspark.review.workflow import Card, Workflow
from ishspark.workspace import findings, forms, items
from ishspark.workspace.lookup import Near

routes = Blueprint("items", __name__)

ITEMS_SHOWN = 20
FINDINGS_SHOWN = 15
NEAREST_SHOWN = 5
COLLISIONS_SHOWN = 20
_ONCE_CONFIRMED: dict[findings.Queue, str] = {"lead": "leaks", "close": "pairs"}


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
        before=max(start - ITEMS_SHOWN, 0),
        more=len(found) > ITEMS_SHOWN,
    )


@routes.get("/items/<number>")
def one(number: str) -> str:
    store, item = bank().store, _item(number)
    with store.transaction(write=False):
        lists = _findings_of(item)
        exposed = [
            each for each in forms.exposures(store, [item.number]) if each.leaked != each.item
        ]
        doubt = forms.Checker(store).scans.doubt(_written_in(item))
    versions = items.versions(store, item.number)
    return page(
        "item",
        item=item,
        shown=showing.item(item, linked=False),
        lists=lists,
        leaked_clones=list(items.get(store, (each.leaked for each in exposed)).values()),
        last_scan=store.last_run("leaks"),
        doubt=doubt,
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
        shown = marking.Item(read_pasted(text) | {"id": "Your draft"}, site().language)
        row = shown.row
        found = bank().lookup.collisions(
            row["stem"], row["options"], row["key"] or row[ANSWER_TEXT], count=COLLISIONS_SHOWN + 1
        )
        collisions = _pairs(shown, [near for near in found if near.is_enemy])
        values |= {
            "draft": shown,
            "leaked": sum(near.is_enemy and near.is_leaked for near in found),
            "retired": sum(near.is_enemy and near.item.retired for near in found),
            "collisions": collisions[:COLLISIONS_SHOWN],
            "more": len(collisions) > COLLISIONS_SHOWN,
            "near": _pairs(shown, found[len(collisions) : NEAREST_SHOWN]),
        }
    return page("draft", **values)


def _findings_of(item: items.Item) -> dict[str, dict[str, Any]]:
    """A confirmed lead stands among its leaks, and a confirmed close pair among its enemies.

    Not so for a reviewer who may yet judge it blind. A retired item keeps the leaks that it had.
    """
    query = f"""
        SELECT finding, queue, upheld FROM findings WHERE (a = ?1 OR b = ?1)
        AND (live OR b IS NULL AND {findings.COUNTS}) ORDER BY state = 'dismissed', score DESC, 1
    """
    found = bank().store.execute(query, [item.number]).fetchall()
    hidden = {
        number
        for queue in _ONCE_CONFIRMED
        for number in _workflow(queue).blind.hidden_from(g.reviewer.name, (r[0] for r in found))
    }
    sections: dict[str, list[int]] = {name: [] for name in ADDRESSES.values()}
    for number, queue, upheld in found:
        is_moved = upheld and queue in _ONCE_CONFIRMED and number not in hidden
        sections[_ONCE_CONFIRMED[queue] if is_moved else ADDRESSES[queue]].append(number)
    shown = {number for numbers in sections.values() for number in numbers[:FINDINGS_SHOWN]}
    cards: dict[int, tuple[str, Card]] = {}
    for queue in {row["queue"] for row in found}:
        workflow = _workflow(queue)
        rows = workflow.queue.rows(n for n, own, _ in found if own == queue and n in shown)
        cards |= {c.row.number: (ADDRESSES[queue], c) for c in workflow.cards(g.reviewer, rows)}
    return {
        name: {"cards": [cards[n] for n in own[:FINDINGS_SHOWN]], "more": len(own[FINDINGS_SHOWN:])}
        for name, own in sections.items()
    }


def _workflow(queue: findings.Queue) -> Workflow:
    return site().workflows[ADDRESSES[queue]]


def _written_in(item: items.Item) -> int:
    return bank().store.value("SELECT written_in FROM items WHERE item = ?", [item.number])


def _pairs(shown: marking.Item, found: Sequence[Near]) -> list[dict[str, Any]]:
    return [
        showing.pair(shown, showing.item(near.item), near.evidence)
        | {"leaked": near.is_leaked, "retired": near.item.retired}
        for near in found
    ]


def _item(number: str) -> items.Item:
    wanted = whole_number(number)
    return items.get(bank().store, [wanted]).get(wanted) or abort(404)
