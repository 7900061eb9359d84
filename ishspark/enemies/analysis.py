"""What can be said of an item without its bank: its terms, and the marks that tell copies."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.enemies.hashes import Hashes, hash_texts, mixed, sums
from ishspark.enemies.meaning import Vectors
from ishspark.enemies.texts import ALL_OPTIONS, NO_OPTION, Flags, Texts, changed, reads, spans_of
from ishspark.text.analyzer import Analyzer
from ishspark.text.tokens import Tokens

PARTS = ("stem", "question", "key", "distractors", "passage")
FRAME_FROM = 14
"""From this many words, a stem's function words tell its template."""
DISTRACTORS_MARKED = 9

MARKS = np.dtype(
    [
        ("question", np.uint64),  # passage, stem and media
        ("options", np.uint64),  # in any order; 0 if there are none
        ("key", np.uint64),  # by text, with what "all of the above" stands for; 0 if there is none
        ("template", np.uint64),  # passage and stem, whatever their numbers
        ("frame", np.uint64),  # their function words, or a short stem's template
        ("symbols", np.uint32),  # their numbers, signs and genotypes, in order
        ("media", np.uint32),  # 0 if there are none
        ("contrast", np.uint32),  # the function words of the question that have an opposite
        ("right", np.uint32),  # one key; 0 if there is none
        ("wrong", np.uint32, DISTRACTORS_MARKED),
        ("option_count", np.uint8),
        ("formula", np.bool_),  # the key is one, so its symbols and their order count
        ("numeric", np.bool_),  # the key is a number, perhaps with a unit
        ("negated", np.bool_),
        ("selects", np.bool_),  # the question points at its options
        ("asks", np.uint8),  # one bit for each of _QUESTION_WORDS
    ],
    align=True,
)

_NEGATIONS = """
    not except never cannot false incorrect untrue least doesnt didnt isnt wasnt dont arent cant
    pas sauf jamais fausse excepto falsa incorrecta nicht ausser falsch não exceto
"""
_CONTRASTS = "before after above below more most less few over under up down first last"
_SELECTING = "following these below listed suivants suivantes ces siguientes folgenden"
_QUESTION_WORDS = ("what", "which", "who", "when", "where", "why", "how")
_DOUBLED = "|".join(2 * letter for letter in string.ascii_lowercase)
_MIXED = "|".join(f"{c}{c.upper()}|{c.upper()}{c}" for c in string.ascii_lowercase)
_GENOTYPE = re.compile(r"\b(?:([a-z])\1)+\b", re.IGNORECASE)
# Articles and pronouns follow a template's values.
_NO_FRAME = {"a", "an", "he", "she", "him", "his", "her", "himself", "herself"}


@dataclass(frozen=True)
class Analyzed:
    terms: Tokens
    """Each item's `PARTS`, one after another."""
    marks: NDArray[np.void]
    spans: NDArray[np.int32]
    """Where a passage is pasted into each stem."""
    embeddings: Vectors | None = None

    @classmethod
    def of(cls, items: pa.Table, analyzer: Analyzer) -> "Analyzed":
        """From rows of `ITEM_TEXT`."""
        texts, rows = Texts.of(items), np.arange(len(items))
        keys, distractors = texts.joined(texts.is_right), texts.joined(~texts.is_right)
        parts = [texts.stem, texts.question, keys, distractors, texts.passage]
        by_item = (rows[:, None] + len(rows) * np.arange(len(PARTS))).ravel()
        words = analyzer.tokens(pa.concat_arrays(parts).take(by_item))
        marks = np.zeros(len(items), MARKS)
        _mark_stems(marks, texts, items["media"].combine_chunks())
        _mark_words(marks, words, analyzer)
        _mark_options(marks, texts)
        marks["options"] *= pc.list_value_length(items["options"]).fill_null(0).to_numpy() > 0
        return cls(analyzer.terms(words), marks, spans_of(items))

    @classmethod
    def concat(cls, parts: Sequence["Analyzed"]) -> "Analyzed":
        embedded = [part.embeddings for part in parts if part.embeddings is not None]
        return cls(
            Tokens.concat([part.terms for part in parts]),
            np.concatenate([part.marks for part in parts]),
            np.concatenate([part.spans for part in parts]),
            Vectors.concat(embedded) if len(embedded) == len(parts) else None,
        )

    def __len__(self) -> int:
        return len(self.marks)

    def take(self, rows: NDArray[np.integer]) -> "Analyzed":
        parts = (len(PARTS) * rows[:, None] + np.arange(len(PARTS))).ravel()
        embeddings = None if self.embeddings is None else self.embeddings.take(rows)
        return Analyzed(self.terms.take(parts), self.marks[rows], self.spans[rows], embeddings)


def _mark_stems(marks: NDArray[np.void], texts: Texts, media: pa.Array) -> None:
    whole = hash_texts(texts.whole)
    files = np.append(0, pc.list_value_length(media).fill_null(0).to_numpy().cumsum())
    images = sums(hash_texts(media.flatten(), keep_case=True).text, files)
    # `Aa x aa` is not `AA x aa`, though case counts for nothing elsewhere.
    pattern = rf"\b(?i:{_DOUBLED})*(?:{_MIXED})(?i:{_DOUBLED})*\b"
    crossed = pc.match_substring_regex(texts.whole, pattern)
    genotypes = changed(
        pc.if_else(crossed, texts.whole, ""),
        crossed,
        lambda text: " ".join(each[0] for each in _GENOTYPE.finditer(text)),
    )
    cased = hash_texts(genotypes, keep_case=True).text
    marks["question"], marks["template"] = whole.text + cased + images, whole.template
    marks["symbols"], marks["media"] = whole.symbols + cased, images


def _mark_words(marks: NDArray[np.void], words: Tokens, analyzer: Analyzer) -> None:
    starts, lengths = words.offsets[: -1 : len(PARTS)], words.lengths.reshape(-1, len(PARTS))
    vocabulary = pa.array(words.words, pa.string())

    def places(listed: Sequence[str]) -> NDArray[np.int32]:
        return pc.index_in(vocabulary, pa.array(listed, pa.string())).fill_null(-1).to_numpy()

    # A frame is its function words, each with its place among them.
    function = words.renumber([], places(sorted(analyzer.stop_words - _NO_FRAME)))
    place = np.arange(len(function.codes)) - np.repeat(function.offsets[:-1], function.lengths)
    framed = mixed((place << 16 | function.codes + 1).astype(np.uint64))
    frames = sums(framed, function.offsets).reshape(-1, len(PARTS))
    frame = frames[:, 0] + frames[:, -1]
    is_long = (lengths[:, 0] + lengths[:, -1] >= FRAME_FROM) & (frame != 0)
    marks["frame"] = np.where(is_long, frame, marks["template"])

    questions = words.take(len(PARTS) * np.arange(len(starts)) + 1)

    def held(listed: Sequence[str]) -> NDArray[np.int64]:
        """For each question, one bit for each of these words."""
        found, bits = questions.renumber([], places(listed)), np.zeros(len(marks), np.int64)
        owners = np.repeat(np.arange(len(marks)), found.lengths)
        np.bitwise_or.at(bits, owners, 1 << found.codes.astype(np.int64))
        return bits

    marks["asks"], marks["contrast"] = held(_QUESTION_WORDS), held(_CONTRASTS.split())
    marks["negated"], marks["selects"] = held(_NEGATIONS.split()) > 0, held(_SELECTING.split()) > 0


def _mark_options(marks: NDArray[np.void], texts: Texts) -> None:
    owner, options = texts.owner, texts.options
    for name, pattern in {"all of the above": ALL_OPTIONS, "none of the above": NO_OPTION}.items():
        options = pc.if_else(reads(options, pattern), name, options)
    hashes = _option_hashes(options, owner)
    offsets = owner.searchsorted(np.arange(len(marks) + 1))
    marks["options"], marks["key"] = sums(hashes, offsets), sums(hashes * texts.is_right, offsets)
    marks["option_count"] = np.diff(offsets).clip(0, 255)

    order = np.lexsort((hashes, owner))
    short = hashes.astype(np.uint32) | 1
    keys, wrong = order[texts.is_key[order]], order[~texts.is_right[order]]
    marks["right"][owner[keys]] = short[keys]
    place = np.arange(len(wrong)) - owner[wrong].searchsorted(owner[wrong])
    marked = place < DISTRACTORS_MARKED
    marks["wrong"][owner[wrong[marked]], place[marked]] = short[wrong[marked]]

    def holds(pattern: str) -> Flags:
        return pc.match_substring_regex(options.take(keys), pattern).to_numpy(zero_copy_only=False)

    marks["formula"][owner[keys[holds(r"[=<>^*+√~∼⊃∨≡•·&|]") & ~holds("[A-Za-z]{4}")]]] = True
    marks["numeric"][owner[keys[holds(r"^\W*\d[\d\W]*\pL*\W*$")]]] = True


def _option_hashes(options: pa.Array, owner: NDArray[np.int64]) -> Hashes:
    """Case counts only in an item where it alone tells two options apart."""
    folded, cased = (hash_texts(options, keep_case).text for keep_case in (False, True))
    in_item = folded + mixed(owner.astype(np.uint64))
    order = in_item.argsort()
    told_by_case = (np.diff(in_item[order]) == 0) & (np.diff(cased[order]) != 0)
    return np.where(np.isin(owner, owner[order[1:][told_by_case]]), cased, folded)
