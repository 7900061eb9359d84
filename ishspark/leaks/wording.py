"""How a source's sentence differs from an item's question, as typed.

An alignment knows which terms are shared. These features tell a rewording from a sibling: another
number or sign, another thing asked of the same passage, a statement in place of a question.
"""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from rapidfuzz import fuzz

from ishspark.leaks.typos import FAMILY_LETTERS
from ishspark.text.analyzer import Analyzer
from ishspark.text.english import word_counts
from ishspark.text.languages import STOP_WORDS

WORDING = {
    "sorted_likeness": 1, "letters_cover": 1, "letters_purity": 1, "length_ratio": 0,
    "figures_missing": -1, "figures_added": -1, "figures_shared": 1, "signs_changed": -1,
    "negation_changed": -1, "asking_changed": -1, "words_missing": -1, "words_added": -1,
    "uncommon_missing": -1, "uncommon_added": -1, "uncommon_shared": 1, "own_shared": 1,
    "added_from_item": 1, "item_asks": 0, "source_asks": 1, "source_ends": 0, "capital": 0,
}  # fmt: skip
"""Each feature, with the one direction in which it may move the score (0: either)."""
COMMON_COUNT = 8
"""A word is common from so many uses in a million."""

_WORD = re.compile(r"[^\W\d_]{2,}")
_FIGURE = re.compile(r"\d+(?:\.\d+)?")
_SIGN = re.compile(r"[+*^=/<>~_$|\\]|\b(?![aAIs])[^\W\d_]\b")
_NEGATION = re.compile(r"\b(?:not|except|false|incorrect|least|never|cannot)\b|n't")
_ASKING = frozenset(["who", "why", "when", "where", "many", "much"])
_QUESTION_WORDS = _ASKING | {"what", "which", "how", "whom", "whose"}
_SPELT = re.findall(r"\w+", "two three four five six seven eight nine ten")
_NUMERALS = {word: str(number) for number, word in enumerate(_SPELT, 2)}
_FILLERS = STOP_WORDS | _QUESTION_WORDS | {"following", "most", "best", "above", "one", "among"}


class _Typed(NamedTuple):
    words: list[str]
    families: set[str]
    uncommon: set[str]
    trigrams: set[str]
    figures: Counter[str]
    signs: Counter[str]
    negated: bool


@lru_cache(20_000)
def _read(text: str) -> _Typed:
    lower, counts = text.lower(), word_counts()
    words = _WORD.findall(lower)
    content = [word for word in words if word not in _FILLERS]
    letters = " ".join(["", *content, ""])
    return _Typed(
        words,
        {word[:FAMILY_LETTERS] for word in content},
        {word[:FAMILY_LETTERS] for word in content if counts.get(word, 0) < COMMON_COUNT},
        {letters[at : at + 3] for at in range(len(letters) - 2)},
        Counter(_FIGURE.findall(text) + [_NUMERALS[word] for word in words if word in _NUMERALS]),
        Counter(_SIGN.findall(text)),
        bool(_NEGATION.search(lower)),
    )


def sentence_span(match: Mapping[str, Any]) -> tuple[int, int]:
    """The sentences around the question, less any options that run on in them."""
    start, end = match["sentence_start"], match["sentence_end"]
    options = [at for at in match["option_spans"][::2] if at and at >= match["question_end"]]
    return start, max(min([end, *options]), start)


def describe_wording(match: Mapping[str, Any], text: str, analyzer: Analyzer) -> list[float]:
    """A figure for each name in `WORDING`."""
    start, end = sentence_span(match)
    sentence, question = map(analyzer.rewrite, (text[start:end], match["question"]))
    ours, theirs = _read(question), _read(sentence)
    quoted = _read(match["quoted"]).families
    options = _read(" ".join(match["options"] or [])).families
    shared, added = ours.families & theirs.families, theirs.families - ours.families
    trigrams, closing = len(ours.trigrams & theirs.trigrams), text[end : end + 3]
    return [
        fuzz.ratio(" ".join(sorted(ours.words)), " ".join(sorted(theirs.words))) / 100,
        trigrams / (len(ours.trigrams) + 1),
        trigrams / (len(theirs.trigrams) + 1),
        (len(sentence) + 5) / (len(question) + 5),
        len(ours.figures.keys() - theirs.figures),
        len(theirs.figures.keys() - ours.figures - set(_FIGURE.findall(match["quoted"]))),
        (ours.figures & theirs.figures).total(),
        ((ours.signs - theirs.signs) + (theirs.signs - ours.signs)).total(),
        ours.negated != theirs.negated,
        len(_ASKING.intersection(ours.words) ^ _ASKING.intersection(theirs.words)),
        len(ours.families - theirs.families),
        len(added - quoted),
        len(ours.uncommon - theirs.families),
        len(theirs.uncommon - ours.families - quoted - options),
        len(ours.uncommon & theirs.families),
        len(shared - quoted),
        len(added & (quoted | options)),
        "?" in question,
        2 * ("?" in sentence + closing) + (not _QUESTION_WORDS.isdisjoint(theirs.words)),
        max(".:?".find(sign) for sign in closing + " "),
        sentence[:1].isupper(),
    ]
