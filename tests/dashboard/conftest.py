"""A real browser on a real daemon. A script's error, or anything that the policy blocks, fails the test."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest import mock

import pytest
from playwright.sync_api import expect, sync_playwright

from experience_engine.demo import history
from experience_engine.demo.player import play_all
from experience_engine.engine import Engine
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store
from tests.support.isolation import isolated_environment, missing
from tests.support.product import PATIENCE

_MAC = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"


# Not for the whole session: Playwright keeps an event loop running, which the async tests cannot share.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    env = isolated_environment(tmp_path_factory.mktemp("browser"))
    found = (shutil.which(name, path=env["PATH"]) for name in ("google-chrome", "chromium", _MAC))
    if not (program := next(filter(None, found), None)):
        missing("Chromium")
    expect.set_options(timeout=1000 * PATIENCE)
    with mock.patch.dict(os.environ, env, clear=True):
        playwright = sync_playwright().start()
    yield playwright.chromium.launch(executable_path=program, env=env)
    playwright.stop()


@pytest.fixture
def page(browser):
    """A visitor who is not signed in."""
    with closing(browser.new_context(permissions=["clipboard-read", "clipboard-write"])) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
        page.on("request", lambda it: it.url.startswith("http://127.0.0.1:") or faults.append(it.url))
        yield page
    assert not faults


@pytest.fixture
def stock(xp):
    """Lets a function fill the store, before the daemon starts."""

    def stock(fill):
        xp.home.prepare()
        with closing(Engine(Store(open_database(xp.home, Settings())), Settings())) as engine:
            with ThreadPoolExecutor() as apart:  # Playwright has this thread's event loop
                apart.submit(fill, engine).result()
            engine.store.save()

    return stock


@pytest.fixture
def lived_in(stock):
    stock(lambda engine: play_all(engine, history.sessions(time.time())))


@pytest.fixture
def sign_in(xp, page):
    """Follows the command's link, and returns a function that opens a page by its path."""

    def sign_in():
        xp.env["HF_HUB_OFFLINE"] = "1"
        link = xp.json("dashboard")["url"]
        base = link.partition("/sign-in")[0]
        page.goto(link)
        page.wait_for_url(f"{base}/")
        return lambda path: page.goto(base + path)

    return sign_in
