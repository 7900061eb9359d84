"""Whether a source marks or states an item's right answer.

Sources shuffle options, so a letter is read through the source's own labels and answers are
compared by their text.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import regex
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from ishspark.leaks.sources.answer_lists import opens_answer_list
from ishspark.text.answer_lines import answer_statements, named_labels
from ishspark.text.labels import place_of
from ishspark.text.opposites import are_opposite
from ishspark.text.spellings import letters_and_signs

REACH = 300
"""Characters, of a site's own text, that may stand between the last option and the answer."""
SITE_LINES = 4
ALIKE = 75

_LABEL = re.compile(r"(?<![^\s(\[*|])([A-Za-z]|\d\d?)(?:[)\]]|[.:](?!\d))")
_MARK = regex.compile(
    r"\*+|[✓✔☑✅√]|\[x\]|←|<-+|<=+(?=\s*\n)|[-–—]\s*correct\b(?!\s+a)|(?:\(correct\)){e<=2}"
    r"|[(\[]\s*(?:correct|right|answer|ans|key)(?:\s+answer)?\s*[)\]]",
    regex.I,
)
_MAY_BE_MARKED = re.compile(r"[*✓✔☑✅√\[←<()]|[-–—]\s*[Cc]|(?i:correct)")
_BULLET = re.compile(r"(?<!\S)(?:\(?\w[.)]|-)\s")
_NUMBERED = re.compile(r"\n(?:\W{0,3}(?:Q\w*\W*)?\d+[.):]|\*\*\w)")
_FEW_WORDS = re.compile(r"[^\n?.]{2,60}(?=[\n.]|\Z)")
_LEAD = re.compile(r"(?:[\s?.:=>*_–—→]|-(?!\d))*")
NEXT_QUESTION = re.compile(
    r"(?m)^\W*(?:Q(?:uestion)?\W{0,2})?\d+[.):][^\n]*\?|(?i:\b(?:wh\w+|how)\b)[^?\n]*\?"
    r"|(?:\S+[^\S\n]+){7}\S*\?|^\W*Q(?:uestion)?\W{0,2}\d+\b"
)
"""A short question, such as "Was this helpful?", is the site's own."""

Span = tuple[int, int]


class Shown(NamedTuple):
    """The options that a source gives as right, and the words that do so."""

    options: set[int]
    span: Span


@dataclass(frozen=True)
class Sighting:
    """The text after an item's question, and where in it each option was found."""

    text: str
    options: Sequence[str]
    spans: dict[int, tuple[int, int]]

    def exposes(self, key: set[int], named: tuple[str, Span] | None = None) -> Span | None:
        """The words that give the key away. `named` is a letter in a heading or a later list."""
        shown = self._unnamed
        if not shown and named:
            shown = Shown(self._by_labels([named[0]], self._list_end() + 60), named[1])
        shown = shown or self._alone() or self._on_a_line()
        return shown.span if shown and self._texts(shown.options) == self._texts(key) else None

    @cached_property
    def _unnamed(self) -> Shown | None:
        return self._at_once() or self._stated() or self._marked()

    def is_clear(self, named: tuple[str, Span] | None) -> bool:
        """Whether an option is shown as right, and not merely mentioned."""
        return bool(named or self._unnamed or self._on_a_line())

    def given(self) -> Span | None:
        """Words that are set out as the answer, though they are no option's own."""
        starts = [end for _, end in self._statements][:1]
        if not (starts or self.spans) and (lead := _LEAD.match(self.text)) and "\n" not in lead[0]:
            starts = [lead.end()]
        for start in starts:
            if (said := _FEW_WORDS.match(self.text, start)) and not _LABEL.search(said[0]):
                return said.span()
        return None

    @cached_property
    def _statements(self) -> list[Span]:
        """Those of this question."""
        return list(
            takewhile(lambda span: not self._is_past(span[0]), answer_statements(self.text))
        )

    def _texts(self, places: set[int]) -> set[str]:
        return {self._letters[place] for place in places}

    @cached_property
    def _letters(self) -> list[str]:
        return list(map(letters_and_signs, self.options))

    @cached_property
    def _last(self) -> int:
        return max((end for _, end in self.spans.values()), default=0)

    def _list_end(self) -> int:
        """Options that were not found may still be there, garbled, after the last that was."""
        missing = [text for place, text in enumerate(self.options) if place not in self.spans]
        room = sum(len(text) + 4 for text in missing) if self.spans else 0
        return self._last + room

    def _is_past(self, at: int) -> bool:
        """Whether what stands there can no longer be this question's answer."""
        end = self._list_end()
        if at > end + REACH or NEXT_QUESTION.search(self.text[self._last + 3 : at]):
            return True
        labels = [label[1].lower() for label in _LABEL.finditer(self.text, end, at)]
        return bool(self.spans) and ({"a", "b"} <= set(labels) or {"1", "2"} <= set(labels))

    def _stated(self) -> Shown | None:
        for at, end in self._statements:
            rest = self.text[end:]
            bracketed = self.text[at - 1 : at] in ("(", "[") and rest.startswith((")", "]"))
            if bracketed or self._inside_option(at) or self._inside_option(at + 3):
                continue
            if opens_answer_list(rest):
                break
            named, length = self._by_text(rest)
            if not named:
                letters, length = named_labels(rest)
                named = self._by_labels(letters, at) if letters else named
            if not named:
                named, length = self._by_leading_words(rest), len(rest.partition("\n")[0])
            if named:
                return Shown(named, (at, end + length))
        return None

    def _on_a_line(self) -> Shown | None:
        """An option by itself on a line after the list, as on the back of a flashcard."""
        is_listed = len(self.spans) > 1
        if is_listed and len(self.spans) < len(self.options):
            return None
        lines = list(re.finditer(r"\S[^\n]*", self.text[self._last + 1 :]))[: SITE_LINES + 1]
        found = []
        for line in lines:
            start, end = (self._last + 1 + at for at in line.span())
            if len(line[0]) > max(map(len, self.options)) + 10:
                continue
            said = {letters_and_signs(line[0]), letters_and_signs(_BULLET.sub("", line[0], 1))} - {
                ""
            }
            named = {at for at, option in enumerate(self._letters) if option in said}
            if named and not self._is_past(start):
                found.append(Shown(named, (start, end)))
        return found[0] if len(found) == 1 else None

    def _by_leading_words(self, text: str) -> set[int]:
        """The option that a text begins to name, with some of its words left out."""
        said, held = [letters_and_signs(word) for word in text.split()[:40]], []
        for place, option in enumerate(self.options):
            words = set(map(letters_and_signs, option.split()))
            letters = sum(map(len, takewhile(words.__contains__, said)))
            held.append((letters, -len(option), place))
        letters, _, place = max(held)
        return {place} if letters >= 3 else set()

    def _closest(self, shown: str) -> int:
        said = letters_and_signs(shown)
        alike = [fuzz.ratio(option, said) for option in self._letters]
        return alike.index(max(alike))

    def _by_text(self, text: str) -> tuple[set[int], int]:
        """The options that a text begins with, and about where they end."""
        letters = letters_and_signs(text[: 2 * max(map(len, self.options)) + 10])
        first_word = letters_and_signs("".join(text.split(maxsplit=1)[:1]))
        fits = []
        for place, option in enumerate(self.options):
            wanted = self._letters[place]
            if len(wanted) < 4 and " " not in option:
                alike = 100.0 * (wanted == first_word != "")
            else:
                alike = fuzz.ratio(wanted, letters[: len(wanted)])
                # One word is another from its third slip: hypernatremia is not hyperkalemia.
                is_other = " " not in option and OSA.distance(wanted, letters[: len(wanted)]) > 2
                alike *= not (is_other or are_opposite(wanted, first_word))
            fits.append((alike + min(len(wanted), 50) / 10 if alike >= ALIKE else 0, place))
        alike, place = max(fits)
        if not alike:
            return set(), 0
        end = len(self.options[place])
        if joint := re.match(r"\s*(?:,|;|and|&)\s+", text[end:]):
            more, length = self._by_text(text[end + joint.end() :])
            return {place} | more, end + joint.end() + length
        return {place}, end

    def _by_labels(self, letters: Sequence[str], before: int) -> set[int]:
        labels = list(_LABEL.finditer(self.text, 0, before))
        in_order = sorted(self.spans, key=self.spans.__getitem__)
        if not in_order and not labels:  # a letter alone can only mean the bank's order
            in_order = list(range(len(self.options)))
        named = set()
        for letter in letters:
            own = [label for label in labels if label[1].lower() == letter.lower()]
            own.sort(key=lambda label: self._inside_option(label.start()))
            position = place_of(letter)
            if own:
                start = own[0].end()
                stops = [label.start() for label in labels if label.start() > start + 1]
                stop = min([at for at in stops if not self._inside_option(at)] + [before])
                named.add(self._closest(self.text[start:stop]))
            elif len(in_order) == len(self.options) and 0 <= position < len(in_order):
                named.add(in_order[position])
        return named

    def _inside_option(self, at: int) -> bool:
        return any(start <= at < end for start, end in self.spans.values())

    def _marked(self) -> Shown | None:
        owners: dict[str, dict[int, Span]] = {}
        # Stars at the very start close a question in bold.
        first = closing.end() if (closing := re.match(r"[^\n]{0,12}?\*\*\n", self.text)) else 0
        first *= all(start >= first for start, _ in self.spans.values())
        following = len(self.spans) == len(self.options) and _NUMBERED.search(self.text, self._last)
        last = min(self._list_end() + 20, following.start() if following else len(self.text))
        if not _MAY_BE_MARKED.search(self.text, first, last):  # spares the slow search for slips
            return None
        for mark in _MARK.finditer(self.text, first, last):
            worded = any(map(str.isalpha, mark[0]))
            bare = worded and not set(mark[0]) & set("()[]-–—")
            if bare or any(mark[0] in option for option in self.options):
                continue
            if (owner := self._owner(mark)) is not None:
                owners.setdefault("word" if worded else mark[0], {})[owner] = mark.span()
        # A sign on every option is a bullet.
        for marks in owners.values():
            if len(marks) < len(self.options):
                edges = [at for owner in marks for at in marks[owner] + self.spans.get(owner, ())]
                return Shown(set(marks), (min(edges), max(edges)))
        return None

    def _owner(self, mark: regex.Match[str]) -> int | None:
        """The option that a mark stands before or after."""
        before, after = self.text[: mark.start()], self.text[mark.end() :]
        opens = mark[0][0] == "*" and before[-1:].isspace() and bool(after[:1].strip())
        # Where options run on in one line, wrapping can put a closing mark at a line's start.
        wrapped = _LABEL.match(after.lstrip()) and re.search(r"\w\W? +\(?\w[.)] ", self.text)
        if mark[0][0] in "*✓✔☑✅√" and after[:2].strip() and not wrapped:
            opens |= bool(re.search(r"\n\W*(?:\w[.)]\s*)?$", before[-12:])) and after[0] != "\n"
        opens |= mark[0].lower() == "[x]"
        gaps = [
            (start - mark.end() if opens else max(mark.start() - end, 0), place)
            for place, (start, end) in self.spans.items()
            if (start >= mark.end() if opens else start < mark.start())
        ]
        if "?" in before[self._last + 3 :]:
            return None
        # Options that share words are told apart better by the source's bullets than by spans.
        bulleted = len(_BULLET.findall(self.text)) >= len(self.options) - 1 > 0
        if gaps and min(gaps)[0] <= 4 and not bulleted:
            return min(gaps)[1]
        parts = _BULLET.split(after if opens else before) if bulleted else []
        parts = parts or (after if opens else before).splitlines()
        shown = [part for part in parts if letters_and_signs(part)]
        if opens and shown:
            return self._closest(re.split(r"\*|\n\n", shown[0])[0][: max(map(len, self.options))])
        return self._closest(shown[-1]) if shown and self.spans else None

    def _at_once(self) -> Shown | None:
        """The answer follows the question directly, and no list of options goes on from it."""
        lead = _LEAD.match(self.text)
        start = lead.end() if lead else 0
        named, length = self._by_text(self.text[start:])
        end = start + length
        others = sum(first >= end for first, _ in self.spans.values())
        listed = "- " in self.text[:start] and re.match(r"[^\n]{0,10}\s- ", self.text[end - 2 :])
        if not named or listed or 2 * others >= len(self.options) - len(named):
            return None
        return Shown(named, (start, end))

    def _alone(self) -> Shown | None:
        """One option is mentioned, and not as an entry of a list."""
        if len(self.spans) != 1 or len(_BULLET.findall(self.text, 0, self._last + 20)) > 1:
            return None
        [(place, span)] = self.spans.items()
        is_word = self.options[place].isalpha()
        is_other = is_word and not self._by_text(self.text[span[0] :])[0]
        return None if is_other else Shown({place}, span)
