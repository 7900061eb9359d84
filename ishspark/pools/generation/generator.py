"""From a combination of a model's values to an item."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import combinations, product
from operator import call
from typing import NamedTuple

import numpy as np

from ishspark.pools.columns import DISTRACTOR_SET, stable_hash
from ishspark.pools.generation.filler import REMEMBERED, Choice, Filler
from ishspark.pools.generation.model import MAIN_FORM, ItemModel, Option, Template
from ishspark.text.spellings import answer_identity

RULED_OUT = "ruled_out"
TOO_FEW_DISTRACTORS = "too_few_distractors"

_BITS_64 = 2**64 - 1


class Item(NamedTuple):
    id: str
    stem: str
    options: list[str]
    key: int | None
    """The key's position among the options."""
    elements: str
    """The choice behind the item, as a JSON object."""
    stem_hash: int
    key_hash: int
    fields: list[str | None]
    """In the order of the model's `fields`."""


class _Shown(NamedTuple):
    """An option as filled in."""

    text: str
    identity: str
    hash: int
    number: str


class Generator:
    """Makes a model's items. Each depends on its own text alone, and its option order on `seed`."""

    def __init__(self, model: ItemModel, seed: int = 0) -> None:
        self.model = model
        self.dropped: Counter[str] = Counter()
        self._filler = filler = Filler(model)
        self._seed = stable_hash(str(seed))
        self._constraints = [filler.condition(constraint) for constraint in model.constraints]
        self._constrained = filler.places(name for rule in model.constraints for name in rule.names)
        self._parts = [
            [self._wording(forms[MAIN_FORM]) for forms in part.listed] for part in model.parts
        ]
        self._keys = [self._option(key, 0) for key in model.keys]
        self._distractors = [
            self._option(option, number) for number, option in enumerate(model.distractors, 1)
        ]
        self._fields = [self._field(cases) for cases in model.fields.values()]
        self._sets = [tuple(self._distractors)]
        if model.every_distractor_set:
            self._sets = list(combinations(self._distractors, model.distractors_shown))
        self._records = [
            lru_cache(REMEMBERED)(partial(self._record, element.name))
            for element in model.dimensions
        ]
        options = (*model.keys, *model.distractors)
        self._option_names = {name for option in options for name in _names(option)}

    def _wording(self, template: Template) -> Callable[[Choice], str]:
        return self._filler.remembering(template.names, partial(self._filler.text, template))

    def _option(self, option: Option, number: int) -> Callable[[Choice], _Shown]:
        """An option whose condition fails has no text."""
        applies = self._filler.condition(option.when) if option.when else bool

        def show(choice: Choice) -> _Shown:
            text = self._filler.text(option.text, choice) if applies(choice) else ""
            identity = text if self.model.exact_options else answer_identity(text) or text
            return _Shown(text, identity, stable_hash(text), str(number))

        return self._filler.remembering(_names(option), show)

    def _field(self, cases: Sequence[Option]) -> Callable[[Choice], str]:
        tests = [self._filler.condition(case.when) if case.when else bool for case in cases]

        def show(choice: Choice) -> str:
            held = (case for case, applies in zip(cases, tests, strict=True) if applies(choice))
            return next((self._filler.text(case.text, choice) for case in held), "")

        return self._filler.remembering([name for case in cases for name in _names(case)], show)

    def _record(self, name: str, position: int) -> str:
        is_element = name in self.model.elements
        value = self._filler.label(name, position) if is_element else str(position + 1)
        return json.dumps({name: value}, ensure_ascii=False)[1:-1]

    def allows(self, choice: Choice) -> bool:
        return all(constraint(choice) for constraint in self._constraints)

    def item(self, choice: Choice) -> Item | None:
        """The item of a combination, or None, with the reason counted in `dropped`."""
        if not self.allows(choice):
            self.dropped[RULED_OUT] += 1
            return None
        parts = [wordings[at](choice) for wordings, at in zip(self._parts, choice, strict=False)]
        stem = " ".join(filter(None, parts))
        if not stem:
            raise self._filler.fault(self.model.parts[0].line, "the stem is empty", choice)
        stem_hash = stable_hash(stem)
        record = list(map(call, self._records, choice))
        fields = [field(choice) or None for field in self._fields]
        if not self._keys:
            item_id = self._id(stem_hash, [])
            return Item(item_id, stem, [], None, _object(record), stem_hash, 0, fields)

        key = self._key(choice)
        distractors = self._pick_distractors(choice, key, stem_hash)
        if len(distractors) < self.model.distractors_shown:
            self.dropped[TOO_FEW_DISTRACTORS] += 1
            return None
        if len(distractors) < len(self._distractors):
            numbers = ",".join(sorted([shown.number for shown in distractors], key=int))
            record.append(f'"{DISTRACTOR_SET}": "{numbers}"')
        item_id = self._id(stem_hash, [key.text, *sorted([shown.text for shown in distractors])])
        ordered = _shuffled([key, *distractors], stable_hash(item_id) ^ self._seed)
        options = [shown.text for shown in ordered]
        place = ordered.index(key)
        return Item(item_id, stem, options, place, _object(record), stem_hash, key.hash, fields)

    def _key(self, choice: Choice) -> _Shown:
        for rule in self._keys:
            if (key := rule(choice)).text:
                return key
        cause = "no key applies; add one, or a constraint that rules this case out"
        raise self._filler.fault(self.model.keys[0].text.line, cause, choice)

    def _pick_distractors(self, choice: Choice, key: _Shown, stem_hash: int) -> list[_Shown]:
        distinct = {key.identity: key, "": key}
        for rule in self._sets[choice[-1]]:
            shown = rule(choice)
            distinct.setdefault(shown.identity, shown)
        found = list(distinct.values())[2:]
        if len(found) > self.model.distractors_shown:
            return _shuffled(found, stem_hash)[: self.model.distractors_shown]
        return found

    def _id(self, stem_hash: int, options: list[str]) -> str:
        content = "\0".join([str(stem_hash), *options])
        return f"{self.model.name}-{stable_hash(content):016x}"

    def items(self, choices: Iterable[Choice]) -> Iterator[Item]:
        return filter(None, map(self.item, choices))

    def is_first_of_its_kind(self, choice: Choice) -> bool:
        """Whether no earlier allowed combination differs only in values that the item hides."""
        names = set(self._option_names)
        for part, position in zip(self.model.parts, choice, strict=False):
            names.update(part.listed[position][MAIN_FORM].names)
        elements = set(range(len(self._parts), len(choice) - 1))
        hidden = elements - self._filler.places_read(names, choice)
        if any(choice[place] for place in hidden - self._constrained):
            return False
        if not hidden & self._constrained:
            return True
        alternatives = [
            range(self.model.shape[place]) if place in hidden & self._constrained else [position]
            for place, position in enumerate(choice)
        ]
        return next(filter(self.allows, product(*alternatives)), None) == choice


def choices_between(model: ItemModel, start: int, stop: int) -> Iterator[Choice]:
    """The combinations with these indexes, counting with the last dimension fastest."""
    indexes, columns = np.arange(start, stop), []
    for size in reversed(model.shape):
        indexes, positions = np.divmod(indexes, size)
        columns.append(positions.tolist())
    return zip(*reversed(columns), strict=True)


def _names(option: Option) -> tuple[str, ...]:
    return option.text.names + (option.when.names if option.when else ())


def _object(members: list[str]) -> str:
    return "{" + ", ".join(members) + "}"


def _shuffled(options: list[_Shown], salt: int) -> list[_Shown]:
    """Each option draws its own rank, so a new option never reorders the others."""

    def rank(option: _Shown) -> int:
        mixed = (option.hash ^ salt) * 0x9E3779B97F4A7C15 & _BITS_64
        return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93 & _BITS_64

    return sorted(options, key=rank)
