"""A trained model, and scoring one prompt's responses with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ishspark.scoring.responses.labels import LOW_CONFIDENCE, Scale
from ishspark.scoring.responses.rows import schema_of
from ishspark.scoring.responses.words import Reader
from ishspark.scoring.scorers.criteria import CRITERIA
from ishspark.scoring.scorers.decisions import Calibration, Decisions, Stretch, decide
from ishspark.scoring.scorers.drift import Profile
from ishspark.scoring.scorers.gaming.screening import BLANK, settled
from ishspark.scoring.scorers.method import FORMAT_VERSION
from ishspark.scoring.scorers.prompt_scorer import NOTES, PromptScorer
from ishspark.scoring.scorers.stack import Stack
from ishspark.scoring.scorers.tree import Tree
from ishspark.text.languages import ENGLISH

Shared = Stack | Tree
SHARED: dict[str, type[Stack] | type[Tree]] = {"best": Stack, "paper": Tree}
CRITERIA_FIELD = pa.field("criteria", CRITERIA)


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

    @property
    def reader(self) -> Reader:
        return Reader(self.language, "values" if self.format_version > 1 else "tokens")

    def score(self, scorer: PromptScorer, texts: Sequence[str], min_confidence: float) -> pa.Table:
        """The columns of `score_schema`, then `unseen_prompt` and `CRITERIA_FIELD`."""
        distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        prompt = scorer.fitted.prompt
        trained, scale = self.prompts.get(prompt.id), prompt.scale
        calibration = self.calibration if trained else Calibration()
        tables = []
        for batch in scorer.examine(list(distinct)):
            if scorer.criteria and batch.chances is not None and not trained:
                probabilities = scorer.criteria.totals.labels(batch.chances)
            elif self.shared:
                probabilities = self.shared.probabilities(scale, batch.evidence, bool(trained))
            else:  # neither a rubric nor anything learnt: every label is as likely
                probabilities = np.full(
                    (len(batch.texts), len(scale.labels)), 1 / len(scale.labels)
                )
            decisions = decide(probabilities, scale, trained.stretch if trained else None)
            notes = scorer.notes(batch, scale.earning[decisions.codes])
            criteria = pa.nulls(len(notes), CRITERIA)
            if scorer.criteria and batch.chances is not None:
                criteria = scorer.criteria.explain(
                    batch.texts, batch.chances, probabilities, decisions.codes
                )
            scores = score_table(decisions, notes, scale, calibration, min_confidence)
            scores = scores.append_column("unseen_prompt", pa.repeat(not trained, len(notes)))
            tables.append(scores.append_column(CRITERIA_FIELD, criteria))
        return pa.concat_tables(tables).take([distinct[text] for text in texts])


def score_schema(scale: Scale) -> pa.Schema:
    continuous = "" if scale.values is None else "continuous_score:f"
    first = schema_of(f"predicted confidence:f review:b review_reason {continuous}")
    return pa.schema([*first, *NOTES.remove(0)])


def score_table(
    decisions: Decisions,
    notes: pa.Table,
    scale: Scale,
    calibration: Calibration,
    min_confidence: float,
) -> pa.Table:
    """The columns of `score_schema`. A blank gets the lowest label by rule, so with certainty."""
    earning = scale.earning[decisions.codes]
    reasons = np.array(list(map(settled, notes["review_reason"].to_pylist(), earning)), object)
    blank = reasons == BLANK
    confidence = np.where(blank, 1, calibration.apply(decisions.probabilities).round(4))
    reasons[~reasons.astype(bool) & (confidence < min_confidence)] = LOW_CONFIDENCE
    columns = {name: notes[name] for name in NOTES.names} | {
        "predicted": np.where(blank, scale.lowest, np.array(scale.labels)[decisions.codes]),
        "confidence": confidence,
        "review": reasons.astype(bool),
        "review_reason": reasons,
    }
    if scale.values is not None:
        columns["continuous_score"] = np.where(blank, float(scale.lowest), decisions.continuous)
    return pa.table(columns, schema=score_schema(scale))
