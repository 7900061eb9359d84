"""All that a model knows of one prompt, at work on its responses."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.scoring.checks.alerts import ALERT, find_alerts
from ishspark.scoring.checks.identical import Signer
from ishspark.scoring.checks.screening import IF_EARNING, Screen
from ishspark.scoring.lexical.ngrams import Hashes
from ishspark.scoring.lexical.overlap import overlap_measures, paper_features
from ishspark.scoring.lexical.reading import Reading
from ishspark.scoring.lexical.texts import Floats, Texts
from ishspark.scoring.responses.prompt import MAX_CHARACTERS, Prompt
from ishspark.scoring.responses.rows import schema_of
from ishspark.scoring.scorers import common_terms, explanation
from ishspark.scoring.scorers.comparison import Vectors
from ishspark.scoring.scorers.criteria import CriteriaModel
from ishspark.scoring.scorers.evidence import Evidence
from ishspark.scoring.scorers.judgements import Judgements
from ishspark.scoring.scorers.method import Method
from ishspark.scoring.scorers.prompt_model import EarlyPromptModel, PromptModel
from ishspark.scoring.scorers.stack import OWN_ESTIMATE
from ishspark.scoring.summaries.references import Reference
from ishspark.text.tokens import Tokens

PAIRS_AT_ONCE = 500_000
"""New responses times known ones. Larger batches leave the processor's cache."""
OWN_SHARE = 0.3
"""Beside a rubric, which learns from the same words, a prompt's own estimate counts this much."""

NOTES = schema_of("review_reason review_words closest_reference word_count:i novelty:f")
"""What is said of a response apart from its score."""


class Fitted(NamedTuple):
    """What a model keeps of one prompt."""

    prompt: Prompt
    references: Sequence[Reference]
    arrays: Mapping[str, Any]

    @classmethod
    def untrained(cls, prompt: Prompt) -> "Fitted":
        return cls(prompt, list(map(Reference, prompt.samples)), {})


class Batch(NamedTuple):
    typed: Sequence[str]
    spelt: Tokens
    """Their words, before any spelling is corrected."""
    texts: Texts
    overlap: Floats
    """The `overlap_measures` with the references."""
    chances: Floats | None
    """That each criterion is met, if the prompt has a rubric."""
    judged: Judgements | None

    @property
    def contradicts(self) -> NDArray[np.bool_]:
        """Whether each contradicts a criterion that it would get credit for."""
        if self.judged and self.chances is not None:
            return self.judged.contradict(self.chances)
        return np.zeros(len(self.typed), bool)


class PromptScorer:
    def __init__(self, fitted: Fitted, method: Method) -> None:
        self.fitted, self._method = fitted, method
        self._prompt, self._arrays, uses = fitted.prompt, fitted.arrays, None
        if "words" in fitted.arrays:  # before format 3, a model without responses kept no counts
            words = fitted.arrays["words"].tolist()
            counts = fitted.arrays.get("word_uses", np.full(len(words), 2)).tolist()
            uses = dict(zip(words, counts, strict=True))
        self.reading = Reading(fitted.prompt, uses)
        self.criteria = CriteriaModel(self.reading) if fitted.prompt.criteria else None
        self._references = self.reading.read([reference.text for reference in fitted.references])

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.reading, bool(self._prompt.responses) or "words" in self._arrays)

    @cached_property
    def signer(self) -> Signer:
        return Signer(self.screen.known)

    @cached_property
    def _model(self) -> PromptModel:
        kind = PromptModel if self._method.version > 2 else EarlyPromptModel
        return kind(self.reading, self._method, self._arrays)

    def examine(self, typed: Sequence[str]) -> Iterator[tuple[Batch, Evidence, Vectors]]:
        """Batch by batch, with the evidence, and the nearness to each known response."""
        step = min(PAIRS_AT_ONCE // (len(self._prompt.responses) + 1), 2_000)
        for start in range(0, len(typed), step):
            yield self._examine(typed[start : start + step])

    def _examine(self, typed: Sequence[str]) -> tuple[Batch, Evidence, Vectors]:
        prompt, arrays = self._prompt, self._arrays
        heads = [text[:MAX_CHARACTERS] for text in typed]
        texts = self.reading.correct(spelt := prompt.reader.tokens(heads))
        examined = self._model.examine(heads, spelt, texts)
        overlap = overlap_measures(texts.tokens, self._references.tokens)
        nearness = examined.pairs.nearness[:, : len(prompt.responses)]
        evidence, judged, chances = examined.evidence, examined.judged, None
        terms = common_terms.term_matrix(texts.views, arrays) if "term_keys" in arrays else None
        if self._method.scorer == "paper":
            evidence = Evidence.of(paper_features(prompt, self.fitted.references, heads, None))
        elif prompt.responses:
            evidence = evidence.with_own(self._model.by_label(examined, overlap))
        elif "term_weights" in arrays:
            evidence = evidence.with_own(common_terms.term_evidence(terms, prompt.scale, arrays))
        if self.criteria:
            signs = self.criteria.signs(texts.lists(), judged.criteria if judged else None)
            weights = self.criteria.start(bool(judged)) if terms is None else arrays
            chances = self.criteria.chances(signs, terms, weights)
            if terms is not None:
                evidence = with_rubric(evidence, self.criteria.totals.labels(chances))
        return Batch(typed, spelt, texts, overlap, chances, judged), evidence, nearness

    @cached_property
    def stem_weights(self) -> tuple[Hashes, Floats]:
        """Stems, and what each adds to each label's probability."""
        if "term_weights" in self._arrays:
            return common_terms.stem_weights(self._arrays)
        if self._prompt.responses and self._method.scorer != "paper":
            return self._model.stem_weights
        return explanation.given_stem_weights(self.reading, self._references)


def notes_on(
    batch: Batch,
    screen: Screen,
    references: Sequence[Reference],
    earning: NDArray[np.bool_] | None = None,
) -> pa.Table:
    """`NOTES`. Where it is known which responses are `earning`, only those can be games."""
    texts, reading = batch.texts, screen.known.reading
    found = screen.reasons(batch.typed, texts, earning)
    found.give("contradicts" + IF_EARNING, batch.contradicts)
    is_cut = max(map(len, batch.typed)) > MAX_CHARACTERS
    whole = texts.reader.tokens(batch.typed) if is_cut else batch.spelt
    for row, words in find_alerts(whole, screen.known.texts).items():
        found.names[row], found.words[row] = ALERT, words
    samples = overlap_measures(texts.tokens, Tokens.from_lists(reading.samples))
    # The first column stands for no reference, and wins if none shares a word.
    shared = np.hstack([np.zeros((len(texts), 1)), batch.overlap[..., 1], samples[..., 1]])
    named = [None, *(reference.text for reference in references), *reading.prompt.samples]
    closest = pa.array(named, pa.string()).take(shared.argmax(axis=1))
    novelty = [round(share, 4) for share in screen.novelty(texts).tolist()]
    return pa.table([found.names, found.words, closest, texts.lengths, novelty], schema=NOTES)


def with_rubric(evidence: Evidence, labels: Floats) -> Evidence:
    """The shared model starts from the first feature, so the rubric's odds go there."""
    by_label, logits = evidence.by_label.astype(float), np.log(labels)
    by_label[..., 0] *= OWN_SHARE
    by_label[..., 0] += (logits - logits.mean(axis=1, keepdims=True)) / OWN_ESTIMATE
    return evidence.with_own(by_label)
