"""Items in the parts that are compared, without the markup and labels that change nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.formats.cells import text_of
from ishspark.formats.item_limits import ANSWER_TEXT, DETAILS
from ishspark.formats.keys import positions_of
from ishspark.text.labels import without_labels
from ishspark.text.passages import find_passages, question_span, split_passage
from ishspark.text.spellings import without_markup

Flags = NDArray[np.bool_]
Spans = NDArray[np.int32]
"""For each stem, the start and end of a passage that was pasted into it, or two zeros."""

TEXT_COLUMNS = ["id", "passage", "stem", "options", "key", "media", ANSWER_TEXT, DETAILS]
SPAN = "_span"
LONG_STEM = 30
"""From this many words, only the sentence that asks can negate a stem."""

_THE_OTHERS = (
    r"( of)?( the| these| them| those)?( above| below| options?| choices?| answers?| listed)*"
    r"( (are|is) (correct|true))?"
)
_LABEL = r"\(?([a-e]|i{1,3}|iv)\)?"
ALL_OPTIONS = f"all{_THE_OTHERS}|toutes (ces|les) réponses.*|todas las anteriores"
NO_OPTION = f"none{_THE_OTHERS}|aucune (de ces|des) réponses.*|ninguna de las anteriores"
STOCK_OPTION = (
    rf"{ALL_OPTIONS}|{NO_OPTION}|(all|none|both|neither|any|either)( one)?{_THE_OTHERS}"
    rf"|((both|neither|only) )?{_LABEL}((, ?and |, ?| and | or | nor | ?& ?){_LABEL})+( only)?"
    r"|\(?(i{1,3}|iv)\)? only|((not )?(true|false|yes|no|wrong|valid"
    r"|invalid|vrai|faux|oui|non|verdadero|falso|sí|richtig|wahr|falsch|ja|nein),? ?)+"
)


def item_texts(items: pa.Table) -> pa.Table:
    """The `TEXT_COLUMNS` of items as they are read."""
    texts = items.select(TEXT_COLUMNS[:-2])
    for name in TEXT_COLUMNS[-2:]:
        cells = items[name] if name in items.column_names else pa.nulls(len(items), pa.string())
        if cells.type != pa.string():
            cells = pa.array(map(text_of, cells.to_pylist()), pa.string())
        texts = texts.append_column(name, cells)
    return texts


def with_spans(texts: pa.Table, spans: Spans) -> pa.Table:
    """For `item_texts` that are read apart from the other stems that hold their passages."""
    return texts.append_column(SPAN, pa.FixedSizeListArray.from_arrays(spans.ravel(), 2))


def spans_of(items: pa.Table) -> Spans:
    if SPAN not in items.column_names:
        return find_passages(items["stem"].to_pylist())
    return items[SPAN].combine_chunks().flatten().to_numpy().reshape(-1, 2)


@dataclass(frozen=True)
class Parts:
    whole: pa.Array
    """Passage and stem."""
    passage: pa.Array
    stem: pa.Array
    """Without a pasted passage."""
    question: pa.Array
    """The sentence that asks, in a long stem, and otherwise the stem."""
    media: pa.Array
    details: pa.Array
    """Such as where a reader found underlines."""
    has_options: Flags
    options: pa.Array
    """Of all items, end to end. A typed answer is its item's one option."""
    owner: NDArray[np.int64]
    is_key: Flags
    is_stock: Flags
    """Whether an option says nothing by itself, like "true", or a letter in a figure."""
    is_right: Flags
    """A key, or what the key "all of the above" stands for."""

    @classmethod
    def of(cls, items: pa.Table) -> "Parts":
        """From items as they are read, perhaps `with_spans`."""
        spans, items = spans_of(items), item_texts(items)
        passage, stem = (_text(items[name]) for name in ("passage", "stem"))
        whole = _without_markup(_spaced(passage, stem))
        if (pasted := spans[:, 1] > 0).any():
            parts = map(split_passage, stem.filter(pasted).to_pylist(), spans[pasted].tolist())
            lifted, rest = (pa.array(part, stem.type) for part in zip(*parts, strict=True))
            passage = pc.replace_with_mask(passage, pasted, _spaced(passage.filter(pasted), lifted))
            stem = pc.replace_with_mask(stem, pasted, rest)
        stem = _without_markup(stem)
        long = pc.greater_equal(pc.count_substring(stem, " "), LONG_STEM)
        question = changed(stem, long, lambda text: text[slice(*question_span(text))])
        options, owner, is_key = _options(items)
        is_stock = reads(options, STOCK_OPTION) | _are_letters(options, owner)
        is_all = is_key & is_stock
        is_all[is_all] = reads(options.filter(is_all), ALL_OPTIONS)
        return cls(
            whole,
            _without_markup(passage),
            stem,
            question,
            items["media"].combine_chunks(),
            _text(items[DETAILS]),
            pc.list_value_length(items["options"]).fill_null(0).to_numpy() > 0,
            options,
            owner,
            is_key,
            is_stock,
            is_key | np.isin(owner, owner[is_all]),
        )

    @classmethod
    def of_texts(cls, texts: Sequence[str] | pa.Array) -> "Parts":
        """Each as a stem without options."""
        stems = _text(texts if isinstance(texts, pa.Array) else pa.array(texts, pa.large_string()))
        blank, media = pa.repeat(pa.scalar("", stems.type), len(stems)), pa.list_(pa.string())
        none, owner, bare = np.empty(0, bool), np.empty(0, np.int64), np.zeros(len(stems), bool)
        pictures = pa.nulls(len(stems), media)
        return cls(
            stems, blank, stems, stems, pictures, blank, bare, stems[:0], owner, none, none, none
        )

    def __len__(self) -> int:
        return len(self.stem)

    def lists(self, chosen: Flags) -> pa.Array:
        """Each item's chosen options."""
        offsets = self.owner[chosen].searchsorted(np.arange(len(self) + 1))
        return pa.LargeListArray.from_arrays(offsets, self.options.filter(chosen))

    @property
    def key(self) -> pa.Array:
        """What the right options say, which for "true" is nothing."""
        return self._joined(self.is_right)

    @property
    def distractors(self) -> pa.Array:
        return self._joined(~self.is_right)

    def _joined(self, chosen: Flags) -> pa.Array:
        separator = pa.scalar("; ", pa.large_string())
        return pc.binary_join(self.lists(chosen & ~self.is_stock), separator)


def changed(texts: pa.Array, chosen: pa.Array | Flags, change: Callable[[str], str]) -> pa.Array:
    """For the few texts that need Python. Each distinct one is changed once."""
    some = texts.filter(chosen).dictionary_encode()
    new = pa.array(map(change, some.dictionary.to_pylist()), texts.type).take(some.indices)
    return pc.replace_with_mask(texts, chosen, new) if len(new) else texts


def holds(texts: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def reads(options: pa.Array, pattern: str) -> Flags:
    return holds(options, rf"(?i)^\s*(?:{pattern})[\s.]*$")


def _text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    texts = column.cast(pa.large_string()).fill_null("")
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def _spaced(first: pa.Array, second: pa.Array) -> pa.Array:
    joined = pc.binary_join_element_wise(first, second, pa.scalar(" ", first.type))
    return pc.utf8_trim_whitespace(joined)


def _without_markup(texts: pa.Array) -> pa.Array:
    return changed(texts, holds(texts, r"</|<[bB][rR]|&#?\w+;"), without_markup)


def _are_letters(options: pa.Array, owner: NDArray[np.int64]) -> Flags:
    """Options that are all single letters point into a figure or a list."""
    is_letter = pc.binary_length(options).to_numpy() <= 3
    is_letter[is_letter] = reads(options.filter(is_letter), r"\(?[a-j]\)?")
    letters = np.bincount(owner, is_letter)
    return ((letters == np.bincount(owner)) & (letters > 1))[owner]


def _options(items: pa.Table) -> tuple[pa.Array, NDArray[np.int64], Flags]:
    listed, named = items["options"].combine_chunks(), items["key"].combine_chunks()
    distinct = pc.unique(named)
    keyed = pa.array(map(positions_of, distinct.to_pylist()), pa.list_(pa.int32()))
    keyed = keyed.take(pc.index_in(named, distinct))
    sizes, keys = (pc.list_value_length(each).fill_null(0).to_numpy() for each in (listed, keyed))
    owner = np.repeat(np.arange(len(items)), sizes)
    is_key = np.zeros(len(owner), bool)
    is_key[np.repeat(sizes.cumsum() - sizes, keys) + keyed.flatten().to_numpy()] = True
    options = without_labels(_without_markup(_text(listed.flatten())), owner, sizes)
    typed = np.flatnonzero(sizes == 0)
    options = pa.concat_arrays([options, _without_markup(_text(items[ANSWER_TEXT]).take(typed))])
    owner, is_key = np.append(owner, typed), np.append(is_key, np.ones(len(typed), bool))
    order = owner.argsort(kind="stable")
    order = order[pc.binary_length(options).to_numpy()[order] > 0]
    return options.take(order), owner[order], is_key[order]
