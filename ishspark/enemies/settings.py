"""The `[enemies]` settings."""

from typing import Self

from pydantic import Field, model_validator

from ishspark.settings import Settings

DEFAULT_CUT = 0.5
JUST_UNDER = 0.1


class EnemySettings(Settings):
    idle = ("embed_all_up_to",)

    min_score: float = Field(default=DEFAULT_CUT, ge=0, le=1)
    """List pairs from this score up; 0 turns the cut off."""
    top_k: int | None = Field(default=None, ge=1)
    """List a pair only if it is among either item's K best."""
    nearest: int | None = Field(default=None, ge=1)
    """List each item's K nearest, however far."""
    within: str | None = Field(default=None, min_length=1)
    """Compare only items that agree in this column."""
    encoder: str | None = Field(default=None, min_length=1)
    """The name or folder of a sentence encoder."""
    lookups: int = Field(default=30_000, ge=1)
    """Index entries that one item may read."""
    max_candidates: int = Field(default=400, ge=1)
    """Partners that one item is compared with, besides its copies. A larger family is compared
    through its centre."""
    exhaustive_up_to: int = Field(default=200_000_000, ge=0)
    """Compare the vectors of every pair, with no index of terms, when there are no more."""
    refit_from: int = Field(default=15, ge=5)
    """Refit the score once there are this many verdicts of each sort."""
    max_pairs: int = Field(default=20_000_000, ge=1)
    """Refuse to make a longer list."""

    @property
    def enemy_cut(self) -> float:
        """What counts as an enemy on a form or in an export, even when the list has no cut."""
        return self.min_score or DEFAULT_CUT

    @property
    def near_cut(self) -> float:
        """From here up, pairs that are not listed are counted."""
        return round(max(self.min_score - JUST_UNDER, self.min_score / 2), 6)

    @property
    def least_score(self) -> float:
        """From here up a search wants every pair, besides each item's nearest."""
        return self.enemy_cut if self.ranked else self.near_cut

    @property
    def ranked(self) -> int:
        """How many of each item's best partners are wanted however unlike they are."""
        return self.nearest or (0 if self.min_score else self.top_k or 0)

    @property
    def lists_every_pair(self) -> bool:
        return not self.min_score and not self.ranked

    @model_validator(mode="after")
    def _one_way_to_shorten(self) -> Self:
        if self.nearest and self.top_k:
            raise ValueError("give nearest or top_k, not both")
        return self

    def explain_families(self, families: int, items: int) -> str:
        return (
            f"{items:,} items are in {families:,} famil{'y' if families == 1 else 'ies'} of more "
            f"than {self.max_candidates:,} copies or clones. Each member is listed only with its "
            "family's centre, which stands for it in the search. The exports keep all members "
            "apart, and --forms scores every pair"
        )

    def explain_crowding(self, items: int) -> str:
        return (
            f"{items:,} item(s) are like more others than the {self.max_candidates:,} that each is "
            "compared with, so some of their pairs may be missing. Raise --max-candidates to see "
            "them. --forms scores every pair in any case"
        )
