"""A role for every line of a typed exam, chosen for the document as a whole.

Each role of a line has a cost, given its cues and what has been read so far. The reading with the
least total cost wins (a beam search). A question costs less if it is laid out like the one before,
so a layout carries through a section and may change in the next. A cost of 1 is slightly odd and
5 is rare; a negative one is a reward.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from math import inf
from operator import itemgetter
from typing import Any, NamedTuple

from ishspark.formats.exams.cues import LETTERED, Cue, Parsed
from ishspark.formats.item_limits import MAX_OPTIONS

STEM, OPTION, KEY = "stem", "option", "key"
MORE_STEM, MORE_OPTION, MORE_KEY = "stem continued", "option continued", "key continued"
PASSAGE, EXPLANATION, LABEL = "passage", "explanation", "label"
HEADING, UNUSED = "heading", "unused"
ROLES = (
    *(STEM, MORE_STEM, OPTION, MORE_OPTION, KEY, MORE_KEY),
    *(PASSAGE, EXPLANATION, LABEL, HEADING, UNUSED),
)
ITEM_TEXT = (STEM, MORE_STEM, OPTION, MORE_OPTION)

BEAM, MARGIN = 24, 11
"""So many readings are followed, while they cost at most so much more than the best."""
_NUMBER_COST = {"next": -5, "first": -2, "same": -2, "later": -1, "restart": 0, "other": 1}
_COST = itemgetter(0)
_UNLABELLED = ("bullet", "box", "plain")


class State(NamedTuple):
    """What has been read, as far as it bears on the lines to come."""

    part: str = UNUSED
    """The part that is open: STEM, OPTION, KEY or EXPLANATION, else HEADING or UNUSED."""
    start: str = ""
    """How the latest question started: its number's style, `heading N`, `gap` or `text`."""
    form: str = ""
    """Of its options; `answer` where its answer has no word before it."""
    options: int = 0
    asked: int = 0
    """The most that a line of the stem `asks`."""
    just_asked: int = 0
    """The same for its latest line."""
    after_colon: bool = False
    keyed: bool = False
    awaits: bool = False
    """Whether the open part is only a label so far."""
    announced: bool = False
    """Whether a word such as Explanation opened the part, or one such as Options ended the stem."""
    ruled: bool = False
    listed: int = 0
    """The entries so far of a numbered list inside the part, or -1 just after a bullet."""
    last: tuple[str, int] = ("", 0)
    """The form and count of the question before."""
    has_keys: bool = False
    """Whether an earlier question of the section has a key line."""

    @property
    def is_open(self) -> bool:
        return self.part not in (HEADING, UNUSED)

    @property
    def is_numbered(self) -> bool:
        return "1" in self.start[:2] or self.start.startswith("word")


class Choice(NamedTuple):
    role: str
    form: str
    """Of the question's options."""


Move = tuple[str, float, State]


def choose_roles(lines: Sequence[Parsed], given: Mapping[int, str]) -> list[Choice]:
    """`given` has the roles that are settled, by the line's index."""
    # States go by their places in a list, which are quicker to look up than they are.
    states, places = [State()], {State(): 0}
    known: dict[tuple[Cue, str | None], dict[tuple[int, str], list[Any]]] = defaultdict(dict)
    beam: list[Any] = [(0, 0, None, None)]  # its cost, state, latest number and choices
    for index, line in enumerate(lines):
        value, role = line.number and line.number.value, given.get(index)
        moves, limit = known[line.cue, role], inf
        reached: dict[tuple[int, int | None], Any] = {}
        for spent, state, number, path in beam:
            case = state, "" if value is None else _step(number, value)
            if case not in moves:
                moves[case] = []
                for choice, cost, after in _moves(states[state], line.cue, case[1], role):
                    if places.setdefault(after, len(states)) == len(states):
                        states.append(after)
                    moves[case].append((choice, cost, places[after], choice.role == STEM))
            for choice, cost, place, starts in moves[case]:
                if (total := spent + cost) > limit:
                    break
                if total + MARGIN < limit:
                    limit = total + MARGIN
                key = place, value if starts and value is not None else number
                if key not in reached or total < reached[key][0]:
                    reached[key] = total, *key, (choice, path)
        beam = sorted([each for each in reached.values() if each[0] <= limit], key=_COST)[:BEAM]
    *_, path = min(beam, key=lambda each: each[0] + _closing(states[each[1]]))
    choices = []
    while path:
        choice, path = path
        choices.append(choice)
    return choices[::-1]


def _step(before: int | None, value: int) -> str:
    if before is None:
        return "first" if value == 1 else "later"
    if 0 <= value - before <= 1:
        return "next" if value > before else "same"
    return "restart" if value == 1 else "later" if 0 < value - before < 5 else "other"


@lru_cache(maxsize=20_000)
def _moves(
    state: State, cue: Cue, step: str, role: str | None
) -> list[tuple[Choice, float, State]]:
    """The cheapest first."""
    moves = [_stem(state, cue, step), _label(state, cue), *_outside(state, cue)]
    if state.is_open or role:
        moves += [_key(state, cue), _explanation(state, cue), *_options(state, cue)]
    moves += [more(state, cue) for part, more in _MORE.items() if role or part == state.part]
    if cue.within == state.part and not role:
        moves = [
            (
                name,
                min(cost, 0.3) if name in (MORE_STEM, MORE_OPTION) else cost + 3 * (name != LABEL),
                after,
            )
            for name, cost, after in moves
        ]
    if role:
        like = UNUSED if role == PASSAGE else role
        moves = [(role, min(cost, 20), after) for name, cost, after in moves if name == like]
    found = [(Choice(name, after.form), cost, after) for name, cost, after in moves if cost < inf]
    return sorted(found, key=lambda move: move[1])


def _closing(state: State) -> float:
    """The cost of ending the open question here."""
    if not state.is_open:
        return 0
    if state.after_colon:
        return 6 if state.part == STEM else 4
    if state.options == 1:
        return 9
    if state.has_keys and not state.keyed and state.form in ("plain", "roman"):
        return 5
    if state.options:
        is_alike = state.last == ("plain", state.options)
        return (
            (-2.5 if is_alike else 0.5) + 3 * (state.options == 2 and not state.keyed)
            if state.form == "plain"
            else 0
        )
    if state.keyed:
        return not (state.is_numbered or state.asked)
    if state.start.startswith("word"):
        return 1 + (state.listed < 0)
    if state.is_numbered:
        return (1 if state.asked else 5) + (state.listed < 0)
    return 5 if state.asked else 12


def _closed(state: State, part: str) -> State:
    last = (state.form, state.options) if state.is_open and state.form else state.last
    has_keys = part != HEADING and (state.has_keys or state.keyed)
    return State(part, state.start, last=last, has_keys=has_keys)


def _as_text(cue: Cue) -> float:
    """The cost of taking a line for a part of a stem or an option, whatever it starts with."""
    costs = {"answer": 7, "explanation": 3, "rule": 4, "label": 3, "lead_in": 5, "section": 3}
    return costs.get(cue.kind, 3 * (cue.kind == "remark"))


def _counts_on(state: State, cue: Cue) -> int:
    """The length of an inner numbered list, with this line."""
    if cue.form != "number":
        return -1 if cue.form == "bullet" else max(state.listed, 0)
    return state.listed + 1 if cue.places == (state.listed,) else int(cue.places == (0,))


def _stem(state: State, cue: Cue, step: str) -> Move:
    start = cue.number or (f"heading {cue.heading}" if cue.heading else "")
    start = start or ("gap" if cue.after_gap else "text" if state.start else "first")
    cost = _closing(state) - 1.5 * bool(cue.asks)
    if cue.number == "word alone":  # `Question: Why…` may also stand below `Question 3`
        cost += (-6 if state.start in (start, "") else -1) + 8 * (
            state.part == STEM and state.asked < 2 and state.start != start
        )
    elif cue.number.startswith("word"):
        cost -= 6
        cost += 1.5 * (cue.kind == "section")
    elif cue.number:
        cost += min(_NUMBER_COST[step], -3 * (step == "restart" and state.part == HEADING))
        is_unfinished = state.part == STEM or (state.announced and not (cue.after_gap or cue.asks))
        cost += (step == "other") + 3 * (is_unfinished and step in ("same", "restart", "first"))
        cost += 2.5 * (state.is_numbered and state.start != start)
        cost += 5 * (_counts_on(state, cue) > max(state.listed, 1))
        cost += 2 * (state.form == "number" and cue.places == (state.options,) and not state.keyed)
        cost += 0 if cue.asks else {"title": 1, "instruction": 2}.get(cue.shape, 0)
        cost += 3 * (cue.kind == "section")
    else:
        cost += -1 if cue.heading and start == state.start else 1 + 1.5 * bool(cue.heading)
        is_new = state.part == HEADING or state.ruled
        cost += 0 if is_new else 4 * state.is_numbered + 1.5 * (state.start + start == "gaptext")
        cost += 2 * (
            state.part == OPTION and state.form in ("number", "bullet") and not cue.after_gap
        )
        cost += 2 * _as_text(cue) + 8 * (
            cue.kind == "code" or cue.form in (*LETTERED, "box", "roman")
        )
        cost += 3 * (cue.form == "bullet" or cue.key == "label") + 2 * (cue.kind == "recurring")
        cost += (
            0 if cue.asks else {"title": 1.5, "instruction": 2, "wrapped": 0.5}.get(cue.shape, 0)
        )
    cost += 3 * (cue.shape == "code" and not cue.number.startswith("word"))
    cost += 0 if cue.number else {"stem": -3, "other": 2}.get(cue.look, 0)
    after = _closed(state, STEM)._replace(
        start=start,
        asked=cue.asks,
        just_asked=cue.asks,
        after_colon=cue.has_colon,
        awaits=cue.shape == "empty",
    )
    return STEM, cost, after


def _more_stem(state: State, cue: Cue) -> Move:
    cost = 0.3 + _as_text(cue) + 4 * state.ruled + 4 * (cue.heading and not state.awaits)
    if state.awaits or cue.kind in ("code", "picture"):
        cost -= 0.3 + state.awaits * (cue.kind == "text" and not cue.form)
    elif cue.form in (*LETTERED, "box", "truth"):
        cost += 1.2
    elif cue.form == "bullet" and state.listed < 0 and state.last[0] in LETTERED:
        pass
    elif cue.form not in ("", "loose") or cue.number:
        cost += (
            0.9 if state.asked == 2 else 0.6 if cue.form == "bullet" else 0.1
        ) + 2 * cue.number.startswith("word")
    elif state.just_asked:
        cost += 1 if cue.shape == "wrapped" or state.after_colon else 1.7
        cost += 0.7 * (state.last[0] == "plain" and state.just_asked == 2)
    elif cue.shape == "title" and not cue.asks:
        cost += 0.3
    cost += 0.2 * cue.after_gap - 1.5 * bool(
        cue.asks and not state.asked and cue.form in ("", "loose")
    )
    cost += 2 * (cue.asks == state.asked == 2 and not state.just_asked) + 1.5 * (cue.key == "sign")
    is_text = cue.kind == "text" and not cue.asks
    is_unlike = cue.look == "other" and state.last[0] in ("plain", "truth") and cue.shape != "code"
    cost += is_text * max(3.5 * state.announced, 7 * (is_unlike and not state.after_colon))
    after = state._replace(
        part=STEM,
        announced=False,
        asked=max(state.asked, cue.asks),
        just_asked=cue.asks,
        after_colon=cue.has_colon,
        awaits=False,
        ruled=False,
        listed=_counts_on(state, cue),
    )
    return MORE_STEM, cost, after


def _options(state: State, cue: Cue) -> Iterator[Move]:
    for form in {cue.form or "plain", "plain"}:
        if state.part == OPTION:
            cost = _next_option(state, cue, form)
        elif state.part == STEM or (state.part == KEY and not (state.form or state.awaits)):
            cost = (
                _first_option(state, cue, form)
                + 1 * state.keyed
                + 3 * (state.keyed and form not in (*LETTERED, "loose"))
            )
        else:
            cost = inf
        if form == "plain":
            cost += (
                0.2
                + _as_text(cue)
                + 3 * (cue.asks == 2)
                + {"long": 1.5, "code": 1}.get(cue.shape, 0)
            )
            cost += 6 * bool(cue.heading or cue.number) + 2 * (
                cue.form not in ("", "loose", "truth")
            )
            cost += 4 * (cue.key == "sign") + (
                cue.form == "loose" and cue.places == (state.options or -1,)
            )
            cost += {"repeat": 2, "label": 1}.get(cue.key, 0) * (
                state.options > 1
            ) + 4 * state.ruled
            cost += inf if cue.kind in ("code", "picture") else 2 * (state.options > 5)
            cost += 5 * (cue.look == "stem")
        elif cue.kind == "answer":
            cost += 1
        after = state._replace(
            part=OPTION,
            form=form,
            announced=False,
            options=min(state.options + 1, MAX_OPTIONS + 1),
            awaits=cue.shape == "empty",
            ruled=False,
            listed=0,
            just_asked=0,
            after_colon=False,
        )
        yield OPTION, cost, after


def _first_option(state: State, cue: Cue, form: str) -> float:
    if form not in _UNLABELLED and 0 not in cue.places:
        return 6 if form in LETTERED else inf
    unusual = {"number": 1.5, "roman": 1.5, "bullet": 1.5, "loose": 2, "plain": 3}.get(form, 0)
    is_expected = form == state.last[0] or (state.announced and state.part == STEM)
    is_expected |= (
        form == "plain"
        and cue.look == "other"
        and (state.just_asked == 2 or state.last[0] == "truth")
    )
    cost = 0 if is_expected else unusual + 0.5 * bool(state.last[0])
    cost += 4 * (form == "bullet" and state.listed < 0)
    cost += 5 * (form == "plain" and state.asked == 2 and not (state.just_asked or cue.after_gap))
    return cost + 3 * state.awaits + (form == "plain" and not state.asked)


def _next_option(state: State, cue: Cue, form: str) -> float:
    if {form, state.form} <= {*LETTERED, "loose"} and (
        form != "loose" or state.options in cue.places
    ):
        slip = 0 if state.options in cue.places else inf if 0 in cue.places else 4
        return slip + 1.5 * (form != state.form)
    if form != state.form or (form not in _UNLABELLED and state.options not in cue.places):
        return inf
    return 3 * (form == "bullet" and cue.key == "repeat") + 0.5 * (cue.after_gap and not cue.places)


def _more_option(state: State, cue: Cue) -> Move:
    if state.awaits:
        cost = 0.0
    elif cue.kind in ("code", "picture") or cue.shape == "code":
        cost = {"code": 0.05, "picture": 0.5}.get(cue.kind, 0.3)
    else:
        cost = 3.5 if cue.after_gap else 0.8 if cue.shape == "wrapped" else 2.2
        cost += 2 * (cue.form == "bullet")
    cost += _as_text(cue) + 4 * (cue.asks == 2) + 4 * bool(cue.heading) + 4 * state.ruled
    cost += 4 * (cue.form in (*LETTERED, "box", state.form)) + 2 * bool(cue.number or cue.key)
    is_possible = state.form != "plain"
    is_code = cue.kind == "code"
    return (
        MORE_OPTION,
        cost if is_possible else inf,
        state._replace(awaits=state.awaits and is_code),
    )


def _key(state: State, cue: Cue) -> Move:
    cost, form = inf, state.form
    names_one = bool(cue.places) and cue.form in LETTERED and min(cue.places) < state.options
    if cue.kind in ("answer", "lead_in"):
        cost = (1 if cue.shape == "empty" else 3) if state.keyed else -1
        cost += 6 * (state.form == "plain" and not cue.key and cue.shape != "empty")
        cost += 2 * (cue.kind == "lead_in") + 3 * bool(cue.key and not state.options)
    elif state.keyed or cue.kind != "text" or state.part == EXPLANATION:
        pass
    elif state.options:
        cost = 0.5 if cue.key else 1.5 if names_one else inf
    elif cue.key == "sign":
        cost = 0
    if (
        not (state.options or state.keyed)
        and cost == inf
        and state.just_asked
        and state.part == STEM
    ):
        is_prose = cue.kind in ("text", "recurring") and not (cue.heading or cue.number)
        if is_prose and cue.asks < 2 and cue.form in ("", "truth", "loose"):
            cost, form = 0.3 if state.last[0] == "answer" else 5.5 - state.just_asked, "answer"
    is_empty = cue.shape == "empty" and cue.kind != "text"
    after = state._replace(
        part=KEY,
        form=form,
        keyed=state.keyed or not is_empty,
        awaits=is_empty,
        ruled=False,
        after_colon=False,
    )
    return KEY, cost, after._replace(announced=is_empty, listed=0)


def _more_key(state: State, cue: Cue) -> Move:
    """The lines below an empty `Answer:`, or a second right option."""
    cost = inf
    if cue.kind in ("text", "code", "recurring") and not cue.heading:
        if state.awaits or (state.options and cue.key == "repeat"):
            cost = 0.2 + 3 * (cue.asks == 2) + 4 * state.ruled
        elif not (state.options or cue.after_gap or state.ruled) and state.announced:
            cost = 0.5 + 3 * (cue.asks == 2) + (cue.form in LETTERED)
    after = state._replace(part=KEY, keyed=True, awaits=False, listed=_counts_on(state, cue))
    return MORE_KEY, cost, after


_MORE = {STEM: _more_stem, OPTION: _more_option, KEY: _more_key}


def _explanation(state: State, cue: Cue) -> Move:
    announced = cue.kind == "explanation" or (state.part == EXPLANATION and state.announced)
    if cue.kind == "explanation":
        cost = 0.0
    elif announced:
        cost = (
            0.1
            + 0.8 * cue.after_gap
            + 0.6 * (cue.form in (*LETTERED, state.form or "-"))
            + 2 * (cue.asks == 2)
        )
    elif state.keyed or state.options:
        cost = (0.7 if state.keyed else 2.4) + 0.5 * cue.after_gap
        cost += 2.5 * (cue.after_gap and state.part != EXPLANATION and not state.is_numbered)
        cost += 4 * (state.part == OPTION and state.form == "plain" and not cue.after_gap)
        cost += 1.8 * (cue.form in (*LETTERED, "box")) + 4 * (cue.asks == 2)
        cost += 0.8 * (
            cue.form in ("loose", "bullet") or (state.form == "answer" and cue.shape == "title")
        )
    else:
        cost = inf
    if cue.kind != "explanation":
        cost += 3 * state.ruled + 3 * bool(cue.heading) + 5 * (cue.kind == "answer")
        cost += 2 * (cue.kind in ("section", "rule", "recurring"))
    after = state._replace(
        part=EXPLANATION,
        announced=announced,
        after_colon=cue.has_colon and cue.kind == "text",
        awaits=False,
        ruled=False,
        listed=_counts_on(state, cue),
    )
    return EXPLANATION, cost, after


def _label(state: State, cue: Cue) -> Move:
    """It leaves the open part open."""
    costs = {"rule": 0, "label": 0, "lead_in": 0 if state.part == STEM else 1}
    costs["recurring"] = 0 if state.keyed or not state.is_open else 3
    ruled = state.ruled or (cue.kind == "rule" and state.is_open)
    announced = state.announced or (cue.kind == "lead_in" and state.part == STEM)
    return LABEL, costs.get(cue.kind, inf), state._replace(ruled=ruled, announced=announced)


def _outside(state: State, cue: Cue) -> Iterator[Move]:
    closing = _closing(state) + 3 * state.awaits * (state.part == STEM)
    is_heading = (cue.heading or cue.kind == "section") and not cue.number.startswith("word ")
    is_heading = is_heading or (cue.heading and not cue.asks and cue.shape != "empty")
    odd = (
        4.5 * (cue.asks == 2) + 5 * (cue.kind == "answer") + 3.5 * (cue.form in (*LETTERED, "box"))
    )
    yield HEADING, closing + odd if is_heading else inf, _closed(state, HEADING)
    cost = 0.5 + 0.7 * (cue.shape in ("sentence", "long"))
    cost += 2 * (cue.key in ("label", "sign")) + 1.2 * (cue.form == "bullet" and bool(state.start))
    cost += 3 * (cue.look == "stem" and bool(state.start))
    if cue.has_colon and cue.shape != "instruction":
        cost += 3
    if cue.number:
        cost = 0 if cue.shape == "instruction" else 1.5 + 6 * cue.number.startswith("word")
    if state.is_open and not state.ruled:
        is_apart = cue.after_gap and cue.shape == "title"
        cost += (1 if is_apart else 2.5) if state.part == STEM else 1.5 - 0.5 * is_apart
        cost += 5 * (state.form == "plain" and not cue.after_gap)
    after = _closed(state, HEADING if state.part == HEADING else UNUSED)
    yield UNUSED, closing + cost + odd + 0.1 * bool(is_heading), after
