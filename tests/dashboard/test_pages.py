import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import expect

from experience_engine.advice.ledger import Entry, Kind
from experience_engine.core.lessons import Example, Relation, Source, Verdict
from experience_engine.core.moves import Action, Move
from experience_engine.core.triggers import CommandTrigger
from experience_engine.skills.records import Attempt, Case, Part, Skill, Standing
from tests.support.records import note
from tests.support.story import Story

LISTS = ("/", "/review", "/saves", "/lessons", "/cases", "/skills", "/evolution", "/try")
MARKUP = """"'></textarea><img src=x onerror=alert(1)><script>alert(2)</script> `<u>{{ 7 * 7 }}</u>`\u202e"""


def test_an_open_overview_follows_learning_and_says_when_it_cannot(sign_in, page, xp):
    sign_in()
    page.evaluate("window.neverReloaded = true")
    expect(page.locator("h1")).to_have_text("Nothing learned yet")
    stories = [Story(xp.project, time.time() - 86400 * days) for days in (4, 3, 2)]
    for story in stories:
        story.says("Show the diff").fails("gh pr diff --stat", "unknown flag: --stat").runs("gh pr diff")
        story.runs("npm install clsx").says("Never use `npm` here.")
    xp.learn(*stories)
    expect(page.locator("h1")).to_have_text("Watching for 2 known mistakes")
    expect(page.locator("#look-back b")).to_have_text(["2", "2", "2"])
    expect(page.locator("#repeated")).to_contain_text(re.compile("Never use npm here.*3sessions", re.S))
    expect(page.locator("#next-step")).to_contain_text("experience setup")
    expect(page.locator("#chart canvas")).to_have_count(1)
    expect(page.locator("#outcomes")).to_have_count(0)

    xp.before("npm install zod")
    page.locator("#latest .advice a").focus()
    xp.before("npm install swr")
    expect(page.locator("#latest .advice")).to_have_count(2)
    expect(page.locator(".advice", has_text="zod").get_by_role("link")).to_be_focused()
    assert page.evaluate("window.neverReloaded")

    xp.run("stop")
    expect(page.locator("#connection")).to_contain_text("does not answer")
    visit = sign_in()
    with page.context.new_page() as other:
        other.goto(page.url)
        other.get_by_role("button", name="Sign out").click()
        other.wait_for_url(re.compile("sign-in"))
    expect(page.locator("#connection")).to_contain_text("You are signed out")
    assert visit("/").status == 401


def test_stored_markup_is_shown_as_text_and_every_page_fits_a_phone(stock, sign_in, page):
    now, text = time.time(), f"{MARKUP} {'x' * 300}"
    project = text.replace("/", "")  # or only its last folder would be shown

    def fill(engine):
        lesson = note(text, project, now, CommandTrigger("make", having=(text,)))
        lesson = replace(lesson, id="a1", examples=(Example(now, text, text, text, text, text),))
        engine.lessons.put(lesson)
        said = (Source("s1", now, text), Source("s2", now, text))
        engine.lessons.put(replace(lesson, id="a2", sources=said, file=text).sent_to_review(text, now))
        engine.lessons.put(replace(lesson, id="b1").with_edge(Relation.CONTRADICTS, "a1", now))
        engine.ledger.put(
            Entry("e", text, now, Kind.REFUSAL, text, "", "a1", text, text, "", Verdict.SAVE, text)
        )
        engine.evolver.moves.put(Move("m", text, now, Action.PROMOTE, "a1", text, text))
        parts = (Part(text, (Attempt(text, text, False, text),)),)
        engine.cases.put(Case("c1", text, text, now, text, parts, text, text, 1, (text,)))
        engine.skills.put(
            Skill("d1", text, text, text, (text,), (text,), ("c1",), Standing.VALIDATED, 1, 3, now, now)
        )

    stock(fill)
    visit = sign_in()
    page.set_viewport_size({"width": 360, "height": 700})
    for path in (*LISTS, "/lessons/a1", "/cases/c1", "/skills/d1"):
        visit(path)
        if path == "/lessons/a1":
            page.get_by_role("button", name="Edit").click()
            expect(page.locator("#draft")).to_contain_text("<img src=x onerror=alert(1)>")
        shown = (
            page.locator("option").first.get_attribute("value") if path == "/try" else page.inner_text("main")
        )
        assert "<img src=x onerror=alert(1)>" in shown, path
        assert page.locator(":is(main, dialog) :is(img, script, u)").count() == 0, path
        assert "\u202e" not in page.content(), path
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_an_empty_store_and_a_wrong_address_say_what_to_do(sign_in, page, xp):
    visit = sign_in()
    for path, status, words in (
        ("/", 200, "experience setup"),
        ("/review", 200, "Nothing waits"),
        ("/lessons?project=nowhere", 400, "No project has"),
        ("/saves", 200, "Pin one"),
        ("/lessons", 200, "add a rule in your own words"),
        ("/cases", 200, "No cases yet"),
        ("/skills", 200, "No skills yet"),
        ("/evolution", 200, "Preview the next run"),
        ("/lessons/ffff", 404, "No lesson has the id"),
        ("/elsewhere", 404, "no page at this address"),
        ("/lessons?tier=9", 400, "tier must be one of 0, 1, 2"),
        ("/?since=ever", 400, "is not a period"),
    ):
        assert visit(path).status == status
        expect(page.locator("main")).to_contain_text(words)
    xp.run("pause")
    visit("/try")
    expect(page.locator("#notices")).to_contain_text("experience resume")


def test_the_demo_fills_the_page_and_leaves_nothing_behind(page, env, tmp_path):
    theirs = {"TMPDIR": str(tmp_path), "EXPERIENCE_DATABASE_URL": "not for the demo"}
    before = set(Path(env["HOME"]).rglob("*"))
    command = [sys.executable, "-m", "experience_engine", "demo", "--dashboard"]
    with subprocess.Popen(command, env=env | theirs, stdout=subprocess.PIPE, text=True) as demo:
        try:
            page.goto(next(line for line in demo.stdout if line.startswith("http")).strip())
            expect(page.locator(".advice").first).to_contain_text(
                re.compile("Save.*pnpm add @tanstack", re.S)
            )
            expect(page.locator("#outcomes")).to_contain_text("over 2 hooks")
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    assert set(Path(env["HOME"]).rglob("*")) == before
    assert not list(tmp_path.iterdir())


def test_lists_are_paged_projects_told_apart_and_nothing_is_said_twice(stock, sign_in, page):
    now = time.time()
    odd = [note(f"Rule {number} is odd.", "/acme/cli", now) for number in range(1, 60, 2)]
    even = [note(f"Rule {number} is even.", "/zeta/cli", now) for number in range(0, 60, 2)]
    case = Case(
        "c1", "/acme/cli", "s", now, "Ship it (following: Fix the build)", (), "Done.", "Done.", 1, ()
    )
    start = "func load() {\n\tone()\n\ttwo()\n\tthree()\n"
    rewrite = Example(now, "s", f"{start}\tstore.List()\n}}", f"{start}\topen().List()\n}}")
    guess = note("Open the store first.", "/acme/cli", now)
    guess = replace(guess, examples=(rewrite,), host="codex", machine="darwin")

    def fill(engine):
        for lesson in (*odd, *even, guess.sent_to_review("a guess", now)):
            engine.lessons.put(lesson)
        engine.cases.put(replace(case, request="Ship it", earlier="Fix the build"))

    stock(fill)
    visit = sign_in()
    expect(page.locator("h1")).to_have_text("Watching for 60 known mistakes")

    visit("/lessons?q=odd")
    first = page.locator(".row a").all_inner_texts()
    assert set(page.locator(".project").all_inner_texts()) == {"acme/cli"}
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("26–30 of 30")
    assert sorted(first + page.locator(".row a").all_inner_texts()) == sorted(rule.advice for rule in odd)
    visit("/lessons?page=999")
    expect(page.locator(".pager")).to_contain_text("51–60 of 60")

    visit("/cases/c1")
    expect(page.locator("h1")).to_have_text("Ship it")
    expect(page.locator(".subject")).to_contain_text("The request before it: Fix the build")
    expect(page.get_by_text("Done.")).to_have_count(1)

    visit("/review")
    expect(page.locator(".proposal .call")).to_have_text(["store.List()", "open().List()"])
    page.get_by_role("button", name="Accept").click()
    expect(page.locator("p.decided")).to_contain_text("This holds only for Codex on macOS.")
