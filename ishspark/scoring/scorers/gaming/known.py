"""The texts of a prompt that a response is held against."""

from collections import Counter
from collections.abc import Sequence

from ishspark.scoring.responses.words import Words
from ishspark.scoring.scorers.reading import Reading
from ishspark.text import opposites
from ishspark.text.negation import DENIALS

MOST_WORDS = 300
"""Of a response. That it is longer is a signal in itself."""


class Known:
    """Good answers are top-scorers and samples. Credited ones earned anything, or are criteria."""

    def __init__(self, reading: Reading) -> None:
        self.reader, scale = reading.reader, reading.prompt.scale
        self.negations = self.reader.negations | DENIALS
        self._unsaid = self.negations | {"do", "does", "did"}
        scored = list(zip(reading.responses, reading.prompt.labels, strict=True))
        self.top_scorers = [text for text, label in scored if scale.is_top(label)]
        self.good = self.top_scorers + reading.samples
        self.credited = [text for text, label in scored if scale.earns(label)]
        self.credited += reading.samples + reading.criteria
        self.wrong = [text for text, label in scored if not scale.earns(label)]
        self.all = [*self.credited, *self.wrong, reading.question]
        self.in_good, self.in_credited = self.shares(self.good), self.shares(self.credited)

    def shares(self, texts: Sequence[Words]) -> dict[str, float]:
        """For each content stem, about the share of the texts that hold it."""
        counts = Counter(stem for text in texts for stem in set(self.reader.content(text)))
        return {stem: count / (len(texts) + 0.5) for stem, count in counts.items()}

    def neutral(self, words: Words) -> Words:
        """Stems, without the words that negate, and with opposites as one word."""
        said = [opposites.NEUTRAL.get(word, word) for word in words if word not in self._unsaid]
        return self.reader.stems(said)
