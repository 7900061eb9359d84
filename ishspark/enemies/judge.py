"""The score of any pairs of items."""

import numpy as np
from numpy.typing import NDArray

from ishspark.matching.agreement import Agreement
from ishspark.matching.profiles import KEY, STEM, Profiles


def scores(
    left: Profiles, a: NDArray[np.integer], right: Profiles, b: NDArray[np.integer]
) -> NDArray[np.float64]:
    """Of `left[a[i]]` with `right[b[i]]`. By default, `enemies` lists those from 0.5 up."""
    pairs = Agreement.of(left, a, right, b)
    likeness = pairs.cosines[STEM, STEM] + pairs.similarity("stem") + pairs.cosines[KEY, KEY] / 2
    return 1 / (1 + np.exp(6 * (1.45 - likeness.astype(np.float64))))


def score_matrix(items: Profiles) -> NDArray[np.float64]:
    """Every item with every other, and 0 with itself."""
    a, b = np.triu_indices(len(items), 1)
    matrix = np.zeros((len(items), len(items)))
    matrix[a, b] = matrix[b, a] = scores(items, a, items, b)
    return matrix
