"""WhatsApp's exported chats, from Android and from iPhones, in any country's style of date."""

import re
from itertools import pairwise

from ishspark.leaks.sources.chats import Message

_WORDS = r"[^\d\n:\]–-]{0,16}?"
"""Such as `klo`, `à`, `nachm.` or `下午`."""
_HEAD = re.compile(
    r"^[\ufeff\u200e\u200f]*\[?(?=\d)(?:(?P<date>\d{1,4}\u200f?[./-] ?\d\d?\u200f?[./-] ?\d{1,4})"
    rf"\.?[,،]?\s)?(?P<clock>{_WORDS}(?P<hour>\d\d?)(?:[:.]|\sh\s)(?P<minute>\d\d)"
    rf"(?:[:.](?P<second>\d\d))?{_WORDS})(?(date)|,\s(?P<later>\d\d?[./-]\d\d?[./-]\d{{2,4}}))"
    r"(?:\] | [-–] )(?:(?P<author>[^:\n]{1,60}):(?!//) ?)?",
    re.M,
)
_NOTICES = re.compile(r"\u200e?<(?:Media omitted|This message was edited|attached: [^<>]*)>")
DAY = 86_400


def messages(text: str) -> list[Message]:
    """None unless the text begins as an export does.

    Times stay as they were typed, since the file does not say whether day or month comes first.
    """
    if not _HEAD.match(text.lstrip()):
        return []
    heads, found = list(_HEAD.finditer(text)), []
    if not any(head["author"] for head in heads):
        return []
    line, counted, day, date, latest = 1, 0, 0, None, 0
    for number, (head, following) in enumerate(pairwise([*heads, None]), 1):
        assert head is not None
        line, counted = line + text.count("\n", counted, head.start()), head.start()
        typed = head["date"] or head["later"]
        day, date = day + (typed != date), typed
        # The words for morning and afternoon differ by language, but a day's messages are in order.
        seconds = (
            int(head["hour"]) % 12 * 3600 + int(head["minute"]) * 60 + int(head["second"] or 0)
        )
        seconds += day * DAY
        seconds += DAY // 2 * (seconds < latest - 600)
        latest = seconds
        said = _NOTICES.sub("", text[head.end() : following.start() if following else None])
        author = head["author"] and head["author"].strip("\u200e\u202a\u202c\u202f~ ")
        time = " ".join(f"{date} {head['clock']}".split())
        found.append(Message(said, str(number), author, time, seconds, line=line))
    return found
