"""Importing verdict files into a workspace."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pyarrow as pa

from ishspark.decisions import files, record
from ishspark.decisions.dates import now
from ishspark.decisions.files import Entry
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.workspace import decisions, items, recording
from ishspark.workspace.analysis import Analysis
from ishspark.workspace.sql import AMONG, listed
from ishspark.workspace.states import SUBJECTS, Decision, decisions_on, restate, with_copies
from ishspark.workspace.store import Store, current_user

Pair = tuple[int, int]
Placed = list[tuple[int, Entry]]
"""A finding, and a row about it that has its hashes in the order of the finding's items."""


def import_rows(
    job: Job, store: Store, rows: pa.Table, who: str | None = None, settles: bool = False
) -> None:
    """`rows` are those of a verdict file. `who` stands for the rows that name nobody."""
    entries = files.read_entries(rows, job.warn, who or current_user(), settles)
    on_pairs = [each for each in entries if not each.evidence_id]
    outdated = {(each.file, each.row) for each in on_pairs if _was_on_other_items(store, each)}
    placed = _on_leaks(store, [each for each in entries if each.evidence_id])
    placed += _on_pairs(job, store, [e for e in on_pairs if (e.file, e.row) not in outdated])
    files.refuse_clashes(placed)
    met = {(entry.file, entry.row) for _, entry in placed} | outdated
    cause = "this verdict is on nothing that the workspace holds, and is not imported"
    job.reader.reject([each.problem(cause) for each in entries if (each.file, each.row) not in met])
    with store.transaction():
        outcomes = {(each.file, each.row, _enter(store, number, each)) for number, each in placed}
        touched = {number for number, _ in placed}
        restate(store, with_copies(store, touched))
        query = f"SELECT count(*) FROM findings WHERE finding {AMONG} AND state = 'disputed'"
        disputes = store.value(query, [listed(touched)])
    added = Counter(outcome for *_, outcome in outcomes)["added"]
    job.count(imported=added, known=len(met) - added)
    job.say(f"Imported: {added:,} verdict(s); {len(met) - added:,} were known already")
    if stale := sorted(place for *place, outcome in outcomes if outcome == "stale"):
        job.warn(
            "{:,} verdict(s) without a date were given before, and have since been corrected, "
            "undone or overtaken by an edit (first: {}, row {}). They change nothing; to decide so "
            "anew, put today's date in the column when".format(len(stale), *stale[0])
        )
    if outdated:
        job.warn(
            "{:,} verdict(s) were given before, when their ids named other items (first: {}, row "
            "{}). They stay with those items".format(len(outdated), *min(outdated))
        )
    if disputes:
        job.warn(
            f"people differ on {disputes:,} of these finding(s), which count as faults until a "
            "lead settles them: in the app, or with ishspark decisions --verdicts FILE --settle"
        )


def pair_findings(store: Store, pairs: Iterable[Pair]) -> dict[Pair, int]:
    """Under the items in the order that the finding has them."""
    query = "SELECT a, b, finding FROM findings WHERE a = ?1 AND b = ?2 OR a = ?2 AND b = ?1"
    return {(a, b): number for pair in pairs for a, b, number in store.execute(query, pair)}


def missing_pairs(store: Store, pairs: Iterable[Pair]) -> list[Pair]:
    wanted = {(min(pair), max(pair)) for pair in pairs}
    return sorted(wanted - {(min(pair), max(pair)) for pair in pair_findings(store, wanted)})


def add_pairs(store: Store, analysis: Analysis, pairs: Sequence[Pair]) -> None:
    """People may know of enemies that no search found. A retired item gets no score."""
    held = items.get(store, {item for pair in pairs for item in pair})
    numbers = {each.id: each.number for each in held.values() if not each.retired}
    unscored = [(a, b) for a, b in pairs if held[a].retired or held[b].retired]
    scored = analysis.score([(held[a].id, held[b].id) for a, b in sorted({*pairs} - {*unscored})])
    plain = {"score": 0.0, "kind": "overlap", "reason": "Named in a verdict"}
    rows = [plain | {"id_a": str(a), "id_b": str(b)} for a, b in unscored]
    by_number = pa.Table.from_pylist(rows, scored.schema), {str(each): each for each in held}
    with store.transaction():
        run = store.add_run("decisions")
        for table, named in ((scored, numbers), by_number):
            recording.record_unlisted(store, run, table, named, found=False)


def _typed_ids(entry: Entry) -> str | None:
    """Those of a row that knows its items by nothing else."""
    return None if entry.evidence_id or all(entry.decision.judged) else listed(sorted(entry.ids))


def _was_on_other_items(store: Store, entry: Entry) -> bool:
    query = "SELECT finding FROM decisions WHERE typed_ids = ?"
    made = decisions_on(store, store.column(query, [_typed_ids(entry)]))
    if not (given := {n for n, own in made.items() if record.entered_before(entry.decision, own)}):
        return False
    a, b = (items.number_of(store, id) or 0 for id in entry.ids)
    return given.isdisjoint(pair_findings(store, [(a, b)]).values())


def _on_pairs(job: Job, store: Store, entries: list[Entry]) -> Placed:
    named = []
    for entry in entries:
        (id_a, id_b), (hash_a, hash_b) = entry.ids, entry.decision.judged
        a = _item_named(store, id_a, hash_a, None)
        if a and (b := _item_named(store, id_b, hash_b, a)):
            named.append(((a, b), entry))
    if missing := missing_pairs(store, dict(named)):
        with store.sole_job():
            add_pairs(store, Analysis.current(job, store), missing)
    known = pair_findings(store, dict(named))
    return [
        (known[a, b], entry)
        if (a, b) in known
        else (known[b, a], files.with_decision(entry, judged=entry.decision.judged[::-1]))
        for (a, b), entry in named
    ]


def _item_named(store: Store, id: str, hash: str, other: int | None) -> int | None:
    """By a text that it has or had, and else by its id."""
    query = """
        SELECT item FROM items WHERE hash = :hash AND item IS NOT :other
        ORDER BY id != :id, retired, item
    """
    once = "SELECT item FROM versions JOIN texts USING (text) WHERE id = :id AND hash = :hash"
    values = {"id": id, "hash": hash, "other": other}
    found = store.value(once, values) or store.value(query, values) or items.number_of(store, id)
    return None if found == other else found


def _on_leaks(store: Store, entries: list[Entry]) -> Placed:
    """In the file that a row names, else in one of that name. If it names none, in any."""
    known = defaultdict(list)
    query = "SELECT finding, source, evidence FROM findings WHERE source IS NOT NULL"
    for number, source, stored in store.execute(query) if entries else ():
        for place in {source, files.file_name(source), ""}:
            known[json.loads(stored).get("evidence_id"), place].append(number)
    placed = []
    for entry in entries:
        places = (entry.source, files.file_name(entry.source))
        found = next(filter(None, (known[entry.evidence_id, place] for place in places)), [])
        placed += [(number, entry) for number in found]
    return placed


def _enter(store: Store, number: int, entry: Entry) -> str:
    """Gives `added`, `known`, or `stale` for an undated repeat of what no longer stands."""
    new, made = entry.decision, decisions_on(store, [number])[number]
    if same := record.entered_before(new, made):
        if new.note and not _had_note(store, same, new.note):
            decisions.add_note(store, number, same, new.who, new.note)
        stands = not same.lapsed and same in record.latest_of(new.who, made)
        return "known" if stands or new.at else "stale"
    own = record.latest_of(new.who, made)
    if entry.has_unclear_date and own and own[0].verdict != new.verdict:
        cause = (
            "its date is unclear, and its maker has also decided otherwise; write it as 2026-01-31"
        )
        raise InputError.from_problems([entry.problem(cause)])
    query = f"SELECT first.hash, second.hash FROM {SUBJECTS} WHERE finding = ?"
    current = store.execute(query, [number]).fetchone()
    judged = tuple(given or own for given, own in zip(new.judged, current, strict=False))
    at = new.at or record.dated_last(new.who, made, now())
    decisions.add(store, number, replace(new, judged=judged, at=at), _typed_ids(entry))
    return "added"


def _had_note(store: Store, decision: Decision, text: str) -> bool:
    """An old file that is given again must not bring back an old note."""
    query = """
        SELECT note FROM decisions WHERE decision = ?2
        UNION SELECT text FROM notes WHERE finding = ?1 AND decision = ?2
    """
    return text in store.column(query, [decision.finding, decision.number])
