"""Responses that a person should read, whatever the model makes of them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.responses.prompt import MAX_CHARACTERS
from ishspark.scoring.responses.words import Words, could_be_word
from ishspark.scoring.scorers.gaming import detector
from ishspark.scoring.scorers.gaming.lexicon import TO_THE_SCORER
from ishspark.scoring.scorers.gaming.reversal import Reversals
from ishspark.scoring.scorers.gaming.signals import Signals
from ishspark.scoring.scorers.overlap import overlap_measures
from ishspark.scoring.scorers.reading import Reading
from ishspark.text.languages import ENGLISH

BLANK = "blank"
IF_EARNING = "?"
"""Ends a reason that holds only if the response gets credit."""
PROSE_SHARE = 0.3
"""Prompts whose responses have this share of function words are answered in sentences."""
LEAST_FAMILIAR = 0.2
"""A response with less than this share of its content words known to the prompt is unfamiliar."""


class Screen:
    def __init__(self, reading: Reading, is_trained: bool) -> None:
        self._reading, self._reader, self._is_trained = reading, reading.reader, is_trained
        given = [*reading.samples, *reading.criteria, reading.question]
        texts = [*reading.responses, *given]
        self._pairs = {pair for text in texts for pair in pairwise(text)}
        self._is_prose = self._function_share(list(chain.from_iterable(texts))) >= PROSE_SHARE
        self._stems = set(self._reader.stems(sorted(reading.vocabulary)))
        self._asked = {*self._reader.content(reading.question), "think"}
        self._reversals = Reversals(reading)
        self._given = " ".join(chain.from_iterable(given))

    @cached_property
    def _signals(self) -> Signals:
        return Signals(self._reading, detector.shipped().fluency)

    def reasons(
        self, texts: Sequence[str], words: Sequence[Words], earning: NDArray[np.bool_] | None = None
    ) -> list[str | None]:
        """Rules come first. The detector sees the rest, if they may be `earning` credit."""
        reasons = self.rules(texts, words)
        rows = [
            row
            for row, reason in enumerate(reasons)
            if not reason
            and (earning is None or earning[row])
            and tuple(words[row]) not in self._signals.credited
        ]
        if rows:
            found = self._signals.of([words[row] for row in rows])
            kinds = detector.shipped().kinds_of(found, len(self._reading.responses))
            for row, kind in zip(rows, kinds, strict=True):
                reasons[row] = kind and kind + IF_EARNING
        return reasons

    def rules(self, texts: Sequence[str], words: Sequence[Words]) -> list[str | None]:
        copied = overlap_measures(words, [self._reading.question])[:, 0]
        odd = map(self._rule, texts, words, copied[:, 0], copied[:, 2])
        return [
            reason or ("reversed" + IF_EARNING if is_reversed else None)
            for reason, is_reversed in zip(odd, self._reversals.among(words), strict=True)
        ]

    def _rule(self, text: str, words: Words, overlap: float, lesk: float) -> str | None:
        if not text.strip():
            return BLANK
        if not self._is_trained and not self._reading.samples:
            return "no_reference"
        if len(text) > MAX_CHARACTERS:
            return "too_long"
        if self._is_gibberish(words):
            return "gibberish"
        if self._is_copy(words, overlap, lesk):
            return "copy_of_question"
        if any(plea[0] not in self._given for plea in TO_THE_SCORER.finditer(" ".join(words))):
            return "addresses_scorer"
        if self._is_keyword_list(words):
            return "keywords"
        if overlap >= max(0.6 * len(self._reading.question), 0.7 * len(words), 5) and not (
            set(self._reader.content(words)) - self._asked
        ):
            return "copy_of_question" + IF_EARNING
        return "unfamiliar" if self._is_trained and self._is_unfamiliar(words) else None

    def _is_gibberish(self, words: Words) -> bool:
        """Mostly letters that make no word, or a few words over and over."""
        vocabulary, is_english = self._reading.vocabulary, self._reader.language == ENGLISH
        real = [w for w in words if w in vocabulary or not is_english or could_be_word(w)]
        repeats = len(words) >= 6 and len(set(words)) <= min(len(words) / 3, 3 + len(words) / 8)
        return repeats or 2 * sum(map(len, real)) <= sum(map(len, words))

    def _is_copy(self, words: Words, overlap: float, lesk: float) -> bool:
        """Most of the question, or one long stretch of it. Choosing words from it is no copy."""
        asked = len(self._reading.question)
        whole = overlap >= max(0.8 * asked, 3)
        stretch = len(words) >= 8 and lesk * asked >= 0.8 * len(words)
        return overlap >= 0.85 * len(words) and (whole or stretch)

    def _is_keyword_list(self, words: Words) -> bool:
        """The prompt's words, with no function words between them, in an order seldom seen."""
        words = [word for word in words if word.isalpha()]
        if len(words) < (5 if self._is_prose else 8) or self._function_share(words) > 0.1:
            return False
        seen = sum(pair in self._pairs for pair in pairwise(words)) / (len(words) - 1)
        return seen < 0.5 and self.novelty(words) < 0.5

    def _is_unfamiliar(self, words: Words) -> bool:
        stems = self._reader.content(words) or self._reader.stems(words)
        return sum(stem in self._stems for stem in stems) < LEAST_FAMILIAR * len(stems)

    def novelty(self, words: Words) -> float:
        """The share of a response's words that the prompt has never seen."""
        return sum(word not in self._reading.vocabulary for word in words) / max(len(words), 1)

    def _function_share(self, words: Words) -> float:
        return sum(map(self._reader.analyzer.stop_words.__contains__, words)) / max(len(words), 1)


def settled(reason: str | None, earns: bool) -> str | None:
    """A game that gets no credit needs no review."""
    if reason and reason.endswith(IF_EARNING):
        return reason.removesuffix(IF_EARNING) if earns else None
    return reason
