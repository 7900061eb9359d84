"""The roll-ups of a leak scan, and what it tells the user."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.engine.shards import Shards
from ishspark.errors import InputError, Problem
from ishspark.formats.items import ITEM_SCHEMA
from ishspark.formats.ocr import NEEDS_OCR
from ishspark.job.job import Job
from ishspark.leaks import rollups
from ishspark.leaks.evidence import KINDS
from ishspark.leaks.history import History
from ishspark.leaks.provenance import FROM_BANK
from ishspark.leaks.sources.unread import unread
from ishspark.storage import saved_tables

LABELS = [
    "source", "source_hash", "kind", "topic", "status", "cause", "copies", "cell", "message",
    "looks_like", "why",
]  # fmt: skip
"""What `--no-text` keeps. A URL often spells out its page's question, so it is not among them."""
SHOWN = 5


def write(job: Job, bank: Shards[pa.Table], read: pa.Table, history: History | None) -> None:
    with job.timed("roll_up"):
        worst, tally = rollups.roll_up(saved_tables.scan(job.writer.table("leaks")))
    led = [
        rows["id"].combine_chunks().unique()
        for rows in saved_tables.scan(job.writer.table("leads"), ["id"])
    ]
    leaked = _among(job, bank, worst["id"].combine_chunks())
    likely = _among(job, bank, pa.concat_arrays(led))
    job.write_table("lead_items", likely, sort=["id"], labels=LABELS, csv=False)
    job.write_table("items", leaked, sort=["id"], labels=LABELS, csv=False)
    retire = rollups.item_table(leaked, worst, tally, history.items if history else None)
    for name in leaked.column_names:
        if name not in ITEM_SCHEMA.names + retire.column_names:
            retire = retire.append_column(name, leaked[name])
    order = ["-key_exposed", "-sources", "-score", "id"]
    job.write_table("retire", retire, sort=order, labels=LABELS)
    sizes = bank.map(lambda rows: Counter(rows["topic"].to_pylist())).total(
        job.engine, "Counting", threads=True
    )
    topics = rollups.topic_table(sizes, retire, bool(history))
    job.write_table("topics", topics, sort=["-share", "topic"], labels=LABELS)
    sources = rollups.source_table(read, tally, bool(history))
    job.write_table("sources", sources, sort=["-items", "source"], labels=LABELS)
    skipped = _skipped(read)
    job.write_table("skipped", skipped, sort=["source", "page", "row", "url"], labels=LABELS)
    _tell_sources(job, sources, skipped)
    _tell_leaks(job, tally, sizes.total(), saved_tables.sort(retire, order), history)
    job.count(leads=(leads := job.result.tables["leads"]))
    if leads:
        job.say(
            f"Leads: {leads:,}, for {len(likely):,} item(s). They are likely items for posts that "
            "are not sure leaks, and are listed in leads.csv"
        )


def _among(job: Job, bank: Shards[pa.Table], ids: pa.Array) -> pa.Table:
    chosen = bank.map(lambda rows: rows.filter(pc.is_in(rows["id"], ids)))
    return pa.concat_tables(chosen.collect(job.engine, "Listing items", threads=True))


def refuse_unread(read: pa.Table) -> None:
    if problems := [_problem(row) for row in _skipped(read).to_pylist()]:
        raise InputError.from_problems(problems)


def fail_if_unread(job: Job, read: pa.Table, pass_over: Sequence[str]) -> None:
    faulty = read.filter(pc.greater(pc.list_value_length(read["unread"]), 0))
    if names := sorted(unread(faulty.to_pylist(), pass_over)):
        job.fail_gate(
            f"the bank is not cleared: {len(names):,} source(s) were not read in full (first: "
            f"{names[0]}). Give readable copies, or name them with --pass-over"
        )


def _skipped(read: pa.Table) -> pa.Table:
    return pa.Table.from_struct_array(read["unread"].combine_chunks().flatten())


def _problem(row: dict) -> Problem:
    page = f", page {row['page']}" if row["page"] else ""
    return Problem(row["source"] + page, row["row"], row["cause"])


def _tell_sources(job: Job, sources: pa.Table, skipped: pa.Table) -> None:
    status = sources["status"].to_pylist()
    whole, partly, unread = map(status.count, ["read", "partly read", "not read"])
    characters = sum(sources["characters"].to_pylist())
    job.count(sources=len(status), sources_partly_read=partly, sources_not_read=unread)
    job.count(characters=characters)
    job.say(
        f"Sources: {whole:,} of {len(status):,} read in full; {characters:,} characters scanned"
    )
    guides = sources.filter(pc.field("looks_like") == FROM_BANK).sort_by(
        [("coverage", "descending")]
    )
    job.count(sources_from_bank=len(guides))
    for row in guides.slice(0, SHOWN).to_pylist():
        job.say(f"  {row['source']} looks {FROM_BANK}: {row['why']}")
    if not len(skipped):
        return
    job.warn(
        f"{partly + unread:,} source(s) were not read in full, so a leak in them may be missed"
    )
    job.say(f"Not read: {unread:,}. Partly read: {partly:,}. All causes are in skipped.csv:")
    waiting = [cause for cause in skipped["cause"].to_pylist() if NEEDS_OCR in cause]
    firsts = {row["source"]: row for row in reversed(skipped.to_pylist())}
    for name in sorted(firsts)[:SHOWN]:
        job.say(f"  {_problem(firsts[name])}")
    if len(firsts) > SHOWN:
        job.say(f"  and {len(firsts) - SHOWN:,} more")
    if waiting:
        remedy = waiting[0].partition(": ")[2]
        job.say(f"To read {len(waiting):,} picture(s) and scanned page(s): {remedy}")


def _tell_leaks(
    job: Job, tally: pa.Table, items: int, retire: pa.Table, history: History | None
) -> None:
    def total(which: pc.Expression) -> int:
        return sum(tally.filter(which & ~pc.field("is_copy"))["count_all"].to_pylist())

    keys = retire["key_exposed"].to_pylist().count(True)
    kinds = {kind: total(pc.field("kind") == kind) for kind in KINDS}
    leaks = sum(kinds.values())
    job.count(items=items, compromised=len(retire), keys_exposed=keys, leaks=leaks, kinds=kinds)
    if leaks:
        job.say(
            f"Compromised: {len(retire):,} of {items:,} items ({len(retire) / items:.1%}), "
            f"{keys:,} with the key exposed. They are listed in retire.csv"
        )
        shares = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
        job.say(f"Leaks: {leaks:,} ({shares})")
    elif not job.result.counts["characters"]:
        job.say("No source could be read, so nothing is known about leaks")
    else:
        job.say(f"None of the {items:,} items was found in the text that could be read")
    for row in retire.slice(0, SHOWN).to_pylist():
        key = ", key exposed" if row["key_exposed"] else ""
        job.say(f"  {row['id']}: {row['kind']}{key}, in {row['sources']:,} source(s)")
    if history:
        new, leaks = retire["new"].to_pylist().count(True), total(pc.field("new"))
        job.count(previous=history.since, new_items=new, new_leaks=leaks)
        job.say(f"New since {history.since}: {new:,} item(s), {leaks:,} leak(s)")
