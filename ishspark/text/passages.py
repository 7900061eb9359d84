"""Finding a reading passage that was pasted into several stems."""

import re
import string
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence, Sized
from hashlib import blake2b
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

PASSAGE_WORDS = 25
"""Stems must have this many words in common, in whole consecutive sentences."""
RUN, QUESTION = 1, 2

# One set of first characters is found several times as fast as alternatives are.
_SENTENCE_END = re.compile(r"""[.?!…。？！\n](?:(?<=[。？！\n])\s*|["'”’)\]]*\s+)""")
_PUNCTUATION = (string.punctuation + string.whitespace).encode()


def find_passages(stems: Sequence[str], banks: NDArray[np.intp] | None = None) -> NDArray[np.int32]:
    """Each stem's pasted passage as a row of (start, end) in characters; (0, 0) if it has none.

    Sentences are a passage when another stem holds them too and asks another question. So copies
    of one long item have no passage, and the question is never part of one. `banks` numbers
    each stem's bank, if they are of several.
    """
    runs = sentence_runs(stems)
    if banks is not None:
        runs[:, RUN] += banks[runs[:, 0]]
    return shared_spans(runs, len(stems))


def shared_spans(runs: NDArray[np.int64], stems: int) -> NDArray[np.int32]:
    """As `find_passages`, given the `sentence_runs` of so many stems."""
    run, question = runs[:, RUN], runs[:, QUESTION]
    _, first, group = np.unique(run, return_index=True, return_inverse=True)
    shared = runs[np.isin(group, group[question != question[first][group]])]
    return passage_spans(shared, range(stems))


def sentence_runs(stems: Sequence[str]) -> NDArray[np.int64]:
    """What may be a passage, in rows of stem, RUN, QUESTION, start and end.

    The two hashes are the same in every process, so the segments of a bank can compare theirs.
    """
    long = [row for row, stem in enumerate(stems) if len(stem) > 3 * PASSAGE_WORDS]
    return np.fromiter(((row, *run) for row in long for run in _runs(stems[row])), (np.int64, 5))


def passage_spans(shared: NDArray[np.int64], stems: Sized) -> NDArray[np.int32]:
    """As `find_passages`, given the `sentence_runs` that stand with several questions."""
    spans = np.zeros((len(stems), 2), np.int32)
    for row, _, _, start, end in shared.tolist():
        spans[row] = (spans[row, 0] if spans[row, 1] else start), end
    return spans


def split_passage(stem: str, span: Sequence[int] | NDArray[np.int32]) -> tuple[str, str]:
    """The passage at a span from `find_passages`, and the rest of the stem."""
    start, end = span
    return stem[start:end].strip(), (stem[:start] + stem[end:]).strip()


def sentence_spans(text: str) -> list[tuple[int, int]]:
    cuts = [0, *map(re.Match.end, _SENTENCE_END.finditer(text))]
    return list(pairwise(cuts if cuts[-1] == len(text) else [*cuts, len(text)]))


def question_span(stem: str) -> tuple[int, int]:
    """The sentence that asks: the last, unless only an opening sentence is a question."""
    return _question(stem, sentence_spans(stem) or [(0, 0)])


def _question(stem: str, sentences: list[tuple[int, int]]) -> tuple[int, int]:
    def asks(span: tuple[int, int]) -> bool:
        return stem[span[0] : span[1]].rstrip().endswith(("?", "？"))

    if asks(sentences[0]) and not asks(sentences[-1]) and stem.rstrip()[-1:] in '."”!':
        return sentences[0]
    return sentences[-1]


def _runs(stem: str) -> Iterator[tuple[int, int, int, int]]:
    """The shortest long-enough run from and to each sentence: hash, question, start, end."""
    sentences = sentence_spans(stem)
    if len(sentences) < 2:
        return
    asking = _question(stem, sentences)
    sentences.remove(asking)
    texts = [stem[start:end] for start, end in sentences]
    before = [0, *accumulate(map(len, map(str.split, texts)))]
    if before[-1] < PASSAGE_WORDS:
        return
    question, letters = _hash(_letters(stem[slice(*asking)])), list(map(_letters, texts))
    runs = {(first, bisect_left(before, n + PASSAGE_WORDS)) for first, n in enumerate(before)}
    runs |= {(bisect_right(before, n - PASSAGE_WORDS) - 1, stop) for stop, n in enumerate(before)}
    for first, stop in sorted(runs):
        if first >= 0 and stop <= len(sentences):
            run = _hash(b"".join(letters[first:stop]))
            yield run, question, sentences[first][0], sentences[stop - 1][1]


def _hash(letters: bytes) -> int:
    return int.from_bytes(blake2b(letters, digest_size=8).digest(), "little", signed=True)


def _letters(text: str) -> bytes:
    return text.casefold().encode().translate(None, _PUNCTUATION)
