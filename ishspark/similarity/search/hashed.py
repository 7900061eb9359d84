"""Items without their text: an ISH vector, and a keyed hash in place of each CSI stem."""

import hmac

import numpy as np
import pyarrow as pa
from scipy import sparse

from ishspark.similarity.search.bank import EncodedBank, csi_vectors, lists, unlisted
from ishspark.similarity.space.space import Space
from ishspark.similarity.space.vectors import ItemVectors, Rows
from ishspark.text.tokens import Tokens

VECTOR_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "vector": pa.list_(pa.float32()),
        "hashes": pa.list_(pa.int64()),
        "counts": pa.list_(pa.int32()),
    }
)


def keyed_hash(key: bytes, text: str) -> int:
    """64 bits of HMAC-SHA-256: among a million stems, a collision has a chance of 3 in 10^8."""
    return int.from_bytes(hmac.digest(key, text.encode(), "sha256")[:8], "big", signed=True)


def hide_text(ids: pa.Array, tokens: Tokens, space: Space, key: bytes) -> pa.Table:
    stems = space.settings.analyzer.terms(tokens)
    # Stems are numbered in the order of their hashes, so that a row does not show word order.
    hashed = np.array([keyed_hash(key, stem) for stem in stems.words], np.int64)
    hashes, numbers = np.unique(hashed, return_inverse=True)
    held = csi_vectors(stems.renumber(stems.words, numbers.tolist()), space.settings.csi_counts)
    bank = EncodedBank(ItemVectors.from_tokens(tokens, space), held)
    columns = [
        lists(np.arange(len(bank) + 1) * space.dimensions, bank.singles(range(len(bank))).ravel()),
        lists(held.indptr, hashes[held.indices]),
        lists(held.indptr, held.data),
    ]
    return pa.table([ids, *columns], VECTOR_SCHEMA.names).cast(VECTOR_SCHEMA)


def with_stems(rows: pa.Table, hashes: Rows, numbers: Rows) -> pa.Table:
    """For `EncodedBank.from_table`: each of the sorted `hashes` becomes its stem's number."""
    (starts, held), (_, counts) = unlisted(rows["hashes"]), unlisted(rows["counts"])
    entries = counts, numbers[hashes.searchsorted(held)], starts
    stems = sparse.csr_array(entries, shape=(len(rows), len(hashes))).sorted_indices()
    numbered = {"stems": stems.indices.astype(np.int32), "counts": stems.data}
    columns = {name: lists(starts, values) for name, values in numbered.items()}
    return pa.table({"id": rows["id"], "vector": rows["vector"], **columns})
