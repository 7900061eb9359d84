"""The pages of `references`, `features` and `score`: responses, and what they are compared with."""

import hashlib

import pyarrow.compute as pc

from ishspark.report.charts import histogram
from ishspark.report.marking import Text
from ishspark.report.pairs import inputs_digest
from ishspark.report.rendering import render_cards, render_page
from ishspark.report.result import Result, Row, Top
from ishspark.report.wording import clipped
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
    order = ["confidence", "prompt_id", "response_id"]
    queue = result.top("scores", order, QUEUE_SHOWN, pc.field("review"), "review_reason")
    prompts = read_prompts(result) if queue.rows else {}
    criteria = result.rows_by("criteria", "response_id", (row["response_id"] for row in queue.rows))
    for row in queue.rows:
        id = row["prompt_id"] = row["prompt_id"] or ""
        text = row.get("response") or ""
        row["criteria"] = [each for each in criteria[row["response_id"]] if each["prompt_id"] == id]
        # A browser keeps a score under this, so that it stores no text.
        row["digest"] = hashlib.sha256((text or inputs_digest(result)).encode()).hexdigest()[:16]
        row |= shown_response(row, prompts[id], result.language)
    scales = {
        row["prompt_id"]: {"question": row["prompt"].question, "choices": row["prompt"].choices}
        for row in queue.rows
    }
    return render_page(
        "scoring/score",
        result,
        cards=render_cards("scoring/response", queue, lambda row: [row[name] for name in order]),
        chart=histogram(result, "scores", "confidence", "Confidence", "responses"),
        drifted=result.top("drift", ["prompt_id"], PROMPTS_SHOWN, pc.field("drifted")),
        judging={"sort": "responses", "prompts": scales},
    )


def shown_response(row: Row, prompt: RatedPrompt, language: str) -> Row:
    """What its card takes. The response is whole, since a rater must read all of it."""
    texts = row.get("response") or "", clipped(row.get("closest_reference") or "")
    return row | {"texts": [Text(text, language) for text in texts], "prompt": prompt}


def _prompt_cards(result: Result) -> Top:
    prompts = result.head("prompts", PROMPTS_SHOWN)
    result.attach(prompts.rows, "prompt_id", "prompts", "references")
    return render_cards("scoring/prompt", prompts, result=result)
