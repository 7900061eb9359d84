"""A lease on storage that behaves as HDFS does."""

import os
import time

import pytest

from ishspark.storage import filesystem, locks


@pytest.fixture(autouse=True)
def rewritten(monkeypatch):
    """A file that is rewritten is first absent and then empty. Gives the names of such files."""
    names = []

    def write_bytes(uri, content):
        filesystem.delete(uri)
        time.sleep(0.003)
        with open(uri, "wb") as file:
            time.sleep(0.003)
            file.write(content)
        names.append(uri)

    monkeypatch.setattr(filesystem, "write_bytes", write_bytes)
    for name, seconds in {"RENEW": 0.01, "SETTLE": 0.02}.items():
        monkeypatch.setattr(locks, f"{name}_SECONDS", seconds)
    return names


def test_a_run_keeps_its_lease_through_every_renewal(tmp_path, rewritten):
    first, second = (locks.Lease(str(tmp_path / "lock")) for _ in range(2))
    assert first.acquire()
    while len(rewritten) < 6:
        assert first.is_held()
    assert not second.acquire() and first.is_held()
    first.release()
    assert os.listdir(tmp_path) == []


def test_a_dead_runs_lease_lapses(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "EXPIRY_SECONDS", 0.05)
    for name in ("lock", "lock.pulse"):
        (tmp_path / name).write_text("a dead run's")
    lease = locks.Lease(str(tmp_path / "lock"))
    assert lease.acquire()
    lease.release()
    assert os.listdir(tmp_path) == []
