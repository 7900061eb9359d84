"""The enemies that a bank's column `enemy_ids` names, as decisions that the bank has made."""

from ishspark.decisions.dates import now
from ishspark.decisions.record import CONFIRMED, Decision
from ishspark.forms.bank_columns import BANK, declared_enemies, enemy_column
from ishspark.job.job import Job
from ishspark.workspace import decisions, findings, verdict_files
from ishspark.workspace.analysis import Analysis
from ishspark.workspace.states import decisions_on, restate, with_copies
from ishspark.workspace.store import Store


def record(job: Job, store: Store, analysis: Analysis) -> None:
    """Confirm the pairs that the bank names, and undo those that it names no more.

    An export without the column says nothing of them.
    """
    if not (column := enemy_column(analysis.items.column_names)):
        return
    numbers = dict(store.execute("SELECT id, item FROM items WHERE NOT retired").fetchall())
    cells = zip(*analysis.items.select(["id", column]).to_pydict().values(), strict=True)
    pairs = [(numbers[a], numbers[b]) for a, b in declared_enemies(cells, numbers, job.warn)]
    if missing := verdict_files.missing_pairs(store, pairs):
        verdict_files.add_pairs(store, analysis, missing)
    with store.transaction():
        named = set(verdict_files.pair_findings(store, pairs).values())
        made = decisions_on(
            store, store.column("SELECT finding FROM decisions WHERE who = ?", [BANK])
        )
        own = [each for on in made.values() for each in on if each.who == BANK and not each.undone]
        # A retired item has left the export, which says nothing of its enemies.
        dropped = {f.number for f in findings.get(store, made.keys() - named) if f.live}
        decisions.undo(store, [each for each in own if each.finding in dropped], BANK)
        new = named - {each.finding for each in own if not each.lapsed}
        for pair in findings.get(store, sorted(new)):
            decisions.add(store, pair.number, Decision(CONFIRMED, BANK, now(), judged=pair.content))
        restate(store, with_copies(store, new))
