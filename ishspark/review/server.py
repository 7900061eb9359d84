"""The Flask app, and the Waitress server that runs it."""

import gc
import logging
import secrets
import socket
import sys
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import waitress
from flask import Flask

from ishspark.errors import InputError
from ishspark.review.guard import LARGEST_REQUEST, LOOPBACK_NAMES, Guard
from ishspark.review.pages import compile_templates
from ishspark.review.site import Site
from ishspark.review.turns import Turns
from ishspark.review.views import exposure, forms, home, items, panel, queues
from ishspark.workspace.lookup import Lookup

THREADS = 32
"""Each request needs one to wait for its turn in."""


def create_app(site: Site, address: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.extensions["site"] = site
    with site.panel.transaction():
        cookie = site.panel.fact("cookie") or f"ishspark-{secrets.token_hex(4)}"
        site.panel.set_fact("cookie", cookie)
    Guard(address, cookie).protect(app)
    for views in (home, queues, items, forms, exposure, panel):
        app.register_blueprint(views.routes)
    return app


def serve(folder: str, host: str, port: int, url: str | None, lead: str | None) -> None:
    """Print the lead's link, and answer requests until interrupted."""
    url = url and _origin(url)
    if not url and host in ("", "0.0.0.0", "::"):
        raise InputError(f"--host {host} needs --url: the address at which reviewers reach it")
    site = Site.open(folder)
    listener = _listen(host, port)
    address = url or f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    app = create_app(site, address)
    if host not in LOOPBACK_NAMES and not address.startswith("https:"):
        _say("Warning: without TLS, others on the network can read the items and the links")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = waitress.create_server(
        Turns(app),
        sockets=[listener],
        threads=THREADS,
        max_request_body_size=4 * LARGEST_REQUEST,
        ident="",
        inbuf_overflow=sys.maxsize,  # past these two, text would pass through temporary files
        outbuf_overflow=sys.maxsize,
    )
    compile_templates()
    if site.bank:
        threading.Thread(target=_warm, args=[site.bank.lookup], daemon=True).start()
    name = site.panel.lead(lead).name
    _say(f"Serving {folder}; Ctrl-C stops it. This link is private, and signs in as {name}:")
    print(app.extensions["guard"].link(site.panel.new_secret(name)), flush=True)
    with suppress(KeyboardInterrupt):
        server.run()


def _warm(lookup: Lookup) -> None:
    """A stem of many sentences is also compared with the bank's passages, which takes seconds."""
    lookup.warm()
    lookup.collisions(" ".join(f"This is sentence {n} of a very long passage." for n in range(30)))
    gc.freeze()  # or each full collection would walk the bank's terms while requests wait


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on {host}, port {port} ({error}). Name another with --port"
        ) from None


def _origin(url: str) -> str:
    """As a browser spells it."""
    parts = urlsplit(url.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
        raise InputError(f"--url {url}: write it as https://review.example.org, without a path")
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"


def _say(message: str) -> None:
    print(message, file=sys.stderr)
