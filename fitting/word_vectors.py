"""General English word vectors: python -m fitting.word_vectors

The words are those used twice in the public banks and TextBlob's list, and WordNet's technical
terms. A common word starts from MiniLM's embedding of it. Every word then moves towards the words
of its WordNet definitions, and of the definitions that use it. Nothing is drawn at random.
The scorer uses them as they are, and the matcher's training starts from them.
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
from ishspark.matching.words import unit
from ishspark.models.encoder import Encoder
from ishspark.models.word_vectors import DIMENSIONS, FILE
from ishspark.text.analyzer import Analyzer
from ishspark.text.english import word_counts
from ishspark.text.statistics import count_matrix

ANALYZER = Analyzer(joined=True)
WORDNET = Path("/usr/share/wordnet")
TECHNICAL = {1, 6, 8, 9, 19, 22, 26, 27}
"""WordNet's files of relational adjectives, artifacts, the body, ideas, phenomena, processes,
states and substances."""
DEFINED_BY, USED_IN = 1.5, 2.0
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
    file: int
    names: str
    """Those of one word."""
    definition: str
    """After all its names."""


def synsets() -> Iterator[Synset]:
    for part in ("noun", "verb", "adj", "adv"):
        for line in (WORDNET / f"data.{part}").read_text().splitlines():
            if not line.startswith(" "):
                head, gloss = line.split(" | ", 1)
                fields = head.split()
                names = [n.split("(")[0] for n in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
                yield Synset(
                    int(fields[1]),
                    " ".join(filter(str.isalnum, names)),
                    " ".join([*names, gloss.split('; "')[0]]).replace("_", " "),
                )


def whitened(vectors: np.ndarray, dimensions: int) -> np.ndarray:
    centred = vectors.astype(np.float64) - vectors.mean(axis=0)
    variances, axes = (
        part[..., ::-1][..., :dimensions] for part in np.linalg.eigh(centred.T @ centred)
    )
    axes = axes * np.sign(axes.sum(axis=0))
    return unit(centred @ axes / np.sqrt(variances)).astype(np.float32)


def general_vectors(data: Path, dimensions: int) -> tuple[list[str], np.ndarray]:
    spellings, counts = common_words(data)
    files, names, definitions = zip(*synsets(), strict=True)
    technical = [name for file, name in zip(files, names, strict=True) if file in TECHNICAL]
    rare = {t for t in ANALYZER.terms(ANALYZER.tokens(technical)).words if t.isalpha()}
    terms = [*spellings, *sorted(rare - set(spellings))]
    numbers = {term: number for number, term in enumerate(terms)}

    def matrix(texts: tuple[str, ...]) -> sparse.csr_array:
        tokens = ANALYZER.terms(ANALYZER.tokens(list(texts)))
        known = tokens.renumber(terms, [numbers.get(term, -1) for term in tokens.words])
        return count_matrix(known).sign().astype(np.float32)

    own = whitened(Encoder.load().encode(list(spellings.values())), 300)
    own = np.pad(own, [(0, len(terms) - len(own)), (0, 0)])
    named, used = matrix(names), matrix(definitions)
    weights = np.log(1e5 / (np.array([counts[term] for term in terms]) + 20)).astype(np.float32)
    senses = unit(used @ (own * weights[:, None]))
    defined_by = named.T @ senses / np.maximum(named.sum(axis=0), 1)[:, None]
    used_in = used.T @ senses / (used.sum(axis=0) + 3)[:, None]
    return terms, whitened(own + DEFINED_BY * defined_by + USED_IN * used_in, dimensions)


def packed(terms: list[str]) -> np.ndarray:
    return np.frombuffer(" ".join(terms).encode(), np.uint8)


if __name__ == "__main__":
    terms, vectors = general_vectors(data_folder(), DIMENSIONS)
    np.savez_compressed(FILE, terms=packed(terms), levels=np.rint(LEVELS * vectors).astype(np.int8))
    print(f"{len(terms):,} terms in {FILE}")
