import csv
import json
import random

import pytest

from ishspark import SpaceSettings
from ishspark.engine import shards
from tests.support import reference
from tests.support.banks import (
    by_number,
    example_items,
    numbered,
    read_pairs,
    real_items,
    texts_of,
    write_bank,
)


@pytest.fixture
def pairs(cli, tmp_path):
    def run(items, *flags):
        bank = write_bank(tmp_path / "bank.jsonl", items)
        outcome = cli("pairs", bank, "--out", tmp_path / "out", "--overwrite", *flags)
        assert outcome.status == 0, outcome.stderr
        run.said = outcome.stdout + outcome.stderr
        return read_pairs(tmp_path / "out")

    return run


def on_partitions(monkeypatch, count):
    def cut(table, _cores):
        return [shards.Loaded(table[n::count]) for n in range(count)]

    monkeypatch.setattr(shards, "_cut", cut)


def csv_rows(folder):
    with (folder / "pairs.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("flags", "selection"),
    [
        (["--min-csi", 0.5], {"min_csi": 0.5}),
        (["--min-ish", 0.9], {"min_ish": 0.9}),
        (["--top-k", 2, "--by", "ish"], {"top_k": 2, "by": "ish"}),
        (["--all"], {"all": True}),
    ],
    ids=str,
)
def test_the_job_equals_a_double_loop_on_1_and_7_partitions(
    pairs, data, tmp_path, monkeypatch, flags, selection
):
    items = real_items(data)
    scores = reference.all_scores(texts_of(items), SpaceSettings())
    config, tables = tmp_path / "tile.toml", []
    for count, tile in ((1, 8192), (7, 100)):
        on_partitions(monkeypatch, count)
        config.write_text(f"[pairs]\ntile = {tile}")
        random.Random(count).shuffle(items)
        tables.append(pairs(items, *flags, "--config", config))
    assert tables[0] == tables[1]
    expected = reference.select(scores, len(items), **selection)
    reference.assert_same_pairs(by_number(tables[0]), expected)


def test_against_keeps_the_first_bank_in_id_a(pairs, tmp_path):
    items = example_items()
    scores = reference.all_scores(texts_of(items), SpaceSettings())
    others = [write_bank(tmp_path / f"{n}.jsonl", items[n:5:2]) for n in (0, 1)]
    found = pairs(items[5:], "--against", *others, "--top-k", 1)
    swapped = [(b, a, ish, csi) for a, b, ish, csi in by_number(found)]
    reference.assert_same_pairs(swapped, reference.select(scores, len(items), 5, top_k=1))


@pytest.mark.parametrize(
    "stems", [["only one item"], ["Mitosis", "Meiosis", "which is it", "what is that", "?", "!"]]
)
def test_no_similar_pair_gives_an_empty_table_with_its_columns(pairs, tmp_path, stems):
    assert pairs(numbered({"stem": stem} for stem in stems)) == []
    header = (tmp_path / "out" / "pairs.csv").read_text("utf-8-sig")
    assert header.split() == ['"id_a","id_b","ish","csi","stem_a","stem_b"']


def test_ten_identical_items_give_all_45_pairs(pairs):
    found = pairs(numbered([{"stem": "Name the largest planet"}] * 10), "--min-csi", 1)
    assert [row[2:] for row in found] == [(None, 1)] * 45
    assert "No ISH for 10 item(s)" in pairs.said


def test_the_csv_has_both_stems_and_the_users_columns_but_the_log_has_no_text(pairs, tmp_path):
    stem = 'Pick "the" best\nanswer, c:\\secret'
    items = [{"id": id, "stem": stem, "author": id.upper()} for id in ("b", "a")]
    pairs(items)
    [row] = csv_rows(tmp_path / "out")
    assert (row["id_a"], row["stem_a"], row["stem_b"]) == ("a", stem, stem)
    assert (row["author_a"], row["author_b"]) == ("A", "B")
    assert "secret" not in pairs.said + (tmp_path / "out" / "manifest.json").read_text()


def test_no_text_leaves_no_word_in_the_folder(pairs, tmp_path):
    pairs(example_items(), "--no-text")
    assert list(csv_rows(tmp_path / "out")[0]) == ["id_a", "id_b", "ish", "csi"]
    files = [file for file in (tmp_path / "out").rglob("*") if file.is_file()]
    assert not [file for file in files if b"organelle" in file.read_bytes().lower()]


def test_a_result_serves_as_bank_and_as_space(pairs, cli, tmp_path):
    first = pairs(example_items())
    earlier, again = tmp_path / "out", tmp_path / "again"
    outcome = cli("pairs", earlier, "--space", earlier, "--out", again)
    assert read_pairs(again) == first
    assert "covers 100.0% of the bank's words" in outcome.stdout
    manifest = json.loads((again / "manifest.json").read_text())
    assert manifest["tables"]["pairs"] == len(first)
    assert {each["role"] for each in manifest["inputs"]} == {"bank", "space"}


def test_executors_read_large_files_and_nothing_is_lost(pairs, cli, tmp_path, monkeypatch):
    items = example_items()
    expected = pairs(items)
    monkeypatch.setattr("ishspark.formats.tables.READ_AT_ONCE_BYTES", 0)
    monkeypatch.setattr("ishspark.formats.records.CHUNK_BYTES", 4000)
    assert pairs([*items, {"id": "blank", "stem": "", "options": ["x", "y"]}]) == expected
    assert f"row {len(items) + 1}" in pairs.said
    repeated = cli("pairs", write_bank(tmp_path / "twice.jsonl", [*items, items[0]]))
    assert repeated.status == 2
    assert "id 0000" in repeated.stderr


def test_all_states_its_size_and_refuses_past_the_limit(pairs, cli, tmp_path):
    assert len(pairs(example_items()[:5], "--all")) == 10
    assert "--all writes 10 pairs" in pairs.said
    bank, out = tmp_path / "bank.jsonl", tmp_path / "refused"
    refused = cli("pairs", bank, "--all", "--max-pairs", 9, "--out", out)
    assert (refused.status, out.exists()) == (2, False)
    assert "10 pairs, past the limit of 9" in refused.stderr


def test_a_flood_is_announced(pairs, monkeypatch):
    monkeypatch.setattr("ishspark.similarity.pairs.FLOOD", 10)
    pairs(example_items(), "--min-csi", 0.01)
    assert "Warning: a sample suggests about" in pairs.said
