import shlex
import shutil

from ishspark.cli import demo_steps
from tests.support.review import Person


def test_the_demos_workspace_has_work_in_every_queue(demo, tmp_path):
    lead = Person.lead_of(shutil.copytree(demo / "workspace", tmp_path / "workspace"))
    assert all(lead.forms(queue) for queue in ("/pairs", "/leaks", "/leads"))
    assert "fail" in lead.text("/forms")


def test_the_demo_ends_with_the_command_and_keeps_a_used_workspace(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(demo_steps, "STEPS", [])
    monkeypatch.setattr(demo_steps, "MONTH", demo_steps.MONTH[:1])
    out = tmp_path / "my demo"
    last = cli("demo", "--out", out).stdout.splitlines()[-1]
    assert shlex.split(last)[-3:] == ["ishspark", "review", str(out / "workspace")]
    assert cli("demo", "--out", out, "--overwrite").status == 0
    assert not list(out.glob("workspace-*"))
    Person.lead_of(out / "workspace").invite("One")
    assert cli("demo", "--out", out, "--overwrite").status == 0
    assert "One" not in Person.lead_of(out / "workspace").text("/panel")
    [kept] = out.glob("workspace-*")
    assert "One" in Person.lead_of(kept).text("/panel")
