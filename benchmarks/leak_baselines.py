"""The usual ways to look for leaks, to compare with."""

import re

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from fitting.leaks.cases import Case
from ishspark.leaks.bank.quotes import split_stems

WINDOWS = [(8, 2), (12, 3), (18, 4), (27, 6), (40, 10)]
"""Words in a window, and between two windows' starts."""


def _words(text: str) -> list[re.Match[str]]:
    return list(re.finditer(r"\w+", text))


def sliding_tfidf(case: Case) -> list[dict]:
    """Windows by the mean of word and character cosines to an item, best first, without overlap.

    Like our own search, it is given each item's question without the passage.
    """
    stems = split_stems([item["stem"] for item in case.bank])
    questions = [f"{before} {after}" for before, _, after in stems]
    words = _words(case.text)
    spans = [
        (words[first].start(), words[min(first + size, len(words)) - 1].end())
        for size, step in WINDOWS
        for first in range(0, len(words), step)
    ]
    vectorizers = [
        TfidfVectorizer(sublinear_tf=True, dtype=np.float32).fit(questions),
        TfidfVectorizer(
            analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, max_df=0.05, dtype=np.float32
        ).fit(questions),
    ]

    def vectors(texts: list[str]) -> sparse.csr_array:
        return sparse.hstack([each.transform(texts) for each in vectorizers]).tocsr() / 2**0.5

    items, scored = vectors(questions).T.tocsr(), []
    for first in range(0, len(spans), 1000):
        block = spans[first : first + 1000]
        cosines = (vectors([case.text[start:end] for start, end in block]) @ items).toarray()
        scored += zip(cosines.max(1).tolist(), cosines.argmax(1).tolist(), block, strict=True)
    rows, claimed = {}, np.zeros(len(case.text), bool)
    for score, item, (start, end) in sorted(scored, reverse=True):
        if claimed[start:end].mean() < 0.3:
            claimed[start:end] = True
            id = case.bank[item]["id"]
            rows.setdefault(id, {"id": id, "score": score, "start": start, "end": end})
    return list(rows.values())


class Nearest:
    """Items by the cosine of their character n-grams to a whole post's."""

    def __init__(self, items: list[dict]) -> None:
        self.items = items
        self.vectorizer = TfidfVectorizer(
            analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, dtype=np.float32
        )
        texts = (" ".join([item["stem"], *item["options"]]) for item in items)
        self.vectors = self.vectorizer.fit_transform(texts).T.tocsr()

    def __call__(self, posts: list[str], count: int) -> tuple[list[list[dict]], np.ndarray]:
        """Each post's nearest items, and its cosine to the first."""
        cosines = (self.vectorizer.transform(posts) @ self.vectors).toarray()
        nearest = np.argsort(-cosines, axis=1)[:, :count]
        return [[self.items[at] for at in row] for row in nearest], cosines.max(axis=1)


def thirteen_grams(case: Case) -> list[dict]:
    """The items that share 13 words in a row with the text, each at its first such place."""
    words = _words(case.text)
    lower = [word[0].lower() for word in words]
    places = {tuple(lower[at : at + 13]): at for at in reversed(range(len(words) - 12))}
    rows = []
    for item in case.bank:
        own = [word[0].lower() for word in _words(" ".join([item["stem"], *item["options"]]))]
        grams = (tuple(own[at : at + 13]) for at in range(len(own) - 12))
        if (at := next((places[gram] for gram in grams if gram in places), None)) is not None:
            rows.append({"id": item["id"], "start": words[at].start(), "end": words[at + 12].end()})
    return rows
