"""Takes the manual's pictures again, from the folder that `ishspark demo` wrote.

python -m benchmarks.screenshots DEMO
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import ishspark
from tests.support.reports import chromium
from tests.support.review import follow, server, type_keys

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main(demo: Path) -> None:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 720})

        def picture(name: str) -> None:
            page.evaluate("scrollTo(0, 0)")
            page.screenshot(path=IMAGES / f"{name}.png")

        page.goto((demo / "enemies" / "report.html").as_uri())
        picture("enemies-report")
        with server(demo / "score") as running:
            page.goto(running.link)
            page.goto(f"{running.address}/responses")
            picture("review-responses")
        with server(demo / "workspace") as running:
            page.goto(running.link)
            picture("review-waiting")
            follow(page, "To retire")
            picture("review-retire")
            page.goto(f"{running.address}/leaks")
            picture("review-leaks")
            page.goto(f"{running.address}/pairs?kind=reworded")
            type_keys(page, "tOne fact, asked twice\ne")
            picture("review-pairs")
            page.goto(f"{running.address}/panel")
            page.get_by_label("Name").fill("Reviewer 1")
            follow(page, "Add a reviewer", "button")
            page.reload()
            picture("review-panel")
            follow(page, "Forms")
            follow(page, "Form B")
            picture("review-forms")
            sign_off(page)
            id = page.locator("[aria-label=Items] tbody th").first.inner_text()
            bank = (demo / "examples" / "bank_next_month.csv").read_text("utf-8")
            edited = re.sub(rf'(?m)^{id},\w+,"?', r"\g<0>Choose one. ", bank)
            (export := demo / "edited.csv").write_text(edited, "utf-8")
            ishspark("sync", export, "--workspace", demo / "workspace", "--out", demo / "edited")
            page.reload()
            picture("review-record")
        page.goto(two_months(demo / "examples").as_uri())
        picture("run")


def sign_off(page) -> None:
    form = page.url
    while page.locator(".fault button.primary").count():
        with page.expect_navigation():
            page.locator(".fault button.primary").first.click()
    follow(page, re.compile(r"Review \d+ close pairs"))
    while cards := page.locator(".work").count():
        type_keys(page, "n" * cards)
        follow(page, "Next pairs")
    page.goto(form)
    follow(page, "Sign off", "button")


def two_months(examples: Path) -> Path:
    project = examples / "project.toml"
    project.write_text('[run]\nbank = "bank.csv"\nsources = "collected"\nforms = "forms.csv"\n')
    for _ in range(2):
        subprocess.run([sys.executable, "-m", "ishspark", "run", project], check=False)
        shutil.copy(examples / "bank_next_month.csv", examples / "bank.csv")
    return examples / "results" / "index.html"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(shutil.copytree(sys.argv[1], f"{scratch}/demo")))
