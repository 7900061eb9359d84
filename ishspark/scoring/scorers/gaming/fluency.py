"""Whether words come in an order that English allows, judged by their parts of speech."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from math import log

from ishspark.scoring.responses.words import Words
from ishspark.text.english import word_list
from ishspark.text.languages import STOP_WORDS
from ishspark.text.numbers import is_numeral


def tag_pairs(words: Words) -> list[str]:
    """Of neighbours. A function word is its own tag."""
    known = _tags()
    tags = [known.get(word) or ("CD" if is_numeral(word) else "NN") for word in words]
    return [f"{a} {b}" for a, b in pairwise(["^", *tags, "$"])]


def fit_fluency(texts: Iterable[Words]) -> dict[str, float]:
    """The log of how much more often two tags meet than they would if words were shuffled."""
    pairs = Counter(pair for text in texts for pair in tag_pairs(text))
    firsts, seconds = Counter[str](), Counter[str]()
    for pair, count in pairs.items():
        firsts[pair.split()[0]] += count
        seconds[pair.split()[1]] += count
    total = pairs.total()
    expected = {f"{a} {b}": m * n / total for a, m in firsts.items() for b, n in seconds.items()}
    ratios = {p: log((pairs[p] + 2) / (count + 2)) for p, count in sorted(expected.items())}
    return {pair: round(ratio, 1) for pair, ratio in ratios.items() if abs(ratio) >= 0.5}


@cache
def _tags() -> dict[str, str]:
    tags = {word: tag[:3].replace("NNP", "NN") for word, tag, *_ in word_list("lexicon")}
    return tags | {word: word for word in (*STOP_WORDS, "not")}
