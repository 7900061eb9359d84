"""A trained model, and scoring one prompt's responses with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.scoring.checks import identical
from ishspark.scoring.checks.drift import Profile
from ishspark.scoring.checks.screening import BLANK, settled
from ishspark.scoring.lexical.texts import Floats
from ishspark.scoring.policy import Clearance, Policy, with_reasons
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.responses.rows import beside, schema_of
from ishspark.scoring.responses.words import Reader
from ishspark.scoring.scorers.criteria import CRITERIA
from ishspark.scoring.scorers.decisions import Calibration, Decisions, Rule, Stretch
from ishspark.scoring.scorers.evidence import Evidence
from ishspark.scoring.scorers.explanation import EXPLANATION, explain
from ishspark.scoring.scorers.method import FORMAT_VERSION
from ishspark.scoring.scorers.prompt_scorer import NOTES, Batch, PromptScorer, notes_on
from ishspark.scoring.scorers.stack import Stack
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
    counts: tuple[int, ...] = ()
    """With the stretch, its `Rule`."""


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
    label_counts: tuple[int, ...] = ()
    """Of all prompts on its `scale`, for the `Rule` of those that it has not seen."""

    @property
    def reader(self) -> Reader:
        early = {1: Reader(self.language), 2: Reader(self.language, "values")}
        return early.get(self.format_version, Reader.current(self.language))

    def clearance(self, prompt_id: str, min_confidence: float | None) -> Clearance:
        if self.policy:
            return self.policy.of(prompt_id, min_confidence)
        return Clearance(True, DEFAULT_MIN_CONFIDENCE if min_confidence is None else min_confidence)

    def calibration_of(self, prompt_id: str) -> Calibration:
        return self.calibration if self.prompts.get(prompt_id) else Calibration()

    def score(self, scorer: PromptScorer, texts: Sequence[str], clearance: Clearance) -> pa.Table:
        """The columns of `score_schema`, `DETAILS`, `CRITERIA_FIELD` and `identical.SIGNATURE`."""
        distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        scores = pa.concat_tables(
            self._score(scorer, *each) for each in scorer.examine([*distinct])
        )
        scores = clearance.apply(self.calibration_of(scorer.fitted.prompt.id).apply(scores))
        return scores if len(scores) == len(texts) else scores.take(list(map(distinct.get, texts)))

    def decide(
        self, scorer: PromptScorer, batch: Batch, evidence: Evidence
    ) -> tuple[Decisions, Floats]:
        """Also gives the probability of each label."""
        scale, trained = scorer.fitted.prompt.scale, self.prompts.get(scorer.fitted.prompt.id)
        rule = Rule(trained.stretch, trained.counts) if trained else Rule()
        if scorer.criteria and batch.chances is not None and not trained:
            probabilities = scorer.criteria.totals.labels(batch.chances)
        elif self.shared:
            probabilities = self.shared.probabilities(scale, evidence, bool(trained))
            rule = Rule(None, self.label_counts) if not trained and scale == self.scale else rule
        else:  # with neither a rubric nor anything learnt, every label is as likely
            probabilities = np.full((len(evidence), len(scale.labels)), 1 / len(scale.labels))
        return rule.decide(probabilities, scale), probabilities

    def _score(
        self, scorer: PromptScorer, batch: Batch, evidence: Evidence, nearness: np.ndarray
    ) -> pa.Table:
        (prompt, references, _), count = scorer.fitted, len(evidence)
        (decisions, probabilities), scale = self.decide(scorer, batch, evidence), prompt.scale
        notes = notes_on(batch, scorer.screen, references, scale.earning[decisions.codes])
        scores = score_table(decisions, notes, scale)
        codes = pc.index_in(scores["predicted"], pa.array(scale.labels)).to_numpy()
        explained = explain(
            batch.texts, probabilities, codes, prompt, scorer.stem_weights, nearness
        )
        is_unseen = not self.prompts.get(prompt.id)
        details = [pa.repeat(is_unseen, count), pa.nulls(count, pa.int64()), *explained]
        criteria = pa.nulls(count, CRITERIA)
        if scorer.criteria and batch.chances is not None:
            criteria = scorer.criteria.explain(
                batch.typed, batch.chances, probabilities, decisions.codes
            )
        working = [criteria, scorer.signer.sign(batch.texts)]
        schema = pa.schema([*DETAILS, CRITERIA_FIELD, identical.SIGNATURE])
        return beside(scores, pa.table([*details, *working], schema=schema))


def score_schema(scale: Scale) -> pa.Schema:
    continuous = "" if scale.values is None else "continuous_score:f"
    first = "final_score predicted confidence:f review:b review_reason review_words"
    return pa.schema([*schema_of(f"{first} {continuous}"), *list(NOTES)[2:]])


def score_table(decisions: Decisions, notes: pa.Table, scale: Scale) -> pa.Table:
    """The columns of `score_schema`, before any `Calibration` or `Clearance`.

    A blank gets the lowest label by rule, so with certainty.
    """
    reasons = settled(notes["review_reason"].to_pylist(), scale.earning[decisions.codes])
    blank, review = reasons == BLANK, reasons.astype(bool)
    predicted = np.where(blank, scale.labels.index(scale.lowest), decisions.codes)
    columns = {name: notes[name] for name in NOTES.names} | {
        "final_score": pa.nulls(len(notes), pa.string()),
        "predicted": pa.array(scale.labels).take(predicted),
        "confidence": np.where(blank, 1, decisions.probabilities),
        "review": review,
        "review_words": notes["review_words"].take(pa.array(np.arange(len(notes)), mask=~review)),
    }
    if scale.values is not None:
        columns["continuous_score"] = np.where(blank, float(scale.lowest), decisions.continuous)
    return with_reasons(pa.table(columns, schema=score_schema(scale)), reasons)
