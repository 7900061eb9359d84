"""A bank indexed once, for benchmarks that scan many small sources."""

import random
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

import pyarrow as pa

from fitting.leaks.cases import WRITTEN_FROM, records
from ishspark.leaks.bank.index import LeakIndex
from ishspark.leaks.bank.lexicon import ANALYZER
from ishspark.leaks.judge import SecondReader
from ishspark.leaks.scanner import Scanner
from ishspark.leaks.settings import DEFAULT_CUT
from ishspark.leaks.sources.documents import Extractor
from ishspark.leaks.sources.pieces import Document, cut, overlap_for
from ishspark.matching.matcher import Matcher
from ishspark.similarity.space.space import Space
from ishspark.text.versions import DEFAULT_ENCODER

BANK_ITEMS = 11_000


def bank_with(items: Iterable[dict], seed: int = 1000) -> list[dict]:
    """These items, among others of the medical, MMLU, ARC and radio banks."""
    held = {item["id"]: item for item in items}
    rest = [item for name in WRITTEN_FROM for item in records(f"banks/{name}")]
    rest = [item for item in rest if item["id"] not in held]
    return [*held.values(), *random.Random(seed).sample(rest, BANK_ITEMS - len(held))]


def documents_of(files: Mapping[str, bytes]) -> list[tuple[str, Document]]:
    sources = (each for name, data in files.items() for each in Extractor().collect(name, data))
    parts = ((source.name, part) for source in sources for part in source.parts)
    return [(name, part) for name, part in parts if isinstance(part, Document)]


@cache
def second_reader() -> SecondReader:
    return SecondReader(Matcher.load(encoder=DEFAULT_ENCODER))


class Bank:
    def __init__(self, items: list[dict], language: str = "en") -> None:
        self.items = {item["id"]: item for item in items}
        columns = dict.fromkeys(name for item in items for name in item)
        table = pa.table({name: [item.get(name) for item in items] for name in columns})
        # ISH is not judged here, so a small space will do.
        space = Space.from_texts(item["stem"] for item in random.Random(0).choices(items, k=200))
        index = LeakIndex.of(table, analyzer=replace(ANALYZER, language=language))
        self.scanner, self.overlap = Scanner(index, space, DEFAULT_CUT), overlap_for(table)

    def scan(
        self, documents: Iterable[tuple[str, Document]], encoder: bool = False, leads: bool = False
    ) -> list[dict]:
        """A row for each item, so also for those grouped under another."""
        scanner = replace(self.scanner, reader=second_reader() if encoder else None)
        pieces = [piece for name, one in documents for piece in cut(one, name, None, self.overlap)]
        rows = [row for table in scanner([pieces]) for row in table.to_pylist()]
        self.accounts = {row["source"]: row["account"] for row in rows if row["account"]}
        rows = [row for row in rows if not row["account"] and (leads or not row["is_lead"])]
        return [row | {"id": id} for row in rows for id in [row["id"], *row["copies"]]]
