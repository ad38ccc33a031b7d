"""`experience demo`."""

from __future__ import annotations

import tempfile
import time
from contextlib import closing
from pathlib import Path

import click

from experience_engine.cli.dashboard import open_option
from experience_engine.cli.terminal import heading, say
from experience_engine.core.events import Call
from experience_engine.core.moments import Ask, Moment
from experience_engine.demo import singletons
from experience_engine.demo.script import Script
from experience_engine.engine import Engine, answer_of
from experience_engine.hosts import open_transcript
from experience_engine.hosts.claude.writing import transcript_of
from experience_engine.settings import Settings
from experience_engine.storage.store import scratch_store


@click.command()
@click.option("--dashboard", is_flag=True, help="Show ten invented weeks in the dashboard instead.")
@open_option
def demo(dashboard: bool, no_open: bool) -> None:
    """Watch the real engine learn from an invented history. Nothing of yours is read or changed."""
    if dashboard:
        from experience_engine.cli.demo_dashboard import show_dashboard  # it imports the whole server

        show_dashboard(opens=not no_open)
    else:
        _tell()


def _tell() -> None:
    with (
        tempfile.TemporaryDirectory() as root,
        closing(Engine(scratch_store(), Settings.model_construct())) as engine,
    ):
        now = time.time()
        say("1. In three sessions, an agent makes what look like three mistakes.", "bold")
        for script in singletons.sessions(root, now):
            _learn(engine, script, Path(root))
        for lesson in engine.lessons:
            say(f"   {lesson.examples[0].bad.splitlines()[0]}", "red")
            say(f"   Lesson: {lesson.advice}", "dim")

        heading("2. Evolution finds what they share, and keeps that instead.")
        for move in engine.evolve(now, {}):
            say(f"   {move.reason}", "dim")
            say(f"   Principle: {move.summary}", "green")

        heading("3. A new session tries a type that nobody has seen fail.")
        _ask(engine, root, "Singleton", "RedisConnection", now)
        heading("4. Written the right way, it draws nothing.")
        _ask(engine, root, "Scoped", "RedisConnection", now + 60)
        heading("5. A known mistake is stopped before it runs.")
        _ask(engine, root, "Singleton", "DbContext", now + 120)
        say()
        say("`experience demo --dashboard` shows ten weeks of this in a browser.", "dim")


def _learn(engine: Engine, script: Script, folder: Path) -> None:
    file = folder / f"{script.session.id}.jsonl"
    file.write_text(transcript_of(script.batch), "utf-8")
    reader = open_transcript(file)
    assert reader
    for batch in reader.read():
        engine.observe(batch, script.project)


def _ask(engine: Engine, root: str, lifetime: str, service: str, now: float) -> None:
    line = singletons.registration(lifetime, service)
    script = Script(root, f"demo-{lifetime}-{service}", now).edits(singletons.FILE, "", line)
    call = script.events[0]
    assert isinstance(call, Call)
    answer = answer_of(engine.advise(Ask(Moment.BEFORE_CALL, script.session, call), script.project, now))
    say(f"   {line}")
    say(f"   {answer.context or '(silence)'}", "yellow" if answer.context else "dim")
