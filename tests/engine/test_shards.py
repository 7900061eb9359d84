import os
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from ishspark.engine import local
from ishspark.engine.choice import engine_of
from ishspark.engine.grouping import by_key
from ishspark.engine.scratch import Scratch, discard
from ishspark.engine.shards import Shards, gathered, regroup, repeated, runs, save
from ishspark.errors import InputError
from ishspark.storage import saved_tables


@pytest.fixture
def engine(tmp_path):
    engine = local.LocalEngine(2)
    engine.scratch = Scratch(str(tmp_path))
    return engine


def of_ids(*shards):
    return Shards(lambda ids: [pa.table({"id": pa.array(ids, pa.string())})], shards)


def test_repeats_are_found_across_shards(engine):
    assert repeated(engine, of_ids(["a", "b"], [], ["c"]), "id") is None
    found = repeated(engine, of_ids(["a", "b"], [], ["c", "a"]), "id")
    assert found["id"].to_pylist() == ["a", "a"]


def test_a_run_fits_its_room_unless_one_piece_does_not():
    assert runs(zip("abcde", [2, 2, 9, 1, 3], strict=True), 4) == [["a", "b"], ["c"], ["d", "e"]]


def test_gathering_loses_no_row():
    tables = [pa.table({"n": range(size)}) for size in (1, 2, 5, 1)]
    assert list(map(len, gathered(tables, 3))) == [3, 5, 1]


@pytest.mark.parametrize("kind", ["local", "spark", "connect"])
def test_a_shuffle_keeps_the_order_of_buckets_and_of_their_rows(engine, request, kind, tmp_path):
    if kind != "local":
        engine = engine_of(request.getfixturevalue(kind))
        engine.scratch = Scratch(str(tmp_path))
    shards = Shards(lambda n: [pa.table({"n": [n, n + 1]}), pa.table({"n": [n + 2]})], [0, 3, 6])
    buckets = regroup(engine, shards, lambda rows: rows["n"].to_numpy() % 2 * 7, "")
    for _ in range(2):  # within Spark's shuffle, and then from files
        found = [rows["n"].to_pylist() for rows in buckets.collect(engine, "")]
        assert found == [[0, 2, 4, 6, 8], [1, 3, 5, 7]]
    words = shards.map(
        lambda rows: rows.append_column("word", [["ba"[n % 2] for n in rows["n"].to_pylist()]])
    )
    firsts = by_key(engine, words, "word", "").map(lambda rows: rows[:1])
    save(engine, firsts, pa.schema({"word": "string", "n": "int64"}), str(tmp_path / "t"), "")
    assert saved_tables.read(str(tmp_path / "t")).to_pydict() == {"word": ["a", "b"], "n": [1, 0]}


def test_long_stages_share_one_other_process_and_keep_their_order(engine, monkeypatch, tmp_path):
    def work(done, task):
        if os.getpid() != parent:
            done.touch()
        while not done.exists():
            time.sleep(0.01)
        return task, os.getpid()

    monkeypatch.setattr(local, "ALONE_SECONDS", 0)
    parent = os.getpid()
    found = [each for n in "ab" for each in engine.map(partial(work, tmp_path / n), range(3))]
    engine.kill_workers()
    tasks, processes = zip(*found, strict=True)
    assert (tasks, len(set(processes))) == ((0, 1, 2) * 2, 2)


def test_a_stage_waits_for_no_process_that_is_still_starting(engine, tmp_path):
    engine.submit(time.sleep, 600)
    try:
        assert set(engine.map(lambda _: time.sleep(0.02) or os.getpid(), range(9))) == {os.getpid()}
    finally:
        engine.kill_workers()
    assert os.listdir(tmp_path) == []


def test_a_stage_after_a_workers_death_gets_a_new_one(engine):
    assert engine.submit(os._exit, 1).exception()
    with pytest.raises(BrokenExecutor):
        engine.map(time.sleep, [0.02] * 50)
    assert engine.submit(int).result() == 0
    engine.kill_workers()


def test_a_program_ends_though_its_workers_are_busy():
    program = "import time, ishspark.engine.local as l; l.LocalEngine(2).submit(time.sleep, 600)"
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_scratch_file_that_someone_changed_is_never_loaded(engine):
    [stash] = engine.scratch.put(["secret"])
    with open(stash.file, "r+b") as file:
        file.write(b"x")
    with pytest.raises(InputError, match="was changed"):
        stash.load()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("system", "is_mapped"), [("posix", True), ("nt", False)])
def test_on_windows_a_file_is_never_mapped_so_it_can_be_deleted(
    engine, monkeypatch, system, is_mapped
):
    [stash] = engine.scratch.put([np.arange(9)])
    with monkeypatch.context() as patch:
        patch.setattr(os, "name", system)
        numbers = stash.load()
    assert (stash.file in Path("/proc/self/maps").read_text()) == is_mapped
    discard([stash])
    assert numbers.sum() == 36


def test_a_total_of_many_cores_is_added_up_in_rounds(engine):
    engine.cores = 20
    numbers = Shards(lambda task: [task, 1], range(50))
    assert numbers.total(engine, "", threads=True) == sum(range(50)) + 50
