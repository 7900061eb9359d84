"""The arrays that answer broad searches, against the store's own queries."""

import itertools
import random

from ishspark.review.finding_index import FindingIndex
from ishspark.workspace import decisions, findings
from ishspark.workspace.store import Store
from tests.support.review import PAIRS, SECRET, STEMS
from tests.support.workspace import bank_of, put_bank

FILTERS = [
    findings.Filter("pair", states, kinds, new, min_score, words, topic)
    for states, kinds, new, min_score, words, topic in itertools.product(
        [findings.STATES, ["open", "lapsed"], ["confirmed"]],
        [[], ["reworded"]],
        [False, True],
        [0, 0.85],
        ["", SECRET, "tall", "m04x", "absent"],
        [None, "odd"],
    )
]


def test_it_agrees_with_the_store_through_decisions_undos_and_syncs(workspace):
    draws = random.Random(0)
    with Store.open(workspace) as store:
        index, made = FindingIndex(store, "pair"), []

        def check():
            for wanted in draws.sample(FILTERS, 25):
                expected = findings.places(store, wanted, 99)
                assert index.search(wanted, 99) == (expected, (len(expected), True))
                for place, after in enumerate(expected[:3], 1):
                    assert index.search(wanted, 2, after).page == expected[place : place + 2]

        for step in range(24):
            if step == 12:  # some pairs are no longer found, one is new, and decisions lapse
                bank = bank_of({id: f"{stem} Why?" for id, stem in STEMS.items()})
                put_bank(store, bank, [*PAIRS[::2], ("Q01", "Q04", 0.85, "cue")])
            elif step % 3 == 2:
                decisions.take_back(store, made.pop(draws.randrange(len(made))), "One")
            else:
                verdict = draws.choice(["confirmed", "dismissed"])
                made.append(draws.randint(1, 8))
                decisions.decide(store, made[-1:], verdict, "One")
            check()
