"""The score of an alignment, from its own features, its wording and its rivals in all shards."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy.special import expit

from ishspark.leaks.align import Floats
from ishspark.leaks.candidates import LARGE
from ishspark.leaks.features import FEATURES
from ishspark.leaks.lexicon import Lexicon
from ishspark.leaks.matches import FAINT, feature_matrix, with_column
from ishspark.leaks.meaning import Meanings, by_senses
from ishspark.leaks.quotes import shows_only_passage
from ishspark.leaks.rivals import RIVALRY, Match, describe_rivals, in_order, settle
from ishspark.leaks.trees import linear_log_odds, log_odds, shipped_trees
from ishspark.leaks.wording import WORDING, describe_wording
from ishspark.text.analyzer import PAPER, Analyzer
from ishspark.text.languages import ENGLISH

JUDGED = FEATURES | WORDING | RIVALRY
FAINT_IN_LARGE_BANK = 0.4
"""Nearly every sentence is a little like some item of a large bank, so fewer are judged there."""
OUTDONE = 3.0
"""An alignment is not judged if a rival's fit is so many nats better."""
PASSAGE_SCORE = 0.1
"""The most that a copy of an item's passage alone can score."""


def judged_features(
    matches: pa.Table, texts: Sequence[str], rivalry: Floats, analyzer: Analyzer = PAPER
) -> Floats:
    rows = matches.drop(["features", "stem"]).to_pylist()
    wording = [describe_wording(row, texts[row["text"]], analyzer) for row in rows]
    own = feature_matrix(matches, len(FEATURES))
    return np.hstack([own, np.array(wording, np.float32).reshape(-1, len(WORDING)), rivalry])


def judge(
    matches: pa.Table,
    texts: Sequence[str],
    least: float,
    lexicon: Lexicon,
    meanings: Meanings | None = None,
) -> list[Match]:
    """The best item of each passage. It may score below `least`, if that is a high cut."""
    analyzer, matches = lexicon.analyzer, in_order(matches)
    screen, rivalry = matches["score"].to_numpy(), np.zeros((len(matches), len(RIVALRY)), "f4")
    rivalry[screen >= FAINT] = describe_rivals(matches.filter(screen >= FAINT))
    judged = screen >= np.interp(np.log(lexicon.items + 1), LARGE, [FAINT, FAINT_IN_LARGE_BANK])
    judged &= rivalry[:, 0] > -OUTDONE
    faint = with_column(matches, "score", (screen * FAINT).round(4)).filter(~judged)
    matches = matches.filter(judged)
    features = judged_features(matches, texts, rivalry[judged], analyzer)
    odds = log_odds(features, shipped_trees("judge")).astype(np.float64)
    named = dict(zip(JUDGED, features.T, strict=True))
    if analyzer.language == ENGLISH:
        rows, clues = by_senses(matches, named, odds, texts, analyzer)
        odds[rows] = linear_log_odds("senses", clues)
    if meanings:
        rows, clues = meanings.by_sentences(matches, named, odds, texts)
        odds[rows] = linear_log_odds("meaning", clues)
    scores = expit(odds)
    likely = np.flatnonzero(scores > PASSAGE_SCORE)
    for row, match in zip(likely, matches.drop(["features"]).take(likely).to_pylist(), strict=True):
        if shows_only_passage(match, texts[match["text"]]):
            scores[row] = PASSAGE_SCORE
    return settle(pa.concat_tables([with_column(matches, "score", scores.round(4)), faint]), least)
