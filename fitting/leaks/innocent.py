"""Text on a bank's subject that gives no item away: notes, headings, tables and flash cards."""

import random
import re

from fitting.leaks.cases import records
from fitting.splits import is_fitted
from ishspark.formats.keys import positions_of
from ishspark.text.languages import STOP_WORDS

_ASKING = re.compile(
    r"(?i)^(?:which|what|all)(?: one)?(?: of)?(?: the)?(?: following| these)?\b ?"
    r"|,? ?(?:\bexcept|\bnot|which of the following)\b|[ ?:.-]+$"
)
_DEFINITION = re.compile(r"(?:The |An? )?((?:\S+ ){1,4}?)(is|are) (.{25,200})\.")
_BULLETS = ["- ", "* ", "• ", "  - ", ""]


def textbook(fitted: bool) -> list[str]:
    """Half of the sections of OpenStax's Concepts of Biology."""
    sections = records("real/leaks/innocent_biology")
    return [f"{s['title']}\n\n{s['text']}" for s in sections if is_fitted(s["id"]) == fitted]


def as_notes(section: str, rng: random.Random) -> str:
    """As a student shortens it: a bullet for each clause, no articles, and some flash cards."""
    lines, bullet = [], rng.choice(_BULLETS)
    for paragraph in filter(str.strip, section.split("\n")):
        sentences = re.split(r"(?<=[.?;])\s+", paragraph.strip())
        if len(paragraph) < 60:
            lines += ["", rng.choice(["# ", "## ", ""]) + paragraph.strip()]
            continue
        for sentence in sentences:
            if (term := _DEFINITION.fullmatch(sentence)) and rng.random() < 0.3:
                lines.append(
                    rng.choice(["What {1} {0}? {2}", "{0}\t{2}"]).format(
                        term[1].strip(), *term.groups()[1:]
                    )
                )
                continue
            short = re.sub(r"(?i)\b(?:the|an?|that|which|also|very) ", "", sentence.rstrip(".;"))
            short = re.sub(" (?:is|are) (?:called )?", rng.choice([": ", " = ", " - ", " "]), short)
            lines += [
                bullet + clause
                for clause in re.split(r", (?:and |but )|, (?=\S+ \S+ \S+ \S+)", short)
            ]
        lines.append("")
    return "\n".join(lines)


def about(items: list[dict], rng: random.Random) -> str:
    """Notes on the very topics of some items: their names, their facts, and tables of values."""
    blocks = []
    for item in items:
        stem, bullet = item["stem"], rng.choice(_BULLETS)
        if values := re.findall(r"(?m)^[^\n\d]{2,30}\d[^\n]{0,20}$", stem)[:12]:
            redrawn = (re.sub(r"\d(?!\d)", lambda _: str(rng.randrange(10)), v) for v in values)
            style = rng.choice(["| {} |", "{}", bullet + "{}"])
            blocks.append("\n".join(map(style.format, redrawn)))
        if len(stem) > 130 or not (topic := _topic(stem, rng)):
            continue
        lines = [rng.choice(["# {}", "## {}", "{}", "{}:", "**{}**"]).format(topic)]
        fact = _ASKING.sub("", stem)
        if (
            len(stem) - len(fact) > 12
            and (keys := positions_of(item["key"]))
            and rng.random() < 0.5
        ):
            fact = f"{item['options'][keys[0]].rstrip('.')} {fact[:1].lower()}{fact[1:]}"
            lines += [rng.choice([bullet + fact, f"\n{fact}."])]
        other = rng.choice(items)["options"]
        lines += [bullet + option for option in other[: rng.randrange(3)] if len(option) < 50]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _topic(stem: str, rng: random.Random) -> str:
    """The longest run of the stem's own words, as a heading has it."""
    runs: list[list[str]] = [[]]
    for word in re.findall(r"[\w'-]+", _ASKING.sub("", stem)):
        if word.lower() in STOP_WORDS and not (word in ("of", "in") and runs[-1]):
            runs.append([])
        else:
            runs[-1].append(word)
    topic = " ".join(max(runs, key=lambda run: len("".join(run)))[-4:])
    return rng.choice([topic.title(), topic.capitalize()]) if len(topic) > 10 else ""
