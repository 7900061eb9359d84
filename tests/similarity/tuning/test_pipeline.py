import tomllib

import pandas as pd
import pytest

import ishspark
from ishspark.formats.source import ReadOptions
from ishspark.similarity.tuning.rated_pairs import open_rated_pairs
from ishspark.similarity.tuning.study import RatedPairs, agreement
from tests.support.audit import random_pool, table

NARROW = """
[tune]
window = [2, 6]
sentence_symbols = false
stopwords = [0, "function_words"]
distance_weights = false
alpha = 0.1
tfidf = true
dimensions = 2000
weighting = ["raw", "ppmi"]
stemming = true
unit_words = true
idf_power = 0.5
svd = 10
drop_components = 1
"""


@pytest.fixture
def tune(cli, examples, tmp_path):
    (tmp_path / "narrow.toml").write_text(NARROW)

    def run(*flags, pairs=examples / "rated_pairs.csv", out="tuned"):
        config = tmp_path / "narrow.toml"
        return cli("tune", pairs, *flags, "--config", config, "--out", tmp_path / out)

    return run


def best_settings(folder):
    return ishspark.SpaceSettings(**tomllib.loads((folder / "best.toml").read_text()))


def test_the_best_settings_give_the_best_trials_figure_and_serve_other_jobs(
    cli, tune, examples, tmp_path
):
    assert tune().status == 0
    trials, rated = table(tmp_path / "tuned", "trials"), pd.read_csv(examples / "rated_pairs.csv")
    space = ishspark.Space.from_texts(
        {*rated.text_a, *rated.text_b}, best_settings(tmp_path / "tuned")
    )
    scores = ishspark.score_pairs(rated.text_a, rated.text_b, space=space)
    assert len(trials) == 8
    assert scores.ish.corr(rated.rating) == pytest.approx(trials.pearson.max(), abs=1e-6)
    random_pool([5, 5]).to_csv(tmp_path / "pool.csv", index=False)
    config = ["--config", tmp_path / "tuned" / "best.toml"]
    assert cli("audit", tmp_path / "pool.csv", *config, "--out", tmp_path / "audit").status == 0
    assert ishspark.load_space(tmp_path / "audit").settings == space.settings
    assert cli("generate", examples / "models", *config, "--out", tmp_path / "pool").status == 0


def test_neither_test_pairs_nor_executors_change_the_choice(tune, examples, tmp_path):
    rated = pd.read_csv(examples / "rated_pairs.csv")
    rated.assign(rating=-rated.rating).to_csv(tmp_path / "upside-down.csv", index=False)
    tune(out="plain")
    tested = tune("--test", tmp_path / "upside-down.csv", "--master", "local[2]", out="tested")
    assert "60 of 60 test pairs are among those tuned on" in tested.stderr
    for name in ("best.toml", "trials.csv", "effects.csv"):
        assert (tmp_path / "plain" / name).read_bytes() == (tmp_path / "tested" / name).read_bytes()
    best = table(tmp_path / "tested", "agreement").query("settings == 'best'").pearson
    assert best.iloc[0] == -best.iloc[1] > 0


def test_a_corpus_gives_the_space(tune, examples, tmp_path):
    assert tune("--corpus", examples / "bank.csv").status == 0
    space = ishspark.load_space(tmp_path / "tuned")
    assert space.vocabulary.texts == len(pd.read_csv(examples / "bank.csv"))


@pytest.mark.parametrize(
    "content",
    [
        "a,b,label\nOne cat,Two cats,4.5\n",
        "Ratings of May\n\nSentence 1;Sentence 2;Score\nOne cat;Two cats;4,5\n",
        "pair_ID\tsentence_A\tsentence_B\trelatedness_score\n1\tOne cat\tTwo cats\t4.5\n",
    ],
)
def test_any_table_of_two_texts_and_a_rating_is_read(content, tmp_path):
    (tmp_path / "pairs.csv").write_text(content)
    read = open_rated_pairs([str(tmp_path / "pairs.csv")], ReadOptions()).read().table
    assert list(read.select([0, 1, 2]).to_pylist()[0].values()) == ["One cat", "Two cats", 4.5]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("x,y,1\nx,z,2\n", "2 usable row(s)"), ("x,y,1\n" * 3, "same rating"),
     ("x,x,1\nx,x,2\nx,x,3\n", "under no settings")],
)  # fmt: skip
def test_ratings_that_nothing_can_follow_are_refused(tune, tmp_path, rows, cause):
    (tmp_path / "pairs.csv").write_text("a,b,rating\n" + rows)
    result = tune(pairs=tmp_path / "pairs.csv")
    assert (result.status, cause in result.stderr) == (2, True)


def test_the_settings_tuned_on_sick_hold_on_its_test_pairs(data):
    def rated(*names):
        files = [str(data / "pairs" / "sick" / f"SICK_{name}.txt") for name in names]
        rows = open_rated_pairs(files, ReadOptions()).read().table
        return RatedPairs.from_texts(*rows.select([0, 1, 2]).to_pydict().values())

    settings = ishspark.SpaceSettings(
        window=4, sentence_symbols=True, stopwords="function_words", distance_weights=True,
        alpha=0, dimensions=1000, weighting="ppmi", stemming=True, unit_words=True,
        idf_power=0.5, svd=300,
    )  # fmt: skip
    space, test = (
        ishspark.Space.from_tokens(rated("train", "trial").texts, settings),
        rated("test_annotated"),
    )
    assert len(test.ratings) == 4927
    assert agreement(test.ish(space), test.ratings).pearson > 0.71
