"""The daemon follows transcripts by itself, whatever happens to them."""

import errno
import shutil
import time

import pytest
from watchdog.observers.api import BaseObserver

from experience_engine.core.events import DAY
from experience_engine.evolution.evolver import Run
from experience_engine.hosts.claude.writing import transcript_of
from experience_engine.server.watcher import Watcher
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store
from tests.support.asking import wrong_tool
from tests.support.product import eventually
from tests.support.story import Story


@pytest.fixture
def xp(xp):
    xp.configure('agents = ["claude"]')
    xp.connection.start()
    return xp


def flag(xp, name):
    return Story(xp.project).fails(f"helm list --{name}", f"Error: unknown flag: --{name}")


def knows(xp, name):
    return any(f"--{name}" in it["advice"] for it in xp.call("list")["lessons"])


def test_a_folder_that_appears_later_is_followed_even_after_it_is_deleted(xp):
    path = xp.transcript(flag(xp, "one"))
    eventually(lambda: knows(xp, "one"))
    shutil.rmtree(path.parents[2])
    xp.transcript(flag(xp, "two"))
    eventually(lambda: knows(xp, "two"))


def test_broken_lines_are_counted_and_an_unfinished_one_is_read_once_complete(xp):
    path = xp.transcript(flag(xp, "one"))
    more = transcript_of(flag(xp, "two").batch)
    with path.open("a") as file:
        file.write('{"type": "user", "mess\n' + more[:-20])
        file.flush()
        eventually(lambda: xp.connection.status()["skipped_lines"] == 1)
        assert not knows(xp, "two")
        file.write(more[-20:])
    eventually(lambda: knows(xp, "two"))


def test_a_transcript_that_is_truncated_replaced_moved_and_deleted(xp):
    path = xp.transcript(flag(xp, "a-long-first-one"))
    eventually(lambda: knows(xp, "a-long-first-one"))
    path.write_text(transcript_of(flag(xp, "cut").batch))
    eventually(lambda: knows(xp, "cut"))
    (draft := xp.project / "draft").write_text(transcript_of(flag(xp, "replaced").batch))
    draft.replace(path)
    eventually(lambda: knows(xp, "replaced"))
    with path.rename(moved := path.with_name("moved.jsonl")).open("a") as file:
        file.write(transcript_of(flag(xp, "moved").batch))
    eventually(lambda: knows(xp, "moved"))
    moved.unlink()
    assert [it["confirmed_at"] for it in xp.call("list")["lessons"]] == [[]] * 4
    assert xp.connection.status()["troubles"] == {}


def test_a_failure_before_a_restart_meets_its_fix_after_it(xp):
    story = Story(xp.project, at=time.time() - 7200).fails("helm list --one", "Error: unknown flag: --one")
    story.fails("npm install a", "npm error code EUNSUPPORTEDPROTOCOL")
    xp.transcript(story)
    eventually(lambda: knows(xp, "one"))
    xp.connection.stop()
    xp.transcript(story.runs("pnpm add a"))
    xp.connection.start()
    assert "pnpm add" in eventually(lambda: xp.before("npm install b"))


def test_a_new_exclusion_applies_without_a_restart(xp):
    xp.transcript(wrong_tool(root=xp.project))
    eventually(lambda: xp.before("npm install a"))
    xp.configure('agents = ["claude"]\nexclude = ["shop"]')
    eventually(lambda: not xp.before("npm install a"))


def test_an_evolution_that_was_missed_is_made_up_for(xp):
    xp.connection.stop()
    store = Store(open_database(xp.home, Settings()))
    store.record_set("evolution", Run).put(Run("old", time.time() - 8 * DAY))
    store.save()
    store.close()
    for package in "abcd":
        xp.transcript(wrong_tool(package, root=xp.project))
    xp.connection.start()
    eventually(lambda: xp.call("list", tier=1)["total"])


def test_a_folder_that_cannot_be_watched_is_scanned_and_the_remedy_is_named(tmp_path, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(BaseObserver, "start", refuse)  # the real limit is the whole machine's
    watcher = Watcher(lambda: None)
    assert watcher.follow([tmp_path]) == watcher.unwatched == [tmp_path]
    assert "max_user_watches" in watcher.trouble


def test_running_out_of_watches_after_the_start_is_noticed(tmp_path, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    watcher = Watcher(lambda: None)
    watcher.follow([tmp_path])
    try:
        (tmp_path / "first").mkdir()
        eventually(watcher.take)
        assert watcher.follow([tmp_path]) == watcher.unwatched == []

        monkeypatch.setattr(BaseObserver, "start", refuse)
        (tmp_path / "second").mkdir()
        eventually(watcher.take)
        watcher.follow([tmp_path])
        assert watcher.unwatched == [tmp_path]
        assert "max_user_watches" in watcher.trouble
    finally:
        watcher.follow([])
