"""The command `enemies`, on files or on a workspace."""

from typing import TYPE_CHECKING, Any

from ishspark.cli.commands.workspace import open_store, read_verdicts, sole_workspace
from ishspark.cli.common import job_command
from ishspark.cli.flags import AGAINST, BANK, ENCODER, GLOSSARY, SEVERAL, SPACE, WITHIN, flag
from ishspark.enemies.settings import EnemySettings

if TYPE_CHECKING:
    from ishspark.job.job import Job


@job_command(
    BANK,
    AGAINST,
    WITHIN,
    flag("--min-score X", "List pairs from X up; 0 is no cut. Default: 0.5.", float),
    flag("--top-k K", "List only pairs among either item's K best.", int),
    flag("--nearest K", "List each item's K nearest, however far.", int),
    flag("--verdicts FILE", "Decisions so far: id_a, id_b, verdict. May be repeated.", SEVERAL),
    flag("--forms FILE", "Forms to check: form, id. Exits 3 unless all pass.", SEVERAL),
    ENCODER,
    GLOSSARY,
    SPACE,
    flag("--max-candidates N", "Partners that one item is compared with. Default: 400.", int),
    settings=EnemySettings,
)
def enemies(
    job: "Job",
    bank: list[str],
    against: list[str] | None,
    verdicts: list[str] | None,
    forms: list[str] | None,
    glossary: str | None,
    space: str | None,
    **flags: Any,
) -> None:
    """List items that must not meet on one test, with a reason, and export them for assembly.

    Example: `ishspark enemies bank.xlsx --verdicts verdicts.csv --out enemies`
    """
    from ishspark.decisions.files import read_entries
    from ishspark.enemies.forms import FormRequest
    from ishspark.enemies.pipeline import run
    from ishspark.forms.files import open_forms
    from ishspark.similarity import spaces

    saved_space = spaces.load(job, space)
    rows = read_verdicts(job, verdicts)
    request = FormRequest(open_forms(job, forms)) if forms else None
    if folder := sole_workspace(bank):
        from ishspark.workspace import decision_tables, enemy_list, form_check, verdict_files
        from ishspark.workspace.search import Search, read_glossary

        with open_store(job, folder) as store:
            kept = Search.kept(store)
            wanted = kept.changed(job, flags, read_glossary(job, glossary))
            settings, terms = wanted.settings, wanted.glossary
            job.result.settings |= settings.model_dump(mode="json")
            job.default_language(wanted.space.language)
            if rows is not None:
                verdict_files.import_rows(job, store, rows)
            if not (against or forms or space) and enemy_list.holds_pairs_of(kept, wanted):
                enemy_list.run(job, store, settings)
                return
            job.note("These flags need a search of their own, which the workspace does not record")
            decided = decision_tables.pair_entries(store) or None
            if request:
                known = form_check.look_up(job, store, request.file)
                request = request._replace(known=known, leaks_sought=bool(store.last_run("leaks")))
    else:
        settings, terms = job.settings(EnemySettings, **flags), job.reader.glossary(glossary)
        decided = None if rows is None else read_entries(rows, job.warn)
    sides = {"bank": bank, "against": against}
    sources = [job.reader.open_items(side, role) for role, side in sides.items() if side]
    run(job, sources, settings, saved_space, decided, request, terms)
