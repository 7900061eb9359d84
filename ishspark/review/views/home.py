"""The first page: what is waiting. And the downloads of a folder of scores."""

from flask import Blueprint, Response, abort, g

from ishspark.review.pages import download, page, site
from ishspark.review.scores import Scores

routes = Blueprint("home", __name__)


@routes.get("/")
def waiting() -> str:
    queues = []
    for name, workflow in site().workflows.items():
        workflow.tidy()
        seconds = workflow.blind.count_awaited(g.reviewer.name)
        queues.append({"name": name, "queue": workflow.queue, "seconds": seconds})
    bank = site().bank
    return page(
        "home",
        queues=queues,
        forms=bank.forms.all() if bank else [],
        leaked=bank.exposure.to_retire() if bank else [],
        sources=bank.exposure.sources() if bank else [],
        runs={job: bank.store.last_run(job) for job in ("sync", "leaks")} if bank else {},
    )


@routes.get("/final-scores.csv")
def final_scores() -> Response:
    return download(
        _scores().final_scores(site().panel, _hidden(), g.reviewer.lead), "final-scores.csv"
    )


@routes.get("/training-responses.csv")
def training_responses() -> Response:
    return download(_scores().training_rows(site().panel, _hidden()), "training-responses.csv")


def _scores() -> Scores:
    return site().scores or abort(404)


def _hidden() -> set[int]:
    """A download must not show a rater the first score of a row that they may yet be given."""
    blind = site().workflows["responses"].blind
    return set() if g.reviewer.lead else set(blind.awaited(g.reviewer.name))
