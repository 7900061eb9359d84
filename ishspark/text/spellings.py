"""Texts and names that people type in several ways."""

import re
import unicodedata
from collections.abc import Mapping

from ishspark.text.tokens import fold

_PLAIN_MARKS = dict(zip("‘’“”–—−‐", "''\"\"----", strict=True))
_SPACE_AT_SYMBOL = re.compile(r" (?:(?=\W)|(?<=\W ))")  # a literal start is found fastest


def plain(text: str, keep_case: bool = False) -> str:
    """One spelling for text that reads the same. Symbols stay: `Rh+` is not `Rh-`."""
    folded = unicodedata.normalize("NFKC", text) if keep_case else fold(text)
    if not folded.isascii():
        for mark, plain_mark in _PLAIN_MARKS.items():  # many times as fast as `translate`
            folded = folded.replace(mark, plain_mark)
    spelling = _SPACE_AT_SYMBOL.sub("", " ".join(folded.split()))
    return spelling.rstrip(".?:") or spelling


def name_key(name: str) -> str:
    """The same for `Non domain` and `non_domain`."""
    return "_".join(name.casefold().split())


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """For each spelling of a name, its most frequent one."""
    usual: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        usual.setdefault(name_key(name), name)
    return {name: usual[name_key(name)] for name in counts}
