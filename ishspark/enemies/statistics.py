"""All that is counted over a bank. With these fixed, a pair's score depends on its two items."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.enemies.analysis import PARTS, Analyzed
from ishspark.enemies.hashes import MULTIPLIER, Hashes, hash_texts
from ishspark.enemies.meaning import Values
from ishspark.text.analyzer import Analyzer
from ishspark.text.english import stem_counts
from ishspark.text.statistics import document_frequency
from ishspark.text.tokens import Tokens

SEGMENT_ITEMS = 16_384
PRIOR_ITEMS = 200
"""General English counts as this many items, which steadies the weights of a small bank."""
WORDS_PER_ITEM = 10
RAREST = 1e-4
"""Added to every term's rate, so that weights stop growing with the bank."""
PHRASE_TERMS = 3
STOCK_PHRASE_USES = 12
GENERIC_FROM = 3
"""A stem without options that has this many different answers asks nothing by itself."""
LEAD_IN_WEIGHT = 0.3
_LEAD_IN_WORDS = """
    following statement correct incorrect true untrue false best describe example likely
    choose select identify answer option choice question accurate appropriate regarding
"""


class Tally(NamedTuple):
    hashes: Hashes
    """Sorted."""
    uses: NDArray[np.int64]

    @classmethod
    def of(cls, hashes: Hashes) -> "Tally":
        return cls(*np.unique(hashes, return_counts=True))

    def plus(self, other: "Tally") -> "Tally":
        hashes, places = np.unique(np.append(self.hashes, other.hashes), return_inverse=True)
        return Tally(hashes, np.bincount(places, np.append(self.uses, other.uses)).astype(np.int64))

    def above(self, uses: int) -> "Tally":
        return Tally(self.hashes[self.uses > uses], self.uses[self.uses > uses])

    def uses_of(self, hashes: Hashes, otherwise: int) -> NDArray[np.int64]:
        places = self.hashes.searchsorted(hashes)
        held = np.append(self.hashes, np.uint64(0))[places] == hashes
        return np.where(held, np.append(self.uses, otherwise)[places], otherwise)


@dataclass(frozen=True)
class Counts:
    """Of one segment, or the sum of several."""

    items: int
    frequency: Counter[str]
    phrases: Tally
    """The runs of terms that recur within a segment."""
    keys: Tally
    answers: NDArray[np.void]
    """The question and key of each item with a typed answer."""

    @classmethod
    def of(cls, analyzed: Analyzed) -> "Counts":
        terms, marks = analyzed.terms, analyzed.marks
        firsts = len(PARTS) * np.arange(len(analyzed))
        told = terms.take((firsts[:, None] + np.array([0, 2, 3])).ravel())
        counts = document_frequency(Tokens(terms.words, told.codes, told.offsets[::3])).tolist()
        runs = _phrases(terms.take(firsts), term_hashes(terms.words))[1]
        typed = marks[(marks["options"] == 0) & (marks["key"] != 0)]
        return cls(
            len(analyzed),
            Counter(dict(zip(terms.words, counts, strict=True))),
            Tally.of(runs).above(2),
            Tally.of(marks["key"][marks["key"] != 0]),
            np.rec.fromarrays(
                [typed["question"], typed["key"]], [("question", "u8"), ("key", "u8")]
            ),
        )

    def __add__(self, other: "Counts") -> "Counts":
        frequency = self.frequency.copy()
        frequency.update(other.frequency)  # which keeps the zeros of terms that only passages hold
        phrases, keys = self.phrases.plus(other.phrases), self.keys.plus(other.keys)
        answers = np.append(self.answers, other.answers)
        return Counts(self.items + other.items, frequency, phrases, keys, answers)


@dataclass(frozen=True)
class Statistics:
    language: str
    items: int
    terms: list[str]
    frequency: NDArray[np.int64]
    """The items that hold each term, outside their passages."""
    phrases: Tally
    """The runs of terms that many stems hold, such as lead-ins."""
    keys: Tally
    """Those of more than two items."""
    generic: Hashes
    """The questions that have many typed answers."""
    unrelated: Values | None = None
    """With an encoder: the cosines of unrelated items, by view."""

    @classmethod
    def of(cls, counts: Counts, language: str) -> "Statistics":
        terms = sorted(counts.frequency)
        questions, answers = np.unique(np.unique(counts.answers)["question"], return_counts=True)
        return cls(
            language,
            counts.items,
            terms,
            np.array([counts.frequency[term] for term in terms], np.int64),
            counts.phrases.above(STOCK_PHRASE_USES),
            counts.keys.above(2),
            questions[answers >= GENERIC_FROM],
        )

    def frequency_of(self, terms: list[str]) -> NDArray[np.int64]:
        """A term that the bank lacked is in one item."""
        return np.array([self._frequencies.get(term) or 1 for term in terms], np.int64)

    @cached_property
    def _frequencies(self) -> dict[str, int]:
        return dict(zip(self.terms, self.frequency.tolist(), strict=True))

    def weights(self, terms: list[str]) -> Values:
        """A geometric mean of a term's IDF in the bank (two parts) and in general English (one)."""
        english = stem_counts(analyzer := Analyzer(joined=True))
        counts = np.array([english[term] * (self.language == "en") for term in terms], np.float64)
        general = np.minimum(WORDS_PER_ITEM * counts / english.total(), 0.5)
        room = self.items + PRIOR_ITEMS
        local = np.minimum((self.frequency_of(terms) + PRIOR_ITEMS * general) / room, 0.9)
        weights = np.cbrt(np.log(local + RAREST) ** 2 * -np.log(general + RAREST))
        # The score is fitted to these weights, so a term of two items weighs the same in any bank.
        weights *= np.cbrt(np.log(RAREST) / np.log(2 / room + RAREST)) ** 2
        lead_in = set(analyzer.stems(_LEAD_IN_WORDS.split()))
        weights[np.array([term in lead_in for term in terms], bool)] *= LEAD_IN_WEIGHT
        return weights.astype(np.float32)

    def discounts(self, stems: Tokens, hashes: Hashes) -> Values:
        """For each token, 1 unless it stands in a stock phrase. `hashes` are those of the terms."""
        discounts = np.ones(len(stems.codes), np.float32)
        starts, phrases = _phrases(stems, hashes)
        uses = self.phrases.uses_of(phrases, 0)
        discount = (STOCK_PHRASE_USES / uses[uses > 0]) ** 0.25
        for at in starts[uses > 0] + np.arange(PHRASE_TERMS)[:, None]:
            discounts[at] = np.minimum(discounts[at], discount)
        return discounts


def term_hashes(terms: list[str]) -> Hashes:
    return hash_texts(pa.array(terms, pa.large_string())).text


def in_segments(analyzed: Analyzed) -> Iterator[Analyzed]:
    """At least one."""
    for start in range(0, max(len(analyzed), 1), SEGMENT_ITEMS):
        yield analyzed.take(np.arange(start, min(start + SEGMENT_ITEMS, len(analyzed))))


def _phrases(stems: Tokens, hashes: Hashes) -> tuple[NDArray[np.int64], Hashes]:
    """Where each run of `PHRASE_TERMS` terms of one stem starts, and its hash."""
    left = np.repeat(stems.offsets[1:], stems.lengths) - np.arange(len(stems.codes))
    starts = np.flatnonzero(left >= PHRASE_TERMS)
    phrases = np.zeros(len(starts), np.uint64)
    for step in range(PHRASE_TERMS):
        phrases = phrases * MULTIPLIER + hashes[stems.codes[starts + step]]
    return starts, phrases
