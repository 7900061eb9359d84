"""The pages of `generate`, `audit` and `select`."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow.compute as pc

from ishspark.enemies.settings import DEFAULT_CUT
from ishspark.items.page import ITEMS_SHOWN, item_cards
from ishspark.pools.audit.tables import ENDS
from ishspark.report.charts import Axis, Chart
from ishspark.report.marking import read_items
from ishspark.report.rendering import render_cards, render_page
from ishspark.report.result import Bin, Result, Row

MODELS_SHOWN = 500
MODELS_LISTED = 300
SELECTED_SHOWN, CLOSEST_SHOWN, VALUES_SHOWN = 500, 5, 300
MODELS_NUMBERED = 20
USABLE_BANDS = (1, 2, 3, 4, 5, 10, 20, 50, 100)
RULES = {"ish": "ish", "csi_masked": "csi"}
"""The verdict that each measure decides."""
TITLES = {"ish": "ISH", "csi_masked": "CSI, numbers masked"}


def audit(result: Result) -> str:
    settings = result.manifest["settings"]
    models = result.top("models", ["usable", "-csi_masked_mean", "model"], MODELS_SHOWN)
    result.attach(models.rows, "model", "histograms", "feedback")
    unrelated = result.rows("histograms", pc.field("model").is_null())
    ids = (model[f"{end}_id_{side}"] for model in models.rows for end in ENDS for side in "ab")
    items = read_items(result, "pair_items", filter(None, ids))
    for model in models.rows:
        model["charts"] = [_overlay(model["histograms"], unrelated, m, settings) for m in RULES]
        model["ends"] = [
            (end, items[model[f"{end}_id_a"]], items[model[f"{end}_id_b"]], model[f"{end}_score"])
            for end in ENDS[: model["usable_of"] - 1]
        ]
    plotted = result.top("models", ["model"], MODELS_SHOWN).rows  # not the worst: a fair picture
    # Dots are numbered as the rows of the table are, since names would cover each other.
    numbers = {model["model"]: number for number, model in enumerate(models.rows, 1)}
    changed = pc.field("change") != "unchanged"
    usable = Counter(n for rows in result.scan("models", ["usable"]) for n in rows[0].to_pylist())
    return render_page(
        "pools/audit",
        result,
        models=models,
        cards=render_cards("pools/model", models, cut=DEFAULT_CUT),
        charts=[_mean_and_sd(plotted, measure, settings, numbers) for measure in RULES],
        plotted=len(plotted),
        numbered=len(plotted) <= MODELS_NUMBERED,
        by_usable=_in_bands(usable),
        changes=result.top("changes", ["-drifted", "model"], MODELS_SHOWN, changed),
    )


def _in_bands(models: Mapping[int, int]) -> dict[str, int]:
    """How many models have each number of usable items."""
    bands: Counter[str] = Counter()
    for usable, count in sorted(models.items()):
        band = bisect_right(USABLE_BANDS, usable)
        low, high = USABLE_BANDS[band - 1], [*USABLE_BANDS, 0][band] - 1
        name = f"{low} or more" if high < 0 else f"{low} to {high}" if high > low else f"{low}"
        bands[name] += count
    return bands


def _mean_and_sd(
    models: Sequence[Row], measure: str, settings: Mapping[str, Any], numbers: Mapping[str, int]
) -> Chart:
    rule, title = RULES[measure], TITLES[measure]
    points = [
        (model, (model[f"{measure}_mean"], model[f"{measure}_sd"]))
        for model in models
        if model[f"{measure}_mean"] is not None
    ]
    least_mean, most_sd = settings[f"isomorph_{rule}"], settings["isomorph_sd"]
    x = Axis.over(
        f"Mean {title}", [least_mean - 0.05, 1, *(mean for _, (mean, _) in points)], steps=7
    )
    y = Axis.over("SD", [0, 1.2 * most_sd, *(sd for _, (_, sd) in points)], steps=7)
    chart = Chart(f"Models by the mean and SD of {title}", x, y, height=300)
    chart.area([(least_mean, 1, most_sd)], "zone")
    chart.line([(least_mean, 0), (least_mean, y.high)], "limit")
    chart.line([(x.low, most_sd), (1, most_sd)], "limit")
    few = len(models) <= MODELS_NUMBERED
    for model, point in points:
        described = f"{model['model']}: mean {point[0]:.2f}, SD {point[1]:.2f}"
        chart.dot(point, model[f"{rule}_verdict"] or "none", described, 4.5 if few else 2.2)
    for model, point in sorted(points, key=lambda each: each[1][1]) if few else ():
        chart.label(point, str(numbers[model["model"]]))  # labels stack upwards
    return chart


def _overlay(
    own: Sequence[Row], unrelated: Sequence[Row], measure: str, settings: Mapping[str, Any]
) -> Chart | None:
    ours, theirs = _shares(own, measure), _shares(unrelated, measure)
    if not ours:
        return None
    x = Axis.over(TITLES[measure], [0, 1, *(low for low, _, _ in ours + theirs)])
    y = Axis.over("Share of pairs", [0, *(each[2] for each in ours + theirs)], "{:.0%}".format, 3)
    chart = Chart(f"{x.title} of this model's pairs and of unrelated ones", x, y, height=160)
    chart.area(theirs, "rival")
    chart.area(ours, "main overlaid")
    limit = settings[f"isomorph_{RULES[measure]}"]
    chart.line([(limit, 0), (limit, y.high)], "limit")
    return chart


def _shares(rows: Sequence[Row], measure: str) -> list[Bin]:
    bins = [row for row in rows if row["measure"] == measure]
    total = sum(row["pairs"] for row in bins)
    return [(row["low"], row["high"], row["pairs"] / total) for row in bins]


def generate(result: Result) -> str:
    sample = result.top("items", ["id"], ITEMS_SHOWN, turns="model")
    models = result.head("models", MODELS_LISTED)
    return render_page("pools/generate", result, cards=item_cards(sample), models=models)


def select(result: Result) -> str:
    closest = result.top("closest", ["-score", "id_a", "id_b"], CLOSEST_SHOWN).rows
    items = read_items(result, "items", (pair[f"id_{end}"] for pair in closest for end in "ab"))
    return render_page(
        "pools/select",
        result,
        closest=[(items[pair["id_a"]], items[pair["id_b"]], pair["score"]) for pair in closest],
        balance=result.head("balance", VALUES_SHOWN),
        cards=item_cards(result.top("items", ["pick"], SELECTED_SHOWN)),
        cut=DEFAULT_CUT,
    )
