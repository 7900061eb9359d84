"""Templates and expressions worked out for one combination of a model's values."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from math import prod
from operator import itemgetter
from typing import Any, TypeVar

from ishspark.pools.generation.expressions import Evaluator, Expression, ExpressionError, Value
from ishspark.pools.generation.model import MAIN_FORM, ItemModel, Range, Slot, Template, split_name
from ishspark.pools.generation.numbers import read_value, show_number
from ishspark.pools.generation.wording import choose_articles

Choice = tuple[int, ...]
"""A combination: one position in each dimension of `ItemModel.shape`."""

REMEMBERED = 50_000
RECENT = 1_000
LONGEST_TEXT = 100_000

T = TypeVar("T")


class Filler:
    def __init__(self, model: ItemModel) -> None:
        self.model = model
        self._place = {element.name: place for place, element in enumerate(model.dimensions)}
        self._evaluator = Evaluator()
        self._places_of_name = cache(self._find_places)
        self._definition = cache(self._define)

    def places(self, names: Iterable[str]) -> frozenset[int]:
        """The dimensions that these names can depend on."""
        return frozenset().union(*map(self._places_of_name, names))

    def _find_places(self, name: str) -> frozenset[int]:
        own = [] if name in self.model.computed else [self._place[split_name(name)[0]]]
        return self.places(self.model.uses(name)).union(own)

    def places_read(self, names: Iterable[str], choice: Choice) -> set[int]:
        """The dimensions that these names depend on in one combination."""
        found: set[int] = set()
        for name in names:
            places = self._places_of_name(name)
            if len(places) < 2 or name in self.model.computed:
                found |= places
                continue
            element, form = split_name(name)
            place = self._place[element]
            template = self.model.elements[element].listed[choice[place]][form]
            found |= self.places_read(template.names, choice) | {place}
        return found

    def remembering(
        self, names: Iterable[str], work: Callable[[Choice], T]
    ) -> Callable[[Choice], T]:
        """`work`, done once for all the combinations that agree on `names`."""
        places = sorted(self.places(names))
        relevant: Callable[[Choice], Any] = itemgetter(*places) if places else len
        known: dict[Any, T] = {}
        # What cannot all be kept recurs soon or never, and holding it slows the garbage collector.
        cases = prod(self.model.shape[place] for place in places)
        room = REMEMBERED if cases <= REMEMBERED else RECENT

        def remembered(choice: Choice) -> T:
            key = relevant(choice)
            if (found := known.get(key)) is None:
                if len(known) >= room:
                    known.clear()
                found = known[key] = work(choice)
            return found

        return remembered

    def condition(self, expression: Expression) -> Callable[[Choice], Value]:
        return self.remembering(expression.names, partial(self._evaluate, expression))

    def text(self, template: Template, choice: Choice) -> str:
        return choose_articles(self._fill(template, choice)).strip()

    def _define(self, name: str) -> Callable[[Choice], Value]:
        """A computed name's value, or an element's text."""
        if name in self.model.computed:
            return self.remembering([name], partial(self._evaluate, self.model.computed[name]))
        element, form = split_name(name)
        place, values = self._place[element], self.model.elements[element].values
        if isinstance(values, Range):
            return self.remembering([name], lambda choice: values.text(choice[place]))
        return self.remembering(
            [name], lambda choice: self._fill(values[choice[place]][form], choice)
        )

    def _look_up(self, choice: Choice, name: str) -> Value:
        value = self._definition(name)(choice)
        return value if name in self.model.computed else read_value(value)

    def _evaluate(self, expression: Expression, choice: Choice) -> Value:
        try:
            return self._evaluator.evaluate(expression, partial(self._look_up, choice))
        except ExpressionError as error:
            raise self.fault(expression.line, f"{expression.source}: {error}", choice) from None

    def _fill(self, template: Template, choice: Choice) -> str:
        text, gap = "", False
        for content in template.contents:
            shown = content if isinstance(content, str) else self._show(content, choice)
            if gap and shown and shown[0] in " .,;:?!":
                text = text.removesuffix(" ")  # an empty value leaves no stray space
            text, gap = text + shown, not shown
        if len(text) > LONGEST_TEXT:
            raise self.model.fault(template.line, f"a text may have {LONGEST_TEXT:,} characters")
        return text

    def _show(self, slot: Slot, choice: Choice) -> str:
        expression = slot.expression
        if expression.is_name and not slot.style:
            value = self._definition(expression.names[0])(choice)
        else:
            value = self._evaluate(expression, choice)
        if not slot.style and isinstance(value, (str, int)):
            return str(value)
        try:
            if isinstance(value, str):
                raise ValueError(f"{value!r} is not a number")
            return show_number(value, slot.style)
        except ValueError as error:
            raise self.fault(expression.line, f"{expression.source}: {error}", choice) from None

    def fault(self, line: int, cause: str, choice: Choice) -> Exception:
        values = ", ".join(
            f"{name} = {self.label(name, choice[self._place[name]])[:30]}"
            for name in self.model.elements
        )
        return self.model.fault(line, f"{cause} (with {values})" if values else cause)

    def label(self, name: str, position: int) -> str:
        """An element's value as the model lists it."""
        values = self.model.elements[name].values
        if isinstance(values, Range):
            return values.text(position)
        return values[position][MAIN_FORM].source
