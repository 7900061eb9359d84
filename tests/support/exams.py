"""A random exam, typed in a random mixture of layouts. Its words are model-written."""

import io
import textwrap
from dataclasses import dataclass

from reportlab.pdfgen.canvas import Canvas

from tests.support.formats import docx

THINGS = ["kiln", "hive", "loom", "anvil", "rudder", "lathe", "sluice", "bellows", "trowel", "mast"]
STUFFS = ["wax", "clay", "tin", "oak", "flax", "slate", "resin", "brass", "hemp", "lime", "tar"]
CHOICE_STEMS = [
    "Which material suits a {} best?",
    "A worker mends a {} with",
    "The frame of a {} is made of ______.",
    "What would you use for a {} that stands outdoors all through a long and very wet winter?",
    "A guild owns an old {}. It cracked in the frost last week.\nWhat should they buy?",
    "Consider a {}:\n1. It is heavy\n2. It is old\nWhich material fits both?",
]
OPEN_STEMS = ["What is a {} made of?", "Name the stuff of a {}.", "One seals a {} with ______."]
NOTES = [
    "Turn over",
    "Checked by the second setter.",
    "TODO ask about the wording",
    "Is this one too hard?",
    "Note: reuse next term",
    "(continued on the next sheet)",
]
NUMBERS = ["{}. ", "{}) ", "Q{}. ", "Question {}\n", "Question {}: ", "({}) ", "Q: ", ""]
LABELS = ["{A}. ", "{A}) ", "{a}) ", "({a}) ", "{a}.", "- {A}) ", "- ", "[{A}] "]
KEYS = ["Answer: {A}", "Ans: {a}", "KEY: {A}", "Correct answer: {A}) {text}", "Answer: {text}"]
MARKS = ["star", "tick", "none"]


@dataclass
class Exam:
    lines: list
    items: list
    """The stem, the options, the key and the answer of each."""


def random_exam(random):
    exam, number = Exam(random.choice([[], ["Crafts quiz", ""]]), []), 0
    if exam.lines and random.random() < 0.4:
        exam.lines += ["1. Answer all questions.", "2. No calculators are allowed.", ""]
    for part in range(1, random.randint(1, 3) + 1):
        if part > 1 or random.random() < 0.3:
            exam.lines += [random.choice([f"Part {part}", f"Section {'ABC'[part - 1]}"]), ""]
        number *= random.random() < 0.5
        kind = random.choice(["choice"] * 4 + ["open", "truth", "essay"]) if part > 1 else "choice"
        start = random.choice(NUMBERS[:6] if kind == "essay" else NUMBERS)
        label, key = random.choice(LABELS), random.choice(KEYS + MARKS)
        key = "Answer: {text}" if label == "- " and key in KEYS else key
        gap, explained = [""] * (not start or random.random() < 0.7), random.random() < 0.3
        for _ in range(random.randint(3, 6)):
            number += 1
            item, below = _question(random, kind, label, key)
            exam.items.append(item)
            exam.lines += (start.format(number) + item[0]).split("\n") + below
            if explained and (item[2] or item[3]):
                exam.lines.append(f"Explanation: It outlasts {random.choice(STUFFS)}.")
            # Below an essay's question, a second question is rightly read as a part of it.
            if kind != "essay" and random.random() < 0.04:
                exam.lines += ["", random.choice(NOTES), ""]
            exam.lines += gap
    return exam


def _question(random, kind, label, key):
    thing, (right, *wrong) = random.choice(THINGS), random.sample(STUFFS, random.randint(3, 5))
    if kind == "essay":
        return (f"Explain how a {thing} is built.", [], None, None), []
    if kind == "open":
        return (random.choice(OPEN_STEMS).format(thing), [], None, right), [f"Answer: {right}"]
    if kind == "truth":
        truth = random.choice(["True", "False"])
        return (f"Every {thing} holds {right}.", [], None, truth), [f"Answer: {truth}"]
    options = random.sample([right, *wrong], len(wrong) + 1)
    letter, lines = "ABCDE"[options.index(right)], []
    for each, text in zip("ABCDE", options, strict=False):
        mark = {"star": " *", "tick": " (correct)"}.get(key, "") * (each == letter)
        lines.append(label.format(A=each, a=each.lower()) + text + mark)
    lines += [key.format(A=letter, a=letter.lower(), text=right)] * (key in KEYS)
    stem = random.choice(CHOICE_STEMS).format(thing)
    return (stem, options, None if key == "none" else letter, None), lines


def as_pdf(lines, width=60):
    """With a running head and page numbers."""
    canvas = Canvas(content := io.BytesIO(), invariant=True)
    printed = [part for line in lines for part in textwrap.wrap(line, width) or [""]]
    for page, start in enumerate(range(0, len(printed), 45), 1):
        if len(printed) > 45:
            canvas.drawString(60, 800, "Guild examinations")
            canvas.drawString(280, 40, f"Page {page}")
        for place, line in enumerate(printed[start : start + 45]):
            canvas.drawString(60, 760 - 15 * place, line)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


WRITERS = {"txt": "\n".join, "docx": docx, "pdf": as_pdf}
