"""The leak scan, of texts, of a frame of posts, or of a frame of files."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from more_itertools import constrained_batches

from ishspark.api.calls import Call, Frame, Reading
from ishspark.errors import InputError
from ishspark.job.frames import is_frame
from ishspark.leaks import pipeline, summary
from ishspark.leaks.settings import DEFAULT_CUT, LeakSettings
from ishspark.leaks.sources.documents import Collected, Extractor
from ishspark.leaks.sources.pieces import Document
from ishspark.similarity.space.space import Space
from ishspark.storage import filesystem, saved_tables


def find_leaks(
    items: Frame,
    texts: Frame | Iterable[str] | Mapping[str, str],
    *,
    min_score: float = DEFAULT_CUT,
    encoder: str | None = None,
    space: Space | None = None,
    glossary: Frame | str | os.PathLike[str] | Iterable[Sequence[str]] | None = None,
    pass_over: Sequence[str] = (),
    leads: bool = False,
    all_tables: bool = False,
    **reading: Unpack[Reading],
) -> Any:
    """The table `leaks` of `ishspark leaks`, or with `leads` that table.

    A frame with the columns `path` and `content`, as Spark's binaryFile format gives, holds files
    of any kind. Any other frame holds a post in each row. The `source` of a plain text is its key
    in a mapping, or else its position.
    """
    settings = LeakSettings(min_score=min_score, encoder=encoder, pass_over=tuple(pass_over))
    tables = ["leads" if leads else "leaks"]
    with Call(
        "leaks", items, texts, space, tables=tables, all_tables=all_tables, **reading
    ) as call:
        job, bank = call.job, call.items(items).shards
        tasks = _of_frame(call, texts, settings) if is_frame(texts) else _of_texts(texts)
        found = pipeline.scan(job, bank, tasks, settings, space, call.glossary(glossary))
        pipeline.write(job, bank, found)
        summary.fail_if_unread(job, found.read, settings.pass_over)
    return call.returned()


def _of_texts(texts: Any) -> list[Any]:
    if isinstance(texts, str):
        raise InputError("give a list of texts, not one text")
    named = dict(texts.items() if isinstance(texts, Mapping) else enumerate(texts))
    if strangers := [name for name, text in named.items() if not isinstance(text, str)]:
        raise InputError(f"source {strangers[0]} is not text")
    batches = constrained_batches(named, pipeline.TASK_BYTES, None, lambda n: len(named[n]), False)
    return [
        [Collected(str(name), None, [Document(named[name], line=1)]) for name in batch]
        for batch in batches
    ]


def _of_frame(call: Call, frame: Frame, settings: LeakSettings) -> Sequence[Iterable[Collected]]:
    [place] = call.files(frame, "texts")
    files = filesystem.list_files(place)
    kinds = {field.name: str(field.type) for field in saved_tables.schema_of(files[0].uri)}
    if "path" in kinds and kinds.get("content", "").endswith("binary"):
        extractor = Extractor(settings.max_file_mb << 20, language=call.job.language)
        return [_FilesInRows(extractor, file.uri) for file in files]
    named = [(file, "texts" + file.uri.removeprefix(place)) for file in files]
    return pipeline.tasks_of(call.job, named, settings)


@dataclass(frozen=True)
class _FilesInRows:
    extractor: Extractor
    part: str

    def __iter__(self) -> Iterator[Collected]:
        for rows in saved_tables.read_part(self.part, ["path", "content"], rows_at_once=16):
            for row in rows.to_pylist():
                yield from self.extractor.collect(str(row["path"]), row["content"] or b"")
