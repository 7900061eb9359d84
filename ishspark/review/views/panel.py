"""The lead's page: reviewers and their links, progress, and agreement."""

from collections import Counter, defaultdict

from flask import Blueprint, abort, current_app, g, redirect, request
from werkzeug.wrappers import Response

from ishspark.review.agreement import TwoVerdicts, agreement
from ishspark.review.pages import page, require_lead, site, whole_number

routes = Blueprint("panel", __name__, url_prefix="/panel")
routes.before_request(require_lead)


@routes.get("")
def overview() -> str:
    queues, judged = [], Counter[str]()
    verdicts: defaultdict[str, list[TwoVerdicts]] = defaultdict(list)
    for workflow in site().workflows.values():
        workflow.tidy()
        twice = []
        for rows, first, first_verdict, second, second_verdict in workflow.blind.twice_judged():
            twice.append(TwoVerdicts(first_verdict, second_verdict, rows))
            verdicts[first].append(twice[-1])
            verdicts[second].append(TwoVerdicts(second_verdict, first_verdict, rows))
        judged += workflow.blind.judged()
        queues.append(
            {
                "name": workflow.queue.name,
                "states": workflow.queue.progress().states,
                "seconds": workflow.blind.count_awaited(),
                "agreement": agreement(twice),
            }
        )
    reviewers = site().panel.reviewers()
    return page(
        "panel",
        queues=queues,
        reviewers=reviewers,
        judged=judged,
        agreements={each.name: agreement(verdicts[each.name]) for each in reviewers},
        share=site().panel.share,
        new_links=_unshown_links().pop(g.session, {}),
    )


@routes.post("/reviewers")
def add() -> Response:
    reviewer = site().panel.add(request.form.get("name", ""), "lead" in request.form)
    return _with_new_link(reviewer.name)


@routes.post("/links")
def change_link() -> Response:
    """A new link also revokes the earlier ones."""
    panel, name = site().panel, request.form.get("renew") or request.form.get("revoke", "")
    if name not in (each.name for each in panel.reviewers()):
        abort(404, "The panel has nobody of that name.")
    if "revoke" in request.form and name == g.reviewer.name:
        abort(400, "You cannot revoke your own link. A new link ends your earlier ones.")
    panel.revoke(name, but_session=g.session)
    return _with_new_link(name) if "renew" in request.form else redirect("/panel", 303)


@routes.post("/share")
def set_share() -> Response:
    site().panel.set_share(whole_number(request.form.get("percent", "")) / 100)
    return redirect("/panel", 303)


def _with_new_link(name: str) -> Response:
    """It waits in memory for the next page, so that a reload of that page makes no other."""
    link = current_app.extensions["guard"].link(site().panel.new_secret(name))
    _unshown_links().setdefault(g.session, {})[name] = link
    return redirect("/panel", 303)


def _unshown_links() -> dict[str, dict[str, str]]:
    return current_app.extensions.setdefault("unshown links", {})
