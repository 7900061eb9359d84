"""The commands that read a bank, and those that measure ISH and CSI in it."""

from typing import TYPE_CHECKING, Any

from ishspark.cli.common import job_command
from ishspark.cli.flags import AGAINST, BANK, REQUIRED, SEVERAL, SPACE, flag, inputs
from ishspark.similarity.search.selection import Selection
from ishspark.similarity.tuning.settings import TuneSettings

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(BANK, flag("--format xlsx|qti|moodle|html", "Export the items in this format too."))
def items(job: "Job", bank: list[str], format: str | None) -> None:
    """Read a bank and show what was understood, or convert it.

    Example: `ishspark items canvas-export.zip --format xlsx --out bank`
    """
    from ishspark.items.pipeline import run

    run(job, bank, format and format.lower())


@job_command(inputs("CORPUS", "Items, or text with one document a line"))
def space(job: "Job", corpus: list[str]) -> None:
    """Build the semantic space that ISH is measured in, to share between runs.

    Its settings come from `--config`; the defaults are the paper's.

    Example: `ishspark space bank.xlsx textbook.txt --out our-space`
    """
    from ishspark.similarity.space_job import run

    run(job, corpus)


@job_command(
    BANK,
    AGAINST,
    SPACE,
    flag("--min-ish X", "Keep pairs with ISH >= X.", float),
    flag("--min-csi X", "Keep pairs with CSI >= X. With no selection: 0.7.", float),
    flag("--top-k K", "Keep pairs among either item's K best.", int),
    flag("--by ish|csi", "What --top-k ranks by. Default: csi."),
    flag("--all", "Keep every pair."),
    flag("--max-pairs N", "The most rows for --all. Default: 50,000,000.", int),
    flag("--key-file FILE", "The key, to compare text with vectors."),
    settings=Selection,
)
def pairs(
    job: "Job",
    bank: list[str],
    against: list[str] | None,
    space: str | None,
    by: str | None,
    key_file: str | None,
    **flags: Any,
) -> None:
    """List similar pairs of items, with their ISH and CSI. The search is exact.

    Example: `ishspark pairs bank.xlsx --min-csi 0.8 --out similar`
    """
    from ishspark.similarity.pairs import run

    selection = job.settings(Selection, by=by and by.lower(), **flags)
    run(job, bank, against or [], space, selection, key_file)


@job_command(
    BANK,
    flag("--space DIR", "The space that both parties use.", default=REQUIRED),
    flag("--key-file FILE", "A shared secret of 16 or more random characters.", default=REQUIRED),
)
def vectors(job: "Job", bank: list[str], space: str, key_file: str) -> None:
    """Write a bank as numbers, so that `pairs` can compare it without its text.

    Example: `ishspark vectors bank.xlsx --space our-space --key-file secret.key --out ours`
    """
    from ishspark.similarity.vectors import run

    run(job, bank, space, key_file)


@job_command(
    inputs("RATED_PAIRS", "Two texts and a rating a row"),
    flag("--corpus CORPUS...", "Build the space from this. Default: the rated texts.", SEVERAL),
    flag("--test RATED_PAIRS...", "Report on these pairs too. They never choose.", SEVERAL),
    settings=TuneSettings,
)
def tune(
    job: "Job", rated_pairs: list[str], corpus: list[str] | None, test: list[str] | None
) -> None:
    """Find the settings under which ISH agrees best with people's ratings.

    The values to try come from the `[tune]` table of `--config`.

    Example: `ishspark tune SICK_train.txt --test SICK_test_annotated.txt --out tuned`
    """
    from ishspark.similarity.tuning.pipeline import run

    run(job, rated_pairs, corpus or [], test or [], job.settings(TuneSettings))
