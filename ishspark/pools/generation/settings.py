"""The `[generate]` table of a settings file."""

from pydantic import Field

from ishspark.settings import Settings


class GenerateSettings(Settings):
    sample: int | None = Field(default=None, ge=1, le=1_000_000)
    """How many items to draw from each model. All, if not given."""
    balance: str | None = None
    """`key`, an element or a field, over whose values a sample is spread evenly."""
    seed: int = 0
    max_combinations: int = Field(default=100_000_000, ge=1, le=10**12)
    """A larger model is refused unless it is sampled."""
