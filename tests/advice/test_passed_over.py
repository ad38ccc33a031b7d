"""A learned step is not repeated to an agent that has passed over it."""

from dataclasses import replace

import pytest

from experience_engine.core.lessons import Detector
from tests.support.living import Living, step_rule


@pytest.mark.parametrize(
    ("is_learned", "takes_it", "is_repeated"),
    [(True, False, False), (True, True, True), (False, False, True)],
)
def test_a_step_comes_back_in_the_next_turn_unless_it_is_learned_and_was_passed_over(
    engine, is_learned, takes_it, is_repeated
):
    rule = step_rule(engine, needs="make lint")
    if is_learned:
        engine.lessons.put(replace(rule, detector=Detector.USER_CORRECTION, accepted=False))
    session = Living(engine).says("Add a flag").edits("a.go", "", "x")
    assert session.stops()
    if takes_it:
        session.runs("make lint")
    assert not session.stops(sent_back=True)
    engine.tick(session.sync().now)
    assert bool(session.says("Add another").edits("b.go", "", "y").stops()) is is_repeated
