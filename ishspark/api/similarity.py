"""Reading banks, spaces, and pairs by ISH and CSI."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from ishspark.api.calls import Call, Frame, Reading
from ishspark.engine.shards import from_table
from ishspark.errors import InputError, ResultWarning
from ishspark.formats.items import open_items
from ishspark.formats.source import PLACE, ReadOptions
from ishspark.job.config import Config
from ishspark.similarity import pairs, spaces
from ishspark.similarity.search.bank import EncodedBank
from ishspark.similarity.search.plan import PAIR_SCHEMA, search
from ishspark.similarity.search.selection import Selection
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.similarity.space.space import Space
from ishspark.text.tokens import item_text

Texts: TypeAlias = Iterable[str] | pd.DataFrame
"""Texts, or items as `read_items` gives them."""


def read_items(
    *paths: str | os.PathLike[str], columns: Mapping[str, str] | None = None, strict: bool = True
) -> pd.DataFrame:
    """A bank in any format that the commands read. `columns` is their `--column`.

    A row that cannot be used is an error, or without `strict` a warning.
    """
    options = ReadOptions(columns or {})
    source = open_items([os.fspath(path) for path in paths], options)
    for warning in source.warnings:
        warnings.warn(warning, ResultWarning, stacklevel=2)
    loaded = source.read()
    options.check_columns()
    if loaded.rejected:
        error = InputError.from_problems(loaded.rejected)
        if strict:
            raise error
        warnings.warn(str(error), ResultWarning, stacklevel=2)
    table = loaded.table.drop_columns(PLACE)
    lists = {name: table[name].to_pylist() for name in ("options", "media")}
    return table.to_pandas().assign(**lists)


def similar_pairs(
    texts: Texts,
    against: Texts | None = None,
    *,
    space: Space | None = None,
    min_ish: float | None = None,
    min_csi: float | None = None,
    top_k: int | None = None,
    by: Literal["ish", "csi"] = "csi",
    all: bool = False,
) -> pd.DataFrame:
    """The pairs that `ishspark pairs` keeps, as id_a, id_b, ish and csi. NaN stands for null.

    A text's id is its position. Without a `space`, one is built from all the texts.
    """
    selection = Selection(min_ish=min_ish, min_csi=min_csi, top_k=top_k, by=by, all=all)
    sides = [_by_id(side) for side in (texts, against) if side is not None]
    every = pd.concat(sides)
    # Ids may be of any type, so the search knows each by its place in their order.
    items = pa.table(
        {
            "id": pa.array([f"{place:010}" for place in range(len(every))], pa.string()),
            "stem": pa.array(every, pa.string()),
            "options": pa.nulls(len(every), pa.list_(pa.string())),
        }
    )
    with Call("pairs", space) as call:
        job = call.job
        job.reader.check_language(items["stem"])
        halves = [items[: len(sides[0])], items[len(sides[0]) :]][: len(sides)]
        bank = pairs.encode(job, [from_table(job.engine, half) for half in halves], space)
        rows = search(job, bank, selection)
        job.write_table("pairs", rows, PAIR_SCHEMA, sort=["id_a", "id_b"], threads=True)
        found = job.writer.read("pairs").to_pandas()
    return found.assign(**{end: every.index[found[end].astype(int)] for end in ("id_a", "id_b")})


def build_space(items: Frame, settings: SpaceSettings | None = None) -> Space:
    """The space of a DataFrame of items."""
    config = Config((settings or SpaceSettings()).model_dump())
    with Call("space", items, config=config) as call:
        return spaces.of_texts(call.job, call.items(items).shards)


def find_pairs(
    items: Frame,
    against: Frame | None = None,
    *,
    space: Space | None = None,
    min_ish: float | None = None,
    min_csi: float | None = None,
    top_k: int | None = None,
    by: Literal["ish", "csi"] = "csi",
    all: bool = False,
    all_tables: bool = False,
    **reading: Unpack[Reading],
) -> Any:
    """The table `pairs` of `ishspark pairs`: id_a, id_b, ish and csi."""
    selection = Selection(min_ish=min_ish, min_csi=min_csi, top_k=top_k, by=by, all=all)
    with Call(
        "pairs", items, against, space, tables=["pairs"], all_tables=all_tables, **reading
    ) as call:
        pairs.find(call.job, call.sides(items, against), space, selection)
    return call.returned()


def score_pairs(first: Texts, second: Texts, *, space: Space | None = None) -> pd.DataFrame:
    """The ish and csi of each text in `first` with the text at the same place in `second`."""
    left, right = _texts(first), _texts(second)
    if len(left) != len(right):
        raise InputError(f"first has {len(left):,} texts and second has {len(right):,}")
    settings = space.settings if space else SpaceSettings()
    with Call("pairs", space) as call:
        call.job.reader.check_language(left + right)
    tokens, rows = settings.analyzer.tokens(left + right), np.arange(len(left))
    bank = EncodedBank.from_tokens(tokens, space or Space.from_tokens(tokens, settings))
    partners = rows + len(left)
    return pd.DataFrame({"ish": bank.ish(rows, partners), "csi": bank.csi(rows, partners)})


def _texts(given: Texts) -> list[str]:
    if isinstance(given, str):
        raise InputError("give a list of texts, not one text")
    stems: Sequence[str]
    if not isinstance(given, pd.DataFrame):
        stems = list(given)
    elif "stem" in given:
        stems = given["stem"].tolist()
    else:
        raise InputError("a DataFrame of items needs the column stem")
    for place, stem in enumerate(stems):
        if not isinstance(stem, str):
            raise InputError(f"text {place} is {type(stem).__name__}, not text")
    if not isinstance(given, pd.DataFrame) or "options" not in given:
        return list(stems)
    options = [list(each) if pd.api.types.is_list_like(each) else [] for each in given["options"]]
    return list(map(item_text, stems, options))


def _by_id(given: Texts) -> pd.Series:
    ids = given["id"].tolist() if isinstance(given, pd.DataFrame) and "id" in given else None
    texts = pd.Series(_texts(given), ids, object).sort_index()
    if texts.index.has_duplicates:
        raise InputError(f"id {texts.index[texts.index.duplicated()][0]} is given to two items")
    return texts
