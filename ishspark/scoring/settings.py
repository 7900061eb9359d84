"""The settings of the scoring jobs."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from ishspark.settings import Settings

_ANY_CASE = BeforeValidator(lambda name: str(name).lower())
Method = Annotated[Literal["sample", "graph", "mead", "all"], _ANY_CASE]
Ways = Literal[2, 3, 5] | None

DEFAULT_MIN_CONFIDENCE = 0.6
DEFAULT_ENTAILMENT = "cross-encoder/nli-deberta-v3-xsmall"
_TARGET = re.compile(
    r"(?:(accuracy|kappa|qwk) *= *)?(0?[.,]\d+|1(?:\.0*)?|[1-9]\d?(?:\.\d+)?%|100%)"
)


def _share(given: object) -> float:
    """From `0.05`, `0,05` or `5%`."""
    text = str(given).strip().replace(",", ".")
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


class SummarySettings(Settings):
    ways: Ways = None
    top_label: str | int | float | None = None
    seed: int = Field(default=0, ge=0, lt=2**32)
    max_top_scorers: int = Field(default=500, ge=1, le=5_000)
    """A prompt with more is summarised from a seeded sample of this many."""
    alpha: float = Field(default=1.1, ge=0, le=6)
    """How far below a cluster's similarity a newcomer's may be, in equation 2."""
    cover: float = Field(default=1.5, ge=0, le=6)
    """The similarity at which one response stands for another."""
    words: int = Field(default=60, ge=1)
    """The length of a MEAD summary."""


class ReferencesSettings(SummarySettings):
    method: Annotated[Literal["graph", "mead"], _ANY_CASE] = "graph"


class FeaturesSettings(SummarySettings):
    references: Method = "mead"


class ReviewSettings(Settings):
    cache: str | None = None
    """A local folder in which the entailment model's results are kept between runs."""
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    """A response that is scored with less is sent to review. None leaves it to the policy."""


class AgreementSettings(Settings):
    subgroups: tuple[str, ...] | None = None
    """Columns to break agreement down by. None takes the user's columns that have few values."""
    resamples: int = Field(default=1_000, ge=100, le=100_000)
    seed: int = Field(default=0, ge=0, lt=2**32)
    min_agreement: tuple[str, float] | None = None
    """A figure, and what it must reach on unreviewed responses. Given as `0.9` or `qwk=0.8`."""

    @field_validator("min_agreement", mode="before")
    @classmethod
    def _read_target(cls, given: object) -> tuple[str, float] | None:
        if given is None:
            return None
        if not (match := _TARGET.fullmatch(str(given).strip().lower())):
            raise ValueError("must be exact agreement, as 0.9, or such as qwk=0.8 or kappa=0.8")
        return match[1] or "accuracy", _share(match[2])


class TrainSettings(FeaturesSettings, ReviewSettings, AgreementSettings):
    scorer: Annotated[Literal["paper", "best"], _ANY_CASE] = "best"
    encoder: str | None = None
    entailment: str | None = None
    keep_responses: bool = True
    games: int = Field(default=2, ge=0, le=100)
    """How many answers of each kind are made for each prompt, to try to game the model."""
    folds: int = Field(default=5, ge=2, le=20)
    max_responses: int = Field(default=3_000, ge=10, le=10_000)
    """A prompt with more is trained on a seeded sample of this many."""


class ScoreSettings(ReviewSettings):
    encoder: str | None = None
    """Where the model's encoder is now, if it has moved."""
    entailment: str | None = None
    monitor: Annotated[float, BeforeValidator(_share)] = Field(default=0, ge=0, le=1)
    """The share of released scores that a person reads, blind."""
    seed: int = Field(default=0, ge=0, lt=2**32)


class EvaluateSettings(AgreementSettings):
    ways: Ways = None
    top_label: str | None = None
    """Of named labels, the one that is worth a point."""
    candidate: str | None = None
    """The column that says whose a response is."""
    pass_mark: float | None = Field(default=None, allow_inf_nan=False)
