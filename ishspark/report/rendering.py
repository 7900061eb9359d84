"""Templates to HTML. Every value is escaped, and a page may load nothing."""

import base64
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from ishspark.report import wording
from ishspark.report.result import Result, Top
from ishspark.report.verdicts import earlier_verdicts, is_of_workspace
from ishspark.version import __version__

LIST_BYTES = 7_000_000
"""What a page's main list may take of its 10 MB."""


_INDEX = ContextVar("index", default="")


@contextmanager
def linked_to_index(words: str) -> Iterator[None]:
    """Pages that are made meanwhile link to the `index.html` beside their folder."""
    token = _INDEX.set(words)
    try:
        yield
    finally:
        _INDEX.reset(token)


class _Environment(jinja2.Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """`row.items` is a row's column, not the method of its dict."""
        if type(obj) is dict and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


def render_page(template: str, result: Result, **values: Any) -> str:
    style = assets("page.css", "cards.css", "charts.css")
    script = assets("lists.js", "verdicts.js")
    policy = f"{own_content_only(style, script)}; form-action 'none'"
    manifest = result.manifest
    shared = {
        "result": result,
        "manifest": manifest,
        "counts": result.counts,
        "index": _INDEX.get(),
    }
    shared |= {"settings": manifest["settings"], "style": style, "script": script, "policy": policy}
    return environment().get_template(f"{template}.html").render(shared | values)


def render_cards(
    template: str,
    top: Top,
    display: Callable[[Any], Any] | None = None,
    budget: int = LIST_BYTES,
    **values: Any,
) -> Top:
    """A card for each of the first rows that fit the budget, sorted by `display` if given."""
    card = environment().get_template(f"{template}_card.html").make_module(values).card  # type: ignore[attr-defined]
    cards = []
    for row in top.rows:
        html = card(row)
        budget -= len(html.encode())
        if budget < 0:
            break
        cards.append((row, html))
    if display:
        cards.sort(key=lambda shown: display(shown[0]))
    return top._replace(rows=[html for _, html in cards])


@cache
def environment() -> jinja2.Environment:
    # Compiling a page's templates takes a tenth of a second, so they are kept as Python's code is.
    kept = os.path.join(os.path.dirname(__file__), "__pycache__")
    compiled = jinja2.FileSystemBytecodeCache(kept, f"template-%s-{__version__}.cache")
    templates = _Environment(
        bytecode_cache=compiled if os.access(kept, os.W_OK) else None,
        loader=jinja2.FunctionLoader(partial(_read, "templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {each.__name__: each for each in wording.FILTERS}
    templates.policies["json.dumps_kwargs"] = {}  # to sort keys would make an encoder each time
    templates.globals["TERMS"] = wording.TERMS
    templates.globals |= {each.__name__: each for each in (earlier_verdicts, is_of_workspace)}
    return templates


@cache
def assets(*names: str) -> Markup:
    return Markup("\n".join(_read("assets", name) for name in names))


def own_content_only(style: str, script: str) -> str:
    """A Content-Security-Policy that allows this style and this script, and no request."""
    return (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "img-src data:; base-uri 'none'"
    )


def _read(folder: str, name: str) -> str:
    """`leaks/page.html` is in that folder of `ishspark.leaks`; a bare name is shared."""
    package, _, file = name.rpartition("/")
    return (files(f"ishspark.{package or 'report'}") / folder / file).read_text("utf-8")


def _digest(content: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()
