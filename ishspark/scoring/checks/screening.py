"""Responses that a person should read, whatever the model makes of them."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ishspark.scoring.checks import detector, lexicon
from ishspark.scoring.checks.known import Chosen, Claims, Known
from ishspark.scoring.checks.signals import Signals
from ishspark.scoring.lexical.overlap import overlap_measures
from ishspark.scoring.lexical.reading import Reading
from ishspark.scoring.lexical.texts import Floats, Marks, Texts
from ishspark.scoring.responses.prompt import MAX_CHARACTERS
from ishspark.scoring.responses.words import could_be_word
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
NEAR, SAME, MARGIN = 0.75, 0.93, 0.1
"""The cosines from which a set of words is a variant of another, is all but it, and is nearer."""
WORDS_SHOWN = 8
_PUNCTUATED = re.compile(r"[-,;:/\n=>+\d]|\w\. *\w|  |[a-z][A-Z]")


class Reasons:
    """For each of some responses, the first reason that was given, and the words behind it."""

    def __init__(self, texts: Texts, known: Known) -> None:
        self.texts, self.claims = texts, Claims(texts)
        self.nearness = self.claims.words.cosines(known.claims.words)
        self.names, self.words = np.full((2, len(texts)), None, object)
        self.open = np.ones(len(texts), bool)

    def give(self, name: str | np.ndarray, rows: Chosen, marks: Marks | None = None) -> None:
        if (rows := rows & self.open).any():
            self.names, self.open = np.where(rows, name, self.names), self.open > rows
            if marks is not None:
                listed = self.texts.listed(marks & rows[self.texts.rows], WORDS_SHOWN)
                self.words[rows] = np.array(listed, object)[rows]


class Screen:
    def __init__(self, reading: Reading, is_trained: bool) -> None:
        self._reading, self._reader, self._is_trained = reading, reading.reader, is_trained
        self.known = Known(reading)
        linking = self.known.texts.among(self._reader.analyzer.stop_words)
        self._is_prose = linking.sum() >= PROSE_SHARE * len(linking)
        given = [*reading.samples, *reading.criteria, reading.question]
        self._given = " ".join(word for text in given for word in text)

    @cached_property
    def _signals(self) -> Signals:
        return Signals(self.known, detector.shipped().fluency)

    def reasons(self, typed: Sequence[str], texts: Texts, earning: Chosen | None = None) -> Reasons:
        """Rules come first. The detector judges the rest, if they may be `earning` credit."""
        found = self.rules(typed, texts)
        if not (chosen := found.open if earning is None else found.open & earning).any():
            return found
        signals = self._signals.of(found.claims, found.nearness)
        is_game, names, kinds = detector.shipped().judge(signals, len(self._reading.responses))
        suspected = self.unlike_credited(found, chosen & is_game)
        marks = np.zeros(len(texts.rows), bool)
        for kind in set(kinds[suspected]):
            marks |= self._signals.marks(kind, found.claims) & (kinds == kind)[texts.rows]
        found.give(names + IF_EARNING, suspected, marks)
        return found

    def unlike_credited(self, found: Reasons, chosen: Chosen) -> Chosen:
        """Of some responses, those that repeat no answer with credit."""
        known, unlike = self.known, chosen.copy()
        if len(rows := np.flatnonzero(chosen & (found.nearness.max(axis=1) > 0.999))):
            credited = set(map(tuple, known.texts.take(np.flatnonzero(known.is_credited)).lists()))
            unlike[rows] = [tuple(text) not in credited for text in found.texts.take(rows).lists()]
        return unlike

    def rules(self, typed: Sequence[str], texts: Texts) -> Reasons:
        found, reading = Reasons(texts, self.known), self._reading
        found.give(BLANK, np.array([not text.strip() for text in typed], bool))
        found.give("no_reference", np.full(len(texts), not (self._is_trained or reading.samples)))
        found.give("too_long", np.array(list(map(len, typed))) > MAX_CHARACTERS)
        found.give("gibberish", *self._gibberish(texts))
        copies, echoes, copied = self._copies_of_question(texts)
        found.give("copy_of_question", copies, copied)
        self._find(found, lexicon.PLEADING_WORDS, lexicon.TO_THE_SCORER, "addresses_scorer")
        self._give_lists(found, typed)
        found.give("copy_of_question" + IF_EARNING, echoes, copied)
        if self._is_trained:
            found.give("unfamiliar", *self._unfamiliar(texts))
        self._find(found, lexicon.ADMITTING_WORDS, lexicon.ADMISSION, "hedged" + IF_EARNING)
        claims, unusual = found.claims, detector.UNUSUAL + IF_EARNING
        reverse, like = self.known.reversal(claims, found.nearness)
        is_reversed, has_turn = reverse > like + MARGIN, texts.total(claims.reverses) > 0
        found.give(
            "reversed" + IF_EARNING, is_reversed & (reverse >= SAME) & has_turn, claims.reverses
        )
        found.give(unusual, is_reversed & (reverse >= NEAR), claims.reverses)
        denied = self.known.denies_the_usual(claims)
        found.give(unusual, texts.total(denied) > 0, denied | claims.negates)
        return found

    def novelty(self, texts: Texts) -> Floats:
        """The share of each response's words that the prompt has never seen."""
        return texts.total(~texts.among(self._reading.vocabulary)) / texts.lengths.clip(1)

    def _copies_of_question(self, texts: Texts) -> tuple[Chosen, Chosen, Marks]:
        """Those that give it back, those that hold much of it and add nothing, and its words."""
        question, asked, count = self._reading.question, len(self._reading.question), texts.lengths
        overlap, _, lesk, _ = overlap_measures(texts.tokens, Tokens.from_lists([question]))[:, 0].T
        # Most of the question, or one long stretch of it. Choosing words from it is no copy.
        is_long = (overlap >= max(0.8 * asked, 3)) | ((count >= 8) & (lesk * asked >= 0.8 * count))
        is_asked = texts.is_content & (texts.look_up(*self.known.asked) > 0)
        adds = texts.total(texts.is_content > (is_asked | texts.among({"think"}))) > 0
        echoes = (overlap >= np.maximum(0.7 * count, max(0.6 * asked, 5))) > adds
        return (overlap >= 0.85 * count) & is_long, echoes, is_asked

    def _find(
        self, found: Reasons, cues: Collection[str], phrase: re.Pattern[str], name: str
    ) -> None:
        """Give a reason for a phrase that the prompt's own texts lack. It holds one of `cues`."""
        texts = found.texts
        if len(rows := np.flatnonzero((texts.total(texts.among(cues)) > 0) & found.open)):
            for row, words in zip(rows, texts.take(rows).lists(), strict=True):
                said = [m[0] for m in phrase.finditer(" ".join(words)) if m[0] not in self._given]
                if said:
                    found.names[row], found.words[row], found.open[row] = name, said[0], False

    def _gibberish(self, texts: Texts) -> tuple[Chosen, Marks]:
        """Mostly letters that make no word, or a few words over and over."""
        vocabulary, is_english = self._reading.vocabulary, self._reader.language == ENGLISH
        real = texts.each(lambda word: word in vocabulary or not is_english or could_be_word(word))
        letters, count, distinct = texts.each(len, int), texts.lengths, texts.total(texts.is_first)
        repeats = (count >= 6) & (distinct <= np.minimum(count / 3, 3 + count / 8))
        is_noise = 2 * texts.total(letters * real) <= texts.total(letters)
        return repeats | is_noise, ~real | repeats[texts.rows]

    def _is_list(self, texts: Texts) -> Chosen:
        """Several words, with next to no function word between them."""
        count = texts.total(texts.each(str.isalpha))
        linking = texts.total(texts.among(self._reader.analyzer.stop_words))
        return (count >= (5 if self._is_prose else 8)) & (linking <= 0.1 * count)

    def _give_lists(self, found: Reasons, typed: Sequence[str]) -> None:
        """The prompt's words in an order seldom seen. Punctuated notes may be honest."""
        known, texts = self.known, found.texts
        if not (lists := self._is_list(texts) & found.open).any():
            return
        novelty = self.novelty(texts)
        lists &= (known.pairs_seen(texts) < (texts.lengths - 1) / 2) & (novelty < 0.5)
        is_heap = lists & (novelty < 0.1) & (texts.total(texts.is_content) > 5)
        is_heap &= (
            self._is_list(known.texts)[known.is_credited].sum()
            <= USUAL_LISTS * known.is_credited.sum()
        )
        is_heap[is_heap] = [not _PUNCTUATED.search(text) for text in compress(typed, is_heap)]
        found.give("keywords", is_heap, texts.is_content)
        found.give(detector.UNUSUAL + IF_EARNING, lists, texts.is_content)

    def _unfamiliar(self, texts: Texts) -> tuple[Chosen, Marks]:
        counted = texts.is_content | (texts.total(texts.is_content) == 0)[texts.rows]
        is_new = counted & (texts.look_up(*self.known.stems) == 0)
        return texts.total(counted > is_new) < LEAST_FAMILIAR * texts.total(counted), is_new


def settled(reasons: Sequence[str | None], earning: Chosen) -> NDArray[np.object_]:
    """A game that gets no credit needs no review."""
    return np.array(
        [
            reason
            and (reason.removesuffix(IF_EARNING) if earns or reason[-1] != IF_EARNING else None)
            for reason, earns in zip(reasons, earning.tolist(), strict=True)
        ],
        object,
    )
