"""A clock that once ran ahead holds nothing up afterwards."""

from dataclasses import replace

from experience_engine import steering
from experience_engine.core.events import DAY
from experience_engine.core.lessons import Evidence, Tier, Verdict

NOW = 1_800_000_000.0
AHEAD = NOW + 365 * DAY


def test_an_evolution_that_is_dated_ahead_is_made_up_for_once(engine):
    engine.evolve(AHEAD, {})
    assert engine.evolver.is_due(NOW)
    engine.evolve(NOW, {})
    assert engine.evolver.last_run == NOW
    assert not engine.evolver.is_due(NOW + DAY)
    assert not engine.evolver.is_due(NOW - 60)  # a teammate's clock is a little behind


def test_a_move_that_is_dated_ahead_does_not_shut_out_later_evidence(engine):
    lesson = steering.remember(engine, "Never run `terraform destroy` here.", "/shop", None, NOW - DAY)
    evidence = tuple(Evidence(f"s{number}", Verdict.CONFIRMED, NOW + 1 + number) for number in range(3))
    engine.lessons.put(replace(lesson, tier=Tier.LESSON, tier_since=AHEAD))
    engine.evolve(NOW, {})
    engine.lessons.put(replace(engine.lessons.get(lesson.id), evidence=evidence))
    engine.evolve(NOW + DAY, {})
    assert engine.lessons.get(lesson.id).tier is Tier.REFLEX
