"""Items that claim the same words of a source: how they compare, and which one keeps them."""

import numpy as np
import pyarrow as pa
from numba import njit
from scipy.special import logit

from ishspark.leaks.claims import Match
from ishspark.leaks.settings import DEFAULT_CUT
from ishspark.leaks.words import Floats, Longs

RIVALRY = {"fit_margin": 1, "rival_cover": -1, "rivals": -1}
UNRIVALLED = 30.0
TIE = 0.25
"""Items whose fits differ by less share a row."""


def in_order(matches: pa.Table) -> pa.Table:
    return matches.sort_by([(name, "ascending") for name in ["text", "start", "id", "end", "fit"]])


def describe_rivals(matches: pa.Table) -> dict[str, Floats]:
    """The features of `RIVALRY`, for matches `in_order`. An item's copies are not its rivals."""
    fits, covers = matches["fit"].to_numpy(), matches["cover"].to_numpy()
    rival, one = _claims(_spans(matches)).T
    identity = matches["identity"].to_numpy()
    rival, one = (each[identity[rival] != identity[one]] for each in (rival, one))
    best, cover = fits - UNRIVALLED, np.zeros(len(fits))
    np.maximum.at(best, one, fits[rival])
    np.maximum.at(cover, one, covers[rival])
    counts = np.bincount(one, minlength=len(fits))
    return dict(zip(RIVALRY, np.array([fits - best, cover, counts], np.float32), strict=True))


def settle(matches: pa.Table) -> list[Match]:
    """Of matches `in_order`, the best of each passage, with the ids of its `copies`.

    A rival must score as well, or reach the default cut. So a lower cut only adds rows.
    """
    scores, identity = matches["score"].to_numpy(), matches["identity"].to_numpy()
    fits = matches["fit"].to_numpy() + 2 * logit(np.clip(scores, 0.01, 0.98))
    rows = [row | {"copies": []} for row in matches.to_pylist()]
    claims: list[list[int]] = [[] for _ in rows]
    for rival, one in _claims(_spans(matches)).tolist():
        claims[one].append(rival)
    kept: dict[int, Match] = {}
    for one in sorted(range(len(rows)), key=lambda one: (-round(fits[one], 3), rows[one]["id"])):
        able = [n for n in claims[one] if n in kept and scores[n] >= min(scores[one], DEFAULT_CUT)]
        if not able:
            kept[one] = rows[one]
            continue
        best = max(able, key=lambda n: (identity[n] == identity[one], fits[n]))
        tied = fits[best] - fits[one] <= TIE and scores[one] >= min(scores[best], DEFAULT_CUT)
        is_new = rows[one]["id"] not in [rows[best]["id"], *rows[best]["copies"]]
        if is_new and (tied or identity[best] == identity[one]):
            rows[best]["copies"].append(rows[one]["id"])
    return [kept[one] for one in sorted(kept)]


def _spans(matches: pa.Table) -> Longs:
    names = ["text", "start", "end", "question_start", "question_end"]
    spans = np.stack([matches[name].to_numpy() for name in names], axis=1)
    # With few of its options, a match has no claim on what stands between them and its question.
    start, end, asked, asked_end = spans.T[1:]
    bare = (matches["options_found"].to_numpy() <= 0.5) & (start == asked) & (asked_end > asked)
    end[bare] = asked_end[bare]
    return spans


@njit(cache=True)
def _claims(spans: Longs) -> Longs:
    """Pairs of matches of which the first covers half of the second, or of its question."""
    pairs = [(0, 0)]  # Numba makes no array of an empty list of tuples
    for one in range(len(spans)):
        for other in range(one + 1, len(spans)):
            if spans[other, 0] != spans[one, 0] or spans[other, 1] >= spans[one, 2]:
                break
            for rival, match in ((one, other), (other, one)):
                for column in (1, 3):
                    first, last = spans[match, column], spans[match, column + 1]
                    shared = min(last, spans[rival, 2]) - max(first, spans[rival, 1])
                    if last > first and 2 * shared >= last - first:
                        pairs.append((rival, match))
                        break
    return np.array(pairs)[1:]
