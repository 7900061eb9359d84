"""What `enemies` is compared with. Each reads an item as its stem followed by its key.

TF-IDF is the mean of a word and a character cosine. The notebook is what one would write with a
sentence encoder: MiniLM's cosine, plus 0.5 of TF-IDF, plus 0.3 of MiniLM's cosine of the keys.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from ishspark.formats.keys import positions_of
from ishspark.models.encoder import Encoder


def scores(new: pd.DataFrame, bank: pd.DataFrame, notebook: bool) -> dict[str, np.ndarray]:
    """For each peer, new items by the bank's."""
    items = bank if new is bank else pd.concat([new, bank])
    items = items.reindex(columns=["stem", "options", "key"])
    keys = list(map(_key, items.itertuples()))
    texts = [f"{stem} {key}" for stem, key in zip(items.stem, keys, strict=True)]
    if "options" in new and "key" not in new:
        texts = [" ".join([item.stem, *item.options]) for item in items.itertuples()]
    ours, theirs = slice(len(new)), slice(len(items) - len(bank), None)
    parts = [
        TfidfVectorizer(analyzer=by, ngram_range=lengths, sublinear_tf=True, dtype=np.float32)
        for by, lengths in {"word": (1, 1), "char_wb": (3, 5)}.items()
    ]
    terms = sparse.hstack([part.fit_transform(texts) for part in parts], "csr")
    found = {"TF-IDF": (terms[ours] @ terms[theirs].T).toarray() / 2}
    if notebook:
        whole, key = map(Encoder.load().encode, (texts, keys))
        found["notebook"] = whole[ours] @ whole[theirs].T + 0.5 * found["TF-IDF"]
        found["notebook"] += 0.3 * key[ours] @ key[theirs].T
    return found


def _key(item) -> str:
    places = positions_of(item.key) if isinstance(item.key, str) else ()
    return " ".join(item.options[place] for place in places)
