"""Two months of `run`, as the manual's first guide has them."""

import re
import shutil
import tomllib

import pytest

from ishspark.cli.common import JOB_SETTINGS
from ishspark.job.config import Config
from ishspark.similarity.space.settings import SpaceSettings
from tests.support.reports import Visitor, faults_of, manifest_of, rows_of
from tests.support.review import Person


@pytest.fixture
def project(cli, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(examples / "collected", tmp_path / "my bank" / "collected")
    for name in ("bank.csv", "forms.csv"):
        shutil.copy(examples / name, tmp_path / "my bank")
    paths = {"--bank": "bank.csv", "--sources": "collected", "--forms": "forms.csv"}
    flags = [word for flag, path in paths.items() for word in (flag, f"my bank/{path}")]
    assert cli("run", "my bank/project.toml", "--init", *flags).status == 0
    return tmp_path / "my bank" / "project.toml"


def months(project):
    return sorted(each for each in (project.parent / "results").iterdir() if each.is_dir())


def lines(month, part):
    return [
        line["text"] if part == "tasks" else line for line in manifest_of(month)["counts"][part]
    ]


def test_two_months(cli, project, examples, browser):
    home = project.parent
    outcome = cli("run", project)
    (first,) = months(project)
    assert (outcome.status, outcome.stdout.split("Open ")[-1]) == (
        3,
        f"{home}/results/index.html\n",
    )
    leaked, pairs = len(rows_of(first / "leaks", "retire")), rows_of(first / "enemies", "enemies")
    tasks = lines(first, "tasks")
    assert tasks[1].startswith(f"Retire {leaked} leaked items") and "Repair 2 forms (A, B)" in tasks
    assert f"Review {len(pairs)} pairs of possible enemies" in tasks

    lead = Person.lead_of(home / "workspace")
    for queue in ("/pairs", "/leaks", "/leads"):
        while forms := lead.forms(queue):
            for form in forms.values():
                lead.press(form, verdict="dismissed")
    news = lines(first, "news")
    assert cli("run", project).status == 0
    assert (months(project), lines(first, "tasks")) == ([first], ["Sign off 2 forms (A, B)"])
    assert lines(first, "news")[0] == news[0] == "62 items added"

    kept = (first / "manifest.json").read_bytes()
    shutil.copy(examples / "bank_next_month.csv", home / "bank.csv")
    stem = next(row["stem"] for row in rows_of(first / "enemies", "items") if row["id"] == "GEO-07")
    (home / "collected" / "new-post.txt").write_text(f"Seen today: {stem}")
    assert cli("run", project).status == 3
    _, second = months(project)
    news, changes = lines(second, "news"), rows_of(second / "sync", "changes")
    added = [row["id"] for row in changes if row["change"] == "added"]
    assert news[0].startswith(f"{len(added)} items added: {min(added)}")
    assert any(re.match(r"\d+ items? found leaked: .*GEO-07", line) for line in news)
    assert cli("run", project).status == 3
    assert (months(project), lines(second, "news")) == ([first, second], news)
    assert (first / "manifest.json").read_bytes() == kept

    with browser.new_context() as context:
        page = Visitor(context).open(home / "results", "index.html")
        assert f"New since {first.name}" in page.inner_text("main") and stem not in page.content()
        assert faults_of(page) == []
        for name in ("Changes", "Enemies", "Leaks", "Forms"):
            page.get_by_role("link", name=name, exact=True).click()
            page.get_by_role("link", name="What is new and what to do").click()
            assert page.url == (second / "index.html").as_uri()
        page.get_by_role("link", name=first.name, exact=True).click()
        assert page.inner_text("h1") == "Nobody has to act"

    (home / "bank.csv").write_text("id,stem\n1,What is left?\n")
    outcome = cli("run", project)
    assert (outcome.status, "--allow-retirements" in outcome.stderr) == (2, True)
    assert months(project) == [first, second]


def test_a_bank_alone_will_do_and_is_told_that_leaks_were_not_sought(cli, tmp_path):
    (tmp_path / "collected").mkdir()
    (tmp_path / "bank.csv").write_text(
        "Code,Frage\n1,Wie hoch ist der Berg?\n2,Wer schrieb Faust?\n"
    )
    (project := tmp_path / "project.toml").write_text(
        'language = "de"\n[run]\nbank = "bank.csv"\nsources = "collected"\n'
        'columns = { id = "Code", stem = "Frage" }\n'
    )
    outcome = cli("run", project)
    assert (outcome.status, "Leaks were not looked for" in outcome.stdout) == (0, True)
    assert manifest_of(months(project)[0] / "enemies")["language"] == "de"


def test_old_pairs_can_wait_and_a_file_that_someone_edited_is_kept(cli, examples, tmp_path):
    bank, project = shutil.copy(examples / "bank.csv", tmp_path), tmp_path / "project.toml"
    cli("run", project, "--init", "--bank", bank)
    assert cli("run", project).status == 3
    listed = months(project)[0] / "enemies" / "enemies.csv"
    listed.write_bytes(typed := listed.read_bytes() + b"my own line")
    assert cli("run", project).status == 3
    assert typed in [file.read_bytes() for file in tmp_path.rglob("enemies*.csv")]
    with open(bank, "a", encoding="utf-8") as file:
        file.write("NEW-99,art,Who painted the Night Watch?,Rembrandt,Vermeer,Hals,Steen,A\n")
    outcome = cli("run", project)
    assert (outcome.status, "left from earlier months" in outcome.stdout) == (0, True)


def test_every_line_that_init_offers_is_a_setting(cli, project):
    text = re.sub(r"(?m)^# (\w+ = )", r"\1", project.read_text("utf-8"))
    project.write_text(text)
    assert Config.load(str(project), SpaceSettings, JOB_SETTINGS).space == {"language": "fr"}
    assert tomllib.loads(text)["run"]["bank"] == "bank.csv"
    assert cli("run", project, "--init").status == 2
    assert project.read_text("utf-8") == text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("bank =", "bnak =", "did you mean bank?"),
        ("bank =", "# bank =", "name the export"),
        ('"forms.csv"', '"form.csv"', "form.csv: no such file"),
        ('"collected"', '"colected"', "colected: no such file"),
        ('results = "results"', 'results = "workspace/results"', "apart from the workspace"),
    ],
)
def test_a_slip_in_the_file_is_named_before_anything_is_changed(cli, project, old, new, cause):
    project.write_text(project.read_text("utf-8").replace(old, new))
    outcome = cli("run", project)
    assert (outcome.status, cause in outcome.stderr) == (2, True), outcome.stderr
    assert not (project.parent / "workspace").exists()
