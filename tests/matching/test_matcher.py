import numpy as np
import pyarrow as pa
import pytest

import ishspark
from ishspark.formats.items import items_from_table
from ishspark.matching.agreement import Agreement
from ishspark.matching.cues import Askers, cue_terms
from ishspark.matching.matcher import Matcher
from ishspark.models.encoder import OnnxEncoder
from ishspark.text.versions import DEFAULT_ENCODER
from tests.support.enemies import table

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


def test_a_slip_of_typing_is_mended_but_a_known_word_and_a_number_are_not():
    terms = Matcher().terms(["anxeity anxiety penicilln hypokalemia hyperkalemia 19451"]).words
    assert terms == ["anxieti", "penicillin", "hypokalemia", "hyperkalemia", "19451"]


def test_cues_equal_a_plain_search(data):
    pool = ishspark.read_items(data / "banks" / "radio_technician.jsonl")[:300]
    profiles, (a, b) = Matcher().items(table(pool)), np.indices((300, 300)).reshape(2, -1)
    pairs = Agreement.of(profiles, a, profiles, b)
    plain = (pairs.shared("answer")[1] > 0) & (pairs.shared("asked")[1] >= 2)
    found = Askers.of(cue_terms(profiles.bags)).cued_by(profiles.bags, 300)
    assert plain.sum() > 10 and found.tolist() == [a[plain].tolist(), b[plain].tolist()]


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


def test_alignment_matches_synonyms_and_never_opposites():
    keys = ["Kidney failure", "Renal failure", "Hypokalemia", "Hyperkalemia"]
    profiles = Matcher().items(items(*(("Which risk?", [key, "Gout"], "A") for key in keys)))
    found = Agreement.of(profiles, np.array([0, 2]), profiles, np.array([1, 3])).alignment
    assert found.key[0, 0] > 0.8
    assert (found.key[0, 1], found.opposed_keys[0].tolist()) == (0, [0, 1])


def test_the_encoder_reads_an_item_once_and_remembers_it_without_its_text(tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.setenv("ISHSPARK_CACHE", str(tmp_path))
    matcher, read, states = Matcher.load(encoder=DEFAULT_ENCODER), [], OnnxEncoder.states
    monkeypatch.setattr(OnnxEncoder, "states", lambda *given: read.append(1) or states(*given))
    rows = [(text, ["Median", "Nile"], "A") for text in TEXTS[:3]]
    first, second = matcher.items(items(*rows[:2])), matcher.items(items(*rows))
    assert len(read) == 3
    assert (first.vectors() == second.vectors()[:2]).all()
    pairs = Agreement.of(second, np.array([0, 0]), second, np.array([1, 2]))
    assert pairs.nearness == pytest.approx(second.vectors()[1:] @ second.vectors()[0], abs=1e-5)
    assert b"thumb" not in (tmp_path / "vectors.sqlite").read_bytes()
    assert (tmp_path / "vectors.sqlite").stat().st_mode & 0o077 == 0
    monkeypatch.setenv("ISHSPARK_CACHE", str(tmp_path / "vectors.sqlite" / "no folder"))
    assert (matcher.items(items(*rows)).vectors() == second.vectors()).all()
