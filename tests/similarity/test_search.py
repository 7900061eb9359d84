from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ishspark import InputError, SpaceSettings, similar_pairs
from ishspark.engine.shards import Shards
from ishspark.job.config import Config
from ishspark.job.job import Job
from ishspark.similarity import pairs
from ishspark.similarity.search import bank as bank_module
from ishspark.similarity.search import ish_tiles, plan
from ishspark.similarity.search.selection import Selection
from ishspark.storage import filesystem
from tests.support import reference
from tests.support.banks import example_items, real_items, texts_of

ITEMS = pa.schema({"id": pa.string(), "stem": pa.string(), "options": pa.list_(pa.string())})
SELECTIONS = [
    {},
    {"all": True},
    {"min_csi": 0},
    {"min_csi": 0.25},
    {"min_csi": 1},
    {"min_ish": 0.6},
    {"min_ish": 0.95},
    {"min_ish": 1},
    {"min_ish": 0.8, "min_csi": 0.5},
    {"min_ish": 0.8, "min_csi": 0.1},
    {"top_k": 3, "by": "ish"},
    {"top_k": 3, "by": "csi"},
    {"top_k": 2, "by": "ish", "min_csi": 0.4},
]
SETTINGS = [
    {},
    {"window": 2, "distance_weights": True},
    {"stopwords": "none", "sentence_symbols": True},
    {"stopwords": ["the", "what", "is"], "tfidf": False},
    {"alpha": 0, "dimensions": 50},
    {"dimensions": "all", "weighting": "ppmi", "alpha": 2},
    {"csi_counts": True},
]


@contextmanager
def searching(texts, settings, split=None, segment=10_000, memory=1 << 29):
    """Gives the bank, and a function from a selection to its pairs. A text's id is its place."""
    ids = [f"{place:05}" for place in range(len(texts))]
    options = pa.nulls(len(texts), pa.list_(pa.string()))
    items = pa.table({"id": ids, "stem": texts, "options": options}, ITEMS)
    sides = [items] if split is None else [items[:split], items[split:]]
    # Out of order, so that no tie is settled by a row's place.
    sides = [side.take(np.random.default_rng(0).permutation(len(side))) for side in sides]
    cuts = [[side[n : n + segment] for n in range(0, len(side) or 1, segment)] for side in sides]
    with Job("pairs", config=Config(settings.model_dump()), memory=memory) as job:
        bank = pairs.encode(job, [Shards(lambda rows: [rows], cut) for cut in cuts], None)

        def search(**selection):
            filesystem.delete(job.scratch("candidates"))
            found = plan.search(job, bank, Selection(**selection)).collect(job.engine, "")
            rows = pa.concat_tables([plan.PAIR_SCHEMA.empty_table(), *found]).to_pandas()
            return sorted((int(a), int(b), *scores) for a, b, *scores in rows.to_numpy().tolist())

        yield bank, search


@pytest.fixture(params=["example", "real"])
def texts(request):
    is_real = request.param == "real"
    return texts_of(real_items(request.getfixturevalue("data")) if is_real else example_items())


def assert_all_selections(texts, settings, selections, tile, **layout):
    scores = reference.all_scores(texts, settings)
    for split in (None, len(texts) // 3):
        with searching(texts, settings, split, **layout) as (_, search):
            for selection in selections:
                expected = reference.select(scores, len(texts), split, **selection)
                reference.assert_same_pairs(search(tile=tile, **selection), expected)


@pytest.mark.parametrize("values", SETTINGS, ids=str)
def test_every_selection_equals_a_double_loop(values):
    assert_all_selections(texts_of(example_items()), SpaceSettings(**values), SELECTIONS, 40)


def test_real_items_equal_a_double_loop(data):
    assert_all_selections(texts_of(real_items(data)), SpaceSettings(), SELECTIONS, 8192)


def test_little_memory_and_sparse_rows_change_nothing(texts, monkeypatch):
    monkeypatch.setattr(bank_module, "BLOCK_BYTES", 1 << 20)
    monkeypatch.setattr("ishspark.similarity.space.space.DENSE_BYTES", 100_000)
    monkeypatch.setattr("ishspark.similarity.space.neighbours.TOKENS_AT_ONCE", 500)
    layout = {"segment": len(texts) // 5, "memory": 1}
    with searching(texts, SpaceSettings(), **layout) as (bank, _):
        assert len(bank.blocks) >= 5
    selections = [{"min_ish": 0.9}, {"top_k": 2, "by": "ish"}, {"top_k": 2}, {"min_csi": 0.3}]
    assert_all_selections(texts, SpaceSettings(), selections, len(texts) // 2, **layout)


@given(
    st.lists(
        st.lists(st.sampled_from(["b", "c", "d", "e", "f", "g", "the"]), max_size=6), max_size=14
    ),
    st.sampled_from([0.3, 0.5, 2 / 3, 0.75, 1]),
    st.booleans(),
)
def test_tiny_vocabularies_with_many_ties(documents, floor, counts):
    texts = [" ".join(words) for words in documents]
    settings = SpaceSettings(stopwords=0, csi_counts=counts)
    selections = [{"min_csi": floor}, {"min_ish": floor}, {"top_k": 2}]
    assert_all_selections(texts, settings, selections, 5, segment=4, memory=1)


def test_a_stem_that_every_item_holds_loses_no_pair():
    found = similar_pairs([f"common w{n % 4500}" for n in range(9000)])
    assert list(zip(found.id_a, found.id_b, strict=True)) == [(n, n + 4500) for n in range(4500)]


def test_more_matches_than_one_buffer_holds_are_all_returned():
    assert len(similar_pairs(["same words here"] * 800)) == 800 * 799 // 2


def test_copies_tie_by_ish_and_the_lowest_ids_win():
    texts = ["red green blue"] * 9 + ["red green", "blue sky"]
    selection = [{"top_k": 2, "by": "ish"}]
    assert_all_selections(texts, SpaceSettings(stopwords=0), selection, 4, segment=6, memory=1)


def test_a_pair_exactly_at_the_threshold_is_kept():
    texts = ["b c d e f g h j k l", "b c d e f g h m n o"]
    assert similar_pairs(texts, min_csi=0.7).csi.tolist() == [pytest.approx(0.7)]
    assert similar_pairs(texts, min_csi=0.70001).empty


def test_sketches_never_fall_below_ish(texts):
    with searching(texts, SpaceSettings()) as (bank, _):
        items = bank.take(range(len(texts)))
        sketches = ish_tiles.sketch(ish_tiles.main_directions(bank), items)
    unit = items.vectors.unit(np.arange(len(texts)))
    assert (sketches @ sketches.T >= unit @ unit.T - 1e-5).all()
    assert items.vectors.absent().tolist() == (~unit.any(axis=1)).tolist()


def test_a_sample_that_is_the_whole_bank_estimates_exactly(texts):
    with searching(texts, SpaceSettings()) as (bank, search):
        assert plan.estimate_size(bank, Selection(min_csi=0.4)) == len(search(min_csi=0.4))


@pytest.mark.parametrize(
    ("selection", "cause"),
    [
        ({"all": True, "min_csi": 0.5}, "keeps every pair"),
        ({"by": "ish"}, "give --top-k"),
        ({"min_csi": 70}, "less than or equal to 1"),
        ({"min_ish": float("nan")}, "min_ish"),
        ({"top_k": 0}, "greater than or equal to 1"),
    ],
)
def test_a_senseless_selection_is_refused(selection, cause):
    with pytest.raises(InputError, match=cause):
        Selection(**selection)
