"""How two items are related. The score says whether they are enemies; this names the way."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ishspark.enemies.features import opposed_keys, other_stimulus, own_numbers
from ishspark.matching.agreement import Agreement
from ishspark.matching.parts import Flags
from ishspark.matching.profiles import KEY, STEM
from ishspark.matching.words import Values

A_GIVES_B, B_GIVES_A = 1, 2
SOME, HALF, MOST, NEARLY_ALL = 0.3, 0.5, 0.75, 0.9
"""Shares of a part that the other item matches."""
TEMPLATE_TERMS = 6
"""Fewer terms in common make no template, unless only numbers differ."""
CUE_TERMS = 4
"""A long text may hold all the words of a shorter question by chance."""
NEAR_COPY_SHARE, NEAR_COPY_TERMS = 0.8, 10


class Kind(IntEnum):
    duplicate = 0
    key_conflict = 1
    reworded = 2
    clone = 3
    same_answer = 4
    cue = 5
    overlap = 6
    inverse = 7


CUES = [Kind.cue, Kind.inverse]


class Relations(NamedTuple):
    kind: NDArray[np.int8]
    direction: NDArray[np.int8]
    """For a cue: A_GIVES_B, B_GIVES_A, or their sum."""
    negated: Flags
    """Whether one item is the other with a NOT or an EXCEPT."""
    certain: Flags
    """Copies and plain key conflicts, which need no score."""
    by_definition: Flags
    """What any reviewer sees at once: other key conflicts, negations, twins, near copies, and a
    stem that holds another's whole question with its key."""


def key_similarity(pairs: Agreement) -> Values:
    """Rival options, opposites and different numbers are not alike at all."""
    rivals = (pairs.key_is_wrong | (pairs.alignment.opposed_keys > 0)).any(axis=0) | opposed_keys(
        pairs
    )
    alike = np.sqrt(np.multiply(*pairs.alignment.key)) * ~(rivals | pairs.both_have("numeric"))
    return np.maximum(pairs.same_key, alike)


def relate(pairs: Agreement) -> Relations:
    aligned, keyed, generic = pairs.alignment, pairs.both_have("key"), pairs.both_have("generic")
    differ, telling = keyed & ~pairs.same_key, pairs.both_hold("key")
    stems, keys = np.sqrt(np.multiply(*aligned.stem)), key_similarity(pairs)
    if (encoded := pairs.encoder_cosines) is not None:
        # An encoder's cosine is high for any two texts of one topic, so only its top half counts.
        stems = np.maximum(stems, 2 * encoded[STEM, STEM] - 1)
        keys = np.maximum(keys, (2 * encoded[KEY, KEY] - 1) * ~pairs.key_is_wrong.any(axis=0))
    agree = telling & (keys >= np.where(aligned.key.max(axis=0) >= MOST, SOME, HALF))

    # Where the keys are equal, a capital or an indent has evidently made no other question.
    identical = pairs.same("question") & (pairs.same("exact") | pairs.same_key)
    copies, crossed = identical & pairs.same("options"), pairs.key_is_wrong.all(axis=0)
    duplicate = copies & ~differ
    sure_conflict = differ & copies & (pairs.both_have("options") | ~generic)
    sure_conflict |= identical & crossed & ~generic
    reworded = pairs.same("wording") & pairs.same("symbols") & pairs.same("negated")
    reworded &= pairs.same("media") & ~pairs.same("question") & ~pairs.total("passage").any(axis=0)
    # "Which of these is a metal?" may have another key among other options.
    rivals = pairs.key_is_wrong.any(axis=0) | pairs.both_have("numeric")
    rivals = np.where(pairs.mark("selects").any(axis=0), crossed, rivals)
    conflict = (identical | reworded) & differ & rivals & ~generic

    one_stimulus = pairs.same("media") & (other_stimulus(pairs) < SOME)
    negated = pairs.same("gist") | (aligned.stem.min(axis=0) >= np.where(crossed, HALF, NEARLY_ALL))
    negated &= ~pairs.same("negated") & ~pairs.mark("generic").any(axis=0) & one_stimulus
    twin = _twins(pairs, differ) & ~identical & one_stimulus
    words, shared = pairs.cover("words").min(axis=0), pairs.shared("words")[0]
    # Items on one passage share most of their words, but not their options.
    alone = ~pairs.total("passage").any(axis=0) | (pairs.same("options") & telling)
    near_copy = alone & (words >= NEAR_COPY_SHARE) & (shared >= NEAR_COPY_TERMS)
    by_numbers = pairs.same("template") | ((own_numbers(pairs) > 0).all(axis=0) & (words >= MOST))
    by_words = (words >= MOST) & (shared >= TEMPLATE_TERMS) & (pairs.cover("words") < 1).all(axis=0)
    clone = (by_numbers | (by_words | twin) & ~agree) & ~identical & ~negated
    sums = pairs.same("template") & ~identical & (pairs.both_have("numeric") | ~keyed)

    stated = aligned.answer_in_stem
    gives = (stated >= HALF) & ~agree
    inverse = gives.any(axis=0) & (stated >= SOME).all(axis=0)
    # Without telling keys, only the stems can say that the question is the same.
    one_answer = np.where(telling, agree, ~differ) & pairs.same("negated") & ~generic
    kinds = {
        Kind.key_conflict: sure_conflict | conflict,
        Kind.duplicate: duplicate,
        Kind.clone: clone,
        Kind.reworded: one_answer & (stems >= np.where(keyed, HALF, SOME)),
        Kind.inverse: inverse & ~near_copy & ~negated,
        Kind.cue: gives.any(axis=0) & ~near_copy & ~negated,
        Kind.same_answer: agree & ~negated,
    }
    kind = np.select(list(kinds.values()), list(kinds), Kind.overlap).astype(np.int8)
    gives |= inverse
    direction = (A_GIVES_B * gives[1] + B_GIVES_A * gives[0]) * np.isin(kind, CUES)
    restated = (pairs.cover("answer_in_stem") >= NEARLY_ALL) & (pairs.cover("stem") >= NEARLY_ALL)
    restated = restated.any(axis=0) & (shared >= CUE_TERMS) & (pairs.shared("stem")[0] >= MOST)
    defined = conflict | negated | twin | restated | ((near_copy | sums) & pairs.same("media"))
    return Relations(kind, direction.astype(np.int8), negated, sure_conflict | duplicate, defined)


def _twins(pairs: Agreement, differ: Flags) -> Flags:
    """The same options, such as true and false, under stems with one word changed.

    Where the keys differ or the words are alike, it may be two words for one. Where the keys
    differ, a pair of opposites may come on top.
    """
    shared = pairs.shared("terms")[0]
    own = pairs.total("terms") - shared
    loosely = differ | (pairs.alignment.stem.min(axis=0) >= MOST)
    most = 2 + loosely + differ * pairs.alignment.opposed_stems.any(axis=0)
    slight = (own.sum(axis=0) <= most) & (own.max(axis=0) <= 1 + loosely) & (shared >= 3 - differ)
    slight &= ~pairs.both_have("generic")
    in_symbols_only = pairs.same("question")
    return pairs.both_have("options") & pairs.same("options") & (slight | in_symbols_only)
