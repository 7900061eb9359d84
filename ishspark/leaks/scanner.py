"""One task of a scan: some bundles of text against every shard of the bank, in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.special import expit

from ishspark.leaks import rules
from ishspark.leaks.bank.index import LeakIndex
from ishspark.leaks.bank.lexicon import Lexicon
from ishspark.leaks.bank.quotes import QUOTE_COLUMNS, shows_only_passage
from ishspark.leaks.bank.shards import Shard
from ishspark.leaks.claims import Claims, Match
from ishspark.leaks.copies import rivals
from ishspark.leaks.copies.search import search
from ishspark.leaks.evidence import EXPLAINED, LEAK_SCHEMA, RECALLED, describe
from ishspark.leaks.haystack import Haystack
from ishspark.leaks.judge import Features, SecondReader, judge_alignments, judge_passages
from ishspark.leaks.passages.choosing import choose_posts
from ishspark.leaks.passages.cutting import cut_passages
from ishspark.leaks.passages.shortlist import ITEM, merged, shortlist
from ishspark.leaks.places import Places
from ishspark.leaks.provenance import ACCOUNT, LOWERED, MATCH, Account
from ishspark.leaks.settings import DEFAULT_CUT
from ishspark.leaks.sources.pieces import Piece
from ishspark.leaks.voice import STATES
from ishspark.similarity.space.space import Space

LEAD_SCORES = 0.01, 0.025
"""From which a post is a lead: in most sources, and in one where few passages match an item."""
ALIGNED_LEAD_SCORE = 0.3
"""Nearly every sentence aligns a little with some item, so an alignment must score more."""
SHORT_QUESTION, SHORT_SHIFT, TASK_SHIFT = 8, 0.4, 0.3
"""Of its source's shift, so much falls on a short copied question, and on a problem that is set."""
LEAD_SHARE = 0.49
"""Of its score, a passage keeps so much if a rule says that it can only be a lead."""
POST = [*ITEM, "passage", "text", "first", "last", "start", "end", "terms_shared"]
FINDING_SCHEMA = pa.schema([*LEAK_SCHEMA, ("is_lead", pa.bool_()), ("account", ACCOUNT)])
"""A row with an `account` is no finding, but tells of its source."""


class Bundle:
    """Pieces of text, read once, and what the shards have found in them so far."""

    def __init__(self, pieces: Sequence[Piece], lexicon: Lexicon) -> None:
        self.places = list(map(Places, pieces))
        self.haystack = Haystack.read([piece["text"] for piece in pieces], lexicon)
        self.passages = cut_passages(self.haystack, self.places)
        names = [(piece["source"], piece["source_hash"]) for piece in pieces]
        self.sources = {name: number for number, name in enumerate(dict.fromkeys(names))}
        self.source_of = np.array([self.sources[name] for name in names], int)
        self.aligned: list[pa.Table] = []
        self.shortlists: list[pa.Table] = []

    def search(self, shard: Shard) -> None:
        self.aligned += search(self.haystack, shard)
        self.shortlists.append(shortlist(self.haystack, self.passages, shard))

    def settle(
        self, cut: float, reader: SecondReader | None
    ) -> tuple[list[Match], list[Match], list[Account]]:
        """Leaks, leads, and an account of each source."""
        texts, items = self.haystack.texts, self.haystack.lexicon.items
        alignments, shortlists = (
            rivals.in_order(pa.concat_tables(self.aligned)),
            merged(self.shortlists),
        )
        aligned, listed = judge_alignments(alignments), judge_passages(shortlists)
        aligned["odds"][
            rules.names_only_a_topic(aligned) | rules.is_retold(aligned, listed)
        ] = -np.inf
        listed["odds"][rules.names_only_a_topic(listed)] = -np.inf
        accounts = self._accounts([(alignments, aligned), (shortlists, listed)])
        shifts = np.array([account.shifts(items) for account in accounts]).reshape(-1, 3)
        sparseness = shifts[:, STATES] / LOWERED[STATES]
        from_bank = np.array([account.is_from_bank(items) for account in accounts], bool)

        def odds_of(rows: pa.Table, of: Features, share: np.ndarray | float) -> np.ndarray:
            shift = share * shifts[self.source_of[of["text"]], of["voice"]]
            return (reader.revised(rows, of, texts, shift) if reader else of["odds"]) + shift

        # Options, or a long question word for word, speak for themselves in any source.
        share = np.where(aligned["is_copy"], SHORT_SHIFT * (aligned["words"] <= SHORT_QUESTION), 1)
        odds = odds_of(alignments, aligned, (aligned["options_found"] < 0.5) * share)
        is_sparse = sparseness[self.source_of[aligned["text"]]] > 0
        is_lead = rules.is_sibling(aligned) | rules.states_in_other_words(aligned) & is_sparse
        most = np.where(is_lead, LEAD_SHARE, 1)
        alignments = _scored(alignments, odds, most, min(cut, ALIGNED_LEAD_SCORE))
        is_fact = rules.states_a_fact(listed)
        is_lead = rules.is_printed(listed) | is_fact & ~from_bank[self.source_of[listed["text"]]]
        odds, kinds = (
            odds_of(shortlists, listed, np.where(listed["is_task"], TASK_SHIFT, 1)),
            np.where(is_fact, EXPLAINED, RECALLED),
        )
        shortlists = shortlists.select(POST).append_column("kind", pa.array(kinds, pa.string()))
        least = np.interp(sparseness[self.source_of[listed["text"]]], [0.5, 1], LEAD_SCORES)
        most = np.where(is_lead, LEAD_SHARE, 1)
        shortlists = _scored(shortlists, odds, most, np.minimum(cut, least))
        leaks, leads = _share_out(alignments, shortlists, texts, cut)
        for match in leaks:
            accounts[self.source_of[match["text"]]].leaks += 1
        for match in leads:
            accounts[self.source_of[match["text"]]].leads += 1
        return leaks, leads, accounts

    def _accounts(self, judged: list[tuple[pa.Table, Features]]) -> list[Account]:
        """Passages that begin at one word count as one, and match the best item found there."""
        starts, at = np.unique(self.passages[:, 1], return_index=True)
        passages = np.bincount(self.source_of[self.passages[at, 0]], minlength=len(self.sources))
        best: dict[tuple[int, int], tuple[float, str]] = {}
        for rows, of in judged:
            some = np.flatnonzero(of["odds"] > MATCH)
            sources, first = self.source_of[of["text"][some]], of["first"][some]
            places = zip(
                sources.tolist(), starts.searchsorted(first, "right").tolist(), strict=True
            )
            found = zip(of["odds"][some].tolist(), rows["id"].take(some).to_pylist(), strict=True)
            for place, match in zip(places, found, strict=True):
                best[place] = max(match, best.get(place, match))
        accounts = [Account(count) for count in passages.tolist()]
        for (source, _), (_, id) in sorted(best.items()):
            accounts[source].answered.append(id)
        return accounts


def _scored(
    rows: pa.Table, odds: np.ndarray, most: np.ndarray, least: np.ndarray | float
) -> pa.Table:
    scores = (most * expit(odds)).round(4)
    rows = rows.append_column("odds", pa.array(odds.round(4))).append_column(
        "score", pa.array(scores)
    )
    return rows.filter((scores >= least) & (odds > -np.inf))


def _share_out(
    aligned: pa.Table, listed: pa.Table, texts: Sequence[str], cut: float
) -> tuple[list[Match], list[Match]]:
    """A copy has the first claim on its words, then the likeliest post, then a faint alignment."""
    rows = aligned.select(QUOTE_COLUMNS).to_pylist()
    is_own = [not shows_only_passage(row, texts[row["text"]]) for row in rows]
    settled, claims = rivals.settle(aligned.filter(pa.array(is_own, pa.bool_()))), Claims()
    found = [match for match in settled if match["score"] >= DEFAULT_CUT]
    for match in found:
        claims.add(match)
    leaks = [match for match in found if match["score"] >= cut]
    leads = [match for match in found if match["score"] < cut]
    for likely in choose_posts(listed.to_pylist(), texts, claims):
        leaked = int(likely[0]["score"] >= cut)
        leaks += likely[:leaked]
        leads += [match | {"rank": rank} for rank, match in enumerate(likely, 1) if rank > leaked]
    for match in settled:
        if match["score"] < DEFAULT_CUT and not (claims.is_taken(match) or claims.is_repeat(match)):
            (leaks if match["score"] >= cut else leads).append(match)
    return leaks, leads


@dataclass(frozen=True)
class Scanner:
    index: LeakIndex
    space: Space
    min_score: float
    reader: SecondReader | None = None

    def __call__(self, bundles: Sequence[Sequence[Piece]]) -> Iterator[pa.Table]:
        """Tables of `FINDING_SCHEMA`."""
        lexicon = self.index.lexicon
        opened = [Bundle(pieces, lexicon) for pieces in bundles]
        for stash in self.index.shards if opened else ():
            shard = stash.load()
            for bundle in opened:
                bundle.search(shard)
        for bundle in opened:
            yield from self.findings(bundle)

    def findings(self, bundle: Bundle) -> Iterator[pa.Table]:
        *found, accounts = bundle.settle(self.min_score, self.reader)
        for is_lead, matches in enumerate(found):
            rows = describe(bundle.places, matches, self.index.lexicon.analyzer, self.space)
            added = pa.repeat(bool(is_lead), len(rows)), pa.nulls(len(rows), ACCOUNT)
            yield pa.table([*rows.columns, *added], schema=FINDING_SCHEMA)
        told = [
            {"source": source, "source_hash": hash, "account": vars(account)}
            for (source, hash), account in zip(bundle.sources, accounts, strict=True)
        ]
        yield pa.Table.from_pylist(told, FINDING_SCHEMA)
