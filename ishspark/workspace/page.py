"""The pages of `sync`, `forms`, `decisions` and `history`."""

import pyarrow.compute as pc

from ishspark.report.rendering import render_page
from ishspark.report.result import Result
from ishspark.workspace.changes import CHANGES
from ishspark.workspace.decision_tables import STATUSES

ROWS_SHOWN = 500


def sync(result: Result) -> str:
    changes = result.top("changes", ["id"], ROWS_SHOWN, turns="change")
    rows = sorted(changes.rows, key=lambda row: (CHANGES.index(row["change"]), row["id"]))
    return render_page("workspace/sync", result, changes=changes._replace(rows=rows), kinds=CHANGES)


def forms(result: Result) -> str:
    proposed = (pc.field("rank") == 1) | pc.field("rank").is_null()
    unread = pc.field("decision").is_null() | (pc.field("decision") == "lapsed")
    return render_page(
        "workspace/forms",
        result,
        forms=result.top("form_summary", ["passes", "form"], ROWS_SHOWN),
        changes=result.top("replacements", ["form", "id"], ROWS_SHOWN, proposed),
        closest=result.top("form_closest", ["-score", "form", "id_a", "id_b"], ROWS_SHOWN, unread),
        records={row["form"]: row["record"] for row in result.rows("form_sign_offs")},
    )


def decisions(result: Result) -> str:
    made = result.top("decisions", ["-when", "id_a"], ROWS_SHOWN)
    return render_page("workspace/decisions", result, made=made, meanings=STATUSES)


def history(result: Result) -> str:
    return render_page("workspace/history", result, events=result.head("history", ROWS_SHOWN))
