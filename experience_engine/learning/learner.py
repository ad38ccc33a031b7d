"""Follows sessions: finds episodes, has the rules propose lessons, and files what the verifier admits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from cachetools import LRUCache

from experience_engine.core.calls import ParsedCall
from experience_engine.core.dictation import Dictation, Origins
from experience_engine.core.episodes import Episode, Episodes
from experience_engine.core.events import HOUR, Message, Outcome, Session
from experience_engine.core.history import History
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Claim, Detector, Example, Lesson, Mistake, make_id
from experience_engine.core.moves import Moves
from experience_engine.core.proposals import Decision, Proposal, Proposer, Result, Ruling
from experience_engine.core.records import RecordSet
from experience_engine.core.triggers import Trigger
from experience_engine.learning import evidence, finder, relations, rules
from experience_engine.learning.building import detector_of, example_of
from experience_engine.learning.filing import Filer
from experience_engine.learning.notes import note
from experience_engine.learning.requests import Requests
from experience_engine.learning.rules.base import Past
from experience_engine.learning.trail import TRAIL_LENGTH, Rework, Trail, TrailItem
from experience_engine.learning.verifier import Verifier
from experience_engine.learning.weighing import Verdicts, Weigher

MOST_SESSIONS = 64


@dataclass(slots=True)
class Learned:
    """What one message or call has taught."""

    lessons: list[Lesson] = field(default_factory=list)
    """Those that are new."""
    mistakes: list[Mistake] = field(default_factory=list)
    """Those that are new."""
    verdicts: Verdicts = field(default_factory=list)
    fixed_errors: list[str] = field(default_factory=list)
    """The signatures of the errors that it got past."""


@dataclass(slots=True)
class _Following:
    """What is held in memory about one agent of one session."""

    trail: Trail = field(default_factory=Trail)
    dictation: Dictation = field(default_factory=Dictation)
    prompt: Message | None = None
    unchecked: list[ParsedCall] = field(default_factory=list)
    """Edits whose fate the next check will tell."""


class Learner:
    def __init__(
        self,
        lessons: LessonIndex,
        mistakes: RecordSet[Mistake],
        history: History,
        episodes: Episodes,
        moves: Moves,
        saved_origins: Callable[[Session], Origins | None] = lambda session: None,
    ) -> None:
        """`saved_origins` gives what was known of a session's dictated words before a restart."""
        self._saved_origins = saved_origins
        self._lessons = lessons
        self._mistakes = mistakes
        self._history = history
        self._episodes = episodes
        self.verifier = Verifier(history)
        self.requests = Requests(episodes)
        self._filer = Filer(lessons, moves, self.verifier)
        self._weigher = Weigher(lessons, self._filer)
        self._past = Past(history, lessons, self.requests)
        self._sessions: LRUCache[tuple[str, str], _Following] = LRUCache(MOST_SESSIONS)
        self._running_since = float("inf")

    def propose(self, proposal: Proposal, now: float) -> Result:
        """Verifies a proposal and files it. This is the way in for every proposer."""
        return self._filer.file(proposal, self._verify(proposal, now), now)

    def verify_triggers(self, rule: Lesson, triggers: tuple[Trigger, ...]) -> Decision:
        """Tries the triggers that a model wrote for a person's rule. Every check applies to them."""
        return self.verifier.verify(
            replace(note(rule.advice, rule.project, proposer=Proposer.IMPORT), triggers=triggers)
        )

    def give_triggers(self, rule: Lesson, verified: tuple[Trigger, ...], now: float) -> None:
        self._filer.give_triggers(rule, verified, now)

    def recall(self, session: Session, event: Message | ParsedCall) -> None:
        """Takes an event that was learned from before as the background to the next ones."""
        following = self._following(session)
        item = TrailItem(event)
        if not following.trail.items or following.trail.items[-1].at < item.at:
            self._add_to_trail(following, item)

    def observe(self, session: Session, project: str, event: Message | ParsedCall) -> Learned:
        following, learned = self._following(session), Learned()
        item = TrailItem(event, following.dictation.observe(event))
        rework = following.trail.rework_by(event) if isinstance(event, ParsedCall) else None
        if isinstance(event, ParsedCall):
            self._record(session, project, event, following, learned)
        if rework:
            self._note_rework(session, project, rework, item.at, following, learned)
        for episode in finder.advance(self._episodes, session, project, following.trail, item, rework):
            self._episodes.put(episode)
            if episode.focus is item.part:
                self.requests.add(episode)
            if episode.parts[-1] is item.part and not _is_explained(episode, learned):
                self._apply_rules(episode, item.at, learned)
        self._add_to_trail(following, item)
        return learned

    def close_episodes(self, now: float) -> None:
        """Closes the episodes of sessions that have fallen silent, and drops the oldest."""
        # After a restart a session only seems silent: what it did in the meantime has yet to be read.
        self._running_since = min(self._running_since, now)
        for episode in list(self._episodes.still_open()):
            silent_since = max(episode.parts[-1].event.at, self._running_since)
            if now - silent_since > HOUR and (episode.session, episode.agent) not in self._sessions:
                self._episodes.put(replace(episode, is_open=False))
        self._episodes.trim()

    def _following(self, session: Session) -> _Following:
        key = (session.key, session.agent)
        if key not in self._sessions:
            self._sessions[key] = _Following(dictation=Dictation(self._saved_origins(session)))
        return self._sessions[key]

    def _add_to_trail(self, following: _Following, item: TrailItem) -> None:
        following.trail.add(item)
        if item.is_person and isinstance(item.event, Message):
            following.prompt = item.event

    def _record(
        self, session: Session, project: str, parsed: ParsedCall, following: _Following, learned: Learned
    ) -> None:
        """Adds a call to the history, and weighs the known lessons against it."""
        if parsed.call.outcome not in (Outcome.WORKED, Outcome.FAILED) or parsed.call.host_guard:
            return
        self._history.record(project, parsed, evidence.proves_innocent(parsed), session.key, following.prompt)
        learned.verdicts += self._weigher.weigh_call(session.key, project, parsed)
        if parsed.changes and parsed.went_well:
            following.unchecked = [*following.unchecked[-TRAIL_LENGTH:], parsed]
        elif following.unchecked and any(command.is_check for command in parsed.acts):
            edits, following.unchecked = following.unchecked, []
            for edit in edits if parsed.went_well else ():
                learned.verdicts += self._weigher.weigh_passed_edit(
                    session.key, project, edit, parsed.call.at
                )

    def _note_rework(
        self,
        session: Session,
        project: str,
        rework: Rework,
        at: float,
        following: _Following,
        learned: Learned,
    ) -> None:
        edit, rewrite = rework.edit, rework.rewrite
        following.unchecked = [other for other in following.unchecked if other is not edit]
        self._history.retract(project, edit.call.at)
        learned.verdicts += self._weigher.weigh_rework(session.key, project, edit, rewrite, at)
        said = next((item.part.person_words for item in rework.between if item.is_person), "")
        by_check = Detector.REVERT if rewrite.undone else Detector.TEST_FIX
        fixed = "" if rewrite.undone else "\n".join(rewrite.inserted)
        example = Example(at, session.key, "\n".join(rewrite.removed), fixed, said[:300], rewrite.path)
        id = make_id(project, session.key, edit.call.id, str(edit.call.at))
        self._keep(Mistake(id, project, Detector.USER_CORRECTION if said else by_check, example), learned)

    def _apply_rules(self, episode: Episode, now: float, learned: Learned) -> None:
        """Files one lesson for the episode: the first that is active, or else the first proposed."""
        proposals = rules.proposals(episode, self._past)
        for proposal in proposals:
            if proposal.bad and proposal.claim is Claim.WISH:
                self._history.retract(episode.project, proposal.bad.event.at)
        verified = [(proposal, self._verify(proposal, now)) for proposal in proposals]
        for proposal, decision in verified:
            if proposal.retires:
                self._filer.file(proposal, decision, now)
        verified = [pair for pair in verified if not pair[0].retires]
        if verified:
            proposal, decision = min(verified, key=lambda pair: _weakness(pair[1]))
            result = self._filer.file(proposal, decision, now, self._draft_of(episode))
            self._note_result(episode, proposal, result, learned)

    def _verify(self, proposal: Proposal, now: float) -> Decision:
        # The calls that followed advice which is now reversed went well in a project that has changed.
        is_reversal = bool(relations.abandoned_by(proposal, self._lessons))
        return self.verifier.verify(proposal, since=now if is_reversal else 0.0)

    def _draft_of(self, episode: Episode) -> Lesson | None:
        """The lesson that this episode alone has given so far, if nobody has touched it."""
        lesson = self._lessons.get(episode.lesson)
        if lesson is None or lesson.is_personal or not lesson.is_live:
            return None
        if any(piece.session != episode.session for piece in lesson.evidence):
            return None
        return lesson if all(example.at == episode.at for example in lesson.examples) else None

    def _note_result(self, episode: Episode, proposal: Proposal, result: Result, learned: Learned) -> None:
        lesson_id = result.lesson.id if result.lesson else episode.lesson
        self._episodes.put(replace(episode, lesson=lesson_id))
        if result.lesson and result.is_new:
            learned.lessons.append(result.lesson)
        if proposal.good and proposal.error:
            learned.fixed_errors.append(proposal.error.signature)
        example = example_of(proposal)
        if proposal.bad and example and not example.path:
            id = make_id(episode.project, episode.session, proposal.bad.event.id, str(proposal.bad.event.at))
            self._keep(Mistake(id, episode.project, detector_of(proposal), example, lesson_id), learned)

    def _keep(self, mistake: Mistake, learned: Learned) -> None:
        if self._mistakes.get(mistake.id) is None:
            learned.mistakes.append(mistake)
        self._mistakes.put(mistake)


def _is_explained(episode: Episode, learned: Learned) -> bool:
    """Several tries may have failed alike before one fix. The first of them has taught its lesson."""
    failed = episode.focus.call
    return bool(failed and failed.failure and failed.failure.signature in learned.fixed_errors)


def _weakness(decision: Decision) -> tuple[int, bool, bool]:
    return list(Ruling).index(decision.ruling), not decision.triggers, decision.after_failure_only
