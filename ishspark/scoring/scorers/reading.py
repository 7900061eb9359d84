"""A prompt's texts as words, with spelling mended towards the prompt's own vocabulary."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ishspark.scoring.responses.prompt import Prompt
from ishspark.scoring.responses.words import Words
from ishspark.text.english import known_words


class Reading:
    """Reads a word that is neither English nor usual for a prompt as its nearest usual word."""

    def __init__(self, prompt: Prompt, usual: Iterable[str] = ()) -> None:
        """Words that are `usual` stand in for responses that a model does not keep."""
        self.prompt, self.reader = prompt, prompt.reader
        words = prompt.reader.words
        self.question, self.samples = words(prompt.question), list(map(words, prompt.samples))
        self.criteria = [words(criterion.text) for criterion in prompt.criteria]
        counts = Counter(word for text in prompt.responses for word in set(words(text)))
        for text in [self.question, *self.samples, *self.criteria, usual]:
            counts.update(dict.fromkeys(text, 2))
        self.vocabulary = frozenset(counts)
        self._spellings = {word: [word] for word, count in counts.items() if count > 1}
        usual = set(self._spellings)
        if self.reader.numbers != "tokens":  # a word that one response spelt rightly serves too
            usual |= self.vocabulary & known_words()
        self._usual = dict.fromkeys(
            sorted(filter(str.isalpha, usual), key=lambda w: (-counts[w], w))
        )
        self.responses = self.read(prompt.responses)

    def read(self, texts: Sequence[str]) -> list[Words]:
        known, words = self._spellings, self.reader.words
        return [
            [each for word in words(text) for each in known.get(word) or self._mend(word)]
            for text in texts
        ]

    def _mend(self, word: str) -> Words:
        mended = None
        if len(word) > 3 and word.isalpha() and word not in known_words():
            mended = self._nearest(word)
            if not mended and self.reader.numbers != "tokens":
                mended = self._run_together(word) or self._cut_short(word)
        return self._spellings.setdefault(word, mended or [word])

    def _nearest(self, word: str) -> Words | None:
        edits = 1 + (len(word) > 5) + (len(word) > 9)
        found = process.extractOne(
            word, self._usual.keys(), scorer=OSA.distance, score_cutoff=edits
        )
        return found and [found[0]]

    def _run_together(self, word: str) -> Words | None:
        halves = ([word[:at], word[at:]] for at in range(2, min(len(word) - 1, 30)))
        return next((two for two in halves if all(half in self._usual for half in two)), None)

    def _cut_short(self, word: str) -> Words | None:
        return next(([usual] for usual in self._usual if usual.startswith(word)), None)


def with_fitting_reader(prompt: Prompt) -> Prompt:
    """Numbers are read by their form where raters gave `2/4` another label than `1/2`."""

    def conflicts(candidate: Prompt) -> int:
        labels: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for text, label in zip(prompt.responses, prompt.labels, strict=True):
            labels[tuple(candidate.reader.words(text))][label] += 1
        return sum(counts.total() - max(counts.values()) for counts in labels.values())

    by_form = replace(prompt, reader=replace(prompt.reader, numbers="forms"))
    return by_form if conflicts(prompt) >= conflicts(by_form) + 2 else prompt
