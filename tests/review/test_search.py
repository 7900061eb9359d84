"""A queue's searches, by the database and by the arrays, against a plain filter."""

import itertools
import random

from ishspark.review.finding_queue import FindingQueue
from ishspark.review.queues import Filters
from ishspark.workspace import decisions, findings
from ishspark.workspace.store import Store
from tests.support.workspace import bank_of, put_bank

WORDS = ["river", "desert", "glacier", "volcano", "harbour", "plain"]
SHOWN = {"all": findings.STATES, "open": ["open", "lapsed"], "dismissed": ["dismissed"]}
PLAIN = [
    Filters(show, kind, new=new)
    for show, kind, new in itertools.product(SHOWN, ["", "cue"], [False, True])
]
FURTHER = [
    {},
    {"min_score": 0.7},
    {"words": "RIVER"},
    {"words": "desert glac", "topic": "even"},
    {"words": "q7"},
    {"words": '" NOT * ('},
]


def passes(finding, wanted):
    def is_named(item):
        words = wanted.words.lower().split()
        return all(word in item.stem for word in words) or item.id == wanted.words

    return (
        finding.live
        and finding.state in SHOWN[wanted.show]
        and wanted.kind in ("", finding.kind)
        and finding.new >= wanted.new
        and finding.score >= wanted.min_score
        and any(map(is_named, finding.items))
        and any(wanted.topic in ("", item.topic) for item in finding.items)
    )


def test_pages_and_counts_equal_a_plain_filter_through_decisions_undos_and_syncs(tmp_path):
    chance = random.Random(1)
    stems = {f"q{n}": f"{' '.join(chance.sample(WORDS, 3))} {n}" for n in range(30)}

    def sync(ids):
        bank = bank_of({id: stems[id] for id in ids}, topic=["even", "odd"] * (len(ids) // 2))
        ends = sorted({tuple(sorted(chance.sample(ids, 2))) for _ in range(80)})
        pairs = [(*e, chance.choice([0.6, 0.7, 1]), chance.choice(["cue", "clone"])) for e in ends]
        return put_bank(store, bank, pairs)[1]

    def check():
        everything = sorted(findings.get(store, range(200)), key=lambda f: (-f.score, f.number))
        for plain, further in itertools.product(PLAIN, FURTHER):
            wanted, paged = Filters(**vars(plain) | further), []
            while (found := queue.search(wanted, 7, paged[-1] if paged else None)).page:
                paged += found.page
            assert paged == [(f.score, f.number) for f in everything if passes(f, wanted)]
            assert found.total == len(paged)
            met.update([str(further)] * bool(paged))

    with Store.create(tmp_path / "workspace") as store:
        numbers, met = sync(list(stems)[:22]), set()
        queue = FindingQueue(store, "pair")
        for month in range(2):
            check()
            decisions.decide(store, numbers[::4], "dismissed", "One")
            decisions.decide(store, numbers[1::9], "confirmed", "One")
            check()
            decisions.take_back(store, numbers[0], "One")
            check()
            stems[f"q{5 + month}"] += " Why?"
            numbers = sync(list(stems)[2:])
    assert met == set(map(str, FURTHER[:-1]))
