"""Each action is taken in a real browser, and judged by what the installed hook then says."""

import json
import re
import subprocess
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import expect

from experience_engine.core.lessons import Detector, Source, Status
from experience_engine.core.triggers import CommandTrigger
from experience_engine.demo import singletons
from experience_engine.demo.history import SHOP
from tests.support.agents import Agent, Say, Shell, git_project
from tests.support.records import note
from tests.support.story import Story

BAD = "gh pr diff 9 --stat"


def press(page, name, message=None, within=None):
    (within or page).get_by_role("button", name=name, exact=True).click()
    if message:
        expect(page.locator("#toast")).to_contain_text(message)


def bad_flag(root):
    story = Story(root, time.time() - 3600).fails("gh pr diff 7 --stat", "unknown flag: --stat")
    return story.runs("gh pr diff 7 --name-only")


def before_edit(xp, folder, path, text):
    edit = {"file_path": f"{folder}/{path}", "old_string": "", "new_string": text}
    return json.dumps(xp.hook("PreToolUse", cwd=str(folder), tool_name="Edit", tool_input=edit))


def test_each_action_reaches_the_hook_in_a_second_project_and_outlives_a_restart(stock, sign_in, page, xp):
    second = Path(xp.env["HOME"], "blog")
    second.mkdir()

    def heard():
        return xp.before(BAD), xp.before(BAD, cwd=str(second))

    stock(lambda engine: engine.observe(bad_flag(xp.project).batch))
    visit = sign_in()
    id = xp.call("list")["lessons"][0]["id"]
    visit(f"/lessons/{id}")

    press(page, "Wrong", "do not hear it")
    assert heard() == ("", "")
    press(page, "Restore", "Restored. It speaks")
    assert all(heard())
    for _ in range(3):
        press(page, "Right", "as right")
        visit(f"/lessons/{id}")
    expect(page.locator("main")).to_contain_text("Your verdict: right")
    assert len(xp.call("show", id=id)["evidence"]) == 1
    press(page, "Archive", "Archived.")
    assert heard() == ("", "")
    press(page, "Restore", "Restored.")

    press(page, "Edit")
    page.get_by_label("What agents are told").fill("Discarded words.")
    press(page, "Cancel")
    press(page, "Edit")
    expect(page.get_by_label("What agents are told")).to_have_value(re.compile("does not accept"))
    page.get_by_label("What agents are told").fill("Ask for the names only.")
    press(page, "Save", "Saved.")
    press(page, "Pin", "Pinned.")
    other = xp.call("remember", text="Never run `pulumi up`.")["id"]
    assert xp.before("pulumi up")
    visit(f"/lessons/{other}")
    press(page, "Forget", "Forgotten.")

    xp.connection.stop()
    sign_in()(f"/lessons/{id}")
    assert not xp.before("pulumi up")
    assert ["Ask for the names only." in said for said in heard()] == [True, True]
    assert xp.call("show", id=id)["pinned"]

    press(page, "Unpin", "Unpinned.")
    press(page, "Forget", "Forgotten.")
    assert heard() == ("", "")
    yours = ["You had it forgotten", "You unpinned it", "You pinned it", "You edited it"]
    expect(page.locator(".timeline .yours b")).to_contain_text(yours)


def test_the_messages_of_an_edit_are_true(sign_in, page, xp):
    visit = sign_in()
    id = xp.call("remember", text="Never run `terraform apply`.")["id"]
    visit(f"/lessons/{id}")
    words = page.get_by_label("What agents are told")

    press(page, "Edit")
    words.fill("Never run `pulumi up`.")
    expect(page.locator("#draft")).to_contain_text("running pulumi up")
    press(page, "Save", "It speaks on running pulumi up")
    assert xp.before("pulumi up")
    assert not xp.before("terraform apply")

    press(page, "Edit")
    words.fill("From a stale tab.")
    xp.call("edit", id=id, advice="From the terminal.")
    press(page, "Save")
    expect(page.locator("#editor .problem")).to_contain_text("has changed since you opened it")
    expect(words).to_have_value("From a stale tab.")
    assert "From the terminal." in xp.before("pulumi up")

    xp.call("feedback", id=id, verdict="refuted")
    visit(f"/lessons/{id}")
    press(page, "Edit")
    words.fill("Other words, the same trigger.")
    press(page, "Save", "Agents do not hear it while it is silent")
    assert not xp.before("pulumi up")


def test_a_rule_of_every_kind_is_written_in_the_form_with_a_preview(stock, sign_in, page, xp):
    def add_trigger(kind, fields):
        press(page, "Add a trigger")
        trigger = page.locator(".trigger").last
        trigger.get_by_label("Kind of trigger").select_option(kind)
        for label, value in fields.items():
            trigger.get_by_role("textbox", name=label, exact=True).fill(value)

    story = Story(xp.project, time.time() - 3600).says("Migrate").edits("db/a.rb", "", "x = 1")
    story.runs("RAILS_ENV=production rails db:migrate").runs("RAILS_ENV=test rails db:migrate")
    stock(lambda engine: engine.observe(story.batch))
    sign_in()("/lessons")
    press(page, "Add a rule")
    page.get_by_label("What agents are told").fill("Ask the release manager.")
    page.locator("#editor").get_by_label("Project").fill("sho")
    add_trigger("command", {})
    press(page, "Add")
    expect(page.locator("#editor .problem")).to_contain_text("would fire on every command")
    page.get_by_role("textbox", name="Command", exact=True).fill("RAILS_ENV=production rails db:migrate")
    expect(page.locator("#draft")).to_contain_text("would have fired on 1 of 2 uses of rails")
    expect(page.locator("#draft .call")).to_have_text(["RAILS_ENV=production rails db:migrate"])
    add_trigger(
        "step",
        {"After it edits": "*.rb", "This command must pass": "rake lint", "Before it runs": "git push"},
    )
    add_trigger("code", {"Code on one line": "Net::HTTP.get", "Only if this is not nearby": "timeout"})
    add_trigger("text", {"Text": "FIXME\nXXX"})
    add_trigger("path", {"File, folder or glob": "./vendor/"})
    add_trigger("tool", {"Tool": "WebFetch"})
    expect(page.locator("#draft dt")).to_have_text(["When", *["Or when"] * 5, "History"])
    press(page, "Add", "The rule is added.")

    assert "release manager" in xp.before("RAILS_ENV=production rails db:migrate")
    assert not xp.before("RAILS_ENV=test rails db:migrate") + xp.before("ls")
    assert not xp.before("RAILS_ENV=production rails db:migrate", cwd=xp.env["HOME"])
    assert "rake lint" in xp.before("echo x > a.rb && git push")
    for path, text in (("a.rb", "Net::HTTP.get(url)"), ("notes.md", "XXX"), ("vendor/a.c", "int a;")):
        assert "release manager" in before_edit(xp, xp.project, path, text)
    assert "release manager" in json.dumps(xp.hook("PreToolUse", tool_name="WebFetch", tool_input={}))

    triggers = xp.call("show", id=(id := page.url.rpartition("/")[2]))["triggers"]
    press(page, "Edit")
    press(page, "Remove", within=page.locator(".trigger").last)
    press(page, "Save", "Saved.")
    assert xp.call("show", id=id)["triggers"] == triggers[:-1]


def test_proposals_are_decided_by_keyboard_and_none_is_skipped(stock, sign_in, page, xp):
    now = time.time()

    def fill(engine):
        engine.observe(Story(xp.project, now - 7200).runs("tool0 --all").batch)
        for number in range(23):
            rule = note(
                f"Leave tool{number} alone.", str(xp.project), now - number, CommandTrigger(f"tool{number}")
            )
            said = (Source("s1", now - 3 * 86400, f"please, no tool{number}"),)
            proposal = replace(rule, accepted=False, sources=said, detector=Detector.USER_CORRECTION)
            engine.lessons.put(replace(proposal, status=Status.PROPOSED, review_reason="said once"))

    stock(fill)
    visit = sign_in()
    page.get_by_role("link", name="review 23 proposals").click()
    cards = page.locator(".proposal")
    expect(cards.first).to_contain_text(
        re.compile("please, no tool0.*3 days ago.*running tool0.*tool0 --all", re.S)
    )
    assert not xp.before("tool0")

    page.keyboard.type("araj")
    expect(page.locator("#left")).to_have_text("20")
    expect(cards.nth(4)).to_be_focused()
    page.keyboard.press("e")
    page.get_by_label("What agents are told").fill("Use the wrapper.")
    page.keyboard.press("Control+Enter")
    expect(cards.nth(4)).to_contain_text("Saved and accepted")
    expect(cards.nth(5)).to_be_focused()
    page.keyboard.type("kkku")
    expect(cards.nth(2).get_by_role("button", name="Accept")).to_be_visible()
    press(page, "Reject", within=cards.nth(3))
    expect(page.locator("#waiting")).to_have_text("19")
    page.get_by_role("link", name="Next").click()
    expect(cards.locator("h2")).to_have_text([f"Leave tool{number} alone." for number in (20, 21, 22)])

    xp.connection.stop()
    xp.run("start")
    assert ["not run" in xp.before(f"tool{number}") for number in range(5)] == [
        True,
        False,
        False,
        False,
        True,
    ]
    assert "Use the wrapper." in xp.before("tool4")
    assert not xp.before("tool0", cwd=xp.env["HOME"])
    assert visit("/review").status == 401


def test_a_principle_is_shared_and_archived_and_a_promotion_is_undone(lived_in, sign_in, page, xp):
    visit = sign_in()
    visit("/lessons?tier=0")
    page.locator(".row a").click()
    press(page, "Share")
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "AddScoped" in json.loads(copied)["principle"]
    assert "shop" not in copied.lower()
    press(page, "Close")
    press(page, "Archive", "The lessons behind it speak for themselves.")
    assert "AddScoped" in before_edit(
        xp, SHOP, singletons.FILE, singletons.registration("Singleton", "DbContext")
    )

    (reflex,) = (one for one in xp.call("list", tier=1)["lessons"] if "--stat" in one["advice"])
    xp.call("edit", id=reflex["id"], advice="My own words.")
    visit("/evolution")
    press(page, "Undo", "Undone.", within=page.locator(".move", has_text="--stat"))
    assert xp.call("show", id=reflex["id"])["tier"] == 2
    assert "My own words." in xp.before(BAD, cwd=reflex["project"])
    press(page, "Preview")
    press(page, "Evolve now", "Evolved")
    assert xp.call("show", id=reflex["id"])["tier"] == 2


def test_trying_a_call_gives_what_check_gives_and_records_nothing(sign_in, page, xp):
    def tried(**call):
        page.locator("#told").evaluate("part => part.replaceChildren()")
        press(page, "Check")
        page.locator("#told .card").first.wait_for()
        matches = xp.call("check", folder=str(xp.project), **call)["matches"]
        said = [match["text"] for match in matches if match["text"]]
        assert page.locator("#told samp").all_text_contents() == said
        return len(said)

    git_project(xp.project)
    subprocess.run(
        ["git", "remote", "add", "origin", "git@example.com:acme/store.git"], cwd=xp.project, check=True
    )
    visit = sign_in()
    missing = {"kind": "path", "path": "notes.md", "access": "any", "missing": True}
    xp.call("remember", text="There are no notes.", project=str(xp.project), trigger=missing)
    xp.call("remember", text="Never run `npm install`.", project=str(xp.project))
    xp.before("ls")
    before = xp.call("stats", since="all")
    visit("/try")
    expect(page.get_by_label("Project")).to_have_value("store")
    press(page, "Check")
    expect(page.locator(".trial .problem")).to_have_text("Type a command first.")
    page.get_by_role("textbox", name="Command").fill(lines := "cd web\nnpm install left-pad")
    assert tried(command=lines) == 1

    page.get_by_text("A read").click()
    page.get_by_label("File").fill(path := str(xp.project / "notes.md"))
    assert tried(path=path) == 1
    Path(path).touch()
    assert tried(path=path) == 0
    assert xp.call("stats", since="all") == before


def test_a_real_agents_call_becomes_a_row_in_saves(sign_in, page, xp):
    git_project(xp.project)
    claude = Agent("claude", xp.env)
    xp.run("setup", "--yes", "--agent", "claude")
    sign_in()("/lessons")
    press(page, "Add a rule")
    page.get_by_label("What agents are told").fill("Always pass `-p` to `mkdir`.")
    press(page, "Add a trigger")
    page.get_by_role("textbox", name="Command", exact=True).fill("mkdir")
    page.get_by_role("textbox", name="Only if it lacks").fill("-p")
    press(page, "Add", "The rule is added.")
    page.get_by_role("link", name="Saves").click()

    run = claude.run(
        xp.project, "Make a folder", [Shell("mkdir ./out"), Shell("mkdir -p ./out"), Say("Done.")]
    )
    assert "This call was not run" in run.requests[1]
    expect(page.locator(".advice .badge")).to_have_text(["Save"])
    expect(page.locator(".advice .call")).to_have_text(["mkdir ./out", "mkdir -p ./out"])
