"""Small files in each format, written without the product's own writers."""

import csv
import io
import zipfile
from html import escape

import xlsxwriter
import xlwt

from ishspark.formats.items import open_items
from ishspark.formats.source import ReadOptions


def save(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


class Bank:
    """What the reader made of some inputs."""

    def __init__(self, *inputs, **options):
        source = open_items(list(map(str, inputs)), ReadOptions(**options))
        loaded = source.read()
        self.table = loaded.table.drop_columns(["_file", "_row"])
        self.items = self.table.to_pylist()
        self.rejected = [(problem.row, problem.cause) for problem in loaded.rejected]
        self.warnings = "\n".join(source.warnings)
        self.notes = "\n".join(source.notes)

    def __getitem__(self, names):
        if isinstance(names, str):
            return [item[names] for item in self.items]
        return [tuple(item[name] for name in names) for item in self.items]


def read(folder, name, content, **options):
    return Bank(save(folder, name, content), **options)


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, compression)
    return content.getvalue()


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def xlsx(sheets, edit=None):
    content = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(content, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        if edit:
            edit(book, sheet)
    return content.getvalue()


def docx(paragraphs, numbering=""):
    """Each paragraph is its text, its text with whether it is bold, or XML."""

    def xml(paragraph):
        if isinstance(paragraph, bytes):
            return paragraph.decode()
        text, bold = (paragraph, False) if isinstance(paragraph, str) else paragraph
        return f"<w:p><w:r><w:rPr>{'<w:b/>' * bold}</w:rPr><w:t>{escape(text)}</w:t></w:r></w:p>"

    body = "".join(map(xml, paragraphs))
    spaces = 'xmlns:w="urn:word" xmlns:m="urn:math"'
    return zipped(
        {
            "word/numbering.xml": f"<w:numbering {spaces}>{numbering}</w:numbering>",
            "word/document.xml": f"<w:document {spaces}><w:body>{body}</w:body></w:document>",
        }
    )


def xls(sheets):
    book, content = xlwt.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                sheet.write(number, place, cell)
    book.save(content)
    return content.getvalue()


def ods(sheets):
    """A cell in bytes is its XML."""

    def cell(value):
        if isinstance(value, bytes):
            return value.decode()
        lines = "".join(f"<text:p>{escape(line)}</text:p>" for line in value.split("\n"))
        return f'<table:table-cell office:value-type="string">{lines}</table:table-cell>'

    tables = "".join(
        f'<table:table table:name="{name}">'
        + "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        + "</table:table>"
        for name, rows in sheets.items()
    )
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{n}="{urn}:{n}:1.0"' for n in ("office", "table", "text"))
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f'<manifest:manifest xmlns:manifest="{urn}:manifest:1.0"/>',
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f"{tables}</office:spreadsheet></office:body></office:document-content>",
        }
    )


def material(text, kind="text/plain"):
    return f'<material><mattext texttype="{kind}">{escape(text)}</mattext></material>'


def qti1_item(ident, stem, options, rules, cardinality="Single", fields=None):
    """Options have the idents o0, o1 and so on. The stem is HTML."""
    metadata = "".join(
        f"<qtimetadatafield><fieldlabel>{name}</fieldlabel><fieldentry>{value}</fieldentry>"
        "</qtimetadatafield>"
        for name, value in (fields or {}).items()
    )
    labels = "".join(
        f'<response_label ident="o{n}">{material(option)}</response_label>'
        for n, option in enumerate(options)
    )
    response = (
        f'<response_lid ident="r" rcardinality="{cardinality}">'
        f"<render_choice>{labels}</render_choice></response_lid>"
    )
    return (
        f'<item ident="{ident}"><itemmetadata><qtimetadata>{metadata}</qtimetadata></itemmetadata>'
        f"<presentation>{material(stem, 'text/html')}{response if options else ''}</presentation>"
        f"<resprocessing>{rules}</resprocessing>"
        f"<itemfeedback ident='f'>{material('Well done')}</itemfeedback></item>"
    )


def equal(ident):
    return f'<varequal respident="r">{ident}</varequal>'


def rule(test, points="100", attributes='action="Set"'):
    change = f"<setvar {attributes}>{points}</setvar>"
    return f"<respcondition><conditionvar>{test}</conditionvar>{change}</respcondition>"


def qti1(*items):
    return f"<questestinterop><section>{''.join(items)}</section></questestinterop>"


def choice(*options, prompt="", response="R"):
    listed = "".join(
        f'<simpleChoice identifier="o{n}">{text}</simpleChoice>' for n, text in enumerate(options)
    )
    return (
        f'<choiceInteraction responseIdentifier="{response}"><prompt>{prompt}</prompt>'
        f"{listed}</choiceInteraction>"
    )


def correct(*idents):
    return f"<correctResponse>{''.join(f'<value>{i}</value>' for i in idents)}</correctResponse>"


def qti2(body, declared="", ident="q", after="", kind='cardinality="single" baseType="identifier"'):
    return (
        f'<assessmentItem xmlns="http://www.imsglobal.org/xsd/imsqti_v2p2" identifier="{ident}">'
        f'<responseDeclaration identifier="R" {kind}>{declared}</responseDeclaration>'
        f"<itemBody>{body}</itemBody>{after}</assessmentItem>"
    )


def manifest(*paths):
    listed = "".join(f'<resource type="imsqti_item_xmlv2p2" href="{path}"/>' for path in paths)
    return f"<manifest><resources>{listed}</resources></manifest>"


def moodle_question(kind, text, rest="", format="html", files=""):
    return (
        f'<question type="{kind}"><questiontext format="{format}"><text>{escape(text)}</text>'
        f"{files}</questiontext>{rest}</question>"
    )
