"""`references` and `features`: the second paper's summaries, and its eight features."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from ishspark.engine.base import Engine
from ishspark.engine.shards import Shards
from ishspark.job.job import Job
from ishspark.job.reader import Input
from ishspark.report.wording import counted
from ishspark.scoring.lexical.overlap import FEATURES, paper_features
from ishspark.scoring.responses.intake import open_input, scales_of, some
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.responses.reader import response_spec
from ishspark.scoring.responses.rows import by_prompt, in_one_piece, table_of, texts_of
from ishspark.scoring.responses.sampling import Sampling
from ishspark.scoring.responses.survey import Survey
from ishspark.scoring.responses.words import read_words
from ishspark.scoring.settings import FeaturesSettings, Method, ReferencesSettings, SummarySettings
from ishspark.scoring.summaries.references import GRAPH_WORDS, Reference, find_references
from ishspark.scoring.summaries.relations import Lexicon

References = Mapping[str, Sequence[Reference]]

PAIRS_AT_ONCE = 500_000
_NAMING = ["response_id", "prompt_id", "label"]
FEATURE_SCHEMA = pa.schema(
    dict.fromkeys(_NAMING, pa.string()) | dict.fromkeys(FEATURES, pa.float64())
)
REFERENCE_COLUMNS = "prompt_id response_id text cluster:i cluster_size:i source"
PROMPT_COLUMNS = "prompt_id question reference:l responses:i top_label top_scorers:i"


def run_references(
    job: Job, inputs: Sequence[str], prompts_file: str | None, settings: ReferencesSettings
) -> None:
    spec = response_spec(labelled=False)
    source, survey = open_input(job, inputs, prompts_file, spec, settings.ways)
    prompts = survey.prompts(scales_of(survey, settings)[0])
    found = _distil(job, source, survey, prompts, settings.method, settings)
    write_references(job, survey, prompts, found, settings.method, settings)


def run_features(
    job: Job, inputs: Sequence[str], prompts_file: str | None, settings: FeaturesSettings
) -> None:
    spec = response_spec(labelled=False)
    source, survey = open_input(job, inputs, prompts_file, spec, settings.ways)
    if settings.references == "sample" or "label" not in survey.filled:
        # No label is the top one, so that every prompt has its samples.
        prompts = survey.prompts(dict.fromkeys(survey.label_counts(), Scale(("",), "", "")))
    else:
        prompts = survey.prompts(scales_of(survey, settings)[0])
    found = _distil(job, source, survey, prompts, settings.references, settings)

    def compare(rows: pa.Table) -> Iterator[pa.Table]:
        for name, own in by_prompt(rows):
            step = PAIRS_AT_ONCE // (len(found[name]) + 1)
            for batch in (own.slice(start, step) for start in range(0, len(own), step)):
                texts, ids = texts_of(batch, "response"), texts_of(batch, "response_id")
                values = paper_features(prompts[name], found[name], texts, ids)
                yield pa.table([*batch.select(_NAMING).columns, *values.T], schema=FEATURE_SCHEMA)

    rows, order = (
        source.shards.map(compare).flat_map(in_one_piece),
        ["prompt_id", "response_id"],
    )
    count = job.write_table("features", rows, FEATURE_SCHEMA, sort=order, labels=["label"])
    job.say(f"Features for {counted(count, 'response')}")
    write_references(job, survey, prompts, found, settings.references, settings)


def check_wordnet(method: Method) -> None:
    """Before Spark starts, so that its absence is told at once."""
    if method == "graph":
        from ishspark.scoring.summaries.wordnet import find_wordnet

        find_wordnet()


def lexicon_for(
    engine: Engine, grouped: Shards[tuple[Prompt, pa.Table]], method: Method
) -> Lexicon:
    """Only the driver reads WordNet, and only for the words that top-scorers use."""
    if method != "graph":
        return {}
    from ishspark.scoring.summaries.wordnet import read_lexicon

    def words(groups: Iterable[tuple[Prompt, pa.Table]]) -> set[str]:
        texts = (text for prompt, _ in groups for text in prompt.top_scorers().responses)
        return {word for text in texts for word in read_words(text)}

    return read_lexicon(set(grouped.map_tasks(words).collect(engine, "Listing words")))


def _distil(
    job: Job,
    source: Input,
    survey: Survey,
    prompts: Mapping[str, Prompt],
    method: Method,
    settings: SummarySettings,
) -> References:
    samples = {name: list(map(Reference, prompt.samples)) for name, prompt in prompts.items()}
    sizes = {name: count for name, count in _top_counts(survey, prompts).items() if count}
    if not sizes:
        return samples
    check_wordnet(method)

    def top_scorers(rows: pa.Table) -> pa.Table:
        rows = rows.select([*_NAMING, "response"]).drop_null()
        pairs = zip(texts_of(rows, "prompt_id"), texts_of(rows, "label"), strict=True)
        return rows.filter(np.array([prompts[p].scale.is_top(label) for p, label in pairs], bool))

    sampling = Sampling(prompts, sizes, settings.max_top_scorers, settings.seed)
    with job.timed("distil"):
        grouped = sampling.group(job.engine, source.shards.map(top_scorers))
        lexicon = lexicon_for(job.engine, grouped, method)
        found = grouped.map(lambda g: (g[0].id, find_references(g[0], method, settings, lexicon)))
        return samples | dict(found.collect(job.engine, "Finding references"))


def _top_counts(survey: Survey, prompts: Mapping[str, Prompt]) -> dict[str, int]:
    """A blank is no top-scorer, whatever its label."""
    return {
        name: sum(n for label, n in counts.items() if prompts[name].scale.is_top(label))
        for name, counts in survey.label_counts(blanks=False).items()
    }


def write_references(
    job: Job,
    survey: Survey,
    prompts: Mapping[str, Prompt],
    found: References,
    method: Method,
    settings: SummarySettings,
) -> None:
    """The `references` and `prompts` tables, and the summary's lines on them."""
    rows = [
        (
            name,
            r.response_id,
            r.text,
            r.cluster,
            r.cluster_size,
            method if r.response_id else "sample",
        )
        for name in sorted(found)
        for r in found[name]
    ]
    job.write_table("references", table_of(rows, REFERENCE_COLUMNS), labels=["source"])
    tops, sizes = Counter(_top_counts(survey, prompts)), survey.sizes()
    facts = [
        (name, p.question or None, p.samples, sizes[name], p.scale.top or None, tops[name])
        for name, p in prompts.items()
    ]
    job.write_table("prompts", table_of(facts, PROMPT_COLUMNS), labels=["top_label"])

    words = sum(len(row[2].split()) for row in rows) / max(len(found), 1)
    job.say(
        f"{counted(len(rows), 'reference')} ({method}) for {counted(len(prompts), 'prompt')}, "
        f"{words:.0f} words a prompt"
    )
    bare = [name for name in prompts if not found[name]]
    fallen = [n for n in prompts if found[n] and not found[n][0].response_id and method != "sample"]
    sampled = [name for name in prompts if tops[name] > settings.max_top_scorers]
    if method == "graph":
        clusters = {n: {each.cluster: each.cluster_size or 0 for each in found[n]} for n in found}
        summarised = {name: sum(sizes.values()) for name, sizes in clusters.items()}
        sampled = [name for name in prompts if 0 < summarised[name] < tops[name]]
    if fallen:
        job.say(f"No top-scorer, so the sample references are used: {some(fallen)}")
    if bare:
        job.say(f"No top-scorer or sample, so no reference at all: {some(bare)}")
    if sampled:
        words_cap = f" and {GRAPH_WORDS:,} words" if method == "graph" else ""
        job.say(
            f"References come from a sample (seed {settings.seed}) of at most "
            f"{settings.max_top_scorers:,} top-scorers{words_cap}: {some(sampled)}"
        )
    job.count(prompts=len(prompts), responses=sum(sizes.values()), reference_words=round(words, 1))
    job.count(fell_back=fallen, without_references=bare, sampled_top_scorers=sampled)
