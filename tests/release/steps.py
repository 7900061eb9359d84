"""The commands and calls that are recorded from the release, and repeated by the tests.

They run in one folder that holds `examples`. A command's `--out` is its name.
"""

from pathlib import Path

import pandas as pd

import ishspark

RESPONSES = "examples/responses.csv --prompts examples/prompts.csv"
NEW_RESPONSES = "examples/new_responses.csv --prompts examples/prompts.csv"
KEY = "--key-file examples/demo.key"

COMMANDS = {
    "items": "items examples/bank.csv",
    "rejected": "items examples/faulty.csv",
    "space": "space examples/bank.csv",
    "svd-space": "space examples/bank.csv --config examples/svd.toml",
    "pairs": "pairs items --space space --top-k 2",
    "svd-pairs": "pairs examples/new_items.csv --against items --space svd-space --all",
    "vectors": f"vectors examples/bank.csv --space space {KEY}",
    "vector-pairs": f"pairs examples/new_items.csv --against vectors --space space {KEY} --all",
    "enemies": "enemies examples/bank.csv --space space --verdicts examples/verdicts.csv"
    " --forms examples/forms.csv",
    "leaks": "leaks examples/bank.csv --sources examples/collected --space space",
    "leaks-again": "leaks examples/bank.csv --sources examples/collected --previous leaks",
    "tune": "tune examples/rated_pairs.csv --config examples/tune.toml",
    "generate": "generate examples/models --sample 12",
    "audit": "audit generate --select 3",
    "audit-again": "audit generate --previous audit --fail-on drift",
    "references": f"references {RESPONSES} --method mead",
    "features": f"features {RESPONSES}",
    "best-model": f"train {RESPONSES}",
    "paper-model": f"train {RESPONSES} --scorer paper",
    "best-scores": f"score {NEW_RESPONSES} --model best-model",
    "paper-scores": f"score {NEW_RESPONSES} --model paper-model",
    "evaluate": "evaluate best-scores",
}
COMMANDS_OF = {
    "1ebb9c8": COMMANDS,
    "46da415": COMMANDS
    | {
        "rubric-model": f"train {RESPONSES} --rubric examples/rubric.csv",
        "rubric-scores": f"score {NEW_RESPONSES} --model rubric-model",
    },
}
"""By the commit of each release."""
STATUS = {"enemies": 3}  # the forms hold enemies

INPUTS = {
    "faulty.csv": "id,stem\nA,What is the capital of Peru?\nB,\n",
    "svd.toml": 'stemming = true\nweighting = "ppmi"\nsvd = 8\nunit_words = true\n'
    'stopwords = "function_words"\nsentence_symbols = true\ncsi_counts = true\n',
    "tune.toml": "[tune]\nwindow = [2, 6]\nstopwords = 25\nalpha = 0.1\ndimensions = 250\nsvd = 0\n"
    "drop_components = 0\nidf_power = 1.0\n",
}

AWKWARD_TEXTS = [
    "The patient's temperature is 38.5 °C; it wasn't 1.2.3.",
    "THE PATIENTS’ TEMPERATURES ARE ３８.５ ℃",
    "Größe, naïve ﬁnal İstanbul x² H₂O snake_case",
    "grösse naive final istanbul x2 h2o snake case",
    "पानी का क्वथनांक 水的沸点是多少 ما هي درجة غليان الماء",
    "पानी 水的沸点是多少 الماء",
]


def _bank():
    return ishspark.read_items("examples/bank.csv")


def _scores(model):
    return ishspark.score_responses(pd.read_csv("examples/new_responses.csv"), model)


CALLS = {
    "read_items": _bank,
    "similar_pairs": lambda: ishspark.similar_pairs(_bank(), top_k=1, by="ish"),
    "awkward_pairs": lambda: ishspark.similar_pairs(
        AWKWARD_TEXTS,
        space=ishspark.Space.from_texts(AWKWARD_TEXTS, ishspark.SpaceSettings(stopwords=0)),
        all=True,
    ),
    "score_pairs": lambda: ishspark.score_pairs(
        _bank()[:10], _bank()[5:15], space=ishspark.load_space("space")
    ),
    "generate_items": lambda: ishspark.generate_items("examples/models", sample=5, seed=3),
    "audit_items": lambda: ishspark.audit_items(ishspark.read_items("generate"), sample=8, seed=1),
    "find_enemies": lambda: ishspark.find_enemies(_bank()),
    "find_leaks": lambda: ishspark.find_leaks(
        _bank(), {"notes": Path("examples/collected/coaching-notes.md").read_text("utf-8")}
    ),
    "best_scores": lambda: _scores("best-model"),
    "paper_scores": lambda: _scores("paper-model"),
}
