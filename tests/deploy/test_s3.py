"""Against SeaweedFS, an S3-compatible server, on loopback. Its program `weed` must be on PATH."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import time

import pytest
from pyarrow import fs

from ishspark.cli.demo_steps import STEPS
from tests.support.cluster import assert_same_tables, finish, s3_settings, start, weed_command

pytestmark = [
    pytest.mark.drill,
    pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS (conda-forge: seaweedfs)"),
]


def free_ports(count):
    servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in servers]
    for server in servers:
        server.close()
    return ports


@pytest.fixture
def s3(tmp_path, monkeypatch):
    names = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    for name, value in s3_settings(endpoint).items():
        monkeypatch.setenv(name, value)
    command = weed_command("127.0.0.1", tmp_path)
    command += [f"-{name}={port}" for name, port in ports.items()]
    with (tmp_path / "weed.log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
    try:
        store = fs.S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True)
        for _ in range(120):
            assert server.poll() is None, (tmp_path / "weed.log").read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", ports["s3.port"])) == 0:
                    break
            time.sleep(0.5)
        store.create_dir("exams")
        yield store
    finally:
        os.killpg(server.pid, signal.SIGKILL)


def test_every_job_reads_and_writes_s3(s3, cli, examples, tmp_path):
    for file in examples.rglob("*.*"):
        with s3.open_output_stream(f"exams/examples/{file.relative_to(examples)}") as copy:
            copy.write(file.read_bytes())
    commands, places = [], {"examples"}
    for step in STEPS:
        job, *rest = shlex.split(step.command)
        rest = [f"s3://exams/{each}" if each.split("/")[0] in places else each for each in rest]
        commands.append(([job, *rest, "--out", f"s3://exams/{step.name}"], step.status))
        places.add(step.name)
    commands.append(([*commands[0][0], "--overwrite"], 0))
    # A process of its own, so that its JVM and workers see the endpoint.
    program = "from ishspark.cli.app import run\n"
    program += f"for command, status in {commands!r}: assert run(command) == status, command"
    finish(start(["python", "-c", program], tmp_path))
    for info in s3.get_file_info(fs.FileSelector("exams", recursive=True)):
        assert not (info.is_file and "/." in info.path)
        if info.is_file:
            (tmp_path / info.path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / info.path).write_bytes(s3.open_input_stream(info.path).read())
    assert cli("demo", "--out", tmp_path / "local").status == 0
    for step in STEPS:  # the demo's other steps need a workspace, which lives on a local disk
        if any((tmp_path / "local" / step.name).glob("*.parquet")):
            ends = (tmp_path / top / step.name for top in ("exams", "local"))
            assert_same_tables(*ends, "s3://exams/")
