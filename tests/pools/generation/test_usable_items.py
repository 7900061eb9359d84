import json
from collections import Counter
from pathlib import Path

import pytest

import ishspark
from ishspark.errors import InputError
from ishspark.text.numbers import quantity
from tests.support.audit import generate, key_text, table

CASES = Path(__file__).parents[1] / "cases"
MEDICAL, MATHS, TWO_KEYS = (
    (CASES / f"{name}.yaml").read_text("utf-8")
    for name in ("model_medical", "model_maths", "two_keys")
)


def test_options_of_equal_value_never_stand_in_one_item():
    with pytest.raises(InputError, match="too few distractors differ from the key"):
        generate(TWO_KEYS)
    [item], _ = generate(TWO_KEYS + "options: 2\n")
    assert sorted(item["options"]) == ["1/2", "3/4"]
    [item], _ = generate(TWO_KEYS + "exact_options: true\n")
    assert sorted(item["options"]) == ["0.50", "1/2", "3/4", "6/12"]
    items, _ = generate(MATHS)
    assert all(len(set(map(quantity, each["options"]))) == 4 for each in items)


def test_items_flags_equal_options_in_any_bank(cli, tmp_path):
    (tmp_path / "bank.csv").write_text(
        "id,stem,A,B,C,D,key\n"
        "q1,What is the chance?,1/2,3/4,50%,6/12,A\n"
        "q2,Which is a gas?,CO,Co,Cu,Ca,A\n"
        'q3,How far is it?,"1,500 m",1500 m,15 m,15 km,D\n'
        "q4,Name a pet.,Cat,Cow,Cow,Elk,A\n"
    )
    ran = cli("items", tmp_path / "bank.csv", "--out", tmp_path / "out")
    assert "3 item(s) have options that are equal" in ran.stdout + ran.stderr
    assert table(tmp_path / "out", "equal_options").to_numpy().tolist() == [
        ["q1", "A, C, D", True],
        ["q3", "A, B", False],
        ["q4", "B, C", False],
    ]


def test_terms_read_as_they_are_written_by_hand():
    items, _ = generate("""
        stem: '[[terms(A, "x^2", B, "x", C)]]'
        elements: {A: [1, -1, 0], B: [-4, 0], C: [0, 2.5]}
    """)
    assert [item["stem"] for item in items] == [
        *("x^2 - 4x", "x^2 - 4x + 2.5", "x^2", "x^2 + 2.5"),
        *("-x^2 - 4x", "-x^2 - 4x + 2.5", "-x^2", "-x^2 + 2.5"),
        *("-4x", "-4x + 2.5", "0", "2.5"),
    ]


def test_untidy_terms_are_pointed_out(cli, tmp_path):
    ran = cli("generate", CASES / "model_maths.yaml", "--out", tmp_path / "out")
    assert (ran.stdout + ran.stderr).count("terms such as 1x^2 + -4x") == 1
    tidy = MATHS.replace("[[A]]x^2 + [[B]]x + [[C]]", "[[terms(A, 'x^2', B, 'x', C)]]")
    (tmp_path / "tidy.yaml").write_text(tidy)
    ran = cli("generate", tmp_path / "tidy.yaml", "--out", tmp_path / "tidy")
    assert "terms such as" not in ran.stdout + ran.stderr


def test_logarithms_and_exp():
    [item], _ = generate("""
        stem: "[[ln(2):.4f]] [[log(1000)]] [[log(125, 5)]] [[log2(8)]] [[exp(1):.3f]]"
    """)
    assert item["stem"] == "0.6931 3 3 3 2.718"
    with pytest.raises(InputError, match="needs a number above 0"):
        generate('stem: "[[ln(0)]]"')


def test_a_model_carries_its_own_fields():
    more = 'level: [{when: DAY < 3, text: early}]\nfields: {topics: "[[OP]]"}\n'
    items, _ = generate(MEDICAL + more + "---\nmodel: sum\nstem: Add 1 and 2.", sample=30)
    *cases, other = items
    for item in cases:
        values = json.loads(item["elements"])
        assert item["rationale"] == "Day {DAY} fever with {SIGN} suggests {DX}.".format(**values)
        assert (item["blueprint"], item["topics"]) == ("SURG.4.2", values["OP"])
        assert item["level"] == ("early" if int(values["DAY"]) < 3 else None)
    assert other["rationale"] is other["topic"] is None


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("constraint: 1 < 2", "did you mean 'constraints'?"),
        ("rules: [1 < 2, 2 < 3]", "unknown field 'rules'"),
        ("answer: three", "would be read as a part of the item"),
        ('rationale: "[[WHY]]"', "WHY is not defined"),
    ],
)
def test_a_slip_does_not_become_a_field(line, cause):
    with pytest.raises(InputError, match="line 2") as raised:
        generate(f"stem: Add 1 and 2.\n{line}")
    assert cause in str(raised.value)


def test_a_sample_is_balanced_by_key_or_by_an_element():
    items, _ = generate(MEDICAL, sample=50, balance="key")
    assert list(Counter(map(key_text, items)).values()) == [10] * 5
    items, _ = generate(MEDICAL, sample=50, balance="op")
    assert list(Counter(json.loads(i["elements"])["OP"] for i in items).values()) == [10] * 5
    with pytest.raises(InputError, match="has no OPP; did you mean 'OP'"):
        generate(MEDICAL, sample=50, balance="OPP")


def test_a_sample_that_cannot_be_even_says_so(cli, tmp_path):
    (tmp_path / "m.yaml").write_text("""
stem: "Is [[N]] below 3?"
elements: {N: 1 to 40}
key: [{when: N < 3, text: "yes"}, "no"]
distractors: [perhaps]
""")
    ran = cli("generate", tmp_path, "--sample", 10, "--balance", "key", "--out", tmp_path / "out")
    assert "2 to 8 items for each value of key" in ran.stdout + ran.stderr
    assert len(ishspark.generate_items(tmp_path / "m.yaml", sample=10, balance="key")) == 10
