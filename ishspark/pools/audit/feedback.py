"""How much similarity drops when one element or stem part alone differs."""

from collections.abc import Mapping, Sequence
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ishspark.pools.audit.pool import MEASURES, Pool, Unit, cosines, has_vector, squares
from ishspark.pools.columns import values_of
from ishspark.similarity.space.vectors import Floats, Rows

Units = Mapping[str, Unit]

VARIETY = 0.05
"""The least drop that counts as variety."""
ITEMS_AN_ELEMENT = 400
FITTED_ITEMS = 200
MOST_ELEMENTS = 200


def read_choices(records: Sequence[str | None]) -> dict[str, Rows]:
    """For each element, a number for each item's value. Records are JSON objects."""
    parsed = [values_of(record) for record in records]
    names = dict.fromkeys(name for record in parsed for name in record)
    if len(names) > MOST_ELEMENTS:
        return {}
    return {
        name: pd.factorize(np.array([str(record.get(name)) for record in parsed], object))[0]
        for name in names
    }


def element_feedback(
    choices: Mapping[str, Rows], pool: Pool, held: Units | None, masked_mean: float | None
) -> list[dict[str, Any]]:
    """One row for each element that varies. Unless all are `held`, items come in random order."""
    varying = {name: values for name, values in choices.items() if values.any()}
    if not varying:
        return []
    random = np.random.default_rng(0)
    marks = {
        name: random.integers(2**64, size=values.max() + 1, dtype=np.uint64)[values]
        for name, values in varying.items()
    }
    whole = sum(marks.values())
    present = {measure: has_vector(unit) for measure, unit in (held or {}).items()}
    rows, fitted = [], None
    for name, values in varying.items():
        others = pd.factorize(whole - marks[name])[0]
        both = pd.factorize(others * (values.max() + 1) + values)[0]
        if not (units := held):
            some = np.flatnonzero(np.bincount(others)[others] > np.bincount(both)[both])
            some = some[np.argsort(others[some], kind="stable")][:ITEMS_AN_ELEMENT]
            units, others, both = pool.units(some), others[some], both[some]
            present = {measure: has_vector(unit) for measure, unit in units.items()}
        pairs, method = _pairs(others) - _pairs(both), "all pairs" if held else "sampled pairs"
        drops = {m: _drop(others, both, units[m], present[m]) for m in MEASURES}
        if not pairs:
            fitted = fitted or _fitted_drops(varying, pool)
            method, drops = "fitted", fitted[name]
        rows.append(
            {"element": name, "values": int(values.max()) + 1, "pairs": pairs, "method": method}
            | {f"{m}_drop": None if d is None else round(d, 12) + 0.0 for m, d in drops.items()}
            | {"adds": _what_it_adds(drops)}
            | {"csi_masked_floor": _floor(masked_mean, drops["csi_masked"], values)}
        )
    return rows


def _floor(mean: float | None, drop: float | None, values: Rows) -> float | None:
    """The mean if no two items shared a value: as far as more values can take it."""
    if mean is None or drop is None:
        return None
    return round(mean - drop * _pairs(values) / comb(len(values), 2), 9)


def _what_it_adds(drops: Mapping[str, float | None]) -> str:
    wording, meaning = drops["csi_masked"] or 0, drops["ish"] or 0
    # Without a change of wording, ISH has only told one number from another.
    return "variety" if wording > 1e-9 and max(wording, meaning) >= VARIETY else "count"


def _drop(others: Rows, both: Rows, unit: Unit, present: NDArray[np.bool_]) -> float | None:
    """Over the pairs that agree on the other elements, less those that agree on this one too."""
    if not (pairs := _pairs(others[present]) - _pairs(both[present])):
        return None
    return (
        1 - (_cosines_within(others, unit, present) - _cosines_within(both, unit, present)) / pairs
    )


def _pairs(groups: Rows) -> int:
    sizes = np.bincount(groups)
    return int(sizes @ (sizes - 1)) // 2


def _cosines_within(groups: Rows, unit: Unit, present: NDArray[np.bool_]) -> float:
    """A group's squared sum holds each of its pairs twice, and each item once."""
    rows = np.flatnonzero(present & (np.bincount(groups)[groups] > 1))
    if not len(rows):
        return 0
    numbers = pd.factorize(groups[rows])[0]
    members = sparse.csr_array(
        (np.ones(len(rows)), (numbers, rows)), (numbers.max() + 1, len(groups))
    )
    return float(squares(members @ unit).sum() - len(rows)) / 2


def _fitted_drops(varying: Mapping[str, Rows], pool: Pool) -> dict[str, dict[str, float | None]]:
    """For elements that never differ alone: fit 1 - similarity as a sum of drops."""
    choices = np.column_stack(list(varying.values()))[:FITTED_ITEMS]
    a, b = np.triu_indices(len(choices), 1)
    drops: dict[str, dict[str, float | None]] = {name: {} for name in varying}
    for measure, unit in pool.units(np.arange(len(choices))).items():
        present = has_vector(unit)
        scored = present[a] & present[b]
        differs = (choices[a] != choices[b])[scored].astype(float)
        fit = _share_out(differs, 1 - cosines(unit, unit)[a, b][scored])
        for name, drop, seen in zip(varying, fit.tolist(), differs.any(axis=0), strict=True):
            drops[name][measure] = round(drop, 6) if seen else None
    return drops


def _share_out(differs: Floats, drops: Floats) -> Floats:
    """A slight ridge makes elements that always change together share their drop evenly."""
    from scipy.optimize import nnls  # slow to import, and seldom needed

    ridge = 1e-3 * np.sqrt(max(1, len(drops))) * np.eye(differs.shape[1])
    return nnls(np.vstack([differs, ridge]), np.concatenate([drops, np.zeros(len(ridge))]))[0]
