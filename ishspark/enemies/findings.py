"""From items, verdicts and forms to the pairs that matter."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.decisions.files import Entry
from ishspark.enemies import refit
from ishspark.enemies.blocks import Blocks, Identities
from ishspark.enemies.catalog import Catalog
from ishspark.enemies.forms import Forms, find_conflicts
from ishspark.enemies.hashes import content_hashes, spell_hash
from ishspark.enemies.meaning import VIEW_WEIGHTS, Vectors, baseline_rows, embed, unrelated_cosines
from ishspark.enemies.scan import NEIGHBOURS, Scan
from ishspark.enemies.scope import Rows, code_rows
from ishspark.enemies.scoring import SCORED, Scored, among_best, codes_of, distinct, nearest
from ishspark.enemies.search import Search
from ishspark.enemies.settings import EnemySettings
from ishspark.enemies.verdicts import Decisions, decide
from ishspark.engine.shards import Shards
from ishspark.job.job import Job
from ishspark.models.encoder import Encoder
from ishspark.text.analyzer import Analyzer

ITEMS_A_TASK = 400
"""To embed."""
PACKED = pa.schema({"array": pa.large_binary(), "count": pa.int64()})
WORTH_EMBEDDING = 0.6
"""In a large bank, the share of the cut that a pair must reach on its words to be embedded."""


@dataclass(frozen=True)
class Findings:
    blocks: Blocks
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
    embedded: int
    near_cut: int
    """The undecided pairs just under the cut."""


def find(
    job: Job,
    catalog: Catalog,
    settings: EnemySettings,
    analyzer: Analyzer,
    verdicts: Sequence[Entry] = (),
    forms: Forms | None = None,
    encoder: Encoder | None = None,
) -> Findings:
    engine = job.engine
    with job.timed("profile"):
        blocks, identities = Blocks.build(engine, catalog.items, analyzer)
    search = Search(engine, blocks, identities, catalog.groups, catalog.split)
    hashed = catalog.items.parcels if verdicts else []
    content = engine.map(lambda items: content_hashes(items.load()), hashed, "Matching verdicts")
    decisions = decide(
        verdicts, catalog.ids, [spell_hash(each) for part in content for each in part.tolist()]
    )
    forms = forms or Forms([], *np.empty((2, 0), np.int32))
    record, embedded = None, np.empty(0, np.int32)
    if encoder:
        named = [*code_rows(np.append(decisions.codes, decisions.reopened)), forms.row]
        sample = baseline_rows(identities.text)
        embedded = np.unique(np.hstack([_worth_embedding(job, search, settings), sample, *named]))
        blocks = _with_embeddings(
            job, blocks, catalog, embedded, partial(embed, encoder=encoder, analyzer=analyzer)
        )
        drawn = blocks.take(sample).embeddings
        assert drawn is not None
        statistics = replace(blocks.statistics, unrelated=unrelated_cosines(drawn))
        blocks = replace(blocks, statistics=statistics)
    if verdicts:
        evidence = blocks.evidence(*code_rows(decisions.codes[decisions.judged]))
        fitted, record = refit.fit(
            evidence, decisions.enemy[decisions.judged], len(catalog), settings
        )
        blocks = replace(blocks, refit=fitted)

    spare = int(np.bincount(np.append(*code_rows(decisions.codes))).max(initial=0))
    runner = partial(_scan, job, "Comparing items")
    with job.timed("search"):
        found = replace(search, blocks=blocks).run(settings, runner, spare * bool(settings.nearest))
    conflicts, conflict_forms = find_conflicts(engine, forms, blocks, decisions, settings.enemy_cut)
    reopened, confirmed = (
        blocks.score(*code_rows(codes), engine)
        for codes in (decisions.reopened, decisions.confirmed)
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
        blocks,
        identities,
        decisions,
        listed,
        distinct(suspects, confirmed),
        conflicts,
        conflict_forms,
        found.centres,
        record,
        found.crowded,
        len(embedded),
        0 if settings.ranked else len(undecided(found.pairs[scores < settings.min_score])),
    )


def _resumable(
    job: Job,
    label: str,
    work: Callable[[Any], tuple[NDArray[Any], int]],
    tasks: Sequence[Any],
) -> Shards[pa.Table]:
    """An array and a count for each task, kept so that an interrupted run does not repeat it."""

    def packed(task: Any) -> list[pa.Table]:
        array, count = work(task)
        return [pa.table([[array.tobytes()], [count]], schema=PACKED)]

    name = label.lower().replace(" ", "_")
    return job.checkpoint(name, Shards(packed, tasks), PACKED, label, threads=True)


def _unpacked(saved: Shards[pa.Table], task: Any) -> Iterator[tuple[bytes, int]]:
    for table in saved.work(task):
        yield from zip(*table.to_pydict().values(), strict=True)


def _scan(job: Job, label: str, scan: Scan, tasks: Sequence[slice]) -> Iterator[tuple[Scored, int]]:
    saved = _resumable(job, label, scan, tasks)
    for task in saved.tasks:
        for pairs, crowded in _unpacked(saved, task):
            yield np.frombuffer(pairs, SCORED), crowded


def _worth_embedding(job: Job, search: Search, settings: EnemySettings) -> Rows:
    if len(search.groups) <= settings.embed_all_up_to:
        return np.arange(len(search.groups), dtype=np.int32)
    wider: dict[str, float] = {"min_score": WORTH_EMBEDDING * settings.min_score}
    if settings.ranked:
        wider["nearest" if settings.nearest else "top_k"] = settings.ranked + NEIGHBOURS
    runner = partial(_scan, job, "Choosing items to embed")
    pairs = search.run(settings.model_copy(update=wider), runner).pairs
    pairs = pairs if settings.ranked else pairs[pairs["score"] >= wider["min_score"]]
    return np.union1d(pairs["a"], pairs["b"])


def _with_embeddings(
    job: Job, blocks: Blocks, catalog: Catalog, rows: Rows, read: Callable[[pa.Table], Vectors]
) -> Blocks:
    """Items that are not among `rows` get zeros."""
    items, scratch, count = catalog.items, job.engine.scratch, len(catalog)
    by_block = np.split(rows, rows.searchsorted(blocks.size * np.arange(1, len(blocks.profiles))))
    tasks = [
        own[at : at + ITEMS_A_TASK] for own in by_block for at in range(0, len(own), ITEMS_A_TASK)
    ]
    if not tasks:
        tasks = [rows]

    def levels(some: Rows) -> tuple[NDArray[np.int8], int]:
        found = read(items.take(some)).levels
        return found, found.shape[2]

    saved = _resumable(job, "Embedding", levels, tasks)
    _, width = next(_unpacked(saved, saved.tasks[0]))

    def gather(number: int) -> Any:
        start = number * blocks.size
        found = np.zeros((min(blocks.size, count - start), len(VIEW_WEIGHTS), width), np.int8)
        for own, task in zip(tasks, saved.tasks, strict=True):
            if len(own) and own[0] // blocks.size == number:
                packed, _ = next(_unpacked(saved, task))
                found[own - start] = np.frombuffer(packed, np.int8).reshape(len(own), -1, width)
        return scratch.put([Vectors.from_levels(found)])[0]

    parcels = job.engine.map(gather, range(len(by_block)), "Joining embeddings", threads=True)
    return replace(blocks, embeddings=parcels)
