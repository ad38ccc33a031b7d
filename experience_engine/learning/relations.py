"""How a new lesson stands to the known ones: the same, its reverse, or only related."""

from __future__ import annotations

from experience_engine.core.calls import ParsedCall, example_call
from experience_engine.core.lesson_index import UNTRIGGERED, LessonIndex
from experience_engine.core.lessons import Claim, Lesson, Relation, Status
from experience_engine.core.proposals import Proposal, Proposer
from experience_engine.core.triggers import CommandTrigger, StepTrigger
from experience_engine.core.words import stems
from experience_engine.learning.statements import clauses, reverses

_ENDED = (Status.FORGOTTEN, Status.SUPERSEDED)
_MOST_RELATED = 3
_MOST_COMPARED = 200


def twin_of(new: Lesson, proposal: Proposal, lessons: LessonIndex) -> Lesson | None:
    """The known lesson that says the same, whatever its status."""
    if known := lessons.get(proposal.confirms) or lessons.get(new.id):
        return known
    candidates = [] if new.file else _alike(new, proposal, lessons)
    if proposal.proposer is Proposer.MODEL:
        return next((old for old in candidates if _is_same_to_model(new, old)), None)
    if proposal.proposer is Proposer.PERSON:
        return next((old for old in candidates if _is_same_rule(new, old)), None)
    same = [old for old in candidates if _is_same_lesson(new, proposal, old)]
    return min(same, key=lambda old: old.status is Status.SUPERSEDED, default=None)


def reversed_by(new: Lesson, proposal: Proposal, lessons: LessonIndex) -> list[Lesson]:
    """The older lessons that the new one takes the place of. A compatible one is left standing."""
    found = list(filter(None, map(lessons.get, proposal.replaces)))
    found += abandoned_by(proposal, lessons)
    if new.stated and not new.file and proposal.proposer is not Proposer.MODEL:
        said = " ".join(proposal.quotes) or new.advice
        found += [old for old in lessons.wishes(new.project) if old.stated and reverses(said, old.advice)]
    unique = {old.id: old for old in found if old.id != new.id and may_change(proposal, old)}
    return [old for old in unique.values() if old.created_at <= new.created_at]


def may_change(proposal: Proposal, lesson: Lesson) -> bool:
    """What a person wrote gives way only to their own later words, and what they pinned to nothing."""
    if lesson.pinned or lesson.file or lesson.project != proposal.scope.project:
        return False
    is_own_words = proposal.proposer is Proposer.PERSON or (
        proposal.proposer is Proposer.RULE and proposal.claim is Claim.WISH
    )
    return is_own_words or not lesson.is_personal


def abandoned_by(proposal: Proposal, lessons: LessonIndex) -> list[Lesson]:
    """The lessons whose advice the bad call took, and whose very fix the proposal warns against."""
    bad, good = (part.call if part else None for part in (proposal.bad, proposal.good))
    project = proposal.scope.project
    advising = [old for old in lessons.advising(bad.keys, project) if old.project == project] if bad else []
    followed = [old for old in advising if bad and old.fix and old.fix.fires_on(bad)]
    return [old for old in followed if old.status not in _ENDED and _abandons(proposal, old, good)]


def linked(new: Lesson, good: ParsedCall | None, lessons: LessonIndex) -> Lesson:
    """Adds edges to the lessons about the same thing, and to those that would warn against its fix."""
    if new.trigger is None or isinstance(new.trigger, StepTrigger):
        return new
    related = [
        old for old in lessons.under([new.trigger.key], new.project) if old.is_live and old.id != new.id
    ]
    for old in related[-_MOST_RELATED:]:
        new = new.with_edge(Relation.RELATES_TO, old.id, new.created_at)
    for old in lessons.under(good.keys, new.project) if good else ():
        if good and old.status is Status.ACTIVE and old.id != new.id and old.fires_on(good):
            new = new.with_edge(Relation.CONTRADICTS, old.id, new.created_at)
    return new


def seen_elsewhere(new: Lesson, lessons: LessonIndex) -> Lesson | None:
    """The same lesson in another project, if both can be told without their projects' details."""
    if new.trigger is None or not new.portable_advice or new.status is not Status.ACTIVE or new.stated:
        return None
    for old in lessons.in_any_project(new.trigger.key)[-_MOST_COMPARED:]:
        same = (old.triggers, old.portable_advice, old.machine) == (
            new.triggers,
            new.portable_advice,
            new.machine,
        )
        if same and old.project != new.project and old.status is Status.ACTIVE:
            return old
    return None


def _alike(new: Lesson, proposal: Proposal, lessons: LessonIndex) -> list[Lesson]:
    """The lessons with the same claim that are filed where it would be."""
    filed = lessons.under({UNTRIGGERED, *(one.key for one in proposal.triggers)}, new.project)
    return [old for old in filed[-_MOST_COMPARED:] if old.claim is new.claim and not old.file]


def _is_same_rule(new: Lesson, old: Lesson) -> bool:
    """Each rule that a person writes keeps its own words, triggers and reach."""
    same_words = old.advice.lower().split() == new.advice.lower().split()
    return same_words and (old.project, old.triggers) == (new.project, new.triggers)


def _is_same_to_model(new: Lesson, old: Lesson) -> bool:
    """A model has seen the known lessons, and names the one that it means. Wording is no guide."""
    definite = {one for one in new.triggers if not (isinstance(one, StepTrigger) and one.is_last_check)}
    if old.status is Status.SUPERSEDED or definite.isdisjoint(old.triggers):
        return False
    is_settled = old.status is Status.ACTIVE and (old.proposer == Proposer.MODEL or old.is_personal)
    return definite <= set(old.triggers) or not is_settled


def _is_same_lesson(new: Lesson, proposal: Proposal, old: Lesson) -> bool:
    if old.subject != new.subject or old.machine != new.machine:
        return False
    if old.stated and new.stated and (_limits_differ(new, old) or reverses(new.advice, old.advice)):
        return False
    is_last_check = isinstance(new.trigger, StepTrigger) and not (new.trigger.needs or new.trigger.needs_edit)
    if not is_last_check and not set(old.triggers).isdisjoint(proposal.triggers):
        return old.project == new.project or not new.stated
    ours, theirs = stems(new.advice), stems(old.advice)
    is_worded_alike = len(ours & theirs) >= 0.7 * len(ours | theirs) > 0
    return is_worded_alike and new.claim is Claim.WISH and new.stated == old.stated


def _limits_differ(new: Lesson, old: Lesson) -> bool:
    """Whether each says where or when it holds, and they have no word of that in common."""
    ours, theirs = (frozenset().union(*(c.limits for c in clauses(one.advice))) for one in (new, old))
    is_free_text = any(isinstance(trigger, StepTrigger) or trigger.unless_asked for trigger in new.triggers)
    return bool(ours and theirs) and ours.isdisjoint(theirs) and not is_free_text


def _abandons(proposal: Proposal, old: Lesson, good: ParsedCall | None) -> bool:
    if old.subject and proposal.subject and old.subject != proposal.subject:
        return False
    triggers = proposal.triggers[:1]
    if good and old.fix and old.fix.fires_on(good):
        # The old fix is still needed. Asking for more leaves it true, but a value of it may have gone bad.
        triggers = tuple(one for one in triggers if isinstance(one, CommandTrigger) and not one.without)
    fixes = [example_call(example.good, example.path) for example in old.examples if example.good]
    return any(trigger.fires_on(fix) for trigger in triggers for fix in fixes)
