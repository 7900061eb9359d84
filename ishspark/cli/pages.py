"""Which page reports each job. A page is made from saved tables and the manifest alone."""

import gc
from collections.abc import Mapping
from importlib import import_module
from typing import Any

PAGES = {
    "run": "cli.month.page",
    "items": "items.page",
    "space": "similarity.page",
    "pairs": "similarity.page",
    "tune": "similarity.tuning.page",
    "generate": "pools.page",
    "audit": "pools.page",
    "select": "pools.page",
    "enemies": "enemies.page",
    "leaks": "leaks.page",
    "sync": "workspace.page",
    "forms": "workspace.page",
    "decisions": "workspace.page",
    "history": "workspace.page",
    "references": "scoring.response_pages",
    "features": "scoring.response_pages",
    "train": "scoring.agreement_page",
    "score": "scoring.response_pages",
    "evaluate": "scoring.agreement_page",
    "demo": "cli.demo",
}
"""Job X's page is the function X of this module.

`vectors` has none: its folder goes to a partner, and holds only what the partner needs.
"""


def page_name(job: str) -> str | None:
    """The file that a job's page is written to, if it has one."""
    if job not in PAGES:
        return None
    return "index.html" if job in ("demo", "run") else "report.html"


def write_report(folder: str, manifest: Mapping[str, Any]) -> None:
    from ishspark.report.result import Result
    from ishspark.storage import filesystem

    job = manifest["job"]
    if name := page_name(job):
        page = getattr(import_module(f"ishspark.{PAGES[job]}"), job)
        was_collecting = gc.isenabled()
        gc.disable()  # a page makes many small objects and no cycles: collecting adds a third
        try:
            html = page(Result(folder, manifest))
        finally:
            if was_collecting:
                gc.enable()
        filesystem.write_bytes(filesystem.join(folder, name), html.encode())
