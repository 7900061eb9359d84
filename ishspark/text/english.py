"""General English, from TextBlob's word lists. They are read as files: its import takes seconds."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Protocol


class _Stemmer(Protocol):
    def __hash__(self) -> int: ...

    def stems(self, words: Iterable[str]) -> list[str]: ...


def word_list(name: str) -> list[list[str]]:
    """The fields of each entry: a word and its count in `spelling`, or its tag in `lexicon`."""
    return [line.split() for line in _lines(name)]


def _lines(name: str) -> list[str]:
    file = Path(str(distribution("textblob").locate_file(f"textblob/en/en-{name}.txt")))
    return [line for line in file.read_text("utf-8").splitlines() if line[:2] != ";;"]


@cache
def word_tags() -> dict[str, str]:
    """Each word's usual part of speech."""
    return {fields[0]: fields[1] for fields in map(str.split, _lines("lexicon"))}


@cache
def word_counts() -> dict[str, int]:
    """How often each word occurs in a million words of English."""
    return {word: int(count) for word, count in word_list("spelling")}


@cache
def known_words() -> frozenset[str]:
    return frozenset(map(str.lower, word_tags()))


@cache
def stem_counts(analyzer: _Stemmer) -> Counter[str]:
    counts: Counter[str] = Counter()
    for stem, count in zip(analyzer.stems(word_counts()), word_counts().values(), strict=True):
        counts[stem] += count
    return counts
