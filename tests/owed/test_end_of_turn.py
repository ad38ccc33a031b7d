"""When a turn is sent back, and when it is let go."""

from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import DAY, MARKER, Outcome
from experience_engine.core.lessons import Status
from experience_engine.core.triggers import StepTrigger
from experience_engine.engine import Engine
from experience_engine.environment.home import find_home
from experience_engine.hosts.base import Batch
from experience_engine.owed.debts import Debts
from experience_engine.owed.sessions import MAX_SESSIONS
from experience_engine.owed.work import MAX_FILES, MAX_RUNS, Work
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store
from tests.support.living import Living, step_rule
from tests.support.story import ROOT, Story

LINT = {"after_edit": ("*.go",), "needs": "make lint"}


def edited(engine, **fields):
    return Living(engine, **fields).says("Add a flag").edits("cmd/main.go", "a", "b")


@pytest.mark.parametrize("by", ["hooks", "transcript", "both"])
def test_a_step_is_owed_from_the_last_edit_until_it_passes(engine, by):
    step_rule(engine, **LINT)
    assert (
        "Run `make lint`: it has not passed since you edited `cmd/main.go`" in edited(engine, by=by).stops()
    )
    assert not edited(engine, by=by).runs("make lint").stops()
    assert edited(engine, by=by).runs("make lint").edits("cmd/main.go", "b", "c").stops()
    assert "last run failed" in edited(engine, by=by).runs("make lint").fails("make lint").stops()
    assert not edited(engine, by=by).runs("make lint").edits("README.md", "", "x").stops()


def test_one_message_lists_everything_and_each_line_is_marked_as_ours(engine):
    step_rule(engine, "Lint", **LINT)
    step_rule(engine, "Lint again", needs="make lint")
    step_rule(engine, "Note it", needs_edit="CHANGELOG.md")
    step_rule(engine, "Look for an existing helper.", after_edit=("cmd/",))
    lines = edited(engine).stops().splitlines()
    assert len(lines) == 3
    assert all(MARKER in line for line in lines)
    for words in ("Run `make lint`", "Edit `CHANGELOG.md`", "existing helper", "not be sent back again"):
        assert sum(words in line for line in lines) == 1


def test_a_turn_is_sent_back_once_and_the_same_edits_are_not_brought_up_again(engine):
    step_rule(engine, **LINT)
    session = edited(engine)
    ours = session.stops()
    assert not session.edits("b.go", "", "x").stops()
    assert not session.says(ours).edits("c.go", "", "x").stops()
    assert session.says("Go on").edits("d.go", "", "x").stops()
    assert not session.says("Now the docs").edits("README.md", "", "x").stops()


def test_the_silences(engine):
    step_rule(engine, **LINT)
    assert not edited(engine).stops(sent_back=True)
    assert not edited(engine).stops(headless=True)
    assert not edited(engine).stops(last_message="Done.\n\nShould the flag be **on by default?**")
    assert not edited(engine).stops(last_message="Want me to add a test? It is short. It needs a mock.")
    assert not edited(engine).replies("Which one?\n1. Short\n2. Long").stops()
    assert edited(engine).stops(last_message="Why did it fail? A typo.\n\nIt is fixed.")
    assert edited(engine).stops(last_message="Fixed. Anything else you need?")
    assert not edited(engine).runs("rm -r build", outcome=Outcome.DECLINED).stops()
    assert edited(engine).runs("rm -r build", outcome=Outcome.DECLINED).runs("ls").stops()
    assert not edited(engine).says("What does it do?").reads("cmd/main.go").stops()
    assert not Living(engine).says("Rename it, no need to run the linter").edits("a.go", "", "x").stops()
    assert Living(engine).says("Rename it. Don't skip the linter").edits("a.go", "", "x").stops()
    assert not Living(engine).says("Go").edits("a.go", "", "x", outcome=Outcome.FAILED).stops()
    assert not Living(engine).says("Go").writes("/tmp/try.go", "x").stops()
    assert not Living(engine).says("Go").writes("try.go", "x").runs("rm try.go").stops()


def test_the_setting(engine):
    step_rule(engine, **LINT)
    engine.settings = Settings(end_of_turn="always")
    assert edited(engine).stops(headless=True)
    engine.settings = Settings(end_of_turn="off")
    assert not edited(engine).stops()


def test_a_proposed_step_says_nothing(engine):
    engine.lessons.put(replace(step_rule(engine, **LINT), status=Status.PROPOSED))
    assert not edited(engine).stops()


def test_a_subagents_calls_count_for_its_parent(engine):
    step_rule(engine, **LINT)
    for command, owed in (("ls", True), ("make lint", False)):
        parent = Living(engine).says("Go").sync()
        helper = Living(engine, id=parent.session.id, agent="helper", at=parent.now)
        assert not helper.edits("a.go", "", "x").runs(command).stops()
        parent.now = helper.now
        assert bool(parent.stops()) == owed


def test_a_host_with_no_exit_status_is_believed_until_its_transcript_says_otherwise(engine):
    step_rule(engine, **LINT)
    unknown = {"outcome": Outcome.UNKNOWN}
    assert not edited(engine, by="hooks", host="codex").runs("make lint", **unknown).stops()
    assert edited(engine, by="hooks", host="codex").runs("make lint", "2 errors", **unknown).stops()
    assert edited(engine, by="hooks").runs("make lint", **unknown).stops()
    session = edited(engine, by="hooks", host="codex").runs("make lint", **unknown).sync()
    engine.observe(Batch(session.session, [replace(session.last, outcome=Outcome.FAILED)]))
    assert session.stops()


def test_what_is_owed_and_what_was_said_survive_a_restart(env):
    def restarted(session):
        session.engine.store.save()
        session.engine.close()
        session.engine = Engine(Store(open_database(find_home(env), Settings())), Settings())
        return session

    first = Engine(Store(open_database(find_home(env), Settings())), Settings())
    step_rule(first, **LINT)
    session = edited(first, by="hooks").sync()
    assert restarted(session).stops()
    with closing(restarted(session).engine):
        assert not session.edits("b.go", "", "x").stops()


def test_the_record_is_bounded(engine):
    work = Work("claude:long", ROOT)
    story = Story()
    for number in range(MAX_FILES + 50):
        story.runs(f"touch f{number}.go && tool {number}")
        work = work.with_call(story.parsed, story.now, by_hook=True)
    assert (len(work.edits), len(work.runs)) == (MAX_FILES, MAX_RUNS)
    for _ in range(MAX_SESSIONS + 5):
        last = Living(engine, by="hooks").edits("a.go", "", "x").sync()
    assert len(engine.sessions) == MAX_SESSIONS
    engine.tick(last.now + 8 * DAY)
    assert not len(engine.sessions)


@given(st.lists(st.tuples(st.sampled_from("abPF"), st.integers(0, 4)), max_size=12))
def test_however_the_transcript_lags_the_answer_is_that_of_the_calls_in_order(calls):
    story, work, read, owed = Story(), Work("claude:s", ROOT), 0, False
    for letter, lag in calls:
        if letter in "ab":
            story.edits(f"{letter}.go", "", "x", seconds=2)
        else:
            (story.runs if letter == "P" else story.fails)("make lint", seconds=2)
        owed = letter != "P" and any(call.changes for call in story.events)
        work = work.with_call(story.parsed, story.now + 1, by_hook=True)
        while read < len(story.events) - lag:
            call = story.events[read]
            work, read = work.with_call(ParsedCall(call, ROOT), call.at + 2, by_hook=False), read + 1
        assert bool(Debts(work).of(StepTrigger(**LINT))) == owed


def test_a_glob_may_name_a_folder_or_a_file_in_any_folder(engine):
    step_rule(engine, after_edit=("packages/*/proto", "go.mod"), needs="make generate")
    paths = ("packages/api/proto/a.proto", "tools/go.mod", "packages/api/main.go", "cargo.mod")
    owed = [bool(Living(engine).says("Go").edits(path, "", "x").stops()) for path in paths]
    assert owed == [True, True, False, False]


def test_no_secret_from_a_hook_is_kept(engine):
    secret = "Zq8;kV3$mN7pLw2"
    session = Living(engine, by="hooks").says(f"Log in with password={secret[4:]}")
    session.runs(f"mysql --password '{secret}' shop").sync()
    (work,) = engine.sessions
    assert "mysql" in repr(work)
    assert secret[-7:] not in repr(work)
