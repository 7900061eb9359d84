"""Recall and precision of `leaks` at the default cut, on the half that training did not see.

python -m benchmarks.leaks planted
python -m benchmarks.leaks reworded [--encoder]
"""

import sys
from collections import Counter

from benchmarks.leak_baselines import sliding_tfidf, thirteen_grams
from benchmarks.leak_scanning import Bank
from fitting.leaks.cases import TWIN, Case, identity, judge, planted, records, reworded
from fitting.leaks.copying import MANNERS
from ishspark.leaks.sources.pieces import Document

SEED = 1000
PLANTED = [("med*", 150, TWIN), ("arc", 150, TWIN), ("mmlu", 300, TWIN), ("*", 500, TWIN)]
"""Files, copies in each manner, and how close to a bank item another question may be."""
REWORDED = [
    ("mmlu_rephrased", 1_000, 2), ("mmlu_rephrased", None, 2),
    ("medical_questions", None, 2), ("drug_name_swaps", None, 1),
]  # fmt: skip
"""The set, how many other items the bank holds (None: all), and the number of turns."""


def scan(case: Case, bank: Bank, encoder: bool = False) -> list[dict]:
    return bank.scan([("source", Document(case.text))], encoder)


def show_planted() -> None:
    print("bank | items | twins | precision |", " | ".join(MANNERS), "| key_exposed")
    for name, each, twin in PLANTED:
        case = planted(records(f"banks/{name}"), 10**6, "test", MANNERS, each, SEED, twin)
        hits, false = judge(case, scan(case, Bank(case.bank)))
        plants = Counter(plant.manner for plant in case.plants if plant.in_bank)
        found = Counter(plant.manner for plant in hits)
        keys = [row["key_exposed"] == plant.shows_key for plant, row in hits.items()]
        shares = [
            len(hits) / (len(hits) + len(false)),
            *(found[manner] / plants[manner] for manner in MANNERS),
            sum(keys) / len(keys),
        ]
        twins = "kept" if twin == 1 else "left out"
        print(name, len(case.bank), twins, *(f"{x:.1%}" for x in shares), sep=" | ", flush=True)


def tally(case: Case, rows: list[dict]) -> Counter[str]:
    """By item. An item counts as found only where its rewording stands."""
    names = {item["id"]: identity(item) for item in case.bank}
    leaked = {identity(plant.item) for plant in case.plants if plant.in_bank}
    found = {identity(plant.item) for plant in judge(case, rows)[0]}
    return Counter(leaked=len(leaked), found=len(found), named=len({names[r["id"]] for r in rows}))


def figures(counts: Counter[str]) -> tuple[float, float]:
    return counts["found"] / counts["leaked"], counts["found"] / max(counts["named"], 1)


def best_baseline(cases: list[Case]) -> Counter[str]:
    """At the cut with the best F1 on these very cases, which flatters it."""
    found = list(map(sliding_tfidf, cases))
    tallies = [
        sum(
            (
                tally(case, [row for row in rows if row["score"] >= cut / 100])
                for case, rows in zip(cases, found, strict=True)
            ),
            Counter(),
        )
        for cut in range(30, 80, 5)
    ]
    return max(tallies, key=lambda counts: counts["found"] / (counts["leaked"] + counts["named"]))


def show_reworded(encoder: bool) -> None:
    for name, others, seeds in REWORDED:
        cases = [reworded(name, "test", SEED + n // 2, others, n % 2) for n in range(seeds)]
        totals = {"ishspark": Counter(), "with the encoder": Counter(), "13-grams": Counter()}
        for case in cases:
            bank = Bank(case.bank)
            totals["ishspark"] += tally(case, scan(case, bank))
            totals["13-grams"] += tally(case, thirteen_grams(case))
            if encoder:
                totals["with the encoder"] += tally(case, scan(case, bank, encoder))
        totals["sliding TF-IDF"] = best_baseline(cases)
        print(f"{name}, {len(cases[0].bank):,} items in the bank")
        for method, counts in totals.items():
            if counts:
                print("  {}: recall {:.1%}, precision {:.1%}".format(method, *figures(counts)))
    if encoder:
        case = planted(records("banks/arc"), 2_500, "test", MANNERS, 60, SEED)
        bank = Bank(case.bank)
        for method, used in (("ishspark", False), ("with the encoder", True)):
            shares = figures(tally(case, scan(case, bank, used)))
            print("planted in arc, {}: recall {:.1%}, precision {:.1%}".format(method, *shares))


if __name__ == "__main__":
    if sys.argv[1:2] == ["planted"]:
        show_planted()
    else:
        show_reworded("--encoder" in sys.argv)
