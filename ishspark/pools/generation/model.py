"""An item model: stem parts, elements, constraints, key and distractors (Latifi et al., Fig. 2)."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import chain

from ishspark.errors import InputError, Problem
from ishspark.pools.generation.expressions import Expression, ExpressionError
from ishspark.pools.generation.numbers import NUMBER_FORMAT

MAIN_FORM = "text"
KEY, TOPIC = "key", "topic"

_SLOT = re.compile(r"\[\[(?!\[)((?:[^\[\]]|\[[^\[\]]*\])*)\]\]")


def problem_at(file: str, line: int, cause: str) -> Problem:
    return Problem(f"{file}, line {line}", None, cause)


@dataclass(frozen=True)
class Slot:
    expression: Expression
    style: str = ""

    @classmethod
    def parse(cls, source: str, line: int) -> "Slot":
        formula, colon, style = source.rpartition(":")
        if not colon or '"' in style or "'" in style:
            return cls(Expression.parse(source, line))
        if not NUMBER_FORMAT.fullmatch(style.strip()):
            raise ExpressionError(
                f"[[{source}]] has an unknown number format; try .2f or ,.2f or .1% or fraction"
            )
        return cls(Expression.parse(formula, line), style.strip())


@dataclass(frozen=True)
class Template:
    """Text with `[[...]]` slots."""

    contents: tuple[str | Slot, ...]
    line: int

    @classmethod
    def parse(cls, text: str, line: int) -> "Template":
        contents: list[str | Slot] = []
        for position, content in enumerate(_SLOT.split(text)):
            if position % 2:
                contents.append(Slot.parse(content, line))
            elif "[[" in content or re.search(r"(?<!\[)\[\w+\]\]", content):
                raise ExpressionError("a slot needs two brackets on each side, as in [[AGE]]")
            elif content:
                contents.append(content)
        return cls(tuple(contents), line)

    @cached_property
    def expressions(self) -> list[Expression]:
        return [content.expression for content in self.contents if isinstance(content, Slot)]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for slot in self.expressions for name in slot.names))

    @cached_property
    def source(self) -> str:
        return "".join(
            content if isinstance(content, str) else f"[[{content.expression.source}]]"
            for content in self.contents
        )


Forms = Mapping[str, Template]
"""One value of an element, in its linked forms: man, he, his."""


@dataclass(frozen=True)
class Range:
    """Evenly spaced values, never listed, shown with the decimals that the author wrote."""

    first: Decimal
    step: Decimal
    count: int

    def __len__(self) -> int:
        return self.count

    def text(self, index: int) -> str:
        return format(self.first + index * self.step, "zf")


@dataclass(frozen=True)
class Element:
    name: str
    values: Sequence[Forms] | Range
    line: int

    @property
    def listed(self) -> Sequence[Forms]:
        return () if isinstance(self.values, Range) else self.values

    @property
    def forms(self) -> list[str]:
        return [MAIN_FORM] if isinstance(self.values, Range) else list(self.values[0])


@dataclass(frozen=True)
class Option:
    text: Template
    when: Expression | None = None


@dataclass(frozen=True)
class ItemModel:
    name: str
    file: str
    fields: Mapping[str, Sequence[Option]]
    """The topic, a rationale and any others. Of each, the first whose condition holds counts."""
    parts: Sequence[Element]
    """The stem in order. A part's values are its alternative wordings."""
    elements: Mapping[str, Element]
    computed: Mapping[str, Expression]
    constraints: Sequence[Expression]
    keys: Sequence[Option]
    """The first whose condition holds is the key."""
    distractors: Sequence[Option]
    distractors_shown: int
    every_distractor_set: bool
    exact_options: bool

    @cached_property
    def dimensions(self) -> list[Element]:
        """What a combination chooses from, apart from the distractors."""
        return [*self.parts, *self.elements.values()]

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The number of choices in each dimension, and last the number of distractor sets."""
        sets = math.comb(len(self.distractors), self.distractors_shown)
        sizes = [len(dimension.values) for dimension in self.dimensions]
        return (*sizes, sets if self.every_distractor_set else 1)

    @property
    def combinations(self) -> int:
        """How many there are before constraints."""
        return math.prod(self.shape)

    def expressions(self) -> Iterator[Expression]:
        yield from self.computed.values()
        yield from self.constraints
        for option in chain(self.keys, self.distractors, *self.fields.values()):
            yield from option.text.expressions
            yield from [option.when] if option.when else []
        for element in self.dimensions:
            for forms in element.listed:
                for template in forms.values():
                    yield from template.expressions

    def uses(self, name: str) -> set[str]:
        """The names that a name's own definition mentions."""
        if name in self.computed:
            return set(self.computed[name].names)
        element, form = split_name(name)
        return {used for forms in self.elements[element].listed for used in forms[form].names}

    def fault(self, line: int, cause: str) -> InputError:
        return InputError(str(problem_at(self.file, line, cause)))


def split_name(name: str) -> tuple[str, str]:
    """The element and the form in `PERSON.his`."""
    element, _, form = name.partition(".")
    return element, form or MAIN_FORM
