"""Recalls, retellings, explanations and innocent text. Nothing was fitted to these.

python -m benchmarks.leak_posts [--encoder] [SET...]
"""

import argparse
import random
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.leak_baselines import Nearest
from benchmarks.leak_scanning import Bank, bank_with, documents_of
from fitting.leaks import innocent
from fitting.leaks.cases import Case, Post, german, is_same, linked, records
from ishspark.leaks import provenance
from ishspark.leaks.sources.pieces import Document

PRECISION = 0.85
Layout = tuple[list[tuple[str, Document]], Callable[[dict], int]]
"""Documents, and the post that a row of their scan is about."""


def written_recalls(name: str) -> Case:
    items, posts = {item["id"]: item for item in records("banks/*")}, records("written/*recalls")
    about = (items.get(post.get("same_topic_as") or post["item_id"]) for post in posts)
    own = [
        Post(p["text"], name, [items[id] for id in [p["item_id"]] if id])
        for p in records(f"written/{name}")
    ]
    return Case(bank_with(filter(None, about)), posts=own)


CASES = {
    "coding": lambda: linked("coding"),
    "hamstudy": lambda: linked("hamstudy"),
    "hambook": lambda: linked("hambook"),
    "german": lambda: linked("german", german(fitted=False)),
    "recalls": lambda: written_recalls("recalls"),
    "hard_recalls": lambda: written_recalls("hard_recalls"),
}
UNMARKED = ("hambook", "german")
"""These also give items away where their authors marked none, so they have no precision."""


def as_rows(posts: list[Post]) -> Layout:
    documents = [("posts", Document(post.text, row=n + 1)) for n, post in enumerate(posts)]
    return documents, lambda row: row["row"] - 1


def as_files(posts: list[Post]) -> Layout:
    return [(str(n), Document(p.text)) for n, p in enumerate(posts)], lambda row: int(row["source"])


def as_text(posts: list[Post]) -> Layout:
    ends = np.cumsum([len(post.text) + 2 for post in posts])
    document = Document("\n\n".join(post.text for post in posts))
    return [("text", document)], lambda row: int(ends.searchsorted((row["start"] + row["end"]) / 2))


def as_chat(posts: list[Post]) -> Layout:
    """Three authors, a minute apart. Each post is sent as two messages."""
    rng, lines, owners = random.Random(0), [], []
    for minute, number in enumerate(rng.sample(range(len(posts)), len(posts))):
        words, author = posts[number].text.split(), rng.choice("ABC")
        for part in (words[: len(words) // 2], words[len(words) // 2 :]):
            lines.append(f"3/2/26, {minute // 60}:{minute % 60:02} - {author}: {' '.join(part)}")
            owners.append(number)
    return documents_of({"chat.txt": "\n".join(lines).encode()}), lambda row: owners[
        row["line"] - 1
    ]


def is_linked(item: dict, post: Post) -> bool:
    return any(is_same(item, each) for each in post.items)


def measure(bank: Bank, posts: list[Post], layout: Layout, encoder: bool, is_marked: bool) -> str:
    leaks, listed, leads = {}, set(), 0
    for row in bank.scan(layout[0], encoder, leads=True):
        number, leads = layout[1](row), leads + row["is_lead"]
        is_right = is_linked(bank.items[row["id"]], posts[number])
        listed |= {number} if is_right else set()
        if not row["is_lead"]:
            place = number, row["start"]
            leaks[place] = leaks.get(place) or is_right
    count, right = sum(bool(post.items) for post in posts), {n for n, s in leaks if leaks[n, s]}
    precision = f" at precision {np.mean([*leaks.values()] or 1):.1%}" * is_marked
    with_leads = f"with {leads} leads {len(listed) / count:.1%}"
    return f"in leaks {len(right) / count:.1%}{precision}; {with_leads}"


def measure_peer(case: Case, is_marked: bool) -> str:
    """At the lowest cut that keeps the precision on these very posts, which flatters it."""
    found, cosines = Nearest(case.bank)([post.text for post in case.posts], 3)
    hits = np.array(
        [[is_linked(i, post) for i in f] for post, f in zip(case.posts, found, strict=True)]
    )
    right, count = hits[np.argsort(-cosines), 0].cumsum(), sum(bool(p.items) for p in case.posts)
    kept = right[right / np.arange(1, len(right) + 1) >= PRECISION].max(initial=0)
    sure = f"{kept / count:.1%} at precision {PRECISION:.0%}; " * is_marked
    return f"{sure}in its first three {hits.any(axis=1).sum() / count:.1%}"


def show_posts(name: str, encoder: bool) -> None:
    case, is_marked = CASES[name](), name not in UNMARKED
    bank, posts = Bank(case.bank, case.language), case.posts
    print(f"{name}: {sum(bool(post.items) for post in posts)} of {len(posts)} posts")
    layouts = [as_rows, as_files, as_text, *[as_chat] * ("recalls" in name)]
    for layout in layouts:
        print(f"  {layout.__name__}:", measure(bank, posts, layout(posts), False, is_marked))
        if layout is as_rows:
            account = provenance.Account(**bank.accounts["posts"])
            print("    {looks_like}: {why}".format(**account.judgement(len(case.bank))))
    if encoder:
        print("  with the encoder:", measure(bank, posts, as_rows(posts), True, is_marked))
    print("  TF-IDF:", measure_peer(case, is_marked), flush=True)


def innocent_banks() -> Iterator[tuple[str, list[dict]]]:
    yield "medical", records("banks/medqa") + records("banks/medmcqa")
    yield "school science", records("banks/arc") + records("banks/openbookqa")
    yield "biology", [item for item in records("banks/mmlu") if "biology" in item["id"]]


def show_innocent(encoder: bool) -> None:
    """Each section is a file. Prints every leak, to be read."""
    sections, rng = innocent.textbook(fitted=False), random.Random(1000)
    texts = {"textbook": sections, "notes": [innocent.as_notes(each, rng) for each in sections]}
    for subject, items in innocent_banks():
        bank = Bank(items)
        for name, files in texts.items():
            documents, size = (
                as_files([Post(text, name) for text in files])[0],
                sum(map(len, files)) / 1e6,
            )
            for used in {False, encoder}:
                rows = bank.scan(documents, used, leads=True)
                leaks = [row for row in rows if not row["is_lead"]]
                retired, leads = len({row["id"] for row in leaks}), len(rows) - len(leaks)
                print(
                    f"{name} ({size:.2f} MB), {subject} ({len(items):,}){', encoder' * used}: "
                    f"{retired / size:.1f} retired and {leads / size:.0f} leads for each MB"
                )
                for row in leaks:
                    stem = bank.items[row["id"]]["stem"]
                    print(f"  {row['score']:.2f} {row['excerpt']!r:.200} | {stem:.200}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sets", nargs="*", default=[*CASES, "innocent"])
    parser.add_argument("--encoder", action="store_true")
    given = parser.parse_args()
    for name in given.sets:
        if name == "innocent":
            show_innocent(given.encoder)
        else:
            show_posts(name, given.encoder)
