from collections import Counter
from pathlib import Path

import pandas as pd

from ishspark.scoring.responses.labels import find_scales
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.responses.words import Reader

FAULTS = Path(__file__).parents[1] / "scoring" / "faults"


def make_prompt(labelled, question="", samples=(), name="p"):
    """From pairs of a response and its label."""
    responses, labels = zip(*labelled, strict=True)
    scale = find_scales({name: Counter(labels)})[0][name]
    ids = list(map(str, range(len(labels))))
    return Prompt(
        name,
        scale,
        question,
        list(samples),
        ids,
        list(responses),
        list(labels),
        reader=Reader.current(),
    )


def example_prompt(examples, name):
    rows = pd.read_csv(examples / "responses.csv", dtype=str).query("prompt_id == @name")
    given = pd.read_csv(examples / "prompts.csv", index_col="prompt_id").loc[name]
    labelled = zip(rows.response, rows.label, strict=True)
    return make_prompt(labelled, given.question, [given.reference], name)


def succeeded(outcome):
    assert outcome.status == 0, outcome.stderr
    return outcome.stdout


def table(folder, name):
    return pd.read_parquet(folder / f"{name}.parquet")
