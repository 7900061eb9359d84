"""Output that can be trusted."""

import errno
import json
import os
import signal
from pathlib import Path

import pyarrow as pa
import pytest

from ishspark import InputError
from ishspark.engine.shards import Shards
from ishspark.job.job import Job
from ishspark.storage import filesystem, saved_tables
from ishspark.storage.output import read_manifest

SCHEMA = pa.schema({"n": pa.int64()})


def write(out, number, then=lambda job: None, **options):
    with Job("test", str(out), **options) as job:
        job.write_table("numbers", pa.table({"n": [number]}))
        then(job)


def written(out):
    return saved_tables.read(str(out / "numbers.parquet"))["n"].to_pylist()


def failing(error):
    def fail(*_):
        raise error

    return fail


@pytest.fixture
def out(tmp_path):
    write(tmp_path / "out", 1)
    return tmp_path / "out"


def test_an_earlier_result_is_replaced_only_on_request(out):
    with pytest.raises(InputError, match="--overwrite"):
        write(out, 2)
    assert written(out) == [1]
    write(out, 2, overwrite=True)
    assert (written(out), os.listdir(out.parent)) == ([2], ["out"])


@pytest.mark.parametrize("error", [KeyboardInterrupt(), InputError("bad"), OSError("full")])
def test_a_stopped_run_keeps_the_old_result_and_leaves_nothing(out, error):
    with pytest.raises(type(error)):
        write(out, 2, failing(error), overwrite=True)
    assert (written(out), os.listdir(out.parent)) == ([1], ["out"])


USERS_FILES = ["my notes.txt", ".git/HEAD", "numbers.parquet/notes.txt", "numbers.parquet/.keep"]


def add_users_files(out):
    for name in USERS_FILES:
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text(name)
    (out / ".git" / "empty").mkdir()
    (out / "link").symlink_to(out / "nowhere")


def assert_users_files(out):
    assert [(out / name).read_text() for name in USERS_FILES] == USERS_FILES
    assert (out / ".git" / "empty").is_dir() and (out / "link").is_symlink()


@pytest.mark.parametrize("lists_files", [True, False])
def test_overwrite_removes_only_what_the_manifest_lists(tmp_path, lists_files):
    out = tmp_path / "out"
    write(out, 1, lambda job: job.write_table("old", pa.table({"n": [0]})))
    if not lists_files:
        manifest = read_manifest(str(out))
        del manifest["files"], manifest["digests"]
        (out / "manifest.json").write_text(json.dumps(manifest))
    add_users_files(out)
    write(out, 2, overwrite=True)
    assert_users_files(out)
    assert (written(out), list(out.glob("old*")), os.listdir(tmp_path)) == ([2], [], ["out"])


def test_a_kill_while_replacing_loses_no_users_file(out, monkeypatch):
    add_users_files(out)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("ishspark.storage.own_files._merge", failing(KeyboardInterrupt()))
        write(out, 2, overwrite=True)
    write(out, 3, overwrite=True)
    assert_users_files(out)


def test_a_users_file_is_never_replaced(out, tmp_path):
    (out / "new.csv").write_text("mine")
    with pytest.raises(InputError, match=r"would replace new\.csv"):
        write(out, 2, lambda job: job.write_table("new", pa.table({"n": [0]})), overwrite=True)
    with pytest.raises(InputError, match="did not write"):
        write(tmp_path, 2, overwrite=True)
    assert ((out / "new.csv").read_text(), written(out)) == ("mine", [1])


def test_a_private_folder_stays_private_during_and_after_a_run(tmp_path):
    def check_work(_):
        assert (tmp_path / ".out.partial").stat().st_mode & 0o777 == 0o700

    (tmp_path / "out").mkdir(0o700)
    for number in (1, 2):
        write(tmp_path / "out", number, check_work, overwrite=True)
        assert (tmp_path / "out").stat().st_mode & 0o777 == 0o700


def test_a_result_is_its_owners_alone_unless_they_made_its_folder(out, tmp_path):
    assert {place.stat().st_mode & 0o077 for place in (out, out / "numbers.csv")} == {0}
    (team := tmp_path / "team").mkdir()
    team.chmod(0o750)
    write(team, 1, lambda _: (tmp_path / ".team.partial").stat().st_mode & 0o077 and pytest.fail())
    assert (team.stat().st_mode & 0o777, (team / "numbers.csv").stat().st_mode & 0o77) == (
        0o750,
        0o40,
    )


def test_sigterm_cleans_up_as_ctrl_c_does(out):
    with pytest.raises(SystemExit, match="143"):
        write(out, 2, lambda _: signal.raise_signal(signal.SIGTERM), overwrite=True)
    assert (written(out), os.listdir(out.parent)) == ([1], ["out"])
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize("signs", ["digests", "dates", "none"])
def test_overwrite_keeps_a_file_that_a_person_changed(out, signs):
    manifest = read_manifest(str(out))
    if signs != "digests":
        del manifest["digests"]
        (out / "manifest.json").write_text(json.dumps(manifest))
    (out / "numbers.csv").write_text("n,verdict\n1,enemy\n")
    dated = (out / "manifest.json").stat().st_mtime + (60 if signs == "dates" else 0)
    os.utime(out / "numbers.csv", (dated, dated))
    if signs == "none":  # as in a copy of the folder
        os.utime(out / "manifest.json", (dated + 60, dated + 60))
    for number in (2, 3):
        write(out, number, overwrite=True)
        assert len(read_manifest(str(out))["warnings"]) == (number == 2)
    assert [file.read_text() for file in out.glob("edited-*/*")] == ["n,verdict\n1,enemy\n"]


def test_a_file_that_fails_while_it_is_written_keeps_its_content(tmp_path):
    filesystem.write_bytes(file := str(tmp_path / "a"), b"whole")
    with pytest.raises(RuntimeError), filesystem.open_output(file) as sink:
        sink.write(b"ha")
        raise RuntimeError
    assert (os.listdir(tmp_path), filesystem.read_bytes(file)) == (["a"], b"whole")


@pytest.mark.parametrize("scheme", ["file:", "file://", "FILE:", "file://localhost"])
def test_every_spelling_of_a_file_uri_names_the_path(tmp_path, monkeypatch, scheme):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    write(f"{scheme}{tmp_path}/my%20out", 1)
    assert (written(tmp_path / "my out"), os.listdir()) == ([1], [])


def test_an_input_is_never_overwritten_even_through_a_link(out, tmp_path):
    (tmp_path / "link").symlink_to(out)
    inputs = filesystem.list_files(str(tmp_path / "link" / "numbers.csv"))
    with pytest.raises(InputError, match="holds the input"):
        write(out, 2, lambda job: job.reader.depend_on(inputs), overwrite=True)
    assert written(out) == [1]


def test_two_runs_at_one_folder_do_not_mix(tmp_path):
    def second_run(_):
        with pytest.raises(InputError, match="another run"):
            write(tmp_path / "out", 2)

    write(tmp_path / "out", 1, second_run)
    assert written(tmp_path / "out") == [1]


@pytest.mark.parametrize(
    "command",
    [
        "items {}",
        "pairs {}/items.parquet",
        "items {}/pairs.csv",
        "enemies {bank} --space {}",
        "leaks {bank} --sources {bank} --previous {}",
        "audit {bank} --previous {}",
        "score {bank} --model {}",
        "evaluate {}",
    ],
)
def test_a_later_format_is_refused_with_advice(cli, examples, later, tmp_path, command):
    arguments = command.format(later, bank=examples / "bank.csv").split()
    outcome = cli(*arguments, "--out", tmp_path / "out")
    assert outcome.status == 2 and "upgrade" in outcome.stderr, outcome.stderr


@pytest.fixture(scope="module")
def later(cli, examples, tmp_path_factory):
    out = tmp_path_factory.mktemp("later") / "out"
    cli("pairs", examples / "bank.csv", "--out", out)
    manifest = read_manifest(str(out))
    (out / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    return out


@pytest.mark.parametrize(("setting", "tasks_run"), [(1, ["2"]), (5, ["0", "1", "2"])])
def test_a_rerun_skips_finished_tasks_unless_settings_changed(tmp_path, setting, tasks_run):
    marks = tmp_path / "marks"
    marks.mkdir()

    def run(setting, crash):
        def work(task):
            Path(marks, str(task)).touch()
            yield pa.table({"n": [task * setting]})

        with Job("test", str(tmp_path / "out")) as job:
            job.result.settings["setting"] = setting
            job.write_table("numbers", Shards(work, range(3)), SCHEMA)
            if crash:
                os.unlink(saved_tables.part_files(job.writer.table("numbers"))[2])
                raise RuntimeError

    with pytest.raises(RuntimeError):
        run(1, crash=True)
    assert not (tmp_path / "out").exists()
    for mark in marks.iterdir():
        mark.unlink()
    run(setting, crash=False)
    assert written(tmp_path / "out") == [0, setting, 2 * setting]
    assert sorted(os.listdir(marks)) == tasks_run


@pytest.mark.parametrize(
    "error", [InputError("a.csv, row 2: bad"), OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))]
)
def test_a_users_fault_on_an_executor_reaches_the_driver_as_itself(spark, tmp_path, error):
    def fail(_):
        raise error

    with (
        pytest.raises(type(error)) as raised,
        Job("test", str(tmp_path / "out"), master="local[2]") as job,
    ):
        job.engine.map(fail, [0])
    assert str(raised.value) == str(error)
