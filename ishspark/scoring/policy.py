"""Whose scores may be released, and from what confidence. A model carries this with it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ishspark.scoring.responses.rows import replaced
from ishspark.scoring.settings import DEFAULT_MIN_CONFIDENCE

LOW_CONFIDENCE, NOT_CLEARED = "low_confidence", "prompt_not_cleared"


@dataclass(frozen=True)
class Clearance:
    """Of one prompt."""

    is_cleared: bool = False
    min_confidence: float = DEFAULT_MIN_CONFIDENCE
    agreement: float | None = None
    """The exact agreement that its released scores should have."""

    def apply(self, scores: pa.Table) -> pa.Table:
        """Give the last two reasons for review to rows that have none, and release the rest."""
        reasons = np.array(scores["review_reason"].to_pylist(), object)
        is_unsure = scores["confidence"].to_numpy() < self.min_confidence
        reasons[~reasons.astype(bool) & is_unsure] = LOW_CONFIDENCE
        if not self.is_cleared:
            reasons[~reasons.astype(bool)] = NOT_CLEARED
        return with_reasons(scores, reasons)


@dataclass(frozen=True)
class Policy:
    prompts: Mapping[str, Clearance]
    """Any other prompt is not cleared, since nothing has validated its scores."""
    min_agreement: tuple[str, float] | None = None
    """The figure and the target that the cuts were chosen for, if any."""

    def of(self, prompt_id: str, min_confidence: float | None) -> Clearance:
        """`min_confidence` replaces the cut, but never lowers one that keeps a promise."""
        own = self.prompts.get(prompt_id, Clearance())
        if min_confidence is None or (self.min_agreement and min_confidence < own.min_confidence):
            return own
        agreement = own.agreement if min_confidence >= own.min_confidence else None
        return Clearance(own.is_cleared, min_confidence, agreement)


def with_reasons(scores: pa.Table, reasons: np.ndarray) -> pa.Table:
    """A response with a reason for review has no final score."""
    review = reasons.astype(bool)
    final = scores["predicted"].take(pa.array(np.arange(len(scores)), mask=review))
    scores = replaced(scores, "review_reason", pa.array(reasons, pa.string()))
    return replaced(replaced(scores, "review", pa.array(review)), "final_score", final)
