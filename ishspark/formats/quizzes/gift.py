"""GIFT, Moodle's format for typed questions."""

import re
from collections.abc import Iterator

from ishspark.errors import InputError
from ishspark.formats.markup import BLANK
from ishspark.formats.quizzes.entries import Entry, Quiz, check_option_count, credited, number
from ishspark.formats.quizzes.moodle import formatted, topic_of

# An escaped character hides as a lone surrogate, which no decoded text holds.
_ESCAPABLE = "\\:#={}~n"
_HIDE = {char: chr(0xD800 + index) for index, char in enumerate(_ESCAPABLE)}
_SHOW = {ord(hidden): "\n" if char == "n" else char for char, hidden in _HIDE.items()}
_ESCAPE = re.compile(r"\\([\\:#={}~n])")
_FORMAT = re.compile(r"\s*\[(html|moodle|plain|markdown)\]")
_WEIGHT = re.compile(r"\s*%(-?\d+(?:[.,]\d*)?)%")
_ID = re.compile(r"\[id:((?:\\\]|[^\]])+)\]")
_SIGN = re.compile(
    r"^\$CATEGORY:|^::.{0,300}?::|\{\s*+(?:[=~#]|(?:T|F|TRUE|FALSE)\s*+[#}])|\{\s*+\}\s*?$", re.M
)
_TRUTH = {"T": True, "TRUE": True, "F": False, "FALSE": False}


def is_gift(text: str) -> bool:
    """Whether most paragraphs have GIFT's signs. Code in a typed exam gives them to a few."""
    blocks = [block for _, block, _ in _blocks(text)]
    return 3 * sum(bool(_SIGN.search(block)) for block in blocks) > len(blocks)


def read_gift(text: str, quiz: Quiz) -> None:
    topic = ""
    for row, block, comments in _blocks(text):
        if block.startswith("$CATEGORY:"):
            topic = topic_of(block.removeprefix("$CATEGORY:").translate(_SHOW))
            continue
        with quiz.entry("GIFT", row) as entry:
            entry.topic = topic
            if found := _ID.search(comments):
                entry.id = found[1].replace(r"\]", "]").strip()
            _read_question(block, entry)


def _blocks(text: str) -> Iterator[tuple[int, str, str]]:
    """Each question's first line number, text and comments. Empty lines part questions."""
    lines: list[str] = []
    comments: list[str] = []
    first = 0
    all_lines = [line.strip() for line in re.split(r"\r\n?|\n", text)]
    for row, line in enumerate([*all_lines, ""], 1):
        if line.startswith("//"):
            comments.append(line)
            continue
        line = _ESCAPE.sub(lambda escape: _HIDE[escape[1]], line)
        # People leave out the empty line where the next question plainly starts.
        closed = lines and (lines[0].startswith("$CATEGORY:") or line.startswith("$CATEGORY:"))
        if lines and (not line or closed or (line.startswith("::") and "}" in lines[-1])):
            yield first, "\n".join(lines), " ".join(comments)
            lines, comments = [], []
        if line:
            first = first if lines else row
            lines.append(line)
        else:
            comments = []


def _read_question(block: str, entry: Entry) -> None:
    if block.startswith("::") and "::" in block[2:]:
        title, _, block = block[2:].partition("::")
        entry.title = title.translate(_SHOW).strip()
    before, opened, rest = block.partition("{")
    answers, closed, after = rest.partition("}")
    if opened != "{" * bool(closed) or "}" in before:
        raise InputError(
            r"has a brace without its partner; write \{ and \} for braces in text, "
            "and leave no empty line inside a question"
        )
    if "{" in after and _SIGN.search(after):
        raise InputError("has two sets of answers; leave an empty line between questions")
    found = _FORMAT.match(before)
    format = found[1] if found else "moodle"
    stem = before + BLANK + after if after.strip() else before
    entry.stem = _shown(stem, format, entry)
    entry.kind = "" if opened else "description"
    _read_answers(answers.partition("####")[0].strip(), format, entry)


def _read_answers(answers: str, format: str, entry: Entry) -> None:
    truth = answers.partition("#")[0].strip().upper()
    if truth in _TRUTH:
        entry.set_truth(_TRUTH[truth])
        return
    numerical = answers.startswith("#")
    is_choice = "~" in answers and not numerical
    if is_choice:
        check_option_count(answers.count("~") + answers.count("="))
    marked = [each for each in re.split(r"(?=[=~])", answers.removeprefix("#")) if each.strip()]
    scores, texts = [], []
    for each in marked:
        text = (each[1:] if each[0] in "=~" else each).partition("#")[0]
        weight = _WEIGHT.match(text)
        right = each[0] == "=" or not (is_choice or each[0] == "~")
        scores.append(number(weight[1]) if weight else 100.0 * right)
        texts.append(_shown(text[weight.end() :] if weight else text, format, entry))
    if is_choice:
        if len(texts) < 2:
            raise InputError("has fewer than two options")
        entry.set_choices(texts, scores, single="=" in answers, in_percent=True)
    elif "->" in answers and "=" in answers and not numerical:
        entry.set_pairs([(a.strip(), b.strip()) for a, _, b in (t.partition("->") for t in texts)])
    else:
        entry.answers = [texts[index] for index in credited(scores, single=True)]
        if numerical:
            entry.set_numbers(list(map(_with_tolerance, entry.answers)))
        else:
            entry.set_patterns(entry.answers, scores)


def _with_tolerance(answer: str) -> tuple[str, str]:
    """From `3.14:0.01`, or from a range such as `1..5`."""
    if ".." not in answer:
        return answer.partition(":")[::2]
    low, high = map(number, answer.split("..", 1))
    return f"{(low + high) / 2:.12g}", f"{(high - low) / 2:.12g}"


def _shown(text: str, format: str, entry: Entry) -> str:
    if found := _FORMAT.match(text):
        format, text = found[1], text[found.end() :]
    return entry.words(formatted(text.translate(_SHOW), format, entry.set_passage_apart))
