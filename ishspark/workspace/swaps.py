"""The substitutes that people accept on a form, and put back."""

from typing import NamedTuple

from ishspark.decisions.dates import now
from ishspark.errors import InputError
from ishspark.forms.check import Form, check
from ishspark.workspace import closest, forms, items
from ishspark.workspace.forms import Checker
from ishspark.workspace.items import Item
from ishspark.workspace.store import Store


class Substitute(NamedTuple):
    item: Item
    distance: float
    """How far its numeric columns are from those of the item that it replaces, in SDs."""
    proposed: bool
    """Whether it is part of the smallest repair that `forms` found."""


class Swap(NamedTuple):
    item: int
    substitute: int
    who: str
    at: str
    note: str


def offered(store: Store, checker: Checker, form: Form, item: int) -> list[Substitute]:
    """Those that `forms` ranked for an item, the best first, if they still fit the form."""
    query = "SELECT * FROM substitutes WHERE form = ? AND item = ? ORDER BY rank"
    rows = store.execute(query, [form.number, item]).fetchall()
    held = items.get(store, (row["substitute"] for row in rows))
    return [
        Substitute(held[row["substitute"]], row["distance"], bool(row["proposed"]))
        for row in rows
        if not _objection(checker, form, item, held[row["substitute"]])
    ]


def accept(store: Store, number: int, item: int, substitute: int, who: str, note: str = "") -> None:
    """Only a substitute that `forms` ranked for the item was compared with the rest of the form."""
    with store.transaction():
        form = _holding(store, number, item)
        query = "SELECT 1 FROM substitutes WHERE (form, item, substitute) = (?, ?, ?)"
        if not store.value(query, [number, item, substitute]):
            raise InputError("that substitute is no longer on offer for this item")
        other = items.get(store, [substitute])[substitute]
        if objection := _objection(Checker(store), form, item, other):
            raise InputError(f"{other.id} cannot go on form {form.name}: {objection}")
        _exchange(store, number, Swap(item, substitute, who, now(), note), puts_back=False)


def put_back(store: Store, number: int, substitute: int, who: str) -> None:
    """End the substitution that brought an item onto a form."""
    with store.transaction():
        form = _holding(store, number, substitute)
        replaced = [each.item for each in standing(store, number) if each.substitute == substitute]
        if not replaced or replaced[-1] in form.items:
            raise InputError("there is no item to put back in its place")
        _exchange(store, number, Swap(substitute, replaced[-1], who, now(), ""), puts_back=True)
        if replaced[-1] not in forms.items_of(store, number, as_listed=True):
            store.execute("UPDATE forms SET scored_in = 0 WHERE form = ?", [number])


def standing(store: Store, number: int) -> list[Swap]:
    """The substitutions on a form that nobody has put back, the oldest first."""
    query = """
        SELECT item, substitute, who, at, note, puts_back FROM swaps WHERE form = ? ORDER BY swap
    """
    made: list[Swap] = []
    for *cells, puts_back in store.execute(query, [number]):
        swap = Swap(*cells)
        if puts_back:
            made = [each for each in made if each[:2] != (swap.substitute, swap.item)]
        else:
            made.append(swap)
    return made


def replay(store: Store, number: int) -> None:
    """On a form whose file was given again."""
    query = """
        UPDATE form_items SET item = ?3 WHERE form = ?1 AND item = ?2 AND NOT locked
        AND NOT EXISTS (SELECT 1 FROM form_items WHERE form = ?1 AND item = ?3)
    """
    store.execute_many(query, [(number, *swap[:2]) for swap in standing(store, number)])


def _holding(store: Store, number: int, item: int) -> Form:
    if not (form := forms.get(store, number)) or item not in form.items:
        raise InputError("that item is no longer on this form")
    return form


def _exchange(store: Store, number: int, swap: Swap, puts_back: bool) -> None:
    query = "UPDATE form_items SET item = ? WHERE form = ? AND item = ?"
    store.execute(query, [swap.substitute, number, swap.item])
    store.execute(
        "INSERT INTO swaps VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", [number, *swap, puts_back]
    )
    closest.update_queue(store)


def _objection(checker: Checker, form: Form, item: int, substitute: Item) -> str | None:
    number = substitute.number
    if number in form.items:
        return "it is on the form already"
    if (column := checker.status_column) and not checker.statuses.is_eligible(
        substitute.detail(column)
    ):
        return "its status does not allow that"
    held = [number, *(each for each in form.items if each != item)]
    facts = checker.facts(held)
    alone = check(form.name, [number], facts)
    if alone.fails:
        return "it is retired" if alone.retired else "it has leaked, or is a clone of a leaked item"
    if any(number in (pair.a, pair.b) and {pair.a, pair.b} <= {*held} for pair in facts.pairs):
        return "it is an enemy of another item there"
    return None
