"""YAML read as written: every value keeps its line and its spelling (`No`, `38.0`, `007`)."""

import re
import unicodedata
from collections.abc import Callable, Collection
from difflib import get_close_matches

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

QUOTING = 'put the text in "double quotes" if it starts with [[ or holds a colon'
_LINE_START = r"(?m)^[\xa0 -]*(?:\w+:[\xa0 ]*)?"


class NodeError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def documents(source: str) -> list[Node]:
    """Composing builds no objects, so no tag can run code."""
    # Text pasted from a word processor: no-break spaces where YAML needs plain ones.
    source = re.sub(_LINE_START, lambda gap: gap[0].replace("\xa0", " "), source)
    source = unicodedata.normalize("NFC", source)
    try:
        found = list(yaml.compose_all(source, yaml.BaseLoader))
    except yaml.MarkedYAMLError as error:
        # An unclosed bracket or quote is noticed far below the line that opens it.
        unclosed = "flow" in (error.context or "") or "quoted" in (error.context or "")
        mark = (error.context_mark if unclosed else None) or error.problem_mark
        remedy = "indent with spaces, not tabs" if "\\t" in str(error.problem) else QUOTING
        cause = f"not valid YAML ({error.problem}); {remedy}"
        raise NodeError(mark.line + 1 if mark else 1, cause) from None
    except yaml.reader.ReaderError as error:
        line = source.count("\n", 0, error.position) + 1
        raise NodeError(line, "holds a control character; remove it") from None
    except RecursionError:
        raise NodeError(1, "its lists are nested too deeply") from None
    return [node for node in found if node.value]


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def suggestion(name: str, known: Collection[str]) -> str:
    by_fold = {other.casefold(): other for other in known}
    if close := get_close_matches(name.casefold(), by_fold, n=1):
        return f"did you mean {by_fold[close[0]]!r}?"
    return f"known: {', '.join(list(known)[:20]) or 'none'}"


def is_text(node: Node) -> bool:
    return isinstance(node, ScalarNode) or _bare_slot(node) is not None


def _bare_slot(node: Node) -> str | None:
    """To YAML an unquoted `[[NAME]]` is a list in a list."""
    for _ in range(2):
        if not (isinstance(node, SequenceNode) and node.flow_style and len(node.value) == 1):
            return None
        node = node.value[0]
    return f"[[{node.value}]]" if isinstance(node, ScalarNode) else None


def text_of(node: Node) -> str:
    if isinstance(node, ScalarNode):
        return str(node.value).strip()
    if slot := _bare_slot(node):
        return slot
    raise NodeError(line_of(node), f"one text is needed here; {QUOTING}")


def entries(node: Node) -> list[Node]:
    """The entries of a list. Anything else is a list of one."""
    if isinstance(node, SequenceNode) and not is_text(node):
        return list(node.value)
    return [node] if node.value else []


def fields(
    node: Node,
    known: Collection[str] | None = None,
    allows_other: Callable[[str, Node], bool] = lambda name, value: False,
) -> dict[str, Node]:
    """The `name: value` lines of a block. Where names are `known`, their case does not count."""
    if not node.value:
        return {}
    if not isinstance(node, MappingNode):
        raise NodeError(line_of(node), "lines of the form `name: value` are needed here")
    found = {}
    for key, value in node.value:
        name = text_of(key)
        if (
            known is not None
            and (name := name.lower()) not in known
            and not allows_other(name, value)
        ):
            remedy = QUOTING if " " in name or not value.value else suggestion(name, known)
            raise NodeError(line_of(key), f"unknown field {text_of(key)!r}; {remedy}")
        if name in found:
            raise NodeError(line_of(key), f"{name} is given twice")
        found[name] = value
    return found
