"""Finds episodes as a session goes by. It is cheap and generous, and decides nothing."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.episodes import Episode, EpisodeKind, Episodes, Part
from experience_engine.core.events import Message, Outcome, Session
from experience_engine.core.failures import Cause
from experience_engine.core.lessons import make_id
from experience_engine.learning.trail import Rework, Trail, TrailItem

_CALLS_BEFORE = 4
_SHORTEST_MESSAGE = 6
_MOST_AFTER = {
    EpisodeKind.MESSAGE: 5,
    EpisodeKind.FAILURE: 10,
    EpisodeKind.DECLINED: 2,
    EpisodeKind.REWORK: 4,
}
_MOST_OPEN_FAILURES = 4


def advance(
    episodes: Episodes, session: Session, project: str, trail: Trail, item: TrailItem, rework: Rework | None
) -> list[Episode]:
    """Returns the episodes that an item extends, closes or begins. `trail` does not hold the item yet."""
    was_open = episodes.open_in(session.key, session.agent)
    changed = [new for old in was_open if (new := _extended(old, item, rework)) is not old]
    failures = [episode for episode in was_open if episode.kind is EpisodeKind.FAILURE]
    if len(failures) > _MOST_OPEN_FAILURES:
        changed = [episode for episode in changed if episode.id != failures[0].id]
        changed.append(replace(failures[0], is_open=False))
    if begun := _begun(session, project, trail, item, rework):
        changed.append(begun)
    return changed


def _extended(episode: Episode, item: TrailItem, rework: Rework | None) -> Episode:
    if item.is_person and episode.kind is not EpisodeKind.FAILURE:
        return replace(episode, is_open=False)
    if not _belongs(episode, item):
        return episode
    after = (*episode.after, item.part)
    ends = len(after) >= _MOST_AFTER[episode.kind] or _passes_again(episode, item)
    episode = replace(episode, after=after, is_open=not ends)
    answers_person = rework and sum(between.is_person for between in rework.between) == 1
    if rework and answers_person and episode.kind is EpisodeKind.MESSAGE and not episode.rewrite:
        return replace(episode, rewrite=rework.rewrite)
    return episode


def _belongs(episode: Episode, item: TrailItem) -> bool:
    """Leaves out the looking around, unless it was a look that failed."""
    if isinstance(item.event, Message):
        explains = episode.kind is EpisodeKind.FAILURE and all(part.call for part in episode.after)
        return item.is_person or explains
    if item.event.call.host_guard:
        return False
    failed = episode.focus.call
    if failed is None or item.does_work:
        return item.does_work
    programs = {command.program for command in failed.commands}
    return not failed.acts or any(command.program in programs for command in item.event.commands[:1])


def _passes_again(episode: Episode, item: TrailItem) -> bool:
    """Whether the very command that failed has now gone well, which ends the story."""
    failed, latest = episode.focus.call, item.call
    if not (failed and failed.failure and latest and latest.went_well):
        return False
    return failed.fingerprint == latest.fingerprint


def _begun(
    session: Session, project: str, trail: Trail, item: TrailItem, rework: Rework | None
) -> Episode | None:
    kind = _kind_begun_by(item, rework)
    if kind is None:
        return None
    event = item.part.event
    episode = Episode(
        id=make_id(session.key, session.agent, kind, event.id, repr(event.at)),
        project=project,
        session=session.key,
        agent=session.agent,
        kind=kind,
        focus=item.part,
        is_open=True,
    )
    if kind is EpisodeKind.MESSAGE:
        return replace(episode, before=_lead_up(trail.turn()), edited=tuple(trail.edited))
    if kind is EpisodeKind.REWORK and rework:
        return _with_rework(episode, rework)
    return episode


def _kind_begun_by(item: TrailItem, rework: Rework | None) -> EpisodeKind | None:
    event = item.event
    if isinstance(event, Message):
        return EpisodeKind.MESSAGE if item.is_person and len(event.text) >= _SHORTEST_MESSAGE else None
    if event.call.outcome is Outcome.DECLINED:
        return EpisodeKind.DECLINED
    if event.failure and event.failure.cause is not Cause.SILENT:
        return EpisodeKind.FAILURE
    if rework and not any(between.is_person for between in rework.between):
        return EpisodeKind.REWORK
    return None


def _lead_up(turn: list[TrailItem]) -> tuple[Part, ...]:
    """The turn's last few calls that did something, and the agent's closing words."""
    calls = [item for item in turn if item.does_work][-_CALLS_BEFORE:]
    closing = [item for item in turn[-1:] if item.call is None]
    return tuple(item.part for item in (*calls, *closing))


def _with_rework(episode: Episode, rework: Rework) -> Episode | None:
    """Centres the episode on the last call that failed. The agent's remarks and the new edit follow it."""
    between = rework.between
    failures = [at for at, item in enumerate(between) if item.call and item.call.acts and item.call.failure]
    if not failures:
        return None
    remarks = [item.part for item in between[failures[-1] :] if item.call is None][:1]
    return replace(
        episode, focus=between[failures[-1]].part, after=(*remarks, episode.focus), rewrite=rework.rewrite
    )
