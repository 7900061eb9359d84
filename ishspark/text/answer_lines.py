"""Text that gives a key: a line such as `Answer: B`, or a list such as `1. B  2. D  3. A`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from ishspark.text.labels import LETTER

ANSWER_WORDS = (
    r"(?:(?:the )?(?:correct|right|best|suggested|final|model|your) +)?"
    r"(?:answer(?:\(s\)|s)?(?: key)?|ans|key)|"
    r"(?:the )?correct(?: option| choice| response)?s?|sol(?:utions?)?|respuestas?(?: correctas?)?|"
    r"correcta|soluci[oó]n(?:es)?|(?:bonnes? )?r[ée]ponses?(?: correctes?)?|corrig[ée]|"
    r"(?:(?:richtige|korrekte) )?antwort(?:en)?|l[öo]e?sung(?:en)?|richtig|"
    r"respostas?(?: corretas?| certa)?|gabarito|(?:juiste )?antwoord|"
    r"đáp án(?: đúng)?|(?:(?:правильный|верный) )?ответы?|(?:kunci )?jawaban|"
    r"risposta(?: corretta| esatta)?|(?:poprawna |prawidłowa )?odpowiedź|(?:doğru )?cevap|"
    r"正解|정답|(?:正确|正確|参考|參考|标准)?答案[是为]?|"
    r"(?:الإجابة|الاجابة|الجواب)(?: الصحيحة?)?"
)
_LINE = re.compile(
    rf"[\W_]{{0,6}}?(?:(?:show|view|reveal|click for) +)?(?:{ANSWER_WORDS})"
    r"(?:\s*(?:is\b *:?|[:：=】\])]|[-–—.](?![a-z]{2}))(?:[:：>]|-(?: |$))?\s*(.*)|"
    r" +(\(?[A-H]\).+|[(\[]?[A-H][)\]]?|(?-i:(?<=^ANSWER )|(?<=^Ans ))(?!key).+)\.?|[\s*=\[\]]*)",
    re.I,
)
_JOINT = (
    r"[\s*:：=>.–—】]|-(?!\d)|"
    r"\b(?:(?:answer){e<=1}s?|option|choice|[il1][s5]|was|are|should be)\b"
)
_HINT = re.compile(r"(?=[acksweACKSWE:：】])(?i:(ans|cor|key|sol)|(wer|ect)|[:：】])")
"""One slip leaves half of a word whole, so the slow search is only tried near such a half."""
_STATEMENT = (
    r"(?:\b(?=ans|cor|key|sol|(?s:.){2,5}?(?:wer|ect|:))"
    r"(?:(?:answer|correct){e<=1}s?|ans\w?|key|solution|(?:key){e<=1}(?=:))\b"
    rf"|\b(?=[^:：】\n]{{2,24}}[:：】])(?:{ANSWER_WORDS})(?= ?[:：】]))(?:{_JOINT})*"
)
_NAME = rf"[(\[]?\b((?!I [a-z]){LETTER}|\d\d?(?! (?!and)[A-Za-z]{{3}}))\b[)\]]?"
_ONE_NAME = re.compile(_NAME)
_NAMES = re.compile(rf"{_NAME}(?:\s*(?:,|&|and)\s*{_NAME})*")
_ENTRY = re.compile(
    r"(?=[Q\d])(?<![\d.])(?:Q(?:uestion)? ?)?(\d{1,5})(?:\s*[-–~—]\s*(\d{1,5}))?[-–\s.):：=|、．]*+"
    r"\(?([A-J]{1,10}|[a-j])((?: ?[,&/] ?[A-Ja-j]\b)*)\)?(?![A-Za-z'’])"
)
_BETWEEN_ENTRIES = re.compile(r"[\W_]*")


class Listed(NamedTuple):
    """One entry of a list of answers."""

    start: int
    end: int
    number: int
    """The question's."""
    letters: str
    """As typed: `B`, `ACD` or `a, c`."""


def stated_answer(line: str) -> str | None:
    """What follows `Answer:` if the line starts so, in any language. That may be nothing."""
    found = _LINE.fullmatch(line)
    return found and (found[1] or found[2] or "").strip()


@cache
def _statement() -> Any:
    import regex  # slow to load, and reading a bank does not need it

    return regex.compile(_STATEMENT, regex.I)


def answer_statements(text: str) -> Iterator[tuple[int, int]]:
    """The spans of words that announce an answer in running text, such as `the anwser is`.

    English words may have one slip. The spans overlap, since an option may end in "correct" and
    the statement begin straight after it.
    """
    starts: set[int] = set()
    for hint in _HINT.finditer(text):
        at = hint.start()
        starts.update([at] if hint[1] else range(max(at - (5 if hint[2] else 24), 0), at - 1))
    return (found.span() for at in sorted(starts) if (found := _statement().match(text, at)))


def named_labels(text: str) -> tuple[list[str], int]:
    """The labels that a text starts with, as `(b) and (d)` does, and where they end."""
    found = _NAMES.match(text)
    return (_ONE_NAME.findall(found[0]), found.end()) if found else ([], 0)


def answer_lists(text: str) -> list[list[Listed]]:
    """Each run of entries with no word between them. `1-3 BAC` is three entries.

    A run may have one entry. In prose, ask for several that count up, or for a heading.
    """
    runs: list[list[Listed]] = []
    for found in _ENTRY.finditer(text):
        first, last, letters, more = found.groups()
        if last and int(last) - int(first) + 1 != len(letters):
            continue
        if not (runs and _BETWEEN_ENTRIES.fullmatch(text, runs[-1][-1].end, found.start())):
            runs.append([])
        answers = letters if last else [letters + more]
        runs[-1] += [Listed(*found.span(), n, each) for n, each in enumerate(answers, int(first))]
    return runs


def only_answers(text: str) -> list[Listed]:
    """The entries of a text that is one list of answers and nothing else."""
    runs = answer_lists(text)
    if len(runs) != 1:
        return []
    around = text[: runs[0][0].start] + text[runs[0][-1].end :]
    return runs[0] if _BETWEEN_ENTRIES.fullmatch(around) else []
