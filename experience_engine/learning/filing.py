"""Puts what the verifier has admitted among the lessons."""

from __future__ import annotations

from dataclasses import dataclass, replace

from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import MAX_EXAMPLES, Lesson, Relation, Status, Verdict
from experience_engine.core.moves import Action, Moves
from experience_engine.core.proposals import MAX_TRIGGERS, Decision, Proposal, Proposer, Result, Ruling
from experience_engine.core.triggers import Trigger
from experience_engine.learning import merging, relations
from experience_engine.learning.building import lesson_from
from experience_engine.learning.verifier import Verifier


@dataclass(frozen=True, slots=True)
class Filer:
    lessons: LessonIndex
    moves: Moves
    verifier: Verifier

    def file(self, proposal: Proposal, decision: Decision, now: float, draft: Lesson | None = None) -> Result:
        """`draft` is the lesson that the same episode gave before more of it was known."""
        if decision.ruling is Ruling.REJECTED:
            return Result(decision)
        if proposal.retires:
            return self._retire(proposal, decision, now)
        new = lesson_from(proposal, decision, now)
        twin = relations.twin_of(new, proposal, self.lessons)
        if twin and twin.status is Status.FORGOTTEN and proposal.proposer is not Proposer.PERSON:
            return Result(replace(decision, ruling=Ruling.REJECTED, reason="you have rejected it before"))
        if draft and (twin is None or twin.id == draft.id):
            lesson = merging.refined(draft, new)
        elif twin:
            lesson = self._joined(twin, new, proposal, now)
            lesson = self._revised(lesson, twin, new, now) if _may_revise(proposal, twin, new) else lesson
        else:
            lesson = self._begun(new, proposal)
        if draft and lesson.id != draft.id:
            self.lessons.remove(draft.id)
        if new.status is Status.ACTIVE:
            lesson = self._superseding(lesson, replace(new, id=lesson.id), proposal, now)
        is_new = self.lessons.get(lesson.id) is None
        self._put(lesson, proposal, now)
        return Result(decision, self.lessons.get(lesson.id), is_new)

    def reconsidered(self, lesson: Lesson, before: Lesson, now: float) -> Lesson:
        """Lets a quiet lesson speak if it has just been confirmed, and the verifier agrees."""
        is_quiet = lesson.status in (Status.PROPOSED, Status.SILENT, Status.ARCHIVED)
        is_confirmed = lesson.times(Verdict.CONFIRMED) != before.times(Verdict.CONFIRMED)
        if lesson.file and not lesson.accepted:
            return lesson
        if not is_quiet or not is_confirmed or lesson.was_called_wrong or self._is_under_principle(lesson):
            return lesson
        return lesson.with_status(Status.ACTIVE, now) if self.verifier.bears_out(lesson) else lesson

    def _begun(self, new: Lesson, proposal: Proposal) -> Lesson:
        other = relations.seen_elsewhere(new, self.lessons)
        if other and all(self.verifier.history.backtest(one, "").passed for one in other.triggers):
            return merging.merged(replace(other, everywhere=True), new)
        good = proposal.good.call if proposal.good else None
        return relations.linked(merging.with_sources_of(new, new), good, self.lessons)

    def _joined(self, twin: Lesson, new: Lesson, proposal: Proposal, now: float) -> Lesson:
        is_unfounded = proposal.proposer is Proposer.AGENT and new.status is not Status.ACTIVE
        if is_unfounded or (proposal.proposer is Proposer.UNTRUSTED and not proposal.file):
            return twin  # a web page's or an agent's words must not change what a known lesson fires on
        lesson = merging.merged(twin, new)
        if proposal.proposer is Proposer.PERSON:
            return replace(lesson, stated=True, accepted=new.accepted).with_status(Status.ACTIVE, now)
        if new.status is not Status.ACTIVE or not self._may_speak_again(twin, new):
            return self.reconsidered(lesson, twin, now)
        if twin.status is Status.PROPOSED and not twin.is_personal and twin.project == new.project:
            # The guess has become certain, so it takes the words and the triggers that were verified.
            lesson = replace(lesson, advice=new.advice, stated=new.stated, runners_up=new.runners_up)
            lesson = merging.with_triggers(lesson, new.triggers or lesson.triggers)
        return lesson.with_status(Status.ACTIVE, now)

    def _may_speak_again(self, twin: Lesson, new: Lesson) -> bool:
        """What comes from a file waits for a person, and a refuted lesson for more than one sighting."""
        if twin.was_called_wrong or twin.file or self._is_under_principle(twin):
            return False
        is_said_anew = new.stated and any(source.at > twin.status_since for source in new.sources)
        return (
            twin.status in (Status.PROPOSED, Status.ARCHIVED)
            or is_said_anew
            or (twin.status is Status.SUPERSEDED and new.created_at > twin.status_since and not new.stated)
        )

    def _superseding(self, lesson: Lesson, new: Lesson, proposal: Proposal, now: float) -> Lesson:
        for old in relations.reversed_by(new, proposal, self.lessons):
            self.lessons.put(old.with_status(Status.SUPERSEDED, now))
            lesson = lesson.with_edge(Relation.SUPERSEDES, old.id, now)
            if lesson.status is Status.SILENT and not lesson.was_called_wrong:
                lesson = lesson.with_status(Status.ACTIVE, now)
        return lesson

    def _put(self, lesson: Lesson, proposal: Proposal, now: float) -> None:
        sources = self._changeable(proposal.generalizes, proposal) if lesson.status is Status.ACTIVE else []
        if sources:
            principle = _standing_for(lesson, sources, now)
            archived = (source.with_status(Status.ARCHIVED, now) for source in sources)
            reason = f"{len(sources)} lessons share one mistake"
            self.moves.change(self.lessons, Action.ABSTRACT, reason, now, principle, *archived)
        else:
            self.lessons.put(lesson)

    def give_triggers(self, lesson: Lesson, triggers: tuple[Trigger, ...], now: float) -> None:
        """Gives a person's rule the triggers that a model wrote. Its words and its standing stay."""
        reason = f"a model proposed: {triggers[0].describe()}"
        self.moves.change(
            self.lessons, Action.RETRIGGER, reason, now, merging.with_triggers(lesson, triggers)
        )

    def _revised(self, lesson: Lesson, twin: Lesson, new: Lesson, now: float) -> Lesson:
        """Gives a known lesson the words and the triggers that a model proposed, and logs that."""
        is_persons_words = twin.stated and twin.status is Status.ACTIVE and twin.proposer != Proposer.MODEL
        if not is_persons_words:
            lesson = replace(lesson, proposer=new.proposer, stated=new.stated)
        if not is_persons_words and new.advice != twin.advice:
            portable = lesson.portable_advice if lesson.everywhere else ""
            lesson = replace(lesson, advice=new.advice, portable_advice=portable)
        if new.triggers and set(new.triggers) != set(twin.triggers):
            lesson = merging.with_triggers(replace(lesson, subject="", runners_up=()), new.triggers)
        if twin.status is Status.SILENT and lesson.triggers != twin.triggers and not twin.was_called_wrong:
            lesson = lesson.with_status(Status.ACTIVE, now)
        if lesson.trigger and lesson.triggers != twin.triggers:
            reason = f"a model proposed: {lesson.trigger.describe()}"
            self.moves.change(
                self.lessons, Action.RETRIGGER, reason, now, replace(lesson, advice=twin.advice)
            )
        if lesson.advice != twin.advice:
            self.moves.change(self.lessons, Action.REWORD, "a model reworded it", now, lesson)
        return lesson

    def _retire(self, proposal: Proposal, decision: Decision, now: float) -> Result:
        is_lifted = proposal.proposer is Proposer.RULE or bool(proposal.quotes)
        status = Status.SUPERSEDED if is_lifted else Status.ARCHIVED
        for old in self._changeable(proposal.retires, proposal) if decision.ruling is Ruling.ACTIVE else ():
            # Seeing junk a second time does not make it a lesson.
            retired = replace(old.with_status(status, now), needs_review=not is_lifted)
            self.moves.change(self.lessons, Action.RETIRE, proposal.advice, now, retired)
        return Result(decision)

    def _changeable(self, ids: tuple[str, ...], proposal: Proposal) -> list[Lesson]:
        found = filter(None, map(self.lessons.get, ids))
        return [lesson for lesson in found if lesson.is_live and relations.may_change(proposal, lesson)]

    def _is_under_principle(self, lesson: Lesson) -> bool:
        return any(
            lesson.id in other.targets(Relation.GENERALIZES) and other.status is Status.ACTIVE
            for other in self.lessons.pointing_at(lesson.id)
        )


def _may_revise(proposal: Proposal, twin: Lesson, new: Lesson) -> bool:
    """A model revises the lesson that it names, or a draft that its new lesson happens to meet."""
    if proposal.proposer is not Proposer.MODEL or new.status is not Status.ACTIVE:
        return False
    return relations.may_change(proposal, twin) and bool(proposal.confirms or twin.proposer != Proposer.MODEL)


def _standing_for(principle: Lesson, sources: list[Lesson], now: float) -> Lesson:
    """A principle takes over its sources' triggers and evidence, so that nothing that they caught is lost."""
    inherited = (
        trigger for source in sources if source.status is Status.ACTIVE for trigger in source.triggers
    )
    triggers = tuple(dict.fromkeys((*inherited, *principle.triggers)))[: 3 * MAX_TRIGGERS]
    examples = tuple(source.examples[0] for source in sources if source.examples)[:MAX_EXAMPLES]
    principle = replace(merging.with_triggers(principle, triggers), examples=examples, tier_since=now)
    for source in sources:
        principle = merging.with_sources_of(principle, source).with_edge(Relation.GENERALIZES, source.id, now)
    return principle
