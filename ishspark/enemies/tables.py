"""The tables of the `enemies` job that are made of ids: copies, families and assembly exports."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.enemies import assembly
from ishspark.enemies.assembly import Sets
from ishspark.enemies.catalog import Catalog
from ishspark.enemies.findings import Findings
from ishspark.enemies.kinds import Kind
from ishspark.enemies.listing import KINDS
from ishspark.enemies.scope import Scope, code_rows, pair_codes
from ishspark.enemies.scoring import Scored, codes_of
from ishspark.job.job import Job
from ishspark.matching.parts import Flags

FAMILY_PAIRS = 2_000_000
"""Up to so many pairs within large families are exported one by one."""


def write_groups(job: Job, catalog: Catalog, found: Findings) -> None:
    copies = assembly.copies(found.identities, catalog)
    first, keys = copies.members[copies.offsets[:-1]], found.identities["key"][copies.members]
    sizes = np.diff(copies.offsets)
    group = np.repeat(np.arange(len(sizes)), sizes)
    keyed = np.unique(np.stack([group.astype(np.uint64), keys])[:, keys != 0], axis=1)[0]
    columns = {
        "group_id": numbered("G", len(sizes)),
        "size": sizes,
        "item_ids": id_lists(copies, catalog.ids),
        "key_conflict": np.bincount(keyed.astype(np.int64), minlength=len(sizes)) > 1,
        "stem": catalog.items.take(first)["stem"].cast(pa.string()),
    }
    job.write_table("groups", pa.table(columns), labels=["item_ids"])


def write_exports(job: Job, catalog: Catalog, found: Findings) -> None:
    """Assembly knows items by id, so a new item and an old one of the same id are one here."""
    ids = pc.unique(catalog.ids).sort()
    number = pc.index_in(catalog.ids, ids).to_numpy()
    pairs = found.exclusions[number[found.exclusions["a"]] != number[found.exclusions["b"]]]
    codes, kept = np.unique(pair_codes(number[pairs["a"]], number[pairs["b"]]), return_index=True)
    pairs, (a, b) = pairs[kept], code_rows(codes)
    # A large family is listed as a star around its centre, but all its members are enemies.
    ends = found.centres[pairs["a"]], found.centres[pairs["b"]]
    inner = (ends[0] >= 0) & (ends[0] == ends[1])
    members = np.union1d(pairs["a"][inner], pairs["b"][inner])
    large = assembly.led_by(found.centres[members], number[members])
    within = Scope.of(found.centres[members])
    if within.pairs > FAMILY_PAIRS:
        job.warn(
            f"The large families hold {within.pairs:,} pairs, too many to write. So there is no "
            "exclusions, eatata or enemy_lists: assemble with cliques or testdesign"
        )
    else:
        first, second = members[np.concatenate(list(within.stretched(slice(None))), axis=1)]
        is_open = ~np.isin(pair_codes(first, second), found.decisions.codes)
        implied = np.setdiff1d(pair_codes(number[first], number[second])[is_open], codes)
        confirmed = np.isin(codes_of(pairs), found.decisions.confirmed)
        _write_pairs(job, ids, np.append(codes, implied), pairs, confirmed)
    graph = assembly.neighbours(a, b, len(ids))
    rest = assembly.neighbours(a[~inner], b[~inner], len(ids)) if inner.any() else graph
    _write_cliques(job, large.followed_by(assembly.cliques(rest)), ids)
    siblings = inner | (pairs["kind"] <= Kind.clone)
    _write_families(job, assembly.neighbours(a[siblings], b[siblings], len(ids)), ids)
    if formulas := pc.sum(
        pc.match_substring_regex(ids.take(np.union1d(a, b)), r"^[=+\-@]")
    ).as_py():
        job.warn(
            f"{formulas:,} exported id(s) begin like a spreadsheet formula, so they have an "
            "apostrophe before them in the CSV files. For eatATA, read eatata.parquet"
        )


def _write_pairs(
    job: Job, ids: pa.Array, codes: NDArray[np.int64], scored: Scored, confirmed: Flags
) -> None:
    """The pairs after the `scored` ones are of one large family, and have no score of their own."""
    (a, b), rest = code_rows(codes), (0, len(codes) - len(scored))
    columns = {
        "id_a": ids.take(a),
        "id_b": ids.take(b),
        "score": pa.array(np.pad(scored["score"], rest, constant_values=np.nan), from_pandas=True),
        "kind": KINDS.take(np.pad(scored["kind"], rest, constant_values=Kind.clone)),
        "confirmed": np.pad(confirmed, rest),
    }
    exclusions = pa.table(columns).take(codes.argsort())
    job.write_table("exclusions", exclusions, labels=["kind"])
    job.write_table("eatata", exclusions.select(["id_a", "id_b"]))
    graph = assembly.neighbours(a, b, len(ids))
    lists = pa.table({"id": ids, "size": np.diff(graph.offsets), "enemy_ids": id_lists(graph, ids)})
    lists = lists.filter(pc.greater(lists["size"], 0))
    job.write_table("enemy_lists", lists, labels=["enemy_ids"], csv=with_joined_lists)


def for_assembly(job: Job) -> str:
    tables = job.result.tables
    pairs = f"{tables['exclusions']:,} pairs in " if "exclusions" in tables else ""
    return f"For assembly: {pairs}{tables['cliques']:,} cliques"


def _write_cliques(job: Job, cliques: Sets, ids: pa.Array) -> None:
    names = numbered("ENEMY", len(cliques.offsets) - 1)
    sets = {
        "clique_id": names,
        "size": np.diff(cliques.offsets),
        "item_ids": id_lists(cliques, ids),
    }
    job.write_table("cliques", pa.table(sets), labels=["item_ids"])
    constraints = testdesign_constraints(names, cliques, ids)
    job.write_table("testdesign", constraints, labels=constraints.column_names)


def _write_families(job: Job, siblings: Sets, ids: pa.Array) -> None:
    families = assembly.families(siblings)
    sizes = np.diff(families.offsets)
    family = np.repeat(np.arange(len(sizes)), sizes)
    columns = {
        "family_id": numbered("F", len(sizes)).take(family),
        "id": ids.take(families.members),
        "size": sizes[family],
        "centre_id": ids.take(families.members[families.offsets[family]]),
    }
    job.write_table("families", pa.table(columns), sort=["family_id", "id"])
    job.count(families=len(sizes))


def id_lists(sets: Sets, ids: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(sets.offsets.astype(np.int32), ids.take(sets.members))


def numbered(prefix: str, count: int) -> pa.Array:
    """Names of one width, which sort as they count."""
    digits = pc.utf8_lpad(pa.array(np.arange(1, count + 1)).cast(pa.string()), len(str(count)), "0")
    return pc.binary_join_element_wise(prefix, digits, "")


def with_joined_lists(table: pa.Table) -> pa.Table:
    """For CSV: lists of ids as `A, B`, which eatATA's `itemTuples` splits."""
    columns = [
        pc.binary_join(column, ", ") if pa.types.is_list(column.type) else column
        for column in table.columns
    ]
    return pa.table(columns, table.column_names)


def testdesign_constraints(names: pa.Array, cliques: Sets, ids: pa.Array) -> pa.Table:
    """One `Enemy` row a clique. TestDesign runs a condition as R code, so ids are escaped."""
    for special, escaped in [("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("\r", "\\r")]:
        ids = pc.replace_substring(ids, special, escaped)
    listed = pc.binary_join(id_lists(cliques, ids), '", "')
    count = len(names)
    return pa.table(
        {
            "CONSTRAINT_ID": names,
            "TYPE": pa.repeat("Enemy", count),
            "WHAT": pa.repeat("Item", count),
            "CONDITION": pc.binary_join_element_wise('ID %in% c("', listed, '")', ""),
            "LB": pa.nulls(count, pa.int32()),
            "UB": pa.nulls(count, pa.int32()),
            "ONOFF": pa.nulls(count, pa.string()),
        }
    )
