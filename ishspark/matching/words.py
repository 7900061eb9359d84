"""Each term's number, weight and vector. None of them depends on the bank that holds the term.

`python -m fitting.matcher` trains those of English terms.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from more_itertools import map_reduce
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA
from scipy import sparse

from ishspark.matching.hashes import MULTIPLIER, hash_texts, mixed
from ishspark.text.analyzer import Analyzer
from ishspark.text.languages import ENGLISH
from ishspark.text.negation import reversing_words
from ishspark.text.numbers import is_numeral
from ishspark.text.tokens import numbers_of

Values = NDArray[np.float32]

FILE = files("ishspark.matching") / "words.npz"
DIMENSIONS = 256
UNTRAINED = np.uint32(1 << 31)
"""A trained term's number is its row. Any other has this bit, and a hash."""
SHORTEST_SLIP = 5
LETTERS = 24
"""The spelling of a longer term is read this far."""
FRAME_WEIGHT = 0.15
"""At most, of a negation and of a word of item writing, such as "following"."""
OTHER_LANGUAGES = 0.7
"""There every term is untrained, the common ones too. This brings them to the English scale."""
HANZI_WEIGHT, NUMERAL_WEIGHT = 0.6, 0.7


class Trained(NamedTuple):
    levels: NDArray[np.int8]
    """Terms by dimensions."""
    scales: Values
    """What brings each row to length 1."""
    weights: Values
    poles: NDArray[np.int16]
    """Opposites, such as hypokalemia and hyperkalemia, have n and -n. Most terms have 0."""
    signs: NDArray[np.uint64]


@cache
def trained() -> tuple[dict[str, int], Trained]:
    with FILE.open("rb") as file, np.load(file) as saved:
        terms, levels = saved["terms"].tobytes().decode().split(" "), saved["levels"]
        scales, weights = (saved[name].astype(np.float32) for name in ("scales", "weights"))
        rows = dict(zip(terms, range(len(terms)), strict=True))
        return rows, Trained(levels, scales, weights, saved["poles"], signs_of(levels))


@dataclass(frozen=True)
class Vocabulary:
    terms: list[str]
    """Stems, as `Matcher.analyzer` gives them."""
    language: str = ENGLISH

    @cached_property
    def numbers(self) -> NDArray[np.uint32]:
        """The same for a term in every vocabulary."""
        numbers = self._rows.astype(np.uint32)
        numbers[self._rows < 0] = _hashes(self._untrained).astype(np.uint32) | UNTRAINED
        return numbers

    @cached_property
    def weights(self) -> Values:
        """How much each term tells, from near 0 to about 1."""
        weights = trained()[1].weights[self._rows]
        weights[self._rows < 0] = list(map(untrained_weight, self._untrained))
        if self.language != ENGLISH:
            weights *= OTHER_LANGUAGES
            negating = set(Analyzer(language=self.language).stems(reversing_words(self.language)))
            weights[[term in negating for term in self.terms]] = FRAME_WEIGHT
        return weights

    @cached_property
    def are_numerals(self) -> NDArray[np.bool_]:
        return np.fromiter(map(is_numeral, self.terms), bool, len(self.terms))

    def vectors(self) -> Values:
        """Of length 1. A term that has no trained vector gets one from its spelling."""
        english = trained()[1]
        vectors = english.levels[self._rows] * english.scales[self._rows, None]
        vectors[self._rows < 0] = spelling_vectors(self._untrained)
        return vectors

    @cached_property
    def _rows(self) -> NDArray[np.int32]:
        return numbers_of(self.terms, trained()[0] if self.language == ENGLISH else {})

    @cached_property
    def _untrained(self) -> list[str]:
        return [self.terms[place] for place in np.flatnonzero(self._rows < 0)]


def corrected(terms: list[str]) -> list[str]:
    """An untrained English term that is one slip from a trained one is read as that."""
    known, slips = trained()[0], defaultdict(list)
    for term in terms:
        if term not in known and len(term) >= SHORTEST_SLIP and term.isalpha():
            slips[term[0], len(term)].append(term)
    meant = {}
    for (initial, length), typed in slips.items():
        if near := _spelled_like(initial, length):
            distances = process.cdist(typed, near, scorer=OSA.distance, score_cutoff=1)
            rows, columns = np.nonzero(distances == 1)
            meant.update(
                {typed[row]: near[column] for row, column in zip(rows, columns, strict=True)}
            )
    return [meant.get(term, term) for term in terms]


@cache
def _spelled_like(initial: str, length: int) -> list[str]:
    """The commonest last."""
    rows, english = trained()
    near = [term for term in _by_initial().get(initial, ()) if abs(len(term) - length) <= 1]
    return sorted(near, key=lambda term: -english.weights[rows[term]])


@cache
def _by_initial() -> dict[str, list[str]]:
    return map_reduce(trained()[0], itemgetter(0))


def untrained_weight(term: str) -> float:
    """In any language, the longer a word is, the rarer it tends to be."""
    if is_numeral(term):
        return NUMERAL_WEIGHT
    if len(term) == 1 and term >= "\u2e80":
        return HANZI_WEIGHT
    return min(0.35 + 0.08 * len(term), 1) if term.isalpha() else 0.9


def spelling_vectors(terms: list[str]) -> Values:
    """Random signs for each term and each run of its letters. 1945 is no spelling of 1946."""
    padded = [f" {term} " * term.isalpha() for term in terms]
    letters = np.array(padded, f"U{LETTERS}").view(np.uint32).reshape(-1, LETTERS)
    row, at = np.nonzero(letters[:, 2:])
    # Each run has the term's initial, for "increase" is no spelling of "decrease".
    runs: NDArray[Any] = letters[row, 1].astype(np.uint64)
    for step in range(3):
        runs = runs * MULTIPLIER + letters[row, at + step]
    seeds, column = np.unique(np.append(mixed(runs), _hashes(terms)), return_inverse=True)
    words = mixed(np.add.outer(seeds, np.arange(DIMENSIONS // 64, dtype=np.uint64)))
    signs = np.unpackbits(words.view(np.uint8), axis=1) - np.float32(0.5)
    held = np.ones(len(column), np.float32), (np.append(row, np.arange(len(terms))), column)
    return unit(sparse.csr_array(held, (len(terms), len(seeds))) @ signs)


def signs_of(levels: NDArray[np.int8]) -> NDArray[np.uint64]:
    """As bits. Two vectors differ in about as large a share of them as their angle is of 180°."""
    bits = np.packbits(levels > 0, axis=1)
    return np.pad(bits, [(0, 0), (0, -bits.shape[1] % 32)]).view(np.uint64)


def unit(vectors: Values) -> Values:
    """Along the last axis. Zeros stay."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-9)[..., None]


def _hashes(terms: list[str]) -> NDArray[np.uint64]:
    return hash_texts(pa.array(terms, pa.large_string())).text
