"""A bank's profiles, which workers load when they need them, and the judge of its pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.enemies.catalog import Catalog, Segments
from ishspark.enemies.judge import Judge
from ishspark.enemies.scoring import Scored, joined
from ishspark.engine.base import Engine
from ishspark.engine.scratch import Stash
from ishspark.matching.agreement import Agreement
from ishspark.matching.cues import cue_terms
from ishspark.matching.hashes import Hashes, mixed
from ishspark.matching.index import Entries, Index, gathered
from ishspark.matching.matcher import Matcher
from ishspark.matching.overlap import MEASURES
from ishspark.matching.profiles import NUMERAL, PASSAGE, STEM, Profiles
from ishspark.matching.vectors import Rows
from ishspark.text.languages import ENGLISH

PAIRS_A_TASK = 100_000
BANDS, HASHES_A_BAND = 6, 2
IDENTITY = np.dtype(
    [
        ("copy", np.uint64),  # one for all items with the same question and options
        ("key", np.uint64),
        ("gist", np.uint64),
        ("exact", np.uint32),
        ("words", np.float32),  # how many its passage and stem have
        ("bands", np.uint32, BANDS),  # of MinHash over those words, which near copies share
        ("cue_terms", np.uint32, 4),
    ],
    align=True,
)
"""The few numbers of each item by which copies, families and cues are found."""
Identities = NDArray[np.void]


@dataclass(frozen=True)
class Bank:
    profiles: Segments[Profiles]
    judge: Judge

    @classmethod
    def of(cls, engine: Engine, catalog: Catalog, matcher: Matcher) -> tuple["Bank", Identities]:
        scratch, items = engine.scratch, catalog.items

        def read(texts: Stash[pa.Table]) -> tuple[Stash[Profiles], Identities]:
            profiles = matcher.items(texts.load())
            return scratch.put([profiles])[0], identities_of(profiles)

        found = engine.map(read, items.stashes, "Reading items", threads=bool(matcher.encoder))
        stashes, identities = zip(*found, strict=True)
        profiles = Segments(stashes, items.starts, items.places)
        judge = Judge(matcher.analyzer.language == ENGLISH)
        return cls(profiles, judge), np.concatenate(identities)[items.places]

    def index(self, rows: Rows, groups: Rows, lookups: int | None) -> Index:
        """Of some rows, with their groups."""
        profiles = self.profiles
        places = np.full(len(profiles.places), -1, np.int32)
        places[profiles.places[rows]] = np.arange(len(rows))
        entries = (Entries.of(stash.load()) for stash in profiles.stashes)
        parts = zip(entries, np.split(places, profiles.starts[1:-1]), strict=True)
        return Index.of(gathered(parts, len(rows)), groups, lookups)

    def agreement(self, a: Rows, b: Rows) -> Agreement:
        items, first, second = self.profiles.gather(a, b)
        return Agreement.of(items, first, items, second)

    def score(self, a: Rows, b: Rows, engine: Engine | None = None) -> Scored:
        """Any pairs of rows. With an engine, many are shared out."""
        if len(a) > PAIRS_A_TASK:
            tasks = np.array_split(np.stack([a, b]), len(a) // PAIRS_A_TASK + 1, axis=1)
            if engine is None:
                return joined(*map(self._scored, tasks))
            return joined(*engine.map(self._scored, tasks, "Scoring", threads=True))
        return self._scored((a, b)) if len(a) else joined()

    def _scored(self, ends: Sequence[Rows] | Rows) -> Scored:
        items, first, second = self.profiles.gather(*ends)
        pairs = self.judge(items, first, items, second)
        pairs["a"], pairs["b"] = ends
        return pairs


def identities_of(items: Profiles) -> Identities:
    marks, bags, found = items.marks, items.bags, np.zeros(len(items), IDENTITY)
    asked_by_key = marks["generic"] & (marks["options"] == 0)
    found["copy"] = (
        marks["question"] + np.uint64(3) * marks["options"] + marks["key"] * asked_by_key
    )
    found["key"], found["gist"], found["exact"] = marks["key"], marks["gist"], marks["exact"]
    found["cue_terms"] = cue_terms(bags)
    found["words"] = items.totals[:, list(MEASURES).index("words")]
    held = np.flatnonzero(
        (bags.parts & (1 << STEM | 1 << PASSAGE) > 0) > (bags.parts >> NUMERAL & 1)
    )
    starts, filled = held.searchsorted(bags.offsets[:-1]), found["words"] > 0
    hashes = mixed(bags.terms[held].astype(np.uint64)).astype(np.uint32)
    found["bands"] = (marks["template"] * ~filled)[:, None]
    for seed in range(BANDS * HASHES_A_BAND):
        hashes = (hashes ^ hashes >> 15) * np.uint32(0x9E3779B1)
        found["bands"][filled, seed % BANDS] += np.minimum.reduceat(hashes, starts[filled])
    return found


def same_text(identities: Identities) -> Hashes:
    """One hash for items that are keyed and written alike, and so have the same scores."""
    return identities["copy"] + mixed(identities["key"] + identities["exact"])
