"""What turns text into numbers. Saved results name these, so raise one when its rules change."""

TOKENIZER_VERSION = 1
STOP_LIST_VERSION = 1
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
