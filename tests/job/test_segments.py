import pyarrow as pa
import pytest

from ishspark.engine.local import LocalEngine
from ishspark.engine.shards import Shards
from ishspark.errors import InputError
from ishspark.job import segments
from ishspark.text.analyzer import PAPER

ITEMS = pa.table({"id": ["b", "a"], "stem": ["Red, red sky", ""], "options": [["Sun"], None]})


def analyze(folder, read):
    return segments.analyze(LocalEngine(1), Shards(read, [0, 1]), PAPER, str(folder))


def test_a_rerun_analyzes_only_the_segments_that_are_missing(tmp_path):
    def fail_second(task):
        return [ITEMS] if task == 0 else 1 / 0

    with pytest.raises(ZeroDivisionError):
        analyze(tmp_path, fail_second)
    first, second = analyze(tmp_path, lambda task: [ITEMS[:0]] if task == 1 else 1 / 0)
    ids, tokens = first.place.load()
    assert (first.items, first.words, second.items) == (2, 4, 0)
    assert ids.to_pylist() == ["b", "a"]
    assert [tokens.words[code] for code in tokens.codes] == ["red", "red", "sky", "sun"]
    assert tokens.lengths.tolist() == [4, 0]


def test_a_segment_of_a_later_release_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(segments, "FORMAT_VERSION", 99)
        first, _ = analyze(tmp_path, lambda _: [ITEMS])
    with pytest.raises(InputError, match="upgrade"):
        first.place.load()
