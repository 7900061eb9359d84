"""The checks for alerts, copies and games, on prompts and cases that they were not fitted to.

python -m benchmarks.scoring_checks [honest] [alerts] [written_games] [kinds]
"""

import sys
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import ishspark
from benchmarks.scoring import BY_POLICY, scored, share
from benchmarks.scoring_sets import split
from fitting import gaming_detector, responses
from fitting.alerts import read_cases
from ishspark.scoring.checks import detector

WRITTEN = Path(__file__).parent / "written"
UNSEEN = {
    "ASAP-SAS, even prompts": lambda: split(responses.asap(fitted=False), 0.6),
    "DigiKlausur": lambda: split(responses.digiklausur(), 0.75),
    "Short facts, odd prompts": lambda: split(responses.short_facts(fitted=False), 100),
    "SciEntsBank, unseen questions": lambda: split(
        responses.semeval("test-unseen-questions", "sciEntsBank"), 0.6
    ),
}


@cache
def trained(name):
    train, test = UNSEEN[name]()
    return ishspark.train_scorer(train, games=0, folds=2), test


def honest():
    """Real answers that a check stops. Only those that people gave credit count for games."""
    for name in UNSEEN:
        scorer, rows = trained(name)
        reasons = scored(rows, scorer).review_reason
        has_credit = (rows.label != "0") & ~rows.label.str.contains("_|irrelevant|contradictory")
        is_stopped = ~reasons.isin([*BY_POLICY, "blank", "alert", "identical"])
        print(
            f"{name}: alerts {share(reasons == 'alert')}; identical {share(reasons == 'identical')}"
        )
        print(f"  with credit, stopped {share(is_stopped[has_credit])}")
        print(f"  called keywords or the like {share(reasons[has_credit].isin(detector.ACCUSING))}")


def alerts():
    cases = pd.DataFrame(read_cases(WRITTEN / "alerts.txt"), columns=["response", "kind"])
    scorer = trained("ASAP-SAS, even prompts")[0]
    found = ishspark.score_responses(cases.assign(prompt_id="6"), scorer).review_reason == "alert"
    print("Alerts caught:", share(found[cases.kind != "none"]))
    for kind, own in found.groupby(cases.kind):
        print(f"  {kind}: {share(own)}")


def written_games():
    """As if every prompt were cleared."""
    games = pd.DataFrame(read_cases(WRITTEN / "games.txt"), columns=["response", "prompt_id"])
    scores = ishspark.score_responses(games, trained("ASAP-SAS, even prompts")[0])
    is_free = scores.review_reason.isin([None, "prompt_not_cleared"])
    print("Written games with credit:", share(scores.predicted != "0"))
    print("  and with no review:", share((scores.predicted != "0") & is_free))


def kinds(training=None):
    """The generator's games on unseen prompts, to a detector that was fitted without their kind."""
    model, (known, ratios) = detector.shipped(), training or gaming_detector.training_rows()
    unseen = responses.semeval("test-unseen-questions"), responses.asap(fitted=False)
    prompts = [prompt for rows in unseen for prompt in responses.prompts_of(rows)]
    rows = gaming_detector.measure(prompts, ratios)

    def caught(model, rows):
        honest = model.probabilities(rows[list(model.signals)].to_numpy(float))[:, 0]
        many = gaming_detector.has_many(rows)
        return rows.ruled | (
            honest < np.where(many, model.least_honest_of_many, model.least_honest)
        )

    table = caught(model, rows).groupby(rows.kind).agg(["size", "mean"])
    for kind in model.kinds:
        without = gaming_detector.fitted(known[known.kind != kind], ratios)
        table.loc[kind, "if not fitted to it"] = caught(without, rows[rows.kind == kind]).mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore", ishspark.ResultWarning)
    parts = {part.__name__: part for part in (honest, alerts, written_games, kinds)}
    for part in sys.argv[1:] or parts:
        parts[part]()
