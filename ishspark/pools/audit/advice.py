"""What stands behind a verdict, and what to change in the model."""

from collections.abc import Mapping

from ishspark.pools.audit.findings import Findings
from ishspark.pools.audit.spread import Spread
from ishspark.pools.audit.verdicts import MIXED, is_alike
from ishspark.pools.generation.model import DISTRACTOR_SET
from ishspark.pools.settings import AuditSettings
from ishspark.pools.summary import name_some
from ishspark.report.wording import counted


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
    if remedy.change == "values":
        what = "wordings of" if remedy.element.partition(".")[0] == "stem" else "values to"
        change = f"add {remedy.added} {what} {remedy.element}, as long and as varied as today's"
    elif remedy.change == "versions":
        change = (
            f"add {counted(remedy.added, 'version')} of the stem. In each, replace the same "
            f"{remedy.words} of its {len(found.fixed_words)} fixed words with words that no other "
            "version has"
        )
    else:
        change = (
            f"add a part to the stem with {remedy.added} alternative sentences, each with "
            f"{counted(remedy.words, 'content word')} found nowhere else in the model"
        )
    mean = found.spreads["csi_masked"].mean
    said = f"To bring masked CSI from {mean:.2f} to about {remedy.expected:.2f}, {change}."
    short = [
        row["element"]
        for row in sorted(found.feedback, key=lambda row: -(row["csi_masked_drop"] or 0))
        if (row["csi_masked_floor"] or 0) > threshold and row["element"] != DISTRACTOR_SET
    ]
    return said + (f" More values of {name_some(short)} cannot do it." if short else "")
