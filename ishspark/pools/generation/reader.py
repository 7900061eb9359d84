"""Item models from YAML files."""

import keyword
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from difflib import get_close_matches
from pathlib import PurePosixPath
from typing import TypeVar

from yaml import MappingNode, Node

from ishspark.errors import InputError, Problem
from ishspark.formats.decoding import decode
from ishspark.formats.shapes.names import is_called
from ishspark.pools.columns import DISTRACTOR_SET
from ishspark.pools.generation import nodes
from ishspark.pools.generation.checks import find_faults
from ishspark.pools.generation.expressions import Expression, ExpressionError
from ishspark.pools.generation.model import (
    MAIN_FORM,
    TOPIC,
    Element,
    Forms,
    ItemModel,
    Option,
    Range,
    Template,
    problem_at,
)
from ishspark.pools.generation.nodes import NodeError, entries, fields, line_of, text_of
from ishspark.pools.generation.numbers import NUMBER
from ishspark.storage import filesystem

FIELDS = (
    *("model", "topic", "stem", "elements", "computed", "constraints"),
    *("key", "distractors", "options", "distractor_sets", "exact_options"),
)
OWN_FIELDS = "fields"
MOST_BYTES = 5 << 20
MOST_OPTIONS = 26
MOST_RANGE_VALUES = 10**12

_PARTS_OF_ITEM = ("id", "passage", "stem", "options", "key", "media", "distractors")
_RESERVED = ("model", "elements", "order", "stem_hash", "key_hash")
_FIELD_NAME = re.compile(r"[^\W_][\w-]*(?: [\w-]+){0,2}")
_RANGE = re.compile(r"(?:range:?\s*|from\s+)?(\S+)\s+to\s+(\S+)(?:\s+by\s+(\S+))?", re.IGNORECASE)

T = TypeVar("T")


def read_models(
    inputs: Sequence[str], encoding: str | None = None
) -> tuple[list[ItemModel], list[filesystem.File]]:
    """The models of files, folders and globs, by name, and those files. All faults come at once."""
    files, _ = filesystem.expand(inputs, (".yaml", ".yml"))
    names = [file.name for file in files]
    models: dict[str, ItemModel] = {}
    faults = []
    for file in files:
        label = file.name if names.count(file.name) == 1 else file.uri
        try:
            for model in parse_models(_text(file, label, encoding), label):
                if (other := models.setdefault(model.name, model)) is not model:
                    cause = f"{other.file} has a model named {model.name} too"
                    faults.append(f"{label}: {cause}; give each its own with `model: NAME`")
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    return [models[name] for name in sorted(models)], files


def _text(file: filesystem.File, label: str, encoding: str | None) -> str:
    if file.size > MOST_BYTES:
        raise InputError(f"{label}: a file of item models may have {MOST_BYTES >> 20} MB")
    content = filesystem.read_bytes(file.uri)
    try:
        return decode(content, encoding)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def parse_models(source: str, file: str = "model.yaml") -> list[ItemModel]:
    """The models in a YAML text, with `---` between them. `file` names it in messages."""
    try:
        documents = nodes.documents(source)
    except NodeError as error:
        raise InputError(str(problem_at(file, error.line, str(error)))) from None
    if not documents:
        raise InputError(f"{file}: holds no item model")
    reader = _Reader(file)
    models = reader.each(reader.model, documents)
    problems = reader.problems or [fault for model in models for fault in find_faults(model)]
    if problems:
        raise InputError.from_problems(problems)
    return models


class _Reader:
    """Reads on after a fault, so that one run reports them all."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.problems: list[Problem] = []

    def each(self, read: Callable[[Node], T], given: list[Node]) -> list[T]:
        found = []
        for node in given:
            try:
                found.append(read(node))
            except (NodeError, ExpressionError) as error:
                line = error.line if isinstance(error, NodeError) else line_of(node)
                self.problems.append(problem_at(self.file, line, str(error)))
        return found

    def named(self, read: Callable[[Node], T], block: Node | None) -> dict[str, T]:
        found = {}
        for name, node in fields(block).items() if block else ():
            if not name.isidentifier() or keyword.iskeyword(name) or name == DISTRACTOR_SET:
                cause = f"{name!r} cannot be a name; use capitals, digits and _, as in DAY_2"
                self.problems.append(problem_at(self.file, line_of(node), cause))
            for value in self.each(read, [node]):
                found[name] = value
        return found

    def model(self, document: Node) -> ItemModel:
        given = fields(document, (*FIELDS, OWN_FIELDS), _is_own_field)
        if "stem" not in given or not given["stem"].value:
            raise NodeError(line_of(document), "the model has no stem")
        listed = {name: entries(node) for name, node in given.items()}
        distractors = listed.get("distractors", [])
        if bool(listed.get("key")) != bool(distractors):
            lacking = "key" if distractors else "distractors"
            raise NodeError(line_of(document), f"the model has no {lacking}")
        elements = self.named(
            lambda node: (self.values(node), line_of(node)), given.get("elements")
        )
        name = text_of(given["model"]) if "model" in given else ""
        return ItemModel(
            name=name or PurePosixPath(self.file).stem,
            file=self.file,
            fields=self.own_fields(given),
            parts=self.parts(given["stem"]),
            elements={name: Element(name, *found) for name, found in elements.items()},
            computed=self.named(_expression, given.get("computed")),
            constraints=self.each(_constraint, listed.get("constraints", [])),
            keys=self.each(_option, listed.get("key", [])),
            distractors=self.each(_option, distractors),
            distractors_shown=_distractors_shown(given.get("options"), distractors),
            every_distractor_set=_word(given.get("distractor_sets"), "one", "all") == "all",
            exact_options=_word(given.get("exact_options"), "false", "true") == "true",
        )

    def own_fields(self, given: dict[str, Node]) -> dict[str, list[Option]]:
        """Each becomes a column of the items."""
        own = {name: node for name, node in given.items() if name == TOPIC or name not in FIELDS}
        if block := own.pop(OWN_FIELDS, None):
            own |= {name.lower(): node for name, node in fields(block).items()}
        for name, node in own.items():
            if name in _RESERVED or any(is_called(name, part) for part in _PARTS_OF_ITEM):
                cause = (
                    f"{name!r} would be read as a part of the item; use stem, key or distractors"
                )
                raise NodeError(line_of(node), f"{cause} for that, or give the field another name")
        return {name: self.each(_option, entries(node)) for name, node in own.items()}

    def parts(self, stem: Node) -> list[Element]:
        named = {"stem": stem}
        if isinstance(stem, MappingNode):
            named = {f"stem.{name}": node for name, node in fields(stem).items()}
        parts = []
        for name, node in named.items():
            if not node.value:
                raise NodeError(line_of(node), f"{name} has no text")
            wordings = self.each(lambda entry: {MAIN_FORM: _template(entry)}, entries(node))
            parts.append(Element(name, wordings, line_of(node)))
        return parts

    def values(self, node: Node) -> list[Forms] | Range:
        if isinstance(node, MappingNode):
            ends = {name: text_of(end) for name, end in fields(node, ("from", "to", "by")).items()}
            return _range(ends.get("from", ""), ends.get("to", ""), ends.get("by"), line_of(node))
        if not node.value:
            raise NodeError(line_of(node), "the element has no values")
        if nodes.is_text(node):
            if found := _RANGE.fullmatch(text_of(node)):
                return _range(found[1], found[2], found[3], line_of(node))
            if not NUMBER.fullmatch(text_of(node)):
                cause = "an element is a list, as in [red, green], or a range, as in 40 to 70 by 10"
                raise NodeError(line_of(node), cause)
        values = self.each(_forms, entries(node))
        for forms in values:
            if forms.keys() != values[0].keys():
                cause = f"every value needs the forms of the first: {', '.join(values[0])}"
                raise NodeError(forms[MAIN_FORM].line, cause)
        return values


def _is_own_field(name: str, node: Node) -> bool:
    """A slip in one of our names must not become a column, and leave its lines unread."""
    listed = entries(node)
    is_text = len(listed) == 1 and nodes.is_text(listed[0])
    has_cases = any(isinstance(each, MappingNode) and "when" in fields(each) for each in listed)
    is_slip = get_close_matches(name, FIELDS, cutoff=0.75)
    return bool(_FIELD_NAME.fullmatch(name)) and (is_text or has_cases) and not is_slip


def _template(node: Node) -> Template:
    try:
        return Template.parse(text_of(node), line_of(node))
    except ExpressionError as error:
        raise NodeError(line_of(node), str(error)) from None


def _expression(node: Node) -> Expression:
    # Authors are used to brackets around names; here they are needless, and harmless.
    return Expression.parse(re.sub(r"\[\[([\w.]+)\]\]", r"\1", text_of(node)), line_of(node))


def _condition(node: Node) -> Expression:
    condition = _expression(node)
    if not condition.is_condition:
        raise NodeError(line_of(node), f"{condition.source!r} is not a condition such as DAY > 2")
    return condition


def _constraint(node: Node) -> Expression:
    if not isinstance(node, MappingNode):
        return _condition(node)
    given = fields(node, ("if", "then"))
    if len(given) < 2:
        raise NodeError(line_of(node), "a constraint needs both `if` and `then`")
    premise, demand = _condition(given["if"]), _condition(given["then"])
    return Expression.parse(f"not ({premise.source}) or ({demand.source})", line_of(node))


def _option(node: Node) -> Option:
    given = fields(node, ("text", "when")) if isinstance(node, MappingNode) else {"text": node}
    if "text" not in given or not given["text"].value:
        raise NodeError(line_of(node), "the option has no text")
    return Option(_template(given["text"]), _condition(given["when"]) if "when" in given else None)


def _forms(node: Node) -> Forms:
    if not isinstance(node, MappingNode):
        return {MAIN_FORM: _template(node)}
    given = fields(node)
    if MAIN_FORM not in given:
        cause = f"linked forms look like {{text: man, his: his}}; otherwise {nodes.QUOTING}"
        raise NodeError(line_of(node), cause)
    for name in given:
        if not name.isidentifier() or keyword.iskeyword(name):
            cause = f"{name!r} cannot name a form; if it is part of a text, put that text in quotes"
            raise NodeError(line_of(node), cause)
    return {name: _template(form) for name, form in given.items()}


def _range(first: str, last: str, step: str | None, line: int) -> Range:
    ends = (first, last, step or "1")
    if not all(NUMBER.fullmatch(end) and len(end) <= 20 for end in ends):
        raise NodeError(line, "a range needs plain numbers, as in 38.0 to 38.6 by 0.2")
    start, stop, stride = map(Decimal, ends)
    if stride <= 0 or stop < start:
        raise NodeError(line, "a range goes from low to high, by a step above 0")
    if (stop - start) / stride >= MOST_RANGE_VALUES:
        raise NodeError(line, f"a range may have {MOST_RANGE_VALUES:,} values")
    return Range(start, stride, int((stop - start) // stride) + 1)


def _distractors_shown(options: Node | None, distractors: list[Node]) -> int:
    if options is None:
        if len(distractors) >= MOST_OPTIONS:
            raise NodeError(line_of(distractors[0]), "say how many to show, as in `options: 4`")
        return len(distractors)
    if not nodes.is_text(options) or not re.fullmatch(r"\d{1,9}", text_of(options)):
        cause = "`options` is how many an item shows; list their texts under key and distractors"
        raise NodeError(line_of(options), cause)
    count, most = int(text_of(options)), min(len(distractors) + 1, MOST_OPTIONS)
    if not 2 <= count <= most:
        cause = f"with {len(distractors)} distractors, `options` can be 2 to {most}"
        raise NodeError(line_of(options), cause)
    return count - 1


def _word(node: Node | None, default: str, other: str) -> str:
    word = default if node is None else text_of(node).lower()
    if node is not None and word not in (default, other):
        raise NodeError(line_of(node), f"write {default} or {other} here")
    return word
