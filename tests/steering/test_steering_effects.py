"""Each thing that a person can do, judged by what an agent is told afterwards."""

from dataclasses import replace

import pytest

from experience_engine import steering, views
from experience_engine.advice.stats import stats
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import DAY
from experience_engine.core.lessons import Evidence, Status, Tier, Verdict
from experience_engine.core.moves import Action
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger
from experience_engine.demo import history, singletons
from experience_engine.demo.player import play_all
from experience_engine.learning.plain_bans import command_trigger
from tests.support.asking import active, at_start, teach, told, told_of_edit
from tests.support.story import ROOT, Story


def now():
    return Story().now


def bad_flag(**fields):
    return (
        Story(**fields).fails("gh pr diff 7 --stat", "unknown flag: --stat").runs("gh pr diff 7 --name-only")
    )


def learned(engine, times=1):
    teach(engine, *(bad_flag() for _ in range(times)))
    (lesson,) = active(engine)
    return lesson


def rule(engine, words, command=""):
    return steering.remember(engine, words, ROOT, command_trigger(command) if command else None, now())


def test_a_full_path_inside_the_project_fires_like_a_relative_one(engine):
    lesson = steering.remember(engine, "It is generated.", ROOT, PathTrigger(f"{ROOT}/gen"), now())
    assert "generated" in told_of_edit(engine, "gen/a.py", "x = 1")
    steering.edit(engine, lesson.id, None, CodeTrigger(("eval",), files=(f"{ROOT}/src/*.py",)), now())
    assert "generated" in told_of_edit(engine, "src/a.py", "eval(x)")
    outside = steering.edit(engine, lesson.id, None, PathTrigger(f"{ROOT}-old/gen"), now())
    assert outside.triggers == (PathTrigger(f"{ROOT}-old/gen"),)


def test_an_edit_of_a_lesson_for_all_projects_is_heard_in_all(engine):
    lesson = learned(engine)
    assert lesson.everywhere
    steering.edit(engine, lesson.id, "Ask for the names only.", None, now())
    assert "Ask for the names only." in told(engine, "gh pr diff 9 --stat", root="/home/dev/third")


def test_an_edit_for_one_project_leaves_no_old_words_to_be_said_elsewhere(engine):
    engine.lessons.put(local := replace(learned(engine), everywhere=False))
    lesson = steering.edit(engine, local.id, "Ask for the names only.", None, now())
    assert (lesson.accepted, lesson.portable_advice, lesson.runners_up) == (True, "", ())


def test_a_given_trigger_replaces_all_the_others_and_may_hold_no_secret(engine):
    lesson = rule(engine, "Never use `npm` or `yarn`.")
    assert len(views.summary(lesson, 0)["conditions"]) == 2
    with pytest.raises(ExperienceError, match="secret"):
        steering.edit(
            engine, lesson.id, None, CommandTrigger("x", having=("ghp_" + "a1B2c3D4e5F6" * 3,)), now()
        )
    steering.edit(engine, lesson.id, None, CommandTrigger("bun"), now())
    assert [bool(told(engine, f"{program} install")) for program in ("npm", "yarn", "bun")] == [0, 0, 1]


def test_a_restored_lesson_speaks_whatever_was_held_against_it(engine):
    lesson = learned(engine)
    steering.feedback(engine, lesson.id, Verdict.REFUTED, now())
    assert not told(engine, "gh pr diff 9 --stat")
    steering.restore(engine, lesson.id, now())
    assert told(engine, "gh pr diff 9 --stat")

    against = tuple(Evidence(f"s{number}", Verdict.REFUTED, now()) for number in range(3))
    engine.lessons.put(replace(lesson, evidence=against))
    assert not told(engine, "gh pr diff 9 --stat")
    steering.restore(engine, lesson.id, now())
    assert told(engine, "gh pr diff 9 --stat")


def test_undoing_a_promotion_changes_only_the_tier(engine):
    lesson = learned(engine, times=4)
    assert lesson.tier is Tier.REFLEX
    steering.edit(engine, lesson.id, "My words.", CommandTrigger("hub"), now())
    archived = steering.archive(engine, lesson.id, now())
    (promotion,) = (move for move in engine.moves if move.action is Action.PROMOTE)
    steering.restore(engine, promotion.id, now())
    after = engine.lessons.get(lesson.id)
    assert after == replace(archived, tier=Tier.LESSON, tier_since=after.tier_since, used_at=after.used_at)


def test_no_rule_overwrites_another(engine):
    lesson = learned(engine)
    long = "When you change the checkout flow, keep the totals, the taxes and the rounding exactly as in"
    added = [
        rule(engine, "Deploy from CI.", "make deploy"),
        rule(engine, "Deploy from CI.", "kubectl apply"),
        rule(engine, f"{long} France."),
        rule(engine, f"{long} Germany."),
        steering.remember(engine, "Read the diff on the web.", ROOT, lesson.trigger, now()),
        rule(engine, "Use tabs in Makefiles."),
        rule(engine, "Use spaces in Python instead of tabs."),
    ]
    assert [(one.advice, one.triggers) for one in active(engine)] == [
        (one.advice, one.triggers) for one in (lesson, *added)
    ]
    assert told(engine, "make deploy")
    assert told(engine, "kubectl apply -f x")
    assert "Read the diff on the web." in told(engine, "gh pr diff 9 --stat")
    assert "Makefiles" in at_start(engine, Story())


def test_a_person_has_one_verdict_and_it_is_not_a_session(engine):
    lesson = learned(engine)
    for _ in range(3):
        lesson = steering.feedback(engine, lesson.id, Verdict.CONFIRMED, now())
    engine.tick(now())
    assert (len(lesson.evidence), engine.lessons.get(lesson.id).tier) == (1, Tier.LESSON)
    assert views.summary(lesson, 0)["your_verdict"] == "confirmed"
    teach(engine, bad_flag(), bad_flag())
    assert [move.reason for move in engine.moves] == ["confirmed in 2 sessions and by you"]


@pytest.mark.parametrize("put_aside", [steering.archive, steering.forget])
def test_the_sources_of_a_principle_speak_while_it_does_not(engine, put_aside):
    play_all(engine, singletons.sessions(ROOT, now()))
    engine.evolve(later := now() + 30 * DAY, {})
    (principle,) = (lesson for lesson in active(engine) if lesson.tier is Tier.PRINCIPLE)
    put_aside(engine, principle.id, later + 1)
    engine.evolve(later + 2, {})
    assert [lesson.tier for lesson in active(engine)] == [Tier.LESSON] * 3
    assert told_of_edit(engine, singletons.FILE, singletons.registration("Singleton", "DbContext"))
    steering.restore(engine, principle.id, later + 3)
    assert [lesson.id for lesson in active(engine)] == [principle.id]


def test_a_trigger_follows_the_words_that_named_it_and_a_spelled_out_one_stays(engine):
    named = rule(engine, "Never run `terraform apply`.")
    steering.edit(engine, named.id, "Never run `pulumi up`.", None, now())
    assert told(engine, "pulumi up")
    assert not told(engine, "terraform apply")
    steering.edit(engine, named.id, "Infrastructure changes go through CI.", None, now())
    assert "through CI" in told(engine, "pulumi up")

    spelled_out = rule(engine, "Mind the cluster.", "kubectl delete")
    steering.edit(engine, spelled_out.id, "Never run `helm uninstall` either.", None, now())
    assert told(engine, "kubectl delete pod x")


def test_a_rule_on_a_variable_keeps_its_value(engine):
    rule(engine, "Migrate production from CI.", "RAILS_ENV=production rails db:migrate")
    assert told(engine, "RAILS_ENV=production rails db:migrate")
    assert not told(engine, "RAILS_ENV=test rails db:migrate")
    assert not told(engine, "rails db:migrate")


def test_a_change_from_an_old_view_is_refused(engine):
    seen = learned(engine)
    teach(engine, bad_flag())
    assert steering.find(engine, seen.id, steering.version_of(seen))
    steering.edit(engine, seen.id, "Newer words.", None, now())
    with pytest.raises(ExperienceError, match=r"has changed since.*Newer words"):
        steering.find(engine, seen.id, steering.version_of(seen))


def test_taking_back_an_acceptance_brings_back_what_it_superseded(engine):
    old = rule(engine, "Use `npm`, not `pnpm`.")
    new = replace(
        old, id="ab12", advice="Use `pnpm`, not `npm`.", accepted=False, trigger=CommandTrigger("npm")
    )
    engine.lessons.put(new.sent_to_review("a guess", now()))
    steering.accept(engine, new.id, now())
    assert engine.lessons.get(old.id).status is Status.SUPERSEDED
    assert steering.reopen(engine, new.id, now()).status is Status.PROPOSED
    assert [lesson.id for lesson in active(engine)] == [old.id]


def test_a_purge_leaves_no_record_that_quotes_the_lesson(engine):
    for _ in range(2):
        story = Story().says("Add it").runs("npm install zod").says("Never use `npm` here, says Wombat.")
        teach(engine, story.runs("pnpm add zod").says("Thanks, now the basket").runs("ls"))
    (lesson,) = (lesson for lesson in engine.lessons if "Wombat" in lesson.advice)
    steering.pin(engine, lesson.id, True, now())
    steering.purge(engine, lesson.id)
    records = [record for kind in engine.store.kinds.values() for record in kind.record_set]
    assert [record for record in records if "Wombat" in repr(record) or lesson.id in repr(record)] == []


def test_the_figures_of_all_time_outlive_the_ledger(engine):
    play_all(engine, history.sessions(start := now()))
    before = stats(engine.ledger, engine.tallies, [], 0)
    for days in (400, 410):
        engine.evolve(start + days * DAY, {})
    assert before.saves
    assert not len(engine.ledger)
    assert stats(engine.ledger, engine.tallies, [], 0) == before
