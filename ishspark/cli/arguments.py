"""Two forms of flag that the parser lacks: several values, and a value that may be left out."""

import os
from collections.abc import Sequence

from ishspark.scoring.settings import DEFAULT_ENTAILMENT
from ishspark.text.versions import DEFAULT_ENCODER

TAKE_SEVERAL = {"--against", "--bank", "--test", "--corpus", "--sources"}
DEFAULT_MODELS = {"--encoder": DEFAULT_ENCODER, "--entailment": DEFAULT_ENTAILMENT}


def spell_out(arguments: Sequence[str]) -> list[str]:
    """`--against a b` as `--against a --against b`, and a bare `--encoder` with the default."""
    spelled: list[str] = []
    open_flag = None
    for argument, following in zip(arguments, [*arguments[1:], "-"], strict=False):
        if argument.startswith("-"):
            flag = argument.partition("=")[0]
            open_flag = flag if flag in TAKE_SEVERAL else None
        elif open_flag and spelled[-1] != open_flag:
            spelled.append(open_flag)
        spelled.append(argument)
        # A model is a name or a folder, so a file after the flag is an input.
        if argument in DEFAULT_MODELS and (following.startswith("-") or os.path.isfile(following)):
            spelled.append(DEFAULT_MODELS[argument])
    return spelled
