"""How two items agree and differ, in their own words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Levenshtein

from ishspark.matching.matcher import Matcher
from ishspark.matching.parts import Parts
from ishspark.matching.words import FRAME_WEIGHT

QUOTE_CHARACTERS = 90
PHRASES = 3
TELLING_WEIGHT, TELLING_SHARE = 0.6, 0.75
"""A phrase is quoted if it has a term of this weight, or of this share of the stem's weightiest."""
_EDGES = ".,;:?!\"'“”‘’ "
Terms = frozenset[str]


@dataclass(frozen=True)
class Reader:
    terms: Mapping[str, Terms]
    """Of each run of characters between spaces."""
    word_weights: Mapping[str, float]
    """That of each run's weightiest term."""

    def terms_of(self, text: str) -> Terms:
        """A sentence may end inside a run of Chinese, whose pieces then count for nothing."""
        return frozenset().union(*filter(None, map(self.terms.get, text.split())))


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
    def word_weights(self) -> list[float]:
        """0 for a stop word, and for a word of item writing."""
        return list(map(self.reader.word_weights.__getitem__, self.words))

    @property
    def telling_weight(self) -> float:
        return min(TELLING_WEIGHT, TELLING_SHARE * max(self.word_weights, default=0))

    @cached_property
    def terms(self) -> Terms:
        return frozenset().union(*self.word_terms)

    @cached_property
    def key(self) -> str:
        return quote("; ".join(self.keys))


def quote_items(items: pa.Table, matcher: Matcher) -> list[Quoted]:
    """From items as they are read."""
    texts = Parts.of(items)
    answers = texts.key
    every = pa.concat_arrays([texts.whole, texts.stem, answers])
    # Python also splits at four control characters.
    spaced = pc.unique(pc.utf8_split_whitespace(every).flatten()).to_pylist()
    words = list(dict.fromkeys(word for run in spaced for word in run.split()))
    tokens = matcher.terms(words)
    spelled = np.array(tokens.words, object)[tokens.codes].tolist()
    terms = [frozenset(spelled[start:stop]) for start, stop in pairwise(tokens.offsets.tolist())]
    weights, filled = np.zeros(len(words)), tokens.lengths > 0
    by_term = matcher.vocabulary(tokens.words).weights[tokens.codes]
    weights[filled] = np.maximum.reduceat(by_term, tokens.offsets[:-1][filled])
    weights *= weights > FRAME_WEIGHT + 0.01
    reader = Reader(
        dict(zip(words, terms, strict=True)), dict(zip(words, weights.tolist(), strict=True))
    )
    lists = texts.lists(np.ones(len(texts.owner), bool)), texts.lists(texts.is_key)
    columns = items["id"], texts.whole, texts.stem, texts.question, *lists, answers
    return [Quoted(reader, *row) for row in zip(*(c.to_pylist() for c in columns), strict=True)]


def shared_phrases(a: Quoted, b: Quoted) -> list[str]:
    """The weightiest runs of words of one stem that the other has too, in their order."""
    others, weights, least = b.terms, a.word_weights, a.telling_weight
    runs: list[tuple[int, int, Terms]] = []
    is_shared = [
        bool(weight) and terms <= others
        for weight, terms in zip(weights, a.word_terms, strict=True)
    ]
    stop = 0
    for shared, group in groupby(is_shared):
        start, stop = stop, stop + len(list(group))
        if shared and max(weights[start:stop]) >= least:
            held = frozenset().union(*a.word_terms[start:stop])
            if runs and not any(a.word_terms[runs[-1][1] : start]):  # only stop words between
                start, _, earlier = runs.pop()
                held |= earlier
            runs.append((start, stop, held))
    runs.sort(key=lambda run: -sum(weight**3 for weight in weights[run[0] : run[1]]))
    chosen: list[tuple[int, int]] = []
    told: Terms = frozenset()
    for start, stop, held in runs:
        if len(chosen) < PHRASES and not held <= told:
            chosen.append((start, stop))
            told |= held
    return [" ".join(a.words[start:stop]).strip(_EDGES) for start, stop in sorted(chosen)]


def changes(a: Quoted, b: Quoted) -> list[tuple[str, str]]:
    """The first few places where one has other words than the other, also in a passage."""
    left, right, terms_of = a.whole.split(), b.whole.split(), a.reader.terms_of
    found = dict.fromkeys(
        (" ".join(left[i:j]), " ".join(right[k:m]))
        for change, i, j, k, m in Levenshtein.opcodes(left, right).as_list()
        if change == "replace"
    )
    telling = [(old, new) for old, new in found if terms_of(old) != terms_of(new)]
    bare = [(old.strip(_EDGES), new.strip(_EDGES)) for old, new in telling or found]
    return [(old, new) for old, new in bare if old != new][:PHRASES]


def quote(text: str) -> str:
    text = " ".join(text[: 4 * QUOTE_CHARACTERS].split())
    if len(text) > QUOTE_CHARACTERS:
        text = text[:QUOTE_CHARACTERS].rsplit(" ", 1)[0] + " …"
    return f'"{text}"'
