"""Each test follows the advice as an author would, by editing the model, and audits again."""

import re
from pathlib import Path

import pandas as pd
import pytest
import yaml

import ishspark
from tests.support.audit import WORDS, generate, table

pytestmark = pytest.mark.filterwarnings("ignore:a space built from one model")

CASES = Path(__file__).parents[1] / "cases"
SHAPES = """
    stem: "A [[SHAPE]] stands on [[N]] bricks. Find its height."
    elements: {N: 2 to 9, SHAPE: [tall granite tower, small wooden hut]}
"""
FIXED_BY_ITS_OPTIONS = """
    stem: "Is [[N]] prime?"
    elements: {N: 2 to 40}
    key: It depends on the definition used
    distractors: [Yes in every case, No in any case]
"""


def audited(model, **settings):
    items = pd.DataFrame(generate(yaml.safe_dump(model, sort_keys=False), **settings)[0])
    return ishspark.audit_items(items).iloc[0]


def followed(model, row):
    """With made-up words, which are sure to be new."""
    new = iter(WORDS)
    if asked := re.search(r"add (\d+) values to (\w+)", row.advice):
        values = model["elements"][asked[2]]
        length = len(values[0].split())
        values += [" ".join(next(new) for _ in range(length)) for _ in range(int(asked[1]))]
    elif asked := re.search(r"add (\d+) version.*the same (\d+) of", row.advice):
        words = row.fixed_words.split(", ")[-int(asked[2]) :]
        forms = [words, *([next(new) for _ in words] for _ in range(int(asked[1])))]
        stem = yaml.safe_dump(model["stem"], default_style='"', width=1000, sort_keys=False)
        for place, word in enumerate(words):
            stem = re.sub(rf"(?<![\[.])\b{word}(?:ly)?\b", f"[[V.w{place}]]", stem)
        model["stem"] = yaml.safe_load(stem)
        model["elements"]["V"] = [
            {"text": each[0]} | {f"w{place}": word for place, word in enumerate(each)}
            for each in forms
        ]
    else:
        asked = re.search(r"with (\d+) alternative sentences, each with (\d+)", row.advice)
        count, length = map(int, asked.groups())
        sentences = [" ".join(next(new) for _ in range(length)) for _ in range(count)]
        model["stem"] = {"opening": sentences, "question": model["stem"]}
    return model


@pytest.mark.parametrize(
    ("source", "change"),
    [
        ("rectangle-area", "version"),
        ("sale-price", "version"),
        (CASES / "model_medical.yaml", "version"),
        (SHAPES, "values to SHAPE"),
        (FIXED_BY_ITS_OPTIONS, "alternative sentences"),
    ],
    ids=["rectangle", "sale", "medical", "shapes", "options"],
)
def test_following_the_advice_moves_the_figure_as_foreseen(examples, source, change):
    if "\n" not in str(source):
        source = (examples / "models" / source).with_suffix(".yaml").read_text("utf-8")
    model = yaml.load(source, yaml.BaseLoader)
    before = audited(model, sample=300)
    assert before.csi_masked_mean > 0.7
    assert change in before.advice
    assert f"to about {before.expected_csi_masked_mean:.2f}" in before.advice
    after = audited(followed(model, before), sample=300)
    assert after.csi_masked_mean == pytest.approx(before.expected_csi_masked_mean, abs=0.015)
    assert after.csi_masked_mean < 0.7
    assert "To bring" not in (after.advice or "")


def test_values_that_cannot_reach_the_threshold_are_not_advised(cli, examples, tmp_path):
    cli("generate", examples / "models" / "sale-price.yaml", "--out", tmp_path / "pool")
    cli("audit", tmp_path / "pool", "--out", tmp_path / "audit")
    assert "More values of GOODS, " in table(tmp_path / "audit", "models").advice[0]
    floor = table(tmp_path / "audit", "feedback").set_index("element").csi_masked_floor["GOODS"]
    model = yaml.load((examples / "models" / "sale-price.yaml").read_text("utf-8"), yaml.BaseLoader)
    model["elements"]["GOODS"] += WORDS[:27]
    assert audited(model, sample=300).csi_masked_mean == pytest.approx(floor, abs=0.03)


def test_the_usable_count_ranks_a_clinical_model_above_a_swap_of_numbers(examples):
    files = [CASES / "model_medical.yaml", examples / "models" / "rectangle-area.yaml"]
    pool = ishspark.generate_items(*files, sample=100)
    result = ishspark.audit_items(pool, all_tables=True)
    clinical, numbers = result.tables["models"].itertuples()
    assert (clinical.usable, numbers.usable, result.counts["usable"]) == (5, 1, 6)
    assert "its own value of DX" in clinical.advice
    assert "Count this model as one item" in numbers.advice
    assert clinical.farthest_score < 0.5 <= numbers.farthest_score
    assert clinical.closest_id_a in set(result.tables["pair_items"].id)
    assert any(line.startswith("6 of 180 items can be used together") for line in result.summary)
