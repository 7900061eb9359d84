"""Responses as the scorer reads them: contractions spelt out, numbers as digits."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import Literal

from ishspark.scoring.responses import numbers
from ishspark.text.analyzer import Analyzer
from ishspark.text.english import word_list
from ishspark.text.languages import DECIMAL_POINT, ENGLISH
from ishspark.text.tokens import fold

Words = list[str]
Numbers = Literal["tokens", "forms", "values"]
"""With `values`, `1/2` is `0.5`. With `forms` it is not, but `–5` is `-5`.

`tokens` is for the paper's graphs and models of format 1: a sign is a word of its own.
"""

_NEGATIONS = {
    ENGLISH: "not no never none neither nor without nothing",
    "de": "nicht kein keine keinen keiner nie niemals nichts weder ohne",
    "es": "no nunca jamás ni nada ningún ninguna sin",
    "fr": "pas jamais ni rien aucun aucune sans",
    "it": "non mai né niente nessun nessuna senza",
    "nl": "niet geen nooit noch niets zonder",
    "pt": "não nunca jamais nem nada nenhum nenhuma sem",
}
_SPELT_NUMBER = re.compile(
    r"\b(?:({})[ -]?({})|({}))\b( hundred\b)?".format(
        "|".join(numbers.TENS), "|".join(numbers.UNITS[1:10]), "|".join(numbers.VALUES)
    )
)
_LONG_WORD = re.compile(r"\b[a-z]{5,10}\b")
_CONTRACTED = re.compile(
    r"\b(do|does|did|is|are|was|were|has|have|had|would|could|should|wo|ca)n['’\"]?t\b|\b(can)not\b"
)


@dataclass(frozen=True)
class Reader:
    language: str = ENGLISH
    numbers: Numbers = "tokens"

    @cached_property
    def analyzer(self) -> Analyzer:
        return Analyzer(signs=True, language=self.language)

    @cached_property
    def negations(self) -> frozenset[str]:
        return frozenset(_NEGATIONS.get(self.language, "").split())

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
        text = _CONTRACTED.sub(r"\1\2 not", fold(text).replace("−", "-"))
        return split(_SPELT_NUMBER.sub(_as_digits, text))
    text = numbers.apart(text)
    if is_english:
        text = numbers.in_digits(
            _LONG_WORD.sub(_number_word, _CONTRACTED.sub(r"\1\2 not", fold(text)))
        )
    text = text if is_english else unicodedata.normalize("NFKC", text)
    parts = numbers.split_at_numbers(
        text, reader.language in DECIMAL_POINT, reader.numbers == "values"
    )
    return [word for stretch, number in parts for word in (*split(stretch), number) if word]


def _number_word(match: re.Match[str]) -> str:
    return match[0] if match[0] in english_words() else numbers.respelt(match[0])


def _as_digits(match: re.Match[str]) -> str:
    *words, hundred = match.groups()
    return str(sum(numbers.VALUES[word] for word in words if word) * (100 if hundred else 1))


@cache
def english_words() -> frozenset[str]:
    return frozenset(entry[0].lower() for entry in word_list("lexicon"))


def could_be_word(word: str) -> bool:
    """Whether it is English or spelt as English is. Digits and other scripts cannot be judged."""
    if word in english_words() or not word.isascii() or not any(map(str.isalpha, word)):
        return True
    triples = _triples(word)
    return sum(triple in _english_triples() for triple in triples) >= 0.85 * len(triples)


@cache
def _english_triples() -> frozenset[str]:
    counts = Counter(chain.from_iterable(map(_triples, filter(str.isalpha, english_words()))))
    return frozenset(triple for triple, count in counts.items() if count >= 15)


def _triples(word: str) -> list[str]:
    bounded = f" {word} "
    return [bounded[start : start + 3] for start in range(len(word))]
