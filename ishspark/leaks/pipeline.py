"""The `leaks` job: extract the sources, index the bank in shards, and scan the one for the other.

Text goes from stage to stage as bundles, small Parquet files. So one huge file is scanned by many
tasks, many small ones by few, and neither the text nor the bank passes through the driver.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from more_itertools import chunked, constrained_batches

from ishspark.decisions.files import Entry
from ishspark.engine.shards import Shards, from_table
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.leaks import summary
from ishspark.leaks.bank.index import LeakIndex
from ishspark.leaks.bank.lexicon import ANALYZER
from ishspark.leaks.evidence import LEAK_SCHEMA
from ishspark.leaks.history import History
from ishspark.leaks.judge import SecondReader
from ishspark.leaks.provenance import JUDGEMENT, Account
from ishspark.leaks.scanner import FINDING_SCHEMA, Scanner
from ishspark.leaks.settings import BYTES_A_WORD, LeakSettings
from ishspark.leaks.sources.bundles import READ_SCHEMA, write_bundles
from ishspark.leaks.sources.documents import Collected, Extractor, Files
from ishspark.leaks.sources.pieces import overlap_for
from ishspark.leaks.verdicts import Verdicts
from ishspark.matching.matcher import Matcher
from ishspark.similarity import spaces
from ishspark.similarity.space.space import Space
from ishspark.storage import filesystem, saved_tables
from ishspark.text.glossary import Glossary

TASK_BYTES = 4 << 20
TASK_FILES = 1000
TASK_BUNDLES = 4
TASK_PICTURES = 8
"""OCR takes about a second for each."""
_PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".gif", ".bmp")
ORDERS = {
    "leaks": ["id", "-score", "source", "row", "url", "start"],
    "leads": ["item_rank", "-score", "source", "sheet", "row", "url", "start"],
}

Rows: TypeAlias = pa.Table | Shards[pa.Table]
Named = tuple[filesystem.File, str]
"""A file, and what the column `source` calls it."""


class Found(NamedTuple):
    leaks: Rows
    leads: Rows
    read: pa.Table
    """A row for each source."""


def run(
    job: Job,
    bank: Sequence[str],
    sources: Sequence[str],
    space_folder: str | None,
    previous: str | None,
    settings: LeakSettings,
    glossary: Glossary | None = None,
    entries: Sequence[Entry] | None = None,
) -> None:
    source, space = job.reader.open_items(bank), spaces.load(job, space_folder)
    tasks = tasks_of(job, list_sources(job, sources, source.files), settings)
    history = History.read(job, previous) if previous else None
    verdicts = None if entries is None else Verdicts.of(job, entries, source.shards)
    items = source.shards
    found = scan(job, items, tasks, settings, space, glossary, verdicts)
    write(job, items, found, history)
    summary.fail_if_unread(job, found.read, settings.pass_over)


def list_sources(
    job: Job, paths: Sequence[str], bank: Sequence[filesystem.File] = ()
) -> list[Named]:
    """Files below the working folder are named without it."""
    if not paths:
        raise InputError("give the collected files: --sources PATH...")
    files, _ = filesystem.expand(paths)
    own = {file.uri for file in bank}.intersection(file.uri for file in files)
    if own and len(own) < len(files):
        job.note(f"{len(own):,} file(s) among the sources are the bank itself, and are not scanned")
        files = [file for file in files if file.uri not in own]
    job.reader.depend_on(files, "source")
    here = filesystem.join(filesystem.absolute(os.curdir), "")
    return [(file, file.uri.removeprefix(here)) for file in files]


def tasks_of(job: Job, files: Sequence[Named], settings: LeakSettings) -> list[Files]:
    def cost(named: Named) -> int:
        is_picture = named[1].lower().endswith(_PICTURES)
        return max(named[0].size, is_picture * TASK_BYTES // TASK_PICTURES)

    extractor = Extractor(settings.max_file_mb << 20, job.reader.options.encoding, job.language)
    batches = constrained_batches(files, TASK_BYTES, TASK_FILES, cost, strict=False)
    return [Files(extractor, batch) for batch in batches]


def scan(
    job: Job,
    bank: Rows,
    sources: Sequence[Iterable[Collected]],
    settings: LeakSettings,
    space: Space | None = None,
    glossary: Glossary | None = None,
    verdicts: Verdicts | None = None,
) -> Found:
    """Leaks and leads come as shards, of at least one table each."""
    if not sources:
        nothing = Shards(list, [[LEAK_SCHEMA.empty_table()]])
        return Found(nothing, nothing, READ_SCHEMA.empty_table())
    analyzer = replace(ANALYZER, language=job.language, glossary=glossary)
    matcher = Matcher.load(job.language, glossary, settings.encoder)
    if matcher.encoder and not matcher.encoder.is_default:
        job.warn("scores were fitted for the default encoder: with this one, check --min-score")
    items = from_table(job.engine, bank) if isinstance(bank, pa.Table) else bank
    sizes = items.map(lambda rows: (len(rows), overlap_for(rows)))
    counts, overlaps = zip(*sizes.collect(job.engine, "Reading", threads=True), strict=True)
    if not sum(counts):
        raise InputError("the bank holds no item to look for")
    extract = Shards(
        partial(write_bundles, job.scratch("bundles"), max(overlaps)), [*enumerate(sources)]
    )
    job.checkpoint("extract", extract, READ_SCHEMA, "Reading sources")
    read = saved_tables.read(job.scratch("extract"))
    if job.reader.options.strict:
        summary.refuse_unread(read)
    space = space or spaces.analyze(job, [items], None).space
    with job.timed("index"):
        shard_words = settings.shard_words or job.memory // BYTES_A_WORD
        index = LeakIndex.build(job.engine, items, shard_words, analyzer)
    job.count(shards=len(index.shards))
    # Consecutive bundles make a task, so that a source's leaks stay together in the output.
    files = saved_tables.part_files(job.scratch("bundles"))
    size = min(max(len(files) // (32 * job.engine.cores), 1), TASK_BUNDLES)
    scanner = Scanner(
        index, space, settings.min_score, SecondReader(matcher) if matcher.encoder else None
    )
    work = Shards(partial(_scan, scanner), list(chunked(files, size)) or [[]])
    rows = job.checkpoint("scan", work, FINDING_SCHEMA, "Scanning")
    read = _with_judgements(job, read, rows, sum(counts))
    rows = rows.map(lambda part: part.filter(part["account"].is_null()).drop_columns("account"))
    rows = verdicts.applied(job, rows) if verdicts else rows
    return Found(rows.map(partial(_sort, False)), rows.map(partial(_sort, True)), read)


def _scan(scanner: Scanner, files: list[str]) -> Iterator[pa.Table]:
    return scanner([pa.concat_tables(saved_tables.read_part(file)).to_pylist() for file in files])


def _with_judgements(job: Job, read: pa.Table, rows: Shards[pa.Table], items: int) -> pa.Table:
    """A source that gave no text has none."""
    columns, parts = ["source", "source_hash", "account"], defaultdict(list)
    told = rows.map(lambda part: part.select(columns).filter(part["account"].is_valid()))
    for table in told.collect(job.engine, "Judging sources", threads=True):
        for row in table.to_pylist():
            parts[row["source"], row["source_hash"]].append(row["account"])
    names = zip(read["source"].to_pylist(), read["source_hash"].to_pylist(), strict=True)
    judged = [Account.total(parts[n]).judgement(items) if n in parts else {} for n in names]
    columns = [
        *read.drop_columns(JUDGEMENT.names).columns,
        *pa.Table.from_pylist(judged, JUDGEMENT).columns,
    ]
    return pa.table(columns, READ_SCHEMA.names)


def _sort(is_lead: bool, rows: pa.Table) -> pa.Table:
    return rows.filter(pc.field("is_lead") == is_lead).drop_columns("is_lead")


def write_findings(job: Job, found: Found, history: History | None = None) -> None:
    for name, given in {"leaks": found.leaks, "leads": found.leads}.items():
        rows = from_table(job.engine, given) if isinstance(given, pa.Table) else given
        schema = given.schema if isinstance(given, pa.Table) else LEAK_SCHEMA
        rows = rows.map(partial(history.mark, name)) if history else rows
        if name == "leads":
            rows, schema = (
                _with_item_ranks(job, rows),
                schema.append(pa.field("item_rank", "int64")),
            )
        job.write_table(name, rows, schema, sort=ORDERS[name], labels=summary.LABELS, threads=True)


def _with_item_ranks(job: Job, leads: Shards[pa.Table]) -> Shards[pa.Table]:
    """The item with the best lead is the first. Those that have leaked anyway come last."""
    leaked = saved_tables.read(job.writer.table("leaks"), ["id"])["id"].unique()
    best = leads.map(lambda rows: rows.group_by("id").aggregate([("score", "max")]))
    items = pa.concat_tables(best.collect(job.engine, "Ranking leads", threads=True))
    items = items.append_column("is_leaked", pc.is_in(items["id"], leaked))
    ids = saved_tables.sort(items, ["is_leaked", "-score_max", "id"])["id"].unique()
    return leads.map(
        lambda rows: rows.append_column(
            "item_rank", pc.add(pc.index_in(rows["id"], ids).cast("int64"), 1)
        )
    )


def write(job: Job, bank: Rows, found: Found, history: History | None = None) -> None:
    """Every table of the result, and its summary."""
    write_findings(job, found, history)
    items = from_table(job.engine, bank) if isinstance(bank, pa.Table) else bank
    summary.write(job, items, found.read, history)
