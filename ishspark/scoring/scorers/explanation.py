"""Why a response got its score: the words that moved it, and the scored answers nearest to it."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.scoring.lexical.ngrams import Hashes, keys_of, symbols_of
from ishspark.scoring.lexical.reading import Reading
from ishspark.scoring.lexical.texts import Floats, Texts
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.responses.rows import schema_of

EXPLANATION = schema_of("next_label next_probability:f raised_by lowered_by nearest_ids:l")
WORDS_NAMED = 5
NEAREST = 3
LEAST_EFFECT = 0.01
"""Of the range of scores."""
LEAST_SHARE = 0.25
"""Of the effect of a response's strongest word."""


def explain(
    texts: Texts,
    probabilities: Floats,
    codes: NDArray[np.int64],
    prompt: Prompt,
    stem_weights: tuple[Hashes, Floats],
    nearness: NDArray[np.float32],
) -> list[pa.Array]:
    """`EXPLANATION`. `codes` are the chosen labels. `nearness` has a column for each exemplar."""
    scale, rows = prompt.scale, np.arange(len(codes))
    others = probabilities.copy()
    others[rows, codes] = -1
    second, is_alone = others.argmax(axis=1), np.full(len(codes), len(scale.labels) < 2)
    effects = texts.look_up(stem_weights[0], stem_weights[1] @ _credit(scale))
    effects = (effects * texts.is_term).round(6)
    least = np.maximum(LEAST_EFFECT, LEAST_SHARE * texts.most(abs(effects)))[texts.rows]
    return [
        pa.array(scale.labels).take(pa.array(second, mask=is_alone)),
        pa.array(others[rows, second].round(4), mask=is_alone),
        *(_strongest(texts, side, least) for side in (effects, -effects)),
        _nearest(nearness, pa.array(prompt.ids, pa.string())),
    ]


def given_stem_weights(reading: Reading, references: Texts) -> tuple[Hashes, Floats]:
    """With no weights of its own, a prompt credits what its references add to the question."""
    reader, scale = reading.reader, reading.prompt.scale
    given = [*references.lists(), *reading.criteria]
    stems = {stem for text in given for stem in reader.content(text)}
    keys = np.unique(keys_of(symbols_of(stems.difference(reader.content(reading.question)))))
    return keys, np.tile(np.eye(len(scale.labels))[scale.labels.index(scale.top)], (len(keys), 1))


def _credit(scale: Scale) -> Floats:
    """Each label's worth, on a range of 1 about their mean."""
    worth = scale.earning if scale.values is None else scale.values / (np.ptp(scale.values) or 1)
    return worth - worth.mean()


def _strongest(texts: Texts, effects: Floats, least: Floats) -> list[str | None]:
    places = np.flatnonzero(effects >= least)
    return texts.joined(places[np.lexsort([-effects[places], texts.rows[places]])], WORDS_NAMED)


def _nearest(nearness: NDArray[np.float32], ids: pa.Array) -> pa.Array:
    """The nearest first. One that has nothing in common with a response is not listed."""
    left, rows = nearness.copy(), np.arange(len(nearness))
    places = np.full((len(rows), NEAREST), -1)
    for rank in range(min(NEAREST, len(ids))):
        best = left.argmax(axis=1)
        places[:, rank] = np.where(left[rows, best] > 0, best, -1)
        left[rows, best] = 0
    offsets = np.append(0, (places >= 0).sum(axis=1).cumsum()).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, ids.take(places[places >= 0]))
