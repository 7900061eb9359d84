"""Options that a file gives in several languages, as one list for each."""

import re
from typing import Any

LANGUAGE = (
    r"((?:ar|bn|ca|cs|da|de|el|en|es|fi|fr|he|hi|hu|it|ja|ko|nl|pl|pt|ro|ru|sv|th|tr|uk|vi|zh)"
    r"(?:[-_][a-z]{2,4})?)"
)
_TAGGED = re.compile(rf"(?i)(?:(?:text|content|value|option|answer|label)[-_ ]?)?{LANGUAGE}")


def by_language(options: Any) -> dict[str, list[dict[Any, Any]]]:
    """Empty unless each option has a text for each of two or more languages."""
    if not isinstance(options, list) or not all(isinstance(each, dict) for each in options):
        return {}
    split = list(map(_split, options))
    languages = split[0][0].keys() if split else ()
    if len(languages) < 2 or any(texts.keys() != languages for texts, _ in split):
        return {}
    return {tag: [rest | {"text": texts[tag]} for texts, rest in split] for tag in languages}


def _split(option: dict[Any, Any]) -> tuple[dict[str, Any], dict[Any, Any]]:
    """Its texts by their language, and its other fields."""
    texts, rest = {}, {}
    for name, value in option.items():
        if tagged := _TAGGED.fullmatch(str(name)):
            texts[tagged[1]] = value
        elif isinstance(value, dict) and value and all(_TAGGED.fullmatch(str(n)) for n in value):
            texts = texts or _split(value)[0]
        else:
            rest[name] = value
    return texts, rest
