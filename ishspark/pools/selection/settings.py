"""The `[select]` table of a settings file."""

from pydantic import Field

from ishspark.pools.names import Names
from ishspark.settings import Settings

MOST_SELECTED = 10_000


class SelectSettings(Settings):
    count: int | None = Field(default=None, ge=1, le=MOST_SELECTED)
    balance: Names = ()
    """Columns, elements or `key`, over whose values the items are spread evenly."""
    candidates: int = Field(default=20_000, ge=1, le=1_000_000)
    """How many items of a larger pool are compared at once, if that is over three times `count`."""
    encoder: str | None = Field(default=None, min_length=1)
    """The name or folder of a sentence encoder."""
