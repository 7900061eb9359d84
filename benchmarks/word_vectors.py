"""Build the English word vectors that ship with the package: python -m benchmarks.word_vectors

The words are those used twice in the public banks and TextBlob's list, and WordNet's technical
terms. A common word starts from MiniLM's embedding of it. Every word then moves towards the words
of its WordNet definitions, and of the definitions that use it. Nothing is drawn at random.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

import ishspark
from benchmarks.measure import data_folder
from ishspark.models.encoder import Encoder
from ishspark.models.word_vectors import DIMENSIONS, FILE
from ishspark.text.analyzer import Analyzer
from ishspark.text.english import word_counts
from ishspark.text.statistics import count_matrix
from ishspark.text.tokens import Tokens

ANALYZER = Analyzer(joined=True)
WORDNET = Path("/usr/share/wordnet")
TECHNICAL = {1, 6, 8, 9, 19, 22, 26, 27}
"""WordNet's files of relational adjectives, artifacts, the body, ideas, phenomena, processes,
states and substances."""
DEFINED_BY, USED_IN = 1.5, 2.0
SYNONYMS, LEAST_COSINE = 6, 0.55
LEVELS = 40
"""A unit vector is multiplied by this and rounded, which leaves about four bits a dimension."""


def common_words(data: Path) -> tuple[dict[str, str], Counter[str]]:
    """Each term's usual spelling, and the number of items that hold it."""
    words: Counter[str] = Counter()
    for item in ishspark.read_items(data / "banks").itertuples():
        text = " ".join([item.stem, *item.options]).lower()
        words.update(set(re.findall("[a-z][a-z0-9]+", text)))
    words.update(word for word, count in word_counts().items() if count > 1)
    ranked = sorted(words, key=lambda word: (-words[word], word))
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for word, term in zip(ranked, ANALYZER.stems(ranked), strict=True):
        spellings.setdefault(term, word)
        counts[term] += words[word]
    return {term: spellings[term] for term in sorted(counts) if term and counts[term] > 1}, counts


class Synset(NamedTuple):
    place: str
    file: int
    names: str
    """Those of one word."""
    definition: str
    """After all its names."""
    parents: list[str]
    opposites: list[str]


def synsets() -> Iterator[Synset]:
    for part, letter in {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}.items():
        for line in (WORDNET / f"data.{part}").read_text().splitlines():
            if not line.startswith(" "):
                head, gloss = line.split(" | ", 1)
                fields = head.split()
                names = [n.split("(")[0] for n in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
                yield Synset(
                    f"{fields[0]} {letter}",
                    int(fields[1]),
                    " ".join(filter(str.isalnum, names)),
                    " ".join([*names, gloss.split('; "')[0]]).replace("_", " "),
                    re.findall(r"@i? (\d{8} \w)", head),
                    re.findall(r"! (\d{8} \w)", head),
                )


def irregular_forms() -> list[list[str]]:
    """Such as `began` and `begin`."""
    lines = (WORDNET / "verb.exc").read_text().splitlines()
    lines += (WORDNET / "noun.exc").read_text().splitlines()
    return [ANALYZER.stems(line.split()[:2]) for line in lines]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def whitened(vectors: np.ndarray, dimensions: int) -> np.ndarray:
    centred = vectors.astype(np.float64) - vectors.mean(axis=0)
    variances, axes = (
        part[..., ::-1][..., :dimensions] for part in np.linalg.eigh(centred.T @ centred)
    )
    axes = axes * np.sign(axes.sum(axis=0))
    return unit(centred @ axes / np.sqrt(variances)).astype(np.float32)


def nearest_pairs(vectors: np.ndarray) -> sparse.coo_array:
    """Pairs in which each word is among the other's nearest."""
    rows, columns, values = [], [], []
    for start in range(0, len(vectors), 1000):
        cosines = vectors[start : start + 1000] @ vectors.T
        row, column = np.nonzero(cosines >= LEAST_COSINE)
        order = np.lexsort((-cosines[row, column], row))
        kept = order[np.arange(len(row)) - row.searchsorted(row) <= SYNONYMS]
        rows.append(row[kept] + start)
        columns.append(column[kept])
        values.append(cosines[row[kept], column[kept]])
    ends = np.concatenate(rows), np.concatenate(columns)
    near = sparse.csr_array((np.concatenate(values), ends))
    return sparse.coo_array(sparse.triu(near.minimum(near.T), 1))


def build(data: Path, encoder: Encoder) -> None:
    spellings, counts = common_words(data)
    places, files, names, definitions, parents, opposites = zip(*synsets(), strict=True)
    technical = [name for file, name in zip(files, names, strict=True) if file in TECHNICAL]
    rare = {t for t in ANALYZER.terms(ANALYZER.tokens(technical)).words if t.isalpha()}
    terms = [*spellings, *sorted(rare - set(spellings))]
    numbers = {term: number for number, term in enumerate(terms)}

    def matrix(texts: tuple[str, ...]) -> sparse.csr_array:
        tokens = ANALYZER.terms(ANALYZER.tokens(list(texts)))
        known = tokens.renumber(terms, [numbers.get(term, -1) for term in tokens.words])
        return count_matrix(known).sign().astype(np.float32)

    own = whitened(encoder.encode(list(spellings.values())), 300)
    own = np.pad(own, [(0, len(terms) - len(own)), (0, 0)])
    named, used = matrix(names), matrix(definitions)
    weights = np.log(1e5 / (np.array([counts[term] for term in terms]) + 20)).astype(np.float32)
    senses = unit(used @ (own * weights[:, None]))
    defined_by = named.T @ senses / np.maximum(named.sum(axis=0), 1)[:, None]
    used_in = used.T @ senses / (used.sum(axis=0) + 3)[:, None]
    vectors = whitened(own + DEFINED_BY * defined_by + USED_IN * used_in, DIMENSIONS)
    near = nearest_pairs(vectors)

    # Monday is near Tuesday and hot near cold, but neither is a synonym of the other.
    pointers = count_matrix(
        Tokens.from_lists([*([place] for place in places), *parents, *opposites])
    )
    sense, parent, opposite = (
        (named.T @ pointers[n * len(places) : (n + 1) * len(places)]).tocsr() for n in range(3)
    )

    def share(first: sparse.csr_array, second: sparse.csr_array) -> np.ndarray:
        return (first[near.row] * second[near.col]).sum(axis=1) > 0

    rivals = share(parent, parent) | share(sense, opposite)
    kept = share(sense, sense) | (~rivals & (near.col < len(spellings)))
    percent = np.rint(100 * near.data[kept]).clip(0, 99)
    pairs = dict(zip(zip(near.row[kept], near.col[kept], strict=True), percent, strict=True))
    for forms in irregular_forms():
        if set(forms) <= spellings.keys() and forms[0] != forms[1]:
            pairs[tuple(sorted(map(numbers.get, forms)))] = 100
    np.savez_compressed(
        FILE,
        terms=np.frombuffer(" ".join(terms).encode(), np.uint8),
        levels=np.rint(LEVELS * vectors).astype(np.int8),
        pairs=np.array(list(pairs), np.int32).T,
        percent=np.array(list(pairs.values()), np.uint8),
    )
    print(f"{len(terms):,} terms and {len(pairs):,} pairs of synonyms in {FILE}")


if __name__ == "__main__":
    build(data_folder(), Encoder.load())
