"""The languages of `--language`: their codes, stemmers and stop words."""

import tomllib
from functools import cache
from importlib.resources import files

from ishspark.errors import InputError

ENGLISH, OTHER = "en", "other"
JOBS_WITHOUT_WORDS = frozenset({"evaluate", "generate", "items"})
"""They compare no words, and so have no language."""
_NAMED = """
    ar arabic ca catalan cs czech da danish de german el greek en english es spanish fi finnish
    fr french hi hindi hu hungarian id indonesian it italian ja japanese nl dutch no norwegian
    pl polish pt portuguese ro romanian ru russian sv swedish tr turkish zh chinese other other
""".split()  # noqa: SIM905
NAMES = dict(zip(_NAMED[::2], _NAMED[1::2], strict=True))
"""By ISO 639-1 code. Each name is also that of its Snowball stemmer."""
UNSTEMMED = frozenset({"ja", "zh", OTHER})
ROMANCE = frozenset({"ca", "es", "fr", "it", "pt", "ro"})
"""Their accents are often left untyped, so their stems drop them."""
DECIMAL_POINT = frozenset({ENGLISH, "ar", "hi", "ja", "zh", OTHER})

# Negations, numbers and words of amount or direction change what an item asks, so they stay.
# "s" is what the tokenizer leaves of a possessive; the "t" of "can't" is a negation.
_FUNCTION_WORDS = """
    a an the this that these those such
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves s
    what which who whom whose when where why how there here
    am is are was were be been being do does did doing have has had having
    can could may might must shall should will would
    about as at by for from in into of on onto to upon with
    and or but if so than then because while whether also very
"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


def language_code(given: str) -> str:
    """`fr` for `FR`, `fr-CA` or `French`."""
    typed = given.strip().lower().replace("_", "-").partition("-")[0]
    code = ({name: code for code, name in NAMES.items()} | {"nb": "no"}).get(typed, typed)
    if code not in NAMES:
        raise InputError(
            f"{given!r} is no language that ishspark knows. Choose from {', '.join(NAMES)}; "
            f"{OTHER} compares whole words, in any language"
        )
    return code


@cache
def function_words() -> dict[str, str]:
    """For each language, as they are typed."""
    listed = tomllib.loads(files(__package__).joinpath("stop_words.toml").read_text("utf-8"))
    return {ENGLISH: _FUNCTION_WORDS, **listed, OTHER: ""}
