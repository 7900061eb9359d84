"""ISH and CSI as the method states them, in loops that share no code with the fast paths."""

import math
from collections import Counter
from itertools import combinations, pairwise, product

import numpy as np
import Stemmer

from ishspark.text.languages import STOP_WORDS
from ishspark.text.tokens import tokenize


def by_frequency(counts):
    return sorted(counts, key=lambda word: (-counts[word], word))


def ish_vectors(texts, settings):
    """Each text's vector in the space of these same texts."""
    documents = [tokenize(text) for text in texts]
    stop = settings.stopwords
    if isinstance(stop, int):
        stop = by_frequency(Counter(word for words in documents for word in words))[:stop]
    documents = [[word for word in words if word not in stop] for words in documents]
    counts = Counter(word for words in documents for word in words)
    holders = Counter(word for words in documents for word in set(words))
    if settings.sentence_symbols:
        documents = [["<s>", *words, "</s>"] if words else [] for words in documents]
        for symbol in ("<s>", "</s>"):
            counts[symbol] = holders[symbol] = len(texts)
    ranked = by_frequency(counts)
    columns = ranked if settings.dimensions == "all" else ranked[: settings.dimensions]
    column_of = {word: column for column, word in enumerate(columns)}
    rows = {word: np.zeros(len(columns)) for word in ranked}
    for words in documents:
        for i, word in enumerate(words):
            for j in range(max(0, i - settings.window), min(len(words), i + settings.window + 1)):
                if j != i and words[j] in column_of:
                    step = 1 / abs(i - j) if settings.distance_weights else 1
                    rows[word][column_of[words[j]]] += step
    if settings.weighting == "ppmi":
        margin = sum(rows.values())
        with np.errstate(all="ignore"):
            for word, row in rows.items():
                rows[word] = np.fmax(np.log(row * margin.sum() / (row.sum() * margin)), 0)
    vectors = []
    for words in documents:
        weighted = [
            rows[word]
            * (
                words.count(word) / len(words) * math.log(len(texts) / holders[word])
                if settings.tfidf
                else 1
            )
            for word in words
        ]
        bigrams = sum(first * second for first, second in pairwise(weighted))
        vectors.append(sum(weighted, np.zeros(len(columns))) + settings.alpha * bigrams)
    return vectors


def csi_vector(text, counts=False):
    words = [word for word in tokenize(text) if word not in STOP_WORDS]
    stems = Stemmer.Stemmer("porter").stemWords(words)
    return Counter(stems if counts else set(stems))


def all_scores(texts, settings):
    """{(a, b): {"ish": ..., "csi": ...}} for a < b, with None for a zero vector."""
    dense = ish_vectors(texts, settings)
    stems = [csi_vector(text, settings.csi_counts) for text in texts]
    dense_lengths = [np.linalg.norm(vector) for vector in dense]
    stem_lengths = [math.hypot(*vector.values()) for vector in stems]
    scores = {}
    for a, b in combinations(range(len(texts)), 2):
        ish_scale, csi_scale = (
            dense_lengths[a] * dense_lengths[b],
            stem_lengths[a] * stem_lengths[b],
        )
        shared = sum(stems[a][stem] * stems[b][stem] for stem in stems[a].keys() & stems[b].keys())
        scores[a, b] = {
            "ish": dense[a] @ dense[b] / ish_scale if ish_scale else None,
            "csi": shared / csi_scale if csi_scale else None,
        }
    return scores


def select(scores, size, split=None, min_ish=None, min_csi=None, top_k=None, by="csi", all=False):
    if split is not None:
        scores = {pair: scores[pair] for pair in product(range(split), range(split, size))}
    if (min_ish, min_csi, top_k, all) == (None, None, None, False):
        min_csi = 0.7
    kept = set(scores)
    if top_k:
        partners = {item: [] for item in range(size)}
        for (a, b), score in scores.items():
            if score[by] is not None:
                partners[a].append((-round(score[by], 9), b, (a, b)))
                partners[b].append((-round(score[by], 9), a, (a, b)))
        kept = {pair for ranked in partners.values() for *_, pair in sorted(ranked)[:top_k]}
    for index, floor in (("ish", min_ish), ("csi", min_csi)):
        if floor is not None:
            known = {pair for pair in kept if scores[pair][index] is not None}
            kept = {pair for pair in known if scores[pair][index] >= floor - 1e-9}
    return {pair: scores[pair] for pair in kept}


def assert_same_pairs(found, expected):
    """`found` are rows of (a, b, ish, csi)."""
    found = sorted(found, key=lambda row: row[:2])
    assert [row[:2] for row in found] == sorted(expected)
    wanted = [[expected[row[:2]]["ish"], expected[row[:2]]["csi"]] for row in found]
    got = np.array([row[2:] for row in found], float)
    np.testing.assert_allclose(got, np.array(wanted, float), atol=1e-7)
