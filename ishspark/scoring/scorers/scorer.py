"""A trained model, and scoring one prompt's responses with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ishspark.scoring.policy import Clearance, Policy, with_reasons
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.responses.rows import beside, schema_of
from ishspark.scoring.responses.words import Reader
from ishspark.scoring.scorers import identical
from ishspark.scoring.scorers.criteria import CRITERIA
from ishspark.scoring.scorers.decisions import Calibration, Decisions, Stretch, decide
from ishspark.scoring.scorers.drift import Profile
from ishspark.scoring.scorers.explanation import EXPLANATION
from ishspark.scoring.scorers.gaming.screening import BLANK, settled
from ishspark.scoring.scorers.method import FORMAT_VERSION
from ishspark.scoring.scorers.prompt_scorer import NOTES, Batch, PromptScorer, notes_on
from ishspark.scoring.scorers.stack import Stack
from ishspark.scoring.scorers.texts import Floats
from ishspark.scoring.scorers.tree import Tree
from ishspark.scoring.settings import DEFAULT_MIN_CONFIDENCE
from ishspark.text.languages import ENGLISH

Shared = Stack | Tree
SHARED: dict[str, type[Stack] | type[Tree]] = {"best": Stack, "paper": Tree}
CRITERIA_FIELD = pa.field("criteria", CRITERIA)
DETAILS = pa.schema([*schema_of("unseen_prompt:b identical_group:i"), *EXPLANATION])
"""What `score` says of a response, and `train` does not."""


@dataclass(frozen=True)
class Trained:
    """What cross-validation and the shared model add to a prompt."""

    stretch: Stretch | None
    profile: Profile


@dataclass(frozen=True)
class Model:
    """All of a model but its `Fitted` prompts, which are loaded where they are needed."""

    scorer: str
    shared: Any
    """A `Shared`, or None if there was a rubric and no scored response."""
    calibration: Calibration
    scale: Scale
    """For prompts that the model has not seen."""
    prompts: Mapping[str, Trained | None]
    """None for a prompt with too few responses to train on."""
    ways: int | None = None
    encoder: Mapping[str, str] = field(default_factory=dict)
    """Its `name` and `sha256`, if there is one."""
    entailment: Mapping[str, str] = field(default_factory=dict)
    language: str = ENGLISH
    has_rubric: bool = False
    format_version: int = FORMAT_VERSION
    policy: Policy | None = None
    """Formats 1 and 2 have none."""

    @property
    def reader(self) -> Reader:
        early = {1: Reader(self.language), 2: Reader(self.language, "values")}
        return early.get(self.format_version, Reader.current(self.language))

    def clearance(self, prompt_id: str, min_confidence: float | None) -> Clearance:
        if self.policy:
            return self.policy.of(prompt_id, min_confidence)
        return Clearance(True, DEFAULT_MIN_CONFIDENCE if min_confidence is None else min_confidence)

    def score(self, scorer: PromptScorer, texts: Sequence[str], clearance: Clearance) -> pa.Table:
        """The columns of `score_schema`, `DETAILS`, `CRITERIA_FIELD` and `identical.SIGNATURE`."""
        distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        signer = identical.Signer(scorer.screen.known)
        tables = [
            self._score(scorer, batch).append_column(identical.SIGNATURE, signer.sign(batch.texts))
            for batch in scorer.examine(list(distinct))
        ]
        scores = clearance.apply(pa.concat_tables(tables))
        return (
            scores if len(distinct) == len(texts) else scores.take(list(map(distinct.get, texts)))
        )

    def _score(self, scorer: PromptScorer, batch: Batch) -> pa.Table:
        prompt, count = scorer.fitted.prompt, len(batch.typed)
        trained, scale = self.prompts.get(prompt.id), prompt.scale
        probabilities = self._probabilities(scorer, batch, bool(trained))
        decisions = decide(probabilities, scale, trained.stretch if trained else None)
        references, earning = scorer.fitted.references, scale.earning[decisions.codes]
        notes = notes_on(batch, scorer.screen, references, earning)
        scores = score_table(
            decisions, notes, scale, self.calibration if trained else Calibration()
        )
        criteria = pa.nulls(count, CRITERIA)
        if scorer.criteria and batch.chances is not None:
            criteria = scorer.criteria.explain(
                batch.typed, batch.chances, probabilities, decisions.codes
            )
        is_blank = np.array([not text.strip() for text in batch.typed])
        codes = np.where(is_blank, scale.labels.index(scale.lowest), decisions.codes)
        explained = scorer.explain(batch, probabilities, codes).columns
        details = [pa.repeat(not trained, count), pa.nulls(count, pa.int64()), *explained]
        scores = beside(scores, pa.table(details, schema=DETAILS))
        return scores.append_column(CRITERIA_FIELD, criteria)

    def _probabilities(self, scorer: PromptScorer, batch: Batch, is_trained: bool) -> Floats:
        scale = scorer.fitted.prompt.scale
        if scorer.criteria and batch.chances is not None and not is_trained:
            return scorer.criteria.totals.labels(batch.chances)
        if self.shared:
            return self.shared.probabilities(scale, batch.evidence, is_trained)
        # With neither a rubric nor anything learnt, every label is as likely.
        return np.full((len(batch.typed), len(scale.labels)), 1 / len(scale.labels))


def score_schema(scale: Scale) -> pa.Schema:
    continuous = "" if scale.values is None else "continuous_score:f"
    first = "final_score predicted confidence:f review:b review_reason review_words"
    return pa.schema([*schema_of(f"{first} {continuous}"), *list(NOTES)[2:]])


def score_table(
    decisions: Decisions, notes: pa.Table, scale: Scale, calibration: Calibration
) -> pa.Table:
    """The columns of `score_schema`, before any `Clearance`.

    A blank gets the lowest label by rule, so with certainty.
    """
    reasons = settled(notes["review_reason"].to_pylist(), scale.earning[decisions.codes])
    blank, review = reasons == BLANK, reasons.astype(bool)
    predicted = np.where(blank, scale.labels.index(scale.lowest), decisions.codes)
    columns = {name: notes[name] for name in NOTES.names} | {
        "final_score": pa.nulls(len(notes), pa.string()),
        "predicted": pa.array(scale.labels).take(predicted),
        "confidence": np.where(blank, 1, calibration.apply(decisions.probabilities).round(4)),
        "review": review,
        "review_words": notes["review_words"].take(pa.array(np.arange(len(notes)), mask=~review)),
    }
    if scale.values is not None:
        columns["continuous_score"] = np.where(blank, float(scale.lowest), decisions.continuous)
    return with_reasons(pa.table(columns, schema=score_schema(scale)), reasons)
