"""From items, verdicts and forms to the pairs that matter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ishspark.decisions.content import content_hashes
from ishspark.decisions.files import Entry
from ishspark.enemies import refit
from ishspark.enemies.bank import Bank, Identities
from ishspark.enemies.catalog import Catalog
from ishspark.enemies.copies import Copies
from ishspark.enemies.forms import Forms, find_conflicts
from ishspark.enemies.scope import code_rows
from ishspark.enemies.scoring import SCORED, Scored, among_best, codes_of, distinct, nearest
from ishspark.enemies.search import Found, Scan, Search
from ishspark.enemies.settings import EnemySettings
from ishspark.enemies.verdicts import Decisions, decide
from ishspark.engine.shards import Shards
from ishspark.job.job import Job
from ishspark.matching.matcher import Matcher
from ishspark.matching.vectors import Rows

PACKED = pa.schema({"pairs": pa.large_binary(), "crowded": pa.int64()})


@dataclass(frozen=True)
class Findings:
    identities: Identities
    decisions: Decisions
    listed: Scored
    """The pairs to review."""
    exclusions: Scored
    """The pairs to keep apart: confirmed, or undecided and from the cut up."""
    conflicts: Scored
    """Such pairs on one form."""
    conflict_forms: Rows
    centres: Rows
    """For each row, the centre of its large family, or -1."""
    refit: dict[str, Any] | None
    crowded: int
    near_cut: int
    """The undecided pairs just under the cut."""


def find(
    job: Job,
    catalog: Catalog,
    settings: EnemySettings,
    matcher: Matcher,
    verdicts: Sequence[Entry] = (),
    forms: Forms | None = None,
) -> Findings:
    engine = job.engine
    with job.timed("profile"):
        bank, identities = Bank.of(engine, catalog, matcher)
    decisions, record = _decide(job, catalog, verdicts), None
    if verdicts:
        judged = bank.agreement(*code_rows(decisions.codes[decisions.judged]))
        fitted, record = refit.fit(judged, decisions.enemy[decisions.judged], settings)
        bank = replace(bank, judge=replace(bank.judge, refit=fitted))
    spare = int(np.bincount(np.append(*code_rows(decisions.codes))).max(initial=0))
    with job.timed("search"):
        known = bank, identities, catalog.groups, catalog.split
        copies = Copies.of(engine, *known, settings)
        search = Search(engine, *known, copies, settings)
        found = search.run(partial(_resumable, job), spare * bool(settings.nearest))
    forms = forms or Forms([], *np.empty((2, 0), np.int32))
    conflicts, conflict_forms = find_conflicts(engine, forms, bank, decisions, settings.enemy_cut)
    reopened, confirmed = (
        bank.score(*code_rows(codes), engine) for codes in (decisions.reopened, decisions.confirmed)
    )
    on_forms = conflicts
    if catalog.split is not None:  # the list keeps to pairs of a new item and an old one
        on_forms = conflicts[(conflicts["a"] < catalog.split) & (conflicts["b"] >= catalog.split)]

    def undecided(*parts: Scored) -> Scored:
        pairs = distinct(*parts) if any(map(len, parts[1:])) else parts[0]
        return pairs[~np.isin(codes_of(pairs), decisions.codes)]

    scores = found.pairs["score"]
    if settings.nearest:
        listed = nearest(undecided(found.pairs), settings.nearest, catalog.split is None)
    else:
        best = found.pairs[scores >= settings.min_score]
        best = best[among_best(best, settings.top_k)] if settings.top_k else best
        listed = undecided(best, on_forms, reopened)
    suspects = undecided(found.pairs[scores >= settings.enemy_cut], conflicts, reopened)
    return Findings(
        identities,
        decisions,
        listed,
        distinct(suspects, confirmed),
        conflicts,
        conflict_forms,
        copies.centre,
        record,
        found.crowded,
        0 if settings.ranked else len(undecided(found.pairs[scores < settings.min_score])),
    )


def _decide(job: Job, catalog: Catalog, verdicts: Sequence[Entry]) -> Decisions:
    texts = catalog.items.stashes if verdicts else []
    parts = job.engine.map(lambda items: content_hashes(items.load()), texts, "Matching verdicts")
    read = [hash for part in parts for hash in part]
    return decide(verdicts, catalog.ids, read and [read[place] for place in catalog.items.places])


def _resumable(job: Job, scan: Scan, tasks: Sequence[slice]) -> Iterator[Found]:
    """What each task finds is kept, so that an interrupted run does not repeat it."""

    def packed(task: slice) -> list[pa.Table]:
        pairs, crowded = scan(task)
        return [pa.table([[pairs.tobytes()], [crowded]], schema=PACKED)]

    label = "Comparing items"
    saved = job.checkpoint("comparing_items", Shards(packed, tasks), PACKED, label, threads=True)
    for task in saved.tasks:
        for table in saved.work(task):
            for pairs, crowded in zip(*table.to_pydict().values(), strict=True):
                yield Found(np.frombuffer(pairs, SCORED), crowded)
