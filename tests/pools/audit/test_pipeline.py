import json

import pandas as pd
import pyarrow as pa
import pytest

from ishspark.formats.items import items_from_table
from ishspark.formats.source import Source
from ishspark.job.job import Job
from ishspark.pools.audit import pipeline, stages
from ishspark.pools.columns import stable_hash
from ishspark.pools.settings import AuditSettings
from tests.support.audit import pair_scores, random_pool, statistics, table, within


@pytest.fixture(scope="module")
def pool():
    return random_pool([130, 40, 2, 1])


@pytest.fixture
def audit(cli, tmp_path):
    def run(pool, *flags, status=0, out="audit"):
        pool.to_csv(tmp_path / "pool.csv", index=False)
        result = cli("audit", tmp_path / "pool.csv", *flags, "--out", tmp_path / out, "--overwrite")
        assert result.status == status, result.stderr
        return tmp_path / out, result.stdout + result.stderr

    return run


def test_a_model_cut_into_parts_keeps_its_exact_mean_and_sd(audit, pool, monkeypatch):
    monkeypatch.setattr("ishspark.engine.grouping.MOST_ROWS", 70)
    shuffled = pool.sample(frac=1, random_state=0)
    there, said = audit(shuffled, "--select", 4, out="there")
    here, _ = audit(pool, "--select", 4, out="here")
    models, pairs = table(there, "models").set_index("model"), pair_scores(pool)
    assert models.min_max_are_bounds.tolist() == [True, False, False, False]
    assert "minima and maxima are bounds" in said
    for name, expected in statistics(within(pairs, "m0")).items():
        if name.endswith(("mean", "sd")):
            assert models[name]["m0"] == pytest.approx(expected, abs=1e-9)
    for name in ("models", "feedback", "histograms"):
        first, second = (
            pd.read_csv(folder / f"{name}.csv").query("model != 'm0'").reset_index(drop=True)
            for folder in (here, there)
        )
        pd.testing.assert_frame_equal(first, second)
    picks = table(there, "items").groupby("model").pick
    assert picks.max().tolist() == picks.count().tolist() <= [4, 4, 2, 1]


def test_long_items_make_smaller_parts(pool, monkeypatch):
    monkeypatch.setattr("ishspark.engine.grouping.MOST_ROWS", 130)
    monkeypatch.setattr("ishspark.pools.audit.stages.LONG_ITEM", 20)
    sizes, examine = [], stages.examine
    monkeypatch.setattr(stages, "examine", lambda *a: sizes.append(len(a[0])) or examine(*a))
    with Job("audit", wanted=["models"]) as job:
        items = job.reader.accept(Source.of(items_from_table(pa.Table.from_pandas(pool))))
        pipeline.audit(job, items, AuditSettings(exact_items=40), None)
    assert sorted(sizes) == [1, 2, 40, 65, 65]


def test_the_papers_sample_is_audited_exactly_and_follows_the_seed(audit, pool):
    out, _ = audit(pool, "--sample", 100)
    models, first = table(out, "models"), pool[pool.model == "m0"]
    drawn = first.id.map(lambda id: stable_hash(f"0 {id}")).nsmallest(100)
    assert models["items"].tolist() == [100, 40, 2, 1]
    assert (models.pairs[0], models.pool_items[0]) == (4950, 130)
    rows, pairs = drawn.index, within(pair_scores(pool), "m0")
    expected = statistics(pairs[pairs.a.isin(rows) & pairs.b.isin(rows)])
    assert models.loc[0, list(expected)].to_dict() == pytest.approx(expected, abs=1e-9)
    reseeded, _ = audit(pool, "--sample", 100, "--seed", 1)
    assert table(reseeded, "models").csi_mean[0] != models.csi_mean[0]


def test_another_generators_columns_give_the_same_feedback(audit, pool):
    ours = table(audit(pool)[0], "feedback")
    theirs = pool.drop(columns="elements").join(pd.json_normalize(pool.elements.map(json.loads)))
    theirs = theirs.rename(columns={"model": "Template", "A": "P", "B": "Q", "C": "R"})
    found = table(audit(theirs, "--elements", "p,q", "--elements", "r,n")[0], "feedback")
    assert sorted(found.csi_drop) == sorted(ours.csi_drop)
    assert "no column Z" in audit(theirs, "--elements", "Z", status=2)[1]


def test_a_bank_gives_the_space_and_the_baseline(audit, pool, examples):
    alone = pool[pool.model == "m1"]
    out, said = audit(alone)
    assert "drops its template's words as stop words" in said
    assert table(out, "models").csi_effect.isna().all()
    out, said = audit(alone, "--bank", examples / "bank.csv")
    items = len(pd.read_csv(examples / "bank.csv"))
    assert "template's words" not in said
    assert json.loads((out / "manifest.json").read_text())["space"]["texts"] == items
    unrelated = table(out, "histograms").query("model.isna() and measure == 'csi'")
    assert unrelated.pairs.sum() == items * (items - 1) // 2
    assert table(out, "models").csi_band[0] == "very large"


def test_items_without_a_model_are_listed(audit, pool):
    out, _ = audit(pool.assign(model=pool.model.mask(pool.index == 5)))
    assert table(out, "rejected")[["row", "cause"]].values.tolist() == [[7, "model is empty"]]
    assert table(out, "models")["items"][0] == 129


def test_the_isomorph_gate_fails_on_either_rule_and_still_writes(audit, pool):
    numbered = pd.DataFrame(
        {"id": list("xyz"), "model": "sums", "stem": ["Add 1", "Add 2", "Add 3"]}
    )
    varied = pool[pool.model == "m0"]
    audit(varied, "--fail-on", "isomorph")
    out, said = audit(pd.concat([varied, numbered]), "--fail-on", "isomorph", status=3)
    assert "isomorph by ISH or CSI: sums" in said
    assert len(table(out, "models")) == 2


def test_no_text_leaves_no_word_of_an_item(audit, pool):
    out, _ = audit(pool, "--no-text", "--select", 2)
    words = pool.stem[0].split()[:2]
    for file in [*out.glob("*.csv"), *out.glob("*.json")]:
        assert " ".join(words) not in file.read_text(encoding="utf-8")
    assert not (out / "space.json").exists()
    assert set(table(out, "feedback").element) == set("ABCN")


def test_the_real_families_are_audited_in_one_run(cli, data, tmp_path):
    lines = (data / "pairs" / "gsm_plus_families.jsonl").read_bytes().splitlines(keepends=True)
    (tmp_path / "pool.jsonl").write_bytes(b"".join(lines[:240]))
    assert cli("audit", tmp_path / "pool.jsonl", "--out", tmp_path / "a").status == 0
    models = table(tmp_path / "a", "models")
    assert (len(models), set(models.pairs)) == (30, {28})
    assert models.verdict.notna().all()
    assert (models.csi_effect > 2).all()
