import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from sklearn.ensemble import HistGradientBoostingClassifier

from fitting.leaks.models import export
from ishspark.leaks import judge
from ishspark.leaks.bank.index import LeakIndex
from ishspark.leaks.bank.letters import GRAM_BITS, grams_of
from ishspark.leaks.bank.lexicon import FUNCTION_WORD, Stream
from ishspark.leaks.bank.shards import ASKED, DISTRACTOR, QUOTED, SMALL_ITEM, right_answers
from ishspark.leaks.bank.typos import Spellings, _edit_distance
from ishspark.leaks.copies import candidates
from ishspark.leaks.copies.align import IN_ORDER, best_window
from ishspark.leaks.copies.candidates import find_candidates, needed_weights
from ishspark.leaks.fitted import copy_odds, log_odds, shipped
from ishspark.leaks.haystack import Haystack
from ishspark.leaks.passages.shortlist import shortlist
from ishspark.leaks.words import KEY, TALK, Words
from ishspark.text.passages import find_passages


@given(st.text("abc", min_size=1, max_size=8), st.text("abc", min_size=1, max_size=8))
def test_edit_distance_is_that_of_rapidfuzz(a, b):
    assert _edit_distance(Spellings.of([a]).letters, Spellings.of([b]).letters) == OSA.distance(
        a, b
    )


def test_words_keep_their_places_through_hyphens_accents_and_invisible_marks():
    texts = ["", "Café's photo-\nsynthesis at 38.5 de\u200bgrees"]
    words = Words.from_texts(texts)
    spelled = [words.spellings[code] for code in words.codes]
    assert spelled == ["cafes", "photosynthesis", "at", "38.5", "degrees"]
    assert texts[1][words.starts[1] : words.ends[1]] == "photo-\nsynthesis"


def test_candidates_are_those_that_a_plain_window_gives(bank, monkeypatch):
    monkeypatch.setattr(candidates, "SENTENCE_COSINE", (1e6, 1e6))
    index = LeakIndex.of(pa.Table.from_pandas(bank))
    anchors = index.shards[0].load().anchors
    needed = needed_weights(anchors, len(bank))
    terms = np.random.default_rng(0).integers(-1, len(index.lexicon.terms), 300, dtype=np.int32)
    expected = set()
    for probe, item in enumerate(anchors.item):
        own, weights = anchors.terms[probe], anchors.weights[probe]
        for place in np.flatnonzero(np.isin(terms, own[weights > 0])):
            window = terms[max(place - anchors.reach[probe], 0) : place + 1]
            if weights[np.isin(own, window)].sum() >= needed[probe]:
                expected.add((item, place))
    stream = Stream(terms, terms, np.full(300, 5, np.float32), np.zeros(300, np.uint16))
    rows = find_candidates(stream, np.array([0, len(terms)]), anchors, len(bank))[:, :4]
    assert len(expected) > 20
    assert {(item, last) for item, _, _, last in rows} <= expected
    for item, place in expected:
        assert any(first <= place <= last for own, _, first, last in rows if own == item)


@given(st.integers(0, 2**32 - 1), st.sampled_from([0, 4, 12]))
def test_the_best_window_is_that_of_trying_every_one(seed, least):
    random, size, longest = np.random.default_rng(seed), 40, 15
    slots, supply = (random.integers(low, 4, n, np.int32) for low, n in ((-1, size), (0, 4)))
    slots[random.random(size) < 0.4] = -1
    costs, gaps, worth = (top * random.random(size, np.float32) for top in (2, 1, 6))
    held = (slots >= 0) & (supply[slots] > 0)
    ordered = (random.random(size) < 0.3) & (slots >= 0) & np.append(False, slots[:-1] >= 0)
    windows = [(0, 0, 0)]
    for start in np.flatnonzero(held & ~(ordered & np.roll(held, 1))):
        gain = 0.0
        for place in range(start, min(start + longest, size)):
            slot, is_later = slots[place], place > start
            supplied = slot >= 0 and (slots[start : place + 1] == slot).sum() <= supply[slot]
            step = worth[slot] + IN_ORDER * ordered[place] * is_later if supplied else -costs[place]
            gain += float(step) - float(gaps[place]) * is_later
            if gain <= -6:
                break
            windows += [(start, place + 1, gain)] if gain >= least else []
    found = best_window(slots, ordered.astype("u2"), costs, gaps, supply, worth, longest, least / 1)
    assert found[2] == pytest.approx(max(gain for _, _, gain in windows), abs=1e-3)
    assert pytest.approx(found, abs=1e-3) in windows


def test_trees_give_the_log_odds_of_scikit_learn():
    features = np.random.default_rng(0).integers(0, 9, (400, 3)).astype(np.float32)
    labels = features[:, 0] * features[:, 1] > 3 * features[:, 2]
    model = HistGradientBoostingClassifier(max_iter=8).fit(features, labels)
    expected = model.decision_function(features)
    np.testing.assert_allclose(log_odds(features, export(model)), expected, atol=1e-5)


def test_the_shipped_trees_predict_as_they_did_when_fitted():
    saved = shipped("trees")
    features = dict(zip(saved["features"], np.array(saved["checks"]["rows"]).T, strict=True))
    np.testing.assert_allclose(copy_odds(features), saved["checks"]["log_odds"], atol=1e-3)


@pytest.fixture(scope="module")
def listed(bank):
    index = LeakIndex.of(pa.Table.from_pandas(bank))
    text = "they asked the cyclist average speed in a garden, and photon energy"
    haystack, shard = Haystack.read([text], index.lexicon), index.shards[0].load()
    rows = shortlist(haystack, np.array([[0, 0, len(text.split())]], np.int32), shard)
    assert len(rows) > 3
    return haystack, shard, rows.to_pylist()


def test_a_shortlist_holds_the_plain_cosines(listed):
    haystack, shard, rows = listed
    lexicon, stream, words, cosines = haystack.lexicon, haystack.stream, shard.words, {}
    weights, telling = lexicon.search_weights, lexicon.rarity > FUNCTION_WORD
    said = set(stream.term[(stream.flags & TALK == 0) & (stream.rarity > FUNCTION_WORD)])
    for item, id in enumerate(shard.items["id"].to_pylist()):
        vector = np.zeros(len(weights))
        for at in range(*words.offsets[item : item + 2]):
            is_told, term = words.role[at] == ASKED or words.flags[at] & KEY, words.term[at]
            share = 1 if is_told else DISTRACTOR * (words.role[at] != QUOTED)
            vector[term] = max(vector[term], share * weights[term] * telling[term])
        shared = sum(vector[term] * weights[term] for term in said - {-1})
        cosines[id] = shared / np.sqrt(vector @ vector + SMALL_ITEM)
    best = sorted(cosines.values(), reverse=True)[: len(rows)]
    assert [cosines[row["id"]] for row in rows] == pytest.approx(best)
    ratios = [row["cosine"] / cosines[row["id"]] for row in rows]
    assert ratios == pytest.approx([ratios[0]] * len(rows), rel=1e-5)


def test_the_cosine_of_letters_is_that_of_plain_counts(listed):
    haystack, _, rows = listed

    def vector(text):
        words = Words.from_texts([text])
        grams = grams_of(Spellings.of([words.spellings[code] for code in words.codes]))[1]
        counts = np.bincount(grams, minlength=1 << GRAM_BITS)
        return haystack.lexicon.gram_weights * (counts > 0) * (1 + np.log(counts.clip(1)))

    for row in rows:
        said, told = (
            vector(haystack.texts[0]),
            vector(" ".join([row["question"], *right_answers(row)])),
        )
        expected = said @ told / np.sqrt((said @ said + 1) * (told @ told + 1))
        assert row["letters"] == pytest.approx(expected, abs=1e-5)


def test_segments_find_the_passages_that_the_whole_bank_shows():
    passage = (
        "The tide came in over the flats. " * 3 + "Gulls rose from the mud in their hundreds. "
    )
    stems = [passage + "What rose?", "Which bird is white?", passage + "Where did the tide come?"]
    items = {"id": list("abc"), "stem": stems, "options": [["x"]] * 3, "key": ["A"] * 3}
    shards = LeakIndex.of(pa.table(items), shard_words=1).shards
    quoted = [shard.load().items["quoted"][0].as_py() for shard in shards]
    assert quoted == [stem[a:b] for stem, (a, b) in zip(stems, find_passages(stems), strict=True)]
    assert quoted == [passage, "", passage]


def test_an_item_is_embedded_once_while_there_is_room_to_keep_it(monkeypatch):
    class Lengths:
        def encode(self, texts):
            read.extend(texts)
            return np.array([[len(text)] for text in texts], np.float32)

    monkeypatch.setattr(judge, "KEPT_VECTORS", 1)
    read, reader = [], judge.SecondReader(Lengths())
    for _ in range(2):
        assert list(reader._cosines(["aa", "b"], ["xxx", "xxx"])) == [6, 3]
    assert read == ["aa", "b", "xxx", "b", "xxx"]
