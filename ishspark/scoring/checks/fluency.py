"""Whether words come in an order that English allows, judged by their parts of speech."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from math import log

import numpy as np

from ishspark.scoring.lexical.texts import Floats, Texts
from ishspark.scoring.responses.words import Words
from ishspark.text.english import word_tags
from ishspark.text.languages import STOP_WORDS
from ishspark.text.numbers import is_numeral


class Fluency:
    def __init__(self, ratios: Mapping[str, float]) -> None:
        """From `fit_fluency`."""
        tags = sorted({"^", "$", *(tag for pair in ratios for tag in pair.split())})
        self._numbers = {tag: number for number, tag in enumerate(tags)}
        self._ratios = np.zeros((len(tags) + 1, len(tags) + 1))
        for pair, ratio in ratios.items():
            self._ratios[tuple(map(self._numbers.__getitem__, pair.split()))] = ratio

    def of(self, texts: Texts) -> Floats:
        """For each word, the ratio of the step to it, with that from it if it ends its text."""
        tags = texts.each(lambda word: self._numbers.get(_tag(word), -1), int)
        starts = np.diff(texts.rows, prepend=-1) > 0
        before = np.where(starts, self._numbers["^"], np.roll(tags, 1))
        last = np.roll(starts, -1) * self._ratios[tags, self._numbers["$"]]
        return self._ratios[before, tags] + last


def fit_fluency(texts: Iterable[Words]) -> dict[str, float]:
    """The log of how much more often two tags meet than they would if words were shuffled."""
    pairs = Counter(pair for text in texts for pair in pairwise(["^", *map(_tag, text), "$"]))
    firsts, seconds = Counter[str](), Counter[str]()
    for (first, second), count in pairs.items():
        firsts[first] += count
        seconds[second] += count
    total = pairs.total()
    expected = {(a, b): m * n / total for a, m in firsts.items() for b, n in seconds.items()}
    ratios = {p: log((pairs[p] + 2) / (count + 2)) for p, count in sorted(expected.items())}
    return {" ".join(pair): round(ratio, 1) for pair, ratio in ratios.items() if abs(ratio) >= 0.5}


@lru_cache(50_000)
def _tag(word: str) -> str:
    """A function word is its own tag."""
    if word in STOP_WORDS or word == "not":
        return word
    return word_tags().get(word, "CD" if is_numeral(word) else "NN")[:3].replace("NNP", "NN")
