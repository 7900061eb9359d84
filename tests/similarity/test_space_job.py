import pytest

from ishspark import Space, load_space
from ishspark.formats import corpus
from ishspark.formats.source import ReadOptions
from tests.support.banks import example_items, texts_of, write_bank


def test_a_corpus_of_items_and_plain_text_gives_the_space_of_their_texts(cli, tmp_path):
    items = example_items()[:40]
    texts = [" ".join(text.split()) for text in texts_of(items)]
    (tmp_path / "corpus").mkdir()
    write_bank(tmp_path / "corpus" / "bank.jsonl", items[:20])
    (tmp_path / "corpus" / "notes.txt").write_text("\r\n\r\n".join(texts[20:]), "utf-16")
    outcome = cli("space", tmp_path / "corpus", "--out", tmp_path / "space")
    assert "read as plain text" in outcome.stderr
    assert load_space(tmp_path / "space").fingerprint == Space.from_texts(texts).fingerprint


@pytest.mark.parametrize("piece", [1, 5, 6, 7, 20])
def test_a_large_text_loses_no_line_at_a_seam(tmp_path, monkeypatch, piece):
    lines = ["naïve", "a much longer line than any piece", "x", "ünd", "last"]
    (tmp_path / "big.txt").write_text("\n".join(lines), "utf-8")
    monkeypatch.setattr(corpus, "CHUNK_BYTES", piece)
    [source] = corpus.open_corpus([str(tmp_path / "big.txt")], ReadOptions())
    assert source.read().table["stem"].to_pylist() == lines


def test_a_corpus_of_stop_words_alone_is_refused(cli, tmp_path):
    (tmp_path / "tiny.txt").write_text("just a few words\n")
    outcome = cli("space", tmp_path / "tiny.txt", "--out", tmp_path / "space")
    assert (outcome.status, "too small" in outcome.stderr) == (2, True)
