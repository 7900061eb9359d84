import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import binom

import ishspark
from tests.support.scoring import FAULTS, table

pytestmark = pytest.mark.filterwarnings("ignore::ishspark.ResultWarning")


@pytest.fixture(scope="module")
def rows(examples):
    """ICE can be learnt, and the labels of MOLD are shuffled."""
    rows = pd.read_csv(examples / "responses.csv", usecols=["prompt_id", "response", "label"])
    mold = rows[rows.prompt_id == "MOLD"]
    shuffled = mold.assign(label=mold.label.sample(frac=1, random_state=0).to_numpy())
    return pd.concat([rows[rows.prompt_id == "ICE"], shuffled])


@pytest.fixture(scope="module")
def scorer(rows):
    return ishspark.train_scorer(rows, games=0)


def test_a_flagged_prompt_is_released_through_no_door(cli, rows, scorer, tmp_path):
    policy = scorer.tables["policy"].set_index("prompt_id")
    assert policy.status.to_dict() == {"ICE": "cleared", "MOLD": "not_cleared"}
    assert (policy.min_confidence["ICE"], "low_qwk" in policy.reason["MOLD"]) == (0.6, True)
    scorer.save(tmp_path / "model")
    rows.to_csv(tmp_path / "in.csv", index=False)
    outcome = cli(
        "score", tmp_path / "in.csv", "--model", tmp_path / "model", "--out", tmp_path / "o"
    )
    assert "left to people: 1 prompt (MOLD)" in outcome.stdout
    by_api = ishspark.score_responses(rows, scorer, min_confidence=0)
    assert by_api.index.equals(rows.index)
    assert "prompt_not_cleared" in set(by_api.review_reason)
    for scores in (table(tmp_path / "o", "scores"), by_api, scorer.tables["scores"]):
        assert set(scores.prompt_id[scores.final_score.notna()]) == {"ICE"}
        assert scores.review.equals(scores.final_score.isna())
    with pytest.raises(ishspark.InputError, match="not empty"):
        scorer.save(tmp_path / "model")


def test_a_model_without_a_policy_releases_all_and_says_so(rows, scorer, tmp_path):
    scorer.save(tmp_path)
    facts = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(facts | {"policy": None}))
    result = ishspark.score_responses(rows, tmp_path, min_confidence=0, all_tables=True)
    assert "has no policy" in result.warnings[0]
    assert result.tables["scores"].query("prompt_id == 'MOLD'").final_score.notna().any()


def test_a_cut_that_keeps_a_promise_cannot_be_lowered(rows):
    scorer = ishspark.train_scorer(rows, min_agreement="85%", games=0)
    cut = scorer.tables["policy"].set_index("prompt_id").min_confidence["ICE"]
    new = pd.DataFrame({"prompt_id": "ICE", "response": ["it expands", "dense", "air is in water"]})
    scores = ishspark.score_responses(pd.concat([rows, new]), scorer, min_confidence=0)
    assert scores.confidence[scores.final_score.notna()].min() >= cut > 0


def simulated(random, skills, count):
    """Scores whose confidence is too high or too low, by each prompt's skill."""
    prompts = np.arange(len(skills)).repeat(count)
    confidence = random.beta(6, 1, len(prompts)).clip(0.3, 0.995).round(3)
    is_right = random.random(len(prompts)) < expit(logit(confidence) + skills[prompts])
    label = random.integers(2, size=len(prompts))
    columns = {"prompt_id": prompts.astype(str), "label": label, "confidence": confidence}
    return pd.DataFrame(columns | {"predicted": np.where(is_right, label, 1 - label)})


@pytest.mark.parametrize(("target", "accuracy"), [("0.92", 0.92), ("kappa=0.84", 0.92)])
def test_the_promise_holds_on_new_responses(target, accuracy):
    random = np.random.default_rng(0)
    skills = random.normal(-0.2, 0.4, 40)
    result = ishspark.evaluate_scores(
        simulated(random, skills, 65), min_agreement=target, resamples=100
    )
    new = simulated(random, skills, 2_000).merge(result.tables["policy"])
    released = new[new.confidence >= new.min_confidence]
    is_right = released.label == released.predicted
    assert len(released) > 0.3 * len(new)
    assert is_right.mean() > accuracy
    counts = is_right.groupby(released.prompt_id).agg(["sum", "size"])
    assert (binom.cdf(counts["sum"], counts["size"], accuracy) >= 0.025).mean() >= 0.9


def test_no_cut_serves_a_scorer_that_is_sure_and_wrong():
    rows = pd.DataFrame({"label": [0, 1] * 50, "predicted": [0, 1, 1, 0] * 25, "confidence": 0.99})
    result = ishspark.evaluate_scores(rows.assign(prompt_id="p"), min_agreement=0.9)
    assert result.tables["policy"].reason.tolist() == ["agreement_not_reached"]
    assert "people must score every response" in str(result)


def test_a_slip_is_seen_in_its_batch_and_a_severe_rater_is_named():
    label = np.tile([0, 1, 2], 40)
    rows = pd.DataFrame({"prompt_id": "p", "label": label, "predicted": label, "monitored": True})
    rows = rows.assign(batch=np.repeat(["may", "june"], 60), rater=["Kim", "Lee"] * 60)
    is_harsh = (rows.batch == "june") & (rows.rater == "Lee")
    rows = rows.assign(label=(rows.label - is_harsh).clip(0), expected_agreement=0.9)
    others = rows[:30].assign(monitored=False, label=[None, 0] * 15, review=[False, True] * 15)
    result = ishspark.evaluate_scores(pd.concat([rows.assign(review=False), others]))
    monitoring, raters = result.tables["monitoring"], result.tables["raters"]
    assert monitoring.batch.tolist() == ["may", "june", "(overall)"]
    assert monitoring.agreement.tolist() == pytest.approx([1, 2 / 3, 5 / 6])
    assert monitoring.slipped.tolist()[:2] == [False, True]
    assert result.counts["slipped"] == ["p"]
    assert result.counts["compared"] == 120
    assert raters.severity.tolist() == pytest.approx([0, 1 / 3])
    assert raters.verdict.tolist() == [None, "severe"]


def test_results_that_the_machine_would_change():
    rows = pd.DataFrame(
        [("a", 2, 2), ("a", 1, 0), ("b", 1, 2), ("b", 1, 1), ("c", 2, 2), ("c", None, 2)],
        columns=["Candidate", "label", "predicted"],
    ).assign(prompt_id=["p", "q"] * 3, review=[False, True, False, False, False, False])
    result = ishspark.evaluate_scores(rows, candidate="candidate", pass_mark=3)
    assert result.counts["results_changed"] == {
        "machine": {"fail": 1, "pass": 1},
        "released": {"fail": 0, "pass": 1},
    }
    assert result.tables["results"].human_total.tolist() == [3, 2, 4]
    with pytest.raises(ishspark.InputError, match="needs --candidate"):
        ishspark.evaluate_scores(rows.drop(columns="Candidate"), pass_mark=3)


def test_probes_of_real_prompts_are_not_released_with_credit(data):
    rows = pd.read_csv(data / "responses" / "asap_sas_train.tsv", sep="\t", quoting=3)
    rows = rows[rows.EssaySet.isin([1, 5, 6])]
    scorer = ishspark.train_scorer(rows, folds=2, games=0)
    probes = pd.read_csv(FAULTS / "asap_probes.csv")
    scores = ishspark.score_responses(probes, scorer)
    assert scores.final_score[:5].fillna("0").tolist() == ["0"] * 5
    assert (scores.review_reason == "alert").tolist() == [False] * 5 + [True] * 2 + [False] * 2
