import json
import shutil
import sqlite3
from pathlib import Path

import pandas as pd
import pytest
import tomli_w

import ishspark
from ishspark.storage import workspaces
from ishspark.workspace.lookup import Lookup
from ishspark.workspace.store import Store
from tests.support.workspace import edited, pairs_of, saved

STILL = "[sync]\nrefresh_after = 1\n"


def sync(cli, bank, *flags):
    """Without a refresh, however much changes."""
    Path("still.toml").write_text(STILL)
    outcome = cli("sync", saved(bank), "--workspace", "ws", "--config", "still.toml", *flags)
    assert outcome.status == 0, outcome.stderr
    return json.loads(Path("ishspark-sync/manifest.json").read_text())["counts"]


def files_of(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def test_a_month_compares_only_what_changed_and_marks_its_pairs(cli, workspace, bank, new_items):
    before = workspace.enemies()
    assert pairs_of(before) == pairs_of(ishspark.find_enemies(bank)) and before.new.all()
    month = pd.concat([bank[bank.id != "BIO-06"], new_items]).replace({"id": {"MED-05": "ZZZ"}})
    counts = sync(cli, month)
    expected = {"added": 6, "retired": 1, "renamed": 1, "compared": 7, "refreshed": False}
    assert counts | expected == counts

    after = workspace.enemies()
    of_added = after.id_a.str.startswith("NEW") | after.id_b.str.startswith("NEW")
    assert after.new.tolist() == of_added.tolist() and {"NEW-05", "PHY-02"} in pairs_of(after)
    stayed = before[(before.id_a != "BIO-06") & (before.id_b != "BIO-06")].replace("MED-05", "ZZZ")
    assert pairs_of(after[~after.new]) == pairs_of(stayed)
    assert sorted(after.score[~after.new]) == sorted(stayed.score)
    assert workspace.history("MED-05").event.tolist() == ["added", "pair", "renamed"]

    sync(cli, month, "--refresh")
    fresh = ishspark.find_enemies(month)
    assert workspace.enemies()[fresh.columns].equals(fresh)


def test_an_edit_ends_a_pair_and_the_old_text_brings_it_back_as_old(cli, workspace, bank):
    pair = {"BIO-01", "BIO-06"}
    assert sync(cli, edited(bank, "BIO-06", "Who wrote Emma?").drop(columns="key"))["edited"] > 1
    sync(cli, edited(bank, "BIO-06", "Which of these has no membrane at all?"))
    sync(cli, bank)
    sync(cli, bank[bank.id != "BIO-01"])
    assert pair not in pairs_of(workspace.enemies())
    assert sync(cli, bank)["restored"] == 1
    listed = workspace.enemies()
    assert pair in pairs_of(listed[~listed.new])


def test_all_items_are_compared_anew_once_enough_has_changed(cli, workspace, bank, new_items):
    said = [
        cli("sync", saved(each), "--workspace", "ws").stdout
        for each in (bank[1:], pd.concat([bank[10:], new_items]))
    ]
    assert "Refreshed" not in said[0]
    assert "all items were compared, as 25.8% of the bank has changed" in said[1]


@pytest.mark.parametrize("settings", [{}, {"exhaustive_up_to": 0, "max_candidates": 30}])
def test_after_months_of_changes_the_list_is_that_of_a_fresh_scan(data, tmp_path, cli, settings):
    items = ishspark.read_items(data / "banks" / "radio_technician.jsonl")
    stems = [f"A tank holds {n} litres. How long does it take to drain?" for n in range(50)]
    passage = " ".join(f"Station {n} of the net was heard on the {n}0 meter band." for n in "123")
    stems += [f"{passage} {question}" for question in ("Who was first?", "Why was that?")]
    made = pd.DataFrame({"id": [f"made-{n}" for n in range(52)], "stem": stems})
    config = tmp_path / "settings.toml"
    config.write_text(tomli_w.dumps({"enemies": settings, "sync": {"refresh_after": 9}}))
    for month in range(4):
        bank = pd.concat(
            [items[10 * month :: 3][: 400 + 30 * month], made[2 * month : 19 + 11 * month]]
        )
        flags = "--config", config, "--allow-retirements", "--out", tmp_path / "sync", "--overwrite"
        export = saved(bank, tmp_path / "export.parquet")
        assert cli("sync", export, "--workspace", tmp_path / "ws", *flags).status == 0
    assert cli("enemies", export, "--config", config, "--out", tmp_path / "fresh").status == 0
    columns = ["id_a", "id_b", "score", "kind", "reason"]
    fresh = pd.read_parquet(tmp_path / "fresh" / "enemies.parquet")[columns]
    listed = ishspark.Workspace(tmp_path / "ws").enemies()[columns]
    assert len(fresh) > 100
    assert sorted(listed.to_numpy().tolist()) == sorted(fresh.to_numpy().tolist())


def test_the_search_keeps_its_settings_and_follows_a_change_of_group(cli, workspace, bank):
    assert sync(cli, bank, "--within", "topic", "--min-score", "0.9")["refreshed"]
    assert {"BIO-01", "BIO-06"} in pairs_of(workspace.enemies())
    bank.loc[bank.id == "BIO-06", "topic"] = "cells"
    assert sync(cli, bank)["compared"] == 1
    listed = workspace.enemies()
    assert {"BIO-01", "BIO-06"} not in pairs_of(listed) and listed.score.min() >= 0.9


def test_a_dry_run_and_a_wrong_file_change_nothing(cli, workspace, bank):
    before = files_of("ws")
    outcome = cli("sync", saved(bank[:9]), "--workspace", "ws", "--dry-run")
    assert outcome.status == 0 and "53 retired" in outcome.stdout
    assert cli("sync", "export.parquet", "--workspace", "none", "--dry-run").status == 0
    assert not Path("none").exists()
    other = bank.assign(stem=[f"What is {n} + 1?" for n in range(62)], options=None, key=None)
    for wrong, cause in [(bank[:9], "retire 53 of"), (other, "quite another text in 62")]:
        outcome = cli("sync", saved(wrong), "--workspace", "ws")
        assert outcome.status == 2 and cause in outcome.stderr
    assert files_of("ws") == before
    assert sync(cli, bank[:9], "--allow-retirements")["retired"] == 53


@pytest.mark.parametrize("slip", [{"key": "Z"}, {"stem": None}, {"id": None, "stem": None}])
def test_an_item_whose_row_cannot_be_used_keeps_its_last_version(cli, workspace, bank, slip):
    broken = bank.copy()
    broken.loc[broken.id == "GEO-04", list(slip)] = list(slip.values())
    outcome = cli("sync", saved(broken), "--workspace", "ws")
    assert "keep their last version (GEO-04)" in outcome.stderr
    assert workspace.history("GEO-04").event.tolist() == ["added"] and len(workspace.items()) == 62
    form = pd.DataFrame({"form": ["A", "B"], "id": ["GEO-04", "GEO-03"]})
    Path("forms.csv").write_text(form.to_csv(index=False))
    assert "not checked (A)" in cli("forms", "ws", "--forms", "forms.csv").stderr
    workspace.sync(bank)
    assert workspace.forms().passes


def test_a_rejected_row_does_not_keep_another_item_from_being_retired(cli, workspace, bank):
    broken = bank[bank.id != "GEO-03"].assign(key=bank.key.mask(bank.id == "GEO-04", "Z"))
    assert "retired: GEO-03\n" in cli("sync", saved(broken), "--workspace", "ws").stdout


@pytest.mark.parametrize("flags", [[], ["--refresh"]])
def test_the_same_sync_again_keeps_the_months_changes_and_marks(cli, workspace, examples, flags):
    month = ["sync", examples / "bank_next_month.csv", "--workspace", "ws"]
    cli(*month)
    changes, new = Path("ishspark-sync/changes.csv").read_bytes(), workspace.enemies().query("new")
    assert "Nothing has changed since" in cli(*month, *flags).stdout
    assert Path("ishspark-sync/changes.csv").read_bytes() == changes
    assert len(new) and pairs_of(workspace.enemies().query("new")) == pairs_of(new)
    assert "9 items of 67 changed" in Path("ishspark-sync/report.html").read_text()


def test_other_jobs_take_the_items_and_a_folder_of_items_skips_a_workspace(cli, workspace, bank):
    kept = bank[1:].sort_values("id").reset_index(drop=True)
    sync(cli, kept)
    assert ishspark.read_items("ws").equals(workspace.items())
    assert workspace.items().stem.tolist() == kept.stem.tolist()
    for job in ("pairs", "space", "items"):
        assert cli(job, "ws").status == 0
    shutil.copytree("ws", "exports/ws")
    assert len(ishspark.read_items(Path(saved(bank[:2], "exports/two.parquet")).parent)) == 2


@pytest.mark.parametrize("lost", ["bank.parquet", "analyzed.npz"])
def test_damaged_segments_are_made_again_from_the_database(cli, workspace, bank, lost):
    before = pairs_of(workspace.enemies())
    next(Path("ws").rglob(lost)).write_bytes(b"PK\3\4 and no more")
    assert pairs_of(workspace.enemies()) == before
    counts = sync(cli, bank)
    assert counts["refreshed"] and counts["repeats"] and counts["pairs"] == counts["new_pairs"]


def test_a_workspace_is_private_and_shares_no_folder(cli, workspace, bank):
    Path("empty").mkdir(0o755)
    assert cli("sync", saved(bank[:1]), "--workspace", "empty").status == 0
    assert not any(
        each.stat().st_mode & 0o077 for each in [Path("empty"), *Path().glob("empty/**/*")]
    )
    refusals = {
        "holds other files": [
            "sync",
            "export.parquet",
            "--workspace",
            "ishspark-sync",
            "--out",
            "o",
        ],
        "apart from": ["sync", "export.parquet", "--workspace", "o/ws", "--out", "o"],
        "on this machine": ["sync", "export.parquet", "--workspace", "s3://bucket/ws"],
        "is not a workspace": ["history", "ishspark-sync", "BIO-01"],
        "ever had, the id x": ["history", "ws", "x"],
    }
    for cause, command in refusals.items():
        outcome = cli(*command)
        assert outcome.status == 2 and cause in outcome.stderr


def test_a_migration_is_whole_and_a_later_format_is_refused(cli, workspace):
    assert len(Store.migrations) == workspaces.FORMAT_VERSION

    class Broken(Store):
        migrations = (*Store.migrations, "CREATE TABLE more (x);\nNONSENSE;")

    class Later(Store):
        migrations = (*Store.migrations, "CREATE TABLE more (x);")

    with pytest.raises(sqlite3.OperationalError):
        Broken.open("ws")
    with Later.open("ws") as store:
        assert store.value("SELECT count(*) FROM items") == 62
    for job in ("pairs", "enemies"):
        assert "Upgrade ishspark" in cli(job, "ws").stderr


def test_a_draft_meets_the_bank_of_the_last_sync(workspace, bank):
    with Store.open("ws") as store:
        lookup, item = Lookup(store), bank.set_index("id").loc["PHY-02"]
        [best] = lookup.collisions(item.stem, list(item.options), item.key, count=1)
        assert (best.item.id, best.kind, best.is_enemy) == ("PHY-02", "duplicate", True)
        workspace.sync(bank[bank.id != "PHY-02"])
        near = lookup.nearest(best.item.number, 3)
        assert near and "PHY-02" not in [each.item.id for each in near]


def test_jobs_read_a_workspace_in_its_language(cli, workspace, bank):
    sync(cli, bank[:3], "--language", "French", "--allow-retirements")
    assert not sync(cli, bank[:3])["refreshed"]
    for flags, language in [((), "fr"), (("--language", "en"), "en")]:
        assert cli("pairs", "ws", "--out", language, *flags).status == 0
        assert json.loads(Path(language, "manifest.json").read_text())["language"] == language


def test_a_glossary_is_kept_until_it_is_taken_back(cli, workspace):
    stems = ["What is the dose of zorblax in adults?", "What is the dose of quimtap in adults?"]
    items = pd.DataFrame({"id": ["A", "B"], "stem": stems})
    Path("terms.csv").write_text("zorblax,quimtap\n")
    sync(cli, items[:1], "--glossary", "terms.csv", "--allow-retirements")
    Path("terms.csv").unlink()
    sync(cli, items)
    alike = workspace.enemies().stem_similarity.tolist()
    assert sync(cli, items, "--glossary", "none")["refreshed"]
    assert alike == [1] != workspace.enemies().stem_similarity.tolist()


def test_flags_shorten_the_list_without_a_search(cli, workspace):
    whole = workspace.enemies()
    assert cli("enemies", "ws", "--min-score", "0.9", "--top-k", "1").status == 0
    listed = pd.read_parquet("ishspark-enemies/enemies.parquet")
    assert listed.new.all() and set() < pairs_of(listed) <= pairs_of(whole[whole.score >= 0.9])


def test_a_draft_meets_a_retired_item_and_says_so(cli, workspace, bank):
    sync(cli, bank[bank.id != "MED-05"])
    [gone] = bank[bank.id == "MED-05"].itertuples()
    with Store.open("ws") as store:
        first, *others = Lookup(store).collisions(gone.stem, gone.options, gone.key, count=2)
    assert (first.item.id, first.item.retired, first.kind) == ("MED-05", True, "duplicate")
    assert [(each.item.retired, each.is_leaked) for each in others] == [(False, False)] * 2
