import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from experience_engine.server.dashboard.sign_ins import TICKET_SECONDS, VISIT_SECONDS, SignIns, sign_ins_of


@pytest.fixture
def xp(shared_product):
    return shared_product


def test_a_visitor_who_is_not_signed_in_sees_only_how_to(page, xp):
    id = xp.json("remember", "A private rule.")["id"]
    base = xp.call("dashboard")["url"].partition("/sign-in")[0]
    for path in (
        "",
        "/review",
        "/saves",
        "/lessons",
        f"/lessons/{id}",
        "/cases",
        "/skills",
        "/evolution",
        "/try",
        "/live",
    ):
        response = page.goto(base + path)
        assert response.status == 401
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert "unsafe" not in response.headers["content-security-policy"]
        expect(page.locator("main")).to_contain_text("experience dashboard")
        assert "private" not in page.content()
    assert page.request.post(f"{base}/do/forget", data={"id": id}).status == 401


def test_a_link_works_once_and_signing_out_ends_the_visit(page, xp):
    link = xp.json("dashboard")["url"]
    base = link.partition("/sign-in")[0]
    page.goto(link)
    page.wait_for_url(f"{base}/")
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["path"]) == (True, "Strict", "/dashboard")
    assert xp.home.token() not in link + cookie["value"] + page.evaluate("JSON.stringify(localStorage)")

    page.goto(base.removesuffix("dashboard"))
    assert page.url == f"{base}/"
    page.goto(link)  # used, but this visitor is signed in
    page.wait_for_url(f"{base}/")

    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url(f"{base}/sign-in")
    kept = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    assert httpx.get(f"{base}/", headers=kept, trust_env=False).status_code == 401
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("has been used")
    assert page.url == f"{base}/sign-in"


def test_a_change_needs_the_key_and_our_own_origin_as_well_as_the_cookie(sign_in, page, xp):
    sign_in()
    id = xp.call("remember", text="A rule.")["id"]
    (cookie,) = page.context.cookies()
    key = {"X-Dashboard-Key": page.evaluate("localStorage.dashboardKey")}
    headers = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    with httpx.Client(
        base_url=page.url.removesuffix("/dashboard/"), headers=headers, trust_env=False
    ) as client:

        def forget(headers):
            return client.post("/dashboard/do/forget", json={"id": id}, headers=headers).status_code

        assert forget({}) == 401
        assert forget(key | {"Origin": "http://127.0.0.1:1"}) == 403
        assert (
            client.post("/control/list", headers={"Authorization": f"Bearer {cookie['value']}"}).status_code
            == 401
        )
        assert xp.call("show", id=id)["status"] == "active"
        assert forget(key) == 200


def test_tickets_and_visits_expire():
    sign_ins = SignIns()
    assert sign_ins.exchange(sign_ins.ticket(0), TICKET_SECONDS) is None
    visit = sign_ins.exchange(sign_ins.ticket(0), 1)
    assert sign_ins.visit(visit.cookie, VISIT_SECONDS) == visit
    assert sign_ins.visit(visit.cookie, VISIT_SECONDS + 1) is None


def test_two_first_requests_at_once_share_their_tickets(monkeypatch):
    both_inside = threading.Barrier(2, timeout=60)

    def meet(self):
        both_inside.wait()

    monkeypatch.setattr(SignIns, "__init__", meet)
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(sign_ins_of, [object()] * 2)
    assert first is second


def test_the_command_hands_its_link_to_the_browser(xp, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$1" >> "$0.opened"\n')
    browser.chmod(0o700)
    xp.env["BROWSER"] = str(browser)
    xp.run("dashboard", "--no-open")
    printed = xp.run("dashboard").stdout
    assert browser.with_suffix(".opened").read_text().split() == printed.split()[-1:]


def test_a_daemon_that_serves_no_page_does_not_load_the_templates():
    code = "import sys, experience_engine.server.app; print('jinja2' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
