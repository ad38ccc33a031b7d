"""Lists the skills and offers that a history yields, or measures the memory that a long task takes.

python benchmarks/skills.py history ROOT [--skills FILE] [--offers FILE]
python benchmarks/skills.py long-task [--steps 5000]
"""

from __future__ import annotations

import random
import time
import tracemalloc
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TextIO

import click

from experience_engine.advice.ledger import Kind
from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import DAY
from experience_engine.core.words import shorten
from experience_engine.demo.script import Script
from experience_engine.engine import Engine
from experience_engine.hosts import transcripts_under
from experience_engine.replay import Replay, from_files
from experience_engine.settings import Settings
from experience_engine.skills.records import Standing
from experience_engine.storage.store import scratch_store


@click.group(help=__doc__)
def main() -> None: ...


@main.command()
@click.argument("root", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--skills", "skills_file", type=click.File("w"), default="-")
@click.option("--offers", "offers_file", type=click.File("w"), default="-")
@click.option("--sample", default=50, show_default=True, help="How many offers to list.")
@click.option("--seed", default=0, show_default=True)
def history(root: Path, skills_file: TextIO, offers_file: TextIO, sample: int, seed: int) -> None:
    """Replay each project in time order. ROOT holds <host>/<project>/ folders."""
    counts: Counter[str] = Counter()
    offers = []
    for project in sorted({folder.name for folder in root.glob("*/*")}):
        paths = [path for folder in sorted(root.glob(f"*/{project}")) for path in transcripts_under(folder)]
        replay = Replay(Settings(), project=project)
        with closing(replay.engine) as engine:
            for given in replay.run(from_files(paths)):
                if given.kind is Kind.OFFER and not engine.lessons.get(given.lesson_id):
                    offers.append((project, given))
                    subject = "case" if engine.cases.get(given.lesson_id) else "skill"
                    counts[f"offers of a {subject}"] += 1
            engine.tick(time.time())
            counts.update(prompts=replay.report.prompts, cases=len(engine.cases))
            for skill in sorted(engine.skills, key=lambda skill: (-skill.sessions, skill.id)):
                counts[f"{skill.standing} skills"] += 1
                if skill.standing is Standing.VALIDATED:
                    title = f"# {counts['validated skills']}. {skill.name}"
                    proof = f"Project {project}; worked in {skill.sessions} sessions."
                    print(f"{title}\n{proof} {skill.description}\n\n{skill.content}\n", file=skills_file)
    sampled = random.Random(seed).sample(offers, min(sample, len(offers)))
    for number, (project, given) in enumerate(sampled, 1):
        print(
            f"# {number} ({project})\nPrompt: {shorten(given.about, 700)}\n\nOffer: {given.text}\n",
            file=offers_file,
        )
    for name, count in sorted(counts.items()):
        print(f"{name}: {count:,}")
    print(f"prompts with an offer: {len(offers) / (counts['prompts'] or 1):.1%}")


@main.command()
@click.option("--steps", default=5000, show_default=True)
def long_task(steps: int) -> None:
    """Follow one task in which every call differs and has 4,000 characters of output."""
    with closing(Engine(scratch_store(), Settings())) as engine:
        script = Script("/shop", "long", 0.0).says("Move every module to the new logger")
        engine.observe(script.batch, script.project)
        tracemalloc.start()
        for step in range(steps):
            script.events.clear()
            if step % 2:
                script.runs(f"make test-{step}", f"{step} passed\n".ljust(4000, "."))
            else:
                script.edits(f"src/module_{step}.py", "log(x)", "logger.info(x)")
            call = script.events[0]
            engine.casebook.observe(script.session, "/shop", ParsedCall(call, "/shop"))  # type: ignore[arg-type]
        engine.observe(script.replies("Every module now uses the new logger.").batch, script.project)
        engine.tick(script.now + DAY)
        peak = tracemalloc.get_traced_memory()[1]
        (case,) = engine.cases
    print(f"{steps:,} steps: peak {peak / 2**20:.1f} MiB; the case keeps {len(case.attempts)} attempts")


if __name__ == "__main__":
    main()
