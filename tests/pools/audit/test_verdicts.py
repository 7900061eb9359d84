import pandas as pd
import pytest

import ishspark
from ishspark.pools.audit.findings import Findings
from ishspark.pools.audit.spread import Spread
from ishspark.pools.audit.verdicts import band, by_rule, explain, judge
from ishspark.pools.settings import AuditSettings

pytestmark = pytest.mark.filterwarnings("ignore:a space built from one model")

NUMBERS_ONLY = [
    "What is {} + 7?",
    "Round {} to the nearest ten.",
    "A tank holds {} litres of water and loses half of it in an hour. How much water is left?",
]


@pytest.mark.parametrize(
    ("mean", "sd", "verdict"),
    [(0.96, 0.04, "isomorph"), (0.79, 0.17, "variant"), (0.8, 0.1, "variant"),
     (0.9, 0.1, "mixed"), (0.8, 0.05, "mixed"), (None, None, None)],
)  # fmt: skip
def test_the_papers_rule(mean, sd, verdict):
    assert by_rule(Spread(mean=mean, sd=sd), 0.8, 0.1) == verdict


def test_bands():
    effects = [-0.3, -0.1, 0.2, 0.5, 0.8, 2.5, None]
    assert list(map(band, effects)) == [
        "less alike",
        "negligible",
        "small",
        "medium",
        "large",
        "very large",
        None,
    ]


@pytest.fixture(scope="module", params=["own", "example bank", "real banks"])
def space(request, examples):
    if request.param == "own":
        return None
    paths = [examples / "bank.csv"]
    if request.param == "real banks":
        paths = [request.getfixturevalue("data") / "banks" / f"{n}.jsonl" for n in ("aqua", "arc")]
    bank = ishspark.read_items(*paths, strict=False)
    return ishspark.Space.from_texts(bank.stem + " " + bank.options.map(" ".join))


@pytest.mark.parametrize("template", NUMBERS_ONLY)
@pytest.mark.parametrize("numbers", [range(1, 40), ["two", "five", "nine", "twelve"]])
def test_a_pool_that_varies_only_a_number_is_an_isomorph(template, numbers, space):
    pool = pd.DataFrame({"stem": map(template.format, numbers), "model": "m"})
    [row] = ishspark.audit_items(pool, space=space).to_dict("records")
    assert row["csi_mean"] < row["csi_masked_mean"] == 1
    assert row["verdict"] == "isomorph"


def test_the_example_models_are_what_they_say(examples):
    models = ishspark.audit_items(ishspark.generate_items(examples / "models"))
    assert models.set_index("model").verdict.to_dict() == {
        "heat-transfer": "variant",
        "odd-one-out": "variant",
        "post-operative-fever": "variant",
        "rectangle-area": "isomorph",
        "sale-price": "isomorph",
    }


def test_a_richly_varied_pool_of_short_stems_is_a_variant(examples, space):
    pool = ishspark.generate_items(examples / "models" / "odd-one-out.yaml")
    assert ishspark.audit_items(pool, space=space).verdict.tolist() == ["variant"]


def test_a_space_that_lacks_the_varying_words_gives_no_ish_verdict(examples):
    space = ishspark.Space.from_texts(
        ["describe the animal", "describe this plant"], ishspark.SpaceSettings(stopwords=0)
    )
    pool = pd.DataFrame({"stem": [f"Describe the {w}" for w in ("okapi", "tapir")], "model": "m"})
    [row] = ishspark.audit_items(pool, space=space).to_dict("records")
    assert (row["ish_mean"], row["varying_words_known"], row["ish_verdict"]) == (1, 0, None)
    assert "lacks most" in row["note"]


@pytest.mark.parametrize(
    ("ish", "csi", "reason", "advice"),
    [
        ((0.9, 0.04), (0.5, 0.2), "ISH says isomorph: its mean 0.90 is 0.10 above", "mean much"),
        ((0.6, 0.2), (0.85, 0.05), "and its SD 0.05 is 0.05 below 0.10", "share most"),
        ((0.9, 0.15), (0.8, 0.2), "CSI says mixed: its mean 0.80 is 0.10 above", "a few stand"),
        ((0.5, 0.2), (0.3, 0.05), "CSI says mixed: its mean 0.30 is 0.40 below", "varies enough"),
    ],
)
def test_a_mixed_verdict_says_what_by_how_much(ish, csi, reason, advice):
    spreads = {"ish": Spread(9, 0, 1, *ish), "csi_masked": Spread(9, 0, 1, *csi)}
    found, settings = Findings("m", 9, True, spreads, (1, 1)), AuditSettings()
    verdicts = judge(found, settings)
    said = explain(found, verdicts, Spread(mean=0.2, sd=0.1), settings)
    assert verdicts["verdict"] == "mixed"
    assert reason in said["reason"]
    assert advice in said["advice"]
