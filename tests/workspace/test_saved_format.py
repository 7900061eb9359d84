"""Workspaces of format version 1 open whole in every later release. Never save them anew.

`format_1` holds the demo's month, with a dismissed leak and an accepted substitute.
`format_1_panel` was written by 46da415. Its panel made notes, disputes, a settlement and an undo,
and put an item back; `expected.json` has what that release then showed.
"""

import json
import shutil
from pathlib import Path

import pytest

import ishspark
from ishspark.review.server import create_app
from ishspark.review.site import Site
from ishspark.workspace import form_files, swaps
from ishspark.workspace.store import Store
from tests.support.review import Person

pytestmark = pytest.mark.filterwarnings("ignore:Failed", "ignore:the decisions on 1 finding")


@pytest.fixture
def saved(tmp_path):
    archive = Path(__file__).with_name("format_1.tar.xz")
    shutil.unpack_archive(archive, tmp_path, filter="data")
    return ishspark.Workspace(tmp_path / "workspace")


def decisions_of(workspace):
    return workspace.decisions()[["id_a", "verdict", "who", "status"]].values.tolist()


DECISIONS = [
    ["BIO-01", "enemy", "Demo", "applied"],
    ["PHY-09", "enemy", "Demo", "changed"],
    ["MAT-01", "not_enemy", "Demo", "applied"],
    ["BIO-03", "not_leak", "Security", "applied"],
]


def test_its_items_findings_decisions_and_forms_are_there(saved):
    assert len(saved.items()) == len(ishspark.read_items(saved.folder)) == 67
    assert decisions_of(saved) == DECISIONS
    pairs = saved.enemies()
    assert (len(pairs), pairs.new.sum()) == (15, 5)
    assert saved.history("PHY-10").event.tolist() == ["added", "pair", "decided", "edited"]
    with Store.open(saved.folder) as store:
        assert store.value("SELECT count(*) FROM findings WHERE queue = 'leak'") == 10
    repaired = saved.forms().repaired_forms
    assert len(repaired) == 22 and "GEO-06" not in set(repaired.id)


def test_it_takes_the_next_month(saved, examples):
    changes = saved.sync(examples / "bank.csv").change.value_counts().to_dict()
    assert changes == {"retired": 6, "edited": 1, "renamed": 1, "restored": 1}
    assert [status for *_, status in decisions_of(saved)] == ["applied"] * len(DECISIONS)
    leaks = saved.leaks()
    assert len(leaks.query("not new")) > 5 and DECISIONS[-1][0] not in set(leaks.id)


def test_a_panels_work_stands_as_it_did(tmp_path):
    shutil.unpack_archive(
        Path(__file__).with_name("format_1_panel.tar.xz"), tmp_path, filter="data"
    )
    workspace = ishspark.Workspace(tmp_path / "workspace")
    expected = json.loads((tmp_path / "expected.json").read_text())
    made = workspace.decisions()
    assert made.drop(columns="settlement").to_dict("records") == expected["decisions"]
    assert made.query("settlement == 'yes'").who.tolist() == ["Lead"]
    listed = workspace.enemies()[["id_a", "id_b", "score", "new", "decision"]]
    assert listed.values.tolist() == expected["enemies"]
    with Store.open(workspace.folder) as store:
        states = store.execute("SELECT finding, state, live FROM findings")
        assert list(map(list, states)) == expected["states"]
        assert form_files.repaired(store).to_pydict() == expected["forms"]
        assert [each.who for form in (1, 2) for each in swaps.standing(store, form)] == [
            "First reviewer"
        ]
        noted = store.value("SELECT finding FROM decisions WHERE note = 'One fact'")
    app = create_app(Site.open(str(workspace.folder)), "http://localhost")
    reviewer, path = Person(app, expected["links"]["First reviewer"]), f"/pairs/{noted}"
    reviewer.press(reviewer.forms(path)[path], undo="1")
    assert workspace.decisions().status[3:5].tolist() == ["undone"] * 2
