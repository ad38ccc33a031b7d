"""A project is left out however its folder or its remote is written."""

import json
import subprocess
import unicodedata
from pathlib import Path

import pytest

from experience_engine.core.events import Project
from experience_engine.settings import Settings
from tests.support.asking import wrong_tool


def is_left_out(pattern, id, root):
    return not Settings(exclude=[str(pattern)]).allows(Project(id, str(root)))


@pytest.mark.parametrize(
    "pattern",
    [
        "git@github.com:acme/web.git",
        "git@github.com:acme/*",
        "https://github.com/Acme/web.git/",
        "https://ann@github.com/acme",
        "ssh://git@github.com:22/acme/web",
        "origin\tgit@github.com:acme/web.git (fetch)",
        "github.com:acme/web",
        "github.com/acme/*",
        "acme/we[ab]",
        "web",
    ],
)
def test_a_remote_is_matched_in_any_spelling(pattern):
    assert is_left_out(pattern, "github.com/acme/web", "/src/a")
    assert not is_left_out(pattern, "github.com/acme2/website", "/src/a")


def test_a_folder_is_matched_in_any_spelling_and_through_links(env):
    home = Path(env["HOME"])
    real, link = home / "disk" / "[acme] café", home / "clients" / "acme"
    real.mkdir(parents=True)
    link.parent.mkdir()
    link.symlink_to(real)
    (home / "mount").symlink_to(home / "disk")
    spellings = [real, link, f"{link}/", f"file://{real}", unicodedata.normalize("NFD", str(real))]
    spellings += [
        "~/clients/*",
        "~/clients/acme/**",
        "**/[acme] café/*",
        "$HOME/clients/acme",
        "~/mount/[acme]*",
        "~/clients/../disk//",
        "[acme] café",
    ]
    for pattern in spellings:
        for root in (real, link, real / "gone"):
            assert is_left_out(pattern, "github.com/a/b", root), (pattern, root)
        assert not is_left_out(pattern, "github.com/a/b", home / "shop"), pattern


@pytest.mark.parametrize("pattern", ["", " ", ".", "[", "/a\0b", "~\0", "git@"])
def test_an_empty_or_broken_pattern_leaves_nothing_out(pattern):
    assert not is_left_out(pattern, "github.com/a/b", "/src/a\0")


def test_a_fork_is_left_out_with_its_upstream(xp):
    subprocess.run(["git", "init", "-q"], cwd=xp.project, env=xp.env, check=True)
    for name, url in (("origin", "git@git.test:ann/web.git"), ("upstream", "git@git.test:acme/web.git")):
        subprocess.run(["git", "config", f"remote.{name}.url", url], cwd=xp.project, env=xp.env, check=True)
    xp.transcript(wrong_tool(root=xp.project))
    xp.configure('agents = ["claude"]\nexclude = ["https://git.test/acme/*"]')
    assert "matches git.test/ann/web" in xp.run("doctor", "--json", check=False).stdout
    xp.run("learn", Path(xp.env["HOME"], ".claude", "projects"))
    assert json.loads(xp.run("list", "--json").stdout) == []


def test_doctor_says_what_each_pattern_matches(xp):
    xp.transcript(wrong_tool(root="/home/dev/quux"))
    patterns = '["quux", "~/shop", "https://ann:marmalade@git.test/acme/typo.git"]'
    xp.configure(f'agents = ["claude"]\nexclude = {patterns}')
    printed = xp.run("doctor", "--json", check=False).stdout
    quux, shop, typo = (check for check in json.loads(printed) if check["name"] == "Exclude")
    assert (quux["result"], quux["detail"]) == ("ok", "`quux` matches /home/dev/quux")
    assert shop["detail"] == f"`~/shop` matches {xp.project}"
    assert typo["result"] == "warn"
    assert "marmalade" not in printed
