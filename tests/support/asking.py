"""Teaches and questions an engine in this process."""

from dataclasses import replace

from experience_engine.core.events import Outcome
from experience_engine.core.lessons import Status
from experience_engine.core.moments import Ask, Moment
from experience_engine.engine import answer_of
from tests.support.story import Story


def teach(engine, *stories):
    for story in stories:
        engine.observe(story.batch)


def active(engine):
    return [lesson for lesson in engine.lessons if lesson.status is Status.ACTIVE]


def before(engine, story, **fields):
    """The answer before the story's last call."""
    call = replace(story.last, outcome=Outcome.UNKNOWN, output="")
    return _ask(engine, story, Ask(Moment.BEFORE_CALL, story.session, call, **fields))


def after(engine, story, **fields):
    return _ask(engine, story, Ask(Moment.AFTER_CALL, story.session, story.last, **fields))


def at_start(engine, story, **fields):
    return _ask(engine, story, Ask(Moment.SESSION_START, story.session, **fields)).context


def at_prompt(engine, story, prompt):
    return _ask(engine, story, Ask(Moment.PROMPT, story.session, prompt=prompt)).context


def told(engine, command, **fields):
    """What a new session hears before a command."""
    return before(engine, Story(**fields).runs(command)).context


def told_of_edit(engine, path, text, old=""):
    return before(engine, Story().edits(path, old, text)).context


def broken_edit(path, bad, good, check="make test", error="FAILED test_it - AssertionError", **fields):
    return Story(**fields).edits(path, "", bad).fails(check, error).edits(path, bad, good).runs(check)


def wrong_tool(package="zod", **fields):
    story = Story(**fields).fails(f"npm install {package}", "npm error code EUNSUPPORTEDPROTOCOL")
    return story.runs(f"pnpm add {package}")


def _ask(engine, story, ask):
    return answer_of(engine.advise(ask, engine.project_of(story.session), story.now))
