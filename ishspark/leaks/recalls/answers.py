"""Whether a post, or a reply to it, names an item's key in its own loose way."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from rapidfuzz.distance import OSA

from ishspark.formats.item_limits import ANSWER_SEPARATOR
from ishspark.leaks.index import key_positions
from ishspark.leaks.lexicon import terms_of
from ishspark.leaks.recalls.clues import TOKEN
from ishspark.leaks.recalls.shorthand import spelled_out
from ishspark.leaks.recalls.voice import TALK
from ishspark.leaks.typos import FAMILY_LETTERS
from ishspark.text.analyzer import Analyzer
from ishspark.text.languages import ENGLISH
from ishspark.text.located import spelling

LONG_REPLY = 160
"""A longer message has a subject of its own."""

_CLAUSE = re.compile(r"(?:[^.?!;\n(]|\.(?=\d))+")
_LISTS = re.compile(r"\b(?:options?|choices?|between|btw|vs|or)\b| / ")
_CHOOSES = re.compile(r"\b(?:ans|answer|put|picked|chose|marked|went|said|think|its|it's|so)\b|->")
_DENIES = re.compile(r"\b(?:not|isn'?t|wasn'?t)\W+$")
_ALL = re.compile(r"all (?:of )?(?:the|these|above)")

Word = tuple[str, str]
"""As spelt, and its term."""


def mention_of_key(
    text: str, item: Mapping[str, Any], analyzer: Analyzer, is_reply: bool = False
) -> tuple[int, int] | None:
    """The span of the words that name it. A key that is only listed among options is not named."""
    if is_reply and len(text) > LONG_REPLY:
        return None
    options = item["options"] or item["answer"].split(ANSWER_SEPARATOR)
    keys = key_positions(item["key"]) if item["options"] else range(len(options))
    lower = text.lower() if len(text.lower()) == len(text) else text
    tokens = [(t.span(), _readings(t[0], analyzer)) for t in TOKEN.finditer(lower)]
    stem = {term for _, term in _words(item["question"], analyzer)}
    worded = [_words(option, analyzer) for option in options]
    named: dict[int, list[tuple[int, int]]] = {}
    for place, words in enumerate(worded):
        rivals = [each for at, each in enumerate(worded) if at != place and item["options"]]
        named[place] = _named(words, stem, rivals, tokens)
        if not named[place] and _ALL.match(options[place].lower()):
            named[place] = [found.span() for found in re.finditer(r"\ball\b(?! true)", lower)]
    spans = [span for place in keys for span in named.get(place, ())]
    if not spans or (item["options"] and not all(named.get(place) for place in keys)):
        return None
    start, end = min(spans)[0], max(spans)[1]
    clause = next(each for each in _CLAUSE.finditer(lower) if each.end() >= end)
    others = [at for place in named if place not in keys for at, _ in named[place]]
    is_listed = _LISTS.search(clause[0]) and any(
        clause.start() <= at < clause.end() for at in others
    )
    lead = lower[max(max(spans)[0] - 20, 0) : max(spans)[0]]
    if (is_listed and not _CHOOSES.search(lead)) or (others and _DENIES.search(lead)):
        return None
    return max(
        start, min(at for at, _ in spans if at >= clause.start() or at == max(spans)[0])
    ), end


def _named(
    words: Sequence[Word],
    stem: set[str],
    rivals: Sequence[Sequence[Word]],
    tokens: Sequence[tuple[tuple[int, int], Sequence[Word]]],
) -> list[tuple[int, int]]:
    """The tokens that name an option by words of its own, which tell it from the others."""
    shared = [{term for _, term in rival} for rival in rivals]
    fresh = [word for word in words if word[1] not in stem] or words
    own = [word for word in fresh if not any(word[1] in each for each in shared)]
    # Options may differ only in how they combine the same words.
    wanted = own or [word for word in fresh if not all(word[1] in each for each in shared)]
    initials = "".join(spelt[0] for spelt, _ in words)
    spans, held = [], set()
    for span, readings in tokens:
        meant = {word for word in wanted if any(_is_alike(each, word) for each in readings)}
        if readings and len(initials) > 1 and readings[0][0] == initials:
            meant = set(wanted)
        spans += [span] * bool(meant)
        held |= meant
    return (
        spans if len(held) >= (min(len(set(own)) / 3, 2) if own else 0.7 * len(set(wanted))) else []
    )


def _is_alike(typed: Word, word: Word) -> bool:
    (short, term), (long, wanted) = typed, word
    if term == wanted or not long.isalpha():
        return term == wanted
    is_clipped = len(short) > 2 and short not in TALK and long.startswith(short)
    # Words that begin alike, such as hyperkalemia and hypernatremia, must end alike too.
    slips = max(len(short), len(long)) // 6
    return is_clipped or (
        len(short) >= FAMILY_LETTERS and OSA.distance(short, long) <= min(slips, 1)
    )


@lru_cache(50_000)
def _readings(token: str, analyzer: Analyzer) -> tuple[Word, ...]:
    return _words(f"{token} {spelled_out(token, analyzer.language == ENGLISH)}", analyzer)


@lru_cache(20_000)
def _words(text: str, analyzer: Analyzer) -> tuple[Word, ...]:
    typed = TOKEN.findall(re.sub(r"(?<=\d),(?=\d{3})", "", analyzer.rewrite(text).lower()))
    words = [word for word in map(spelling, typed) if word and word not in analyzer.stop_words]
    return tuple(zip(words, terms_of(words, analyzer.language), strict=True))
