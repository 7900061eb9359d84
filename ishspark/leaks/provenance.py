"""What a source looks like as a whole, and what that does to the odds of its passages."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

FROM_BANK, HOLDS_ITEMS, SAME_SUBJECT, UNRELATED = (
    "written from the bank",
    "holds some items",
    "same subject",
    "unrelated",
)
MATCH = 1.5
"""The log odds from which a passage counts as matching an item."""
FEWEST_ITEMS = 20
"""Fewer say nothing by their share of the bank, or by their order."""
COVERAGE = 0.4
ORDER = 0.5
SPARSE, DENSE = 0.035, 0.085
"""Shares of a source's passages that match an item."""
PRIOR_PASSAGES, PRIOR_SHARE = 8, 0.095
"""A post is too short to be judged, and keeps nearly this share."""
LOWERED = np.array([-6.5, -4.0, -2.5])
"""The log odds that a passage of a sparse source loses, by its voice."""
RAISED = 1.0

JUDGEMENT = pa.schema(
    {"looks_like": "string", "why": "string", "coverage": "float64", "in_order": "float64"}
)
ACCOUNT = pa.struct(
    {"passages": "int64", "answered": pa.list_(pa.string()), "leaks": "int64"} | {"leads": "int64"}
)


@dataclass
class Account:
    """Of a source, or of the part of one that a bundle holds."""

    passages: int = 0
    answered: list[str] = field(default_factory=list)
    """The item of each passage that matches one, in the source's order."""
    leaks: int = 0
    leads: int = 0

    @classmethod
    def total(cls, parts: Iterable[dict[str, Any]]) -> "Account":
        whole = vars(cls())
        for part in parts:
            whole = {name: value + part[name] for name, value in whole.items()}
        return cls(**whole)

    @property
    def share(self) -> float:
        return (len(self.answered) + PRIOR_PASSAGES * PRIOR_SHARE) / (
            self.passages + PRIOR_PASSAGES
        )

    @property
    def in_order(self) -> float | None:
        """From 1, if each item has a later id than the one before, to -1."""
        if len(set(self.answered)) < FEWEST_ITEMS:
            return None
        steps = [b > a for a, b in pairwise(map(_natural, self.answered)) if a != b]
        return 2 * sum(steps) / max(len(steps), 1) - 1

    def is_from_bank(self, bank_items: int) -> bool:
        if (in_order := self.in_order) is None:
            return False
        covers = len(set(self.answered)) >= COVERAGE * bank_items and self.share >= DENSE
        return covers or in_order >= ORDER

    def shifts(self, bank_items: int) -> np.ndarray:
        """What is added to the log odds of a passage, for each voice."""
        if self.is_from_bank(bank_items):
            return np.full(len(LOWERED), RAISED)
        return LOWERED * np.interp(np.log(self.share), np.log([SPARSE, DENSE]), [1, 0])

    def judgement(self, bank_items: int) -> dict[str, Any]:
        """The columns of `JUDGEMENT`."""
        matching, items, in_order = len(self.answered), len(set(self.answered)), self.in_order
        why = (
            f"{matching:,} of its {max(self.passages, matching):,} passages match "
            f"{items:,} item(s), {items / bank_items:.1%} of the bank"
        )
        why += ", in the order of their ids" * ((in_order or 0) >= ORDER)
        if self.is_from_bank(bank_items):
            looks_like, why = FROM_BANK, f"{why}. So a passage that explains an item is a leak"
        else:
            looks_like = (
                HOLDS_ITEMS if self.leaks else SAME_SUBJECT if items or self.leads else UNRELATED
            )
            why += ". Chance gives as many, so only strong matches are listed" * (
                items > 0 and self.share < SPARSE
            )
        values = looks_like, why, items / bank_items, in_order and round(in_order, 3)
        return dict(zip(JUDGEMENT.names, values, strict=True))


def _natural(id: str) -> list[Any]:
    """`Q9` comes before `Q10`."""
    return [(len(part), part) if n % 2 else part for n, part in enumerate(re.split("([0-9]+)", id))]
