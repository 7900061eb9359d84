"""The `[leaks]` table of a config file."""

from pydantic import Field

from ishspark.settings import Settings

DEFAULT_CUT = 0.5
BYTES_A_WORD = 64
"""Of memory, while a shard of the bank is built."""


class LeakSettings(Settings):
    min_score: float = Field(default=DEFAULT_CUT, ge=0, le=1)
    encoder: str | None = None
    max_file_mb: int = Field(default=1024, ge=1)
    pass_over: tuple[str, ...] = ()
    """Names or patterns of sources that may stay unread."""
    shard_words: int | None = Field(default=None, ge=100)
