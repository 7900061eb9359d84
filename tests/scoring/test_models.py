from zlib import crc32

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit, logit, softmax
from sklearn.kernel_ridge import KernelRidge

from ishspark.models import word_vectors
from ishspark.scoring.checks import drift
from ishspark.scoring.lexical.reading import Reading
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.scorers import focus, prompt_training
from ishspark.scoring.scorers.decisions import Calibration, Rule, Stretch, count_outcomes
from ishspark.scoring.scorers.method import Method
from ishspark.scoring.scorers.prompt_scorer import PromptScorer
from ishspark.scoring.scorers.prompt_training import PromptTrainer, Round
from ishspark.scoring.scorers.ridge import NOISE, PRIOR, Ridge, fit_on_exemplars
from ishspark.scoring.scorers.stack import Choices, Network, Stack
from ishspark.scoring.scorers.tree import LEAF, prune
from ishspark.scoring.settings import TrainSettings
from ishspark.scoring.training import Rounds
from tests.support.scoring import example_prompt, make_prompt


def cross_validated(prompt):
    rounds = Rounds.fit(prompt, TrainSettings(folds=3), {}, Method())[0]
    return rounds.cross_validate([Stack.fit([rounds.examples(k)], 0) for k in range(3)])[0]


@pytest.mark.parametrize("held", [[], [2, 7, 8]])
def test_left_out_estimates_equal_refitting_without_each(held):
    random, held = np.random.default_rng(0), np.array(held, int)
    points, targets = random.normal(size=(12, 14)), random.normal(size=(12, 2))
    kernel, kept = points @ points.T, np.setdiff1d(range(12), held)
    from_inverse = Ridge(kernel + PRIOR, targets).without(held)[1]
    on_exemplars = fit_on_exemplars(kernel[:, kept], kept, kept, targets, NOISE)[1]
    for row in range(12):
        others = kept[kept != row]
        refitted = KernelRidge(alpha=NOISE, kernel="precomputed")
        refitted.fit(kernel[np.ix_(others, others)] + PRIOR, targets[others])
        wanted = refitted.predict(kernel[[row]][:, others] + PRIOR)[0]
        assert from_inverse[row] == pytest.approx(wanted)
        assert row not in held or on_exemplars[row] == pytest.approx(wanted, abs=1e-3)


def test_a_saved_prompt_sees_new_responses_as_training_saw_held_out_ones(examples, monkeypatch):
    monkeypatch.setattr(prompt_training, "EXEMPLARS", 12)
    monkeypatch.setattr(focus, "FEWEST_RESPONSES", 30)
    prompt, held = example_prompt(examples, "ICE"), np.arange(0, 36, 5)
    trained = Round(PromptTrainer(prompt, Method(), lambda _: []), held)
    fitted = trained.fitted()
    assert len(fitted.prompt.responses) == 12
    # The same spelling as in training, which had all responses to go by.
    uses = Reading(prompt).uses
    spelling = {"words": np.array([*uses]), "word_uses": np.array([*uses.values()])}
    scorer = PromptScorer(fitted._replace(arrays=fitted.arrays | spelling), Method())
    found = next(scorer.examine(prompt.take(held).responses))[1]
    assert found.by_label == pytest.approx(trained.evidence.by_label[held], abs=2e-3)
    assert found.general == pytest.approx(trained.evidence.general[held], abs=1e-5)


def test_an_answer_that_is_a_0_or_a_2_does_not_get_a_1():
    chances = np.array([[0.52, 0.02, 0.46], [0.4, 0.3, 0.3]])
    rule = Rule(Stretch(rare=(1,)))
    assert rule.decide(chances, Scale(tuple("012"), "2", "0")).codes.tolist() == [0, 1]


def test_a_close_call_goes_to_the_rare_label_with_its_own_probability():
    chances, scale = np.array([[0.45, 0.55], [0.2, 0.8]]), Scale(("0", "1"), "1", "0")
    decisions = Rule.fit(chances, scale, np.repeat([0, 1], [5, 60])).decide(chances, scale)
    assert (decisions.codes.tolist(), decisions.probabilities.tolist()) == ([0, 1], [0.45, 0.8])
    assert Rule().decide(chances, scale).codes.tolist() == [1, 1]


def test_the_network_recovers_known_probabilities():
    random, ones = np.random.default_rng(0), np.ones((6_000, 1))
    features = random.normal(1, size=(3_000, 2, 2))
    choices = Choices(
        np.hstack([ones, features.reshape(-1, 2)]), ones, np.zeros(6_000), np.full(3_000, 2)
    )
    truth = softmax(features @ [1.5, -1], axis=1)
    network = Network.fit(choices, (random.random(3_000) < truth[:, 1]).astype(int), 0)
    found = softmax(network.logits([np.ones((1, 2, 1)), features]), axis=1)
    assert np.abs(found - truth).mean() < 0.02


def test_cross_validation_finds_nothing_in_random_labels():
    random = np.random.default_rng(0)
    words = [f"w{number}" for number in range(60)]
    labelled = [(" ".join(random.choice(words, 6)), str(random.integers(2))) for _ in range(240)]
    prompt = make_prompt(labelled)
    decisions = cross_validated(prompt)
    assert (decisions.codes == prompt.codes).mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    "labelled",
    [
        [("yes", "1"), ("no", "0")],
        [("same", "1")] * 4,
        [("", "0"), ("", "1"), ("?", "0")],
        [("光合作用", "correct"), ("呼吸", "incorrect"), ("光合", "correct")],
    ],
)
def test_the_barest_prompts_can_be_trained(labelled):
    chances = cross_validated(make_prompt(labelled)).probabilities
    assert len(chances) == len(labelled)
    assert ((chances > 0) & (chances <= 1)).all()


def test_evidence_does_not_depend_on_the_batch(examples):
    prompt = example_prompt(examples, "ICE")
    trained = Round(PromptTrainer(prompt, Method(), lambda _: []), np.zeros(0, int))
    scorer = PromptScorer(trained.fitted(), Method())
    texts = example_prompt(examples, "SEASON").responses[:3] + prompt.responses[:3]
    together = next(scorer.examine(texts))[1]
    for row, text in enumerate(texts):
        alone = next(scorer.examine([text]))[1]
        assert np.array_equal(alone.by_label[0], together.by_label[row])
        assert np.array_equal(alone.general[0], together.general[row])


def test_pruning_follows_quinlans_example():
    # Leaves of 6 and 10 responses with one error are worth less than one leaf of 16.
    left, right = np.array([1, LEAF, LEAF]), np.array([2, LEAF, LEAF])
    assert prune(left, right, np.array([[15, 1], [6, 0], [9, 1]]))[0] == LEAF
    assert prune(left, right, np.array([[8, 8], [8, 0], [0, 8]]))[0] == 1


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    claimed = random.uniform(0.3, 0.98, 20_000)
    truth = expit(0.5 * logit(claimed) - 0.2)
    calibration = Calibration.fit(count_outcomes(claimed, random.random(20_000) < truth))
    assert calibration.confidence(claimed) == pytest.approx(truth, abs=0.02)


def test_drift_is_told_from_chance():
    random = np.random.default_rng(0)

    def profile(count, top=0.5, words=12, novelty=0.1):
        lengths = random.poisson(words, count) + 1
        scores = {
            "predicted": np.where(random.random(count) < top, "1", "0"),
            "word_count": lengths,
            "novelty": random.binomial(lengths, novelty) / lengths,
        }
        return drift.Profile.of(pa.table(scores))

    assert not any(drift.compare(profile(40), profile(300))[1] for _ in range(50))
    changes = {"scores": {"top": 0.8}, "shorter": {"words": 6}, "new_words": {"novelty": 0.4}}
    for reason, change in changes.items():
        assert (
            drift.compare(profile(200), profile(99, **change) + profile(99, **change))[2] == reason
        )
    assert drift.compare(profile(200), profile(5, top=1))[1] is None


def test_the_word_vectors_that_saved_scorers_rest_on_stay_as_they_are():
    vectors = word_vectors.english()
    terms = " ".join(vectors.rows).encode()
    assert crc32(vectors.levels.tobytes(), crc32(terms)) == 342849380
