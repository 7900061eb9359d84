"""Test forms: which items stand on which."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.enemies.blocks import Blocks
from ishspark.enemies.scope import Rows, Scope
from ishspark.enemies.scoring import Scored, codes_of, joined
from ishspark.enemies.verdicts import Decisions
from ishspark.engine.base import Engine
from ishspark.engine.shards import Shards
from ishspark.errors import InputError, Problem
from ishspark.formats.tables import Column, TableSpec
from ishspark.text.tokens import fold

FORM_SPEC = TableSpec(
    "forms",
    [
        Column(
            "form",
            ["form id", "form name", "test form", "booklet", "test", "exam"],
            required=True,
            may_be_blank=True,
        ),
        Column(
            "id", ["item id", "item", "question id", "item code"], required=True, may_be_blank=True
        ),
    ],
    "Give one row for each item on each form, not a column for each form",
)


@dataclass(frozen=True)
class Forms:
    """Form `names[form[i]]` holds the item at `row[i]`."""

    names: list[str]
    form: Rows
    row: Rows


def read_forms(table: pa.Table, ids: pa.Array) -> Forms:
    """Rows of `FORM_SPEC` as places in `ids`. A check that skipped a row could pass wrongly."""
    named = pc.utf8_trim_whitespace(table["id"].fill_null(""))
    entries = table.select(["form", "_file", "_row"]).to_pydict().values()
    places = pc.index_in(named, ids).to_pylist()
    names: dict[str, str] = {}
    held: dict[tuple[str, int], int] = {}
    problems = []
    for id, place, name, file, row in zip(named.to_pylist(), places, *entries, strict=True):
        name = " ".join((name or "").split())
        form = fold(name)
        if not name or not id:
            problems.append(Problem(file, row, f"{'id' if name else 'form'} is empty; fill it in"))
        elif place is None:
            problems.append(Problem(file, row, f"no item has the id {id}; mend it or add the item"))
        elif (form, place) in held:
            cause = f"{id} is on form {name} already, in row {held[form, place]}; remove one"
            problems.append(Problem(file, row, cause))
        else:
            names[form], held[form, place] = min(name, names.get(form, name)), row
    if problems:
        raise InputError.from_problems(problems)
    if not held:
        raise InputError("--forms lists no items, so there is nothing to check")
    numbers = {form: number for number, form in enumerate(sorted(names))}
    forms, rows = np.array([(numbers[form], place) for form, place in sorted(held)], np.int32).T
    return Forms([names[form] for form in numbers], forms.copy(), rows.copy())


def find_conflicts(
    engine: Engine, forms: Forms, blocks: Blocks, decisions: Decisions, cut: float
) -> tuple[Scored, Rows]:
    """The enemies that share a form, and those forms. Every pair of a form is scored."""
    scope, enemies = Scope.of(forms.form), np.append(decisions.confirmed, decisions.reopened)
    cleared = decisions.codes[~decisions.enemy]

    def conflicts(task: slice) -> Iterator[tuple[Scored, Rows]]:
        for first, second in scope.stretched(task):
            pairs = blocks.score(forms.row[first], forms.row[second])
            codes = codes_of(pairs)
            meet = ((pairs["score"] >= cut) & ~np.isin(codes, cleared)) | np.isin(codes, enemies)
            yield pairs[meet], forms.form[first[meet]]

    parts = Shards(conflicts, scope.tasks()).collect(engine, "Checking forms", threads=True)
    pairs, names = zip((joined(), np.empty(0, np.int32)), *parts, strict=True)
    return joined(*pairs), np.concatenate(names)
