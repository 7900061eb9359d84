"""What one server serves: a workspace or a folder of scores, with its panel and its queues."""

from dataclasses import dataclass
from pathlib import Path

from ishspark.errors import InputError
from ishspark.report.result import Result
from ishspark.review.exposure import Exposure
from ishspark.review.finding_queue import ADDRESSES, FindingQueue
from ishspark.review.form_watch import FormWatch
from ishspark.review.panel import Panel
from ishspark.review.response_queue import ResponseQueue
from ishspark.review.scores import Scores
from ishspark.review.workflow import Workflow
from ishspark.storage import filesystem
from ishspark.storage.output import read_manifest
from ishspark.storage.workspaces import is_workspace
from ishspark.workspace.lookup import Lookup
from ishspark.workspace.search import Search
from ishspark.workspace.store import Store


@dataclass(frozen=True)
class Bank:
    store: Store
    forms: FormWatch
    lookup: Lookup
    exposure: Exposure


@dataclass(frozen=True)
class Site:
    name: str
    panel: Panel
    workflows: dict[str, Workflow]
    language: str
    bank: Bank | None = None
    scores: Scores | None = None

    @classmethod
    def open(cls, folder: str) -> "Site":
        path = Path(folder).resolve()
        if is_workspace(path):
            store, panel = Store.synced(path), Panel(path)
            queues = [FindingQueue(store, name) for name in ADDRESSES]
            workflows = {queue.name: Workflow(panel, queue) for queue in queues}
            bank = Bank(store, FormWatch(store), Lookup(store), Exposure(store))
            return cls(path.name, panel, workflows, Search.kept(store).space.language, bank)
        manifest = read_manifest(str(path)) if (path / filesystem.MANIFEST).is_file() else {}
        if manifest.get("job") != "score":
            raise InputError(
                f"{folder}: is neither a workspace nor the output of score, on this machine. "
                "Make a workspace with: ishspark sync BANK --workspace DIR"
            )
        scores, panel = Scores(Result(str(path), manifest)), Panel(path)
        workflow = Workflow(panel, ResponseQueue(panel, scores))
        return cls(
            path.name, panel, {workflow.queue.name: workflow}, scores.result.language, scores=scores
        )
