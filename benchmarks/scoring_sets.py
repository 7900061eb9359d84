"""The real sets of responses, each split into those to train on and those held out."""

from fitting import responses

FEWEST_HELD_OUT = 50


def split(rows, count):
    """A seeded `count` of each prompt's responses, or that share of them, and the rest."""
    rows = rows.sample(frac=1, random_state=0).reset_index(drop=True)
    prompts = rows.groupby("prompt_id")
    limit = count if count > 1 else count * prompts.label.transform("size")
    return rows[prompts.cumcount() < limit], rows[prompts.cumcount() >= limit]


def short_facts(count):
    """The prompts that have enough responses."""
    rows = responses.short_facts()
    return split(
        rows[rows.groupby("prompt_id").label.transform("size") >= count + FEWEST_HELD_OUT], count
    )


def right_or_wrong(count):
    """The short facts, with the few half marks as wrong."""
    return [rows.assign(label=(rows.label == "2").astype(int)) for rows in short_facts(count)]


def saf_verdicts(*held_out):
    parts = map(responses.saf, ("training", *held_out))
    return [rows.assign(label=rows.verdict).drop(columns="verdict") for rows in parts]


HELD_OUT = {
    "ASAP-SAS": lambda: split(responses.asap(), 0.75),
    "SAF": lambda: saf_verdicts("unseen_answers"),
    "DigiKlausur": lambda: split(responses.digiklausur(), 0.75),
    "Short facts, 100": lambda: short_facts(100),
    "Right or wrong, 65": lambda: right_or_wrong(65),
}
