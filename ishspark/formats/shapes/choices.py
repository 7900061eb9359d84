"""An item's options, out of a list, an object or one cell, with their labels and marks."""

import re
from collections.abc import Sequence
from operator import ne
from typing import Any, NamedTuple

from ishspark.formats.cells import parse_list, text_of, texts_of
from ishspark.formats.columns import fold
from ishspark.formats.item_limits import MAX_OPTIONS
from ishspark.formats.shapes.names import says
from ishspark.text.labels import label_run, leading_label, place_of

PACKED = "\ufdd0"
"""A noncharacter. It parts the fields of a choice that travels in a column of texts."""

_VERDICT = re.compile(r"(?:^|[,;|\n])\s*(right|correct|wrong|incorrect)\s*:\s*", re.I)
_ASKS = re.compile(r"[?？؟]|[:：]\s*$|___|(\.\.\.|…)\s*$|[(（]\s*[)）]")
_TEXT_NAMES = ("text", "content", "value", "option", "answer", "label")
_LABEL_NAMES = re.compile(
    r"label|letter|letra|key|\w?id|.*(option|answer|choice)id|option|value|name"
)
_NO_FLAG = re.compile(r".*(id|index|order|position|number|selected|shuffle|fixed)|no|key|value")
_TRUTH = dict.fromkeys(["true", "yes", "1", "correct", "right"], True)
_TRUTH |= dict.fromkeys(["false", "no", "0", "incorrect", "wrong"], False)


class Choice(NamedTuple):
    text: str
    label: str = ""
    right: bool = False


def asks(text: str) -> bool:
    """Whether a text has the punctuation of a question."""
    return bool(_ASKS.search(text))


def truth_of(value: Any) -> bool | None:
    """What a flag says, or None if the value is no flag."""
    return _TRUTH.get(str(value).strip().lower()) if isinstance(value, int | str) else None


def packed(value: Any) -> list[str]:
    """A cell's options as texts. Those that came with labels or flags keep them, packed."""
    value = parse_list(value)
    if isinstance(value, list) and len(value) <= MAX_OPTIONS:
        plain = not any(isinstance(entry, dict | list) for entry in value)
    else:
        plain = not isinstance(value, dict) or len(value) > MAX_OPTIONS
    if plain:
        return texts_of(value, parse=False)
    choices = _from_object(value) if isinstance(value, dict) else _from_list(value)
    while choices and not choices[-1].text:
        choices.pop()
    return [PACKED.join(["", each.label, "1" * each.right, each.text]) for each in choices]


def unpacked(options: Sequence[str]) -> list[Choice] | None:
    if not options or not all(text[:1] == PACKED and text.count(PACKED) > 2 for text in options):
        return None
    fields = (option.split(PACKED, 3) for option in options)
    return [Choice(text, label, bool(right)) for _, label, right, text in fields]


def _from_object(value: dict[Any, Any]) -> list[Choice]:
    lists = {name: entry for name, entry in value.items() if isinstance(entry, list)}
    if any(says(name, "wrong") for name in lists):  # {"right": "x", "wrong": ["y", "z"]}
        sides = sorted(value, key=lambda name: says(name, "wrong"))
        return [Choice(t, "", not says(n, "wrong")) for n in sides for t in texts_of(value[n])]
    if lists and len({len(entry) for entry in lists.values()}) == 1 and not _all_labels(value):
        rows = zip(*lists.values(), strict=True)  # parallel lists
        return _from_list([dict(zip(lists, row, strict=True)) for row in rows])
    flags = [truth_of(entry) for entry in value.values()]
    if None not in flags and any(flags) and not _all_labels(value):  # {"Oslo": false, ...}
        return [Choice(str(text), "", bool(flag)) for text, flag in zip(value, flags, strict=True)]
    right = [n for n in value if str(n).lower() in ("true", "correct", "right")]
    if len(right) == 1 and len(value) > 2 and isinstance(value[right[0]], str):
        return [Choice(text_of(text) or "", "", name in right) for name, text in value.items()]
    labels = sorted(value, key=str) if all(len(str(name)) == 1 for name in value) else list(value)
    choices = _from_list([value[label] for label in labels])
    return [each._replace(label=str(label)) for each, label in zip(choices, labels, strict=True)]


def _all_labels(value: dict[Any, Any]) -> bool:
    return all(
        re.fullmatch(r"\w\d*", str(name)) or says(name, "options", "answer") for name in value
    ) and (not any(str(name).endswith("s") for name in value))


def _from_list(entries: list[Any]) -> list[Choice]:
    records = list(map(_as_record, entries))
    names = list(dict.fromkeys(name for record in records for name in record))
    values = {name: [record.get(name) for record in records] for name in names}
    text = _text_name(values)
    others = {name: column for name, column in values.items() if name != text}
    label = next((n for n in others if _LABEL_NAMES.fullmatch(fold(str(n)))), None)
    texts = [v if isinstance(v, str) else text_of(v) or "" for v in values.get(text, [])]
    labels = [text_of(record.get(label)) or "" for record in records]
    if len(set(labels)) < len(labels):
        labels = [""] * len(labels)
    return list(map(Choice, texts or [""] * len(records), labels, _flags(others, len(records))))


def _as_record(entry: Any) -> dict[Any, Any]:
    if isinstance(entry, dict) and len(entry) == 1:
        [(name, value)] = entry.items()
        if len(str(name)) == 1 and place_of(str(name)) >= 0 and name not in ("t", "o"):
            return {"label": name, "text": value}
        if says(name, "right", "wrong"):
            return {"text": value, "correct": not says(name, "wrong")}
        if fold(str(name)) not in _TEXT_NAMES and isinstance(value, bool):
            return {"text": name, "correct": value}
    if isinstance(entry, list) and len(entry) == 2:
        if place_of(str(entry[0])) >= 0 and isinstance(entry[1], str):
            return {"label": entry[0], "text": entry[1]}
        if truth_of(entry[1]) is not None:
            return {"text": entry[0], "correct": entry[1]}
    return entry if isinstance(entry, dict) else {"text": entry}


def _text_name(values: dict[Any, list[Any]]) -> Any:
    """The field that holds the options' words: by its name, unless that holds labels or flags."""

    def rank(name: Any) -> tuple[bool, bool, bool, int]:
        column = values[name]
        is_label = [place_of(str(value)) for value in column] in (
            list(range(len(column))),
            list(range(-1, len(column) - 1)),
        )
        is_flag = all(isinstance(value, bool) or value is None for value in column)
        named = (
            name in _TEXT_NAMES or says(name, "options", "answer") or "text" in str(name).lower()
        )
        aside = says(name, "other") or says(name, "right")
        length = sum(len(value) for value in column if isinstance(value, str))
        return not aside, not (is_label or is_flag), named, length

    return "text" if "text" in values else max(values, key=rank, default=None)


def _flags(fields: dict[Any, list[Any]], count: int) -> list[bool]:
    """From a field that is named as a flag or a score, or the one that marks just some options."""
    found = []
    for name, column in fields.items():
        folded, flags = fold(str(name)), [truth_of(value) for value in column]
        if says(name, "right") and not says(name, "wrong") and any(flags):
            return list(map(bool, flags))
        if folded in ("fraction", "weight", "score", "points", "grade"):
            flags = [bool(re.fullmatch(r"[\d.]*[1-9][\d.]*", str(value))) for value in column]
        elif (
            _NO_FLAG.fullmatch(folded)
            or says(name, "wrong")
            or any(flag is None and value for flag, value in zip(flags, column, strict=True))
        ):
            continue
        if any(flags) and not all(flags):
            found.append(list(map(bool, flags)))
    return found[0] if len(found) == 1 else [False] * count


def labelled(options: Sequence[str]) -> list[Choice] | None:
    """Options that each start with a label, in rising order."""
    found = [(label, option) for option in options if (label := leading_label(option))]
    if len(found) < max(2, len(options)):
        return None
    choices = [Choice(option[label.end :].strip(), label.name) for label, option in found]
    places = [place_of(choice.label) for choice in choices]
    # Initials, as in `E. coli` and `S. aureus`, rise too, but soon leave the first letters.
    rising = places == sorted(set(places)) and places[-1] <= len(places)
    if not rising and len(places) > 3 and sum(map(ne, places, range(len(places)))) == 1:
        return [Choice(choice.text) for choice in choices]  # one letter is mistyped
    return choices if rising and all(choice.text for choice in choices) else None


def starred(options: Sequence[str]) -> list[Choice] | None:
    """Options of which some, but not all, have a star at one end."""
    marks = [bool(re.fullmatch(r"\*[^*]+|[^*]+\*", option)) for option in options]
    if not any(marks) or all(marks):
        return None
    pairs = zip(options, marks, strict=True)
    return [Choice(text.strip("* ") if mark else text, "", mark) for text, mark in pairs]


def split_labelled(text: str) -> tuple[str, list[Choice]]:
    """`Which? A) one B) two` as what comes before its options, and those."""
    if not (labels := label_run(text)):
        return text, []
    ends = [*(label.start for label in labels[1:]), len(text)]
    return text[: labels[0].start].strip(), [
        Choice(text[label.end : end].strip().rstrip("|;,；， \n"), label.name)
        for label, end in zip(labels, ends, strict=True)
    ]


def split_marked(cell: str) -> list[Choice]:
    """The options in `A) one B) two` or in `Wrong: one, Right: two`. Other text gives none."""
    before, *parts = _VERDICT.split(cell)
    if len(parts) > 2 and not before:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return [Choice(text.strip(), "", bool(truth_of(verdict))) for verdict, text in pairs]
    before, choices = split_labelled(cell)
    return [] if before else choices
