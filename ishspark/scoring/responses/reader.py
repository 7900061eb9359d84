"""Tables of responses, of prompts and of scores, and SemEval-2013's XML."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ishspark.errors import InputError, Problem
from ishspark.formats import xml
from ishspark.formats.columns import Column, MissingColumns, TableSpec
from ishspark.formats.layout import Layout, reject
from ishspark.formats.sheets import Sheet
from ishspark.formats.source import Loaded, ReadOptions, Source
from ishspark.formats.tables import TABLE_SUFFIXES, Finish, TableReader
from ishspark.scoring.responses import exports
from ishspark.scoring.responses.labels import collapse, is_number
from ishspark.scoring.responses.prompt import MAX_CHARACTERS
from ishspark.scoring.responses.rows import replaced, respell, schema_of
from ishspark.storage import filesystem, saved_tables

LABELS = ("label", "second_label", "predicted")
OPTIONAL = ("label", "second_label", "question", "reference")
STRAY_SHARE = 0.2
"""With more names than this among numbers, the column may be the wrong one, and the job stops."""


def _column(name: str, aliases: str, **details: Any) -> Column:
    return Column(name, aliases.split(", "), **details)


_PROMPT = _column(
    "prompt_id",
    "question id, item id, essay set, task id, qid, question number, item, prompt",
    required=True,
)
CANDIDATE_HEADERS = ("student id", "candidate id", "student", "candidate")
_ID = Column("response_id", ["answer id", "id", *CANDIDATE_HEADERS])
_RESPONSE = _column(
    "response",
    "response text, student answer, student response, answer text, essay text, answer, text",
    required=True,
    may_be_blank=True,
)
_LABEL = _column(
    "label", "human score, score 1, rater 1, score, grade, mark, marks, points", kind="label"
)
_SECOND = _column("second_label", "second score, human score 2, score 2, rater 2", kind="label")
_QUESTION = _column("question", "question text, prompt text, stem, prompt")
_REFERENCE = _column(
    "reference",
    "references, reference answer, reference answers, model answer, sample answer, correct answer",
    kind="list",
)
_PREDICTED = _column(
    "predicted", "prediction, predicted score, machine score, system score", kind="label"
)

PROMPTS = TableSpec(
    "prompts", [replace(_PROMPT, aliases=[*_PROMPT.aliases[:-1], "id"]), _QUESTION, _REFERENCE]
)
SCORES = TableSpec(
    "scores",
    [
        replace(_PROMPT, may_be_blank=True),
        _ID,
        replace(_PREDICTED, required=True, may_be_blank=True),
        replace(_LABEL, required=True, may_be_blank=True),
        _SECOND,
        Column("confidence", kind="number"),
        Column("continuous_score", kind="number"),
    ],
)


def response_spec(labelled: bool, to_score: bool = False) -> TableSpec:
    """Every row that is `to_score` is kept, even one without a prompt."""
    prompt, label = replace(_PROMPT, may_be_blank=to_score), replace(_LABEL, required=labelled)
    return TableSpec("responses", [prompt, _ID, _RESPONSE, label, _SECOND, _QUESTION, _REFERENCE])


def open_responses(
    inputs: Sequence[str], spec: TableSpec, options: ReadOptions, ways: int | None = None
) -> Source:
    """Responses or scores. The output of `score` or `train` stands for its scores."""
    if not inputs:
        reader, none = ResponseReader(spec, options, None), schema_of("prompt_id response")
        return reader.source([*reader.load([Sheet.from_arrow(spec.name, none.empty_table())])], [])
    places = [
        table if filesystem.exists(table := saved_tables.table_in(given, "scores")) else given
        for given in inputs
    ]
    return ResponseReader(spec, options, ways).open(places)


def check_unique(rows: pa.Table) -> None:
    """A response that is there twice would be its own reference, and in its own training fold.

    An id may come again with another text, as a candidate's does from one sitting to the next.
    """
    names = ["prompt_id", "response_id", "response", "_file", "_row"]
    if len(rows.group_by(names[:3]).aggregate([])) == len(rows):
        return
    first: dict[tuple[str, str, str], str] = {}
    problems = []
    for prompt, id, text, file, row in zip(*rows.select(names).to_pydict().values(), strict=True):
        if text and (place := first.get((prompt, id, text))):
            cause = f"prompt {prompt} has this response, with response_id {id}, also in {place}"
            problems.append(Problem(file, row, f"{cause}; give it once"))
        first.setdefault((prompt, id, text), f"{file}, row {row}")
    if problems:
        raise InputError.from_problems(problems)


@dataclass(frozen=True)
class _Rules:
    ways: int | None
    limits_length: bool
    numeric: Sequence[str]
    """The label columns in which a name, such as `absent`, is a stray."""

    def __call__(self, loaded: Loaded) -> Loaded:
        rows = loaded.table
        place = pc.binary_join_element_wise(rows["_file"], rows["_row"].cast(pa.string()), ":")
        rows = replaced(rows, "response_id", pc.coalesce(rows["response_id"], place))
        for name in set(LABELS).intersection(rows.column_names) if self.ways else ():
            labels = rows[name].cast(pa.string()).drop_null().unique().to_pylist()
            rows = respell(name, {label: collapse(label, self.ways) for label in labels}, rows)
        causes: dict[int, str] = {}
        for name in self.numeric:
            cause = f"{name} is not a number, as the others are; give one or leave it empty"
            causes |= dict.fromkeys(_named_rows(rows[name]), cause)
        if self.limits_length:
            long = pc.greater(pc.utf8_length(rows["response"].combine_chunks()), MAX_CHARACTERS)
            cause = f"response has over {MAX_CHARACTERS:,} characters, which is the limit"
            causes |= dict.fromkeys(pc.indices_nonzero(long).to_pylist(), cause)
        return reject(Loaded(rows, loaded.rejected), causes)


def _named_rows(labels: pa.ChunkedArray) -> list[int]:
    names = [label for label in labels.drop_null().unique().to_pylist() if not is_number(label)]
    is_name = pc.is_in(labels.combine_chunks(), pa.array(names, pa.string()))
    return list(pc.indices_nonzero(is_name).to_pylist())


class ResponseReader(TableReader):
    suffixes = (*TABLE_SUFFIXES, ".xml")

    def __init__(self, spec: TableSpec, options: ReadOptions, ways: int | None) -> None:
        super().__init__(spec, options)
        self._ways, ours = ways, self.score
        if spec is not SCORES:
            self.score = lambda headers: max(ours(headers), exports.header_score(headers))

    def sheets(self, file: filesystem.File, content: bytes, label: str) -> list[Sheet]:
        if file.suffix == ".xml":
            return [_semeval_sheet(label, xml.parse_xml(content, self.options.encoding))]
        sheets = super().sheets(file, content, label)
        return sheets if self.spec is SCORES else list(map(self._lengthened, sheets))

    def _lengthened(self, sheet: Sheet) -> Sheet:
        """An export with a column for each question gets a row for each response."""
        if "response" in self.match(sheet) or not (export := exports.recognise(sheet.headers)):
            return sheet
        needs_marks = next(each.required for each in self.spec.columns if each.name == "label")
        long = exports.lengthened(sheet, export, needs_marks)
        for note in long.notes[len(sheet.notes) :]:
            self.note(sheet.label, note)
        return replace(long, notes=sheet.notes)

    def plan(self, sheets: Sequence[tuple[Layout, Loaded]], sample: bool) -> list[Finish]:
        to_learn_from = not self.spec.columns[0].may_be_blank
        labels = pa.chunked_array([c for _, s in sheets for c in s.table["label"].chunks], "string")
        is_numeric = len(_named_rows(labels)) < STRAY_SHARE * len(labels.drop_null())
        # A response that is only to be scored keeps its row, whatever its label.
        strict = is_numeric and (to_learn_from or self.spec is SCORES)
        return [_Rules(self._ways, to_learn_from, LABELS[:2] if strict else ())] * len(sheets)


def _semeval_sheet(label: str, question: xml.Element) -> Sheet:
    if question.tag != "question" or not question.findall("studentanswers"):
        raise MissingColumns("is not SemEval-2013 XML: a question with studentAnswers")
    answers = list(question.iter("studentanswer"))
    references = [_text(found) for found in question.iter("referenceanswer")]
    columns: dict[str, Any] = {
        "prompt_id": [question.get("id", "")] * len(answers),
        "response_id": [answer.get("id", "") for answer in answers],
        "response": list(map(_text, answers)),
        "label": [answer.get("accuracy", "") for answer in answers],
        "question": [xml.text_at(question, "questiontext")] * len(answers),
        "reference": [references] * len(answers),
    }
    rows = [answer.sourceline for answer in answers]
    return Sheet(label, list(columns), list(columns.values()), rows, ours=True)


def _text(element: xml.Element) -> str:
    return "".join(element.itertext()).strip()
