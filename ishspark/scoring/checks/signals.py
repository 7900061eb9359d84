"""Signs that a response has a good answer's words without saying what that answer says.

Each is measured against what is known of the prompt, so it means the same for any prompt.
"""

from collections import Counter
from math import log1p

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.checks import lexicon
from ishspark.scoring.checks.fluency import Fluency
from ishspark.scoring.checks.known import HALF, SIDE, Claims, Counts, Known, stem_pairs
from ishspark.scoring.lexical.texts import Floats, Marks, Texts
from ishspark.text.english import known_words
from ishspark.text.languages import ENGLISH

Found = dict[str, Floats | float]

USUAL_FLUENCY = 0.4
"""Stands in for the languages whose word order is not modelled."""


class Signals:
    def __init__(self, known: Known, fluency: Fluency) -> None:
        reading, texts, claims = known.reading, known.texts, known.claims
        self._known, self._fluency, credited = known, fluency, known.is_credited[texts.rows]
        self._linking = reading.reader.analyzer.stop_words - lexicon.JOINERS
        self._hedges = lexicon.HEDGES.difference(reading.question, *reading.samples)
        self._scoring_words = lexicon.SCORING_WORDS - reading.vocabulary
        self._personal = lexicon.PERSONAL.difference(reading.question, *reading.samples)
        self._in_good, self._in_credited, self._in_wrong = map(
            known.shares, (known.is_good, known.is_credited, known.is_wrong)
        )
        self._ordered = Counts.of(stem_pairs(texts, 3, texts.is_content & credited)[1])
        self._stances = Counts.of(claims.stances[claims.is_stated & credited])
        self._or_share, self._personal_share = (
            (texts.total(texts.among(words) & credited) > 0).sum() / (known.is_credited.sum() + 1)
            for words in ({"or"}, self._personal)
        )
        lengths = np.sort(texts.lengths[known.is_good if known.is_good.any() else ~known.is_good])
        self._long = lengths[len(lengths) * 9 // 10] + 3
        self._usual_linking = self._linking_share(texts).sum() / max((texts.lengths > 0).sum(), 1)
        # Good and Turing: new words come as often as words that were met once. A model without
        # responses has only those that several shared.
        uses = Counter(reading.uses.values())
        rarest, words = min(uses, default=1), sum(reading.uses.values())
        self._usually_new = min((2 * uses[rarest] * rarest**2 + 15) / (words + 30), 0.6)

    def of(self, claims: Claims, nearness: NDArray[np.float32]) -> dict[str, Floats]:
        """`nearness` has the cosines of their words with each known text's."""
        texts = claims.texts
        found = self._wording(texts) | self._word_order(texts) | self._stance(claims)
        found |= self._likeness(claims, nearness)
        return {name: values + np.zeros(len(texts)) for name, values in found.items()}

    def marks(self, kind: str, claims: Claims) -> Marks:
        """The words that speak for a kind of game. Failing those, any that no good answer has."""
        texts, strange = claims.texts, self._is_strange(claims.texts)
        marks = {
            "reversed": claims.reverses,
            "hedged": texts.among(self._hedges | {"or"}),
            "keywords": texts.is_content,
        }.get(kind, strange)
        if kind in ("swapped_roles", "shuffled"):
            marks = self._against_usual_order(texts) > 0.5
        return np.where((texts.total(marks) > 0)[texts.rows], marks, strange)

    def _is_strange(self, texts: Texts) -> Marks:
        """Content words that no answer with credit has."""
        return texts.is_content & (texts.look_up(*self._in_credited) == 0)

    def _linking_share(self, texts: Texts) -> Floats:
        """`and` does not make a sentence of a list."""
        return texts.total(texts.among(self._linking)) / texts.lengths.clip(1)

    def _wording(self, texts: Texts) -> Found:
        known, terms, sure = self._known, texts.is_term, texts.lengths.clip(max=10) / 10
        count, is_new = texts.total(terms).clip(1), terms & (texts.look_up(*known.stems) == 0)
        new_words = texts.total(is_new & texts.among(known_words()))
        expected, strange = self._usually_new * count, terms & self._is_strange(texts)
        asked = texts.total(terms & (texts.look_up(*known.asked) > 0))
        personal = np.log1p(texts.total(texts.among(self._personal)))
        linking, essential = self._linking_share(texts), self._in_good.values**4
        held = texts.total(terms * texts.look_up(self._in_good.keys, essential))
        return {
            "training": log1p(len(known.reading.responses)) / 3,
            "length": np.log1p(texts.lengths) / 2,
            "too_long": np.log(texts.lengths.clip(1) / self._long).clip(0),
            "too_few_function_words": sure * (self._usual_linking - linking).clip(0),
            "known_words": 1 - texts.total(is_new) / count,
            "of_question": asked / max(len(known.asked.keys), 1),
            "about_scoring": np.log1p(
                texts.total(texts.among(self._scoring_words) & texts.is_first)
            ),
            "more_personal_than_usual": personal * (1 - self._personal_share) ** 4,
            "more_new_than_usual": np.arcsinh((new_words - expected) / np.sqrt(expected + 0.5)),
            "strange_words": np.log1p(texts.total(strange)),
            "wrong_words": np.log1p(texts.total(strange & (texts.look_up(*self._in_wrong) > 0))),
            "missing": np.log1p(essential.sum() - held),
        }

    def _word_order(self, texts: Texts) -> Found:
        sure, steps = texts.lengths.clip(max=10) / 10, texts.lengths.clip(1)
        seen = (self._known.pairs_seen(texts) + 1) / steps
        familiar = texts.total(texts.look_up(*self._known.stems) > 0) / steps
        flow = np.full(len(texts.rows), USUAL_FLUENCY)
        flow = self._fluency.of(texts) if texts.reader.language == ENGLISH else flow
        against = texts.total(self._against_usual_order(texts))
        return {
            "against_usual_order": 2 * against / (texts.total(texts.is_content) + 1),
            "unseen_pairs": sure * familiar * (1 - seen),
            "fluency": sure * (texts.total(flow) / steps - USUAL_FLUENCY),
            "stumbles": texts.total(flow * (flow < -1)) / steps,
        }

    def _against_usual_order(self, texts: Texts) -> Floats:
        """For each content word, the log odds that credited answers put it earlier."""
        later, pairs = stem_pairs(texts, 3, texts.is_content)
        forwards, backwards = map(self._ordered.at, (pairs, pairs << HALF | pairs >> HALF))
        odds = np.log((backwards + 0.5) / (forwards + 0.5)).clip(0)
        return np.bincount(later, odds, len(texts.rows)).astype(float)

    def _stance(self, claims: Claims) -> Found:
        texts, stances = claims.texts, claims.stances
        taken, other = self._stances.at(stances), self._stances.at(stances ^ SIDE)
        turned = claims.is_stated & texts.is_first & (taken == 0) & (other > 0)
        cells = np.sort((texts.rows << 33 | stances.view(np.int64))[claims.is_stated])
        both = np.bincount(cells[1:][cells[1:] ^ cells[:-1] == 1] >> 33, minlength=len(texts))
        return {
            "turned": texts.total(texts.look_up(*self._in_good) * turned).clip(max=2),
            "both_stances": np.log1p(both),
            "denials": np.log1p(texts.total(claims.negates)),
            "hedges": np.log1p(texts.total(texts.among(self._hedges))),
            "alternatives": np.log1p(texts.total(texts.among({"or", "/"}))) * (1 - self._or_share),
        }

    def _likeness(self, claims: Claims, nearness: NDArray[np.float32]) -> Found:
        """To the nearest good answer, and to the nearest that a candidate may have by heart."""
        known, texts, rows = self._known, claims.texts, np.arange(len(claims.texts))
        in_order, own = claims.word_pairs.cosines(known.claims.word_pairs), claims.words.sizes
        found: Found = {"repeated": 1 - (claims.word_pairs.sizes + 1) / texts.lengths.clip(1)}
        for name, chosen in [("good", known.is_good), ("given", known.is_given)]:
            best = ((nearness + in_order) * chosen).argmax(axis=1)
            alike, its = nearness[rows, best] * chosen[best], known.claims.words.sizes[best]
            shared = alike * np.sqrt(own * its)
            found |= {
                f"like_{name}": alike,
                f"{name}_reordered": alike**3 * (alike - in_order[rows, best]) * np.log1p(own),
                f"like_{name}_in_order": in_order[rows, best] * chosen[best],
                f"{name}_changed": alike**2 * (np.minimum(own, its) - shared).clip(0, 2),
                f"{name}_flipped": alike**2 * (claims.sides != known.claims.sides[best]),
            }
        return found
