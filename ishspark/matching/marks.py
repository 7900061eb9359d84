"""What tells copies of an item, and rival keys: hashes of its parts, and a few flags."""

import re
from functools import lru_cache, partial
from string import ascii_uppercase
from zlib import crc32

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from ishspark.matching.hashes import Hashes, hash_texts, mixed, sums
from ishspark.matching.parts import ALL_OPTIONS, NO_OPTION, Parts, changed, holds, reads
from ishspark.text.languages import ENGLISH
from ishspark.text.negation import are_negated
from ishspark.text.numbers import plain_numbers
from ishspark.text.spellings import answer_identity, exact

DISTRACTORS_MARKED = 9
MARKS = np.dtype(
    [
        ("question", np.uint64),  # passage, stem and media, whatever their case and indents
        ("options", np.uint64),  # in any order; 0 if there are none
        ("key", np.uint64),  # by text, with what "all of the above" stands for; 0 if there is none
        ("template", np.uint64),  # passage and stem, whatever their numbers
        ("gist", np.uint64),  # the same for copies, negations and one sum with other numbers
        ("exact", np.uint32),  # their indents, underlines and symbols with capitals; 0 if none
        ("wording", np.uint32),  # the terms of the stem, in order
        ("symbols", np.uint32),  # their numbers and signs, in order
        ("media", np.uint32),  # 0 if there are none
        ("right", np.uint32),  # one key; 0 if there is none
        ("wrong", np.uint32, DISTRACTORS_MARKED),
        ("names", np.float32),  # the share of an English stem's words that are names
        ("formula", np.bool_),  # the key is one, so its symbols and their order count
        ("numeric", np.bool_),  # the key is a number, perhaps with a unit
        ("several", np.bool_),  # options are right, as under "all of the above"
        ("negated", np.bool_),  # the question asks for what is NOT, EXCEPT, false or least
        ("generic", np.bool_),  # the stem asks nothing by itself, like "Result?"
        ("english", np.bool_),  # otherwise no term has a trained vector
        ("selects", np.bool_),  # the question points at its options
    ],
    align=True,
)
Marks = NDArray[np.void]

_SELECTING = r"(?i)\b(following|these|below|listed|suivante?s|ces|siguientes|folgenden)\b"
_CAPITALS = re.compile(r"(?:\d ?|\b)[a-zµμ]*+[A-ZΩ][A-Za-z]*+")
_GENOTYPES = "|".join(letter + letter.lower() for letter in ascii_uppercase)
_MAY_HOLD_SYMBOL = rf"\n[ \t]|\d ?\p{{Lu}}|\pL\p{{Lu}}|\b(?:[B-HJ-Z]|{_GENOTYPES})\b"
_QUANTITY = r"^\W*(\\[a-z]+\W*|Rs\W*)?\d[\d\W]*\pL*[\W\d]*\pL{0,3}\W*$"
_GROUPED_DIGITS = r"\d[,.]\d{3}|\d,\d"
_OTHER_FORM = r"^\W*\d.{0,24}$|\d[,.]\d*0\b|\d,\d{3}"
"""A number that `answer_identity` may spell otherwise."""


def mark_items(parts: Parts, language: str) -> Marks:
    """All but `wording`, `gist` and `generic`, which need their terms."""
    marks = np.zeros(len(parts), MARKS)
    whole = parts.whole
    plain = changed(whole, holds(whole, _GROUPED_DIGITS), partial(plain_numbers, language=language))
    hashes = hash_texts(plain)
    files = np.append(0, pc.list_value_length(parts.media).fill_null(0).to_numpy().cumsum())
    marks["media"] = media = sums(hash_texts(parts.media.flatten(), keep_case=True).text, files)
    marks["question"] = hashes.text + media
    marks["template"], marks["symbols"] = hashes.template, hashes.symbols
    cased = holds(whole, _MAY_HOLD_SYMBOL)
    symbols = [_symbols(text, language) for text in whole.filter(cased).to_pylist()]
    marks["exact"][cased] = np.fromiter(map(crc32, map(str.encode, symbols)), np.uint32)
    if (marked := holds(parts.details, "<u>")).any():
        from ishspark.formats.writers.details import underlines

        found = map(underlines, parts.details.filter(marked).to_pylist())
        marks["exact"][marked] += np.fromiter(map(crc32, map(str.encode, found)), np.uint32)
    marks["english"] = language == ENGLISH
    names = pc.count_substring_regex(parts.stem, r"[a-z,] [A-Z][a-z]").to_numpy()
    marks["names"] = names / (pc.count_substring(parts.stem, " ").to_numpy() + 3) * marks["english"]
    marks["negated"] = are_negated(parts.question, language, question=True)
    marks["selects"] = holds(parts.question, _SELECTING)
    _mark_options(marks, parts, language)
    return marks


def _symbols(text: str, language: str) -> str:
    """What the `exact` spelling of a text has beyond the plain one."""
    if ("\n " in text or "\n\t" in text) and "⇥" in (spelled := exact(text, language)):
        return spelled
    return "".join(map(_symbol, _CAPITALS.findall(text)))


@lru_cache(100_000)
def _symbol(word: str) -> str:
    spelled = exact(word).lstrip("0123456789 ")
    return "" if spelled.islower() else spelled


def _mark_options(marks: Marks, parts: Parts, language: str) -> None:
    owner, options = parts.owner, parts.options
    hashes = _option_hashes(parts, language)
    offsets = owner.searchsorted(np.arange(len(marks) + 1))
    marks["options"] = sums(hashes, offsets) * parts.has_options
    marks["key"] = sums(hashes * parts.is_right, offsets)
    marks["several"] = np.bincount(owner, parts.is_right, len(marks)) > 1

    order = (owner.astype(np.uint64) << np.uint64(32) | hashes >> np.uint64(32)).argsort()
    short = hashes.astype(np.uint32) | 1
    keys, wrong = order[parts.is_key[order]], order[~parts.is_right[order]]
    marks["right"][owner[keys]] = short[keys]
    place = np.arange(len(wrong)) - owner[wrong].searchsorted(owner[wrong])
    marked = place < DISTRACTORS_MARKED
    marks["wrong"][owner[wrong[marked]], place[marked]] = short[wrong[marked]]

    keyed = options.take(keys)
    is_formula = holds(keyed, r"[=<>^*+√~∼⊃∨≡•·&|]") & ~holds(keyed, "[A-Za-z]{4}")
    marks["formula"][owner[keys[is_formula]]] = True
    marks["numeric"][owner[keys[holds(keyed, _QUANTITY)]]] = True


def _option_hashes(parts: Parts, language: str) -> Hashes:
    """By value. Case counts only in an item where it alone tells two options apart."""
    options, owner = parts.options, parts.owner
    stock = options.filter(parts.is_stock)
    for name, pattern in {"all of the above": ALL_OPTIONS, "none of the above": NO_OPTION}.items():
        stock = pc.if_else(reads(stock, pattern), name, stock)
    options = pc.replace_with_mask(options, parts.is_stock, stock) if len(stock) else options
    by_value = partial(answer_identity, language=language)
    options = changed(options, holds(options, _OTHER_FORM), by_value)
    folded, cased = (hash_texts(options, keep_case).text for keep_case in (False, True))
    in_item = folded + mixed(owner.astype(np.uint64))
    order = in_item.argsort()
    told_by_case = (np.diff(in_item[order]) == 0) & (np.diff(cased[order]) != 0)
    return np.where(np.isin(owner, owner[order[1:][told_by_case]]), cased, folded)
