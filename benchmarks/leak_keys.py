"""Keys planted in each of the ways that sources show them, and the same plants without a key.

python -m benchmarks.leak_keys
"""

import io
import random
from collections.abc import Callable

import docx

from benchmarks.leak_scanning import Bank, bank_with, documents_of
from fitting.leaks.cases import half_of, is_same, records
from fitting.leaks.copying import MARKED, STATED
from ishspark.formats.keys import positions_of

EACH = 60
SITE_TEXT = [
    "Show Answer", "Reveal Solution  Discussion  12", "Was this question helpful?", "Advertisement",
    "View answer and explanation\nReport a mistake | Share", "Hide answer\n3 comments",
    "Sign up to save your progress and get a new practice test every week, free of charge.",
]  # fmt: skip
Plant = Callable[[dict, int, bool, random.Random], str]
"""Given an item, its number in the file, and whether to show its key."""


def listed(item: dict, rng: random.Random, shuffle: bool = True) -> tuple[list[str], int]:
    """The options with their labels, and which is right."""
    order = list(range(len(item["options"])))
    order = rng.sample(order, len(order)) if shuffle else order
    style = rng.choice(["{}. {}", "{}) {}", "({}) {}"])
    lines = [style.format("ABCDEFGHIJ"[at], item["options"][n]) for at, n in enumerate(order)]
    return lines, order.index(positions_of(item["key"])[0])


def stated(item, number, shows, rng, between=(), shuffle=True) -> str:
    lines, key = listed(item, rng, shuffle)
    answer = rng.choice(STATED).format(rng.choice([chr(65 + key), chr(65 + key), lines[key]]))
    return "\n".join([f"{number}. {item['stem']}", *lines, *between, *[answer] * shows])


def marked(item, number, shows, rng) -> str:
    lines, key = listed(item, rng)
    label, _, text = lines[key].partition(" ")
    lines[key] = f"{label} {rng.choice(MARKED).format(text) if shows else text}"
    return "\n".join([f"{number}. {item['stem']}", *lines])


def in_heading(item, number, shows, rng) -> str:
    lines, key = listed(item, rng)
    name, letter = f"T{number % 10}C{number:02}", chr(65 + key)
    plain, keyed = rng.choice(
        [
            (f"{name}\n", f"{name} ({letter})\n"),
            (f"{name} [97.3(a)(11)]\n", f"{name} ({letter}) [97.3(a)(11)]\n"),
            (f"{name} ", f"{name} ({letter}) "),
            (f"Question {number}\n", f"Question {number} - Answer: {letter}\n"),
        ]
    )
    return (keyed if shows else plain) + "\n".join([item["stem"], *lines, "~~"])


def short(item, number, shows, rng) -> str:
    lead = rng.choice([" ", "\n", " - ", "\nAnswer: ", "\nAns. ", "\nShow answer\n"])
    return f"{number}. {item['stem']}" + (lead + item["answer_text"]) * shows


TEXT_PLANTS: dict[str, Plant] = {
    "stated": stated,
    "marked": marked,
    'after an option that ends in "correct"': lambda *given: stated(*given, shuffle=False),
    "in the heading": in_heading,
    "after site text": lambda *given: stated(*given, between=[given[3].choice(SITE_TEXT)]),
    "short answer": short,
}


def word_file(items: list[dict], shows: bool, rng: random.Random) -> bytes:
    """Bold with or without the label, in one run or many, and in some the stem too."""
    document, file = docx.Document(), io.BytesIO()
    for number, item in enumerate(items, 1):
        document.add_paragraph().add_run(f"{number}. {item['stem']}").bold = rng.random() < 0.3
        lines, key = listed(item, rng)
        style, paragraph = rng.choice(["whole", "text", "words", "one line"]), None
        for place, line in enumerate(lines):
            paragraph = paragraph if paragraph and style == "one line" else document.add_paragraph()
            label, _, text = line.partition(" ")
            is_bold = shows and place == key
            paragraph.add_run(f"{label} ").bold = is_bold and style != "text"
            for run in text.split() if style == "words" else [text]:
                paragraph.add_run(run).bold = is_bold
                paragraph.add_run(" ")
    document.save(file)
    return file.getvalue()


def main() -> None:
    rng = random.Random(1000)
    pool = [i for name in ("arc", "med*", "mmlu", "radio*") for i in records(f"banks/{name}")]
    pool = [item for item in pool if half_of(item["id"]) == "test" and len(item["key"] or "") == 1]
    groups = {name: rng.sample(pool, EACH) for name in [*TEXT_PLANTS, "bold in Word"]}
    ending = {item["stem"]: item for item in pool if item["options"][-1].endswith("correct")}
    groups['after an option that ends in "correct"'] = rng.sample(list(ending.values()), EACH)
    asked = [i for i in pool if i["stem"].endswith("?") and "following" not in i["stem"]]
    answers = ((item, item["options"][positions_of(item["key"])[0]]) for item in asked)
    groups["short answer"] = [
        item | {"options": [], "key": None, "answer_text": answer}
        for item, answer in rng.sample([each for each in answers if len(each[1]) < 30], EACH)
    ]
    bank = Bank(bank_with(item for items in groups.values() for item in items))
    totals = {True: 0, False: 0}
    for name, items in groups.items():
        counts = []
        for shows in totals:
            if plant := TEXT_PLANTS.get(name):
                plants = (plant(item, number, shows, rng) for number, item in enumerate(items, 1))
                files = {"dump.txt": "\n\n".join(plants).encode()}
            else:
                files = {"dump.docx": word_file(items, shows, rng)}
            exposed = [
                bank.items[r["id"]] for r in bank.scan(documents_of(files)) if r["key_exposed"]
            ]
            counts.append(sum(any(is_same(item, each) for each in exposed) for item in items))
            totals[shows] += counts[-1]
        print(f"{name}: exposed {counts[0]} of {EACH}; without a key, {counts[1]}", flush=True)
    shares = (count / (EACH * len(groups)) for count in totals.values())
    print("all: exposed {:.1%}; without a key, {:.1%}".format(*shares))


if __name__ == "__main__":
    main()
