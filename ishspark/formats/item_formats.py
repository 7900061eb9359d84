"""Which reader a file of items needs. Each is imported only for a file that shows its signs."""

import re
from collections.abc import Callable, Sequence
from itertools import islice, pairwise

from ishspark.errors import InputError
from ishspark.formats import grids
from ishspark.formats.archives import COMPOUND_FILE, Archive, Tar, is_workbook, is_zip
from ishspark.formats.columns import MissingColumns
from ishspark.formats.delimited import is_regular, numbered_rows, read_delimited
from ishspark.formats.quizzes import anki
from ishspark.formats.records import read_json
from ishspark.formats.shapes.names import says
from ishspark.formats.sheets import HeaderScore, Row, Sheet, tidy
from ishspark.formats.source import ReadOptions
from ishspark.formats.tables import JSON_START

YAML = (".yaml", ".yml")
_EXPORTS = (".xml", ".qti", ".zip", ".imscc", ".gift", ".aiken", ".mbz")
SUFFIXES = (*_EXPORTS, ".md", ".docx", ".pdf", *YAML)

_TABLES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson")
_LOOKED_AT = 200_000
_TITLE_ROWS = 10
_XML_START = re.compile(
    rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<(\?xml|!--|(\w+:)?(quiz|questes|assessmentI|qti-|problem))"
)
_UNREAD = {
    "LaTeX": "type its questions in Word or as text, or export Moodle XML with the moodle package",
    "R/exams": "export it with exams2moodle() or exams2qti21()",
    "H5P": "copy its questions into a spreadsheet, one question a row",
    "edX (OLX)": "copy its problems into a spreadsheet, one question a row",
    "Word 97-2003": "save it as .docx",
    "OpenDocument text": "save it as .docx",
}
_R_EXAMS = re.compile(r"^%* ?\\?ex(type|solution)[:{]", re.M)
_LATEX = re.compile(r"^\s*\\(documentclass|begin\{(document|questions|choices)\}|question\b)", re.M)
_YAML_START = re.compile(r"(\s*(#.*|---)\n)*\s*(- +)?[a-z_]+:.*\n(.*\n){0,20}? +(- |[a-z_]+: )")
_SCRIPT = re.compile(r"[\w. ]{1,80}= ?'?(?=[\[{])")
"""JSON that a web page loads as the value of a variable."""
_UPLOAD = re.compile(
    r'(?:^|(?<=[\t,;])) *"?(?:New ?Question|MC|MA|TF|ESS|ORD|MAT|FIB|FIB_PLUS|NUM|SR|FIL)"? *'
    r"(?=[\t,;]|$)",
    re.M | re.I,
)


def _upload(
    label: str, text: str, start: str, options: ReadOptions, score: HeaderScore
) -> Sheet | None:
    """Blackboard's or D2L's file, parted by whatever stands beside its first question's type."""
    if not (found := _UPLOAD.search(start, 0, 20_000)):
        return None
    beside = start[found.end() :][:1] + start[: found.start()][-1:]
    separator = next((mark for mark in beside if mark in "\t,;"), "")
    if not separator or not grids.is_special(list(islice(numbered_rows(start, separator), 50))):
        return None
    rows = list(numbered_rows(text, separator))
    if separator == "\t" and not _is_quoted(text, rows):
        lines = enumerate(re.split(r"\r\n?|\n", text), 1)
        rows = [(row, list(map(tidy, line.split("\t")))) for row, line in lines]
    return grids.grid_sheet(label, rows, options, score)


def _is_quoted(text: str, rows: Sequence[Row]) -> bool:
    """To Blackboard a quotation mark is text, but a spreadsheet adds them where a cell needs it."""
    cells = [cell for _, row in rows for cell in row]
    is_needed = text.startswith('"') or any(mark in cell for cell in cells for mark in '",\n')
    return is_needed and is_regular(text.encode(), "\t") and not any("\t" in c for c in cells)


def unread(format: str) -> InputError:
    return MissingColumns(f"is in the {format} format, which we do not read; {_UNREAD[format]}")


def binary_sheet(
    label: str, suffix: str, content: bytes, options: ReadOptions, score: HeaderScore
) -> Sheet | None:
    """The items of an archive, a PDF or an XML document, or None for any other file."""
    if content.lstrip().startswith(b"%PDF-"):
        from ishspark.formats.exams.printed import read_printed

        return read_printed(label, content, options)
    if is_zip(content):
        return _archive_sheet(label, Archive(content), options, score)
    if content.startswith(b"\x1f\x8b") and (suffix in (".mbz", ".tgz") or ".tar." in label):
        return _archive_sheet(label, Tar(content), options, score)
    if content.startswith(COMPOUND_FILE) and suffix == ".doc":
        raise unread("Word 97-2003")
    start = content[:200].replace(b"\0", b"")
    if suffix in (".xml", ".qti") or (_XML_START.match(start) and suffix != ".md"):
        from ishspark.formats.quizzes.packages import read_document

        if re.search(rb"<problem[\s>]", start):
            raise unread("edX (OLX)")
        return read_document(label, content, options.encoding)
    return None


def _archive_sheet(
    label: str, archive: Archive | Tar, options: ReadOptions, score: HeaderScore
) -> Sheet | None:
    if "mimetype" in archive and archive.read("mimetype").endswith(b"opendocument.text"):
        raise unread("OpenDocument text")
    if isinstance(archive, Archive) and is_workbook(archive):
        return None
    from ishspark.formats.exams.word import read_word
    from ishspark.formats.quizzes.files import Files
    from ishspark.formats.quizzes.packages import read_package

    if "h5p.json" in archive:
        raise unread("H5P")
    if any(re.fullmatch(r"([^/]+/)?problem/[^/]+\.xml", name) for name in archive.names):
        raise unread("edX (OLX)")
    files = Files(archive.names, archive.read)
    if any(name.startswith("word/document") for name in archive.names):
        return read_word(label, files, options, score)
    return read_package(label, files)


def text_sheet(
    label: str,
    suffix: str,
    text: str,
    options: ReadOptions,
    score: HeaderScore,
    tree: Callable[..., Sheet],
) -> Sheet | None:
    """The items of a text, or None if it may be a table or JSON."""
    start = text[:_LOOKED_AT].replace("\r\n", "\n").replace("\r", "\n")
    if suffix in (".js", ".json") and (script := _SCRIPT.match(start)):
        return read_json(label, text[script.end() :].rstrip().rstrip("';"), tree)
    if JSON_START.match(start) and suffix not in YAML:
        return None
    if suffix != ".md" and anki.SIGN.search(start, 0, 1000):
        return anki.read_anki(label, text, score)
    if sheet := _upload(label, text, start, options, score):
        return sheet
    if suffix in _TABLES:
        return None
    if suffix in (".rmd", ".rnw") or _R_EXAMS.search(start):
        raise unread("R/exams")
    if suffix == ".tex" or (_LATEX.search(start) and re.match(r"\s*[\\%]", start)):
        raise unread("LaTeX")
    if suffix in YAML or (suffix != ".md" and _YAML_START.match(start)):
        from ishspark.formats.yaml_text import parse_yaml

        try:
            value = parse_yaml(text)
            if isinstance(value, dict) and {"stem", "elements"} <= value.keys():
                raise MissingColumns("is an item model; `ishspark generate` makes its items")
            return tree(label, value)
        except InputError:
            if suffix in YAML:
                raise
    table = read_delimited(label, start, score)
    fit = score(table.headers)
    # In prose, some line or other reads like a header.
    is_prose = suffix == ".md" or len(table.headers) < 2
    if is_prose and (table.header_row or 0) > (1 if suffix == ".md" else _TITLE_ROWS):
        fit = 0
    if suffix not in (".gift", ".aiken") and fit > 1:
        return None
    from ishspark.formats.exams.texts import read_typed

    sheet = read_typed(label, suffix, text, options)
    if sheet and any(line.doubt for line in sheet.reading) and _is_keyed_table(table):
        return None
    if not sheet and suffix == ".md" and (tables := _markdown_tables(text, score)).strip():
        return read_delimited(label, tables, score)
    if not sheet and fit < 1 and is_prose and text.strip():
        raise MissingColumns(
            "holds no questions that we can tell apart; number them and start their options with "
            'A, B and so on, or put the header "stem" above a list with a question a line'
        )
    return sheet


def _is_keyed_table(table: Sheet) -> bool:
    """Whether every line has the same four or more cells, and ends in a key."""
    is_whole = len(table.headers) > 3 and len(table.rows) > 1 and not table.rejected
    rows = zip(*table.columns, strict=True)
    return is_whole and all(key and (key in others or len(key) == 1) for *others, key in rows)


def _markdown_tables(text: str, score: HeaderScore) -> str:
    """The text with every line empty, but for tables whose header names a stem and answers."""
    lines, is_kept = text.splitlines(), False
    for index, (line, below) in enumerate(pairwise([*lines, ""])):
        if re.fullmatch(r"[-:| ]*\|[-:| ]*", below) and "-" in below:
            cells = [cell.strip() for cell in line.split("|")]
            is_kept = score(cells) > 1 and any(says(c, "options", "answer", "right") for c in cells)
        is_kept = is_kept and "|" in line
        lines[index] = line * is_kept
    return "\n".join(lines)
