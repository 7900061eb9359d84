"""A prompt's own estimates in models of formats 1 and 2, which are sums over all its responses."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.scorers.comparison import Comparison
from ishspark.scoring.scorers.ngrams import GramSets
from ishspark.scoring.scorers.ridge import gram_kernels, meaning_kernel, spread_kernel
from ishspark.scoring.scorers.texts import Floats


def estimates(
    arrays: Mapping[str, Any],
    pairs: Comparison,
    focused: Floats,
    states: NDArray[np.float32] | None,
) -> list[Floats]:
    kernels = gram_kernels(pairs)
    if pairs.meaning is not None:
        kernels[0] += 0.5 * pairs.meaning.astype(np.float32)
        kernels.append(meaning_kernel(pairs.meaning))
    found = [*map(np.matmul, kernels, arrays["kernel_duals"]), focused]
    if states is not None:
        known = arrays["states"]
        kernel = spread_kernel(states, known) + kernels[0][:, : len(known)] / 2
        found.append(kernel @ arrays["state_duals"])
    return found


def stem_weights(arrays: Mapping[str, Any], stems: GramSets) -> Floats:
    """Those of the regression on content stems."""
    duals = arrays["kernel_duals"][1]
    return stems.members[: len(duals)].T @ duals / max(stems.sizes[: len(duals)].mean(), 1)
