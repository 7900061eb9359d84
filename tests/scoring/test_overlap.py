from math import sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ishspark.scoring.lexical.ngrams import GramSets, symbols_of
from ishspark.scoring.lexical.overlap import overlap_measures, overlap_tokens, paper_features
from ishspark.scoring.summaries.references import Reference
from ishspark.text.tokens import Tokens
from tests.support.scoring import make_prompt

texts = st.lists(st.sampled_from("abcd"), max_size=12)


def plain_runs(a, b):
    a, b, runs = list(a), list(b), []
    for size in range(min(len(a), len(b)), 0, -1):
        for i in range(len(a) - size + 1):
            for j in range(len(b) - size + 1):
                if a[i : i + size] == b[j : j + size]:
                    a[i : i + size], b[j : j + size] = [1] * size, [2] * size
                    runs.append(size)
    return runs


@given(texts, texts)
def test_measures_equal_the_plain_rule(a, b):
    runs, n, m = plain_runs(a, b), len(a), len(b)
    total, squares = sum(runs), sum(run**2 for run in runs)
    wanted = (
        [total, 2 * total / (n + m), squares / (n * m), total / sqrt(n * m)] if runs else [0] * 4
    )
    assert overlap_measures(Tokens.from_lists([a]), Tokens.from_lists([b]))[0, 0] == pytest.approx(
        wanted
    )


def test_tokens_are_the_baselines():
    assert overlap_tokens("It's 1.5 -- 'a' 3-way!") == ["it's", "1", "5", "a", "3-way"]


def test_a_response_is_not_its_own_reference_and_falls_back_to_samples():
    prompt = make_prompt([("a b c", "1")] * 2, samples=["a x"])
    found = paper_features(prompt, [Reference("a b c", "0")], prompt.responses, prompt.ids)
    assert found[:, 0].tolist() == [1, 3]


@given(st.lists(texts, min_size=1, max_size=40), st.lists(texts, min_size=1, max_size=5))
def test_shared_grams_equal_set_intersections(known, new):
    def runs(text):
        return {tuple(text[i : i + n]) for n in (1, 3) for i in range(len(text) - n + 1)}

    def pairs(text):
        return {(a, b) for i, a in enumerate(text) for b in text[i + 1 : i + 3]}

    sides = [
        (symbols_of(word for text in side for word in text), np.array(list(map(len, side))))
        for side in (new, known)
    ]
    for plain, sizes, reach in [(runs, [1, 3], 1), (pairs, [2], 2)]:
        ours, theirs = (GramSets.of(*side, sizes, reach) for side in sides)
        wanted = [[len(plain(a) & plain(b)) for b in known] for a in new]
        assert ours.shared(theirs).tolist() == wanted
