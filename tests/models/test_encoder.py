import json
import pickle
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pytest

from ishspark.errors import InputError
from ishspark.models import hub
from ishspark.models.encoder import Encoder
from ishspark.models.pooling import Pooling

TEXTS = ["Which nerve serves the thumb?", "A cat.", "What innervates the thumb?", "A cat."]


@pytest.fixture(scope="module")
def default():
    pytest.importorskip("onnxruntime")
    return Encoder.load()


def written(encoder, folder):
    for path, content in encoder.files().items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return str(folder)


def test_a_vector_depends_on_its_own_text_alone(default):
    vectors = default.encode(TEXTS)
    assert vectors[0] @ vectors[2] > 0.7 > 0.3 > vectors[0] @ vectors[1]
    assert vectors == pytest.approx(np.vstack([default.encode([t]) for t in TEXTS]), abs=1e-6)
    assert default.encode([]).shape == (0, 384)


def test_a_folder_declares_pooling_and_prefixes_and_old_models_keep_the_mean(default, tmp_path):
    folder = written(default, tmp_path)
    assert Encoder.load(folder).is_default
    (tmp_path / hub.PROMPTS).write_text(json.dumps({"prompts": {"query": "Find: "}}))
    asked = Encoder.load(folder).encode(TEXTS[:1], "query")
    assert (asked == default.encode([f"Find: {TEXTS[0]}"])).all()
    (tmp_path / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    own = pickle.loads(pickle.dumps(Encoder.load(folder)))
    assert not own.is_default
    assert own.encode(TEXTS)[0] @ default.encode(TEXTS)[0] < 0.9
    old = Encoder.load(folder, sha256(default.model).hexdigest())
    assert (old.encode(TEXTS, "query") == default.encode(TEXTS)).all()


def test_a_quantized_vector_depends_on_its_own_text_alone(default, tmp_path):
    quantized = Encoder.load(written(Encoder.load(quantized=True), tmp_path), quantized=True)
    vectors = quantized.encode([*TEXTS, "A dog."])
    assert quantized.is_default
    assert (vectors[1] == quantized.encode(["A cat."])[0]).all()
    assert 0.97 < vectors[0] @ default.encode(TEXTS)[0] < 0.9999


@pytest.mark.parametrize("mode", ["max", "lasttoken", "weightedmean"])
def test_an_onnx_model_has_its_pooling_and_dense_layer(default, tmp_path, mode):
    from safetensors.numpy import save

    weights = np.random.default_rng(0).standard_normal((5, 384), np.float32) / 20
    layer = save({"linear.weight": weights, "linear.bias": np.ones(5, np.float32)})
    folder = written(replace(default, pooling=Pooling(dense=(("Tanh", layer),))), tmp_path)
    flag = {"max": "max_tokens", "weightedmean": "weightedmean_tokens"}.get(mode, mode)
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps({f"pooling_mode_{flag}": True}))
    [states] = default.states(np.array([default.word_pieces("A cat.")]))
    pooled = {
        "max": states.max(0),
        "lasttoken": states[4],
        "weightedmean": range(1, 6) @ states / 15,
    }
    expected = np.tanh(weights @ pooled[mode] + 1)
    found = Encoder.load(folder).encode(["A cat."])[0]
    assert found == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)
    assert Encoder.load(folder, default.fingerprint).pooling == Pooling()
    (tmp_path / "modules.json").write_text('[{"type": "models.LSTM", "path": "2_LSTM"}]')
    with pytest.raises(InputError, match="a step, LSTM"):
        Encoder.load(folder)


def test_a_sentence_transformer_gets_its_prefixes_here_and_on_executors(tmp_path):
    library = pytest.importorskip("sentence_transformers")
    encoder = Encoder.load("intfloat/e5-small-v2")
    moved = Encoder.load(written(encoder, tmp_path))
    sent, plain = pickle.loads(pickle.dumps(moved)), library.SentenceTransformer(encoder.name)
    assert (sent.fingerprint, sent.is_default) == (encoder.fingerprint, False)
    for role, prefix in [(None, "query: "), ("document", "passage: ")]:
        expected = plain.encode([prefix + text for text in TEXTS], normalize_embeddings=True)
        assert sent.encode(TEXTS, role) == pytest.approx(expected, abs=1e-5)


def test_a_missing_extra_prints_its_install_command(tmp_path, monkeypatch):
    (tmp_path / "modules.json").write_text("[]")
    monkeypatch.setattr(hub, "has_extra", lambda extra: extra == "neural")
    with pytest.raises(InputError, match=r'pip install "\.\[transformers\]"'):
        Encoder.load(str(tmp_path))
    (tmp_path / "modules.json").unlink()
    with pytest.raises(InputError, match="cannot load the encoder"):
        Encoder.load(str(tmp_path))
    monkeypatch.setattr(hub, "has_extra", lambda extra: False)
    with pytest.raises(InputError, match=r'pip install "\.\[neural\]"'):
        Encoder.load()
