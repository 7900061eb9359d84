import os
import shutil
import subprocess
import sys

import pytest

from tests.support.cluster import ROOT


@pytest.mark.drill
@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="needs root, to mount")
@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
def test_the_demo_runs_on_the_lowest_versions_installed_read_only(tmp_path):
    fixed, own = tmp_path / "read-only", tmp_path / "temporary"
    for folder in (fixed / "home", own):
        folder.mkdir(parents=True)
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, fixed / "venv"], check=True)
    install = ["uv", "pip", "install", "-q", "--python", fixed / "venv"]
    subprocess.run([*install, "--resolution", "lowest-direct", ROOT], check=True)
    script = 'mount --bind -o ro "$0" "$0" && "$0"/venv/bin/ishspark demo --out demo'
    environment = {"PATH": os.environ["PATH"], "HOME": str(fixed / "home"), "TMPDIR": str(own)}
    command = ["unshare", "--mount", "sh", "-c", script, fixed]
    subprocess.run(command, check=True, cwd=tmp_path, env=environment)
    assert (tmp_path / "demo" / "index.html").exists()
    assert list(own.glob("ishspark-kernels-*/*/*.nbi"))
