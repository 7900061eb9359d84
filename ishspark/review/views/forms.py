"""Forms: their faults, substitutes to accept, the lead's sign-off and its record."""

import hashlib
import re
from collections import Counter, defaultdict
from typing import Any

from flask import Blueprint, Response, abort, g, redirect, request
from werkzeug.wrappers import Response as AnyResponse

from ishspark.decisions.dates import now
from ishspark.errors import InputError
from ishspark.forms.check import Form
from ishspark.review import showing
from ishspark.review.finding_queue import ADDRESSES
from ishspark.review.form_watch import Clearance, clearances
from ishspark.review.pages import bank, download, page, require_lead, whole_number
from ishspark.review.workflow import checked_note
from ishspark.workspace import closest, findings, forms, items, sign_offs, swaps
from ishspark.workspace.form_files import repaired
from ishspark.workspace.sql import listed

routes = Blueprint("forms", __name__)

FAULTS_A_PAGE = 20
SUBSTITUTES_SHOWN = 3


@routes.get("/forms")
def overview() -> str:
    ordered = sorted(bank().forms.all(), key=_most_urgent)
    return page("forms", forms=ordered, is_scanned=bank().store.last_run("leaks"))


@routes.get("/forms/<number>")
def one(number: str) -> str:
    store, wanted = bank().store, whole_number(number)
    start = whole_number(request.args.get("start") or "0")
    with store.transaction(write=False):
        clearance = clearances(store, [wanted]).get(wanted) or abort(404)
        form = clearance.form
        faults, accepted = _faults(form), swaps.standing(store, form.number)
        shown = faults[start : start + FAULTS_A_PAGE]
        involved = {item for fault in shown for item in fault["items"]}
        named = {item for swap in accepted for item in swap[:2]} | {*form.items}
        unchecked, checker = defaultdict(list), forms.Checker(store)
        for item, cause in form.unchecked.items():
            unchecked[cause].append(item)
        return page(
            "form",
            clearance=clearance,
            form=form,
            faults=shown,
            start=start,
            total=len(faults),
            unchecked=unchecked,
            held=items.get(store, named | {each.leaked for each in form.exposures}),
            locked=forms.locked(store, form.number),
            show=showing.item,
            addresses=ADDRESSES,
            substitutes={
                item: swaps.offered(store, checker, form, item)[:SUBSTITUTES_SHOWN]
                for item in involved
            },
            swaps=accepted,
            closest=Counter(
                (ADDRESSES[pair.queue], "open" if pair.state == "lapsed" else pair.state)
                for pair in closest.of_form(store, form.number)
            ),
            is_scanned=store.last_run("leaks"),
            leads=sign_offs.open_leads(store, form.items),
            version=_version(form),
        )


@routes.post("/forms/<number>")
def exchange(number: str) -> AnyResponse:
    store, form, who = bank().store, _form(number), g.reviewer.name
    item = whole_number(request.form.get("item", ""))
    if "put_back" in request.form:
        swaps.put_back(store, form.number, item, who)
    else:
        swaps.accept(
            store, form.number, item, whole_number(request.form.get("substitute", "")), who
        )
    return redirect(f"/forms/{form.number}", 303)


@routes.post("/forms/<number>/record")
def sign_off(number: str) -> AnyResponse:
    require_lead()
    with bank().store.transaction():
        form, note = _form(number), checked_note(request.form.get("note", ""))
        if request.form.get("version") != _version(form):
            raise InputError("the form has changed since it was shown; look at it again")
        sign_offs.sign(bank().store, form.number, g.reviewer.name, note)
    return redirect(f"/forms/{form.number}/record", 303)


@routes.get("/forms/<number>/record")
def record(number: str) -> str:
    signed = sign_offs.latest(bank().store, whole_number(number))
    signed = signed or abort(404, "Nobody has signed this form off.")
    return page("record", sign_off=signed, number=number, today=now())


@routes.get("/forms/<number>/repaired.csv")
def repaired_form(number: str) -> Response:
    form = _form(number)
    return download(repaired(bank().store, [form.number]), f"form-{form.number}-repaired.csv")


@routes.get("/repaired-forms.csv")
def repaired_forms() -> Response:
    return download(repaired(bank().store), "repaired-forms.csv")


def _faults(form: Form) -> list[dict[str, Any]]:
    """Each with the items of which one must go."""
    exposures = defaultdict(list)
    for exposure in form.exposures:
        exposures[exposure.item].append(exposure)
    faults: list[dict[str, Any]] = [{"sort": "retired", "items": [item]} for item in form.retired]
    found = findings.get(bank().store, (each[0].leak for each in exposures.values()))
    for (item, (worst, *_)), leak in zip(exposures.items(), found, strict=True):
        faults.append({"sort": "leak", "items": [item], "leaked": worst.leaked, "finding": leak})
    for pair in sorted(findings.get(bank().store, form.conflicts), key=lambda each: -each.score):
        ends = [item.number for item in pair.items]
        faults.append(
            {"sort": "pair", "items": ends, "finding": pair, "pair": showing.found_pair(pair)}
        )
    return faults


def _most_urgent(clearance: Clearance) -> tuple[bool, bool, bool, str]:
    """And form 2 before form 10."""
    form = clearance.form
    name = re.sub(r"\d+", lambda number: number[0].zfill(12), form.name)
    return not form.fails, form.passes, clearance.is_signed, name


def _version(form: Form) -> str:
    """So that a lead signs for the items that they were shown, as they were."""
    query = "SELECT item || hash FROM json_each(?) CROSS JOIN items ON item = value"
    return hashlib.sha256(
        repr(bank().store.column(query, [listed(form.items)])).encode()
    ).hexdigest()


def _form(number: str) -> Form:
    return forms.get(bank().store, whole_number(number)) or abort(404)
