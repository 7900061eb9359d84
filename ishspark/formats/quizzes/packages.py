"""XML documents of items, alone or together in a zip file or a folder."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ishspark.errors import InputError
from ishspark.formats.columns import MissingColumns
from ishspark.formats.quizzes.backups import hold_pictures, read_backup
from ishspark.formats.quizzes.entries import Quiz
from ishspark.formats.quizzes.files import Files, Place
from ishspark.formats.quizzes.moodle import read_moodle
from ishspark.formats.quizzes.qti1 import read_qti1
from ishspark.formats.quizzes.qti2 import Passages, read_qti2, section_passages
from ishspark.formats.sheets import Sheet
from ishspark.formats.tables import TABLE_SUFFIXES
from ishspark.formats.xml import Element, parse_xml
from ishspark.storage import filesystem
from ishspark.storage.filesystem import File

MANIFEST = "imsmanifest.xml"

_DOCUMENTS = (".xml", ".qti", ".dat")
_TEST = re.compile(rb"<(\w+:)?(assessment(Test|Section)|qti-assessment-(test|section))")
_OTHER_BANKS = (".zip", ".imscc", ".gift", *(set(TABLE_SUFFIXES) - {".json"}))


def unzipped(files: Sequence[File]) -> tuple[dict[File, Files], set[str]]:
    """For each manifest among some files, its folder as a package; and the other files in those."""
    folders: dict[File, Files] = {}
    inside: set[str] = set()
    manifests = [file for file in files if file.name.lower() == MANIFEST]
    for manifest in sorted(manifests, key=lambda file: len(file.uri)):
        if manifest.uri not in inside:
            root = manifest.uri.removesuffix(manifest.name)
            paths = (file.uri.removeprefix(root) for file in filesystem.list_files(root))
            # A bank that lies beside a package is no part of it.
            names = [n for n in paths if "/" in n or not n.lower().endswith(_OTHER_BANKS)]
            visible = [name for name in names if not filesystem.is_hidden(name)]
            folders[manifest] = Files(visible, partial(_read_inside, root))
            inside |= {root + name for name in names} - {manifest.uri}
    return folders, inside


def _read_inside(root: str, name: str) -> bytes:
    return filesystem.read_bytes(root + name)


def read_document(label: str, content: bytes, encoding: str | None) -> Sheet:
    quiz = Quiz(label)
    root = parse_xml(content, encoding)
    if not _read_root(root, Place(), quiz, Passages(), ()):
        raise MissingColumns(f"is XML, but neither QTI items nor Moodle XML ({root.tag})")
    if not len(quiz):
        raise MissingColumns("holds no items")
    return quiz.sheet()


def read_package(label: str, files: Files) -> Sheet:
    """Items in the order of the manifest, then any that it does not list."""
    quiz = Quiz(label)
    passages = Passages()
    listed = _listed(files, quiz)
    is_backup = "moodle_backup.xml" in files.names and "questions.xml" in files.names
    documents = ["questions.xml"] if is_backup else _documents(files, listed)
    if is_backup:
        hold_pictures(files)
    for path in documents:
        if path not in listed and _TEST.search(content := files.read(path), 0, 2000):
            with suppress(InputError):  # reported below
                section_passages(parse_xml(content), Place(files, path), passages)
    for path in documents:
        quiz.member = path
        content = files.read(path)
        try:
            _read_root(parse_xml(content), Place(files, path), quiz, passages, listed.get(path, ()))
        except InputError as error:
            # Blackboard names its documents .dat, and other files too.
            if path in listed or not path.lower().endswith(".dat"):
                quiz.reject(str(error))
    others = [name for name in files.names if name.lower().endswith(_OTHER_BANKS)]
    if not len(quiz):
        remedy = "; unzip it, and name the files in it" if others else ""
        raise MissingColumns(f"holds no QTI or Moodle XML items{remedy}")
    if others:
        quiz.notes.append(f"passed over {len(others):,} attached file(s), such as {others[0]}")
    return quiz.sheet()


def _read_root(
    root: Element, place: Place, quiz: Quiz, passages: Passages, tags: Sequence[str]
) -> bool:
    """Whether the document is of a kind that holds items."""
    if root.tag == "questestinterop":
        read_qti1(root, place, quiz)
    elif root.tag == "quiz":
        read_moodle(root, place, quiz)
    elif root.tag == "question_categories":
        read_backup(root, place, quiz)
    else:
        for item in (items := list(root.iter("assessmentitem"))):
            read_qti2(item, place, quiz, passages, tags)
        return bool(items)
    return True


def _listed(files: Files, quiz: Quiz) -> dict[str, list[str]]:
    """The documents of items that manifests list, each with its keywords."""
    listed = {}
    for path in files.names:
        if posixpath.basename(path).lower() != MANIFEST:
            continue
        try:
            manifest = parse_xml(files.read(path))
        except InputError as error:
            raise InputError(f"{path} {error}") from None
        for resource in manifest.iter("resource"):
            kind = resource.get("type", "").lower()
            if "qti" not in kind or any(word in kind for word in ("stimulus", "_test_", "rptemp")):
                continue
            addresses = resource.xpath("@file") + resource.xpath("@href | file/@href")
            address = next(filter(None, addresses), "")
            if found := Place(files, path).find(address):
                keywords = resource.iter("keyword")
                listed[found.path] = ["".join(each.itertext()).strip() for each in keywords]
            elif address:
                quiz.reject(f"{address} is in the manifest, but not in the package")
    return listed


def _documents(files: Files, listed: dict[str, list[str]]) -> list[str]:
    found = dict.fromkeys([*listed, *(n for n in files.names if n.lower().endswith(_DOCUMENTS))])
    for path in list(found):
        root, marker, name = path.rpartition("non_cc_assessments/")
        if marker:  # A Canvas course holds each quiz twice, and this copy has every item type.
            found.pop(f"{root}{name.removesuffix('.xml.qti')}/assessment_qti.xml", None)
        elif posixpath.basename(path).lower() == MANIFEST:
            del found[path]
    return list(found)
