import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ishspark import Space, save_space
from ishspark.text.tokens import tokenize
from tests.support.banks import example_items, read_pairs, texts_of, write_bank


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    folder, items = tmp_path_factory.mktemp("vectors"), example_items()
    save_space(Space.from_texts(texts_of(items)), folder / "space")
    save_space(Space.from_texts(texts_of(items[1:])), folder / "other-space")
    (folder / "key").write_text("0123456789abcdef\n")
    (folder / "other-key").write_text("fedcba9876543210")
    for name, part in (("even", items[::2]), ("odd", items[1::2])):
        bank = write_bank(folder / f"{name}.jsonl", part[::-1])
        secrets = ["--space", folder / "space", "--key-file", folder / "key"]
        assert cli("vectors", bank, *secrets, "--out", folder / name).status == 0
    return folder


@pytest.mark.parametrize(
    ("hidden", "shown"),
    [
        ("even odd --min-ish 0.5", "even.jsonl odd.jsonl --min-ish 0.5"),
        ("even --against odd --top-k 2", "even.jsonl --against odd.jsonl --top-k 2"),
        (
            "even.jsonl --against odd --all --space space --key-file key",
            "even.jsonl --against odd.jsonl --all",
        ),
    ],
)
def test_pairs_on_vectors_equals_pairs_on_text(cli, folder, monkeypatch, hidden, shown):
    monkeypatch.chdir(folder)
    assert cli("pairs", *hidden.split(), "--out", "hidden", "--overwrite").status == 0
    cli("pairs", *shown.split(), "--space", "space", "--out", "shown", "--overwrite")
    expected = read_pairs(folder / "shown")
    assert len(expected) >= 10
    assert read_pairs(folder / "hidden") == [pytest.approx(row, abs=1e-6) for row in expected]


def test_a_vector_folder_holds_no_word_of_any_item(folder):
    names = {path.name for path in (folder / "even").iterdir()}
    assert names == {"manifest.json", "vectors.parquet"}
    schema = pq.read_table(folder / "even" / "vectors.parquet").schema
    assert all(pa.types.is_primitive(field.type.value_type) for field in list(schema)[1:])
    manifest = set(tokenize((folder / "even" / "manifest.json").read_text()))
    assert not manifest & {"organelle", "mitochondrion", "photosynthesis", "0123456789abcdef"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("even.jsonl --against odd --space other-space --key-file key", "different spaces"),
        ("even.jsonl --against odd --space space --key-file other-key", "different keys"),
        ("even.jsonl --against odd", "give their --space and --key-file"),
        ("even even", "in two inputs of one side"),
    ],
)
def test_vectors_that_cannot_be_compared_are_refused(cli, folder, monkeypatch, arguments, cause):
    monkeypatch.chdir(folder)
    outcome = cli("pairs", *arguments.split())
    assert outcome.status == 2
    assert cause in outcome.stderr


def test_a_short_key_is_refused(cli, folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "short").write_text("secret")
    outcome = cli("vectors", "even.jsonl", "--space", "space", "--key-file", "short")
    assert (outcome.status, "at least 16 characters" in outcome.stderr) == (2, True)
