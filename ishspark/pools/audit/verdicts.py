"""Isomorph or variant (Latifi et al., section 5), the effect size, and what to change."""

from collections.abc import Mapping
from math import sqrt

from ishspark.pools.audit.findings import Findings
from ishspark.pools.audit.spread import Spread
from ishspark.pools.columns import DISTRACTOR_SET
from ishspark.pools.settings import AuditSettings
from ishspark.pools.summary import name_some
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


def explain(
    found: Findings, verdicts: Mapping[str, str | None], unrelated: Spread, settings: AuditSettings
) -> dict[str, str | None]:
    """The columns `reason` and `advice`. `unrelated` is ISH over unrelated pairs."""
    rules = {
        "ISH": (verdicts["ish_verdict"], found.spreads["ish"], settings.isomorph_ish),
        "CSI": (verdicts["csi_verdict"], found.spreads["csi_masked"], settings.isomorph_csi),
    }
    reasons, alike = [], set()
    for name, (verdict, spread, limit) in rules.items():
        if verdict and spread.mean is not None and spread.sd is not None:
            mean, sd = _beside(spread.mean, limit), _beside(spread.sd, settings.isomorph_sd)
            reasons.append(f"{name} says {verdict}: its mean {mean}, and its SD {sd}.")
            alike |= {name} if is_alike(spread.mean, limit) else set()
    advice = [_on_usable_items(found)]
    if verdicts["verdict"] == MIXED:
        advice.append(_meaning(alike, unrelated, settings))
    if "CSI" in alike:
        advice.append(_on_wording(found, settings.isomorph_csi))
    return {"reason": " ".join(reasons) or None, "advice": " ".join(filter(None, advice)) or None}


def _beside(value: float, limit: float) -> str:
    if abs(value - limit) < 0.005:
        return f"{value:.3f} is at the limit of {limit:.2f}"
    side = "above" if value > limit else "below"
    return f"{value:.2f} is {abs(value - limit):.2f} {side} {limit:.2f}"


def _meaning(alike: set[str], unrelated: Spread, settings: AuditSettings) -> str:
    if not alike:
        return "The wording varies enough, and all pairs differ by about as much."
    if len(alike) == 2:
        return "Most items are much the same, and a few stand apart."
    if "CSI" in alike:
        return "The items share most of their words."
    if (unrelated.mean or 0) + (unrelated.sd or 0) > settings.isomorph_ish:
        return (
            f"The wording varies, and even unrelated items have an ISH of {unrelated.mean:.2f} in "
            "this space, so trust CSI."
        )
    return "The wording varies, but the words that change mean much the same."


def _on_usable_items(found: Findings) -> str | None:
    usable = found.usable
    if usable.decided_by:
        return (
            f"Each usable item has its own value of {usable.decided_by}, so expect one more usable "
            "item for each value that you add there."
        )
    if len(usable.ids) == 1 < usable.looked_at:
        return (
            "Count this model as one item. Only an element that changes what is asked, and with it "
            "the key, will give more."
        )
    return None


def _on_wording(found: Findings, threshold: float) -> str:
    if (remedy := found.remedy) is None:
        return f"No single change brings masked CSI under {threshold:.2f}."
    mean = found.spreads["csi_masked"].mean
    said = f"To bring masked CSI from {mean:.2f} to about {remedy.expected:.2f}, {remedy.change}."
    short = [
        row["element"]
        for row in sorted(found.feedback, key=lambda row: -(row["csi_masked_drop"] or 0))
        if (row["csi_masked_floor"] or 0) > threshold and row["element"] != DISTRACTOR_SET
    ]
    return said + (f" More values of {name_some(short)} cannot do it." if short else "")
