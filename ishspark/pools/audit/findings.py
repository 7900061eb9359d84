"""What one task learns from one part of a model's items, and how parts come together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from ishspark.errors import InputError
from ishspark.pools.audit.feedback import element_feedback, read_choices
from ishspark.pools.audit.moments import Cells, set_mean_and_sd, squared_length, sums
from ishspark.pools.audit.pool import MEASURES, Pool
from ishspark.pools.audit.remedies import Remedy, find_remedy
from ishspark.pools.audit.spread import Spread, scan_pairs
from ishspark.pools.audit.usable import Usable
from ishspark.pools.columns import ELEMENTS
from ishspark.pools.settings import AuditSettings
from ishspark.similarity.space.space import Space

SCANNED_ITEMS = 1_000
"""Of a model past `exact_items`, this many random items give the histogram."""
RATIO_ITEMS = 100
MOST_CELLS = 50_000_000
"""The largest matrix that a task holds: 400 MB."""


@dataclass
class Findings:
    model: str
    items: int
    exact: bool
    spreads: dict[str, Spread]
    words: tuple[int, int]
    """How many running words the space knows, and how many there are, its stop words apart."""
    feedback: list[dict[str, Any]] = field(default_factory=list)
    varying_words_known: float | None = None
    bigram_ratio: float | None = None
    usable: Usable = field(default_factory=Usable)
    remedy: Remedy | None = None
    fixed_words: list[str] = field(default_factory=list)
    part: int = 0


AS_JSON = TypeAdapter(Findings)


def check_size(items: int, space: Space, settings: AuditSettings) -> None:
    """Refuse a model of `items` whose matrices would not fit a task."""
    columns = space.dimensions
    held = items if items <= settings.exact_items else max(columns, SCANNED_ITEMS)
    if held * columns > MOST_CELLS:
        raise InputError(
            f"a space of {columns:,} dimensions is too wide for a model of {items:,} items. "
            f"Use --sample {min(MOST_CELLS // columns, settings.exact_items)}, "
            f"or a space with at most {int(MOST_CELLS**0.5) // 1000 * 1000:,} dimensions"
        )


def examine(
    items: pa.Table, pool: Pool, settings: AuditSettings, part: int = 0, parts: int = 1
) -> tuple[Findings, dict[str, Cells]]:
    """`items` are in `intake.SCHEMA` and in random order. A model's only part gives no sums.

    What needs only a random share of a model is left to its first part.
    """
    exact = parts == 1 and len(pool) <= settings.exact_items
    spreads = {measure: Spread() for measure in MEASURES}
    words = pool.space.vocabulary.count_known(pool.tokens)
    findings = Findings(items["model"][0].as_py(), len(pool), exact, spreads, words, part=part)
    if part == 0:
        _measure_sample(findings, items, pool, settings)
    if exact:
        return findings, {}
    texts = pa.table({"stem": items["stem"], "options": pc.binary_join(items["options"], " ")})
    by_text = pc.sort_indices(texts, [("stem", "ascending"), ("options", "ascending")])
    found: dict[str, Cells] = {}
    for measure, spread in findings.spreads.items():
        first, second = sums(pool, measure, by_text.to_numpy().astype(np.intp), spread)
        if parts == 1:
            set_mean_and_sd(spread, squared_length([first]), squared_length([second]))
        else:
            found |= {f"{measure} x": first, f"{measure} X'X": second}
    return findings, found


def _measure_sample(
    findings: Findings, items: pa.Table, pool: Pool, settings: AuditSettings
) -> None:
    scanned = np.arange(len(pool) if findings.exact else min(len(pool), SCANNED_ITEMS))
    held = pool.units(scanned)
    findings.spreads = {measure: scan_pairs(unit) for measure, unit in held.items()}
    mean, choices = findings.spreads["csi_masked"].mean, read_choices(items[ELEMENTS].to_pylist())
    findings.feedback = element_feedback(choices, pool, held if findings.exact else None, mean)
    findings.varying_words_known = pool.varying_words_known()
    findings.bigram_ratio = pool.bigram_ratio(scanned[:RATIO_ITEMS])
    if mean is not None and mean > settings.isomorph_csi:
        findings.remedy, findings.fixed_words = find_remedy(
            pool, items.slice(0, SCANNED_ITEMS), mean, settings.isomorph_csi, findings.feedback
        )


def combine(parts: Sequence[Findings], lengths: Mapping[str, float]) -> Findings:
    """A model's parts, in order, with the squared length of each of their sums."""
    whole, *rest = parts
    for part in rest:
        whole.items += part.items
        whole.words = (whole.words[0] + part.words[0], whole.words[1] + part.words[1])
        for measure, spread in part.spreads.items():
            whole.spreads[measure].items += spread.items
            seen = [score for score in (spread.low, spread.high) if score is not None]
            whole.spreads[measure].widen(np.array(seen))
    for measure, spread in whole.spreads.items() if rest else ():
        set_mean_and_sd(spread, lengths[f"{measure} x"], lengths[f"{measure} X'X"])
    return whole
