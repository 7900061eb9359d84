"""The one way from text to terms. Its defaults give the papers' tokens; features vary them."""

import re
import string
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import regex
import Stemmer
from numpy.typing import NDArray

from ishspark.text import english, languages
from ishspark.text.glossary import Glossary, Phrases
from ishspark.text.languages import ENGLISH, STOP_WORDS
from ishspark.text.located import Located, spelling
from ishspark.text.negation import expand_contractions
from ishspark.text.numbers import Numbers, split_at_numbers, with_carets, with_decimal_points
from ishspark.text.tokens import TOKEN, Texts, Tokens, fold

# A hyphen inside a word is no sign.
_SIGNED = regex.compile(TOKEN.pattern + r"|[+=<>/*%]|(?<![\w-])-(?![a-z-])|(?<=[a-z])-(?![\w-])")
_DIGIT_OR_NOT_ASCII = re.compile(r"[^\x00-/:-\x7f]")
_HYPHEN_IN_NAME = r"-(?<=[^\W\d].)(?=\d)"
_JOINT = re.compile(rf"['’](?<=\w.)(?=\w)|{_HYPHEN_IN_NAME}")
_HANZI_OR_KANA = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_HANZI_OR_KANA_RUN = regex.compile(r"\p{Han}|[\p{Katakana}ー]+|\p{Hiragana}+")
_ELIDED = {
    "ca": re.compile(r"\b[dlmnst]['’](?=\w)"),
    "fr": re.compile(r"\b(?:[cdjlmst]|\w*qu)['’](?=\w)|-t(?=-)"),
    "it": re.compile(r"\b(?:[cdlmstv]|un|[adns]\w?ll|quest|quell|qual|cos|com)['’](?=\w)"),
}
_LETTERS: dict[str, Mapping[int, int | str | None]] = {
    # Vowel marks and the stretching stroke are optional, and alef and ya are typed several ways.
    "ar": str.maketrans(
        "أإآٱى٫٠١٢٣٤٥٦٧٨٩", "ااااي.0123456789", "".join(map(chr, [0x640, *range(0x64B, 0x653)]))
    ),
    "fr": str.maketrans({"œ": "oe"}),
    "ru": str.maketrans("ё", "е"),
}
_TURKISH_CAPITALS = str.maketrans("Iİ", "ıi")


@dataclass(frozen=True)
class Analyzer:
    """A word is a folded token. A term is the stem of a word that is no stop word."""

    joined: bool = False
    """Read `B-12` as `b12`, and in English `O'Neill` as `oneill` and each hanzi as a word."""
    signs: bool = False
    """Keep signs as words: `-3` is not `3`, nor `Rh+` `Rh-`."""
    snowball: bool = False
    """Stem English by Snowball's rules, which came after the papers' Porter stemmer."""
    language: str = ENGLISH
    glossary: Glossary | None = None
    """Each of its terms is read as the first of its row."""
    numbers: Numbers = "tokens"
    """Unless `tokens`, a number is one word with its sign, apart from its unit and exponent."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "language", languages.language_code(self.language))

    @property
    def stop_words(self) -> frozenset[str]:
        return STOP_WORDS if self.language == ENGLISH else _stop_words(self.language)

    def words(self, text: str) -> list[str]:
        if not self.glossary:
            return self._split(text)
        tokens = self.glossed(Tokens.from_lists([self._split_keeping_capitals(text)]))[0]
        return [tokens.words[code] for code in tokens.codes]

    def tokens(self, texts: Texts) -> Tokens:
        """The `words` of many texts."""
        marks = "'-" * self.joined + "+=<>/*%-" * self.signs + "I" * (self.language == "tr")
        marks += "," * (self.language not in languages.DECIMAL_POINT)
        marks += "'-" * (self.language in _ELIDED)
        marks += string.digits * (self.numbers != "tokens")
        if not self.glossary:
            return Tokens.from_texts(texts, self._split, marks)
        marks += "".join(word[0] for word in self._phrases.capitals)
        return self.glossed(Tokens.from_texts(texts, self._split_keeping_capitals, marks))[0]

    def stems(self, words: Iterable[str]) -> list[str]:
        """One for each word. Porter's rules leave nothing of the word `s`."""
        if self.language in languages.UNSTEMMED:
            return list(words)
        is_porter = self.language == ENGLISH and not self.snowball
        stemmer = Stemmer.Stemmer("porter" if is_porter else languages.NAMES[self.language], 0)
        stems = stemmer.stemWords(words)
        return list(map(_unaccented, stems)) if self.language in languages.ROMANCE else stems

    def word_terms(self, words: list[str]) -> list[str | None]:
        """Each word's term, or None for a stop word."""
        stop_words, stems = self.stop_words, self.stems(words)
        return [None if w in stop_words else stem for w, stem in zip(words, stems, strict=True)]

    def terms(self, tokens: Tokens) -> Tokens:
        """Drop the stop words and stem the rest."""
        return tokens.respell(self.word_terms(tokens.words))

    def glossed(self, tokens: Tokens) -> tuple[Tokens, NDArray[np.int64], NDArray[np.int64]]:
        """Tokens, folded or as typed, with the glossary applied.

        Also gives, for each new token, the first and last of the old that it stands for.
        """
        if self.glossary:
            return self._phrases.replace(tokens)
        return tokens, np.arange(len(tokens.codes)), np.arange(len(tokens.codes))

    def rewrite(self, text: str) -> str:
        """The text with the glossary applied, for an encoder."""
        if not self.glossary:
            return text
        found = Located.from_texts([text])
        for start, stop, row in reversed(self._phrases.find(found.typed)):
            usual = self._phrases.usual_terms[row]
            text = text[: found.starts[start]] + usual + text[found.ends[stop - 1] :]
        return text

    def _split(self, text: str) -> list[str]:
        if self.language == ENGLISH and text.isascii() and text.isalpha():  # most runs are
            return [text.lower()]
        if self.numbers == "tokens" or not _DIGIT_OR_NOT_ASCII.search(text):
            return self._split_words(text)
        words: list[str] = []
        for run in text.split():  # as in `tokens`, no number spans a space
            run = with_carets(run)
            run = re.sub(_HYPHEN_IN_NAME, "", run) if self.joined else run
            for before, number in split_at_numbers(run, self.language, self.numbers == "values"):
                words += [*self._split_words(before), number]
        return list(filter(None, words))

    def _split_words(self, text: str) -> list[str]:
        if self.language != ENGLISH:
            text = _in_language(text, self.language)
            text = re.sub(_HYPHEN_IN_NAME, "", text) if self.joined else text
        elif self.joined:
            text = fold(_HANZI_OR_KANA.sub(r" \g<0> ", _JOINT.sub("", text)))
        else:
            text = fold(text)
        return (_SIGNED if self.signs else TOKEN).findall(text)

    def _split_keeping_capitals(self, text: str) -> list[str]:
        parts = enumerate(self._phrases.around_capitals.split(text))
        return [word for nth, part in parts for word in ([part] if nth % 2 else self._split(part))]

    @cached_property
    def _phrases(self) -> Phrases:
        assert self.glossary is not None
        counts = english.word_counts() if self.language == ENGLISH else {}
        usual = (word for word, n in counts.items() if n > (1 if len(word) > 2 else 100))
        ordinary = self.stop_words.union(usual)
        plain = replace(self, glossary=None)
        return Phrases(self.glossary, plain._split, plain._matching_stems, ordinary)

    def _matching_stems(self, words: list[str]) -> list[str]:
        """The same for a word however it was split out: by `words`, or by `Located`."""
        if self.language != ENGLISH:
            words = ["".join(self._split(word)) or word for word in words]
        spelled = [spelling(word) or word for word in words]
        return [stem or word for stem, word in zip(self.stems(spelled), spelled, strict=True)]


def _in_language(text: str, language: str) -> str:
    """Folded, and with one spelling for what a language types in several ways."""
    text = fold(text.translate(_TURKISH_CAPITALS) if language == "tr" else text)
    if language in _LETTERS:
        text = text.translate(_LETTERS[language])
    if language == "fr":
        text = expand_contractions(text, language)
    if language in _ELIDED:
        text = _ELIDED[language].sub(" ", text)
    if language not in languages.DECIMAL_POINT:
        text = with_decimal_points(text)
    return text if text.isascii() else _HANZI_OR_KANA_RUN.sub(r" \g<0> ", text)


def _unaccented(word: str) -> str:
    return (
        word
        if word.isascii()
        else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    )


@cache
def _stop_words(language: str) -> frozenset[str]:
    words = Analyzer(language=language).words(languages.function_words()[language])
    return frozenset(words).union(map(_unaccented, words) if language in languages.ROMANCE else ())


def likelier_language(texts: Iterable[str], chosen: str) -> str | None:
    """The language whose function words these texts hold far more of than the chosen one's."""
    words = Analyzer(language=languages.OTHER).words(" ".join(texts))

    def count(language: str) -> int:
        # Lone Latin letters are variables and option labels as often as they are words.
        stop_words = Analyzer(language=language).stop_words
        held = [word for word in words if word in stop_words and (word[1:] or not word.isascii())]
        return len(held) if len(set(held)) > 2 else 0

    own = count(chosen)
    if chosen == languages.OTHER or own > len(words) / 5:
        return None
    best = max(languages.NAMES, key=count)
    return best if count(best) > max(2 * own, len(words) / 12, 10) else None


PAPER = Analyzer()
