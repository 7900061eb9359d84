"""The SemEval-2013 baseline's overlap features, which Ramachandran and Foltz (2015) use."""

import re
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.summaries.references import Reference, own_references
from ishspark.text.tokens import Tokens, numbers_of

MEASURES = ("overlap", "f", "lesk", "cosine")
FEATURES = tuple(f"{side}_{measure}" for side in ("ref", "question") for measure in MEASURES)

_SEPARATORS = re.compile(r"""[.;:,?!(){}"$%@<>_`]|--|(?<!\w)'|'(?!\w)""")


def overlap_tokens(text: str) -> list[str]:
    """The baseline's tokens, which differ from ours: `1.5` is two and `3-way` is one."""
    return _SEPARATORS.sub(" ", text.lower()).split()


def paper_features(
    prompt: Prompt, references: Sequence[Reference], texts: Sequence[str], ids: Sequence[str] | None
) -> NDArray[np.float64]:
    """The eight `FEATURES` of each text: each measure's best over the references.

    Given their `ids`, no text is compared with itself as a reference. One that is left with no
    reference is compared with the prompt's samples.
    """
    compared = [*(reference.text for reference in references), prompt.question]
    ours, theirs = (Tokens.from_lists(map(overlap_tokens, side)) for side in (texts, compared))
    measures = overlap_measures(ours, theirs)
    own = own_references([""] * len(texts) if ids is None else ids, references)
    measures[:, :-1][own] = 0
    features = np.hstack([measures[:, :-1].max(axis=1, initial=0), measures[:, -1]])
    if prompt.samples and (alone := np.flatnonzero(own.all(axis=1)).tolist()):
        samples = list(map(Reference, prompt.samples))
        features[alone] = paper_features(prompt, samples, [texts[row] for row in alone], None)
    return features


def overlap_measures(responses: Tokens, references: Tokens) -> NDArray[np.float64]:
    """The four `MEASURES` for each response and reference."""
    numbers = {word: number for number, word in enumerate(references.words, 1)}
    overlap, squares = _match_runs(
        numbers_of(responses.words, numbers).clip(0)[responses.codes],
        responses.offsets.astype(np.int64),
        references.codes + np.int32(1),
        references.offsets.astype(np.int64),
        len(numbers) + 1,
    )
    n, m = responses.lengths, references.lengths
    product, total = np.maximum(np.outer(n, m), 1), np.maximum(np.add.outer(n, m), 1)
    return np.stack(
        [overlap, 2 * overlap / total, squares / product, overlap / np.sqrt(product)], axis=-1
    )


@njit(cache=True)
def _match_runs(
    a: np.ndarray, a_starts: np.ndarray, b: np.ndarray, b_starts: np.ndarray, words: int
) -> tuple[np.ndarray, np.ndarray]:
    """Take the longest shared run until none is left: the sums of lengths and of their squares."""
    overlap = np.zeros((len(a_starts) - 1, len(b_starts) - 1))
    squares = np.zeros_like(overlap)
    a_free, b_free = np.ones(len(a), np.bool_), np.ones(len(b), np.bool_)
    first, following = np.full(words, -1), np.full(len(b), -1)  # where a reference has each word
    for column in range(len(b_starts) - 1):
        b_start, b_end = b_starts[column], b_starts[column + 1]
        for j in range(b_end - 1, b_start - 1, -1):
            following[j], first[b[j]] = first[b[j]], j
        for row in range(len(a_starts) - 1):
            a_start, a_end = a_starts[row], a_starts[row + 1]
            a_free[a_start:a_end] = True
            b_free[b_start:b_end] = True
            possible = min(a_end - a_start, b_end - b_start)
            while possible:
                # One sweep takes every run of the length `possible`, and finds the next length.
                longest = 0
                for i in range(a_start, a_end):
                    j = first[a[i]]
                    while j >= 0 and a_free[i]:
                        run, room = 0, min(a_end - i, b_end - j)
                        while run < room and a[i + run] == b[j + run]:
                            if not (a_free[i + run] and b_free[j + run]):
                                break
                            run += 1
                        if run == possible:
                            a_free[i : i + run] = False
                            b_free[j : j + run] = False
                            overlap[row, column] += run
                            squares[row, column] += run * run
                        else:
                            longest = max(longest, run)
                        j = following[j]
                possible = longest
        for j in range(b_start, b_end):
            first[b[j]] = -1
    return overlap, squares
