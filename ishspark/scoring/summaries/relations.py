"""How near two words are in WordNet, on Ramachandran and Gehringer's scale from 0 to 6."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ishspark.text.analyzer import PAPER
from ishspark.text.statistics import count_matrix
from ishspark.text.tokens import Tokens

SAME, SYNONYM, HYPERNYM, MERONYM, SIBLING = 6, 5, 4, 3, 2


class Senses(NamedTuple):
    """A word's synsets, and those one step from any of them, by number."""

    synsets: tuple[int, ...] = ()
    hypernyms: tuple[int, ...] = ()
    holonyms: tuple[int, ...] = ()
    antonyms: tuple[int, ...] = ()


Lexicon = Mapping[str, Senses]
"""The part of WordNet that a job's words need."""


def word_matches(words: Sequence[str], lexicon: Lexicon) -> NDArray[np.uint8]:
    """`sem` for every two words."""
    senses = [lexicon.get(word, Senses()) for word in words]
    members = count_matrix(Tokens.from_lists(list(map(str, s)) for sense in senses for s in sense))
    own, above, wholes, opposite = (members[part::4] for part in range(4))
    matches = np.zeros((len(words), len(words)), np.uint8)
    for first, second, value in [
        (above, above, SIBLING),
        (own, wholes, MERONYM),
        (own, above, HYPERNYM),
        (own, own, SYNONYM),
        (own, opposite, 0),
    ]:
        a, b = (first @ second.T).nonzero()
        matches[a, b] = matches[b, a] = value
    stems = np.unique(PAPER.stems(words), return_inverse=True)[1]
    matches[stems[:, None] == stems] = SAME
    return matches
