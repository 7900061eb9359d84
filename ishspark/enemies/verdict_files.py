"""Verdict files: people's decisions on pairs of items."""

from collections.abc import Sequence

import pyarrow as pa

from ishspark.enemies.hashes import HASH_VERSION, read_hash, spell_hash
from ishspark.enemies.verdicts import Verdict
from ishspark.errors import InputError, Problem
from ishspark.formats.columns import fold
from ishspark.formats.tables import Column, TableSpec

ENEMY, NOT_ENEMY = "enemy", "not_enemy"
_MEANINGS = {
    **dict.fromkeys(["enemy", "enemies", "yes", "y", "true", "1"], True),
    **dict.fromkeys(["notenemy", "notenemies", "notanenemy", "nonenemy"], False),
    **dict.fromkeys(["no", "n", "false", "0"], False),
}

VERDICT_SPEC = TableSpec(
    "verdicts",
    [
        Column("id_a", ["item a", "id 1", "item 1", "first id"], required=True, may_be_blank=True),
        Column("id_b", ["item b", "id 2", "item 2", "second id"], required=True, may_be_blank=True),
        Column("verdict", ["decision", "label"], "label", required=True, may_be_blank=True),
        Column("hash_a"),
        Column("hash_b"),
    ],
)


def read_verdicts(table: pa.Table) -> list[Verdict]:
    """The rows of `VERDICT_SPEC` that are decided. A decision that cannot be read is an error."""
    verdicts, problems = [], []
    names = [column.name for column in VERDICT_SPEC.columns]
    for row in table.select([*names, "_file", "_row"]).to_pylist():
        id_a, id_b, verdict, hash_a, hash_b = ((row[name] or "").strip() for name in names)
        if not verdict:
            continue
        if cause := _fault([id_a, id_b], verdict, [hash_a, hash_b]):
            problems.append(Problem(row["_file"], row["_row"], cause))
        else:
            hashes, enemy = (read_hash(hash_a), read_hash(hash_b)), _MEANINGS[fold(verdict)]
            verdicts.append(Verdict((id_a, id_b), hashes, enemy, row["_file"], row["_row"]))
    if problems:
        raise InputError.from_problems(problems)
    return verdicts


def verdict_table(verdicts: Sequence[Verdict]) -> pa.Table:
    """Each once, with its status, as a file that can be read again."""
    rows = [
        [*each.ids, ENEMY if each.enemy else NOT_ENEMY]
        + [None if digest is None else spell_hash(digest) for digest in each.hashes]
        + [each.status]
        for each in verdicts
    ]
    names = [*(column.name for column in VERDICT_SPEC.columns), "status"]
    columns = [pa.array([row[at] for row in rows], pa.string()) for at in range(len(names))]
    return pa.table(columns, names).group_by(names).aggregate([])


def _fault(ids: Sequence[str], verdict: str, hashes: Sequence[str]) -> str | None:
    if not all(ids):
        return "a verdict needs both id_a and id_b"
    # Folding would drop the sign of -1, and the doubt of "enemy?".
    if fold(verdict) not in _MEANINGS or verdict.startswith("-") or "?" in verdict:
        return f"verdict must be {ENEMY} or {NOT_ENEMY}, or empty while undecided"
    if any(spelled and read_hash(spelled) is None for spelled in hashes):
        return f"a hash is {HASH_VERSION} and 16 hex digits; copy it whole, or leave it empty"
    return None
