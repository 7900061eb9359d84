"""Items as the writers see them, and their text as markup that reads back the same."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import pyarrow as pa
from markupsafe import Markup, escape

from ishspark.formats.cells import text_of
from ishspark.formats.item_limits import ANSWER_SEPARATOR, ANSWER_TEXT, DETAILS, KIND
from ishspark.formats.keys import LETTERS, positions_of
from ishspark.formats.markup import BLANK, VERBATIM
from ishspark.formats.quizzes.entries import answers_digest, usual_scores
from ishspark.formats.writers.details import details_in, formula

Losses = dict[str, list[str]]
"""What a file lacks or changes, in words that follow "item(s)", with the ids of those items."""
Written = tuple[bytes, Losses]

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TIDY = re.compile(r"(\S++(( |\n\n?)\S++)*+)?")


class Item:
    def __init__(self, row: dict[str, Any]) -> None:
        self.id, self.stem = row["id"], row["stem"]
        self.title = text_of(row.get("title")) or self.id
        self.passage, self.topic, self.model = (
            row.get(n) or "" for n in ("passage", "topic", "model")
        )
        self.options, self.media = row.get("options") or [], row.get("media") or []
        self.keys = positions_of(row.get("key"))
        self.letters = [LETTERS[key] for key in self.keys]
        answers = None if self.options else text_of(row.get(ANSWER_TEXT))
        self.answers = answers.split(ANSWER_SEPARATOR) if answers else []
        parts = text_of(row.get("parts")) or ""
        digest = answers_digest(self.options, row.get("key"), answers or "", parts)
        self.details = details_in(text_of(row.get(DETAILS)), digest)
        self.single = len(self.keys) < 2 if self.details.single is None else self.details.single
        self.scores = self.details.scores
        if len(self.scores) != len(self.options):
            self.scores = usual_scores(len(self.options), self.keys, self.single)
        self.given_kind = text_of(row.get(KIND)) or ""
        self.kind = self._kind()
        self.gaps = self.details.gaps if self.kind == "cloze" else []
        self.underlines = True
        """Whether the format can."""
        self._unwritten = set(self.details.formulas)

    def _kind(self) -> str:
        """The kind to write: its own, if all that this needs is known."""
        details, truths = self.details, [option.lower() for option in self.options]
        if self.options:
            is_truth = truths == ["true", "false"] and len(self.keys) == 1
            return "true_false" if is_truth and self.given_kind == "true_false" else "choice"
        is_whole = {
            "numerical": details.numbers,
            "matching": details.pairs,
            "ordering": details.order,
            "cloze": 0 < len(details.gaps) == self.stem.count(BLANK)
            and all(g.answers for g in details.gaps),
            "description": True,
        }
        if is_whole.get(self.given_kind):
            return self.given_kind
        return "short_answer" if self.answers else "essay"

    @property
    def lost_formulas(self) -> bool:
        """Known once the item is written."""
        return bool(self._unwritten)

    def inline(self, text: str) -> Markup:
        """Text whose spacing HTML would collapse is marked as verbatim."""
        lines = "<br/>".join(map(self._line, text.split("\n")))
        tidy = _TIDY.fullmatch(text) and unicodedata.is_normalized("NFC", text)
        return Markup(lines if tidy else f'<span class="{VERBATIM}">{lines}</span>')

    def block(self, text: str, tag: str = "") -> Markup:
        """Indented lines, as code has them, must show so in any system."""
        tag = "pre" if re.search(r"\n[ \t]+\S", text) else tag
        return Markup(f"<{tag}>{self.inline(text)}</{tag}>") if tag else self.inline(text)

    def _line(self, line: str) -> str:
        written, done, is_whole = "", 0, True
        for start, end, markup in self.details.formulas.get(line, ()):
            safe = formula(markup, line[start:end]) if done <= start < end else None
            if safe and (self.underlines or not safe.startswith("<u>")):
                written, done = written + escaped(line[done:start]) + str(safe), end
            else:
                is_whole = False
        if is_whole:
            self._unwritten.discard(line)
        return written + escaped(line[done:])

    @property
    def text(self) -> str:
        labels = [self.id, self.title, self.topic, self.model]
        return "".join([*labels, self.passage, self.stem, *self.options, *self.answers])

    @property
    def identifier(self) -> str:
        """QTI allows few of the ids that banks use. The manifest keeps the id as it was."""
        allowed = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,31}", self.id)
        return self.id if allowed else "i" + hashlib.sha256(self.id.encode()).hexdigest()[:24]

    def body(self, gaps: Sequence[str] = ()) -> Markup:
        """The passage, the stem with some markup in its blanks, and the pictures."""
        sources = (name if "://" in name else quote(name) for name in self.media)
        pictures = "".join(f'<img src="{escaped(source)}" alt=""/>' for source in sources)
        passage = self.passage and f'<div class="passage">{self.block(self.passage, "p")}</div>'
        first, *rest = str(self.block(self.stem, "p")).split(BLANK, len(gaps))
        stem = first + "".join(escaped(gap) + text for gap, text in zip(gaps, rest, strict=False))
        return Markup(passage + stem + (pictures and f"<p>{pictures}</p>"))


def items_in(table: pa.Table) -> list[Item]:
    return [Item(row) for batch in table.to_batches(10_000) for row in batch.to_pylist()]


def escaped(value: Any) -> str:
    """For XML content or an attribute, with every kind of space kept. `Markup` stays as it is."""
    text = NOT_XML.sub("\ufffd", str(escape(value)))
    return text.replace("\r", "&#13;").replace("\n", "&#10;").replace("\t", "&#9;")
