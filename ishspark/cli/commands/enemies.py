from typing import TYPE_CHECKING, Annotated

from ishspark.cli.common import (
    Against,
    Bank,
    EncoderName,
    GlossaryFile,
    SpaceFolder,
    job_command,
    option,
)
from ishspark.cli.workspaces import list_enemies, read_verdicts, sole_workspace, with_known_faults
from ishspark.enemies.settings import EnemySettings

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(EnemySettings)
def enemies(
    job: "Job",
    bank: Bank,
    against: Against = None,
    within: Annotated[
        str | None, option("--within", "COLUMN", "Compare only items that agree in this column.")
    ] = None,
    min_score: Annotated[
        float | None, option("--min-score", "X", "List pairs from X up; 0 is no cut. Default: 0.5.")
    ] = None,
    top_k: Annotated[
        int | None, option("--top-k", "K", "List only pairs among either item's K best.")
    ] = None,
    nearest: Annotated[
        int | None, option("--nearest", "K", "List each item's K nearest, however far.")
    ] = None,
    verdicts: Annotated[
        list[str] | None,
        option("--verdicts", "FILE", "Decisions so far: id_a, id_b, verdict. May be repeated."),
    ] = None,
    forms: Annotated[
        list[str] | None,
        option("--forms", "FILE", "Forms to check: form, id. Exits 3 unless all pass."),
    ] = None,
    encoder: EncoderName = None,
    glossary: GlossaryFile = None,
    space: SpaceFolder = None,
    max_candidates: Annotated[
        int | None,
        option("--max-candidates", "N", "Partners that one item is compared with. Default: 400."),
    ] = None,
) -> None:
    """List items that must not meet on one test, with a reason, and export them for assembly.

    Example: `ishspark enemies bank.xlsx --verdicts verdicts.csv --out enemies`
    """
    from ishspark.decisions.files import read_entries
    from ishspark.enemies.forms import FormRequest
    from ishspark.enemies.pipeline import run
    from ishspark.forms.files import open_forms
    from ishspark.similarity import spaces

    flags = {"within": within, "min_score": min_score, "top_k": top_k, "nearest": nearest}
    flags |= {"encoder": encoder, "max_candidates": max_candidates}
    saved_space = spaces.load(job, space)
    rows = read_verdicts(job, verdicts)
    request = FormRequest(open_forms(job, forms)) if forms else None
    if folder := sole_workspace(bank):
        afresh = bool(against or forms or space)
        if not (search := list_enemies(job, folder, flags, glossary, rows, afresh)):
            return
        settings, terms, decided = search
        request = request and with_known_faults(job, folder, request)
    else:
        settings, terms = job.settings(EnemySettings, **flags), job.reader.glossary(glossary)
        decided = None if rows is None else read_entries(rows, job.warn)
    sides = {"bank": bank, "against": against}
    sources = [job.reader.open_items(side, role) for role, side in sides.items() if side]
    run(job, sources, settings, saved_space, decided, request, terms)
