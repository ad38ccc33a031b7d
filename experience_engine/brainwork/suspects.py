"""Notices what may be a correction that the rules missed: a person spoke, and a command was done again."""

from __future__ import annotations

from collections import OrderedDict
from dataclasses import dataclass, field

from experience_engine.core import programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Message, Session, Speaker
from experience_engine.core.guards import evades_guard
from experience_engine.core.lessons import Detector, Example, Mistake, make_id
from experience_engine.core.shell import Command
from experience_engine.core.words import shorten

_MOST_SESSIONS = 64
_NEAR = 3
"""How many commands are looked at on each side of the person's words."""
_LONGEST_MESSAGE = 1200
_LONGEST_COMMAND = 300


@dataclass(slots=True)
class _Turn:
    said: str = ""
    before: list[ParsedCall] = field(default_factory=list)
    since: list[ParsedCall] = field(default_factory=list)


class Lookout:
    def __init__(self) -> None:
        self._turns: OrderedDict[tuple[str, str], _Turn] = OrderedDict()

    def observe(
        self, session: Session, project: str, step: Message | ParsedCall, noticed: bool
    ) -> Mistake | None:
        """`noticed` says that the rules found a mistake at this step."""
        key = (session.key, session.agent)
        turn = self._turns.setdefault(key, _Turn())
        self._turns.move_to_end(key)
        if len(self._turns) > _MOST_SESSIONS:
            self._turns.popitem(last=False)
        if isinstance(step, Message):
            if step.speaker is Speaker.PERSON:
                readable = len(step.text) <= _LONGEST_MESSAGE and not noticed
                self._turns[key] = _Turn(step.text, turn.since if readable else [])
            return None
        if not step.acts:
            return None
        if noticed or len(turn.since) >= _NEAR:
            turn.before = []
        turn.since = [*turn.since[1 - _NEAR :], step]
        for bad in reversed(turn.before) if step.went_well else ():
            if not bad.failure and not evades_guard(step, bad) and (pair := _redone(bad, step)):
                turn.before = []
                # It is dated by the first call, which is how that is found again in the history.
                example = Example(bad.call.at, session.key, *pair, shorten(turn.said, 300))
                id = make_id(project, session.key, bad.call.id, str(bad.call.at))
                return Mistake(id, project, Detector.USER_CORRECTION, example)
        return None


def operands(command: Command) -> set[str]:
    return set(command.operands) - set(command.subcommand)


def _redone(bad: ParsedCall, good: ParsedCall) -> tuple[str, str] | None:
    for old in bad.acts:
        for new in good.acts:
            same_aim = old.name == new.name or operands(old) & operands(new)
            # Running more checks, or fewer, is the next step of the work.
            flags = ({*old.flags} ^ {*new.flags}) - (programs.SELECTORS if old.is_check else set())
            other_way = flags or (old.program, old.prefix) != (new.program, new.prefix)
            if same_aim and other_way and max(len(old.text), len(new.text)) <= _LONGEST_COMMAND:
                return old.text, new.text
    return None
