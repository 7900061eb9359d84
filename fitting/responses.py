"""The public sets of scored responses, and which part of each may be fitted on.

Settings are chosen on SemEval-2013's and SAF's training sets, ASAP-SAS's odd prompts and the even
prompts of the short facts. The other parts are for reporting.
"""

from collections import Counter

import pandas as pd

from benchmarks.measure import data_folder
from fitting import splits
from ishspark.formats.source import ReadOptions
from ishspark.scoring.responses.labels import find_scales
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.responses.reader import open_responses, response_spec
from ishspark.scoring.responses.words import Reader


def read(path):
    rows = open_responses([str(path)], response_spec(labelled=True), ReadOptions()).read().table
    return rows.drop_columns(["_file", "_row"]).to_pandas().fillna({"response": ""})


def semeval(split, corpus="*"):
    folders = sorted(data_folder().glob(f"responses/semeval2013/{corpus}/{split}"))
    return pd.concat(map(read, folders), ignore_index=True)


def asap(fitted=None):
    rows = read(data_folder() / "responses" / "asap_sas_train.tsv")
    return rows if fitted is None else rows[rows.prompt_id.map(int) % 2 == fitted]


def real(name):
    """One of the sets in real/responses, with its prompts' texts."""
    rows, prompts = (
        splits.read(data_folder(), f"real/responses/{name}_{part}")
        for part in ("responses", "prompts")
    )
    rows = rows.merge(prompts[["prompt_id", "question", "reference"]])
    rows = rows.assign(label=rows.label.map("{:g}".format)).drop(columns="raters", errors="ignore")
    return rows.assign(reference=[[text] if text else [] for text in rows.reference])


def saf(split):
    return real("saf_en").query("split == @split").drop(columns="split")


def digiklausur():
    """Without the answers that are the reference itself."""
    rows = real("digiklausur")
    references = rows.reference.str[0].map(splits.wording)
    return rows[rows.response.map(splits.wording) != references]


def short_facts(fitted=None):
    rows = real("short_facts")
    return rows if fitted is None else rows[rows.prompt_id.str[1:].map(int) % 2 != fitted]


def prompts_of(rows):
    rows = rows.astype({"label": str})
    counts = {name: Counter(own.label) for name, own in rows.groupby("prompt_id")}
    scales, reader = find_scales(counts)[0], Reader.current()
    for name, own in rows.groupby("prompt_id"):
        first = own.iloc[0]
        samples = [] if first.get("reference") is None else list(first.reference)
        columns = [list(own[column]) for column in ("response_id", "response", "label")]
        question = first.get("question") or ""
        yield Prompt(name, scales[name], question, samples, *columns, reader=reader).shuffled(0)
