"""What one session has done, as far as steps and "unless asked" need to know it.

A call is reported twice, by its hook and by its transcript, in either order and perhaps minutes apart. So the
record holds only the latest time for each file and each command, and a second report changes nothing.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from experience_engine.core.asking import agrees, closing_question
from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Outcome
from experience_engine.core.redact import redact
from experience_engine.core.shell import Command
from experience_engine.owed.edits import is_in_project, is_source
from experience_engine.owed.effects import MAX_FILES, Effect, effect_of, effects_of

MAX_RUNS = 500
MAX_CREATED = 200
MAX_PATH = 300
SAME_EVENT = 5.0
"""A hook and a transcript put one event within this many seconds of each other."""
_TICK = 1e-6
_SAME_INSTANT = 0.01

V = TypeVar("V")


@dataclass(frozen=True, slots=True)
class Run:
    at: float
    passed: bool
    certain: bool = True
    """False while only its output has been seen, and not its exit status."""


@dataclass(frozen=True)
class Work:
    id: str
    """The session's key. Its subagents' calls count as its own."""
    project: str
    edits: Mapping[str, float] = field(default_factory=dict)
    """When each file was last edited."""
    runs: Mapping[str, Run] = field(default_factory=dict)
    """The last run of each command, by its words."""
    called_at: float = 0.0
    """When its latest call ended."""
    hooked_at: float = 0.0
    """When a hook last reported a call."""
    edited_at: float = 0.0
    checked_at: float = 0.0
    """When a turn's end was last checked. What was owed then has been said, and is not said again."""
    declined_at: float = 0.0
    turn_at: float = 0.0
    """When the person last spoke."""
    previous_turn_at: float = 0.0
    prompt: str = ""
    offer: str = ""
    """The agent's question to which the prompt is the answer."""
    question: str = ""
    """The question with which the agent's latest message in this turn ends."""
    question_at: float = 0.0
    created: Mapping[str, float] = field(default_factory=dict)
    """The files that the session may have made itself, and when. To remove one changes nothing."""

    @property
    def active_at(self) -> float:
        return max(self.called_at, self.turn_at)

    @property
    def request(self) -> str:
        """What the person last asked for. A "yes" to "Shall I commit?" asks for a commit."""
        return f"{self.prompt}\n{self.offer}" if self.offer and agrees(self.prompt) else self.prompt

    @property
    def changed_this_turn(self) -> bool:
        return self.edited_at > self.turn_at

    @property
    def was_interrupted(self) -> bool:
        return self.declined_at > self.turn_at and self.declined_at >= self.called_at

    @property
    def awaits_answer(self) -> bool:
        return bool(self.question) and self.question_at >= self.called_at

    def changed(self, **changes: object) -> Work:
        """Does what `replace` does at a fifth of its cost, which every event of a backfill pays."""
        copy = object.__new__(Work)
        vars(copy).update(vars(self), **changes)
        return copy

    def request_at(self, at: float) -> str:
        """Returns the request that held at a past time, or nothing if a later one has replaced it."""
        return self.request if at >= self.turn_at else ""

    def with_prompt(self, prompt: str, at: float) -> Work:
        if at < self.turn_at:
            return self
        if prompt == self.prompt and at - self.turn_at < SAME_EVENT and not self.question:
            return replace(self, turn_at=at)
        return replace(
            self, turn_at=at, previous_turn_at=self.turn_at, prompt=prompt, offer=self.question, question=""
        )

    def with_reply(self, text: str, at: float) -> Work:
        """Takes a message of the agent. A lagging transcript may bring it after the answer to it."""
        question = redact(closing_question(text))
        if at < self.question_at - SAME_EVENT:
            return self
        if at < self.turn_at:
            return replace(self, offer=question, question_at=at)
        return self.changed(question=question, question_at=at)

    def with_call(self, parsed: ParsedCall, ended: float, *, by_hook: bool, no_status: bool = False) -> Work:
        """Takes a finished call. With `no_status`, only its output can say how it went."""
        outcome = parsed.call.outcome
        if outcome is Outcome.DECLINED:
            return replace(self, declined_at=max(self.declined_at, ended))
        if outcome is Outcome.REFUSED or (outcome is Outcome.UNKNOWN and not no_status):
            return self
        update = _Update(self, started=ended if by_hook else parsed.call.at, ended=ended, by_hook=by_hook)
        if outcome is not Outcome.FAILED:
            for change in parsed.changes[:MAX_FILES]:
                update.edit(change.path, may_create=not change.old)
        for effect in effects_of(parsed):
            update.apply(effect, certain=outcome is not Outcome.UNKNOWN)
        return update.finish()

    def supposing(self, commands: list[tuple[Command, bool]], parsed: ParsedCall, now: float) -> Work:
        """Returns the work as it will be once these commands have run, each passing or not counting."""
        at = max(now, self.called_at)
        update = _Update(self, started=at + _SAME_INSTANT, ended=at, by_hook=True)
        for command, counts in commands:
            update.apply(effect_of(command, parsed, passed=counts or None), certain=True)
        return update.finish()


class _Update:
    """Adds the edits and runs of one call, in their order."""

    def __init__(self, work: Work, *, started: float, ended: float, by_hook: bool) -> None:
        self._work = work
        self._started = started
        self._by_hook = by_hook
        self._edits = dict(work.edits)
        self._runs = dict(work.runs)
        self._created = work.created
        self._edited_at = work.edited_at
        # Hosts stamp the calls of one batch alike, and then the order of arrival is all that there is.
        self._at = work.called_at if 0 <= work.called_at - ended < _SAME_INSTANT else ended

    def edit(self, path: str, *, may_create: bool) -> None:
        if is_in_project(path) and len(path) <= MAX_PATH and self._is_news(self._edits.get(path, 0.0)):
            if may_create and path not in self._edits and path not in self._created:
                self._created = created = dict(self._created)
                _put_last(created, path, self._at, MAX_CREATED)
            _put_last(self._edits, path, self._next(), MAX_FILES)
            self._edited_at = max(self._edited_at, self._at)

    def apply(self, effect: Effect, certain: bool) -> None:
        for path in effect.edited:
            self.edit(path, may_create=effect.may_create)
        scratch = {path for path in effect.removed if path in self._created}
        for path in effect.removed:
            if path not in scratch and is_source(path):
                self.edit(path, may_create=False)
        # A scratch file that was written and removed again leaves nothing to check.
        gone = {path for path in scratch if self._edits.get(path, self._at + 1) <= self._at}
        if gone:
            self._edits = {path: at for path, at in self._edits.items() if path not in gone}
            self._edited_at = max(self._edits.values(), default=0.0)
        if effect.words:
            self._run(effect.words, effect.passed, certain)

    def _run(self, key: str, passed: bool, certain: bool) -> None:
        known = self._runs.get(key)
        if known is None or self._is_news(known.at):
            _put_last(self._runs, key, Run(self._next(), passed, certain), MAX_RUNS)
        elif not known.certain and self._at > known.at - SAME_EVENT:
            self._runs[key] = Run(known.at, passed)

    def finish(self) -> Work:
        work = self._work
        return work.changed(
            edits=self._edits,
            runs=self._runs,
            created=self._created,
            edited_at=self._edited_at,
            called_at=max(work.called_at, self._at),
            hooked_at=self._at if self._by_hook else work.hooked_at,
        )

    def _is_news(self, known_at: float) -> bool:
        """A hook reports a call as it ends, so it has reported every call that began before that."""
        if self._by_hook:
            return True
        return self._started > known_at if known_at <= self._work.hooked_at else self._at >= known_at

    def _next(self) -> float:
        self._at += _TICK
        return self._at


def _put_last(known: dict[str, V], key: str, value: V, limit: int) -> None:
    """Puts the key last, and drops the first one if that makes too many."""
    known.pop(key, None)
    known[key] = value
    if len(known) > limit:
        del known[next(iter(known))]
