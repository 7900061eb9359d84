"""The `space` job."""

from collections.abc import Sequence

from ishspark.engine.shards import union
from ishspark.errors import InputError
from ishspark.formats.corpus import open_corpus
from ishspark.job.job import Job
from ishspark.similarity import spaces


def run(job: Job, corpus: Sequence[str]) -> None:
    sources = [
        job.reader.accept(source, "corpus") for source in open_corpus(corpus, job.reader.options)
    ]
    space = spaces.of_texts(job, union([each.shards for each in sources]))
    vocabulary = space.vocabulary
    if not space.cells.nnz:
        raise InputError(
            f"the corpus is too small for a space: after its {len(vocabulary.stopwords)} stop "
            "words are dropped, no word has a neighbour. Add texts, or lower the setting stopwords"
        )
    job.say(
        f"Space of {len(vocabulary.words):,} words by {space.dimensions:,} dimensions, from "
        f"{vocabulary.texts:,} texts, without {len(vocabulary.stopwords):,} stop words"
    )
