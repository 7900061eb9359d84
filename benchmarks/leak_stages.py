"""What each stage of `leaks` is worth, by taking it out: python -m benchmarks.leak_stages"""

import random
from collections import Counter
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

from benchmarks import leak_posts, leaks
from benchmarks.leak_scanning import Bank
from fitting.leaks import innocent
from fitting.leaks.cases import Post, reworded
from ishspark.leaks import judge, provenance, rules, scanner

RULES = "names_only_a_topic states_a_fact states_in_other_words is_printed is_sibling is_retold"
WITHOUT = {
    "nothing": [],
    "posts": [patch.object(scanner, "choose_posts", lambda *_: [])],
    "the judge of rewordings": [patch.object(judge, "REWORDING_ODDS", (0, 0))],
    "the rules": [
        patch.object(rules, name, lambda of, *_: np.zeros(len(of["first"]), bool))
        for name in RULES.split()
    ],
    "the judgement of sources": [
        patch.object(provenance.Account, "shifts", lambda *_: np.zeros(3)),
        patch.object(provenance.Account, "is_from_bank", lambda *_: False),
    ],
}


def of_posts(name):
    case, is_marked = leak_posts.CASES[name](), name not in leak_posts.UNMARKED
    bank, rows = Bank(case.bank), leak_posts.as_rows(case.posts)
    return lambda: leak_posts.measure(bank, case.posts, rows, False, is_marked)


def of_rewordings():
    name, others, seeds = leaks.REWORDED[0]
    cases = [reworded(name, "test", leaks.SEED + n // 2, others, n % 2) for n in range(seeds)]
    banks = [(case, Bank(case.bank)) for case in cases]

    def measure():
        counts = sum((leaks.tally(case, leaks.scan(case, bank)) for case, bank in banks), Counter())
        return "recall {:.1%}, precision {:.1%}".format(*leaks.figures(counts))

    return measure


def of_notes():
    bank, rng = Bank(dict(leak_posts.innocent_banks())["school science"]), random.Random(1000)
    notes = [Post(innocent.as_notes(each, rng), "notes") for each in innocent.textbook(False)]
    size = sum(len(post.text) for post in notes) / 1e6

    def measure():
        rows = bank.scan(leak_posts.as_files(notes)[0], leads=True)
        retired = len({row["id"] for row in rows if not row["is_lead"]})
        leads = sum(row["is_lead"] for row in rows)
        return f"{retired / size:.1f} retired and {leads / size:.0f} leads for each MB"

    return measure


if __name__ == "__main__":
    sets = {name: of_posts(name) for name in ("coding", "hambook", "recalls")}
    sets |= {"rewordings": of_rewordings(), "innocent notes": of_notes()}
    for stage, patches in WITHOUT.items():
        print(f"Without {stage}")
        with ExitStack() as stack:
            for each in patches:
                stack.enter_context(each)
            for name, measure in sets.items():
                print(f"  {name}: {measure()}", flush=True)
