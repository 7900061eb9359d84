"""Everything that comparing items needs, in flat arrays that workers can map."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ishspark.enemies import alignment as part
from ishspark.enemies.alignment import MEASURES, Bags
from ishspark.enemies.analysis import PARTS, Analyzed
from ishspark.enemies.lexicon import Lexicon
from ishspark.enemies.meaning import Values, Vectors
from ishspark.enemies.statistics import Statistics
from ishspark.text.statistics import count_matrix
from ishspark.text.tokens import Tokens

SHARED_WITH_DISTRACTORS = 0.4
"""In "40 square metres" among other areas, it is the 40 that answers."""
TELLING_STEM = 10.0
"""A stem with less weight, such as "Result?", leaves the asking to something else."""
LARGE_BANK, RAREST_TERMS = 150_000, 8
"""In a larger bank most single words are too common to look up, so pairs of rare ones are too."""
_BITS = np.array([part.STEM, part.QUESTION, part.KEY, part.DISTRACTOR, part.PASSAGE])
TOTALS = np.dtype([(name, np.float32) for name in MEASURES])


@dataclass(frozen=True)
class Profile:
    bags: Bags
    totals: NDArray[np.void]
    """Each measure of an item against a full match."""
    marks: NDArray[np.void]
    generic: NDArray[np.bool_]
    """Whether the stem says too little for two keys to conflict."""
    key_rarity: Values
    """1 for a key that at most two items have, and less the more have it."""
    rarest: NDArray[np.uint32]
    """Hashes of the stem's rarest words, then 0. It has no columns unless the bank is large."""
    vectors: Vectors
    """Of stem and key, from word vectors."""
    embeddings: Vectors | None

    @classmethod
    def of(cls, analyzed: Analyzed, lexicon: Lexicon, statistics: Statistics) -> "Profile":
        """The lexicon must hold the items' terms."""
        bags, marks = _bags(analyzed, lexicon, statistics), analyzed.marks
        totals = part.totals(bags).view(TOTALS).ravel()
        used = np.bincount(bags.terms, minlength=len(lexicon)) > 0
        own = bags._replace(terms=(used.cumsum(dtype=np.int32) - 1)[bags.terms])
        vectors = lexicon.vectors(np.flatnonzero(used))
        views = [own.matrix(bit, len(vectors)) @ vectors for bit in (part.STEM, part.KEY)]
        alone = (totals["passage"] == 0) & (marks["media"] == 0)
        slight = alone & (totals["stem_weight"] < TELLING_STEM)
        generic = slight | np.isin(marks["question"], statistics.generic)
        meaning = Vectors.of(np.stack(views, axis=1))
        rarity = np.sqrt(2 / statistics.keys.uses_of(marks["key"], 2)).astype(np.float32)
        rarest = _rarest(bags, lexicon, RAREST_TERMS * (statistics.items > LARGE_BANK))
        return cls(bags, totals, marks, generic, rarity, rarest, meaning, analyzed.embeddings)

    @classmethod
    def concat(cls, parts: Sequence["Profile"]) -> "Profile":
        if len(parts) == 1:
            return parts[0]
        embedded = [each.embeddings for each in parts if each.embeddings is not None]
        return cls(
            Bags.concat([each.bags for each in parts]),
            np.concatenate([each.totals for each in parts]),
            np.concatenate([each.marks for each in parts], dtype=parts[0].marks.dtype),
            np.concatenate([each.generic for each in parts]),
            np.concatenate([each.key_rarity for each in parts]),
            np.concatenate([each.rarest for each in parts]),
            Vectors.concat([each.vectors for each in parts]),
            Vectors.concat(embedded) if embedded else None,
        )

    def take(self, rows: NDArray[np.integer]) -> "Profile":
        return Profile(
            self.bags.take(rows),
            self.totals[rows],
            self.marks[rows],
            self.generic[rows],
            self.key_rarity[rows],
            self.rarest[rows],
            self.vectors.take(rows),
            None if self.embeddings is None else self.embeddings.take(rows),
        )

    @property
    def of_large_bank(self) -> bool:
        return bool(self.rarest.shape[1])

    def holds(self, terms: int) -> NDArray[np.bool_]:
        """Which of a lexicon's terms these items hold."""
        return np.bincount(self.bags.terms, minlength=terms) > 0

    def __len__(self) -> int:
        return len(self.marks)

    def copy_hashes(self) -> NDArray[np.uint64]:
        """One for all items with the same question and options, however they are keyed."""
        marks = self.marks
        asked_by_key = self.generic & (marks["options"] == 0)
        return marks["question"] + np.uint64(3) * marks["options"] + marks["key"] * asked_by_key


def _rarest(bags: Bags, lexicon: Lexicon, count: int) -> NDArray[np.uint32]:
    """A lexicon numbers its terms from the rarest, and a bag holds them in that order."""
    found = np.zeros((len(bags.offsets) - 1, count), np.uint32)
    if count:
        words = bags.matrix(part.WORDING, len(lexicon))
        row, place = np.nonzero(np.arange(count) < np.diff(words.indptr)[:, None])
        found[row, place] = lexicon.hashes[words.indices[words.indptr[row] + place]] | np.uint64(1)
    return found


def _bags(chunk: Analyzed, lexicon: Lexicon, statistics: Statistics) -> Bags:
    numbers = lexicon.numbers(chunk.terms.words)
    tokens = Tokens(lexicon.terms, numbers[chunk.terms.codes], chunk.terms.offsets)
    shape = len(chunk), len(lexicon)
    by_part = count_matrix(tokens)
    bits = np.repeat(np.tile(_BITS, len(chunk)), np.diff(by_part.indptr)).astype(np.float32)
    held = sparse.csr_array((bits, by_part.indices, by_part.indptr[:: len(PARTS)].copy()), shape)
    held.sum_duplicates()
    parts, words = held.data.astype(np.uint16), held.indices.astype(np.int32)

    def has(bits: int) -> NDArray[np.bool_]:
        return parts & bits > 0

    stems = tokens.take(len(PARTS) * np.arange(len(chunk)))
    found = statistics.discounts(stems, lexicon.hashes), stems.codes, stems.offsets
    summed = sparse.csr_array(found, shape, copy=True)
    summed.sum_duplicates()
    weights = lexicon.weights[words]
    weights[has(part.STEM)] *= summed.data / count_matrix(stems).data
    answer = has(part.KEY) & ~has(part.STEM)
    weights[answer & has(part.DISTRACTOR)] *= SHARED_WITH_DISTRACTORS
    # The distractors of "Which is NOT true?" are true.
    negated = np.repeat(chunk.marks["negated"], np.diff(held.indptr))
    derived = {
        part.OPTION: has(part.KEY | part.DISTRACTOR),
        part.TOLD: has(part.STEM | part.KEY) | (has(part.DISTRACTOR) & negated),
        part.WHOLE: has(part.STEM | part.PASSAGE) & ~lexicon.is_number[words],
        part.ANSWER: answer,
        part.WORDING: has(part.STEM) & ~lexicon.is_number[words],
    }
    for bit, chosen in derived.items():
        parts |= chosen * np.uint16(bit)
    return Bags(held.indptr.astype(np.int64), words, weights, parts)
