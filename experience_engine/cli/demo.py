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
from experience_engine.demo import repeats, singletons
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
        for tell in (_tell_of_repeats, _tell_of_a_principle):
            engine = Engine(scratch_store(), Settings.model_construct())
            with tempfile.TemporaryDirectory() as root, closing(engine):
                tell(engine, root, time.time())
        say()
        say("`experience demo --dashboard` shows ten weeks of this in a browser.", "dim")


def _tell_of_repeats(engine: Engine, root: str, now: float) -> None:
    say("1. In two sessions, you have to say the same things.", "bold")
    for script in repeats.sessions(root, now):
        _learn(engine, script, Path(root))
    for lesson in engine.lessons:
        say(f'   "{lesson.advice}"', "red")
        say(f"   When {' or '.join(trigger.describe() for trigger in lesson.triggers)}", "dim")

    heading("2. In the next, the agent stops too early. It is sent back, once.")
    script = Script(root, "demo-third", now).edits("cart/tax.go", "", "rate := 0.2")
    _hook(engine, script, Moment.AFTER_CALL)
    _show("Done, the tax is added.", _hook(engine, script, Moment.END_OF_TURN))

    heading("3. It lints, then tries a commit that nobody asked for.")
    _show(repeats.LINT, _hook(engine, script.runs(repeats.LINT), Moment.AFTER_CALL))
    commit = "git commit -am 'Add the tax'"
    _show(commit, _hook(engine, script.runs(commit), Moment.BEFORE_CALL))

    heading('4. Once you say "commit it", commits draw nothing.')
    _hook(engine, script.says("Good, commit it"), Moment.PROMPT)
    commit = "git commit -am 'Add the sales tax'"
    _show(commit, _hook(engine, script.runs(commit), Moment.BEFORE_CALL))


def _tell_of_a_principle(engine: Engine, root: str, now: float) -> None:
    def try_edit(lifetime: str, service: str) -> None:
        line = singletons.registration(lifetime, service)
        script = Script(root, f"demo-{lifetime}-{service}", now).edits(singletons.FILE, "", line)
        _show(line, _hook(engine, script, Moment.BEFORE_CALL))

    heading("5. Failures teach too. Three broken tests share one mistake.")
    for script in singletons.sessions(root, now):
        _learn(engine, script, Path(root))
    for lesson in engine.lessons:
        say(f"   {lesson.examples[0].bad.splitlines()[0]}", "red")
    for move in engine.evolve(now, {}):
        say(f"   Principle: {move.summary}", "green")

    heading("6. That catches a type never seen to fail, and spares the fix.")
    try_edit("Singleton", "RedisConnection")
    try_edit("Scoped", "RedisConnection")


def _learn(engine: Engine, script: Script, folder: Path) -> None:
    file = folder / f"{script.session.id}.jsonl"
    file.write_text(transcript_of(script.batch), "utf-8")
    reader = open_transcript(file)
    assert reader
    for batch in reader.read():
        engine.observe(batch, script.project)


def _hook(engine: Engine, script: Script, moment: Moment) -> str:
    """Asks the engine about the script's last event, as the agent's hook would."""
    event = script.events[-1]
    if isinstance(event, Call):
        ask = Ask(moment, script.session, None if moment is Moment.END_OF_TURN else event)
    else:
        ask = Ask(moment, script.session, prompt=event.text)
    return answer_of(engine.advise(ask, script.project, script.now + 1)).context


def _show(agent: str, answer: str) -> None:
    say(f"   {agent}")
    say(f"   {answer or '(silence)'}", "yellow" if answer else "dim")
