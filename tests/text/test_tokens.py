from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ishspark.text.analyzer import PAPER, Analyzer
from ishspark.text.glossary import Glossary
from ishspark.text.located import Located, spelling
from ishspark.text.statistics import TermStatistics
from ishspark.text.tokens import Tokens, tokenize


def spelled(tokens):
    runs = np.split(tokens.codes, tokens.offsets[1:-1]) if len(tokens) else []
    return [[tokens.words[code] for code in run] for run in runs]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A temperature of 38.5 °C.", ["a", "temperature", "of", "38.5", "c"]),
        ("70-year-old; Rh+", ["70", "year", "old", "rh"]),
        ("STRAßE ﬁve Ｘ", ["strasse", "five", "x"]),
        ("Какой ответ? हिन्दी", ["какой", "ответ", "हिन्दी"]),
        ("snake_case", ["snake", "case"]),
        ("B12 or 0.9mg", ["b12", "or", "0.9", "mg"]),
    ],
)
def test_words_and_numbers(text, expected):
    assert tokenize(text) == expected


@given(st.lists(st.text(max_size=30), max_size=6), st.integers(0, 6))
def test_arrays_spell_the_same_tokens_however_they_are_joined(texts, cut):
    joined = Tokens.concat([Tokens.from_texts(texts[:cut]), Tokens.from_texts(texts[cut:])])
    assert spelled(joined) == list(map(tokenize, texts))


def test_csi_keeps_negations_numbers_and_content_words():
    tokens = Tokens.from_texts(["Which of the two systems is not firing?"])
    assert spelled(PAPER.terms(tokens)) == [["two", "system", "not", "fire"]]


@pytest.mark.parametrize(
    ("analyzer", "expected"),
    [
        (PAPER, "o neill s b 12 is 3 rh 中文"),
        (Analyzer(joined=True), "oneills b12 is 3 rh 中 文"),
        (Analyzer(signs=True), "o neill s b 12 is - 3 rh + 中文"),
    ],
)
def test_settings_change_what_a_word_is(analyzer, expected):
    text = "O'Neill's B-12 is -3, Rh+ 中文"
    assert spelled(analyzer.tokens([text])) == [analyzer.words(text)] == [expected.split()]


def test_located_words_know_their_place_in_their_own_text():
    texts = ["Un Été", "", " hy-\nphen"]
    found = Located.from_texts(texts)
    assert spelled(found.typed) == [["Un", "Été"], [], ["hy-\nphen"]]
    assert (found.starts.tolist(), found.ends.tolist()) == ([0, 3, 1], [2, 6, 9])
    assert list(map(spelling, found.typed.words)) == ["un", "ete", "hyphen"]


def test_statistics_add_up_over_shards():
    a, b = (TermStatistics.from_tokens(Tokens.from_texts(t)) for t in (["x x y", "y"], ["x"]))
    for both in (a + b, b + a):
        assert (both.texts, both.occurrences) == (3, {"x": 3, "y": 2})
        assert both.document_frequency == {"x": 2, "y": 2}


ANALYZERS = [
    PAPER,
    Analyzer(joined=True),
    Analyzer(signs=True),
    Analyzer(language="fr", joined=True),
    Analyzer(language="tr", signs=True),
    Analyzer(glossary=Glossary.of([["long word", "ALL", "B-12"], ["x", "all l"]])),
]
BITS = [*" \n\t\x1c\0.,-'+_lLIx129é\u0301\xa0中ﬁ", "ALL", "all", "B-12", "longword", "LongWord"]


@pytest.mark.parametrize("analyzer", ANALYZERS)
@given(st.lists(st.lists(st.sampled_from(BITS), max_size=40).map("".join), max_size=8))
def test_the_compiled_tokenizer_equals_the_regular_expression(analyzer, texts):
    plain = analyzer.tokens(texts)
    with patch("ishspark.text.tokens.COMPILED_FROM", 0):
        fast = analyzer.tokens(pa.array(["cut off", *texts], pa.string())[1:])
    assert spelled(fast) == spelled(plain) == list(map(analyzer.words, texts))
    assert fast.words == plain.words


def test_a_vocabulary_that_outgrows_its_table_and_chunks_with_nulls():
    texts = [f"{number:x} {number * 7919:016d}" for number in range(40_000)]
    tokens = Tokens.from_texts(pa.chunked_array([texts[:9], [None], texts[9:]], pa.string()))
    assert spelled(tokens) == list(map(tokenize, [*texts[:9], "", *texts[9:]]))
