"""`enemies --forms`: the facts of a run, for the check of forms."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.enemies.bank import Bank
from ishspark.enemies.listing import LABELS, ORDER
from ishspark.enemies.scope import Scope
from ishspark.enemies.scoring import Scored, codes_of, joined
from ishspark.enemies.verdicts import Decisions, cells_of
from ishspark.engine.base import Engine
from ishspark.engine.shards import Shards
from ishspark.forms import check
from ishspark.forms.bank_columns import Statuses, status_column
from ishspark.forms.check import Facts, Form, Pair
from ishspark.forms.files import FormFile, read_forms
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.matching.vectors import Rows


class FormRequest(NamedTuple):
    file: FormFile
    known: Mapping[str, Form] = {}
    """The same forms as a workspace sees them, with their leaks."""
    leaks_sought: bool = False


@dataclass(frozen=True)
class Forms:
    """Form `names[form[i]]` holds the item at `row[i]`."""

    names: list[str]
    form: Rows
    row: Rows

    @classmethod
    def of(cls, file: FormFile, ids: pa.Array) -> "Forms":
        named = pc.utf8_trim_whitespace(file.rows["id"].fill_null(""))
        rows = dict(zip(named.to_pylist(), pc.index_in(named, ids).to_pylist(), strict=True))
        given = read_forms(file, rows.get)
        places = [(form, each.item) for form, own in enumerate(given.values()) for each in own]
        form, row = np.array(sorted(places), np.int32).T
        return cls(list(given), form.copy(), row.copy())


def write(
    job: Job,
    request: FormRequest,
    forms: Forms,
    sides: Sequence[Input],
    ids: pa.Array,
    conflicts: pa.Table,
) -> None:
    """`conflicts` are rows of `enemies` with the column `form`."""
    job.write_table("form_conflicts", conflicts, sort=["form", *ORDER], labels=["form", *LABELS])
    gone = {
        id
        for side in sides
        if (column := status_column(side.schema.names))
        for id, status in cells_of(job, side, column)
        if Statuses().is_retired(str(status))
    }
    pairs = defaultdict(list)
    rows = dict(zip(ids.take(forms.row).to_pylist(), forms.row.tolist(), strict=True))
    for number, each in enumerate(conflicts.select(["form", "id_a", "id_b", "kind"]).to_pylist()):
        pairs[each["form"]].append(
            Pair(number, rows[each["id_a"]], rows[each["id_b"]], each["kind"])
        )
    retired = {row for id, row in rows.items() if id in gone}
    checked = []
    for number, name in enumerate(forms.names):
        held = forms.row[forms.form == number].tolist()
        form = check.check(name, held, Facts(pairs[name], retired=retired))
        known = request.known.get(name)
        checked.append(replace(known, conflicts=form.conflicts) if known else form)
    summary = pa.Table.from_pylist([form.summary for form in checked])
    job.write_table("form_summary", summary, labels=["form", "result"])
    job.count(forms_with_enemies=sum(bool(form.conflicts) for form in checked))
    check.tell(job, checked, request.leaks_sought)


def find_conflicts(
    engine: Engine, forms: Forms, bank: Bank, decisions: Decisions, cut: float
) -> tuple[Scored, Rows]:
    """The enemies that share a form, and those forms. Every pair of a form is scored."""
    scope, enemies = Scope.of(forms.form), np.append(decisions.confirmed, decisions.reopened)
    cleared = decisions.codes[~decisions.enemy]

    def conflicts(task: slice) -> Iterator[tuple[Scored, Rows]]:
        for first, second in scope.stretched(task):
            pairs = bank.score(forms.row[first], forms.row[second])
            codes = codes_of(pairs)
            meet = ((pairs["score"] >= cut) & ~np.isin(codes, cleared)) | np.isin(codes, enemies)
            yield pairs[meet], forms.form[first[meet]]

    parts = Shards(conflicts, scope.tasks()).collect(engine, "Checking forms", threads=True)
    pairs, names = zip((joined(), np.empty(0, np.int32)), *parts, strict=True)
    return joined(*pairs), np.concatenate(names)
