"""The security analyst's pages: the items to retire, and the sources that were scanned."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from flask import Blueprint, Response, request

from ishspark.review.exposure import LeakedItem
from ishspark.review.pages import bank, download, page, whole_number
from ishspark.workspace import forms, items

routes = Blueprint("exposure", __name__)

ROWS_A_PAGE = 50
RETIRE_COLUMNS = [
    *("id", "topic", "key_exposed", "confirmed", "sources", "passages", "score", "first_seen"),
    *("forms", "clones", "stem"),
]


@routes.get("/retire")
def retire() -> str:
    leaked = _chosen_items()
    paged = _paged(leaked, "key", "topic")
    paged["rows"] = _described(paged["rows"])
    keys = sum(each.key_exposed for each in leaked)
    return page("retire", keys=keys, topics=items.topics(bank().store), **paged)


@routes.get("/items-to-retire.csv")
def retire_file() -> Response:
    rows = [
        row
        | {"forms": "; ".join(row["forms"].values())}
        | {"clones": "; ".join(clone.id for clone in row["clones"])}
        for row in _described(_chosen_items())
    ]
    table = pa.table({name: [row[name] for row in rows] for name in RETIRE_COLUMNS})
    return download(table, "items-to-retire.csv")


@routes.get("/sources")
def sources() -> str:
    scanned = bank().exposure.sources()
    words = request.args.get("q", "").casefold().split()
    chosen = [
        each
        for each in scanned
        if all(word in each.row["source"].casefold() for word in words)
        and (each.row["unread"] or not request.args.get("unread"))
    ]
    blocking = sum(each.blocks for each in scanned)
    return page("sources", scanned=len(scanned), blocking=blocking, **_paged(chosen, "q", "unread"))


def _chosen_items() -> list[LeakedItem]:
    leaked = bank().exposure.to_retire()
    if topic := request.args.get("topic"):
        held = items.get(bank().store, (each.item for each in leaked))
        leaked = [each for each in leaked if held[each.item].topic == topic]
    return [each for each in leaked if each.key_exposed or not request.args.get("key")]


def _described(leaked: Sequence[LeakedItem]) -> list[dict[str, Any]]:
    store = bank().store
    clones = {each.item: forms.clones(store, each.item) for each in leaked}
    held = items.get(store, set(clones).union(*clones.values()))
    return [
        vars(each)
        | {name: getattr(held[each.item], name) for name in ("id", "topic", "stem")}
        | {"key_exposed": bool(each.key_exposed), "confirmed": bool(each.confirmed)}
        | {"clones": [held[clone] for clone in clones[each.item] if not held[clone].retired]}
        | {"forms": forms.holding(store, [each.item, *clones[each.item]])}
        for each in leaked
    ]


def _paged(rows: Sequence[Any], *filters: str) -> dict[str, Any]:
    start = whole_number(request.args.get("start") or "0")
    return {
        "rows": rows[start : start + ROWS_A_PAGE],
        "start": start,
        "total": len(rows),
        "here": {name: request.args.get(name, "") for name in filters},
        "last_scan": bank().store.last_run("leaks"),
    }
