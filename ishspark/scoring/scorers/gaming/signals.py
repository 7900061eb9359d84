"""Signs that a response has a good answer's words without saying what that answer says.

Each is measured against what is known of the prompt, so it means the same for any prompt.
"""

from collections import Counter
from math import log1p

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.scorers.gaming import lexicon
from ishspark.scoring.scorers.gaming.edits import Edits
from ishspark.scoring.scorers.gaming.fluency import Fluency
from ishspark.scoring.scorers.gaming.known import Known, Shares, paired
from ishspark.scoring.scorers.texts import Floats, Marks, Texts, neighbours
from ishspark.text import opposites
from ishspark.text.english import known_words
from ishspark.text.languages import ENGLISH
from ishspark.text.numbers import is_numeral

NEGATION_REACH = 4
USUAL_FLUENCY = 0.4
"""Stands in for the languages whose word order is not modelled."""
OFTEN_AFFIRMED = 20
_HALF = np.uint64(32)
ESSENTIAL = 8
"""A response is searched for this many of the stems that good answers use most."""


class Signals:
    def __init__(self, known: Known, fluency: Fluency) -> None:
        reading, texts = known.reading, known.texts
        self._known, self._fluency, self._edits = known, fluency, Edits(known)
        self._linking = known.reader.analyzer.stop_words - lexicon.JOINERS
        self._hedges = lexicon.HEDGES.difference(reading.question, *reading.samples)
        self._scoring_words = lexicon.SCORING_WORDS - reading.vocabulary
        self._personal = lexicon.PERSONAL.difference(reading.question, *reading.samples)
        self._in_wrong, credited = known.shares(known.is_wrong), known.is_credited[texts.rows]
        essential = np.argsort(-known.in_good.values, kind="stable")[:ESSENTIAL]
        self._essential = known.in_good.keys[essential], known.in_good.values[essential]
        self._pairs = Shares(_pairs(texts, np.ones(len(texts.rows), bool), 1)[1])
        self._ordered = Shares(_pairs(texts, texts.is_content & credited, 3)[1])
        stances, is_stated = self._stances(texts)
        denied = self._denied(texts)
        self._stances_taken = Shares(stances[is_stated & credited])
        self._stance_pairs = Shares(_stance_pairs(texts, stances, credited & is_stated, 4)[1])
        self._usually_denied = Shares(texts.symbols[denied & credited])

        def share_of_credited(marks: Marks) -> float:
            return (texts.total(marks)[known.is_credited] > 0).sum() / (known.is_credited.sum() + 1)

        self._denial_share = share_of_credited(denied)
        self._or_share = share_of_credited(texts.among({"or"}))
        self._personal_share = share_of_credited(texts.among(self._personal))
        good = known.is_good if known.is_good.any() else ~known.is_good
        self._long = float(np.quantile(texts.lengths[good], 0.9)) + 3
        self._usual_linking = self._linking_share(texts).sum() / max((texts.lengths > 0).sum(), 1)
        self._most_numbers = texts.total(texts.each(is_numeral) & texts.is_first)[good].max()
        # Good and Turing: new words come as often as words that were met once. A model without
        # responses has only those that several shared.
        uses = Counter(reading.uses.values())
        rarest, words = min(uses, default=1), sum(reading.uses.values())
        self._usually_new = min((2 * uses[rarest] * rarest**2 + 15) / (words + 30), 0.6)

    def of(self, texts: Texts) -> dict[str, Floats]:
        found = self._wording(texts) | self._word_order(texts) | self._stance(texts)
        found |= self._edits.of(texts)
        return {name: np.broadcast_to(values, len(texts)) for name, values in found.items()}

    def is_strange(self, texts: Texts) -> Marks:
        """Content words that no answer with credit has."""
        return texts.is_content & (self._known.in_credited.of(texts.symbols) == 0)

    def is_out_of_order(self, texts: Texts) -> Marks:
        """Content words that come after one that credited answers put behind them."""
        marks = np.zeros(len(texts.rows), bool)
        seconds, pairs = _pairs(texts, texts.is_content, 3)
        marks[seconds[self._is_backwards(pairs)]] = True
        return marks

    def denies_the_usual(self, texts: Texts) -> Marks:
        """Words that are denied of a term, where credited answers all but always affirm them."""
        stances, is_stated = self._stances(texts)
        later, pairs = _stance_pairs(texts, stances, is_stated, 3)
        affirmed, denied = self._stance_pairs.of(pairs ^ 1), self._stance_pairs.of(pairs)
        marks = np.zeros(len(texts.rows), bool)
        marks[later[(pairs & 1 == 1) & (affirmed >= OFTEN_AFFIRMED * (8 * denied + 1))]] = True
        return marks & self._denied(texts)

    def hedges(self, texts: Texts) -> Marks:
        return texts.among(self._hedges | {"or"})

    def _linking_share(self, texts: Texts) -> Floats:
        """`and` does not make a sentence of a list."""
        return texts.total(texts.among(self._linking)) / texts.lengths.clip(1)

    def _wording(self, texts: Texts) -> dict[str, Floats | float]:
        known, terms, symbols = self._known, texts.is_term, texts.symbols
        count, sure = texts.total(terms).clip(1), texts.lengths.clip(max=10) / 10
        is_new = terms & (known.stems.of(symbols) == 0)
        asked = texts.total(terms & texts.among(self._asked_words(texts)))
        only_wrong = self._in_wrong.of(symbols) * (terms & self.is_strange(texts))
        linking, personal = self._linking_share(texts), texts.total(texts.among(self._personal))
        new_words, expected = (
            texts.total(is_new & texts.among(known_words())),
            self._usually_new * count,
        )
        numbers = texts.total(texts.each(is_numeral) & texts.is_first)
        lacking = [
            share * (texts.total(symbols == stem) == 0)
            for stem, share in zip(*self._essential, strict=True)
        ]
        return {
            "training": log1p(len(known.reading.responses)) / 3,
            "credited": log1p(known.is_credited.sum()) / 3,
            "length": np.log1p(texts.lengths) / 2,
            "too_long": np.log(texts.lengths.clip(1) / self._long).clip(0),
            "function_words": linking,
            "too_few_function_words": sure * (self._usual_linking - linking).clip(0),
            "known_words": 1 - texts.total(is_new) / count,
            "from_question": sure * asked / count,
            "of_question": asked / max(len(known.asked), 1),
            "about_scoring": np.log1p(
                texts.total(texts.among(self._scoring_words) & texts.is_first)
            ),
            "personal": np.log1p(personal),
            "more_personal_than_usual": np.log1p(personal) * (1 - self._personal_share) ** 4,
            "new_words": np.log1p(texts.total(is_new)),
            "more_new_than_usual": np.arcsinh((new_words - expected) / np.sqrt(expected + 0.5)),
            "wrong_words": np.log1p(texts.total(only_wrong > 0)),
            "usual_wrong_words": texts.total(only_wrong).clip(max=1),
            "extra_numbers": np.log1p((numbers - self._most_numbers).clip(0)),
            "missing": np.max([np.zeros(len(texts)), *lacking], axis=0),
        }

    def _asked_words(self, texts: Texts) -> set[str]:
        words, asked = texts.tokens.words, self._known.asked
        stems = texts.reader.analyzer.stems(words)
        return {word for word, stem in zip(words, stems, strict=True) if stem in asked}

    def _word_order(self, texts: Texts) -> dict[str, Floats | float]:
        def total(places: NDArray[np.int64]) -> Floats:
            return np.bincount(texts.rows[places], minlength=len(texts)).astype(float)

        sure, steps = texts.lengths.clip(max=10) / 10, texts.lengths.clip(1)
        seconds, pairs = _pairs(texts, np.ones(len(texts.rows), bool), 1)
        seen = (total(seconds[self._pairs.of(pairs) > 0]) + 1) / steps
        cells = np.sort(texts.rows[seconds] << 32 | (pairs % np.uint64(2**32 - 5)).astype(np.int64))
        distinct = np.bincount(cells[np.diff(cells, prepend=-1) > 0] >> 32, minlength=len(texts))
        familiar = texts.total(self._known.stems.of(texts.symbols) > 0) / steps
        flow = np.full(len(texts.rows), USUAL_FLUENCY)
        flow = self._fluency.of(texts) if texts.reader.language == ENGLISH else flow
        later, ordered = _pairs(texts, texts.is_content, 3)
        rows, forwards = texts.rows[later], self._ordered.of(ordered)
        backwards = self._ordered.of(_turned(ordered))
        # Two terms that credited answers often use should have met in some of them.
        shares = self._known.in_credited
        expected = shares.of(ordered >> _HALF) * shares.of(ordered << _HALF >> _HALF)
        expected = (expected * self._known.is_credited.sum() / 4).clip(max=2)
        unmet, usual, against = (
            np.bincount(rows, values, len(texts))
            for values in (expected * (forwards == 0), expected, _log_odds(backwards, forwards))
        )
        return {
            "against_usual_order": 5 * against / (total(later) + 5),
            "terms_that_never_met": unmet / (usual + 2),
            "repeated": 1 - (distinct + 1) / steps,
            "unseen_pairs": sure * familiar * (1 - seen),
            "fluency": sure * (texts.total(flow) / steps - USUAL_FLUENCY),
            "stumbles": texts.total(flow * (flow < -1)) / steps,
            "backwards": total(later[(backwards > 0) & (forwards == 0)]) / (total(later) + 3),
        }

    def _is_backwards(self, pairs: NDArray[np.uint64]) -> NDArray[np.bool_]:
        return self._ordered.of(_turned(pairs)) > 2 * self._ordered.of(pairs)

    def _stance(self, texts: Texts) -> dict[str, Floats | float]:
        stances, is_stated = self._stances(texts)
        keyness = self._known.in_good.of(texts.symbols)
        taken, other = self._stances_taken.of(stances), self._stances_taken.of(stances ^ 1)
        turned = is_stated & texts.is_first & (taken == 0) & (other > 0)
        denied = self._denied(texts) & (self._usually_denied.of(texts.symbols) == 0)
        cells = np.sort((texts.rows << 33 | stances)[is_stated])
        both = np.bincount(cells[1:][cells[1:] ^ cells[:-1] == 1] >> 33, minlength=len(texts))
        later, pairs = _stance_pairs(texts, stances, is_stated, 2)
        against = _log_odds(self._stance_pairs.of(pairs ^ 1), self._stance_pairs.of(pairs))
        return {
            "against_usual_stance": np.log1p(np.bincount(texts.rows[later], against, len(texts))),
            "turned": texts.total(keyness * turned).clip(max=2),
            "denied": texts.most(keyness * denied),
            "denials": np.log1p(texts.total(texts.among(self._known.negations))),
            "usual_denials": self._denial_share,
            "both_stances": np.log1p(both),
            "hedges": np.log1p(texts.total(texts.among(self._hedges))),
            "alternatives": np.log1p(texts.total(texts.among({"or", "/"}))) * (1 - self._or_share),
        }

    def _stances(self, texts: Texts) -> tuple[NDArray[np.int64], Marks]:
        """Each stem, ending in whether a negation before it or its own sense reverses it."""
        negates, places = texts.among(self._known.negations), np.arange(len(texts.rows))
        ends = texts.among({"but", "because", "so", "and"}) | (np.diff(texts.rows, prepend=-1) > 0)
        negation, end = (np.maximum.accumulate(np.where(m, places, -9)) for m in (negates, ends))
        is_negated = (negation >= end) & (places - negation <= NEGATION_REACH)
        sides = is_negated != texts.among(opposites.REVERSING)
        stems = self._known.neutral(texts)[0].astype(np.int64)
        return 2 * stems + sides, texts.is_content & ~negates

    def _denied(self, texts: Texts) -> Marks:
        """The first content word after each negation, `less` or `fewer`."""
        turns = texts.among(self._known.negations | {"less", "fewer"})
        places, marks = np.flatnonzero(texts.is_content | turns), np.zeros(len(turns), bool)
        firsts, seconds = (places[each] for each in neighbours(texts.rows[places], 1))
        marks[seconds[turns[firsts] & (seconds - firsts <= 3)]] = True
        return marks


def _pairs(texts: Texts, marks: Marks, reach: int) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    """Of marked words that are near each other: the second's place, and both stems in order."""
    places = np.flatnonzero(marks)
    firsts, seconds = (places[each] for each in neighbours(texts.rows[places], reach))
    return seconds, paired(texts.symbols[firsts], texts.symbols[seconds])


def _stance_pairs(
    texts: Texts, stances: NDArray[np.int64], marks: Marks, reach: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """As `_pairs`, but each ending in the stance on the second."""
    places = np.flatnonzero(marks)
    firsts, seconds = (places[each] for each in neighbours(texts.rows[places], reach))
    return seconds, (stances[firsts] >> 3 << 33) | stances[seconds]


def _turned(pairs: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return pairs << _HALF | pairs >> _HALF


def _log_odds(against: Floats, uses: Floats) -> Floats:
    """Zero unless the other way is the commoner."""
    return np.log((against + 0.5) / (uses + 0.5)).clip(0)
