"""Many lessons become one principle, which catches what none of them had seen."""

import numpy as np
import pytest

from experience_engine import steering, views
from experience_engine.core.lessons import Relation, Status, Tier
from experience_engine.core.moves import Action
from tests.support.asking import active, at_start, before, broken_edit, teach, told, told_of_edit
from tests.support.story import Story

FILE = "src/Program.cs"


def added(lifetime, service):
    return f"services.Add{lifetime}<{service}>();"


def singletons(engine, services=("DbContext", "HttpClient", "SmtpClient")):
    teach(engine, *(broken_edit(FILE, added("Singleton", it), added("Scoped", it)) for it in services))
    return engine.evolve(Story().now, {})


def test_three_singletons_become_one_sentence_that_catches_a_fourth(any_engine):
    engine = any_engine
    assert [move.action for move in singletons(engine)] == [Action.ABSTRACT]
    engine.store.save()
    (principle,) = active(engine)
    assert principle.tier is Tier.PRINCIPLE
    assert len(principle.targets(Relation.GENERALIZES)) == 3
    assert "DbContext" not in principle.advice
    assert "AddScoped" in told_of_edit(engine, FILE, added("Singleton", "RedisConnection"))
    assert not told_of_edit(engine, FILE, added("Scoped", "RedisConnection"))
    assert principle.advice in at_start(engine, Story())


def test_two_lessons_are_not_enough(engine):
    assert singletons(engine, ("DbContext", "HttpClient")) == []


def test_a_stateless_singleton_is_never_refused_and_after_going_well_draws_nothing(engine):
    singletons(engine)
    story = Story().edits(FILE, "", added("Singleton", "Clock"))
    answer = before(engine, story)
    assert answer.context
    assert not answer.refuses
    teach(engine, story.runs("dotnet test"))
    assert not told_of_edit(engine, FILE, added("Singleton", "Clock"))
    assert told_of_edit(engine, FILE, added("Singleton", "RedisConnection"))
    assert before(engine, Story().edits(FILE, "", added("Singleton", "DbContext"))).refuses


def test_a_later_lesson_joins_the_principle(engine):
    singletons(engine)
    assert [move.action for move in singletons(engine, ["Cart"])][:1] == [Action.ABSORB]
    assert len(active(engine)) == 1


def test_names_that_share_only_a_word_make_no_principle(engine):
    for kind in ("Cart", "Menu", "Todo"):
        teach(
            engine,
            broken_edit("src/a.js", f"const r = {kind}Item(p)", f"const r = load{kind}(p)", "npm test"),
        )
    assert len(engine.lessons) == 3
    assert engine.evolve(Story().now, {lesson.id: np.array([1.0]) for lesson in engine.lessons}) == []


def test_a_principle_in_python_from_one_omission(engine):
    for verb in ("get", "post", "put"):
        teach(
            engine, broken_edit("a.py", f"r = requests.{verb}(url)", f"r = requests.{verb}(url, timeout=5)")
        )
    engine.evolve(Story().now, {})
    assert "timeout" in told_of_edit(engine, "b.py", "requests.delete(url)")
    assert not told_of_edit(engine, "b.py", "requests.delete(url, timeout=1)")


def test_a_principle_about_a_program(engine):
    for verb in ("install x", "publish", "audit"):
        teach(engine, Story().fails(f"npm {verb}", "npm error use of npm is off").runs(f"pnpm {verb}"))
    engine.evolve(Story().now, {})
    assert "Use `pnpm`" in told(engine, "npm outdated")


def test_a_principle_that_would_have_fired_on_many_good_calls_is_not_made(engine):
    teach(engine, Story().runs("npm ci").runs("npm pack").runs("npm test").runs("npm link"))
    for verb in ("install x", "publish", "audit"):
        teach(engine, Story().fails(f"npm {verb}", "npm error use of npm is off").runs(f"pnpm {verb}"))
    assert engine.evolve(Story().now, {}) == []


def test_undoing_an_abstraction_brings_the_sources_back_for_good(engine):
    (move,) = singletons(engine)
    steering.restore(engine, move.id[:8], Story().now)
    assert [lesson.tier for lesson in engine.lessons if lesson.is_live] == [Tier.LESSON] * 3
    assert engine.evolve(Story().now, {}) == []
    with pytest.raises(Exception, match="already been undone"):
        steering.restore(engine, move.id, Story().now)


def test_a_reversal_silences_the_old_lesson_and_keeps_it_in_the_timeline(any_engine):
    engine = any_engine
    each, shared, factory = (
        "var c = new HttpClient();",
        "var c = Singleton.HttpClient;",
        "var c = factory.CreateClient();",
    )
    january = Story().says("Call it").edits(FILE, "", each).says("Share a Singleton HttpClient.")
    march = (
        Story()
        .says("Again")
        .edits(FILE, "", shared)
        .says("DNS goes stale; use IHttpClientFactory CreateClient.")
    )
    teach(engine, january.edits(FILE, each, shared), march.edits(FILE, shared, factory))
    engine.store.save()
    newer, older = views.timeline(engine, "HttpClient")
    assert (newer.status, older.status) == (Status.ACTIVE, Status.SUPERSEDED)
    assert newer.targets(Relation.SUPERSEDES) == [older.id]
    assert "IHttpClientFactory" in told_of_edit(engine, FILE, shared)
    assert "Share a Singleton" not in told_of_edit(engine, FILE, each)
