"""Texts and names that people type in several ways."""

import html
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

import regex

from ishspark.text.languages import ENGLISH, STOP_WORDS
from ishspark.text.numbers import plain_numbers, quantity, with_carets
from ishspark.text.tokens import fold
from ishspark.text.units import Size, in_base_units

_PLAIN_MARKS = dict(zip("‘’“”–—−‐", "''\"\"----", strict=True))
_SPACE_AT_SYMBOL = re.compile(r" (?:(?=\W)|(?<=\W ))")  # a literal start is found fastest
_STYLE_TAG = re.compile(
    r"</?(?:b|i|em|strong|span|font|mark|small|sub|(p|div|br))(?: [^<>]*=[^<>]*| ?/)?>", re.I
)
_RAISED_BY_TAG = re.compile(r"<sup>([^<>]*)</sup>", re.I)
_LETTERS = re.compile(r"(\d ?)?([^\W\d_]+)")
_TRAILING_ZEROS = re.compile(r"(?<=\d)(?:\.0+|(\.\d*?[1-9])0+)(?!\.?\d)")
_WHOLE_NUMBER = re.compile(r"[1-9][0-9]{0,29}")
_HAS_NUMBER = re.compile(r"[\d¼-¾⅐-⅞]")
_GENOTYPE = re.compile(r"(?:([a-z])\1)+", re.I)
_LAYOUT = regex.compile(r"(?:[^\p{L}\p{N}\p{Sm}%.\-]|[|~]|\.(?!\d)|(?<=\p{L})-(?=\s*\p{Ll}))+")
_ASCII_JOINTS = re.compile(r"\.(?!\d)|-(?<=[a-z]-)(?=[\t-\r ]*[a-z])")
_ASCII_LAYOUT = bytes(code for code in range(128) if not re.match(r"[^\W_]|[-+<=>%.]", chr(code)))


def plain(text: str, keep_case: bool = False) -> str:
    """One spelling for text that reads the same. Symbols stay: `Rh+` is not `Rh-`."""
    folded = unicodedata.normalize("NFKC", text) if keep_case else fold(text)
    if not folded.isascii():
        for mark, plain_mark in _PLAIN_MARKS.items():  # many times as fast as `translate`
            folded = folded.replace(mark, plain_mark)
    spelling = _SPACE_AT_SYMBOL.sub("", " ".join(folded.split()))
    return spelling.rstrip(".?:") or spelling


def exact(text: str, language: str = ENGLISH) -> str:
    """One spelling for texts that ask the same, which is stricter than `plain`.

    A sign, a superscript, an underline, an indent and the case of a symbol (`mW`, `CO`, `Aa`)
    count. Other case, spacing, bold type, a closing stop and the comma of `1,500` do not.
    """
    text = plain_numbers(with_carets(_with_indents_marked(without_markup(text))), language)
    return plain(_LETTERS.sub(_folded_unless_symbol, text), keep_case=True)


def answer_identity(text: str, language: str = ENGLISH) -> str:
    """Equal for keys or options that say the same: `1/2` and `50%`, or `1.5 km` and `1,500m`.

    Within a longer text, only trailing zeros are passed over.
    """
    if _WHOLE_NUMBER.fullmatch(text):  # a generated pool has millions
        return f"{text}  "
    if not _HAS_NUMBER.search(text):
        return exact(text, language)
    found = quantity(without_markup(text), language)
    if found and "mmHg" not in found.unit.replace(" ", ""):  # a blood pressure is no fraction
        factor, unit = _unit_identity(found.unit)
        return f"{found.value * factor}  {unit}"  # no other text has two spaces
    return _TRAILING_ZEROS.sub(r"\1", exact(text, language))


def letters_and_signs(text: str) -> str:
    """Without case, spaces or punctuation: `Rh+` is not `Rh-`. Saved leak ids rest on this."""
    if text.isascii():  # over twice as fast
        return _ASCII_JOINTS.sub("", text.lower()).encode().translate(None, _ASCII_LAYOUT).decode()
    return _LAYOUT.sub("", fold(text), concurrent=False)


def without_markup(text: str) -> str:
    """Without the HTML that only styles a text. An underline stays, and `<sup>` becomes `^`."""
    # An option that is only a tag, or a question about one, is left as it is.
    if "</" in text or "<br" in text.lower():
        bare = _RAISED_BY_TAG.sub(r"^\1", _STYLE_TAG.sub(lambda tag: " " * bool(tag[1]), text))
        text = bare if bare.strip() else text
    return html.unescape(text)


@lru_cache(maxsize=10_000)
def _unit_identity(unit: str) -> tuple[Size, str]:
    return in_base_units(exact(f"1 {unit}")[1:].strip())


def _with_indents_marked(text: str) -> str:
    """Depth counts, and not width, so that a tab is as good as four spaces."""
    if "\n " not in text and "\n\t" not in text:
        return text
    lines = [line.expandtabs(4) for line in text.splitlines() if line.strip()]
    widths = [len(line) - len(line.lstrip()) for line in lines]
    depth = {width: place for place, width in enumerate(sorted(set(widths)))}
    return " ".join("⇥" * depth[width] + line for width, line in zip(widths, lines, strict=True))


def _folded_unless_symbol(found: re.Match[str]) -> str:
    digit, word = found.groups("")
    if word.islower():
        return found[0]
    folded = word.casefold()
    is_short = len(word) <= 2 and (digit or (word.isupper() and folded not in STOP_WORDS))
    is_mixed = not word.isupper() and not word.istitle()
    return found[0] if is_short or is_mixed or _GENOTYPE.fullmatch(word) else digit + folded


def name_key(name: str) -> str:
    """The same for `Non domain` and `non_domain`."""
    return "_".join(name.casefold().split())


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """For each spelling of a name, its most frequent one."""
    usual: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        usual.setdefault(name_key(name), name)
    return {name: usual[name_key(name)] for name in counts}
