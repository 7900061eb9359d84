"""Rebuild `ishspark/leaks/fitted`, from the fitted half of the data alone.

python -m fitting.leaks
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from fitting.leaks.cases import Case
from fitting.leaks.copying import MANNERS
from fitting.leaks.examples import post_cases, reworded_cases, simulated_cases
from fitting.leaks.models import fit_choice, fit_odds, fit_trees, save_weights
from fitting.leaks.rows import rows_of, texts_of
from ishspark.leaks import judge, rules
from ishspark.leaks.copies.features import FEATURES
from ishspark.leaks.copies.rivals import RIVALRY
from ishspark.leaks.fitted import copy_odds, shipped, weighted_sum
from ishspark.matching.matcher import Matcher
from ishspark.text.versions import DEFAULT_ENCODER

COPY = (
    FEATURES | RIVALRY | {"bank_size": -1, "option_count": 0, "asks": 1, "printed": 0, "formal": 1}
)
REWORDING = """
    copy ahead near_held near_said letters meaning stem_held worst_new worst_lost symbols_changed
    pairs_shared in_sequence all_cover words key_held distractors_shared option_count formal printed
    tail_purity
""".split()  # noqa: SIM905
LIKENESS = ["letters", "near_held", "near_said", "meaning", "pairs_shared", "item_size"]
PASSAGE = """
    likeness ahead behind near_said item_size passage_size numbers_new
    is_voiced is_told teaches wordy printed is_task
""".split()  # noqa: SIM905

# By manner: the weight of a row that names the item that is given away there, and of any other.
# They put the default cut where other questions are refused, and loose rewordings are not.
COPIES = dict.fromkeys(MANNERS, (2, 7)) | {
    "shuffled": (2, 12), "options": (10, 1), "stem": (1, 1), "reworded stem": (2, 1),
    "reworded": (2, 1), "sibling": (0, 5), "halves": (0, 3), "passage": (0, 1), "note": (0, 5),
    "textbook": (0, 10), "notes": (0, 6), "topics": (0, 4),
}  # fmt: skip
REWORDINGS = dict.fromkeys([*MANNERS, "stem", "halves", "sibling"], (0.2, 0.5)) | {
    "mmlu_rephrased": (4.5, 1.5), "written": (0.8, 0.5), "rewording": (0.5, 0.3),
    "medical_questions": (3.0, 2), "look-alike": (0, 2), "drug_name_swaps": (1, 0.5),
    "textbook": (0, 1), "notes": (0, 0.5), "topics": (0, 0.1), "note": (0, 0.3),
}  # fmt: skip
PASSAGES = dict.fromkeys([*MANNERS, "stem", "reworded stem", "reworded", "sibling"], (0, 0.3)) | {
    "recall": (3.5, 0.4), "rewording": (0.3, 0.3), "retold": (2, 2.5), "lesson": (0.5, 0.3),
    "note": (0, 0.7), "chatter": (0, 1), "textbook": (0, 0.2), "notes": (0, 0.1),
}  # fmt: skip
VAGUER = 0.4
"""Added to the log odds of a recall, since others' recalls are vaguer than those fitted on."""
CHOICES = {"recall": 1, "retold": 1, "lesson": 0.7, "rewording": 0.3}
"""The weight of all the posts of a manner together."""
ENCODED = {"mmlu_rephrased": 1, "medical_questions": 2, "recall": 1, "retold": 1}
"""The encoder is fitted on so many cases that hold each manner."""


def weights_of(rows: pd.DataFrame, listed: Mapping[str, tuple[float, float]]) -> np.ndarray:
    """An item's weaker places in its own plant are neither examples nor counterexamples."""
    own, other = (rows.manner.map({m: w[n] for m, w in listed.items()}).fillna(0) for n in (0, 1))
    return np.where(rows.label, own, other * ~rows.own)


def thinned(weights: np.ndarray, is_plain: pd.Series) -> np.ndarray:
    """Most rows are plainly nothing. A tenth of those stands for them all."""
    return weights * np.where(
        is_plain, 10 * (np.random.default_rng(0).random(len(weights)) < 0.1), 1
    )


def is_held_out(rows: pd.DataFrame) -> np.ndarray:
    """From the trees, so that the judge of rewordings meets their odds as a scan will."""
    return (rows.fold % 5 == 0).to_numpy() | ~rows.manner.isin(COPIES).to_numpy()


def fit_copies(rows: pd.DataFrame) -> None:
    is_faint = (rows.fit_margin < -4) | ((rows.letters < 0.25) & (rows.options_found < 0.5))
    weights = thinned(weights_of(rows, COPIES), is_faint & ~rows.label)
    fit_trees(rows, weights * ~is_held_out(rows), COPY)


def fit_rewordings(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[is_held_out(rows)]
    rows = pd.DataFrame(judge.with_copy_odds(dict(rows), copy_odds(rows)))
    weights = weights_of(rows, REWORDINGS) * rows.is_bare.to_numpy()
    fit_odds("rewording", rows[REWORDING], rows.label.to_numpy(), weights)
    return rows.assign(odds=weighted_sum("rewording", rows), example=weights)


def fit_passages(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(passage=rows.groupby(["case", "passage"]).ngroup())
    chosen = rows[rows.manner.isin(CHOICES) & rows.groupby("passage").label.transform("any")]
    manners = chosen.groupby("passage").manner.first()
    shares = (manners.map(CHOICES) / manners.map(manners.value_counts())).to_numpy()
    group = pd.factorize(chosen.passage)[0]
    fit_choice("likeness", chosen[LIKENESS], group, chosen.own.to_numpy(), shares)
    columns = {name: rows[name].to_numpy() for name in rows}
    rows = pd.DataFrame(judge.with_likeness(columns, weighted_sum("likeness", rows)))
    # Where a copy's own item is in the bank, its alignment claims the words first.
    is_claimed = (rows.text == 0) & rows.groupby(["case", "place"]).own.transform("any")
    weights = weights_of(rows, PASSAGES) * ~(is_claimed | rules.is_printed(rows)).to_numpy()
    fit_odds(
        "passage",
        rows[PASSAGE],
        rows.label.to_numpy(),
        thinned(weights, (rows.behind > 2) & ~rows.label),
    )
    fitted = shipped("weights")["passage"]
    save_weights("passage", fitted | {"is_told": fitted["is_told"] + VAGUER})
    return rows.assign(odds=weighted_sum("passage", rows), example=weights)


def fit_encoder(cases: list[Case], aligned: pd.DataFrame, listed: pd.DataFrame) -> None:
    reader, found = judge.SecondReader(Matcher.load(encoder=DEFAULT_ENCODER)), []
    for manner, count in ENCODED.items():
        rows = listed if manner in PASSAGES else aligned
        for case in rows.case[rows.manner == manner].unique()[:count]:
            own = rows[(rows.case == case) & (rows.fold % 3 < (1 if manner == "recall" else 3))]
            items = pa.Table.from_pandas(own[["question", "options", "key", "answer"]])
            at, features = reader.describe(
                items, {n: own[n].to_numpy() for n in own}, texts_of(cases[case])
            )
            found.append(
                pd.DataFrame(features).assign(
                    label=own.label.to_numpy()[at], example=own.example.to_numpy()[at]
                )
            )
    rows = pd.concat(found)
    fit_odds(
        "encoder",
        rows.drop(columns=["label", "example"]),
        rows.label.to_numpy(),
        rows.example.to_numpy(),
    )


def joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(
        [rows.assign(case=n) for n, rows in enumerate(tables) if len(rows)], ignore_index=True
    )


def main() -> None:
    cases = [*reworded_cases(), *post_cases(), *simulated_cases()]
    aligned, listed = map(joined, zip(*map(rows_of, cases), strict=True))
    fit_copies(aligned)
    fit_encoder(cases, fit_rewordings(aligned), fit_passages(listed))


if __name__ == "__main__":
    with threadpool_limits(1):  # sums in another order would give other trees
        main()
