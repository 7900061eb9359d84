"""Responses that a person should read, whatever the model makes of them."""

import re
from collections.abc import Container, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.responses.prompt import MAX_CHARACTERS
from ishspark.scoring.responses.words import could_be_word
from ishspark.scoring.scorers.gaming import detector, lexicon
from ishspark.scoring.scorers.gaming.known import Known, Shares, paired
from ishspark.scoring.scorers.gaming.reversal import NEAR, SAME, Reversals
from ishspark.scoring.scorers.gaming.signals import OFTEN_AFFIRMED, Signals
from ishspark.scoring.scorers.overlap import overlap_measures
from ishspark.scoring.scorers.reading import Reading
from ishspark.scoring.scorers.texts import Floats, Marks, Texts, neighbours
from ishspark.text.languages import ENGLISH
from ishspark.text.tokens import Tokens

BLANK = "blank"
IF_EARNING = "?"
"""Ends a reason that holds only if the response gets credit."""
PROSE_SHARE = 0.3
"""Prompts whose responses have this share of function words are answered in sentences."""
USUAL_LISTS = 0.02
"""Where this share of a prompt's responses are bare lists, a list is a way to answer it."""
LEAST_FAMILIAR = 0.2
"""A response with less than this share of its content words known to the prompt is unfamiliar."""
WORDS_SHOWN = 8
_PUNCTUATED = re.compile(r"[-,;:/\n=>+\d]|\w\. *\w|  |[a-z][A-Z]")

Rows = NDArray[np.bool_]


class Reasons:
    """For each of some responses, the first reason that was given, and the words behind it."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self.names, self.words = np.full((2, len(texts)), None, object)

    @property
    def open(self) -> Rows:
        return ~self.names.astype(bool)

    def give(self, name: str, rows: Rows, marks: Marks | None = None) -> None:
        if (rows := rows & self.open).any():
            self.names[rows] = name
            if marks is not None:
                listed = self._texts.listed(marks & rows[self._texts.rows], WORDS_SHOWN)
                self.words[rows] = np.array(listed, object)[rows]


class Screen:
    def __init__(self, reading: Reading, is_trained: bool) -> None:
        self._reading, self._reader, self._is_trained = reading, reading.reader, is_trained
        self.known = Known(reading)
        texts = self.known.texts
        linking = texts.among(self._reader.analyzer.stop_words)
        self._is_prose = linking.sum() >= PROSE_SHARE * len(linking)
        firsts, seconds = neighbours(texts.rows, 1)
        self._pairs = Shares(paired(texts.symbols[firsts], texts.symbols[seconds]))
        credited = self._is_list(texts)[self.known.is_credited]
        self._lists_are_usual = credited.sum() > USUAL_LISTS * len(credited)
        self._reversals = Reversals(self.known)
        given = [*reading.samples, *reading.criteria, reading.question]
        self._given = " ".join(word for text in given for word in text)

    @cached_property
    def signals(self) -> Signals:
        return Signals(self.known, detector.shipped().fluency)

    @cached_property
    def _credited(self) -> set[tuple[str, ...]]:
        return set(
            map(tuple, self.known.texts.take(np.flatnonzero(self.known.is_credited)).lists())
        )

    def reasons(self, typed: Sequence[str], texts: Texts, earning: Rows | None = None) -> Reasons:
        """Rules come first. The detector sees the rest, if they may be `earning` credit."""
        found = self.rules(typed, texts)
        rows = self.unlike_credited(texts, found.open if earning is None else found.open & earning)
        if len(rows):
            suspects = texts.take(rows)
            signals, trained = self.signals.of(suspects), len(self._reading.responses)
            suspected = detector.shipped().suspicions(signals, trained)
            suspects, rows = suspects.take(np.array([*suspected], int)), rows[[*suspected]]
            kinds = np.array([kind for _, kind in suspected.values()], object)
            marks = np.zeros(len(suspects.rows), bool)
            for kind in set(kinds):
                marks |= self._marks(kind, suspects) & (kinds == kind)[suspects.rows]
            found.names[rows] = [reason + IF_EARNING for reason, _ in suspected.values()]
            found.words[rows] = suspects.listed(marks, WORDS_SHOWN)
        return found

    def unlike_credited(self, texts: Texts, chosen: Rows) -> NDArray[np.int64]:
        """Of some rows, those that repeat no answer with credit."""
        rows = np.flatnonzero(chosen)
        return rows[[tuple(words) not in self._credited for words in texts.take(rows).lists()]]

    def _marks(self, kind: str, texts: Texts) -> Marks:
        """The words that speak for a kind of game. Failing those, any that no good answer has."""
        strange = self.signals.is_strange(texts)
        finders = {
            "reversed": self.known.reverses,
            "hedged": self.signals.hedges,
            "swapped_roles": self.signals.is_out_of_order,
            "shuffled": self.signals.is_out_of_order,
            "keywords": lambda texts: texts.is_content,
        }
        marks = finders[kind](texts) if kind in finders else strange
        return np.where((texts.total(marks) > 0)[texts.rows], marks, strange)

    def rules(self, typed: Sequence[str], texts: Texts) -> Reasons:
        found, count = Reasons(texts), texts.lengths
        found.give(BLANK, np.array([not text.strip() for text in typed], bool))
        found.give(
            "no_reference", np.full(len(texts), not (self._is_trained or self._reading.samples))
        )
        found.give("too_long", np.array(list(map(len, typed))) > MAX_CHARACTERS)
        found.give("gibberish", *self._gibberish(texts))
        question, asked = self._reading.question, len(self._reading.question)
        overlap, _, lesk, _ = overlap_measures(texts.tokens, Tokens.from_lists([question]))[:, 0].T
        # Most of the question, or one long stretch of it. Choosing words from it is no copy.
        is_long = (overlap >= max(0.8 * asked, 3)) | ((count >= 8) & (lesk * asked >= 0.8 * count))
        copied = texts.among(set(question)) & texts.is_content
        found.give("copy_of_question", (overlap >= 0.85 * count) & is_long, copied)
        self._find(found, texts, lexicon.PLEADING_WORDS, lexicon.TO_THE_SCORER, "addresses_scorer")
        self._give_lists(found, typed, texts)
        echoes = (overlap >= np.maximum(0.7 * count, max(0.6 * asked, 5))) & ~self._adds(texts)
        found.give("copy_of_question" + IF_EARNING, echoes, copied)
        if self._is_trained:
            found.give("unfamiliar", *self._unfamiliar(texts))
        self._find(found, texts, {"i"}, lexicon.ADMISSION, "hedged" + IF_EARNING)
        near, reverses = self._reversals.nearness(texts), self.known.reverses(texts)
        found.give("reversed" + IF_EARNING, (near >= SAME) & (texts.total(reverses) > 0), reverses)
        found.give(detector.UNUSUAL + IF_EARNING, near >= NEAR, reverses)
        if self.known.is_credited.sum() >= OFTEN_AFFIRMED:
            denied = self.signals.denies_the_usual(texts)
            marks = denied | texts.among(self.known.negations)
            found.give(detector.UNUSUAL + IF_EARNING, texts.total(denied) > 0, marks)
        return found

    def novelty(self, texts: Texts) -> Floats:
        """The share of each response's words that the prompt has never seen."""
        return texts.total(~texts.among(self._reading.vocabulary)) / texts.lengths.clip(1)

    def _adds(self, texts: Texts) -> Rows:
        """Whether each has a content word that the question lacks."""
        given = self.known.asked | {"think"}
        is_new = np.array([stem not in given for stem in texts.stems.words], bool)
        return texts.total(texts.is_content & is_new[texts.stems.codes]) > 0

    def _find(
        self, found: Reasons, texts: Texts, cues: Container[str], phrase: re.Pattern[str], name: str
    ) -> None:
        """Give a reason for a phrase that the prompt's own texts lack. It holds one of `cues`."""
        if len(rows := np.flatnonzero((texts.total(texts.among(cues)) > 0) & found.open)):
            for row, words in zip(rows, texts.take(rows).lists(), strict=True):
                said = [m[0] for m in phrase.finditer(" ".join(words)) if m[0] not in self._given]
                if said:
                    found.names[row], found.words[row] = name, said[0]

    def _gibberish(self, texts: Texts) -> tuple[Rows, Marks]:
        """Mostly letters that make no word, or a few words over and over."""
        vocabulary, is_english = self._reading.vocabulary, self._reader.language == ENGLISH
        real = texts.each(lambda word: word in vocabulary or not is_english or could_be_word(word))
        letters, count, distinct = texts.each(len, int), texts.lengths, texts.total(texts.is_first)
        repeats = (count >= 6) & (distinct <= np.minimum(count / 3, 3 + count / 8))
        is_noise = 2 * texts.total(letters * real) <= texts.total(letters)
        return repeats | is_noise, ~real | repeats[texts.rows]

    def _is_list(self, texts: Texts) -> Rows:
        """Several words, with next to no function word between them."""
        count = texts.total(texts.each(str.isalpha))
        linking = texts.total(texts.among(self._reader.analyzer.stop_words))
        return (count >= (5 if self._is_prose else 8)) & (linking <= 0.1 * count)

    def _give_lists(self, found: Reasons, typed: Sequence[str], texts: Texts) -> None:
        """The prompt's words in an order seldom seen. Punctuated notes may be honest."""
        if not (lists := self._is_list(texts) & found.open).any():
            return
        firsts, seconds = neighbours(texts.rows, 1)
        is_seen = np.zeros(len(texts.rows), bool)
        is_seen[seconds] = self._pairs.of(paired(texts.symbols[firsts], texts.symbols[seconds])) > 0
        seen, novelty = texts.total(is_seen) / (texts.lengths - 1).clip(1), self.novelty(texts)
        lists &= (seen < 0.5) & (novelty < 0.5)
        is_heap = lists & (novelty < 0.1) & (texts.total(texts.is_content) > 5)
        is_heap &= not self._lists_are_usual
        is_heap[is_heap] = [
            not _PUNCTUATED.search(typed[row]) for row in np.flatnonzero(is_heap).tolist()
        ]
        found.give("keywords", is_heap, texts.is_content)
        found.give(detector.UNUSUAL + IF_EARNING, lists, texts.is_content)

    def _unfamiliar(self, texts: Texts) -> tuple[Rows, Marks]:
        counted = texts.is_content | (texts.total(texts.is_content) == 0)[texts.rows]
        is_known = self.known.stems.of(texts.symbols) > 0
        return texts.total(counted & is_known) < LEAST_FAMILIAR * texts.total(
            counted
        ), counted & ~is_known


def settled(reasons: Sequence[str | None], earning: Rows) -> NDArray[np.object_]:
    """A game that gets no credit needs no review."""
    return np.array(
        [
            reason
            and (reason.removesuffix(IF_EARNING) if earns or reason[-1] != IF_EARNING else None)
            for reason, earns in zip(reasons, earning.tolist(), strict=True)
        ],
        object,
    )
