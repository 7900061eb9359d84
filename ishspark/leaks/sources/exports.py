"""The messages in exports of Telegram, Discord and Reddit."""

import html
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import lxml.html

from ishspark.formats.markup import read_element
from ishspark.leaks.sources.chats import Message

_TELEGRAM_PAGE = re.compile(r'<div class="message default[^"]*" id="message-?\d+"')
_DISCORD_PAGE = re.compile(r"\s*={20,}\s+Guild: ")
_DISCORD_HEAD = re.compile(r"^\[(\d[^\]\n]{6,30})\] (.{1,80}?)\r?$", re.M)
_ABOUT = re.compile(
    r"(?:^|_)(?:ids?|type|url|link|permalink|href|author|from|actor|user|users|mentions|members"
    r"|reactions|emoji|emojis|stickers|roles|flair|awardings|subreddit|date|time|timestamp|html"
    r"|replies|referenced|file|photo|thumbnail|color|reason)(?:$|_)|^text_entities$"
)
"""Fields that tell of a message, or repeat it or another. All others are its text."""
_OPTIONS = ("answers", "options", "items", "tasks")


def whole_chats(export: Any) -> list[list[Message]]:
    """The chats of a JSON file that holds a whole chat, account or thread; else none."""
    if posts := list(_reddit_posts(export)):
        return [[_reddit(post, row) for row, post in enumerate(posts, 1)]]
    if not isinstance(export, Mapping):
        return []
    chats = [export]
    for part in ("chats", "left_chats"):
        listed = _field(export, part, "list")
        chats += listed if isinstance(listed, list) else []
    found = []
    for chat in chats:
        if isinstance(records := _field(chat, "messages"), list) and records:
            messages = [message_of(record, row) for row, record in enumerate(records, 1)]
            if not any(messages):
                return []
            # A kind of message that we do not know still has its texts.
            found.append(
                [
                    message
                    or Message("\n".join(_texts(record)), str(row), None, None, None, row=row)
                    for row, (message, record) in enumerate(zip(messages, records, strict=True), 1)
                ]
            )
    return found


def message_of(record: Any, row: int) -> Message | None:
    """None for a record that is not shaped as one of the three write theirs."""
    if not isinstance(record, Mapping):
        return None
    if record.get("type") in ("message", "service") and {"id", "date"} <= record.keys():
        return _telegram(record, row)
    if "created_utc" in record and record.keys() & {"body", "selftext"}:
        return _reddit(record, row)
    if {"content", "timestamp"} <= record.keys() and isinstance(record.get("author"), Mapping):
        return _discord(record, row)
    if {"AuthorID", "Author", "Date", "Content"} <= record.keys():  # DiscordChatExporter's CSV
        said, author, time = (record[name] for name in ("Content", "Author", "Date"))
        return Message(str(said or ""), str(row), _text(author), *_time(time), row=row)
    if {"ID", "Timestamp", "Contents"} <= record.keys():  # a user's own data, from Discord
        said, time = str(record["Contents"] or ""), _time(record["Timestamp"])
        return Message(said, str(record["ID"]), None, *time, row=row)
    return None


def _telegram(record: Mapping[str, Any], row: int) -> Message:
    author, reply_to = (_text(record.get(name)) for name in ("from", "reply_to_message_id"))
    return Message(
        _said(record, "text"), str(record["id"]), author, *_time(record["date"]), reply_to, row
    )


def _discord(record: Mapping[str, Any], row: int) -> Message:
    names = (record["author"].get(name) for name in ("nickname", "global_name", "name", "username"))
    reply_to = _field(record, "reference", "messageId")
    reply_to = reply_to or _field(record, "message_reference", "message_id")
    id, author = str(record.get("id", row)), _text(next(filter(None, names), None))
    return Message(
        _said(record, "content"), id, author, *_time(record["timestamp"]), _text(reply_to), row
    )


def _reddit_posts(value: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(value, list) and all(_field(each, "kind") for each in value):
        for each in value:
            yield from _reddit_posts(each)
    elif _field(value, "kind") == "Listing":
        yield from _reddit_posts(_field(value, "data", "children"))
    elif _field(value, "kind") in ("t1", "t3") and isinstance(value.get("data"), Mapping):
        yield value["data"]
        yield from _reddit_posts(value["data"].get("replies"))


def _reddit(post: Mapping[str, Any], row: int) -> Message:
    # A reference to a post has its kind in front, as in t1_ab12.
    id, parent, link = (
        str(post.get(name) or "").rpartition("_")[2] for name in ("id", "parent_id", "link_id")
    )
    url = _text(post.get("permalink"))
    return Message(
        html.unescape(_said(post, "title", "selftext", "body")),
        id or str(row),
        _text(post.get("author")),
        *_time(post.get("created_utc")),
        parent or None,
        row,
        url=f"https://www.reddit.com{url}" if url and url.startswith("/") else url,
        thread=link or ("" if "body" in post else id),
    )


def telegram_page(markup: str) -> list[Message]:
    """From `messages.html`, the form in which Telegram exports a chat unless told otherwise."""
    if not _TELEGRAM_PAGE.search(markup):
        return []
    found, author = [], None
    page = lxml.html.fromstring(markup.encode(errors="replace").decode())
    for row, message in enumerate(page.find_class("message"), 1):
        if "default" not in message.classes:
            continue
        # The name is left out of a message that follows one by the same author.
        author = next((name.text.strip() for name in message.find_class("from_name")[:1]), author)
        stamp = "".join(message.xpath('.//*[contains(@class, "date")]/@title')[:1])
        time = _time(re.sub(r"^(\d\d)\.(\d\d)\.(\d{4}) (\S+).*", r"\3-\2-\1 \4", stamp))
        link = "".join(message.xpath('.//*[contains(@class, "reply_to")]/a/@href')[:1])
        for name in ("from_name", "date", "reply_to", "userpic_wrap", "reactions", "details"):
            for part in message.find_class(name):
                part.drop_tree()
        said = read_element(message).text
        id, reply_to = message.get("id", "").removeprefix("message"), link.rpartition("message")[2]
        found.append(Message(said, id, author, *time, reply_to or None, row))
    return found


def discord_text(text: str) -> list[Message]:
    """From DiscordChatExporter's plain text."""
    if not _DISCORD_PAGE.match(text):
        return []
    found, line, counted = [], 1, 0
    for number, (head, after) in enumerate(pairwise([*_DISCORD_HEAD.finditer(text), None]), 1):
        assert head is not None
        line, counted = line + text.count("\n", counted, head.start()), head.start()
        said = text[head.end() : after.start() if after else None]
        found.append(Message(said, str(number), head[2], *_time(head[1]), line=line))
    return found


def _time(value: Any) -> tuple[str | None, float | None]:
    """As a person reads it, and in seconds. A count of seconds is shown in UTC."""
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"[\d.]+", str(value)):
            moment = datetime.fromtimestamp(float(value), UTC)
        else:
            moment = datetime.fromisoformat(str(value))
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return moment.isoformat(" ", "seconds"), seconds
    return _text(value), None


def _said(record: Mapping[str, Any], *first: str) -> str:
    """Every text of a message, each once, beginning with the fields `first`."""
    own = [_run_on(record.get(name)) for name in first]
    rest = {name: value for name, value in record.items() if name not in first}
    return "\n".join(filter(None, dict.fromkeys([*own, *_texts(rest)])))


def _texts(value: Any, is_option: bool = False) -> Iterator[str]:
    """A lone word is a code or a name, unless it is an option of a poll or a checklist."""
    if isinstance(value, Mapping):
        for name, each in value.items():
            if not _ABOUT.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()):
                yield from _texts(
                    _run_on(each) if name == "text" else each, is_option or name in _OPTIONS
                )
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each, is_option)
    elif isinstance(value, str) and (is_option or not re.fullmatch("[!-~]*", value)):
        yield value


def _run_on(text: Any) -> str:
    """Telegram writes a formatted text as a list of its parts."""
    parts = text if isinstance(text, list) else [text]
    return "".join(
        str((part.get("text") if isinstance(part, Mapping) else part) or "") for part in parts
    )


def _field(value: Any, *names: str) -> Any:
    for name in names:
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


def _text(value: Any) -> str | None:
    return None if value in (None, "") else str(value)
