"""Choosing each prompt's policy from scores that were made without their own labels."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from ishspark.scoring.evaluation.metrics import Floats, agreement, ratio
from ishspark.scoring.evaluation.tally import BANDS, CONFIDENCE_UNIT
from ishspark.scoring.policy import Clearance

PRIOR_ERRORS = 4.0
"""What all prompts say of a prompt's errors counts as much as this many errors of its own."""
ASSURANCE = 0.85
"""The chance with which a cut must reach its target."""
FEWEST_RELEASED = 5
"""A cut that leaves fewer of a prompt's responses promises nothing."""


class Releasable(NamedTuple):
    """A prompt's responses that have no other reason for review, at each cut from 0 to 0.99."""

    counts: Floats
    """Cuts by human labels by predicted ones."""
    doubt: Floats
    """The errors that their confidence foretells."""
    values: Floats | None

    @classmethod
    def of(cls, cells: pd.DataFrame, numeric: bool) -> "Releasable":
        labels = sorted({*cells.label, *cells.predicted}, key=float if numeric else str)
        cells = cells[(cells.review != "always").to_numpy() & (cells.band >= 0).to_numpy()]
        bands, responses = cells.band.to_numpy(int), cells.responses.to_numpy()
        counts, index = np.zeros((BANDS, len(labels), len(labels))), pd.Index(labels)
        places = bands, index.get_indexer(cells.label), index.get_indexer(cells.predicted)
        np.add.at(counts, places, responses)
        doubt = np.bincount(bands, responses - cells.units.to_numpy() / CONFIDENCE_UNIT, BANDS)
        from_top = (each[::-1].cumsum(axis=0)[::-1] for each in (counts, doubt))
        return cls(next(from_top), next(from_top), np.array(labels, float) if numeric else None)

    @property
    def sizes(self) -> Floats:
        return self.counts.sum(axis=(1, 2))

    @property
    def errors(self) -> Floats:
        return self.sizes - np.trace(self.counts, axis1=1, axis2=2)

    def error_rates(self, usual: Floats, assurance: float) -> Floats:
        """The rate that new responses stay under with some chance.

        A prompt makes some multiple of the errors that are foretold. The multiple has a gamma prior
        around the `usual` one, so a prompt with few responses leans on the others.
        """
        expected = usual * self.doubt + 1e-9
        multiple = gammaincinv(PRIOR_ERRORS + self.errors, assurance) / (PRIOR_ERRORS + expected)
        return ratio(multiple * expected, self.sizes).clip(0, 1)

    def with_errors(self, rates: Floats) -> Floats:
        """`counts` as shares, with errors of the usual kinds at these rates."""
        same = np.eye(self.counts.shape[1])
        shares = np.nan_to_num(ratio(self.counts[0], self.sizes[0]))
        chance = np.outer(shares.sum(axis=1), shares.sum(axis=1)) + 1e-6
        wrong, right = (self.counts + 10 * shares + 0.01 * chance) * (1 - same), self.counts * same
        wrong, right = (
            ratio(part, part.sum(axis=(1, 2), keepdims=True)) for part in (wrong, right)
        )
        return (1 - rates)[:, None, None] * right + rates[:, None, None] * np.nan_to_num(wrong)


def choose_clearances(
    cells: pd.DataFrame,
    numeric: bool,
    target: tuple[str, float] | None,
    least: float | None,
    flagged: Collection[str],
) -> Mapping[str, Clearance]:
    """Each prompt's lowest cut that serves a `target`.

    Without one, all but the `flagged` are cleared. No cut is under `least`.
    """
    prompts = {str(name): Releasable.of(own, numeric) for name, own in cells.groupby("prompt_id")}
    errors = np.sum([own.errors for own in prompts.values()], axis=0)
    doubt = np.sum([own.doubt for own in prompts.values()], axis=0)
    usual = (errors + PRIOR_ERRORS) / (doubt + PRIOR_ERRORS)
    usual_cut = Clearance().min_confidence if least is None else least
    clearances = {}
    for name, own in prompts.items():
        cut = _lowest_cut(own, usual, *target, least or 0) if target else usual_cut
        if cut is None or (not target and name in flagged):
            clearances[name] = Clearance(False, usual_cut)
        else:
            rate = own.error_rates(usual, 0.5)[min(int(cut * BANDS + 1e-9), BANDS - 1)]
            clearances[name] = Clearance(
                True, cut, None if np.isnan(rate) else round(1 - float(rate), 4)
            )
    return clearances


def _lowest_cut(
    own: Releasable, usual: Floats, metric: str, target: float, least: float
) -> float | None:
    figures = agreement(own.with_errors(own.error_rates(usual, ASSURANCE)), own.values)[metric]
    # A cut lies at the least confidence that it releases: nothing is known of what lies below.
    is_met = np.diff(own.sizes, append=0) < 0
    cuts = np.arange(BANDS) / BANDS
    serves = (figures >= target) & is_met & (own.sizes >= FEWEST_RELEASED) & (cuts >= least)
    if metric != "accuracy":  # these need both labels among the released
        serves &= (own.counts.sum(axis=2) > 0).sum(axis=1) > 1
    return float(cuts[serves][0]) if serves.any() else None
