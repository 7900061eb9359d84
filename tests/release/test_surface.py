"""A program written against the release keeps working. Later releases may add, never take."""

import json
from pathlib import Path

import pytest

import ishspark
from ishspark.api.calls import Reading
from tests.release.surface import arguments, documented

HERE = Path(__file__).parent
RELEASE = json.loads((HERE / "surface.json").read_text())
NEW_DEFAULTS = {("score_responses", "min_confidence"): {"default": "None"}}
"""Each has its upgrade step in the changelog."""


def assert_takes_the_same_calls(function, released):
    today = arguments(function)
    by_place = [each for each in released if "POSITIONAL" in each["kind"]]
    assert today[: len(by_place)] == by_place
    reading = Reading.__annotations__ if today and today[-1]["name"] == "reading" else ()
    assert [each for each in released if each not in today and each["name"] not in reading] == []
    added = [each for each in today if each not in released]
    assert all("default" in each or each["kind"].startswith("VAR_") for each in added)


@pytest.mark.parametrize("name", RELEASE["arguments"])
def test_a_function_takes_the_same_calls(name):
    released = [
        each | NEW_DEFAULTS.get((name, each["name"]), {}) for each in RELEASE["arguments"][name]
    ]
    assert_takes_the_same_calls(documented()[name], released)


def test_every_public_name_stays():
    assert set(RELEASE["names"]) <= set(ishspark.__all__)


def test_space_settings_keep_their_defaults_and_errors():
    assert RELEASE["space_settings"].items() <= ishspark.SpaceSettings().model_dump().items()
    assert issubclass(ishspark.InputError, ValueError)
    with pytest.raises(ishspark.InputError):
        ishspark.SpaceSettings(window=0)


@pytest.mark.parametrize("command", RELEASE["flags"])
def test_a_command_keeps_its_flags(cli, command):
    flags = RELEASE["flags"][command]
    given = [f"{flag}=1" if takes_value else flag for flag, takes_value in flags.items()]
    outcome = cli(command, *given, "--help")
    assert outcome.status == 0, outcome.stderr


def test_asking_for_help_does_not_hide_an_unknown_flag(cli):
    assert cli("pairs", "--no-such-flag=1", "--help").status == 2


def test_the_version_flag(cli):
    assert cli("--version").stdout == f"ishspark {ishspark.__version__}\n"


def test_every_config_key_is_accepted(cli, examples, tmp_path):
    bank, config = examples / "new_items.csv", HERE / "every_key.toml"
    outcome = cli("items", bank, "--config", config, "--out", tmp_path / "items")
    assert outcome.status == 0, outcome.stderr
