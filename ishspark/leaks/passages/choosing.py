"""Of the passages that overlap, the one that stands as the post, with its likeliest items."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from rapidfuzz import fuzz

from ishspark.leaks.claims import Claims, Match
from ishspark.leaks.passages.cutting import PAGE

LEADS = 3
WIDER = 1.5
"""A longer passage with the same item is the post, unless its log odds are so much lower."""
WORD_COST = 0.11
"""The excerpt takes in nine more words for each term that they share with the item."""
TWIN = 80
"""Items with one answer, whose questions are so alike in percent, are one item to a candidate."""
COPIED = 100

_BEFORE = re.compile(r"[^\s\w]*\Z")
_AFTER = re.compile(r"(?:[^\S\n]*[^\s\w]+(?!\w))*")


def choose_posts(rows: list[Match], texts: Sequence[str], claims: Claims) -> Iterator[list[Match]]:
    """Each post's items, best first. Rows come by passage. The best posts claim first."""
    listed = [
        _without_twins(sorted(each, key=_precedence))
        for _, each in groupby(rows, itemgetter("passage"))
    ]
    starts = [likely[0]["first"] for likely in listed]
    for likely in sorted(listed, key=lambda likely: _precedence(likely[0])):
        best = likely[0]
        text = texts[best["text"]]
        if claims.is_taken(best) or claims.is_repeat(best):
            continue
        near = listed[
            bisect_left(starts, best["last"] - PAGE) : bisect_left(starts, best["first"] + PAGE)
        ]
        others = [each[0] for each in near if each[0]["odds"] > 0 and each[0]["id"] != best["id"]]
        if _is_copied(text[best["start"] : best["end"]], best["stem"]) or any(
            _holds(best, other) for other in others
        ):
            continue
        wider = [
            each
            for each in near
            if _holds(each[0], best) and not claims.is_taken(each[0])
            if any(_says_more(one, best) for one in each[:2])
            if not any(_holds(each[0], other) for other in others)
        ]
        post = max(wider, key=lambda each: each[0]["last"] - each[0]["first"], default=likely)
        claims.add(post[0] | {"id": best["id"], "copies": best["copies"]})
        pooled: dict[str, Match] = {}
        for match in sorted(likely + post, key=_precedence):
            pooled.setdefault(match["id"], match)
        same = (each[0] for each in near if each[0]["id"] == best["id"])
        inner = [
            one for one in same if _holds(post[0], one) and one["odds"] > best["odds"] - 2 * WIDER
        ]
        span = _with_signs(text, max([post[0], *inner], key=_density))
        yield [match | span for match in _without_twins(list(pooled.values()))[:LEADS]]


def _precedence(match: Match) -> tuple[float, str, int]:
    return -match["odds"], match["id"], match["first"]


def _density(match: Match) -> float:
    return float(match["terms_shared"] - WORD_COST * (match["last"] - match["first"]))


def _says_more(wider: Match, best: Match) -> bool:
    is_likely = wider["id"] == best["id"] and wider["odds"] > best["odds"] - WIDER
    return bool(is_likely and wider["terms_shared"] > best["terms_shared"])


def _holds(outer: Match, inner: Match) -> bool:
    is_inside = outer["first"] <= inner["first"] and inner["last"] <= outer["last"]
    return bool(is_inside and outer["passage"] != inner["passage"])


def _with_signs(text: str, match: Match) -> Match:
    start, end = match["start"], match["end"]
    before, after = (
        _BEFORE.search(text, max(start - 8, 0), start),
        _AFTER.match(text, end, end + 40),
    )
    return {"start": before.start() if before else start, "end": after.end() if after else end}


def _is_copied(post: str, stem: str) -> bool:
    """Nobody recalls so much word for word. It is a copy, perhaps only of the item's passage."""
    runs = (post[at : at + COPIED] for at in range(0, len(post) - COPIED, COPIED // 2))
    return any(run in stem for run in runs)


def _without_twins(ranked: list[Match]) -> list[Match]:
    """A twin that fits as well, or a copy, goes under the better item. Other twins are dropped."""
    kept: list[Match] = []
    for row in ranked:
        twin = next((each for each in kept if _are_twins(each, row)), None)
        if twin is None:
            kept.append(row | {"copies": [*row.get("copies", ())]})
        elif twin["odds"] - row["odds"] < 0.5 or twin["identity"] == row["identity"]:
            twin["copies"] = sorted({*twin["copies"], row["id"]})
    return kept


def _are_twins(one: Match, other: Match) -> bool:
    if one["identity"] == other["identity"]:
        return True
    questions = one["question"].lower(), other["question"].lower()
    return bool(one["keyed"] == other["keyed"] != 0 and fuzz.ratio(*questions) >= TWIN)
