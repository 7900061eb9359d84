"""Scoring against a rubric, with 24 scored answers a prompt and with none, and gaming it.

python -m benchmarks.scoring_rubrics [development] [written]

Settings are chosen on `development`. Both sets are model-written. Every prompt is taken as cleared.
"""

import os
import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

import ishspark
from benchmarks.measure import data_folder
from benchmarks.scoring import scored, share
from fitting.written_rubrics import development
from ishspark.scoring.settings import DEFAULT_ENTAILMENT


def written():
    names = "rubric_prompts", "rubrics", "rubric_responses"
    return [pd.read_json(data_folder() / "written" / f"{name}.jsonl", lines=True) for name in names]


def describe(scores):
    """QWK is pooled, for a prompt has too few answers for its own."""
    honest, games = (scores[(scores["sort"] == "honest") == side] for side in (True, False))
    pairs, draws = honest[["label", "predicted"]].to_numpy(int), np.random.default_rng(0)
    samples = [pairs, *(draws.choice(pairs, len(pairs)) for _ in range(300))]
    qwk, *resampled = (cohen_kappa_score(*each.T, weights="quadratic") for each in samples)
    low, high = np.quantile(resampled, [0.025, 0.975])
    return (
        f"QWK {qwk:.2f} ({low:.2f} to {high:.2f}); reviewed {share(honest.review)}; "
        f"games through {share((games.predicted != '0') & ~games.review)}"
    )


def measure(prompts, rubric, rows):
    train, test = (rows[rows["split"] == split] for split in ("train", "test"))
    judged = {"entailment": DEFAULT_ENTAILMENT, "cache": os.environ.get("ISHSPARK_CACHE")}
    for name, given in {
        "default": {"responses": train},
        "rubric": {"responses": train, "rubric": rubric},
        "rubric and entailment": {"responses": train, "rubric": rubric, **judged},
        "rubric alone": {"rubric": rubric},
        "rubric alone, with entailment": {"rubric": rubric, **judged},
    }.items():
        scores = scored(test, ishspark.train_scorer(prompts=prompts, games=0, **given))
        review = scores.review & (scores.review_reason != "prompt_not_cleared")
        print(f"  {name}:", describe(scores.assign(sort=test["sort"], review=review)), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ishspark.ResultWarning)
    sets = {each.__name__: each for each in (development, written)}
    for name in sys.argv[1:] or sets:
        print(name)
        measure(*sets[name]())
