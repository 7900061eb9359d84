"""Time and memory of `leaks` for all the public banks against a large seeded source.

python -m benchmarks.leak_scale MEGABYTES [--prose] [--files N] [--encoder] [--against CHECKOUT]
"""

import argparse
import json
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import data_folder, ishspark
from fitting.leaks.cases import records
from fitting.leaks.copying import MANNERS, copy
from ishspark.storage import saved_tables

BLOCK = 20_000
"""Characters that hold one planted item."""


def blocks(items: list[dict], seed: int = 0) -> Iterator[tuple[str, str, str]]:
    """A planted item's id, its copy, and prose: halves of one subject's sentences, rejoined."""
    rng = random.Random(seed)
    subjects: dict[str, list[list[str]]] = {}
    for item in items:
        sentences = re.split(r"(?<=[.?!])\s+", item["stem"])
        subjects.setdefault(item["topic"] or "", []).extend(map(str.split, sentences))
    for item in rng.sample(items, len(items)):
        planted, pool = copy(item, rng.choice(MANNERS), rng).text, subjects[item["topic"] or ""]
        if len(pool) < 200:
            pool = rng.choice([each for each in subjects.values() if len(each) >= 200])
        prose, room = [], BLOCK - len(planted)
        while room > 0:
            first, second = rng.choice(pool), rng.choice(pool)
            prose.append(" ".join(first[: len(first) // 2] + second[len(second) // 2 :]))
            room -= len(prose[-1].encode()) + 1
        yield item["id"], planted, " ".join(prose)


def write_sources(folder: Path, megabytes: int, files: int) -> set[str]:
    count = megabytes * 10**6 // BLOCK
    made = [block for _, block in zip(range(count), blocks(records("banks/*")), strict=False)]
    halves = []
    for _, planted, prose in made:
        middle = prose.find(" ", BLOCK // 2)
        halves += [f"\n{planted}\n{prose[:middle]}", prose[middle:]]
    folder.mkdir()
    for number in range(files):
        share = halves[number * len(halves) // files : (number + 1) * len(halves) // files]
        (folder / f"{number:05}.txt").write_text("".join(share), "utf-8")
    return {id for id, _, _ in made}


def write_prose(folder: Path, megabytes: int) -> set[str]:
    """A biology textbook, once for each megabyte. Nothing is planted."""
    folder.mkdir()
    text = "\n\n".join(section["text"] for section in records("real/leaks/innocent_biology"))
    for number in range(megabytes):
        (folder / f"{number:05}.txt").write_text(f"{number}\n{text}"[: 10**6], "utf-8")
    return set()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("megabytes", type=int)
    parser.add_argument("--prose", action="store_true", help="a textbook, against medical items")
    parser.add_argument("--files", type=int, default=1)
    parser.add_argument("--encoder", action="store_true", help="also time it with the encoder")
    parser.add_argument("--against", type=Path, help="also time another checkout")
    given = parser.parse_args()
    runs = {"ishspark": ([], None)}
    runs |= {"with the encoder": (["--encoder"], None)} if given.encoder else {}
    runs |= {str(given.against): ([], given.against.resolve())} if given.against else {}
    with tempfile.TemporaryDirectory() as scratch:
        sources, out = Path(scratch, "sources"), Path(scratch, "out")
        if given.prose:
            planted = write_prose(sources, given.megabytes)
            bank = [data_folder() / f"banks/{name}.jsonl" for name in ("medqa", "medmcqa")]
        else:
            planted = write_sources(sources, given.megabytes, given.files)
            bank = [data_folder() / "banks"]
        command = ["leaks", *bank, "--sources", sources, "--out", out]
        for name, (flags, checkout) in runs.items():
            run = ishspark(*command, "--overwrite", *flags, checkout=checkout)
            manifest = json.loads((out / "manifest.json").read_text())
            found = saved_tables.read(f"{out}/retire.parquet", ["id"])["id"].to_pylist()
            recall = f", recall {len(planted & {*found}) / len(planted):.1%}" if planted else ""
            print(f"{name}: {run}; {manifest['tables']['leaks']:,} rows{recall}")
            print(manifest["timings"], flush=True)


if __name__ == "__main__":
    main()
