"""Copies and large families, for which one item stands in the search."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ishspark.enemies.bank import Bank, Identities, same_text
from ishspark.enemies.kinds import CUES, NEAR_COPY_TERMS
from ishspark.enemies.scope import Pairs
from ishspark.enemies.scoring import Scored
from ishspark.enemies.settings import EnemySettings
from ishspark.engine.base import Engine
from ishspark.matching.hashes import mixed
from ishspark.matching.profiles import stretches
from ishspark.matching.vectors import Rows

ROUNDS = 3
"""An item is tried with this many centres at most."""


@dataclass(frozen=True)
class Copies:
    first: Rows
    """For each row, the first of its side and group with the same text and key."""
    centre: Rows
    """For each row, the centre of its large family, or -1."""

    @classmethod
    def of(
        cls,
        engine: Engine,
        bank: Bank,
        identities: Identities,
        groups: Rows,
        split: int | None,
        settings: EnemySettings,
    ) -> "Copies":
        rows = np.arange(len(groups), dtype=np.int32)
        first = first_alike(same_text(identities), 2 * groups + (rows >= (split or 0)))
        if split is not None or settings.lists_every_pair:
            return cls(first, np.full(len(rows), -1, np.int32))
        centre = _centres(engine, bank, identities, groups, first, settings)
        is_large = np.bincount(centre)[centre] > settings.max_candidates
        centre = np.where(is_large, centre, -1).astype(np.int32)
        return cls(np.where(is_large, rows, first), centre)

    @property
    def searched(self) -> NDArray[np.bool_]:
        rows = np.arange(len(self.first))
        return (self.first == rows) & ((self.centre < 0) | (self.centre == rows))

    def spokes(self) -> Pairs:
        """Each centre with each other member of its family."""
        members = np.flatnonzero((self.centre >= 0) & ~self.searched).astype(np.int32)
        return self.centre[members], members

    def neighbours(self, count: int) -> Pairs:
        """Each member of a large family with the `count` that follow it, round in a ring."""
        members = np.flatnonzero(self.centre >= 0).astype(np.int32)
        members = members[self.centre[members].argsort(kind="stable")]
        line = self.centre[members]
        low, high = line.searchsorted(line)[:, None], line.searchsorted(line, "right")[:, None]
        ahead = np.arange(len(members))[:, None] + np.arange(1, count + 1)
        a, b = members.repeat(count), members[low + (ahead - low) % (high - low)].ravel()
        return a[a != b], b[a != b]

    def count(self, pairs: Scored) -> int:
        """How many pairs `spread` will give."""
        sizes = np.bincount(self.first)
        a, b = sizes[pairs["a"]], sizes[pairs["b"]]
        return int(np.where(pairs["a"] == pairs["b"], a * (a - 1) // 2, a * b).sum())

    def spread(self, pairs: Scored) -> Scored:
        """Pairs of searched rows, as the pairs of all their copies."""
        line, sizes = self.first.argsort(kind="stable"), np.bincount(self.first)
        starts = sizes.cumsum() - sizes
        is_own = pairs["a"] == pairs["b"]
        for end in "ab":
            counts = sizes[pairs[end]]
            rows = line[stretches(starts[pairs[end]], counts)]
            pairs, is_own = pairs.repeat(counts), is_own.repeat(counts)
            pairs[end] = rows
        return pairs[~is_own | (pairs["a"] < pairs["b"])]


def first_alike(hashes: NDArray[np.integer], groups: NDArray[np.integer]) -> Rows:
    """For each row, the first with its hash and group."""
    keys = hashes.astype(np.uint64) + mixed(groups.astype(np.uint64))
    _, first, number = np.unique(keys, return_index=True, return_inverse=True)
    return first[number].astype(np.int32)


def _centres(
    engine: Engine,
    bank: Bank,
    identities: Identities,
    groups: Rows,
    first: Rows,
    settings: EnemySettings,
) -> Rows:
    """For each row, the most typical item that it is a near copy of, or itself.

    Only items that share a gist or a band with very many are tried, each with a few centres.
    """
    rows, crowds = np.arange(len(first), dtype=np.int32), []
    typical = np.zeros(len(first), np.int64)
    for sketch in (identities["gist"], *identities["bands"].T):
        bucket = first_alike(sketch, groups)
        sizes = np.bincount(bucket)[bucket]
        crowded = np.flatnonzero((sizes > settings.max_candidates / 2) & (first == rows))
        crowds.append((crowded, bucket[crowded]))
        typical[crowded] += sizes[crowded]
    # The fewer words a centre has of its own, the more of its family are near copies of it.
    by_rank = np.argsort(-typical / identities["words"].clip(NEAR_COPY_TERMS), kind="stable")
    by_rank = by_rank.astype(np.int32)
    rank, centre = by_rank.argsort(), rows.copy()
    offers = []
    for crowded, bucket in crowds:
        best = np.full(len(first), len(first))
        np.minimum.at(best, bucket, rank[crowded])
        offers.append((crowded << 32 | best[bucket])[best[bucket] != rank[crowded]])
    codes = np.unique(np.concatenate(offers))
    members, offered = (codes >> 32).astype(np.int32), by_rank[codes & 0xFFFFFFFF]
    turn = np.arange(len(members)) - members.searchsorted(members)
    for round_ in range(ROUNDS):
        tried = np.flatnonzero((turn == round_) & (centre[members] == members))
        tried = tried[offered[tried].argsort(kind="stable")]
        pairs = bank.score(offered[tried], members[tried], engine)
        pairs = pairs[(pairs["score"] >= settings.enemy_cut) & ~np.isin(pairs["kind"], CUES)]
        centre[pairs["b"]] = pairs["a"]
    while (centre[centre] != centre).any():
        centre = centre[centre]
    return centre[first]
