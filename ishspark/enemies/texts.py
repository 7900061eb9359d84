"""Items in the parts that are compared, without the markup and labels that change nothing."""

import html
import re
import string
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.text.passages import question_span, split_passage

Flags = NDArray[np.bool_]

ITEM_TEXT = pa.schema(
    [
        ("id", pa.string()),
        ("passage", pa.large_string()),
        ("stem", pa.large_string()),
        ("options", pa.list_(pa.string())),
        ("keyed", pa.list_(pa.int32())),  # the places of the right options, from 0
        ("answer", pa.string()),  # the key of an item without options
        ("media", pa.list_(pa.string())),
        ("span", pa.list_(pa.int32(), 2)),  # of a passage pasted into the stem
    ]
)
LONG_STEM = 30
"""From this many words, the sentence that asks is also compared on its own."""

_THE_OTHERS = (
    r"( of)?( the| these| them| those)?( above| below| options?| choices?| answers?| listed)*"
    r"( (are|is) (correct|true))?"
)
ALL_OPTIONS = f"all{_THE_OTHERS}|toutes (ces|les) réponses.*|todas las anteriores"
NO_OPTION = f"none{_THE_OTHERS}|aucune (de ces|des) réponses.*|ninguna de las anteriores"
STOCK_OPTION = (
    rf"{ALL_OPTIONS}|{NO_OPTION}|(all|none|both|neither|any|either)( one)?{_THE_OTHERS}"
    r"|((both|neither|only) )?([a-e]|i{1,3}|iv)((, ?and |, ?| and | or | nor | ?& ?)"
    r"([a-e]|i{1,3}|iv))+( only)?|(i{1,3}|iv) only|((true|false|yes|no|not wrong|wrong|valid"
    r"|invalid|vrai|faux|oui|non|verdadero|falso|sí|richtig|wahr|falsch|ja|nein),? ?)+"
)
_TAG = re.compile(
    r"</?(?:b|i|u|em|strong|span|font|mark|small|(p|div|br))(?: [^<>]*=[^<>]*| ?/)?>", re.I
)
_LABEL = r"^\s*(?:\(?(?P<label>[A-Za-z])\)\s*|(?P<dotted>[A-Za-z])[.:]\s+)(?P<rest>\S(?s:.*))"


@dataclass(frozen=True)
class Texts:
    whole: pa.Array
    """Passage and stem."""
    passage: pa.Array
    stem: pa.Array
    """Without a pasted passage."""
    question: pa.Array
    """The sentence that asks, in a long stem, and otherwise the stem."""
    options: pa.Array
    """Of all items, end to end. A typed answer is its item's one option."""
    owner: NDArray[np.int64]
    is_key: Flags
    is_stock: Flags
    """Whether an option says nothing by itself, like "all of the above" or "true"."""
    is_right: Flags
    """A key, or what the key "all of the above" stands for."""

    @classmethod
    def of(cls, items: pa.Table) -> "Texts":
        """From rows of `ITEM_TEXT`."""
        passage, stem = (_text(items[name]) for name in ("passage", "stem"))
        whole = _without_markup(_spaced(passage, stem))
        spans = spans_of(items)
        if (pasted := spans[:, 1] > 0).any():
            parts = map(split_passage, stem.filter(pasted).to_pylist(), spans[pasted].tolist())
            lifted, rest = (pa.array(part, stem.type) for part in zip(*parts, strict=True))
            passage = pc.replace_with_mask(passage, pasted, _spaced(passage.filter(pasted), lifted))
            stem = pc.replace_with_mask(stem, pasted, rest)
        stem = _without_markup(stem)
        long = pc.greater_equal(pc.count_substring(stem, " "), LONG_STEM)
        question = changed(stem, long, lambda text: text[slice(*question_span(text))])
        options, owner, is_key = _options(items)
        every = np.isin(owner, owner[is_key & reads(options, ALL_OPTIONS)])
        parts_of_stem = whole, _without_markup(passage), stem, question
        return cls(
            *parts_of_stem, options, owner, is_key, reads(options, STOCK_OPTION), is_key | every
        )

    def __len__(self) -> int:
        return len(self.stem)

    def lists(self, chosen: Flags) -> pa.Array:
        """Each item's chosen options."""
        offsets = self.owner[chosen].searchsorted(np.arange(len(self) + 1))
        return pa.LargeListArray.from_arrays(offsets, self.options.filter(chosen))

    def joined(self, chosen: Flags) -> pa.Array:
        """The same as one text, without stock options."""
        return pc.binary_join(
            self.lists(chosen & ~self.is_stock), pa.scalar("; ", pa.large_string())
        )


def spans_of(items: pa.Table) -> NDArray[np.int32]:
    return items["span"].combine_chunks().flatten().to_numpy().reshape(-1, 2)


def with_spans(items: pa.Table, spans: NDArray[np.int32]) -> pa.Table:
    """Rows of `ITEM_TEXT`, from its other columns."""
    column = pa.FixedSizeListArray.from_arrays(spans.ravel(), 2)
    return items.select(ITEM_TEXT.names[:-1]).append_column("span", column).cast(ITEM_TEXT)


def changed(texts: pa.Array, chosen: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """For the few texts that need Python."""
    new = pa.array(map(change, texts.filter(chosen).to_pylist()), texts.type)
    return pc.replace_with_mask(texts, chosen, new) if len(new) else texts


def reads(options: pa.Array, pattern: str) -> Flags:
    found = pc.match_substring_regex(options, rf"^\s*(?:{pattern})[\s.]*$", ignore_case=True)
    return found.to_numpy(zero_copy_only=False)


def _text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    texts = column.cast(pa.large_string()).fill_null("")
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def _spaced(first: pa.Array, second: pa.Array) -> pa.Array:
    joined = pc.binary_join_element_wise(first, second, pa.scalar(" ", first.type))
    return pc.utf8_trim_whitespace(joined)


def _without_markup(texts: pa.Array) -> pa.Array:
    def strip(text: str) -> str:
        # An option that is only a tag, or a question about one, is left as it is.
        is_markup = "</" in text or "<br" in text.lower()
        bare = _TAG.sub(lambda tag: " " * bool(tag[1]), text) if is_markup else text
        return html.unescape(bare if bare.strip() else text)

    return changed(texts, pc.match_substring_regex(texts, r"</|<[bB][rR]|&#?\w+;"), strip)


def _options(items: pa.Table) -> tuple[pa.Array, NDArray[np.int64], Flags]:
    listed, keyed = items["options"].combine_chunks(), items["keyed"].combine_chunks()
    sizes, keys = (pc.list_value_length(each).fill_null(0).to_numpy() for each in (listed, keyed))
    owner = np.repeat(np.arange(len(items)), sizes)
    is_key = np.zeros(len(owner), bool)
    is_key[np.repeat(sizes.cumsum() - sizes, keys) + keyed.flatten().to_numpy()] = True
    options = _without_labels(_without_markup(_text(listed.flatten())), owner, sizes)
    typed = np.flatnonzero(sizes == 0)
    options = pa.concat_arrays([options, _without_markup(_text(items["answer"]).take(typed))])
    owner, is_key = np.append(owner, typed), np.append(is_key, np.ones(len(typed), bool))
    order = owner.argsort(kind="stable")
    order = order[pc.binary_length(options).to_numpy()[order] > 0]
    return options.take(order), owner[order], is_key[order]


def _without_labels(
    options: pa.Array, owner: NDArray[np.int64], sizes: NDArray[np.int32]
) -> pa.Array:
    """Where n options begin with the first n letters, in any order, those are labels."""
    begins = pc.match_substring_regex(options, _LABEL).to_numpy(zero_copy_only=False)
    suspects = ((np.bincount(owner, begins, len(sizes)) == sizes) & (sizes > 1))[owner]
    if not suspects.any():
        return options
    label, dotted, rest = pc.extract_regex(options.filter(suspects), _LABEL).flatten()
    letters = pa.array(list(string.ascii_lowercase), options.type)
    places = pc.index_in(pc.ascii_lower(_spaced(label, dotted)), letters).to_numpy()
    in_turn = np.bincount(owner[suspects], 2.0**places, len(sizes)) + 1 == 2.0 ** sizes.clip(0, 60)
    labelled = suspects & in_turn[owner]
    return pc.replace_with_mask(options, labelled, rest.filter(labelled[suspects]))
