"""What was accepted through the API stays, and what was deleted stays gone."""

from experience_engine.server.memories import writes
from experience_engine.server.memories.bodies import Add, Delete
from experience_engine.skills.casebook import MOST_OPEN_TASKS
from tests.support.story import START
from tests.support.tasks import messages


def task(request, at=START, **how):
    steps = ("find_order", {"order": "7"}, "delivered"), ("issue_refund", {"order": "7"}, "refunded")
    return messages(request, *steps, at=at, **how)


def add(engine, turns, session="one", user="shop"):
    writes.accept(engine, Add(user_id=user, session_id=session, messages=turns), START)


def test_half_a_task_outlives_many_other_sessions(engine):
    turns = task("Refund the damaged lamp order")
    add(engine, turns[:3])
    for number in range(MOST_OPEN_TASKS + 5):
        add(engine, task("Book cheap flights to Oslo", START + 60), f"other-{number}", "travel")
    engine.tick(START + 120)
    add(engine, turns[3:])
    assert len(engine.cases.of_project("shop")) == 1


def test_a_case_dated_far_ahead_does_not_age_the_others(engine):
    add(engine, task("Refund the damaged lamp order"))
    add(engine, task("Book cheap flights to Oslo", 2 * START), "two")
    engine.evolve(START + 100, {})
    assert len(engine.cases) == 2


def test_a_deleted_case_does_not_come_back_with_the_grown_conversation(engine):
    turns = task("Refund the damaged lamp order") + task("Book cheap flights to Oslo", START + 100)
    add(engine, turns)
    (doomed,) = (case for case in engine.cases if "lamp" in case.request)
    writes.erase(engine, Delete(memory_id=doomed.id))
    add(engine, turns + task("Compile the kernel module again", START + 200))
    assert [case for case in engine.cases if "lamp" in case.request] == []
    assert len(engine.cases) == 2


def test_courtesy_does_not_turn_a_failure_into_a_success(engine):
    add(engine, task("Refund the damaged lamp order", answer="I could not refund it, the order is locked."))
    (failed,) = engine.cases
    later = int(START + 50) * 1000
    words = ("user", "ok thanks"), ("assistant", "You are welcome!")
    add(engine, [{"role": role, "content": text, "timestamp": later} for role, text in words])
    assert [case.quality for case in engine.cases] == [failed.quality]
