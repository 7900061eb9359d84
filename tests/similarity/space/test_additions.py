"""The settings that the paper does not have."""

import numpy as np
import pytest

from ishspark import InputError, Space, SpaceSettings, load_space, save_space, score_pairs
from ishspark.similarity.space.vectors import ItemVectors
from ishspark.text.tokens import Tokens
from tests.support.audit import random_pool

TEXTS = random_pool([10, 10, 10]).stem.tolist()


def cells(**settings):
    return Space.from_texts(TEXTS, SpaceSettings(stopwords=0, **settings)).cells.toarray()


def test_stemming_is_counting_the_stems(tmp_path):
    texts = ["dogs chased a dog", "cats chasing dogs", "running cats"]
    stems = ["dog chase a dog", "cat chase dog", "run cat"]
    stemmed = Space.from_texts(texts, SpaceSettings(stemming=True, stopwords=["runs"]))
    plain = Space.from_texts(stems, SpaceSettings(stopwords=["run"]))
    assert stemmed.vocabulary.words == plain.vocabulary.words
    assert (
        stemmed.vocabulary.document_frequency.tolist()
        == plain.vocabulary.document_frequency.tolist()
    )
    assert (stemmed.cells != plain.cells).nnz == 0
    save_space(stemmed, tmp_path)
    assert score_pairs(["cats chased"], ["cat chases"], space=load_space(tmp_path)).ish[0] == 1


def test_function_words_are_the_stop_list_of_csi():
    space = Space.from_texts(["the cat is not here"], SpaceSettings(stopwords="function_words"))
    assert space.vocabulary.words == ["cat", "not"]


def test_unit_words_have_length_one():
    raw = cells()
    np.testing.assert_allclose(cells(unit_words=True), raw / np.linalg.norm(raw, axis=1)[:, None])


@pytest.mark.parametrize("dropped", [0, 1])
def test_svd_keeps_the_strongest_directions(dropped):
    left, strengths, _ = np.linalg.svd(cells(weighting="ppmi"))
    expected = (left * strengths)[:, dropped : dropped + 5]
    found = cells(weighting="ppmi", svd=5, drop_components=dropped)
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-8)


def test_idf_power_weighs_each_word():
    space = Space.from_texts(["a b", "a c", "d c", "e"], SpaceSettings(stopwords=0, alpha=0))
    rooted = space.adjusted(SpaceSettings(idf_power=0.5))
    [vector] = ItemVectors.from_tokens(Tokens.from_texts(["a b"]), rooted).compose(np.array([0]))
    a, b = (space.cells.toarray()[space.vocabulary.rows[word]] for word in "ab")
    np.testing.assert_allclose(vector, (np.log(2) ** 0.5 * a + np.log(4) ** 0.5 * b) / 2)
    assert rooted.fingerprint != space.fingerprint


@pytest.mark.parametrize("settings", [{"drop_components": 1}, {"svd": 10, "dimensions": "all"}])
def test_settings_that_do_not_go_together_are_refused(settings):
    with pytest.raises(InputError, match="needs"):
        SpaceSettings(**settings)
