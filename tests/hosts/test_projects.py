"""Which project a session belongs to, in real repositories."""

import shutil
import subprocess
from pathlib import Path

import pytest

from experience_engine.core.events import Call, CallKind, Change, Project, Session
from experience_engine.core.remotes import normalise_remote
from experience_engine.hosts.projects import find_project, project_at
from tests.support.agents import git_project


def git(folder, *arguments):
    subprocess.run(["git", *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def project_of(folder, remote="", branch=""):
    return find_project(Session("claude", "s", str(folder), remote=remote, branch=branch))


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


@pytest.mark.parametrize(
    ("place", "recorded_branch"),
    [
        ("my shop/.worktrees/1", ""),
        ("my shop/.worktrees/ada/topic", "ada/topic"),
        ("my shop/.claude/worktrees/agent-1", ""),
        ("my shop-topic", ""),
        ("my shop.ada-topic", ""),
        ("scratch", "ada/topic"),
        ("my shop-worktrees/1", ""),
        ("worktrees/my shop/1", ""),
        ("conductor/workspaces/my shop/lima", ""),
    ],
)
def test_a_removed_worktree_keeps_its_project_and_its_own_root(place, recorded_branch, shop, tmp_path):
    git_project(tmp_path / "blog")
    git(shop, "worktree", "add", "-b", "ada/topic", tmp_path / place)
    git(shop, "worktree", "remove", tmp_path / place)
    git(shop, "pack-refs", "--all")
    found = project_of(tmp_path / place / "src", branch=recorded_branch)
    assert found == Project(str(shop), str(tmp_path / place))


def test_a_worktree_that_was_deleted_by_hand_is_still_listed_by_git(shop, tmp_path):
    git(shop, "worktree", "add", "--detach", tmp_path / "scratch")
    shutil.rmtree(tmp_path / "scratch")
    assert project_of(tmp_path / "scratch").id == str(shop)


def test_a_removed_worktree_is_known_by_the_others_in_its_folder(shop, tmp_path):
    pool = tmp_path / "far" / "away" / ".cursor" / "worktrees" / "renamed"
    git(shop, "worktree", "add", pool / "live")
    assert project_of(pool / "gone").id == str(shop)


def test_worktrees_from_another_machine_share_a_project():
    pool = "/Users/ada/conductor/workspaces/shop"
    assert {project_of(f"{pool}/{name}").id for name in ("lima", "oslo")} == {pool}
    assert project_of("/Users/ada/shop/.claude/worktrees/1").id == "/Users/ada/shop"
    assert project_of("/Users/ada/.codex/worktrees/1a2b/shop").id != "/Users/ada"


@pytest.mark.parametrize("branch", ["", "main", "master", "new-login"])
def test_a_deleted_repository_with_a_similar_name_stays_apart(branch, shop, tmp_path):
    assert project_of(tmp_path / "my shop-admin", branch=branch).id == str(tmp_path / "my shop-admin")


@pytest.mark.parametrize(
    ("place", "removed"),
    [("my shop/.claude/worktrees/1", False), ("my shop/.claude/worktrees/1", True), ("elsewhere", False)],
)
def test_a_call_is_rooted_at_the_worktree_that_it_works_in(place, removed, shop, tmp_path):
    git(shop, "worktree", "add", tree := tmp_path / place)
    if removed:
        git(shop, "worktree", "remove", tree)

    def root_of(start, cwd, command="", path=None):
        changes = (Change(str(path), "a", "b"),) if path else ()
        call = Call("c", 0, CallKind.EDIT if path else CallKind.SHELL, "tool", str(cwd), command, changes)
        return Path(project_at(project_of(start), call).root)

    assert root_of(shop, tree / "src", "make") == tree
    assert root_of(shop, shop, f"cd '{tree}' && make") == tree
    assert root_of(shop, shop, path=tree / "src" / "a.py") == tree
    assert root_of(tree, tree, path=shop / "src" / "a.py") == shop
    assert root_of(shop, shop, path=git_project(tmp_path / "blog") / "a.py") == shop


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
