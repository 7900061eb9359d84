"""Properties: what is written reads back the same, and damage gives items or our own error."""

import contextlib
import io
import json
import random
import re
import zipfile
from html import escape
from itertools import chain, starmap

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from lxml import etree
from lxml.builder import E

from ishspark.errors import InputError
from ishspark.formats.csv_export import write_csv
from ishspark.formats.exports import EXPORT_FORMATS, export_items
from ishspark.formats.items import ITEM_SCHEMA
from ishspark.formats.keys import key_of, positions_of
from tests.support import formats as files
from tests.support.formats import Bank, read

TRICKY = [*" \t\n\r\xa0'\"=+-@,;|<>&\\{}~#:[]/*%", "\r\n", "]]>", "&amp;", "<p>", "</p>", "<r>"]
TRICKY += [
    "</r>",
    "_x000D_.",
    "e\u0301",
    "007",
    "NA",
    "TRUE",
    "1/2",
    "A) ",
    "😀",
    "\u2028",
]
letters = st.characters(exclude_categories=["Cc", "Cs", "Cn"])
any_text = st.lists(st.sampled_from(TRICKY) | letters, max_size=8).map("".join)
WORDS = [*"abÉß中=~#{}:<>&\\\"',;%", "007", "NA"]


def typed_bank(seed):
    """Items of a line a text, which every format can hold."""
    chance = random.Random(seed)

    def text():
        words = ("".join(chance.choices(WORDS, k=chance.randint(1, 5))) for _ in range(3))
        return " ".join(["x", *words][: chance.randint(2, 4)])

    def item(number, count):
        key = key_of(chance.sample(range(count), chance.randint(1, count - 1)))
        return plain_item(text(), *(text() for _ in range(count))) | {
            "id": f"q{number}",
            "key": key,
        }

    return [item(number, chance.choice([2, 3, 5])) for number in range(seed**2 + 1)]


@st.composite
def banks(draw, text):
    filled = text.filter(str.strip)
    label = st.none() | filled.map(str.strip)
    items = []
    for number in range(draw(st.integers(1, 3))):
        count = draw(st.sampled_from([0, 2, 3, 5]))
        keys = draw(st.sets(st.integers(0, count - 1), min_size=1)) if count else []
        items.append(
            {
                "id": f"{draw(filled).strip()}{number}",
                "passage": draw(st.none() | filled),
                "stem": draw(filled),
                "options": [draw(text) for _ in range(count)],
                "key": key_of(list(keys)),
                "media": draw(st.sampled_from([[], ["my 100%.png", "sha256:0123"]])),
                "topic": draw(label),
                "model": draw(label),
            }
        )
    return items


def plain_item(stem, *options):
    fields = {"id": "q", "stem": stem, "options": list(options), "key": "A", "media": []}
    return dict.fromkeys(ITEM_SCHEMA.names) | fields


@pytest.mark.parametrize("format", ["csv", "xlsx", "qti", "moodle"])
@settings(max_examples=15, phases=[Phase.explicit, Phase.generate])
@given(items=banks(any_text))
@example(items=[plain_item("<r>&</r>", "_x0041_", "'=x")])
@example(items=[plain_item("<p>Kept</p>", "a|b")])
@example(items=[plain_item("Last line\n_____", "", " ")])
def test_our_exports_read_back_unchanged(tmp_path, format, items):
    table = pa.Table.from_pylist(items, ITEM_SCHEMA)
    path = tmp_path / EXPORT_FORMATS.get(format, "items.csv")
    if format == "csv":
        write_csv(table, str(path))
    else:
        export_items(table, format, str(tmp_path))
    assert Bank(path).items == items


@pytest.mark.parametrize("format", ["xlsx", "qti", "moodle"])
@pytest.mark.parametrize("answer", [None, "2*3 | six"])
def test_open_answers_and_titles_read_back(tmp_path, format, answer):
    columns = {"id": ["q"], "stem": ["2 × 3 is\n_____"], "title": ["Six"], "answer_text": [answer]}
    export_items(pa.table(columns), format, str(tmp_path))
    [item] = Bank(tmp_path / EXPORT_FORMATS[format]).items
    assert {name: [item.get(name)] for name in columns} == columns


def grid(items):
    rows = [[i["stem"], *i["options"], *[""] * (5 - len(i["options"])), i["key"]] for i in items]
    return [["Item text", *(f"Choice {n}" for n in range(1, 6)), "Key"], *rows]


def marked(item):
    keys = positions_of(item["key"])
    return [(option, place in keys) for place, option in enumerate(item["options"])]


def gift(items):
    def quoted(text):
        return re.sub(r"[\\:#={}~]", r"\\\g<0>", text)

    def question(item):
        answers = " ".join(f"~%{50 * right}%{quoted(text)}" for text, right in marked(item))
        return f"[plain]{quoted(item['stem'])} {{{answers}}}"

    return "\n\n".join(map(question, items))


def aiken(items):
    def question(item):
        options = [f"{'ABCDE'[n]}. {option}" for n, option in enumerate(item["options"])]
        return "\n".join([item["stem"], *options, f"ANSWER: {item['key']}"])

    return "\n\n".join(map(question, items))


def qti1(items):
    def item(number, item):
        rules = "".join(files.rule(files.equal(f"o{n}")) for n in positions_of(item["key"]))
        return files.qti1_item(number, escape(item["stem"]), item["options"], rules, "Multiple")

    return files.qti1(*(item(*each) for each in enumerate(items)))


def qti3(items):
    def item(number, item):
        body = files.choice(*map(escape, item["options"]), prompt=escape(item["stem"]))
        keys = files.correct(*(f"o{n}" for n in positions_of(item["key"])))
        return re.sub(
            r"(</?)([a-z]+[A-Z]\w*|prompt|value)",
            lambda tag: tag[1] + "qti-" + re.sub("([A-Z])", r"-\1", tag[2]).lower(),
            files.qti2(body, keys, f"q{number}"),
        )

    return files.zipped({f"{n}.xml": item(n, each) for n, each in enumerate(items)})


def parquet(items):
    content = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(items, ITEM_SCHEMA), content)
    return content.getvalue()


def exam(items, option):
    for number, item in enumerate(items, 1):
        yield f"{number}. {item['stem']}"
        yield from (
            option(f"{'abcde'[n]}) {t}", right) for n, (t, right) in enumerate(marked(item))
        )


def blackboard(items):
    def row(item):
        cells = ((text, "correct" if right else "incorrect") for text, right in marked(item))
        return ["MA", item["stem"], *chain(*cells)]

    return files.delimited(map(row, items), delimiter="\t")


def d2l(items):
    def rows(item):
        options = (["Option", int(right), text] for text, right in marked(item))
        return [["NewQuestion", "MS"], ["QuestionText", item["stem"]], *options]

    return files.delimited(chain(*map(rows, items)))


def backup(items):
    def answer(text, right):
        fields = E.answertext(text), E.answerformat("2"), E.fraction(str(right / 2))
        return E.answer(*fields)

    def question(item):
        answers = E.plugin(E.answers(*starmap(answer, marked(item))), E.single("0"))
        text = E.questiontext(item["stem"]), E.questiontextformat("2")
        return E.question(*text, E.qtype("multichoice"), answers)

    bank = E.question_categories(E.question_category(E.questions(*map(question, items))))
    return files.zipped({"moodle_backup.xml": "<a/>", "questions.xml": etree.tostring(bank)})


def lettered(item):
    return dict(zip("ABCDE", item["options"], strict=False))


SHAPES = {
    "flags": lambda i: {"q": i["stem"], "answers": [{"text": t, "ok": r} for t, r in marked(i)]},
    "object": lambda i: {"Frage": i["stem"], "Optionen": lettered(i), "Lösung": i["key"]},
    "nested": lambda i: {
        "question": {
            "stem": i["stem"],
            "choices": [{"label": label, "text": text} for label, text in lettered(i).items()],
        },
        "answerKey": i["key"],
    },
    "parallel": lambda i: {
        "question": i["stem"],
        "choices": {"label": list(lettered(i)), "text": i["options"]},
        "label": i["key"],
    },
    "letters inside": lambda i: {
        "题目": i["stem"],
        "选项": [f"{label}. {text}" for label, text in lettered(i).items()],
        "答案": i["key"].replace(",", ""),
    },
    "one cell": lambda i: {
        "pregunta": i["stem"],
        "opciones": "|".join(i["options"]),
        "key": i["key"],
    },
    "passage": lambda i: {"story": "Once.", "questions": [SHAPES["flags"](i)]},
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("seed", "as_lines"), [(0, False), (1, True), (4, False), (5, True)])
def test_records_of_every_shape_read_back_unchanged(tmp_path, shape, seed, as_lines):
    items = typed_bank(seed)
    records, fields = list(map(SHAPES[shape], items)), ("stem", "options", "key")
    text = "\n".join(map(json.dumps, records)) if as_lines else json.dumps({"bank": records})
    bank = read(tmp_path, "b.jsonl" if as_lines else "b.json", text)
    assert bank[fields] == [tuple(item[field] for field in fields) for item in items]


WRITERS = {
    "b.gift": gift,
    "b.txt": aiken,
    "qti1.xml": qti1,
    "qti3.zip": qti3,
    "b.json": json.dumps,
    "b.jsonl": lambda items: "\n".join(map(json.dumps, items)),
    "b.parquet": parquet,
    "b.csv": lambda items: files.delimited(grid(items), delimiter=";"),
    "b.tsv": lambda items: files.delimited(grid(items), delimiter="\t"),
    "b.xlsx": lambda items: files.xlsx({"S": grid(items)}),
    "b.xls": lambda items: files.xls({"S": grid(items)}),
    "b.ods": lambda items: files.ods({"S": grid(items)}),
    "b.docx": lambda items: files.docx(exam(items, lambda text, right: (text, right))),
    "exam.txt": lambda items: "\n".join(exam(items, lambda text, right: "*" * right + text)),
    "blackboard.txt": blackboard,
    "d2l.csv": d2l,
    "b.mbz": backup,
    "b.yaml": lambda items: yaml.safe_dump({"quiz": list(map(SHAPES["flags"], items))}),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("seed", [0, 2, 6])
def test_other_writers_files_read_back_unchanged(tmp_path, name, seed):
    items = typed_bank(seed)
    fields = ("stem", "options", "key")
    bank = read(tmp_path, name, WRITERS[name](items))
    assert bank[fields] == [tuple(item[field] for field in fields) for item in items]


def damaged(content, chance):
    """A zip file is mostly damaged inside, where its checksums do not notice."""
    if content.startswith(b"PK") and chance.random() < 0.8:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = chance.choice(sorted(members))
        return files.zipped(members | {name: damaged(members[name], chance)})
    for _ in range(chance.randint(1, 3)):
        tags = [tag.span() for tag in re.finditer(rb'<(\w+)[^<>]*>.*?</\1>| \w+="[^"]*"', content)]
        start = chance.randrange(len(content) + 1)
        end = start + chance.choice([0, 1, 1, 8, len(content)])
        if tags and chance.random() < 0.5:
            start, end = chance.choice(tags)
        patches = [b"", content[start:end] * 2, chance.randbytes(1), chance.choice(TRICKY).encode()]
        content = content[:start] + chance.choice(patches) + content[end:]
    return content


@pytest.mark.parametrize("name", [*WRITERS, "qti", "moodle"])
def test_damage_gives_items_or_our_own_error(tmp_path, name):
    items = [plain_item(f"Is {n} < 3, or é?", "yes", "no") | {"id": f"q{n}"} for n in range(3)]
    if name in WRITERS:
        content = WRITERS[name](items)
    else:
        export_items(pa.Table.from_pylist(items, ITEM_SCHEMA), name, str(tmp_path))
        content = (tmp_path / EXPORT_FORMATS[name]).read_bytes()
    content = content.encode() if isinstance(content, str) else content
    chance = random.Random(7)
    for _ in range(12):
        with contextlib.suppress(InputError):
            for item in read(tmp_path, name, damaged(content, chance)).items:
                assert item["stem"].strip()
                assert all(place < len(item["options"]) for place in positions_of(item["key"]))
