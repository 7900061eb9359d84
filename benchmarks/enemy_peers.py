"""What `enemies` is compared with: cosines of TF-IDF vectors, and of an encoder's."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from ishspark.formats.keys import positions_of
from ishspark.models.encoder import Encoder


def vectors(texts: list[str], encoder: Encoder | None) -> dict:
    """Unit rows. For TF-IDF, their product is the mean of a word and a character cosine."""
    if encoder:
        return {"plain encoder": encoder.encode(texts)}
    parts = [
        TfidfVectorizer(
            analyzer=analyzer, ngram_range=lengths, sublinear_tf=True, dtype=np.float32
        ).fit_transform(texts)
        for analyzer, lengths in {"word": (1, 1), "char_wb": (3, 5)}.items()
    ]
    return {"TF-IDF": sparse.csr_array(sparse.hstack(parts, "csr")) / np.float32(np.sqrt(2))}


def nearest(
    new: pd.DataFrame, bank: pd.DataFrame, count: int, encoder: Encoder | None
) -> dict[str, pd.DataFrame]:
    """Each new item's nearest by stem and options and, if it has a key, by stem and key."""
    rankings, items = {}, pd.concat([new, bank]).reindex(columns=["stem", "options", "key"])
    views = {"stem and options": _with_options}
    if "key" in new:
        views["stem and key"] = _with_key
    if encoder and "key" in new:
        del views["stem and options"]  # embedding the bank once more takes minutes
    for view, text_of in views.items():
        for name, rows in vectors(list(map(text_of, items.itertuples())), encoder).items():
            scores = rows[len(new) :] @ rows[: len(new)].T
            scores = scores.toarray() if sparse.issparse(scores) else scores
            b = np.argpartition(-scores, count, axis=0)[:count].ravel()
            a = np.tile(np.arange(len(new)), count)
            ids = {"id_a": new.id.to_numpy()[a], "id_b": bank.id.to_numpy()[b]}
            rankings[f"{name}, {view}"] = pd.DataFrame(ids).assign(score=scores[b, a])
    return rankings


def _with_options(item) -> str:
    return " ".join([item.stem, *(item.options if np.ndim(item.options) else ())])


def _with_key(item) -> str:
    return " ".join([item.stem, *(item.options[place] for place in positions_of(item.key))])
