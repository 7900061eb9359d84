"""Seeded ways to copy an item into a source, as dump sites and candidates do."""

import random
import re
import string
import textwrap
from dataclasses import dataclass
from functools import cache

from ishspark.formats.keys import positions_of
from ishspark.leaks.bank.lexicon import tag_weights
from ishspark.leaks.bank.synonyms import SYNONYMS
from ishspark.text.english import word_counts

MANNERS = ["shuffled", "typos", "words dropped", "stem and key"]

LABELS = ["{A}. ", "{A}) ", "({a}) ", "{a}) ", "{a}. ", "{n}) ", "- ", ""]
OCR = {"l": "1", "i": "l", "o": "0", "e": "c", "m": "rn", "s": "5", "h": "b", "O": "0", "I": "l"}
STATED = ["Answer: {}", "Ans. {}", "Correct answer: {}", "The answer is {}.", "Key: {}"]
MARKED = ["*{}", "{} *", "{} (correct)", "{} ✓", "**{}**"]
SMALL_WORDS = ["the", "of", "a", "in", "is", "that", "to", "as", "by", "what", "which", "can", "be"]
SWAPS = {word: group for group in SYNONYMS for word in group}


@dataclass(frozen=True)
class Copy:
    text: str
    shows_key: bool = False


def copy(item: dict, manner: str, rng: random.Random) -> Copy:
    stem, options = item["stem"], item["options"]
    keys = [options[place] for place in positions_of(item["key"])]
    if manner == "stem":
        return Copy(stem)
    if manner == "stem and key":
        lead = rng.choice([" ", "\n", " - ", " Answer: ", "\nAns: ", " -> "])
        return Copy(stem + lead + ", ".join(keys), bool(keys))
    if manner == "reworded stem":
        return Copy(reword(stem, rng))
    options = rng.sample(options, len(options))
    right = [place for place, option in enumerate(options) if option in keys]
    if manner == "options":
        stem = rng.choice(["", "I forget the question, but the choices were:", "Options"])
    elif manner == "words dropped":
        stem, options = drop_words(stem, rng), [drop_words(option, rng) for option in options]
    elif manner == "reworded":
        stem, options = reword(stem, rng), [reword(o, rng) for o in options]
    text, shows_key = lay_out(stem, options, right, rng)
    if manner == "typos":
        text = mistype(text, rng)
    if rng.random() < 0.7:
        width = rng.randint(40, 100)
        lines = (textwrap.fill(line, width, break_long_words=False) for line in text.split("\n"))
        text = "\n".join(lines)
    return Copy(text, shows_key)


def lay_out(
    stem: str, options: list[str], right: list[int], rng: random.Random
) -> tuple[str, bool]:
    """Half of the copies give the key away, and one in ten gives a wrong answer."""
    style, between = rng.choice(LABELS), rng.choice(["\n", "\n", " "])
    labels = [
        style.format(A=letter.upper(), a=letter, n=number)
        for number, letter in enumerate(string.ascii_lowercase[: len(options)], 1)
    ]
    lines = [label + option for label, option in zip(labels, options, strict=True)]
    wrong = [place for place in range(len(options)) if place not in right]
    chance = rng.random()
    shown = right if chance < 0.5 else [rng.choice(wrong)] if chance < 0.6 and wrong else []
    if shown and rng.random() < 0.35:
        mark = rng.choice(MARKED)
        for place in shown:
            lines[place] = labels[place] + mark.format(options[place])
    elif shown:
        by_label = "{" in style and rng.random() < 0.6
        names = [labels[place].strip("(). ") if by_label else options[place] for place in shown]
        lines.append(rng.choice(STATED).format(", ".join(names)))
    return between.join([stem, *lines]), bool(right) and shown == right


def drop_words(text: str, rng: random.Random) -> str:
    """Each word goes with chance 1/3, but one is always left."""
    words = text.split()
    return " ".join([word for word in words if rng.random() >= 1 / 3] or words[:1])


def mistype(text: str, rng: random.Random) -> str:
    """An error at 5% of all characters, spaces and labels among them."""
    letters = list(text)
    for place in rng.sample(range(len(text)), round(0.05 * len(text))):
        letter, other = letters[place], rng.choice(string.ascii_lowercase)
        fault = rng.choice(["ocr", "ocr", "wrong", "lost", "extra", "swap"])
        if fault == "swap" and place:
            letters[place - 1], letters[place] = letter, letters[place - 1]
        else:
            faults = {"ocr": OCR.get(letter, other), "lost": "", "extra": letter + other}
            letters[place] = faults.get(fault, other)
    return "".join(letters)


def reword(text: str, rng: random.Random) -> str:
    """A stand-in for rewording, for training only: names and numbers stay, everyday words go."""
    english, everyday = _everyday_words()
    strength = rng.uniform(0.4, 1.3)
    sentences = []
    for sentence in re.split(r"(?<=[.?!])\s+", text):
        words: list[str] = []
        for place, word in enumerate(sentence.rstrip(".?!:").split()):
            plain, chance = word.lower().strip(",;"), rng.random() / strength
            if not plain.isalpha() or (place and word[0].isupper()):
                words += [word] if chance > 0.03 else []
            elif len(plain) < 4 or plain in ("which", "following", "what", "these", "that"):
                words += [word] if chance > 0.45 else rng.sample(SMALL_WORDS, rng.randint(0, 1))
            elif group := SWAPS.get(plain) or SWAPS.get(plain[:-1]) or SWAPS.get(plain[:-2]):
                swap = rng.choice(group) if chance > 0.2 else rng.choice(english)
                words.append(word if chance > 0.6 else swap)
            else:
                odds = (0.25 if plain in everyday else 0.1) + 0.7 * (
                    1 - tag_weights().get(plain, 1)
                )
                words.append(word if chance > odds else rng.choice(english))
            if rng.random() < 0.17 * strength:
                words.append(rng.choice(SMALL_WORDS if rng.random() < 0.6 else english))
        if len(words) > 5 and rng.random() < 0.5:
            cut = rng.randint(2, len(words) - 2)
            words = [*words[cut:], words[0].lower(), *words[1:cut]]
        changed = " ".join(words or [sentence])
        sentences.append(changed[:1].upper() + changed[1:])
    return ". ".join(sentences) + rng.choice("???:.")


@cache
def _everyday_words() -> tuple[list[str], set[str]]:
    counts = word_counts()
    words = sorted(counts, key=lambda word: -counts[word])[100:8000]
    return words, set(words)
