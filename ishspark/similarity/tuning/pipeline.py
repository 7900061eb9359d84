"""The `tune` job."""

from collections.abc import Sequence
from itertools import chain, groupby

import numpy as np
import pyarrow as pa
import tomli_w

from ishspark.engine.base import Engine
from ishspark.engine.shards import union
from ishspark.errors import InputError
from ishspark.formats.corpus import open_corpus
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.job.segments import item_tokens
from ishspark.similarity import spaces
from ishspark.similarity.space import saved as saved_space
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.similarity.space.space import Space
from ishspark.similarity.tuning import tables
from ishspark.similarity.tuning.rated_pairs import open_rated_pairs
from ishspark.similarity.tuning.search import Search, TryAll
from ishspark.similarity.tuning.settings import TuneSettings
from ishspark.similarity.tuning.study import Agreement, RatedPairs, Study, agreement, cells_key
from ishspark.storage import filesystem
from ishspark.text.tokens import Tokens

FEWEST_PAIRS = 3
FEW_PAIRS = 200
"""With fewer, a search mostly fits chance."""
TASKS_A_CORE = 3
MOST_WORDS = 20_000_000
BEST = "best.toml"


def run(
    job: Job,
    inputs: Sequence[str],
    corpus: Sequence[str],
    test: Sequence[str],
    wanted: TuneSettings,
) -> None:
    sources = {
        role: job.reader.accept(open_rated_pairs(given, job.reader.options), role)
        for role, given in (("train", inputs), ("test", test))
        if given
    }
    texts = [
        job.reader.accept(source, "corpus") for source in open_corpus(corpus, job.reader.options)
    ]
    rows = {role: source.read() for role, source in sources.items()}
    rated = {role: _rated(job, table, role) for role, table in rows.items()}
    _warn_of_weak_evidence(job, rows)
    study = Study(_tokenize(job, texts) if texts else rated["train"].texts, rated["train"])
    size = len(study.corpus.codes) + len(study.pairs.texts.codes)
    if size > MOST_WORDS:
        raise InputError(
            f"the texts have {size:,} words, and tune takes {MOST_WORDS:,}: use a part"
        )
    _ = job.writer.folder

    search = Search(spaces.settings(job), wanted, _side_by_side(job.engine, study))
    with job.timed("search"):
        best = search.run()
    if search.trials[best].pearson is None:
        raise InputError(
            "under no settings does ISH tell these pairs apart: add texts or a --corpus"
        )
    job.write_table(
        "trials", tables.trials_table(search), sort=["-pearson", "trial"], labels=tables.LABELS
    )
    job.write_table("effects", tables.effects_table(search), labels=tables.LABELS)
    heading = f"# Chosen by `ishspark tune`. Any job takes it: --config {BEST}\n"
    content = heading + tomli_w.dumps(best.model_dump(mode="json"))
    filesystem.write_bytes(filesystem.join(job.writer.folder, BEST), content.encode())
    space = study.space(best)
    spaces.describe(job, space, None)
    if not job.no_text:
        saved_space.save_space(space, job.writer.folder)
    job.count(trials=len(search.trials), best=best.model_dump(mode="json"))
    job.say(f"Tried {len(search.trials):,} settings. Best, in {BEST}: {tables.departures(best)}")
    _report_agreement(job, rated, study.space(SpaceSettings(language=job.language)), space)


def _rated(job: Job, rows: pa.Table, role: str) -> RatedPairs:
    ratings = rows["rating"].to_pylist()
    which = "the --test pairs" if role == "test" else "the rated pairs"
    if len(ratings) < FEWEST_PAIRS:
        raise InputError(
            f"{which} have {len(ratings)} usable row(s); a correlation needs many more"
        )
    if not np.ptp(ratings):
        raise InputError(f"{which} all have the same rating, so nothing can correlate with it")
    return RatedPairs.from_texts(
        rows["text_a"].to_pylist(), rows["text_b"].to_pylist(), ratings, spaces.analyzer(job)
    )


def _warn_of_weak_evidence(job: Job, rows: dict[str, pa.Table]) -> None:
    def pairs(table: pa.Table) -> list[frozenset[str]]:
        return list(
            map(
                frozenset,
                zip(*table.select(["text_a", "text_b"]).to_pydict().values(), strict=True),
            )
        )

    if len(rows["train"]) < FEW_PAIRS:
        job.warn(f"with only {len(rows['train'])} rated pairs, the best settings are partly chance")
    if "test" in rows:
        seen = set(pairs(rows["train"]))
        if shared := sum(pair in seen for pair in pairs(rows["test"])):
            job.warn(f"{shared:,} of {len(rows['test']):,} test pairs are among those tuned on too")


def _tokenize(job: Job, corpus: Sequence[Input]) -> Tokens:
    analyzer = spaces.analyzer(job)
    tokens = union([each.shards for each in corpus]).map(lambda rows: item_tokens(rows, analyzer))
    return Tokens.concat(tokens.collect(job.engine, "Reading words"))


def _side_by_side(engine: Engine, study: Study) -> TryAll:
    [saved] = engine.scratch.put([study])

    def try_some(trials: Sequence[SpaceSettings]) -> list[Agreement]:
        return saved.load().try_all(trials)

    def try_all(trials: Sequence[SpaceSettings]) -> list[Agreement]:
        alike = [list(run) for _, run in groupby(trials, cells_key)]
        step = -(-len(alike) // (TASKS_A_CORE * engine.cores))
        tasks = [list(chain(*alike[start : start + step])) for start in range(0, len(alike), step)]
        return list(
            chain(*engine.map(try_some, tasks, f"Trying {len(trials)} settings", threads=True))
        )

    return try_all


def _report_agreement(job: Job, rated: dict[str, RatedPairs], paper: Space, best: Space) -> None:
    """The test pairs are first scored here, once the choice is made."""
    rows = []
    for role, pairs in rated.items():
        scores = {"best": pairs.ish(best), "paper": pairs.ish(paper), "csi": pairs.csi(paper)}
        found = {name: agreement(each, pairs.ratings) for name, each in scores.items()}
        rows += [
            {"split": role, "settings": name, "pairs": len(pairs.ratings), **each._asdict()}
            for name, each in found.items()
        ]
        ours, theirs, csi = ("none" if r is None else f"{r:.3f}" for r, _ in found.values())
        unscored = f"; {found['best'].unscored:,} without ISH" if found["best"].unscored else ""
        job.say(
            f"Pearson on {len(pairs.ratings):,} {role} pairs: {ours} "
            f"(the paper's settings {theirs}, CSI {csi}){unscored}"
        )
        job.count(**{f"{role}_pearson": found["best"].pearson})
    job.write_table("agreement", pa.Table.from_pylist(rows), labels=["split", "settings"])
