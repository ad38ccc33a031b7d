"""Takes trajectories in, and erases what came of them. These run as the one writer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Call, Event, Project, Session
from experience_engine.core.history import History
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Mistake, make_id
from experience_engine.core.records import RecordSet
from experience_engine.engine import Engine
from experience_engine.learning.learner import Learner
from experience_engine.server.memories.asks import Add, Delete, Flush
from experience_engine.server.memories.filters import group_of, session_id_of
from experience_engine.server.memories.trajectories import events_of, marked
from experience_engine.skills.deliveries import Delivery
from experience_engine.skills.drafts import key_of
from experience_engine.skills.records import DELIVERED, NO_SESSION


def accept(engine: Engine, ask: Add, now: float) -> Delivery:
    """Folds the messages into the session's task, and saves. A failure to save must reach the sender."""
    if not engine.settings.allows(Project(ask.user_id, "")):
        raise ExperienceError("user_id: this namespace is left out by `exclude` or `team_projects`.")
    session = _session(ask)
    id = make_id(ask.user_id, session.key, *(mark for mark, _ in marked(ask.messages, "")))
    delivery = engine.casebook.deliveries.get(id) or _take(engine, ask, session, id, now)
    engine.store.save()
    return delivery


def flush(engine: Engine, ask: Flush) -> bool:
    """Whether the session's latest messages are part of a case."""
    book, session = engine.casebook, _session(ask)
    if draft := book.drafts.get(key_of(session)):
        book.file(draft)
    engine.store.save()
    latest = book.deliveries.of_session(ask.user_id, session.key)[-1:]
    return any(engine.cases.get(id) for it in latest for id in it.cases)


def erase(engine: Engine, ask: Delete) -> None:
    """Nothing to erase is no error, because a client may send the request again."""
    book, before = engine.casebook, engine.store.unsaved
    sent = {id for it in book.deliveries if ask.sender_id in it.senders for id in it.cases}

    def doomed(id: str, project: str, session: str) -> bool:
        if ask.memory_id:
            return id == ask.memory_id
        return (
            ask.user_id in (None, project)
            and ask.group_id in (None, group_of(project))
            and ask.session_id in (None, session_id_of(session))
            and (ask.sender_id in (None, project) or id in sent)
        )

    if skill := engine.skills.get(ask.memory_id or ""):
        book.forget(skill)
    book.erase(doomed, for_good=bool(ask.memory_id))
    if before or engine.store.unsaved:
        engine.finder.forget_the_rest()
        engine.store.scrub()


def _session(ask: Flush) -> Session:
    """Two namespaces may use one session id."""
    return Session(DELIVERED, ask.session_id or session_id_of(NO_SESSION), "", agent=ask.user_id)


def _take(engine: Engine, ask: Add, session: Session, id: str, now: float) -> Delivery:
    book, times = engine.casebook, [it.timestamp for it in ask.messages]
    earlier = book.deliveries.of_session(ask.user_id, session.key)
    last, span = next(reversed(earlier), None), (min(times), max(times))
    # Some clients send the whole conversation again each time that it grows.
    known = {mark for it in earlier if it.span[0] <= span[1] and span[0] <= it.span[1] for mark in it.marks}
    opening = last.opening if last else ""
    fresh = [it for it in marked(ask.messages, opening) if it[0] not in known]
    events, unanswered = events_of(fresh, last.unanswered if last else ())
    cases = _follow(engine, session, ask.user_id, events)
    if not fresh and last:
        cases = last.cases
    final = ask.messages[-1]
    if final.role == "assistant" and not final.tool_calls and (draft := book.drafts.get(key_of(session))):
        book.file(draft)
    if last and last.unanswered:
        book.deliveries.put(replace(last, unanswered=()))
    delivery = Delivery(
        id, ask.user_id, session.key, max(now, last.at + 1e-3) if last else now, span,
        tuple(mark for mark, _ in fresh),
        next((mark for mark, turn in reversed(fresh) if turn.role == "user"), opening),
        cases, tuple(sorted({it.sender_id for it in ask.messages} - {""})), unanswered,
    )  # fmt: skip
    book.deliveries.put(delivery)
    engine.history.note_use(ask.user_id, now)
    return delivery


def _follow(engine: Engine, session: Session, namespace: str, events: Iterable[Event]) -> tuple[str, ...]:
    """The ids of the tasks that the events belong to.

    Corrections and reverts count against a case, but their lessons are not kept: a lesson may widen to
    every project, and nothing may leave a namespace.
    """
    book, mistakes = engine.casebook, RecordSet[Mistake]()
    learner = Learner(LessonIndex(), mistakes, History())
    cases: dict[str, None] = {}
    for event in events:
        step = ParsedCall(event, "") if isinstance(event, Call) else event
        learner.observe(session, namespace, step)
        book.observe(session, namespace, step)
        for mistake in mistakes:
            book.note(session, replace(mistake, lesson=""))
            mistakes.remove(mistake.id)
        if draft := book.drafts.get(key_of(session)):
            cases[draft.case] = None
    return tuple(cases)
