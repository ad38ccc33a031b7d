"""`experience review`, `replay --trace` and the upgrade from release 1, as a user meets them."""

import json
import os
import pty
import shutil
import subprocess
import sys

from experience_engine import steering
from experience_engine.core.lessons import Status
from experience_engine.core.moves import Action
from experience_engine.engine import Engine
from experience_engine.environment.home import find_home
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store
from tests.support.isolation import REPOSITORY
from tests.support.story import Story


def asked_for_lint(root):
    return Story(root).says("Add it").edits("a.go", "", "x := 1").says("lint is failing").runs("make lint")


def walk_through_review(xp, key):
    """Presses one key at the first proposal, in a terminal. Returns what was shown until then."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "experience_engine", "review", "--limit", "1"]
    process = subprocess.Popen(command, env=xp.env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    while b"[q]uit" not in shown:
        shown += os.read(ours, 4096)
    while process.poll() is None:  # a key that comes before the terminal is in raw mode is dropped
        os.write(ours, key.encode())
        try:
            process.wait(0.5)
        except subprocess.TimeoutExpired:
            continue
    os.close(ours)
    return shown.decode()


def test_review_lists_what_waits_with_its_evidence_and_takes_a_decision(xp):
    xp.learn(
        Story(xp.project).says("Always show the spinner."),
        Story(xp.project).runs("git stash").says("do not stash anything"),
        asked_for_lint(xp.project),
        asked_for_lint(xp.project),
    )
    lint, stash, spinner = xp.json("review")
    assert (lint["sessions"], lint["would_have_fired"] > 0) == (2, True)
    assert [source["words"] for source in lint["sources"]] == ["lint is failing"] * 2
    assert "request for a feature" in spinner["reason"]
    assert not xp.before("git stash")

    xp.run("review", "--accept", stash["id"][:8], "--reject", spinner["id"][:8])
    assert "Stopped once" in xp.before("git stash")
    again = xp.run("review", "--accept", stash["id"], check=False)
    assert (again.returncode, "is active, not proposed" in again.stderr) == (1, True)

    assert "make lint" in walk_through_review(xp, "a")
    assert "Nothing waits" in xp.run("review").stdout


def test_a_trace_gives_sessions_lessons_and_advice_in_time_order(xp):
    rule = "Always run `make lint` before you finish."
    stated = Story(xp.project).says(rule)
    broken = Story(xp.project).says("Add it").edits("a.go", "", "x := 1").replies("Done.").says("And now?")
    printed = xp.run("replay", "--trace", xp.transcript(broken), xp.transcript(stated)).stdout
    lines = [json.loads(line) for line in printed.splitlines()]
    assert [line["at"] for line in lines] == sorted(line["at"] for line in lines)
    assert [line.get("moment", line["type"]) for line in lines] == [
        "session",
        "lesson",
        "session",
        "briefing",
        "stop",
    ]
    lesson, stop = lines[1], lines[-1]
    assert (lesson["status"], lesson["claim"], lesson["advice"]) == ("active", "wish", rule)
    assert lesson["sources"] == [{"session": stated.session.key, "at": stated.events[0].at}]
    assert (stop["lesson_id"], stop["session"]) == (lesson["id"], broken.session.key)


def test_an_upgrade_sends_old_guesses_to_review_and_that_can_be_undone_for_good(env):
    home = find_home(env)
    home.prepare()
    shutil.copy(REPOSITORY / "tests/fixtures/stores/release-1.db", home.database)
    engine = Engine(Store(open_database(home, Settings())), Settings())
    before, now = {lesson.id: lesson for lesson in engine.lessons}, Story().now
    engine.tick(now)
    moves = [move for move in engine.moves if move.action is Action.REVIEW]
    moved = {lesson.id for lesson in engine.lessons if lesson.status is Status.PROPOSED}
    assert moved == {move.lesson for move in moves} != set()
    assert not any(before[id].is_personal for id in moved)
    assert {lesson.id: lesson.trigger for lesson in engine.lessons} == {
        id: lesson.trigger for id, lesson in before.items()
    }

    steering.restore(engine, moves[0].id, now)
    engine.tick(now + 1)
    assert engine.lessons.get(moves[0].lesson).status is Status.ACTIVE
    engine.close()
