"""How well `enemies` does: python -m benchmarks.enemies PART... [--encoder NAME]

Only cases that the score was not fitted to are counted: of the rewordings, the odd rows.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import ishspark
from benchmarks import enemy_cases as cases
from benchmarks import enemy_peers as peers
from benchmarks.measure import data_folder
from ishspark.enemies import model, refit
from ishspark.enemies.blocks import Identities
from ishspark.enemies.copies import Copies
from ishspark.enemies.scan import Scan
from ishspark.enemies.scope import Scope
from ishspark.enemies.scoring import codes_of, joined
from ishspark.enemies.settings import EnemySettings
from ishspark.models.encoder import Encoder
from ishspark.text.spellings import plain

Part = Callable[[Path, argparse.Namespace], None]
CONCEPT_BANK = {"medqa": 3000, "medmcqa": 3500, "arc": 2000, "mmlu": 2100}


def concepts(name: str, data: Path, options: argparse.Namespace) -> None:
    """Model-written enemies and decoys, as new items against a bank that holds their targets."""
    new, banks = cases.read_written(data, name), cases.read_banks(data)
    target = new.enemy_of.fillna(new.near) if "near" in new else new.enemy_of
    if name == "hard_enemies":
        bank = pd.concat(cases.read_banks(data, each) for each in ("medqa", "medmcqa"))
    else:
        drawn = [cases.by_hash(cases.read_banks(data, n), size) for n, size in CONCEPT_BANK.items()]
        radio = banks[banks.id.str.startswith("technician-2018")]
        bank = pd.concat([*drawn, radio, banks[banks.id.isin(target)]]).drop_duplicates("id")
    items, enemy = new[["id", "stem", "options", "key"]], new["sort"] != "decoy"

    def holds(pairs: pd.DataFrame) -> pd.Series:
        return (new.id + " " + target).isin(pairs.id_a + " " + pairs.id_b)

    near = ishspark.find_enemies(items, bank, nearest=5, encoder=options.encoder)
    listed = ishspark.find_enemies(items, bank, encoder=options.encoder)
    print(f"  {enemy.sum()} enemies and {(~enemy).sum()} decoys against {len(bank):,} items")
    print(f"  enemies: {holds(near)[enemy].sum()} in the nearest five")
    print(f"  listed: {holds(listed).groupby(new['sort']).sum().to_dict()}")
    rows = listed.id_a.value_counts()
    print(f"  rows a new item: {len(listed) / len(new):.2f}, at most {rows.max()}")
    for peer, ranking in _peers(items, bank, 5, options).items():
        print(f"  {peer}: {holds(ranking)[enemy].sum()} in the nearest five")


def top_one(make: Callable[[Path], list[cases.Lookup]], data: Path, options: argparse.Namespace):
    hits: dict[str, list[float]] = {}
    for lookup in make(data):
        lookup = replace(lookup, queries=lookup.queries[1::2])
        found = ishspark.find_enemies(
            lookup.queries, lookup.bank, nearest=3, encoder=options.encoder
        )
        others = _peers(lookup.queries, lookup.bank, 3, options)
        for name, ranking in {"enemies": found, **others}.items():
            hits.setdefault(name, []).extend(_hits(lookup, ranking))
    for name, each in hits.items():
        print(f"  {name}: {np.mean(each):.1%} of {len(each)}")


def languages(data: Path, options: argparse.Namespace) -> None:
    """French pairs; with a multilingual encoder, pairs across English and French."""
    items = cases.read_written(data, "bilingual")
    items = items if options.encoder else items[items.lang == "fr"]
    language = None if options.encoder else "fr"
    found = ishspark.find_enemies(items, language=language, encoder=options.encoder)
    a, b = (items.set_index("id").loc[found[end]].reset_index() for end in ("id_a", "id_b"))
    right, across = a.concept == b.concept, a.lang != b.lang
    print(f"  {(right & ~across).sum()} in one language, {(right & across).sum()} translated")
    print(f"  {(~right).sum()} pairs of two concepts")


def labels(data: Path, options: argparse.Namespace) -> None:
    """Average precision of label 1 over label 0, and after a refit on 200 of the labels."""
    items, pairs = cases.labelled_questions(data)
    pairs = pairs[pairs.index // 2 % 2 == 1]
    bank, truth = cases.prepare(items, encoder=_encoder(options)), pairs.label.to_numpy(bool)
    a, b = (bank.rows(list(end)) for end in (pairs.id_a, pairs.id_b))
    default = bank.blocks.score(a, b)["score"]
    print(f"  enemies: {average_precision_score(truth, default):.3f}")
    first, second = (pd.Index(items.id).get_indexer(end) for end in (pairs.id_a, pairs.id_b))
    for name, rows in peers.vectors(list(items.stem), _encoder(options)).items():
        print(
            f"  {name}: {average_precision_score(truth, (rows[first] * rows[second]).sum(1)):.3f}"
        )
    gains = []
    for seed in range(5):
        judged, rest = np.split(np.random.default_rng(seed).permutation(len(a)), [200])
        evidence = bank.blocks.evidence(a[judged], b[judged])
        fitted, _ = refit.fit(evidence, truth[judged], len(items), EnemySettings())
        after = replace(bank.blocks, refit=fitted).score(a[rest], b[rest])["score"]
        gains.append([average_precision_score(truth[rest], s) for s in (default[rest], after)])
    print("  the rest, after 200 verdicts: {:.3f} to {:.3f}".format(*np.mean(gains, axis=0)))


def cues(data: Path, options: argparse.Namespace) -> None:
    bank = cases.read_banks(data).sample(20_000, random_state=0)
    planted = {
        kept: cases.plant_cues(bank, 300, kept, seed) for seed, kept in enumerate([1, 0.7, 0.5])
    }
    new = pd.concat(
        some.assign(id=some.id + f"-{kept}", kept=kept) for kept, some in planted.items()
    )
    found = ishspark.find_enemies(new, bank, encoder=options.encoder)
    new = new.merge(found, "left", left_on=["id", "target"], right_on=["id_a", "id_b"])
    for kept, some in new.groupby("kept"):
        as_cue = some.cue_direction.isin(["a_gives_b", "both"]).mean()
        print(
            f"  {kept:.0%} of the words: {some.kind.notna().mean():.1%} listed, {as_cue:.1%} cues"
        )


def candidates(data: Path, options: argparse.Namespace) -> None:
    """Of what scoring every pair lists for some items, the share that the candidate stage keeps."""
    items = ishspark.read_items(options.bank) if options.bank else cases.read_banks(data)
    bank = cases.prepare(items)
    ids = list(items.id.sample(options.queries, random_state=options.seed))
    every = replace(bank, settings=EnemySettings(exhaustive_up_to=len(items) ** 2)).enemies(ids)
    print(f"  {len(bank.enemies(ids)):,} of {len(every):,}, in {len(items):,} items")


def wide_search(data: Path, options: argparse.Namespace) -> None:
    """The same share in a bank that is too large for that, against a far wider search."""
    items = ishspark.read_items(options.bank) if options.bank else cases.read_banks(data)
    bank = cases.prepare(items)
    blocks, groups, usual = bank.blocks, bank.groups, bank.settings
    identities = Identities.of(blocks.block(0), blocks.lexicon)
    searched = Copies.of(bank.engine, blocks, identities, groups, None, usual).searched
    drawn = np.random.default_rng(options.seed).permutation(np.flatnonzero(searched))
    scope = Scope.of(groups)
    scope = scope.of_queries(np.isin(scope.queries, drawn[: options.queries]))
    scorer = blocks.scorer(blocks.take(scope.queries).holds(len(blocks.lexicon)))

    def listed(settings: EnemySettings) -> np.ndarray:
        scan = Scan(blocks, scorer, scope, searched, settings, bank.index)
        tasks = [slice(at, at + 200) for at in range(0, len(scope.queries), 200)]
        pairs = joined(*(pairs for pairs, _ in bank.engine.map(scan, tasks, threads=True)))
        return pairs[pairs["score"] >= usual.min_score]

    wide = listed(EnemySettings(min_score=0.13, lookups=100 * usual.lookups, max_candidates=10_000))
    kept = np.isin(codes_of(wide), codes_of(listed(usual)))
    evidence = blocks.evidence(wide["a"], wide["b"])
    fitted = (model.logits(evidence, len(groups)) >= 0) | (wide["score"] == 1)
    for name, rows in {"all": kept, "by score": kept[fitted], "by rule": kept[~fitted]}.items():
        print(f"  listed {name}: {rows.sum():,} of {len(rows):,} ({rows.mean():.1%})")


def whole_bank(data: Path, options: argparse.Namespace) -> None:
    """Repeats found, and 100 random pairs of the list, to be read."""
    items = cases.read_banks(data)
    found = ishspark.find_enemies(items, encoder=options.encoder)
    print(f"  {len(found):,} pairs: {found.kind.value_counts().to_dict()}")
    text = pd.Series([(i.stem, *sorted(i.options)) for i in items.itertuples()], items.id)
    repeats = text[text.duplicated()].index
    sure = found[found.kind.isin(["duplicate", "key_conflict"])]
    print(f"  repeats: {repeats.isin([*sure.id_a, *sure.id_b]).sum():,} of {len(repeats):,} found")
    fitted = pd.read_csv(Path(__file__).with_name("cases") / "judged_enemies.tsv", sep="\t")
    seen = [*(fitted.id_a + fitted.id_b), *(fitted.id_b + fitted.id_a)]
    drawn = found[~(found.id_a + found.id_b).isin(seen)].sample(100, random_state=options.seed)
    for end in "ab":
        drawn = drawn.merge(items.add_suffix(f"_{end}"), "left", on=f"id_{end}")
    drawn.to_json(options.sample, orient="records", lines=True)
    print(f"  100 pairs to read are in {options.sample}")


def _hits(lookup: cases.Lookup, ranking: pd.DataFrame) -> list[float]:
    """For each query, the share of its best-scoring items that are its original or a copy of it."""
    bank = lookup.bank.set_index("id")
    stems = bank.stem.map(plain)
    if "options" in lookup.queries:
        stems += bank.options.map(lambda options: "|".join(sorted(map(plain, options))))
    best = ranking[ranking.score >= ranking.groupby("id_a").score.transform("max") - 1e-7]
    wanted = lookup.queries.set_index("id").original.map(stems)
    right = best.id_b.map(stems) == best.id_a.map(wanted)
    return right.groupby(best.id_a).mean().reindex(wanted.index).fillna(0).tolist()


def _peers(new: pd.DataFrame, bank: pd.DataFrame, count: int, options: argparse.Namespace):
    return {} if options.no_peers else peers.nearest(new, bank, count, _encoder(options))


def _encoder(options: argparse.Namespace) -> Encoder | None:
    return Encoder.load(options.encoder) if options.encoder else None


LOOKUPS = (
    cases.medical_questions,
    cases.radio_rewordings,
    cases.mmlu_rephrased,
    cases.drug_name_swaps,
)
PARTS: dict[str, Part] = {
    **{name: partial(concepts, name) for name in ("concept_enemies", "hard_enemies")},
    **{make.__name__: partial(top_one, make) for make in LOOKUPS},
    **{part.__name__: part for part in (languages, labels, cues, whole_bank)},
    **{part.__name__: part for part in (candidates, wide_search)},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--encoder")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--sample", default="enemy-sample.jsonl", help="for whole_bank")
    parser.add_argument("--bank", help="for candidates and wide_search; default: the public banks")
    parser.add_argument("--queries", type=int, default=500, help="for the same two")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for chosen in given.parts:
        print(chosen, flush=True)
        PARTS[chosen](data_folder(), given)
