"""Columns that were only carried through, though they look like parts of the items."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from ishspark.formats.cells import parse_list, text_of
from ishspark.formats.columns import fold
from ishspark.formats.item_limits import ANSWER_SEPARATOR, ANSWER_TEXT
from ishspark.formats.keys import positions_of
from ishspark.formats.layout import Layout
from ishspark.formats.shapes.choices import asks, split_marked
from ishspark.formats.shapes.misreadings import Item
from ishspark.formats.shapes.names import says
from ishspark.formats.shapes.translations import LANGUAGE

_METADATA = re.compile(
    r"meta|ref|link|fact|step|doc|skill|concept|subject|standard|note|evidence|^elements$"
)
_KEY = re.compile(r"[A-Ea-e0-5]")
_UNNAMED = re.compile(r"(column_)?\d+")
_PASSAGE = re.compile(r"(?i)passage|premise|stimulus|paragraph|vignette|^(story|article)")
_WITH_LANGUAGE = re.compile(rf"(?i)(.+?)[-_ ]{LANGUAGE}")
_LONGEST_OPTION = 150


def unused_parts(layout: Layout, items: Sequence[Item], expects_keys: bool) -> Iterator[str]:
    unused = {
        place: field.name
        for place, field in layout.carried.items()
        if any(item[field.name] not in (None, "", []) for item in items)
    }
    if any(item["options"] for item in items):
        yield from _more_options(layout, unused)
        yield from _other_lists(layout, list(unused.values()))
        if any(item["key"] for item in items):
            yield from _rival_keys(layout, items, list(unused.values()))
        elif expects_keys and (unused or len(layout.places.get("options", ())) > 1):
            yield (
                'no keys were read; name their column with --column key="Your header", or say '
                "--column key=none. Bold and colours in a table are not read"
            )
        yield from _headings(items)
    elif listed := ",".join(_options(layout, items, list(unused.values()))):
        yield f'no options were read; if "{listed}" holds them, say --column options="{listed}"'
    for name in filter(_PASSAGE.search, unused.values()) if "passage" not in layout.places else ():
        if _most([isinstance(item[name], str) and len(item[name]) > 20 for item in items]):
            yield f'the text under "{name}" is not compared without --column passage="{name}"'
    if not _most([asks(item["stem"]) for item in items]):
        yield from _stems(items, list(unused.values()))


def _most(tests: Sequence[object]) -> bool:
    return 2 * sum(map(bool, tests)) > len(tests)


def _is_metadata(name: str) -> bool:
    return says(name, "other") or bool(_METADATA.search(fold(name)))


def _options(layout: Layout, items: Sequence[Item], unused: list[str]) -> list[str]:
    """The columns that may hold the options of a bank that was read without any."""
    if named := [name for name in unused if says(name, "options", "wrong")]:
        return named
    unused = [name for name in unused if not _is_metadata(name)]
    for name in unused:
        if _most([_lists_options(item[name]) for item in items]):
            return [name]
    varied = [name for name in unused if _varies([text_of(item[name]) for item in items])]
    if len(varied) > 2:
        return varied
    answers = [str(item.get(ANSWER_TEXT) or "").count(ANSWER_SEPARATOR) for item in items]
    return layout.headers_of("key") * _most([count > 1 for count in answers])


def _lists_options(value: Any) -> bool:
    value = parse_list(value)
    if isinstance(value, str):
        return bool(split_marked(value[:2000])) or value.count("|") > 1
    return isinstance(value, list | dict) and len(value) > 1


def _varies(texts: Sequence[str | None]) -> bool:
    """Whether a column has a short text of its own for most items, as an option does."""
    return _most([text and len(text) < _LONGEST_OPTION for text in texts]) and (
        2 * len(set(texts)) > len(texts) > 1
    )


def _more_options(layout: Layout, unused: dict[int, str]) -> Iterator[str]:
    """A column among or beside those of the options, such as one with a mistyped header."""
    places = layout.places.get("options", ())
    if len(places) < 2:
        return
    spelled = [fold(header) for header in layout.headers_of("options")]
    following = rf"[A-Ha-h]|column_\d+|\D+{len(places) + 1}"
    is_run = max(places) - min(places) < 2 * len(places) - 2
    missed = [
        place
        for place, name in unused.items()
        if not _is_metadata(name)
        and not says(name, "right")
        and (
            (is_run and min(places) < place < max(places))
            or (place == max(places) + 1 and re.fullmatch(following, name))
            or get_close_matches(fold(name), spelled, cutoff=0.75)
        )
    ]
    if missed and "key" in layout.places:
        listed = ",".join(layout.headers[place] for place in sorted([*places, *missed]))
        yield (
            f'"{unused[missed[0]]}" was not read as an option; '
            f'if it is one, say --column options="{listed}"'
        )


def _other_lists(layout: Layout, unused: list[str]) -> Iterator[str]:
    """Such as `options fr` beside `options en`."""
    read = layout.headers_of("options")
    if len(read) == 1 and (tagged := _WITH_LANGUAGE.fullmatch(read[0])):
        for name in unused:
            if (other := _WITH_LANGUAGE.fullmatch(name)) and other[1] == tagged[1]:
                yield f'options were read from "{read[0]}"; see also --column options="{name}"'


def _rival_keys(layout: Layout, items: Sequence[Item], unused: list[str]) -> Iterator[str]:
    keyed = [item for item in items if item["key"]]
    for name in unused:
        pairs = [(text_of(item[name]) or "", item) for item in keyed]
        if "distractors" in layout.places and _UNNAMED.fullmatch(name):
            if all(_KEY.fullmatch(text) for text, _ in pairs):
                yield f'keys were taken from the headers, but "{name}" looks like a key too'
        elif says(name, "right", "answer") and _most([_is_distractor(*pair) for pair in pairs]):
            yield f'"{name}" names other options than the keys do; see --column key="{name}"'


def _is_distractor(text: str, item: Item) -> bool:
    right = [item["options"][place] for place in positions_of(item["key"])]
    return len(text) > 1 and text in item["options"] and text not in right


def _headings(items: Sequence[Item]) -> Iterator[str]:
    bare = [item for item in items if not item["options"] and not item.get(ANSWER_TEXT)]
    titles = [i for i in bare if not re.search(r"[.?。？_]", i["stem"]) and len(i["stem"]) < 40]
    if titles and 2 * len(bare) < len(items):
        yield f"rows with nothing but a short text, such as row {titles[0]['_row']}, became items"


def _stems(items: Sequence[Item], unused: list[str]) -> Iterator[str]:
    for name in unused:
        texts = [item[name] if isinstance(item[name], str) else "" for item in items]
        if not _is_metadata(name) and _most([text.endswith(("?", "？", "؟")) for text in texts]):
            yield f'"{name}" asks questions and the stems do not; see --column stem="{name}"'
