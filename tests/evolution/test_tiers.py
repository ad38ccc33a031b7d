"""Lessons rise, fall and leave."""

import pytest

from experience_engine import steering
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import DAY
from experience_engine.core.lessons import Status, Tier, Verdict
from experience_engine.core.moves import Action
from experience_engine.memory import MemoryEvolutionStrategy
from tests.support.asking import active, teach, told, wrong_tool
from tests.support.story import ROOT, Story


def actions(engine, now, **options):
    return [move.action for move in engine.evolve(now, {}, **options) if move.action is not Action.EXPIRE]


def work_weekly(engine, start, weeks):
    teach(engine, *(Story(at=start + week * 7 * DAY).runs("make") for week in range(1, weeks + 1)))
    return start + weeks * 7 * DAY


def test_the_third_confirmation_promotes_at_once(any_engine):
    teach(any_engine, *map(wrong_tool, "abc"))
    assert active(any_engine)[0].tier is Tier.LESSON
    teach(any_engine, wrong_tool("d"))
    assert active(any_engine)[0].tier is Tier.REFLEX
    assert [move.action for move in any_engine.moves] == [Action.PROMOTE]


def test_a_dry_run_changes_nothing(engine):
    story = wrong_tool()
    teach(engine, story)
    later = work_weekly(engine, story.now, 20)
    engine.store.save()
    assert actions(engine, later, dry_run=True) == [Action.ARCHIVE]
    assert not engine.store.unsaved


def test_three_ignores_demote(engine):
    teach(engine, *map(wrong_tool, "abcd"))
    (move,) = engine.moves
    for _ in range(3):
        steering.feedback(engine, move.lesson, Verdict.IGNORED, Story().now)
    assert actions(engine, Story().now) == [Action.DEMOTE]
    assert actions(engine, Story().now) == []


def test_only_time_in_which_the_project_was_used_archives_a_lesson(engine):
    story = wrong_tool()
    teach(engine, story)
    steering.remember(engine, "Always be brief.", ROOT, None, story.now)
    assert actions(engine, story.now + 400 * DAY) == []
    assert len(engine.mistakes) == 0
    later = work_weekly(engine, story.now + 400 * DAY, 14)
    assert actions(engine, later) == [Action.ARCHIVE]
    assert [lesson.advice for lesson in active(engine)] == ["Always be brief."]
    teach(engine, wrong_tool(at=later + DAY))
    assert told(engine, "npm install a", at=later + 2 * DAY)


def test_a_reflex_in_the_briefing_is_not_archived(engine):
    teach(engine, *map(wrong_tool, "abcd"))
    engine.evolve(now := Story().now, {})
    assert actions(engine, work_weekly(engine, now, 20)) == []


def test_a_forgotten_lesson_is_not_learned_again(engine):
    teach(engine, wrong_tool())
    steering.forget(engine, active(engine)[0].id, Story().now)
    teach(engine, wrong_tool("react"))
    assert [lesson.status for lesson in engine.lessons] == [Status.FORGOTTEN]


def test_the_ledger_and_the_log_have_a_retention(engine):
    teach(engine, *map(wrong_tool, "abcd"))
    told(engine, "npm install a")
    engine.evolve(now := Story().now, {})
    engine.evolve(now + 181 * DAY, {})
    assert len(engine.ledger) == 0
    assert all(move.at > now for move in engine.evolver.moves)


class DropsAll(MemoryEvolutionStrategy):
    async def evolve(self, items, *, context=None):
        return []


class Breaks(MemoryEvolutionStrategy):
    async def evolve(self, items, *, context=None):
        raise KeyError


def test_a_users_strategy_is_a_step_whose_changes_are_logged(engine):
    teach(engine, wrong_tool())
    engine.settings = engine.settings.model_copy(update={"strategies": [f"{__name__}:Breaks"]})
    with pytest.raises(ExperienceError, match="nothing was changed"):
        engine.evolve(Story().now, {})
    engine.settings = engine.settings.model_copy(update={"strategies": [f"{__name__}:DropsAll"]})
    assert actions(engine, Story().now) == [Action.ARCHIVE]
