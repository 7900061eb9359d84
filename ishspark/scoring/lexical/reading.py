"""A prompt's texts as words, with spelling corrected towards the prompt's own vocabulary."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ishspark.scoring.lexical.texts import Texts
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.responses.words import SYMBOL, Words
from ishspark.text.english import known_words
from ishspark.text.tokens import Tokens

FORMULA_WORDS = 12
"""Answers of at most this many words may be formulas, in which any symbol can matter."""
_FORMULA_SYMBOLS = frozenset("'^~!&|¬∧∨⊕[]{}")


class Reading:
    """Reads a word that is neither English nor usual for a prompt as its nearest usual word."""

    def __init__(self, prompt: Prompt, uses: Mapping[str, int] | None = None) -> None:
        """`uses` counts the training responses that hold each word, if the prompt lacks some."""
        self.prompt, self.reader = prompt, prompt.reader
        words, self._spelt = prompt.reader.words, prompt.reader.tokens(prompt.responses)
        self.question, self.samples = words(prompt.question), list(map(words, prompt.samples))
        self.criteria = [words(criterion.text) for criterion in prompt.criteria]
        self.uses = uses_of(self._spelt) if uses is None else uses
        counts = Counter(self.uses)
        for text in [self.question, *self.samples, *self.criteria]:
            counts.update(dict.fromkeys(text, 2))
        self.vocabulary = frozenset(counts)
        self._spellings = {word: [word] for word, count in counts.items() if count > 1}
        usual = set(self._spellings)
        if self.reader.numbers != "tokens":  # a word that one response spelt rightly serves too
            usual |= self.vocabulary & known_words()
        self._usual = dict.fromkeys(
            sorted(filter(str.isalpha, usual), key=lambda w: (-counts[w], w))
        )
        self.responses = self.correct(self._spelt)

    def part(self, rows: NDArray[np.int64], uses: Mapping[str, int]) -> "Reading":
        """With the same spelling, but knowing only some responses, and the words in `uses`."""
        part, given = copy(self), [self.question, *self.samples, *self.criteria]
        part.prompt, part.responses = self.prompt.take(rows), self.responses.take(rows)
        part.uses, part.vocabulary = uses, frozenset(uses).union(*given)
        return part

    def uses_in(self, rows: NDArray[np.int64]) -> dict[str, int]:
        return uses_of(self._spelt.take(rows))

    def read(self, texts: Sequence[str]) -> Texts:
        return self.correct(self.reader.tokens(texts))

    def correct(self, spelt: Tokens) -> Texts:
        known, english = self._spellings, known_words()
        new = [
            word
            for word in spelt.words
            if word not in known and len(word) > 3 and word.isalpha() and word not in english
        ]
        known.update(zip(new, map(self._corrected, new, self._nearest(new)), strict=True))
        spellings = Tokens.from_lists([known.get(word) or [word] for word in spelt.words])
        words = spellings.take(spelt.codes)
        offsets = words.offsets[spelt.offsets]
        typed = Tokens(spelt.words, spelt.codes.repeat(words.lengths), offsets)
        return Texts(self.reader, Tokens(words.words, words.codes, offsets), typed)

    def _nearest(self, words: Words) -> list[str | None]:
        """Of several as near, the most usual."""
        usual = [*self._usual]
        if not words or not usual:
            return [None] * len(words)
        edits = process.cdist(words, usual, scorer=OSA.distance, score_cutoff=3, dtype=np.uint8)
        return [
            usual[place] if fewest <= 1 + (len(word) > 5) + (len(word) > 9) else None
            for word, place, fewest in zip(
                words, edits.argmin(axis=1).tolist(), edits.min(axis=1).tolist(), strict=True
            )
        ]

    def _corrected(self, word: str, nearest: str | None) -> Words:
        if nearest:
            has_prefix = word[0] != nearest[0] and len(word) > len(nearest) + 1
            return [word if has_prefix and self.reader.keeps_prefixes else nearest]
        if self.reader.numbers == "tokens":
            return [word]
        for at in range(2, min(len(word) - 1, 30)):  # two words run together
            if word[:at] in self._usual and word[at:] in self._usual:
                return [word[:at], word[at:]]
        longer = self._by_start.get(word[:4], ())
        return [next((usual for usual in longer if usual.startswith(word)), word)]

    @cached_property
    def _by_start(self) -> dict[str, Words]:
        found: dict[str, Words] = {}
        for word in self._usual:
            found.setdefault(word[:4], []).append(word)
        return found


def uses_of(texts: Tokens) -> dict[str, int]:
    """How many of the texts hold each word."""
    size = max(len(texts.words), 1)
    cells = np.unique(np.arange(len(texts)).repeat(texts.lengths) * size + texts.codes)
    counts = np.bincount(cells % size, minlength=size).tolist()
    return {word: count for word, count in zip(texts.words, counts, strict=False) if count}


def with_fitting_reader(prompt: Prompt) -> Prompt:
    """Reads a number's form, symbols and case where the human scores tell them apart.

    That is, where raters gave `2/4` another label than `1/2`, `p'q` than `pq`, or `Co` than `CO`.
    Symbols also count where most top-scorers are formulas.
    """
    reader = prompt.reader
    top = [text for text in prompt.top_scorers().responses if len(text.split()) <= FORMULA_WORDS]
    if 2 * sum(map(_is_formula, top)) > len(prompt.top_scorers().responses):
        reader = replace(reader, symbols=True)
    read = list(map(tuple, Texts(reader, *[reader.tokens(prompt.responses)] * 2).lists()))
    labels_given = Counter(words for words, _ in set(zip(read, prompt.labels, strict=True)))
    torn = prompt.take(row for row, words in enumerate(read) if labels_given[words] > 1)
    changes: list[dict] = [{"numbers": "forms"}, {"symbols": True}, {"cased": True}]
    for change in changes:
        finer = replace(reader, **change)
        before, after = (
            _conflicts([tuple(each.words(text)) for text in torn.responses], torn.labels)
            for each in (reader, finer)
        )
        # Case differs so often that it parts some of the raters' own slips by chance.
        if before - after >= (max(2, 0.7 * before) if "cased" in change else 2):
            reader = finer
    return replace(prompt, reader=reader)


def _is_formula(text: str) -> bool:
    """It has an operator's symbol, and no long word right before it, as `water's` has."""
    parts = SYMBOL.split(text.strip().rstrip("!"))
    return any(
        symbol in _FORMULA_SYMBOLS
        and (symbol != "'" or not before[-2:].isalpha() or not before[1:])
        for before, symbol in zip(parts[::2], parts[1::2], strict=False)
    )


def _conflicts(readings: Sequence[Hashable], labels: Sequence[str]) -> int:
    """How many responses have another label than most that read the same."""
    most: dict[Hashable, int] = {}
    for (reading, _), count in Counter(zip(readings, labels, strict=True)).items():
        most[reading] = max(most.get(reading, 0), count)
    return len(readings) - sum(most.values())
