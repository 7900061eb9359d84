"""The sources that keep a scan from clearing the bank."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

EMPTY, NO_TEXT, RECORDING = "is empty", "holds no text", "is a recording"
_TEXTLESS = re.compile(
    r"\.(?:3gp|aac|aiff?|amr|avi|flac|flv|m4[av]|mkv|mov|mp[34]|mpe?g|og[agv]|opus|wav|webm|wm[av]"
    r"|eot|ico|otf|ttf|woff2?)$",
    re.I,
)
"""Sound, video, and the fonts and icons that are saved with a web page."""


def unread(read: Iterable[Mapping[str, Any]], pass_over: Sequence[str] = ()) -> list[str]:
    """Of rows of `READ_SCHEMA`, the names of those that may hold text that was not scanned."""
    return [
        row["source"]
        for row in read
        if any(part["cause"] not in (EMPTY, NO_TEXT, RECORDING) for part in row["unread"])
        and not _TEXTLESS.search(row["source"])
        and not is_passed_over(row["source"], pass_over)
    ]


def is_passed_over(source: str, patterns: Sequence[str]) -> bool:
    return any(_is_named(source, pattern) for pattern in patterns)


def _is_named(source: str, pattern: str) -> bool:
    """By its name, with or without its folders, or by a folder or an archive that holds it."""
    source, pattern = (re.sub(r"^\./", "", name.replace("\\", "/")) for name in (source, pattern))
    source, pattern = f"/{source}/".casefold(), f"/{pattern.strip('/')}/".casefold()
    return pattern in source or fnmatchcase(source, f"*{pattern}*")
