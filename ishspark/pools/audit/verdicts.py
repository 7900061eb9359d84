"""Isomorph or variant (Latifi et al., section 5), and the effect size."""

from math import sqrt

from ishspark.pools.audit.findings import Findings
from ishspark.pools.audit.spread import Spread
from ishspark.pools.settings import AuditSettings
from ishspark.similarity.search.bank import TOLERANCE

ISOMORPH, VARIANT, MIXED = "isomorph", "variant", "mixed"
BANDS = {"very large": 2.0, "large": 0.8, "medium": 0.5, "small": 0.2, "negligible": -0.2}
"""Cohen's bands, and one above them, where the two distributions hardly overlap."""


def is_alike(mean: float, mean_above: float) -> bool:
    return mean > mean_above + TOLERANCE


def by_rule(spread: Spread, mean_above: float, sd_below: float) -> str | None:
    if spread.mean is None or spread.sd is None:
        return None
    alike, uniform = is_alike(spread.mean, mean_above), spread.sd < sd_below - TOLERANCE
    return MIXED if alike != uniform else ISOMORPH if alike else VARIANT


def judge(findings: Findings, settings: AuditSettings) -> dict[str, str | None]:
    """Both verdicts, the one that sums them up, and why any is missing."""
    masked, known = findings.spreads["csi_masked"], findings.varying_words_known
    by_ish = by_rule(findings.spreads["ish"], settings.isomorph_ish, settings.isomorph_sd)
    by_csi = by_rule(masked, settings.isomorph_csi, settings.isomorph_sd)
    note = None
    if findings.items < 2:
        note = "one item has no pairs"
    elif by_ish is None:
        note = "no ISH verdict: fewer than two items have a vector in this space"
    elif known is not None and known < 0.5:
        by_ish, note = None, "no ISH verdict: the space lacks most of the words that vary"
    elif by_ish != ISOMORPH and masked.mean is not None and masked.mean >= 1 - TOLERANCE:
        # Two numerals can have far-apart vectors while the item asks the same thing.
        by_ish, note = None, "no ISH verdict: only numbers or function words vary"
    elif by_csi is None:
        note = "no CSI verdict: fewer than two items hold more than function words"
    elif by_csi == MIXED and (masked.mean or 0) <= settings.isomorph_csi / 2:
        note = "the items share few words; CSI is mixed only because its SD is low too"
    given = {by_ish, by_csi} - {None}
    verdict = MIXED if len(given) > 1 else next(iter(given), None)
    return {"verdict": verdict, "ish_verdict": by_ish, "csi_verdict": by_csi, "note": note}


def effect_size(pool: Spread, unrelated: Spread) -> float | None:
    """Cohen's d. The two variances weigh alike, as the numbers of pairs are arbitrary."""
    if pool.mean is None or pool.sd is None or unrelated.mean is None or unrelated.sd is None:
        return None
    pooled = sqrt((pool.sd**2 + unrelated.sd**2) / 2)
    return round((pool.mean - unrelated.mean) / pooled, 9) if pooled > TOLERANCE else None


def band(effect: float | None) -> str | None:
    if effect is None:
        return None
    return next((name for name, least in BANDS.items() if effect >= least), "less alike")
