"""The bank as arrays: every item's words, and for each term the items that it anchors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.formats.keys import positions_of
from ishspark.leaks.bank.lexicon import FUNCTION_WORD, STOCK_WORD, Lexicon
from ishspark.leaks.words import KEY, digest
from ishspark.text.spellings import letters_and_signs

ASKED, QUOTED, FIRST_OPTION = 0, 1, 2
"""The roles of an item's words. Option k has role `FIRST_OPTION + k`."""
ANCHORS = 10
COSTLY_ITEMS, RARE, ENOUGH = 1800, 4.6, 13.0
"""A term of more items, and less rarity, is no anchor where rarer ones weigh enough."""
DISTRACTOR = 0.5
"""How much its words count when items are shortlisted for a passage."""
SMALL_ITEM = 4.0
"""Added to an item's weight, so that one of a word or two is not like every passage."""
WEAK_QUESTION = 16.0
"""A question of less weight says too little alone, so its key and quotation anchor it too."""


class ItemWords(NamedTuple):
    """Item i holds words `offsets[i]:offsets[i + 1]`: its stem, then its options."""

    offsets: NDArray[np.int64]
    term: NDArray[np.int32]
    word: NDArray[np.int32]
    weight: NDArray[np.float32]
    role: NDArray[np.int16]
    flags: NDArray[np.uint16]


class Anchors(NamedTuple):
    """A probe is one part of an item, such as its options, known by its rarest terms."""

    offsets: NDArray[np.int64]
    """Term t anchors the probes `probe[offsets[t]:offsets[t + 1]]`."""
    probe: NDArray[np.int32]
    weight: NDArray[np.float32]
    item: NDArray[np.int32]
    """This and the rest have one row a probe."""
    terms: NDArray[np.int32]
    weights: NDArray[np.float32]
    reach: NDArray[np.int32]


class Postings(NamedTuple):
    """Term t is in the items `item[offsets[t]:offsets[t + 1]]`."""

    offsets: NDArray[np.int64]
    item: NDArray[np.int32]
    weight: NDArray[np.float32]
    """The term's share of the item's TF-IDF vector, which has length 1."""


@dataclass(frozen=True)
class Shard:
    """Some of the bank's items. Weights come from the whole bank, so shards change no result."""

    items: pa.Table
    """id, stem, options and key; `quoted`, its passage; `question`, the stem without that;
    `answer`, the right answer of an item without options; its `identity`; and `keyed`,
    a hash of its right answer."""
    words: ItemWords
    anchors: Anchors
    postings: Postings

    @cached_property
    def most_options(self) -> int:
        return pc.max(pc.list_value_length(self.items["options"])).as_py() or 1


def right_answers(item: Mapping[str, Any]) -> list[str]:
    """The keyed options; without a key, all of them; without options, the short answer."""
    options = item["options"] or [item["answer"]]
    return [options[at] for at in positions_of(item["key"]) if at < len(options)] or options


def identity(item: Mapping[str, Any]) -> int:
    """Equal for copies: items with one stem and one right answer."""
    return digest(
        letters_and_signs(item["stem"] or ""), *sorted(map(letters_and_signs, right_answers(item)))
    )


def postings_of(words: ItemWords, lexicon: Lexicon) -> Postings:
    items, rarity = len(words.offsets) - 1, lexicon.rarity
    owners = np.repeat(np.arange(items), np.diff(words.offsets))
    is_told = (words.role == ASKED) | (words.flags & KEY > 0)
    own = (is_told | (words.role != QUOTED)) & (rarity[words.term] > FUNCTION_WORD)
    # Sorted so that a term's place in the stem or the key comes before that in a distractor.
    codes = np.sort((words.term[own].astype(np.int64) * items + owners[own]) * 2 + ~is_told[own])
    codes = codes[np.diff(codes >> 1, prepend=-1) > 0]
    term, item = np.divmod(codes >> 1, items)
    weight = lexicon.search_weights[term] * np.where(codes & 1, DISTRACTOR, 1)
    weight /= np.sqrt(np.bincount(item, weight**2) + SMALL_ITEM)[item]
    kept = rarity[term] >= np.log(lexicon.items / COSTLY_ITEMS)
    offsets = term[kept].searchsorted(np.arange(len(rarity) + 1))
    return Postings(offsets, item[kept].astype(np.int32), weight[kept].astype(np.float32))


def anchors_of(words: ItemWords, lexicon: Lexicon) -> Anchors:
    terms = len(lexicon.terms)
    owners = np.repeat(np.arange(len(words.offsets) - 1), np.diff(words.offsets))
    asked, offered = words.role == ASKED, words.role >= FIRST_OPTION
    weak = (np.bincount(owners, words.weight * asked) < WEAK_QUESTION)[owners]
    keyed = words.flags & KEY > 0
    parts = [asked, offered, weak & (asked | keyed), weak & (words.role == QUOTED)]
    places = np.concatenate([np.flatnonzero(part) for part in parts])
    kinds = np.repeat(np.arange(len(parts)), [part.sum() for part in parts])
    names, probe, lengths = np.unique(
        owners[places] * len(parts) + kinds, return_inverse=True, return_counts=True
    )
    term, weight = words.term[places], words.weight[places]
    # Each probe's terms once, rarest first.
    order = np.argsort(-weight, kind="stable")
    order = order[weight[order] > STOCK_WORD]
    order = order[np.sort(np.unique(probe[order] * terms + term[order], return_index=True)[1])]
    order = order[np.argsort(probe[order], kind="stable")]
    rank = np.arange(len(order)) - probe[order].searchsorted(probe[order])
    # Looking up a term of many items takes most of a scan's time, and says least.
    rarer = np.cumsum(weight[order], dtype=np.float64) - weight[order]
    rarer = (rarer - rarer[np.arange(len(order)) - rank]).round(3)
    is_common = lexicon.rarity[term[order]] < min(np.log(lexicon.items / COSTLY_ITEMS), RARE)
    kept = (rank < ANCHORS) & ~(is_common & (rarer >= ENOUGH))
    order, rank = order[kept], rank[kept]
    probe, term, weight = probe[order], term[order], weight[order]
    probe_terms = np.zeros((len(names), ANCHORS), np.int32)
    probe_weights = np.zeros((len(names), ANCHORS), np.float32)
    probe_terms[probe, rank], probe_weights[probe, rank] = term, weight
    by_term = np.argsort(term, kind="stable")
    # Labels stand between options, and other options between a question and its key.
    reach = lengths * 3 // 2 + np.array([6, 12, 30, 6])[names % len(parts)]
    return Anchors(
        term[by_term].searchsorted(np.arange(terms + 1)),
        probe[by_term].astype(np.int32),
        weight[by_term],
        (names // len(parts)).astype(np.int32),
        probe_terms,
        probe_weights,
        reach.astype(np.int32),
    )
