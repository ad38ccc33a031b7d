"""The manual keeps up with the product."""

import re

import pytest

from experience_engine.settings import Settings
from tests.support import manual
from tests.support.isolation import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def test_the_page_of_commands_is_current():
    assert manual.PAGE.read_text("utf-8") == manual.commands_page(), "run python -m tests.support.manual"


@pytest.mark.parametrize("name", Settings.model_fields)
def test_each_setting_is_explained(name):
    assert f"`{name}`" in (REPOSITORY / "docs/settings.md").read_text("utf-8")
    assert f"# {name} = " in (REPOSITORY / "config/config.toml").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
