"""The panel's own database: who may enter, and the share of rows that is judged twice."""

import hashlib
import secrets
import time
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from ishspark.decisions.dates import now
from ishspark.errors import InputError
from ishspark.workspace.sql import Database

LONGEST_NAME = 80
SESSION_SECONDS = 30 * 24 * 3600


class Reviewer(NamedTuple):
    name: str
    lead: bool
    active: bool = True
    """Whether a link of theirs works."""


class Panel(Database):
    """It lies beside what is reviewed, so a copy of that folder holds both."""

    file = "review.sqlite"
    migrations = tuple(
        script.read_text("utf-8")
        for script in sorted(files("ishspark.review").joinpath("migrations").iterdir(), key=str)
    )

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        (folder / self.file).touch(0o600)
        self.migrate()

    def reviewers(self) -> list[Reviewer]:
        query = "SELECT name, lead, name IN (SELECT name FROM links) FROM reviewers ORDER BY rowid"
        return [Reviewer(name, bool(lead), bool(live)) for name, lead, live in self.execute(query)]

    def sign_in(self, secret: str) -> str | None:
        """A new session for whoever holds this link, if it works."""
        session = secrets.token_urlsafe(24)
        with self.transaction():
            self.execute("DELETE FROM sessions WHERE until < ?", [time.time()])
            made = self.execute(
                "INSERT INTO sessions SELECT ?, name, ? FROM links WHERE digest = ?",
                [_digest(session), time.time() + SESSION_SECONDS, _digest(secret)],
            )
        return session if made.rowcount else None

    def sign_out(self, session: str) -> None:
        with self.transaction():
            self.execute("DELETE FROM sessions WHERE digest = ?", [_digest(session)])

    def signed_in(self, session: str) -> Reviewer | None:
        query = """
            SELECT name, lead FROM sessions JOIN reviewers USING (name)
            WHERE digest = ? AND until > ?
        """
        row = self.execute(query, [_digest(session), time.time()]).fetchone()
        return row and Reviewer(row["name"], bool(row["lead"]))

    def add(self, name: str, lead: bool = False) -> Reviewer:
        name = " ".join(name.split())
        if not 0 < len(name) <= LONGEST_NAME:
            raise InputError(f"a reviewer needs a name of at most {LONGEST_NAME} characters")
        with self.transaction():
            if any(name.casefold() == each.name.casefold() for each in self.reviewers()):
                raise InputError(f"the panel has a reviewer called {name} already")
            self.execute("INSERT INTO reviewers VALUES (?, ?, ?)", [name, lead, now()])
        return Reviewer(name, lead)

    def lead(self, name: str | None) -> Reviewer:
        """The lead of that name, who is added if new. Without a name, the first not revoked."""
        wanted = name and " ".join(name.split()).casefold()
        leads = [r for r in self.reviewers() if r.lead and wanted in (None, r.name.casefold())]
        first = max(leads, key=lambda each: each.active, default=None)
        return first or self.add(name or "Lead", lead=True)

    def new_secret(self, name: str) -> str:
        """The secret part of a further link. It cannot be read back."""
        secret = secrets.token_urlsafe(24)
        with self.transaction():
            self.execute("INSERT INTO links VALUES (?, ?)", [_digest(secret), name])
        return secret

    def revoke(self, name: str, but_session: str = "") -> None:
        """Their links and sessions end, and their rows go to others. Their decisions stay."""
        with self.transaction():
            self.execute("DELETE FROM links WHERE name = ?", [name])
            self.execute("DELETE FROM assignments WHERE name = ?", [name])
            query = "DELETE FROM sessions WHERE name = ? AND digest != ?"
            self.execute(query, [name, _digest(but_session)])

    @property
    def share(self) -> float:
        """Of rows that are judged twice."""
        return self.fact("share", 0.0)

    def set_share(self, share: float) -> None:
        if not 0 <= share <= 1:
            raise InputError("the share that is judged twice must be from 0 to 100%")
        with self.transaction():
            self.set_fact("share", share)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
