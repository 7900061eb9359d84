import subprocess
import sys

import pandas as pd
import pytest

import ishspark
from ishspark import InputError, Space, SpaceSettings
from tests.support import reference
from tests.support.banks import EXAMPLE_BANK, by_number, example_items, texts_of

ITEMS = example_items()
TEXTS = texts_of(ITEMS)
SCHEMA = "id string, stem string, options array<string>"


@pytest.fixture(scope="module")
def scores():
    return reference.all_scores(TEXTS, SpaceSettings())


def rows(frame):
    return list(frame.itertuples(index=False, name=None))


def test_lists_give_positions_and_frames_give_ids(scores):
    expected = reference.select(scores, len(TEXTS), min_csi=0.3)
    reference.assert_same_pairs(rows(ishspark.similar_pairs(TEXTS, min_csi=0.3)), expected)
    from_items = ishspark.similar_pairs(pd.DataFrame(ITEMS[::-1]), min_csi=0.3)
    reference.assert_same_pairs(by_number(rows(from_items)), expected)


def test_score_pairs_scores_texts_place_by_place(scores):
    found = ishspark.score_pairs(TEXTS[:2], TEXTS[5:7], space=Space.from_texts(TEXTS))
    assert found.to_dict("records") == [pytest.approx(scores[n, n + 5]) for n in (0, 1)]


def test_dataframes_run_on_the_callers_session(spark, scores):
    frame = spark.createDataFrame(ITEMS, SCHEMA).repartition(3)
    space = ishspark.build_space(frame)
    assert space.fingerprint == Space.from_texts(TEXTS).fingerprint
    found = ishspark.find_pairs(frame.where("id < '0020'"), frame.where("id >= '0020'"), top_k=1)
    assert found.sparkSession is spark
    expected = reference.select(scores, len(TEXTS), 20, top_k=1)
    reference.assert_same_pairs(by_number(found.collect()), expected)
    assert ishspark.find_pairs(frame.limit(0), space=space).count() == 0
    with pytest.raises(InputError, match="is also that of"):
        ishspark.find_pairs(spark.createDataFrame(ITEMS[:1] * 2, SCHEMA), space=space)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [("one text", "list of texts"), (["a", None], "text 1 is NoneType"), (pd.DataFrame(), "stem")],
)
def test_what_is_not_texts_is_refused(texts, cause):
    with pytest.raises(InputError, match=cause):
        ishspark.similar_pairs(texts)


def test_the_plain_api_loads_no_spark():
    program = (
        "import sys, ishspark\n"
        "found = ishspark.similar_pairs(ishspark.read_items(sys.argv[1]), min_csi=1)\n"
        "print(found.id_a[0], found.id_b[0], 'pyspark' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, EXAMPLE_BANK], text=True)
    assert printed.split() == ["BIO-01", "BIO-06", "False"]


def test_every_public_name_exists():
    assert all(getattr(ishspark, name) for name in ishspark.__all__)
