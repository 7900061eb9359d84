import shlex
import shutil
import tarfile
from contextlib import chdir
from functools import cache
from pathlib import Path

import pytest

from tests.release.steps import COMMANDS_OF, STATUS


@pytest.fixture(scope="session", params=COMMANDS_OF)
def commit(request):
    return request.param


@pytest.fixture(scope="session")
def stored(commit, tmp_path_factory):
    """The examples of a release, and what it wrote from them."""
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(Path(__file__).with_name(f"{commit}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def repeat(cli, commit, stored, tmp_path_factory):
    """Run a recorded command with today's code, on the release's spaces, models and folders.

    It replaces a copy of the release's result, as a monthly script with `--overwrite` does.
    """

    @cache
    def run(name):
        out = shutil.copytree(stored / name, tmp_path_factory.mktemp("today") / name)
        with chdir(stored):
            outcome = cli(*shlex.split(COMMANDS_OF[commit][name]), "--out", out, "--overwrite")
        assert outcome.status == STATUS.get(name, 0), outcome.stderr
        return out

    return run
