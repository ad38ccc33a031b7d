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
from tests.support.product import PATIENCE, Product

_MAC = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"


# Not for the whole session: Playwright keeps an event loop running, which the async tests cannot share.
@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    """One tab for all the tests of a file, because a new window costs Chromium seconds."""
    env = isolated_environment(tmp_path_factory.mktemp("browser"))
    found = (shutil.which(name, path=env["PATH"]) for name in ("google-chrome", "chromium", _MAC))
    if not (program := next(filter(None, found), None)):
        missing("Chromium")
    expect.set_options(timeout=1000 * PATIENCE)
    with mock.patch.dict(os.environ, env, clear=True):
        playwright = sync_playwright().start()
    browser = playwright.chromium.launch(executable_path=program, env=env, args=["--disable-gpu"])
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(1000 * PATIENCE)
    yield context.new_page()
    playwright.stop()


@pytest.fixture
def page(tab):
    """A visitor who is not signed in."""
    faults, size = [], tab.viewport_size
    listeners = {
        "pageerror": lambda error: faults.append(error.message),
        "console": lambda line: "Content Security Policy" in line.text and faults.append(line.text),
        "request": lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    if tab.url.startswith("http"):
        tab.evaluate("localStorage.clear(); sessionStorage.clear()")
    tab.goto("about:blank")
    tab.context.clear_cookies()
    tab.set_viewport_size(size)
    tab.emulate_media(color_scheme="light")
    assert not faults


def _fill_store(xp, fill):
    xp.home.prepare()
    with closing(Engine(Store(open_database(xp.home, Settings())), Settings())) as engine:
        with ThreadPoolExecutor() as apart:  # Playwright has this thread's event loop
            apart.submit(fill, engine).result()
        engine.store.save()


def _play_history(engine):
    play_all(engine, history.sessions(time.time()))


@pytest.fixture
def stock(xp):
    """Lets a function fill the store, before the daemon starts."""
    return lambda fill: _fill_store(xp, fill)


@pytest.fixture
def lived_in(stock):
    stock(_play_history)


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    """One home for all the tests of a file, so that its daemon starts once."""
    with closing(Product(isolated_environment(tmp_path_factory.mktemp("shared")))) as product:
        yield product


@pytest.fixture(scope="module")
def shared_history(shared_product):
    with mock.patch.dict(os.environ, shared_product.env, clear=True):
        _fill_store(shared_product, _play_history)
    return shared_product


@pytest.fixture
def sign_in(xp, page):
    """Follows a new link, and returns a function that opens a page by its path."""

    def sign_in():
        xp.env["HF_HUB_OFFLINE"] = "1"
        link = (xp.call if xp.connection.pid() else xp.json)("dashboard")["url"]
        base = link.partition("/sign-in")[0]
        page.goto(link)
        page.wait_for_url(f"{base}/")
        return lambda path: page.goto(base + path)

    return sign_in
