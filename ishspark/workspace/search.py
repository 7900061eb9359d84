"""The settings that a workspace keeps from one run to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from ishspark.enemies.settings import EnemySettings
from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.matching.matcher import Matcher
from ishspark.similarity.space.settings import SpaceSettings
from ishspark.text.glossary import Glossary
from ishspark.workspace.store import Store

OFF = "none"
"""As a flag's value, it takes back a kept column, encoder or glossary."""
SHORTENING = ("top_k", "nearest")
"""These choose among pairs. A workspace keeps them all."""


@dataclass(frozen=True)
class Search:
    """All that the pairs depend on, besides the items."""

    settings: EnemySettings
    space: SpaceSettings
    glossary: Glossary | None = None

    @classmethod
    def kept(cls, store: Store) -> Self:
        stored = store.fact("search", {"settings": {}, "space": {}})
        rows = tuple(map(tuple, stored.get("glossary", ())))
        return cls(
            EnemySettings(**stored["settings"]),
            SpaceSettings(**stored["space"]),
            Glossary(rows) if rows else None,
        )

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher.load(self.space.language, self.glossary, self.settings.encoder)

    def changed(self, job: Job, flags: Mapping[str, Any], glossary: Glossary | None) -> Self:
        """Under the config file, under the flags. An empty glossary takes the kept one back."""
        table = job.config.jobs.get("enemies", {})
        rows = (glossary or self.glossary or Glossary(())).rows
        return type(self)(
            EnemySettings(**overruled(self.settings.model_dump(), table, flags)),
            SpaceSettings(**self.space.model_dump() | dict(job.config.space)),
            Glossary(rows) if rows else None,
        )

    def to_keep(self) -> Self:
        if not self.settings.min_score:
            raise InputError("--min-score 0: a workspace cannot keep every pair; give a cut")
        settings = self.settings.model_copy(update=dict.fromkeys(SHORTENING))
        return type(self)(settings, self.space, self.glossary)

    def save(self, store: Store) -> None:
        """Without defaults, so that a later release may change or drop those."""
        stored = {
            "settings": self.settings.model_dump(mode="json", exclude_defaults=True),
            "space": self.space.model_dump(mode="json", exclude_defaults=True),
            "glossary": self.glossary.rows if self.glossary else (),
        }
        store.set_fact("search", stored)


def overruled(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Settings of which the later overrule the earlier, unless they are None."""
    given = {name: value for each in layers for name, value in each.items() if value is not None}
    return {name: value for name, value in given.items() if str(value).casefold() != OFF}


def read_glossary(job: Job, uri: str | None) -> Glossary | None:
    return Glossary(()) if uri and uri.casefold() == OFF else job.reader.glossary(uri)
