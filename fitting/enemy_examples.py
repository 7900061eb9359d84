"""The pairs that the enemy judge is fitted to. None holds an item that a figure is reported on.

`cases/written_enemies.tsv` has model-written enemies and decoys of public items, and
`cases/french_enemies.tsv` model-written French items.

`cases/judged_enemies.tsv` has model-labelled pairs of public items near the cut. A pair is 1 if
both items test one fact, if one gives away the other's key, or if they fill one template with other
values. It is 0 if they share only a topic, a setting, or one key for different facts, and 0.5 where
reviewers would differ.
"""

import codecs
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks import enemy_cases as cases
from fitting import splits
from fitting.corpus import as_table, by_hash, fact_items
from ishspark.matching.agreement import Agreement
from ishspark.matching.cues import Askers, cue_terms
from ishspark.matching.matcher import Matcher
from ishspark.matching.profiles import Profiles
from ishspark.matching.words import Vocabulary
from ishspark.text.languages import OTHER

CASES = Path(__file__).with_name("cases")
UNTRAINED = 0.2
"""The weight of examples that stand for other languages."""
DOUBTFUL = 0.35
"""What a doubtful pair counts as, where an enemy is 1."""
RIVALS = 20
"""The look-alikes of an item that its enemy should outrank."""


@dataclass(frozen=True)
class Examples:
    name: str
    pairs: Agreement
    enemy: np.ndarray
    """From 0 to 1; NaN where nobody knows."""
    weight: float
    """Of all the labels together."""
    contests: np.ndarray | None = None
    """Two rows of places among the pairs: the first should outscore the second."""
    contest_weight: float = 0


class Untrained(Matcher):
    """Reads English as any other language is read: by spelling alone."""

    def vocabulary(self, terms: list[str]) -> Vocabulary:
        return Vocabulary(terms, OTHER)

    def items(self, items: pa.Table) -> Profiles:
        profiles = super().items(items)
        profiles.marks["english"] = False
        return profiles


def examples(data: Path, matcher: Matcher) -> Iterator[Examples]:
    yield from _examples(data, matcher)
    for each in _examples(data, Untrained(encoder=matcher.encoder)):
        if each.name in ("worldtree", "written", "judged", "made by rule", "translated"):
            weights = {n: UNTRAINED * getattr(each, n) for n in ("weight", "contest_weight")}
            yield replace(each, name=f"untrained {each.name}", **weights)


def _examples(data: Path, matcher: Matcher) -> Iterator[Examples]:
    def read(items: pd.DataFrame) -> Profiles:
        return matcher.items(as_table(items))

    yield from _worldtree(splits.worldtree(data).query("fitted"), matcher)
    yield _on_one_fact(fact_items(data).query("author.notna() and group % 3 == 0"), matcher)
    banks = splits.fittable(data, cases.read_banks(data))
    written = written_items()
    written = written[written.target.isin(banks.id)]
    pool = splits.fittable(data, cases.mixed_bank(data, written.target)).reset_index(drop=True)
    bank, place = read(pool), pd.Index(pool.id).get_indexer
    is_enemy = (written["sort"] != "decoy").to_numpy()
    weight = 80 if matcher.encoder else 32  # the encoder is for enemies that share few words
    yield _sought("written", read(written), bank, place(written.target), is_enemy, weight, 2.5)

    yield _french(replace(matcher, language="fr"))

    judged = pd.read_csv(CASES / "judged_enemies.tsv", sep="\t")
    judged = judged[judged.id_a.isin(banks.id) & judged.id_b.isin(banks.id)]
    named = banks[banks.id.isin([*judged.id_a, *judged.id_b])]
    items, (a, b) = read(named), map(pd.Index(named.id).get_indexer, (judged.id_a, judged.id_b))
    labels = judged.enemy.replace(0.5, DOUBTFUL).to_numpy()
    # The judge errs most between two vignettes, and between two sums. So those count for more.
    hard = judged.id_a.isin(pd.concat(cases.subjects(data).values()).id).to_numpy()
    for own, weight in ((hard, 16), (~hard, 14)):
        yield Examples("judged", Agreement.of(items, a[own], items, b[own]), labels[own], weight)
    # An everyday question whose few words a vignette or a case happens to hold.
    everyday = read(cases.read_banks(data, "commonsenseqa")[:5000])
    long = bank.take(np.flatnonzero(pool.stem.str.len() > 400))
    a, b = Askers.of(cue_terms(everyday.bags)).cued_by(long.bags, RIVALS)
    yield Examples("by chance", Agreement.of(long, a, everyday, b), 0.0 * a, 0.7)

    for make in (cases.medical_questions, cases.radio_rewordings, cases.mmlu_rephrased):
        for lookup in make(data):
            new, old = lookup.queries.query("fitted"), splits.fittable(data, lookup.bank)
            old = old[old.id.isin(new.original) | old.id.isin(pool.id)] if len(old) > 999 else old
            new = new[new.original.isin(old.id)]
            originals = pd.Index(old.id).get_indexer(new.original)
            weight = 6.5 if make is cases.medical_questions else 1.5
            yield _sought(make.__name__, read(new), read(old), originals, True, 0.1, weight)
    others = splits.rewordings(data, "medical_questions").query("fitted and label == 0")
    a, b = (matcher.texts(list(others[end])) for end in "ab")
    rows = np.arange(len(others))
    yield Examples("other questions", Agreement.of(a, rows, b, rows), 0.0 * rows, 0.15)

    trivia = splits.fittable(data, cases.read_banks(data, "opentriviaqa"))
    hosts = pool, by_hash(trivia, 600), by_hash(trivia[trivia.stem.str.len() < 50], 600)
    made = pd.DataFrame([*chain(*map(_cues, hosts)), *_made(pool, random.Random(0))])
    made, targets = made.assign(id=made.index.astype(str)), banks.set_index("id").loc[made.target]
    old = read(targets.assign(id=made.id.to_numpy()))
    pairs = Agreement.of(read(made), made.index, old, made.index)
    yield Examples("made by rule", pairs, made.enemy.to_numpy(float), 5)
    cards = by_hash(pool[pool.id.str.startswith("medqa")], 100)
    rows = np.arange(len(cards))
    # Two unknown names, such as those of drugs, over the same options may well be one thing.
    first, second = (read(cards.assign(stem=name)) for name in ("Zorvexamine:", "Quillant:"))
    yield Examples("names", Agreement.of(first, rows, second, rows), 0.0 * rows + 0.5, 0.2)
    # Flash cards that share only a lead-in.
    fronts = np.resize(["Output?", "Answer?", "Value?", "Which is true?"], len(cards))
    backs = [[row.options[-1]] for row in by_hash(banks, 2 * len(cards)).itertuples()]
    first, second = (read(cards.assign(stem=fronts, options=backs[n::2], key="A")) for n in (0, 1))
    yield Examples("cards", Agreement.of(first, rows, second, rows), 0.0 * rows, 0.5)
    # One question, such as for the main idea, on two passages.
    short, long = (
        pool[chosen][:60] for chosen in (pool.stem.str.len() < 60, pool.stem.str.len() > 400)
    )
    first, rows = short.assign(passage=list(long.stem)), np.arange(len(short))
    second = first.assign(
        **{name: list(first[name][::-1]) for name in ("passage", "options", "key")}
    )
    yield Examples(
        "other passages", Agreement.of(read(first), rows, read(second), rows), 0.0 * rows, 0.2
    )
    if matcher.encoder:
        new = pd.concat([written.query("sort in ('synonym', 'decoy')"), by_hash(pool, 150)])
        targets, is_enemy = place(new.target.fillna(new.id)), (new["sort"] != "decoy").to_numpy()
        yield _sought("translated", _translated(new, matcher), bank, targets, is_enemy, 0.3, 0.1)
        stems = by_hash(pool, 200)[["id", "stem"]]
        rows, new = np.arange(len(stems)), _translated(stems, matcher)
        yield _sought("translated stems", new, read(stems), rows, True, 0.5, 0.05)


def _translated(items: pd.DataFrame, matcher: Matcher) -> Profiles:
    """As if in another language, which the encoder knows: no term is the same."""
    hidden = items.assign(stem=[codecs.encode(stem, "rot13") for stem in items.stem])
    if "options" in items:
        hidden["options"] = [
            [codecs.encode(each, "rot13") for each in own] for own in items.options
        ]
    words = replace(matcher, encoder=None).items(as_table(hidden))
    return replace(words, encoded=matcher.items(as_table(items)).encoded)


def _french(matcher: Matcher) -> Examples:
    """Every two of some model-written items. Those of one concept are enemies."""
    rows = _with_options(pd.read_csv(CASES / "french_enemies.tsv", sep="\t", quoting=3))
    items, (a, b) = matcher.items(as_table(rows)), np.triu_indices(len(rows), 1)
    enemy = rows.concept.to_numpy()[a] == rows.concept.to_numpy()[b]
    kept = enemy | (Agreement.of(items, a, items, b).nearness > 0.3)
    return Examples("french", Agreement.of(items, a[kept], items, b[kept]), 1.0 * enemy[kept], 6)


def written_items() -> pd.DataFrame:
    rows = pd.read_csv(CASES / "written_enemies.tsv", sep="\t", quoting=3, keep_default_na=False)
    return _with_options(rows)


def _with_options(rows: pd.DataFrame) -> pd.DataFrame:
    options = [[row.key, *row.distractors.split(";")] for row in rows.itertuples()]
    return rows.assign(id=[f"written-{n}" for n in rows.index], options=options, key="A")


def shared_facts(items: pd.DataFrame) -> np.ndarray:
    """The Jaccard similarity of the central facts of every two WorldTree items."""
    facts = items.facts.reset_index(drop=True).explode().dropna()
    held = pd.crosstab(facts.index, facts).reindex(range(len(items)), fill_value=0)
    held = held.to_numpy(np.float32).clip(0, 1)
    shared, sizes = held @ held.T, held.sum(axis=1)
    return shared / (sizes[:, None] + sizes - shared).clip(1) * ~np.eye(len(items), dtype=bool)


def _worldtree(items: pd.DataFrame, matcher: Matcher) -> Iterator[Examples]:
    """Items with half their facts in common are enemies, and those with none are not."""
    pairs = _neighbours(matcher.items(as_table(items)), 30)
    shared, rng = shared_facts(items)[pairs.a, pairs.b], np.random.default_rng(0)
    enemy = np.select([shared >= 0.5, shared == 0], [1.0, 0.0], np.nan)
    enemy[(shared == 0) & pairs.may_cue] = np.nan  # its authors marked facts, and not cues
    yield Examples(
        "worldtree", pairs, enemy, 1, _contests(pairs, enemy), 21 if matcher.encoder else 7
    )
    close = np.flatnonzero((shared < 1) & (pairs.nearness > np.quantile(pairs.nearness, 0.8)))
    sure = [rng.choice(each, 10_000) for each in (np.flatnonzero(shared == 1), close)]
    yield Examples("worldtree, sure", pairs, enemy, 0, np.array(sure), 15)


def _on_one_fact(items: pd.DataFrame, matcher: Matcher) -> Examples:
    """Only for contests: the vectors were trained on these, and items of one fact may differ."""
    pairs, facts = _neighbours(matcher.items(as_table(items)), 10), items.group.to_numpy()
    enemy = 1.0 * (facts[pairs.a] == facts[pairs.b])
    return Examples("openbookqa", pairs, enemy, 0, _contests(pairs, enemy), 6)


def _nearest(new: Profiles, bank: Profiles, count: int) -> np.ndarray:
    cosines = (new.vectors() @ bank.vectors().T).round(4)
    return np.argsort(-cosines, axis=1, kind="stable")[:, :count]


def _neighbours(items: Profiles, count: int) -> Agreement:
    a, b = np.arange(len(items)).repeat(count + 1), _nearest(items, items, count + 1).ravel()
    return Agreement.of(items, a[a != b], items, b[a != b])


def _contests(pairs: Agreement, enemy: np.ndarray) -> np.ndarray:
    """Each item's enemies against its other neighbours."""
    rng, owned = np.random.default_rng(0), pd.Series(pairs.a).groupby(pairs.a).indices.values()
    mixed = [own for own in owned if {0, 1} <= {*enemy[own]}]
    return np.hstack([[rng.choice(own[enemy[own] == n], RIVALS) for n in (1, 0)] for own in mixed])


def _sought(
    name: str, new: Profiles, bank: Profiles, targets: np.ndarray, enemy, *weights: float
) -> Examples:
    """New items with their targets, and with look-alikes, of which a few are unmarked enemies."""
    rows, rivals = np.arange(len(new)), _nearest(new, bank, RIVALS)
    is_rival = bank.marks["gist"][rivals] != bank.marks["gist"][targets, None]
    owners = np.nonzero(is_rival)[0]
    pairs = Agreement.of(new, np.append(rows, owners), bank, np.append(targets, rivals[is_rival]))
    labels = np.append(np.broadcast_to(enemy, len(new)), np.full(len(owners), np.nan))
    contested = np.flatnonzero(labels[owners] == 1)
    # One look-alike of each is taken for no enemy, unless it is among the very nearest.
    labels[len(new) + np.flatnonzero(np.nonzero(is_rival)[1] == 5)] = 0
    contests = np.array([owners[contested], len(new) + contested])
    return Examples(name, pairs, labels, weights[0], contests, weights[1])


def _cues(pool: pd.DataFrame) -> Iterator[dict]:
    for seed, kept in enumerate([1, 0.7]):
        for cue in cases.plant_cues(pool, 80, kept, 100 + seed).to_dict("records"):
            yield cue | {"enemy": True}


def _made(pool: pd.DataFrame, rng: random.Random) -> Iterator[dict]:
    items = pool[pool.stem.str.len() < 400].sample(frac=1, random_state=1).to_dict("records")
    words = [word for item in items[:500] for word in re.findall("[a-z]{6,}", item["stem"])]
    for item, other in zip(items[:150], items[150:], strict=False):
        yield item | {"stem": other["stem"], "target": item["id"], "enemy": False}
        if len(item["stem"]) > 150:
            refilled = [
                rng.choice(words) if rng.random() < 0.07 else w for w in item["stem"].split()
            ]
            yield item | {"stem": " ".join(refilled), "target": item["id"], "enemy": True}
    bare = [item for item in items if len(item["stem"]) < 60 and " following " in item["stem"]]
    for item, other in zip(bare[:100], items[300:], strict=False):
        if len(item["stem"].split()) < 8:  # another item under the same lead-in
            yield other | {"stem": item["stem"], "target": item["id"], "enemy": False}
