"""The sources that the judges are fitted on, from the `train` half alone."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from fitting.leaks import innocent
from fitting.leaks.cases import (
    WRITTEN,
    WRITTEN_FROM,
    Case,
    Post,
    german,
    half_of,
    linked,
    planted,
    records,
    reworded,
    written,
    written_posts,
)
from fitting.leaks.copying import MANNERS, Copy, copy
from ishspark.leaks.bank.quotes import split_stems

ALL_MANNERS = [*MANNERS, *MANNERS[1:], "stem", "reworded stem", "reworded", "options"]
BANKS = [
    ("*", 50_000, 250), ("*", 12_000, 150), ("mmlu", 12_000, 130), ("med*", 8_000, 80),
    ("arc", 4_000, 80), ("opentriviaqa", 10_000, 80),
    ("openbookqa", 3_000, 40), ("mmlu", 1_500, 50), ("medmcqa", 2_000, 50), ("aqua", 300, 10),
    *[(name, size, 30) for name in ("arc", "mmlu", "*", "med*") for size in (60, 400)],
]  # fmt: skip
"""Files, the size of the bank drawn from them, and the copies in each manner."""
REWORDED_BANKS = [
    ("mmlu", 14_000, 900), ("mmlu", 3_000, 600), ("mmlu", 1_000, 400), ("arc", 1_000, 300),
    ("medmcqa", 1_000, 300),
    *[(name, size, 150) for name in ("mmlu", "*") for size in range(100, 600, 200)],
]  # fmt: skip
TWIN = 0.8


def _licensed(name: str) -> list[dict]:
    """CommonsenseQA states no licence."""
    unlicensed = {item["id"] for item in records("banks/commonsenseqa")}
    return [item for item in records(f"banks/{name}") if item["id"] not in unlicensed]


def simulated_cases() -> Iterator[Case]:
    for seed, (name, size, each) in enumerate(BANKS):
        case = planted(_licensed(name), size, "train", ALL_MANNERS, each, seed, TWIN, 0.5)
        rng = random.Random(seed)
        yield with_halves(with_siblings(with_passages(case, rng), each, rng), 5 * each, rng)
    for seed, (name, size, each) in enumerate(REWORDED_BANKS):
        yield planted(_licensed(name), size, "train", ["reworded stem"], each, seed, 0.7, 0)


def reworded_cases() -> Iterator[Case]:
    """Each twice, with either half of the originals in the bank."""
    for name, sizes in {"mmlu_rephrased": [None, 2_000, 300], "written": [6_000, 1_000]}.items():
        for seed, others in enumerate(sizes):
            yield from (reworded(name, "train", seed, others, turn) for turn in range(2))
    yield from (reworded("medical_questions", "train", 0, None, turn) for turn in range(2))
    yield reworded("drug_name_swaps", "train", 0)


def post_cases() -> Iterator[Case]:
    """Posts, some of whose items are not in the bank; and text that gives no item away."""
    rng, chatter = random.Random(0), (WRITTEN / "chatter.txt").read_text("utf-8").splitlines()
    rest = [item for name in WRITTEN_FROM for item in records(f"banks/{name}")]
    for size, count in [(11_000, 550), (3_000, 400), (600, 200), (100, 60)]:
        rows = rng.sample(written_posts(), min(count * 3 // 2, len(written_posts())))
        told = {row["id"] for row in rows}
        bank = [row["item"] for row in rows[:count]]
        bank += rng.sample([item for item in rest if item["id"] not in told], size - count)
        posts = [Post(text, "chatter") for text in chatter]
        for row in rows:
            posts += [Post(row["recall"], "recall", [row["item"]]), Post(row["note"], "note")]
            posts += (
                [Post(row["rewording"], "rewording", [row["item"]])] if row["rewording"] else []
            )
        yield Case(bank, posts=posts)
    for share in (1, 0.6, 0.15):
        case = linked("coding", written("retold"), "retold")
        yield replace(case, bank=rng.sample(case.bank, int(share * len(case.bank))))
    yield linked("german", [each for each in german(True) if each["item_ids"]], "lesson")
    sections = innocent.textbook(True)
    biology = [item for item in records("banks/mmlu") if "biology" in item["id"]]
    for bank in (
        records("banks/med*"),
        records("banks/arc") + records("banks/openbookqa"),
        biology,
    ):
        own = [item for item in bank if half_of(item["id"]) == "train"]
        posts = [Post(each, "textbook") for each in sections]
        posts += [Post(innocent.as_notes(each, rng), "notes") for each in sections]
        posts += [Post(innocent.about(rng.sample(own, min(len(own), 2_500)), rng), "topics")]
        yield Case(bank, posts=posts)
    for size in (60, 300, 1_000):
        bank = rng.sample([item for item in rest if half_of(item["id"]) == "train"], size)
        yield Case(bank, posts=[Post(innocent.about(bank, rng), "topics")])


def with_halves(case: Case, count: int, rng: random.Random) -> Case:
    """Add sentences that begin as one of the bank's and end as another, and so ask neither."""
    items = [item for item in case.bank if half_of(item["id"]) == "train"]
    halves = []
    for _ in range(count):
        pair = rng.sample(items, 2)
        first, second = (rng.choice(re.split(r"(?<=[.?!])\s+", i["stem"])).split() for i in pair)
        text = " ".join(first[: len(first) // 2] + second[len(second) // 2 :])
        halves.append((Copy(text), pair[0], "halves"))
    return case.write(halves, [" "], rng)


def with_passages(case: Case, rng: random.Random) -> Case:
    """Add what items only quote, which is no leak of them."""
    stems = split_stems([item["stem"] for item in case.bank])
    quoting = [
        (Copy(quoted), item, "passage")
        for item, (_, quoted, _) in zip(case.bank, stems, strict=True)
        if quoted and half_of(item["id"]) == "train"
    ]
    return case.write(rng.sample(quoting, min(len(quoting), 100)), ["\n\n"], rng)


def with_siblings(case: Case, count: int, rng: random.Random) -> Case:
    """Add questions that differ from a bank item's in their most telling word, and in options."""
    frequency = Counter(word for item in case.bank for word in set(item["stem"].split()))
    short = [
        item for item in case.bank if half_of(item["id"]) == "train" and len(item["stem"]) < 130
    ]
    siblings = []
    for _ in range(count if short else 0):
        item, other = rng.choice(short), rng.choice(short)
        old, new = (
            min(each["stem"].split(), key=lambda word: (frequency[word], -len(word)))
            for each in (item, other)
        )
        if old != new and set(item["options"]).isdisjoint(other["options"]):
            sibling = other | {"stem": item["stem"].replace(old, new)}
            siblings.append((copy(sibling, rng.choice(MANNERS), rng), sibling, "sibling"))
    return case.write(siblings, ["\n", "\n\n{}. "], rng)
