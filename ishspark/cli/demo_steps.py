"""What the demo runs, in a folder that holds `examples`. Each step's `--out` is its name."""

from typing import NamedTuple


class Step(NamedTuple):
    name: str
    question: str
    command: str
    status: int = 0


STEPS = [
    Step("items", "Is this bank read rightly?", "items examples/bank.csv --format xlsx"),
    Step("space", "Which words occur together in this bank?", "space examples/bank.csv"),
    Step("pairs", "Which items are worded alike?", "pairs examples/bank.csv --space space"),
    Step(
        "enemies",
        "Which items must not meet, and do they on these forms?",
        "enemies examples/bank.csv --space space --verdicts examples/verdicts.csv"
        " --forms examples/forms.csv",
        status=3,
    ),
    Step(
        "leaks",
        "Which items have leaked, and with their keys?",
        "leaks examples/bank.csv --sources examples/collected --space space",
    ),
    Step("tune", "Under which settings does ISH follow ratings?", "tune examples/rated_pairs.csv"),
    Step("generate", "Which items do these models give?", "generate examples/models"),
    Step("audit", "How many of each model's items can be used together?", "audit generate"),
    Step("select", "Which of them should go on a form?", "select generate --count 10"),
    Step(
        "vectors",
        "Can a partner compare banks without reading ours?",
        "vectors examples/bank.csv --space space --key-file examples/demo.key",
    ),
    Step(
        "references",
        "What do the best answers say?",
        "references examples/responses.csv --prompts examples/prompts.csv --method mead",
    ),
    Step(
        "features",
        "How much does each answer share with them?",
        "features examples/responses.csv --prompts examples/prompts.csv",
    ),
    Step(
        "train",
        "How well can these prompts be scored by machine?",
        "train examples/responses.csv --prompts examples/prompts.csv",
    ),
    Step(
        "score",
        "What do new answers score, and which should a person read?",
        "score examples/new_responses.csv --prompts examples/prompts.csv --model train",
    ),
    Step("evaluate", "Do those scores agree with the humans'?", "evaluate score"),
]

MONTH = [
    Step("sync", "Can the bank be remembered?", "sync examples/bank.csv --workspace workspace"),
    Step(
        "decisions",
        "What has been decided so far?",
        "decisions workspace --verdicts examples/verdicts.csv --who Demo",
    ),
    Step(
        "next-sync",
        "What has changed a month later?",
        "sync examples/bank_next_month.csv --workspace workspace",
    ),
    Step("new-enemies", "Which enemies are new this month?", "enemies workspace"),
    Step(
        "new-leaks",
        "Which leaks are on record?",
        "leaks workspace --sources examples/collected --keep-sources",
    ),
    Step(
        "forms",
        "Which items must leave these forms, and what can take their places?",
        "forms workspace --forms examples/forms.csv",
        status=3,
    ),
    Step("history", "What has happened to this item?", "history workspace PHY-10"),
]
"""These steps share the folder `workspace`."""
