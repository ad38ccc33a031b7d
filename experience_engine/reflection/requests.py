"""Puts a request into words. It holds no clock, id or path of this machine, so equal histories ask alike."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from importlib.resources import files

from experience_engine.core.lessons import Lesson, Status, Tier
from experience_engine.core.redact import redact
from experience_engine.core.triggers import Trigger
from experience_engine.reflection.batches import Batch
from experience_engine.reflection.excerpts import Excerpts, one_line
from experience_engine.reflection.permissions import is_fixed
from experience_engine.skills.records import Skill

MOST_LESSONS = 90
_MOST_COMMANDS = 30


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    project: str
    prompt: str
    subjects: tuple[str, ...]
    """What is not to be sent again once this is answered."""
    excerpts: Excerpts
    lessons: Mapping[str, Lesson]
    """By their numbers: `L1`."""
    to_judge: frozenset[str]
    """The ids of the lessons on which it asks for a verdict."""
    skills: Mapping[str, Skill]
    commands: tuple[str, ...]
    is_second_try: bool = False


@dataclass(frozen=True, slots=True)
class Objection:
    section: str
    written: object
    """The item of the answer, as the model wrote it."""
    reason: str


def first_request(
    project: str,
    batch: Batch,
    *,
    known: Sequence[Lesson],
    to_judge: Sequence[Lesson],
    skills: Sequence[Skill],
    commands: Sequence[str],
    subjects: Sequence[str],
) -> Request:
    most_said = sorted(known, key=lambda lesson: (-lesson.times_said, -lesson.used_at, lesson.advice))
    listed = sorted([*most_said[:MOST_LESSONS], *to_judge], key=lambda one: (one.created_at, one.advice))
    request = Request(
        project=project,
        prompt="",
        subjects=tuple(subjects),
        excerpts=batch.excerpts,
        lessons={f"L{number}": lesson for number, lesson in enumerate(listed, 1)},
        to_judge=frozenset(lesson.id for lesson in to_judge),
        skills={f"S{number}": skill for number, skill in enumerate(skills, 1)},
        commands=tuple(commands),
    )
    sections = (
        instructions("task"),
        instructions("triggers"),
        instructions("answer"),
        _commands(request),
        _section("Known lessons", [_lesson(number, request) for number in request.lessons]),
        _section("Skills to name for what they do", [_skill(*pair) for pair in request.skills.items()]),
        _section("Excerpts, oldest first (⏎ is a line break, … is a cut)", [batch.excerpts.text]),
    )
    return replace(request, prompt=_joined(sections))


def second_request(first: Request, objections: Sequence[Objection]) -> Request:
    """Repeats only what the refused items cite."""
    written = [json.dumps({one.section: [one.written]}, ensure_ascii=False)[:3000] for one in objections]
    cited = [
        number for number in (*first.excerpts.shown, *first.lessons) if f'"{number}"' in "".join(written)
    ]
    refused = [f"{item}\nObjection: {one.reason}\n" for item, one in zip(written, objections, strict=True)]
    sections = (
        instructions("second_try"),
        instructions("triggers"),
        instructions("answer"),
        _commands(first),
        _section("Known lessons", [_lesson(number, first) for number in cited if number in first.lessons]),
        _section("Excerpts", [first.excerpts.around(cited)]),
        _section("What the verifier objected to", refused),
    )
    return replace(first, prompt=_joined(sections), subjects=(), is_second_try=True)


def repeated_request(first: Request, fault: str) -> Request:
    """Asks again after an answer of which nothing could be used."""
    prompt = f"{first.prompt}\n\nYour last answer could not be used: {fault}. Answer again."
    return replace(first, prompt=prompt, is_second_try=True)


@cache
def instructions(name: str) -> str:
    return files(__package__).joinpath("prompts", f"{name}.md").read_text("utf-8").strip()


def _joined(sections: Sequence[str]) -> str:
    return "\n\n".join(filter(None, sections))


def _section(title: str, lines: Sequence[str]) -> str:
    return "\n".join((f"# {title}\n", *lines)) if any(lines) else ""


def _commands(request: Request) -> str:
    commands = (one_line(command, 60) for command in request.commands[:_MOST_COMMANDS])
    return _section("Commands that work in this project, the most used first", ["; ".join(commands)])


def _lesson(number: str, request: Request) -> str:
    lesson = request.lessons[number]
    is_judged = lesson.id in request.to_judge
    notes = (
        "FIXED" if is_fixed(lesson, request.project) else "JUDGE" if is_judged else "",
        "principle" if lesson.tier is Tier.PRINCIPLE else "",
        lesson.claim,
        {Status.ACTIVE: "", Status.PROPOSED: "waits"}.get(lesson.status, "silent before a call"),
        f"said in {lesson.times_said} sessions" if lesson.times_said > 1 else "",
    )
    lines = [f"{number} ({', '.join(filter(None, notes))}) {one_line(lesson.advice, 450)}"]
    lines.append(f"  {' '.join(map(_trigger, lesson.triggers[:8])) or 'no trigger'}")
    if is_judged:
        lines += _grounds(lesson)
    return "\n".join(lines)


def _grounds(lesson: Lesson) -> list[str]:
    said = [source.words for source in lesson.sources[-3:] if source.words[:60] not in lesson.advice]
    lines = [f"  a person said: {one_line(words, 140)}" for words in said]
    for example in lesson.examples[:1]:
        sides = (("mistake", example.bad), ("fix", example.good))
        lines += [f"  {name}: {one_line(text, 140, lesson.project)}" for name, text in sides if text]
    return lines


def _trigger(trigger: Trigger) -> str:
    values = {field.name: getattr(trigger, field.name) for field in fields(trigger)}
    given = {
        field.name: values[field.name] for field in fields(trigger) if values[field.name] != field.default
    }
    return redact(json.dumps({"kind": trigger.kind, **given}, ensure_ascii=False, separators=(",", ":")))


def _skill(number: str, skill: Skill) -> str:
    steps = one_line("; ".join(skill.steps), 400, skill.project)
    return f"{number} {one_line(skill.name, 80)}: {one_line(skill.description, 200)}\n  steps: {steps}"
