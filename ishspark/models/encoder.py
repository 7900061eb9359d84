"""Sentence embeddings: ONNX through the `neural` extra, any other model through `transformers`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from ishspark.errors import InputError
from ishspark.models import hub
from ishspark.models.pooling import Pooling, Vectors
from ishspark.text.versions import DEFAULT_ENCODER

Role = Literal["query", "document"] | None

MAX_WORD_PIECES = 256
"""The length that MiniLM was published for. An ONNX encoder does not see the rest of a text."""
BATCH_WORD_PIECES = 1024
MODEL, QUANTIZED, TOKENIZER = "onnx/model.onnx", "onnx/model_quantized.onnx", "tokenizer.json"
_DEFAULT_FINGERPRINT = "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"
_QUANTIZED_FINGERPRINT = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"


@dataclass(frozen=True)
class Encoder(ABC):
    """Holds the model itself, so that executors get it by broadcast and download nothing."""

    name: str
    prefixes: Mapping[str, str]
    """What the model expects before a text, by role."""
    extra: ClassVar[str]

    @staticmethod
    def load(
        name: str = DEFAULT_ENCODER, fingerprint: str | None = None, *, quantized: bool = False
    ) -> "Encoder":
        """From a folder, or by its Hugging Face name.

        Give the `fingerprint` that a saved model names, to get the vectors that it learnt from.
        With `quantized`, the default model comes in its faster form of 8 bits a weight.
        """
        if name == DEFAULT_ENCODER:
            hub.require_extra("neural")
        elif not hub.has_extra("neural"):
            hub.require_extra("transformers")
        try:
            return (quantized and _load_quantized(name)) or _load(name, fingerprint)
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
        return self.name in names or self.fingerprint in (
            _DEFAULT_FINGERPRINT,
            _QUANTIZED_FINGERPRINT,
        )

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
    pooling: Pooling = field(default_factory=Pooling)
    extra = "neural"

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxEncoder, (self.name, self.prefixes, self.model, self.tokenizer, self.pooling)

    def files(self) -> dict[str, bytes]:
        own = {QUANTIZED if self._is_quantized else MODEL: self.model}
        own[TOKENIZER] = self.tokenizer.encode()
        return own | self.pooling.files() | hub.prefix_file(self.prefixes)

    def word_pieces(self, text: str, whole: bool = False) -> list[int]:
        """With the marks for a text's start and end. Unless `whole`, as many as the model reads."""
        return self._runtime[2 if whole else 0].encode(text).ids

    def states(self, pieces: NDArray[np.int64]) -> Vectors:
        """The vector of each word piece, for texts of one length."""
        session = self._runtime[1]
        feed = {"input_ids": pieces, "attention_mask": 0 * pieces + 1, "token_type_ids": 0 * pieces}
        return session.run(None, {each.name: feed[each.name] for each in session.get_inputs()})[0]

    @property
    def _is_quantized(self) -> bool:
        return self.fingerprint == _QUANTIZED_FINGERPRINT

    def _digest(self) -> Any:
        digest = sha256(self.model)
        digest.update(self.pooling.signature)
        return digest

    @cached_property
    def _runtime(self) -> tuple[Any, Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer, unlimited = (Tokenizer.from_str(self.tokenizer) for _ in range(2))
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_WORD_PIECES)
        unlimited.no_padding()
        unlimited.no_truncation()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # every engine runs one task on each core
        providers = ["CPUExecutionProvider"]
        return tokenizer, onnxruntime.InferenceSession(self.model, options, providers), unlimited

    def _encode(self, texts: list[str], prefix: str) -> Vectors:
        # Batches of equal length need no padding, so a vector does not depend on its neighbours.
        # A quantized model rounds by the range of its whole batch, so it reads one text at a time.
        pieces = [self.word_pieces(prefix + text) for text in texts]
        lengths, pooled = np.array(list(map(len, pieces))), []
        for length in np.unique(lengths):
            ids = np.array([pieces[row] for row in np.flatnonzero(lengths == length)], np.int64)
            step = 1 if self._is_quantized else max(1, BATCH_WORD_PIECES // length)
            for at in range(0, len(ids), step):
                states = self.states(ids[at : at + step])
                pooled.append(states if states.ndim == 2 else self.pooling(states))
        vectors = np.concatenate(pooled)[lengths.argsort(kind="stable").argsort()]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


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


def _load_quantized(name: str) -> Encoder | None:
    if hub.has_extra("neural") and (name == DEFAULT_ENCODER or Path(name).is_dir()):
        model, tokenizer = hub.find(name, QUANTIZED), hub.find(name, TOKENIZER)
        if model and tokenizer:
            encoder = OnnxEncoder(name, {}, model.read_bytes(), tokenizer.read_text("utf-8"))
            return encoder if encoder.is_default else None
    return None


def _load(name: str, fingerprint: str | None) -> Encoder:
    # The default model declares nothing, and asking for its files would need a network.
    declared = partial(hub.find, name) if name != DEFAULT_ENCODER else lambda file: None
    is_light = hub.has_extra("neural") and (
        name == DEFAULT_ENCODER
        or not hub.has_extra("transformers")
        or not (hub.find(name, "modules.json") and hub.find(name, "config.json"))
    )
    wanted = is_light or fingerprint
    model, tokenizer = (hub.find(name, file) if wanted else None for file in (MODEL, TOKENIZER))
    prompts = declared(hub.PROMPTS)
    prefixes = hub.prefixes(name, json.loads(prompts.read_bytes()) if prompts else {})
    if model and tokenizer and hub.has_extra("neural"):
        own = OnnxEncoder(name, prefixes, model.read_bytes(), tokenizer.read_text("utf-8"))
        # Scorers of formats 1 and 2 took the mean or the first piece, whatever the model asked for.
        earlier = own, replace(own, pooling=Pooling(("cls",))), replace(own, prefixes={})
        for encoder in earlier if fingerprint else ():
            if encoder.fingerprint == fingerprint:
                return encoder
        with suppress(*[InputError] * (not is_light)):
            own = replace(own, pooling=Pooling.read(declared))
            if is_light or own.fingerprint == fingerprint:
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
