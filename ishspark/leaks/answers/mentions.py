"""Whether a post, or a reply to it, names an item's key in its own loose way."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import regex
from rapidfuzz.distance import OSA, Prefix

from ishspark.formats.item_limits import ANSWER_SEPARATOR
from ishspark.formats.keys import positions_of
from ishspark.leaks.bank.lexicon import terms_of
from ishspark.leaks.bank.typos import FAMILY_LETTERS
from ishspark.leaks.voice import TALK_WORDS
from ishspark.text.analyzer import Analyzer
from ishspark.text.located import spelling
from ishspark.text.negation import ends_in_negation
from ishspark.text.opposites import are_opposite

LONG_REPLY = 160
"""A longer message has a subject of its own."""

_TOKEN = regex.compile(
    r"(?V1)[a-z]++(?=[ ,.])|\d+(?:[.,]\d+)*|[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+(?:['’]\w+)?|\w"
)
_CLAUSE = re.compile(r"(?:[^.?!;\n(]|\.(?=\d))+")
_LISTS = re.compile(r"\b(?:options?|choices?|between|btw|vs|or)\b| / ")
_CHOOSES = re.compile(r"\b(?:ans|answer|put|picked|chose|marked|went|said|think|its|it's|so)\b|->")
_ALL = re.compile(r"all (?:of )?(?:the|these|above)")

Word = tuple[str, str]
"""As spelt, and its term."""
Span = tuple[int, int]


def mention_of_key(
    text: str, item: Mapping[str, Any], analyzer: Analyzer, is_reply: bool = False
) -> Span | None:
    """The span of the words that name it. A key that is only listed among options is not named."""
    if is_reply and len(text) > LONG_REPLY:
        return None
    options = item["options"] or item["answer"].split(ANSWER_SEPARATOR)
    keys = positions_of(item["key"]) if item["options"] else range(len(options))
    lower = text.lower() if len(text.lower()) == len(text) else text
    words = _reader(analyzer)
    typed = set(chain.from_iterable(map(words, set(lower.split()))))
    stem, worded = {term for _, term in words(item["question"])}, list(map(words, options))

    def named(place: int) -> list[Span]:
        rivals = [each for at, each in enumerate(worded) if at != place and item["options"]]
        if _ALL.match(options[place].lower()):
            return [found.span() for found in re.finditer(r"\ball\b(?! true)", lower)]
        if not (naming := _naming(worded[place], stem, rivals, typed)):
            return []
        return [t.span() for t in _TOKEN.finditer(lower) if not naming.isdisjoint(words(t[0]))]

    found = [named(place) for place in keys if place < len(options)]
    if not (spans := list(chain(*found))) or (item["options"] and not all(found)):
        return None
    last, end = max(spans)
    clause = next(each for each in _CLAUSE.finditer(lower) if each.end() >= end)
    lead = lower[max(last - 20, 0) : last]
    is_listed, is_denied = (
        _LISTS.search(clause[0]) and not _CHOOSES.search(lead),
        ends_in_negation(lead),
    )
    for place in set(range(len(options))).difference(keys) if is_listed or is_denied else ():
        if any(is_denied or clause.start() <= at < clause.end() for at, _ in named(place)):
            return None
    return min(at for at, _ in spans if at >= clause.start() or at == last), end


def _naming(
    words: Sequence[Word], stem: set[str], rivals: Sequence[Sequence[Word]], said: set[Word]
) -> set[Word]:
    """The words that name an option by words of its own, which tell it from the others."""
    shared = [{term for _, term in rival} for rival in rivals]
    fresh = [word for word in words if word[1] not in stem] or words
    own = [word for word in fresh if not any(word[1] in each for each in shared)]
    # Options may differ only in how they combine the same words.
    wanted = own or [word for word in fresh if not all(word[1] in each for each in shared)]
    initials, taken = "".join(spelt[0] for spelt, _ in words), set().union(*shared)
    firsts = set(initials).union(term[0] for _, term in wanted)
    naming, held = set(), set()
    for typed in said:
        if typed[0][0] not in firsts and typed[1][0] not in firsts:
            continue
        is_rival = typed[1] in taken
        meant = {
            w for w in wanted if w[1] == typed[1] or (not is_rival and _is_alike(typed[0], w[0]))
        }
        at = initials.find(typed[0])
        if at >= 0 and not is_rival and (len(typed[0]) > 2 or typed[0] == initials[:2] == initials):
            meant |= set(words[at : at + len(typed[0])]).intersection(wanted)
        if meant:
            naming.add(typed)
            held |= meant
    enough = min(len(set(own)) / 3, 2) if own else 0.7 * len(set(wanted))
    return naming if len(held) >= enough else set()


def _is_alike(typed: str, word: str) -> bool:
    """Clipped, mistyped, or with another ending: `inhib`, `adenylyl` for `adenylate`."""
    if not word.isalpha() or typed[0] != word[0] or are_opposite(typed, word):
        return False
    same, longer = Prefix.similarity(typed, word), max(len(typed), len(word))
    if same == len(typed):
        return same > 2 and typed not in TALK_WORDS
    if re.fullmatch(".[^aeiouy]{2,4}", typed) and typed not in TALK_WORDS:  # `plts`, `ecg`
        return len(word) > 2 * len(typed) and bool(re.match(".*".join(map(re.escape, typed)), word))
    # Words that only begin alike, such as hyperkalemia and hypernatremia, differ in more.
    has_root = same > FAMILY_LETTERS and longer - same <= 3
    return has_root or (longer > FAMILY_LETTERS and OSA.distance(typed, word) <= 1)


@lru_cache(1)
def _reader(analyzer: Analyzer) -> Callable[[str], tuple[Word, ...]]:
    """From a text to its words. Most texts and nearly all tokens recur."""

    @lru_cache(100_000)
    def word(token: str) -> Word | None:
        if (spelt := spelling(token)) and spelt not in analyzer.stop_words:
            return spelt, terms_of([spelt], analyzer.language)[0]
        return None

    @lru_cache(100_000)
    def words(text: str) -> tuple[Word, ...]:
        return tuple(filter(None, map(word, _TOKEN.findall(analyzer.rewrite(text).lower()))))

    return words
