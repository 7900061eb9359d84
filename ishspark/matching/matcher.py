"""The one way from texts and items to vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from ishspark.matching.marks import mark_items
from ishspark.matching.parts import Parts
from ishspark.matching.profiles import DISTRACTORS, KEY, NUMERAL, STEM, Bags, Profiles
from ishspark.matching.vectors import Vectors
from ishspark.matching.words import Values, Vocabulary
from ishspark.models.encoder import Encoder
from ishspark.text.analyzer import Analyzer
from ishspark.text.glossary import Glossary
from ishspark.text.languages import ENGLISH

VIEWS = (STEM, KEY, DISTRACTORS)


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
        return cls(language, glossary, Encoder.load(encoder) if encoder else None)

    @cached_property
    def analyzer(self) -> Analyzer:
        return Analyzer(
            joined=True, numbers="forms", language=self.language, glossary=self.glossary
        )

    def vocabulary(self, terms: list[str]) -> Vocabulary:
        return Vocabulary(terms, self.analyzer.language)

    def items(self, items: pa.Table) -> Profiles:
        """For items as they are read."""
        return self._profiles(Parts.of(items))

    def texts(self, texts: Sequence[str] | pa.Array) -> Profiles:
        """Each is read like a stem without options."""
        return self._profiles(Parts.of_texts(texts))

    def encode(self, texts: Sequence[str]) -> Values:
        """The encoder's vectors alone, of length 1."""
        assert self.encoder is not None
        return self.encoder.encode(list(map(self.analyzer.rewrite, texts)))

    def _profiles(self, parts: Parts) -> Profiles:
        key, count = parts.key, len(parts)
        texts = [parts.stem, key, parts.distractors, parts.question, parts.passage]
        tokens = self.analyzer.terms(self.analyzer.tokens(pa.concat_arrays(texts)))
        vocabulary = self.vocabulary(tokens.words)
        order = vocabulary.numbers.argsort()
        part, item = np.divmod(np.repeat(np.arange(len(tokens)), tokens.lengths), max(count, 1))
        codes = np.sort((item << 32 | order.argsort()[tokens.codes]) << 3 | part)
        starts = np.flatnonzero(np.diff(codes >> 3, prepend=-1))
        held = np.bitwise_or.reduceat((1 << (codes & 7)).astype(np.uint8), starts)
        terms = order[codes[starts] >> 3 & 0xFFFFFFFF]
        offsets = (codes[starts] >> 35).searchsorted(np.arange(count + 1))
        held |= vocabulary.are_numerals[terms] * np.uint8(1 << NUMERAL)
        bags = Bags(offsets, vocabulary.numbers[terms], vocabulary.weights[terms], held)

        words = vocabulary.vectors()
        views = np.empty((count, len(VIEWS), words.shape[1]), np.float32)
        for view in VIEWS:
            kept = np.flatnonzero(held & 1 << view)
            weighed = bags.weights[kept], terms[kept], kept.searchsorted(offsets)
            views[:, view] = sparse.csr_array(weighed, (count, len(words))) @ words
        encoded = None
        if self.encoder:
            told = zip(parts.stem.to_pylist(), key.to_pylist(), strict=True)
            encoded = Vectors.of(self.encode([" ".join(each).strip() for each in told])[:, None])
        return Profiles(bags, mark_items(parts, self.analyzer.language), Vectors.of(views), encoded)
