"""Item models from YAML files."""

from collections.abc import Sequence

from ishspark.errors import InputError
from ishspark.formats.decoding import decode
from ishspark.pools.generation.model import ItemModel
from ishspark.pools.generation.reader import parse_models
from ishspark.storage import filesystem

SUFFIXES = (".yaml", ".yml")
MOST_BYTES = 5 << 20


def read_models(
    inputs: Sequence[str], encoding: str | None = None
) -> tuple[list[ItemModel], list[filesystem.File]]:
    """The models of files, folders and globs, by name, and those files. All faults come at once."""
    files, _ = filesystem.expand(inputs, SUFFIXES)
    names = [file.name for file in files]
    models: dict[str, ItemModel] = {}
    faults = []
    for file in files:
        label = file.name if names.count(file.name) == 1 else file.uri
        try:
            for model in parse_models(_text(file, label, encoding), label):
                if (other := models.setdefault(model.name, model)) is not model:
                    cause = f"{other.file} has a model named {model.name} too"
                    faults.append(f"{label}: {cause}; give each its own with `model: NAME`")
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    return [models[name] for name in sorted(models)], files


def _text(file: filesystem.File, label: str, encoding: str | None) -> str:
    if file.size > MOST_BYTES:
        raise InputError(f"{label}: a file of item models may have {MOST_BYTES >> 20} MB")
    content = filesystem.read_bytes(file.uri)
    try:
        return decode(content, encoding)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
