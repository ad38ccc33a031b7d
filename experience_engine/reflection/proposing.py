"""Turns the items of an answer into proposals, with the episodes that their numbers stand for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from experience_engine.core.episodes import Episode, Part
from experience_engine.core.errors import ExperienceError
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Claim, Detector, Lesson, Status, Tier
from experience_engine.core.proposals import Proposal, Proposer, Scope
from experience_engine.core.triggers import ErrorTrigger, Trigger
from experience_engine.learning.building import proposal_from
from experience_engine.learning.grounding import sources_of
from experience_engine.learning.parts import edit_part
from experience_engine.reflection import permissions
from experience_engine.reflection.answers import Drop, Lift, Merge, New, Quote, Update
from experience_engine.reflection.excerpts import LINE_BREAK, Shown
from experience_engine.reflection.requests import Request

FEWEST_MERGED = 3


class RefusedError(ExperienceError):
    """An item cannot be proposed as it is written. The model may correct it."""


class NotAllowedError(RefusedError):
    """An item asks for what a model may not do, so there is nothing to correct."""


@dataclass(frozen=True, slots=True)
class Proposing:
    request: Request
    lessons: LessonIndex

    def proposal(self, item: New | Update | Merge | Drop | Lift) -> Proposal:
        """Raises `RefusedError`."""
        match item:
            case New():
                return self._new(item)
            case Update():
                return self._update(item)
            case Merge():
                return self._merge(item)
            case Drop():
                return self._drop(item)
            case Lift():
                return self._lift(item)

    def lesson(self, number: str) -> Lesson:
        """The lesson as it is now: a person may have changed it while the model was thinking."""
        if number not in self.request.lessons:
            raise RefusedError(f"there is no lesson {number}")
        lesson = self.lessons.get(self.request.lessons[number].id)
        if lesson is None or not lesson.is_live:
            raise NotAllowedError(f"{number} is no longer in use")
        return lesson

    def _new(self, item: New) -> Proposal:
        claim = Claim(item.claim)
        episodes, quotes = self._said(item.said)
        bad, good = (self._shown(number, "C") if number else None for number in (item.bad, item.good))
        if claim is Claim.FAILURE and not (bad and item.triggers):
            raise RefusedError("a failure needs `bad` and a trigger")
        bad_part, good_part = _mistake_and_fix(bad, good)
        calls = [shown.episode for shown in (bad, good) if shown]
        cited = _unique([*episodes, *calls] if claim is Claim.WISH else [*calls, *episodes])
        has_changed = item.worked_before or bool(item.replaces)
        return Proposal(
            proposer=Proposer.MODEL,
            claim=claim,
            scope=Scope(project=self.request.project),
            advice=" ".join(item.advice.split()),
            triggers=item.triggers,
            error=_error_of(bad_part) if claim is Claim.FAILURE else None,
            episodes=cited,
            quotes=quotes,
            bad=bad_part,
            good=good_part,
            detector=Detector.TEST_FIX if claim is Claim.FAILURE and _is_edit(bad_part) else None,
            stated=claim is Claim.WISH,
            since=bad_part.event.at if bad_part and has_changed else 0.0,
            replaces=self._replaced(item.replaces, claim),
        )

    def _replaced(self, numbers: Sequence[str], claim: Claim) -> tuple[str, ...]:
        """A failure cannot reverse what a person asked for."""
        listed = (self.request.lessons[number] for number in numbers if number in self.request.lessons)
        return tuple(old.id for old in listed if claim is Claim.WISH or old.claim is Claim.FAILURE)

    def _update(self, item: Update) -> Proposal:
        lesson = self.lesson(item.lesson)
        episodes, quotes = self._said(item.said)
        grounds = proposal_from(lesson, Proposer.MODEL)
        is_said_again = bool(sources_of(replace(grounds, episodes=episodes, quotes=quotes)))
        if quotes and not is_said_again:
            raise RefusedError("the words that it quotes are not in those messages")
        if not (is_said_again or self._is_up_for_judgement(lesson)):
            raise NotAllowedError(f"nothing that a person said calls for a change to {item.lesson}")
        if permissions.is_fixed(lesson, self.request.project):
            if lesson.status is not Status.ACTIVE:
                raise NotAllowedError(f"only the person can bring {item.lesson} into use")
            item = Update(lesson=item.lesson)
        if lesson.claim is Claim.WISH:  # the rules may have blamed the wrong call
            grounds = replace(grounds, bad=None, good=None, stated=True)
        return replace(
            grounds,
            advice=" ".join(item.advice.split()) or lesson.advice,
            triggers=item.triggers or _to_verify(lesson),
            episodes=(*episodes, *grounds.episodes),
            quotes=(*quotes, *grounds.quotes),
        )

    def _is_up_for_judgement(self, lesson: Lesson) -> bool:
        return lesson.id in self.request.to_judge and permissions.is_draft(lesson, self.request.project)

    def _merge(self, item: Merge) -> Proposal:
        sources = [self.lesson(number) for number in dict.fromkeys(item.lessons)]
        if not all(self._may_merge(source) for source in sources) or len(sources) < FEWEST_MERGED:
            raise NotAllowedError(f"a principle needs {FEWEST_MERGED} active lessons that were learned here")
        if len({(source.claim, source.host, source.machine) for source in sources}) > 1:
            raise NotAllowedError("the lessons of a principle must have the same claim and reach")
        grounds = [proposal_from(source, Proposer.MODEL) for source in sources]
        return Proposal(
            proposer=Proposer.MODEL,
            claim=sources[0].claim,
            scope=replace(grounds[0].scope, everywhere=False),
            advice=" ".join(item.advice.split()),
            episodes=tuple(episode for one in grounds for episode in one.episodes),
            quotes=tuple(quote for one in grounds for quote in one.quotes),
            stated=sources[0].claim is Claim.WISH,
            generalizes=tuple(source.id for source in sources),
        )

    def _may_merge(self, lesson: Lesson) -> bool:
        is_plain = lesson.status is Status.ACTIVE and lesson.tier is not Tier.PRINCIPLE
        return is_plain and not permissions.is_fixed(lesson, self.request.project)

    def _drop(self, item: Drop) -> Proposal:
        lesson = self.lesson(item.lesson)
        if not self._is_up_for_judgement(lesson):
            raise NotAllowedError(f"{item.lesson} is not up for judgement")
        return self._retiring(lesson, "a model judged it to be no lasting lesson")

    def _lift(self, item: Lift) -> Proposal:
        lesson = self.lesson(item.lesson)
        episodes, quotes = self._said(item.said)
        if permissions.is_fixed(lesson, self.request.project):
            raise NotAllowedError(f"only the person can lift {item.lesson}")
        last_said = max((source.at for source in lesson.sources), default=0.0)
        if not quotes or max(episode.at for episode in episodes) <= last_said:
            raise RefusedError("it must quote a message that came after the rule")
        return replace(self._retiring(lesson, f'you said "{quotes[0]}"'), episodes=episodes, quotes=quotes)

    def _retiring(self, lesson: Lesson, reason: str) -> Proposal:
        scope = Scope(project=self.request.project)
        return Proposal(
            proposer=Proposer.MODEL, claim=Claim.WISH, scope=scope, advice=reason, retires=(lesson.id,)
        )

    def _said(self, quotes: Sequence[Quote]) -> tuple[tuple[Episode, ...], tuple[str, ...]]:
        episodes = _unique(self._shown(quote.message, "M").episode for quote in quotes)
        return episodes, tuple(_as_typed(quote.words) for quote in quotes)

    def _shown(self, number: str, letter: str) -> Shown:
        if not number.startswith(letter) or number not in self.request.excerpts.shown:
            raise RefusedError(f"{number} is not the number of a {'call' if letter == 'C' else 'message'}")
        return self.request.excerpts.shown[number]


def _to_verify(lesson: Lesson) -> tuple[Trigger, ...]:
    """An active lesson's own triggers need no second look."""
    return () if lesson.status is Status.ACTIVE and lesson.claim is Claim.WISH else lesson.triggers


def _as_typed(words: str) -> str:
    """Undoes what the excerpt did to a message. Of a quotation across a cut, the longest stretch is kept."""
    return max(words.replace(LINE_BREAK.strip(), " ").split("…"), key=len).strip()


def _unique(episodes: Iterable[Episode]) -> tuple[Episode, ...]:
    return tuple({episode.id: episode for episode in episodes}.values())


def _is_edit(part: Part | None) -> bool:
    return bool(part and part.call and part.call.changes)


def _mistake_and_fix(bad: Shown | None, good: Shown | None) -> tuple[Part | None, Part | None]:
    if bad and bad is good and bad.part.call and bad.part.call.changes:
        change, at = bad.part.call.changes[0], bad.part.event.at
        return edit_part(change.path, change.old, at), edit_part(change.path, change.new, at)
    return bad.part if bad else None, good.part if good else None


def _error_of(bad: Part | None) -> ErrorTrigger | None:
    call = bad.call if bad else None
    if call is None or call.failure is None or not call.failure.signature:
        return None
    return ErrorTrigger(call.failure.signature, call.acts[-1].program if call.acts else "")
