"""Quiz exports with a row for each student: Canvas, Moodle, Microsoft Forms and Google Forms."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from ishspark.errors import InputError
from ishspark.formats import cells
from ishspark.formats.columns import fold
from ishspark.formats.sheets import Sheet
from ishspark.text.spellings import plain

_CANVAS_QUESTION = re.compile(r"(\d+): ?(.*)", re.S)
_POINTS_POSSIBLE = re.compile(r"\d+([.,]\d+)*(_\d+)?")
_MOODLE_RESPONSE = re.compile(r"(?:response|antwort|réponse|respuesta) ?(\d+)", re.I)
_OUT_OF = re.compile(r"\s*/\s*[\d.,]*$")
_NO_MARK = {"", "-", "--", "not yet graded", "requires grading"}
_IDS = ("id", "sisid", "idnumber", "username", "emailaddress", "email")
_GROUPS = {"section": "section", "groups": "group", "group": "group", "attempt": "attempt"}
_NAMES = ("name", "firstname", "lastname", "surname")
_OF_THE_FORM = {
    *_IDS,
    *_NAMES,
    *("timestamp", "starttime", "completiontime", "lastmodifiedtime", "gradepostedtime"),
    *("score", "totalscore", "totalpoints", "quizfeedback", "language"),
}


class Question(NamedTuple):
    """The places of its columns."""

    response: int
    mark: int | None
    id: str | None = None
    """Without one, the question's text names it."""
    text: str | int | None = None
    """The text itself, or its column."""
    reference: int | None = None


class Export(NamedTuple):
    system: str
    questions: Sequence[Question]


def header_score(headers: Sequence[str]) -> int:
    """How well a row would do as an export's header."""
    export = recognise(headers)
    return 2 + len(export.questions) if export else 0


def recognise(headers: Sequence[str]) -> Export | None:
    headers = [header.strip() for header in headers]
    places = {header.casefold(): place for place, header in enumerate(headers)}
    folded = set(map(fold, headers))
    if folded & {"sisid", "sectionid", "ncorrect"}:
        export = Export("Canvas", _canvas(headers))
    elif {"starttime", "completiontime"} <= folded:
        export = Export("Microsoft Forms", _form(headers, places, "points - {}", "feedback - {}"))
    elif "timestamp" in folded and fold(headers[0]) == "timestamp":
        export = Export("Google Forms", _form(headers, places, "{} [score]", "{} [feedback]"))
    elif folded & {"lastname", "surname", "firstname", "nachname", "nom", "emailaddress"}:
        export = Export("Moodle", _moodle(headers, places))
    else:
        return None
    return export if export.questions else None


def _canvas(headers: Sequence[str]) -> list[Question]:
    """After each question comes a column of marks, under the points that it is worth."""
    return [
        Question(
            place, place + 1 if _POINTS_POSSIBLE.fullmatch(following) else None, found[1], found[2]
        )
        for place, (header, following) in enumerate(zip(headers, [*headers[1:], ""], strict=True))
        if (found := _CANVAS_QUESTION.fullmatch(header))
    ]


def _form(
    headers: Sequence[str], places: dict[str, int], mark: str, feedback: str
) -> list[Question]:
    theirs = {form.format(header.casefold()) for header in headers for form in (mark, feedback)}
    return [
        Question(place, places.get(mark.format(header.casefold())), text=header)
        for place, header in enumerate(headers)
        if header and header.casefold() not in theirs and fold(header) not in _OF_THE_FORM
    ]


def _moodle(headers: Sequence[str], places: dict[str, int]) -> list[Question]:
    """The Responses report has no marks, unless those of the Grades report are put beside it."""
    marks = {_OUT_OF.sub("", header).replace(" ", ""): place for header, place in places.items()}
    return [
        Question(
            place,
            marks.get(f"q.{found[1]}"),
            None if (text := places.get(f"question {found[1]}")) is not None else found[1],
            text,
            places.get(f"right answer {found[1]}"),
        )
        for place, header in enumerate(headers)
        if (found := _MOODLE_RESPONSE.fullmatch(header))
    ]


def lengthened(sheet: Sheet, export: Export, needs_marks: bool) -> Sheet:
    """One row for each response. Its id is the student's, or else the export's row."""
    columns = [
        [cells.text_of(cell) or "" for cell in cells.as_list(each)] for each in sheet.columns
    ]
    own = {fold(header): column for header, column in zip(sheet.headers, columns, strict=True)}
    ids = next((own[n] for n in _IDS if n in own and len(set(own[n]) - {"", "anonymous"})), None)
    kept = {new: own[old] for old, new in _GROUPS.items() if old in own}
    names = [
        " ".join(filter(None, parts))
        for parts in zip(*(own[n] for n in _NAMES if n in own), strict=True)
    ]
    kept |= {"name": names} if any(names) else {}
    marked = [
        each
        for each in export.questions
        if each.mark is not None and any(map(_mark, columns[each.mark]))
    ]
    if needs_marks and not marked:
        raise InputError(
            f"is an export of {export.system} that has no mark for each question, so there is "
            "nothing to learn from. score reads it as it is; to train, export the marks too"
        )
    is_moodle = export.system == "Moodle"
    students = [
        row
        for row in range(len(sheet.rows))
        if not (names and "overall average" in names[row].lower())
    ]
    records, rows = [], []
    for question in marked if needs_marks else export.questions:
        for row in students:
            text = columns[question.text][row] if isinstance(question.text, int) else question.text
            response = columns[question.response][row]
            mark = None if question.mark is None else _mark(columns[question.mark][row])
            if export.system == "Canvas" and question in marked and not (response or mark):
                continue  # a question of a bank that this student was not given
            reference = "" if question.reference is None else columns[question.reference][row]
            records.append(
                [
                    question.id or _named(text or ""),
                    (ids and ids[row]) or f"{sheet.label}:{sheet.rows[row]}",
                    None if is_moodle and response == "-" else response or None,
                    mark,
                    text or None,
                    None if reference in ("", "-") else reference,
                    *(column[row] or None for column in kept.values()),
                ]
            )
            rows.append(sheet.rows[row])
    headers = ["prompt_id", "response_id", "response", "label", "question", "reference", *kept]
    note = f"read as an export of {export.system}, with {len(export.questions):,} question(s)"
    if needs_marks and (unmarked := len(export.questions) - len(marked)):
        note += f"; passed over {unmarked:,} without marks"
    return Sheet(
        sheet.label,
        headers,
        [[record[place] for record in records] for place in range(len(headers))],
        rows,
        rejected=sheet.rejected,
        notes=[*sheet.notes, note],
        warnings=sheet.warnings,
        ours=True,
    )


def _mark(cell: str) -> str | None:
    """Google writes `1.00 / 2`, and dashes for a mark that is still to be given."""
    mark = _OUT_OF.sub("", cell).strip()
    return None if mark.casefold() in _NO_MARK else mark


def _named(question: str) -> str:
    """The same in every export of it, wherever it stands. An id holds no secret text."""
    return "Q-" + sha256(plain(question).encode()).hexdigest()[:8]
