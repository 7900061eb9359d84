"""A scoring model on disk, as JSON and NumPy arrays. Nothing in it is ever run.

`model.json` and `shared.npz` hold what prompts share, and `prompts/` two files for each prompt.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from hashlib import sha256
from typing import Any

from pydantic import TypeAdapter

from ishspark.errors import InputError
from ishspark.models.encoder import Encoder
from ishspark.models.entailment import Entailment
from ishspark.scoring.scorers.method import FORMAT_VERSION, Method
from ishspark.scoring.scorers.prompt_scorer import Fitted
from ishspark.scoring.scorers.scorer import SHARED, Model
from ishspark.scoring.settings import ScoreSettings
from ishspark.storage import filesystem

FILES = ("model.json", "shared.npz")
_MODEL, _FITTED = TypeAdapter(Model), TypeAdapter(Fitted)


def save_model(model: Model, folder: str) -> None:
    facts = _MODEL.dump_python(model, exclude={"shared"})
    filesystem.write_json(filesystem.join(folder, FILES[0]), facts)
    filesystem.write_arrays(
        filesystem.join(folder, FILES[1]), model.shared.to_arrays() if model.shared else {}
    )


def load_model(folder: str) -> Model:
    description, numbers = (filesystem.join(folder, name) for name in FILES)
    filesystem.check_format(folder)
    if not filesystem.exists(description):
        raise InputError(f"{folder}: holds no model. Make one with: ishspark train RESPONSES")
    with _reading(folder):
        facts = filesystem.read_json(description)
        if facts["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder}: written by a later ishspark; upgrade to read it")
        arrays = filesystem.read_arrays(numbers)
        is_learnt = any(facts["prompts"].values())
        shared = SHARED[facts["scorer"]].from_arrays(arrays) if is_learnt else None
        return _MODEL.validate_python(facts | {"shared": shared})


def save_prompt(fitted: Fitted, folder: str) -> None:
    place = place_of(folder, fitted.prompt.id)
    facts = asdict(fitted.prompt) | {"references": list(map(asdict, fitted.references))}
    filesystem.write_json(f"{place}.json", facts)
    filesystem.write_arrays(f"{place}.npz", fitted.arrays)


def load_prompt(folder: str, prompt_id: str) -> Fitted:
    described = load_description(folder, prompt_id)
    return described._replace(arrays=filesystem.read_arrays(f"{place_of(folder, prompt_id)}.npz"))


def load_description(folder: str, prompt_id: str) -> Fitted:
    """Without the arrays."""
    with _reading(folder):
        facts = filesystem.read_json(f"{place_of(folder, prompt_id)}.json")
        return _FITTED.validate_python((facts, facts["references"], {}))


def read_files(folder: str) -> dict[str, bytes]:
    """A model's own files, by their paths within it."""
    prompts = filesystem.list_files(filesystem.join(folder, "prompts"))
    names = [*(f"prompts/{file.name}" for file in prompts), *reversed(FILES)]
    return {name: filesystem.read_bytes(filesystem.join(folder, name)) for name in names}


def write_files(files: Mapping[str, bytes], folder: str) -> None:
    """`model.json` comes last, so a folder that has it is whole."""
    for name, content in files.items():
        filesystem.write_bytes(filesystem.join(folder, name), content)


@contextmanager
def _reading(folder: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder}: the model is damaged ({type(error).__name__}). Train it again"
        ) from None


def place_of(folder: str, prompt_id: str) -> str:
    """An id can hold anything, so it is no file name."""
    return filesystem.join(folder, "prompts", sha256(prompt_id.encode()).hexdigest()[:24])


def describe(pretrained: Encoder | Entailment | None) -> dict[str, str]:
    if pretrained is None:
        return {}
    name = os.path.abspath(pretrained.name) if os.path.isdir(pretrained.name) else pretrained.name
    return {"name": name, "sha256": pretrained.fingerprint}


def method_of(model: Model, settings: ScoreSettings) -> Method:
    """With the very encoder and entailment model that it was trained with."""
    loaders: dict[str, Callable[[str], Any]] = {
        "encoder": lambda name: Encoder.load(name, model.encoder["sha256"]),
        "entailment": lambda name: Entailment.load(name, settings.cache),
    }
    loaded = []
    for kind, load in loaders.items():
        saved, moved_to = getattr(model, kind), getattr(settings, kind)
        if moved_to and not saved:
            raise InputError(f"this model was trained without --{kind}; drop that flag")
        loaded.append(found := load(moved_to or saved["name"]) if saved else None)
        if found and found.fingerprint != saved["sha256"]:
            raise InputError(
                f"the {kind} model {found.name} is not the one that was used in training "
                f"({saved['name']}, as it was then). Give it with --{kind}, or train again"
            )
    return Method(model.scorer, version=model.format_version).using(*loaded)
