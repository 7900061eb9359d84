"""The one way from texts and items to vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from hashlib import sha256
from importlib.resources import files

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray

from ishspark.matching.adapter import AdaptedEncoder
from ishspark.matching.hashes import mixed, sums
from ishspark.matching.marks import Marks, mark_items
from ishspark.matching.overlap import totals
from ishspark.matching.parts import Parts
from ishspark.matching.profiles import (
    ANSWER,
    ASKED,
    KEY,
    NUMERAL,
    PASSAGE,
    SALIENT,
    SHARES,
    STEM,
    Bags,
    Profiles,
    leading,
)
from ishspark.matching.vectors import Levels, Vectors, rounded
from ishspark.matching.words import FRAME_WEIGHT, Values, Vocabulary, corrected
from ishspark.models.cache import remembered
from ishspark.models.encoder import Encoder
from ishspark.text.analyzer import Analyzer
from ishspark.text.glossary import Glossary
from ishspark.text.languages import ENGLISH
from ishspark.text.tokens import Texts, Tokens

LEADING = [
    (SALIENT, STEM, 0, 16),
    (SALIENT, KEY, 0, 10),
    (ASKED, STEM, 1 << NUMERAL, 3),
    (ANSWER, KEY, 1 << NUMERAL | 1 << STEM, 1),
]
"""Each bit goes to the weightiest terms of a part that lack some other bits: so many of them."""
SLIGHT = 0.3
"""A part whose vector is this long, like "Which is correct?", counts for less."""
TELLING_STEM = 0.7
"""The weight of terms from which a stem asks something by itself."""
NUMBER_SHARE = 0.4
"""How much a number counts in a vector, and a key that is one: many questions have the answer 4."""


@dataclass(frozen=True)
class Matcher:
    language: str = ENGLISH
    glossary: Glossary | None = None
    encoder: Encoder | None = None

    @classmethod
    def load(
        cls, language: str = ENGLISH, glossary: Glossary | None = None, encoder: str | None = None
    ) -> "Matcher":
        """`encoder` is a Hugging Face name or a folder."""
        return cls(language, glossary, Encoder.load(encoder, quantized=True) if encoder else None)

    @cached_property
    def analyzer(self) -> Analyzer:
        return Analyzer(
            joined=True, numbers="forms", language=self.language, glossary=self.glossary
        )

    @cached_property
    def adapted(self) -> AdaptedEncoder:
        assert self.encoder is not None
        return AdaptedEncoder(self.encoder)

    def terms(self, texts: Texts) -> Tokens:
        """With slips of typing mended, in English."""
        tokens = self.analyzer.terms(self.analyzer.tokens(texts))
        return (
            tokens.respell(corrected(tokens.words)) if self.analyzer.language == ENGLISH else tokens
        )

    def vocabulary(self, terms: list[str]) -> Vocabulary:
        return Vocabulary(terms, self.analyzer.language)

    def items(self, items: pa.Table) -> Profiles:
        """For items as they are read. The encoder's vectors are remembered for the next run."""
        return self._profiles(Parts.of(items))

    def texts(self, texts: Sequence[str] | pa.Array) -> Profiles:
        """Each is read like a stem without options."""
        return self._profiles(Parts.of_texts(texts))

    def encode(self, texts: Sequence[str]) -> Values:
        """The adapted encoder's vectors alone, of length 1."""
        return self.adapted.encode(list(map(self.analyzer.rewrite, texts)))

    def _profiles(self, parts: Parts) -> Profiles:
        keys, count = parts.key, len(parts)
        texts = [parts.stem, keys, parts.distractors, parts.passage]
        tokens = self.terms(pa.concat_arrays(texts))
        vocabulary = self.vocabulary(tokens.words)
        bags, places = _bags(tokens, vocabulary, count)
        marks = mark_items(parts, self.analyzer.language)
        marks["wording"] = _wordings(tokens, vocabulary, count)
        _mark_gists(marks, bags)
        words = vocabulary.vectors()
        words[vocabulary.are_numerals] *= NUMBER_SHARE
        levels, lengths = _views(bags, places, words, len(SHARES))
        shares = np.array(SHARES, np.float32) * lengths / np.hypot(lengths, SLIGHT)
        shares[marks["numeric"], KEY:] *= NUMBER_SHARE
        profiles = Profiles(bags, totals(bags), marks, Vectors.of(levels, shares))
        if not self.encoder:
            return profiles
        encoded = self._encoded(parts.stem.to_pylist(), keys.to_pylist())
        # An encoder may know a language in which we find no terms.
        return replace(profiles, encoded=Vectors.of(encoded, shares[:, : KEY + 1].clip(0.1)))

    def _encoded(self, stems: list[str], keys: list[str]) -> Levels:
        stems, keys = (list(map(self.analyzer.rewrite, texts)) for texts in (stems, keys))

        def encode(row: int) -> bytes:
            return rounded(self.adapted.stem_and_key(stems[row], keys[row])).tobytes()

        texts = list(map("\0".join, zip(stems, keys, strict=True)))
        found = remembered(self.adapted.fingerprint, texts, encode)
        width = len(found[0]) // 2 if found else self.encode([""]).shape[1]
        return np.frombuffer(bytearray().join(found), np.int8).reshape(len(texts), 2, width)


@cache
def fingerprint(*packages: str) -> str:
    """Changes with the code or the models of some packages, and so with what they compute."""
    digest = sha256()
    for package in packages:
        for file in sorted(files(package).iterdir(), key=lambda file: file.name):
            digest.update(file.read_bytes() if file.is_file() else b"")
    return digest.hexdigest()


def _bags(tokens: Tokens, vocabulary: Vocabulary, count: int) -> tuple[Bags, NDArray[np.int64]]:
    """From all stems, then all keys, and so on. Also gives each entry's place in the vocabulary."""
    order = vocabulary.numbers.argsort()
    part, item = np.divmod(np.arange(len(tokens)), max(count, 1))
    codes = (item << 35 | part).repeat(tokens.lengths) | (order.argsort() << 3)[tokens.codes]
    codes.sort()
    starts = np.flatnonzero(np.diff(codes >> 3, prepend=-1))
    held = np.bitwise_or.reduceat(np.uint8(1) << (codes.astype(np.uint8) & 7), starts)
    places = order[codes[starts] >> 3 & 0xFFFFFFFF]
    offsets = codes[starts].searchsorted(np.arange(count + 1) << 35)
    held |= vocabulary.are_numerals[places] * np.uint8(1 << NUMERAL)
    weights = vocabulary.weights[places]
    for bit, within, unless, most in LEADING:
        chosen = leading(offsets, weights * (held & (1 << within | unless) == 1 << within), most)
        held[chosen[chosen >= 0]] |= 1 << bit
    return Bags(offsets, vocabulary.numbers[places], weights, held), places


def _mark_gists(marks: Marks, bags: Bags) -> None:
    told = (bags.parts & (1 << STEM | 1 << PASSAGE) > 0) & (bags.weights > FRAME_WEIGHT + 0.01)
    words = told & (bags.parts & 1 << NUMERAL == 0)

    def summed(values: NDArray[np.generic]) -> NDArray[np.uint64]:
        return sums(values.astype(np.uint64), bags.offsets)

    weight, of_words = (summed(1000 * bags.weights * each) / 1000 for each in (told, words))
    marks["generic"] = (weight < TELLING_STEM) & (marks["media"] == 0)
    slight = marks["template"] + marks["options"] * (weight == of_words)
    gists = summed(mixed(bags.terms.astype(np.uint64)) * words)
    marks["gist"] = np.where(of_words < TELLING_STEM, slight, gists) + marks["media"]


def _wordings(tokens: Tokens, vocabulary: Vocabulary, count: int) -> NDArray[np.uint64]:
    offsets = tokens.offsets[: count + 1]
    places = np.arange(offsets[-1]) - offsets[:-1].repeat(np.diff(offsets))
    terms = vocabulary.numbers[tokens.codes[: offsets[-1]]]
    return sums(mixed((places << 32 | terms).astype(np.uint64)), offsets)


@njit(cache=True, nogil=True)
def _views(
    bags: Bags, places: NDArray[np.int64], words: Values, views: int
) -> tuple[Levels, Values]:
    """The weighted sum of each part's word vectors, rounded, and its length."""
    count, width = len(bags.offsets) - 1, words.shape[1]
    levels, lengths = np.zeros((count, views, width), np.int8), np.zeros((count, views), np.float32)
    summed = np.zeros(width, np.float32)
    for row in range(count):
        for view in range(views):
            summed[:] = 0
            for at in range(bags.offsets[row], bags.offsets[row + 1]):
                if bags.parts[at] >> view & 1:
                    weight, word = bags.weights[at], words[places[at]]
                    for column in range(width):
                        summed[column] += weight * word[column]
            lengths[row, view] = length = np.sqrt(_square(summed))
            if length > 0:
                # A part of a unit vector seldom passes a quarter.
                factor = np.float32(4 * 127) / length
                for column in range(width):
                    level = np.int32(np.rint(summed[column] * factor))
                    levels[row, view, column] = min(max(level, np.int32(-127)), np.int32(127))
    return levels, lengths


@njit(cache=True, nogil=True, fastmath=True)
def _square(values: Values) -> np.float32:
    total = np.float32(0)
    for at in range(len(values)):
        total += values[at] * values[at]
    return total
