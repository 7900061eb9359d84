"""Headless Chromium for the report tests, and results made without running a job."""

import csv
import json
import shutil
import sys
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pytest

from ishspark.cli.pages import write_report
from ishspark.job.job import Job
from ishspark.storage import saved_tables

HOSTILE = "</script><script>window.ran=1</script>'\"><img src=absent.png onerror=window.ran=1>&amp;"
AXE = Path(sys.prefix, "node_modules", "axe-core", "axe.min.js")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@contextmanager
def chromium():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@dataclass
class Visitor:
    """One person's browser. It notes every request, and every error or refusal of a page."""

    context: object
    opened: set = field(default_factory=set)
    requests: set = field(default_factory=set)
    errors: list = field(default_factory=list)

    def open(self, folder, name="report.html"):
        page = self.context.new_page()
        page.on("request", lambda request: self.requests.add(request.url))
        page.on("pageerror", self.errors.append)
        page.on("console", lambda message: self.errors.append(message.text))
        self.opened.add((folder / name).as_uri())
        page.goto((folder / name).as_uri())
        return page


def faults_of(page):
    """What axe-core finds serious, and whether the page is too wide for a phone."""
    if not AXE.exists():
        pytest.skip(f"needs axe-core: npm install --prefix {sys.prefix} axe-core@4")
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate(AXE.read_text("utf-8"))
    found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]
    faults = [
        (fault["id"], fault["nodes"][0]["html"][:100])
        for fault in found
        if fault["impact"] in ("serious", "critical")
    ]
    return faults + ["too wide"] * page.evaluate("document.documentElement.scrollWidth > 390")


def download(page, file):
    with page.expect_download() as started:
        page.locator("#download").click()
    started.value.save_as(file)
    return file


def csv_rows(file):
    with open(file, encoding="utf-8-sig", newline="") as text:
        return list(csv.DictReader(text))


def shown_pairs(page, listing="pairs"):
    cards = page.locator(f"#{listing} .card:visible")
    pairs = cards.evaluate_all("cards => cards.map(card => card.dataset.row)")
    return [tuple(json.loads(pair)[:2]) for pair in pairs]


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text("utf-8"))


def rows_of(folder, table):
    return saved_tables.read(str(folder / f"{table}.parquet")).to_pylist()


def pairs_result(folder, stems, pairs):
    """What `pairs` would save for items with these stems, and pairs of (id_a, id_b, csi)."""
    with Job("pairs", str(folder), write_report=write_report) as job:
        job.result.settings |= {"all": False}
        items = [{"id": id, "stem": stem, "options": ["yes", "no"]} for id, stem in stems.items()]
        items = [dict.fromkeys(["passage", "key", "media"]) | item for item in items]
        job.write_table("items", pa.Table.from_pylist(items), csv=False)
        rows = [{"id_a": a, "id_b": b, "csi": csi, "ish": 0.5} for a, b, csi in pairs]
        job.write_table("pairs", pa.Table.from_pylist(rows))
        job.count(items=[len(stems)], compared=len(pairs), pairs=len(pairs), selection="CSI >= 0")
        job.count(order=["-csi", "-ish", "id_a", "id_b"], without_ish=0, without_csi=0)
    return folder
