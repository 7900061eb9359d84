"""Some texts in the bank's terms, read once for all shards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ishspark.leaks.bank.letters import grams_of
from ishspark.leaks.bank.lexicon import Lexicon, Stream, Vectors
from ishspark.leaks.bank.typos import Spellings
from ishspark.leaks.voice import Voice
from ishspark.leaks.words import Ints, Longs, Words


@dataclass(frozen=True)
class Haystack:
    texts: Sequence[str]
    lexicon: Lexicon
    words: Words
    voice: Voice
    stream: Stream
    spellings: Spellings
    """This and the rest have a row for each distinct word."""
    vectors: Vectors
    grams: tuple[Longs, Ints]

    @classmethod
    def read(cls, texts: Sequence[str], lexicon: Lexicon) -> "Haystack":
        words = Words.from_texts(texts, lexicon.analyzer)
        stream, spellings, vectors = lexicon.read(words)
        grams = grams_of(spellings)
        return cls(texts, lexicon, words, Voice.of(words), stream, spellings, vectors, grams)

    def characters(self, first: Ints, last: Ints) -> Longs:
        """Runs of words as pairs of offsets into their texts. An empty run gives (0, 0)."""
        held = last > first
        starts, ends = self.words.starts[first * held], self.words.ends[(last - 1) * held]
        return np.stack([starts * held, ends * held], axis=-1)
