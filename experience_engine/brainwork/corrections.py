"""The brain reads a correction that the rules missed, or from which they could draw no trigger."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.brainwork import prompts
from experience_engine.brainwork.desk import Apply, Chore, Desk, Query
from experience_engine.brainwork.suspects import operands
from experience_engine.brainwork.triggers import FIRES_ON_GOOD_CALLS, proposed
from experience_engine.brainwork.vetting import Rejected
from experience_engine.brainwork.wording import shown
from experience_engine.core import code
from experience_engine.core.calls import example_call
from experience_engine.core.guards import evades_guard
from experience_engine.core.lessons import Claim, Detector, Example, Lesson, Mistake, Status, make_id
from experience_engine.core.quoting import quote_person, ticked
from experience_engine.core.triggers import Trigger
from experience_engine.learning.command_triggers import following
from experience_engine.learning.corrections import only_asks
from experience_engine.learning.wording import question


def _stamp(desk: Desk, mistake: Mistake) -> str:
    it = mistake.example
    if mistake.lesson or mistake.detector is not Detector.USER_CORRECTION or not (it.good and it.reason):
        return ""
    unfit = code.is_prose(it.path) or evades_guard(
        example_call(it.good, it.path), example_call(it.bad, it.path)
    )
    return "" if unfit or only_asks(it.reason) else mistake.id


def _consult(desk: Desk, mistake: Mistake, ask: Query) -> Apply[Mistake]:
    example = mistake.example
    seen = shown(example, Claim.WISH)
    # Calling them a mistake and a fix would answer the question.
    data = {
        "file": seen.get("file"),
        "first call": seen.get("mistake"),
        "user said": seen["user said"],
        "next call": seen["fix"],
    }
    reply = prompts.answer(ask, prompts.CORRECTION, data, correction=bool, match=str, without=str)
    if not reply["correction"]:
        return lambda *_: False
    trigger = proposed(reply, [example])

    def apply(current: Mistake, now: float) -> bool:
        went_well = desk.history.backtest(trigger, current.project).went_well
        # The call that was corrected is on record as one that went well.
        if any(trace.at != example.at for trace in went_well):
            raise Rejected(FIRES_ON_GOOD_CALLS)
        for trace in went_well:
            desk.history.retract(current.project, trace.parsed())
        bad, good = example_call(example.bad, example.path), example_call(example.good, example.path)
        lesson = desk.admit(_lesson(trigger, example, current.project), bad, good)
        desk.mistakes.put(replace(current, lesson=lesson.id))
        return True

    return apply


def _lesson(trigger: Trigger, example: Example, project: str) -> Lesson:
    """Its words are the calls' and the person's, so the brain chooses only when it speaks."""
    verb = "Write" if example.path else "Run"
    advice = (
        f"{verb} it like {ticked(example.good)}, not {ticked(example.bad, 50)}. "
        f'The user said: "{quote_person(example.reason)}"'
    )
    lesson = Lesson(
        make_id(project, trigger.describe(), "", Claim.WISH), project, Detector.USER_CORRECTION, Claim.WISH,
        example.at, question(trigger), advice, trigger, status=Status.SILENT, examples=(example,),
        used_at=example.at,
    )  # fmt: skip
    commands = [it for text in (example.bad, example.good) for it in example_call(text).acts[-1:]]
    if example.path or len(commands) < 2:
        return lesson
    old, new = commands
    # A weak model calls anything a correction. So unless another tool took over the very same job,
    # the lesson is silent until the person objects again.
    swapped = old.program != new.program and old.subcommand and new.subcommand and not old.is_check
    plain = swapped and operands(old) and operands(old) == operands(new)
    return replace(lesson, fix=following(old, new), status=Status.ACTIVE if plain else Status.SILENT)


SUSPECT: Chore[Mistake] = Chore(lambda desk: desk.suspects, _stamp, _consult)
CORRECTION: Chore[Mistake] = Chore(lambda desk: desk.mistakes, _stamp, _consult)
