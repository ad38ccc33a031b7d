"""The extension as a person uses it, with a real daemon."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from experience_engine.server.extension.suggestions import INTRODUCTION
from tests.support.product import eventually

SITES = {"ProseMirror": "claude.ai", "Quill": "gemini.google.com", "textarea": "chatgpt.com"}
RULE = "Never use `npm` here: the lock file is pnpm's."
MARKUP = 'In `npm` scripts, never print <img src=x onerror="window.ran=1"> or <b>bold</b> &amp; the like.'
DRAFT = "How do I add zebrafish with npm?"


def pair(browser, code):
    popup = browser.popup()
    popup.get_by_label("Pairing code").fill(code)
    popup.get_by_role("button", name="Pair", exact=True).click()
    return popup


@pytest.fixture
def paired(xp, browser):
    xp.env["HF_HUB_OFFLINE"] = "1"
    xp.run("remember", RULE)
    popup = pair(browser, xp.json("extension")["code"])
    expect(popup.get_by_role("status")).to_have_text("Connected to the daemon.")
    return popup


def test_advice_is_previewed_and_inserted_in_each_editor(xp, browser, paired, subtests):
    xp.call("remember", text=MARKUP, project=str(xp.project), command="npm run")
    xp.call("remember", text="Invoices are rounded half to even.", project=str(xp.project))
    expect(paired.get_by_label("Project").locator(":checked")).to_have_text("shop")
    for editor, site in SITES.items():
        with subtests.test(editor):
            chat = browser.chat(site)
            chat.write(DRAFT)
            assert eventually(chat.badge) == "Experience · 2"
            chat.page.keyboard.press("ControlOrMeta+a")  # what is selected must not be replaced
            panel = chat.click_badge()
            previewed = panel.locator("li span").all_text_contents()
            assert sorted(previewed) == sorted(text.replace("`", "") for text in (RULE, MARKUP))
            assert panel.locator("li img, li span b").count() == 0
            assert chat.draft == DRAFT
            assert not chat.page.evaluate("find('lock file')")
            assert "lock file" not in chat.page.content()

            chat.page.wait_for_timeout(1100)  # editors undo as one whatever happens within a second
            panel.get_by_role("button", name="Insert into draft").click()
            expect(chat.overlay).not_to_be_attached()  # what is in the draft is not offered again
            first, introduction, *notes = filter(None, chat.draft.splitlines())
            assert (first, introduction) == (DRAFT, INTRODUCTION)
            assert sorted(notes) == [f"- {MARKUP}", f"- {RULE}"]
            assert chat.page.evaluate("[sent, window.ran, document.querySelector('img, b')]") == [
                [],
                None,
                None,
            ]

            chat.page.keyboard.press("ControlOrMeta+z")
            assert chat.draft == DRAFT
            chat.page.keyboard.press("ControlOrMeta+z")
            assert len(chat.draft) < len(DRAFT)  # the earlier history is still there
    xp.run("stop")
    assert not [path for path, content in xp.files().items() if b"zebrafish" in content]


def test_the_person_chooses_what_is_inserted_and_the_page_cannot(xp, browser, paired):
    xp.call("remember", text=MARKUP, command="npm run")
    chat = browser.chat("claude.ai")
    chat.write(DRAFT)
    panel = chat.click_badge()
    panel.locator("li", has_text="never print").get_by_role("checkbox").uncheck()
    panel.get_by_role("button", name="Insert into draft").click()
    expect(chat.editor).to_contain_text(RULE)
    assert "never print" not in chat.draft
    eventually(lambda: chat.badge() == "Experience · 1")

    chat.raise_event(browser, "chrome.commands.onCommand", "preview")  # Alt+Shift+E
    chat.page.keyboard.press("Escape")
    expect(chat.editor).to_be_focused()
    assert chat.page.evaluate("document.querySelector('experience-engine').shadowRoot") is None
    assert chat.page.evaluate("window.chrome?.runtime ?? window.chrome?.storage ?? window.overlay") is None

    paired.get_by_label("Project").select_option("")
    chat.write("Once more, with npm")
    panel = chat.click_badge()
    expect(panel.locator("li")).to_have_count(1)
    expect(panel.get_by_role("heading")).to_have_text("From your rules")


def test_selected_text_waits_for_review(xp, browser, paired):
    chat = browser.chat("claude.ai")
    selected = chat.page.locator("#answer").inner_text()
    browser.worker.evaluate("chrome.contextMenus.update('propose', {})")  # fails if there is no such item
    panel = chat.raise_event(browser, "chrome.contextMenus.onClicked", {"selectionText": selected})
    expect(panel.get_by_role("textbox")).to_have_value(selected)
    for text, answer in (("x " * 600, "between 1 and 1,000 characters"), (selected, "Saved.")):
        panel.get_by_role("textbox").fill(text)
        panel.get_by_role("button", name="Save").click()
        expect(panel.get_by_role("status")).to_contain_text(answer)
    [waiting] = xp.call("list", status="proposed")["lessons"]
    assert (waiting["advice"], waiting["project"]) == (selected, str(xp.project))
    assert "migrations" not in str(xp.hook("SessionStart"))
    xp.run("review", "--accept", waiting["id"])
    assert "migrations" in str(xp.hook("SessionStart"))


def test_a_revoked_browser_gets_nothing_until_it_is_paired_again(xp, browser, paired):
    chat = browser.chat("chatgpt.com")
    chat.write(DRAFT)
    expect(chat.overlay).to_be_attached()
    invitation = xp.json("extension")
    [listed] = invitation["browsers"]
    assert xp.run("extension", "--revoke", listed["id"]).stdout == "Revoked 1 browser.\n"
    chat.page.keyboard.type(" Thanks.")
    expect(chat.overlay).not_to_be_attached()
    expect(browser.popup().get_by_role("status")).to_contain_text("pairing was revoked")

    expect(pair(browser, "nonsense").get_by_role("status")).to_contain_text("not a pairing code")
    popup = pair(browser, f" {invitation['code'].lower()} ")
    expect(popup.get_by_role("status")).to_have_text("Connected to the daemon.")
    popup.get_by_role("button", name="Unpair").click()
    expect(popup.get_by_role("status")).to_have_text("This browser is not paired yet.")
    assert xp.json("extension")["browsers"] == []
    expect(pair(browser, invitation["code"]).get_by_role("status")).to_contain_text("wrong, used or expired")


def test_a_stopped_daemon_leaves_the_chat_alone(xp, browser, paired):
    chat = browser.chat("gemini.google.com")
    chat.write(DRAFT)
    expect(chat.overlay).to_be_attached()
    port = xp.connection.status()["port"]
    xp.run("stop")
    chat.page.keyboard.type(" Thanks.")
    expect(chat.overlay).not_to_be_attached()
    chat.page.keyboard.press("Enter")
    assert chat.page.evaluate("sent") == [f"{DRAFT} Thanks."]
    said = f"The daemon does not answer on port {port}. Run experience start."
    expect(browser.popup().get_by_role("status")).to_have_text(said)

    received = []

    class OtherProgram(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            received.append((self.path, self.headers["Authorization"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"proof": "00"}).encode())

    with HTTPServer(("127.0.0.1", port), OtherProgram) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        chat.write(DRAFT)
        eventually(lambda: received)
        expect(browser.popup().get_by_role("status")).to_contain_text("Another program answers")
        server.shutdown()
    assert set(received) == {("/extension/identify", None)}

    xp.run("start")
    chat.write("Is npm back?")
    expect(chat.overlay).to_be_attached()
