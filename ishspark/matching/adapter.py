"""An encoder's vectors for a stem and its key, each read once.

The default encoder reads the two as one text, so that the key is understood as the answer to its
question. Our adapter, from `python -m fitting.adapter`, says how much each word piece counts.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ishspark.matching.words import Values, unit
from ishspark.models.encoder import Encoder, OnnxEncoder

FILE = files("ishspark.matching") / "adapter.npz"
OPENING_PIECES, CLOSING_PIECES, KEY_PIECES = 32, 64, 32
"""Of a long stem, the default encoder reads the opening and the end, where the question stands."""
CONTEXT = 0.5
"""Another encoder reads a key alone, and this much of its stem's vector stands in for context."""
_UNRELATED = """
    Which organ filters the blood?; Who painted the ceiling of the chapel?; Solve for x.; Granite;
    What is the capital of Peru?; A contract without consideration is void.; 42; Photosynthesis;
    How does a transistor amplify a signal?; Why do prices rise when supply falls?; A metaphor;
    A 60-year-old man has chest pain. What is the next step?; Which team won the cup in 1998?;
    Choose the word that completes the sentence.; What does this function return?; Penicillin;
    When should a driver give way?; How many moons has Mars?; Short-term memory; To save energy;
    Quelle est la durée du mandat ?; ¿Qué animal vive en el desierto?; Wie lang ist der Fluss?
"""


class Adapter(NamedTuple):
    piece_weights: Values
    """Logarithms, by word piece."""
    attention: Values
    """Its product with a piece's vector adds to that logarithm."""
    centre: Values
    """The mean vector of many stems and keys."""


class Reading(NamedTuple):
    pieces: NDArray[np.int64]
    states: Values
    key_start: int


@cache
def shipped() -> Adapter:
    with FILE.open("rb") as file, np.load(file) as saved:
        return Adapter(*(saved[name].astype(np.float32) for name in Adapter._fields))


def read(encoder: OnnxEncoder, stem: str, key: str = "") -> Reading:
    start, *asked, end = encoder.word_pieces(stem, whole=True)
    del asked[OPENING_PIECES:-CLOSING_PIECES]
    pieces = np.array([start, *asked, *encoder.word_pieces(key)[1:-1][:KEY_PIECES], end])
    return Reading(pieces[1:-1], encoder.states(pieces[None])[0, 1:-1], len(asked))


@dataclass(frozen=True)
class AdaptedEncoder:
    encoder: Encoder

    @cached_property
    def fingerprint(self) -> str:
        own = repr([OPENING_PIECES, CLOSING_PIECES, KEY_PIECES, CONTEXT, _UNRELATED]).encode()
        return sha256(self.encoder.fingerprint.encode() + own + FILE.read_bytes()).hexdigest()

    def stem_and_key(self, stem: str, key: str) -> Values:
        """Two rows. That of an empty text is 0."""
        if self._default:
            pieces, states, start = read(self._default, stem, key)
            parts = slice(start), slice(start, None)
            return np.array([_pooled(pieces[part], states[part]) for part in parts])
        asked, answer = self.encode([stem, key])
        return np.array([asked, unit(answer + CONTEXT * asked) * bool(key)])

    def encode(self, texts: list[str]) -> Values:
        if not (encoder := self._default):
            vectors = unit(self.encoder.encode(texts) - self._centre)
            return vectors * np.array(list(map(bool, texts)), bool)[:, None]
        read_once = {}
        for text in dict.fromkeys(texts):
            pieces = np.array(encoder.word_pieces(text))
            read_once[text] = _pooled(pieces[1:-1], encoder.states(pieces[None])[0, 1:-1])
        pooled = np.array(list(map(read_once.__getitem__, texts)), np.float32)
        return pooled.reshape(len(texts), len(shipped().centre))

    @property
    def _default(self) -> OnnxEncoder | None:
        own = self.encoder
        return own if isinstance(own, OnnxEncoder) and own.is_default else None

    @cached_property
    def _centre(self) -> Values:
        """Some models give any two texts a high cosine. Less this, unrelated ones have about 0."""
        return self.encoder.encode([text.strip() for text in _UNRELATED.split(";")]).mean(axis=0)


def _pooled(pieces: NDArray[np.int64], states: Values) -> Values:
    adapter = shipped()
    summed = np.exp(adapter.piece_weights[pieces] + states @ adapter.attention) @ states
    return unit(unit(summed) - adapter.centre) if len(pieces) else summed
