"""Posts as clues: each word as typed, with the words that it may stand for."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from ishspark.leaks.align import Flags, Floats, Ints
from ishspark.leaks.lexicon import Lexicon
from ishspark.leaks.recalls.shorthand import spelled_out
from ishspark.leaks.recalls.voice import TALK
from ishspark.leaks.typos import Spellings
from ishspark.leaks.words import UNKNOWN, Words
from ishspark.text.languages import ENGLISH

COMPLETIONS = 3
TOKEN = regex.compile(
    r"(?V1)\b[a-z]/[a-z]\b|\d+\.\d+\w*|[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+(?:['’]\w+)?|\w"
)


class Clues(NamedTuple):
    """Post p holds `tokens[offsets[p]:offsets[p + 1]]`, and token t the readings from
    `readings[t]` to `readings[t + 1]`. A token's first reading is the word itself."""

    offsets: NDArray[np.int64]
    tokens: Ints
    readings: NDArray[np.int64]
    term: Ints
    """This and the rest have one row a reading."""
    word: Ints
    weight: Floats
    flags: Flags
    spellings: Spellings


def read_clues(posts: Sequence[str], lexicon: Lexicon) -> Clues:
    numbers: dict[str, int] = defaultdict(count().__next__)
    typed = (TOKEN.findall(lexicon.analyzer.rewrite(post).lower()) for post in posts)
    tokens = [[numbers[token] for token in post] for post in typed]
    is_english = lexicon.analyzer.language == ENGLISH
    texts = [f"{token.replace('/', '')} {spelled_out(token, is_english)}" for token in numbers]
    words = Words.from_texts(texts)
    stream, _ = lexicon.read(words)
    terms = list(lexicon.terms)
    for number, (token, first) in enumerate(zip(numbers, words.offsets, strict=False)):
        if first < len(stream.flags) and stream.flags[first] & UNKNOWN and len(token) > 3:
            texts[number] += " " + " ".join(_completions(token, terms, lexicon.rarity))
    words = Words.from_texts(texts)
    stream, spellings = lexicon.read(words)
    telling = np.repeat(
        [token.replace("'", "") in TALK for token in numbers], np.diff(words.offsets)
    )
    weight = np.where(telling, np.float32(0.2), stream.rarity)
    offsets = np.cumsum([0, *map(len, tokens)])
    flat = np.array([token for post in tokens for token in post], np.int32)
    return Clues(
        offsets, flat, words.offsets, stream.term, stream.word, weight, stream.flags, spellings
    )


def _completions(clipped: str, terms: list[str], rarity: Floats) -> list[str]:
    """The commonest of the bank's terms, which are in order, that begin with a clipped word."""
    clipped = clipped.removesuffix("s")
    first, last = bisect_left(terms, clipped), bisect_left(terms, clipped + "\uffff")
    return [terms[first + at] for at in np.argsort(rarity[first:last], kind="stable")[:COMPLETIONS]]
