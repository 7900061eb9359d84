"""The log odds that a run of a source's words gives an item away, before its source is known."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa

from ishspark.leaks.bank.shards import right_answers
from ishspark.leaks.copies.rivals import describe_rivals
from ishspark.leaks.fitted import copy_odds, weighted_sum
from ishspark.leaks.voice import STATES, TELLS
from ishspark.matching.matcher import Matcher

Features = dict[str, np.ndarray]

REWORDING_ODDS = -7.0, 4.0
"""Between these, an alignment without options may be a rewording, and is judged by its meaning."""
UNRIVALLED = 6.0
"""How far an item is taken to be ahead if no other is shortlisted."""
DOUBT = -3.5, 3.0
"""The encoder reads a passage if the odds of its best item are between these."""
ENCODED_ITEMS = 6
KEPT_VECTORS = 50_000


def columns_of(rows: pa.Table) -> Features:
    return {c.name: rows[c.name].to_numpy() for c in rows.schema if pa.types.is_primitive(c.type)}


def judge_alignments(rows: pa.Table) -> Features:
    """The features of alignments that are `in_order`, with their `odds`."""
    of = columns_of(rows) | describe_rivals(rows)
    of = with_copy_odds(of, copy_odds(of))
    return of | {"odds": np.where(of["is_bare"], weighted_sum("rewording", of), of["copy"])}


def with_copy_odds(of: Features, odds: np.ndarray) -> Features:
    is_bare = (of["options_found"] < 0.5) & (odds > REWORDING_ODDS[0]) & (odds < REWORDING_ODDS[1])
    is_copy = (of["word_cover"] > 0.85) & (of["swapped"] < 0.1) & (of["purity"] > 0.85) & (odds > 0)
    # The trees know best whose options follow.
    has_list = (of["printed"] >= 0.5) | (of["tail_lines"] >= 3)
    added = {"copy": odds, "is_copy": is_copy, "is_bare": is_bare & ~is_copy & ~has_list}
    return of | added | {"ahead": np.clip(of["fit_margin"], 0, 10)}


def judge_passages(rows: pa.Table) -> Features:
    """The features of shortlists, with their `odds`."""
    of = columns_of(rows)
    of = with_likeness(of, weighted_sum("likeness", of))
    return of | {"odds": weighted_sum("passage", of)}


def with_likeness(of: Features, likeness: np.ndarray) -> Features:
    """An item with the same right answer is the same question in other words, and no rival."""
    passage, side = of["passage"], np.where(of["keyed"], of["keyed"], of["identity"])
    first = passage.searchsorted(passage)
    best = np.lexsort((-likeness, passage))[first]
    is_rival, second = side != side[best], likeness[best] - UNRIVALLED
    np.maximum.at(second, first[is_rival], likeness[is_rival])
    margin = likeness - np.where(is_rival, likeness[best], second[first])
    is_voiced = of["voice"] != STATES
    return of | {
        "likeness": likeness,
        "ahead": np.sqrt(np.maximum(margin, 0)),
        "behind": np.maximum(-margin, 0),
        "is_voiced": is_voiced,
        "is_task": is_voiced & (of["keyed"] == 0) & (of["asks"] > 0),
        "is_told": (of["voice"] == TELLS) & (of["keyed"] != 0),
        "wordy": is_voiced * of["states"],
    }


def best_of_group(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    best = np.full(group.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, group, values)
    return best[group]


@dataclass(frozen=True)
class SecondReader:
    """A sentence encoder, spent only on what is in doubt."""

    matcher: Matcher
    _kept: dict[str, np.ndarray] = field(default_factory=dict, compare=False, repr=False)

    def describe(
        self, rows: pa.Table, of: Features, texts: Sequence[str], shift: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, Features]:
        """The rows in doubt, of alignments or of shortlists, and what revises their odds."""
        odds, is_aligned = of["odds"], "is_bare" in of
        group = np.arange(len(odds)) if is_aligned else of["passage"]
        best, order = best_of_group(group, odds + shift), np.lexsort((-odds, group))
        rank = order.argsort() - group.searchsorted(group)
        doubted = (best > DOUBT[0] / (1 + is_aligned)) & (best < DOUBT[1]) & (rank < ENCODED_ITEMS)
        at = np.flatnonzero(doubted & of.get("is_bare", True))
        items = rows.select(["question", "options", "key", "answer"]).take(at).to_pylist()
        told = [[i["question"], *right_answers(i) * (not is_aligned)] for i in items]
        edges = (of[f"sentence_{edge}" if is_aligned else edge][at] for edge in ("start", "end"))
        said = [texts[n][a:b] for n, a, b in zip(of["text"][at], *edges, strict=True)]
        cosines = self._cosines([" ".join(parts) for parts in told], said)
        lag = best_of_group(group[at], cosines) - cosines
        return at, {
            "odds": odds[at],
            "cosine": cosines,
            "lag": lag,
            "is_aligned": 0 * lag + is_aligned,
        }

    def revised(
        self, rows: pa.Table, of: Features, texts: Sequence[str], shift: np.ndarray
    ) -> np.ndarray:
        (at, features), odds = self.describe(rows, of, texts, shift), of["odds"].copy()
        odds[at] = weighted_sum("encoder", features)
        return odds

    def _cosines(self, items: list[str], passages: list[str]) -> np.ndarray:
        """The items' vectors are kept, since they recur."""
        texts = sorted({*items, *passages}.difference(self._kept))
        plain = [" ".join(text.split()) for text in texts]
        new = dict(zip(texts, self.matcher.encode(plain), strict=True)) if texts else {}
        vectors = self._kept | new
        for text in islice(filter(new.__contains__, items), max(KEPT_VECTORS - len(self._kept), 0)):
            self._kept[text] = new[text].copy()
        pairs = zip(items, passages, strict=True)
        return np.array([vectors[one] @ vectors[other] for one, other in pairs], float).round(3)
