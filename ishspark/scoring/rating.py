"""What a rater needs of the output of `score`: each prompt's question, rubric and scale."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from math import floor

import pyarrow.compute as pc

from ishspark.report.result import Result, Row
from ishspark.scoring.responses.labels import is_number

DIGITS = "0123456789"
MONITORED = "monitored"
"""In the app, the reason why a released response is read all the same."""
FURTHER_STEPS = 3
MOST_HALVES = 10


@dataclass(frozen=True)
class RatedPrompt:
    question: str | None
    references: list[str]
    labels: list[str]
    rubric: list[Row]
    exemplars: Mapping[str, tuple[str, str]]
    """The label and the text of each scored response that the model keeps, by its id."""

    @property
    def further_labels(self) -> list[str]:
        """Numbers that training lacked, which a rater may still need: higher ones, and halves."""
        if not self.labels or not all(map(is_number, self.labels)):
            return []
        given = sorted(map(float, self.labels))
        higher = [floor(given[-1]) + step for step in range(1, FURTHER_STEPS + 1)]
        halves = [(a + b) / 2 for a, b in pairwise(given) if b - a == 1]
        further = [*(halves if len(halves) <= MOST_HALVES else []), *higher]
        return [f"{value:g}" for value in further if not self.rubric or value < given[-1]]

    @property
    def choices(self) -> list[tuple[str, str, str]]:
        """Each label, as saved and as shown, and its key on the keyboard, which may be empty.

        A score of one digit is its own key. Named labels are numbered from 1.
        """
        named = not any(label[:1].isdecimal() for label in self.labels)
        keys = DIGITS[1:] if named else [each if each in {*DIGITS} else "" for each in self.labels]
        return [
            (label, label.replace("_", " "), keys[place] if place < len(keys) else "")
            for place, label in enumerate(self.labels)
        ]


def read_prompts(result: Result) -> dict[str, RatedPrompt]:
    """Responses that name no prompt are under the empty id."""
    stated = {row["prompt_id"]: row for row in result.rows("prompts")} or _from_scores(result)
    rubrics = result.rows_by("rubric", "prompt_id", filter(None, stated))
    exemplars: dict[str, dict[str, tuple[str, str]]] = {id: {} for id in stated}
    for row in result.rows("exemplars"):
        text = row.get("response", f"Response {row['response_id']}")
        exemplars[row["prompt_id"]][row["response_id"]] = row["label"], text
    prompts = {
        id or "": RatedPrompt(
            row.get("question"),
            row.get("reference") or [],
            row["labels"],
            rubrics[id],
            exemplars[id],
        )
        for id, row in stated.items()
    }
    return {id: prompts[id] for id in sorted(prompts)}


def _from_scores(result: Result) -> dict[str, Row]:
    """Earlier folders have no table of prompts, so the scale is the labels that occur."""
    questions: dict[str, str | None] = {}
    labels: dict[str, set[str]] = {"predicted": set(), "label": set()}
    for rows in result.scan("scores"):
        for name in labels.keys() & set(rows.column_names):
            labels[name].update(pc.unique(rows[name]).drop_null().to_pylist())
        names = [name for name in ("prompt_id", "question") if name in rows.column_names]
        for row in rows.group_by(names).aggregate([]).to_pylist():
            questions[row["prompt_id"]] = questions.get(row["prompt_id"]) or row.get("question")
    given = labels["predicted"]  # the input's own labels count if they are on the same scale
    scale = _scale(given | labels["label"] if given & labels["label"] else given)
    return {id: {"question": text, "labels": scale} for id, text in questions.items()}


def _scale(labels: Collection[str]) -> list[str]:
    if labels and all(map(str.isdecimal, labels)):
        return [str(score) for score in range(max(map(int, labels)) + 1)]
    return sorted(labels)
