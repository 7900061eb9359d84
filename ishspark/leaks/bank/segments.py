"""One segment of the bank as words with roles, before the whole bank gives them weights."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.formats.keys import positions_of
from ishspark.leaks.bank.lexicon import part_of_speech_weights, terms_of
from ishspark.leaks.bank.quotes import aligned_part, split_stems
from ishspark.leaks.bank.repeats import Counts, Hashes, hashes
from ishspark.leaks.bank.shards import (
    ASKED,
    FIRST_OPTION,
    QUOTED,
    identity,
    right_answers,
)
from ishspark.leaks.words import KEY, LABEL, Words, digest
from ishspark.text.analyzer import Analyzer
from ishspark.text.passages import RUN, passage_spans, sentence_runs
from ishspark.text.statistics import TermStatistics
from ishspark.text.tokens import Tokens

PHRASE_WORDS = 4
_ITEM = pa.schema(
    {"id": "string", "stem": "string", "options": pa.list_(pa.string()), "key": "string"}
    | dict.fromkeys(["question", "quoted", "answer"], "string")
    | {"identity": "int64", "keyed": "int64"}
)


@dataclass(frozen=True)
class Segment:
    items: pa.Table
    """As a shard holds them."""
    words: Tokens
    """A text for each item: its stem, then its options."""
    terms: list[str]
    """That of each distinct word."""
    role: NDArray[np.int16]
    flags: NDArray[np.uint16]
    share: NDArray[np.float32]
    """How much of each word's rarity counts, by its part of speech."""

    @classmethod
    def read(cls, analyzer: Analyzer, passages: Counts, table: pa.Table) -> "Segment":
        """`passages` holds the runs of sentences that stand with several questions."""
        items = table.select(["id", "stem", "options", "key"]).to_pylist()
        stems, apart, answers = (texts_of(table, n) for n in ("stem", "passage", ANSWER_TEXT))
        runs = sentence_runs(stems)
        split = split_stems(stems, passage_spans(runs[passages.of(runs[:, RUN]) > 1], stems))
        texts: list[str] = []
        roles: list[int] = []
        keyed: list[bool] = []
        firsts = [0]
        for item, (before, quoted, after), passage, answer in zip(
            items, split, apart, answers, strict=True
        ):
            options = item["options"] = [option or "" for option in item["options"] or []]
            item["question"], item["quoted"] = f"{before} {after}".strip(), passage + quoted
            item["answer"], key = "" if options else answer, positions_of(item["key"])
            # No source need show a short answer, so it is held as lightly as a quotation.
            texts += [before, aligned_part(quoted, after), after, item["answer"], *options]
            roles += [ASKED, QUOTED, ASKED, QUOTED]
            roles += range(FIRST_OPTION, FIRST_OPTION + len(options))
            keyed += [False, False, False, True, *(at in key for at in range(len(options)))]
            firsts.append(len(texts))
            item["identity"] = identity(item)
            item["keyed"] = digest(*sorted(right)) if any(right := right_answers(item)) else 0
        words = Words.from_texts(texts, analyzer)
        lengths = np.diff(words.offsets)
        return cls(
            pa.Table.from_pylist(items, _ITEM),
            Tokens(words.spellings, words.codes, words.offsets[firsts]),
            terms_of(words.spellings, analyzer.language),
            np.repeat(np.array(roles, np.int16), lengths),
            (words.flags & ~np.uint16(LABEL))
            | np.repeat(np.array(keyed, np.uint16) * KEY, lengths),
            part_of_speech_weights(words, analyzer.language),
        )

    def word_counts(self) -> Counter[str]:
        counts = np.bincount(self.words.codes, minlength=len(self.words.words))
        return Counter(dict(zip(self.words.words, counts.tolist(), strict=True)))

    def statistics(self) -> TermStatistics:
        return TermStatistics.from_tokens(self.words.respell(self.terms))

    def phrases(self) -> tuple[NDArray[np.int64], Hashes, Hashes]:
        """Each run of four terms in one part of an item: its start, its hash, and its item's."""
        owners = np.repeat(hashes(texts_of(self.items, "id")), self.words.lengths)
        terms, last = hashes(self.terms)[self.words.codes], PHRASE_WORDS - 1
        within = (owners[:-last] == owners[last:]) & (self.role[:-last] == self.role[last:])
        starts = np.flatnonzero(within)
        phrases = np.zeros(len(starts), np.int64)
        for step in range(PHRASE_WORDS):
            phrases = phrases * 1_000_003 + terms[starts + step]
        return starts, phrases, owners[starts]


def texts_of(items: pa.Table, column: str) -> list[str]:
    if column not in items.column_names:
        return [""] * len(items)
    return items[column].cast(pa.string()).fill_null("").to_pylist()
