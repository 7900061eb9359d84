"""What is new in a workspace, and what people have to do. It names items, and quotes none."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ishspark.forms.check import few
from ishspark.report.result import Result
from ishspark.report.wording import counted, spoken
from ishspark.review.exposure import Exposure
from ishspark.review.form_watch import clearances
from ishspark.workspace import findings, forms, items
from ishspark.workspace.findings import COUNTS
from ishspark.workspace.store import Store

_CHANGES = {
    "added": "added",
    "edited": "edited",
    "retired": "retired",
    "restored": "restored",
    "renamed": "given a new id",
    "updated": "changed in other columns",
}
_PAIRS = "pair of possible enemies", "pairs of possible enemies"


class Task(NamedTuple):
    text: str
    step: str | None
    """The one whose report says more."""
    how: str = ""
    must: bool = True


def news(store: Store, since: int) -> list[str]:
    """What came after the run `since`, also by commands that were given by hand."""
    query = "SELECT DISTINCT change, id FROM versions WHERE run > ? ORDER BY id"
    changed = defaultdict(list)
    for change, id in store.execute(query, [since]):
        changed[change].append(id)
    lines = [
        f"{counted(len(ids), 'item')} {said}" + f": {few(ids)}" * bool(since)
        for change, said in _CHANGES.items()
        if (ids := changed[change])
    ] or ["The bank has not changed"]

    query = """
        SELECT kind, sum(count) FROM tallies WHERE queue = ? AND state != 'dismissed'
        AND found_in > ? AND count GROUP BY kind ORDER BY 2 DESC, kind
    """
    if kinds := dict(store.execute(query, ["pair", since]).fetchall()):
        pairs = counted(sum(kinds.values()), *_PAIRS)
        shares = ", ".join(f"{count:,} {spoken(kind)}" for kind, count in kinds.items())
        lines.append(f"{pairs} found: {shares}")
    else:
        lines.append("No new pair of enemies")
    if not store.last_run("leaks"):
        return [*lines, "Leaks were not looked for, since no source has been given"]

    leads = sum(count for _, count in store.execute(query, ["lead", since]))
    query = f"""
        SELECT id, min(found_in) FROM findings JOIN items ON item = a
        WHERE live AND queue IN ('leak', 'lead') AND {COUNTS} GROUP BY a HAVING max(found_in) > ?
        ORDER BY id
    """
    found = store.execute(query, [since]).fetchall()
    if first := [id for id, run in found if run > since]:
        lines.append(f"{counted(len(first), 'item')} found leaked: {few(first)}")
    if again := [id for id, run in found if run <= since]:
        lines.append(f"{counted(len(again), 'leaked item')} found again: {few(again)}")
    if not found:
        lines.append("No new leak in what could be read")
    if leads:
        lines.append(f"{counted(leads, 'lead')} found")
    return lines


def tasks(store: Store, results: Mapping[str, Result], since: int) -> list[Task]:
    """The most urgent first."""
    found = [*_of_inputs(results), *_of_queue(store, "leak"), *_of_leaked_items(store)]
    if "forms" in results:
        found += _of_forms(store, results["forms"])
    found += [*_of_disputes(store), *_of_queue(store, "lead"), *_of_pairs(store, since)]
    return sorted(found, key=lambda task: not task.must)


def _of_inputs(results: Mapping[str, Result]) -> Iterator[Task]:
    for step, result in results.items():
        if rows := result.size("rejected"):
            how = f"The causes are in {step}/{result.file('rejected')}."
            yield Task(f"Mend {counted(rows, 'row')} that could not be used", step, how)
        for gate in result.manifest["failed_gates"] if step != "forms" else ():
            how = "In the project's file, --pass-over is pass_over under [leaks]."
            yield Task(gate[:1].upper() + gate[1:], step, how * ("--pass-over" in gate))


def _of_leaked_items(store: Store) -> Iterator[Task]:
    if leaked := Exposure(store).to_retire():
        held = items.get(store, (each.item for each in leaked))
        keys = sum(each.key_exposed for each in leaked)
        yield Task(
            f"Retire {counted(len(leaked), 'leaked item')}"
            + f", {keys:,} with the key exposed" * bool(keys)
            + f": {few([held[each.item].id for each in leaked])}",
            "leaks",
            "Do so in your item bank, and export it again. The app has the list under To retire.",
        )


def _of_forms(store: Store, checked: Result) -> Iterator[Task]:
    failed_in_file = {row["form"] for row in checked.rows("form_summary") if not row["passes"]}
    names = defaultdict(list)
    for each in clearances(store, forms.names(store)).values():
        form = each.form
        if each.has_lapsed:
            names["Sign off {} again, as the sign-off has lapsed", "", True].append(form.name)
        if form.fails:
            how = "Accept substitutes in the app under Forms, or take forms/repaired_forms.csv."
            names["Repair {}", how, True].append(form.name)
        elif form.unchecked:
            how = f"Some items are not checked: {next(iter(form.unchecked.values()))}."
            names["Have {} checked", how, True].append(form.name)
        elif form.name in failed_in_file:
            how = "It lacks the accepted substitutes, which forms/repaired_forms.csv has."
            names["Replace your file of {}", how, True].append(form.name)
        elif not each.sign_off:
            how = "In the app, under Forms: the panel decides the closest pairs, and a lead signs."
            names["Sign off {}", how, False].append(form.name)
    for (text, how, must), own in names.items():
        yield Task(text.format(f"{counted(len(own), 'form')} ({few(own)})"), "forms", how, must)


def _of_queue(store: Store, queue: findings.Queue) -> Iterator[Task]:
    if waiting := findings.count(store, findings.Filter(queue, ["open", "lapsed"])):
        where = f"In the app, under {queue.capitalize()}s."
        yield Task(f"Review {counted(waiting, queue)}", "leaks", where)


def _of_pairs(store: Store, since: int) -> Iterator[Task]:
    """A pair that nobody has read counts as enemies, so those of earlier months can wait."""
    query = """
        SELECT found_in > ? OR state = 'lapsed', sum(count) FROM tallies
        WHERE queue = 'pair' AND state IN ('open', 'lapsed') AND count GROUP BY 1
    """
    waiting = dict(store.execute(query, [since]).fetchall())
    if new := waiting.get(True):
        where = "They are new, or an item of them was edited." if since else ""
        yield Task(
            f"Review {counted(new, *_PAIRS)}", "enemies", f"In the app, under Pairs. {where}"
        )
    if old := waiting.get(False):
        how = "Until someone does, they are kept apart on forms."
        yield Task(f"Review {counted(old, 'pair')} left from earlier months", "enemies", how, False)


def _of_disputes(store: Store) -> Iterator[Task]:
    if disputes := store.value("SELECT sum(count) FROM tallies WHERE state = 'disputed'"):
        yield Task(f"Settle {counted(disputes, 'dispute')}", None, "A lead does so in the app.")
