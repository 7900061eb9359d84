"""The texts of a prompt that a response is held against, and what texts affirm and deny."""

from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.lexical.ngrams import GramSets, Hashes, keys_of, look_up, symbols_of
from ishspark.scoring.lexical.reading import Reading
from ishspark.scoring.lexical.texts import Floats, Marks, Rows, Texts
from ishspark.text import opposites
from ishspark.text.negation import DENIALS

Chosen = NDArray[np.bool_]
"""One for each text."""

NEGATION_REACH = 4
OFTEN_AFFIRMED = 20
HALF, SIDE = np.uint64(32), np.uint64(1)


class Counts(NamedTuple):
    keys: Hashes
    values: np.ndarray

    @classmethod
    def of(cls, keys: Hashes, total: float = 1) -> "Counts":
        """Each key's uses, over some total."""
        distinct, counts = np.unique(keys, return_counts=True)
        return cls(distinct, counts / total)

    def at(self, keys: Hashes) -> Floats:
        """Zero for a key that was never used."""
        return look_up(*self, keys)


def stem_pairs(texts: Texts, reach: int, marks: Marks | None = None) -> tuple[Rows, Hashes]:
    """Of marked words that are near each other: the second's place, and both stems in order."""
    firsts, seconds = texts.neighbours(reach, marks)
    return seconds, texts.symbols[firsts].astype(np.uint64) << HALF | texts.symbols[seconds]


class Claims:
    """Texts in which opposites have one stem, and negations only turn the side of other words."""

    def __init__(self, texts: Texts) -> None:
        self.texts, reader = texts, texts.reader
        self.negates = texts.among(reader.negations | DENIALS)
        self.reverses = self.negates | texts.among(opposites.REVERSING)
        self.sides = texts.total(self.reverses) % 2
        """1 where a text has an odd number of reversing words, so `not less` sides with `more`."""
        self.is_stated = texts.is_content & ~self.negates
        words = [opposites.NEUTRAL.get(word, word) for word in texts.tokens.words]
        self._symbols = symbols_of(reader.analyzer.stems(words))[texts.tokens.codes]
        is_said = ~(self.negates | texts.among({"do", "does", "did"}))
        said = self._symbols[is_said], texts.total(is_said)
        self.words, self.word_pairs = GramSets.of(*said, [1]), GramSets.of(*said, [2])

    @cached_property
    def stances(self) -> Hashes:
        """Each stem, ending in whether a negation before it or its own sense reverses it."""
        texts, places = self.texts, np.arange(len(self.negates))
        ends = texts.among({"but", "because", "so", "and"}) | (np.diff(texts.rows, prepend=-1) > 0)
        negation, end = (
            np.maximum.accumulate(np.where(m, places, -9)) for m in (self.negates, ends)
        )
        is_negated = (negation >= end) & (places - negation <= NEGATION_REACH)
        return self._symbols.astype(np.uint64) << SIDE | (
            is_negated != (self.reverses > self.negates)
        )

    def stance_pairs(self, reach: int, marks: Marks) -> tuple[Rows, Hashes]:
        """As `stem_pairs`, but each ending in the stance on the second."""
        firsts, seconds = self.texts.neighbours(reach, marks & self.is_stated)
        return seconds, self.stances[firsts] >> SIDE << HALF + SIDE | self.stances[seconds]

    @property
    def is_denied(self) -> Marks:
        """The first content word after each negation, `less` or `fewer`."""
        turns = self.negates | self.texts.among({"less", "fewer"})
        firsts, seconds = self.texts.neighbours(1, self.texts.is_content | turns)
        marks = np.zeros(len(turns), bool)
        marks[seconds[turns[firsts] & (seconds - firsts <= 3)]] = True
        return marks


class Known:
    """The responses, the samples, the criteria, all criteria as one, and the question.

    Good answers are top-scorers, samples and criteria. Credited ones earned anything.
    """

    def __init__(self, reading: Reading) -> None:
        self.reading, scale, codes = reading, reading.prompt.scale, reading.prompt.codes
        whole_rubric = [list(chain.from_iterable(reading.criteria))] if reading.criteria else []
        given = [*reading.samples, *reading.criteria, *whole_rubric]
        self.texts = reading.responses.followed_by([*given, reading.question])
        self.claims, rest = Claims(self.texts), np.array([True] * len(given) + [False])
        self.is_given = np.append(np.zeros(len(codes), bool), rest)
        self.is_good = np.append(codes == scale.labels.index(scale.top), rest)
        self.is_credited = np.append(scale.earning[codes], rest)
        self.is_wrong = np.append(~scale.earning[codes], np.zeros_like(rest))
        self.asked = self.shares(np.arange(len(self.texts)) == len(self.texts) - 1)
        stems = reading.reader.analyzer.stems(list(reading.vocabulary))
        self.stems = Counts.of(keys_of(symbols_of(stems)))
        """Of all words that the prompt has met."""
        self._pairs = Counts.of(stem_pairs(self.texts, 1)[1])

    def shares(self, chosen: Chosen) -> Counts:
        """For each content stem, about the share of some texts that hold it."""
        held = self.texts.symbols[self.texts.is_term & chosen[self.texts.rows]]
        return Counts.of(keys_of(held), chosen.sum() + 0.5)

    def pairs_seen(self, texts: Texts) -> Floats:
        """For each text, how many of its neighbouring words have been neighbours before."""
        seconds, pairs = stem_pairs(texts, 1)
        return np.bincount(texts.rows[seconds], self._pairs.at(pairs) > 0, len(texts)).astype(float)

    def reversal(self, claims: Claims, nearness: NDArray[np.float32]) -> tuple[Floats, Floats]:
        """How near each text is to a credited answer of the other side, and to any of its own.

        Word counts cannot see a `not` or a `less` that no training response had in that place.
        """
        is_same = claims.sides[:, None] == self.claims.sides
        is_reverse = self.is_credited & ~is_same
        return (nearness * is_reverse).max(axis=1), (nearness * is_same).max(axis=1)

    def denies_the_usual(self, claims: Claims) -> Marks:
        """Words that are denied of a term, where credited answers all but always affirm them."""
        marks = np.zeros(len(claims.negates), bool)
        if self.is_credited.sum() < OFTEN_AFFIRMED:
            return marks
        is_denied = claims.is_denied & (claims.stances & SIDE > 0)
        in_denials = (claims.texts.total(is_denied) > 0)[claims.texts.rows]
        later, pairs = claims.stance_pairs(3, in_denials)
        affirmed, denied = self._stance_pairs.at(pairs ^ SIDE), self._stance_pairs.at(pairs)
        marks[later[affirmed >= OFTEN_AFFIRMED * (8 * denied + 1)]] = True
        return marks & is_denied

    @cached_property
    def _stance_pairs(self) -> Counts:
        return Counts.of(self.claims.stance_pairs(4, self.is_credited[self.texts.rows])[1])
