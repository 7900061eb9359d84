"""What the lines below a stem are where no letters say so: options, an answer, or more stem.

One question seldom shows which, so its neighbours have their say.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from ishspark.formats.exams import roles
from ishspark.formats.exams.bodies import is_marked, repeats, words_of
from ishspark.formats.exams.cues import (
    KEY_ALONE,
    KEY_SIGN,
    Option,
    Parsed,
    asks,
    give,
    marked,
    sets_task,
)
from ishspark.text.labels import LEADING_LETTERS, ROMANS

_UNCLEAR = "has lines below it that may be its options or its answer"
_LONGEST_OPTION = 200
_TELL = ("define", "explain", "describe", "discuss", "list", "name", "wh", "how", "differ")
_POINTERS = "following this these below given code output program snippet example consider"
"""Words by which a stem refers to the code below it."""


@dataclass(eq=False)
class Draft:
    """A question whose lines are still all taken for its stem."""

    lines: list[Parsed]
    listed: list[Parsed]
    """Those that make a list of bullets or numbers."""
    key: Parsed | None

    def __post_init__(self) -> None:
        self.has_lead_in = any(x.kind == "lead_in" for x in self.lines)
        self.lines = [x for x in self.lines if x.role != roles.LABEL or x.kind == "lead_in"]
        self.first = int(not self.lines[0].text and len(self.lines) > 1)
        """The place of the first line that is more than a number."""


def settle(drafts: Sequence[Draft], count: int) -> None:
    """For a section of `count` questions, the others of which have lettered options."""
    is_lettered = 2 * len(drafts) < count
    plain = {draft: _plain_list(draft) for draft in drafts}
    lists = [each for each in plain.values() if each]
    has_keys = len(lists) > 2 and sum(map(_ends_in_key, lists)) > 0.7 * len(lists)
    counts = Counter(len(each) - (has_keys and _ends_in_key(each)) for each in lists)
    usual, most = counts.most_common(1)[0] if counts else (0, 0)
    evident = sum(_is_evident(d, plain[d]) for d in drafts)
    are_options = most > 1 and (has_keys or 2 * evident > len(lists) or (usual > 2 and most > 2))
    are_options &= most > 0.5 * len(lists) or evident > 0.7 * len(lists)
    are_options &= 2 * len(lists) > len(drafts) - sum(bool(d.listed) for d in drafts)
    endings = {draft for draft in drafts if draft.listed and _ends_with_list(draft)}
    are_lists = len(endings) + most * are_options > 0.6 * len(drafts) and len(endings) > is_lettered
    rest = []
    for draft in drafts:
        options = plain[draft]
        is_listed = draft in endings and (are_lists or (is_lettered and _asks(draft) == 2))
        if options and (are_options or _is_evident(draft, options, is_alone=True)):
            _take_plain(draft, options, usual if are_options else len(options), has_keys)
        elif is_listed or _is_evident(draft, draft.listed):
            _take(draft, draft.listed)
        elif not draft.key:
            rest.append(draft)
    _settle_open(rest, count)


def _asks(draft: Draft) -> int:
    """What the line above its list does."""
    return draft.lines[draft.lines.index(draft.listed[0]) - 1].asks


def _ends_with_list(draft: Draft) -> bool:
    after = draft.lines[draft.lines.index(draft.listed[-1]) + 1 :]
    is_short = sum(len(x.text) for x in draft.listed) < _LONGEST_OPTION * len(draft.listed)
    return is_short and not any(x.asks and not x.line.after_gap for x in after)


def _is_evident(draft: Draft, options: Sequence[Parsed], is_alone: bool = False) -> bool:
    """Whether a key, a mark or a word such as Options shows that these lines are options."""
    if len(options) < 2:
        return False
    if draft.has_lead_in or options[0].form == "truth":
        return True
    if draft.key and (key := draft.key.text.rstrip("; ")):
        is_label = bool(KEY_ALONE.fullmatch(key) or LEADING_LETTERS.match(key))
        is_label &= bool(options[0].option or not key.isdecimal()) and not options[-1].is_code
        return is_label or key.strip("().") in ROMANS or repeats(draft.key, options)
    if options[0] in draft.listed:
        return is_marked(options) and _ends_with_list(draft)
    marks = Counter(_as_plain(x).marks for x in options)
    return len(marks) == 2 and min(marks.values()) == 1 and not is_alone


def _as_plain(parsed: Parsed) -> Option:
    return marked(Option("plain", (), parsed.line))


def _plain_list(draft: Draft) -> list[Parsed]:
    """The paragraph that would be the options."""
    lines = draft.lines
    ends = [
        place
        for place, x in enumerate(lines[:-2])
        if x.asks == 2 or x.kind in ("code", "picture", "lead_in") or x.has_colon or "___" in x.text
    ]
    below = lines[max([draft.first, *ends]) + 1 :]
    if lines[draft.first].asks == 2:  # an explanation may follow the options
        first, *others = lines[draft.first + 1 :] or [lines[0]]
        close = [first, *takewhile(lambda x: not x.line.after_gap, others)]
        is_short = 2 < len(close) < 8 and len(close) <= len(others)
        if is_short and not any(x.is_code or x.asks or x.option or x.has_colon for x in close):
            return close if not any(x.asks == 2 for x in others) else below
    if draft.listed or (below and KEY_SIGN.match(below[0].line.text)):
        return []
    if below and below[-1].has_colon and not draft.key:
        below.pop()  # the title of what follows
    paragraphs: list[list[Parsed]] = []
    for parsed in below:
        if parsed.line.after_gap or not paragraphs:
            paragraphs.append([])
        paragraphs[-1].append(parsed)
    longest = max(reversed(paragraphs), key=len, default=[])
    found = longest if len(longest) > 1 + (len(below) > 3) else below
    is_prose = sum(len(x.text) for x in found) > _LONGEST_OPTION * len(found)
    is_prose = is_prose and not any("ticked" in _as_plain(x).marks for x in found)
    return [] if is_prose or len(found) < 2 or any(x.kind == "code" for x in found) else found


def _ends_in_key(options: Sequence[Parsed]) -> bool:
    *others, last = [x.line.text for x in options]
    is_place = last.isdecimal() and int(last) <= len(others)
    is_letter = not last.isdecimal() and len(last) < 4 and KEY_ALONE.fullmatch(last)
    return len(others) > 1 and (last in others or is_place or bool(is_letter))


def _take_plain(draft: Draft, options: list[Parsed], usual: int, has_keys: bool) -> None:
    key = options.pop() if has_keys and _ends_in_key(options) else None
    while len(options) > usual:
        above = draft.lines[draft.lines.index(options[0]) - 1]
        own, marks = options[0], above.line.mostly()
        is_alike = marks and own.line.mostly() == marks != options[1].line.mostly()
        is_aside = own.text.startswith("(") or own.asks or own.instructs or own.is_code
        if not (is_alike or own.wraps(above) or (is_aside and not options[-1].is_code)):
            break
        options.pop(0)
    first = options[0]
    above = draft.lines[draft.lines.index(first) - 1]
    is_parted = above.asks or above.has_colon or above.kind == "lead_in"
    is_parted = is_parted or first.line.after_gap > options[1].line.after_gap
    is_parted = is_parted or above.line.mostly() != first.line.mostly()
    is_wrapped = any(b.wraps(a) and b.text[:1].islower() for a, b in pairwise(options))
    is_even = len({x.line.after_gap for x in options[1:]}) == 1 and not is_wrapped
    if len(options) > usual and not (is_parted and is_even and len(options) <= usual + 4):
        first.doubt = "may be a part of its stem or an option"
    if any(x.asks == 2 for x in options) and not all(x.asks for x in options):
        first.doubt = "starts options that may hold another question"
    is_mixed = len({x.kind == "picture" for x in options}) > 1
    if is_mixed or 1 < sum(x.line.text.endswith(">") for x in options) < len(options) - 1:
        first.doubt = "may be a part of its stem or an option"
    if all(x.kind == "field" for x in options):
        first.doubt = "starts options that look like the fields of a record"
    for parsed in options:
        parsed.option = _as_plain(parsed)
    _take(draft, options)
    give([key] if key else [], roles.KEY)


def _take(draft: Draft, options: Sequence[Parsed]) -> None:
    first, last = draft.lines.index(options[0]), draft.lines.index(options[-1])
    give(draft.lines[first:last], roles.MORE_OPTION)
    give(draft.lines[last + 1 :], "")
    give(options, roles.OPTION)


def _below_question(draft: Draft) -> list[Parsed]:
    """The lines that would be its answer."""
    lines, end = draft.lines, draft.first
    if not lines[end].asks and not KEY_SIGN.match(lines[min(end + 1, len(lines) - 1)].line.text):
        end = next((i for i, x in enumerate(lines[: end + 4]) if x.asks == 2), end)
    look = lines[draft.first].line.mostly()
    while end + 1 < len(lines):
        above, own = lines[end : end + 2]
        is_alike = look and own.line.mostly() == look != lines[-1].line.mostly()
        is_shown = own.kind in ("picture", "code") and lines[-1].kind != own.kind
        is_more = own.asks == 2 or own.wraps(above) or is_shown
        is_task = sets_task(own.text) and own.text.count(" ") > 2
        is_more |= is_task and above.asks < 2 and not own.line.after_gap
        if KEY_SIGN.match(own.line.text) or not (is_more or is_alike):
            break
        end += 1
    return lines[end + 1 :]


def _is_asked(parsed: Parsed) -> bool:
    """Whether it calls for a short answer, where a task may take more lines to set."""
    return asks(f"- {parsed.text}") > 0 or parsed.text.lower().startswith(_TELL)


def _is_statement(parsed: Parsed) -> bool:
    return parsed.kind in ("text", "field") and not (parsed.asks or parsed.is_code)


def _settle_open(drafts: Sequence[Draft], count: int) -> None:
    """Text below a question is its answer where most have some."""
    are_few = 2 * len(drafts) < count
    below = [(draft, lines) for draft in drafts if (lines := _below_question(draft))]
    stated = [(draft, lines) for draft, lines in below if _is_statement(lines[0])]
    asked = sum(any(_is_asked(x) for x in draft.lines[: -len(lines)]) for draft, lines in stated)
    are_answers = len(stated) >= max(2, 0.4 * len(drafts), 0.2 * count) and 3 * asked >= len(stated)
    sizes = Counter(sum(x.kind != "picture" for x in lines) for _, lines in below)
    if any(2 < size < 7 and n > 0.7 * len(below) > 2 for size, n in sizes.items()):
        are_answers = are_answers and all(KEY_SIGN.match(lines[0].line.text) for _, lines in below)
    for draft, lines in below:
        signed = [x for x in lines if KEY_SIGN.match(x.line.text)]
        if signed and (signed[0] is lines[0] or not are_answers) and len(signed) == 1:
            give(lines[lines.index(signed[0]) :], "")
            give(signed, roles.KEY)
            continue
        if not are_answers:
            is_title = lines[-1].is_title and (lines[-1].line.after_gap or lines[-1].has_colon)
            if is_title and not lines[1:] and len(below) < 0.25 * len(drafts) and not are_few:
                give(lines, roles.HEADING)
            elif _may_be_more(draft, lines, are_few):
                draft.lines[0].doubt = _UNCLEAR
            continue
        if sizes[len(lines) - 1] > 0.7 * len(below) and lines[1:] and lines[-1].is_title:
            give([lines.pop()], roles.HEADING)
        give(lines, roles.MORE_KEY)
        give(lines[:1], roles.KEY)
        is_listing = lines[0].is_code and lines[0].kind != "code" and lines[2:]
        is_list = len(lines) > 2 and not any(x.option or x.text.endswith(".") for x in lines)
        if signed[1:2] and signed[0] is lines[0] and not draft.lines[0].number:
            signed[1].doubt = "is a second key, so a question may be lost"
        elif is_listing or (is_list and (len(drafts) < count - 1 or not draft.lines[0].number)):
            draft.lines[0].doubt = _UNCLEAR


def _may_be_more(draft: Draft, below: Sequence[Parsed], are_few: bool) -> bool:
    """Whether the last lines of a stem may be something else."""
    if all(x.kind == "code" for x in below):
        words = {word for x in draft.lines[: -len(below)] for word in words_of(x.text)}
        return not are_few and words.isdisjoint(_POINTERS.split())
    trailing = list(takewhile(lambda x: not (x.asks or x.instructs), reversed(below)))
    stated = [x for x in trailing if _is_statement(x)]
    if not stated or len(trailing) < len(below):
        return False
    above = draft.lines[draft.lines.index(below[0]) - 1]
    if above.has_colon:
        return len(stated) > 2 and not draft.listed
    return _is_asked(above) or len(stated) > 2 or not are_few
