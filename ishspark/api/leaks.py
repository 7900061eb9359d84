"""Leaks in a list of texts. It needs no Java."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd
import pyarrow as pa

from ishspark.errors import InputError
from ishspark.formats.items import items_from_table
from ishspark.formats.source import Source
from ishspark.job.job import Job
from ishspark.leaks.pipeline import scan, write_findings
from ishspark.leaks.settings import DEFAULT_CUT, LeakSettings
from ishspark.leaks.sources.documents import Collected
from ishspark.leaks.sources.pieces import Document
from ishspark.similarity.space.space import Space
from ishspark.text.glossary import Glossary

_ADDED = ["line", "key_excerpt", "key_start", "key_end", "copies", "rank"]


def find_leaks(
    items: pd.DataFrame,
    texts: Iterable[str] | Mapping[str, str],
    *,
    min_score: float = DEFAULT_CUT,
    encoder: str | None = None,
    space: Space | None = None,
    language: str = "",
    glossary: Iterable[Sequence[str]] | None = None,
    leads: bool = False,
) -> pd.DataFrame:
    """What `ishspark leaks` finds, for items as `read_items` gives them.

    A text's `source` is its key in a mapping, or else its position. With `leads`, gives that
    table in place of `leaks`. Each row of a `glossary` lists terms of one meaning.
    """
    settings = LeakSettings(min_score=min_score, encoder=encoder)
    if isinstance(texts, str):
        raise InputError("give a list of texts, not one text")
    named = dict(texts.items() if isinstance(texts, Mapping) else enumerate(texts))
    if strangers := [name for name, text in named.items() if not isinstance(text, str)]:
        raise InputError(f"source {strangers[0]} is not text")
    bank = Source.of(items_from_table(pa.Table.from_pandas(items, preserve_index=False)))
    sources = [Collected(str(name), None, [Document(text, line=1)]) for name, text in named.items()]
    with Job("leaks", language=language or (space.settings.language if space else "")) as job:
        terms = None if glossary is None else Glossary.of(glossary)
        write_findings(
            job, scan(job, job.reader.accept(bank).shards, [sources], settings, space, terms)
        )
        rows = job.writer.read("leads" if leads else "leaks")
    return rows.select([*rows.column_names[:10], *_ADDED]).to_pandas()
