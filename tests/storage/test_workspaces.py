def test_an_old_sqlite_is_named_with_its_remedy(cli, examples, tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    folders = "--workspace", tmp_path / "workspace", "--out", tmp_path / "out"
    outcome = cli("sync", examples / "bank.csv", *folders)
    assert (outcome.status, "needs SQLite 3.35" in outcome.stderr) == (2, True)
