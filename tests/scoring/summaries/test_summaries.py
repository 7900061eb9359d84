import sys
import zipfile
from itertools import product
from math import log, sqrt
from statistics import mean

import nltk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ishspark.errors import InputError
from ishspark.scoring.settings import SummarySettings
from ishspark.scoring.summaries import wordnet
from ishspark.scoring.summaries.cohesion import cluster, representatives, similarities
from ishspark.scoring.summaries.graphs import Graph, Vertex, build_graph
from ishspark.scoring.summaries.mead import mead_scores, mead_summary
from ishspark.scoring.summaries.references import Reference, find_references
from ishspark.scoring.summaries.relations import Senses, word_matches
from ishspark.text.tokens import Tokens
from tests.support.scoring import make_prompt

LEXICON = {"car": Senses((1,), (2,)), "auto": Senses((1,), (2,)), "vehicle": Senses((2,))}
WORDS = ["car", "auto", "vehicle", "stop"]


def test_a_sentence_becomes_a_word_order_graph():
    graph = build_graph("The small bulb has not quickly lost its light.")
    assert [(v.kind, *v.words, v.negated) for v in graph.vertices] == [
        ("adjective", "small", False),
        ("noun", "bulb", False),
        ("verb", "has", False),
        ("adverb", "quickly", True),
        ("verb", "lost", False),
        ("noun", "light", False),
    ]
    assert sorted(graph.edges) == [(1, 0), (1, 2), (1, 4), (4, 3), (4, 5)]


def test_wordnet_gives_the_scale():
    wanted = {"cars": 6, "automobile": 5, "ambulance": 4, "bumper": 3, "truck": 2, "sing": 0}
    words = ["car", *wanted, "hot", "cold"]
    matches = word_matches(words, wordnet.read_lexicon(words))
    assert matches[0, 1:-2].tolist() == list(wanted.values())
    assert matches[-1, -2] == 0


def test_wordnet_is_found_in_an_environment_or_nltks_zip_or_asked_for(tmp_path, monkeypatch):
    folder = wordnet.install_wordnet(tmp_path / "env")
    find = wordnet.find_wordnet.__wrapped__
    monkeypatch.setattr(wordnet, "DEBIAN_FOLDER", str(tmp_path / "none"))
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "env"))
    assert find().path == str(folder)

    def download(*_, **__):
        (tmp_path / "corpora").mkdir()
        with zipfile.ZipFile(tmp_path / "corpora" / "wordnet.zip", "w") as archive:
            archive.write(folder / "noun.exc", "wordnet/noun.exc")
        return True

    monkeypatch.setattr(sys, "prefix", str(tmp_path / "bare"))
    monkeypatch.setattr(nltk, "download", lambda *_, **__: False)
    with pytest.raises(InputError, match="wordnet-base"):
        find()
    monkeypatch.setattr(nltk, "download", download)
    with find().join("noun.exc").open() as file:
        assert file.read() == (folder / "noun.exc").read_bytes()


def test_equation_1_by_hand():
    a = Graph([Vertex("noun", ("car",)), Vertex("verb", ("stop",))], [(0, 1)])
    b = Graph([Vertex("noun", ("auto", "red")), Vertex("verb", ("stop",))], [(0, 1)])
    negated = Graph([Vertex("verb", ("stop",), negated=True)], [])
    found = similarities([a, b, negated], LEXICON)
    # car finds auto (5); "auto red" finds car for one of its two words (2.5); stop is 6 each way.
    vertices, edges = (5 + 6 + 2.5 + 6) / 4, ((5 + 6) / 2 + (2.5 + 6) / 2) / 2
    assert found[0].tolist() == [6, (vertices + edges) / 2, 0]
    assert found[2, 2] == 6


@st.composite
def graphs(draw):
    words = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(tuple)
    vertices = draw(st.lists(st.builds(Vertex, st.just("noun"), words, st.booleans()), max_size=3))
    ends = st.sampled_from(range(len(vertices) or 1))
    return Graph(vertices, draw(st.lists(st.tuples(ends, ends), max_size=len(vertices))))


@given(st.lists(graphs(), min_size=1, max_size=4))
def test_similarities_equal_equation_1_written_plainly(found):
    match = dict(
        zip(product(WORDS, WORDS), word_matches(WORDS, LEXICON).ravel().tolist(), strict=True)
    )

    def sem(u, v):
        return (u.negated == v.negated) * mean(max(match[a, b] for b in v.words) for a in u.words)

    def term(ours, theirs, alike):
        sides = (ours, theirs), (theirs, ours)
        return mean([max((alike(x, y) for y in b), default=0) for a, b in sides for x in a] or [0])

    def similarity(a, b):
        edges = [[(g.vertices[i], g.vertices[j]) for i, j in g.edges] for g in (a, b)]
        vertex_term = term(a.vertices, b.vertices, sem)
        edge_term = term(*edges, lambda e, f: mean(map(sem, e, f)))
        return (vertex_term + edge_term) / 2 if any(edges) else vertex_term

    wanted = np.array([[similarity(a, b) for b in found] for a in found])
    assert similarities(found, LEXICON) == pytest.approx(wanted)


@pytest.mark.parametrize(("alpha", "joins"), [(1.5, True), (1.4, False)])
def test_equation_2_by_hand(alpha, joins):
    # 0 and 1 make a cluster of similarity 5. To it, 2 has (4 + 3) / 2, which is 1.5 lower.
    similarity = np.array([[6, 5, 4, 0], [5, 6, 3, 0], [4, 3, 6, 0], [0, 0, 0, 6.0]])
    clusters = cluster(similarity, alpha, cover=2, seed=0)
    assert (clusters == clusters[0]).tolist() == [True, True, joins, False]


def test_representatives_cover_their_cluster():
    chain = np.array([[6, 5, 0, 0], [5, 6, 4, 0], [0, 4, 6, 3], [0, 0, 3, 6.0]])
    assert representatives(chain, cover=3) == [1, 2]


def test_mead_by_hand():
    responses = ["a " * 9, "a " * 5 + "b " * 4, "b c", "a " * 10]
    a, b = 24 / 4 * (1 + log(4 / 3)), 5 / 4 * (1 + log(4 / 2))
    wanted = [0.9 + 1, (5 * a + 4 * b) / (10 * a) + 1 / sqrt(2), 0, 1 + 1 / 2]
    assert mead_scores(Tokens.from_texts(responses)) == pytest.approx(wanted)
    # The last repeats the first. The second's cosine with it is just under .7.
    assert mead_summary(responses, words=100)[0] == [0, 1, 2]
    assert mead_summary(responses, words=1)[0] == [0]


@pytest.mark.parametrize("method", ["graph", "mead", "all"])
def test_references_fall_back_are_sampled_and_ignore_order(method):
    settings = SummarySettings(max_top_scorers=10)
    wrong = make_prompt([("no", "incorrect"), ("", "correct")], samples=["yes"])
    assert find_references(wrong, method, settings, {}) == [Reference("yes")]
    prompt = make_prompt([(f"bulb {n % 7} is lit by cell {n % 5}", "1") for n in range(40)])
    found = find_references(prompt, method, settings, {})
    assert found == find_references(prompt.take(range(39, -1, -1)), method, settings, {})
    sizes = {each.cluster or each.response_id: each.cluster_size or 1 for each in found}
    assert sum(sizes.values()) == 10
