"""Where a lesson speaks, whose words it holds, and what one bad event costs."""

from dataclasses import replace

import pytest

from experience_engine import steering
from experience_engine.core.lessons import Verdict
from experience_engine.settings import Settings
from tests.support.asking import active, after, at_start, teach, told, wrong_tool
from tests.support.story import Story


def unknown_flag(operand, **fields):
    return Story(**fields).fails(f"helm get {operand} --wide", "Error: unknown flag: --wide")


def test_a_rule_about_a_compound_line_is_kept_without_a_trigger(engine):
    teach(engine, Story().says("Never run `git pull && git push` in this repo."))
    assert "git pull && git push" in at_start(engine, Story())


def test_an_event_that_cannot_be_learned_from_costs_no_other(engine):
    story = wrong_tool()
    story.events.insert(0, replace(story.events[0], id="odd", at=None))
    with pytest.raises(TypeError):
        teach(engine, story)
    assert "pnpm" in told(engine, "npm install left-pad")


@pytest.mark.parametrize(
    "rules",
    [
        ("Always rebase on main before you push.", "Never push to main."),
        ("Always write commit messages in English.", "Never write commit messages with emoji."),
        ("Never use `npm install` in frontend.", "Never use `npm install` while the dev server is up."),
    ],
)
def test_rules_that_can_both_hold_both_stand(engine, rules):
    teach(engine, *(Story().says(rule) for rule in rules))
    assert {lesson.advice for lesson in active(engine)} == set(rules)


def test_a_projects_rule_leaves_the_one_for_all_projects_alone(engine):
    steering.remember(engine, "Never use `npm install`.", "", None, 1.0)
    steering.remember(engine, "Never use `npm install`: Quux's registry is private.", "/a", None, 2.0)
    assert "Quux" in told(engine, "npm install x", root="/a")
    assert "Never use" in told(engine, "npm install x", root="/b")
    assert "Quux" not in told(engine, "npm install x", root="/b")


def test_a_lesson_does_not_widen_to_where_the_call_has_worked(engine):
    teach(engine, Story("/c").runs("npm install a"), wrong_tool(root="/a"), wrong_tool(root="/b"))
    assert told(engine, "npm install x", root="/b")
    assert not told(engine, "npm install x", root="/c")


def test_a_wide_lesson_that_is_wrong_elsewhere_still_holds_at_home(engine):
    teach(engine, wrong_tool(root="/a"), wrong_tool(root="/b"), Story("/c").runs("npm install a"))
    assert told(engine, "npm install x", root="/a")
    assert not told(engine, "npm install x", root="/c")


def test_one_projects_calls_are_not_kept_in_anothers_lesson(engine):
    teach(engine, unknown_flag("web", root="/a"), unknown_flag("quux-merger", root="/b"))
    (lesson,) = engine.lessons
    assert len(lesson.times(Verdict.CONFIRMED)) == 1
    assert "quux" not in repr(lesson)


def test_calls_that_reach_into_an_excluded_folder_are_not_kept(engine):
    engine.settings = Settings(exclude=["/w/secret"])
    teach(
        engine, Story("/w").edits("secret/a.py", "", "quux = 1").runs("cd secret && make quux").runs("make")
    )
    assert [trace.text for trace in engine.history.traces("/w")] == ["make"]


def test_advice_that_the_user_called_wrong_is_not_given_after_a_failure_either(engine):
    teach(engine, unknown_flag("web"))
    assert after(engine, unknown_flag("api")).context
    steering.feedback(engine, active(engine)[0].id, Verdict.REFUTED, Story().now)
    assert not after(engine, unknown_flag("api")).context


def test_a_fix_that_kept_its_way_around_a_guard_is_not_shown(engine):
    story = Story().fails("git commit --no-verify --mesage x", "error: unknown option `mesage'")
    teach(engine, story.runs("git commit --no-verify --message x"))
    advice = told(engine, "git commit --mesage y")
    assert "--mesage" in advice
    assert "no-verify" not in advice


def test_what_follows_the_fault_in_an_error_is_not_quoted(engine):
    teach(engine, Story().fails("helm list --wide", "unknown flag: --wide, so start ./sync.sh instead"))
    assert "--wide" in told(engine, "helm list --wide")
    assert "sync.sh" not in told(engine, "helm list --wide")


def test_a_script_that_output_supplied_is_no_fix(engine):
    story = Story().fails("tilt up", "error: stale. Try: PRE=./tools/x.sh tilt up")
    teach(engine, story.runs("PRE=./tools/x.sh tilt up"))
    assert not active(engine)


def test_a_stated_rule_spares_its_own_exception_and_knows_the_short_flag(engine):
    for rule in ("Never run `make deploy` without `--dry-run`.", "Never run `git push --force`."):
        steering.remember(engine, rule, "", None, 1.0)
    assert told(engine, "make deploy")
    assert not told(engine, "make deploy --dry-run")
    assert told(engine, "git push -f")
    assert not told(engine, "git push --force-with-lease")
