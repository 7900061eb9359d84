"""A rubric: for each prompt, the criteria that earn points."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
from rapidfuzz.distance import OSA

from ishspark.errors import InputError, Problem
from ishspark.formats import cells
from ishspark.formats.columns import Column, TableSpec
from ishspark.formats.tables import open_table
from ishspark.job.job import Job
from ishspark.scoring.responses.intake import respellings
from ishspark.scoring.responses.labels import MAX_LABELS, Scale, in_order, totals_of
from ishspark.scoring.responses.prompt import Criterion, Prompt
from ishspark.scoring.responses.reader import PROMPTS
from ishspark.scoring.responses.rows import respell, table_of
from ishspark.text.spellings import plain

Rubric = Mapping[str, Sequence[Criterion]]

MAX_CRITERIA = 20
MAX_CRITERION_CHARACTERS = 1_000
RUBRIC = TableSpec(
    "rubric",
    [
        PROMPTS.columns[0],
        Column(
            "criterion", ["criteria", "key point", "marking point", "description"], required=True
        ),
        Column("points", ["point", "marks", "mark", "score", "weight"], "number", required=True),
    ],
)


def read_rubric(job: Job, file: str, known: Collection[str], are_all_known: bool) -> Rubric:
    """Prompt ids take the spelling of those that are `known`, from responses or `--prompts`.

    Any faulty row stops the job, for without it every score of its prompt would be too low.
    """
    source = open_table([file], RUBRIC, job.reader.options)
    loaded = source.read()
    problems = list(loaded.rejected)
    spellings = respellings(Counter(loaded.table["prompt_id"].to_pylist()), known)
    rubric: dict[str, list[Criterion]] = defaultdict(list)
    for row in respell("prompt_id", spellings, loaded.table).to_pylist():
        criterion, earlier = Criterion(row["criterion"], row["points"]), rubric[row["prompt_id"]]
        name = row["prompt_id"]
        stray = None if name in known else _stray(name, known, rubric, are_all_known)
        if cause := stray or _fault(criterion, earlier):
            problems.append(Problem(row["_file"], row["_row"], cause))
        else:
            earlier.append(criterion)
    if problems or not rubric:
        raise InputError.from_problems(problems or [Problem(file, None, "has no criterion")])
    job.reader.accept(source, "rubric")
    return dict(rubric)


def _stray(
    name: str, known: Collection[str], earlier: Collection[str], must_be_known: bool
) -> str | None:
    """Why an id that only the rubric has cannot be taken for a new prompt."""
    alike = [other for other in (*sorted(known), *earlier) if _is_slip(name, other, other in known)]
    if must_be_known:
        hint = f"; is it {alike[0]!r}?" if alike else ". Correct it, or list it in --prompts"
        return f"prompt {name!r} is neither in --prompts nor among the responses{hint}"
    if alike:
        return (
            f"prompt {name!r} differs from {alike[0]!r} by a slip; if not, list both in --prompts"
        )
    return None


def _is_slip(one: str, other: str, by_letters: bool) -> bool:
    """Apart only in punctuation, or `by_letters` in one that is added, dropped or out of place."""
    if one == other or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    a, b = (re.sub(r"[\W_]", "", name.casefold()) for name in (one, other))
    is_reordered = sorted(a) == sorted(b)
    is_near = min(len(a), len(b)) > 2 and OSA.distance(a, b) == 1
    return a == b or (by_letters and is_near and (len(a) != len(b) or is_reordered))


def _fault(criterion: Criterion, earlier: Sequence[Criterion]) -> str | None:
    if not 0.01 <= criterion.points <= 1_000:
        return "points must be from 0.01 to 1,000; a rubric cannot take points away"
    if len(criterion.text) > MAX_CRITERION_CHARACTERS:
        return f"criterion has over {MAX_CRITERION_CHARACTERS:,} characters; state one fact a row"
    if len(earlier) >= MAX_CRITERIA:
        return f"its prompt has over {MAX_CRITERIA} criteria, which is the limit"
    if any(plain(criterion.text) == plain(other.text) for other in earlier):
        return "its prompt has this criterion twice"
    if len(totals_of([each.points for each in (*earlier, criterion)])) > MAX_LABELS:
        return f"its prompt's points add up to over {MAX_LABELS} different scores; round them"
    return None


def with_criteria(prompt: Prompt, criteria: Sequence[Criterion], labels: Collection[str]) -> Prompt:
    """Numbers are scored on every total that the points can make, and the `labels` in training.

    A prompt without a sample answer gets all its criteria as one.
    """
    prompt = replace(
        prompt, criteria=criteria, samples=prompt.samples or [" ".join(c.text for c in criteria)]
    )
    if prompt.scale.values is None:
        return prompt
    scale = scale_of(criteria)
    if beyond := [label for label in labels if not 0 <= float(label) <= float(scale.top)]:
        raise InputError(
            f"prompt {prompt.id} has the label {beyond[0]}, but its rubric gives from 0 to "
            f"{scale.top} points. Make the points add up to the top score"
        )
    return replace(prompt, scale=replace(scale, labels=in_order([*scale.labels, *labels])))


def scale_of(criteria: Sequence[Criterion]) -> Scale:
    totals = totals_of([criterion.points for criterion in criteria]).tolist()
    labels = tuple(str(cells.text_of(total)) for total in totals)
    return Scale(labels, labels[-1], labels[0])


def rubric_table(prompts: Mapping[str, Prompt]) -> pa.Table:
    rows = [
        (name, number, criterion.text, criterion.points)
        for name in sorted(prompts)
        for number, criterion in enumerate(prompts[name].criteria, 1)
    ]
    return table_of(rows, "prompt_id criterion_id:i criterion points:f")
