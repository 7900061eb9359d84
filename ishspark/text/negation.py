"""How a negation is read, in a statement and in a question. The lists are model-written."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from ishspark.text.languages import ENGLISH

# Saved scorers depend on these three.
_NEGATIONS = {
    ENGLISH: "not no never none neither nor without nothing",
    "de": "nicht kein keine keinen keiner nie niemals nichts weder ohne",
    "es": "no nunca jamás ni nada ningún ninguna sin",
    "fr": "pas jamais ni rien aucun aucune sans",
    "it": "non mai né niente nessun nessuna senza",
    "nl": "niet geen nooit noch niets zonder",
    "pt": "não nunca jamais nem nada nenhum nenhuma sem",
}
DENIALS = frozenset(["fails", "fail", "failed", "untrue", "myth", "unable", "refuses", "hardly"])
"""English words that deny without being negations."""
_AUXILIARY = "do|does|did|is|are|was|were|has|have|had|would|could|should|wo|ca"

_CONTRACTED = re.compile(rf"\b({_AUXILIARY})n['’\"]?t\b|\b(can)not\b")
_FRENCH_ELIDED = re.compile(r"\bn['’](?=\w)")
_BARE_AUXILIARY = re.compile(r"\b(is|are|was|were|will|would|can|could|has|have|had|does|do|did)\b")
_NEGATING = re.compile(r" not\b|n['’]t\b|\bno ")
_LAST_WORD_DENIES = re.compile(r"\b(?:not|isn'?t|wasn'?t)\W+$")
_ANY_CONTRACTION = rf"(?:{_AUXILIARY}|must|need)n['’]?t|cannot"

# A question that holds one of these asks for the odd option out. "No" and "without" mostly
# describe a case. Banks mix languages, so words that mean nothing else count in all of them.
_REVERSING = """
    not except never false incorrect incorrectly untrue least unlikely
    pas sauf jamais fausse fausses incorrecte excepto falsa incorrecta não exceto incorreta
    nicht außer ausser falsch eccetto tranne errata niet behalve onjuist
"""
_REVERSING_IN = {"es": "no nunca", "it": "non", "de": "kein keine keinen", "nl": "geen"}
_SET_PHRASES = (
    r"at least|least[ -](?:common|squares?)|not only|or not|true ?(?:or|/|-) ?false"
    r"|false[ -](?:positives?|negatives?)"
)
"""These hold such a word and negate nothing."""


def negations(language: str = ENGLISH) -> frozenset[str]:
    """The words that deny a statement, once its contractions are expanded."""
    return frozenset(_NEGATIONS.get(language, "").split())


def expand_contractions(folded: str, language: str = ENGLISH) -> str:
    """`isn't` and `isnt` as `is not`; in French, `n'est` as `ne est`."""
    if language == "fr":
        return _FRENCH_ELIDED.sub("ne ", folded)
    return _CONTRACTED.sub(r"\1\2 not", folded) if language == ENGLISH else folded


def with_negations(text: str, everywhere: bool) -> str:
    """English with `not` after its first auxiliary verb, or after each."""
    return _BARE_AUXILIARY.sub(r"\1 not", text, count=not everywhere)


def without_negations(text: str) -> str:
    """English without its `not`, `n't` and `no`."""
    return _NEGATING.sub(" ", text)


def is_negated(text: str, language: str = ENGLISH, *, question: bool = False) -> bool:
    """Whether a statement denies, or a `question` asks for what is NOT, EXCEPT, false or least."""
    return any(found[1] is None for found in _finder(language, question).finditer(text))


def are_negated(
    texts: pa.Array | pa.ChunkedArray, language: str = ENGLISH, *, question: bool = False
) -> NDArray[np.bool_]:
    """`is_negated` for many texts. Only those that hold such a word are read in Python."""
    pattern = rf"\b(?:{_words(language, question)})(?:\W|$)"
    suspects = pc.match_substring_regex(texts, pattern, ignore_case=True).fill_null(False)
    negated = np.array(suspects, bool)
    held = texts.filter(suspects).to_pylist()
    negated[negated] = [is_negated(text, language, question=question) for text in held]
    return negated


def ends_in_negation(lower: str) -> bool:
    """Whether English text denies the word that comes next, as `it was not` does."""
    return bool(_LAST_WORD_DENIES.search(lower))


def reversing_words(language: str = ENGLISH) -> list[str]:
    """Those by which a question asks for the odd option out."""
    return f"{_REVERSING} {_REVERSING_IN.get(language, '')}".split()


def _words(language: str, question: bool) -> str:
    listed = reversing_words(language)
    return "|".join([_ANY_CONTRACTION, *(listed if question else sorted(negations(language)))])


@cache
def _finder(language: str, question: bool) -> regex.Pattern[str]:
    return regex.compile(rf"(?i)\b(?:({_SET_PHRASES})|{_words(language, question)})\b")
