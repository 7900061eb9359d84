"""Word vectors and sentence embeddings, spent only on matches that words alone leave in doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from ishspark.leaks.candidates import LARGE
from ishspark.leaks.senses import describe_senses
from ishspark.leaks.wording import sentence_span
from ishspark.models.encoder import Encoder
from ishspark.text.analyzer import Analyzer

Features = Mapping[str, np.ndarray]

SENSES_DOUBT = -5.5, 5.5
ENCODER_DOUBT = -3.0, 3.0
"""Only log odds between these are revised."""
DOUBT_IN_LARGE_BANK = -1.0, 1.5
"""There, far more sentences are like some item. Beyond these, few revisions cross the cut."""
KEPT_VECTORS = 50_000
QUESTION_WORDS = 60
"""A longer question keeps enough of its words however it is reworded, and is not embedded."""
_SPANS = ["text", "question", "question_end", "sentence_start", "sentence_end", "option_spans"]


def _in_doubt(features: Features, odds: np.ndarray, doubt: Sequence[Any]) -> np.ndarray:
    # Where options are shown, they say more than the question's meaning can.
    is_bare = features["options_found"] < 0.5
    is_copy = (features["words_added"] == 0) & (features["in_sequence"] > 0.9) & (odds > 0)
    return is_bare & ~is_copy & (odds > doubt[0]) & (odds < doubt[1])


def _pairs(matches: pa.Table, rows: np.ndarray, texts: Sequence[str]) -> list[tuple[str, str]]:
    found = matches.select(_SPANS).filter(rows).to_pylist()
    return [(row["question"], texts[row["text"]][slice(*sentence_span(row))]) for row in found]


def by_senses(
    matches: pa.Table,
    features: Features,
    odds: np.ndarray,
    texts: Sequence[str],
    analyzer: Analyzer,
) -> tuple[np.ndarray, Features]:
    """The rows in doubt, and what their revised log odds are a linear function of."""
    rows = _in_doubt(features, odds, SENSES_DOUBT)
    pairs = [(analyzer.rewrite(a), analyzer.rewrite(b)) for a, b in _pairs(matches, rows, texts)]
    own = {name: values[rows] for name, values in features.items()}
    return rows, own | describe_senses(pairs) | {"log_odds": odds[rows]}


@dataclass(frozen=True)
class Meanings:
    encoder: Encoder
    analyzer: Analyzer
    _kept: dict[str, np.ndarray] = field(default_factory=dict, compare=False, repr=False)

    def cosines(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Of an item's text with a source's. The items' vectors are kept, since they recur."""
        texts = sorted({text for pair in pairs for text in pair}.difference(self._kept))
        plain = [self.analyzer.rewrite(" ".join(text.split())) for text in texts]
        new = dict(zip(texts, self.encoder.encode(plain), strict=True)) if texts else {}
        vectors = self._kept | new
        own = (text for text, _ in pairs if text in new)
        for text in islice(own, max(KEPT_VECTORS - len(self._kept), 0)):
            self._kept[text] = new[text].copy()
        return np.array([vectors[one] @ vectors[other] for one, other in pairs]).round(4)

    def by_sentences(
        self, matches: pa.Table, features: Features, odds: np.ndarray, texts: Sequence[str]
    ) -> tuple[np.ndarray, Features]:
        """As `by_senses`."""
        ends = zip(ENCODER_DOUBT, DOUBT_IN_LARGE_BANK, strict=True)
        doubt = [np.interp(features["bank_size"], LARGE, end) for end in ends]
        rows = _in_doubt(features, odds, doubt) & (features["words"] <= QUESTION_WORDS)
        # A high cosine says less where shared words already explain it, or the bank is large.
        clues = {name: features[name][rows] for name in ("cover", "likeness", "bank_size")}
        clues["quotes"] = features["quoted_weight"][rows] > 0
        cosines = self.cosines(_pairs(matches, rows, texts))
        return rows, clues | {"log_odds": odds[rows], "cosine": cosines}
