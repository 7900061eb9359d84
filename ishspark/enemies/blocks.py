"""A bank's profiles, in blocks of a bounded size that workers load when they need them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.enemies.analysis import Analyzed
from ishspark.enemies.catalog import Segments, by_part
from ishspark.enemies.features import Evidence
from ishspark.enemies.hashes import Hashes, mixed
from ishspark.enemies.lexicon import Lexicon
from ishspark.enemies.meaning import Vectors
from ishspark.enemies.profile import Profile
from ishspark.enemies.refit import Refit
from ishspark.enemies.scope import Rows
from ishspark.enemies.scoring import Scored, Scorer, joined
from ishspark.enemies.sketches import sketches
from ishspark.enemies.statistics import Counts, Statistics
from ishspark.engine.base import Engine
from ishspark.engine.scratch import Stash
from ishspark.engine.shards import from_stashes
from ishspark.text.analyzer import Analyzer

SEGMENTS_A_BLOCK = 8
PAIRS_A_TASK = 100_000


@dataclass(frozen=True)
class Identities:
    """The few numbers of each item by which copies and families are found."""

    copy: Hashes
    """One for all items with the same question and options."""
    key: Hashes
    sketches: NDArray[np.uint32]
    terms: NDArray[np.float32]
    """How many its passage and stem have."""

    @classmethod
    def of(cls, profile: Profile, lexicon: Lexicon) -> "Identities":
        key, terms = profile.marks["key"].copy(), profile.totals["whole_terms"].copy()
        return cls(profile.copy_hashes(), key, sketches(profile, lexicon), terms)

    @classmethod
    def concat(cls, parts: Sequence["Identities"]) -> "Identities":
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))

    @property
    def text(self) -> Hashes:
        """One for copies that are keyed alike."""
        return self.copy + mixed(self.key)


@dataclass(frozen=True)
class Blocks:
    profiles: Sequence[Stash[Profile]]
    size: int
    """The rows of each block but the last."""
    lexicon: Lexicon
    statistics: Statistics
    embeddings: Sequence[Stash[Vectors]] | None = None
    refit: Refit | None = None

    @classmethod
    def build(
        cls, engine: Engine, items: Segments, analyzer: Analyzer
    ) -> tuple["Blocks", Identities]:
        scratch = engine.scratch

        def analyze(texts: Stash[pa.Table]) -> list[Stash]:
            analyzed = Analyzed.of(texts.load(), analyzer)
            return scratch.put([analyzed, Counts.of(analyzed)])

        def profile(analyzed: Stash[Analyzed]) -> tuple[Stash[Profile], Identities]:
            found = Profile.of(analyzed.load(), lexicon, statistics)
            return scratch.put([found])[0], Identities.of(found, lexicon)

        def block(parts: Sequence[Stash[Profile]]) -> Stash[Profile]:
            if len(parts) == 1:
                return parts[0]
            return scratch.put([Profile.concat([part.load() for part in parts])])[0]

        analyzed, counts = zip(*engine.map(analyze, items.parcels, "Reading items"), strict=True)
        if len(counts) > SEGMENTS_A_BLOCK:
            total = from_stashes([[each] for each in counts]).total(engine, "Counting terms")
        else:
            total = reduce(add, (each.load() for each in counts))
        statistics = Statistics.of(total, analyzer.language)
        lexicon = Lexicon.of(statistics.terms, statistics)
        profiled = engine.map(profile, analyzed, "Weighing terms", threads=True)
        parts, identities = zip(*profiled, strict=True)
        step = SEGMENTS_A_BLOCK
        runs = [parts[at : at + step] for at in range(0, len(parts), step)]
        profiles = engine.map(block, runs, "Joining segments", threads=True)
        return cls(profiles, step * items.size, lexicon, statistics), Identities.concat(identities)

    def block(self, number: int) -> Profile:
        profile = self.profiles[number].load()
        if self.embeddings is None:
            return profile
        return replace(profile, embeddings=self.embeddings[number].load())

    def take(self, rows: Rows) -> Profile:
        """`rows` are ascending."""
        parts = [self.block(number).take(own) for number, own in by_part(rows, self.size)]
        return Profile.concat(parts or [self.block(0).take(rows)])

    def scorer(self, wanted: NDArray[np.bool_], left: Lexicon | None = None) -> Scorer:
        """For left items that hold the `wanted` terms, of this lexicon or of their own."""
        matches = (self.lexicon if left is None else left).matches(self.lexicon, wanted)
        return Scorer(matches, self.statistics, self.refit)

    def evidence(self, a: Rows, b: Rows) -> Evidence:
        profile, scorer, first, second = self._named(a, b)
        return scorer.evidence(profile, first, profile, second)

    def score(self, a: Rows, b: Rows, engine: Engine | None = None) -> Scored:
        """Any pairs of rows. With an engine, many are shared out."""
        if engine and len(a) > PAIRS_A_TASK:
            tasks = np.array_split(np.stack([a, b]), len(a) // PAIRS_A_TASK + 1, axis=1)
            return joined(
                *engine.map(lambda some: self.score(*some), tasks, "Scoring", threads=True)
            )
        if not len(a):
            return joined()
        profile, scorer, first, second = self._named(a, b)
        pairs = scorer(profile, first, profile, second)
        pairs["a"], pairs["b"] = a, b
        return pairs

    def _named(self, a: Rows, b: Rows) -> tuple[Profile, Scorer, Rows, Rows]:
        rows, places = np.unique(np.append(a, b), return_inverse=True)
        profile = self.take(rows)
        scorer = self.scorer(profile.holds(len(self.lexicon)))
        first, second = np.split(places.astype(np.int32), 2)
        return profile, scorer, first, second
