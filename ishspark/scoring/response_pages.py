"""The pages of `references`, `features` and `score`: responses, and what they are compared with."""

import hashlib

import pyarrow.compute as pc

from ishspark.report.charts import histogram
from ishspark.report.marking import Text
from ishspark.report.pairs import inputs_digest
from ishspark.report.rendering import render_cards, render_page
from ishspark.report.result import Result, Row, Top
from ishspark.scoring.checks.alerts import ALERT
from ishspark.scoring.rating import RatedPrompt, read_prompts

PROMPTS_SHOWN = 400
QUEUE_SHOWN = 2_000
FEATURES_SHOWN = 100


def references(result: Result) -> str:
    return render_page("scoring/references", result, cards=_prompt_cards(result))


def features(result: Result) -> str:
    first = result.top("features", ["prompt_id", "response_id"], FEATURES_SHOWN)
    return render_page("scoring/features", result, first=first, cards=_prompt_cards(result))


def score(result: Result) -> str:
    """Alerts come first. Released responses follow the queue, as far as the page has room."""
    order = ["confidence", "prompt_id", "response_id"]
    is_alert = pc.field("review_reason") == ALERT
    alerts = result.top("scores", order[1:], QUEUE_SHOWN, is_alert)
    queue = result.top(
        "scores", order, QUEUE_SHOWN, pc.field("review") & ~is_alert, "review_reason"
    )
    is_shown = ~pc.field("review")
    if "monitored" in result.counts:  # their readers must not learn what the machine gave
        is_shown &= ~pc.field("monitored")
    released = result.top("scores", order, max(QUEUE_SHOWN - len(queue.rows), 1), is_shown)
    rows = [*alerts.rows, *queue.rows, *released.rows]
    queue = Top(rows, alerts.total + queue.total + released.total, queue.file)
    prompts = read_prompts(result) if queue.rows else {}
    criteria = result.rows_by("criteria", "response_id", (row["response_id"] for row in queue.rows))

    def shown(row: Row) -> Row:
        id = row["prompt_id"] = row["prompt_id"] or ""
        text = row.get("response") or ""
        row["criteria"] = [each for each in criteria[row["response_id"]] if each["prompt_id"] == id]
        # A browser keeps a score under this, so that it stores no text.
        row["digest"] = hashlib.sha256((text or inputs_digest(result)).encode()).hexdigest()[:16]
        return shown_response(row, prompts[id], result.language)

    def place(row: Row) -> list[object]:
        return [row["review_reason"] != ALERT, not row["review"], *map(row.get, order)]

    scales = {
        id: {"question": prompts[id].question, "choices": prompts[id].choices}
        for id in sorted({row["prompt_id"] or "" for row in queue.rows})
    }
    return render_page(
        "scoring/score",
        result,
        cards=render_cards("scoring/response", queue._replace(rows=list(map(shown, rows))), place),
        chart=histogram(result, "scores", "confidence", "Confidence", "responses"),
        drifted=result.top("drift", ["prompt_id"], PROMPTS_SHOWN, pc.field("drifted")),
        judging={"sort": "responses", "prompts": scales},
    )


def shown_response(row: Row, prompt: RatedPrompt, language: str) -> Row:
    """What its card takes. The response is whole, since a rater must read all of it."""
    marked = row.get("response") or ""
    if words := row.get("review_words"):
        marked = Text(marked, language).marked(Text(words, language).stems)
    ids = filter(prompt.exemplars.__contains__, row.get("nearest_ids") or ())
    return row | {
        "marked": marked,
        "nearest": [prompt.exemplars[id] for id in ids],
        "prompt": prompt,
    }


def _prompt_cards(result: Result) -> Top:
    prompts = result.head("prompts", PROMPTS_SHOWN)
    result.attach(prompts.rows, "prompt_id", "prompts", "references")
    return render_cards("scoring/prompt", prompts, result=result)
