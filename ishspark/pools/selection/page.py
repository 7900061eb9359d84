"""The page of `select`."""

from ishspark.enemies.settings import DEFAULT_CUT
from ishspark.items.page import item_cards
from ishspark.report.marking import read_items
from ishspark.report.rendering import render_page
from ishspark.report.result import Result

SELECTED_SHOWN, CLOSEST_SHOWN, VALUES_SHOWN = 500, 5, 300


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
