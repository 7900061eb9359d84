"""One prompt's numeric scores as the input of RSMTool's `rsmeval`."""

import re
from collections.abc import Sequence
from hashlib import sha256

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.formats.csv_export import write_csv
from ishspark.scoring.responses.reader import LABELS
from ishspark.scoring.responses.rows import distinct, texts_of
from ishspark.storage import filesystem


def experiment_id(prompt_id: str) -> str:
    """RSMTool allows letters, digits and `_`. A hash keeps ids apart that would then be alike."""
    plain = re.sub(r"[^a-z0-9_]+", "_", prompt_id.lower())[:60]
    if plain and plain == prompt_id:
        return plain
    return f"{plain}_{sha256(prompt_id.encode()).hexdigest()[:8]}"


def compared(subgroups: Sequence[str], scores: pa.Table) -> pa.Table:
    """The rows that have both labels, in the columns that `write_rsmeval` reads."""
    scores = scores.filter(pc.field("label").is_valid() & pc.field("predicted").is_valid())
    names = ["prompt_id", "response_id", *LABELS, "continuous_score", *subgroups]
    absent = pa.nulls(len(scores), pa.string())
    return pa.table({n: scores[n] if n in scores.column_names else absent for n in names})


def write_rsmeval(folder: str, subgroups: Sequence[str], group: tuple[str, pa.Table]) -> None:
    """`config.json` and `scores.csv`, in a folder for the prompt."""
    prompt_id, scores = group
    human, second, predicted = (
        scores[name].cast(pa.float64()) for name in ("label", "second_label", "predicted")
    )
    system = pc.coalesce(scores["continuous_score"], predicted)
    columns = {
        "response_id": distinct(texts_of(scores, "response_id")),
        "human": human,
        "system": system,
    }
    if second.null_count < len(second):
        columns["human2"] = second
    groups = {f"group_{experiment_id(name.lower())}": scores[name] for name in subgroups}
    ends = pc.min_max(pa.chunked_array([*human.chunks, *second.chunks, *predicted.chunks])).as_py()
    config = {
        "experiment_id": (name := experiment_id(prompt_id)),
        "predictions_file": "scores.csv",
        "id_column": "response_id",
        "human_score_column": "human",
        "system_score_column": "system",
        **({"second_human_score_column": "human2"} if "human2" in columns else {}),
        "trim_min": ends["min"],
        "trim_max": ends["max"],
        "exclude_zero_scores": False,
        "subgroups": list(groups),
    }
    filesystem.write_json(filesystem.join(folder, name, "config.json"), config)
    table = pa.table(columns | groups).sort_by("response_id")
    write_csv(table, filesystem.join(folder, name, "scores.csv"))
