"""What a selection is spread over: columns, the elements of generated items, and the key."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.errors import InputError
from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.formats.keys import LETTERS
from ishspark.formats.shapes.names import is_called
from ishspark.formats.source import PLACE
from ishspark.pools.columns import ELEMENTS, values_of
from ishspark.pools.generation.nodes import suggestion
from ishspark.pools.selection.picking import Balance
from ishspark.pools.settings import MOST_SELECTED
from ishspark.text.spellings import answer_identity, name_key


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["column", "element", "key", "letter"] = "column"

    def texts(self, items: pa.Table) -> pd.Series:
        """Each item's value. An empty one is a value too."""
        if self.kind == "key":
            return _key_texts(items)
        if self.kind == "element":
            records = items[ELEMENTS].to_pylist()
            return pd.Series([str(values_of(each).get(self.name, "")) for each in records])
        values = items["key" if self.kind == "letter" else self.name]
        if pa.types.is_nested(values.type):
            return pd.Series(map(str, values.to_pylist()))
        return pc.utf8_trim_whitespace(values.cast(pa.string())).fill_null("").to_pandas()

    def balance(self, items: pa.Table, language: str) -> Balance:
        """Values that differ only in how they were typed are one."""
        codes, texts = pd.factorize(self.texts(items))
        same = [answer_identity(t, language) if self.kind == "key" else name_key(t) for t in texts]
        # The key's letter only decides between items that are equal on all else.
        weight = 1 if self.kind == "letter" else MOST_SELECTED + 1
        return Balance(pd.factorize(np.array(same, object))[0][codes], weight)


def find_columns(names: Sequence[str], some_items: pa.Table) -> list[Column]:
    own = [name for name in some_items.column_names if name not in PLACE]
    elements: list[str] = []
    if ELEMENTS in own and some_items[ELEMENTS].type == pa.string():
        records = some_items[ELEMENTS].take(
            np.arange(0, len(some_items), 1 + len(some_items) // 5000)
        )
        elements += dict.fromkeys(name for each in records.to_pylist() for name in values_of(each))
    known = {name_key(name): Column(name, "element") for name in elements}
    known |= {name_key(name): Column(name) for name in own}
    found = []
    for name in names:
        # A header such as "Content area" was read as one of our columns.
        ours = (column for column in ("key", "topic", "model") if is_called(name, column))
        column = known.get(name_key(name)) or known.get(next(ours, ""))
        if name in elements:
            column = Column(name, "element")
        if column is None:
            cause = suggestion(name, [each.name for each in known.values()])
            raise InputError(f"--balance: the items have no column or element {name}; {cause}")
        is_key = column == Column("key")
        found += [Column("key", "key"), Column("key letter", "letter")] if is_key else [column]
    return list(dict.fromkeys(found))


def _key_texts(items: pa.Table) -> pd.Series:
    """Of an item with several keys, the first."""
    options = items["options"].combine_chunks()
    first = pc.list_element(pc.split_pattern(items["key"].fill_null(""), ","), 0)
    places = pc.index_in(first, pa.array(LETTERS)).combine_chunks()
    texts = options.values.take(pc.add(options.offsets[:-1], places))
    if ANSWER_TEXT in items.column_names:
        texts = pc.coalesce(texts, items[ANSWER_TEXT].cast(pa.string()).combine_chunks())
    return texts.fill_null("").to_pandas()
