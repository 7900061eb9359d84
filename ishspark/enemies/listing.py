"""Scored pairs as the rows that people read."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.decisions.content import content_hashes
from ishspark.enemies.catalog import Segments
from ishspark.enemies.kinds import A_GIVES_B, B_GIVES_A, Kind
from ishspark.enemies.reasons import explain
from ishspark.enemies.scoring import Scored, codes_of, turned
from ishspark.job.segments import item_tokens
from ishspark.matching.matcher import Matcher
from ishspark.matching.quoting import quote_items
from ishspark.similarity.search.bank import EncodedBank
from ishspark.similarity.space.space import Space

ENEMY_SCHEMA = pa.schema(
    {
        "id_a": pa.string(),
        "id_b": pa.string(),
        "score": pa.float64(),
        "kind": pa.string(),
        "reason": pa.string(),
        "ish": pa.float64(),
        "csi": pa.float64(),
        "cue_direction": pa.string(),
        "stem_similarity": pa.float64(),
        "key_similarity": pa.float64(),
        "distractor_similarity": pa.float64(),
        "hash_a": pa.string(),
        "hash_b": pa.string(),
        "verdict": pa.string(),
    }
)
ORDER = ["-score", "id_a", "id_b"]
NEAREST_ORDER = ["id_a", "-score", "id_b"]
LABELS = ("kind", "cue_direction", "hash_a", "hash_b", "verdict")
"""The columns of text that quote no item."""
KINDS = pa.array([kind.name for kind in Kind])
DIRECTIONS = {A_GIVES_B: "a_gives_b", B_GIVES_A: "b_gives_a", A_GIVES_B + B_GIVES_A: "both"}
REOPENED = "Confirmed as enemies, but people differ or an item has changed since. "


@dataclass(frozen=True)
class Lister:
    matcher: Matcher
    space: Space
    reopened: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    def of_rows(self, segments: Segments[pa.Table], pairs: Scored, by_id: bool) -> pa.Table:
        """With `by_id`, the lower id of each pair comes first."""
        rows = np.union1d(pairs["a"], pairs["b"])
        items, reopened = segments.take(rows), np.isin(codes_of(pairs), self.reopened)
        pairs = pairs.copy()
        pairs["a"], pairs["b"] = rows.searchsorted(pairs["a"]), rows.searchsorted(pairs["b"])
        if by_id and len(pairs):
            later = pc.greater(*(items["id"].take(pairs[end].copy()) for end in "ab"))
            pairs = turned(pairs, later.to_numpy())
        return self(items, pairs, reopened)

    def __call__(self, items: pa.Table, pairs: Scored, reopened: NDArray[np.bool_]) -> pa.Table:
        """`pairs` name rows of `items`."""
        if not len(pairs):
            return ENEMY_SCHEMA.empty_table()
        a, b = pairs["a"].copy(), pairs["b"].copy()
        quoted = quote_items(items, self.matcher)
        facts = [a, b, reopened, pairs["kind"], pairs["direction"], pairs["negated"]]
        reasons = [
            REOPENED * again + explain(quoted[first], quoted[second], *relation)
            for first, second, again, *relation in np.column_stack(facts).tolist()
        ]
        texts = pa.table({"stem": items["stem"].cast(pa.string()), "options": items["options"]})
        bank = EncodedBank.from_tokens(item_tokens(texts, self.space.settings.analyzer), self.space)
        hashes = pa.array(content_hashes(items), pa.string())
        parts = ["stem", "key", "distractors"]
        columns = [
            items["id"].take(a),
            items["id"].take(b),
            pairs["score"].copy(),
            KINDS.take(pairs["kind"].copy()),
            reasons,
            _numbers(bank.ish(a, b)),
            _numbers(bank.csi(a, b)),
            list(map(DIRECTIONS.get, pairs["direction"].tolist())),
            *(_numbers(pairs[part].astype(np.float64).round(4)) for part in parts),
            hashes.take(a),
            hashes.take(b),
            pa.nulls(len(pairs), pa.string()),
        ]
        return pa.table(columns, schema=ENEMY_SCHEMA)


def _numbers(values: NDArray[np.float64]) -> pa.Array:
    return pa.array(values, mask=np.isnan(values))
