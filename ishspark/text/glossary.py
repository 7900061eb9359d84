"""A programme's own synonyms, abbreviations and brand names, and finding them among tokens."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import regex
from numpy.typing import NDArray

from ishspark.errors import InputError
from ishspark.text.located import Located
from ishspark.text.tokens import TOKEN, Tokens, fold

Places = NDArray[np.int64]


@dataclass(frozen=True)
class Glossary:
    rows: tuple[tuple[str, ...], ...]
    """Each lists terms of one meaning."""
    ambiguous: tuple[str, ...] = ()
    """Abbreviations that were given several meanings, and so are in no row."""

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]]) -> "Glossary":
        """Rows that share a term become one, unless it is an abbreviation: MS has two meanings."""
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components  # slow to import

        given = list(rows)
        if any(isinstance(row, str) for row in given):
            raise InputError('a glossary is a list of rows, as in [["heart attack", "MI"]]')
        listed = [
            [t.strip() for t in row if isinstance(t, str) and TOKEN.search(t)] for row in given
        ]
        spelled_out = Tokens.from_lists([fold(t) for t in row if not t.isupper()] for row in listed)
        holds = sparse.csr_array(
            (np.ones(len(spelled_out.codes)), spelled_out.codes, spelled_out.offsets),
            (len(listed), len(spelled_out.words)),
        )
        merged: dict[int, list[str]] = defaultdict(list)
        meanings = defaultdict(set)
        for meaning, row in zip(connected_components(holds @ holds.T)[1], listed, strict=True):
            merged[meaning] += row
            for term in row if len(row) > 1 else ():
                meanings[term].add(meaning)
        kept = (
            tuple(dict.fromkeys(t for t in row if len(meanings[t]) == 1)) for row in merged.values()
        )
        usable = tuple(row for row in kept if len(row) > 1)
        return cls(usable, tuple(term for term, rows in meanings.items() if len(rows) > 1))


class Phrases:
    """A glossary as a trie of stems, walked for all the tokens of many texts at once."""

    def __init__(
        self,
        glossary: Glossary,
        split: Callable[[str], list[str]],
        stems: Callable[[list[str]], list[str]],
        ordinary: Container[str],
    ) -> None:
        terms = list(chain.from_iterable(glossary.rows))
        abbreviations = {term for term in terms if term.isupper() and term.isalpha()}
        self.capitals = frozenset(term for term in abbreviations if fold(term) in ordinary)
        """Abbreviations such as ALL and AIDS, which are other words in lower case."""
        listed = "|".join(sorted(self.capitals)) or "(?!)"
        self.around_capitals = regex.compile(rf"(?<![^\W_])({listed})(?![^\W_])")
        self._unstemmed = {fold(term) for term in abbreviations - self.capitals}
        self._stems = stems
        self.usual_terms = [min(row, key=self.capitals.__contains__) for row in glossary.rows]
        self._usual = Tokens.from_lists(map(split, self.usual_terms))

        # A term is entered both as the analyzer splits it and as `Located` does.
        own = Tokens.from_lists([t] if t in self.capitals else split(t) for t in terms)
        phrases = Tokens.concat([own, Located.from_texts(terms).typed])
        phrases = phrases.respell(self._keys(phrases.words))
        rows = [number for number, row in enumerate(glossary.rows) for _ in row] * 2
        self._numbers = {key: number for number, key in enumerate(phrases.words)}
        edges: dict[int, int] = {}
        self._row_at = np.full(len(phrases.codes) + 1, -1)
        for row, keys in zip(rows, np.split(phrases.codes, phrases.offsets[1:-1]), strict=False):
            node = 0
            for key in keys.tolist():
                node = edges.setdefault(node * len(self._numbers) + key, len(edges) + 1)
            if node and self._row_at[node] < 0:
                self._row_at[node] = row
        self._edges, self._nodes = np.array(sorted(edges.items()), np.int64).reshape(-1, 2).T

    def _keys(self, words: list[str]) -> list[str]:
        """An abbreviation is not stemmed: CNS is no plural."""
        return [
            word
            if word in self.capitals
            else low
            if (low := word.lower()) in self._unstemmed
            else stem
            for word, stem in zip(words, self._stems(words), strict=True)
        ]

    def find(self, tokens: Tokens) -> list[tuple[int, int, int]]:
        """The start, stop and row of each term: from the left, and the longest at each place."""
        numbers = np.array([self._numbers.get(key, -1) for key in self._keys(tokens.words)], "i4")
        keys = np.append(numbers[tokens.codes], -1)
        opens_text = np.zeros(len(keys), bool)
        opens_text[tokens.offsets] = True
        starts = np.flatnonzero(keys >= 0)
        at, nodes = starts, np.zeros(len(starts), np.int64)
        longest: dict[int, tuple[int, int]] = {}
        while len(starts):
            wanted = nodes * len(self._numbers) + keys[at]
            edge = self._edges.searchsorted(wanted) % len(self._edges)
            led = self._edges[edge] == wanted
            starts, at, nodes = starts[led], at[led] + 1, self._nodes[edge[led]]
            whole = self._row_at[nodes] >= 0
            ends = zip(at[whole].tolist(), self._row_at[nodes[whole]].tolist(), strict=True)
            longest.update(zip(starts[whole].tolist(), ends, strict=True))
            goes_on = (keys[at] >= 0) & ~opens_text[at]
            starts, at, nodes = starts[goes_on], at[goes_on], nodes[goes_on]
        found: list[tuple[int, int, int]] = []
        for start in sorted(longest):
            if not found or start >= found[-1][1]:
                found.append((start, *longest[start]))
        return found

    def replace(self, tokens: Tokens) -> tuple[Tokens, Places, Places]:
        """See `Analyzer.glossed`."""
        starts, stops, rows = np.array(self.find(tokens), np.int64).reshape(-1, 3).T
        both = Tokens.concat([tokens, self._usual.take(rows)])
        size = len(tokens.codes)
        inside = np.bincount(starts, minlength=size + 1) - np.bincount(stops, minlength=size + 1)
        becomes = 1 - inside.cumsum()[:-1]  # how many new tokens each old one does
        becomes[starts] = self._usual.lengths[rows]
        first = np.repeat(np.arange(size), becomes)
        is_new = np.zeros(size, bool)
        is_new[starts] = True
        codes, last, new = both.codes[first], first.copy(), is_new[first]
        codes[new], last[new] = both.codes[size:], np.repeat(stops - 1, becomes[starts])
        return Tokens(both.words, codes, first.searchsorted(tokens.offsets)).compact(), first, last
