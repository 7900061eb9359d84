"""Responses as the scorer reads them: contractions spelt out, numbers as digits."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from ishspark.text import number_words
from ishspark.text.analyzer import Analyzer
from ishspark.text.english import known_words
from ishspark.text.languages import ENGLISH
from ishspark.text.negation import expand_contractions, negations
from ishspark.text.numbers import DASHES, Numbers, separate_raised, split_at_numbers, with_carets
from ishspark.text.tokens import Tokens, fold

Words = list[str]

CAPITAL = "\u02c6"
"""Follows each capital where case counts. It is a letter that folding leaves as it is."""
SYMBOL = regex.compile(r"""([^\w\s\p{M}.,?"+=<>/*%-])""")
"""One that words do not otherwise keep, and that is no mere end of a clause."""
REMEMBERED_RUNS = 200_000
FEW_TEXTS = 8
_PRIMES = str.maketrans("’′`´", "''''")
_SHORT_WORD = re.compile(r"\b\w{1,6}\b")
_SIGN = re.compile(rf"(?:\b(?:point|minus|negative)|[-{DASHES}])\Z")
_ARTICLE = re.compile(r"\b(?:an?|and)\Z")
_ALWAYS, _NUMERIC, _WHOLE, _NEVER = range(4)


class _Run(NamedTuple):
    """Text between spaces. It joins the run before if that one `leads` what it `follows` as."""

    words: Words
    follows: int = _NEVER
    """A whole number in digits joins only a sign; `000`, `1/2` or `two` also a number or `a`."""
    leads: int = _ALWAYS


@dataclass(frozen=True)
class Reader:
    language: str = ENGLISH
    numbers: Numbers = "tokens"
    """`tokens` is for the paper's graphs and for models of format 1."""
    symbols: bool = False
    """Whether every `SYMBOL` is a word, as in `(p'q)'`."""
    cased: bool = False
    """Whether `CO` is another word than `Co`."""
    keeps_prefixes: bool = False
    """Whether `nonresponse` is kept from being corrected to `response`. From format 3 on, it is."""

    @classmethod
    def current(cls, language: str = ENGLISH) -> "Reader":
        return cls(language, "values", keeps_prefixes=True)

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

    def tokens(self, texts: Sequence[str]) -> Tokens:
        """The `words` of many texts. Most runs between spaces recur, and are read once."""
        if self.symbols or self.cased or len(texts) < FEW_TEXTS:
            return Tokens.from_lists(map(self.words, texts))
        split = pc.split_pattern(pa.array(texts, pa.large_string()), " ")
        runs, offsets = split.flatten().dictionary_encode(), split.offsets.to_numpy()
        known, codes = _remembered(self), runs.indices.to_numpy()
        if len(known) > REMEMBERED_RUNS:
            known.clear()
        read = [
            known.get(run) or known.setdefault(run, self._read_run(run))
            for run in runs.dictionary.to_pylist()
        ]
        words, follows, leads = zip(*read, _Run([]), strict=True)
        follows, leads = (np.array(kinds, np.int8)[codes] for kinds in (follows, leads))
        rows, joins = np.arange(len(texts)).repeat(np.diff(offsets)), follows == _ALWAYS
        joins[1:] |= (leads[:-1] >= follows[1:]) & (rows[:-1] == rows[1:])
        whole = np.unique(rows[joins])
        # A text in which a number may span a space stands as one more run, in place of its own.
        pieces = Tokens.from_lists([*words, *(self.words(texts[row]) for row in whole)])
        codes = np.where(np.isin(rows, whole), len(read), codes)
        codes[offsets[whole]] = len(read) + 1 + np.arange(len(whole))
        spelt = pieces.take(codes)
        return Tokens(spelt.words, spelt.codes, spelt.offsets[offsets])

    def _read_run(self, run: str) -> _Run:
        if run.isascii() and run.isdigit() and run[0] != "0" and len(run) <= 30:
            return _Run([run], _WHOLE, _NUMERIC)
        word = run.lower().strip('.,;:!?()"')
        is_plain = (
            self.language == ENGLISH
            and run.isascii()
            and word.isalpha()
            and not word.endswith(("nt", "cannot"))
            and not number_words.may_be_number(word)
            and (word in known_words() or number_words.correct_spelling(word) == word)
        )
        words, folded = ([word], run.lower()) if is_plain else (self.words(run), fold(run))
        if " " in folded or "half" in folded:
            return _Run(words, _ALWAYS)
        is_numeric = not is_plain and any(map(number_words.may_be_number, words))
        leads = _NUMERIC if is_numeric or _ARTICLE.search(folded) else _ALWAYS
        follows = _NUMERIC if is_numeric else _NEVER
        return _Run(words, follows, _WHOLE if _SIGN.search(folded) else leads)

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


@cache
def _remembered(reader: Reader) -> dict[str, _Run]:
    return {}


@lru_cache(maxsize=8_192)
def _words(reader: Reader, text: str) -> Words:
    split, is_english = reader.analyzer.words, reader.language == ENGLISH
    if reader.numbers == "tokens":
        text = expand_contractions(fold(text).replace("−", "-"))
        return split(number_words.small_in_digits(text))
    if reader.cased:
        text = _SHORT_WORD.sub(_with_capitals_marked, text)
    text = with_carets(text.translate(_PRIMES)) if reader.symbols else separate_raised(text)
    if is_english:
        text = number_words.correct_spelling(expand_contractions(fold(text)))
        text = number_words.in_digits(text)
    else:
        text = unicodedata.normalize("NFKC", text)
    words: Words = []
    for stretch, number in split_at_numbers(text, reader.language, reader.numbers == "values"):
        for place, part in enumerate(SYMBOL.split(stretch) if reader.symbols else [stretch]):
            words += [part] if place % 2 else split(part)
        words.append(number)
    return list(filter(None, words))


def _with_capitals_marked(word: re.Match[str]) -> str:
    return "".join(letter + CAPITAL * letter.isupper() for letter in word[0])


def could_be_word(word: str) -> bool:
    """Whether it is English or spelt as English is. Digits and other scripts cannot be judged."""
    if not word.islower() or word in known_words() or not word.isascii():
        return True
    usual, bounded = _english_triples(), f" {word} "
    return sum(bounded[at : at + 3] in usual for at in range(len(word))) >= 0.85 * len(word)


@cache
def _english_triples() -> frozenset[str]:
    """The runs of three letters, or of two at a word's edge, that 15 words or more hold."""
    joined = " ".join(["", *filter(str.isalpha, known_words()), ""]).encode("ascii", "replace")
    letters = np.frombuffer(joined, np.uint8).astype(np.int32)
    triples, counts = np.unique(
        letters[:-2] << 16 | letters[1:-1] << 8 | letters[2:], return_counts=True
    )
    return frozenset(triple.to_bytes(3).decode() for triple in triples[counts >= 15].tolist())
