"""Which of a rubric's criteria a response meets.

A criterion starts from fixed weights on a few signs, so it needs no scored response. Scored ones
give only a total, so its own weights are those under which the totals are likeliest.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from scipy import sparse
from scipy.special import expit, logsumexp

from ishspark.scoring.lexical.reading import Reading
from ishspark.scoring.lexical.texts import Floats
from ishspark.scoring.responses.rows import schema_of
from ishspark.scoring.responses.words import Words
from ishspark.scoring.scorers.common_terms import Arrays
from ishspark.scoring.scorers.totals import Totals

# For a constant, the share of its words, of its word pairs, a negation, and entailment.
WEIGHTS = np.array([-2.4, 6.0, 0.0, -0.5, 0.0])
WEIGHTS_WITH_ENTAILMENT = np.array([-1.0, 4.5, 0.0, 0.0, 2.5])
SIGN_SDS = np.array([1.0, 1.0, 1.0, 0.5, 0.5])
TERM_SD = 5.0
GIVEN_WORD = 0.4
"""The weight of a word that is also in the question, or in another criterion."""
INNER_FOLDS = 5
CRITERIA_COLUMNS = "criterion_id:i criterion points:f met:b confidence:f evidence"
CRITERIA = pa.list_(pa.struct(schema_of(CRITERIA_COLUMNS)))
_CLAUSE_END = re.compile(
    r"[.;:,!?](?!\d)|[\n。，；]|->|\s(?=(?:and|then|which|because|but|so|while|also)\s)", re.I
)


class CriteriaModel:
    def __init__(self, reading: Reading) -> None:
        self._reading, prompt = reading, reading.prompt
        self.totals = Totals([criterion.points for criterion in prompt.criteria], prompt.scale)
        reader = prompt.reader
        texts = [reader.words(criterion.text) for criterion in prompt.criteria]
        self._negated = [not reader.negations.isdisjoint(text) for text in texts]
        self._stems = [reader.content(text) or reader.stems(text) or [""] for text in texts]
        others = [set(reader.content(reading.question)), *map(set, self._stems)]
        self._weights = [
            np.array([GIVEN_WORD if sum(s in o for o in others) > 1 else 1 for s in stems], float)
            for stems in self._stems
        ]

    def signs(self, texts: Sequence[Words], logits: Floats | None) -> Floats:
        """Responses by criteria by the signs that `WEIGHTS` weigh. `logits` are the verdicts."""
        signs = np.zeros((len(texts), len(self._stems), len(WEIGHTS)))
        reader = self._reading.prompt.reader
        for row, text in enumerate(texts):
            stems, negated = reader.content(text), not reader.negations.isdisjoint(text)
            pairs = {(a, b) for at, a in enumerate(stems) for b in stems[at + 1 : at + 3]}
            for number, wanted in enumerate(self._stems):
                held = self._coverage(number, stems)
                ordered = np.mean([float(pair in pairs) for pair in pairwise(wanted)] or [held])
                signs[row, number, :4] = 1, held, ordered, held * (negated != self._negated[number])
        if logits is not None:
            signs[..., 4] = (logits[..., 0] - logsumexp(logits[..., 1:], axis=-1)).clip(-4, 4) / 4
        return signs

    def _coverage(self, number: int, stems: Words) -> float:
        """A stem that is spelt nearly the same counts in part. A number must be the same."""
        wanted, weights = self._stems[number], self._weights[number]
        near = (process.cdist(wanted, stems, scorer=fuzz.ratio).max(axis=1, initial=0) - 70) / 30
        held = np.where(list(map(str.isalpha, wanted)), near.clip(0), near == 1)
        return float(held @ weights / weights.sum())

    def start(self, has_entailment: bool) -> Arrays:
        weights = WEIGHTS_WITH_ENTAILMENT if has_entailment else WEIGHTS
        return {"criterion_signs": np.tile(weights, (len(self._stems), 1))}

    def chances(self, signs: Floats, terms: sparse.csr_array | None, arrays: Arrays) -> Floats:
        logits = (signs * arrays["criterion_signs"]).sum(axis=-1)
        return expit(
            (logits if terms is None else logits + terms @ arrays["criterion_terms"]).clip(-12, 12)
        )

    def fit(
        self, signs: Floats, terms: sparse.csr_array, codes: NDArray[np.int64], start: Arrays
    ) -> tuple[Arrays, Floats]:
        """The weights, and each response's chances from a fit without its inner fold."""
        folds, left_out = np.arange(len(codes)) % INNER_FOLDS, np.zeros(signs.shape[:2])
        for fold in np.unique(folds):
            kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            arrays = self._fit(signs[kept], terms[kept], codes[kept], start)
            left_out[held] = self.chances(signs[held], terms[held], arrays)
        return self._fit(signs, terms, codes, start), left_out

    def _fit(
        self, signs: Floats, terms: sparse.csr_array, codes: NDArray[np.int64], start: Arrays
    ) -> Arrays:
        from scipy import optimize

        count, likelihoods = len(self._stems), self.totals.given.T[codes]

        def unpack(steps: Floats) -> Arrays:
            """From each weight's distance to its start, in SDs of its prior."""
            on_signs, on_terms = np.split(steps.reshape(-1, count), [len(SIGN_SDS)])
            moved = start["criterion_signs"] + on_signs.T * SIGN_SDS
            return {"criterion_signs": moved, "criterion_terms": TERM_SD * on_terms}

        def loss(steps: Floats) -> tuple[float, Floats]:
            chances = self.chances(signs, terms, unpack(steps))
            errors = chances - self.totals.posterior(chances, likelihoods)
            fit = np.log(self.totals.labels(chances)[np.arange(len(codes)), codes]).sum()
            slopes = [np.einsum("rc,rck->kc", errors, signs * SIGN_SDS), TERM_SD * terms.T @ errors]
            return steps @ steps / 2 - fit, steps + np.vstack(slopes).ravel()

        zeros = np.zeros((len(SIGN_SDS) + terms.shape[1]) * count)
        return unpack(
            optimize.minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
        )

    def explain(
        self, texts: Sequence[str], chances: Floats, probabilities: Floats, codes: NDArray[np.int64]
    ) -> pa.Array:
        """For each response, a list of `CRITERIA_COLUMNS`. Those met add up to its label.

        `probabilities` are the scorer's last word on each label, and `codes` its choices.
        """
        totals, criteria = self.totals, self._reading.prompt.criteria
        posterior = totals.posterior(
            chances, probabilities / totals.labels(chances) @ totals.given.T
        )
        met = totals.likeliest(chances, totals.nearest.T[codes])
        sure = np.where(met, posterior, 1 - posterior).round(4)
        rows = [
            [
                (
                    n + 1,
                    each.text,
                    each.points,
                    is_met,
                    sure[row, n] if text.strip() else 1,
                    self._evidence(n, text) if is_met else None,
                )
                for n, each in enumerate(criteria)
                for is_met in [bool(met[row, n] and text.strip())]
            ]
            for row, text in enumerate(texts)
        ]
        return pa.array(rows, CRITERIA)

    def _evidence(self, number: int, text: str) -> str:
        """The shortest run of up to three clauses that holds the most of a criterion's words."""
        ends = [0, *(match.end() for match in _CLAUSE_END.finditer(text)), len(text)]
        runs = [
            text[start:end].strip(" \n,;:")
            for at, start in enumerate(ends)
            for end in ends[at + 1 : at + 4]
        ]
        runs = list(filter(None, runs)) or [text]
        stems = list(map(self._reading.prompt.reader.content, self._reading.read(runs).lists()))
        held = np.array([self._coverage(number, each) for each in stems])
        if held.max() < 0.3:  # said in other words, and there is no telling which
            return text
        return runs[int(np.argmax(held - 0.02 * np.array(list(map(len, stems)))))]
