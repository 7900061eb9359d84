"""Items as the readers collect them, and the sheet that they make."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ishspark.errors import InputError, Problem
from ishspark.formats.item_limits import (
    ANSWER_SEPARATOR,
    ANSWER_TEXT,
    DETAILS,
    KIND,
    MAX_ITEM_CHARACTERS,
    MAX_OPTIONS,
)
from ishspark.formats.keys import key_of
from ishspark.formats.markup import BLANK, Content, Replace, around, read_element, read_html
from ishspark.formats.quizzes.files import media_name
from ishspark.formats.sheets import Sheet
from ishspark.formats.xml import Element

MAX_MARKUP_CHARACTERS = 10 * MAX_ITEM_CHARACTERS
"""Embedded pictures do not count."""

_PASSAGE_CLASSES = frozenset(["passage", "stimulus", "qti-shared-stimulus"])
_EMBEDDED = re.compile(r";base64,[\w+/=%\r\n]*")
_FILE_NAME = re.compile(r".*\.\w{3,4}")
_LABEL = re.compile(r"(id|topic|model|kind): (.+)", re.DOTALL)


@dataclass
class Entry:
    id: str = ""
    title: str = ""
    passage: str = ""
    stem: str = ""
    topic: str = ""
    model: str = ""
    options: list[str] = field(default_factory=list)
    keys: list[int] = field(default_factory=list)
    media: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    """The accepted answers of an item without options."""
    parts: list[str] = field(default_factory=list)
    """What an item without options gives to match, order or place."""
    kind: str = ""
    """Empty for a choice, a short answer or an essay, which the other fields tell apart."""
    details: dict[str, Any] = field(default_factory=dict)
    """What an export needs to write the item as it was. `docs/exports.md` lists the names."""
    name_media: Callable[[str], str] = media_name

    def set_choices(
        self, options: list[str], scores: Sequence[float], single: bool, in_percent: bool = False
    ) -> None:
        self.options, self.keys = options, credited(scores, single)
        if self.keys and single != (len(self.keys) == 1):
            self.details["single"] = single
        usual = usual_scores(len(options), self.keys, single)
        if in_percent and any(abs(a - b) > 0.01 for a, b in zip(scores, usual, strict=True)):
            self.details["scores"] = list(scores)

    def set_truth(self, is_true: bool | None) -> None:
        self.kind, self.options = "true_false", ["True", "False"]
        self.keys = [] if is_true is None else [int(not is_true)]

    def set_numbers(self, numbers: Sequence[tuple[str, str]]) -> None:
        """Each accepted value with its tolerance."""
        self.kind = "numerical"
        pairs = [[number(value, math.nan), number(tolerance)] for value, tolerance in numbers]
        if pairs and all(math.isfinite(value) for pair in pairs for value in pair):
            self.details["numbers"] = pairs

    def set_patterns(self, typed: Sequence[str], scores: Sequence[float]) -> None:
        """Short answers as Moodle has them, where a bare asterisk matches anything."""
        if any(re.search(r"(?<!\\)\*", answer) for answer in typed):
            self.details["patterns"] = list(typed)
        if len({score for score in scores if score > 0}) > 1:
            self.details["unread"] = "its answers for partial credit"

    def set_pairs(self, pairs: Sequence[tuple[str, str]]) -> None:
        """A pair without its first text is a distractor."""
        self.kind, self.parts = "matching", self.parts or [text for pair in pairs for text in pair]
        self.details["pairs"] = list(pairs)

    def set_order(self, texts: list[str]) -> None:
        self.kind, self.parts, self.details["order"] = "ordering", self.parts or texts, texts

    def set_gaps(self, gaps: Sequence[dict[str, Any]]) -> None:
        """For each blank of the stem, its `answers` and any `choices`."""
        self.kind, self.details["gaps"] = "cloze", list(gaps)

    def set_named_gaps(self, gaps: Mapping[str, dict[str, Any]]) -> None:
        """Each stands in the stem as `[its name]`."""
        found = []

        def blank(place: re.Match[str]) -> str:
            if place[1] not in gaps:
                return place[0]
            found.append(gaps[place[1]])
            return BLANK

        self.stem = re.sub(r"\[([^\[\]]+)\]", blank, self.stem)
        self.answers = [answer for gap in found for answer in gap["answers"]]
        self.set_gaps(found)

    def place_picture(self, name: str, before: str, after: str) -> None:
        if before or after:
            self.details.setdefault("pictures", []).append((name, before, after))

    def text(self, content: Content) -> str:
        """The text of a part of this item, whose pictures now count as the item's."""
        self.media += map(self.name_media, content.media)
        for address, before, after in content.places:
            self.place_picture(self.name_media(address), before, after)
        if content.formulas:
            self.details.setdefault("formulas", {}).update(content.formulas)
        return content.text

    def words(self, content: Content) -> str:
        """The same, but a part that is only a picture is told from others by that picture."""
        if (text := self.text(content)) or not content.media:
            return text
        if content.caption and not _FILE_NAME.fullmatch(content.caption):
            self.place_picture(self.media[-1], *around("", content.caption))
            return content.caption
        return f"[{', '.join(self.media[-len(content.media) :])}]"

    def add_passage(self, content: Content) -> None:
        self.passage = "\n".join(filter(None, [self.passage, self.text(content)]))

    def set_passage_apart(self, element: Element, name: str) -> str | None:
        """A `Replace` that moves a block which is marked as a passage out of the stem."""
        if name != "div" or not is_passage(element):
            return None
        self.add_passage(read_element(element))
        return ""

    def label(self, tag: str) -> None:
        """Take a tag such as `model: ratios`, which is how our exports keep their columns."""
        if found := _LABEL.fullmatch(tag):
            setattr(self, found[1], found[2])


def is_passage(element: Element) -> bool:
    return not _PASSAGE_CLASSES.isdisjoint(element.get("class", "").lower().split())


def check_option_count(count: int) -> None:
    """Refuse before the options are read, which could take long."""
    if count > MAX_OPTIONS:
        raise InputError(f"has {count:,} options; the limit is {MAX_OPTIONS}")


def item_html(markup: str, replace: Replace | None = None) -> Content:
    if len(markup) > MAX_MARKUP_CHARACTERS:
        length = len(_EMBEDDED.sub("", markup))
        if length > MAX_MARKUP_CHARACTERS:
            raise InputError(
                f"has {length:,} characters of HTML; the limit is {MAX_MARKUP_CHARACTERS:,}"
            )
    return read_html(markup, replace)


def joined(contents: Sequence[Content], separator: str = "\n") -> Content:
    return Content(
        separator.join(content.text for content in contents if content.text),
        [address for content in contents for address in content.media],
        " ".join(content.caption for content in contents if content.caption),
        {line: found for content in contents for line, found in content.formulas.items()},
        [place for content in contents for place in content.places],
    )


def credited(scores: Sequence[float], single: bool) -> list[int]:
    """The keys: the best options where one is chosen, else all that earn credit."""
    least = max(scores, default=0) if single else 0
    return [index for index, score in enumerate(scores) if score > 0 and score >= least]


def usual_scores(count: int, keys: Sequence[int], single: bool) -> list[float]:
    """In percent. Without a penalty, ticking every box would earn full marks."""
    share = 100 if single or not keys else round(100 / len(keys), 5)
    return [share if place in keys else 0 if single else -share for place in range(count)]


def answers_digest(options: Sequence[str], key: str | None, answers: str, parts: str) -> str:
    """Tells whether the answers that an item's details describe have been edited since."""
    content = json.dumps([list(options), key or "", answers, parts]).encode()
    return hashlib.sha256(content).hexdigest()[:8]


def number(text: str, otherwise: float = 0) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return otherwise


class Quiz:
    """The items of one file or package. Their rows count items, unless a reader gives lines."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.formats: dict[str, None] = {}
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.member = ""
        """The file of a package that is being read."""
        self.hidden = 0
        """Questions that their system has deleted. They keep their rows."""
        self._rows: dict[int, dict[str, object]] = {}
        self._rejected: list[Problem] = []

    def __len__(self) -> int:
        return len(self._rows) + len(self._rejected)

    @property
    def rejected(self) -> int:
        return len(self._rejected)

    def reject(self, cause: str, row: int | None = None) -> None:
        cause = f"{self.member}: {cause}" if self.member else cause
        self._rejected.append(Problem(self.label, row or len(self) + self.hidden + 1, cause))

    @contextmanager
    def entry(self, format: str, row: int | None = None) -> Iterator[Entry]:
        """An item to fill in. An `InputError` in the block rejects this item alone."""
        self.formats[format] = None
        entry = Entry()
        try:
            yield entry
        except InputError as error:
            self.reject(str(error), row)
        else:
            self._rows[row or len(self) + self.hidden + 1] = _record(entry)

    def sheet(self) -> Sheet:
        sheet = Sheet.from_records(self.label, self._rows, self._rejected)
        if not self._rows:
            sheet.headers, sheet.columns = ["stem"], [[]]
        sheet.ours, sheet.warnings = True, self.warnings
        sheet.notes = [f"read as {' and '.join(self.formats)}"] * bool(self.formats) + self.notes
        if self.hidden:
            sheet.notes.append(f"passed over {self.hidden:,} hidden (deleted) question(s)")
        return sheet


def _ends_with(text: str, end: str) -> bool:
    """`end` has no spaces, and may reach back into the passage."""
    return end.endswith(around(text, "")[0])


def _record(entry: Entry) -> dict[str, object]:
    # Some authors put a short question in the title, or all of it in the passage.
    stem = entry.stem or (entry.title if entry.options or entry.parts else "")
    others = {
        "title": entry.title if entry.title != entry.id else "",
        ANSWER_TEXT: ANSWER_SEPARATOR.join(dict.fromkeys(filter(None, entry.answers))),
        "parts": ANSWER_SEPARATOR.join(dict.fromkeys(filter(None, entry.parts))),
        KIND: entry.kind,
    }
    # Below the stem is where a picture stands unless the details say otherwise.
    places = entry.details.pop("pictures", ())
    if places := [place for place in places if place[2] or not _ends_with(stem, place[1])]:
        entry.details["pictures"] = places
    if entry.details:
        digest = answers_digest(
            entry.options, key_of(entry.keys), others[ANSWER_TEXT], others["parts"]
        )
        others[DETAILS] = json.dumps(entry.details | {"of": digest}, ensure_ascii=False)
    return {
        "id": entry.id,
        "passage": entry.passage if stem else "",
        "stem": stem or entry.passage,
        "options": entry.options,
        "key": key_of(entry.keys),
        "media": list(dict.fromkeys(entry.media)),
        "topic": entry.topic,
        "model": entry.model,
    } | {name: value for name, value in others.items() if value}
