"""Where a source gives away the key of an item that was found in it."""

import re
from collections.abc import Sequence

import regex
from rapidfuzz import fuzz

from ishspark.formats.item_limits import ANSWER_SEPARATOR
from ishspark.formats.keys import positions_of
from ishspark.leaks.answers.mentions import mention_of_key
from ishspark.leaks.answers.sightings import NEXT_QUESTION, REACH, Sighting, Span
from ishspark.leaks.claims import Match
from ishspark.leaks.copies.verify import QUESTION_SHARE
from ishspark.leaks.places import Places
from ishspark.leaks.sources.answer_lists import listed_letter
from ishspark.text.analyzer import Analyzer
from ishspark.text.spellings import letters_and_signs

HEADING_REACH = 120
_BARE_LETTER = re.compile(
    r"(?i:(?:i (?:put|picked|chose|think)|it'?s|it (?:is|was)) )?\(?[A-Ja-j]\W*"
)
_HEADING = re.compile(
    r"(?m)^\W*(?:(?i:question|item|no)\W{1,2})?[A-Za-z]{0,4}[-_]?\d[\w.-]*(?:\W{0,4}?[(\[]([A-J])[)\]]"
    r"|\W{1,5}(?i:ans(?:wer)?|key|correct(?: answer)?)\W{1,3}([A-Ja-j])\b[)\]]?)"
    r"(?: *[(\[][^\n]{0,60})?\W*\Z"
)
_ARTICLE = re.compile(r"^(?:the|an?) (?=\w)", re.I)


def key_of(match: Match) -> set[int]:
    return {place for place in positions_of(match["key"]) if place < len(match["options"])}


def find_key(match: Match, places: Places, start: int, end: int, analyzer: Analyzer) -> Span | None:
    """In the piece's text, for a match whose excerpt runs from `start` to `end`."""
    text = places.piece["text"]
    if "question_end" in match:
        found = _beside_copy(match, places, start, analyzer)
    else:
        found = _moved(mention_of_key(text[start:end], match, analyzer), start)
    for first, last in [] if found else places.replies(start, end):
        reply = text[first:last].strip()
        if "option_spans" in match and match["options"] and _BARE_LETTER.fullmatch(reply):
            letter = re.findall(r"\w", reply)[-1], (0, 0)
            if _sighting(match, text)[1].exposes(key_of(match), letter):
                return first, first + len(reply)
        if found := _moved(mention_of_key(reply, match, analyzer, is_reply=True), first):
            break
    return found


def _beside_copy(match: Match, places: Places, start: int, analyzer: Analyzer) -> Span | None:
    text, offset = places.piece["text"], places.piece["offset"]
    origin, sighting = _sighting(match, text)
    if not match["options"]:
        answers = match["answer"].split(ANSWER_SEPARATOR)
        # The answer may fill a blank of the question, unless the question holds it anyway.
        is_given = any(
            letters_and_signs(answer) in letters_and_signs(match["stem"]) for answer in answers
        )
        if not is_given and (filled := short_answer(text[start:origin], answers)):
            return _moved(filled, start)
        return _moved(short_answer(sighting.text, answers), origin)
    above = max(start - HEADING_REACH, 0)
    if named := key_in_heading(text[above:start]):
        shift = above - origin
    else:
        named = listed_letter(places.piece["answers"], text[above:start][-20:], offset + start)
        shift = -offset - origin
    named = named and (named[0], (named[1][0] + shift, named[1][1] + shift))
    found = sighting.exposes(key_of(match), named)
    if not (found or sighting.is_clear(named)) and (said := sighting.given()):
        found = _moved(mention_of_key(sighting.text[slice(*said)], match, analyzer), said[0])
    return _moved(found, origin)


def _sighting(match: Match, text: str) -> tuple[int, Sighting]:
    """What follows the question, and where that starts."""
    options, places, origin = match["options"], match["option_spans"], match["question_end"]
    if match["cover"] < QUESTION_SHARE or not origin:
        origin = max(match["start"] - 8, 0) if match["options_found"] else match["end"]
    spans = {
        option: (places[2 * option] - origin, places[2 * option + 1] - origin)
        for option in range(len(options))
        if places[2 * option + 1] > origin
    }
    room = 2 * sum(map(len, options)) + len(match["answer"]) + REACH + 30
    return origin, Sighting(text[origin : match["end"] + room], options, spans)


def _moved(span: Span | None, by: int) -> Span | None:
    return span and (span[0] + by, span[1] + by)


def key_in_heading(before: str) -> tuple[str, Span] | None:
    """The letter in a heading such as `T2C11 (A)`, which ends the text before a question."""
    if found := _HEADING.search(before):
        start = found.end() - len(found[0].lstrip())
        return found[found.lastindex or 1], (
            start,
            min(found.end(found.lastindex or 1) + 1, len(before)),
        )
    return None


def short_answer(text: str, answers: Sequence[str]) -> Span | None:
    """Where the text after a question gives one of its answers, before the next question."""
    following = NEXT_QUESTION.search(text, 3)
    text = text[: following.start() if following else REACH + max(map(len, answers))]
    for answer in answers:
        words = list(regex.finditer(r"\p{Han}|[^\s\p{Han}:=*(),;]+", text))
        wanted, count = letters_and_signs(_ARTICLE.sub("", answer)), len(answer.split())
        for first, word in enumerate(words):
            for last in words[first : first + (count + 1 if answer.isascii() else len(answer))]:
                said = letters_and_signs(text[word.start() : last.end()])
                is_exact = len(wanted) < 6 or any(map(str.isdigit, wanted))
                is_label = last[0].endswith(".") and text[word.start() - 1 : word.start()] == "\n"
                if is_label and said.isdigit() and text[last.end() :][:1] == " ":
                    continue
                if wanted and fuzz.ratio(said, wanted) >= (100 if is_exact else 88):
                    return word.start(), last.end()
    return None
