"""Seeded samples of what a real history teaches, to be labelled by someone who sees nothing else.

python -m benchmarks.samples lessons|fixes FOLDER... [--count N]

Folders with the same name, such as `claude/shop` and `codex/shop`, are replayed together as one project.
"""

from __future__ import annotations

import random
from collections import defaultdict
from pathlib import Path

import click

from experience_engine.advice.ledger import Kind
from experience_engine.core.lessons import Lesson, Status, Verdict
from experience_engine.hosts import find_transcripts
from experience_engine.replay import Replay, from_files
from experience_engine.settings import Settings


def with_evidence(lesson: Lesson) -> str:
    lines = [
        f"When: {'; or '.join(trigger.describe() for trigger in lesson.triggers) or 'a session starts'}",
        f"Advice: {lesson.advice}",
        f"Recurred in {len(lesson.times(Verdict.CONFIRMED))} sessions.",
        *(f"  the person said: {source.words!r}" for source in lesson.sources[:3]),
    ]
    for example in lesson.examples[:2]:
        shown = (("bad", example.bad), ("good", example.good), ("reason", example.reason))
        lines += [f"  {name}: {text[:300]!r}" for name, text in shown if text]
    return "\n".join(lines)


def items_of(what: str, project: str, folders: list[Path]) -> list[str]:
    replay = Replay(Settings.model_construct(), project=project)
    given = list(replay.run(from_files(find_transcripts(folders))))
    if what == "lessons":
        return [with_evidence(lesson) for lesson in replay.engine.lessons if lesson.status is Status.ACTIVE]
    # A warning that was read with the failure is that failure's help too.
    helped = (advice for advice in given if advice.kind in (Kind.FIX, Kind.WARNING) and advice.failed)
    return [f"Failed: {one.about}\nTold: {one.text}" for one in helped if one.from_earlier_session]


@click.command()
@click.argument("what", type=click.Choice(["lessons", "fixes"]))
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--count", default=50)
def main(what: str, folders: tuple[Path, ...], count: int) -> None:
    projects = defaultdict(list)
    for folder in folders:
        projects[folder.name].append(folder)
    found = sorted(item for name, paths in projects.items() for item in items_of(what, name, paths))
    sample = random.Random(0).sample(found, min(count, len(found)))
    print(f"{len(sample)} of {len(found)} {what}")
    for number, text in enumerate(sample, 1):
        print(f"\n{number}. {text}")


if __name__ == "__main__":
    main()
