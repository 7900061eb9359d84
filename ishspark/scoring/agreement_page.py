"""The pages of `train` and `evaluate`: how far machine scores can stand in for people's."""

from collections import Counter
from collections.abc import Sequence

import pyarrow.compute as pc

from ishspark.report.charts import Axis, Chart
from ishspark.report.rendering import render_cards, render_page
from ishspark.report.result import Result, Row, Top
from ishspark.scoring.evaluation.bootstrap import OVERALL
from ishspark.scoring.response_pages import PROMPTS_SHOWN

ROWS_SHOWN = 300
LABELS_APART = 0.07
"""On the review curve, in the share reviewed."""


def evaluate(result: Result) -> str:
    main = "qwk" if result.counts["numeric"] else "kappa"
    is_overall, is_main = pc.field("prompt_id") == OVERALL, pc.field("metric") == main
    prompts = result.top("metrics", ["value", "prompt_id"], PROMPTS_SHOWN, is_main & ~is_overall)
    overall: Row = {"prompt_id": OVERALL}
    shown = [overall, *prompts.rows]
    result.attach(shown, "prompt_id", "metrics", "confusion", "flags", "prompts", "references")
    for prompt in shown:
        prompt["metrics"] = {row["metric"]: row for row in prompt["metrics"]}
    groups: dict[tuple[str, str], Row] = {}
    for row in result.rows("subgroups", is_overall):
        groups.setdefault((row["subgroup"], row["group"]), dict(row))[row["metric"]] = row
    return render_page(
        "scoring/agreement",
        result,
        main=main,
        overall=overall,
        cards=render_cards("scoring/prompt", prompts, result=result),
        flags=result.top("flags", ["flag", "value", "prompt_id"], ROWS_SHOWN, turns="flag"),
        groups=Top(list(groups.values())[:ROWS_SHOWN], len(groups), result.file("subgroups")),
        clearances=result.top("policy", ["-status", "prompt_id"], ROWS_SHOWN),
        monitoring=result.head("monitoring", ROWS_SHOWN),
        raters=result.head("raters", ROWS_SHOWN),
        plans=result.rows("review_plan"),
        games=_games(result.rows("gaming")),
        curve=_review_curve(result.rows("review_curve"), main, overall["metrics"]),
    )


def train(result: Result) -> str:
    if result.counts.get("trained", True):
        return evaluate(result)
    rubric = result.top("rubric", ["prompt_id", "criterion_id"], ROWS_SHOWN)
    return render_page("scoring/rubric", result, rubric=rubric)


def _games(rows: Sequence[Row]) -> list[tuple[str, int, int]]:
    """Each kind, with how many were tried and got through. The most successful comes first."""
    tried, through = Counter[str](), Counter[str]()
    for row in rows:
        tried[row["kind"]] += row["tried"]
        through[row["kind"]] += row["got_through"]
    games = [(kind, count, through[kind]) for kind, count in tried.items()]
    return sorted(games, key=lambda game: -game[2] / game[1])


def _review_curve(rows: Sequence[Row], main: str, overall: Row) -> Chart | None:
    """Past nine tenths reviewed, too few responses are left for a figure to mean much."""
    rows = [row for row in rows if row["reviewed"] <= 0.9]
    lines = {
        style: [(row["reviewed"], row[name]) for row in rows if row[name] is not None]
        for style, name in [("rival", main), ("main", "accuracy")]
    }
    if len(set(lines["main"])) < 2:
        return None
    marked = []
    if "unreviewed_accuracy" in overall:
        marked = [(overall["reviewed"]["value"], overall["unreviewed_accuracy"]["value"])]
    x = Axis.over("Share sent to review, for any reason", [0, 1], "{:.0%}".format)
    figures = [figure for line in (*lines.values(), marked) for _, figure in line]
    y = Axis.over("Agreement on the rest", [1, *figures])
    chart = Chart("Agreement against the share reviewed", x, y, height=230)
    for style, line in lines.items():
        chart.line(line, style)
    last = -1.0
    for row in rows:
        if row["reviewed"] - last >= LABELS_APART:
            last, point = row["reviewed"], (row["reviewed"], row["accuracy"])
            hint = f"From {row['min_confidence']:.2f}: {last:.0%} reviewed, {point[1]:.0%} agree"
            chart.dot(point, "main", hint, 3)
            chart.label(point, f"{row['min_confidence']:.2f}")
    for point in marked:
        chart.dot(point, "mixed", "As marked for review", 5)
    return chart
