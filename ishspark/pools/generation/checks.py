"""Faults that show only in a whole model: unknown names, circles and misspelt values."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from ishspark.errors import Problem
from ishspark.pools.generation.model import (
    MAIN_FORM,
    ItemModel,
    Range,
    Slot,
    problem_at,
    split_name,
)
from ishspark.pools.generation.nodes import suggestion
from ishspark.pools.generation.numbers import read_value
from ishspark.pools.generation.wording import takes_an

MOST_DISTRACTOR_SETS = 100_000
DEEPEST_NESTING = 20

_FIXED_ARTICLE = re.compile(r"(?<![\w/])(an?) $", re.IGNORECASE)


def find_faults(model: ItemModel) -> list[Problem]:
    faults = [*_unknown_names(model)] or [*_circles(model), *_misspelt_values(model)]
    if model.shape[-1] > MOST_DISTRACTOR_SETS:
        cause = f"`distractor_sets: all` allows {MOST_DISTRACTOR_SETS:,} sets; list fewer"
        faults.append((model.distractors[0].text.line, cause))
    return [problem_at(model.file, *fault) for fault in sorted(set(faults))]


def _known_names(model: ItemModel) -> list[str]:
    forms = [f"{name}.{form}" for name, found in model.elements.items() for form in found.forms]
    return [*model.elements, *model.computed, *forms]


def _unknown_names(model: ItemModel) -> Iterator[tuple[int, str]]:
    known = _known_names(model)
    usual = [name for name in known if not name.endswith(f".{MAIN_FORM}")]
    for name in model.computed.keys() & model.elements.keys():
        yield model.computed[name].line, f"{name} is an element already"
    for expression in model.expressions():
        for name in expression.names:
            if name not in known:
                yield expression.line, f"{name} is not defined; {suggestion(name, usual)}"


def _circles(model: ItemModel) -> Iterator[tuple[int, str]]:
    uses = {name: model.uses(name) for name in _known_names(model)}

    def line(name: str) -> int:
        return (model.computed.get(name) or model.elements[split_name(name)[0]]).line

    depths: dict[str, int] = {}
    try:
        for name in TopologicalSorter(uses).static_order():
            depths[name] = 1 + max((depths[used] for used in uses[name]), default=0)
            if depths[name] > DEEPEST_NESTING:
                yield line(name), f"definitions may be nested {DEEPEST_NESTING} deep"
                return
    except CycleError as error:
        circle = error.args[1][::-1]
        yield line(circle[0]), f"these are defined by each other: {' > '.join(circle)}"


def _misspelt_values(model: ItemModel) -> Iterator[tuple[int, str]]:
    """A test for a value that the element lacks would be false in silence."""
    for expression in model.expressions():
        for name, text in expression.compared_texts():
            if name in model.computed or model.uses(name):
                continue
            element, form = split_name(name)
            values = [forms[form].source for forms in model.elements[element].listed]
            if not isinstance(read_value(text), str):
                yield expression.line, f"write the number {text} without quotes"
            elif text not in values:
                yield expression.line, f"{name} is never {text!r}; {suggestion(text, values)}"


def find_warnings(model: ItemModel) -> list[Problem]:
    """What is allowed, but seldom meant."""
    expressions = model.expressions()
    used = {split_name(name)[0] for expression in expressions for name in expression.names}
    warnings = [
        (element.line, f"{name} is used nowhere")
        for name, element in model.elements.items()
        if name not in used
    ]
    return [problem_at(model.file, *warning) for warning in [*warnings, *_wrong_articles(model)]]


def _wrong_articles(model: ItemModel) -> Iterator[tuple[int, str]]:
    for part in model.parts:
        for template in (forms[MAIN_FORM] for forms in part.listed):
            for before, slot in zip(template.contents, template.contents[1:], strict=False):
                if not (isinstance(before, str) and isinstance(slot, Slot)):
                    continue
                if not (article := _FIXED_ARTICLE.search(before)):
                    continue
                for value in _plain_values(model, slot):
                    if takes_an(value) != (len(article[1]) == 2):
                        yield template.line, f'this gives "{article[1]} {value}"; write a/an'
                        break


def _plain_values(model: ItemModel, slot: Slot) -> list[str]:
    if not slot.expression.is_name or slot.expression.names[0] in model.computed:
        return []
    name, form = split_name(slot.expression.names[0])
    values = model.elements[name].values
    if isinstance(values, Range):
        return [values.text(index) for index in range(min(len(values), 1000))]
    return [forms[form].source for forms in values if forms[form].source[:1].isalnum()]
