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


def link(page, name):
    return page.get_by_role("link", name=name).first


def test_the_overview_and_the_feed_tell_good_and_bad_alike(lived_in, sign_in, page, xp):
    sign_in()("/?since=all")
    stats = xp.call("stats", since="all")
    expect(page.locator("h1")).to_have_text(f"{stats['saves']} mistakes stopped in time")
    counted = [stats[name] for name in ("saves", "assists", "confirmed", "false_alarms", "ignored")]
    unsettled = stats["advice"] - sum(counted)
    expect(page.locator("a.figure b")).to_have_text(list(map(str, [*counted, unsettled])))

    page.locator("#chart canvas").wait_for()
    page.locator("#chart .u-over").hover(position={"x": 2, "y": 50})
    expect(page.locator(".legend b")).to_have_text(["1", "1", "0"])

    link(page, "7 days").click()
    this_week = xp.call("stats", since="7d")["saves"]
    assert 0 < this_week < stats["saves"]
    page.locator("a.figure", has_text="Saves").click()
    expect(page.locator(".advice")).to_have_count(this_week)
    link(page, "All time").click()

    link(page, "False alarms").click()
    expect(page.locator(".advice")).to_have_text([re.compile("docker compose up --detach --wait queue")])
    page.get_by_role("navigation", name="Outcome").get_by_role("link", name="Saves").click()
    expect(page.locator(".advice")).to_have_count(stats["saves"])
    told = page.locator(".advice", has_text="zustand").locator("dd")
    expect(told).to_contain_text(["npm install zustand", "we use pnpm here", "pnpm add zustand"])


def test_a_lesson_shows_its_trigger_evidence_score_links_and_timeline(lived_in, sign_in, page):
    visit = sign_in()
    visit("/lessons")
    link(page, "Principles").click()
    expect(page.locator(".row")).to_have_count(1)
    page.locator(".row a").click()
    for title, words in {
        "When it speaks": "adding AddSingleton",
        "Evidence": "An asynchronous call is already in progress",
        "Score": "0 refuted",
        "Timeline": "3 lessons share one mistake",
    }.items():
        expect(page.locator("section", has=page.get_by_role("heading", name=title))).to_contain_text(words)
    expect(page.locator(".graph .edge")).to_have_text(["generalizes"] * 3)

    visit("/lessons")
    page.get_by_label("Project", exact=True).press_sequentially("rep")
    page.get_by_label("Status").select_option("all")
    page.locator("h1").click()
    page.keyboard.press("/")
    page.keyboard.type("PIP poetry\n")
    expect(page.locator(".row")).to_have_text([re.compile("Superseded")])
    page.locator(".row a").click()
    expect(page.locator(".graph .supersedes")).to_contain_text(re.compile("superseded by.*uv", re.S))
    link(page, "← Lessons").click()
    expect(page.get_by_label("Search lessons")).to_have_value("PIP poetry")


def test_a_skill_leads_to_the_cases_that_it_came_from(lived_in, sign_in, page):
    sign_in()("/skills?q=migrations")
    page.locator(".row", has_text="Validated").first.get_by_role("link").click()
    expect(page.locator(".numbered")).to_contain_text("dotnet ef database update")
    link(page, "ShippedAt").click()
    expect(page.locator(".numbered")).to_contain_text("dotnet ef migrations add AddShippedAt")
    link(page, "← Cases").click()
    page.get_by_label("Search cases").fill("shippedat")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".row")).to_have_count(1)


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


def test_long_lists_are_paged_without_losing_a_filter(stock, sign_in, page):
    rules = [note(f"Rule {number} is {'odd' if number % 2 else 'even'}.", "/p", 1.0) for number in range(60)]
    stock(lambda engine: list(map(engine.lessons.put, rules)))
    visit = sign_in()
    visit("/lessons?q=odd")
    first = page.locator(".row a").all_inner_texts()
    link(page, "Next").click()
    expect(page.locator(".pager")).to_contain_text("26–30 of 30")
    assert sorted(first + page.locator(".row a").all_inner_texts()) == sorted(it.advice for it in rules[1::2])
    visit("/lessons?page=999")
    expect(page.locator(".pager")).to_contain_text("51–60 of 60")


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


def test_the_theme_follows_the_system_until_one_is_chosen(sign_in, page):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.findall(r"\d+", colour)[0]) < 128

    visit = sign_in()
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="light and dark").press("Enter")
    visit("/lessons")
    assert not is_dark()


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


def test_before_the_first_save_the_overview_says_what_is_known(stock, sign_in, page):
    rules = [note(f"Mind the {owner} gap.", f"/{owner}/cli", time.time()) for owner in ("acme", "zeta")]
    stock(lambda engine: list(map(engine.lessons.put, rules)))
    sign_in()
    expect(page.locator("h1")).to_have_text("Watching for 2 known mistakes")
    assert sorted(page.locator(".project").all_inner_texts()) == ["acme/cli", "zeta/cli"]


def test_a_case_keeps_the_request_before_it_out_of_its_title_and_says_nothing_twice(stock, sign_in, page):
    case = Case(
        "c1", "/p", "s", time.time(), "Ship it (following: Fix the build)", (), "Done.", "Done.", 1, ()
    )
    stock(lambda engine: engine.cases.put(replace(case, request="Ship it", earlier="Fix the build")))
    sign_in()("/cases/c1")
    expect(page.locator("h1")).to_have_text("Ship it")
    expect(page.locator(".subject")).to_contain_text("The request before it: Fix the build")
    expect(page.get_by_text("Done.")).to_have_count(1)
