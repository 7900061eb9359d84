"""The `[sync]` and `[forms]` settings."""

from pydantic import Field

from ishspark.settings import Settings


class SyncSettings(Settings):
    idle = ("tolerance",)

    max_retired: float = Field(default=0.2, ge=0, le=1)
    """An export that retires a greater share of the bank is refused, unless that is allowed."""
    refresh_after: float = Field(default=0.25, ge=0)
    """Count the space of ISH anew once this share of the bank has changed since the last time."""


class FormSettings(Settings):
    match: list[str] = Field(default=[])
    """Columns in which a substitute equals the item that it replaces. Default: the topic."""
    nearest: list[str] = Field(default=[])
    """Columns of numbers in which it comes as near as it can."""
    substitutes: int = Field(default=3, ge=1, le=50)
    """How many are ranked for each item."""
    eligible: list[str] = Field(default=[])
    """The statuses that a substitute may have. Default: those that were given last."""
    closest: int = Field(default=50, ge=0, le=1000)
    """How many of a form's closest pairs people read; at most as many as it has items."""
