"""`enemies` on a workspace: its standing pairs, without a search."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.enemies import tables
from ishspark.enemies.findings import Findings
from ishspark.enemies.listing import ENEMY_SCHEMA, KINDS, LABELS, ORDER
from ishspark.enemies.pipeline import HISTOGRAM_BINS
from ishspark.enemies.scoring import SCORED, Scored, among_best, codes_of, joined
from ishspark.enemies.settings import EnemySettings
from ishspark.enemies.verdicts import Decisions
from ishspark.job.job import Job
from ishspark.similarity.pair_items import with_items
from ishspark.workspace import decision_tables, findings
from ishspark.workspace.analysis import Analysis, depend_on
from ishspark.workspace.recording import turned
from ishspark.workspace.search import Search
from ishspark.workspace.store import Store

OWN_COLUMNS = {"new": pa.bool_(), "first_seen": pa.string(), "decision": pa.string()}
SCHEMA = pa.schema([*ENEMY_SCHEMA, *OWN_COLUMNS.items()])


def holds_pairs_of(kept: Search, wanted: Search) -> bool:
    """Whether the pairs of a search are among those that a workspace keeps."""
    shorter = {"min_score": wanted.settings.min_score, "top_k": wanted.settings.top_k}
    same = replace(kept, settings=kept.settings.model_copy(update=shorter)) == wanted
    return same and wanted.settings.min_score >= kept.settings.min_score


def run(job: Job, store: Store, settings: EnemySettings) -> None:
    with store.transaction(write=False):
        depend_on(job, store)
        pairs, decided = standing(store), decision_tables.tables(store)["verdicts"]
        analysis = Analysis.current(job, store) if job.writer.wants("exclusions") else None
        decision_tables.warn_of_lapses(job, store, "pair")
        synced = store.last_run("sync")
    # What people have decided holds whatever its score.
    pairs = pairs.filter(
        (pc.field("score") >= settings.min_score) | pc.field("decision").is_valid()
    )
    confirmed = pc.equal(pairs["decision"], "confirmed").fill_null(False).to_numpy()
    waiting = ~confirmed
    if analysis:
        scored = _scored(analysis, pairs)
        if settings.top_k:
            waiting &= among_best(scored, settings.top_k) | pairs["decision"].is_valid().to_numpy()
        job.write_table("items", analysis.items, csv=False)
        _write_exports(job, analysis, scored, confirmed)
    listed, labels = pairs.filter(waiting), [*LABELS, *OWN_COLUMNS]
    job.write_table("enemies", listed, sort=ORDER, labels=labels, csv=partial(with_items, job))
    if len(decided):
        job.write_table("verdicts", decided, labels=set(decided.column_names) - {"note"})
        job.count(verdicts={"applied": decided["status"].to_pylist().count("applied")})
    if analysis and synced:
        _summarize(job, len(analysis.items), listed, settings, synced.at[:10])


def standing(store: Store) -> pa.Table:
    """The live pairs that count as enemies, each with the lower id first."""
    query = f"""
        SELECT first.id AS id_a, second.id AS id_b, first.hash AS hash_a, second.hash AS hash_b,
            score, kind, found_in >= ? AS new, at AS first_seen, nullif(state, 'open') AS decision,
            evidence
        FROM findings JOIN runs ON run = found_in
        JOIN items AS first ON first.item = a JOIN items AS second ON second.item = b
        WHERE live AND b AND {findings.COUNTS}
    """
    parts = [SCHEMA.empty_table()]
    with store.transaction(write=False):
        cursor = store.execute(query, [findings.latest_run(store, "pair")])
        while batch := cursor.fetchmany(10_000):
            parts.append(pa.Table.from_pylist([_row(dict(each)) for each in batch], SCHEMA))
    return pa.concat_tables(parts)


def _row(stored: dict[str, Any]) -> dict[str, Any]:
    row = stored | json.loads(stored["evidence"]) | {"new": bool(stored["new"])}
    if row["id_a"] < row["id_b"]:
        return row
    other = {"id_a": "id_b", "id_b": "id_a", "hash_a": "hash_b", "hash_b": "hash_a"}
    return turned(row) | {name: row[theirs] for name, theirs in other.items()}


def _scored(analysis: Analysis, pairs: pa.Table) -> Scored:
    scored = np.zeros(len(pairs), SCORED)
    for end in "ab":
        scored[end] = pc.index_in(pairs[f"id_{end}"], analysis.catalog.ids)
    scored["score"], scored["kind"] = pairs["score"], pc.index_in(pairs["kind"], KINDS)
    return scored


def _write_exports(job: Job, analysis: Analysis, pairs: Scored, confirmed: np.ndarray) -> None:
    codes = np.sort(codes_of(pairs[confirmed]))
    every = np.ones(len(codes), bool)
    found = Findings(
        analysis.bank.identities,
        Decisions(codes, every, every, reopened=codes[:0]),
        listed=joined(),
        exclusions=pairs,
        conflicts=joined(),
        conflict_forms=np.empty(0, np.int32),
        centres=analysis.centres,
        refit=None,
        crowded=0,
        near_cut=0,
    )
    tables.write_groups(job, analysis.catalog, found)
    tables.write_exports(job, analysis.catalog, found)
    if len(sizes := np.unique(found.centres[found.centres >= 0], return_counts=True)[1]):
        job.warn(analysis.search.settings.explain_families(len(sizes), int(sizes.sum())))


def _summarize(job: Job, items: int, listed: pa.Table, settings: EnemySettings, day: str) -> None:
    named, new = listed["kind"].to_pylist(), listed["new"].to_pylist().count(True)
    kinds = {kind: named.count(kind) for kind in KINDS.to_pylist()}
    job.count(
        items=[items],
        enemies=len(listed),
        new=new,
        kinds=kinds,
        order=["-new", *ORDER],
        score_histogram=np.histogram(listed["score"], HISTOGRAM_BINS, (0, 1))[0].tolist(),
    )
    job.say(
        f"Items: {items:,}. Pairs to review: {len(listed):,} (score >= {settings.min_score:g}), "
        f"of which {new:,} are new with the sync of {day}"
    )
    for kind, count in kinds.items():
        if count:
            job.say(f"  {kind:<13}{count:>9,}")
    job.say(tables.for_assembly(job))
