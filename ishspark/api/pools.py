"""Generating and auditing item pools, and selecting from them."""

import os
from collections.abc import Sequence
from typing import Any, Unpack

from ishspark.api.calls import Call, Frame, Reading
from ishspark.decisions.files import open_verdicts, read_entries
from ishspark.errors import InputError
from ishspark.pools.audit.pipeline import audit
from ishspark.pools.generation.pipeline import generate
from ishspark.pools.generation.reader import read_models
from ishspark.pools.selection.known import Known
from ishspark.pools.selection.pipeline import select
from ishspark.pools.settings import AuditSettings, GenerateSettings, SelectSettings
from ishspark.similarity.space.space import Space
from ishspark.workspace.selection import add_known


def generate_items(
    *paths: str | os.PathLike[str],
    sample: int | None = None,
    seed: int = 0,
    balance: str | None = None,
    spark: Any = None,
    all_tables: bool = False,
) -> Any:
    """The table `items` of `ishspark generate`, for the item models in these files or folders.

    Given a session as `spark`, it runs there and gives Spark frames.
    """
    if not paths:
        raise InputError("name a file or folder of item models")
    settings = GenerateSettings(
        sample=sample, seed=seed, balance=balance, max_combinations=5_000_000
    )
    with Call("generate", spark, tables=["items"], all_tables=all_tables) as call:
        generate(call.job, read_models([os.fspath(path) for path in paths])[0], settings)
        call.hidden = ["order"]
    return call.returned()


def audit_items(
    items: Frame,
    *,
    space: Space | None = None,
    bank: Frame | None = None,
    sample: int | None = None,
    seed: int = 0,
    select: int | None = None,
    elements: Sequence[str] = (),
    all_tables: bool = False,
    **reading: Unpack[Reading],
) -> Any:
    """The table `models` of `ishspark audit`.

    Items without a `model` column are grouped into families by their wording. Without a `space`,
    one is built from the unrelated items of `bank`, or else from the items.
    """
    settings = AuditSettings(sample=sample, seed=seed, select=select, elements=tuple(elements))
    given = items, bank, space
    with Call("audit", *given, tables=["models"], all_tables=all_tables, **reading) as call:
        source, unrelated = call.items(items), None if bank is None else call.items(bank, "bank")
        audit(call.job, source, settings, space, unrelated)
    return call.returned()


def select_items(
    items: Frame,
    count: int,
    *,
    against: Frame | None = None,
    balance: str | Sequence[str] = (),
    eligible: str | Sequence[str] = (),
    verdicts: Frame | None = None,
    encoder: str | None = None,
    glossary: Any = None,
    all_tables: bool = False,
    **reading: Unpack[Reading],
) -> Any:
    """The table `items` of `ishspark select`: the most varied, with no enemies among them.

    If `count` cannot be had, it gives fewer, with a warning.
    """
    names: dict[str, Any] = {"balance": balance, "eligible": eligible}
    settings = SelectSettings(count=count, encoder=encoder, **names)
    given = items, against, verdicts
    with Call("select", *given, tables=["items"], all_tables=all_tables, **reading) as call:
        job, known = call.job, Known()
        if verdicts is not None:
            rows = call.rows(verdicts, open_verdicts, "verdicts").read()
            known.verdicts = read_entries(rows, job.warn)
        pool = call.files(items, "items")
        bank = [] if against is None else call.files(against, "against")
        add_known(known, pool, bank)
        others = call.items(bank, "against") if bank else None
        select(job, call.items(pool), settings, others, call.glossary(glossary), known)
    return call.returned()
