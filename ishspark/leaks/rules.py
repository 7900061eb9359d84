"""Evidence must single out the item. These rules hold whatever a judge's odds are."""

import numpy as np

from ishspark.leaks.judge import Features
from ishspark.leaks.passages.shortlist import RUNNING
from ishspark.leaks.voice import POST_WORDS, STATES, TELLS

TOPIC_TERMS, TOPIC_WORDS = 4, 6
TABLE_NUMBERS = 0.15
"""The share of a table's words that are numbers."""
CASE_TERMS, CASE_SIZE = 5, 4.5
PROBLEM_WORDS = 25
TELLING = 3.0
"""In nats."""


def names_only_a_topic(of: Features) -> np.ndarray:
    """A heading, a phrase or a table of values, without a question, options or the key."""
    words = of["last"] - of["first"] + of.get("left_words", 0) + of.get("right_words", 0)
    is_short = ((words <= TOPIC_WORDS) | (of["line_words"] <= TOPIC_TERMS)) & (
        of["terms_shared"] <= TOPIC_TERMS
    )
    is_table = (
        (of["numbers"] > TABLE_NUMBERS) & (of["question_held"] < 0.5) & (of["key_held"] < 0.3)
    )
    is_topic = (of["voice"] == STATES) & (is_short & (of["key_shared"] == 0) | is_table)
    return is_topic & (of.get("options_found", 0) < 0.5) & (of.get("key_cover", 0) < 0.5)


def states_a_fact(of: Features) -> np.ndarray:
    """Of passages. Several details of a long case, typed in shorthand, are no fact."""
    is_case = (of["terms_shared"] >= CASE_TERMS) & (of["item_size"] > CASE_SIZE)
    is_case &= (of["numbers_shared"] + of["informal"] > 0) & (
        of["last"] - of["first"] <= POST_WORDS
    )
    return (of["sort"] == RUNNING) | (of["voice"] == STATES) & ~(is_case & (of["prose"] == 0))


def states_in_other_words(of: Features) -> np.ndarray:
    """Of alignments: no copy, in a sentence that asks nothing and has none of the options."""
    return (of["voice"] == STATES) & ~of["is_copy"] & (of["options_found"] < 0.5)


def is_printed(of: Features) -> np.ndarray:
    """Of passages. Only an alignment can tell a printed question from its sibling."""
    is_set_out = (of["printed"] >= 0.5) | (of["formal"] > 0) & (of["keyed"] != 0)
    return of["in_dump"] | is_set_out & (of["voice"] != TELLS)


def is_sibling(of: Features) -> np.ndarray:
    """Of alignments: the question but for a telling word, with other options under it."""
    is_edited = (of["in_sequence"] >= 0.9) & (of["swapped"] < 0.1) & (of["worst_lost"] > TELLING)
    return is_edited & (of["foreign_options"] > 0.9) & (of["options_found"] == 0)


def is_retold(aligned: Features, listed: Features) -> np.ndarray:
    """A recall, or a long problem in other words, is left to the judge that sees its whole post."""

    def is_within(posts: np.ndarray) -> np.ndarray:
        posts = posts & (listed["sort"] != RUNNING)
        first, last = (np.append(-1, listed[edge][posts]) for edge in ("first", "last"))
        ends = np.maximum.accumulate(last)[first.searchsorted(aligned["first"], "right") - 1]
        return ends >= aligned["last"]

    is_problem = (aligned["keyed"] == 0) & (aligned["words"] >= PROBLEM_WORDS)
    is_recall = (listed["voice"] == TELLS) & (listed["last"] - listed["first"] <= POST_WORDS)
    is_told = is_within(is_recall & (listed["odds"] > 0)) & (aligned["formal"] == 0)
    is_fact = (aligned["voice"] == STATES) & (aligned["key_in_sentence"] > 0.5)
    is_post = (is_problem | is_fact) & is_within(listed["sort"] >= 0)
    return aligned["is_bare"] & (is_post | is_told)
