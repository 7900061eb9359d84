"""How ISH and CSI are computed. The defaults are Table 4 of Latifi et al. (2016)."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from ishspark.settings import Settings
from ishspark.text.languages import ENGLISH, language_code

if TYPE_CHECKING:
    from ishspark.text.analyzer import Analyzer

Count = Annotated[int, Field(ge=0, strict=True)]
PositiveCount = Annotated[int, Field(ge=1, strict=True)]

WIDEST_SVD = 5000
APPLIED_TO_ITEMS = frozenset({"alpha", "tfidf", "idf_power", "csi_counts"})
"""The settings that play no part in counting, so a saved space serves any value of them."""


class SpaceSettings(Settings):
    window: Annotated[PositiveCount, Field(le=50)] = 6
    sentence_symbols: bool = False
    stopwords: Count | Literal["function_words"] | tuple[str, ...] = 25
    distance_weights: bool = False
    alpha: float = Field(default=0.1, ge=0)
    tfidf: bool = True
    dimensions: PositiveCount | Literal["all"] = 2000
    weighting: Literal["raw", "ppmi"] = "raw"
    csi_counts: bool = False
    stemming: bool = False
    unit_words: bool = False
    idf_power: float = Field(default=1.0, gt=0, le=4)
    svd: Annotated[Count, Field(le=1000)] = 0
    drop_components: Annotated[Count, Field(le=100)] = 0
    language: Annotated[str, AfterValidator(language_code)] = ENGLISH

    @property
    def analyzer(self) -> "Analyzer":
        """What makes the tokens and stems of ISH and CSI."""
        from ishspark.text.analyzer import Analyzer  # the command's help need not wait for it

        return Analyzer(language=self.language)

    @field_validator("stopwords", mode="before")
    @classmethod
    def _none_means_zero(cls, value: Any) -> Any:
        return 0 if value is None or value == "none" else value

    @model_validator(mode="after")
    def _check_svd(self) -> Self:
        if self.drop_components and not self.svd:
            raise ValueError("setting drop_components needs svd, as in svd = 100")
        if self.svd and (self.dimensions == "all" or self.dimensions > WIDEST_SVD):
            raise ValueError(f"setting svd needs dimensions of at most {WIDEST_SVD}")
        return self
