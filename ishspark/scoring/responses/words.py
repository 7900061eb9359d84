"""Responses as the scorer reads them: contractions spelt out, numbers as digits."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import chain

from ishspark.text import number_words
from ishspark.text.analyzer import Analyzer
from ishspark.text.english import known_words
from ishspark.text.languages import ENGLISH
from ishspark.text.negation import expand_contractions, negations
from ishspark.text.numbers import Numbers, separate_raised, split_at_numbers
from ishspark.text.tokens import fold

Words = list[str]


@dataclass(frozen=True)
class Reader:
    language: str = ENGLISH
    numbers: Numbers = "tokens"
    """`tokens` is for the paper's graphs and for models of format 1."""

    @cached_property
    def analyzer(self) -> Analyzer:
        return Analyzer(signs=True, language=self.language)

    @cached_property
    def negations(self) -> frozenset[str]:
        return negations(self.language)

    @cached_property
    def function_words(self) -> frozenset[str]:
        return self.analyzer.stop_words - {"a"}  # often a name: bulb A

    def words(self, text: str) -> Words:
        return _words(self, text)

    def stems(self, words: Words) -> Words:
        return [self._stems.get(word) or self._stem(word) for word in words]

    def content(self, words: Words) -> Words:
        """The stems of all but function words."""
        return self.stems([word for word in words if word not in self.function_words])

    @cached_property
    def _stems(self) -> dict[str, str]:
        return {}

    def _stem(self, word: str) -> str:
        return self._stems.setdefault(word, self.analyzer.stems([word])[0])


read_words = Reader().words


@lru_cache(maxsize=8_192)  # a prompt's texts are read again for each fold
def _words(reader: Reader, text: str) -> Words:
    split, is_english = reader.analyzer.words, reader.language == ENGLISH
    if reader.numbers == "tokens":
        text = expand_contractions(fold(text).replace("−", "-"))
        return split(number_words.small_in_digits(text))
    text = separate_raised(text)
    if is_english:
        text = number_words.correct_spelling(expand_contractions(fold(text)))
        text = number_words.in_digits(text)
    else:
        text = unicodedata.normalize("NFKC", text)
    parts = split_at_numbers(text, reader.language, reader.numbers == "values")
    return [word for stretch, number in parts for word in (*split(stretch), number) if word]


def could_be_word(word: str) -> bool:
    """Whether it is English or spelt as English is. Digits and other scripts cannot be judged."""
    if word in known_words() or not word.isascii() or not any(map(str.isalpha, word)):
        return True
    triples = _triples(word)
    return sum(triple in _english_triples() for triple in triples) >= 0.85 * len(triples)


@cache
def _english_triples() -> frozenset[str]:
    counts = Counter(chain.from_iterable(map(_triples, filter(str.isalpha, known_words()))))
    return frozenset(triple for triple, count in counts.items() if count >= 15)


def _triples(word: str) -> list[str]:
    bounded = f" {word} "
    return [bounded[start : start + 3] for start in range(len(word))]
