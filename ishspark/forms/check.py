"""The one check of a form. Commands, the API and the app gather the facts, and ask here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ishspark.job.job import Job

CLONE_KINDS = ("duplicate", "key_conflict", "reworded", "clone")
"""Whoever has seen one item of such a pair has as good as seen the other."""
NAMES_SHOWN = 5

Outcome = Literal["passes", "fails", "not checked"]


class Pair(NamedTuple):
    """Two items that count as enemies: people say so or differ, or nobody dismissed their score."""

    number: int
    a: int
    b: int
    kind: str


class Exposure(NamedTuple):
    item: int
    leaked: int
    """The item itself, or the leaked item of which it is a clone."""
    leak: int


@dataclass(frozen=True)
class Facts:
    """What is known of a form's items. Items, pairs and leaks go by their keeper's numbers."""

    pairs: Iterable[Pair]
    """At least those within the form, and those of its items with their clones."""
    leaks: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """By item, the leaks that count, the worst first. To retire an item does not end them."""
    retired: Collection[int] = ()
    unchecked: Mapping[int, str] = field(default_factory=dict)
    """By item, why it cannot be vouched for, and what to do."""


@dataclass(frozen=True)
class Form:
    name: str
    items: list[int]
    conflicts: list[int]
    """The pairs of enemies on it."""
    exposures: list[Exposure]
    retired: list[int]
    unchecked: dict[int, str]
    number: int = 0
    """In a workspace."""

    @property
    def fails(self) -> bool:
        return bool(self.conflicts or self.exposures or self.retired)

    @property
    def passes(self) -> bool:
        return not self.fails and not self.unchecked

    @property
    def outcome(self) -> Outcome:
        return "passes" if self.passes else "fails" if self.fails else "not checked"

    @property
    def summary(self) -> dict[str, Any]:
        """Its row of the table `form_summary`."""
        return {
            "form": self.name,
            "items": len(self.items),
            "conflicts": len(self.conflicts),
            "leaked": len({each.item for each in self.exposures}),
            "retired": len(self.retired),
            "unchecked": len(self.unchecked),
            "passes": self.passes,
            "result": self.outcome,
        }


def check(name: str, items: Sequence[int], facts: Facts, number: int = 0) -> Form:
    held, conflicts, clones = set(items), [], defaultdict(set)
    for pair in facts.pairs:
        if pair.a in held and pair.b in held:
            conflicts.append(pair.number)
        if pair.kind in CLONE_KINDS:
            clones[pair.a].add(pair.b)
            clones[pair.b].add(pair.a)
    exposures = [
        Exposure(item, leaked, leak)
        for item in sorted(held)
        for leaked in [item, *sorted(clones[item])]
        for leak in facts.leaks.get(leaked, ())
    ]
    retired = [item for item in items if item in facts.retired]
    unchecked = {item: facts.unchecked[item] for item in items if item in facts.unchecked}
    return Form(name, list(items), sorted(conflicts), exposures, retired, unchecked, number)


def tell(job: Job, forms: Sequence[Form], leaks_sought: bool) -> None:
    """Say how the forms did, and fail the job's gate unless every one passes."""
    rows = [form.summary for form in forms]
    totals = {name: sum(row[name] for row in rows) for name in ("conflicts", "leaked", "retired")}
    failed = [form.name for form in forms if form.fails]
    unsure = [form.name for form in forms if form.outcome == "not checked"]
    job.count(forms=len(forms), failed=len(failed), not_checked=len(unsure), **totals)
    job.count(leaks_sought=leaks_sought)
    job.say(
        f"Forms: {len(forms) - len(unsure):,} checked, {len(failed):,} failed"
        + f"; {len(unsure):,} not checked" * bool(unsure)
    )
    if not leaks_sought:
        job.say("Leaks were not looked for. That takes a workspace, and a scan of it with leaks")
    if failed:
        job.say(
            f"Faults: {totals['conflicts']:,} pair(s) of enemies, {totals['leaked']:,} leaked "
            f"item(s) or clones of such, {totals['retired']:,} retired item(s)"
        )
        job.fail_gate(f"{len(failed):,} form(s) must be repaired ({few(failed)})")
    causes = defaultdict(list)
    for form in forms:
        for cause in dict.fromkeys(form.unchecked.values()):
            causes[cause].append(form.name)
    for cause, names in causes.items():
        job.fail_gate(
            f"{len(names):,} form(s) hold items that are not checked ({few(names)}): {cause}"
        )


def few(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMES_SHOWN]) + ", …" * (len(names) > NAMES_SHOWN)
