"""The pages of `pairs` and `space`."""

from ishspark.report.charts import histogram
from ishspark.report.marking import Item
from ishspark.report.pairs import PAIRS_SHOWN, inputs_digest, with_items
from ishspark.report.rendering import render_cards, render_page
from ishspark.report.result import Result
from ishspark.report.wording import LONGEST_TEXT
from ishspark.text.spellings import plain


def pairs(result: Result) -> str:
    order = result.counts["order"]
    (top,) = with_items(result, result.top("pairs", order, PAIRS_SHOWN))
    for pair in top.rows:
        pair["kind"] = _likeness(pair["a"], pair["b"])
    return render_page(
        "similarity/pairs",
        result,
        cards=render_cards("pair", top, measure=order[0].lstrip("-")),
        measure=order[0].lstrip("-"),
        charts=[histogram(result, "pairs", name, name.upper()) for name in ("csi", "ish")],
        judging={"sort": "pairs", "inputs": inputs_digest(result)},
    )


def space(result: Result) -> str:
    return render_page("similarity/space", result)


def _likeness(a: Item, b: Item) -> str | None:
    if not (a.stem and b.stem):
        return None
    stems = a.row["stem"], b.row["stem"]
    in_other_words = a.stem.stems != b.stem.stems and max(map(len, stems)) <= LONGEST_TEXT
    if in_other_words or (stems[0] != stems[1] and plain(stems[0]) != plain(stems[1])):
        return "different_stems"
    first, second = (sorted(filter(None, item.row["options"] or [])) for item in (a, b))
    is_same = first == second or sorted(map(plain, first)) == sorted(map(plain, second))
    return "same_stem_and_options" if is_same else "same_stem"
