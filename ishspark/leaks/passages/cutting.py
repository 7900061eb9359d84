"""The runs of a source's words that could each give away one item. They overlap."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from ishspark.leaks.haystack import Haystack
from ishspark.leaks.places import Places
from ishspark.leaks.words import LABEL, LINE, NUMBER, OPENS, PARAGRAPH, Ints

SHORTEST, LONGEST, PAGE = 3, 120, 600
"""In words. A longer paragraph is also read in parts. A longer text is not read as a whole."""
JOINED_MESSAGES = 4
WIDEST_LINE = 130
"""In characters. Text with longer lines was not wrapped."""

Span = tuple[int, int]


def cut_passages(haystack: Haystack, places: Sequence[Places]) -> Ints:
    """Rows of text, first word and end, in order."""
    words, found = haystack.words, set[tuple[int, int, int]]()
    cutter = _Cutter(haystack)
    for text, (first, last) in enumerate(pairwise(words.offsets.tolist())):
        marks, spans = places[text].piece["marks"], list[Span]()
        if marks and marks[0]["message"]:
            edges = [
                *(first + words.starts[first:last].searchsorted(places[text].starts)).tolist(),
                last,
            ]
            turns = [mark["turn"] for mark in marks]
            for _, turn in groupby(range(len(marks)), turns.__getitem__):
                own = list(turn)
                for number in own:
                    spans += cutter.post(edges[number], edges[number + 1])
                    earlier = edges[max(own[0], number + 1 - JOINED_MESSAGES) : number]
                    end = edges[number + 1]
                    spans += [(start, end) for start in earlier if end - start <= LONGEST]
        else:
            spans += cutter.post(first, last)
        found.update((text, start, end) for start, end in spans if SHORTEST <= end - start <= PAGE)
    return np.array(sorted(found), np.int32).reshape(-1, 3)


class _Cutter:
    def __init__(self, haystack: Haystack) -> None:
        self.words, flags = haystack.words, haystack.words.flags
        self.paragraphs, self.lines, self.sentences = (
            np.flatnonzero(flags & flag).tolist() for flag in (PARAGRAPH, LINE, OPENS)
        )
        self.telling = np.flatnonzero(np.diff(haystack.voice.sums["tells"])).tolist()

    def post(self, first: int, last: int) -> Iterator[Span]:
        """The whole, its paragraphs, and their lines."""
        yield first, last
        wrapped = self._wrapped(_parts(self.lines, first, last))
        for paragraph in _parts(self.paragraphs, first, last):
            if paragraph[1] - paragraph[0] <= LONGEST:
                yield paragraph
            starts = [start for start, _ in _parts(self.lines, *paragraph) if start not in wrapped]
            for line in _parts(starts, *paragraph):
                yield from self._line(*line)

    def _line(self, first: int, last: int) -> Iterator[Span]:
        """In even parts that end with a sentence; and each sentence that tells of a question."""
        if last - first <= LONGEST // 3:
            yield first, last
            return
        parts = -((first - last) // LONGEST)
        cuts = [first + (last - first) * part // parts for part in range(parts + 1)]
        sentences = [start for start, _ in _parts(self.sentences, first, last)] + [last]
        ends = [sentences[bisect_left(sentences, cut)] for cut in cuts]
        yield from pairwise(
            end if end - cut < LONGEST // 2 else cut for end, cut in zip(ends, cuts, strict=True)
        )
        for place in self.telling[
            bisect_left(self.telling, first) : bisect_left(self.telling, last)
        ]:
            at = bisect_right(sentences, place)
            yield from ((sentences[at - 1], end) for end in sentences[at : at + 2])

    def _wrapped(self, lines: list[Span]) -> set[int]:
        """The starts of lines that go on from a full one, if many are nearly the longest."""
        if len(lines) < 4:
            return set()
        first, last = np.array(lines).T
        widths = self.words.ends[last - 1] - self.words.starts[first]
        usual, widest = np.sort(widths)[[9 * len(widths) // 10, 98 * len(widths) // 100]]
        if usual > WIDEST_LINE or widest > 1.12 * usual or (widths > 0.85 * usual).mean() < 0.3:
            return set()
        is_entry = self.words.flags[first[1:]] & (LABEL | NUMBER) > 0
        return set(first[1:][(widths[:-1] >= max(0.75 * usual, 25)) & ~is_entry].tolist())


def _parts(starts: list[int], first: int, last: int) -> list[Span]:
    inner = starts[bisect_right(starts, first) : bisect_left(starts, last)]
    return list(pairwise([first, *inner, last]))
