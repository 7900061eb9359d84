"""What labels mean: their order, the top one, and the one that a blank gets."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor

import numpy as np
from numpy.typing import NDArray

from ishspark.errors import InputError
from ishspark.text.spellings import name_key, usual_spellings

MAX_LABELS = 50
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")
_SEMEVAL = (
    "non_domain",
    "irrelevant",
    "incorrect",
    "contradictory",
    "partially_correct_incomplete",
)
"""SemEval-2013's labels other than `correct`, the lowest first."""


def is_number(label: str) -> bool:
    return bool(_NUMBER.fullmatch(label))


def collapse(label: str, ways: int | None) -> str:
    """A SemEval-2013 label in the 3-way or 2-way task."""
    key = name_key(label)
    if ways in (None, 5) or key == "correct" or (key == "contradictory" and ways == 3):
        return label
    if key not in _SEMEVAL:
        raise InputError(
            f"--ways collapses SemEval's labels, and {label[:40]!r} is not one of them"
        )
    return "incorrect"


def in_order(labels: Iterable[str]) -> tuple[str, ...]:
    """Distinct labels, sorted. They are all numbers or all names."""
    distinct = set(labels)
    names = sorted(label for label in distinct if not is_number(label))
    if names and len(names) < len(distinct):
        raise InputError(
            f"labels must be all numbers or all names, but {names[0][:40]!r} stands among numbers. "
            "Give such responses a number, or leave their label empty"
        )
    if len(distinct) > MAX_LABELS:
        raise InputError(
            f"there are {len(distinct):,} different labels, and the limit is {MAX_LABELS}. "
            "Round numeric scores, and check that the right column is read as the label"
        )
    return tuple(names or sorted(distinct, key=float))


def totals_of(points: Sequence[float]) -> NDArray[np.float64]:
    """Every sum of some of the points, in order."""
    totals = np.zeros(1)
    for each in points:
        totals = np.union1d(totals, (totals + round(each, 4)).round(4))
    return totals


@dataclass(frozen=True)
class Scale:
    """The labels that one prompt's responses can get."""

    labels: tuple[str, ...]
    top: str
    lowest: str

    @cached_property
    def values(self) -> NDArray[np.float64] | None:
        """The labels as numbers, or None if they are names."""
        return np.array(self.labels, float) if is_number(self.labels[0]) else None

    def is_top(self, label: str) -> bool:
        return name_key(label) == name_key(self.top)

    def earns(self, label: str) -> bool:
        """Whether a label gives credit: the top one, or any number but the lowest."""
        return self.is_top(label) if self.values is None else label != self.lowest

    @cached_property
    def earning(self) -> NDArray[np.bool_]:
        return np.array(list(map(self.earns, self.labels)))

    def completed(self, others: Iterable[str]) -> list[str]:
        """With the whole scores from 0 that nobody gave, and any `others` of the same kind."""
        known = {name_key(label) for label in self.labels}
        new = {label for label in others if name_key(label) not in known}
        labels = {*self.labels, *(each for each in new if is_number(each) == is_number(self.top))}
        if self.values is None:
            return sorted(labels) if len(labels) <= MAX_LABELS else list(self.labels)
        whole = range(min(0, ceil(self.values[0])), floor(max(map(float, labels))) + 1)
        labels.update(map(str, whole) if len(whole) <= MAX_LABELS else ())
        return sorted(labels, key=float) if len(labels) <= 2 * MAX_LABELS else list(self.labels)

    def codes(self, labels: Sequence[str]) -> NDArray[np.int64]:
        places = {name_key(label): place for place, label in enumerate(self.labels)}
        spelt = {label: places[name_key(label)] for label in set(labels)}
        return np.array([spelt[label] for label in labels], np.int64)


def find_scales(
    counts: Mapping[str, Mapping[str, int]], top_label: str | None = None
) -> tuple[dict[str, Scale], Scale]:
    """Each prompt's scale, from its counts of labels, and the scale for any other prompt."""
    total = sum(map(Counter, counts.values()), Counter[str]())
    if not total:
        raise InputError('no response has a label; name the column with --column label="Header"')
    spellings = usual_spellings(total)
    known = {name_key(label): label for label in spellings.values()}
    if top_label is not None and name_key(top_label) not in known:
        listed = ", ".join(label[:40] for label in sorted(known.values())[:MAX_LABELS])
        raise InputError(f"--top-label {top_label}: no response has it. The labels are {listed}")
    top = None if top_label is None else known[name_key(top_label)]
    if all(map(is_number, total)):
        return _numeric_scales(counts, top)
    labels = in_order(known.values())
    top = top or known.get("correct") or ("correct" if set(known) <= set(_SEMEVAL) else None)
    if top is None:
        listed = ", ".join(label[:40] for label in labels)
        raise InputError(
            f"no label is `correct` or a number; name the best with --top-label: {listed}"
        )
    others = sorted(set(labels) - {top}, key=lambda label: (-total[label], label))
    lowest = next((known[key] for key in _SEMEVAL if key in known), [*others, top][0])
    scale = Scale(in_order([*labels, top]), top, lowest)
    return dict.fromkeys(counts, scale), scale


def _numeric_scales(
    counts: Mapping[str, Mapping[str, int]], top: str | None
) -> tuple[dict[str, Scale], Scale]:
    own = {prompt: in_order(labels) for prompt, labels in counts.items()}
    uses = Counter(labels for labels in own.values() if len(labels) > 1)
    usual = max(uses, key=lambda labels: (uses[labels], len(labels), labels)) if uses else ()
    usual = usual or in_order(label for labels in own.values() for label in labels)

    def scale(labels: tuple[str, ...]) -> Scale:
        if set(labels) <= set(usual):
            # Few responses may miss the low end of the usual scale, or all be wrong.
            ceiling = float(labels[-1] if labels and labels[-1] != usual[0] else usual[-1])
            labels = tuple(label for label in usual if float(label) <= ceiling)
        return Scale(labels, top if top and top in labels else labels[-1], labels[0])

    return {prompt: scale(labels) for prompt, labels in own.items()}, scale(usual)
