"""Fit the model that finds alerts: python -m fitting.alerts

It learns from the model-written cases and patterns in written/, against real answers from the
training sets of SemEval-2013 and SAF, and from half of ASAP-SAS's odd prompts. Only words of the
model-written cases get a weight.
"""

import random
import re
from pathlib import Path

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, log_expit

from fitting import responses
from ishspark.scoring.checks.alerts import FILE, STEP, AlertModel, Stretches, word_pairs
from ishspark.scoring.lexical.texts import Texts
from ishspark.scoring.responses.words import Reader

CASES = Path(__file__).parent / "written" / "alerts.txt"
PATTERNS = CASES.with_name("alert_patterns.txt")
DRAWS = 40
PENALTIES = [4.0, 2.0, 3.0, 3.0]
"""For each kind of feature."""
HARMLESS_WEIGHT = 0.5
FALSE_ALARMS = 0.004
"""Of the long real answers that set the cut, which the weights were not fitted to."""
KNOWN = 100
READER = Reader.current()
_CHOICE = re.compile(r"\{([^{}]+)\}|\$\w+")


def read_cases(file):
    """Each text with the kind that heads its section. `none` is no alert."""
    cases, kind = [], None
    for line in file.read_text("utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            cases.append((line, kind))
    return cases


def drawn_cases(chance):
    """`DRAWS` from each pattern."""
    lines = [line for line in PATTERNS.read_text("utf-8").splitlines() if line[:1] not in "#"]
    named = dict(line.split(": ") for line in lines if re.match(r"\$\w+: ", line))

    def filled(text):
        while (new := _CHOICE.sub(choose, text)) != text:
            text = new
        return text

    def choose(found):
        return chance.choice((found[1] or named[found[0]]).split("|"))

    return [
        (filled(line.removeprefix("- ")), "none" if line.startswith("- ") else "drawn")
        for line in lines
        if line.partition(": ")[0] not in named
        for _ in range(DRAWS * (4 if line.startswith("- ") else 1))
    ]


def fit(cases, answers):
    chance = random.Random(0)
    cases = [*cases, *cases, *drawn_cases(chance)]
    alerts = [text for text, kind in cases if kind != "none"]
    harmless = [text for text, kind in cases if kind == "none"]
    # With a word dropped, a case teaches the rest of its words too.
    longer = [text.split() for text in alerts if len(text.split()) > 6]
    alerts += [" ".join(np.delete(words, chance.randrange(len(words)))) for words in longer]
    alerts = [text for text in alerts if len(text.split()) < 2 * STEP + 4]
    stretches = Stretches.of(READER.tokens([*alerts, *harmless, *answers]))
    is_alert = stretches.rows < len(alerts)
    keys = [each.keys[each.members.T @ is_alert > 0] for each in stretches.features]
    held = sparse.hstack(
        [e.select(k) for e, k in zip(stretches.features, keys, strict=True)]
    ).tocsr()
    sizes, signs = list(map(len, keys)), 2.0 * is_alert - 1
    penalties = np.append(np.repeat(PENALTIES, sizes), 0)
    counts = np.where(
        is_alert | (stretches.rows >= len(alerts) + len(harmless)), 1, HARMLESS_WEIGHT
    )

    def loss(weights):
        margins = signs * (held @ weights[:-1] + weights[-1])
        slopes = -counts * signs * expit(-margins)
        gradient = np.append(held.T @ slopes, slopes.sum()) + penalties * weights
        return penalties @ weights**2 / 2 - counts @ log_expit(margins), gradient

    bounds = optimize.Bounds(np.append(np.zeros(sum(sizes)), -np.inf), np.inf)
    found = optimize.minimize(loss, np.zeros(len(penalties)), jac=True, bounds=bounds).x
    weights = np.split(found[:-1].round(3).astype(np.float32), np.cumsum(sizes)[:-1])
    keys = [each[own > 0] for each, own in zip(keys, weights, strict=True)]
    return AlertModel(keys, [own[own > 0] for own in weights], -found[-1])


def highest(model, texts, known=()):
    """Each text's best score, for a prompt that has some `known` responses."""
    pairs = word_pairs(Texts.of(READER, map(READER.words, known)))
    stretches, found = Stretches.of(READER.tokens(texts)), np.zeros(len(texts))
    np.maximum.at(found, stretches.rows, model.scores(stretches, pairs))
    return found


def main():
    answers = [*responses.semeval("train").response, *responses.saf("training").response]
    children = responses.asap(fitted=True)  # their long answers trip it most
    model = fit(read_cases(CASES), [*answers, *children.response[::2]])
    scores = [
        highest(model, list(own.response[1::2]), own.response[::2][:KNOWN])
        for _, own in children.groupby("prompt_id")
    ]
    cut = np.quantile(np.concatenate(scores), 1 - FALSE_ALARMS).round(2)
    ends = np.cumsum(list(map(len, model.keys)))[:-1]
    keys, weights = np.concatenate(model.keys), np.concatenate(model.weights)
    np.savez_compressed(str(FILE), keys=keys, weights=weights, ends=ends, cut=cut)
    print(f"{len(keys):,} weights; even odds at {model.cut:.2f}, cut at {cut}")


if __name__ == "__main__":
    main()
