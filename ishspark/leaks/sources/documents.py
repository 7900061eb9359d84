"""Collected files of any format as documents. What cannot be read is named, never raised."""

import gzip
import hashlib
import io
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ishspark.errors import InputError
from ishspark.formats.archives import (
    ANY_RATIO_BYTES,
    COMPOUND_FILE,
    MAX_RATIO,
    Archive,
    is_workbook,
    is_zip,
)
from ishspark.formats.decoding import decode
from ishspark.formats.markup import looks_like_html
from ishspark.leaks.sources import exports, pages, posts, whatsapp
from ishspark.leaks.sources.chats import conversation
from ishspark.leaks.sources.pieces import Document, Extracted, Unread
from ishspark.leaks.sources.unread import EMPTY, NO_TEXT
from ishspark.leaks.sources.web_archives import captures
from ishspark.storage import filesystem
from ishspark.text.languages import ENGLISH

MAX_DEPTH = 3
"""Archives within archives."""

_GZIP = b"\x1f\x8b"
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*")
_BITMAP = re.compile(rb"BM.{4}\0{4}|RIFF.{4}WEBP", re.S)
_BINARY_SUFFIXES = (".pdf", ".docx", ".xlsx", ".zip", ".gz", ".warc", ".parquet")
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a]")


@dataclass(frozen=True)
class Collected:
    """A file, or a member of a zip file. Use up `parts` before asking for the next."""

    name: str
    digest: str | None
    parts: Iterable[Document | Unread]


@dataclass(frozen=True)
class Extractor:
    most_bytes: int = 2**30
    encoding: str | None = None
    language: str = ENGLISH

    def read(self, file: filesystem.File, name: str) -> Iterator[Collected]:
        try:
            self._check_size(file.size)
            content = filesystem.read_bytes(file.uri)
        except (InputError, OSError) as error:
            yield _refused(name, str(error).removeprefix(f"{file.uri}: "))
        else:
            yield from self.collect(name, content)

    def _check_size(self, size: int) -> None:
        if size > self.most_bytes:
            limit = self.most_bytes >> 20
            raise InputError(f"is larger than the limit of {limit:,} MB; raise --max-file-mb")

    def collect(self, name: str, content: bytes, depth: int = 0) -> Iterator[Collected]:
        digest = hashlib.sha256(content).hexdigest()
        try:
            self._check_size(len(content))
            archive = Archive(content) if is_zip(content) else None
            if archive and depth == MAX_DEPTH:
                raise InputError(f"lies inside {MAX_DEPTH} archives, which is the limit")
        except InputError as error:
            yield _refused(name, str(error), digest)
            return
        if archive is None or not archive.names or _is_office_file(archive):
            suffix = os.path.splitext(name.lower().removesuffix(".gz"))[1]
            yield Collected(name, digest, _with_causes(self._extract(content, suffix, depth)))
            return
        for member in archive.names:
            try:
                inner = archive.read(member)
            except InputError as error:
                yield _refused(f"{name}/{member}", str(error).removeprefix(f"{member} "))
            else:
                yield from self.collect(f"{name}/{member}", inner, depth + 1)

    def _extract(self, content: bytes, suffix: str, depth: int) -> Extracted:
        """Content counts before the suffix, which is often wrong."""
        if not content:
            raise InputError(EMPTY)
        if depth > MAX_DEPTH:
            raise InputError(f"lies inside {MAX_DEPTH} archives, which is the limit")
        if content.startswith(_GZIP):
            content, whole = self._gunzip(content)
            if not whole:
                yield Unread("is a truncated or damaged gzip file; what is left was scanned")
            yield from self._extract(content, suffix, depth + 1)
        elif content.startswith(b"WARC/"):
            yield from captures(
                content,
                self.most_bytes,
                lambda page, kind: _with_causes(self._extract(page, kind, depth + 1)),
            )
        elif b"%PDF-" in content[: 1024 if suffix == ".pdf" else 5]:
            yield from pages.pdf(content, self.language)
        elif is_zip(content) or content.startswith(COMPOUND_FILE):
            yield from _office_file(content, self.language)
        elif content.startswith(b"PAR1"):
            yield from posts.parquet_posts(content)
        elif content.startswith(_PICTURES) or _BITMAP.match(content):
            yield from pages.picture(content, self.language)
        elif content[4:12] in (b"ftypheic", b"ftypmif1"):
            raise InputError("is a HEIC picture; save it as PNG or JPEG")
        else:
            yield from self._text(content, suffix)

    def _gunzip(self, content: bytes) -> tuple[bytes, bool]:
        most = min(self.most_bytes, max(ANY_RATIO_BYTES, MAX_RATIO * len(content)))
        plain = io.BytesIO()
        try:
            with gzip.open(io.BytesIO(content)) as file:
                while plain.tell() <= most and plain.write(file.read1(1 << 20)):
                    pass
        except (OSError, EOFError, zlib.error):
            return plain.getvalue(), False
        self._check_size(plain.tell())
        if plain.tell() > most:
            raise InputError(f"expands past the limit of {MAX_RATIO} times its size")
        return plain.getvalue(), True

    def _text(self, content: bytes, suffix: str) -> Extracted:
        text = decode(content, self.encoding)
        start = text[:4000]
        if len(_CONTROLS.findall(start)) > len(start) // 50 or start.startswith("{\\rtf"):
            raise InputError("is damaged, or in no format that we read")
        if suffix in _BINARY_SUFFIXES:
            yield Unread(f"is not a real {suffix} file; it was scanned as text")
        if suffix in (".json", ".jsonl", ".ndjson"):
            yield from posts.json_posts(text)
        elif suffix in (".csv", ".tsv", ".tab"):
            yield from posts.delimited_posts(text)
        elif suffix in _PAGE_SUFFIXES or (start.lstrip()[:1] == "<" and looks_like_html(start)):
            messages = exports.telegram_page(text)
            yield conversation(messages) if messages else pages.web_page(text)
        else:
            messages = whatsapp.messages(text) or exports.discord_text(text)
            yield conversation(messages) if messages else Document(text, line=1)


@dataclass(frozen=True)
class Files:
    """What one task reads: files, each with the name that the tables give it."""

    extractor: Extractor
    files: Sequence[tuple[filesystem.File, str]]

    def __iter__(self) -> Iterator[Collected]:
        for file, name in self.files:
            yield from self.extractor.read(file, name)


def _is_office_file(archive: Archive) -> bool:
    return "[Content_Types].xml" in archive or is_workbook(archive)


def _office_file(content: bytes, language: str) -> Extracted:
    if is_zip(content):
        archive = Archive(content)
        archive.verify()
        if any(name.startswith("word/document") for name in archive.names):
            return pages.word_document(content, language)
        if not is_workbook(archive):
            raise InputError("is empty, or in no format that we read; save it as PDF")
    elif "WordDocument".encode("utf-16-le") in content:
        raise InputError("is in Word's old format; save it as DOCX")
    return posts.workbook_posts(content)


def _with_causes(parts: Extracted) -> Extracted:
    """Documents that hold text, and a cause for whatever gave none."""
    silent = True
    try:
        for part in parts:
            if isinstance(part, Unread) or (part.text and not part.text.isspace()):
                silent = False
                yield part
    except InputError as error:
        yield Unread(str(error))
    except RecursionError:
        yield Unread("is nested too deeply")
    else:
        if silent:
            yield Unread(NO_TEXT)


def _refused(name: str, cause: str, digest: str | None = None) -> Collected:
    return Collected(name, digest, [Unread(cause)])
