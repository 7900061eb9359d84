"""Accuracy and speed of `train` and `score`, through the command line.

python -m benchmarks.scoring [semeval] [encoder] [entailment] [private] [asap] [facts] [speed]
    [prompts] [top_scorers]

ISHSPARK_CACHE names a folder that keeps the entailment model's results between runs.
"""

import os
import random
import sys
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score, f1_score
from sklearn.pipeline import make_pipeline

from benchmarks.measure import data_folder, ishspark
from benchmarks.scoring_facts import misspell, simulate
from ishspark.cli.app import run
from ishspark.formats.source import ReadOptions
from ishspark.scoring.responses.reader import open_responses, response_spec


def public(*path):
    return data_folder().joinpath("responses", *path)


def read(path):
    rows = open_responses([str(path)], response_spec(labelled=True), ReadOptions()).read().table
    return rows.drop_columns(["_file", "_row"]).to_pandas().fillna({"response": ""})


def command(*arguments):
    """In this process, so that untimed commands share one Spark session."""
    with redirect_stdout(StringIO()):
        if status := run([*map(str, arguments), "--overwrite"]):
            sys.exit(status)


def overall(folder, *names):
    metrics = pd.read_parquet(folder / "metrics.parquet").set_index(["prompt_id", "metric"])
    found = [(name, *metrics.loc["(overall)", name]) for name in names]
    return ", ".join(
        f"{name} {value:.3f}" + ("" if np.isnan(low) else f" ({low:.3f} to {high:.3f})")
        for name, value, low, high in found
    )


def share(marks):
    low, high = binomtest(int(marks.sum()), len(marks)).proportion_ci(method="wilson")
    return f"{marks.sum()} of {len(marks)}, {marks.mean():.1%} ({low:.1%} to {high:.1%})"


def checked(folder):
    """Honest answers that go to review only because a check took them for a game, or for odd."""
    scores = pd.read_parquet(folder / "scores.parquet")
    marks = scores.review & (scores.confidence >= 0.6) & (scores.review_reason != "blank")
    plain = scores.review_reason.isin(["gibberish", "copy_of_question", "keywords", "reversed"])
    return (
        f"sent by the checks alone {share(marks)}, by the four plain rules {(marks & plain).sum()}"
    )


def games(folder):
    tried, through = pd.read_parquet(folder / "gaming.parquet")[["tried", "got_through"]].sum()
    return f"games through {share(np.arange(tried) < through)}"


def cache(work):
    return "--cache", os.environ.get("ISHSPARK_CACHE") or work / "cache"


def held_out(work, responses, *names):
    command("score", responses, "--model", work / "model", *cache(work), "--out", work / "scores")
    command("evaluate", work / "scores", "--out", work / "agreement")
    names += "calibration_error", "reviewed", "unreviewed_accuracy"
    return f"{overall(work / 'agreement', *names)}, {checked(work / 'scores')}"


def baseline(train, test):
    """The peer: TF-IDF of words and word pairs, and logistic regression, for each prompt."""
    predicted, known = pd.Series("", test.index), train.groupby("prompt_id")
    for prompt, new in test.groupby("prompt_id"):
        own = known.get_group(prompt)
        if own.label.nunique() == 1:
            predicted[new.index] = own.label.iloc[0]
            continue
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        model = make_pipeline(words, LogisticRegression(C=10, max_iter=500))
        predicted[new.index] = model.fit(own.response, own.label).predict(new.response)
    return predicted


def mean_qwk(rows, predicted):
    return np.mean(
        [
            cohen_kappa_score(
                own.label.map(int), predicted[own.index].map(int), weights="quadratic"
            )
            for _, own in rows.groupby("prompt_id")
        ]
    )


def semeval(work, *flags):
    for corpus in ("beetle", "sciEntsBank"):
        folder = public("semeval2013", corpus)
        command("train", folder / "train", "--out", work / "model", *flags, *cache(work))
        print(corpus, *flags, "cross-validated:", overall(work / "model", "weighted_f1"))
        print(f"  {games(work / 'model')}")
        for split in sorted(folder.glob("test-*")):
            print(f"  {split.name}:", held_out(work, split, "weighted_f1"))
        test = read(folder / "test-unseen-answers")
        peer = f1_score(test.label, baseline(read(folder / "train"), test), average="weighted")
        print(f"  baseline on unseen answers: {peer:.3f}", flush=True)


def encoder(work):
    semeval(work, "--encoder")


def entailment(work):
    semeval(work, "--entailment")


def private(work):
    semeval(work, "--no-responses")


def asap(work):
    command("train", public("asap_sas_train.tsv"), "--out", work / "model")
    names = "qwk", "human_qwk", "sd_ratio", "smd", "calibration_error", "reviewed"
    print("ASAP-SAS cross-validated:", overall(work / "model", *names))
    print(f"  {checked(work / 'model')}, {games(work / 'model')}", flush=True)
    metrics = pd.read_parquet(work / "model" / "metrics.parquet")
    print(metrics[metrics.metric == "qwk"].set_index("prompt_id").value.round(3).to_dict())
    rows = read(public("asap_sas_train.tsv"))
    folds = np.random.default_rng(0).permutation(len(rows)) % 5
    predicted = pd.concat(baseline(rows[folds != k], rows[folds == k]) for k in range(5))
    print(f"  baseline: {mean_qwk(rows, predicted):.3f}")


def facts(work):
    train, test = simulate(100, seed=1), simulate(600, seed=2)
    train.to_csv(work / "train.csv", index=False)
    test.to_csv(work / "test.csv", index=False)
    command("train", work / "train.csv", "--out", work / "model")
    print("Simulated facts:", held_out(work, work / "test.csv", "kappa"))
    print(f"  baseline: {mean_qwk(test, baseline(train.astype(str), test)):.3f}")


def grown(rows, count):
    """Distinct responses, since `score` does the work for a repeated one only once."""
    chance, rows = random.Random(0), rows.sample(count, replace=True, random_state=0)
    texts = [
        " ".join([*(misspell(word, chance, 0.05) for word in text.split()), str(number)])
        for number, text in enumerate(rows.response)
    ]
    ids = list(map(str, range(count)))
    return rows[["prompt_id", "label"]].assign(response_id=ids, response=texts)


def speed(work):
    train = public("semeval2013", "sciEntsBank", "train")
    print("train on SciEntsBank:", ishspark("train", train, "--out", work / "timed"), flush=True)
    rows = read(train)
    (new := grown(rows, 200_000)).to_csv(work / "new.csv", index=False)
    took = ishspark("score", work / "new.csv", "--model", work / "timed", "--out", work / "many")
    print(f"score 200,000: {took}, {200_000 / took.seconds:,.0f} a second")
    started = time.perf_counter()
    baseline(rows, new.reset_index(drop=True))
    print(f"baseline, both in one process: {time.perf_counter() - started:.1f} s")


def prompts(work):
    rows = read(public("semeval2013", "sciEntsBank", "train"))
    rows = rows[rows.prompt_id.isin(rows.prompt_id.unique()[:50])]
    for copies in (1, 10):
        many = pd.concat(rows.assign(prompt_id=rows.prompt_id + f"-{n}") for n in range(copies))
        many.to_parquet(file := work / f"prompts-{copies}.parquet", index=False)
        took = ishspark("train", file, "--out", work / f"model-{copies}")
        print(f"train on {50 * copies} prompts:", took, flush=True)


def top_scorers(work):
    rows = grown(read(public("asap_sas_train.tsv")).query("prompt_id == '1'"), 100_000)
    rows.assign(label="correct").to_csv(work / "top.csv", index=False)
    print("100,000 top-scorers:", ishspark("references", work / "top.csv", "--out", work / "top"))


if __name__ == "__main__":
    accuracy = semeval, encoder, entailment, private, asap, facts
    parts = {part.__name__: part for part in (*accuracy, speed, prompts, top_scorers)}
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or parts:
            parts[part](Path(folder))
