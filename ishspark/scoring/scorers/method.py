"""How a model looks at responses, whatever their prompt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ishspark.models.encoder import Encoder
from ishspark.models.entailment import Entailment
from ishspark.scoring.scorers.judgements import Judge

Encode = Callable[[Sequence[str]], NDArray[np.float32]]

FORMAT_VERSION = 4
"""Covers the features too: saved weights mean nothing once those are computed differently.

Format 3 has no features of key words, and chooses the most probable label. Format 2 also keeps
every training response (see `EarlyPromptModel`), and has no policy. Format 1 also reads numbers as
plain tokens, corrects fewer words, and has no features of containment or of telling words.
"""


@dataclass(frozen=True)
class Method:
    scorer: str = "best"
    encode: Encode | None = None
    judge: Judge | None = None
    keep_responses: bool = True
    version: int = FORMAT_VERSION

    def using(self, encoder: Encoder | None, entailment: Entailment | None) -> "Method":
        return replace(
            self,
            encode=encoder.encode if encoder else None,
            judge=entailment.judge if entailment else None,
        )
