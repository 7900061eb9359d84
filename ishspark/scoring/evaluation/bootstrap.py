"""Agreement with bootstrap intervals, for each prompt and overall."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np

from ishspark.scoring.evaluation.metrics import Floats, agreement, ratio

OVERALL = "(overall)"
FEWEST_FOR_INTERVAL = 10
HUMAN_FIGURES = ("accuracy", "kappa", "qwk", "adjacent_agreement", "smd")

Ratings = Counter[tuple[str, str, str | None]]
"""Responses by their human, predicted and second human labels."""
Figures = dict[str, Floats]
"""Each figure for the responses themselves, then for each resample of them."""


@dataclass(frozen=True)
class Bootstrap:
    numeric: bool
    resamples: int
    seed: int

    def by_prompt(self, prompts: Mapping[str, Ratings]) -> Iterator[tuple[str, Figures]]:
        """Then `OVERALL`: names pooled, but for numbers the mean over prompts."""
        sums: dict[str, Any] = defaultdict(float)
        defined: dict[str, Any] = defaultdict(float)
        is_perfect = {name: all(a == b for a, b, _ in own) for name, own in prompts.items()}
        for prompt in sorted(prompts):
            figures = self.figures(prompts[prompt], prompt)
            yield prompt, _if_enough(figures, prompts[prompt].total())
            if self.numeric and self.resamples and is_perfect[prompt] > all(is_perfect.values()):
                # Other prompts show errors already, and more for each would bias the mean.
                figures = self.figures(prompts[prompt], prompt, doubts_perfection=False)
            for name, values in figures.items():
                sums[name] += np.nan_to_num(values)
                defined[name] += np.isfinite(values)
        if self.numeric:
            figures = {name: ratio(sums[name], defined[name]) for name in sums}
        else:
            figures = self.figures(pooled(prompts), OVERALL)
        yield OVERALL, _if_enough(figures, sum(ratings.total() for ratings in prompts.values()))

    def figures(self, ratings: Ratings, name: str, doubts_perfection: bool = True) -> Figures:
        """Drawing responses with replacement is drawing their cells from a multinomial."""
        cells = sorted(ratings, key=repr)
        observed = np.array([ratings[cell] for cell in cells])
        random = np.random.default_rng([self.seed, crc32(name.encode())])
        drawn = random.multinomial(observed.sum(), observed / observed.sum(), self.resamples)
        counts = np.vstack([observed, drawn])
        labels = self.labels(ratings)
        places = {label: place for place, label in enumerate(labels)}
        values = np.array(labels, float) if self.numeric else None

        def against(rater: int) -> Figures:
            matrices = np.zeros((len(counts), len(labels), len(labels)))
            for cell, column in zip(cells, counts.T, strict=True):
                if (other := cell[rater]) is not None:
                    matrices[:, places[cell[0]], places[other]] += column
            if doubts_perfection and (matrices[0] == np.diag(matrices[0].diagonal())).all():
                matrices[1:] = _with_unseen_errors(matrices[1:], random)
            return agreement(matrices, values)

        figures = against(1)
        if any(second is not None for _, _, second in cells):
            humans, main = against(2), "qwk" if self.numeric else "kappa"
            figures |= {f"human_{name}": humans[name] for name in HUMAN_FIGURES if name in humans}
            figures["degradation"] = humans[main] - figures[main]
        return figures

    def labels(self, ratings: Ratings) -> list[str]:
        used = {label for cell in ratings for label in cell if label is not None}
        return sorted(used, key=float) if self.numeric else sorted(used)


def _if_enough(figures: Figures, responses: int) -> Figures:
    """Resamples of a handful of responses say nothing of how far a figure may be off."""
    if responses >= FEWEST_FOR_INTERVAL:
        return figures
    return {name: values[:1] for name, values in figures.items()}


def _with_unseen_errors(matrices: Floats, random: np.random.Generator) -> Floats:
    """Resamples of perfect agreement are all perfect, so each gets errors at a rate that could
    have gone unseen, by Jeffreys's prior. An error is a step to a neighbouring label."""
    size = matrices.shape[-1]
    rates = random.beta(0.5, matrices.sum(axis=(1, 2)) + 0.5)[:, None, None]
    steps = np.eye(size, k=1) + np.eye(size, k=-1) if size > 1 else np.eye(1)
    return (1 - rates) * matrices + rates * matrices @ (steps / steps.sum(axis=1, keepdims=True))


def pooled(prompts: Mapping[str, Ratings]) -> Ratings:
    total: Ratings = Counter()
    for ratings in prompts.values():
        total.update(ratings)
    return total


def with_interval(values: Floats) -> list[float | None]:
    """The figure, and the ends of its 95% percentile interval. None where undefined."""
    resampled = np.sort(values[1:][np.isfinite(values[1:])])
    if not np.isfinite(values[0]) or not len(resampled):
        return [float(values[0]) if np.isfinite(values[0]) else None, None, None]
    tail = int(0.025 * len(resampled))
    ends = min(resampled[tail], values[0]), max(resampled[-1 - tail], values[0])
    return [float(values[0]), *map(float, ends)]
