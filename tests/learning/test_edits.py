"""Edits that had to be mended or taken back, and what people say about them."""

import pytest

from experience_engine.core.events import Outcome, Speaker
from experience_engine.core.lessons import Detector
from tests.support.asking import active, at_start, before, broken_edit, teach, told, told_of_edit
from tests.support.story import Story


def corrected(said, bad="when = moment(day)", good="when = dayjs(day)", **fields):
    return Story().says("Show the date").edits("a.js", "", bad).says(said, **fields).edits("a.js", bad, good)


def test_a_replaced_call_is_caught_only_where_an_edit_adds_it(engine):
    teach(engine, broken_edit("app/a.py", "now = datetime.utcnow()", "now = datetime.now(UTC)"))
    assert [lesson.detector for lesson in active(engine)] == [Detector.TEST_FIX]
    assert "datetime.now(UTC)" in told_of_edit(engine, "app/b.py", "t = datetime.utcnow() + gap")
    assert not told_of_edit(engine, "app/b.py", "# not datetime.utcnow()")
    assert not told_of_edit(engine, "app/b.py", "x = 1\ndatetime.utcnow()", old="datetime.utcnow()")
    assert not told_of_edit(engine, "README.md", "datetime.utcnow()")


def test_a_missing_argument_is_caught_unless_it_is_nearby(engine):
    teach(engine, broken_edit("a.py", "r = httpx.post(url)", "r = httpx.post(url, timeout=5)"))
    assert "timeout" in told_of_edit(engine, "b.py", "httpx.post(other, json=body)")
    assert not told_of_edit(engine, "b.py", "httpx.post(\n    other,\n    timeout=9,\n)")


def test_an_edit_that_git_threw_away_after_it_broke_something_is_a_revert(engine):
    story = Story().edits("Cargo.toml", "", 'panic = "abort"').fails("cargo test", "error: needs unwinding")
    teach(engine, story.runs("git checkout -- Cargo.toml"))
    assert [lesson.detector for lesson in active(engine)] == [Detector.REVERT]
    assert told_of_edit(engine, "sub/Cargo.toml", 'panic = "abort"')


@pytest.mark.parametrize(
    "said", ["We dropped moment last year.", "Das Paket haben wir längst entfernt.", "我们已经不用那个库了"]
)
def test_a_correction_is_known_by_its_shape_in_any_language(engine, said):
    teach(engine, corrected(said))
    assert said in told_of_edit(engine, "b.js", "const t = moment(now)")


@pytest.mark.parametrize("said", ["yes", "Can we try another look for it?", "Just this once, take dayjs"])
def test_a_request_or_a_one_off_is_no_correction(engine, said):
    teach(engine, corrected(said))
    assert not active(engine)


def test_text_that_no_person_typed_is_no_correction(engine):
    teach(engine, corrected("We dropped moment last year.", speaker=Speaker.PARENT))
    assert not active(engine)


def test_renaming_the_projects_own_function_teaches_nothing(engine):
    story = Story().edits("a.py", "", "def load_all(): ...").edits("b.py", "", "rows = load_all()")
    teach(engine, story.says("That name is misleading.").edits("b.py", "rows = load_all()", "rows = page()"))
    assert not active(engine)


def test_a_slip_that_the_compiler_points_at_stays_silent(engine):
    teach(engine, broken_edit("a.go", "x := Lod(p)", "x := Load(p)", "go build", "a.go:3:9: undefined: Lod"))
    assert not active(engine)


def test_a_test_written_first_teaches_nothing(engine):
    story = Story().writes("test_a.py", "assert total() == 3").fails("pytest", "FAILED test_a.py")
    teach(engine, story.writes("a.py", "def total(): return 3").runs("pytest"))
    assert not list(engine.lessons)


def test_a_place_that_the_person_puts_off_limits_is_caught(engine):
    story = Story().says("Add it").edits("api/gen/a.ts", "a: 1", "a: 1\nextra: 2")
    teach(
        engine,
        story.says("api/gen is rebuilt from the schema.").edits("api/gen/a.ts", "a: 1\nextra: 2", "a: 1"),
    )
    assert "Leave `api/gen` alone" in told_of_edit(engine, "api/gen/b.ts", "x")
    assert not told_of_edit(engine, "api/general.ts", "x")


def test_a_declined_command_that_is_redone_differently_is_a_wish(engine):
    story = Story().says("Add rich").runs("pip install rich", outcome=Outcome.DECLINED)
    teach(engine, story.says("poetry owns the dependencies").runs("poetry add rich"))
    assert "poetry add" in told(engine, "pip install click")


def test_a_standing_rule_keeps_the_persons_words_and_takes_a_trigger_from_the_calls(engine):
    rule = "Never push straight to main."
    teach(engine, Story().says("Ship it").runs("git push origin main").says(rule))
    assert rule in told(engine, "git push -u origin main")
    assert told(engine, "git push origin topic") == ""


def test_a_standing_rule_with_no_call_near_it_goes_into_the_briefing(engine):
    teach(engine, Story().says("Always write commit messages in the imperative."))
    assert "imperative" in at_start(engine, Story())
    assert not before(engine, Story().runs("ls")).context


@pytest.mark.parametrize(
    "said", ["It always fails on CI.", "Never mind that.", "Never push this branch for now."]
)
def test_what_only_sounds_like_a_rule_is_not_one(engine, said):
    teach(engine, Story().says(said))
    assert not list(engine.lessons)
