"""Every place in some texts where an item of a shard may be, as a table with its features."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.leaks.bank.shards import Shard
from ishspark.leaks.compare import compare
from ishspark.leaks.copies import verify
from ishspark.leaks.copies.candidates import LARGE, find_candidates
from ishspark.leaks.copies.features import COLUMN, FEATURES
from ishspark.leaks.copies.verify import Alignments
from ishspark.leaks.haystack import Haystack

ROWS_AT_ONCE = 20_000
FAINT = 0.42, 0.3, 0.5
_FAINT_COLUMNS = [COLUMN[name] for name in ("likeness", "all_cover", "options_found")]
"""An alignment with less of all three is not judged in a large bank; in a small one, half."""
SPANS = ["start", "end", "question_start", "question_end", "sentence_start", "sentence_end"]
"""In characters. `option_spans` holds a start and an end for each option, in turn."""


def search(haystack: Haystack, shard: Shard) -> Iterator[pa.Table]:
    """At least one table. Rows hold their items' columns, so no later step needs the shard."""
    offsets, stream, lexicon = haystack.words.offsets, haystack.stream, haystack.lexicon
    candidates = find_candidates(stream, offsets, shard.anchors, lexicon.items)
    slot_of = np.full(len(lexicon.terms) + 1, -1, np.int32)
    size, capacity = np.log(lexicon.items + 1), ROWS_AT_ONCE
    faint = np.multiply(FAINT, np.interp(size, LARGE, [0.5, 1]))
    while True:
        out = Alignments(
            np.empty((capacity, 8), np.int32),
            np.empty((capacity, shard.most_options, 2), np.int32),
            np.empty((capacity, len(FEATURES)), np.float32),
        )
        done, rows = verify.verify(
            candidates, offsets, stream, haystack.spellings, shard.words, lexicon.spellings,
            slot_of, size, out,
        )  # fmt: skip
        # One candidate can hold any number of copies.
        candidates, capacity = candidates[done:], capacity if done else 2 * capacity
        is_faint = (out.features[:rows, _FAINT_COLUMNS] < faint).all(axis=1)
        kept = (array[:rows][~is_faint] for array in out)
        yield _table(haystack, shard, Alignments(*kept))  # type: ignore[arg-type]
        if not len(candidates):
            return


def _table(haystack: Haystack, shard: Shard, found: Alignments) -> pa.Table:
    item, text, start, end, asking, asked, first, last = found.places.T
    # The sentences around the question, less any options that run on in them.
    opening, closing = found.options[..., 0], found.options[..., 1]
    later = np.where((closing > opening) & (opening >= asked[:, None]), opening, last[:, None])
    last = np.maximum(np.minimum(later.min(axis=1), last), first)
    spans = haystack.characters(
        *(np.stack(each, 1) for each in ((start, asking, first), (end, asked, last)))
    )
    options = haystack.characters(opening, closing)
    edges = np.arange(len(item) + 1, dtype=np.int32) * 2 * options.shape[1]
    columns = {"text": text.astype(np.int64), "first": start, "last": end}
    columns |= zip(SPANS, spans.reshape(-1, len(SPANS)).T, strict=True)
    columns["option_spans"] = pa.ListArray.from_arrays(edges, options.ravel())
    columns |= zip(FEATURES, found.features.T, strict=True)
    columns["bank_size"] = np.full(len(item), np.log(haystack.lexicon.items + 1), np.float32)
    columns["option_count"] = pc.list_value_length(shard.items["options"]).take(item)
    columns |= compare(haystack, shard.words, item, first, last, with_key=False)
    columns |= haystack.voice.describe(text, first, last)
    items = shard.items.take(item)
    return pa.table(columns | dict(zip(items.column_names, items.columns, strict=True)))
