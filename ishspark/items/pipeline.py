"""The `items` job: read a bank, say what was understood, and perhaps export it."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from ishspark.errors import InputError
from ishspark.formats.exports import EXPORT_FORMATS, check_export, export_items
from ishspark.formats.item_rules import counts
from ishspark.formats.source import DoubtfulReading, ReadLine
from ishspark.items.equal_options import equal_options
from ishspark.items.same_pictures import list_same_pictures
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.storage import filesystem, saved_tables

_READING = pa.schema(
    (name, pa.int64() if name in ("row", "page", "item_row") else pa.string())
    for name in ReadLine._fields
)
_KINDS = {
    "with_options": "with options",
    "with_key": "with a key",
    "with_passage": "with a passage",
    "with_media": "with pictures or recordings",
}


def run(job: Job, bank: Sequence[str], format: str | None) -> None:
    check_format(job, format)
    try:
        source = job.reader.open_items(bank)
    except DoubtfulReading as doubtful:
        if job.no_text or job.out is None:
            raise
        if filesystem.exists(saved_tables.table_in(job.out, "items")):
            kept = f"{job.out} keeps its earlier items; to see the lines, give another --out"
            raise InputError(f"{doubtful}\n{kept}") from None
        _write_reading(job, doubtful.lines)
        job.result.refusal = str(doubtful)
        return
    if job.reader.reading and not job.no_text:
        _write_reading(job, job.reader.reading)
    count = job.write_table("items", source)
    job.count(items=count)
    job.say(f"Items: {count:,}, from {len(source.files):,} file(s)")
    if not job.no_text:
        kinds = _count_kinds(job)
        job.count(**kinds)
        job.say("Of these: " + ", ".join(f"{kinds[k]:,} {words}" for k, words in _KINDS.items()))
    _flag_equal_options(job, source)
    list_same_pictures(job, source)
    export(job, format)


def _write_reading(job: Job, lines: Sequence[ReadLine]) -> None:
    job.write_table("reading", pa.table(list(zip(*lines, strict=True)), schema=_READING))


def _flag_equal_options(job: Job, items: Input) -> None:
    find = partial(equal_options, language=job.language)
    if items.is_loaded:
        found = [find(items.read())]
    else:
        found = items.shards.map(find).collect(job.engine, "Checking options")
    if flagged := pa.concat_tables(found):
        job.write_table("equal_options", flagged, sort=["id", "letters"], labels=["letters"])
        first = flagged.slice(0, 1).to_pylist()[0]
        job.warn(
            f"{len(flagged['id'].unique()):,} item(s) have options that are equal in value or in "
            f"text, listed in equal_options.csv. The first is {first['id']}: {first['letters']}"
        )


def check_format(job: Job, format: str | None) -> None:
    """Refuse a wrong `--format` before any work is done."""
    if format is not None:
        check_export(format)
        if job.no_text:
            raise InputError("--format writes the items' text, so it cannot go with --no-text")


def export(job: Job, format: str | None) -> None:
    """Write the job's saved `items` table in a format too, if one is wanted."""
    if format is None:
        return
    check_export(format, job.result.tables["items"])
    with job.timed("export"):
        losses = export_items(
            saved_tables.read(job.writer.table("items")), format, job.writer.folder
        )
    for cause, ids in losses.items():
        job.warn(f"{len(ids):,} exported item(s) {cause}; the first is {ids[0]}")
    if losses:
        rows = [{"id": id, "loss": cause} for cause, ids in losses.items() for id in ids]
        job.write_table("export_losses", pa.Table.from_pylist(rows))
        job.say("The table export_losses lists each item that the export could not keep whole")
    job.say(f"Exported as {EXPORT_FORMATS[format]}")


def _count_kinds(job: Job) -> dict[str, int]:
    kinds: Counter[str] = Counter(dict.fromkeys(_KINDS, 0))
    for rows in saved_tables.scan(
        job.writer.table("items"), ["options", "key", "passage", "media"]
    ):
        for name in ("options", "media"):
            kinds[f"with_{name}"] += int((counts(rows[name]) > 0).sum())
        for name in ("key", "passage"):
            kinds[f"with_{name}"] += len(rows) - rows[name].null_count
    return dict(kinds)
