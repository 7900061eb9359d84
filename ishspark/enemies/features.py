"""What the judge weighs of two items' agreement."""

from typing import Any

import numpy as np

from ishspark.matching.agreement import Agreement
from ishspark.matching.parts import Flags
from ishspark.matching.profiles import DISTRACTORS, KEY, STEM
from ishspark.matching.words import Values

Features = dict[str, Any]
"""One value for each pair, or two rows of them: as seen from item a, and from item b."""


def features(pairs: Agreement) -> Features:
    aligned, numeric, cosines = pairs.alignment, pairs.mark("numeric"), pairs.cosines
    # Many questions have the answer 4, and many stems hold a 4.
    comparable = ~(numeric.any(axis=0) | opposed_keys(pairs))
    stem, key = cosines[STEM, STEM], cosines[KEY, KEY] * comparable
    found: Features = {
        "stem": stem,
        "key": key,
        "stem_and_key": _both(stem, key),
        "key_in_stem": cosines[[KEY, STEM], [STEM, KEY]] * ~numeric,
        "distractors": cosines[DISTRACTORS, DISTRACTORS] * ~numeric.any(axis=0),
        "key_in_distractors": cosines[[KEY, DISTRACTORS], [DISTRACTORS, KEY]] * ~numeric,
        "stem_in_distractors": cosines[[STEM, DISTRACTORS], [DISTRACTORS, STEM]],
        "nearness": pairs.nearness,
        "told_matched": aligned.told,
        "stem_matched": aligned.stem,
        "key_matched": aligned.key * comparable,
        "key_stated": aligned.answer_in_stem * ~numeric,
        "stated_in_context": _both(aligned.answer_in_stem * ~numeric, pairs.cover("stem")),
        "weightiest_missed": aligned.missed,
        "distractors_shared": pairs.similarity("distractors"),
        "key_amount": np.log1p(pairs.shared("key")[0]) * comparable,
        "stated_amount": np.log1p(pairs.shared("answer_in_stem")),
        "stem_amount": np.log1p(pairs.shared("stem")[0]),
        "rare_amount": np.log1p(pairs.shared("rare")[0]),
        "words_shared": pairs.cover("words"),
        "words_unshared": np.log1p(pairs.total("words") - pairs.shared("words")),
        "words": np.log1p(pairs.total("words")),
        "numbers_unshared": np.log1p(own_numbers(pairs)),
        # Two questions on one film or one person mostly ask different things.
        "names": np.sqrt(pairs.mark("names").clip(0, 0.25)),
        "key_size": np.log1p(pairs.total("key")),
        "other_language": ~pairs.both_have("english"),
        "several_keys": pairs.mark("several"),
        "keyed": pairs.both_have("key"),
        "stem_size": np.log1p(pairs.total("stem")),
        "numeric_keys": numeric.all(axis=0),
        "same_key": pairs.same_key & pairs.both_hold("key"),
        "key_is_wrong": pairs.key_is_wrong,
        "one_negated": ~pairs.same("negated"),
        "other_stimulus": other_stimulus(pairs),
    }
    if (encoded := pairs.encoder_cosines) is None:
        return found
    key, key_in_stem = encoded[KEY, KEY] * comparable, encoded[[KEY, STEM], [STEM, KEY]] * ~numeric
    return found | {
        "encoder_stem": encoded[STEM, STEM],
        "encoder_key": key,
        "encoder_stem_and_key": _both(encoded[STEM, STEM], key),
        "encoder_key_in_stem": key_in_stem,
    }


def opposed_keys(pairs: Agreement) -> Flags:
    """Opposites, and different formulas, however many words they share."""
    differ = pairs.alignment.opposed_keys.all(axis=0) | pairs.mark("formula").any(axis=0)
    return differ & ~pairs.same_key


def own_numbers(pairs: Agreement) -> Values:
    """How many each stem has that the other lacks."""
    held, shared = (count("terms") - count("words") for count in (pairs.total, pairs.shared))
    return held - shared


def other_stimulus(pairs: Agreement) -> Values:
    """From 0 to 1, how far each item has a passage or a picture of its own."""
    passage = pairs.both_hold("passage") * (1 - pairs.similarity("passage"))
    return np.maximum(passage, pairs.both_have("media") & ~pairs.same("media"))


def _both(first: Values, second: Values) -> Values:
    return np.sqrt(first.clip(0) * second.clip(0))
