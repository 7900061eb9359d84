"""Signs that a response has a good answer's words without saying what that answer says.

Each is measured against what is known of the prompt, so it means the same for any prompt.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import log, log1p

import numpy as np

from ishspark.scoring.responses.words import Words
from ishspark.scoring.scorers.gaming import lexicon
from ishspark.scoring.scorers.gaming.edits import Edits
from ishspark.scoring.scorers.gaming.fluency import tag_pairs
from ishspark.scoring.scorers.gaming.known import MOST_WORDS, Known
from ishspark.scoring.scorers.reading import Reading
from ishspark.text import opposites
from ishspark.text.languages import ENGLISH
from ishspark.text.numbers import is_numeral

NEGATION_REACH = 4
USUAL_FLUENCY = 0.4
"""Stands in for the languages whose word order is not modelled."""


class Signals:
    def __init__(self, reading: Reading, fluency: Mapping[str, float]) -> None:
        reader, known = reading.reader, Known(reading)
        credited, texts = known.credited, known.all
        self._reader, self._fluency, self._edits = reader, fluency, Edits(reading, known)
        self._negations, self._turning = known.negations, known.negations | {"less", "fewer"}
        self.credited = set(map(tuple, credited))
        self._sizes = len(reading.responses), len(credited)
        self._asked = set(reader.content(reading.question))
        self._hedges = lexicon.HEDGES.difference(reading.question, *reading.samples)
        self._scoring_words = lexicon.SCORING_WORDS.difference(*texts)
        self._known, self._keyness = set(known.shares(texts)), known.in_good
        wrong = known.shares(known.wrong)
        self._only_wrong = {stem: wrong[stem] for stem in wrong if stem not in known.in_credited}
        self._essential = sorted(self._keyness, key=lambda stem: (-self._keyness[stem], stem))[:8]
        self._pairs = {pair for text in texts for pair in pairwise(reader.stems(text))}
        self._ordered = set().union(*map(_ordered_pairs, map(reader.content, credited)))
        self._stances = set().union(*map(self._stance, credited))
        denied = list(map(self._denied, credited))
        self._usually_denied = set().union(*denied)
        self._denial_share = sum(map(bool, denied)) / (len(credited) + 1)
        self._or_share = sum("or" in text for text in credited) / (len(credited) + 1)
        self._long = float(np.quantile(list(map(len, known.good or texts)), 0.9)) + 3
        self._usual_function_share = np.mean([self._function_share(t) for t in texts if t] or [0])
        self._most_numbers = max((len(set(filter(is_numeral, t))) for t in known.good), default=0)

    def of(self, texts: Sequence[Words]) -> list[dict[str, float]]:
        return [
            self._wording(text) | self._stance_signals(text[:MOST_WORDS]) | edits
            for text, edits in zip(texts, self._edits.of(texts), strict=True)
        ]

    def _function_share(self, words: Words) -> float:
        """`and` does not make a sentence of a list."""
        stop_words = self._reader.analyzer.stop_words
        return sum(w in stop_words and w not in lexicon.JOINERS for w in words) / max(len(words), 1)

    def _wording(self, words: Words) -> dict[str, float]:
        stems, content = self._reader.stems(words), set(self._reader.content(words))
        pairs, count, sure = list(pairwise(stems)), max(len(content), 1), min(len(words), 10) / 10
        known = sum(stem in self._known for stem in content) / count
        seen = (sum(pair in self._pairs for pair in pairs) + 1) / (len(pairs) + 1)
        flow = [self._fluency.get(pair, 0) for pair in tag_pairs(words)]
        flow = flow if self._reader.language == ENGLISH else [USUAL_FLUENCY] * len(flow)
        only_wrong = [self._only_wrong[stem] for stem in content if stem in self._only_wrong]
        function_share, numbers = self._function_share(words), set(filter(is_numeral, words))
        lacking = [self._keyness[stem] for stem in self._essential if stem not in content]
        return {
            "training": log1p(self._sizes[0]) / 3,
            "credited": log1p(self._sizes[1]) / 3,
            "length": log1p(len(words)) / 2,
            "too_long": max(0, log(max(len(words), 1) / self._long)),
            "repeated": 1 - (len(set(pairs)) + 1) / (len(pairs) + 1),
            "function_words": function_share,
            "too_few_function_words": sure * max(0, self._usual_function_share - function_share),
            "known_words": known,
            "unseen_pairs": sure * known * (1 - seen),
            "fluency": sure * (sum(flow) / len(flow) - USUAL_FLUENCY),
            "stumbles": sum(value for value in flow if value < -1) / len(flow),
            "from_question": sure * len(content & self._asked) / count,
            "of_question": len(content & self._asked) / max(len(self._asked), 1),
            "about_scoring": log1p(len(self._scoring_words.intersection(words))),
            "new_words": log1p(len(content - self._known)),
            "wrong_words": log1p(len(only_wrong)),
            "usual_wrong_words": min(sum(only_wrong), 1),
            "extra_numbers": log1p(max(0, len(numbers) - self._most_numbers)),
            "missing": max(lacking, default=0),
        }

    def _stance_signals(self, words: Words) -> dict[str, float]:
        stances, content = self._stance(words), self._reader.content(words)
        turned = [s for s in stances - self._stances if (s[0], not s[1]) in self._stances]
        ordered, denied = _ordered_pairs(content), self._denied(words) - self._usually_denied
        backwards = sum(pair[::-1] in self._ordered for pair in ordered - self._ordered)
        opposed = [word for word in set(words) if word in opposites.OPPOSITES]
        return {
            "turned": min(sum(self._keyness.get(stem, 0) for stem, _ in turned), 2),
            "denied": max((self._keyness.get(stem, 0) for stem in denied), default=0),
            "usual_denials": self._denial_share,
            "both_stances": log1p(sum((stem, not side) in stances for stem, side in stances) / 2),
            "both_opposites": any(set(opposites.OPPOSITES[word]) & set(words) for word in opposed),
            "backwards": backwards / (len(ordered) + 3),
            "hedges": log1p(sum(word in self._hedges for word in words)),
            "alternatives": log1p(words.count("or") + words.count("/")) * (1 - self._or_share),
        }

    def _stance(self, words: Words) -> set[tuple[str, bool]]:
        """Each content stem, with whether a negation before it or its own sense reverses it."""
        found, reach = set(), 0
        for word in words:
            reach = NEGATION_REACH + 1 if word in self._negations else reach - 1
            reach *= word not in ("but", "because", "so", "and")
            if word not in self._negations and word not in self._reader.function_words:
                [stem] = self._reader.stems([opposites.NEUTRAL.get(word, word)])
                found.add((stem, (reach > 0) != (word in opposites.REVERSING)))
        return found

    def _denied(self, words: Words) -> set[str]:
        """The first content stem after each negation, `less` or `fewer`."""
        after = (words[at + 1 : at + 4] for at, word in enumerate(words) if word in self._turning)
        return {stem for each in after for stem in self._reader.content(each)[:1]}


def _ordered_pairs(stems: Words) -> set[tuple[str, str]]:
    return {(a, b) for at, a in enumerate(stems) for b in stems[at + 1 : at + 4] if a != b}
