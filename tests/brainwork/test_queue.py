"""When the brain is asked, and when it is left alone."""

import pytest

from experience_engine import steering
from experience_engine.core.events import DAY
from experience_engine.providers import ProviderError
from tests.support.asking import active, teach, wrong_tool
from tests.support.fake_provider import Status
from tests.support.story import Story


def flags(count):
    return [
        Story().fails(f"tool{n} list --wide", "Error: unknown flag: --wide").runs(f"tool{n} list")
        for n in range(count)
    ]


def test_a_brain_that_is_down_is_left_alone_for_longer_each_time(engine, brain):
    teach(engine, *flags(3))
    brain.fake.answer = lambda prompt: Status(429)
    start, asked = brain.now, []
    for second in range(120):
        brain.now = start + second
        try:
            brain.work()
        except ProviderError:
            asked.append(second)
    assert asked == [0, 5, 25, 105]
    assert engine.agenda.report(0, brain.now).waiting == 3


def test_a_wrong_answer_is_asked_for_again_later_with_the_objection_and_then_given_up(engine, brain):
    teach(engine, wrong_tool())
    asked = []
    for _ in range(5):
        brain.answers(advice="Use `yarn add`.")
        asked.append(len(brain.fake.prompts))
        brain.now += DAY
    assert asked == [1, 2, 3, 3, 3]
    assert "rejected, because it names a command" in brain.fake.prompts[1]


def test_the_cap_counts_failed_calls_too_and_starts_again_each_day(engine, brain):
    brain.configure(brain_daily_cap=2)
    teach(engine, *flags(5))
    brain.fake.script(Status(500))
    with pytest.raises(ProviderError):
        brain.work()
    brain.now += 60
    brain.work()
    assert len(brain.fake.prompts) == 2
    brain.now += DAY
    brain.work()
    assert len(brain.fake.prompts) == 4


def test_a_project_that_was_excluded_later_is_not_sent(engine, brain):
    teach(engine, wrong_tool())
    brain.configure(exclude=["shop"])
    brain.work()
    assert brain.fake.prompts == []


def test_what_is_purged_is_not_sent(engine, brain):
    teach(engine, wrong_tool(), Story().runs("yarn add a").says("We use the other one.").runs("bun add a"))
    steering.purge(engine, active(engine)[0].id)
    brain.work()
    assert brain.fake.prompts == []
