"""Train the matcher's word vectors and weights: python -m fitting.matcher

They start from the general vectors, and from each term's rarity in items of many subjects. Three
tasks then take turns, each against the rest of its batch:

- two items on one fact should be near each other, and near the fact (OpenBookQA and QASC);
- a word should be near its definition (WordNet);
- items of all subjects should have the neighbours that the adapted encoder gives them.

Run `fitting.adapter` first, and `fitting.enemies` afterwards.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import nn
from torch.nn.functional import cross_entropy, embedding_bag, normalize

from benchmarks.measure import data_folder
from fitting import corpus, word_vectors
from fitting.adapter import contrast, whole
from ishspark.matching.matcher import Matcher
from ishspark.matching.words import DIMENSIONS, FILE, FRAME_WEIGHT, spelling_vectors, unit
from ishspark.text.english import stem_counts
from ishspark.text.negation import negations
from ishspark.text.opposites import OPPOSED_PREFIXES, SIDES
from ishspark.text.statistics import count_matrix
from ishspark.text.versions import DEFAULT_ENCODER

ANALYZER = Matcher().analyzer
ROUNDS, BATCH, SHARPNESS, DROPOUT = 200, 256, 15, 0.1
LEAST_USES = 5
"""Of a term that has no general vector, such as a number, for it to be trained."""
LEVELS = 44
"""A unit vector is multiplied by this and rounded, which leaves about four bits a dimension."""
_FRAME = """
    following statement statements correct incorrect true untrue false best likely unlikely most
    least except all choose select answer option choice question regarding among
"""
"""Words of item writing. With the negations, they say how an item asks, and not about what."""
SHORTEST_ROOT = 3


class Words(nn.Module):
    """A shared map and a shared rule for weights carry what is learnt over to unseen terms."""

    def __init__(self, vectors: np.ndarray, rarity: np.ndarray) -> None:
        super().__init__()
        self.start, self.rarity = torch.tensor(vectors), torch.tensor(rarity)
        self.vectors = nn.Embedding.from_pretrained(self.start.clone(), False, sparse=True)
        self.own = nn.Embedding.from_pretrained(torch.zeros(len(rarity), 1), False, sparse=True)
        self.map = nn.Parameter(torch.eye(DIMENSIONS))
        self.rule = nn.Sequential(nn.Linear(DIMENSIONS + 1, 32), nn.ReLU(), nn.Linear(32, 1))
        nn.init.zeros_(self.rule[2].weight)

    def weighted(self, terms: torch.Tensor) -> torch.Tensor:
        rarity = self.rarity[terms, None]
        rule = self.rule(torch.hstack([4 * self.start[terms], rarity / 3 - 2]))
        return self.vectors(terms) * rarity * torch.exp(self.own(terms) + rule)

    def forward(self, *texts: sparse.csr_array) -> tuple[torch.Tensor, ...]:
        held = sparse.vstack(texts, "csr")
        terms, places = map(torch.tensor, np.unique(held.indices, return_inverse=True))
        kept = (torch.rand(len(places)) > DROPOUT).float()
        starts = torch.tensor(held.indptr[:-1]).long()
        weighted = self.weighted(terms.long())
        sums = embedding_bag(places, weighted, starts, mode="sum", per_sample_weights=kept)
        return normalize(sums @ self.map).split([each.shape[0] for each in texts])


def train(data: Path) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    facts, banks = corpus.fact_items(data), corpus.bank_items(data)
    items = pd.concat([facts.assign(bank="facts", sampled=True), banks], ignore_index=True)
    terms, vectors = _start(data, items.asked + " " + items.answer + " " + items.wrong)
    numbers = {term: number for number, term in enumerate(terms)}

    def matrix(texts: Iterable[str]) -> sparse.csr_array:
        tokens = ANALYZER.terms(ANALYZER.tokens(list(texts)))
        known = tokens.renumber(terms, [numbers.get(term, -1) for term in tokens.words])
        return count_matrix(known).sign()

    stems, keys, stated = matrix(items.asked), matrix(items.answer), matrix(facts.fact)
    _, names, definitions = zip(*word_vectors.synsets(), strict=True)
    named, defined = matrix(names), matrix(definitions)
    defined = defined > named
    words = Words(vectors, _rarity(terms, (stems + keys + matrix(items.wrong)).sign(), items.bank))
    teacher, read = Matcher.load(encoder=DEFAULT_ENCODER).adapted, items[items.sampled]
    taught = torch.tensor(np.array([*map(teacher.stem_and_key, read.asked, read.answer)]))
    subjects = read.bank.replace({"medxpertqa": "medqa", "aqua": "mmlu"}).to_numpy()

    def on_one_fact() -> torch.Tensor:
        a, b = corpus.enemies(facts.group, BATCH, rng)
        *parts, fact = words(stems[a], keys[a], stems[b], keys[b], stated[a])
        first, second = whole(*parts[:2]), whole(*parts[2:])
        return contrast(first, second, SHARPNESS) + contrast(first, fact, SHARPNESS)

    def as_defined() -> torch.Tensor:
        rows = rng.choice(np.flatnonzero(np.diff(named.indptr)), BATCH, replace=False)
        return contrast(*words(named[rows], defined[rows]), SHARPNESS)

    def as_taught() -> torch.Tensor:
        drawn = rng.choice(np.flatnonzero(subjects == rng.choice(subjects)), BATCH, replace=False)
        rows, itself = read.index[drawn], 1e4 * torch.eye(BATCH)
        ours, theirs = whole(*words(stems[rows], keys[rows])), whole(*taught[drawn].unbind(1))
        logits, wanted = (SHARPNESS * each @ each.T - itself for each in (ours, theirs))
        return 4 * cross_entropy(logits, wanted.softmax(1))

    by_term = [(words.vectors.weight, 0.007), (words.own.weight, 0.02)]
    optimizers = [
        torch.optim.Adagrad([{"params": [p], "lr": r} for p, r in by_term], 1, 0, 0, 1e-7),
        torch.optim.Adam(
            [{"params": [words.map], "lr": 3e-4}, {"params": words.rule.parameters()}]
        ),
    ]
    for task in [on_one_fact, as_taught, as_taught, as_defined, as_taught] * ROUNDS:
        words.zero_grad()
        task().backward()
        for optimizer in optimizers:
            optimizer.step()
    with torch.no_grad():
        return _saved(terms, (words.weighted(torch.arange(len(terms))) @ words.map).numpy())


def _start(data: Path, texts: pd.Series) -> tuple[list[str], np.ndarray]:
    terms, vectors = word_vectors.general_vectors(data, DIMENSIONS)
    tokens = ANALYZER.terms(ANALYZER.tokens(list(texts)))
    uses = np.bincount(count_matrix(tokens).indices)
    added = sorted(
        {t for t, n in zip(tokens.words, uses, strict=True) if n >= LEAST_USES} - {*terms}
    )
    return terms + added, np.vstack([vectors, spelling_vectors(added)])


def _rarity(terms: list[str], held: sparse.csr_array, banks: pd.Series) -> np.ndarray:
    """IDF, where each bank counts alike, and general English as two of them."""
    english = stem_counts(ANALYZER)
    general = np.minimum(10 * np.array([english[term] for term in terms]) / english.total(), 0.5)
    subjects = banks.replace({"medxpertqa": "medqa", "aqua": "mmlu"})
    rates = [held[rows].mean(axis=0) for rows in subjects.groupby(subjects).indices.values()]
    return -np.log(np.mean([*rates, general, general], axis=0) + 1e-4).astype(np.float32)


def _saved(terms: list[str], weighted: np.ndarray) -> dict[str, np.ndarray]:
    levels = np.rint(LEVELS * unit(weighted)).astype(np.int8)
    lengths = np.linalg.norm(weighted, axis=1)
    weights = (lengths / np.quantile(lengths, 0.75)).clip(0, 1.25)
    frame = np.isin(terms, ANALYZER.stems([*_FRAME.split(), *negations()]))
    weights[frame] = weights[frame].clip(0, FRAME_WEIGHT)
    return {
        "terms": word_vectors.packed(terms),
        "levels": levels,
        "scales": 1 / np.linalg.norm(levels.astype(np.float32), axis=1).clip(1),
        "weights": weights.astype(np.float16),
        "poles": _poles(terms, unit(weighted)),
    }


def _poles(terms: list[str], vectors: np.ndarray) -> np.ndarray:
    """By the listed opposites, then by prefixes. "Inform" is too far from "form" to oppose it."""
    numbers, poles = {term: n for n, term in enumerate(terms)}, np.zeros(len(terms), np.int16)
    opposed = [[[numbers[t] for t in ANALYZER.stems(s) if t in numbers] for s in e] for e in SIDES]
    for prefix, other in OPPOSED_PREFIXES:
        for term, number in numbers.items():
            root = term.removeprefix(prefix)
            if term.startswith(prefix) and len(root) >= SHORTEST_ROOT:
                partner = numbers.get(other + root)
                if partner is not None and vectors[number] @ vectors[partner] > 0.3:
                    opposed.append([[number], [partner]])
    for pole, (ours, theirs) in enumerate(opposed, 1):
        if not poles[ours + theirs].any():
            poles[ours], poles[theirs] = pole, -pole
    return poles


if __name__ == "__main__":
    np.savez_compressed(FILE, **train(data_folder()))
