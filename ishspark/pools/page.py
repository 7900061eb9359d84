"""The pages of `generate`, `select` and `audit`."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from string import ascii_uppercase
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ishspark.enemies.settings import DEFAULT_CUT
from ishspark.items.page import ITEMS_SHOWN, item_cards
from ishspark.report.charts import Axis, Chart
from ishspark.report.marking import read_items
from ishspark.report.rendering import render_cards, render_page
from ishspark.report.result import Bin, Result, Row
from ishspark.report.wording import whole

MODELS_SHOWN, SELECTED_SHOWN, CLOSEST_SHOWN, VALUES_SHOWN = 500, 500, 5, 300
ENDS = ["closest", "farthest"]
MODELS_LETTERED = 20
USABLE_BANDS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 50, 100)
RULES = {"ish": "ish", "csi_masked": "csi"}
"""The verdict that each measure decides."""
TITLES = {"ish": "ISH", "csi_masked": "CSI, numbers masked"}


def generate(result: Result) -> str:
    sample = result.top("items", ["id"], ITEMS_SHOWN, turns="model")
    models = result.head("models", MODELS_SHOWN)
    return render_page("pools/generate", result, cards=item_cards(sample), models=models)


def select(result: Result) -> str:
    closest = result.top("closest", ["-score", "id_a", "id_b"], CLOSEST_SHOWN).rows
    items = read_items(result, "items", (pair[f"id_{end}"] for pair in closest for end in "ab"))
    return render_page(
        "pools/select",
        result,
        closest=[(items[pair["id_a"]], items[pair["id_b"]], pair["score"]) for pair in closest],
        balance=result.head("balance", VALUES_SHOWN),
        cards=item_cards(result.top("items", ["pick"], SELECTED_SHOWN), result.pictures),
        cut=DEFAULT_CUT,
    )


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
    # A few dots get the letters of their rows in the table, since names would cover each other.
    few = models.total <= MODELS_LETTERED
    letters = dict(
        zip((model["model"] for model in models.rows), ascii_uppercase * few, strict=False)
    )
    changed = pc.field("change") != "unchanged"
    return render_page(
        "pools/audit",
        result,
        models=models,
        cards=render_cards("pools/model", models, cut=DEFAULT_CUT),
        charts=[_mean_and_sd(plotted, measure, settings, letters) for measure in RULES],
        plotted=len(plotted),
        letters=letters,
        by_usable=_by_usable_items(result),
        changes=result.top("changes", ["-drifted", "model"], MODELS_SHOWN, changed),
    )


def _by_usable_items(result: Result) -> Chart:
    tables = result.scan("models", ["usable"])
    usable = np.concatenate([rows["usable"].to_numpy() for rows in tables])
    models = np.bincount(np.searchsorted(USABLE_BANDS, usable, "right") - 1).tolist()
    ends = [
        f"{low}" if low + 1 == high else f"{low}+" for low, high in pairwise([*USABLE_BANDS, 0])
    ]
    names = [(place + 0.5, name) for place, name in enumerate(ends[: len(models)])]
    x = Axis("Usable items", 0, len(models), names)
    y = Axis.over("Models", [0, 1.15 * max(models)], whole, 4, least_step=1)
    chart = Chart("How many models have each number of usable items", x, y)
    chart.area([(place + 0.1, place + 0.9, count) for place, count in enumerate(models)], "main")
    return chart


def _mean_and_sd(
    models: Sequence[Row], measure: str, settings: Mapping[str, Any], letters: Mapping[str, str]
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
    for model, point in points:
        described = f"{model['model']}: mean {point[0]:.2f}, SD {point[1]:.2f}"
        chart.dot(point, model[f"{rule}_verdict"] or "none", described, 4.5 if letters else 2.2)
    for model, point in sorted(points, key=lambda each: each[1][1]) if letters else ():
        chart.label(point, letters[model["model"]])  # labels stack upwards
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
