"""The `pairs` job."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from ishspark.engine.shards import Shards
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.report.result import leading_rows
from ishspark.similarity import spaces, vectors
from ishspark.similarity.pair_items import ITEM_TABLES, with_items
from ishspark.similarity.search.blocks import BlockedBank
from ishspark.similarity.search.plan import PAIR_SCHEMA, check_size, estimate_size, search
from ishspark.similarity.search.scope import Scope
from ishspark.similarity.search.selection import Selection
from ishspark.similarity.space.space import Space
from ishspark.storage import saved_tables

FLOOD = 1_000_000
PAIRS_SHOWN = 5


def run(
    job: Job,
    bank: Sequence[str],
    against: Sequence[str],
    space_folder: str | None,
    selection: Selection,
    key_file: str | None = None,
) -> None:
    sides = dict(zip(["bank", "against"], filter(None, [bank, against]), strict=False))
    space = spaces.load(job, space_folder)
    if any(map(vectors.is_vectors, [*bank, *against])):
        _write(job, vectors.read_sides(job, [*sides.values()], space, key_file), selection)
    else:
        sources = [job.reader.open_items(side, role) for role, side in sides.items()]
        find(job, sources, space, selection)


def find(job: Job, sources: Sequence[Input], space: Space | None, selection: Selection) -> None:
    """`sources` are the bank and, if there is one, the bank that it is compared with."""
    if all(source.is_loaded for source in sources):
        check_size(Scope.of([len(source.read()) for source in sources]), selection)
    encoded = encode(job, [each.shards for each in sources], space)
    for name, source in zip(ITEM_TABLES, sources, strict=False):
        if job.writer.wants(name):
            job.write_table(name, source, csv=False)
    _write(job, encoded, selection)


def _write(job: Job, encoded: BlockedBank, selection: Selection) -> None:
    _announce_size(job, encoded, selection)
    order = ["-ish", "-csi"] if selection.ranks_by_ish else ["-csi", "-ish"]
    order += ["id_a", "id_b"]
    with job.timed("plan"):
        found = search(job, encoded, selection)
    with_stems = partial(with_items, job)
    count = job.write_table(
        "pairs", found, PAIR_SCHEMA, sort=order, csv=with_stems, label="Scoring pairs", threads=True
    )
    _summarize(job, encoded, selection, count, order)


def encode(job: Job, sides: Sequence[Shards[pa.Table]], space: Space | None) -> BlockedBank:
    """Items with `id`, `stem` and `options`, ready for `search`. Without a space, build theirs."""
    bank = spaces.analyze(job, sides, space)
    with job.timed("encode"):
        analyzer = spaces.analyzer(job, bank.space)
        return BlockedBank.from_segments(
            job.engine, bank.sides, bank.words, analyzer, bank.space, job.memory
        )


def _announce_size(job: Job, bank: BlockedBank, selection: Selection) -> None:
    scope = bank.scope
    check_size(scope, selection)
    if selection.all:
        job.note(f"--all writes {scope.pairs:,} pairs")
    elif scope.pairs > 10 * FLOOD and not selection.top_k:
        with job.timed("estimate"):
            expected = estimate_size(bank, selection)
        if expected > FLOOD:
            job.warn(
                f"a sample suggests about {float(f'{expected:.1g}'):,.0f} pairs. For fewer, raise "
                "a threshold, or add --min-csi or --top-k. Short items look alike to ISH"
            )


def _summarize(
    job: Job, bank: BlockedBank, selection: Selection, count: int, order: list[str]
) -> None:
    without_ish = sum(block.without_ish for block in bank.blocks)
    without_csi = sum(block.without_csi for block in bank.blocks)
    sizes, compared = bank.sizes, bank.scope.pairs
    job.count(
        items=sizes,
        compared=compared,
        pairs=count,
        selection=str(selection),
        order=order,
        without_ish=without_ish,
        without_csi=without_csi,
    )
    items = " against ".join(f"{size:,}" for size in sizes)
    job.say(f"Items: {items}. Pairs kept: {count:,} of {compared:,} ({selection})")
    if without_ish:
        job.say(
            f"No ISH for {without_ish:,} item(s): the space has a vector for none of their words"
        )
    if without_csi:
        job.say(f"No CSI for {without_csi:,} item(s): they hold only stop words")
    if count:
        job.say("Closest pairs:")
    for pair in leading_rows(saved_tables.scan(job.writer.table("pairs")), order, PAIRS_SHOWN)[0]:
        ish, csi = (
            "none " if pair[name] is None else f"{pair[name]:.3f}" for name in ("ish", "csi")
        )
        job.say(f"  ISH {ish}  CSI {csi}  {pair['id_a']}  {pair['id_b']}")
