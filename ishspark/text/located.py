"""Words of copied text, which remember where they stand and how they were typed."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from ishspark.text.tokens import Tokens, fold

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
# Hyphens at line ends and invisible characters do not split a word. Scripts that are written
# without spaces go character by character.
_JOINT = (
    r"(?:[\u00ad\u200b-\u200d\u2060\ufeff]+|(?<=\p{Ll})[-\u00ad]\r?\n(?=\p{Ll})|['’](?=\p{Ll}))"
)
# This changes no match. It settles most gaps and words without a look at the scripts.
_SHORTCUT = r"(?=[^ -/:-@])([A-Za-z]++(?=[ ,.?:;)\n])"
_WORD = regex.compile(
    rf"(?V1){_SHORTCUT}|\d+(?:\.\d+)+|{_LETTERS}(?:{_JOINT}{_LETTERS})*|[{_UNSPACED}])"
)
_NOT_SPELLING = regex.compile(r"[^\p{L}\p{M}\p{N}.]|[\u0300-\u036f]")
_BETWEEN_TEXTS = "\n\n"


def spelling(word: str) -> str:
    """A word without case, accents or apostrophes, all of which copying loses."""
    if word.isascii() and word.isalnum():
        return word.lower()
    return _NOT_SPELLING.sub("", unicodedata.normalize("NFKD", fold(word)))


@dataclass(frozen=True)
class Located:
    typed: Tokens
    gaps: Tokens
    """As one text: what stands before each word, and after the last."""
    starts: NDArray[np.int64]
    """In characters, from the start of the word's own text."""
    ends: NDArray[np.int64]

    @classmethod
    def from_texts(cls, texts: Sequence[str]) -> "Located":
        split = _WORD.split(_BETWEEN_TEXTS.join(["", *texts, ""]), concurrent=False)
        edges = np.fromiter(map(len, split), np.int64, len(split)).cumsum()
        starts, ends = edges[:-1:2], edges[1::2]
        origins = np.cumsum(np.array([0, *map(len, texts)]) + len(_BETWEEN_TEXTS))
        offsets = starts.searchsorted(origins)
        origin = np.repeat(origins[:-1], np.diff(offsets))
        typed, gaps = Tokens.from_lists([split[1::2]]), Tokens.from_lists([split[::2]])
        return cls(Tokens(typed.words, typed.codes, offsets), gaps, starts - origin, ends - origin)
