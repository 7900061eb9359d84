"""English articles."""

import re
import unicodedata

_ARTICLE = re.compile(r"\b([aA])/[aA]n(?=\s+[\"'“‘($£€]*([^\W_]\S*))")
_SILENT_H = re.compile(r"hour|hones|hono|heir")
_CONSONANT_SOUND = re.compile(
    r"eu|ewe|onc?e\b|ouija|uni(?![nm]|de|ll|ss)|unim[o]|unani|u[bfgklrstv][aeiou]|ukr"
)
_LETTERS_WITH_VOWEL_SOUND = "aefhilmnorsx"
_SAID_AS_WORD = re.compile(r"[A-Z]{1,2}[AEIOU][A-Z]{2,}|(?:RAM|ROM|LAN|SIM|MAP)\b")
_SPELLED_START = re.compile(r"[A-Za-z](?![a-z])|[a-z][A-Z]|mmHg|SpO")


def takes_an(word: str) -> bool:
    """Whether a word, number or abbreviation starts with a vowel sound."""
    if number := re.match(r"\d+(?:,\d{3})*", word):
        digits = number[0].replace(",", "")
        eleven_or_eighteen = digits[:2] in ("11", "18") and len(digits) % 3 == 2
        return digits[0] == "8" or eleven_or_eighteen
    plain = unicodedata.normalize("NFKD", word).lower()
    if _SPELLED_START.match(word) and word[:2].isascii() and not _SAID_AS_WORD.match(word):
        return plain[0] in _LETTERS_WITH_VOWEL_SOUND
    if _SILENT_H.match(plain):
        return True
    return plain[0] in "aeiou" and not _CONSONANT_SOUND.match(plain)


def choose_articles(text: str) -> str:
    """Settle each `a/an` by the word that follows. Before a blank or a colon it stays."""
    if "/an" not in text and "/An" not in text:
        return text
    return _ARTICLE.sub(lambda found: found[1] + "n" * takes_an(found[2]), text)
