"""How well `enemies` does: python -m benchmarks.enemies PART... [--encoder [NAME]] [--notebook]

Only what `fitting.splits` keeps for reporting is counted.
"""

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import ishspark
from benchmarks import enemy_cases as cases
from benchmarks import enemy_peers as peers
from benchmarks.measure import data_folder
from fitting import splits
from fitting.corpus import as_table, by_hash
from fitting.enemy_examples import CASES, shared_facts
from ishspark.enemies.judge import scores
from ishspark.matching.matcher import Matcher
from ishspark.text.spellings import plain
from ishspark.text.versions import DEFAULT_ENCODER

Options = argparse.Namespace
BANDS = [0.1, 0.3, 0.5, 0.7, 0.9, 1]


def worldtree(data: Path, options: Options) -> None:
    """Enemies share half their central facts, and sure enemies all. Fewer count neither way."""
    items = splits.worldtree(data).query("not fitted").reset_index(drop=True)
    shared, upper = shared_facts(items), np.triu_indices(len(items), 1)
    enemies, ignored = shared >= 0.5, (shared > 0) & (shared < 0.5) | np.eye(len(items), dtype=bool)
    ours = _square(_find(options, items, nearest=20), items.id)
    print(f"  {len(items)} items, {enemies[upper].sum()} pairs, {(shared[upper] == 1).sum()} sure")
    for name, found in {"enemies": ours, **peers.scores(items, items, options.notebook)}.items():
        five = np.argsort(-np.where(ignored, -np.inf, found), axis=1, kind="stable")[:, :5]
        hits, wanted = np.take_along_axis(enemies, five, 1).sum(1), enemies.sum(1).clip(0, 5)
        best = np.argsort(-found[upper], kind="stable")[: enemies[upper].sum()]
        sure = (shared[upper][best] == 1).sum() / (shared[upper] == 1).sum()
        print(
            f"  {name}: {(hits / wanted.clip(1))[wanted > 0].mean():.3f} in five, {sure:.3f} sure"
        )
    bands = pd.Series(shared[upper] > 0).groupby(pd.cut(ours[upper], BANDS), observed=True)
    print(f"  pairs that share a fact, by score: {bands.mean().round(2).tolist()}")

    profiles, held, sure = _matcher(options).items(as_table(items)), 0, 0
    for seed in range(40):
        form = np.random.default_rng(seed).permutation(len(items))[:200]
        pairs = np.triu_indices(200, 1)
        is_sure = shared[np.ix_(form, form)][pairs] == 1
        found = scores(profiles, form[pairs[0]], profiles, form[pairs[1]])
        held += is_sure[np.argsort(-found)[:50]].sum()
        sure += is_sure.sum()
    print(f"  the 50 closest pairs of 40 forms hold {held / sure:.1%} of their {sure} sure enemies")


def concepts(name: str, data: Path, options: Options) -> None:
    """Model-written enemies and decoys, as new items against a bank that holds their targets."""
    new = splits.read(data, f"written/{name}")
    target = new.enemy_of.fillna(new.near) if "near" in new else new.enemy_of
    bank, enemy = cases.mixed_bank(data, target), new["sort"] != "decoy"
    items = new[["id", "stem", "options", "key"]]
    found = _find(options, items, bank, nearest=5)
    score = found.set_index(["id_a", "id_b"]).score.reindex([new.id, target]).to_numpy()
    print(f"  {enemy.sum()} enemies and {(~enemy).sum()} decoys against {len(bank):,} items")
    print(f"  enemies: {(score >= 0)[enemy].sum()} in the nearest five")
    print(f"  listed: {(score >= 0.5)[enemy].sum()} enemies, {(score >= 0.5)[~enemy].sum()} decoys")
    places = pd.Index(bank.id).get_indexer(target)
    for peer, each in peers.scores(items, bank, options.notebook).items():
        ranks = (each > each[np.arange(len(new)), places, None]).sum(axis=1)
        print(f"  {peer}: {(ranks < 5)[enemy].sum()} in the nearest five")


def ncme(data: Path, options: Options) -> None:
    """The rank of each pair's second item for its first, among 10,000 others."""
    pairs, matcher = splits.read(data, "real/enemies/ncme"), _matcher(options)
    others = by_hash(cases.mixed_bank(data, pd.Series([], dtype=str)), 10_000)
    bank, rows = matcher.items(as_table(pd.concat([pairs, others]))), np.arange(14, 10_014)
    for first in range(0, 14, 2):
        own, *rest = scores(bank, np.full(10_001, first), bank, np.append(first + 1, rows))
        print(f"  {pairs.group[first]}: rank {1 + (rest > own).sum()}, score {own:.2f}")


def top_one(make: Callable[[Path], list[cases.Lookup]], data: Path, options: Options) -> None:
    """How often the original of a rewording, or a copy of it, ranks first."""
    hits: dict[str, list[bool]] = {}
    for lookup in make(data):
        new, bank = lookup.queries.query("not fitted"), lookup.bank.reset_index(drop=True)
        texts = bank.stem.map(plain).set_axis(bank.id)
        found = _find(options, new.drop(columns=["original", "fitted"]), bank, nearest=1)
        first = {"enemies": found.set_index("id_a").id_b[new.id]}
        if not options.no_peers:
            for peer, each in peers.scores(new, bank, options.notebook).items():
                first[peer] = bank.id[each.argmax(axis=1)]
        for name, ids in first.items():
            hits.setdefault(name, []).extend(
                texts[ids].to_numpy() == texts[new.original].to_numpy()
            )
    for name, each in hits.items():
        print(f"  {name}: {np.mean(each):.1%} of {len(each)}")


def twins(data: Path, options: Options) -> None:
    """Public items, each with a copy that has a NOT in its stem and another key."""
    banks, verb = cases.read_banks(data), re.compile(r"\b(is|are|was|can) ")
    short = banks[banks.stem.str.len().between(30, 200) & banks.key.isin(["A", "B"])]
    items = by_hash(
        short[short.stem.map(verb.search).notna() & ~short.stem.str.contains("(?i)not")], 100
    )
    stems = [verb.sub(r"\1 not ", stem, 1) for stem in items.stem]
    negated = items.assign(
        id="not-" + items.id, stem=stems, key=items.key.map({"A": "B", "B": "A"})
    )
    found = _find(options, negated, items)
    print(f"  {(found.id_a == 'not-' + found.id_b).sum()} of {len(items)} are listed")


def forms(data: Path, options: Options) -> None:
    """Whether a form of 300 items has the same pairs alone as inside its bank."""
    same = pairs = 0
    for name in ("arc", "medqa", "mmlu", "radio_technician"):
        bank = cases.read_banks(data, name)
        listed = _find(options, bank)
        for seed in range(5):
            form = bank.sample(300, random_state=seed)
            alone = _find(options, form)
            inside = listed[listed.id_a.isin(form.id) & listed.id_b.isin(form.id)]
            same += set(alone.id_a + alone.id_b) == set(inside.id_a + inside.id_b)
            pairs += len(alone)
    print(f"  {same} of 20 forms, with {pairs} pairs in all")


def cues(data: Path, options: Options) -> None:
    bank = cases.read_banks(data).sample(10_000, random_state=0)
    planted = [
        cases.plant_cues(bank, 200, kept, seed).assign(kept=kept)
        for seed, kept in enumerate([1, 0.7, 0.5])
    ]
    new = pd.concat(some.assign(id=some.id + "-" + some.kept.astype(str)) for some in planted)
    found = _find(options, new, bank)
    new = new.merge(found, "left", left_on=["id", "target"], right_on=["id_a", "id_b"])
    print(f"  listed, by the share of words restated: {new.kind.notna().groupby(new.kept).mean()}")


def languages(data: Path, options: Options) -> None:
    """French pairs; with a multilingual encoder, pairs across English and French."""
    items = splits.read(data, "written/bilingual")
    items = items if options.encoder else items[items.lang == "fr"]
    found = _find(options, items, language=None if options.encoder else "fr")
    a, b = (items.set_index("id").loc[found[end]].reset_index() for end in ("id_a", "id_b"))
    right, across = a.concept == b.concept, a.lang != b.lang
    print(f"  {(right & ~across).sum()} in one language, {(right & across).sum()} translated")
    print(f"  {(~right).sum()} pairs of two concepts")


def samples(data: Path, options: Options) -> None:
    """Fifty listed pairs each of medicine and of mathematics, to be read."""
    judged = pd.read_csv(CASES / "judged_enemies.tsv", sep="\t")
    seen = [*(judged.id_a + judged.id_b), *(judged.id_b + judged.id_a)]
    for name, items in cases.subjects(data).items():
        found = _find(options, items)
        fresh = found[~(found.id_a + found.id_b).isin(seen)]
        fresh.sample(min(50, len(fresh)), random_state=0).to_csv(f"enemies-{name}.csv", index=False)
        print(f"  {name}: {len(found):,} pairs, of which a sample is in enemies-{name}.csv")


def _find(options: Options, *sides: pd.DataFrame, **settings) -> pd.DataFrame:
    return ishspark.find_enemies(*sides, encoder=options.encoder, **settings)


def _matcher(options: Options) -> Matcher:
    return Matcher.load(encoder=options.encoder)


def _square(pairs: pd.DataFrame, ids: pd.Series) -> np.ndarray:
    found = np.full((len(ids), len(ids)), -np.inf)
    a, b = map(pd.Index(ids).get_indexer, (pairs.id_a, pairs.id_b))
    found[a, b] = found[b, a] = pairs.score
    return found


PARTS: dict[str, Callable[[Path, Options], None]] = {
    **{part.__name__: part for part in (worldtree, ncme, twins, forms, cues, languages, samples)},
    **{name: partial(concepts, name) for name in ("concept_enemies", "hard_enemies")},
    **{name: partial(top_one, getattr(cases, name)) for name in splits.REWORDINGS},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--encoder", nargs="?", const=DEFAULT_ENCODER)
    parser.add_argument("--notebook", action="store_true", help="also run that slow peer")
    parser.add_argument("--no-peers", action="store_true", help="for the rewordings")
    given = parser.parse_args()
    for chosen in given.parts:
        print(chosen, flush=True)
        PARTS[chosen](data_folder(), given)
