"""How far two reviewers agree on the rows that both judged blind."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple


class TwoVerdicts(NamedTuple):
    first: str
    second: str
    rows: int = 1
    """That the card covers. It counts once in agreement, since each person judged once."""


class Agreement(NamedTuple):
    rows: int
    exact: float | None
    kappa: float | None
    """None where chance alone explains it, as when every verdict is the same."""


def agreement(verdicts: Sequence[TwoVerdicts]) -> Agreement:
    """Cohen's kappa, (observed - chance) / (1 - chance), of the first and second verdicts."""
    if not (cards := len(verdicts)):
        return Agreement(0, None, None)
    first, second = Counter(v.first for v in verdicts), Counter(v.second for v in verdicts)
    observed = sum(each.first == each.second for each in verdicts) / cards
    chance = sum(first[verdict] * second[verdict] for verdict in first) / cards**2
    kappa = (observed - chance) / (1 - chance) if chance < 1 else None
    return Agreement(sum(each.rows for each in verdicts), observed, kappa)
