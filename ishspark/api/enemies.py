"""The enemy search."""

import os
from collections.abc import Iterable
from typing import Any, Unpack

import pandas as pd

from ishspark.api.calls import Call, Frame, Reading
from ishspark.decisions.files import open_verdicts, read_entries
from ishspark.enemies import pipeline
from ishspark.enemies.forms import FormRequest
from ishspark.enemies.settings import DEFAULT_CUT, EnemySettings
from ishspark.errors import InputError
from ishspark.forms.files import open_forms
from ishspark.job.frames import is_frame
from ishspark.similarity.space.space import Space


def find_enemies(
    items: Frame | Iterable[str],
    against: Frame | Iterable[str] | None = None,
    *,
    min_score: float = DEFAULT_CUT,
    top_k: int | None = None,
    within: str | None = None,
    encoder: str | None = None,
    space: Space | None = None,
    nearest: int | None = None,
    glossary: Frame | str | os.PathLike[str] | None = None,
    verdicts: Frame | None = None,
    forms: Frame | None = None,
    all_tables: bool = False,
    **reading: Unpack[Reading],
) -> Any:
    """The table `enemies` of `ishspark enemies`.

    Bare stems will do for items. Their ids are then their positions, as text. `verdicts` and
    `forms` are frames or files, as for the flags of those names.
    """
    settings = EnemySettings(
        min_score=min_score, top_k=top_k, nearest=nearest, within=within, encoder=encoder
    )
    given = items, against, verdicts, forms, space
    with Call("enemies", *given, tables=["enemies"], all_tables=all_tables, **reading) as call:
        job, decided, request = call.job, None, None
        if verdicts is not None:
            decided = read_entries(call.rows(verdicts, open_verdicts, "verdicts").read(), job.warn)
        if forms is not None:
            request = FormRequest(open_forms(job, call.files(forms, "forms")))
        sources = call.sides(_frame(items), None if against is None else _frame(against))
        pipeline.run(job, sources, settings, space, decided, request, call.glossary(glossary))
    return call.returned()


def _frame(given: Any) -> Frame:
    if isinstance(given, str):
        raise InputError("give a list of stems, not one text")
    if is_frame(given):
        return given
    stems = pd.Series(list(given), dtype=object)
    return pd.DataFrame({"id": stems.index.astype(str), "stem": stems})
