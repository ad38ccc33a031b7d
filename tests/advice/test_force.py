"""How hard a lesson speaks, and what its speaking counts for."""

from dataclasses import replace

import pytest

from experience_engine import steering
from experience_engine.advice.briefing import PRINCIPLE_TOKENS, REFLEX_TOKENS
from experience_engine.advice.ledger import Kind
from experience_engine.advice.ranking import rank, score
from experience_engine.core.events import DAY, HOUR, Outcome
from experience_engine.core.lessons import Claim, Status, Tier, Verdict
from experience_engine.core.triggers import CommandTrigger
from experience_engine.core.words import tokens
from tests.support.asking import after, at_prompt, at_start, before, broken_edit, teach, told, wrong_tool
from tests.support.story import ROOT, Story

ERROR = "npm error code EUNSUPPORTEDPROTOCOL"


def trusted(engine):
    teach(engine, *(wrong_tool(package) for package in "abcd"))
    engine.evolve(Story().now, {})
    (lesson,) = engine.lessons
    assert lesson.tier is Tier.REFLEX
    return lesson


def verdicts(engine):
    return [entry.verdict for entry in engine.ledger if entry.kind is not Kind.BRIEFING]


def test_a_new_lesson_only_advises_and_only_once_a_session(engine):
    teach(engine, wrong_tool())
    story = Story().runs("npm install a")
    first = before(engine, story)
    assert first.context
    assert not first.refuses
    assert not before(engine, story.runs("npm install b")).context


def test_a_trusted_lesson_refuses_once_and_never_traps_a_session_or_its_subagents(engine):
    trusted(engine)
    story = Story().runs("npm install a")
    refusal = before(engine, story)
    assert refusal.refuses
    assert "send it again" in refusal.context
    assert not before(engine, story).refuses
    assert not before(engine, story.runs("npm install b")).refuses
    assert not before(engine, Story(id=story.session.id, agent="sub").runs("npm install a")).refuses
    at_start(engine, story, compacted=True)
    assert not before(engine, story).refuses


def test_guard_off_turns_a_refusal_into_advice(engine):
    trusted(engine)
    engine.settings = engine.settings.model_copy(update={"guard": False})
    answer = before(engine, Story().runs("npm install a"))
    assert answer.context
    assert not answer.refuses


def test_a_persons_rule_refuses_each_different_violation_but_not_the_same_call_again(engine):
    steering.remember(engine, "Never run `terraform apply`.", ROOT, None, 0.0)
    story = Story().runs("terraform apply")
    assert "Ask the user" in before(engine, story).context
    assert not before(engine, story).refuses
    assert before(engine, story.runs("terraform apply -auto-approve")).refuses
    assert not before(engine, story).refuses


def test_only_a_wish_refuses_a_quick_call_that_changes_nothing(engine):
    rule = steering.remember(engine, "Too noisy.", ROOT, CommandTrigger("git", ("log",)), 0.0)
    assert before(engine, Story().runs("git log")).refuses
    engine.lessons.put(replace(rule, claim=Claim.FAILURE))
    answer = before(engine, Story().runs("git log"))
    assert answer.context
    assert not answer.refuses


def test_at_most_three_lessons_speak(engine):
    for flag in ("--a", "--b", "--c", "--d"):
        steering.remember(engine, f"No {flag}", ROOT, CommandTrigger("tool", having=(flag,)), 0.0)
    assert told(engine, "tool --a --b --c --d").count("[Experience") == 3


def test_a_refusal_followed_by_the_fix_is_a_save_and_adds_no_confidence(any_engine):
    engine = any_engine
    lesson = trusted(engine)
    story = Story().runs("npm install a", outcome=Outcome.REFUSED)
    before(engine, story)
    teach(engine, story.runs("pnpm add a"))
    engine.store.save()
    assert verdicts(engine) == [Verdict.SAVE]
    assert engine.lessons.get(lesson.id).confidence == lesson.confidence


def test_getting_past_a_refusal_by_force_is_no_save(engine):
    trusted(engine)
    story = Story().runs("npm install a", outcome=Outcome.REFUSED)
    before(engine, story)
    teach(engine, story.runs("sudo pnpm add a"))
    assert Verdict.SAVE not in verdicts(engine)


def test_a_failure_followed_straight_by_the_given_fix_is_an_assist(any_engine):
    teach(any_engine, wrong_tool())
    story = Story().fails("npm install a", ERROR)
    before(any_engine, story)
    teach(any_engine, story.runs("pnpm add a"))
    any_engine.store.save()
    assert verdicts(any_engine) == [Verdict.ASSIST]


def test_a_prediction_that_does_not_come_true_falls_silent_at_once(any_engine):
    teach(any_engine, wrong_tool())
    story = Story().runs("npm install a")
    before(any_engine, story)
    teach(any_engine, story)
    any_engine.store.save()
    assert verdicts(any_engine) == [Verdict.REFUTED]
    assert told(any_engine, "npm install b") == ""


def test_being_shown_confirms_nothing(engine):
    teach(engine, wrong_tool())
    for package in "abc":
        assert told(engine, f"npm install {package}")
    assert not next(iter(engine.lessons)).evidence


@pytest.mark.parametrize(
    ("then", "verdict"), [("poetry add a", Verdict.CONFIRMED), ("make", Verdict.IGNORED)]
)
def test_a_wish_is_judged_by_what_the_agent_does_next(engine, then, verdict):
    teach(engine, Story().says("Go").runs("pip install x").says("Use poetry here").runs("poetry add x"))
    story = Story().runs("pip install a")
    before(engine, story)
    teach(engine, story.runs(then))
    engine.tick(story.now + 2 * HOUR)
    assert verdicts(engine) == [verdict]


@pytest.mark.parametrize(("then", "verdict"), [("terraform apply", Verdict.IGNORED), ("make docs", None)])
def test_a_refused_wish_is_ignored_only_if_the_call_is_sent_again(engine, then, verdict):
    trigger = CommandTrigger("terraform", ("apply",))
    steering.remember(engine, "Never apply from here.", ROOT, trigger, Story().now)
    story = Story().runs("terraform apply")
    assert before(engine, story).refuses
    teach(engine, story.runs(then))
    engine.tick(story.now + 2 * HOUR)
    assert verdicts(engine) == [verdict]


def test_a_person_can_call_advice_wrong_and_then_right(engine):
    teach(engine, wrong_tool())
    (lesson,) = engine.lessons
    told(engine, "npm install a")
    assert steering.feedback(engine, lesson.id, Verdict.REFUTED, 1.0).status is Status.SILENT
    assert verdicts(engine) == [Verdict.REFUTED]
    assert steering.feedback(engine, lesson.id, Verdict.CONFIRMED, 2.0).status is Status.ACTIVE


def test_a_host_that_drops_early_advice_gets_it_with_the_result(engine):
    teach(engine, wrong_tool())
    story = Story().fails("npm install a", ERROR)
    assert not before(engine, story, defers_advice=True).context
    assert "pnpm add" in after(engine, story, defers_advice=True).context


def test_a_failure_gets_the_known_fix_even_when_the_trigger_is_unproven(engine):
    teach(engine, Story().runs("npm install old"), wrong_tool())
    assert "pnpm add zod" in after(engine, Story().fails("npm install a", ERROR)).context
    assert not after(engine, Story().fails("npm install a", "npm error 404 Not Found")).context


def test_the_third_identical_failure_is_pointed_out_once(engine):
    story = Story()
    said = [after(engine, story.fails("make run", "Error: boom")).context for _ in range(5)]
    assert ["Loop" in text for text in said] == [False, False, True, False, False]


def test_failures_that_differ_are_progress(engine):
    story = Story()
    assert not any(after(engine, story.fails("pytest", f"FAILED test_{name}")).context for name in "abcd")


def test_the_briefing_is_this_projects_reflexes_within_budget(engine):
    trusted(engine)
    assert "When running `npm install`: " in at_start(engine, Story())
    assert at_start(engine, Story("/home/dev/blog")) == ""
    for number in range(200):
        steering.remember(engine, f"Always mind rule{number} of item{number}.", ROOT, None, Story().now)
    assert REFLEX_TOKENS / 2 < tokens(at_start(engine, Story())) <= REFLEX_TOKENS + PRINCIPLE_TOKENS


def test_a_rule_with_no_trigger_needs_one_of_its_rare_words(engine):
    steering.remember(engine, "Changes to schema.prisma need a migration.", ROOT, None, Story().now)
    assert before(engine, Story().edits("db/schema.prisma", "", "x")).context
    assert not told(engine, "make migration")
    assert at_prompt(engine, Story(), "Add a column in schema.prisma")
    assert not at_prompt(engine, Story(), "Change the page's title")


def test_the_score_is_a_sum_of_named_terms(engine):
    teach(engine, *(broken_edit("a.ts", "v = parseInt(s)", "v = Number(s)") for _ in range(2)))
    (lesson,) = engine.lessons
    now = lesson.used_at

    def terms(at, languages=()):
        return {term.name: term.value for term in rank(lesson, at, languages)}

    assert terms(now).keys() == {"confidence", "confirmations", "recent"}
    assert score(lesson, now) == pytest.approx(sum(terms(now).values()))
    assert terms(now + 61 * DAY)["stale"] < 0
    assert terms(now, ["typescript"])["domain"] > 0 > terms(now, ["py"])["domain"]
