"""Every job's page, from real runs on the examples."""

import csv
import shlex
import shutil
from contextlib import chdir

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from ishspark.cli.demo_steps import MONTH, STEPS
from ishspark.cli.pages import PAGES, write_report
from ishspark.enemies.kinds import Kind
from ishspark.leaks.evidence import KINDS
from ishspark.report import wording
from ishspark.scoring.evaluation.bootstrap import OVERALL
from ishspark.similarity.tuning.tables import TUNED
from ishspark.storage import saved_tables
from tests.support.reports import HOSTILE, download, faults_of, manifest_of, rows_of

REPORTED = [step.name for step in STEPS + MONTH if step.command.split()[0] in PAGES]
USERS_COLUMNS = {
    *("id", "id_a", "id_b", "stem", "passage", "topic", "model", "element", "form", "reason"),
    *("source", "url", "excerpt", "before", "after", "prompt_id", "response_id", "question"),
    *("response", "text", "closest_reference", "label", "predicted", "subgroup", "group"),
    *("raised_by", "review_words"),
}


@pytest.fixture(scope="module")
def run(cli, demo, tmp_path_factory):
    """Runs a command in a folder that holds `examples` and the demo's results."""
    folder = shutil.copytree(demo, tmp_path_factory.mktemp("pages") / "demo")

    def run_command(command, out, status=0):
        with chdir(folder):
            assert cli(*shlex.split(command), "--out", out).status == status
        return folder / out

    return run_command


@pytest.fixture(scope="module")
def results(demo):
    return {step.name: demo / step.name for step in STEPS + MONTH}


def test_every_kind_has_its_words():
    terms = wording.TERMS
    assert set(terms["enemy_kinds"]) == {kind.name for kind in Kind}
    assert set(terms["leak_kinds"]) == set(KINDS)
    assert set(terms["tuned"]) == set(TUNED)


@pytest.mark.parametrize("job", [name for name in REPORTED if not name.startswith("new-")])
def test_users_text_stays_text_and_the_page_is_accessible(visitor, results, tmp_path, job):
    folder = shutil.copytree(results[job], tmp_path / job)
    manifest = manifest_of(folder)
    for name in manifest["tables"]:
        table = saved_tables.read(str(folder / f"{name}.parquet"))
        for column in USERS_COLUMNS.intersection(table.column_names):
            texts = table[column].cast(pa.string())
            longer = pc.binary_join_element_wise(texts, HOSTILE, " ")
            texts = pc.if_else(pc.equal(texts, OVERALL), texts, longer)
            table = table.set_column(table.column_names.index(column), column, texts)
        saved_tables.write(table, str(folder / f"{name}.parquet"))
    write_report(str(folder), manifest | {"warnings": [HOSTILE]})
    page = visitor.open(folder)
    assert HOSTILE in page.locator("main").inner_text()
    assert (page.evaluate("window.ran"), page.locator("img").count()) == (None, 0)
    is_secret = job not in ("space", "tune", "evaluate")
    assert ("Confidential" in page.locator(".masthead").inner_text()) == is_secret
    assert faults_of(page) == []


@pytest.mark.parametrize("job", ["items", "generate", "enemies", "leaks", "references", "score"])
def test_no_text_pages_quote_nothing(run, results, job):
    step = next(step for step in STEPS if step.name == job)
    command = step.command.replace("--format xlsx", "")
    bare = run(f"{command} --no-text", f"{job}-bare", step.status) / "report.html"
    table, column = {"references": ("references", "text"), "score": ("scores", "response")}.get(
        job, ("items", "stem")
    )
    texts = [row[column] for row in rows_of(results[job], table) if len(row[column] or "") > 20]

    def quoted(file):
        page = file.read_text("utf-8").replace("<mark>", "").replace("</mark>", "")
        return [text for text in texts if text[:20] in page]

    assert quoted(results[job] / "report.html")
    assert not quoted(bare)
    assert "ids and numbers only" in bare.read_text("utf-8")


def test_the_demos_index_links_every_report(visitor, demo, results):
    page = visitor.open(demo, "index.html")
    links = [link.get_attribute("href") for link in page.locator("a").all()]
    assert links == [f"{name}/report.html" for name in REPORTED]
    assert all((demo / link).exists() for link in links)
    assert not list(results["vectors"].glob("*.html"))
    for name in REPORTED:
        assert 'href="../index.html"' in (demo / name / "report.html").read_text("utf-8")


def test_leaks_are_grouped_by_item_or_source(visitor, run, results, tmp_path):
    collected = results["leaks"].parent / "examples" / "collected"
    later = shutil.copytree(collected, tmp_path / "later")
    (later / "mirror.txt").write_text(
        "Which pigment lets a leaf absorb light for photosynthesis?\n"
        "A. Melanin\nB. Keratin\nC. Chlorophyll\nD. Myoglobin"
    )
    folder = run(f"leaks examples/bank.csv --sources {later} --previous leaks", "later")
    page, leaks = visitor.open(folder), rows_of(folder, "leaks")
    items = page.locator("#leaks .item:visible h3").all_inner_texts()
    assert sorted(text.split()[0] for text in items) == sorted({leak["id"] for leak in leaks})
    assert page.locator("#leaks blockquote:visible").count() == len(leaks) > len(items)
    page.get_by_label("Group by").select_option("source")
    sources = [row["source"] for row in rows_of(folder, "sources") if row["items"]]
    headings = page.locator(".group").all_inner_texts()
    assert (headings[0], sorted(headings)) == (sources[0], sorted(sources))
    assert page.locator("#leaks .item:visible").count() == len(leaks)
    page.locator("#leaks").get_by_label("History").select_option("new")
    assert page.locator(".group").all_inner_texts() == [f"{later}/mirror.txt"]


def test_an_audit_shows_its_figures_and_changes(visitor, run, results):
    run("generate examples/models --sample 10", "fewer")
    folder = run("audit fewer --previous audit", "audit-again")
    page, models = visitor.open(folder), rows_of(folder, "models")
    table = page.get_by_role("region", name="Similarity within each model")
    for model in models:
        cells = table.locator("tr", has_text=model["model"]).locator("td").all_inner_texts()
        names = [f"{m}_{name}" for m in ("ish", "csi") for name in ("min", "max", "mean", "sd")]
        assert cells[2:10] == [wording.figure(model[name]) for name in names]
    assert page.locator(".panel circle").count() == 2 * len(models)
    assert page.get_by_role("region", name="Changes").locator("tbody tr").count() == len(models)


def test_a_confusion_matrix_has_people_in_its_rows(visitor, run, tmp_path):
    (tmp_path / "scores.csv").write_text(
        "prompt_id,response_id,label,predicted\np,1,2,10\np,2,2,10\np,3,2,2\np,4,10,10\n"
    )
    page = visitor.open(run(f"evaluate {tmp_path}/scores.csv", "tiny"))
    rows = page.locator(".panel .confusion tbody tr").all_inner_texts()
    assert [row.split() for row in rows] == [["2", "1", "2"], ["10", "0", "1"]]
    assert "50.0% of the time" in page.locator("h1").inner_text()


def test_the_review_queue_takes_scores_that_other_jobs_read(visitor, run, results, tmp_path):
    page = visitor.open(results["score"])
    queue = [row for row in rows_of(results["score"], "scores") if row["review"]]
    queue.sort(key=lambda row: (row["confidence"], row["prompt_id"], row["response_id"]))
    places = [f"Response {row['response_id']}, prompt {row['prompt_id']}" for row in queue]
    assert page.locator(".place").all_inner_texts()[: len(places)] == places != []
    assert "The nearest answers that people scored" in page.locator(".card").last.inner_text()
    page.locator(".card").first.press("2")
    page.reload()
    file = download(page, tmp_path / "human.csv")
    assert "Your score" in page.inner_text(".filters")
    assert queue[0]["response"] not in page.evaluate("JSON.stringify(localStorage)")
    assert manifest_of(run(f"evaluate {file}", "rated"))["counts"]["compared"] == 1
    with open(file, encoding="utf-8-sig", newline="") as text:
        (row,) = csv.DictReader(text)
    assert (row["response"], row["label"]) == (queue[0]["response"], "2")
