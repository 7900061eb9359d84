"""The tables `[generate]`, `[audit]` and `[select]` of a settings file."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ishspark.settings import Settings

MOST_SELECTED = 10_000


def _split_at_commas(value: Any) -> Any:
    given = [value] if isinstance(value, str) else value
    if not isinstance(given, list | tuple):
        return value
    return [name.strip() for names in given for name in str(names).split(",") if name.strip()]


Names = Annotated[tuple[str, ...], BeforeValidator(_split_at_commas)]
"""A list, or names with commas between them."""
Gate = Annotated[Literal["isomorph", "drift"], BeforeValidator(str.lower)]


class GenerateSettings(Settings):
    sample: int | None = Field(default=None, ge=1, le=1_000_000)
    """How many items to draw from each model. All, if not given."""
    balance: str | None = None
    """`key`, an element or a field, over whose values a sample is spread evenly."""
    seed: int = 0
    max_combinations: int = Field(default=100_000_000, ge=1, le=10**12)
    """A larger model is refused unless it is sampled."""


class AuditSettings(Settings):
    sample: int | None = Field(default=None, ge=2)
    """How many items of each model to audit. All, if not given."""
    seed: int = 0
    exact_items: int = Field(default=5_000, ge=2, le=20_000)
    """Up to this many items in a model, every pair is visited."""
    select: int | None = Field(default=None, ge=1, le=2_500)
    elements: Names = ()
    """The columns that hold element values, for a pool from another generator."""
    usable_items: int = Field(default=300, ge=2, le=20_000)
    """A model's usable items are sought among this many, or four times `select` if that is more."""
    isomorph_ish: float = Field(default=0.8, ge=0, le=1)
    isomorph_csi: float = Field(default=0.7, ge=0, le=1)
    isomorph_sd: float = Field(default=0.1, ge=0, le=1)
    family_csi: float = Field(default=0.55, gt=0, le=1)
    """In a pool without models, the masked CSI from which two items are of one family."""
    drift: float = Field(default=0.05, ge=0)
    fail_on: Annotated[tuple[Gate, ...], BeforeValidator(_split_at_commas)] = ()


class SelectSettings(Settings):
    count: int | None = Field(default=None, ge=1, le=MOST_SELECTED)
    balance: Names = ()
    """Columns, elements or `key`, over whose values the items are spread evenly."""
    eligible: Names = ()
    """The statuses that may be selected. By default, all but those that mean retired."""
    candidates: int = Field(default=20_000, ge=1, le=1_000_000)
    """How many items of a larger pool are compared at once, if that is over three times `count`."""
    encoder: str | None = Field(default=None, min_length=1)
    """The name or folder of a sentence encoder."""
