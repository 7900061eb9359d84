"""The files that Blackboard and D2L Brightspace take questions from."""

import re
from collections.abc import Sequence

from ishspark.errors import InputError
from ishspark.formats.columns import fold
from ishspark.formats.quizzes.entries import Entry, Quiz, credited, number
from ishspark.formats.quizzes.moodle import formatted
from ishspark.formats.sheets import Row, Sheet

_UNMARKED = {
    "ESS": "",
    "SR": "",
    "FIL": "file_upload",
    "OP": "opinion_scale",
    "QUIZ_BOWL": "quiz_bowl",
    "JUMBLED_SENTENCE": "jumbled_sentence",
}
_VERDICTS = {"correct", "incorrect"}
_TRUTH = ["true", "false"]
_ORDERS = {
    "Blackboard": "the type, the question, then each answer followed by correct or incorrect",
    "D2L": "the row's name, such as NewQuestion or Option, its value or weight, then the text",
}


def misplaced(system: str) -> InputError:
    return InputError(
        f"looks like a {system} upload file with columns moved or added; "
        f"keep only these, in this order: {_ORDERS[system]}"
    )


def _from_column(rows: Sequence[Row], start: int, quiz: Quiz) -> list[Row]:
    """The rows from the column of the types on, without empty columns just after it."""
    if any(cell and not cell.isdecimal() for _, cells in rows for cell in cells[:start]):
        quiz.warnings.append(f"the {start} column(s) left of the question types were not read")
    filled = sorted({place for _, cells in rows for place, cell in enumerate(cells) if cell})
    first = [place for place in filled if place >= start][:3]
    return [
        (row, [*(cells[p] for p in first if p < len(cells)), *cells[first[-1] + 1 :]])
        for row, cells in rows
    ]


def read_blackboard(label: str, rows: Sequence[Row], start: int) -> Sheet | None:
    """A question a row: its type, its text, then its answers. None if few rows are like that."""
    quiz = Quiz(label)
    for row, cells in _from_column(rows, start, quiz):
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) == 1 and not len(quiz):
            quiz.notes.append(f"passed over row {row}, above the first question")
        elif cells:
            with quiz.entry("a Blackboard upload file", row) as entry:
                entry.stem = _shown("".join(cells[1:2]), entry)
                _read_answers(cells[0].upper(), cells[2:], entry)
    sheet = quiz.sheet()
    return sheet if len(sheet.rows) >= max(1, len(sheet.rejected)) else None


def _read_answers(kind: str, cells: list[str], entry: Entry) -> None:
    if kind in ("MC", "MA"):
        verdicts = [cell.lower() for cell in cells[1::2]]
        if len(cells) % 2 or len(cells) < 4 or not set(verdicts) <= _VERDICTS:
            raise InputError("needs two or more options, each followed by correct or incorrect")
        options = [_shown(cell, entry) for cell in cells[::2]]
        entry.set_choices(options, [float(v == "correct") for v in verdicts], single=kind == "MC")
    elif kind == "TF":
        if (answer := "".join(cells[:1]).lower()) not in _TRUTH:
            raise InputError("needs true or false after its text")
        entry.set_truth(answer == "true")
    elif kind == "FIB":
        if "" in cells:
            raise InputError("has an empty cell among its answers")
        entry.answers = cells
    elif kind == "NUM":
        entry.answers = cells[:1]
        entry.set_numbers([(cell, "".join(cells[1:2])) for cell in cells[:1]])
    elif kind == "MAT":
        entry.set_pairs(list(zip(cells[::2], [*cells[1::2], ""], strict=False)))
    elif kind == "ORD":
        entry.set_order(cells)
    elif kind == "FIB_PLUS":
        groups = (group.split("\t") for group in "\t".join(cells).split("\t\t"))
        entry.set_named_gaps({name: {"answers": rest, "choices": []} for name, *rest in groups})
    elif kind in _UNMARKED:
        entry.kind = _UNMARKED[kind]
        entry.parts = cells if entry.kind else []
        if cells and not entry.kind:
            entry.details |= {"sample_answer": cells[0], "unread": "its sample answer"}
    else:
        raise InputError("does not start with one of Blackboard's question types")


def read_d2l(label: str, grid: Sequence[Row], start: int) -> Sheet:
    """A question is a run of rows from `NewQuestion` on, each named by its first cell."""
    quiz = Quiz(label)
    questions: list[tuple[int, list[list[str]]]] = []
    for row, cells in _from_column(grid, start, quiz):
        name, values = "".join(cells[:1]), [*cells[1:], "", "", "", ""]
        if fold(name) == "newquestion" and not name.startswith("//"):
            questions.append((row, []))
        if questions:
            questions[-1][1].append(["" if name.startswith("//") else fold(name), *values])
    # After an option's text comes a cell that can only say whether it is HTML.
    crowded = (
        r
        for r, rows in questions
        for c in rows
        if c[0] == "option" and fold(c[3]) not in ("", "html")
    )
    if first := next(crowded, None):
        quiz.warnings.append(
            f"options, the first under row {first}, have text in the fourth column; "
            "check that no column was added before it"
        )
    for row, rows in questions:
        with quiz.entry("a D2L upload file", row) as entry:
            _read_d2l_question(rows, entry)
    if quiz.rejected == len(quiz):
        raise misplaced("D2L")
    return quiz.sheet()


def _read_d2l_question(rows: Sequence[list[str]], entry: Entry) -> None:
    def named(*names: str) -> list[list[str]]:
        return [row[1:] for row in rows if row[0] in names]

    first = {row[0]: row[1] for row in reversed(rows)}
    kind = first["newquestion"].upper()
    entry.id, entry.title = first.get("id", ""), first.get("title", "")
    entry.stem = _shown(first.get("questiontext", ""), entry)
    entry.media += filter(None, [first.get("image")])
    if kind in ("MC", "MS"):
        if any(re.search(r"[^\d.,%\s-]", row[0]) for row in named("option")):
            raise InputError("has an option whose weight, in the second column, is no number")
        options = [_shown(row[1], entry) for row in named("option")]
        entry.set_choices(options, [number(row[0]) for row in named("option")], kind == "MC")
    elif kind == "TF":
        true, false = (number(first.get(name, "")) for name in _TRUTH)
        entry.set_truth(true > false if true != false else None)
    elif kind == "SA":
        answers = named("answer")
        entry.answers = [answers[n][1] for n in credited([number(a[0]) for a in answers], True)]
    elif kind == "M":
        choices = {row[0]: _shown(row[1], entry) for row in named("choice")}
        pairs = [(_shown(row[1], entry), choices.get(row[0], "")) for row in named("match")]
        unused = choices.keys() - {row[0] for row in named("match")}
        entry.set_pairs(pairs + [("", choices[name]) for name in sorted(unused)])
    elif kind == "O":
        entry.set_order([_shown(row[0], entry) for row in named("item")])
    elif kind not in ("WR", "LA"):
        raise InputError("is of none of D2L's question types")


def _shown(text: str, entry: Entry) -> str:
    return entry.words(formatted(text, "auto"))
