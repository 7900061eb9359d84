"""Sentence embeddings: ONNX through the `neural` extra, any other model through `transformers`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from ishspark.errors import InputError
from ishspark.models import hub
from ishspark.text.versions import DEFAULT_ENCODER

Role = Literal["query", "document"] | None
Vectors = NDArray[np.float32]

MAX_WORD_PIECES = 256
"""The length that MiniLM was published for. An ONNX encoder does not see the rest of a text."""
BATCH_WORD_PIECES = 1024
ONNX_FILES = ("onnx/model.onnx", "tokenizer.json")
_POOLING = "1_Pooling/config.json"
_DEFAULT_FINGERPRINT = "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"


@dataclass(frozen=True)
class Encoder(ABC):
    """Holds the model itself, so that executors get it by broadcast and download nothing."""

    name: str
    prefixes: Mapping[str, str]
    """What the model expects before a text, by role."""
    extra: ClassVar[str]

    @staticmethod
    def load(name: str = DEFAULT_ENCODER, fingerprint: str | None = None) -> "Encoder":
        """From a folder, or by its Hugging Face name.

        Give the `fingerprint` that a saved model names, to get the vectors that it learnt from.
        """
        if name == DEFAULT_ENCODER:
            hub.require_extra("neural")
        elif not hub.has_extra("neural"):
            hub.require_extra("transformers")
        try:
            return _load(name, fingerprint)
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot load the encoder {name} ({type(error).__name__}). Give a Hugging Face "
                "name, or offline a folder: a sentence-transformers model, or one that holds "
                "tokenizer.json and onnx/model.onnx"
            ) from None

    def encode(self, texts: Sequence[str], role: Role = None) -> Vectors:
        """One unit vector a text. Give no `role` to compare texts of one kind."""
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        vectors = self._encode(list(rows) or [""], self.prefixes.get(role or "", ""))
        return vectors[[rows[text] for text in texts]]

    @property
    def is_default(self) -> bool:
        """Whether cut-offs that were set on MiniLM hold."""
        names = (DEFAULT_ENCODER, "sentence-transformers/all-MiniLM-L6-v2")
        return self.name in names or self.fingerprint == _DEFAULT_FINGERPRINT

    @cached_property
    def fingerprint(self) -> str:
        """Differs for encoders that give different vectors."""
        digest = self._digest()
        digest.update("".join(map(repr, sorted(self.prefixes.items()))).encode())
        return str(digest.hexdigest())

    @abstractmethod
    def files(self) -> dict[str, bytes]:
        """By path, those of a folder that `load` takes."""

    @abstractmethod
    def _digest(self) -> Any: ...

    @abstractmethod
    def _encode(self, texts: list[str], prefix: str) -> Vectors: ...


@dataclass(frozen=True)
class OnnxEncoder(Encoder):
    model: bytes = field(repr=False)
    tokenizer: str = field(repr=False)
    first_piece: bool = False
    """Whether a text's vector is that of its first word piece, and not the mean of all."""
    extra = "neural"

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxEncoder, (self.name, self.prefixes, self.model, self.tokenizer, self.first_piece)

    def files(self) -> dict[str, bytes]:
        pooling = json.dumps({"pooling_mode_cls_token": self.first_piece}).encode()
        own = dict(zip(ONNX_FILES, [self.model, self.tokenizer.encode()], strict=True))
        return own | {_POOLING: pooling} | hub.prefix_file(self.prefixes)

    def _digest(self) -> Any:
        return sha256(self.model + b"cls" * self.first_piece)

    @cached_property
    def _runtime(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer)
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_WORD_PIECES)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # every engine runs one task on each core
        providers = ["CPUExecutionProvider"]
        return tokenizer, onnxruntime.InferenceSession(self.model, options, providers)

    def _encode(self, texts: list[str], prefix: str) -> Vectors:
        tokenizer, session = self._runtime
        # Batches of equal length need no padding, so a vector does not depend on its neighbours.
        pieces = [tokenizer.encode(prefix + text).ids for text in texts]
        lengths, vectors = np.array(list(map(len, pieces))), []
        for length in np.unique(lengths):
            ids = np.array([pieces[row] for row in np.flatnonzero(lengths == length)], np.int64)
            step = max(1, BATCH_WORD_PIECES // length)
            vectors += [
                self._embed(session, ids[at : at + step]) for at in range(0, len(ids), step)
            ]
        return np.concatenate(vectors)[lengths.argsort(kind="stable").argsort()]

    def _embed(self, session: Any, ids: NDArray[np.int64]) -> Vectors:
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        states = session.run(None, {given.name: feed[given.name] for given in session.get_inputs()})
        pooled = states[0][:, 0] if self.first_piece else states[0].mean(axis=1)
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)


@dataclass(frozen=True)
class TransformerEncoder(Encoder):
    model: Any = field(repr=False)
    extra = "transformers"

    def __reduce__(self) -> tuple[Any, ...]:
        return TransformerEncoder, (self.name, self.prefixes, self.model.cpu())

    def files(self) -> dict[str, bytes]:
        with TemporaryDirectory() as folder:
            self.model.save(folder, create_model_card=False)
            saved = filter(Path.is_file, Path(folder).rglob("*"))
            own = {file.relative_to(folder).as_posix(): file.read_bytes() for file in saved}
        return own | hub.prefix_file(self.prefixes)

    def _digest(self) -> Any:
        digest = sha256()
        for weights in self.model.parameters():
            digest.update(weights.detach().float().cpu().numpy().tobytes())
        return digest

    def _encode(self, texts: list[str], prefix: str) -> Vectors:
        from sentence_transformers.util import get_device_name

        device = get_device_name()  # chosen where the work runs: the driver may have no GPU
        vectors = self.model.encode(
            texts, prompt=prefix, device=device, normalize_embeddings=True, show_progress_bar=False
        )
        return np.asarray(vectors, np.float32)


def _load(name: str, fingerprint: str | None) -> Encoder:
    def settings(file: str) -> dict[str, Any]:
        found = name != DEFAULT_ENCODER and hub.find(name, file)
        return json.loads(found.read_bytes()) if found else {}

    is_light = hub.has_extra("neural") and (
        name == DEFAULT_ENCODER
        or not hub.has_extra("transformers")
        or not hub.find(name, "modules.json")
    )
    model, tokenizer = (hub.find(name, f) if is_light or fingerprint else None for f in ONNX_FILES)
    prefixes = hub.prefixes(name, settings(hub.PROMPTS))
    if model and tokenizer and hub.has_extra("neural"):
        content, pooling = (model.read_bytes(), tokenizer.read_text("utf-8")), settings(_POOLING)
        first_piece = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        own = OnnxEncoder(name, prefixes, *content, bool(first_piece))
        # Models of format 1 took the mean without a prefix, whatever the encoder asked for.
        for encoder in (own, OnnxEncoder(name, {}, *content)) if fingerprint else ():
            if encoder.fingerprint == fingerprint:
                return encoder
        if is_light:
            return own
    if not (hub.find(name, "modules.json") or hub.find(name, "config.json")):
        raise FileNotFoundError(name)
    hub.require_extra("transformers")
    return TransformerEncoder(name, prefixes, _sentence_transformer(name))


def _sentence_transformer(name: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        return SentenceTransformer(name, device="cpu", local_files_only=True)
    except (OSError, ValueError):  # only the first use may touch the network
        return SentenceTransformer(name, device="cpu")
