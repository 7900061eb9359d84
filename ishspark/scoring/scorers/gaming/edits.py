"""Signs that a response is a known answer with something changed."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Indel, Levenshtein

from ishspark.scoring.scorers.gaming.known import Known
from ishspark.scoring.scorers.ngrams import places_in
from ishspark.scoring.scorers.texts import Floats, Texts
from ishspark.text import opposites

MOST_WORDS = 300
"""Of a response. That it is longer is a signal in itself."""
MOST_ANSWERS = 40
"""Of each kind of known answer, a response is compared with this many."""
MOST_MOVED = 6
"""Of the words that are out of place, this many are tried in each other's."""
LEAST_ALIKE = 0.5
"""Below this, a response is no edit of another."""
_FIRST_LETTER = 0x60
_NEW_TERM, _NEW_FUNCTION_WORD = "?_"


class _Spelt(NamedTuple):
    """Texts with one letter for each neutral stem, for quick edit distances."""

    letters: NDArray[np.object_]
    sorted_letters: NDArray[np.object_]
    denials: Floats
    reversals: Floats

    def take(self, rows: NDArray[np.int64]) -> "_Spelt":
        letters = self.letters[rows], self.sorted_letters[rows]
        return _Spelt(*letters, self.denials[rows], self.reversals[rows])


class Edits:
    def __init__(self, known: Known) -> None:
        self._known, texts = known, known.texts
        symbols, said = known.neutral(texts)
        self._stems, firsts, places = np.unique(symbols, return_index=True, return_inverse=True)
        self._stems = self._stems[:0xD000]
        letters = [chr(_FIRST_LETTER + place) for place in range(len(self._stems))]
        keyness = known.in_good.of(texts.symbols[firsts]).tolist()
        self._keyness = dict(zip(letters, keyness, strict=False))
        terms = said & texts.is_content & (places < len(letters))
        self._terms = {_NEW_TERM, *(letters[place] for place in set(places[terms].tolist()))}
        credited = set(places[terms & known.is_credited[texts.rows]].tolist())
        self._strange = self._terms.difference(letters[place] for place in credited)
        spelt = self._spell(texts)

        def some(chosen: NDArray[np.bool_]) -> _Spelt:
            """Given texts come last. If there is none of the kind, the question stands in."""
            return spelt.take(
                np.flatnonzero(chosen)[-MOST_ANSWERS:] if chosen.any() else np.array([-1])
            )

        self._good, self._credited = some(known.is_good), some(known.is_credited)
        self._given = some(known.is_given)  # what a candidate may have learnt by heart
        self._has_given = bool(known.is_given.any())
        # Where honest answers seldom come near a known one, a near copy with changes is suspect.
        own = spelt.letters[known.is_good & ~known.is_given][-MOST_ANSWERS // 2 :]
        self._usual_like_given = _alike(own, self._given.letters).max(axis=1) * self._has_given
        nearest_other = np.sort(_alike(own, [*self._good.letters, "!"]), axis=1)[:, -2]
        self._usual_like_good = (nearest_other.sum() + 1.2) / (len(own) + 2)

    def of(self, responses: Texts) -> dict[str, Floats]:
        texts, rows = self._spell(responses), np.arange(len(responses))
        in_order, any_order = (_alike(texts[order], self._good[order]) for order in (0, 1))
        best = (in_order + any_order).argmax(axis=1)
        good, alike = self._good.take(best), in_order[rows, best]
        changed, gain, distance = np.zeros((3, len(rows)))
        for row in np.flatnonzero(any_order[rows, best] >= LEAST_ALIKE).tolist():
            changed[row], gain[row], distance[row] = self._from_good(
                texts.letters[row], good.letters[row]
            )
        flips = abs(texts.denials - good.denials) + abs(texts.reversals - good.reversals)
        credited = _alike(texts.letters, self._credited.letters).max(axis=1)
        return self._against_given(texts) | {
            "changed": alike * changed.clip(max=1.5),
            "any_changed": alike**2 * (changed > 0),
            "swap_gain": alike * gain.clip(max=3) / 2,
            "swap_explains": gain / distance.clip(1),
            "flipped": alike**2 * (flips > 0),
            "flipped_once": alike**2 * (flips % 2),
            "added_denials": alike * (texts.denials - good.denials).clip(0, 2),
            "like_good": alike,
            "like_good_in_any_order": any_order[rows, best],
            "usual_like_good": self._usual_like_good,
            "more_like_credited": credited - alike,
        }

    def _against_given(self, texts: _Spelt) -> dict[str, Floats]:
        in_order, any_order = (
            _alike(texts[order], self._given[order]) * self._has_given for order in (0, 1)
        )
        like, alike, usual = in_order.max(axis=1), any_order.max(axis=1), self._usual_like_given
        changed, moved = np.zeros((2, len(like)))
        for row in np.flatnonzero(alike > LEAST_ALIKE).tolist():
            given = self._given.letters[any_order[row].argmax()]
            changed[row], moved[row] = self._from_given(texts.letters[row], given)
        return {
            "like_given": like,
            "like_given_in_any_order": alike,
            "more_like_given_than_usual": ((like[:, None] > usual).sum(1) + 0.5) / (len(usual) + 1),
            "given_changed": (2 * alike - 1) * changed.clip(max=2),
            "given_moved": (2 * alike - 1) * moved.clip(max=2),
            "given_reordered": alike**2 * (4 * (alike - like)).clip(max=1),
        }

    def _from_given(self, text: str, given: str) -> tuple[int, float]:
        """How many content stems gave way to one that never had credit, and how many moved."""
        mine, its = self._terms.intersection(text), self._terms.intersection(given)
        both = mine & its
        orders = ("".join(filter(both.__contains__, dict.fromkeys(each))) for each in (text, given))
        strange = sum(map(self._strange.__contains__, text))
        return min(strange, len(its - mine)), Indel.distance(*orders) / 2

    def _from_good(self, text: str, good: str) -> tuple[float, int, int]:
        """The weight of replaced words, the edits that one swap saves, and all edits."""
        changed, moved = 0.0, list[int]()
        for kind, start, end, first, last in Levenshtein.opcodes(text, good).as_list():
            if kind == "equal" or start == end:
                continue
            moved += [
                at for at in range(start, end) if text[at] in good and text[at] in self._terms
            ]
            if not self._strange.isdisjoint(text[start:end]):
                lost = [self._keyness.get(stem, 0) for stem in good[first:last] if stem not in text]
                changed += max(lost, default=0) / max(end - start, last - first) ** 0.5
        distance = Levenshtein.distance(text, good)
        swapped = [Levenshtein.distance(each, good) for each in _swaps(text, moved[:MOST_MOVED])]
        return changed, distance - min([distance, *swapped]), distance

    def _spell(self, texts: Texts) -> _Spelt:
        symbols, said = self._known.neutral(texts)
        places, rows = places_in(self._stems, symbols[said]), texts.rows[said]
        new = np.where(texts.is_content[said], ord(_NEW_TERM), ord(_NEW_FUNCTION_WORD))
        letters = np.where(places < 0, new, _FIRST_LETTER + places)
        ends = list(pairwise(rows.searchsorted(np.arange(len(texts) + 1)).tolist()))

        def cut(letters: NDArray[np.int64]) -> NDArray[np.object_]:
            whole = letters.astype("<u2").tobytes().decode("utf-16-le")
            return np.array([whole[start:end][:MOST_WORDS] for start, end in ends], object)

        return _Spelt(
            cut(letters),
            cut(np.sort(rows << 16 | letters)),
            texts.total(texts.among(self._known.negations)),
            texts.total(texts.among(opposites.REVERSING)),
        )


def _alike(texts: Sequence[str] | np.ndarray, others: Sequence[str] | np.ndarray) -> Floats:
    return process.cdist(list(texts), list(others), scorer=Indel.normalized_similarity)


def _swaps(letters: str, places: Sequence[int]) -> Iterator[str]:
    """With two places exchanged, and with two stems exchanged wherever they stand."""
    for a, b in combinations(places, 2):
        if b > a + 1:
            yield letters[:a] + letters[b] + letters[a + 1 : b] + letters[a] + letters[b + 1 :]
        if letters.count(letters[a]) + letters.count(letters[b]) > 2:
            yield letters.translate({ord(letters[a]): letters[b], ord(letters[b]): letters[a]})
