"""Corrections, triggers and duplicates: the brain proposes, and the evidence decides."""

from dataclasses import replace

import pytest

from experience_engine import steering
from experience_engine.core.lessons import Example, Status
from experience_engine.core.triggers import CommandTrigger
from tests.support.asking import active, teach, told, wrong_tool
from tests.support.story import Story

YES = {"correction": True, "match": "npm install", "without": ""}


def hinted(package="zod"):
    said = "That leaves a second lockfile in the repository."
    return Story().says("Add it").runs(f"npm install {package}").says(said).runs(f"pnpm add {package}")


def test_a_correction_that_names_no_command_is_learned(engine, brain):
    teach(engine, hinted())
    assert told(engine, "npm install left-pad") == ""
    brain.answers(**YES)
    assert "pnpm add" in told(engine, "npm install left-pad")
    assert "second lockfile" in told(engine, "npm install left-pad")


@pytest.mark.parametrize(
    "reply", [YES | {"correction": False}, YES | {"match": "pnpm add"}, YES | {"match": "a && b"}]
)
def test_no_lesson_comes_of_a_no_or_of_a_trigger_that_misses(engine, brain, reply):
    teach(engine, hinted())
    brain.answers(**reply)
    assert (len(brain.fake.prompts), len(engine.lessons)) == (1, 0)


def test_a_corrections_trigger_must_pass_the_backtest(engine, brain):
    teach(engine, Story().runs("npm test"), hinted())
    brain.answers(**YES | {"match": "npm"})
    assert "went well" in brain.job("suspect").objection
    assert len(engine.lessons) == 0


def test_a_doubtful_correction_speaks_only_once_it_has_been_made_again(engine, brain):
    def story(name):
        said = "People here like to see what would happen beforehand."
        return Story().runs(f"ship {name}.yml").says(said).runs(f"ship --dry-run {name}.yml")

    teach(engine, story("a"))
    brain.answers(correction=True, match="ship", without="--dry-run")
    assert told(engine, "ship c.yml") == ""
    teach(engine, story("b"))
    brain.work()
    assert "--dry-run" in told(engine, "ship c.yml")


def test_a_way_around_a_guard_and_a_next_step_are_not_even_read(engine, brain):
    teach(
        engine,
        Story().runs("git commit -m a").says("That took far too long.").runs("git commit -n -m a"),
        Story().runs("npm install zod").says("Good. Ship it to the others.").runs("git push"),
        Story().runs("pytest a.py").says("I want to see each of their names.").runs("pytest -v a.py"),
    )
    brain.answers(**YES)
    assert brain.fake.prompts == []


@pytest.fixture
def silenced(engine):
    """A lesson whose trigger would have fired on a call that went well."""
    teach(engine, Story().runs("npm install"), wrong_tool())
    (lesson,) = engine.lessons
    engine.lessons.put(replace(lesson, trigger=CommandTrigger("npm", ("install",)), status=Status.SILENT))


def test_a_proposed_trigger_that_passes_the_backtest_lets_a_lesson_speak(engine, brain, silenced):
    brain.answers(match="npm install zod", without="")
    assert "pnpm add" in told(engine, "npm install zod")
    assert told(engine, "npm install") == ""


def test_a_proposed_trigger_that_fails_the_backtest_is_rejected(engine, brain, silenced):
    brain.answers(match="npm", without="")
    assert "went well" in brain.job("trigger").objection
    assert active(engine) == []


@pytest.fixture
def twins(engine):
    """A lesson, and a newer one about a part of the same mistake."""
    teach(engine, wrong_tool())
    (old,) = engine.lessons
    example = Example(old.created_at + 9, "later", "npm install -D a", "pnpm add -D a")
    trigger = CommandTrigger("npm", ("install",), ("-D",))
    new = replace(old, id="b" * 16, trigger=trigger, created_at=example.at, examples=(example,))
    engine.lessons.put(new)
    return old, new


@pytest.mark.parametrize(
    ("decision", "left", "sightings"), [("add", 2, 1), ("skip", 1, 1), ("merge", 1, 2), ("delete", 2, 1)]
)
def test_a_duplicate_is_added_skipped_or_merged_but_deletes_nothing(
    engine, brain, twins, decision, left, sightings
):
    old, _ = twins
    brain.answers(decision=decision, merged_content="Use `sudo npm install`.", delete_ids=[old.id])
    assert len(active(engine)) == left
    assert len(engine.lessons.get(old.id).examples) == sightings
    assert old.advice in told(engine, "npm install a")


@pytest.mark.parametrize(("pinned", "status"), [(False, Status.SUPERSEDED), (True, Status.ACTIVE)])
def test_a_lesson_whose_mistake_has_become_the_fix_is_deleted_unless_pinned(
    engine, brain, twins, pinned, status
):
    old, new = twins
    engine.lessons.put(replace(new, examples=(replace(new.examples[0], good="npm install a"),)))
    steering.pin(engine, old.id, pinned, brain.now)
    brain.answers(decision="delete", merged_content="", delete_ids=[old.id])
    assert engine.lessons.get(old.id).status is status
