"""How much similarity drops when one element or stem part alone differs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ishspark.pools.audit.pool import MEASURES, Unit, cosines, has_vector, squares
from ishspark.pools.elements import values_of
from ishspark.similarity.space.vectors import Floats, Rows

Units = Callable[[Rows], Mapping[str, Unit]]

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
    choices: Mapping[str, Rows], units: Units, exact: bool, masked_mean: float | None
) -> list[dict[str, Any]]:
    """One row for each element that varies. Items must come in random order unless `exact`."""
    varying = {name: values for name, values in choices.items() if values.any()}
    random = np.random.default_rng(0)
    marks = {
        name: random.integers(2**64, size=values.max() + 1, dtype=np.uint64)[values]
        for name, values in varying.items()
    }
    whole = sum(marks.values())
    rows, fitted = [], None
    for name, values in varying.items():
        others = pd.factorize(whole - marks[name])[0]
        pairs, drops = _drops_alone(others, values, units, exact)
        method = "all pairs" if exact else "sampled pairs"
        if not pairs:
            fitted = fitted or _fitted_drops(varying, units)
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
    counts = np.bincount(values)
    sharing = (counts * (counts - 1)).sum() / (len(values) * (len(values) - 1))
    return round(mean - float(sharing) * drop, 9)


def _what_it_adds(drops: Mapping[str, float | None]) -> str:
    wording, meaning = drops["csi_masked"] or 0, drops["ish"] or 0
    # Without a change of wording, ISH has only told one number from another.
    return "variety" if wording > 1e-9 and max(wording, meaning) >= VARIETY else "count"


def _drops_alone(
    others: Rows, values: Rows, units: Units, exact: bool
) -> tuple[int, dict[str, float | None]]:
    """Over the pairs that agree on `others` and differ in `values`."""
    both = pd.factorize(others * (values.max() + 1) + values)[0]
    rows = np.flatnonzero(np.bincount(others)[others] > np.bincount(both)[both])
    if not exact:
        rows = rows[np.argsort(others[rows], kind="stable")][:ITEMS_AN_ELEMENT]
    drops: dict[str, float | None] = dict.fromkeys(MEASURES)
    if not len(rows):
        return 0, drops
    wide, narrow = _membership(others[rows]), _membership(both[rows])

    def over_pairs(vectors: Unit) -> float:
        """A group's squared sum holds all its pairs; take away those that share the value."""
        return float(squares(wide @ vectors).sum() - squares(narrow @ vectors).sum()) / 2

    for measure, unit in units(rows).items():
        if pairs := over_pairs(has_vector(unit)[:, None].astype(float)):
            drops[measure] = 1 - over_pairs(unit) / pairs
    return int(over_pairs(np.ones((len(rows), 1)))), drops


def _membership(groups: Rows) -> sparse.csr_array:
    return sparse.csr_array(
        (np.ones(len(groups)), (pd.factorize(groups)[0], np.arange(len(groups))))
    )


def _fitted_drops(varying: Mapping[str, Rows], units: Units) -> dict[str, dict[str, float | None]]:
    """For elements that never differ alone: fit 1 - similarity as a sum of drops."""
    choices = np.column_stack(list(varying.values()))[:FITTED_ITEMS]
    a, b = np.triu_indices(len(choices), 1)
    drops: dict[str, dict[str, float | None]] = {name: {} for name in varying}
    for measure, unit in units(np.arange(len(choices))).items():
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
