"""YAML with every value as typed: `007` stays `007`, and `No` stays `No`."""

from typing import Any

import yaml

from ishspark.errors import InputError
from ishspark.formats.columns import MissingColumns

MAX_DEPTH = 200
MAX_REPEATED = 10_000_000
"""How many characters the aliases of one file may stand for."""


class _Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        for name, value in node.value:
            if isinstance(value.value, str):
                is_null = value.value in ("", "~") and not value.style
                mapping[name.value] = None if is_null else value.value.rstrip("\n")
        return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping


def parse_yaml(text: str) -> Any:
    """The document, or a list of them if there are several."""
    try:
        _check_limits(text)
        documents = [document for document in yaml.load_all(text, _Loader) if document]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" in line {mark.line + 1}" if mark else ""
        raise MissingColumns(f"is not valid YAML{place}: {getattr(error, 'problem', '')}") from None
    return documents[0] if len(documents) == 1 else documents


def _check_limits(text: str) -> None:
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    size = repeated = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            size, repeated = (
                size + sizes.get(event.anchor, 0),
                repeated + sizes.get(event.anchor, 0),
            )
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = size - before
        if len(opened) > MAX_DEPTH:
            raise InputError(f"is nested more than {MAX_DEPTH} deep, which is the limit")
        if repeated > MAX_REPEATED:
            raise InputError(f"has aliases for more than {MAX_REPEATED:,} characters, the limit")
