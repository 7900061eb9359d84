from ishspark.workspace import items
from tests.support.workspace import bank_of, put_bank


def test_a_search_follows_edits_and_old_ids(store):
    put_bank(store, bank_of({"a": "The longest river?", "b": "The driest desert?"}))
    put_bank(store, bank_of({"a": "The longest glacier?", "z": "The driest desert?"}))
    found = {words: items.search(store, words) for words in ("river", "glacier", "b", "the")}
    ids = {words: [item.id for item in each] for words, each in found.items()}
    assert ids == {"river": [], "glacier": ["a"], "b": ["z"], "the": ["a", "z"]}
    assert [each.change for each in items.versions(store, found["b"][0].number)] == [
        "added",
        "renamed",
    ]
