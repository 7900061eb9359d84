"""Signs that a response is a known answer with something changed."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Indel, Levenshtein

from ishspark.scoring.responses.words import Words
from ishspark.scoring.scorers.gaming.known import MOST_WORDS, Known
from ishspark.scoring.scorers.reading import Reading
from ishspark.text import opposites

MOST_MOVED = 8
"""Of the words that are out of place, this many are tried in each other's."""


class _Text(NamedTuple):
    content: Words
    """Its distinct content stems, in order."""
    neutral: Words
    letters: str
    """One for each of `neutral`, for quick edit distances."""
    sorted_letters: str
    denials: int
    reversals: int


class Edits:
    def __init__(self, reading: Reading, known: Known) -> None:
        self._known = known
        stems = sorted(set(chain.from_iterable(map(known.neutral, known.all))))
        self._letters = {stem: chr(0x10000 + number) for number, stem in enumerate(stems)}
        good = sorted({tuple(text[:MOST_WORDS]) for text in known.good + reading.criteria}) or [()]
        self._good = [self._text(list(text)) for text in good]
        self._credited = list(map(self._text, known.credited))
        # What a candidate may have learnt by heart.
        given = [*reading.samples, list(chain.from_iterable(reading.criteria))]
        self._given = list(map(self._text, given))
        # Where honest answers seldom come near a known one, a near copy with changes is suspect.
        own = list(map(self._text, known.top_scorers[:50]))
        self._usual_like_given = _alike(own, self._given).max(axis=1, initial=0)
        nearest_other = np.sort(_alike(own, [*self._good, self._text([])]), axis=1)[:, -2]
        self._usual_like_good = (nearest_other.sum() + 1.2) / (len(own) + 2)

    def of(self, responses: Sequence[Words]) -> Iterator[dict[str, float]]:
        texts = list(map(self._text, responses))
        in_order, any_order = (_alike(texts, self._good, by) for by in (False, True))
        given, given_any_order = (_alike(texts, self._given, by) for by in (False, True))
        credited = _alike(texts, self._credited).max(axis=1, initial=0)
        like_given, usual = given.max(axis=1), self._usual_like_given
        ranks = ((like_given[:, None] > usual).sum(axis=1) + 0.5) / (len(usual) + 1)
        for row, good in enumerate((in_order + any_order).argmax(axis=1)):
            text, nearest = texts[row], given_any_order[row].argmax()
            alike = float(given_any_order[row, nearest])
            changed, moved = self._from_given(text, self._given[nearest])
            yield self._from_good(text, self._good[good], float(in_order[row, good])) | {
                "like_good": in_order[row, good],
                "like_good_in_any_order": any_order[row, good],
                "like_given": like_given[row],
                "like_given_in_any_order": alike,
                "more_like_given_than_usual": ranks[row],
                "given_changed": max(0, 2 * alike - 1) * min(changed, 2),
                "given_moved": max(0, 2 * alike - 1) * min(moved, 2),
                "given_reordered": alike**2 * min(4 * (alike - like_given[row]), 1),
                "usual_like_good": self._usual_like_good,
                "more_like_credited": credited[row] - in_order[row, good],
            }

    def _from_given(self, text: _Text, given: _Text) -> tuple[int, float]:
        """How many content stems gave way to one that never had credit, and how many moved."""
        mine, its = set(text.content), set(given.content)
        orders = ([stem for stem in each.content if stem in mine & its] for each in (text, given))
        strange = sum(stem not in self._known.in_credited for stem in mine)
        return min(strange, len(its - mine)), Indel.distance(*orders) / 2

    def _from_good(self, text: _Text, good: _Text, alike: float) -> dict[str, float]:
        """What turns the nearest good answer into this one."""
        known, content, changed, moved = self._known, set(text.content), [], []
        for kind, start, end, first, last in Levenshtein.opcodes(
            text.letters, good.letters
        ).as_list():
            if kind == "equal":
                continue
            places = [at for at in range(start, end) if text.neutral[at] in content]
            moved += [at for at in places if text.letters[at] in good.letters]
            lost = [stem for stem in good.neutral[first:last] if stem not in text.neutral]
            if lost and any(text.neutral[at] not in known.in_credited for at in places):
                weight = max(known.in_good.get(stem, 0) for stem in lost)
                changed.append(weight / max(end - start, last - first) ** 0.5)
        tried = [text.letters, *_swaps(text.letters, moved[:MOST_MOVED])]
        distances = [Levenshtein.distance(each, good.letters) for each in tried]
        gain = distances[0] - min(distances)
        flips = abs(text.denials - good.denials) + abs(text.reversals - good.reversals)
        return {
            "changed": alike * min(sum(changed), 1.5),
            "any_changed": alike**2 * bool(changed),
            "swap_gain": alike * min(gain, 3) / 2,
            "swap_explains": gain / max(distances[0], 1),
            "flipped": alike**2 * bool(flips),
            "flipped_once": alike**2 * (flips % 2),
            "added_denials": alike * min(max(text.denials - good.denials, 0), 2),
        }

    def _text(self, words: Words) -> _Text:
        known, words = self._known, words[:MOST_WORDS]
        content, neutral = list(dict.fromkeys(known.reader.content(words))), known.neutral(words)
        letters = [self._letters.get(stem, "?") for stem in neutral]
        denials = sum(map(known.negations.__contains__, words))
        reversals = sum(map(opposites.REVERSING.__contains__, words))
        return _Text(
            content, neutral, "".join(letters), "".join(sorted(letters)), denials, reversals
        )


def _alike(
    texts: Sequence[_Text], others: Sequence[_Text], any_order: bool = False
) -> NDArray[np.float32]:
    sides = (
        [t.sorted_letters if any_order else t.letters for t in side] for side in (texts, others)
    )
    return process.cdist(*sides, scorer=Indel.normalized_similarity)


def _swaps(letters: str, places: Sequence[int]) -> Iterator[str]:
    """With two places exchanged, and with two stems exchanged wherever they stand."""
    for a, b in combinations(places, 2):
        if b > a + 1:
            yield letters[:a] + letters[b] + letters[a + 1 : b] + letters[a] + letters[b + 1 :]
    for one, other in combinations(sorted({letters[at] for at in places}), 2):
        yield letters.replace(one, "\0").replace(other, one).replace("\0", other)
