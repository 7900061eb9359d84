"""Seeded sources with known leaks. Every item is in the `train` half or the `test` half, by id."""

import json
import random
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.measure import data_folder
from fitting.leaks.copying import Copy, copy
from fitting.splits import is_fitted
from ishspark.formats.keys import positions_of
from ishspark.leaks.bank.quotes import split_stems

WRITTEN = Path(__file__).with_name("written")
TWIN = 0.7
"""A held-out item with a greater TF-IDF cosine to a bank item is left out of the source."""
WRITTEN_FROM = ["mmlu", "medmcqa", "medqa", "arc", "radio_technician"]
CHATTER = [
    "Thanks for sharing, this helped a lot.",
    "Which of the following is true? I always get those wrong.",
    "Choose the best answer. All of the above and none of the above are rarely right.",
    "Took it on Monday and ran out of time.",
    "What is the most likely diagnosis? That is how half of them end.",
    "Download the full set for more practice questions with explanations.",
]


@dataclass(frozen=True, eq=False)
class Plant:
    start: int
    end: int
    item: dict
    manner: str
    shows_key: bool
    in_bank: bool


class Post(NamedTuple):
    text: str
    manner: str
    items: Sequence[dict] = ()
    """Those that it gives away."""


@dataclass
class Case:
    bank: list[dict]
    text: str = ""
    plants: list[Plant] = field(default_factory=list)
    posts: list["Post"] = field(default_factory=list)
    """Texts of their own, beside the running `text`."""
    language: str = "en"
    is_simulated: bool = False

    def write(self, pieces: Iterable[tuple[Copy, dict | None, str]], gaps: Sequence[str], rng):
        """Append copies, each with its item (None for filler) and manner."""
        held = {identity(item) for item in self.bank}
        parts, at = [self.text], len(self.text)
        for number, (copied, item, manner) in enumerate(pieces, 1):
            gap = rng.choice(gaps).format(number % 200)
            start, at = at + len(gap), at + len(gap) + len(copied.text)
            parts += [gap, copied.text]
            if item:
                in_bank = identity(item) in held and manner not in (
                    "passage",
                    "halves",
                    "look-alike",
                )
                self.plants.append(Plant(start, at, item, manner, copied.shows_key, in_bank))
        self.text = "".join(parts)
        return self


@cache
def records(name: str) -> list[dict]:
    files = sorted(data_folder().glob(f"{name}.jsonl"))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def linked(name: str, posts: list[dict] | None = None, manner: str = "") -> Case:
    """A set of `real/leaks`, with its own sources unless given others."""
    bank = {item["id"]: item for item in records(f"real/leaks/{name}_items")}
    posts = records(f"real/leaks/{name}_sources") if posts is None else posts
    found = [
        Post(p["text"], manner, [bank[id] for id in p["item_ids"] if id in bank]) for p in posts
    ]
    return Case(list(bank.values()), posts=found, language="de" if name == "german" else "en")


def german(fitted: bool) -> list[dict]:
    """Half of the course's sections."""
    passages = records("real/leaks/german_sources")
    return [each for each in passages if is_fitted(each["id"].rpartition("-")[0]) == fitted]


@cache
def written(name: str) -> list[dict]:
    """Model-written text: `posts` (recalls, notes and rewordings) or `retold` (coding problems)."""
    return list(map(json.loads, (WRITTEN / f"{name}.jsonl").read_bytes().splitlines()))


@cache
def written_posts() -> list[dict]:
    """With their items. All are for fitting, but for those whose item a reported post is about."""
    items = {item["id"]: item for item in records("banks/*")}
    posts = records("written/*recalls")
    reported = {post.get(name) for post in posts for name in ("item_id", "same_topic_as")}
    return [
        row | {"item": items[row["id"]]} for row in written("posts") if row["id"] not in reported
    ]


def is_same(one: dict, other: dict) -> bool:
    """Public banks hold one question in several editions, with a word or two changed."""
    if one["id"] == other["id"]:
        return True
    (stem, *keys), (other_stem, *other_keys) = identity(one), identity(other)
    return keys == other_keys and fuzz.ratio(stem, other_stem) >= 80


def half_of(id: str) -> str:
    """The one split of items, for copies, rewordings and posts alike."""
    return "train" if not is_fitted(id) or id in _written_ids() else "test"


@cache
def _written_ids() -> frozenset[str]:
    return frozenset(row["id"] for row in written_posts())


def identity(item: dict) -> tuple[str, ...]:
    """Items with one stem and one right answer are the same leak."""
    keys = sorted(item["options"][place] for place in positions_of(item["key"]))
    return tuple(re.sub(r"\W+", "", text.casefold()) for text in [item["stem"], *keys])


def planted(
    items: list[dict],
    bank_size: int,
    half: str,
    manners: Sequence[str],
    each: int,
    seed: int,
    twin: float = TWIN,
    passages: float = 1.0,
) -> Case:
    """`each` bank items in every manner, among twice as many held-out items copied likewise.

    An item that quotes a passage is copied with it at the rate `passages`.
    """
    rng = random.Random(seed)
    items = rng.sample(items, len(items))
    wanted = each * len(manners)
    eligible = [item for item in items if half_of(item["id"]) == half]
    held_out = eligible[: min(2 * wanted, len(eligible) // 2)]
    absent = {item["id"] for item in held_out}
    bank = [item for item in items if item["id"] not in absent]
    bank = rng.sample(bank, min(bank_size, len(bank)))
    leaked = [item for item in bank if half_of(item["id"]) == half][:wanted]
    pieces = []
    for group in (leaked, without_twins(held_out, bank, twin)):
        stems = split_stems([item["stem"] for item in group])
        for number, (item, (before, _, after)) in enumerate(zip(group, stems, strict=True)):
            manner = manners[number % len(manners)]
            if manner == "options" and len(" ".join(item["options"]).split()) < 14:
                manner = "shuffled"
            shown = item if rng.random() < passages else item | {"stem": before + after}
            pieces.append((copy(shown, manner, rng), item, manner))
    pieces += [(Copy(rng.choice(CHATTER)), None, "") for _ in range(wanted // 4)]
    rng.shuffle(pieces)
    return Case(bank, is_simulated=True).write(
        pieces, [" ", "\n", "\n\n", "\n\n{}. ", "\nQuestion {}: "], rng
    )


def without_twins(items: list[dict], bank: list[dict], twin: float) -> list[dict]:
    """Public banks ask many questions twice. Such an item is no fair example of "another"."""
    held = {identity(item) for item in bank}
    nearest = np.zeros(len(items))
    for text in (
        lambda item: item["stem"],
        lambda item: " ".join([item["stem"], *item["options"]]),
    ):
        vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32)
        vectors = vectorizer.fit_transform(map(text, items + bank))
        ours, theirs = vectors[: len(items)], vectors[len(items) :].T.tocsr()
        for start in range(0, len(items), 200):
            block = slice(start, start + 200)
            nearest[block] = np.maximum(
                nearest[block], (ours[block] @ theirs).toarray().max(axis=1)
            )
    pairs = zip(items, nearest.round(4), strict=True)
    return [item for item, cosine in pairs if cosine <= twin and identity(item) not in held]


def reworded(name: str, half: str, seed: int, others: int | None = None, turn: int = 0) -> Case:
    """One running text of real rewordings. Half of their originals, by `turn`, are in the bank.

    The bank also holds the set's other items, or `others` of them.
    """
    rng = random.Random(seed)
    if name == "written":
        pairs = [
            (row["item"], row["rewording"], True) for row in written_posts() if row["rewording"]
        ]
        rest = [item for file in WRITTEN_FROM for item in records(f"banks/{file}")]
    else:
        pairs, rest = _rewordings(name)
        pairs = [pair for pair in pairs if half in ("all", half_of(pair[0]["id"]))]
    originals = sorted({item["id"]: item for item, _, _ in pairs}.items())
    rng.shuffle(originals)
    middle = len(originals) // 2
    kept = [item for _, item in (originals[middle:] if turn else originals[:middle])]
    used = {identity(item) for _, item in originals}
    rest = [item for item in rest if identity(item) not in used]
    bank = kept + (rest if others is None else rng.sample(rest, min(others, len(rest))))
    pieces = [(Copy(text), item, name if same else "look-alike") for item, text, same in pairs]
    rng.shuffle(pieces)
    return Case(bank).write(pieces, [" "], rng)


def _rewordings(name: str) -> tuple[list[tuple[dict, str, bool]], list[dict]]:
    """Each original, a text and whether that rewords it; and the bank that they stand in."""
    rows = records(f"pairs/{name}")
    if name == "mmlu_rephrased":
        bank = {item["id"]: item for item in records("banks/mmlu")}
        return [(bank[row["id"]], row["b"], True) for row in rows], list(bank.values())
    pairs = []
    for row in rows:
        id = row["id"] if name == "drug_name_swaps" else f"q{zlib.crc32(row['a'].encode())}"
        item = {"id": f"{name}-{id}", "stem": row["a"], "options": row.get("a_options", [])}
        text = " ".join([row["b"], *row.get("b_options", [])])
        pairs.append((item | {"key": None}, text, bool(row["label"])))
    return pairs, list({item["id"]: item for item, _, _ in pairs}.values())


def judge(case: Case, found: Iterable[dict]) -> tuple[dict[Plant, dict], list[dict]]:
    """The plants that were found at their place, each with its row; and the false rows."""
    bank = {item["id"]: item for item in case.bank}
    places: dict[tuple[str, ...], list[Plant]] = {}
    for plant in case.plants:
        if plant.in_bank:
            places.setdefault(identity(plant.item), []).append(plant)
    hits, false = {}, []
    for row in found:
        same = places.get(identity(bank[row["id"]]), [])
        here = [plant for plant in same if plant.start < row["end"] and row["start"] < plant.end]
        if not here:
            false.append(row)
        for plant in here:
            if row["id"] == plant.item["id"] or plant.item["id"] not in bank:
                hits.setdefault(plant, row)
    return hits, false
