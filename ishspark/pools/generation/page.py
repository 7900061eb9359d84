"""The page of `generate`."""

from ishspark.items.page import ITEMS_SHOWN, item_cards
from ishspark.report.rendering import render_page
from ishspark.report.result import Result

MODELS_LISTED = 300


def generate(result: Result) -> str:
    sample = result.top("items", ["id"], ITEMS_SHOWN, turns="model")
    models = result.head("models", MODELS_LISTED)
    return render_page("pools/generate", result, cards=item_cards(sample), models=models)
