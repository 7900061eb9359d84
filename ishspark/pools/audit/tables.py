"""An audit's findings as its tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

import pyarrow as pa

from ishspark.pools.audit.findings import Findings
from ishspark.pools.audit.pool import MEASURES
from ishspark.pools.audit.spread import BINS_PER_UNIT, Spread
from ishspark.pools.audit.verdicts import band, effect_size, explain, judge
from ishspark.pools.settings import AuditSettings

Baseline = Mapping[str, Spread]
"""Each measure over pairs of unrelated items."""

STATISTICS = [f"{m}_{name}" for m in MEASURES for name in ("min", "max", "mean", "sd")]
VERDICTS = ["verdict", "ish_verdict", "csi_verdict"]
EFFECTS = ["ish_effect", "csi_effect"]
ENDS = ["closest", "farthest"]
LABELS = [
    *("model", "note", "ish_band", "csi_band", "element", "method", "adds", "measure"),
    *("reason", "advice"),
    *VERDICTS,
]
"""The text columns that quote no item."""

MODELS = pa.schema(
    {"model": pa.string(), "items": pa.int64()}
    | dict.fromkeys(STATISTICS, pa.float64())
    | dict.fromkeys(VERDICTS, pa.string())
    | {"note": pa.string(), "min_max_are_bounds": pa.bool_()}
    | dict.fromkeys(EFFECTS, pa.float64())
    | dict.fromkeys(["ish_band", "csi_band"], pa.string())
    | dict.fromkeys(["pairs", "pool_items", "without_ish", "without_csi"], pa.int64())
    | dict.fromkeys(["varying_words_known", "bigram_ratio"], pa.float64())
    | dict.fromkeys(["reason", "advice", "fixed_words"], pa.string())
    | {"expected_csi_masked_mean": pa.float64(), "usable": pa.int64(), "usable_of": pa.int64()}
    | {
        f"{end}_{name}": kind
        for end in ENDS
        for name, kind in {"id_a": pa.string(), "id_b": pa.string(), "score": pa.float64()}.items()
    }
)
FEEDBACK = pa.schema(
    {"model": pa.string(), "element": pa.string(), "values": pa.int64()}
    | {f"{measure}_drop": pa.float64() for measure in MEASURES}
    | {"adds": pa.string(), "pairs": pa.int64(), "method": pa.string()}
    | {"csi_masked_floor": pa.float64()}
)
HISTOGRAMS = pa.schema(
    {"model": pa.string(), "measure": pa.string()}
    | {"low": pa.float64(), "high": pa.float64(), "pairs": pa.int64()}
)


def models_table(
    models: Sequence[Findings],
    pool: Mapping[str, Sized],
    baseline: Baseline,
    settings: AuditSettings,
) -> pa.Table:
    """Table 5 of the paper, and more. `pool` has each model's items before sampling."""
    rows = []
    for found in models:
        row = _figures(found, baseline) | judge(found, settings)
        row |= explain(found, row, baseline["ish"], settings)
        rows.append(row | {"pool_items": len(pool[found.model])})
    return pa.Table.from_pylist(rows, MODELS)


def _figures(found: Findings, baseline: Baseline) -> dict[str, Any]:
    spreads = [found.spreads[measure] for measure in MEASURES]
    values = [value for each in spreads for value in (each.low, each.high, each.mean, each.sd)]
    row: dict[str, Any] = dict(zip(STATISTICS, values, strict=True))
    for measure in ("ish", "csi"):
        effect = effect_size(found.spreads[measure], baseline[measure])
        row[f"{measure}_effect"], row[f"{measure}_band"] = effect, band(effect)
        row[f"without_{measure}"] = found.items - found.spreads[measure].items
    for end, pair in zip(ENDS, found.usable.ends, strict=False):
        row |= {f"{end}_{name}": value for name, value in pair._asdict().items()}
    return row | {
        "usable": len(found.usable.ids),
        "usable_of": found.usable.looked_at,
        "fixed_words": ", ".join(found.fixed_words) or None,
        "expected_csi_masked_mean": found.remedy and round(found.remedy.expected, 6),
        "model": found.model,
        "items": found.items,
        "pairs": found.items * (found.items - 1) // 2,
        "min_max_are_bounds": not found.exact,
        "varying_words_known": found.varying_words_known,
        "bigram_ratio": found.bigram_ratio and round(found.bigram_ratio, 9),
    }


def feedback_table(models: Sequence[Findings]) -> pa.Table:
    rows = [{"model": found.model} | row for found in models for row in found.feedback]
    return pa.Table.from_pylist(rows, FEEDBACK)


def histograms_table(models: Iterable[tuple[str | None, Mapping[str, Spread]]]) -> pa.Table:
    """Bins that hold pairs. The baseline's rows have no model."""
    return pa.Table.from_pylist([row for each in models for row in _bins(*each)], HISTOGRAMS)


def _bins(model: str | None, spreads: Mapping[str, Spread]) -> Iterator[dict[str, Any]]:
    for measure, spread in sorted(spreads.items()):
        for place, pairs in enumerate(spread.histogram, -BINS_PER_UNIT):
            if pairs:
                low, high = place / BINS_PER_UNIT, (place + 1) / BINS_PER_UNIT
                yield {"model": model, "measure": measure, "low": low, "high": high, "pairs": pairs}
