"""The worked examples of Latifi et al. (2016)."""

import numpy as np
import pytest
from scipy import sparse

from ishspark import Space, SpaceSettings, score_pairs
from ishspark.similarity.space.vectors import ItemVectors
from ishspark.similarity.space.vocabulary import Vocabulary
from ishspark.text.tokens import Tokens


def test_table_1_adds_and_multiplies():
    cells = sparse.csr_array([[2.0, 9, 7, 5, 2, 3], [7, 5, 0, 7, 3, 1]])
    vocabulary = Vocabulary(["gene", "molecules"], np.ones(2, np.int64), 2, [])
    space = Space(SpaceSettings(tfidf=False), vocabulary, cells)
    vectors = ItemVectors.from_tokens(Tokens.from_texts(["Gene molecules"]), space)
    [added], [both] = (vectors.compose(np.array([0]), alpha) for alpha in (0, 1))
    assert added.tolist() == [9, 14, 7, 12, 5, 4]
    assert (both - added).tolist() == [14, 45, 0, 35, 6, 3]


def test_figure_1_weighs_neighbours_by_distance():
    settings = SpaceSettings(window=3, distance_weights=True, stopwords="none")
    space = Space.from_texts(["A dog jump onto a tree."], settings)
    words = space.vocabulary.words
    jump = dict(zip(words, space.cells.toarray()[words.index("jump")], strict=True))
    assert jump == pytest.approx({"a": 1, "dog": 1, "jump": 0, "onto": 1, "tree": 1 / 3})


@pytest.mark.parametrize(("counts", "expected"), [(True, 0.218), (False, 0.289)])
def test_the_csi_example(counts, expected):
    first, second = ["Life DNA hereditary protein DNA"], ["Acid hereditary cell"]
    space = Space.from_texts(first + second, SpaceSettings(csi_counts=counts))
    assert score_pairs(first, second, space=space).csi[0] == pytest.approx(expected, abs=5e-4)
