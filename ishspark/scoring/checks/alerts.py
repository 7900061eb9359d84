"""Responses that tell of harm to the writer or to others, which a person must read first.

A logistic regression weighs the words, and kinds of word, in a stretch of text. No weight is
negative, so nothing else that a response says can hide an alert.
`python -m fitting.alerts` makes the weights.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ishspark.report.wording import counted
from ishspark.scoring.lexical.ngrams import GramSets, Hashes, symbols_of
from ishspark.scoring.lexical.texts import Texts
from ishspark.scoring.responses.words import CAPITAL
from ishspark.text.analyzer import PAPER
from ishspark.text.english import known_words, word_counts
from ishspark.text.languages import ENGLISH
from ishspark.text.tokens import Tokens

ALERT = "alert"
STEP = 8
"""A stretch starts at every eighth word, and is twice as long."""
FAMILIAR = (0.3, 0.8)
FAMILIAR_DISCOUNT = 5.0
"""Between these shares of word pairs that a prompt's own texts hold, the cut rises by up to this
much. So a quotation from a sad story needs stronger signs than a child's own words."""
FILE = files(__package__) / "alerts.npz"


@dataclass(frozen=True)
class Concepts:
    of_word: dict[str, str]
    of_stem: dict[str, str]

    @classmethod
    @cache
    def shipped(cls) -> "Concepts":
        lines = (files(__package__) / "alert_concepts.txt").read_text("utf-8").splitlines()
        listed = [line.split(":") for line in lines if not line.startswith("#")]
        of_word = {word: f"<{name}>" for name, words in listed for word in words.split()}
        stems = zip(PAPER.stems(list(of_word)), of_word.values(), strict=True)
        return cls(of_word, {stem: name for stem, name in stems if "+" in name and stem[2:]})

    def respelt(self, words: list[str]) -> list[str]:
        """With `kil` and `myslef` as the listed words that they are one slip from."""
        listed, english, usual = list(self.of_word), known_words(), word_counts()
        odd = [
            word
            for word in words
            if word.isalpha()
            and len(word) > 2
            and (word not in english or (len(word) < 5 and word not in usual))
            and word not in self.of_word
        ]
        edits = process.cdist(odd, listed, scorer=OSA.distance, score_cutoff=2, dtype=np.uint8)
        nearest = zip(odd, edits.argmin(axis=1).tolist(), edits.min(axis=1).tolist(), strict=True)
        spellings = {
            word: listed[place]
            for word, place, fewest in nearest
            if fewest <= 1 + (len(word) > 6) and word[0] == listed[place][0]
        }
        return [spellings.get(word, word) for word in words]


@dataclass(frozen=True)
class Stretches:
    """Those parts of some texts that hold a sign of risk."""

    rows: NDArray[np.int64]
    """The text of each."""
    words: Tokens
    features: list[GramSets]
    pairs: GramSets
    """Of neighbouring stems."""

    @classmethod
    def of(cls, texts: Tokens) -> "Stretches":
        concepts = Concepts.shipped()
        words = concepts.respelt([word.replace(CAPITAL, "") for word in texts.words])
        stems = PAPER.stems(words)
        names = [
            concepts.of_word.get(word) or concepts.of_stem.get(stem, "")
            for word, stem in zip(words, stems, strict=True)
        ]
        counts = np.maximum((texts.lengths - 1) // STEP, 1)
        rows = np.arange(len(texts)).repeat(counts)
        starts = texts.offsets[rows] + STEP * (np.arange(len(rows)) - rows.searchsorted(rows))
        ends = np.minimum(starts + 2 * STEP, texts.offsets[rows + 1])
        risks = np.append(0, np.array(["+" in name for name in names], bool)[texts.codes].cumsum())
        chosen = risks[ends] > risks[starts]
        bounds = np.column_stack([starts, ends])[chosen].ravel()
        # Between one stretch's end and the next one's start lies a text that is never taken.
        parts = Tokens(texts.words, texts.codes, np.append(bounds, 0)).take(
            np.arange(0, len(bounds), 2)
        )
        named = np.array(list(map(bool, names)), bool)[parts.codes]
        lengths = np.diff(np.append(0, named.cumsum())[parts.offsets])
        kinds = symbols_of(names)[parts.codes][named]
        either = symbols_of(name or stem for name, stem in zip(names, stems, strict=True))
        symbols = symbols_of(stems)[parts.codes]
        features = [
            GramSets.of(symbols, parts.lengths, [1, 2]),
            GramSets.of(either[parts.codes], parts.lengths, [2, 3]),
            GramSets.of(kinds, lengths, [1, 3]),
            GramSets.of(kinds, lengths, [2], reach=4),
        ]
        return cls(rows[chosen], parts, features, GramSets.of(symbols, parts.lengths, [2]))


@dataclass(frozen=True)
class AlertModel:
    keys: list[Hashes]
    weights: list[NDArray[np.float32]]
    """For each kind of feature."""
    cut: float

    @classmethod
    @cache
    def shipped(cls) -> "AlertModel":
        with FILE.open("rb") as file, np.load(file) as saved:
            keys, weights = (np.split(saved[name], saved["ends"]) for name in ("keys", "weights"))
            return cls(keys, weights, float(saved["cut"]))

    def scores(self, stretches: Stretches, known: Hashes) -> NDArray[np.float64]:
        """`known` are the `word_pairs` of the prompt's texts."""
        found = sum(map(GramSets.weigh, stretches.features, self.keys, self.weights))
        familiar = stretches.pairs.weigh(known, np.ones(len(known))) / (stretches.pairs.sizes + 1)
        return found - np.interp(familiar, FAMILIAR, [0, FAMILIAR_DISCOUNT])


def word_pairs(texts: Texts) -> Hashes:
    return GramSets.of(texts.symbols, texts.lengths, [2]).keys


def find_alerts(texts: Tokens, known: Texts) -> dict[int, str]:
    """The rows that are alerts, each with the stretch of words that most makes it one."""
    if known.reader.language != ENGLISH:
        return {}
    model, stretches = AlertModel.shipped(), Stretches.of(texts)
    scores, parts = model.scores(stretches, word_pairs(known)), stretches.words
    found = {}
    for place in sorted(np.flatnonzero(scores >= model.cut).tolist(), key=scores.__getitem__):
        codes = parts.codes[parts.offsets[place] : parts.offsets[place + 1]]
        words = " ".join(parts.words[code] for code in codes)
        found[int(stretches.rows[place])] = words.replace(CAPITAL, "")
    return found


def warning_of(count: int) -> str:
    return (
        f"{counted(count, 'response')} may tell of self-harm, abuse, neglect or a threat. Have a "
        f"person read each now: in scores, the review_reason is {ALERT}"
    )
