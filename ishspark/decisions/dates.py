"""Dates as people type them, in the one spelling that decisions and workspaces keep."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from dateutil import parser

MIDNIGHT = "T00:00:00Z"
"""Ends a date that was given without a time."""
_DAY_AND_MONTH = re.compile(r"(\d\d?)[./-] ?(\d\d?)[./-] ?(?:\d\d){1,2}\b")
_FILLERS = datetime(2001, 1, 1), datetime(2002, 2, 2)
"""What a text leaves out is taken from these, so that it then has two readings."""


def now() -> str:
    return spelled_time(datetime.now(UTC))


def spelled_time(utc: datetime) -> str:
    return utc.strftime("%Y-%m-%dT%H:%M:%SZ")


def read_dates(texts: Iterable[str]) -> dict[str, str | None]:
    """None for what is no whole date, and for 01/02/2026 unless another tells what comes first.

    None also for a day that has not begun in any time zone, since it would overrule all to come.
    """
    texts = set(texts)
    leading = [found for text in texts if (found := _DAY_AND_MONTH.match(text.strip()))]
    orders = [
        day_first
        for day_first in (False, True)
        if all(int(found[1 + day_first]) <= 12 for found in leading)
    ]
    dates = {text: _read(text.strip(), orders or [False, True]) for text in texts}
    tomorrow = spelled_time(datetime.now(UTC) + timedelta(days=1))
    return {text: date if date and date < tomorrow else None for text, date in dates.items()}


def _read(text: str, orders: list[bool]) -> str | None:
    orders = orders if _DAY_AND_MONTH.match(text) else [False]
    try:
        moment, *others = {
            parser.parse(text, default=filler, dayfirst=day_first)
            for day_first in orders
            for filler in _FILLERS
        }
        return None if others else spelled_time(moment.astimezone(UTC) if moment.tzinfo else moment)
    except (ValueError, OverflowError):
        return None
