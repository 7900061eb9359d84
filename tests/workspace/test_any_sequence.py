"""Random months of work through the command, the API and the app, against a plain model."""

import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

import ishspark
from ishspark.workspace import decision_tables
from ishspark.workspace.store import Store
from tests.support.review import Person, text_of

pytestmark = pytest.mark.filterwarnings("ignore::ishspark.errors.ResultWarning")

ATP = "Which organelle produces most of the ATP in an animal cell?"
TEXTS = {
    "A": [(ATP, "Mitochondrion|Ribosome|Lysosome"), (ATP, "Mitochondrion|Ribosome|Vacuole")],
    "B": [(ATP, "Mitochondrion|Nucleus|Centriole"), ("Who wrote Hamlet?", "Shakespeare|Kyd|Lyly")],
    "C": [("What is the square root of 144?", "12|14|72"), ("What is a haiku?", "Verse|Fish|Hat")],
    "D": [
        ("Which river flows through Cairo on its way to the sea?", "The Nile|The Congo|The Niger"),
        ("At what temperature does ethanol boil at sea level?", "78 degrees|50 degrees|90 degrees"),
    ],
    "E": [
        (
            "Which drug reverses an overdose of morphine within minutes?",
            "Naloxone|Atropine|Insulin",
        ),
        ("Which treaty ended the Thirty Years War in central Europe?", "Westphalia|Utrecht|Ghent"),
    ],
    "F": [("Which planet is known for its bright rings?", "Saturn|Mars|Venus")] * 2,
}
"""Each item's two versions. A and the first B are enemies; the first D and E are in the sources."""
SOURCES = {"kept.txt": "D", "loose.txt": "E"}
SUBJECTS = [("A", "B"), ("A", "C"), ("D",), ("E",)]
FORMS = {"One": "AB", "Two": "AC", "Three": "DF", "Four": "EF"}
PEOPLE = ["Lead", "First", "Second"]


@dataclass
class Decision:
    subject: tuple
    texts: tuple
    who: str
    upholds: bool
    date: tuple
    settles: bool
    note: str = ""
    undone: bool = False


class Model:
    def __init__(self):
        self.clock, self.decisions = 0, []
        self.bank, self.written = dict.fromkeys(TEXTS, 0), dict.fromkeys(TEXTS, 0)
        self.scanned, self.ever_leaked, self.leaked = {}, set(), set()
        self.forms = {}  # each with whether it was checked since the last change

    def sync(self, bank):
        if bank != self.bank:
            self.forms = dict.fromkeys(self.forms, False)
        new = [id for id in bank if id not in self.bank or self.text(id) != TEXTS[id][bank[id]]]
        self.written |= dict.fromkeys(new, self.clock)
        self.leaked |= {id for id in self.ever_leaked if bank.get(id) == 0}
        self.bank = bank

    def scan(self, given):
        newest = max(self.written[id] for id in self.bank)
        for source in {given, *({"kept.txt"} & self.scanned.keys())}:
            if self.scanned.get(source, -1) < newest:
                self.scanned[source], self.forms = self.clock, dict.fromkeys(self.forms, False)
                if (id := SOURCES[source]) in self.bank:
                    self.leaked = self.leaked - {id} if self.bank[id] else self.leaked | {id}
                    self.ever_leaked |= self.leaked

    def text(self, id):
        return TEXTS[id][self.bank[id]]

    def texts(self, subject):
        return tuple(map(self.text, subject))

    def standing(self, subject, texts, who=None):
        made = [d for d in self.decisions if (d.subject, d.texts) == (subject, texts)]
        made = [d for d in made if not d.undone and who in (None, d.who)]
        return sorted(made, key=lambda each: each.date)

    def verdicts(self, subject, texts):
        made = self.standing(subject, texts)
        if any(each.settles for each in made):
            return {[each for each in made if each.who == "Lead"][-1].upholds}
        return set({each.who: each.upholds for each in made}.values())

    def is_fault(self, subject):
        if verdicts := self.verdicts(subject, self.texts(subject)):
            return True in verdicts
        made = [each for each in self.decisions if each.subject == subject and not each.undone]
        if made and True in self.verdicts(subject, max(made, key=lambda each: each.date).texts):
            return True
        return subject[0] in self.leaked or (subject == ("A", "B") and self.bank["B"] == 0)

    def outcome(self, name):
        ids = FORMS[name]
        if not self.bank.keys() >= set(ids):
            return "fails"
        if any(self.is_fault(each) for each in SUBJECTS if set(each) <= set(ids)):
            return "fails"
        unsought = any(run < self.written[id] for id in ids for run in self.scanned.values())
        return "passes" if self.forms[name] and not unsought else "not checked"


class Month:
    """Each step is done to the workspace and to the model."""

    def __init__(self, cli, chance):
        self.cli, self.chance, self.model = cli, chance, Model()
        self.workspace, self.files, self.outcomes = ishspark.Workspace("ws"), [], Counter()
        self.versions = dict(self.model.bank)
        self.export(self.model.bank)
        for name, id in SOURCES.items():
            stem, options = TEXTS[id][0]
            Path(name).write_text(f"From today's exam:\n\n{stem}\n{options.replace('|', ' / ')}\n")
        lead = Person.lead_of("ws")
        self.people = {"Lead": lead} | {name: lead.invite(name) for name in PEOPLE[1:]}

    def either(self, command, call):
        """By the command or by the API."""
        if self.chance.random() < 0.5:
            return call()
        outcome = self.cli(*command, "--out", "out", "--overwrite")
        assert outcome.status in (0, 3), outcome.stderr
        return outcome.status

    def export(self, bank):
        rows = [(id, *TEXTS[id][version], "A") for id, version in bank.items()]
        table = pd.DataFrame(rows, columns=["id", "stem", "options", "key"])
        table.assign(options=table.options.str.split("|")).to_parquet("bank.parquet")
        self.either(
            ["sync", "bank.parquet", "--workspace", "ws", "--allow-retirements"],
            lambda: self.workspace.sync("bank.parquet", allow_retirements=True),
        )
        self.model.sync(bank)

    def sync(self):
        """An item is edited or retired, or nothing happens. A retired one comes back as it was."""
        id, luck = self.chance.choice("ABCDE"), self.chance.random()
        if luck < 0.6 and id in self.model.bank:
            self.versions[id] = 1 - self.versions[id]
        self.export({each: own for each, own in self.versions.items() if each != id or luck < 0.8})

    def scan(self):
        source = self.chance.choice(list(SOURCES))
        keep = source == "kept.txt"
        self.either(
            ["leaks", "ws", "--sources", source, *["--keep-sources"] * keep],
            lambda: self.workspace.leaks(source, keep_sources=keep),
        )
        self.model.scan(source)

    def check_forms(self):
        names = self.chance.sample(list(FORMS), self.chance.randint(1, 4))
        rows = [(name, id) for name in names for id in FORMS[name]]
        pd.DataFrame(rows, columns=["form", "id"]).to_csv("forms.csv", index=False)
        status = self.either(
            ["forms", "ws", "--forms", "forms.csv", "--closest", "0"],
            lambda: 0 if self.workspace.forms("forms.csv", closest=0).passes else 3,
        )
        self.model.forms |= dict.fromkeys(names, True)
        assert (status == 0) == all(self.model.outcome(name) == "passes" for name in names)

    def finding(self):
        """A subject whose items are in the bank, with its row if the workspace has one."""
        subject = self.chance.choice([s for s in SUBJECTS if self.model.bank.keys() >= set(s)])
        query = """
            SELECT finding, queue, source, json_extract(evidence, '$.evidence_id') AS evidence_id,
                first.hash AS hash_a, second.hash AS hash_b
            FROM findings JOIN items AS first ON first.item = a
            LEFT JOIN items AS second ON second.item = b WHERE first.id = ? AND second.id IS ?
        """
        with Store.open("ws") as store:
            return subject, store.execute(query, [*subject, None][:2]).fetchone()

    def use_app(self):
        (subject, row), who = self.finding(), self.chance.choice(PEOPLE)
        if not row:
            return
        model, person, path = self.model, self.people[who], f"/{row['queue']}s/{row['finding']}"
        form, texts = person.forms(path)[path], model.texts(subject)
        own = model.standing(subject, texts, who)
        act = self.chance.choice(["decide"] * 3 + ["note", "undo"])
        if act == "note":
            person.press(form, note=f"note {model.clock}")
            if own:
                own[-1].note = f"note {model.clock}"
        elif act == "undo":
            person.press(form, undo="1")
            for each in reversed(own):
                if each.upholds != own[-1].upholds:
                    break
                each.undone = True
        else:
            upholds, values = self.chance.random() < 0.4, dict(form.form_values())
            for _ in range(self.chance.choice([1, 2])):
                person.press(form, verdict="confirmed" if upholds else "dismissed")
            settles = who == "Lead" and "informed" in values
            if not own or own[-1].upholds != upholds or settles > own[-1].settles:
                made = subject, texts, who, upholds, ("now", model.clock), settles
                model.decisions.append(Decision(*made, values.get("note", "")))

    def import_file(self):
        (subject, row), who = self.finding(), self.chance.choice(PEOPLE)
        if not row and len(subject) == 1:
            return
        when = self.chance.choice([None, f"2026-0{self.chance.randint(1, 9)}-01"])
        cells = {"verdict": self.chance.choice(["yes", "no", "no"]), "who": who, "when": when}
        cells |= dict(zip(["id_a", "id_b"], subject, strict=False))
        cells |= {name: row[name] for name in row.keys()[2:]} if row else {}
        pd.DataFrame([cells]).to_csv(file := f"verdicts-{len(self.files)}.csv", index=False)
        date = (when or "now", self.model.clock)
        settles = who == "Lead" and self.chance.random() < 0.5
        new = Decision(
            subject, self.model.texts(subject), who, cells["verdict"] == "yes", date, settles
        )
        self.files.append((file, settles))
        self.give(file, settles)
        if not any(
            (old.subject, old.texts, old.who, old.upholds) == (subject, new.texts, who, new.upholds)
            and when in (None, old.date[0])
            and old.settles >= settles
            for old in self.model.decisions
        ):
            self.model.decisions.append(new)

    def repeat_import(self):
        if self.files:
            self.give(*self.chance.choice(self.files))

    def import_export(self):
        self.workspace.decide(self.workspace.decisions(all_tables=True).tables["verdicts"], "Other")

    def give(self, file, settles):
        self.either(
            ["decisions", "ws", "--verdicts", file, "--who", "Lead", *["--settle"] * settles],
            lambda: self.workspace.decide(file, "Lead", settle=settles),
        )

    def compare(self):
        with Store.open("ws") as store:
            record = decision_tables.tables(store)["decisions"].to_pylist()
        assert [
            (
                row["id_a"],
                row["who"],
                "not" not in row["verdict"],
                row["note"] or "",
                row["status"] == "undone",
            )
            for row in record
        ] == [(d.subject[0], d.who, d.upholds, d.note, d.undone) for d in self.model.decisions]
        rows = self.people["First"].get("/forms").findall(".//tbody/tr")
        shown = {text_of(row[0]).removeprefix("Form "): text_of(row[1]) for row in rows}
        assert shown == {name: self.model.outcome(name) for name in self.model.forms}
        self.outcomes.update(shown.values())


STEPS = {
    Month.sync: 3,
    Month.scan: 2,
    Month.check_forms: 3,
    Month.use_app: 12,
    Month.import_file: 3,
    Month.repeat_import: 1,
    Month.import_export: 1,
}


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.drill) for seed in range(2, 20))]
)
def test_no_decision_is_lost_and_no_faulty_form_passes(cli, tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    month = Month(cli, chance := random.Random(seed))
    for step in chance.choices(list(STEPS), list(STEPS.values()), k=70):
        month.model.clock += 1
        step(month)
        month.compare()
    assert len(month.model.decisions) > 5 and len(month.outcomes) > 1
