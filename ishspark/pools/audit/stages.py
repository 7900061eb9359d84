"""Auditing models part by part, and adding up the parts of the large ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from math import ceil
from operator import attrgetter, itemgetter

import numpy as np
import pyarrow as pa

from ishspark.engine import grouping
from ishspark.engine.shards import Shards, from_saved, regroup, runs
from ishspark.job.job import Job
from ishspark.matching.matcher import Matcher
from ishspark.pools.audit import intake
from ishspark.pools.audit.findings import AS_JSON, Findings, check_size, combine, examine
from ishspark.pools.audit.moments import Cells, squared_length
from ishspark.pools.audit.pool import Pool
from ishspark.pools.audit.usable import find_usable
from ishspark.pools.selection.candidates import Candidates
from ishspark.pools.settings import AuditSettings
from ishspark.similarity.space.space import Space
from ishspark.similarity.space.vectors import Rows
from ishspark.storage import saved_tables

SCHEMA = pa.schema(
    dict.fromkeys(["findings", "model", "sum"], pa.string())
    | {"part": pa.int64(), "range": pa.int64(), "values": pa.binary(), "keys": pa.binary()}
)
"""A row holds a part's findings, or one range of the cells of one of its sums."""
ITEMS_AT_ONCE = 10_000
"""Small models are read and judged together, up to this many items."""
LONG_ITEM = 2_000
"""In bytes. A part holds fewer of the items that are longer."""

Cuts = Mapping[str, tuple[int, Rows]]
"""For each model, the group of its first part, and each part's highest draw."""


def examine_models(
    job: Job, items: intake.Items, space: Space, matcher: Matcher, settings: AuditSettings
) -> tuple[list[Findings], Shards[list[Findings]]]:
    """Each model's findings without histograms, and those of all the parts, with them."""
    cuts, sizes = {}, list[int]()
    for model, every in items.draws.items():
        audited = every[: settings.sample]
        check_size(len(audited), space, settings)
        weight = ceil(items.text_bytes[model] / len(every) / LONG_ITEM) or 1
        room = max(grouping.MOST_ROWS // weight, min(settings.exact_items, grouping.MOST_ROWS))
        parts = np.array_split(audited, ceil(len(audited) / room))
        cuts[model] = (len(sizes), np.array([part[-1] for part in parts]))
        sizes += [weight * len(part) for part in parts]

    def with_group(rows: pa.Table) -> pa.Table:
        groups, drawn = np.full(len(rows), -1), rows["draw"].to_numpy()
        for model, members in intake.by_model(rows):
            first, highest = cuts[model]
            part = highest.searchsorted(drawn[members])
            groups[members] = np.where(part < len(highest), first + part, -1)
        return rows.append_column(grouping.GROUP, [groups]).filter(groups >= 0)

    def examine_parts(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for some in runs(((part, len(part)) for part in parts), ITEMS_AT_ONCE):
            rows = pa.concat_tables(some).combine_chunks()
            rows = saved_tables.sort(rows, [grouping.GROUP, "draw", "id"])
            saved = _examine_together(rows, cuts, space, matcher, settings)
            yield pa.Table.from_pylist(list(saved), SCHEMA)

    groups = grouping.by_group(job.engine, items.shards.map(with_group), sizes)
    examined = job.checkpoint("parts", groups.map_tasks(examine_parts), SCHEMA, "Comparing")
    parts_found = from_saved(job.scratch("parts"), ["findings"]).map(_findings)
    return _gather(job, examined, parts_found), parts_found


def _examine_together(
    rows: pa.Table, cuts: Cuts, space: Space, matcher: Matcher, settings: AuditSettings
) -> Iterator[dict[str, object]]:
    """Rows of `SCHEMA`, for some parts that stand one after another."""
    pool, groups = Pool.from_items(rows, space), rows[grouping.GROUP].to_numpy()
    firsts, looked_at = [], []
    for own in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(groups)) + 1):
        first, highest = cuts[model := rows["model"][own[0]].as_py()]
        items, part = rows.slice(own[0], len(own)), int(groups[own[0]] - first)
        findings, sums = examine(items, pool.part(own), settings, part, len(highest))
        for name, whole in sums.items():
            for number, cells in enumerate(whole.split(len(highest)), first):
                place = {"model": model, "sum": name, "part": part, "range": number}
                yield place | {"values": cells.values.tobytes(), "keys": cells.keys.tobytes()}
        if part:
            yield {"findings": AS_JSON.dump_json(findings)}
        else:
            firsts.append(findings)
            looked_at.append(own[: max(settings.usable_items, 4 * (settings.select or 0))])
    if firsts:
        chosen = np.concatenate(looked_at)
        models = Candidates.of(rows.take(chosen), matcher, pools=groups[chosen])
        usable = find_usable(models, [findings.feedback for findings in firsts])
        for findings, its in zip(firsts, usable, strict=True):
            yield {"findings": AS_JSON.dump_json(replace(findings, usable=its))}


def _findings(rows: pa.Table) -> list[Findings]:
    return list(map(AS_JSON.validate_json, rows["findings"].drop_null().to_pylist()))


def _without_histograms(parts: list[Findings]) -> list[Findings]:
    for part in parts:
        for spread in part.spreads.values():
            spread.histogram = []
    return parts


def _gather(job: Job, examined: Shards, found: Shards[list[Findings]]) -> list[Findings]:
    every = found.flat_map(_without_histograms).collect(job.engine, "Adding up", threads=True)
    every.sort(key=attrgetter("model", "part"))
    parts = {model: list(own) for model, own in groupby(every, attrgetter("model"))}
    lengths: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    if len(every) > len(parts):
        cells = examined.map(lambda rows: rows.filter(rows["findings"].is_null()))
        ranges = regroup(job.engine, cells, lambda rows: rows["range"].to_numpy(), "Adding up")
        for model, name, length in ranges.flat_map(_lengths).collect(job.engine, "Adding up"):
            lengths[model][name] += length
    return [combine(own, lengths[model]) for model, own in parts.items()]


def _lengths(cells_in_range: pa.Table) -> Iterator[tuple[str, str, float]]:
    """Added in the order of the parts, so that rounding is the same on every run."""
    ordered = saved_tables.sort(cells_in_range, ["sum", "part"]).to_pylist()
    for name, terms in groupby(ordered, itemgetter("sum")):
        cells = (Cells(np.frombuffer(t["values"]), np.frombuffer(t["keys"], "u8")) for t in terms)
        yield ordered[0]["model"], name, squared_length(cells)
