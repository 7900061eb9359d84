"""Long answers to one prompt that are too alike to be chance.

Each is signed by the least hashes of its runs of three words (Broder 1997). Answers that agree in a
band of their signatures are compared with the first of them, so a large group takes linear time.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ishspark.scoring.checks.alerts import ALERT
from ishspark.scoring.checks.known import Known
from ishspark.scoring.lexical.ngrams import GramSets, look_up
from ishspark.scoring.lexical.texts import Texts
from ishspark.scoring.policy import with_reasons
from ishspark.scoring.responses.rows import replaced

IDENTICAL = "identical"
HASHES, BAND = 48, 4
"""A signature keeps the last 16 bits of each hash, so a band is one number."""
LEAST_ALIKE = 0.7
"""The share of their runs of three words that two answers have in common."""
LEAST_LENGTH = 14
"""In runs of three words that the question lacks. One that several known answers hold counts
`STOCK_WEIGHT`, since candidates learn the same phrases and quote the same passages."""
STOCK_WEIGHT = 0.4
SIGNATURE = pa.field("signature", pa.binary())
_MULTIPLIERS = np.random.RandomState(0).randint(0, 2**32, HASHES, np.uint32) | np.uint32(1)

Groups = Mapping[tuple[str | None, bytes], int]
"""For a prompt and a signature, its group's number."""


class Signer:
    def __init__(self, known: Known) -> None:
        runs = _runs(known.texts)
        self._keys, self._discounts = runs.keys, (runs.holders > 1) * (1 - STOCK_WEIGHT)
        self._discounts[runs.grams[runs.starts[-2] :]] = 1  # the question's

    def sign(self, texts: Texts) -> pa.Array:
        """Null for a short answer."""
        runs = _runs(texts)
        weights = 1 - look_up(self._keys, self._discounts, runs.keys)
        is_long = (runs.members @ weights).round(6) >= LEAST_LENGTH
        signatures = np.full(len(texts), None, object)
        if is_long.any():
            held = runs.select(runs.keys[weights > 0])[is_long]
            hashes = runs.keys[weights > 0].astype(np.uint32)[held.indices]
            least = [np.minimum.reduceat(hashes * each, held.indptr[:-1]) for each in _MULTIPLIERS]
            signatures[is_long] = [row.tobytes() for row in np.column_stack(least).astype("<u2")]
        return pa.array(signatures, SIGNATURE.type)


def find_groups(rows: pa.Table) -> Groups:
    """Among one prompt's signed responses. The largest group is number 1.

    Rows with one `response_id` are one candidate's, who is like nobody for repeating an answer.
    """
    distinct = rows[SIGNATURE.name].unique().sort()
    places, distinct = pc.index_in(rows[SIGNATURE.name], distinct).to_numpy(), distinct.to_pylist()
    signatures = np.frombuffer(b"".join(distinct), "<u2").reshape(-1, HASHES)
    links = []
    for band in np.split(signatures, HASHES // BAND, axis=1):
        keys = band.copy().view(np.uint64)[:, 0]
        _, firsts, buckets = np.unique(keys, return_index=True, return_inverse=True)
        others = np.flatnonzero(firsts[buckets] != np.arange(len(keys)))
        first = firsts[buckets[others]]
        is_alike = (signatures[others] == signatures[first]).mean(axis=1) >= LEAST_ALIKE
        links.append([first[is_alike], others[is_alike]])
    ends = np.hstack(links)
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(distinct),) * 2)
    groups = connected_components(graph, directed=False)[1]
    writers = rows["response_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    sizes = np.bincount(np.unique(groups[places].astype(int) << 32 | writers) >> 32)
    numbers: NDArray[np.int64] = np.argsort(np.argsort(-sizes, kind="stable")) + 1
    prompt, chosen = rows["prompt_id"][0].as_py(), np.flatnonzero(sizes[groups] > 1)
    return {(prompt, distinct[place]): int(numbers[groups[place]]) for place in chosen}


def mark(groups: Groups, scores: pa.Table) -> pa.Table:
    """Send the members of groups to review. Only an alert comes before this reason."""
    if not groups:
        return scores
    keys = zip(scores["prompt_id"].to_pylist(), scores[SIGNATURE.name].to_pylist(), strict=True)
    numbers = pa.array(map(groups.get, keys), pa.int64())
    reasons = np.array(scores["review_reason"].to_pylist(), object)
    changed = np.array(numbers.is_valid()) & (reasons != ALERT)
    reasons[changed] = IDENTICAL
    words = scores["review_words"].take(pa.array(np.arange(len(scores)), mask=changed))
    scores = replaced(replaced(scores, "identical_group", numbers), "review_words", words)
    return with_reasons(scores, reasons)


def _runs(texts: Texts) -> GramSets:
    return GramSets.of(texts.symbols, texts.lengths, [3])
