"""How the vectors of a text's word pieces become one, as a sentence-transformers model declares."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ishspark.errors import InputError

Vectors = NDArray[np.float32]

_MODES: dict[str, Callable[[Vectors], Vectors]] = {
    "cls": lambda states: states[:, 0],
    "max": lambda states: states.max(axis=1),
    "mean": lambda states: states.mean(axis=1),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=1) / states.shape[1] ** 0.5,
    "weightedmean": lambda states: np.average(states, 1, 1 + np.arange(states.shape[1])),
    "lasttoken": lambda states: states[:, -1],
}
_ACTIVATIONS: dict[str, Callable[[Vectors], Vectors]] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "ReLU": lambda values: values.clip(0),
}
_MODULES, _POOLING, _WEIGHTS = "modules.json", "1_Pooling/config.json", "model.safetensors"


@dataclass(frozen=True)
class Pooling:
    modes: tuple[str, ...] = ("mean",)
    dense: tuple[tuple[str, bytes], ...] = field(default=(), repr=False)
    """Each layer's activation, and its file of weights."""

    @classmethod
    def read(cls, find: Callable[[str], Path | None]) -> "Pooling":
        """`find` gives a file of the model. A step that cannot be run here is refused."""

        def settings(file: str) -> Any:
            return json.loads(found.read_bytes()) if (found := find(file)) else {}

        pooling, dense = settings(_POOLING), []
        for module in settings(_MODULES):
            kind, own = module["type"].rpartition(".")[2], f"{module['path']}/config.json"
            if kind == "Pooling":
                pooling = settings(own)
            elif kind == "Dense" and (weights := find(f"{module['path']}/{_WEIGHTS}")):
                activation = settings(own).get("activation_function", "Tanh").rpartition(".")[2]
                dense.append((_known(activation, _ACTIVATIONS), weights.read_bytes()))
            else:
                _known(kind, {"Transformer": None, "Normalize": None})
        named = pooling.get("pooling_mode") or [
            mode
            for mode in _MODES
            if any(pooling.get(f"pooling_mode_{mode}{end}") for end in ("", "_token", "_tokens"))
        ]
        modes = [named] if isinstance(named, str) else named or ["mean"]
        return cls(tuple(_known(mode, _MODES) for mode in modes), tuple(dense))

    def files(self) -> dict[str, bytes]:
        """Those that `read` takes."""
        settings: dict[str, Any] = {_POOLING: {"pooling_mode": self.modes}}
        weights = {}
        for number, (activation, content) in enumerate(self.dense, 2):
            settings.setdefault(_MODULES, []).append({"type": "Dense", "path": f"{number}_Dense"})
            settings[f"{number}_Dense/config.json"] = {"activation_function": activation}
            weights[f"{number}_Dense/{_WEIGHTS}"] = content
        return {file: json.dumps(each).encode() for file, each in settings.items()} | weights

    @property
    def signature(self) -> bytes:
        """Saved scorers hold a hash of this."""
        layers = b"".join(name.encode() + content for name, content in self.dense)
        return "+".join(self.modes).encode() * (self.modes != ("mean",)) + layers

    def __call__(self, states: Vectors) -> Vectors:
        """From texts by pieces by dimensions, without padding."""
        pooled = np.hstack([_MODES[mode](states) for mode in self.modes], dtype=np.float32)
        for activation, content in self.dense:
            from safetensors.numpy import load

            layer = load(content)
            pooled = pooled @ layer["linear.weight"].T + layer.get("linear.bias", 0)
            pooled = _ACTIVATIONS[activation](pooled)
        return pooled


def _known(step: str, steps: Mapping[str, Any]) -> str:
    if step not in steps:
        raise InputError(
            f"the encoder has a step, {step}, that the neural extra cannot run. In the checkout, "
            'run pip install ".[transformers]"'
        )
    return step
