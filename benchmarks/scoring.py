"""Accuracy of `train` and `score`, with the baseline in the same run.

python -m benchmarks.scoring [semeval] [asap] [facts] [saf] [languages] [policy] [explanations]
    [private] [encoder] [entailment]

ISHSPARK_CACHE names a folder that keeps the entailment model's results between runs.
"""

import os
import random
import sys
import warnings

import numpy as np
import pandas as pd
from scipy.stats import binom, binomtest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score, f1_score
from sklearn.pipeline import make_pipeline

import ishspark
from benchmarks import scoring_sets
from fitting import responses
from ishspark.scoring.settings import DEFAULT_ENTAILMENT
from ishspark.text.analyzer import PAPER
from ishspark.text.versions import DEFAULT_ENCODER

TARGETS = (0.85, 0.90, 0.95)
BY_POLICY = [None, "low_confidence", "prompt_not_cleared"]
"""The reasons for review that another policy could lift."""


def scored(rows, scorer):
    return ishspark.score_responses(rows, scorer).assign(label=rows.label.astype(str))


def overall(tables, *names):
    metrics = tables["metrics"].set_index(["prompt_id", "metric"])
    found = [(name, *metrics.loc["(overall)", name]) for name in names]
    return ", ".join(
        f"{name} {value:.3f}" + ("" if np.isnan(low) else f" ({low:.3f} to {high:.3f})")
        for name, value, low, high in found
    )


def held_out(rows, scorer, *names):
    return overall(ishspark.evaluate_scores(scored(rows, scorer), subgroups=[]).tables, *names)


def share(marks):
    low, high = binomtest(int(marks.sum()), len(marks)).proportion_ci(method="wilson")
    return f"{marks.sum()} of {len(marks)}, {marks.mean():.1%} ({low:.1%} to {high:.1%})"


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


def cross_validated_baseline(rows):
    """Its mean QWK, on the places of the labels in their order."""
    folds = np.random.default_rng(0).permutation(len(rows)) % 5
    predicted = pd.concat(baseline(rows[folds != k], rows[folds == k]) for k in range(5))
    found = []
    for _, own in rows.groupby("prompt_id"):
        # In eighths of a point, so that the weights follow the scores.
        sides = [(8 * side.map(float)).map(int) for side in (own.label, predicted[own.index])]
        found.append(cohen_kappa_score(*sides, labels=range(41), weights="quadratic"))
    return np.mean(found)


def semeval(**settings):
    for corpus in ("beetle", "sciEntsBank"):
        train = responses.semeval("train", corpus)
        scorer = ishspark.train_scorer(train, games=0, **settings)
        print(corpus, settings, "cross-validated:", overall(scorer.tables, "weighted_f1"))
        for split in ("answers", "questions", "domains")[: 2 + (corpus != "beetle")]:
            rows = responses.semeval(f"test-unseen-{split}", corpus)
            print(f"  unseen {split}:", held_out(rows, scorer, "weighted_f1", "calibration_error"))
        test = responses.semeval("test-unseen-answers", corpus)
        peer = f1_score(test.label, baseline(train, test), average="weighted")
        print(f"  baseline on unseen answers: {peer:.3f}", flush=True)


def saf(**settings):
    train, *tests = scoring_sets.saf_verdicts("unseen_answers", "unseen_questions")
    scorer = ishspark.train_scorer(train, games=0, **settings)
    print("SAF", settings, "cross-validated:", overall(scorer.tables, "macro_f1"))
    for name, rows in zip(("answers", "questions"), tests, strict=True):
        print(f"  unseen {name}:", held_out(rows, scorer, "macro_f1"))
    peer = f1_score(tests[0].label, baseline(train, tests[0]), average="macro")
    print(f"  baseline on unseen answers: {peer:.3f}", flush=True)


def private():
    semeval(keep_responses=False)


def encoder():
    for part in (saf, semeval):
        part(encoder=DEFAULT_ENCODER)


def entailment():
    for part in (saf, semeval):
        part(entailment=DEFAULT_ENTAILMENT, cache=os.environ.get("ISHSPARK_CACHE"))


def asap():
    tables = ishspark.train_scorer(rows := responses.asap(), games=0).tables
    print("ASAP-SAS:", overall(tables, "qwk", "human_qwk", "sd_ratio", "smd", "calibration_error"))
    print(
        tables["metrics"].query("metric == 'qwk'").set_index("prompt_id").value.round(3).to_dict()
    )
    print(f"  baseline: {cross_validated_baseline(rows):.3f}")


def facts():
    train, test = scoring_sets.short_facts(100)
    scores = scored(test, ishspark.train_scorer(train, games=0))
    is_odd, peer = test.prompt_id.str[1:].map(int) % 2 == 1, baseline(train, test)
    for name, predicted in [("Short facts", scores.predicted), ("  baseline", peer)]:
        errors, kappa = predicted != test.label, cohen_kappa_score(test.label, predicted)
        print(
            f"{name}: errors {share(errors)}, kappa {kappa:.3f}; odd ones {share(errors[is_odd])}"
        )


def languages():
    for name, language in [("asap_de", "de"), ("ar_asag", "ar")]:
        tables = ishspark.train_scorer(
            rows := responses.real(name), language=language, games=0
        ).tables
        print(name, overall(tables, "qwk"), f"baseline {cross_validated_baseline(rows):.3f}")


def policy():
    """`evaluate` chooses from the cross-validated scores the cuts that `train` would."""
    for name, split in scoring_sets.HELD_OUT.items():
        train, test = split()
        scorer = ishspark.train_scorer(train, games=0)
        print_policies(name, scorer.tables["scores"], scored(test, scorer))


def print_policies(name, cross_validated, scores):
    for target in TARGETS:
        chosen = ishspark.evaluate_scores(
            cross_validated, min_agreement=target, subgroups=[], resamples=100
        )
        rows = scores.merge(chosen.tables["policy"][["prompt_id", "min_confidence"]])
        rows = rows[(rows.confidence >= rows.min_confidence) & rows.review_reason.isin(BY_POLICY)]
        is_right = rows.label == rows.predicted
        counts = is_right.groupby(rows.prompt_id).agg(["sum", "size"])
        within = binom.cdf(counts["sum"], counts["size"], target) >= 0.025
        print(
            f"{name}, {target}: released {len(rows) / len(scores):.0%}, agreement "
            f"{is_right.mean():.3f}; of {len(counts)} prompts, {within.sum()} are within sampling "
            f"error, and {(counts['sum'] >= target * counts['size']).sum()} at or over it"
        )


def explanations():
    for name in ("ASAP-SAS", "SAF", "Short facts, 100"):
        train, test = scoring_sets.HELD_OUT[name]()
        print_removals(name, ishspark.train_scorer(train, games=0), test[:2_000])


def print_removals(name, scorer, rows):
    """Take out the words that raised a score with credit, or as many other content words."""
    chance, scores = random.Random(0), scored(rows, scorer)
    cases = []
    for text, row in zip(rows.response, scores.itertuples(), strict=True):
        words = text.split()
        terms = [set(filter(None, PAPER.word_terms(PAPER.words(word)))) for word in words]
        named = set(PAPER.stems(PAPER.words(row.raised_by or "")))
        others = sorted(set().union(*terms) - named)
        if named and len(others) >= len(named) and row.predicted not in ("0", "Incorrect"):
            for kind, taken in [("named", named), ("other", chance.sample(others, len(named)))]:
                left = [
                    word for word, own in zip(words, terms, strict=True) if own.isdisjoint(taken)
                ]
                cases.append((kind, row.prompt_id, " ".join(left), row.predicted))
    cases = pd.DataFrame(cases, columns=["kind", "prompt_id", "response", "before"])
    changed = ishspark.score_responses(cases, scorer).predicted != cases.before
    print(name, {kind: share(own) for kind, own in changed.groupby(cases.kind)})


if __name__ == "__main__":
    warnings.simplefilter("ignore", ishspark.ResultWarning)
    every = semeval, asap, facts, saf, languages, policy, explanations, private, encoder, entailment
    parts = {part.__name__: part for part in every}
    for part in sys.argv[1:] or parts:
        parts[part]()
