"""The `history` job: all that happened to one item."""

from collections.abc import Iterator
from math import inf
from typing import Any

import pyarrow as pa

from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.workspace import decision_tables, decisions, findings, forms, items
from ishspark.workspace.findings import Finding
from ishspark.workspace.store import Store

SCHEMA = pa.schema(
    dict.fromkeys(["when", "event", "id", "detail", "who", "note", "stem"], pa.string())
    | {"options": pa.list_(pa.string()), "key": pa.string()}
)
EVENTS_SHOWN = 40
_STATUS = {"changed": "lapsed with an edit"}

Row = dict[str, Any]


def run(job: Job, store: Store, id: str) -> None:
    with store.transaction(write=False):
        if not (number := items.number_of(store, id.strip())):
            raise InputError(f"no item of {store.folder} has, or ever had, the id {id}")
        item, found = items.get(store, [number])[number], findings.of_item(store, number)
        events = [
            *_versions(store, number),
            *_findings(store, number, found),
            *_swaps(store, number),
        ]
        on_forms = ", ".join(forms.holding(store, [number]).values())
    events.sort(key=lambda event: (event["when"], event.get("run", inf)))  # times are in seconds
    labels = ["when", "event", "detail", "who"]
    job.write_table("history", pa.Table.from_pylist(events, SCHEMA), labels=labels)
    job.count(id=item.id, retired=item.retired)
    place = "retired" if item.retired else "in the bank"
    job.say(f"{item.id}: {place}" + (f", on form {on_forms}" if on_forms else ""))
    if len(events) > EVENTS_SHOWN:
        job.say(f"  {len(events) - EVENTS_SHOWN:,} earlier event(s) are in history.csv")
    for event in events[-EVENTS_SHOWN:]:
        by = f" ({event['who']})" if event.get("who") else ""
        job.say(f"  {event['when'][:10]}  {event['event']:<9}{event['detail']}{by}")


def _versions(store: Store, number: int) -> Iterator[Row]:
    before: dict[str, Any] = {}
    for version in items.versions(store, number):
        item = version.item
        parts = ("passage", "stem", "options", "key", "answer", "media", "topic")
        after = {name: getattr(item, name) for name in parts} | item.details
        changed = [name for name in after | before if before.get(name) != after.get(name)]
        changed = [name for name in changed if before and name != "id"]
        details = [f"as {item.id}"] * (before.get("id") != item.id) + changed
        text = {"stem": item.stem, "options": item.options, "key": item.key or item.answer}
        event = {"when": version.at, "event": version.change, "detail": ", ".join(details)}
        yield event | text | {"id": item.id, "who": version.who, "run": version.run}
        before = after | {"id": item.id}


def _findings(store: Store, number: int, found: list[Finding]) -> Iterator[Row]:
    subjects = {}
    for each in found:
        other = each.b if each.a.number == number else each.a
        subjects[each.number] = subject = f"with {other.id}" if other else f"in {each.source}"
        detail = f"{subject}: {each.kind}, {each.score:.2f}"
        detail += ", key exposed" * bool(each.evidence.get("key_exposed"))
        detail += ", no longer listed" * (not each.live)
        if each.queue != "close":
            event = {"when": each.first_seen, "event": each.queue, "detail": detail}
            yield event | {"run": each.found_in}
    for row in decision_tables.described(store, subjects):
        detail = f"{row['verdict']} {subjects[row['finding']]}"
        if row["status"] != "applied":
            detail += f", {_STATUS.get(row['status'], row['status'])}"
        yield row | {"event": "decided", "detail": detail, "id": None}
    for finding, notes in decisions.notes(store, subjects).items():
        for who, at, text in notes:
            yield {
                "when": at,
                "event": "noted",
                "detail": subjects[finding],
                "who": who,
                "note": text,
            }


def _swaps(store: Store, number: int) -> Iterator[Row]:
    query = """
        SELECT at, who, note, name, swaps.item = :item AS leaves, id FROM swaps
        JOIN forms USING (form) JOIN items ON items.item = swaps.item + substitute - :item
        WHERE :item IN (swaps.item, substitute) ORDER BY swap
    """
    for at, who, note, form, leaves, other in store.execute(query, {"item": number}):
        detail = f"{'gave way to' if leaves else 'took the place of'} {other} on form {form}"
        yield {"when": at, "event": "swapped", "detail": detail, "who": who, "note": note or None}
