"""How a new lesson meets the ones that are already known: merged, linked, widened or superseding."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.calls import ParsedCall, example_call
from experience_engine.core.lesson_index import UNTRIGGERED, LessonIndex
from experience_engine.core.lessons import Claim, Lesson, Relation, Status
from experience_engine.core.words import terms
from experience_engine.learning.evidence import confirmed
from experience_engine.learning.notes import reverses
from experience_engine.memory.dedup import MemUpdateChecker, MergeResult, UpdateDecision

_MOST_RELATED = 3
_MOST_COMPARED = 200


def _rule(new: Lesson, old: Lesson) -> MergeResult | None:
    if new.trigger is None and old.trigger is None:
        alike = _same_words(new, old)
    else:
        alike = new.trigger == old.trigger and new.subject == old.subject and new.claim is old.claim
    if new.stated and (new.project != old.project or (old.stated and not _same_words(new, old))):
        alike = False  # each of a person's rules keeps its own words and its own reach
    if new.id != old.id and not alike:
        return None
    decision = UpdateDecision.SKIP if old.status is Status.FORGOTTEN else UpdateDecision.MERGE
    return MergeResult(decision, delete_ids=[old.id])


def _same_words(new: Lesson, old: Lesson) -> bool:
    ours, theirs = terms(new.advice), terms(old.advice)
    return len(ours & theirs) >= 0.8 * len(ours | theirs) and not reverses(new.advice, old.advice)


_CHECKER = MemUpdateChecker(rule=_rule)


def twin_of(new: Lesson, lessons: LessonIndex) -> Lesson | None:
    """The known lesson that says the same."""
    known = [*filter(None, [lessons.get(new.id)]), *neighbours(new, lessons)]
    result = _CHECKER.decide(new, known)
    return None if result.decision is UpdateDecision.ADD else lessons.get(result.delete_ids[0])


def neighbours(new: Lesson, lessons: LessonIndex) -> list[Lesson]:
    found = lessons.under([new.trigger.key if new.trigger else UNTRIGGERED], new.project)
    return [lesson for lesson in found[-_MOST_COMPARED:] if lesson.id != new.id]


def merged(old: Lesson, new: Lesson) -> Lesson:
    """The known lesson, with the new sighting, and with its fix if it had none."""
    for example in new.examples:
        last = old.examples[-1] if old.examples else None
        if old.project not in ("", new.project):
            old = confirmed(old, example.session, example.at)  # another project's calls stay out of it
        elif last and (last.session, last.bad) == (example.session, example.bad):
            old = replace(old, examples=(*old.examples[:-1], last if last.good else example))
        else:
            old = confirmed(old, example.session, example.at).with_example(example)
    is_open = not old.fix and not old.stated and old.project == new.project
    if is_open and not new.fix and new.trigger and new.trigger.missing_path and new.question == old.question:
        old = replace(old, advice=new.advice)  # more is known by now of what its folder holds
    elif is_open and new.fix:
        old = replace(old, advice=new.advice, portable_advice=new.portable_advice, fix=new.fix)
        old = replace(old, detector=new.detector)
        # The fix may show that it is worth telling, or that it was a one-off.
        if old.is_live and not old.evidence and not old.targets(Relation.SUPERSEDES):
            old = old.with_status(new.status, new.created_at)
    return replace(old, used_at=max(old.used_at, new.used_at), slow=old.slow or new.slow)


def reversed_by(
    new: Lesson, bad: ParsedCall | None, good: ParsedCall | None, lessons: LessonIndex
) -> list[Lesson]:
    """Lessons whose advice the new mistake followed, and the new fix abandons."""
    if bad is None or new.trigger is None:
        stated = lessons.under([UNTRIGGERED], new.project)[-_MOST_COMPARED:]
        own = (it for it in stated if it.project == new.project and it.is_live and not it.pinned)
        return [old for old in own if old.id != new.id and reverses(new.advice, old.advice)]
    return [
        old
        for old in followed(bad, good, new.project, lessons)
        if old.id != new.id
        and any(it.good and new.trigger.fires_on(example_call(it.good, it.path)) for it in old.examples)
        and (not old.subject or not new.subject or old.subject == new.subject or _is_general(old, new))
    ]


def _is_general(*lessons: Lesson) -> bool:
    """Whether each is a person's wish that was about the call, whatever type it was given."""
    return all(
        it.claim is Claim.WISH and it.examples and not terms(it.subject) & terms(it.examples[0].reason)
        for it in lessons
    )


def followed(bad: ParsedCall, good: ParsedCall | None, project: str, lessons: LessonIndex) -> list[Lesson]:
    """Lessons whose advice the bad call took, and the good one does not."""
    return [
        old
        for old in lessons.advising(bad.keys, project)
        if old.project == project and old.fix and old.fix.fires_on(bad)
        if not (good and old.fix.fires_on(good))
        if old.status in (Status.ACTIVE, Status.ARCHIVED)
        or (old.status is Status.SILENT and good and old.is_about(good))
    ]


def linked(new: Lesson, good: ParsedCall | None, lessons: LessonIndex) -> Lesson:
    """With edges to the lessons that it is about the same thing as, or whose warning its fix would draw."""
    if new.trigger is None:
        return new
    for old in [it for it in neighbours(new, lessons) if it.is_live][-_MOST_RELATED:]:
        new = new.with_edge(Relation.RELATES_TO, old.id, new.created_at)
    for old in lessons.under(good.keys, new.project) if good else ():
        if (
            good
            and old.status is Status.ACTIVE
            and old.id != new.id
            and old.trigger
            and old.trigger.fires_on(good)
        ):
            new = new.with_edge(Relation.CONTRADICTS, old.id, new.created_at)
    return new


def seen_elsewhere(new: Lesson, lessons: LessonIndex) -> Lesson | None:
    """The same lesson in another project, if both can be told without their projects' details."""
    if new.trigger is None or not new.portable_advice or new.status is not Status.ACTIVE:
        return None
    for old in lessons.in_any_project(new.trigger.key)[-_MOST_COMPARED:]:
        same = (old.trigger, old.portable_advice) == (new.trigger, new.portable_advice)
        if same and old.project != new.project and old.status is Status.ACTIVE:
            return old
    return None
