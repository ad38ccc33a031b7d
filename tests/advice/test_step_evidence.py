"""What follows a step or a wish counts for it or against it."""

from dataclasses import replace

import pytest

from experience_engine import steering
from experience_engine.advice.evidence import OWN_STEP_IGNORED
from experience_engine.advice.ledger import Kind
from experience_engine.core.events import HOUR, Outcome
from experience_engine.core.lessons import Detector, Evidence, Source, Status, Verdict
from experience_engine.core.triggers import CommandTrigger
from tests.support.asking import at_start, before, teach
from tests.support.living import Living, step_rule
from tests.support.story import ROOT, Story


def sent_back(engine, **fields):
    session = Living(engine, **fields).says("Add a flag").edits("a.go", "", "x")
    assert session.stops()
    return session


def outcome(engine, session):
    engine.tick(session.now)
    (entry,) = engine.ledger.of_session(session.session.key)
    return entry


def learned(engine, rule, **fields):
    engine.lessons.put(rule := replace(rule, detector=Detector.USER_CORRECTION, accepted=False, **fields))
    return rule


def said_in(sessions):
    return tuple(Source(f"claude:{number}", 0.0, "Don't") for number in range(sessions))


@pytest.mark.parametrize("by", ["hooks", "transcript", "both"])
def test_a_step_that_is_then_taken_is_a_save_that_says_what_the_check_found(engine, by):
    rule = step_rule(engine, needs="make lint")
    clean = outcome(engine, sent_back(engine, by=by).runs("make lint").sync())
    assert (clean.kind, clean.verdict, clean.found) == (Kind.STEP, Verdict.SAVE, "")
    session = sent_back(engine, by=by).runs("make lint | tail", "a.go:1:1: unused x").sync()
    assert outcome(engine, session).verdict is None
    found = outcome(engine, session.edits("a.go", "x", "").runs("make lint").sync())
    assert (found.verdict, found.found) == (Verdict.SAVE, "a.go:1:1: unused x")
    assert len(engine.lessons.get(rule.id).times(Verdict.SAVE)) == 2


def test_a_step_that_the_person_had_to_ask_for_is_no_save(engine):
    step_rule(engine, needs="make lint")
    assert outcome(engine, sent_back(engine).says("Lint it").runs("make lint").sync()).verdict is None


@pytest.mark.parametrize(("is_own", "limit"), [(True, OWN_STEP_IGNORED), (False, 3)])
def test_a_step_that_has_no_effect_again_and_again_goes_to_review(engine, is_own, limit):
    rule = step_rule(engine, needs="make lint")
    if not is_own:
        learned(engine, rule, sources=said_in(1))
    for _ in range(limit):
        session = sent_back(engine)
        assert not session.stops(sent_back=True)
        assert outcome(engine, session).verdict is Verdict.IGNORED
    assert f"{limit} times running" in engine.lessons.get(rule.id).review_reason
    assert not Living(engine).says("Go").edits("a.go", "", "x").stops()


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("Stop running the linter every time", Status.PROPOSED),
        ("That rule is wrong", Status.PROPOSED),
        ("Skip the linter for now", Status.ACTIVE),
        ("Don't lint the vendored code", Status.ACTIVE),
        ("Don't forget to lint", Status.ACTIVE),
        ("Never finish without running the linter", Status.ACTIVE),
    ],
)
def test_an_objection_sends_it_to_review(engine, words, status):
    rule = step_rule(engine, needs="make lint")
    engine.tick(sent_back(engine, by="hooks").runs("make lint").says(words).sync().now)
    assert engine.lessons.get(rule.id).status is status


def test_a_step_before_a_command_refuses_it_and_is_judged_by_what_runs_next(engine):
    step_rule(engine, needs="make lint", before="git commit")
    for then, verdict in (
        ("make lint && git commit -m x", Verdict.SAVE),
        ("git commit -m x", Verdict.IGNORED),
    ):
        session = Living(engine).says("Commit it").edits("a.go", "", "x")
        answer = session.tries("git commit -m x")
        assert answer.refuses
        assert "Run `make lint`" in answer.context
        assert not session.tries(then).context
        assert outcome(engine, session.runs(then).sync()).verdict is verdict
        assert not session.stops()


def commit_rule(engine):
    trigger = CommandTrigger("git", ("commit",), unless_asked=("commit",))
    return steering.remember(engine, "Leave commits to me.", ROOT, trigger, 0.0)


@pytest.mark.parametrize("by", ["hooks", "transcript"])
def test_unless_asked_follows_the_persons_last_message(engine, by):
    commit_rule(engine)

    def is_refused(*messages, question=""):
        session = Living(engine, by=by).says("Fix it")
        if question:
            session.replies(question).stops(last_message=question)
        for message in messages:
            session.says(message)
        return session.tries("git commit -m x").refuses

    assert is_refused()
    assert not is_refused("Looks good, commit and push")
    assert not is_refused("Don't forget to commit")
    assert not is_refused("Make the commit")
    assert is_refused("Commit it", "Now the docs")
    assert is_refused("Fix the docs but don't commit")
    assert is_refused("I'll commit it myself")
    assert is_refused("Look at the last commit")
    assert not is_refused("yes please", question="Fixed. Shall I commit?")
    assert is_refused("no", question="Fixed. Shall I commit?")
    assert is_refused("yes", question="Shall I add a test?")
    assert is_refused("yes", "yes, go on", question="Shall I commit?")


def test_a_learned_wish_earns_its_force(engine):
    rule = commit_rule(engine)
    confirmed = tuple(Evidence(f"s{number}", Verdict.CONFIRMED, 1.0) for number in range(3))
    for fields, refuses in (
        ({"sources": said_in(1)}, False),
        ({"sources": said_in(2)}, True),
        ({"evidence": confirmed}, True),
    ):
        learned(engine, rule, **fields)
        story = Story()
        assert [before(engine, story.runs(f"git commit -m {name}")).refuses for name in "ab"] == [refuses] * 2


@pytest.mark.parametrize("is_own", [True, False])
def test_a_learned_wish_that_nobody_minds_being_broken_goes_to_review(engine, is_own):
    rule = commit_rule(engine)
    if not is_own:
        learned(engine, rule, sources=said_in(1))
    for _ in range(3):
        story = Story().runs("git commit -m x")
        assert before(engine, story).context
        teach(engine, story)
        engine.tick(story.now + 2 * HOUR)
    assert engine.lessons.get(rule.id).status is (Status.ACTIVE if is_own else Status.PROPOSED)
    assert bool(before(engine, Story().runs("git commit", outcome=Outcome.UNKNOWN)).context) == is_own


def test_the_briefing_leads_with_what_was_repeated_most_and_leaves_out_instruction_files(engine):
    steering.remember(engine, "Be brief.", ROOT, None, 0.0)
    learned(engine, commit_rule(engine), sources=said_in(2), stated=False)
    learned(engine, step_rule(engine, "Lint.", needs="make lint"), sources=said_in(4), stated=False)
    engine.lessons.put(replace(step_rule(engine, "Test.", needs="make test"), file="AGENTS.md"))
    engine.lessons.put(replace(step_rule(engine, "Build.", needs="make"), status=Status.PROPOSED))
    lines = at_start(engine, Story()).splitlines()[1:]
    assert [line.split()[-1] for line in lines] == ["Lint.", "me.", "brief."]
    assert "`make lint`" in lines[0]


def test_a_step_from_a_clock_that_ran_ahead_is_closed_and_counts_from_now(engine):
    rule, now = step_rule(engine, needs="make lint"), Story().now
    sent_back(engine, by="hooks", at=now + 1000 * HOUR)
    sent_back(engine, by="hooks", at=now + 1000 * HOUR).runs("make lint").sync()
    engine.tick(now)
    assert not list(engine.ledger.followed())
    assert engine.lessons.get(rule.id).times(Verdict.SAVE) == [now]
