"""The page of `enemies`: items side by side, to be judged."""

from ishspark.report.charts import histogram
from ishspark.report.pairs import PAIRS_SHOWN, inputs_digest, with_items
from ishspark.report.rendering import render_cards, render_page
from ishspark.report.result import Result, Row

CONFLICTS_SHOWN = 500
CONFLICT_BYTES = 1_000_000
FORMS_SHOWN = 200


def enemies(result: Result) -> str:
    order = result.counts["order"]
    listed, conflicts = with_items(
        result,
        result.top("enemies", order, PAIRS_SHOWN, turns="kind"),
        result.top("form_conflicts", order, CONFLICTS_SHOWN, turns="form"),
    )
    return render_page(
        "enemies/enemies",
        result,
        cards=render_cards("pair", listed, _most_urgent),
        conflicts=render_cards("pair", conflicts, _most_urgent, CONFLICT_BYTES),
        forms=result.top("form_summary", ["-conflicts", "form"], FORMS_SHOWN),
        chart=histogram(result, "enemies", "score", "Score"),
        judging={"sort": "pairs", "inputs": inputs_digest(result)},
    )


def _most_urgent(pair: Row) -> tuple[str, bool, float, str, str]:
    """A key conflict may be a wrong key, which matters even if the two items never meet."""
    can_wait = pair["kind"] != "key_conflict"
    return pair.get("form", ""), can_wait, -pair["score"], pair["id_a"], pair["id_b"]
