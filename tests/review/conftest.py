import shutil
from urllib.parse import urlsplit

import pytest

from tests.support.review import Person, fill_scores, fill_workspace


@pytest.fixture(scope="session")
def _filled(tmp_path_factory):
    return fill_workspace(tmp_path_factory.mktemp("review") / "bank")


@pytest.fixture
def workspace(_filled, tmp_path):
    return shutil.copytree(_filled, tmp_path / "bank")


@pytest.fixture
def scores(tmp_path):
    return fill_scores(tmp_path / "scores")


@pytest.fixture
def lead(workspace):
    return Person.lead_of(workspace)


@pytest.fixture
def sign_in(browser):
    """Follows a link in a browser of its own. No page may fail, or ask another host for a thing."""
    hosts, errors = set(), []

    def follow(link):
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.set_default_timeout(60_000)
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.on("pageerror", errors.append)
        page.goto(link)
        return page

    yield follow
    for context in browser.contexts:
        context.close()
    assert (hosts, errors) == ({"127.0.0.1"}, [])
