"""What no author would write in item after item, and so shows that the reading went wrong."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ishspark.formats.shapes.choices import asks, truth_of
from ishspark.text.labels import place_of

Item = dict[str, Any]

_ENCODED = re.compile(r"\S*(%[0-9A-F]{2}\S*){2}|(?=.*[a-z][A-Z].*[a-z][A-Z])[A-Za-z0-9+/]{20,}=*")
_GARBLED = re.compile(r"Ã[\x80-¿]|â€|\ufffd|\\u[0-9a-f]{4}")
_ANSWER_INSIDE = re.compile(r"(?im)\s(correct answer|answer|ans)\s*[:=] *\(?[a-e]\)?\.? *$")
_LABEL = re.compile(r"\W{0,2}(?:(?i:option|choice) )?([^\W\d])\s?[^\w\s]{1,2}\s*\w")
_MARK = re.compile(r"(?i)^[*+=#$@>✓✔✅]|[*✓✔✅]$|[(\[|:;,] ?(correct|true|x)[)\]]?$")
_FILE = re.compile(r"(?i)(https?://\S+|[\w./-]+\.(png|jpe?g|gif|svg|mp3|wav))")
_QUESTION_MARKS = ("?", "？", "؟")
_FEWEST_ALIKE = 4


def _repeats_option(item: Item) -> bool:
    return len(set(item["options"])) < len(item["options"])


def _has_key_for_option(item: Item) -> bool:
    """One bare letter or small number at an end of options that are words."""
    options = item["options"]
    return len(options) > 2 and any(
        len(end) == 1
        and (end == "0" or 0 <= place_of(end) < len(rest))
        and all(len(text) > 2 and re.search(r"[^\W\d]", text) for text in rest)
        for end, rest in ((options[0], options[1:]), (options[-1], options[:-1]))
    )


def _keeps_labels(item: Item) -> bool:
    labels = [_LABEL.match(option) for option in item["options"]]
    return len(labels) > 1 and all(m and place_of(m[1]) == n for n, m in enumerate(labels))


def _keeps_mark(item: Item) -> bool:
    return not item["key"] and sum(bool(_MARK.search(text)) for text in item["options"]) == 1


def _has_flags_for_options(item: Item) -> bool:
    return sum(truth_of(text) is not None and len(text) > 1 for text in item["options"]) > 2


def _asks_in_option(item: Item) -> bool:
    asking = sum(text.endswith(_QUESTION_MARKS) for text in item["options"])
    return asking == 1 and not asks(item["stem"])


def _is_cut(item: Item) -> bool:
    """A separator inside brackets has parted one option, or a list was not understood."""
    options = item["options"]
    return len(options) > 1 and all(
        text.count("[") + text.count("{") != text.count("]") + text.count("}")
        for text in (options[0], options[-1])
    )


def _has_explanation_for_option(item: Item) -> bool:
    *others, last = item["options"] or [""]
    return len(others) > 2 and len(last) > max(30, 4 * max(map(len, others)))


_OF_STEMS: dict[str, tuple[Callable[[Item], object], float]] = {
    "have an encoded stem": (lambda item: _ENCODED.fullmatch(item["stem"]), 0.5),
    "have garbled letters; check the file's encoding": (lambda i: _GARBLED.search(i["stem"]), 0.1),
    "have their answer inside the stem": (lambda item: _ANSWER_INSIDE.search(item["stem"]), 0.2),
    "have a file name or a link for a stem": (lambda item: _FILE.fullmatch(item["stem"]), 0.5),
}
_OF_OPTIONS: dict[str, tuple[Callable[[Item], object], float]] = {
    "have the same option twice": (_repeats_option, 0.3),
    "have an empty option": (lambda item: "" in item["options"], 0.3),
    "have an option that looks like their key": (_has_key_for_option, 0.5),
    "have letters left inside their options": (_keeps_labels, 0.5),
    "have no key, but a mark on one option": (_keeps_mark, 0.5),
    "have flags, such as `correct` or `false`, among their options": (_has_flags_for_options, 0.5),
    "have the question among their options": (_asks_in_option, 0.4),
    "have options that were cut inside brackets": (_is_cut, 0.5),
    "have a last option that looks like an explanation": (_has_explanation_for_option, 0.6),
    "have every option for a key": (
        lambda item: (item["key"] or "").count(",") + 1 == len(item["options"]) > 1,
        0.5,
    ),
}


def misreadings(items: Sequence[Item]) -> Iterator[tuple[str, list[Item]]]:
    """Each fault that more items have than chance explains, with those items."""
    choices = [item for item in items if item["options"]]
    for tests, among in ((_OF_STEMS, items), (_OF_OPTIONS, choices)):
        for cause, (test, least) in tests.items():
            if len(found := list(filter(test, among))) > least * len(among):
                yield cause, found
    stems = {item["stem"] for item in items}
    labels = [item for item in items if len(item["stem"]) < 25 and not asks(item["stem"])]
    if len(labels) >= _FEWEST_ALIKE * len(stems) and not any(item["passage"] for item in items):
        yield "share a few short stems, which look like topics or types", labels
