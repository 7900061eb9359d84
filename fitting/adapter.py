"""Fit the default encoder's adapter: python -m fitting.adapter

It learns how much each word piece counts, so that two items on one fact lie nearer each other than
the rest of a batch. A piece starts from its rarity in items of many subjects.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import cross_entropy, normalize

from benchmarks.measure import data_folder
from fitting import corpus
from ishspark.matching.adapter import FILE, Reading, read
from ishspark.matching.profiles import KEY, SHARES
from ishspark.models.encoder import Encoder

PIECES, WIDTH = 30_522, 384
STEPS, BATCH, SHARPNESS = 120, 200, 20


def contrast(first: torch.Tensor, second: torch.Tensor, sharpness: float) -> torch.Tensor:
    """Each row should be nearest to the same row of the other."""
    logits, rows = sharpness * first @ second.T, torch.arange(len(first))
    return cross_entropy(logits, rows) + cross_entropy(logits.T, rows)


def whole(stems: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
    return normalize(stems + SHARES[KEY] * keys)


def fit(data: Path) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    rng, encoder = np.random.default_rng(0), Encoder.load(quantized=True)
    facts, banks = corpus.fact_items(data), corpus.bank_items(data).query("sampled")
    texts = [f"{item.asked} {item.answer}" for item in pd.concat([facts, banks]).itertuples()]
    held = np.concatenate([np.unique(encoder.word_pieces(text)) for text in texts])
    rates = np.bincount(held, minlength=PIECES) / len(texts)
    rarity = torch.tensor(np.log(-np.log(rates.clip(0, 0.8) + 1e-4)), dtype=torch.float32)
    readings = [read(encoder, item.asked, item.answer) for item in facts.itertuples()]
    attention, own = (torch.zeros(size, requires_grad=True) for size in (WIDTH, PIECES))
    power = torch.ones(1, requires_grad=True)

    def pooled(some: list[Reading]) -> torch.Tensor:
        """Stems and keys, by items, by dimensions."""
        pieces, states = (torch.tensor(np.concatenate([r[n] for r in some])) for n in range(2))
        in_key = [np.arange(len(each.pieces)) >= each.key_start for each in some]
        owners = np.concatenate([row + len(some) * flags for row, flags in enumerate(in_key)])
        weights = torch.exp(states @ attention + power * rarity[pieces] + own[pieces])
        sums = torch.zeros(2 * len(some), WIDTH)
        sums = sums.index_add(0, torch.tensor(owners), states * weights[:, None])
        return normalize(sums).view(2, len(some), WIDTH)

    rates_of_learning = [(attention, 0.003), (power, 0.02), (own, 0.005)]
    optimizer = torch.optim.Adam([{"params": [p], "lr": rate} for p, rate in rates_of_learning])
    for _ in range(STEPS):
        rows = corpus.enemies(facts.group, BATCH, rng).ravel()
        optimizer.zero_grad()
        contrast(
            *whole(*pooled([readings[row] for row in rows])).split(BATCH), SHARPNESS
        ).backward()
        optimizer.step()
    with torch.no_grad():
        others = [read(encoder, item.asked, item.answer) for item in banks[::8].itertuples()]
        vectors = pooled(readings[::16] + others).flatten(0, 1)
        centre = vectors[vectors.any(dim=1)].mean(dim=0)
        fitted = {"piece_weights": power * rarity + own, "attention": attention, "centre": centre}
        return {name: values.half().numpy() for name, values in fitted.items()}


if __name__ == "__main__":
    np.savez_compressed(FILE, **fit(data_folder()))
