"""Texts as runs of words that remember where they stand and how they were typed."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import regex
from numpy.typing import NDArray

from ishspark.text.analyzer import PAPER, Analyzer
from ishspark.text.located import Located, spelling
from ishspark.text.negation import are_negated
from ishspark.text.tokens import Tokens

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.uint16]

(
    NAME,  # capitalised inside a sentence: rewording keeps names, and another question does not
    NUMBER,
    SYMBOL,  # a number or a lone letter
    CAPITAL,
    NEGATES,  # a question: NOT, except, least
    OPENS,  # a sentence
    LINE,  # begins one
    PARAGRAPH,  # begins one
    LABEL,  # of an option, such as `B.` or `(c)`
    AFTER_SIGN,  # of mathematics
    AFTER_QUESTION,  # mark
    BEFORE_QUESTION,
    BEFORE_STOP,
    UNKNOWN,  # neither in the bank nor common English: perhaps a typo
    KEY,  # in an item's right answer
    TALK,  # of the telling, which no item is expected to hold
) = (1 << bit for bit in range(16))

_SENTENCE_END = regex.compile(r"[.?!:…]\S*\s|[。？！]|\n\s*\n|\t")
_STARTERS = re.compile(
    "What|Which|Who|Why|How|When|Where|According|If|In|For|To|By|From|As|Is|Are|Does|Do|Did|"
    "The|This|These|It|One|An|All"
)
"""With a capital, these begin a sentence even where the one before has no full stop."""
_BEFORE = {
    OPENS: _SENTENCE_END,
    LINE: re.compile("\n"),
    PARAGRAPH: re.compile(r"\n\s*\n"),
    AFTER_SIGN: re.compile(r"[+*^=/<>~$\\]"),
    AFTER_QUESTION: re.compile("[?？]"),
}
_AFTER = {
    LABEL: re.compile(r"^[.)\]:]"),
    BEFORE_QUESTION: re.compile("[?？]"),
    BEFORE_STOP: re.compile(r"^[)\"'”]*[.。]"),
}


def digest(*parts: str) -> int:
    """The same 64-bit number in every process."""
    content = "\0".join(parts).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), "little", signed=True)


@dataclass(frozen=True)
class Words:
    """Text i holds words `offsets[i]:offsets[i + 1]`. Positions count from each text's start."""

    spellings: list[str]
    codes: Ints
    flags: Flags
    starts: Longs
    ends: Longs
    offsets: Longs

    @classmethod
    def from_texts(cls, texts: Sequence[str], analyzer: Analyzer = PAPER) -> "Words":
        located = Located.from_texts(texts)
        typed, flags = located.typed, _flags(located.typed, located.gaps, analyzer.language)
        starts, ends = located.starts, located.ends
        if analyzer.glossary:
            typed, first, last = analyzer.glossed(typed)
            flags, starts, ends = flags[first], starts[first], ends[last]
            flags[1:][first[1:] == first[:-1]] = 0
        spelled = typed.respell(map(spelling, typed.words))
        return cls(spelled.words, spelled.codes, flags, starts, ends, typed.offsets)


def _flags(words: Tokens, gaps: Tokens, language: str) -> Flags:
    def of_gaps(patterns: dict) -> Flags:
        found = (sum(flag for flag in patterns if patterns[flag].search(gap)) for gap in gaps.words)
        return np.fromiter(found, np.uint16)[gaps.codes]

    own = np.fromiter((_typed(word) for word in words.words), np.uint16)
    own[are_negated(pa.array(words.words, pa.string()), language, question=True)] |= NEGATES
    own, after = own[words.codes], of_gaps(_AFTER)[1:]
    flags = (own | after | of_gaps(_BEFORE)[:-1]) & ~np.uint16(LABEL) | (own & after & LABEL)
    flags[(flags & LABEL > 0) | (flags & (LINE | CAPITAL) == LINE | CAPITAL)] |= OPENS
    flags[flags & (CAPITAL | OPENS) == CAPITAL] |= NAME
    return flags.astype(np.uint16, copy=False)


def _typed(word: str) -> int:
    label = LABEL * (len(word) == 1 and word in "ABCDEFabcdef")
    symbol = SYMBOL * (len(word) == 1 and word.isascii())
    if word[0].isupper():
        return label | symbol | CAPITAL | OPENS * bool(_STARTERS.fullmatch(word))
    return label | symbol | (NUMBER | SYMBOL) * word[0].isdigit()
