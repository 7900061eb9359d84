"""The page of `leaks`: each item beside the passages that give it away."""

import pyarrow.compute as pc

from ishspark.leaks.provenance import UNRELATED
from ishspark.report.marking import Item, Text, read_items
from ishspark.report.rendering import render_cards, render_page
from ishspark.report.result import Result, Row, among
from ishspark.report.wording import clipped

LEAKS_SHOWN = 2_500
LEADS_SHOWN, LEAD_BYTES = 600, 1_500_000
ROWS_SHOWN = 300
WORST_ITEMS = ["-key_exposed", "-sources", "-score", "id"]
BEST_LEADS = ["item_rank", "-score", "source", "row", "start"]
WORST_LEAKS = ["-key_exposed", "-score", "id", "source", "row", "start"]


def shown_leak(row: Row, item: Item) -> Row:
    """What a card shows of a row of `leaks` or `leads`."""
    passage = Text(clipped(row["excerpt"]), item.language) if row.get("excerpt") else None
    return (
        dict.fromkeys(["csi", "ish", "evidence_id"])
        | row
        | {"item": item, "passage": passage, "tally": None}
    )


def leaks(result: Result) -> str:
    is_repeat = "previous" in result.counts
    news_first = ["-new"] if is_repeat else []
    worst = result.top("retire", [*news_first, *WORST_ITEMS], LEAKS_SHOWN).rows
    places = {row["id"]: place for place, row in enumerate(worst)}
    top = result.top("leaks", [*news_first, *WORST_LEAKS], LEAKS_SHOWN, among("id", places), "id")
    items = read_items(result, "items", places)
    rows = [
        shown_leak(leak, items[leak["id"]]) | {"tally": worst[places[leak["id"]]]}
        for leak in top.rows
    ]
    given = result.rows("verdicts", pc.field("verdict") == "leak")
    confirmed = {(row["evidence_id"], row["source"]) for row in given}
    for row in rows:
        row["verdict"] = "leak" if (row["evidence_id"], row["source"]) in confirmed else None
    top = top._replace(rows=rows, total=result.size("leaks"))
    leads = result.top("leads", BEST_LEADS, LEADS_SHOWN)
    likely = read_items(result, "lead_items", (lead["id"] for lead in leads.rows))
    leads = leads._replace(rows=[shown_leak(lead, likely[lead["id"]]) for lead in leads.rows])
    is_related = (pc.field("items") > 0) | (pc.field("looks_like") != UNRELATED)
    return render_page(
        "leaks/leaks",
        result,
        cards=render_cards("leaks/leak", top, lambda leak: places[leak["id"]]),
        leads=render_cards("leaks/leak", leads, lambda lead: lead["item_rank"], LEAD_BYTES),
        judging={"sort": "leaks"},
        topics=result.top("topics", ["-share", "-items", "topic"], ROWS_SHOWN),
        sources=result.top("sources", ["-items", "-coverage", "source"], ROWS_SHOWN, is_related),
        skipped=result.head("skipped", ROWS_SHOWN),
    )
