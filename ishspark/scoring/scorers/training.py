"""Training with nested cross-validation.

Round k, for each fold k, fits every prompt and then the shared model without that fold. The last
round fits the model that is kept, on all responses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.scorers.common_terms import Arrays
from ishspark.scoring.scorers.decisions import Decisions, Stretch, decide
from ishspark.scoring.scorers.evidence import Evidence, Examples
from ishspark.scoring.scorers.method import Method
from ishspark.scoring.scorers.prompt_scorer import Fitted
from ishspark.scoring.scorers.prompt_training import PromptTrainer
from ishspark.scoring.scorers.scorer import Shared
from ishspark.scoring.scorers.stack import Stack
from ishspark.scoring.scorers.wording import COLUMNS
from ishspark.scoring.settings import TrainSettings
from ishspark.scoring.summaries.references import find_references
from ishspark.scoring.summaries.relations import Lexicon

FEWEST_RESPONSES = 2
_SPARSE = ("data", "indices", "indptr")


def fit_prompt(
    prompt: Prompt, settings: TrainSettings, lexicon: Lexicon, method: Method
) -> tuple[tuple[Fitted, Fitted], "Rounds", pa.Table]:
    """A shuffled prompt's first and last models, its rounds, and `NOTES` on held-out responses.

    Folds are not stratified: with few responses, that would tell a model what its fold holds.
    """
    source = settings.references if method.keep_responses else "sample"
    distil = partial(find_references, method=source, settings=settings, lexicon=lexicon)
    trainer = PromptTrainer(prompt, method, distil)
    folds = np.arange(len(prompt.responses)) % settings.folds
    models, rounds, notes = [], [], []
    for turn in range(settings.folds + 1):
        fitted = trainer.without(held := np.flatnonzero(folds == turn))
        rounds.append(fitted.evidence)
        notes += [fitted.notes()] if len(held) else []
        models += [fitted.fitted()] if turn in (0, settings.folds) else []
    arrays: dict[str, Any] = {"folds": folds, "codes": prompt.codes, "gaps": rounds[-1].gaps}
    arrays |= {name: getattr(rounds[-1].terms, name) for name in _SPARSE}
    arrays |= {n: np.stack([getattr(r, n) for r in rounds]) for n in ("general", "by_label")}
    noted = pa.concat_tables(notes).take(_ungrouping(folds))
    return (models[0], models[-1]), Rounds(prompt.scale, arrays), noted


@dataclass(frozen=True)
class Rounds:
    """The evidence for one prompt's responses in each round, as arrays that can be saved."""

    scale: Scale
    arrays: Arrays

    def examples(self, turn: int, share: float = 1) -> Examples:
        """What the shared model of a round may learn from, or the first `share` of that."""
        kept = np.flatnonzero(self.arrays["folds"] != turn)
        kept = kept[: int(np.ceil(share * len(kept)))]
        return Examples(self.scale, self._evidence(turn).take(kept), self.arrays["codes"][kept])

    def stretch(self, shared: Shared, turn: int) -> Stretch | None:
        """The tree is used as published, and two labels need no line between them."""
        values = self.scale.values
        if values is None or len(values) <= 2 or not isinstance(shared, Stack):
            return None
        _, evidence, codes = self.examples(turn)
        return Stretch.fit(shared.probabilities(self.scale, evidence, True), values, codes)

    def cross_validate(self, shared: Sequence[Shared]) -> Decisions:
        """Each response's score from the round that never saw it."""
        folds, found = self.arrays["folds"], []
        for turn in np.unique(folds).tolist():
            evidence = self._evidence(turn).take(folds == turn)
            probabilities = shared[turn].probabilities(self.scale, evidence, True)
            found.append(decide(probabilities, self.scale, self.stretch(shared[turn], turn)))
        return Decisions(*(np.concatenate(p)[_ungrouping(folds)] for p in zip(*found, strict=True)))

    def _evidence(self, turn: int) -> Evidence:
        saved = self.arrays
        terms = sparse.csr_array(tuple(map(saved.get, _SPARSE)), (len(saved["codes"]), COLUMNS))
        return Evidence(saved["general"][turn], saved["by_label"][turn], terms, saved["gaps"])


def _ungrouping(folds: NDArray[np.int64]) -> NDArray[np.int64]:
    """The order that puts results which came fold by fold back in their rows."""
    return np.argsort(np.argsort(folds, kind="stable"))
