"""The pages on the demo's history. These tests change nothing, so they share one daemon."""

import re

import pytest
from playwright.sync_api import expect


@pytest.fixture
def xp(shared_history):
    return shared_history


def link(page, name):
    return page.get_by_role("link", name=name).first


def test_the_overview_and_the_feed_tell_good_and_bad_alike(sign_in, page, xp):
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


def test_a_lesson_shows_its_trigger_evidence_score_links_and_timeline(sign_in, page):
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


def test_a_skill_leads_to_the_cases_that_it_came_from(sign_in, page):
    sign_in()("/skills?q=migrations")
    page.locator(".row", has_text="Validated").first.get_by_role("link").click()
    expect(page.locator(".numbered")).to_contain_text("dotnet ef database update")
    expect(page.locator("#standing")).to_contain_text("Agents are offered it")
    link(page, "ShippedAt").click()
    expect(page.locator(".numbered")).to_contain_text("dotnet ef migrations add AddShippedAt")
    link(page, "← Cases").click()
    page.get_by_label("Search cases").fill("shippedat")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".row")).to_have_count(1)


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
