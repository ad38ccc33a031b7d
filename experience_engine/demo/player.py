"""Plays a script as an agent would live it: the engine is asked before each call, and may stop one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from experience_engine.core.events import DAY, Call, Event, Outcome
from experience_engine.core.moments import Ask, Moment
from experience_engine.demo.script import Script
from experience_engine.engine import Engine, answer_of
from experience_engine.hosts.base import Batch


def lived(script: Script, is_refused: Callable[[Call], bool]) -> Iterator[Event]:
    """A refused call has no consequences, so the agent goes on from the next one that works."""
    skipping = False
    for event in script.events:
        if skipping and not (isinstance(event, Call) and event.outcome is Outcome.WORKED):
            continue
        if isinstance(event, Call):
            unrun = replace(event, outcome=Outcome.UNKNOWN, output="", exit_code=None)
            if skipping := is_refused(unrun):
                event = replace(unrun, outcome=Outcome.REFUSED)
        yield event


def play(engine: Engine, script: Script) -> None:
    def ask(moment: Moment, call: Call) -> bool:
        said = engine.advise(Ask(moment, script.session, call), script.project, call.at)
        return answer_of(said).refuses

    for event in lived(script, lambda call: ask(Moment.BEFORE_CALL, call)):
        if isinstance(event, Call) and event.outcome is not Outcome.REFUSED:
            ask(Moment.AFTER_CALL, event)
        engine.observe(Batch(script.session, [event]), script.project)
    engine.tick(script.now + DAY)


def play_all(engine: Engine, scripts: Iterable[Script]) -> None:
    """In time order, with an evolution whenever one is due."""
    for script in sorted(scripts, key=lambda it: it.now):
        if engine.evolver.is_due(began := script.events[0].at):
            engine.evolve(began, {})
        play(engine, script)
