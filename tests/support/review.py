"""The review app in this process, and the real server in another."""

import csv
import io
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import pyarrow as pa
from lxml import html
from werkzeug.serving import make_server

from ishspark.forms.files import open_forms
from ishspark.job.job import Job
from ishspark.review.server import create_app
from ishspark.review.site import Site
from ishspark.workspace import form_files, items
from ishspark.workspace.store import Store
from tests.support.reports import HOSTILE, csv_rows
from tests.support.workspace import bank_of, put_bank, put_leaks

FRAGMENT = {"X-Fragment": "1"}
SECRET = "zyzzyva"
"""A word of every item and every response."""
FORMULA = "=1+1"
STEMS = {f"Q{n:02}": f"Which {SECRET} has the mark m{n:02}x?" for n in range(50)}
STEMS |= dict.fromkeys(["C1", "C2", "C3"], f"How tall is a {SECRET}?")
STEMS |= {FORMULA: f"Is a {SECRET} {HOSTILE}?", "SPARE": f"What does a {SECRET} eat?"}
PAIRS = [
    *((a, b, 1.0, "duplicate") for a, b in [("C1", "C2"), ("C1", "C3"), ("C2", "C3")]),
    (FORMULA, "Q00", 0.99, "cue"),
    *((f"Q{n:02}", f"Q{n + 1:02}", 0.9 - n / 200, "reworded") for n in range(0, 48, 2)),
]
"""Pair n of the app is the nth of these."""
ANSWERS = (f"A {SECRET} eats palms", FORMULA, HOSTILE, "No idea")
LEAK, LEAD = f"/leaks/{len(PAIRS) + 1}", f"/leads/{len(PAIRS) + 2}"


def fill_workspace(folder):
    """Form A holds the enemies Q02 and Q03, and form B the leaked Q48. Q49 has a lead."""
    with Store.create(folder) as store:
        topics = ["even" if place % 4 < 2 else "odd" for place in range(len(STEMS))]
        bank = bank_of(dict.fromkeys(STEMS, "Which?"), topic=topics)  # a reader would drop markup
        stems = pa.array(STEMS.values())
        put_bank(store, bank.set_column(bank.column_names.index("stem"), "stem", stems), PAIRS)
        put_leaks(store, {"id": "Q48", "excerpt": STEMS["Q48"], "before": HOSTILE, "page": 7})
        put_leaks(store, {"id": "Q49", "excerpt": f"that {SECRET} one", "start": 50}, queue="lead")
        file = folder.parent / "forms.csv"
        file.write_text(f"Form,Item\nA,Q02\nA,Q03\nA,{FORMULA}\nB,Q48\nB,Q49\n")
        with Job("forms") as job, store.transaction():
            form_files.record_forms(store, open_forms(job, [str(file)]))
            store.execute("UPDATE forms SET scored_in = ?", [store.add_run("forms")])
            swap = [items.number_of(store, id) for id in ("Q03", "SPARE")]
            store.execute("INSERT INTO substitutes VALUES (1, ?, 1, ?, 0, 1)", swap)
    return folder


def fill_scores(folder, answers=ANSWERS, prompt_id="p"):
    """As `score` saves them. All but the last are marked for review."""
    scores = [
        {"response_id": f"r{n}", "prompt_id": prompt_id, "predicted": "1", "confidence": n / 9}
        | {"review": n < 3, "review_reason": "low_confidence" if n < 3 else None}
        | {"closest_reference": "It eats palms", "unseen_prompt": False, "response": answer}
        for n, answer in enumerate(answers)
    ]
    prompt = {"question": f"What does a {SECRET} eat?", "reference": ["Palms"], "labels": [*"012"]}
    rubric = {"criterion_id": 1, "criterion": "Names the palm", "points": 2.0}
    with Job("score", str(folder), overwrite=True) as job:
        job.write_table("scores", pa.Table.from_pylist(scores))
        for name, row in (("prompts", prompt), ("rubric", rubric))[: 2 if prompt_id else 1]:
            job.write_table(name, pa.Table.from_pylist([{"prompt_id": prompt_id} | row]))
        job.count(review_reasons={"low_confidence": 3})
    return folder


class Person:
    """Someone who has followed their link, in a browser without scripts."""

    def __init__(self, app, link):
        self.app, self.link, self.client = app, link, app.test_client()
        assert self.client.get(urlsplit(link).path).status_code == 303

    @classmethod
    def lead_of(cls, folder, address="http://localhost"):
        site = Site.open(str(folder))
        app = create_app(site, address)
        return cls(
            app, app.extensions["guard"].link(site.panel.new_secret(site.panel.lead(None).name))
        )

    def invite(self, name):
        page = self.post("/panel/reviewers", name=name)
        return Person(self.app, page.get_element_by_id("link").value)

    def get(self, path):
        return _page(self.client.get(path, follow_redirects=True))

    def post(self, path, **form):
        return _page(self.client.post(path, data=form, follow_redirects=True))

    def text(self, path):
        return text_of(self.get(path).find(".//main"))

    def forms(self, path):
        """The decision forms of a page, by their rows' addresses."""
        return {form.action: form for form in self.get(path).find_class("decision")}

    def press(self, form, **fields):
        """Send a form as the page's script does, and give the form that takes its place."""
        answer = self.client.post(
            form.action, data=dict(form.form_values()) | fields, headers=FRAGMENT
        )
        return _page(answer).find_class("decision")[0]

    def decide(self, path, verdict, **fields):
        return self.press(self.forms(path)[path], verdict=verdict, **fields)

    def download(self, path):
        answer = self.client.get(path)
        assert answer.headers["Content-Disposition"].startswith("attachment")
        return list(csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig"), newline="")))


def text_of(element):
    return " ".join(" ".join(element.itertext()).split())


def _page(answer):
    assert answer.status_code == 200, re.sub(r"(?s).*<main", "", answer.text)[:500]
    return html.document_fromstring(answer.text)


@dataclass
class Server:
    process: subprocess.Popen
    link: str

    @property
    def address(self):
        return self.link.partition("/join/")[0]


@contextmanager
def server(folder, port=0):
    """It is killed, not asked to stop: nothing may depend on a clean exit."""
    command = [sys.executable, "-m", "ishspark", "review", str(folder), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process, process.stdout.readline().strip())
        finally:
            process.kill()


class Served:
    """The app on a port, in this process. Its replies can be made late."""

    def __init__(self, folder):
        self.delay, self._open = 0, threading.Event()
        self._open.set()
        self.server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        self.address = f"http://127.0.0.1:{self.server.port}"
        self.lead = Person.lead_of(folder, self.address)
        self.link = self.lead.link

    def _answer(self, environ, respond):
        reply = self.lead.app(environ, respond)
        time.sleep(self.delay)
        self._open.wait()
        return reply

    @contextmanager
    def holding_replies(self):
        self._open.clear()
        try:
            yield
        finally:
            self._open.set()


@contextmanager
def served(folder):
    running = Served(folder)
    threading.Thread(target=running.server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield running
    finally:
        running.server.shutdown()


def follow(page, name, role="link"):
    """By keyboard."""
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.press("Enter")


def invite(lead, name):
    lead.get_by_label("Name").fill(name)
    follow(lead, "Add a reviewer", "button")
    return lead.locator("#link").input_value()


def type_keys(page, keys):
    """And wait until all is saved, or refused."""
    page.keyboard.type(keys)
    page.wait_for_function("() => !isBusy()")


def download(page, name, file):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).press("Enter")
    started.value.save_as(file)
    return csv_rows(file)
