from typing import TYPE_CHECKING, Annotated

from ishspark.cli.common import EncoderName, GlossaryFile, inputs, job_command, option
from ishspark.pools.selection.settings import SelectSettings

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(SelectSettings)
def select(
    job: "Job",
    pool: Annotated[list[str], inputs("POOL", "Items to choose from")],
    count: Annotated[
        int | None, option("--count", "N", "How many items to take. Exits 3 if fewer can be had.")
    ] = None,
    against: Annotated[
        list[str] | None, option("--against", "BANK...", "Take no enemy of these items.")
    ] = None,
    balance: Annotated[
        list[str] | None,
        option("--balance", "COLUMN,...", "Spread evenly over these columns or elements, or key."),
    ] = None,
    encoder: EncoderName = None,
    glossary: GlossaryFile = None,
) -> None:
    """Take the most varied items of a pool, with no enemies among them.

    Example: `ishspark select pool --count 200 --against bank.xlsx --balance key --out chosen`
    """
    from ishspark.pools.selection import pipeline

    settings = job.settings(SelectSettings, count=count, balance=balance, encoder=encoder)
    terms = job.reader.glossary(glossary)
    items = job.reader.open_items(pool, "pool")
    bank = job.reader.open_items(against, "against") if against else None
    pipeline.select(job, items, settings, bank, terms)
