"""Fit the enemy score that ships with the package: python -m benchmarks.enemy_training

There is one network for words alone, and one for words with an encoder. The seed is fixed.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, minimize
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks import enemy_cases as cases
from benchmarks.enemy_examples import Scene, scenes
from benchmarks.measure import data_folder
from ishspark.enemies import index, model
from ishspark.enemies.analysis import PARTS
from ishspark.enemies.comparison import PreparedBank
from ishspark.enemies.features import Features
from ishspark.enemies.kinds import relate
from ishspark.enemies.meaning import Vectors, baseline_rows, embed, unrelated_cosines
from ishspark.models.encoder import Encoder
from ishspark.text.tokens import Tokens

UNITS, OUTPUT, STEPS, DECAY, RANKING = 16, 1.0, 300, 3.0, 1.0
STRANGERS = 1200
"""Pairs drawn at random in each scene with look-alikes."""
LOWERING = (
    "key_is_wrong",
    "other_stimulus",
    "one_negated",
    "other_question_word",
    "generic_stems",
    "common_key",
)
EITHER_WAY = (
    "_size",
    "keyed",
    "telling_keys",
    "numeric_keys",
    "same_number",
    "negated",
    "other_language",
)
"""Any other feature is a likeness, and more of it never lowers a score."""
CUTS = {"words": 0.3, "encoder": 0.3}
"""The fitted log odds that become a score of 0.5."""


@dataclass(frozen=True)
class Examples:
    features: Features
    pairs: pd.DataFrame
    """With `scene`, and `contest`, which an enemy pair shares with its rivals, or -1."""

    @classmethod
    def concat(cls, parts: list["Examples"]) -> "Examples":
        names = parts[0].features
        features = {n: np.concatenate([part.features[n] for part in parts], -1) for n in names}
        pairs = pd.concat([part.pairs for part in parts], keys=range(len(parts))).reset_index()
        contests = pairs.groupby(["level_0", "id_a"], sort=False).ngroup()
        return cls(features, pairs.assign(contest=contests.where(pairs.contested, -1)))


def examples(every: Iterable[Scene], encoder) -> dict[str, Examples]:
    parts: dict[str, list[Examples]] = {"words": [], "encoder": []}
    for scene in every:
        for network, found in _examples_of(scene, encoder):
            parts[network].append(found)
    return {network: Examples.concat(some) for network, some in parts.items()}


def _examples_of(scene: Scene, encoder) -> Iterator[tuple[str, Examples]]:
    bank = cases.prepare(scene.items)
    if scene.foreign:
        bank = replace(bank, statistics=replace(bank.statistics, language="other"))
    if scene.translated:
        bank = _translated(bank, scene.items.id.isin(scene.queries).to_numpy())
    for network in scene.networks:
        if network == "encoder" and scene.rival_weight:
            bank = _embedded(bank, scene.items.id, encoder)
        pairs = scene.pairs.assign(contested=scene.pairs.enemy & bool(scene.rivals), rival=False)
        if scene.rivals:
            pairs = pd.concat([pairs, _rivals(bank, scene)]).drop_duplicates(["id_a", "id_b"])
        if network == "encoder" and not scene.rival_weight:
            bank = _embedded(bank, [*pairs.id_a, *pairs.id_b], encoder)
        evidence = bank.blocks.evidence(bank.rows(list(pairs.id_a)), bank.rows(list(pairs.id_b)))
        features = evidence.features() | (
            evidence.encoder_features() if network == "encoder" else {}
        )
        # A look-alike with the same key is too often an enemy to count against.
        doubtful = (evidence.key > 0.6) & pairs.rival.to_numpy(bool) & (scene.rival_weight > 0)
        kept = ~relate(evidence).certain & ~doubtful
        features = {name: values[..., kept] for name, values in features.items()}
        yield network, Examples(features, pairs[kept].assign(scene=scene.name))


def _rivals(bank: PreparedBank, scene: Scene) -> pd.DataFrame:
    """The items that the candidate stage finds first, and the nearest by vectors."""
    ids = np.array(bank.texts["id"].take(bank.order).to_pylist(), object)
    profile, searched = bank.blocks.block(0), ~pd.Series(ids).isin(scene.queries).to_numpy()
    queries = bank.rows(list(scene.pairs.id_a.unique()))
    left, terms = profile.take(queries), len(bank.blocks.lexicon)
    postings, ends = index.postings(profile, terms, searched), (0 * queries, 0 * queries + len(ids))
    matches = bank.blocks.scorer(left.holds(terms)).matches
    wanted = index.look_ups(left, matches, np.diff(postings.offsets), 10**6)
    a, b = index.candidates(wanted, postings, *ends, 10.0, 1, scene.rivals)
    vectors, line = profile.embeddings or profile.vectors, np.flatnonzero(searched)
    near = vectors.neighbours(queries, vectors, line, *ends, scene.rivals)
    a, b = np.append(queries[a], near[0]), np.append(b, near[1])
    contested = np.isin(ids[a], scene.pairs.id_a[scene.pairs.enemy])
    found = {"id_a": ids[a], "id_b": ids[b], "contested": contested, "rival": True}
    alike = pd.DataFrame(found).assign(enemy=False, weight=scene.rival_weight)
    drawn = np.random.default_rng(0).choice(
        ids[searched], (2, STRANGERS * bool(scene.rival_weight))
    )
    found = {"id_a": drawn[0], "id_b": drawn[1], "contested": False, "rival": True}
    return pd.concat([alike, pd.DataFrame(found).assign(enemy=False, weight=0.5)])


def _embedded(bank: PreparedBank, ids: Iterable[str], encoder) -> PreparedBank:
    rows = np.unique(bank.order[bank.rows(list(ids))])
    found = embed(bank.texts.take(rows), encoder, bank.analyzer)
    levels = np.zeros((len(bank.texts), *found.levels.shape[1:]), np.int8)
    levels[rows] = found.levels
    unrelated = unrelated_cosines(found.take(baseline_rows(bank.analyzed.marks["question"][rows])))
    if len(rows) < 10:  # one family has no unrelated items to show
        unrelated *= 0
    analyzed = replace(bank.analyzed, embeddings=Vectors.from_levels(levels))
    return replace(
        bank, analyzed=analyzed, statistics=replace(bank.statistics, unrelated=unrelated)
    )


def _translated(bank: PreparedBank, chosen: np.ndarray) -> PreparedBank:
    """The chosen items' words are spelled backwards, and their marks are unlike any other's."""
    terms, marks = bank.analyzed.terms, bank.analyzed.marks.copy()
    foreign = [f"q{term[::-1]}" if term.isalpha() else term for term in terms.words]
    shift = len(foreign) * np.repeat(chosen.repeat(len(PARTS)), terms.lengths)
    both = Tokens(terms.words + foreign, terms.codes + shift, terms.offsets)
    for name in ("question", "options", "key", "template", "frame", "right", "wrong"):
        marks[name][chosen] *= 3
    marks["asks"][chosen] = 0
    return replace(
        bank, analyzed=replace(bank.analyzed, terms=both.respell(both.words), marks=marks)
    )


def fit(given: Examples, cut: float = 0, seed: int = 0) -> dict:
    """Weighted log loss, plus that of picking each enemy among its rivals, plus weight decay."""
    values, mirror = model.inputs(given.features)
    both = np.hstack([values, values[mirror]])
    mean, spread = both.mean(axis=1), both.std(axis=1).clip(0.15)
    inputs, size = (
        np.vstack([(both - mean[:, None]) / spread[:, None], np.ones_like(both[:1])]),
        len(values) + 1,
    )
    enemy, weight = given.pairs.enemy.to_numpy(bool), given.pairs.weight.to_numpy(float)
    contest = given.pairs.contest.to_numpy() + 1
    stakes = RANKING * np.bincount(contest, weight * enemy) * (np.arange(contest.max() + 1) > 0)
    winner = enemy & (contest > 0)

    # A unit that adds is a way of being enemies; one that takes away is something that is missing.
    output = np.resize([1, 1, 1, -1], UNITS) * OUTPUT
    rising = [
        -1 if name in LOWERING else 0 if name.endswith(EITHER_WAY) else 1
        for name, each in given.features.items()
        for _ in np.atleast_2d(each)
    ]
    signs = np.append(np.outer(np.sign(output), [*rising, 0]), 0)
    decay = DECAY * np.append(np.tile(np.arange(size) < size - 1, UNITS), 0)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        units = np.maximum(flat[:-1].reshape(UNITS, size).astype(np.float32) @ inputs, 0)
        logits = (output.astype(np.float32) @ units).reshape(2, -1).sum(axis=0) + flat[-1:]
        odds = np.exp(logits.clip(-60, 60))
        sums = np.bincount(contest, odds, len(stakes)).clip(1e-30)
        total = weight @ np.logaddexp(0, np.where(enemy, -logits, logits))
        total += stakes @ np.log(sums) - RANKING * (weight * winner) @ logits
        slope = (
            weight * (expit(logits) - enemy - RANKING * winner) + (stakes / sums)[contest] * odds
        )
        twice = np.tile(slope, 2).astype(np.float32)
        inner = output[:, None] * ((twice * (units > 0)) @ inputs.T)
        gradient = np.append(inner, slope.sum()) + 2 * decay * flat
        return total + decay @ flat**2, gradient

    start = np.random.default_rng(seed).normal(0, 0.05, len(signs))
    start = np.where(signs, signs * start.clip(0), start)
    bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    flat = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": STEPS}).x
    hidden = flat[:-1].reshape(UNITS, size)
    weights = hidden[:, :-1] / spread
    rows = iter(weights.T.round(5).tolist())
    return {
        "weights": {
            name: [next(rows) for _ in np.atleast_2d(each)] for name, each in given.features.items()
        },
        "biases": (hidden[:, -1] - weights @ mean).round(5).tolist(),
        "output": output.tolist(),
        "intercept": round(flat[-1] - cut, 5),
    }


class Remembering:
    """An encoder that reads each text once."""

    def __init__(self, encoder: Encoder) -> None:
        self.vector = cache(lambda text: encoder.encode([text])[0])

    def encode(self, texts: list[str]) -> np.ndarray:
        return np.array([self.vector(text) for text in texts])


def save(found: dict[str, Examples]) -> None:
    with threadpool_limits(1):
        fitted = {network: fit(some, CUTS[network]) for network, some in found.items()}
    model.FILE.write_text(json.dumps(fitted).replace("]], ", "]],\n") + "\n")


if __name__ == "__main__":
    save(examples(scenes(data_folder()), Remembering(Encoder.load())))
