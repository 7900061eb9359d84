import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

import ishspark
from ishspark.scoring.evaluation.bootstrap import OVERALL
from ishspark.scoring.evaluation.tables import evaluation_tables
from ishspark.scoring.evaluation.tally import Tally


def tally(label, predicted, prompt_id=None, subgroups=(), **more):
    texts = {"prompt_id": prompt_id or ["p"] * len(label), "label": label, "predicted": predicted}
    rows = pa.table({name: list(map(str, values)) for name, values in texts.items()} | more)
    return Tally.of(rows, subgroups)


def evaluated(counted):
    return {name: t.to_pandas() for name, t in evaluation_tables(counted, 400, 0).items()}


def figures(tables, prompt=OVERALL, column="value"):
    return tables["metrics"].query("prompt_id == @prompt").set_index("metric")[column]


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, 5])] * 2), min_size=2, max_size=30))
def test_metrics_equal_scikit_learns(pairs):
    human, machine = np.array(pairs).T
    tables = evaluated(tally(human, machine))
    with warnings.catch_warnings(action="ignore"):
        sd = human.std(ddof=1), machine.std(ddof=1)
        wanted = {
            "accuracy": sk.accuracy_score(human, machine),
            "macro_f1": sk.f1_score(human, machine, average="macro"),
            "weighted_f1": sk.f1_score(human, machine, average="weighted"),
            "kappa": sk.cohen_kappa_score(human, machine),
            "qwk": sk.cohen_kappa_score(human, machine, labels=range(6), weights="quadratic"),
            "adjacent_agreement": np.mean(abs(human - machine) <= 1),
            "sd_ratio": sd[1] / sd[0] if sd[0] else np.nan,
            "smd": (machine - human).mean() / (np.hypot(*sd) / 2**0.5) if any(sd) else np.nan,
        }
        classes = sk.precision_recall_fscore_support(human, machine, zero_division=np.nan)
        confusion = sk.confusion_matrix(human, machine)
    assert figures(tables)[list(wanted)].to_dict() == pytest.approx(wanted, nan_ok=True)
    found = tables["classes"].query("prompt_id == 'p'")[["precision", "recall", "f1", "support"]]
    assert pytest.approx(np.array(classes), nan_ok=True) == found.to_numpy().T
    assert (
        tables["confusion"].query("prompt_id == 'p'")["count"].tolist()
        == confusion.ravel().tolist()
    )


def test_numbers_are_averaged_over_prompts_and_names_are_pooled():
    prompts = list("aaaabbbb")
    chance = evaluated(tally([0, 0, 1, 1, 8, 8, 9, 9], [0, 1, 0, 1, 8, 9, 8, 9], prompts))
    assert figures(chance)["qwk"] == 0
    named = evaluated(tally("xxxxyyyY", "xxxxyyyy", prompts))
    assert figures(named)["kappa"] == 1


def test_the_interval_of_accuracy_is_the_binomial_one():
    tables = evaluated(tally([1] * 400, [1] * 320 + [0] * 80))
    ends = [figures(tables, column=end)["accuracy"] for end in ("low", "high")]
    assert ends == pytest.approx([0.8 - 1.96 * 0.02, 0.8 + 1.96 * 0.02], abs=0.01)


def test_flags_follow_williamson():
    human = [0, 1, 2, 3] * 50
    second = list(map(str, human))
    lenient = [min(score + (row % 3 == 0), 3) for row, score in enumerate(human)]
    tables = evaluated(
        tally(human, human, ["good"] * 200, second_label=second)
        + tally(human, [0, 2, 1, 3] * 50, ["swaps"] * 200, second_label=second)
        + tally(human, [1, 0, 3, 2] * 50, ["poor"] * 200)
        + tally(human, lenient, ["lenient"] * 200, ["form"], form=["A", "B", "B"] * 66 + ["A", "B"])
    )
    assert tables["flags"][["prompt_id", "flag"]].to_numpy().tolist() == [
        ["lenient", "mean_difference"],
        ["poor", "low_qwk"],
        ["swaps", "below_humans"],
        ["lenient", "subgroup_difference"],
        ["lenient", "subgroup_agreement"],
    ]
    assert tables["flags"].group.iloc[-1] == "A"
    assert figures(tables, "swaps")[["human_qwk", "degradation"]].tolist() == pytest.approx(
        [1, 0.2]
    )


def test_a_group_with_lower_agreement_is_flagged_for_named_labels_too():
    human, group = "xy" * 40, ["a"] * 40 + ["b"] * 40
    machine = human[:40] + "yx" * 6 + human[52:]
    flags = evaluated(tally(human, machine, subgroups=["group"], group=group))["flags"]
    assert flags[["flag", "group"]].to_numpy().tolist() == [["subgroup_agreement", "b"]]
    assert flags.value[0] == pytest.approx(1 - 0.4)


def test_few_responses_claim_no_certainty():
    two, thirty = (evaluated(tally([0, 1] * n, [0, 1] * n)) for n in (1, 15))
    assert figures(two)["qwk"] == 1
    assert np.isnan(figures(two, column="low")["qwk"])
    assert two["flags"].flag.tolist() == ["too_few_responses"]
    # Jeffreys's interval for 30 of 30 starts at 0.92.
    assert figures(thirty, column="low")["accuracy"] == pytest.approx(0.92, abs=0.02)
    assert evaluated(tally([1] * 30, [1] * 30))["flags"].flag.tolist() == ["one_label"]


def test_agreement_against_the_share_reviewed_for_any_reason():
    reasons = ["low_confidence", None, None, None, "hedged"]
    rows = pd.DataFrame({"label": [*"ababa"], "predicted": [*"baabb"], "review_reason": reasons})
    rows = rows.assign(
        prompt_id="p", confidence=[0.3, 0.6, 0.9, 0.9, 1], review=list(map(bool, reasons))
    )
    tables = ishspark.evaluate_scores(rows).tables
    curve = tables["review_curve"].set_index("min_confidence").loc[[0.3, 0.6, 0.65]]
    assert curve.reviewed.tolist() == pytest.approx([0.2, 0.4, 0.6])
    assert curve.accuracy.tolist() == pytest.approx([1 / 2, 2 / 3, 1])
    found = figures(tables)[["calibration_error", "reviewed", "unreviewed_accuracy"]]
    assert found.tolist() == pytest.approx([(0.3 + 0.6 + 0.2 + 1) / 5, 0.4, 2 / 3])
