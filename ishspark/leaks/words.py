"""Texts as runs of words that remember where they stand and how they were typed."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from ishspark.text.analyzer import PAPER, Analyzer
from ishspark.text.located import Located, spelling
from ishspark.text.tokens import Tokens, fold

NAME = 1
"""Capitalised inside a sentence. Rewording keeps names and numbers; another question does not."""
NUMBER = 2
OPENS = 4
"""Begins a sentence."""
LINE = 8
"""Begins a line."""
LABEL = 16
"""Looks like the label of an option, such as `B.` or `(c)`."""
UNKNOWN = 32
"""Neither in the bank nor common English: perhaps a typo."""
AFTER_QUESTION = 128
"""Follows a question mark."""

_SENTENCE_END = regex.compile(r"[.?!:…]\S*\s|[。？！]|\n\s*\n|\t")
_STARTERS = re.compile(
    "What|Which|Who|Why|How|When|Where|According|If|In|For|To|By|From|As|Is|Are|Does|Do|Did|"
    "The|This|These|It|One|An|All"
)
"""With a capital, these begin a sentence even where the one before has no full stop."""
_LAYOUT = regex.compile(r"(?:[^\p{L}\p{N}\p{Sm}%.\-]|[|~]|\.(?!\d)|(?<=\p{L})-(?=\s*\p{Ll}))+")


def squash(text: str) -> str:
    """A text without case, spaces or punctuation, but with its signs: `Rh+` is not `Rh-`."""
    return _LAYOUT.sub("", fold(text), concurrent=False)


def digest(*parts: str) -> int:
    """The same 64-bit number in every process."""
    content = "\0".join(parts).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), "little", signed=True)


@dataclass(frozen=True)
class Words:
    """Text i holds words `offsets[i]:offsets[i + 1]`. Positions count from each text's start."""

    spellings: list[str]
    codes: NDArray[np.int32]
    flags: NDArray[np.uint8]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    offsets: NDArray[np.int64]

    @classmethod
    def from_texts(cls, texts: Sequence[str], analyzer: Analyzer = PAPER) -> "Words":
        located = Located.from_texts(texts)
        typed, flags = located.typed, _flags(located.typed, located.gaps)
        starts, ends = located.starts, located.ends
        if analyzer.glossary:
            typed, first, last = analyzer.glossed(typed)
            flags, starts, ends = flags[first], starts[first], ends[last]
            flags[1:][first[1:] == first[:-1]] = 0
        codes = typed.codes.astype(np.int32, copy=False)
        return cls(list(map(spelling, typed.words)), codes, flags, starts, ends, typed.offsets)


def _flags(words: Tokens, between: Tokens) -> NDArray[np.uint8]:
    typed, codes, gaps = words.words, words.codes, between.words
    capital = np.array([word[0].isupper() for word in typed], bool)[codes]
    number = np.array([word[0].isdigit() for word in typed], bool)[codes]
    letter = np.array([len(word) == 1 and word in "ABCDEFabcdef" for word in typed], bool)[codes]
    before, after = between.codes[:-1], between.codes[1:]
    line = np.array(["\n" in gap for gap in gaps], bool)[before]
    opens = np.array([bool(_SENTENCE_END.search(gap)) for gap in gaps], bool)[before]
    label = letter & np.array([gap.startswith((".", ")", "]", ":")) for gap in gaps], bool)[after]
    starter = np.array([bool(_STARTERS.fullmatch(word)) for word in typed], bool)[codes]
    opens |= label | starter | (line & capital)
    flags = NAME * (capital & ~opens) + NUMBER * number + OPENS * opens + LINE * line
    asked = np.array(["?" in gap for gap in gaps], bool)[before]
    return (flags + LABEL * label + AFTER_QUESTION * asked).astype(np.uint8)
