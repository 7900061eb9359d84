"""What an entailment model makes of responses, against a prompt's samples and criteria."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process, utils
from scipy.special import softmax

from ishspark.models.entailment import VERDICTS, Pair
from ishspark.scoring.lexical.texts import Floats
from ishspark.scoring.responses.prompt import Prompt

Judge = Callable[[Sequence[Pair]], NDArray[np.floating]]

NEAREST_SAMPLES = 2
"""A response is judged against this many samples, those most like it, for each pair is costly."""
CONTRADICTED = 0.97


class Judgements(NamedTuple):
    features: Floats
    """The verdicts on the samples. Zero for a prompt that has none."""
    states: NDArray[np.float32]
    """The network's own picture of a response beside the samples, from which scorers learn."""
    criteria: Floats
    """Responses by criteria by the logits of `VERDICTS`."""

    @classmethod
    def of(cls, judge: Judge, prompt: Prompt, texts: Sequence[str]) -> "Judgements":
        texts, samples = list(map(_spaced, texts)), sorted(set(map(_spaced, prompt.samples)))
        alike = process.cdist(
            texts, samples, scorer=fuzz.token_sort_ratio, processor=utils.default_process
        )
        nearest = np.argsort(-alike, axis=1, kind="stable")[:, :NEAREST_SAMPLES]
        criteria = [_spaced(criterion.text) for criterion in prompt.criteria]
        pairs = [
            (text, hypothesis)
            for text, own in zip(texts, nearest, strict=True)
            for hypothesis in (*criteria, *(samples[place] for place in own))
        ]
        judged, verdicts = judge(pairs).astype(np.float32), len(VERDICTS)
        if not samples:
            states = np.zeros((len(texts), judged.shape[1] - verdicts), np.float32)
            return cls(
                np.zeros((len(texts), 4 * verdicts)), states, np.zeros((len(texts), 0, verdicts))
            )
        judged = judged.reshape(len(texts), -1, judged.shape[1])
        on_criteria, on_samples = np.split(judged[..., :verdicts].astype(float), [len(criteria)], 1)
        chances = softmax(on_samples, axis=-1)
        logits = (on_samples - on_samples.mean(axis=-1, keepdims=True)) / 4
        features = np.hstack([chances.max(1), chances.mean(1), logits.max(1), logits[:, 0]])
        states = judged[:, len(criteria) :, verdicts:].mean(axis=1)
        return cls(
            features, 2 * states / np.linalg.norm(states, axis=1, keepdims=True), on_criteria
        )

    def take(self, rows: slice | NDArray[np.int64]) -> "Judgements":
        return Judgements(self.features[rows], self.states[rows], self.criteria[rows])

    def contradict(self, chances: Floats) -> NDArray[np.bool_]:
        """Whether each response contradicts a criterion that it would get credit for."""
        credited = chances >= np.minimum(chances.max(axis=1, keepdims=True), 0.5)
        opposed = (
            softmax(self.criteria, axis=-1)[..., VERDICTS.index("contradiction")] > CONTRADICTED
        )
        return np.asarray((credited & opposed).any(axis=1))


def _spaced(text: str) -> str:
    return " ".join(text.split())
