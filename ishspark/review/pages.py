"""What all views use: the site, the page frame, addresses and downloads."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import pyarrow as pa
from flask import Response, abort, current_app, g, request

from ishspark.formats.csv_export import csv_chunks
from ishspark.report.rendering import assets, environment, own_content_only

if TYPE_CHECKING:
    from ishspark.review.site import Bank, Site

LARGEST_NUMBER = 2**53


def site() -> "Site":
    return current_app.extensions["site"]


def bank() -> "Bank":
    return site().bank or abort(404)


def require_lead() -> None:
    if not g.reviewer.lead:
        abort(403, "Only a lead may do that.")


def page(template: str, **values: Any) -> str:
    shared = {"reviewer": g.get("reviewer"), "site": site(), "path": request.path}
    shared |= {"style": _style(), "script": _script(), "address": address}
    return environment().get_template(f"review/{template}.html").render(shared | values)


def compile_templates() -> None:
    """So that the first reviewers do not wait for it."""
    own = [f"review/{file.name}" for file in (files(__package__) / "templates").iterdir()]
    for name in [*own, "pair_card.html", "leaks/leak_card.html", "scoring/response_card.html"]:
        environment().get_template(name)


def address(path: str, **query: Any) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path


def whole_number(text: str) -> int:
    """From an address or a form, where anything may have been typed."""
    if not (text.isascii() and text.isdecimal() and len(text) < len(str(LARGEST_NUMBER))):
        abort(400, "The address holds something else where a number should be.")
    return int(text)


def download(table: pa.Table, name: str) -> Response:
    response = Response(map(bytes, csv_chunks(table)), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


@cache
def policy() -> str:
    own = own_content_only(_style(), _script())
    return f"{own}; connect-src 'self'; form-action 'self'; frame-ancestors 'none'"


def _style() -> str:
    return assets("page.css", "cards.css", "review/app.css")


def _script() -> str:
    return assets("review/app.js")
