"""How fast `review` answers 20 reviewers at once, on loopback.

python -m benchmarks.review [FOLDER]

The two workspaces are built in FOLDER and kept, so that a second run starts at once. Each is
measured on a copy.
"""

import html
import http.client
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import pyarrow as pa

from benchmarks.measure import data_folder, ishspark
from ishspark.workspace import recording, rows
from ishspark.workspace.store import Store

REVIEWERS = 20
FINDINGS = 1_000_000
SECONDS = 10
PAUSES = {"Half a second": 0.5, "None": 0.0}
DRAFTS = 5
LOADING_SECONDS = 4
DECISIONS_A_PAGE = 3
KINDS = ["reworded", "clone", "cue", "overlap", "same_answer"]


class Browser:
    def __init__(self, link: str) -> None:
        parts = urlsplit(link)
        self.connection = http.client.HTTPConnection(parts.netloc)
        self.times: defaultdict[str, list[float]] = defaultdict(list)
        self.connection.request("GET", parts.path)
        answer = self.connection.getresponse()
        answer.read()
        self.headers = {"Cookie": answer.headers["Set-Cookie"].partition(";")[0]}

    def ask(self, sort: str, path: str, form: dict | None = None) -> str:
        headers = dict(self.headers)
        if form:
            headers |= {"Content-Type": "application/x-www-form-urlencoded", "X-Fragment": "1"}
        started = time.perf_counter()
        self.connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
        answer = self.connection.getresponse()
        text = answer.read().decode()
        self.times[sort].append(time.perf_counter() - started)
        assert answer.status in (200, 303), (path, answer.status, text[-300:])
        return text


def main(folder: Path) -> None:
    real, million = folder / "real", folder / "million"
    if not real.exists():
        ishspark("sync", data_folder() / "banks", "--workspace", real, "--out", folder / "sync")
    with Store.open(real) as store:
        bank = rows.current_bank(store)
    if not million.exists():
        add_random_pairs(shutil.copytree(real, million), bank["id"])
    items = bank.take(np.random.default_rng(0).choice(len(bank), 2_000)).to_pylist()
    print("| Findings | Pause | Requests a second | Page | Search | Decision | Pasted item |")
    print("|---|---|---|---|---|---|---|")
    for workspace in (real, million):
        with Store.open(workspace) as store:
            findings = store.value("SELECT count(*) FROM findings")
        with served(workspace) as lead:
            for item in items[-2:]:  # these wait until the server has loaded the bank
                lead.ask("warming", "/draft", {"text": pasted(item)})
            time.sleep(LOADING_SECONDS)
            lead.ask("share", "/panel/share", {"percent": 20})
            panel = [invite(lead, f"Reviewer {n}") for n in range(REVIEWERS)]
            for name, pause in PAUSES.items():
                print(
                    f"| {findings:,} | {name} | {measure(lead, panel, items, pause)} |", flush=True
                )


def add_random_pairs(workspace: Path, ids: pa.ChunkedArray) -> None:
    draws = np.random.default_rng(0)
    ends = np.unique(np.sort(draws.integers(len(ids), size=(FINDINGS, 2))), axis=0)
    ends = ends[ends[:, 0] != ends[:, 1]]
    pairs = {"id_a": ids.take(ends[:, 0]), "id_b": ids.take(ends[:, 1])}
    pairs |= {name: draws.uniform(0.5, 1, len(ends)).round(4) for name in ("score", "csi", "ish")}
    pairs |= {"kind": draws.choice(KINDS, len(ends)), "reason": ["A random pair"] * len(ends)}
    with Store.open(workspace) as store, store.transaction():
        store.execute("PRAGMA cache_size = -1000000")
        recording.record_pairs(store, store.last_run("sync").number, pa.table(pairs))


@contextmanager
def served(workspace: Path) -> Iterator[Browser]:
    with tempfile.TemporaryDirectory(dir=workspace.parent) as work:
        copy = shutil.copytree(workspace, f"{work}/copy")
        os.sync()  # or the first decisions would wait for the copy to reach the disk
        command = [sys.executable, "-m", "ishspark", "review", copy, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield Browser(server.stdout.readline().strip())
            finally:
                server.terminate()


def invite(lead: Browser, name: str) -> Browser:
    lead.ask("invitation", "/panel/reviewers", {"name": name})
    page = lead.ask("invitation", "/panel")
    return Browser(re.search(r'value="(http[^"]+)"', page)[1])


def measure(lead: Browser, panel: list[Browser], items: list[dict], pause: float) -> str:
    """The 95th percentiles, and the slowest of the items that the lead pastes meanwhile."""
    for browser in (lead, *panel):
        browser.times.clear()
    end = time.monotonic() + SECONDS
    with ThreadPoolExecutor(REVIEWERS) as pool:
        work = [pool.submit(review, each, n, items, pause, end) for n, each in enumerate(panel)]
        for item in items[1 : DRAFTS + 1]:
            lead.ask("draft", "/draft", {"text": pasted(item)})
            time.sleep(max(0, SECONDS / DRAFTS - lead.times["draft"][-1]))
        for each in work:
            each.result()
    sorts = ("page", "search", "decision")
    times = [[seconds for each in panel for seconds in each.times[sort]] for sort in sorts]
    figures = [*(np.percentile(each, 95) for each in times), max(lead.times["draft"])]
    rate = sum(map(len, times)) / SECONDS
    return " | ".join([f"{rate:.0f}", *(f"{1000 * seconds:.0f} ms" for seconds in figures)])


def review(browser: Browser, seed: int, items: list[dict], pause: float, end: float) -> None:
    """Open the queue, decide some pairs, search for a word of some item, and open another page."""
    draws = random.Random(f"{seed} {pause}")

    def ask(sort: str, path: str, form: dict | None = None) -> str:
        time.sleep(draws.uniform(0, 2 * pause))
        return browser.ask(sort, path, form) if time.monotonic() < end else ""

    while time.monotonic() < end:
        page = ask("page", "/pairs")
        forms = re.findall(r'action="(/pairs/\d+)".*?name="edition" value="(\d+)"', page, re.DOTALL)
        for path, edition in forms[:DECISIONS_A_PAGE]:
            verdict = draws.choice(["confirmed", "dismissed"])
            ask("decision", path, {"verdict": verdict, "edition": edition, "copies": 1})
        word = draws.choice(draws.choice(items)["stem"].split())
        ask("search", "/pairs/all?" + urlencode({"q": word}))
        links = re.findall(r'href="(/items/\d+)"', page)
        ask("page", html.unescape(draws.choice(["/", *links[:1]])))


def pasted(item: dict) -> str:
    options = [f"{chr(65 + n)}. {' '.join(text.split())}" for n, text in enumerate(item["options"])]
    key = [f"Answer: {item['key']}"] if item["key"] else []
    return "\n".join([item["stem"], *options, *key])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
