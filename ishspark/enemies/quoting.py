"""Items with what quoting them needs: their words as typed, and the terms of each."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.enemies.lexicon import Lexicon
from ishspark.enemies.texts import Texts
from ishspark.text.analyzer import Analyzer

QUOTE_CHARACTERS = 90
Terms = frozenset[str]


@dataclass(frozen=True)
class Reader:
    terms: Mapping[str, Terms]
    """Of each run of characters between spaces."""
    weights: Mapping[str, float]
    analyzer: Analyzer

    def terms_of(self, text: str) -> Terms:
        return frozenset().union(*map(self.terms.__getitem__, text.split()))


@dataclass(frozen=True)
class Quoted:
    reader: Reader
    id: str
    whole: str
    stem: str
    """Without a pasted passage."""
    question: str
    options: list[str]
    keys: list[str]
    answer: str
    """What the keys say, which for "true" is nothing."""

    @cached_property
    def words(self) -> list[str]:
        return self.stem.split()

    @cached_property
    def word_terms(self) -> list[Terms]:
        return list(map(self.reader.terms.__getitem__, self.words))

    @cached_property
    def terms(self) -> Terms:
        return frozenset().union(*self.word_terms)

    @cached_property
    def key(self) -> str:
        return quote("; ".join(self.keys))


def quote_items(items: pa.Table, analyzer: Analyzer, lexicon: Lexicon) -> list[Quoted]:
    """From rows of `ITEM_TEXT`."""
    texts = Texts.of(items)
    answers = texts.joined(texts.is_right)
    every = pa.concat_arrays([texts.whole, texts.stem, answers])
    # Python also splits at four control characters.
    spaced = pc.unique(pc.utf8_split_whitespace(every).flatten()).to_pylist()
    words = list(dict.fromkeys(word for run in spaced for word in run.split()))
    tokens = analyzer.terms(analyzer.tokens(words))
    spelled = np.array(tokens.words, object)[tokens.codes].tolist()
    terms = [frozenset(spelled[start:stop]) for start, stop in pairwise(tokens.offsets.tolist())]
    rarest = lexicon.weights.max(initial=1)
    weights = np.append(lexicon.weights, rarest)[lexicon.numbers(tokens.words)].tolist()
    reader = Reader(
        dict(zip(words, terms, strict=True)),
        dict(zip(tokens.words, weights, strict=True)),
        analyzer,
    )
    lists = texts.lists(np.ones(len(texts.owner), bool)), texts.lists(texts.is_key)
    columns = items["id"], texts.whole, texts.stem, texts.question, *lists, answers
    return [Quoted(reader, *row) for row in zip(*(c.to_pylist() for c in columns), strict=True)]


def quote(text: str) -> str:
    text = " ".join(text[: 4 * QUOTE_CHARACTERS].split())
    if len(text) > QUOTE_CHARACTERS:
        text = text[:QUOTE_CHARACTERS].rsplit(" ", 1)[0] + " …"
    return f'"{text}"'
