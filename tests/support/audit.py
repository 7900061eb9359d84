"""Small item models and pools, and an audit's figures by brute force."""

import json
import random
import re
import textwrap

import numpy as np
import pandas as pd

from ishspark.job.job import Job
from ishspark.pools.generation import pipeline
from ishspark.pools.generation.reader import parse_models
from ishspark.pools.settings import GenerateSettings
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.text.tokens import item_text
from tests.support import reference

WORDS = [
    first + second for first in ("ka", "lo", "mi", "nu", "ro", "ta") for second in "bdfgkmnprv"
]


def generate(source, **settings):
    """The items of a YAML text, and its first model's counts."""
    models = parse_models(textwrap.dedent(source))
    with Job("generate") as job:
        pipeline.generate(job, models, GenerateSettings(**settings))
        items = job.writer.read("items").drop_columns("order")
        return items.to_pylist(), job.writer.read("models").to_pylist()[0]


def key_text(item):
    return item["options"][ord(item["key"]) - ord("A")]


def random_pool(sizes, seed=0):
    """Models of these sizes: a shared opening, then three slots of words and one of a number."""
    rng, rows = random.Random(seed), []
    for model, size in enumerate(sizes):
        opening = " ".join(rng.sample(WORDS, 3))
        slots = [[" ".join(rng.sample(WORDS, 2)) for _ in range(4)] for _ in range(3)]
        for number in range(size):
            values = dict(zip("ABC", map(rng.choice, slots), strict=True))
            values["N"] = str(rng.randrange(5))
            stem = " ".join([opening, *values.values()])
            rows.append([f"m{model}-{number}", f"m{model}", stem, json.dumps(values)])
    return pd.DataFrame(rows, columns=["id", "model", "stem", "elements"])


def pair_scores(pool, settings=None):
    """Every pair of the pool's rows, in the pool's own space."""
    options = pool["options"] if "options" in pool else [None] * len(pool)
    texts = [
        item_text(s, o if o is None else list(o)) for s, o in zip(pool.stem, options, strict=True)
    ]
    scores = reference.all_scores(texts, settings or SpaceSettings())
    masked = [reference.csi_vector(re.sub(r"\b\d[\d.]*", "0", text)) for text in texts]
    for (a, b), score in scores.items():
        scale = np.sqrt(len(masked[a]) * len(masked[b]))
        score["csi_masked"] = len(masked[a] & masked[b]) / scale if scale else None
    pairs = pd.DataFrame(
        [{"a": a, "b": b, **score} for (a, b), score in scores.items()], dtype=float
    )
    for end in "ab":
        pairs[end] = pairs[end].astype(int)
        pairs[f"model_{end}"] = pool.model.to_numpy()[pairs[end]]
    return pairs


def within(pairs, model):
    return pairs[(pairs.model_a == model) & (pairs.model_b == model)]


def statistics(pairs):
    return {
        f"{measure}_{name}": value
        for measure in ("ish", "csi", "csi_masked")
        for scores in [pairs[measure]]
        for name, value in zip(
            ("min", "max", "mean", "sd"),
            (scores.min(), scores.max(), scores.mean(), scores.std(ddof=0)),
            strict=True,
        )
    }


def table(folder, name):
    return pd.read_parquet(folder / f"{name}.parquet")
