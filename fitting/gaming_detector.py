"""Fit the detector of gamed answers: python -m fitting.gaming_detector

It is fitted to the training sets of SemEval-2013 and SAF, the odd prompts of ASAP-SAS, the
examples, simulated facts, and the honest answers of the development rubrics.
"""

import json
import warnings
from dataclasses import asdict
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPClassifier

from fitting.responses import asap, prompts_of, saf, semeval
from fitting.simulated_facts import simulate
from fitting.written_rubrics import development
from ishspark import examples
from ishspark.scoring.checks import detector
from ishspark.scoring.checks.fluency import Fluency, fit_fluency
from ishspark.scoring.checks.games import Games
from ishspark.scoring.checks.screening import Screen
from ishspark.scoring.checks.signals import Signals
from ishspark.scoring.lexical.reading import Reading
from ishspark.scoring.scorers.prompt_training import EXEMPLARS, choose_exemplars

HONEST = "honest"
FALSE_ALARMS = 0.05
"""The share of honest answers with credit that the detector may take for games."""
FALSE_ALARMS_OF_MANY = 0.04
"""The same for prompts with many responses, such as ASAP-SAS's, most of which have credit."""


def example_prompts():
    folder = Path(examples.__file__).parent
    given = pd.read_csv(folder / "prompts.csv")
    given["reference"] = [[text] for text in given.reference]
    return list(prompts_of(pd.read_csv(folder / "responses.csv").merge(given)))


def development_prompts():
    """Few, but the only ones whose answers paraphrase freely. So each comes in several orders."""
    given, _, rows = development()
    given["reference"] = [[text] for text in given.reference]
    prompts = list(prompts_of(rows[rows["sort"] == "honest"].merge(given)))
    return [prompt.shuffled(seed) for prompt in prompts for seed in range(4)]


def trials(prompt):
    """Readings of ever more responses, with honest answers and games that each has not seen."""
    count = len(prompt.responses)
    most = min(count * 2 // 3, 1_100)
    sizes = {0 if prompt.samples else 100, 12, 30, EXEMPLARS, most}
    for size in sorted({min(size, most) for size in sizes}):
        each = 2 if count < 80 else 4 if prompt.samples else 8 if size < EXEMPLARS else 24
        held_out = prompt.take(range(size, min(size + 25 * each, count)))
        scored = zip(held_out.responses, held_out.labels, strict=True)
        honest = [(HONEST, text) for text, label in scored if prompt.scale.earns(label)]
        # People who game a scorer start from the model answer more often than from their own.
        good = held_out.top_scorers().responses
        good = [*good, *prompt.samples * (1 + 2 * len(good) // max(len(prompt.samples), 1))]
        games = Games(prompt, size + crc32(prompt.ids[0].encode())).of(good, each)
        reading = Reading(prompt.take(range(size)))
        yield reading.part(choose_exemplars(reading.prompt.codes), reading.uses), [*honest, *games]


def measure(prompts, tag_ratios):
    """The signals of each answer, with its kind and its prompt. Rules stop what is `ruled`."""
    parts, fluency = [], Fluency(tag_ratios)
    for prompt in prompts:
        for reading, answers in filter(lambda trial: trial[1], trials(prompt)):
            screen, (kinds, typed) = Screen(reading, bool(reading.uses)), zip(*answers, strict=True)
            found = screen.rules(typed, reading.read(typed))
            facts = {"prompt": prompt.id, "kind": kinds, "ruled": ~found.open}
            signals = Signals(screen.known, fluency).of(found.claims, found.nearness)
            is_new = screen.unlike_credited(found, np.ones(len(typed), bool))
            parts.append(pd.DataFrame(facts | signals)[is_new])
    return pd.concat(parts, ignore_index=True)


def fitted(rows, tag_ratios):
    rows = rows[~rows.ruled & (rows.kind != "copy_of_question")]  # honest answers echo it too
    kinds = sorted(set(rows.kind) - {HONEST})
    values = rows.iloc[:, 3:].to_numpy(np.float32)
    codes = rows.kind.map([HONEST, *kinds].index).to_numpy()
    mean, spread = values.mean(axis=0), values.std(axis=0) + 0.05
    network = MLPClassifier([48], alpha=0.05, learning_rate_init=0.004, max_iter=30, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # stopping early is meant
        network.fit((values - mean) / spread, codes)
    inner = network.coefs_[0] / spread[:, None]
    layers = [
        np.vstack([inner, network.intercepts_[0] - mean @ inner]).astype(float).round(3).tolist(),
        np.vstack([network.coefs_[1], network.intercepts_[1]]).astype(float).round(3).tolist(),
    ]
    parts = list(rows.columns[3:]), kinds, layers
    chances = detector.Detector(*parts, 0, {}).probabilities(values)[:, 0]
    return detector.Detector(*parts, tag_ratios=tag_ratios, **cuts(chances, rows))


def has_many(rows):
    return np.expm1(3 * rows.training) > detector.MANY_RESPONSES


def cuts(chances, rows):
    honest, many = rows.kind == HONEST, has_many(rows)
    return {
        "least_honest": np.quantile(chances[honest & ~many], FALSE_ALARMS).round(4),
        "least_honest_of_many": np.quantile(chances[honest & many], FALSE_ALARMS_OF_MANY).round(4),
    }


def training_rows():
    prompts = [*prompts_of(semeval("train")), *prompts_of(asap(fitted=True)), *example_prompts()]
    tag_ratios = fit_fluency(text for each in prompts for text in Reading(each).responses.lists())
    prompts += [
        *prompts_of(saf("training")),
        *development_prompts(),
        *prompts_of(simulate(100, seed=3)),
    ]
    return measure(prompts, tag_ratios), tag_ratios


if __name__ == "__main__":
    model = fitted(*training_rows())
    Path(detector.__file__).with_suffix(".json").write_text(json.dumps(asdict(model)) + "\n")
