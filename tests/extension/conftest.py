"""The unpacked extension in a real Chromium. Local pages stand in for the chat sites, under their names."""

import json
import os
import shutil
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from experience_engine.environment.shipped import shipped
from tests.support.isolation import TOOLS, isolated_environment, missing
from tests.support.product import PATIENCE, eventually

_CHATS = Path(__file__).with_name("chats")
_MODULES = TOOLS / "editors" / "node_modules"
# As strict as a site could be about frames and isolation. Requests to loopback are left for us to refuse.
_HEADERS = {
    "Content-Security-Policy": "frame-src 'none'; img-src 'none'; script-src 'self' 'unsafe-inline'",
    "Cross-Origin-Embedder-Policy": "require-corp",
}


class Browser:
    def __init__(self, context):
        self.context = context
        self.worker = (context.service_workers or [context.wait_for_event("serviceworker")])[0]
        self.errors = []
        context.set_default_timeout(1000 * PATIENCE)
        context.route("https://*/**", _serve)
        context.on("weberror", lambda event: self.errors.append(event.error.message))

    def popup(self):
        page = self.context.new_page()
        page.goto(self.worker.url.replace("background.js", "popup.html"))
        return page

    def chat(self, site):
        page = self.context.new_page()
        page.goto(f"https://{site}/")
        page.wait_for_function("() => window.draft")
        return Chat(page)


class Chat:
    """Our overlay is closed to the page, and so to locators. It is worked by mouse, as a person does."""

    def __init__(self, page):
        self.page = page
        self.editor = page.locator("textarea, [contenteditable=true]")
        self.overlay = page.locator("experience-engine")

    @property
    def draft(self):
        return self.page.evaluate("draft()")

    def write(self, text):
        self.editor.click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(text)

    def badge(self):
        """The badge's text, as a screen reader gets it, or None."""
        tree = self.page.context.new_cdp_session(self.page).send("Accessibility.getFullAXTree")
        buttons = (node for node in tree["nodes"] if node.get("role", {}).get("value") == "button")
        return next((button["name"]["value"] for button in buttons), None)

    def click_badge(self):
        expect(self.overlay).to_be_attached()
        self._wait_for_no_panel()
        box = self.editor.bounding_box()
        self.page.mouse.click(box["x"] + box["width"] - 20, box["y"] - 20)
        return self.panel()

    def raise_event(self, browser, event, detail):
        """Opens the panel as the browser's own menu and shortcuts do, which cannot be reached from here."""
        self._wait_for_no_panel()
        active = "(await chrome.tabs.query({ active: true }))[0]"
        browser.worker.evaluate(f"async (detail) => {event}.dispatch(detail, {active})", detail)
        return self.panel()

    def _wait_for_no_panel(self):
        self._wait_for(lambda: len(self.page.frames) == 1)

    def panel(self):
        [frame] = self._wait_for(lambda: [frame for frame in self.page.frames if "/panel.html" in frame.url])
        frame.wait_for_function("() => innerHeight > 60")
        return frame

    def _wait_for(self, condition):
        # Playwright hears of frames only while it is being called.
        return eventually(lambda: self.page.wait_for_timeout(1) or condition())


def _serve(route):
    path = urlsplit(route.request.url).path
    if path.startswith("/modules/"):
        route.fulfill(path=_MODULES / path.removeprefix("/modules/"))
    elif path == "/chat.js":
        route.fulfill(path=_CHATS / "chat.js")
    else:
        page = (_CHATS / "chat.html").read_text().replace("IMPORT_MAP", _import_map())
        route.fulfill(body=page, content_type="text/html", headers=_HEADERS)


def _import_map():
    packages = [json.loads(path.read_text()) for path in _MODULES.glob("*/package.json")]
    imports = {one["name"]: f"/modules/{one['name']}/{one['module']}" for one in packages if "module" in one}
    return json.dumps({"imports": imports})


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    env = isolated_environment(tmp_path_factory.mktemp("browser"))
    # Google Chrome will not do: it takes no extension from the command line.
    if not (program := shutil.which("chromium", path=env["PATH"])):
        missing("Chromium")
    if not _MODULES.exists():
        missing("ProseMirror")
    expect.set_options(timeout=1000 * PATIENCE)
    with mock.patch.dict(os.environ, env, clear=True):
        playwright = sync_playwright().start()
    context = playwright.chromium.launch_persistent_context(
        Path(env["HOME"], "profile"),
        executable_path=program,
        env=env,
        ignore_default_args=["--disable-extensions"],
        args=[
            f"--load-extension={shipped('extension')}",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ],
    )
    yield Browser(context)
    context.close()
    playwright.stop()


@pytest.fixture
def browser(chromium):
    """Not paired. An error in any script fails the test."""
    chromium.worker.evaluate("chrome.storage.local.clear()")
    chromium.errors.clear()
    yield chromium
    for page in chromium.context.pages[1:]:
        page.close()
    assert not chromium.errors
