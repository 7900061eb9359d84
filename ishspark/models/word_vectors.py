"""General English words as vectors. Saved scorers depend on these very numbers.

`python -m fitting.word_vectors` builds the file, and says from what.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

FILE = files("ishspark.models") / "word_vectors.npz"
DIMENSIONS = 192


@dataclass(frozen=True)
class WordVectors:
    rows: dict[str, int]
    """Of each Porter stem."""
    levels: NDArray[np.int8]
    """Stems by dimensions. Only a row's direction counts."""


@cache
def english() -> WordVectors:
    with FILE.open("rb") as file, np.load(file) as saved:
        terms = saved["terms"].tobytes().decode().split(" ")
        return WordVectors({term: row for row, term in enumerate(terms)}, saved["levels"])
