"""How well ISH agrees with people's ratings, under any settings of the space."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ishspark.similarity.search.bank import EncodedBank
from ishspark.similarity.space.settings import APPLIED_TO_ITEMS, SpaceSettings
from ishspark.similarity.space.space import Space
from ishspark.similarity.space.vectors import Floats, Rows
from ishspark.text.analyzer import PAPER, Analyzer
from ishspark.text.tokens import Tokens


class Agreement(NamedTuple):
    pearson: float | None
    """None if every pair got the same score."""
    unscored: int


def agreement(scores: Floats, ratings: Floats) -> Agreement:
    """A pair without a score gets the mean one, so that no setting gains by losing hard pairs."""
    missing = np.isnan(scores)
    if missing.all() or np.ptp(scores[~missing]) < 1e-9:
        return Agreement(None, int(missing.sum()))
    filled = np.where(missing, scores[~missing].mean(), scores)
    return Agreement(round(float(np.corrcoef(filled, ratings)[0, 1]), 9), int(missing.sum()))


@dataclass(frozen=True)
class RatedPairs:
    texts: Tokens
    """Each distinct text once."""
    a: Rows
    b: Rows
    ratings: Floats

    @classmethod
    def from_texts(
        cls,
        a: Sequence[str],
        b: Sequence[str],
        ratings: Sequence[float],
        analyzer: Analyzer = PAPER,
    ) -> "RatedPairs":
        rows, texts = pd.factorize(np.array([*a, *b], object))
        return cls(analyzer.tokens(texts), rows[: len(a)], rows[len(a) :], np.array(ratings, float))

    def ish(self, space: Space) -> Floats:
        return EncodedBank.from_tokens(self.texts, space).ish(self.a, self.b)

    def csi(self, space: Space) -> Floats:
        return EncodedBank.from_tokens(self.texts, space).csi(self.a, self.b)


def cells_key(settings: SpaceSettings) -> str:
    """Equal for settings that share their word vectors."""
    return settings.model_dump_json(exclude=set(APPLIED_TO_ITEMS))


@dataclass(frozen=True)
class Study:
    corpus: Tokens
    pairs: RatedPairs

    def space(self, settings: SpaceSettings) -> Space:
        return Space.from_tokens(self.corpus, settings)

    def try_all(self, trials: Sequence[SpaceSettings]) -> list[Agreement]:
        """Fastest when trials with the same `cells_key` are adjacent."""
        found, space = [], None
        for settings in trials:
            if space is None or cells_key(space.settings) != cells_key(settings):
                space = self.space(settings)
            scores = self.pairs.ish(replace(space, settings=settings))
            found.append(agreement(scores, self.pairs.ratings))
        return found
