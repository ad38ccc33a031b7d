"""Which project a session belongs to, in real repositories."""

import shutil
import subprocess
from pathlib import Path

import pytest

from experience_engine.core.events import Project, Session
from experience_engine.hosts.projects import find_project, normalise_remote
from tests.support.agents import git_project


def git(folder, *arguments):
    subprocess.run(["git", *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def project_of(folder, remote=""):
    return find_project(Session("claude", "s", str(folder), remote=remote))


@pytest.fixture
def shop(tmp_path):
    return git_project(tmp_path / "my shop")


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/Ada/Shop.git",
        "https://ada:p@ss@example.com:8443/ada/shop/",
        "https://example.com/ada/shop?token=1",
        "git@example.com:ada/shop.git",
        "ssh://git@example.com:22/ada/shop",
    ],
)
def test_every_spelling_of_a_remote_is_one_project_without_credentials(url):
    assert normalise_remote(url) == "example.com/ada/shop"


@pytest.mark.parametrize("url", ["", "/srv/shop.git", "../shop", "file:///srv/shop", "C:\\shop"])
def test_a_local_remote_names_no_project(url):
    assert normalise_remote(url) == ""


@pytest.mark.parametrize("has_remote", [False, True])
def test_subfolders_links_and_worktrees_share_a_project(has_remote, shop, tmp_path):
    if has_remote:
        git(shop, "remote", "add", "fork", "git@example.com:bob/shop.git")
        git(shop, "remote", "add", "origin", "git@example.com:ada/shop.git")
    (shop / "src").mkdir()
    (tmp_path / "link").symlink_to(shop / "src")
    git(shop, "worktree", "add", tmp_path / "branch")
    name = "example.com/ada/shop" if has_remote else str(shop)

    assert project_of(shop / "src") == project_of(tmp_path / "link") == Project(name, str(shop))
    assert project_of(tmp_path / "branch") == Project(name, str(tmp_path / "branch"))


def test_a_submodule_is_a_project_of_its_own(shop, tmp_path):
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", git_project(tmp_path / "lib"), "lib")
    assert project_of(shop / "lib").root == str(shop / "lib")
    assert project_of(shop / "lib").id != project_of(shop).id


def test_a_removed_worktree_inside_its_checkout_keeps_the_project(shop):
    assert project_of(shop / ".worktrees" / "gone").id == str(shop)


def test_without_a_repository_the_recorded_remote_or_the_folder_decides(shop):
    shutil.rmtree(shop)
    assert project_of(shop) == Project(str(shop), str(shop))
    assert project_of(shop, "git@example.com:ada/shop.git") == Project("example.com/ada/shop", str(shop))


def test_a_home_under_git_does_not_swallow_its_folders(env):
    notes = git_project(Path(env["HOME"])) / "notes"
    notes.mkdir()
    assert project_of(notes).id == str(notes)


@pytest.mark.parametrize(
    "folder", ["", "src", "C:\\shop", "/a\0b", "/" + "x" * 5000], ids=lambda one: repr(one[:9])
)
def test_a_folder_that_cannot_exist_here_is_taken_as_it_is(folder, shop, monkeypatch):
    monkeypatch.chdir(shop)
    assert project_of(folder) == Project(folder, folder)
