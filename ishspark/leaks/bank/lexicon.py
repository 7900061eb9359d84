"""The bank's words: which term each stands for, and how rare it is."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ishspark.leaks.bank.letters import GRAM_BITS, grams_of
from ishspark.leaks.bank.synonyms import SYNONYMS
from ishspark.leaks.bank.typos import Speller, Spellings
from ishspark.leaks.voice import TALK_WORDS
from ishspark.leaks.words import NAME, TALK, UNKNOWN, Floats, Ints, Longs, Words
from ishspark.matching.matcher import Matcher
from ishspark.text.analyzer import Analyzer
from ishspark.text.english import word_counts, word_list
from ishspark.text.languages import ENGLISH
from ishspark.text.located import spelling
from ishspark.text.statistics import TermStatistics
from ishspark.text.tokens import numbers_of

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
NUMERAL = 0.5
"""How much a number counts in a search, since a retelling makes up its own examples."""
VECTOR_LENGTH = 127
"""Word vectors are rounded at this length, so that their products are the same on any machine."""
Vectors = NDArray[np.int8]

_MEASURE = re.compile(r"(\d+)[a-z]+")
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
    flags: NDArray[np.uint16]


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


@cache
def _stemmer(language: str) -> Callable[[list[str]], list[str]]:
    return replace(ANALYZER, language=language).stems


def terms_of(words: list[str], language: str) -> list[str]:
    heads = _heads() if language == ENGLISH else {}
    stems = _stemmer(language)(words)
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
    """In alphabetical order."""
    rarity: Floats
    search_weights: Floats
    vectors: Vectors
    spellings: Spellings
    """The bank's distinct words, in alphabetical order."""
    grams: tuple[Longs, Ints]
    gram_weights: Floats
    speller: Speller
    items: int
    analyzer: Analyzer

    @classmethod
    def fit(cls, used: Counter[str], counts: TermStatistics, analyzer: Analyzer) -> "Lexicon":
        """From how often the bank uses each word, and the statistics of their terms."""
        terms = {stem: term for term, stem in enumerate(sorted(counts.document_frequency))}
        frequency = np.array([counts.document_frequency[stem] for stem in terms], np.int64)
        rarity = _rarity(list(terms), frequency, counts.texts, analyzer.language)
        searched = np.sqrt(rarity) * [NUMERAL if term[:1].isdigit() else 1 for term in terms]
        words = sorted(used)
        uses = np.array([used[word] for word in words], np.int64)
        spelled = np.array([terms[stem] for stem in terms_of(words, analyzer.language)], np.int32)
        order = np.argsort(-uses, kind="stable")
        usual = order[np.unique(spelled[order], return_index=True)[1]]
        vectors = _vectors([words[word] for word in usual], analyzer.language)
        spellings = Spellings.of(words)
        offsets, grams = grams_of(spellings)
        holding = np.bincount(
            grams, np.repeat(uses if words else 0, np.diff(offsets)), 1 << GRAM_BITS
        )
        gram_weights = np.log1p((counts.texts + 20) / (holding + 1)).astype(np.float32)
        return cls(
            terms, rarity, searched.astype(np.float32), vectors, spellings, (offsets, grams),
            gram_weights, Speller.of(spellings, spelled, rarity), counts.texts, analyzer,
        )  # fmt: skip

    def read(self, words: Words) -> tuple[Stream, Spellings, Vectors]:
        """The last two have a row for each distinct word."""
        language, typed = self.analyzer.language, words.spellings
        stems, spellings = terms_of(typed, language), Spellings.of(typed)
        term = numbers_of(stems, self.terms)
        lacking = np.flatnonzero(term < 0)
        foreign = [stems[word] for word in lacking]
        rarity = np.append(self.rarity, np.float32(0))[term]
        rarity[lacking] = _rarity(foreign, np.zeros(len(foreign), np.int64), self.items, language)
        vectors = np.empty((len(term), self.vectors.shape[1]), np.int8)
        vectors[term >= 0] = self.vectors[term[term >= 0]]
        vectors[lacking] = _vectors([typed[word] for word in lacking], language)
        english = _english(language)[0]
        odd = lacking[[stem not in english and not stem[:2].isdigit() for stem in foreign]]
        term[odd] = self.speller.guess(spellings, odd)[odd]
        for word in lacking[term[lacking] < 0]:
            if stems[word] not in english:
                term[word] = self._completed(typed[word])
        marks = np.array([TALK * (word in TALK_WORDS) for word in typed], np.uint16)
        marks[odd] |= UNKNOWN
        codes = words.codes
        weight = rarity[codes] * part_of_speech_weights(words, language)
        return Stream(term[codes], codes, weight, words.flags | marks[codes]), spellings, vectors

    def _completed(self, word: str) -> int:
        """The number in `64m`, or the commonest term that a clipped word begins; else -1."""
        if number := _MEASURE.fullmatch(word):
            return self.terms.get(number[1], -1)
        clipped = word.removesuffix("s")
        first, last = (bisect_left(self._listed, clipped + end) for end in ("", "\uffff"))
        return first + int(self.rarity[first:last].argmin()) if last > first and word[3:] else -1

    @cached_property
    def _listed(self) -> list[str]:
        return list(self.terms)


def _vectors(words: list[str], language: str) -> Vectors:
    matcher = Matcher(language)
    vectors = matcher.vocabulary(matcher.analyzer.stems(words)).vectors()
    return np.rint(vectors * VECTOR_LENGTH).astype(np.int8)
