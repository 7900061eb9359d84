"""Write `surface.json` and a release's archive with the released code. Tests never rewrite them.

git worktree add ../release 46da415
PYTHONPATH=../release python tests/release/record.py 46da415
"""

import json
import shlex
import shutil
import sys
import tarfile
import tempfile
import tomllib
from contextlib import chdir
from pathlib import Path

import typer
from steps import CALLS, COMMANDS_OF, INPUTS, STATUS
from surface import arguments, documented

import ishspark
from ishspark.cli import app, common

HERE = Path(__file__).resolve().parent


def flags():
    """For each command, whether each of its flags takes a value."""
    return {
        name: {flag: not each.is_flag for each in _options(command) for flag in each.opts}
        for name, command in typer.main.get_command(app._app()).commands.items()
    }


def _options(command):
    return [each for each in command.params if each.param_type_name == "option"]


def check_every_key():
    config = tomllib.loads((HERE / "every_key.toml").read_text())
    for job, kind in common._JOB_SETTINGS.items():
        if missing := set(kind.model_fields) - {
            *config.pop(job, ()),
            "nearest",
        }:  # not beside top_k
            raise SystemExit(f"every_key.toml lacks {missing} under [{job}]")
    if missing := set(ishspark.SpaceSettings.model_fields) - set(config):
        raise SystemExit(f"every_key.toml lacks {missing}")


def store(folder, commands):
    code = shutil.ignore_patterns("*.py", "__pycache__")
    shutil.copytree(Path(ishspark.__file__).with_name("examples"), "examples", ignore=code)
    for name, text in INPUTS.items():
        Path("examples", name).write_text(text)
    for name, command in commands.items():
        if app.run([*shlex.split(command), "--out", name]) != STATUS.get(name, 0):
            raise SystemExit(f"{name} failed")
    Path("calls").mkdir()
    for name, call in CALLS.items():
        call().to_parquet(f"calls/{name}.parquet")
    for file in folder.rglob("*"):
        if file.suffix in (".json", ".html", ".csv"):  # they name their inputs by full path
            file.write_bytes(file.read_bytes().replace(f"{folder}/".encode(), b""))


def _without_owner(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main(commit):
    surface = {
        "flags": flags(),
        "names": ishspark.__all__,
        "arguments": {name: arguments(each) for name, each in documented().items()},
        "space_settings": ishspark.SpaceSettings().model_dump(),
    }
    check_every_key()
    (HERE / "surface.json").write_text(json.dumps(surface, indent=1) + "\n")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        store(Path(folder).resolve(), COMMANDS_OF[commit])
        with tarfile.open(HERE / f"{commit}.tar.xz", "w:xz") as archive:
            for entry in sorted(Path().glob("[!.]*")):
                archive.add(entry, filter=_without_owner)


if __name__ == "__main__":
    main(sys.argv[1])
