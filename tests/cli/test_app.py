import os
import subprocess
import sys
from pathlib import Path

import pytest

from ishspark import SpaceSettings
from ishspark.cli.app import COMMANDS
from ishspark.cli.arguments import spell_out
from ishspark.job.config import Config
from ishspark.text.versions import DEFAULT_ENCODER
from tests.support.banks import EXAMPLE_BANK

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("command", [each.__name__ for own in COMMANDS.values() for each in own])
def test_each_command_has_an_example_and_a_spark_submit_entry(cli, command):
    outcome = cli(command, "--help")
    assert outcome.status == 0
    assert f"Example: ishspark {command}" in " ".join(outcome.stdout.split())
    if command != "review":  # a server, not a job
        file = {"select": "select_items"}.get(command, command)
        assert f'main("{command}")' in (ROOT / "jobs" / f"{file}.py").read_text()


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        ("a --against b c --top-k 1", "a --against b --against c --top-k 1"),
        ("a --against=b c", "a --against=b --against c"),
        ("a --encoder --out b", f"a --encoder {DEFAULT_ENCODER} --out b"),
        ("a --encoder", f"a --encoder {DEFAULT_ENCODER}"),
        ("a --encoder my/model", "a --encoder my/model"),
    ],
)
def test_flags_with_several_values_or_none(typed, spelled):
    assert spell_out(typed.split()) == spelled.split()


@pytest.mark.parametrize(
    ("arguments", "config", "cause"),
    [
        (["missing.csv"], "", "missing.csv: no such file"),
        ([EXAMPLE_BANK, "--min-csi", "7"], "", "min_csi"),
        ([EXAMPLE_BANK, "--min-csi", "high"], "", "--min-csi"),
        ([EXAMPLE_BANK, "--space", "nowhere"], "", "holds no space"),
        ([EXAMPLE_BANK, "--column", "stem"], "", "NAME=HEADER"),
        ([EXAMPLE_BANK, "--column", "stem=Frage"], "", "Frage"),
        ([EXAMPLE_BANK], "windw = 3", "did you mean window?"),
        ([EXAMPLE_BANK], "min_csi = 0.5", "belongs under [pairs]"),
        ([EXAMPLE_BANK], "[pears]", "[pears] is unknown"),
        ([EXAMPLE_BANK], "window = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_before_spark_starts(
    cli, tmp_path, monkeypatch, arguments, config, cause
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("ishspark.job.job.LocalEngine")
    Path("my.toml").write_text(config)
    outcome = cli("pairs", *arguments, "--config", "my.toml")
    assert outcome.status == 2
    assert cause in outcome.stderr
    assert os.listdir() == ["my.toml"]


def test_flags_beat_the_config_file(cli, tmp_path):
    (config := tmp_path / "my.toml").write_text("[pairs]\nmin_csi = 0.2\nmin_ish = 0.3")
    flags = ["--config", config, "--min-csi", 0.9, "--out", tmp_path / "out"]
    assert "ISH >= 0.3 and CSI >= 0.9" in cli("pairs", EXAMPLE_BANK, *flags).stdout


def test_the_papers_settings_are_the_defaults():
    paper = Config.load(str(ROOT / "conf" / "paper.toml"), SpaceSettings, {}).space
    assert SpaceSettings(**paper).model_dump() == SpaceSettings().model_dump()


def test_without_java_the_message_says_what_to_install(tmp_path):
    command = [sys.executable, "-m", "ishspark", "pairs", EXAMPLE_BANK, "--out", tmp_path / "out"]
    ended = subprocess.run(
        [*command, "--master", "local"], env={"PATH": ""}, capture_output=True, text=True
    )
    assert ended.returncode == 2
    assert "Install Java 17" in ended.stderr
    assert "Traceback" not in ended.stderr
