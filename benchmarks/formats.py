"""How long banks take to load in each format, and inputs past a limit to be refused."""

import argparse
import csv
import json
import shutil
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import xlsxwriter
from pyarrow import parquet

from benchmarks.measure import data_folder, measure
from ishspark.formats.exports import EXPORT_FORMATS, export_items
from ishspark.formats.items import open_items
from ishspark.formats.source import ReadOptions, load

# The peak comes from the kernel, since these runs are too short to sample.
COMMAND = """
import json, re, sys, time
from ishspark.cli.app import run
import ishspark.job.reader as reader

def timed(*arguments, read=reader.open_items):
    started = time.perf_counter()
    try:
        return read(*arguments)
    finally:
        figures["read"] = time.perf_counter() - started

figures, reader.open_items = {}, timed
figures["status"] = run(sys.argv[1:])
figures["gb"] = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 2**20
print(json.dumps(figures))
"""


def run_items(path: Path, folder: Path) -> dict[str, float]:
    arguments = ["items", path, "--out", folder / "out", "--overwrite", "--accept-reading"]
    measured = measure([sys.executable, "-c", COMMAND, *arguments])
    return json.loads(measured.stdout.splitlines()[-1]) | {"seconds": measured.seconds}


def describe(figures: dict[str, float]) -> str:
    return "{seconds:5.1f} s in all, {read:5.2f} s reading, {gb:.2f} GB".format_map(figures)


def loading(items: pa.Table, folder: Path, scale: float) -> None:
    for format, count in (("xlsx", 100_000), ("qti", 10_000), ("moodle", 10_000)):
        runs = []
        for size in (int(count * scale) // 10, int(count * scale)):
            # Evenly spread rows, so that a tenth has items of the same length.
            export_items(
                items.take([n * len(items) // size for n in range(size)]), format, str(folder)
            )
            runs.append(run_items(folder / EXPORT_FORMATS[format], folder))
            print(f"{format:7} {size:7,} items: {describe(runs[-1])}")
        ratios = [runs[1][name] / runs[0][name] for name in ("seconds", "read")]
        print("  against a tenth: {:.1f} times in all, {:.1f} times reading".format(*ratios))


def large(items: pa.Table, folder: Path, scale: float) -> None:
    """Processor time to survey and read a million items, piece by piece, as executors do."""
    count = int(1_000_000 * scale)
    bank = items.select(["stem", "options", "key", "topic"]).take(np.arange(count) % len(items))
    bank = bank.add_column(0, "id", pa.array(np.arange(count)).cast(pa.string()))
    parquet.write_table(bank, folder / "large.parquet", row_group_size=50_000)
    with open(folder / "large.jsonl", "w") as lines, open(folder / "large.csv", "w") as cells:
        table = csv.writer(cells)
        table.writerow(bank.column_names)
        for row in (row for batch in bank.to_batches(10_000) for row in batch.to_pylist()):
            print(json.dumps(row), file=lines)
            table.writerow((row | {"options": json.dumps(row["options"])}).values())
    for path in sorted(folder.glob("large.*")):
        started = time.process_time()
        source = open_items([str(path)], ReadOptions())
        surveyed = time.process_time()
        rows = sum(len(load(part).table) for part in source.parts)
        print(
            f"{path.name:14} {rows:,} items, {path.stat().st_size / 2**20:.0f} MB: "
            f"{surveyed - started:.1f} s surveying, {time.process_time() - surveyed:.1f} s reading"
        )
        path.unlink()


def typed_exam(items: pa.Table, folder: Path, scale: float) -> None:
    with open(folder / "exam.txt", "w") as exam:
        for number, item in enumerate(items.slice(0, int(10_000 * scale)).to_pylist(), 1):
            options = (
                f"{letter}. {text}" for letter, text in zip("ABCDE", item["options"], strict=False)
            )
            print(
                f"{number}. {item['stem']}", *options, f"Key: {item['key']}\n", sep="\n", file=exam
            )
    print(f"typed exam: {describe(run_items(folder / 'exam.txt', folder))}")


def zip_of(name: str, blocks: Iterable[bytes]) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(name, "w") as member,
        ):
            member.writelines(blocks)

    return write


def many_members(path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(500_001):
            archive.writestr(f"{number}.xml", "")


def far_cell(row: int, column: int) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["stem", "Why?"])
            sheet.write(row, column, "far")

    return write


def text(make: Callable[[], str]) -> Callable[[Path], object]:
    return lambda path: path.write_text(make())


def question(html: str) -> str:
    text = f"<questiontext format='html'><text><![CDATA[{html}]]></text></questiontext>"
    return f"<quiz><question type='essay'>{text}</question></quiz>"


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
PAST_A_LIMIT = {
    "item of 50 MB.csv": text(lambda: "stem\n" + "word " * 10**7),
    "item of 50 MB.xml": text(lambda: question("word " * 10**7)),
    "item of 2 million tags.xml": text(lambda: question("<b>x</b>" * 10**6)),
    "1 million options.json": text(lambda: json.dumps([{"stem": "x", "options": ["x"] * 10**6}])),
    "1 million options.gift": text(lambda: "Which? {=x" + " ~y" * 10**6 + "}"),
    "100,000 columns.csv": text(lambda: "stem" + ",x" * 10**5 + "\nx"),
    "1 million deep.xml": text(lambda: "<quiz>" * 10**6),
    "21 million tags.xml": text(lambda: "<quiz>" + "<a/>" * 21 * 10**6 + "</quiz>"),
    "entities of 20 GB.xml": text(
        lambda: f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]><a>&e10;</a>'
    ),
    "expands to 300 MB.zip": zip_of("a.xml", [b" " * 2**20] * 300),
    "expands to 300 MB.xlsx": zip_of("xl/workbook.xml", [b" " * 2**20] * 300),
    "500,001 members.zip": many_members,
    "2,001 columns.xlsx": far_cell(40_000, 2_000),
}


def refusals(folder: Path) -> None:
    sparse = {"a distant cell.xlsx": far_cell(900_000, 99)} | {
        name: partial(shutil.copy, data_folder() / "failing" / name)
        for name in ("far90.ods", "far1k.ods")
    }
    for name, write in (sparse | PAST_A_LIMIT).items():
        write(folder / name)
        figures = run_items(folder / name, folder)
        print(f"{name:28} exit {figures['status']}: {describe(figures)}")
        (folder / name).unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["loading", "typed", "large", "refusals"])
    parser.add_argument("--scale", type=float, default=1, help="a share of the full sizes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        banks = data_folder() / "banks"
        items = open_items([str(banks)], ReadOptions()).read().table
        if arguments.only in (None, "loading"):
            print(f"jsonl   {len(items):7,} items: {describe(run_items(banks, folder))}")
            loading(items, folder, arguments.scale)
        if arguments.only in (None, "typed"):
            typed_exam(items, folder, arguments.scale)
        if arguments.only in (None, "large"):
            large(items, folder, arguments.scale)
        if arguments.only in (None, "refusals"):
            refusals(folder)


if __name__ == "__main__":
    main()
