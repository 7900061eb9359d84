"""The `enemies` job."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from ishspark.decisions.files import Entry
from ishspark.enemies import forms as form_check
from ishspark.enemies import tables
from ishspark.enemies.assembly import cluster_order
from ishspark.enemies.catalog import Catalog, segment_size
from ishspark.enemies.findings import Findings, find
from ishspark.enemies.forms import FormRequest, Forms
from ishspark.enemies.kinds import Kind
from ishspark.enemies.listing import ENEMY_SCHEMA, LABELS, NEAREST_ORDER, ORDER, Lister
from ishspark.enemies.scope import Scope
from ishspark.enemies.scoring import Scored, codes_of
from ishspark.enemies.search import is_exhaustive
from ishspark.enemies.settings import EnemySettings
from ishspark.enemies.verdicts import declared
from ishspark.enemies.verdicts import write as write_verdicts
from ishspark.engine.shards import Shards
from ishspark.items.same_pictures import list_same_pictures
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.matching.matcher import Matcher
from ishspark.similarity import spaces
from ishspark.similarity.pair_items import ITEM_TABLES, with_items
from ishspark.similarity.space.space import Space
from ishspark.text.glossary import Glossary

FEW_PAIRS, MANY_PAIRS = 4000, 10_000
"""For one task."""
HISTOGRAM_BINS = 20


def run(
    job: Job,
    sources: Sequence[Input],
    settings: EnemySettings,
    space: Space | None = None,
    verdicts: Sequence[Entry] | None = None,
    form_request: FormRequest | None = None,
    glossary: Glossary | None = None,
) -> None:
    """`sources` are the bank and, if there is one, the bank that it is checked against."""
    list_same_pictures(job, *sources)
    sides = [each.shards for each in sources]
    with job.timed("catalog"):
        catalog = Catalog.of(job.engine, sides, settings.within, segment_size(settings))
    if catalog.ungrouped:
        job.warn(
            f"{catalog.ungrouped:,} item(s) have no {settings.within}, and are compared only with "
            "each other"
        )
    forms = Forms.of(form_request.file, catalog.ids) if form_request else None
    exhaustive = is_exhaustive(Scope.of(catalog.groups, catalog.split), settings)

    space = spaces.analyze(job, sides, space).space
    matcher = Matcher.load(job.language, glossary, settings.encoder)
    entries = [*(verdicts or []), *declared(job, sources, catalog.ids)]
    found = find(job, catalog, settings, matcher, entries, forms)
    if len(sizes := np.unique(found.centres[found.centres >= 0], return_counts=True)[1]):
        job.warn(settings.explain_families(len(sizes), int(sizes.sum())))
    if found.crowded:
        job.warn(settings.explain_crowding(found.crowded))

    for name, source in zip(
        ITEM_TABLES, sources if job.writer.wants("items") else [], strict=False
    ):
        job.write_table(name, source, csv=False)
    lister = Lister(matcher, space, found.decisions.reopened)
    _write_list(job, lister, catalog, found.listed, settings)
    if not job.writer.wants("exclusions"):
        return
    tables.write_groups(job, catalog, found)
    tables.write_exports(job, catalog, found)
    _summarize(job, catalog, found, settings, exhaustive)
    if verdicts is not None:
        write_verdicts(job, found.decisions)
        _tell_refit(job, found, settings)
    if forms and form_request:
        conflicts = _conflicts(lister, catalog, found, forms)
        form_check.write(job, form_request, forms, sources, catalog.ids, conflicts)


def _write_list(
    job: Job, lister: Lister, catalog: Catalog, pairs: Scored, settings: EnemySettings
) -> None:
    items, by_id = catalog.items, catalog.split is None and not settings.nearest
    order = NEAREST_ORDER if settings.nearest else ORDER
    if len(pairs) <= FEW_PAIRS:
        rows = lister.of_rows(items, pairs, by_id)
    else:
        # Pairs of one cluster go to one task, which then reads each of its items once.
        pairs = pairs[cluster_order(pairs["a"], pairs["b"], len(catalog))]
        size = np.clip(len(pairs) // (2 * job.engine.cores), FEW_PAIRS, MANY_PAIRS)
        tasks = np.array_split(pairs, -(-len(pairs) // size))
        rows = Shards(lambda some: [lister.of_rows(items, some, by_id)], tasks)
    csv = partial(with_items, job)
    job.write_table(
        "enemies", rows, ENEMY_SCHEMA, sort=order, labels=LABELS, csv=csv, label="Giving reasons"
    )


def _conflicts(lister: Lister, catalog: Catalog, found: Findings, forms: Forms) -> pa.Table:
    rows = lister.of_rows(catalog.items, found.conflicts, catalog.split is None)
    confirmed = np.isin(codes_of(found.conflicts), found.decisions.confirmed)
    verdicts = pa.array(["enemy" if each else None for each in confirmed], pa.string())
    rows = rows.drop_columns("verdict").append_column("verdict", verdicts)
    return rows.add_column(0, "form", pa.array(forms.names).take(found.conflict_forms))


def _summarize(
    job: Job, catalog: Catalog, found: Findings, settings: EnemySettings, exhaustive: bool
) -> None:
    listed, split, written = found.listed, catalog.split, job.result.tables
    sizes = [len(catalog)] if split is None else [split, len(catalog) - split]
    counts = np.bincount(listed["kind"], minlength=len(Kind)).tolist()
    kinds = {kind.name: counts[kind] for kind in Kind}
    job.count(
        items=sizes,
        compared=Scope.of(catalog.groups, split).pairs,
        exhaustive=exhaustive,
        enemies=len(listed),
        kinds=kinds,
        order=ORDER,
        score_histogram=np.histogram(listed["score"], HISTOGRAM_BINS, (0, 1))[0].tolist(),
        crowded_items=found.crowded,
        embedded_items=len(catalog) if settings.encoder else 0,
        near_cut={"pairs": found.near_cut, "from": settings.near_cut},
    )
    items = " against ".join(f"{size:,}" for size in sizes)
    best = f", among either item's best {settings.top_k}" if settings.top_k else ""
    rule = f"score >= {settings.min_score:g}{best}"
    if settings.nearest:
        sure = (listed["score"] >= settings.enemy_cut).sum()
        rule = f"each item's {settings.nearest} nearest; {sure:,} reach {settings.enemy_cut:g}"
    job.say(f"Items: {items}. Pairs to review: {len(listed):,} ({rule})")
    for name, count in kinds.items():
        if count:
            job.say(f"  {name:<13}{count:>9,}")
    if settings.min_score and not settings.nearest:
        job.say(
            f"Just under the cut: {found.near_cut:,} pair(s), which --min-score "
            f"{settings.near_cut:g} lists. --nearest 5 shows each item's nearest, however far"
        )
    job.say(
        f"{tables.for_assembly(job)}. "
        f"Groups of copies: {written['groups']:,}. Families: {job.result.counts['families']:,}"
    )


def _tell_refit(job: Job, found: Findings, settings: EnemySettings) -> None:
    job.count(refit=found.refit)
    if not found.refit or "before" not in found.refit:
        job.say(
            f"Too few verdicts to refit the score: it takes {settings.refit_from} of each sort, "
            "duplicates and key conflicts aside"
        )
        return
    before, after = found.refit["before"], found.refit["after"]
    changes = (
        f"{name.replace('_', ' ')} {before[name]:.2f} to {after[name]:.2f}" for name in before
    )
    outcome = (
        "The score is refitted" if found.refit["used"] else "A refit ranks worse, and is not used"
    )
    job.say(f"{outcome}. Cross-validated on the verdicts: {', '.join(changes)}")
