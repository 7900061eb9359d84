"""Why a pair is listed, in plain words that quote its items."""

from ishspark.enemies.kinds import A_GIVES_B, B_GIVES_A, CUES, Kind
from ishspark.matching.quoting import QUOTE_CHARACTERS, Quoted, changes, quote, shared_phrases
from ishspark.text.passages import sentence_spans
from ishspark.text.spellings import plain


def explain(a: Quoted, b: Quoted, kind: int, direction: int, negated: bool) -> str:
    if kind == Kind.duplicate:
        return _duplicate(a, b)
    if kind == Kind.key_conflict:
        return f"{_asked(a, b)[:-1]}, but {a.id} is keyed {a.key} and {b.id} is keyed {b.key}."
    if negated:
        return f"One negates the other. {_asked(a, b)} {_keys(a, b)}".rstrip()
    if kind in CUES:
        ways = [(A_GIVES_B, a, b), (B_GIVES_A, b, a)]
        cues = [_cue(giver, asker) for bit, giver, asker in ways if direction & bit]
        if kind == Kind.inverse:
            return " ".join(["Each asks what the other states.", *cues])
        return " ".join([*cues, _context(a, b)])
    if kind == Kind.clone and (changed := changes(a, b)):
        values = ", ".join(f"{quote(old)} against {quote(new)}" for old, new in changed)
        return f"One template with other values: {values}. {_context(a, b)}"
    if kind == Kind.clone and _same_stem(a, b):
        return f"Indents or underlines differ in {quote(a.stem)}. {_keys(a, b)}".rstrip()
    if kind == Kind.same_answer:
        return f"{_keys(a, b)} {_context(a, b)}"
    if _same_stem(a, b):
        parts = ["The same stem, with other options." * (kind == Kind.reworded), _asked(a, b)]
    else:
        parts = ["The same question in other words." * (kind == Kind.reworded), _context(a, b)]
    return " ".join(filter(None, [*parts, _keys(a, b)]))


def _same_stem(a: Quoted, b: Quoted) -> bool:
    return a.stem == b.stem or (a.terms == b.terms and plain(a.stem) == plain(b.stem))


def _asked(a: Quoted, b: Quoted) -> str:
    if _same_stem(a, b):
        return f"Both ask {quote(a.stem)}."
    return f"They ask {quote(a.question)} and {quote(b.question)}."


def _duplicate(a: Quoted, b: Quoted) -> str:
    options = ""
    if len(a.options) > len(a.keys):
        left, right = ([*map(plain, item.options)] for item in (a, b))
        reordered = left != right and sorted(left) == sorted(right)
        options = ", with the same options" + " in another order" * reordered
    return f"Both ask {quote(a.stem)}{options}."


def _keys(a: Quoted, b: Quoted) -> str:
    if not a.keys or not b.keys:
        return ""
    if a.keys != b.keys and sorted(map(plain, a.keys)) != sorted(map(plain, b.keys)):
        return f"They are keyed {a.key} and {b.key}."
    return f"Both are keyed {a.key}." if a.answer else ""


def _cue(giver: Quoted, asker: Quoted) -> str:
    """Quotes the words around the key, in the sentence that holds most of it."""
    stem, reader = giver.stem, giver.reader
    answer = reader.terms_of(asker.answer) - asker.terms
    words = max(
        (stem[start:end].split() for start, end in sentence_spans(stem)),
        key=lambda words: len(answer & reader.terms_of(" ".join(words))),
        default=[],
    )
    at = next((n for n, word in enumerate(words) if reader.terms_of(word) & answer), 0)
    start = max(0, at - 5) if len(" ".join(words)) > QUOTE_CHARACTERS else 0
    return (
        f"The stem of {giver.id} gives away the key of {asker.id}, {asker.key}: "
        f"it says {quote('… ' * bool(start) + ' '.join(words[start:]).rstrip('.'))}."
    )


def _context(a: Quoted, b: Quoted) -> str:
    phrases = shared_phrases(a, b)
    return f"The stems share {', '.join(map(quote, phrases))}." if phrases else _asked(a, b)
