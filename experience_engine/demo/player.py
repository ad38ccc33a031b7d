"""Plays a script as an agent would live it: the engine is asked before each call, and may stop one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from experience_engine.core.events import DAY, Call, Event, Message, Outcome
from experience_engine.core.moments import Ask, Moment
from experience_engine.demo.script import Script
from experience_engine.engine import Engine, answer_of
from experience_engine.hosts.base import Batch

FINISHED = "Done"
"""A reply that begins with this tries to end the turn."""


def lived(script: Script, is_refused: Callable[[Call], bool]) -> Iterator[Event]:
    """Yields the events that happen. After a refusal the agent goes on from the next call that works."""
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
        elif isinstance(event, Message) and event.text.startswith(FINISHED):
            engine.advise(Ask(Moment.END_OF_TURN, script.session), script.project, event.at)
        engine.observe(Batch(script.session, [event]), script.project)
    engine.tick(script.now + DAY)


def play_all(engine: Engine, scripts: Iterable[Script]) -> None:
    """Plays them in time order, with an evolution whenever one is due."""
    for script in sorted(scripts, key=lambda script: script.now):
        if engine.evolver.is_due(began := script.events[0].at):
            engine.evolve(began, {})
        play(engine, script)
