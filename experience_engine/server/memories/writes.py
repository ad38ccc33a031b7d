"""Takes trajectories in, and erases what came of them. These run as the one writer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.episodes import Episodes
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Call, Event, Project, Session
from experience_engine.core.history import History
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Mistake, make_id
from experience_engine.core.moves import Moves
from experience_engine.core.records import RecordSet
from experience_engine.engine import Engine
from experience_engine.learning.learner import Learner
from experience_engine.server.memories.bodies import Add, Delete, Flush
from experience_engine.server.memories.filters import group_of, session_id_of
from experience_engine.server.memories.trajectories import HashedTurn, events_of, hash_turns
from experience_engine.skills.deliveries import Delivery
from experience_engine.skills.open_tasks import key_of
from experience_engine.skills.records import DELIVERED, NO_SESSION


def accept(engine: Engine, body: Add, now: float) -> Delivery:
    """Folds the messages into the session's task, and saves. A failure to save must reach the sender."""
    if not engine.settings.allows(Project(body.user_id, "")):
        raise ExperienceError("user_id: this namespace is left out by `exclude` or `team_projects`.")
    session = _session(body)
    id = make_id(body.user_id, session.key, *(digest for digest, _ in hash_turns(body.messages, "")))
    delivery = engine.casebook.deliveries.get(id) or _deliver(engine, body, session, id, now)
    engine.store.save()
    return delivery


def flush(engine: Engine, body: Flush) -> bool:
    """Ends the session's task, and says whether its latest messages are part of a case."""
    book, session = engine.casebook, _session(body)
    if task := book.open_tasks.get(key_of(session)):
        book.file(task)
    engine.store.save()
    latest = book.deliveries.of_session(body.user_id, session.key)[-1:]
    return any(engine.cases.get(id) for delivery in latest for id in delivery.cases)


def erase(engine: Engine, body: Delete) -> None:
    """Erases the selected cases. Finding none is no error, because a client may send the request again."""
    book, before = engine.casebook, engine.store.unsaved
    sent = {id for delivery in book.deliveries if body.sender_id in delivery.senders for id in delivery.cases}

    def is_selected(id: str, project: str, session: str) -> bool:
        if body.memory_id:
            return id == body.memory_id
        return (
            body.user_id in (None, project)
            and body.group_id in (None, group_of(project))
            and body.session_id in (None, session_id_of(session))
            and (body.sender_id in (None, project) or id in sent)
        )

    if skill := engine.skills.get(body.memory_id or ""):
        book.forget(skill)
    book.erase(is_selected, for_good=bool(body.memory_id))
    if before or engine.store.unsaved:
        engine.finder.forget_the_rest()
        engine.store.scrub()


def _session(body: Flush) -> Session:
    """Makes the request's session, apart from any with the same id in another namespace."""
    return Session(DELIVERED, body.session_id or session_id_of(NO_SESSION), "", agent=body.user_id)


def _deliver(engine: Engine, body: Add, session: Session, id: str, now: float) -> Delivery:
    """Learns from the messages that are new, and records the delivery."""
    book, times = engine.casebook, [turn.timestamp for turn in body.messages]
    span = (min(times), max(times))
    earlier = book.deliveries.of_session(body.user_id, session.key)
    last = next(reversed(earlier), None)
    opening = last.opening if last else ""
    fresh = _not_yet_sent(hash_turns(body.messages, opening), span, earlier)
    events, unanswered = events_of(fresh, last.unanswered if last else ())
    cases = _follow(engine, session, body.user_id, events)
    if body.messages[-1].is_answer and (task := book.open_tasks.get(key_of(session))):
        book.file(task)
    if last:
        now = max(now, last.at + 1e-3)  # deliveries are ordered by time
        cases = cases if fresh else last.cases
        if last.unanswered:
            book.deliveries.put(replace(last, unanswered=()))
    delivery = Delivery(
        id=id,
        project=body.user_id,
        session=session.key,
        at=now,
        span=span,
        marks=tuple(digest for digest, _ in fresh),
        opening=next((digest for digest, turn in reversed(fresh) if turn.role == "user"), opening),
        cases=cases,
        senders=body.senders,
        unanswered=unanswered,
    )
    book.deliveries.put(delivery)
    engine.history.note_use(body.user_id, now)
    return delivery


def _not_yet_sent(
    turns: Iterable[HashedTurn], span: tuple[int, int], earlier: list[Delivery]
) -> list[HashedTurn]:
    """Drops repeats: some clients send the whole conversation again each time that it grows."""
    overlapping = (old for old in earlier if old.span[0] <= span[1] and span[0] <= old.span[1])
    known = {digest for old in overlapping for digest in old.marks}
    return [(digest, turn) for digest, turn in turns if digest not in known]


def _follow(engine: Engine, session: Session, namespace: str, events: Iterable[Event]) -> tuple[str, ...]:
    """Adds the events to their tasks, and returns the ids of those.

    Corrections and reverts count against a case, but their lessons are not kept: a lesson may widen to
    every project, and nothing may leave a namespace.
    """
    book = engine.casebook
    learner = Learner(LessonIndex(), RecordSet[Mistake](), History(), Episodes(), Moves())
    cases: dict[str, None] = {}
    for event in events:
        parsed = ParsedCall(event, "") if isinstance(event, Call) else event
        learned = learner.observe(session, namespace, parsed)
        book.observe(session, namespace, parsed)
        for mistake in learned.mistakes:
            book.note(session, replace(mistake, lesson=""))
        if task := book.open_tasks.get(key_of(session)):
            cases[task.case] = None
    return tuple(cases)
