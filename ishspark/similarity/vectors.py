"""The `vectors` job, and reading its folders for `pairs`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ishspark.engine.shards import Shards, from_saved, from_stashes, repeated, union
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.job.segments import Segment
from ishspark.similarity import spaces
from ishspark.similarity.search.bank import unlisted
from ishspark.similarity.search.blocks import BlockedBank, rarest_first
from ishspark.similarity.search.hashed import VECTOR_SCHEMA, hide_text, keyed_hash, with_stems
from ishspark.similarity.search.scope import chunks, indices
from ishspark.similarity.space.space import Space
from ishspark.storage import filesystem, saved_tables
from ishspark.storage.output import read_manifest
from ishspark.text.versions import STOP_LIST_VERSION, TOKENIZER_VERSION

SHORTEST_KEY = 16
NUMBERS_A_TASK = 8 << 20
_MUST_AGREE = {
    "space": "spaces",
    "key_check": "keys",
    "csi_counts": "csi_counts settings",
    "text_rules": "versions of the tokenizer or stop list",
}


def run(job: Job, bank: Sequence[str], space_folder: str, key_file: str) -> None:
    job.no_text = True
    source, space = job.reader.open_items(bank), spaces.load(job, space_folder)
    assert space is not None and job.result.space is not None
    key = _read_key(job, key_file)
    job.result.settings |= _recipe(space, key)
    del job.result.space["settings"]  # they may list stop words
    count = job.write_table("vectors", _hide(job, source, space, key), VECTOR_SCHEMA, csv=False)
    job.say(f"Vectors of {count:,} items. Keep the key and the space apart from this folder")


def is_vectors(given: str) -> bool:
    return filesystem.is_output(given) and read_manifest(given)["job"] == "vectors"


def read_sides(
    job: Job, sides: Sequence[Sequence[str]], space: Space | None, key_file: str | None
) -> BlockedBank:
    """The bank to search, where some inputs are vector folders and others text."""
    folders = [[given for given in side if is_vectors(given)] for side in sides]
    texts = [[given for given in side if not is_vectors(given)] for side in sides]
    recipes = {name: read_manifest(name)["settings"] for side in folders for name in side}
    key = b""
    if any(texts):
        if space is None or key_file is None:
            raise InputError("to compare text with vectors, give their --space and --key-file")
        key = _read_key(job, key_file)
        recipes["the given --space and --key-file"] = _recipe(space, key)
    job.result.settings["vectors"] = recipe = _one_recipe(recipes)
    sources = [job.reader.open_items(side) if side else None for side in texts]
    saved = [[saved_tables.table_in(name, "vectors") for name in side] for side in folders]
    job.reader.depend_on(
        file for side in saved for name in side for file in filesystem.list_files(name)
    )
    hidden = [
        union(
            [*map(from_saved, names), *([_hide(job, text, space, key)] if text and space else [])]
        )
        for names, text in zip(saved, sources, strict=True)
    ]
    return _blocked(job, hidden, recipe["dimensions"])


def _blocked(job: Job, sides: Sequence[Shards[pa.Table]], dimensions: int) -> BlockedBank:
    engine, scratch = job.engine, job.engine.scratch

    def keep(rows: pa.Table) -> tuple[Any, int, Counter[int]]:
        rows = rows.cast(VECTOR_SCHEMA)
        held = Counter(unlisted(rows["hashes"])[1].tolist()) if len(rows) else Counter()
        return scratch.put([rows])[0], rows.nbytes if len(rows) else 0, held

    kept = [side.map(keep).collect(engine, "Reading vectors") for side in sides]
    for side in kept:
        _check_ids(repeated(engine, from_stashes([[part[0]] for part in side]), "id"))
    numbered = rarest_first(each for side in kept for part in side for each in part[2].items())
    hashes = np.array(sorted(numbered), np.int64)
    numbers = np.array([numbered[each] for each in hashes.tolist()], np.int32)
    return BlockedBank.build(
        engine,
        [[part[:2] for part in side] for side in kept],
        lambda stash: with_stems(stash.load(), hashes, numbers),
        *(None, dimensions, len(hashes), job.memory),
    )


def _hide(job: Job, source: Input, space: Space, key: bytes) -> Shards[pa.Table]:
    [segments] = spaces.analyze(job, [source.shards], space).sides
    step = max(1, NUMBERS_A_TASK // max(1, space.dimensions))

    def hide(task: tuple[Segment, range]) -> Iterator[pa.Table]:
        ids, tokens, rows = task[0].ids.load(), task[0].tokens.load(), indices(task[1])
        yield hide_text(ids.take(rows), tokens.take(rows), space, key)

    return Shards(
        hide, [(own, rows) for own in segments for rows in chunks(range(own.items), step)]
    )


def _read_key(job: Job, key_file: str) -> bytes:
    job.reader.protect(key_file)
    key = filesystem.read_bytes(key_file).strip()
    if len(key) < SHORTEST_KEY:
        raise InputError(
            f"{key_file}: a key needs at least {SHORTEST_KEY} characters. To make one: "
            'python -c "import secrets; print(secrets.token_hex())" > secret.key'
        )
    return key


def _recipe(space: Space, key: bytes) -> dict[str, Any]:
    return {
        "space": space.fingerprint,
        "dimensions": space.dimensions,
        "key_check": str(keyed_hash(key, " ")),  # no stem is a blank
        "csi_counts": space.settings.csi_counts,
        "text_rules": [TOKENIZER_VERSION, STOP_LIST_VERSION],
    }


def _one_recipe(recipes: dict[str, dict[str, Any]]) -> dict[str, Any]:
    (first, recipe), *others = recipes.items()
    for name, other in others:
        if differing := [said for fact, said in _MUST_AGREE.items() if other[fact] != recipe[fact]]:
            raise InputError(
                f"{first} and {name} come from different {' and '.join(differing)}, so their "
                "numbers cannot be compared. Write both with the same --space and --key-file"
            )
    return recipe


def _check_ids(repeats: pa.Table | None) -> None:
    if repeats is not None:
        ids = repeats["id"].unique()
        raise InputError(
            f"{len(ids):,} id(s), such as {ids[0]}, are in two inputs of one side. "
            "Give one of the inputs as --against"
        )
