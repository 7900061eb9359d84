"""Options of one item that say the same, such as 1/2 and 0.50: both are right, or neither."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.formats.keys import LETTERS
from ishspark.text.spellings import answer_identity

SCHEMA = pa.schema({"id": pa.string(), "letters": pa.string(), "holds_key": pa.bool_()})


def equal_options(items: pa.Table, language: str) -> pa.Table:
    """A row for each set of an item's options that are equal in value, or the same text."""
    lists = items["options"].combine_chunks()
    owner = pc.list_parent_indices(lists).to_numpy()
    texts = pc.utf8_trim_whitespace(lists.flatten().fill_null("")).dictionary_encode()
    identities = texts.dictionary.to_numpy(zero_copy_only=False)
    numbered = np.array(pc.match_substring_regex(texts.dictionary, r"\pN"), bool)
    identities[numbered] = [answer_identity(text, language) for text in identities[numbered]]
    codes = texts.indices.to_numpy()
    options = pd.DataFrame({"item": owner, "identity": pd.factorize(identities)[0][codes]})
    equal = options.duplicated(keep=False) & (identities != "")[codes]
    options["place"] = np.arange(len(owner)) - owner.searchsorted(owner)
    rows = []
    for (item, _), places in options[equal].groupby(["item", "identity"])["place"]:
        letters = [LETTERS[place] for place in places]
        holds_key = not set(letters).isdisjoint((items["key"][item].as_py() or "").split(","))
        rows.append([items["id"][item].as_py(), ", ".join(letters), holds_key])
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in rows], SCHEMA)
