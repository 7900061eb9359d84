"""The size of reports, the time to write them, and the time until a reviewer can use them.

python -m benchmarks.report             runs `pairs` and `enemies` on all the banks first
python -m benchmarks.report RESULT...   measures copies of finished results
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from playwright.sync_api import Browser, sync_playwright

from benchmarks.measure import data_folder, ishspark
from ishspark.cli.pages import write_report
from ishspark.storage import saved_tables
from ishspark.storage.output import read_manifest

RUNS = 3
FLOOD = 5_000_000
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def main(given: list[str]) -> None:
    if not (chromium := shutil.which("chromium")):
        sys.exit("Skipped: needs chromium on the PATH")
    with tempfile.TemporaryDirectory() as work, sync_playwright() as playwright:
        folders = [Path(shutil.copytree(each, f"{work}/{n}")) for n, each in enumerate(given)]
        for job in [] if given else ["pairs", "enemies"]:
            folders.append(Path(work, job))
            ishspark(job, data_folder() / "banks", "--out", folders[-1])
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        print("| Job | Rows | Cards | MB | Written in | Usable after | First search |")
        print("|---|---|---|---|---|---|---|")
        for folder in folders:
            manifest = read_manifest(str(folder))
            measure(browser, folder, manifest)
            if manifest["job"] == "pairs":
                measure(browser, folder, flood(folder, manifest))


def measure(browser: Browser, folder: Path, manifest: dict) -> None:
    writing = []
    for _ in range(RUNS):
        started = time.perf_counter()
        write_report(str(folder), manifest)
        writing.append(time.perf_counter() - started)
    page = folder / "report.html"
    usable, search = zip(*(visit(browser, page) for _ in range(RUNS)), strict=True)
    seconds = " | ".join(f"{statistics.median(each):.1f} s" for each in (writing, usable, search))
    job, html = manifest["job"], page.read_bytes()
    rows = manifest["tables"].get(job) or max(manifest["tables"].values())
    print(f"| {job} | {rows:,} | {html.count(b'<article'):,} | {len(html) / 1e6:.1f} | {seconds} |")


def visit(browser: Browser, file: Path) -> tuple[float, float]:
    """In a fresh profile: until the list is painted and its filters work, then one search."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        started = time.perf_counter()
        page.goto(file.as_uri())
        page.wait_for_function("() => document.querySelector('.card.shown')")
        page.evaluate(PAINTED)
        usable = time.perf_counter()
        page.evaluate("() => document.querySelector('[data-search]').focus()")
        page.keyboard.insert_text("water")
        page.evaluate(PAINTED)
        return usable - started, time.perf_counter() - usable


def flood(folder: Path, manifest: dict) -> dict:
    """Replace a result's pairs with random ones among its items."""
    ids = saved_tables.read(saved_tables.table_in(str(folder), "items"), ["id"])["id"]
    random = np.random.default_rng(0)
    columns = {name: ids.take(random.integers(len(ids), size=FLOOD)) for name in ("id_a", "id_b")}
    columns |= {name: random.uniform(0.7, 1, FLOOD).round(2) for name in ("ish", "csi")}
    saved_tables.write(pa.table(columns), saved_tables.table_in(str(folder), "pairs"))
    return manifest | {part: manifest[part] | {"pairs": FLOOD} for part in ("tables", "counts")}


if __name__ == "__main__":
    main(sys.argv[1:])
