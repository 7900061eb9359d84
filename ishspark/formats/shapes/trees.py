"""Questions out of nested values, whether JSON, YAML or Parquet holds them.

A question is an object with a stem. Whatever stands around it may give its passage and its topic.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import pyarrow as pa

from ishspark.errors import Problem
from ishspark.formats.cells import Values, as_list, text_of
from ishspark.formats.columns import fold
from ishspark.formats.records import flat_sheet
from ishspark.formats.shapes.names import is_called, says
from ishspark.formats.shapes.translations import by_language
from ishspark.formats.sheets import HeaderScore, Sheet

Record = dict[Any, Any]

_VAGUE = ("text", "item")
"""Names of a stem that options and passages have too."""
_SHORTEST_PASSAGE = 12


def read_tree(label: str, value: Any, score: HeaderScore) -> Sheet:
    """The questions in a whole file. Their rows count them."""
    if isinstance(value, list) and all(isinstance(entry, dict) for entry in value):
        return flat_sheet(label, value)
    if _holds_questions(value):
        return _sheet(label, list(enumerate(_walk(value, {}, is_root=True), 1)))
    if isinstance(value, dict) and len(value) == 1 and isinstance(next(iter(value.values())), list):
        [value] = value.values()
    if isinstance(value, list) and value and all(isinstance(entry, list) for entry in value):
        skip = int(score([text_of(cell) or "" for cell in value[0]]) > 0)
        columns = [list(column) for column in zip_longest(*value)]
        headers = [str(c[0]) if skip else f"column_{n}" for n, c in enumerate(columns, 1)]
        return Sheet(label, headers, [c[skip:] for c in columns], range(skip + 1, len(value) + 1))
    return flat_sheet(label, value)


def unnested(sheet: Sheet) -> Sheet:
    """The questions in the rows of a sheet, or the same sheet if each row is one already."""
    if not any(map(_nests, sheet.headers, sheet.columns)):
        return sheet
    found = []
    for row, *cells in zip(sheet.rows, *map(as_list, sheet.columns), strict=True):
        record = {n: cell for n, cell in zip(sheet.headers, cells, strict=True) if cell is not None}
        found += [(row, question) for question in _walk(record, {})]
    return _sheet(sheet.label, found, sheet.rejected)


def _nests(name: str, values: Values) -> bool:
    if isinstance(values, pa.Array) and not values.type.num_fields:
        return False
    values = as_list(values[:200]) if isinstance(values, pa.Array) else values
    if _lists_answers(name):
        return any(map(by_language, values[:200]))
    nested = (value for value in values if value and isinstance(value, dict | list))
    return any(_is_stem(name) or _holds_questions(value) or _is_part(value) for value in nested)


def _is_stem(name: Any) -> bool:
    return (is_called(name, "stem") and fold(str(name)) not in _VAGUE) or says(name, "stem")


def _lists_answers(name: Any) -> bool:
    """Whether a field is for options or keys. `multiple_choice` may well be for questions."""
    return says(name, "options", "answer", "right", "wrong") and not (
        says(name, "stem") or fold(str(name)).startswith(("multi", "single"))
    )


def _has_stem(record: Record) -> bool:
    return any(_is_stem(name) and isinstance(value, str) for name, value in record.items())


def _has_answers(record: Record) -> bool:
    return any(_lists_answers(name) and value is not None for name, value in record.items())


def _is_part(value: Any) -> bool:
    """Whether an object holds a question's options, as in `{"body": {"choices": [...]}}`."""
    return isinstance(value, dict) and any(
        _lists_answers(name) and isinstance(entry, list | dict) for name, entry in value.items()
    )


def _holds_questions(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_holds_questions, value))
    if not isinstance(value, dict):
        return False
    if _has_stem(value) or _in_parallel(value):
        return True
    if _is_part(value) and any(isinstance(entry, str | dict) for entry in value.values()):
        return True
    return any(not _lists_answers(name) and _holds_questions(v) for name, v in value.items())


def _walk(node: Any, around: Record, is_root: bool = False) -> Iterator[Any]:
    if isinstance(node, list):
        yield from _walk_list(node, around)
        return
    if not isinstance(node, dict):
        yield node
        return
    inner = {n: v for n, v in node.items() if not _lists_answers(n) and _holds_questions(v)}
    if questions := _in_parallel(node):
        yield from (_inherit(question, around) for question in questions)
    elif (_has_stem(node) and _has_answers(node)) or not inner or _wraps_one(inner):
        yield _inherit(_merged(node), around)
    else:
        around = around | _context(node, is_root)
        for name, value in inner.items():
            if isinstance(value, dict) and _has_stem(value) and _has_answers(value):
                yield from _walk(value, around | {"id": name})
            else:
                named = len(inner) > 1 and not _is_stem(name)
                yield from _walk(value, around | {"topic": name} if named else around)


def _walk_list(entries: list[Any], around: Record) -> Iterator[Any]:
    if any(isinstance(entry, list) and _holds_questions(entry) for entry in entries):
        # As in `[passage, [questions], id]`.
        loose = [_prose(entry) for entry in entries if not _holds_questions(entry)]
        if len(passage := max(loose, key=len, default="")) >= _SHORTEST_PASSAGE:
            around = around | {"passage": passage}
        entries = list(filter(_holds_questions, entries))
    for entry in entries:
        yield from _walk(entry, around)


def _wraps_one(inner: Record) -> bool:
    first, *others = inner.values()
    if others or not isinstance(first, dict) or _in_parallel(first):
        return False
    return not any(not _lists_answers(n) and _holds_questions(v) for n, v in first.items())


def _merged(record: Record) -> Record:
    """A question with the fields of the objects that hold its stem or its options."""
    merged: Record = {}
    for name, value in record.items():
        if _is_stem(name) and isinstance(value, list) and _prose(value):
            merged[name] = _prose(value)
        elif _lists_answers(name) and (translated := by_language(value)):
            merged |= {f"{name} {tag}": options for tag, options in translated.items()}
        elif not isinstance(value, dict) or _lists_answers(name):
            merged[name] = value
        elif _has_stem(value) or _is_part(value) or _is_stem(name):
            keeps_names = _has_stem(value) or not _is_stem(name)
            for field, entry in _merged(value).items():
                own = keeps_names or not isinstance(entry, str) or _lists_answers(field)
                merged[field if own and field not in record else f"{name} {field}"] = entry
        else:
            merged[name] = value
    return merged


def _in_parallel(record: Record) -> list[Record]:
    """One question for each entry of a list of stems and of the lists beside it."""
    stems: Any = next(
        (v for n, v in record.items() if _is_stem(n) and isinstance(v, list | dict)), ()
    )
    places = list(stems) if isinstance(stems, dict) else range(len(stems))
    if not places or not all(isinstance(stems[place], str) for place in places):
        return []
    beside = {
        name: value
        for name, value in record.items()
        if type(value) is type(stems)
        and (value.keys() == stems.keys() if isinstance(value, dict) else len(value) == len(stems))
    }
    # A stem typed as a list of lines may happen to have as many lines as it has options.
    flat = [v for n, v in record.items() if says(n, "options") and _prose(v) and len(beside) < 4]
    if flat or not _has_answers(beside):
        return []
    shared = {name: value for name, value in record.items() if name not in beside}
    shared |= _context(shared, is_root=True)
    shared = {n: v for n, v in shared.items() if n == "passage" or v != shared.get("passage")}
    return [shared | {name: value[place] for name, value in beside.items()} for place in places]


def _prose(value: Any) -> str:
    """A text, or a list of its lines."""
    lines = value if isinstance(value, list) else [value]
    return "\n".join(lines) if all(isinstance(line, str) for line in lines) else ""


def _context(group: Record, is_root: bool) -> Record:
    """What the questions of a group share. A whole file's title is no topic."""
    found = {}
    for name, value in group.items():
        if not (text := _prose(value)):
            continue
        vague = _is_stem(name) or fold(str(name)) in ("text", "content")
        if is_called(name, "passage") or says(name, "passage") or (vague and len(text) > 80):
            found["passage"] = text
        elif not is_root and (is_called(name, "topic") or fold(str(name)) in ("title", "name")):
            found["topic"] = text
    return found


def _inherit(question: Record, around: Record) -> Record:
    missing = [n for n in around if not any(is_called(own, n) for own in question)]
    return question | {name: around[name] for name in missing}


def _sheet(label: str, found: Sequence[tuple[int, Any]], rejected: Sequence[Problem] = ()) -> Sheet:
    """Questions that share a row, or an id of their group, are told apart by their place."""
    sheet = Sheet.from_records(label, dict(enumerate(record for _, record in found)))
    sheet.rows = [found[index][0] for index in sheet.rows]
    strays = [Problem(label, found[p.row or 0][0], p.cause) for p in sheet.rejected]
    sheet.rejected = [*rejected, *strays]
    sheet.headers = list(map(str, sheet.headers))
    named = [place for place, header in enumerate(sheet.headers) if is_called(header, "id")]
    ids: list[Any] = (
        list(map(text_of, sheet.columns[named[0]])) if named else [None] * len(sheet.rows)
    )
    uses, in_row, seen = Counter(ids), Counter(sheet.rows), Counter[int]()
    for index, (id, row) in enumerate(zip(ids, sheet.rows, strict=True)):
        seen[row] += 1
        place = f"{label}:{row}" + f".{seen[row]}" * (in_row[row] > 1)
        ids[index] = place if not id else id if uses[id] == 1 else f"{id}@{place}"
    if named:
        sheet.columns[named[0]] = ids
    else:
        sheet.headers, sheet.columns = ["id", *sheet.headers], [ids, *sheet.columns]
    return sheet
