"""General English words as vectors. Saved scorers depend on these very numbers.

`python -m fitting.word_vectors` builds the file, and says from what.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

FILE = files("ishspark.models") / "word_vectors.npz"
DIMENSIONS = 192


@dataclass(frozen=True)
class WordVectors:
    terms: pa.Array
    """Porter stems."""
    levels: NDArray[np.int8]
    """Terms by dimensions. Only a row's direction counts."""

    def rows_of(self, terms: list[str]) -> NDArray[np.int32]:
        """-1 for an unknown term."""
        return pc.index_in(pa.array(terms, pa.string()), self.terms).fill_null(-1).to_numpy()


@cache
def english() -> WordVectors:
    with FILE.open("rb") as file, np.load(file) as saved:
        terms = pa.array(saved["terms"].tobytes().decode().split(" "))
        return WordVectors(terms, saved["levels"])
