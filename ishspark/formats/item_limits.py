"""How large an item may be, and where an answer without options is kept."""

MAX_OPTIONS = 200
MAX_ITEM_CHARACTERS = 200_000
ANSWER_TEXT = "answer_text"
"""The column that keeps the answer of an item without options, which no letter can name."""
ANSWER_SEPARATOR = " | "
KIND, DETAILS = "item_kind", "item_details"
"""The columns that keep what an export needs beyond the text."""
