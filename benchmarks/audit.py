"""Generate and audit large pools; audit real families.

python -m benchmarks.audit [even] [skewed] [arithmetic] [families] [--items N]
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.measure import data_folder, ishspark
from ishspark.pools.audit.families import NO_FAMILY

MODELS = 100
WORDED_COMBINATIONS = 100


def real_sentences() -> list[str]:
    """So that items have the length and vocabulary of real ones."""
    lines = (data_folder() / "banks" / "medqa.jsonl").read_text(encoding="utf-8").splitlines()
    stems = (json.loads(line)["stem"] for line in lines)
    found = {each for stem in stems for each in re.findall(r"[A-Z][a-z ,-]{50,90}\.", stem)}
    return sorted(found)


def item_model(name: str, items: int, sentences: list[str]) -> dict[str, object]:
    """Three sentences, two numbers and four computed options. `items` is a multiple of 100."""
    numbered = items // WORDED_COMBINATIONS
    days = max(n for n in range(1, int(numbered**0.5) + 1) if numbered % n == 0)
    picked = random.Random(name).sample(sentences, 17)
    return {
        "model": name,
        "stem": {
            "history": picked[:5],
            "findings": [f"{sentence} [[FINDING]]" for sentence in picked[5:7]],
            "question": "The dose is [[DOSE]] mg daily for [[DAYS]] days. How much is needed?",
        },
        "elements": {
            "FINDING": picked[7:],
            "DOSE": f"11 to {10 + numbered // days}",
            "DAYS": f"3 to {2 + days}",
        },
        "computed": {"TOTAL": "DOSE * DAYS"},
        "key": "[[TOTAL]] mg",
        "distractors": ["[[DOSE + DAYS]] mg", "[[TOTAL + DOSE]] mg", "[[2 * TOTAL]] mg"],
    }


def arithmetic_model(name: str, items: int) -> dict[str, object]:
    """The hard case: every item has results of its own, so little is shared or remembered."""
    return {
        "model": name,
        "stem": "A warehouse stores [[A]] crates of winter clothing, and each crate holds [[B]] "
        "coats for the shops along the coast. How many coats are in the warehouse altogether?",
        "elements": {"A": f"1001 to {1000 + items // 100}", "B": "101 to 200"},
        "key": "[[A * B]]",
        "distractors": ["[[A + B]]", "[[A * B + A]]", "[[2 * A * B]]"],
    }


def scale(shape: str, items: int, folder: Path) -> float:
    sizes = [items // MODELS] * MODELS
    if shape != "even":
        small = max(WORDED_COMBINATIONS, items // 1000)
        sizes = [items - small * (MODELS - 1)] + [small] * (MODELS - 1)
    sentences = real_sentences()
    models = [item_model(f"m{n:03}", size, sentences) for n, size in enumerate(sizes)]
    if shape == "arithmetic":
        models[0] = arithmetic_model("m000", sizes[0])
    (folder / "models.yaml").write_text(yaml.safe_dump_all(models, sort_keys=False))
    pool, audit = folder / "pool", folder / "audit"
    steps = {
        pool: ishspark("generate", folder / "models.yaml", "--out", pool, "--overwrite"),
        audit: ishspark("audit", pool, "--out", audit, "--overwrite"),
    }
    audited = pd.read_parquet(audit / "models.parquet")
    seconds = sum(step.seconds for step in steps.values())
    print(
        f"{shape}: {audited['items'].sum():,} items, {audited.pairs.sum():,} pairs, {seconds:.0f} s"
    )
    for out, step in steps.items():
        manifest = json.loads((out / "manifest.json").read_text())
        stages = {name: spent for name, spent in manifest["timings"].items() if spent >= 1}
        print(f"  {manifest['job']}: {step} {stages}", flush=True)
    return seconds


def families(folder: Path) -> None:
    pool = data_folder() / "pairs" / "gsm_plus_families.jsonl"
    banks = [data_folder() / "banks" / f"{name}.jsonl" for name in ("aqua", "arc")]
    for name, flags in {"their own space": [], "AQuA and ARC": ["--bank", *banks]}.items():
        measured = ishspark("audit", pool, *flags, "--out", folder / "families", "--overwrite")
        models = pd.read_parquet(folder / "families" / "models.parquet")
        print(f"{len(models)} families, {name}: {measured}")
        for column in ("usable", "verdict", "ish_verdict", "csi_verdict"):
            print(f"  {column}: {dict(Counter(models[column]))}")
        print(models.filter(regex="_mean|_effect").median().round(2).to_dict())
    items = pd.read_json(pool, lines=True).set_index("id")
    items.drop(columns="model").reset_index().to_parquet(folder / "unnamed.parquet")
    measured = ishspark(
        "audit", folder / "unnamed.parquet", "--out", folder / "found", "--overwrite"
    )
    items["found"] = pd.read_parquet(folder / "found" / "families.parquet").set_index("id").model
    grouped = items[items.found != NO_FAMILY]
    true, found = _pairs(items, ["model"]), _pairs(grouped, ["found"])
    both = _pairs(grouped, ["model", "found"])
    print(
        f"Without models: {grouped.found.nunique()} families, {len(items) - len(grouped)} items in "
        f"none, precision {both / found:.3f}, recall {both / true:.3f}: {measured}"
    )
    print(f"  verdict: {Counter(pd.read_parquet(folder / 'found' / 'models.parquet').verdict)}")


def _pairs(items: pd.DataFrame, alike_in: list[str]) -> int:
    sizes = items.groupby(alike_in).size()
    return (sizes * (sizes - 1) // 2).sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["even", "skewed", "arithmetic", "families"])
    parser.add_argument("--items", type=int, nargs="+", default=[50_000, 500_000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts:
            if part == "families":
                families(Path(scratch))
                continue
            seconds = [scale(part, items, Path(scratch)) for items in arguments.items]
            print(f"{part}: the largest took {seconds[-1] / seconds[0]:.1f} times the smallest")


if __name__ == "__main__":
    main()
