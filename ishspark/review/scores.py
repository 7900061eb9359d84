"""The output of `score`: its responses copied for rating, and its scores with people's put in."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from ishspark.decisions.record import person
from ishspark.errors import InputError
from ishspark.report.result import Result
from ishspark.review.panel import Panel
from ishspark.scoring.rating import MONITORED, read_prompts
from ishspark.workspace.sql import to_json

Key = tuple[str, str, str]
"""A prompt's id, a response's id, and its text."""

_KEY = ("prompt_id", "response_id", "response")
_MACHINE = (
    *("predicted", "confidence", "closest_reference", "unseen_prompt", "review_words"),
    *(
        "identical_group",
        "next_label",
        "next_probability",
        "raised_by",
        "lowered_by",
        "nearest_ids",
    ),
)
_CRITERION = ("criterion", "points", "met", "evidence")
_TRAINING = ("prompt_id", "response_id", "question", "reference", "response", "label")
_RATED = ("label", "rater", "second_label", "second_rater")
_NOT_BLIND = ("predicted", "continuous_score", *_MACHINE[-5:])

_UPSERT = """
    INSERT INTO responses
    VALUES (NULL, ?, ?, ?, ?4, ?, 1, iif(?4 IS NULL, 'unmarked', 'open'), NULL)
    ON CONFLICT DO UPDATE SET reason = excluded.reason, machine = excluded.machine, present = 1,
        state = iif(state IN ('open', 'unmarked'), excluded.state, state)
"""


@dataclass
class _Rated:
    """A response that people have scored."""

    state: str
    label: str | None
    scores: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each person's latest label and their name, in the order in which they first gave one."""
    notes: dict[str, None] = field(default_factory=dict)

    @property
    def second_label(self) -> str | None:
        """Of the first two people's scores, one that was not the final one, if there is such."""
        given = [label for label, _ in self.scores.values()][:2]
        return max(given, key=lambda label: label != self.label) if given[1:] else None


class Scores:
    def __init__(self, result: Result) -> None:
        if result.manifest.get("no_text"):
            raise InputError(
                f"{result.folder}: was written with --no-text, so there is nothing for a rater to "
                "read. Run score again without it"
            )
        self.result, self.prompts = result, read_prompts(result)

    def copy_into(self, panel: Panel) -> None:
        """Once for each run of `score`. Ratings stay with the responses whose text is the same."""
        with panel.transaction():
            if panel.fact("scores") == self.result.manifest:
                return
            criteria = defaultdict(list)
            for row in self.result.rows("criteria"):
                verdict = {name: row[name] for name in _CRITERION}
                criteria[row["prompt_id"], row["response_id"]].append(verdict)
            panel.execute("UPDATE responses SET present = 0")
            for row in self._rows():
                key = _key(row)
                machine = {name: row.get(name) for name in _MACHINE}
                machine["criteria"] = criteria.get(key[:2], [])
                reason = MONITORED if row.get("monitored") is True else row["review_reason"]
                panel.execute(_UPSERT, [*key, reason, to_json(machine)])
            panel.execute("INSERT INTO response_search (response_search) VALUES ('rebuild')")
            panel.set_fact("scores", self.result.manifest)

    def final_scores(self, panel: Panel, hidden: Collection[int], is_lead: bool) -> pa.Table:
        """Every row of `scores`, as `evaluate` reads it. One that waits gets no final score.

        Only a lead sees what the machine gave a response that is yet to be read blind.
        """
        rated, table = _rated(panel, hidden), pa.concat_tables(self.result.scan("scores"))
        shown = {*_KEY, "predicted", "review", "monitored"}.intersection(table.column_names)
        added, is_blind = list[dict[str, Any]](), []
        for row in table.select(list(shown)).to_pylist():
            human = rated.get(_key(row))
            is_blind.append(not (human or is_lead) and row.get("monitored") is True)
            if human:
                given = [cell for each in human.scores.values() for cell in each]
                by = "person" if human.state == "decided" else "disputed"
                raters, notes = "; ".join(given[1::2]), "; ".join(human.notes)
                added.append(dict(zip(_RATED, given, strict=False)))
                added[-1] |= {"final_score": human.label, "scored_by": by}
                added[-1] |= {"raters": raters, "notes": notes}
            elif row["review"] or is_blind[-1]:
                added.append({"scored_by": "waiting"})
            else:
                added.append({"final_score": row["predicted"], "scored_by": "machine"})
        visible = pa.array(range(len(table)), mask=pa.array(is_blind).to_numpy(False))
        columns = {
            name: table[name].take(visible) if name in _NOT_BLIND else table[name]
            for name in table.column_names
        }
        ours = {name: columns.pop(name) for name in ("response_id", "prompt_id")}
        if "released" in self.result.counts:  # else a column of that name is the user's
            del columns["final_score"]
        for name in ("final_score", "scored_by", "raters", "notes", *_RATED):
            ours[name] = pa.array([each.get(name) for each in added], pa.string())
        theirs = {f"input_{name}" if name in ours else name: columns[name] for name in columns}
        return pa.table(ours | theirs)

    def training_rows(self, panel: Panel, hidden: Collection[int]) -> pa.Table:
        """The responses that people have scored, as `train` reads them."""
        rows: list[dict[str, str | None]] = []
        for key, rated in _rated(panel, hidden).items():
            if rated.state == "decided":
                prompt = self.prompts[key[0]]
                references = to_json(prompt.references) if prompt.references else None
                rows.append(dict(zip(_KEY, key, strict=True)))
                rows[-1] |= {"question": prompt.question, "reference": references}
                rows[-1] |= {"label": rated.label, "second_label": rated.second_label}
        schema = pa.schema(dict.fromkeys([*_TRAINING, "second_label"], pa.string()))
        return pa.Table.from_pylist(rows, schema)

    def _rows(self) -> Iterator[dict[str, Any]]:
        return (row for rows in self.result.scan("scores") for row in rows.to_pylist())


def _key(row: Mapping[str, Any]) -> Key:
    return row["prompt_id"] or "", row["response_id"], row["response"] or ""


def _rated(panel: Panel, hidden: Collection[int]) -> dict[Key, _Rated]:
    query = """
        SELECT number, prompt_id, response_id, response, state, responses.label AS agreed,
            ratings.label, who, note, final
        FROM ratings JOIN responses USING (number)
        WHERE present AND undone_at IS NULL ORDER BY prompt_id, number, rating
    """
    found: dict[Key, _Rated] = {}
    for row in panel.execute(query):
        if row["number"] not in hidden:
            rated = found.setdefault(_key(row), _Rated(row["state"], row["agreed"]))
            # A lead who settles a dispute has seen the others' scores: their own first one stays.
            if not (row["final"] and person(row["who"]) in rated.scores):
                rated.scores[person(row["who"])] = row["label"], row["who"]
            rated.notes |= dict.fromkeys(filter(None, [row["note"]]))
    return found
