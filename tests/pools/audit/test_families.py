import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import ishspark
from ishspark.pools.audit.seeds import Seeds, lowest_joined
from ishspark.text.tokens import Tokens
from tests.support.audit import pair_scores, random_pool, table

STRAYS = pd.DataFrame({"id": ["x", "y", "z"], "stem": ["Name a moon.", "Define work.", "?"]})


@pytest.fixture
def audit(cli, tmp_path):
    def run(pool, *flags):
        pool.to_csv(tmp_path / "pool.csv", index=False)
        out = tmp_path / "audit"
        result = cli("audit", tmp_path / "pool.csv", *flags, "--out", out, "--overwrite")
        assert result.status == 0, result.stderr
        return table(out, "families").set_index("id").model[pool.id], out, result.stdout

    return run


def test_families_are_the_chains_of_close_pairs(audit, monkeypatch):
    monkeypatch.setattr("ishspark.pools.audit.families.LOOSELY", 1)
    pool = random_pool([25, 12, 6])
    close = pair_scores(pool).query("csi_masked >= 0.55 - 1e-9")
    graph = pd.crosstab(close.a, close.b).reindex(
        index=pool.index, columns=pool.index, fill_value=0
    )
    groups = pd.Series(connected_components(graph.to_numpy())[1])
    expected = groups.where(groups.duplicated(keep=False), -1)
    found, _, _ = audit(pool.drop(columns="model"))
    assert pd.factorize(found)[0].tolist() == pd.factorize(expected)[0].tolist()


TEXTS = st.lists(st.lists(st.sampled_from("abcdefghij"), max_size=7), min_size=1, max_size=12)


@given(TEXTS, TEXTS, st.sampled_from([0.3, 0.5, 0.75, 1]))
def test_seeds_join_what_comparing_each_item_with_each_seed_joins(seeds, others, least):
    items = seeds + others
    csi = np.zeros((len(items),) * 2)
    for a, b in np.ndindex(len(items), len(seeds)):
        one, other = set(items[a]), set(seeds[b])
        csi[a, b] = (len(one & other) ** 2 / (len(one) * len(other) or 1)) ** 0.5
    close = csi >= least - 1e-9
    indexed, terms = Seeds(Tokens.from_lists(seeds), least), Tokens.from_lists(items)
    assert indexed.closest(terms).tolist() == np.where(close.any(1), csi.argmax(1), -1).tolist()
    found, joined = indexed.group(Tokens.from_lists(seeds)).reach(terms)
    reached = np.flatnonzero(found >= 0)
    families = lowest_joined(np.hstack([joined, [reached, found[reached]]]), len(items))
    assert families.tolist() == lowest_joined(np.argwhere(close).T, len(items)).tolist()


def test_a_reworded_item_joins_the_closest_family_and_no_two_families(audit):
    stems = ["b c d e f", "b c d e g", "p q r t u", "p q r t v", "b c f p q r u", "w x y z b"]
    stems[4] += " j k l h n o"  # CSI .37 and .50 with the two families
    found = audit(pd.DataFrame({"id": list("012345"), "stem": stems}))[0]
    assert pd.factorize(found)[0].tolist() == [0, 0, 1, 1, 1, 2]


def test_a_generated_pool_gets_its_models_back_in_any_order(audit, examples, monkeypatch):
    monkeypatch.setattr("ishspark.pools.audit.families.FIRST_SEEDS", 4)
    files = [examples / "models" / f"{name}.yaml" for name in ("sale-price", "rectangle-area")]
    named = ishspark.generate_items(*files, sample=30)[["id", "stem", "model"]]
    pool = pd.concat([named.drop(columns="model"), STRAYS])
    found, out, said = audit(pool, "--select", 2)
    assert found.value_counts().tolist() == [30, 30, 3]
    assert pd.crosstab(found[named.id].values, named.model).max().tolist() == [30, 30]
    assert set(found[STRAYS.id]) == {"no family"}
    assert "Families: 2; items in none: 3" in said
    assert set(table(out, "items").model) == set(found)
    assert (audit(pool[::-1])[0][pool.id] == found).all()
    assert ishspark.audit_items(pool).model.tolist() == sorted(set(found))


def test_too_many_models_are_refused(monkeypatch):
    monkeypatch.setattr("ishspark.pools.audit.intake.MOST_MODELS", 2)
    with pytest.raises(ishspark.InputError, match="name 3 models"):
        ishspark.audit_items(STRAYS.assign(model=STRAYS.id))


def test_too_many_families_are_refused(monkeypatch):
    monkeypatch.setattr("ishspark.pools.audit.families.MOST_SEEDS", 2)
    with pytest.raises(ishspark.InputError, match="too many families"):
        ishspark.audit_items(STRAYS)
