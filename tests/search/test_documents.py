"""What a search may find."""

from experience_engine.core.lessons import Status
from tests.support.asking import teach, wrong_tool


def test_a_lesson_that_waits_for_review_is_not_found(engine):
    teach(engine, wrong_tool())
    (lesson,) = engine.lessons
    assert [hit.id for hit in engine.finder.search("pnpm add")] == [lesson.id]
    engine.lessons.put(lesson.with_status(Status.PROPOSED, lesson.created_at))
    assert engine.finder.search("pnpm add") == []
