"""Cases and skills in a brain's words."""

from experience_engine.core.events import DAY
from tests.support.asking import teach
from tests.support.story import Story


def finish(engine, *stories):
    teach(engine, *(it.replies("Done.") for it in stories))
    engine.tick(stories[-1].now + DAY)


def test_a_cases_insight_is_worded_from_its_calls_without_their_output(engine, brain):
    story = Story().says("Deploy the billing chart").fails("helm upgrade --soon", "unknown flag: --soon, zap")
    finish(engine, story.runs("helm upgrade").runs("kubectl rollout status billing"))
    words = "Deploy the chart with `helm upgrade`, since `helm upgrade --soon` failed."
    brain.answers(insight=words)
    assert [(it.insight, it.intent) for it in engine.cases] == [(words, "Deploy the billing chart")]
    assert "zap" not in brain.fake.prompts[-1]


def test_a_long_task_is_summed_up_and_keeps_its_steps(engine, brain):
    story = Story().says("Rename the billing module")
    for number in range(24):
        story.reads(f"src/{number}.py").edits(f"src/{number}.py", "billing", "invoices")
    finish(engine, story.runs("pytest"))
    (long,) = engine.cases
    brain.answers(summary="Renamed the billing module, and ran `tox`.")
    assert list(engine.cases) == [long]
    brain.now += DAY
    brain.answers(summary="Renamed the billing module, and `pytest` worked.")
    (short,) = engine.cases
    assert short.outcome.endswith("In short: Renamed the billing module, and `pytest` worked.")
    assert len(short.approach) < len(long.approach)
    assert [it for it in short.attempts if it.action] == [it for it in long.attempts if it.action]


def test_a_skill_is_named_and_named_again_once_the_rules_have_redrawn_it(engine, brain):
    stories = [
        Story()
        .says(f"Add a migration for {name}")
        .runs(f"alembic revision -m {name}")
        .runs("alembic upgrade head")
        for name in ("orders", "users", "carts")
    ]
    finish(engine, *stories)
    (drawn,) = engine.skills
    words = {"name": "Add an alembic migration", "description": "Use when asked to add a migration."}
    brain.answers(**words)
    assert [(it.name, it.steps) for it in engine.skills] == [(words["name"], drawn.steps)]
    engine.evolve(stories[-1].now + DAY, {})
    brain.now += DAY
    brain.work()
    assert [it.description for it in engine.skills] == [words["description"]]
