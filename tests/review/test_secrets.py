"""Item text reaches only a reviewer, and stays text."""

import re
import socket
import stat

import pytest

from ishspark.review.workflow import Workflow
from tests.support.reports import HOSTILE
from tests.support.review import FORMULA, FRAGMENT, LEAK, SECRET, Person


def requests_of(app):
    """Every route with every method, on rows that exist."""
    for rule in app.url_map.iter_rules():
        for name in (
            ("pairs", "closest", "leaks", "leads", "responses")
            if "name" in rule.arguments
            else [""]
        ):
            path = re.sub("<.*?>", "1", re.sub("<any.*?>", name, rule.rule))
            yield from ((method, path) for method in rule.methods)


@pytest.mark.parametrize("folder", ["workspace", "scores"])
def test_every_route_needs_a_session(request, folder):
    lead = Person.lead_of(request.getfixturevalue(folder))
    revoked = lead.invite("Gone")
    lead.post("/panel/links", revoke="Gone")
    asked = [*requests_of(lead.app), ("GET", "/nowhere")]
    assert len(asked) > 60
    for client in (lead.app.test_client(), revoked.client):
        for method, path in asked:
            answer = client.open(path, method=method, query_string={"q": "Q00"})
            assert (answer.status_code, SECRET in answer.text) == (401, False), (method, path)
    assert revoked.client.get(revoked.link).status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
    ],
)
def test_other_sites_are_refused_even_with_a_session(lead, headers, status):
    vote = {"verdict": "confirmed", "edition": 9}
    for answer in (
        lead.client.get("/pairs/4", headers=headers),
        lead.client.post("/pairs/4", headers=headers, data=vote),
    ):
        assert (answer.status_code, SECRET in answer.text) == (status, False)
    assert "no pairs yet" in lead.text("/pairs/mine")


def test_a_link_in_a_mail_can_be_followed(lead):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert lead.client.get("/pairs/4", headers=headers).status_code == 200


def test_nothing_is_cached_and_no_link_is_stored(lead, workspace):
    for path in ("/pairs", "/repaired-forms.csv", "/nowhere"):
        assert lead.client.get(path).headers["Cache-Control"] == "no-store"
    secret = lead.link.rpartition("/")[2].encode()
    for file in workspace.glob("review.sqlite*"):
        assert secret not in file.read_bytes()
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_behind_tls_the_cookie_is_secure(workspace):
    lead = Person.lead_of(workspace, "https://review.example.org")
    cookie = lead.app.test_client().get(lead.link).headers["Set-Cookie"]
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(cookie.split("; "))


def test_a_fault_logs_no_text(lead, monkeypatch, caplog):
    def fail(workflow, reviewer, rows):
        raise ValueError(rows[0].subject.a.stem)

    monkeypatch.setattr(Workflow, "cards", fail)
    answer = lead.client.get("/pairs/4")
    assert answer.status_code == 500
    assert "ValueError" in caplog.text
    assert SECRET not in caplog.text + answer.text


def test_only_a_lead_manages_the_panel(lead):
    reviewer = lead.invite("One")
    asked = [each for each in requests_of(lead.app) if "panel" in each[1]]
    for method, path in asked:
        assert reviewer.client.open(path, method=method).status_code == 403


def test_markup_in_items_notes_and_names_is_text(lead):
    name = HOSTILE[-60:]
    lead.invite(name).decide("/pairs/4", "confirmed", note=HOSTILE)
    item = lead.get("/pairs/4").find_class("item")[0].find(".//a").get("href")
    for path in ("/pairs/4", LEAK, item, "/panel", "/items?q=onerror"):
        page = lead.get(path)
        assert name[-40:] in page.find(".//main").text_content()
        assert (len(page.findall(".//script")), page.findall(".//img")) == (1, [])
    assert lead.get("/pairs/4").find(".//q").text == HOSTILE


def test_a_downloaded_cell_is_never_a_formula(lead):
    assert lead.download("/forms/1/repaired.csv")[2]["Item"] == f"'{FORMULA}"


@pytest.mark.parametrize(
    "path",
    [
        "/pairs/all?min_score=much",
        "/pairs/all?show=some",
        "/pairs/all?after=1",
        "/pairs?skip=" + "9" * 30,
        "/pairs/9999",
        "/leaks/1",
        "/responses",
        "/items/x",
        "/forms/99",
    ],
)
def test_a_mistyped_address_gets_a_message(lead, path):
    answer = lead.client.get(path, headers=FRAGMENT)
    assert (answer.status_code in (400, 404), answer.mimetype) == (True, "text/plain")


def test_the_command_says_why_it_cannot_start(cli, workspace, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            ([tmp_path], "neither a workspace nor the output of score"),
            ([workspace, "--port", taken.getsockname()[1]], "Name another with --port"),
            ([workspace, "--url", "review.example.org"], "write it as https://"),
        ]:
            outcome = cli("review", *arguments)
            assert (outcome.status, outcome.stdout) == (2, "")
            assert cause in outcome.stderr
