"""The `forms` job: check forms against a workspace, and repair them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from ishspark.errors import InputError
from ishspark.forms.check import Form, check, few
from ishspark.forms.files import FormFile, read_forms
from ishspark.forms.repair import Pool, repair
from ishspark.job.job import Job
from ishspark.workspace import closest, form_files, form_tables, forms, items, sign_offs
from ishspark.workspace.form_scoring import FormScorer, Group
from ishspark.workspace.form_tables import Repairs
from ishspark.workspace.forms import Checker
from ishspark.workspace.search import OFF
from ishspark.workspace.settings import FormSettings
from ishspark.workspace.sql import AMONG, listed
from ishspark.workspace.store import Store, current_user
from ishspark.workspace.substitutes import Traits, pool_of

Held = dict[int, list[int]]
"""Each form's items."""


@dataclass(frozen=True)
class Request:
    file: FormFile | None = None
    """Without one, all the workspace's forms are checked, with their accepted substitutes."""
    settings: FormSettings = field(default_factory=FormSettings)
    withdraw: Sequence[str] = ()
    sign_off: Sequence[str] = ()
    who: str | None = None


def run(job: Job, store: Store, request: Request) -> list[Form]:
    """Gives the forms that were checked: with a file, as it lists them."""
    settings = request.settings
    with store.sole_job():
        traits = Traits(store, settings.match, settings.nearest)
        with store.transaction():
            numbers = _take_request(job, store, request)
        held = {form: forms.items_of(store, form) for form in numbers}
        as_listed = {form: forms.items_of(store, form, as_listed=True) for form in numbers}
        pool, repairs = _score_and_repair(job, store, held, as_listed, traits, settings)
        for name in request.sign_off:
            _sign_off(job, store, name, request, held, as_listed)
        with store.transaction(write=False):
            checker, judged = Checker(store), as_listed if request.file else held
            checked = [form for each in numbers if (form := checker.form(each, judged[each]))]
            form_tables.write(job, store, checked, repairs, pool, traits)
            _tell_of_others(job, store, checker, numbers)
    return checked


def look_up(job: Job, store: Store, file: FormFile) -> dict[str, Form]:
    """For `enemies --forms`: what the workspace knows of forms that it is not to keep."""
    strangers: dict[str, int] = {}  # the items of --against

    def item_of(id: str) -> int:
        return items.number_of(store, id) or strangers.setdefault(id, -1 - len(strangers))

    with store.sole_job():
        form_files.refuse_moved_ids(store, file)
        given = read_forms(file, item_of)
        held = {name: [place.item for place in places] for name, places in given.items()}
        FormScorer(job, store).score(Group.of(i for i in own if i > 0) for own in held.values())
        checker, found = Checker(store), {}
        unsought = dict.fromkeys(strangers.values(), "no scan has sought those of --against")
        for name, own in held.items():
            facts = checker.facts(own)
            if checker.scans.sources:
                facts = replace(facts, unchecked={**facts.unchecked, **unsought})
            found[name] = check(name, own, facts)
        form_tables.write_leaks(job, store, list(found.values()))
    return found


def _take_request(job: Job, store: Store, request: Request) -> list[int]:
    """Gives the forms to check. They count as not checked until they are scored."""
    if eligible := request.settings.eligible:
        store.set_fact("eligible", [each for each in eligible if each.casefold() != OFF])
    if request.withdraw:
        form_files.withdraw(store, request.withdraw)
        job.say(f"Withdrawn: form {few(request.withdraw)}")
    numbers = (
        form_files.record_forms(store, request.file) if request.file else [*forms.names(store)]
    )
    if not numbers and not request.withdraw:
        raise InputError("give the forms to check: --forms FILE")
    if request.file:
        _warn_of_moved_ids(job, store, numbers)
    store.execute(f"DELETE FROM substitutes WHERE form {AMONG}", [listed(numbers)])
    return numbers


def _warn_of_moved_ids(job: Job, store: Store, numbers: list[int]) -> None:
    """Nothing says when a file was written, if the workspace has not seen its forms before."""
    query = f"""
        SELECT DISTINCT items.id FROM form_items JOIN items ON items.item = listed
        JOIN versions USING (id) JOIN items AS other ON other.item = versions.item
        WHERE form {AMONG} AND other.item != items.item AND other.id != items.id ORDER BY 1
    """
    if ids := store.column(query, [listed(numbers)]):
        job.warn(
            f"{len(ids):,} id(s) of the file named other items in an earlier export ({few(ids)}). "
            "They were read as the last export has them; see that the file is no older than that"
        )


def _score_and_repair(
    job: Job, store: Store, held: Held, as_listed: Held, traits: Traits, settings: FormSettings
) -> tuple[Pool, Repairs]:
    scorer, category, values = FormScorer(job, store), traits.categories(), traits.values()
    scorer.score((Group.of(held[form], as_listed[form]) for form in held), settings.closest)
    while True:  # until no pair of a repaired form, scored in full, turns out to be enemies
        pool = pool_of(store, category, values, scorer.family)
        with job.timed("repair"):
            repairs = _repair_all(store, pool, held, settings.substitutes)
        groups = [Group.of(held[f], chain(as_listed[f], *repairs[f].values())) for f in held]
        if not scorer.score(groups, settings.closest):
            break
    pairs = scorer.closest(groups)
    with store.transaction():
        _record_substitutes(store, pool, repairs)
        for form, own in zip(held, pairs, strict=True):
            closest.record(store, form, own)
        closest.update_queue(store)
        query = f"UPDATE forms SET scored_in = ? WHERE form {AMONG}"
        store.execute(query, [store.add_run("forms"), listed(held)])
    return pool, repairs


def _repair_all(store: Store, pool: Pool, held: Held, ranks: int) -> Repairs:
    on_forms = np.array(store.column("SELECT item FROM form_items"), np.intp)
    uses, names, repairs = np.bincount(on_forms, minlength=len(pool.barred)), forms.names(store), {}
    for form, own in held.items():
        try:
            repairs[form] = repair(pool, np.array(own), uses, ranks, forms.locked(store, form))
        except InputError as error:
            raise InputError(f"form {names[form]}: {error}") from None
        uses[[each[0] for each in repairs[form].values() if each]] += 1
    return repairs


def _record_substitutes(store: Store, pool: Pool, repairs: Repairs) -> None:
    ranks = [
        (form, item, rank, substitute, distance, rank == 1)
        for form, chosen in repairs.items()
        for item, ranked in chosen.items()
        for rank, (substitute, distance) in enumerate(
            zip(ranked, pool.distances(item, np.array(ranked, np.intp)), strict=True), 1
        )
    ]
    store.execute_many("INSERT INTO substitutes VALUES (?, ?, ?, ?, ?, ?)", ranks)


def _sign_off(
    job: Job, store: Store, name: str, request: Request, held: Held, as_listed: Held
) -> None:
    number = form_files.number_of(store, name)
    if request.file and held.get(number) != as_listed.get(number, []):
        job.fail_gate(f"form {name} is not signed off: the file does not list it as it stands")
    elif cause := sign_offs.obstacle(store, number):
        job.fail_gate(f"form {name} is not signed off: {cause}")
    else:
        sign_offs.sign(store, number, request.who or current_user())


def _tell_of_others(job: Job, store: Store, checker: Checker, checked: list[int]) -> None:
    others = [form for each in forms.names(store).keys() - checked if (form := checker.form(each))]
    if others:
        job.say(f"The workspace keeps {len(others):,} other form(s), until --withdraw names them")
    if names := sorted(form.name for form in others if not form.passes):
        job.warn(
            f"{len(names):,} form(s) that are not in this file fail or are not checked "
            f"({few(names)}). To check them all, give no file"
        )
