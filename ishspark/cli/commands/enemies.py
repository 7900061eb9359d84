from typing import TYPE_CHECKING, Annotated, Any

from ishspark.cli.common import (
    Against,
    Bank,
    EncoderName,
    GlossaryFile,
    SpaceFolder,
    job_command,
    option,
)
from ishspark.cli.workspaces import list_enemies, sole_workspace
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
        option("--forms", "FILE", "Forms to check: form, id. Exits 3 if one holds enemies."),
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
    from ishspark.enemies.forms import FORM_SPEC
    from ishspark.enemies.pipeline import run
    from ishspark.enemies.verdict_files import VERDICT_SPEC, read_verdicts
    from ishspark.formats.tables import TableSpec, open_table
    from ishspark.similarity import spaces

    def read(files: list[str], spec: TableSpec) -> Any:
        return job.reader.accept(open_table(files, spec, job.reader.options), spec.name).read()

    flags = {"within": within, "min_score": min_score, "top_k": top_k, "nearest": nearest}
    flags |= {"encoder": encoder, "max_candidates": max_candidates}
    saved_space = spaces.load(job, space)
    if folder := sole_workspace(bank):
        if forms:
            job.note("`ishspark forms` also finds leaked and retired items, and repairs the forms")
        afresh = bool(against or forms or space)
        if not (search := list_enemies(job, folder, flags, glossary, verdicts, afresh)):
            return
        settings, terms, decided = search
    else:
        settings, terms = job.settings(EnemySettings, **flags), job.reader.glossary(glossary)
        decided = read_verdicts(read(verdicts, VERDICT_SPEC)) if verdicts else None
    form_rows = read(forms, FORM_SPEC) if forms else None
    sides = {"bank": bank, "against": against}
    sources = [job.reader.open_items(side, role) for role, side in sides.items() if side]
    run(job, sources, settings, saved_space, decided, form_rows, terms)
