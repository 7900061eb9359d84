"""Items as a page shows them, with the words that another text shares marked."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property, lru_cache
from html import escape
from itertools import chain

import regex
from markupsafe import Markup

from ishspark.decisions.content import content_hash
from ishspark.formats.item_limits import ANSWER_TEXT
from ishspark.formats.keys import LETTERS
from ishspark.formats.pictures import Pictures
from ishspark.report.figures import Figures
from ishspark.report.images import are_alike
from ishspark.report.result import Result, Row
from ishspark.report.wording import clipped
from ishspark.text.analyzer import Analyzer
from ishspark.text.languages import ENGLISH
from ishspark.text.tokens import TOKEN

LONGEST_OPTION = 600
_THOUSANDS = r"[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?"
"""Such a number is marked whole or not at all."""
_AROUND_WORDS = regex.compile(rf"(\p{{Han}}|{_THOUSANDS}|{TOKEN.pattern})")
_AROUND_ASCII_WORDS = re.compile(
    rf"([A-Za-z][A-Za-z0-9]*|{_THOUSANDS}|[0-9]+(?:\.[0-9]+)+|[A-Za-z0-9]+)"
)
"""The same on ASCII, in a third of the time."""
_MARKUP = re.compile("[<>&]")
_PUNCTUATION = " ,.;:?'’"

# A text is coded with one character for each word and each gap, and runs are found in that string.
_WORD, _STOP_WORD, _JOIN, _BREAK = "ws -"
_RUN = re.compile("[sw](?: [sw])*")


class _Vocabulary:
    """Some texts as pieces (a gap, a word, a gap, and so on), and each piece's stem and code."""

    def __init__(self, texts: Iterable[str], language: str) -> None:
        distinct: dict[str, str] = {}
        self.pieces = {}
        for text in texts:
            pieces = (_AROUND_ASCII_WORDS if text.isascii() else _AROUND_WORDS).split(text)
            self.pieces[text] = list(map(distinct.setdefault, pieces, pieces))  # one object each
        typed = list(filter(_AROUND_WORDS.match, distinct))
        gaps = distinct.keys() - typed
        self.codes = {gap: _BREAK if gap.strip(_PUNCTUATION) else _JOIN for gap in gaps}
        analyzer = Analyzer(language=language)
        words = [
            word.lower()
            if language == ENGLISH and word.isascii()
            else "".join(analyzer.words(word))
            for word in typed
        ]
        self.stems = {}
        for piece, word, term in zip(typed, words, analyzer.word_terms(words), strict=True):
            self.codes[piece] = _STOP_WORD if term is None else _WORD
            self.stems[piece] = f" {word}" if term is None else term  # no stem begins with a space


class Text:
    def __init__(
        self, text: str, language: str = ENGLISH, known: _Vocabulary | None = None
    ) -> None:
        self._text, self._known = text, known or _Vocabulary([text], language)
        self._pieces = self._known.pieces[text]
        self.stems = frozenset(map(self._known.stems.__getitem__, self._pieces[1::2]))
        self._marked: dict[frozenset[str], str] = {}

    def marked(self, shared: Collection[str]) -> Markup:
        """The text as HTML, with each run of shared words that is more than stop words marked.

        A sign ends a run and stays unmarked, since it may be all that tells Rh+ from Rh-.
        """
        return Markup(self.html(shared))

    def html(self, shared: Collection[str]) -> str:
        unshared = self.stems.difference(shared)
        if unshared not in self._marked:
            self._marked[unshared] = self._all_marked_but(unshared)
        return self._marked[unshared]

    def _all_marked_but(self, unshared: frozenset[str]) -> str:
        pieces, stems = self._pieces, self._known.stems
        codes = list(map(self._known.codes.__getitem__, pieces))
        if unshared:
            for place in range(1, len(pieces), 2):
                if stems[pieces[place]] in unshared:
                    codes[place] = _BREAK
        html = pieces.copy()
        if _MARKUP.search(self._text):
            html[::2] = map(escape, pieces[::2])
        for run in _RUN.finditer("".join(codes)):
            if _WORD in run[0]:
                start, stop = run.span()
                html[start] = "<mark>" + html[start]
                html[stop - 1] += "</mark>"
        return "".join(html)


class Item:
    """A row of `items`, which without text has only an id. `link` is its own page, if any."""

    def __init__(
        self,
        row: Row,
        language: str = ENGLISH,
        link: str | None = None,
        texts: Mapping[str, Text] | None = None,
        figures: Figures | None = None,
    ) -> None:
        self.row, self.language, self.link, self.topic = row, language, link, row.get("topic")
        self._figures = figures or figures_of(row, None)
        self._passage, *shown = self._figures.texts
        stem, *options = shown
        texts = texts or _read_again(tuple(shown), language)
        self.stem = texts[stem] if stem else None
        letters = [""] if row.get(ANSWER_TEXT) else LETTERS
        keys = [""] if row.get(ANSWER_TEXT) else (row.get("key") or "").split(",")
        self.options = [
            (a, texts[text], a in keys) for a, text in zip(letters, options, strict=False)
        ]
        """Each one's letter, its text, and whether it is a key. An open item has its answer."""
        self.stems: frozenset[str] = frozenset().union(*[texts[text].stems for text in shown])

    @cached_property
    def hash(self) -> str:
        """By which a verdict knows the text that was judged. Empty if the page has no text."""
        return content_hash(self.row) if self.row.get("stem") is not None else ""

    def marked(self, shared: Collection[str]) -> Markup:
        """The whole item as HTML. A page holds thousands, for which a template is too slow."""
        row = self.row
        name = escape(str(row["id"]))
        html = ['<div class="item"><h3>']
        html.append(f'<a href="{escape(self.link)}">{name}</a>' if self.link else name)
        if self.topic:
            html.append(f" <small>{escape(clipped(self.topic, 200))}</small>")
        html.append("</h3>")
        if self._passage:
            text = escape(self._passage)
            html.append(f'<details><summary>Passage</summary><p dir="auto">{text}</p></details>')
        if self.stem:
            html.append(f'<p dir="auto">{self.stem.html(shared)}</p>')
        if self._figures.below:
            html.append(f"<p>{self._figures.below}</p>")
        if self.options:
            html.append("<ol>" if self.options[0][0] else '<ol class="open">')
            for _, option, is_key in self.options:
                text = option.html(shared)
                html.append(
                    f'<li class="key">{text} <b>key</b></li>' if is_key else f"<li>{text}</li>"
                )
            html.append("</ol>")
        return Markup(self._figures.fill("".join(html)) + "</div>")

    def shares_picture(self, other: "Item") -> bool:
        return any(are_alike(a, b) for a in self._figures.drawn for b in other._figures.drawn)


def read_items(result: Result, table: str, ids: Iterable[str]) -> dict[str, Item]:
    """A comparison of vectors saves no items, so an id may have no row."""
    ids = set(ids)
    found = result.rows_by(table, "id", ids)
    rows = {id: found[id][0] if id in found else {"id": id} for id in ids}
    figures = {id: figures_of(row, result.pictures) for id, row in rows.items()}
    texts = _read(chain.from_iterable(each.texts[1:] for each in figures.values()), result.language)
    return {id: Item(row, result.language, None, texts, figures[id]) for id, row in rows.items()}


def figures_of(row: Row, pictures: Pictures | None) -> Figures:
    """For the passage, the stem, and then the options or the answer."""
    options = [str(row[ANSWER_TEXT])] if row.get(ANSWER_TEXT) else row.get("options") or []
    texts = [clipped(row.get(name) or "") for name in ("passage", "stem")]
    return Figures(row, texts + [clipped(o or "", LONGEST_OPTION) for o in options], pictures)


def _read(texts: Iterable[str], language: str) -> dict[str, Text]:
    """Each distinct text and word once: the items of a report are often copies."""
    known = _Vocabulary(set(texts), language)
    return {text: Text(text, language, known) for text in known.pieces}


_read_again = lru_cache(2000)(_read)
"""A served page mostly shows items that a recent one did."""
