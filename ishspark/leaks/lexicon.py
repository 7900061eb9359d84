"""The bank's words: which term each stands for, and how rare it is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ishspark.leaks.synonyms import SYNONYMS
from ishspark.leaks.typos import Speller, Spellings
from ishspark.leaks.words import NAME, UNKNOWN, Words
from ishspark.text.analyzer import Analyzer
from ishspark.text.english import word_counts, word_list
from ishspark.text.languages import ENGLISH
from ishspark.text.located import spelling
from ishspark.text.statistics import TermStatistics

ANALYZER = Analyzer(snowball=True)
RAREST = 10.0
"""Rarity is in nats: minus the log of the share of questions that hold a term."""
FUNCTION_WORD = 0.7
STOCK_WORD = 1.8
PRIOR_ITEMS = 400
"""General English counts as this many items, so that a small bank has usable rarities."""
ITEM_WORDS = 25
TAG_WEIGHTS = {"VB": 0.6, "RB": 0.5, "IN": 0.5, "JJ": 0.8}
"""By part of speech. Rewording keeps a question's nouns and changes its verbs and adverbs."""

_STOCK = """
    following best most likely statement describe true false answer question none all above below
    both given option choice passage example according called known one not considered
"""


class Stream(NamedTuple):
    """Source words in the bank's terms, as the compiled kernels take them."""

    term: NDArray[np.int32]
    """-1 for a word that the bank lacks."""
    word: NDArray[np.int32]
    rarity: NDArray[np.float32]
    flags: NDArray[np.uint8]


@cache
def tag_weights() -> dict[str, float]:
    tags = ((word, tag[:2]) for word, tag, *_ in word_list("lexicon") if word[0].islower())
    return {word: TAG_WEIGHTS[tag] for word, tag in tags if tag in TAG_WEIGHTS}


def part_of_speech_weights(words: Words, language: str) -> NDArray[np.float32]:
    """For each word, how much of its rarity counts."""
    known = tag_weights() if language == ENGLISH else {}
    factors = np.array([known.get(word, 1) for word in words.spellings], np.float32)[words.codes]
    return np.where(words.flags & NAME, np.float32(1), factors)


@cache
def _english(language: str) -> tuple[dict[str, float], dict[str, float]]:
    """By stem: the chance that an item-sized English text holds it, and caps on its rarity."""
    listed = word_counts() if language == ENGLISH else {}
    counts: Counter[str] = Counter()
    for stem, number in zip(terms_of(list(listed), language), listed.values(), strict=True):
        counts[stem] += number
    total = counts.total()
    chances = {stem: min(1.0, ITEM_WORDS * number / total) for stem, number in counts.items()}
    caps = dict.fromkeys(terms_of(_STOCK.split() if listed else [], language), STOCK_WORD)
    stop_words = list(map(spelling, Analyzer(language=language).stop_words))
    return chances, caps | dict.fromkeys(terms_of(stop_words, language), FUNCTION_WORD)


@cache
def _heads() -> dict[str, str]:
    groups = map(ANALYZER.stems, SYNONYMS)
    return {stem: stems[0] for stems in groups for stem in stems}


def terms_of(words: list[str], language: str) -> list[str]:
    heads = _heads() if language == ENGLISH else {}
    stems = replace(ANALYZER, language=language).stems(words)
    return [heads.get(stem, stem) or word for stem, word in zip(stems, words, strict=True)]


def _rarity(
    stems: Sequence[str], frequency: NDArray[np.int64], items: int, language: str
) -> NDArray[np.float32]:
    chances, caps = _english(language)
    english = np.array([chances.get(stem, 0.0) for stem in stems])
    # The item that a term is looked up for does not make the term common.
    share = (np.maximum(frequency - 1, 0) + PRIOR_ITEMS * english) / (items + PRIOR_ITEMS)
    rarity = -np.log(np.clip(share, np.exp(-RAREST), np.exp(-FUNCTION_WORD)))
    short = [4.0 if len(stem) == 1 and stem.isascii() else RAREST for stem in stems]
    limits = [caps.get(stem, limit) for stem, limit in zip(stems, short, strict=True)]
    return np.minimum(rarity, limits).astype(np.float32)


@dataclass(frozen=True)
class Lexicon:
    """A term is a Snowball stem, or a group of everyday synonyms."""

    terms: dict[str, int]
    rarity: NDArray[np.float32]
    spellings: Spellings
    speller: Speller
    items: int
    analyzer: Analyzer

    @classmethod
    def fit(cls, words: list[str], counts: TermStatistics, analyzer: Analyzer) -> "Lexicon":
        """From the bank's distinct words, and the statistics of their terms."""
        terms = {stem: term for term, stem in enumerate(sorted(counts.document_frequency))}
        frequency = np.array([counts.document_frequency[stem] for stem in terms], np.int64)
        rarity = _rarity(list(terms), frequency, counts.texts, analyzer.language)
        spelled = np.array([terms[stem] for stem in terms_of(words, analyzer.language)], np.int32)
        spellings = Spellings.of(words)
        speller = Speller.of(spellings, spelled, rarity)
        return cls(terms, rarity, spellings, speller, counts.texts, analyzer)

    def read(self, words: Words) -> tuple[Stream, Spellings]:
        language = self.analyzer.language
        stems, spellings = terms_of(words.spellings, language), Spellings.of(words.spellings)
        term = np.array([self.terms.get(stem, -1) for stem in stems], np.int32)
        lacking = np.flatnonzero(term < 0)
        foreign = [stems[word] for word in lacking]
        rarity = np.append(self.rarity, np.float32(0))[term]
        rarity[lacking] = _rarity(foreign, np.zeros(len(foreign), np.int64), self.items, language)
        english = _english(language)[0]
        odd = lacking[[stem not in english and not stem[:2].isdigit() for stem in foreign]]
        term[odd] = self.speller.guess(spellings, odd)[odd]
        unknown = np.zeros(len(stems), np.uint8)
        unknown[odd] = UNKNOWN
        codes = words.codes
        weight = rarity[codes] * part_of_speech_weights(words, language)
        return Stream(term[codes], codes, weight, words.flags | unknown[codes]), spellings
