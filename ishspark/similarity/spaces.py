"""How a job gets its space, and its items as segments of tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from ishspark.engine.shards import Shards
from ishspark.job import segments
from ishspark.job.job import Job
from ishspark.job.segments import Segment
from ishspark.similarity.space import saved as saved_space
from ishspark.similarity.space.neighbours import count_cooccurrence
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.similarity.space.space import Space
from ishspark.similarity.space.vocabulary import Vocabulary, count_words
from ishspark.storage import filesystem
from ishspark.text.analyzer import Analyzer
from ishspark.text.statistics import TermStatistics
from ishspark.text.tokens import Tokens

POOR_COVERAGE = 0.8


@dataclass(frozen=True)
class AnalyzedBank:
    sides: list[list[Segment]]
    """The segments of each source."""
    words: TermStatistics
    space: Space


def analyzer(job: Job, space: Space | None = None) -> Analyzer:
    """What makes the tokens of ISH and CSI."""
    return (space.settings if space else settings(job)).analyzer


def settings(job: Job) -> SpaceSettings:
    return SpaceSettings(**job.config.space)


def load(job: Job, folder: str | None) -> Space | None:
    """The space of `--space`, if given. It sets the language, so call it early."""
    if folder is None:
        return None
    space = saved_space.load_space(folder).adjusted(settings(job))
    job.language = space.settings.language
    places = [filesystem.join(folder, name) for name in saved_space.FILES]
    job.reader.depend_on(
        [file for place in places for file in filesystem.list_files(place)], "space"
    )
    describe(job, space, folder)
    return space


def build(job: Job, corpus: Tokens | Shards[Tokens], words: TermStatistics | None = None) -> Space:
    """Count a space, and save it with the result so that the folder serves as `--space`.

    Shards are read twice, so keep them. `words` are their statistics, if these are known.
    """
    with job.timed("space"):
        if saved_space.has_space(job.writer.folder):  # left by an interrupted run
            space = saved_space.load_space(job.writer.folder)
        elif isinstance(corpus, Tokens):
            space = Space.from_tokens(corpus, settings(job))
        else:
            space = _count(job, corpus, settings(job), words)
        # A space lists the bank's words, so `--no-text` keeps it only where it is the result.
        if job.out is not None and (not job.no_text or job.name == "space"):
            saved_space.save_space(space, job.writer.folder)
    describe(job, space, None)
    return space


def of_texts(job: Job, corpus: Shards[pa.Table]) -> Space:
    """The space of rows with `stem` and `options`."""
    tokens = corpus.map(partial(segments.item_tokens, analyzer=analyzer(job)))
    return build(job, tokens.keep(job.engine, "Reading words", threads=True))


def _count(
    job: Job, corpus: Shards[Tokens], wanted: SpaceSettings, words: TermStatistics | None
) -> Space:
    if words is None or wanted.stemming:
        words = _count_words(job, corpus, wanted)
    vocabulary = Vocabulary.from_counts(words, wanted)
    count = partial(count_cooccurrence, vocabulary=vocabulary, settings=wanted)
    counts = corpus.in_runs(job.engine.cores).map_tasks(lambda shards: [count(shards)])
    total = counts.total(job.engine, "Counting neighbours", threads=True)
    return Space.from_counts(total, vocabulary, wanted)


def _count_words(
    job: Job, corpus: Shards[Tokens], wanted: SpaceSettings | None = None
) -> TermStatistics:
    counts = corpus.map(partial(count_words, settings=wanted))
    return counts.total(job.engine, "Counting words", threads=True)


def analyze(job: Job, sides: Sequence[Shards[pa.Table]], space: Space | None) -> AnalyzedBank:
    """The items of each side as segments. Without a space, build theirs."""
    with job.timed("tokenize"):
        split = [segments.analyze(job.engine, side, analyzer(job, space)) for side in sides]
        corpus = segments.tokens_of(segment for side in split for segment in side)
        words = _count_words(job, corpus)
    if space is None:
        space = build(job, corpus, words)
    elif job.result.space is None:
        describe(job, space, None)
    tell_coverage(job, space, space.vocabulary.coverage(words))
    return AnalyzedBank(split, words, space)


def describe(job: Job, space: Space, folder: str | None) -> None:
    job.result.space = {
        "source": folder,
        "fingerprint": space.fingerprint,
        "texts": space.vocabulary.texts,
        "words": len(space.vocabulary.words),
        "dimensions": space.dimensions,
        "settings": space.settings.model_dump(mode="json"),
    }


def tell_coverage(job: Job, space: Space, coverage: float) -> None:
    """Every job that uses a space says how much of the bank it knows."""
    assert job.result.space is not None
    source = job.result.space["source"]
    job.result.space["coverage"] = coverage
    job.say(
        f"Space: {source or 'built from these items'} ({len(space.vocabulary.words):,} words, "
        f"{space.dimensions:,} dimensions); it covers {coverage:.1%} of the bank's words"
    )
    if source and coverage < POOR_COVERAGE:
        job.warn(
            f"the space lacks {1 - coverage:.0%} of the bank's words, which ISH then ignores. "
            "Build a space that includes these items"
        )
