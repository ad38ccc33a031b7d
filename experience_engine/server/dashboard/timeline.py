"""What has happened to a lesson, and who did it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from experience_engine.core.actions import ActionKind
from experience_engine.core.lessons import Detector, Lesson, Relation, Status, Verdict
from experience_engine.core.moves import Action
from experience_engine.engine import Engine

_VERDICTS = {
    Verdict.SAVE: "Save",
    Verdict.ASSIST: "Assist",
    Verdict.CONFIRMED: "Came true",
    Verdict.REFUTED: "False alarm",
    Verdict.IGNORED: "Ignored",
}
_MOVES = {
    Action.PROMOTE: "Promoted",
    Action.DEMOTE: "Demoted",
    Action.ARCHIVE: "Archived by evolution",
    Action.RELEASE: "Released",
    Action.REWORD: "Reworded",
    Action.ABSTRACT: "Principle formed",
    Action.ABSORB: "Joined to a principle",
    Action.REVIEW: "Sent to review",
    Action.RETIRE: "Retired",
    Action.RETRIGGER: "Given another trigger",
}
_ACTIONS = {
    ActionKind.ACCEPTED: "You accepted it",
    ActionKind.REJECTED: "You rejected it",
    ActionKind.REOPENED: "You put it back in review",
    ActionKind.EDITED: "You edited it",
    ActionKind.PINNED: "You pinned it",
    ActionKind.UNPINNED: "You unpinned it",
    ActionKind.CALLED_RIGHT: "You marked it as right",
    ActionKind.CALLED_WRONG: "You marked it as wrong",
    ActionKind.ARCHIVED: "You archived it",
    ActionKind.FORGOTTEN: "You had it forgotten",
    ActionKind.RESTORED: "You restored it",
}
_OWN_VERDICTS = {
    Verdict.CONFIRMED: _ACTIONS[ActionKind.CALLED_RIGHT],
    Verdict.REFUTED: _ACTIONS[ActionKind.CALLED_WRONG],
}
_STATUSES = {Status.SILENT: "Fell silent", Status.PROPOSED: "Sent to review"}
_ORIGINS = {
    Detector.ERROR_FIX: "from a call that failed",
    Detector.RETRY_LOOP: "from a call that kept failing",
    Detector.USER_CORRECTION: "from your correction",
    Detector.TEST_FIX: "from an edit that broke a check",
    Detector.REVERT: "from an edit that was undone",
    Detector.IMPORT: "from an import",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    at: float
    title: str
    tone: str = ""
    """The class that colours its dot."""
    note: str = ""
    call: str = ""


def timeline(engine: Engine, lesson: Lesson) -> list[Event]:
    """Lists the latest first."""
    changes = list(_changes(engine, lesson))
    events = [_beginning(lesson), *_evidence(engine, lesson, {change.at for change in changes}), *changes]
    is_told = any(change.at == lesson.status_since for change in changes)
    if lesson.status is not Status.ACTIVE and lesson.status_since > lesson.created_at and not is_told:
        title = _STATUSES.get(lesson.status, lesson.status.capitalize())
        events.append(Event(at=lesson.status_since, title=title))
    return sorted(events, key=lambda event: event.at)[::-1]


def _beginning(lesson: Lesson) -> Event:
    if lesson.file:
        return Event(at=lesson.created_at, title="Read", note=f"from `{lesson.file}`")
    if lesson.detector is Detector.NOTE:
        return Event(at=lesson.created_at, title="You wrote it", tone="yours")
    origin = "from other lessons" if lesson.targets(Relation.GENERALIZES) else _ORIGINS[lesson.detector]
    return Event(at=lesson.created_at, title="Learned", note=origin)


def _changes(engine: Engine, lesson: Lesson) -> Iterator[Event]:
    for action in engine.actions:
        if action.lesson == lesson.id:
            yield Event(at=action.at, title=_ACTIONS[action.kind], tone="yours")
    for move in engine.moves:
        if lesson.id in (move.lesson, *(prior.id for prior in move.before)):
            title = _MOVES.get(move.action, move.action.capitalize()) + ", and you undid that" * move.undone
            yield Event(at=move.at, title=title, tone=move.action, note=move.reason)


def _evidence(engine: Engine, lesson: Lesson, times_told: set[float]) -> Iterator[Event]:
    """Tells once, with the call, the evidence that came of giving the advice."""
    given = engine.ledger.about(lesson.id)
    for entry in given:
        title = _VERDICTS[entry.verdict] if entry.verdict else "Given to an agent"
        yield Event(at=entry.at, title=title, tone=entry.verdict or "", call=entry.call)
    told = {(entry.session, entry.verdict) for entry in given}
    said = {source.session for source in lesson.sources}
    for piece in lesson.evidence:
        if piece.is_by_person and piece.at not in times_told:
            yield Event(
                at=piece.at, title=_OWN_VERDICTS.get(piece.verdict, "Reported as ignored"), tone="yours"
            )
        elif piece.verdict is Verdict.CONFIRMED and piece.session in said:
            yield Event(at=piece.at, title="You said it again", tone="yours")
        elif not piece.is_by_person and (piece.session, piece.verdict) not in told:
            yield Event(at=piece.at, title=_VERDICTS[piece.verdict], tone=piece.verdict)
