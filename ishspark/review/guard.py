"""What every request must pass, and what every answer carries."""

import logging
import traceback
from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import Flask, Response, abort, g, redirect, request
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response as AnyResponse

from ishspark.errors import InputError
from ishspark.review.pages import page, policy, site
from ishspark.review.panel import SESSION_SECONDS

LOOPBACK_NAMES = frozenset({"127.0.0.1", "localhost", "::1"})
LARGEST_REQUEST = 400_000

_log = logging.getLogger(__name__)
_REFUSALS = {
    401: "Open the private link that you were sent. If it fails, ask the lead for a new one.",
    404: "There is no such page. Its row may belong to another workspace.",
    413: "That is more text than a page takes.",
}


@dataclass(frozen=True)
class Guard:
    address: str
    """Where reviewers reach the server, such as https://review.example.org."""
    cookie: str
    """A browser sends a host's cookies to all its ports, so each panel has its own name."""

    def protect(self, app: Flask) -> None:
        app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
        app.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
        app.before_request(self._admit)
        app.after_request(_seal)
        app.add_url_rule("/join/<secret>", "join", self._join)
        app.add_url_rule("/leave", "leave", self._leave, methods=["POST"])
        app.register_error_handler(Exception, _refusal)
        app.extensions["guard"] = self

    def link(self, secret: str) -> str:
        return f"{self.address}/join/{secret}"

    def _admit(self) -> None:
        # A foreign name that resolves to this machine would give that site's scripts our pages.
        if _host_name() not in {*LOOPBACK_NAMES, urlsplit(self.address).hostname}:
            abort(400, "This server does not go by that name. The lead can set it with --url.")
        if not self._is_from_here():
            abort(403, "Requests from other sites are refused.")
        if request.endpoint != "join":
            g.session = request.cookies.get(self.cookie, "")
            g.reviewer = site().panel.signed_in(g.session) or abort(401)

    def _is_from_here(self) -> bool:
        """Or else a link that someone follows, as from a mail."""
        headers = request.headers
        if headers.get("Origin") not in (None, self.address, f"http://{request.host}"):
            return False
        followed = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
        return followed or headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")

    def _join(self, secret: str) -> AnyResponse:
        if not (session := site().panel.sign_in(secret)):
            abort(401, "This link has been revoked, or is cut short. Ask the lead for a new one.")
        if earlier := request.cookies.get(self.cookie):
            site().panel.sign_out(earlier)
        response, secure = redirect("/", 303), self.address.startswith("https:")
        response.set_cookie(
            self.cookie, session, SESSION_SECONDS, secure=secure, httponly=True, samesite="Lax"
        )
        return response

    def _leave(self) -> AnyResponse:
        site().panel.sign_out(g.session)
        del g.reviewer
        message = "To come back, open your private link again."
        response = Response(page("refusal", title="You have signed out", message=message))
        response.delete_cookie(self.cookie)
        return response


def _host_name() -> str | None:
    try:
        return urlsplit(f"//{request.headers.get('Host', '')}").hostname
    except ValueError:
        return None


def _seal(response: Response) -> Response:
    response.headers.update(
        {
            "Cache-Control": "no-store",
            "Content-Security-Policy": policy(),
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }
    )
    return response


def _refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, stock = error.code or 500, error.description == type(error).description
        message = (stock and _REFUSALS.get(status)) or error.description
    elif isinstance(error, InputError):
        status, message = 400, f"{str(error)[:1].upper()}{str(error)[1:]}."
    else:
        # An error's own message may quote an item, so only its type and place are logged.
        place = "".join(traceback.format_tb(error.__traceback__))
        _log.error("%s in %s\n%s", type(error).__name__, request.endpoint, place)
        status, message = 500, "The server failed. Its terminal shows where; tell the lead."
    if "X-Fragment" in request.headers:
        return Response(message, status, mimetype="text/plain")
    title = "You are not signed in" if status == 401 else "That did not work"
    return Response(page("refusal", title=title, message=message), status)
