"""The page of `items`."""

from collections.abc import Sequence
from itertools import accumulate, groupby

from ishspark.formats.pictures import Pictures
from ishspark.report.marking import Item, figures_of, read_items
from ishspark.report.rendering import LIST_BYTES, render_cards, render_page
from ishspark.report.result import Result, Row, Top

ITEMS_SHOWN = 120
LINES_SHOWN = 3_000
PLACES_SHOWN = 100
AROUND = 2
"""Lines above and below one that is unused or in doubt."""


def items(result: Result) -> str:
    cards = item_cards(result.head("items", ITEMS_SHOWN), result.pictures)
    lines = result.rows("reading")
    attention = [n for n, line in enumerate(lines) if line["doubt"] or line["role"] == "unused"]
    attention.sort(key=lambda index: not lines[index]["doubt"])
    around = [
        (lines[index], lines[max(index - AROUND, 0) : index + AROUND + 1])
        for index in attention[:PLACES_SHOWN]
    ]
    return render_page(
        "items/items",
        result,
        cards=cards,
        attention=Top(around, len(attention), result.file("reading")),
        source=_beside_items(result, lines),
    )


def _beside_items(result: Result, lines: Sequence[Row]) -> Top:
    """Each run of lines with the item that it gave, if any."""
    runs = groupby(lines[:LINES_SHOWN], lambda line: (line["file"], line["item_row"]))
    found = [(f"{file}:{row}", list(run)) for (file, row), run in runs]
    items = read_items(result, "items", (id for id, _ in found))
    rows = [(run, items[id] if "stem" in items[id].row else None) for id, run in found]
    sizes = accumulate(len(item.marked(())) if item else 0 for _, item in rows)
    rows = rows[: sum(size < LIST_BYTES / 2 for size in sizes)]
    return Top(rows, len(lines), result.file("reading"))


def item_cards(top: Top, pictures: Pictures | None = None) -> Top:
    items = [Item(row, figures=figures_of(row, pictures)) for row in top.rows]
    return render_cards("item", top._replace(rows=items))
