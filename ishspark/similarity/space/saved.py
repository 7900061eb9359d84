"""A space on disk: `space.json` for words and settings, `space.npz` for numbers."""

import os

from scipy import sparse

from ishspark.errors import InputError
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.similarity.space.space import Space
from ishspark.similarity.space.vocabulary import Vocabulary
from ishspark.storage import filesystem
from ishspark.text.versions import TOKENIZER_VERSION

FORMAT_VERSION = 1
FILES = ("space.json", "space.npz")
DOCUMENT_FREQUENCY = "holders"
"""The name of this array in the file."""


def save_space(space: Space, folder: str | os.PathLike[str]) -> None:
    """Write a space into a folder, which `--space` then accepts."""
    if not filesystem.exists(place := filesystem.absolute(folder)):
        filesystem.make_private(place, like=place)
    description, numbers = _files(folder)
    vocabulary, cells = space.vocabulary, space.cells
    arrays = {"cells": cells.data, "columns": cells.indices, "row_starts": cells.indptr}
    filesystem.write_arrays(numbers, arrays | {DOCUMENT_FREQUENCY: vocabulary.document_frequency})
    facts = {
        "format_version": FORMAT_VERSION,
        "tokenizer_version": TOKENIZER_VERSION,
        "settings": space.settings.model_dump(mode="json"),
        "dimensions": space.dimensions,
        "texts": vocabulary.texts,
        "stopwords": vocabulary.stopwords,
        "words": vocabulary.words,
    }
    filesystem.write_json(description, facts)


def has_space(folder: str | os.PathLike[str]) -> bool:
    return filesystem.exists(_files(folder)[0])


def load_space(folder: str | os.PathLike[str]) -> Space:
    """The space in a folder: the output of `space`, or of any job that built one."""
    filesystem.check_format(os.fspath(folder))
    if not has_space(folder):
        raise InputError(f"{folder}: holds no space. Build one with: ishspark space CORPUS")
    description, numbers = _files(folder)
    facts, arrays = filesystem.read_json(description), filesystem.read_arrays(numbers)
    try:
        if facts["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder}: written by a later ishspark; upgrade to read it")
        words = facts["words"]
        cells = sparse.csr_array(
            (arrays["cells"], arrays["columns"], arrays["row_starts"]),
            shape=(len(words), facts["dimensions"]),
        )
        cells.check_format()  # compiled kernels trust these indices
        frequency = arrays[DOCUMENT_FREQUENCY].reshape(len(words))
        settings, stopwords = SpaceSettings(**facts["settings"]), facts["stopwords"]
        vocabulary = Vocabulary(
            words, frequency, facts["texts"], stopwords, settings.stemming, settings.analyzer
        )
        return Space(settings, vocabulary, cells)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder}: the space is damaged ({error}). Build it again") from None


def _files(folder: str | os.PathLike[str]) -> list[str]:
    return [filesystem.join(filesystem.absolute(folder), name) for name in FILES]
