"""The `[audit]` table of a settings file."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ishspark.pools.names import Names, split_at_commas
from ishspark.settings import Settings

MOST_SELECTED = 2_500


class AuditSettings(Settings):
    sample: int | None = Field(default=None, ge=2)
    """How many items of each model to audit. All, if not given."""
    seed: int = 0
    exact_items: int = Field(default=5_000, ge=2, le=20_000)
    """Up to this many items in a model, every pair is visited."""
    select: int | None = Field(default=None, ge=1, le=MOST_SELECTED)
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
    fail_on: Annotated[
        tuple[Literal["isomorph", "drift"], ...], BeforeValidator(split_at_commas)
    ] = ()
