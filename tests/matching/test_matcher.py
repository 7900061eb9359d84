import numpy as np
import pyarrow as pa
import pytest

from ishspark.formats.items import items_from_table
from ishspark.matching.agreement import Agreement
from ishspark.matching.matcher import Matcher
from ishspark.matching.neighbours import nearest
from ishspark.matching.words import unit

TEXTS = [
    "Which nerve supplies the thumb muscles?",
    "The muscles of the thumb are innervated by which nerve?",
    "Name the longest river of Africa.",
    "",
]


def items(*rows):
    named = [dict(zip(["stem", "options", "key"], row, strict=True)) for row in rows]
    return items_from_table(
        pa.Table.from_pylist([r | {"id": f"q{n}"} for n, r in enumerate(named)])
    )


def test_a_vector_depends_on_its_own_text_alone():
    vectors = Matcher().texts(TEXTS).vectors()
    assert vectors[0] @ vectors[1] > 0.6 > 0.3 > vectors[0] @ vectors[2]
    assert not vectors[3].any()
    assert (vectors == np.vstack([Matcher().texts([text]).vectors() for text in TEXTS])).all()
    assert len(Matcher().texts([]).vectors()) == 0


def test_nearest_equals_a_plain_search_and_ties_go_to_the_first():
    bank = unit(np.random.default_rng(0).standard_normal((9000, 8), np.float32))
    bank[8999] = bank[3]
    rows, cosines = nearest(bank[:20], bank, 4)
    assert cosines == pytest.approx(np.sort(bank[:20] @ bank.T)[:, :-5:-1], abs=2e-3)
    assert rows[3, :2].tolist() == [3, 8999]


def test_agreement_tells_a_stated_key_and_rival_keys():
    profiles = Matcher().items(
        items(
            ("Which city is the capital of Peru?", ["Lima", "Cusco"], "A"),
            ("Lima lies on which ocean?", ["Pacific", "Atlantic"], "A"),
            ("Which city was the Inca capital?", ["Lima", "Cusco"], "B"),
        )
    )
    found = Agreement.of(profiles, np.array([0, 0]), profiles, np.array([1, 2]))
    assert found.cover("answer_in_stem").tolist() == [[1, 0], [0, 0]]
    assert found.key_is_wrong.tolist() == [[False, True], [False, True]]
    assert found.shared("words").tolist() == [[0, 2], [0, 2]]
