"""Makes a case of a task, from its events and the agent's own words, and rates it by the evidence."""

from __future__ import annotations

import re
from dataclasses import replace

from experience_engine.core.quoting import quote_remark, sentences, ticked
from experience_engine.core.words import shorten
from experience_engine.skills.attempts import WITHHELD
from experience_engine.skills.open_tasks import Noted, OpenTask
from experience_engine.skills.records import EDIT, Attempt, Case, Part
from experience_engine.skills.requests import cues_of

_MOST_PARTS = 6
_OBJECTION = 0.4
_REVERT = 0.15
_UNSURE = 0.6
"""The most that a task gets which may not have been done properly."""
_GAVE_UP = re.compile(
    r"(?i)\b(?:i|we)(?: still)? (?:could ?n[o']t|can ?n?[o']t|"
    r"(?:was|were|am)(?: not |n't | un)able to|failed to|g[ai]ve up)\b"
)
_ANNOUNCING = re.compile(r"(?i)^(?:(?:now|next|first|let me|let's|i'll|i will|i need to|i'm going to)\b\W*)+")


def case_of(task: OpenTask) -> Case | None:
    """Returns None for chat, a simple question, or anything else that is not work towards a goal."""
    attempts = [attempt for _, attempt in task.noted]
    if not _is_work(task, attempts) or not (cues := cues_of(task.request)):
        return None
    quality, evidence = _rated(task, attempts)
    noted, said = task.noted, task.said
    if task.dictated:  # the order may be in any output that is quoted, and the agent may have repeated it
        noted, said = tuple(("", replace(attempt, result="")) for attempt in attempts), ""
    intent = f"{task.request} (following: {shorten(task.earlier, 200)})" if task.earlier else task.request
    answer = quote_remark(said.replace("*", ""), 240)
    outcome = f"{evidence[0][0].upper()}{evidence[0][1:]}. {answer}".rstrip()
    return Case(
        id=task.case,
        project=task.project,
        session=task.session,
        at=task.at,
        intent=intent,
        parts=_parts(noted),
        outcome=outcome,
        insight=_insight(noted) or answer or outcome,
        quality=quality,
        evidence=evidence,
        request=task.request,
        cues=cues,
        actions=tuple(sorted({attempt.action for attempt in attempts} - {""})),
        lessons=task.lessons,
        left_out=task.left_out,
        earlier=task.earlier,
    )


def _is_work(task: OpenTask, attempts: list[Attempt]) -> bool:
    steps = sum(attempt.times for attempt in attempts if attempt.action or attempt.tool == WITHHELD)
    return bool(task.edited or task.passed or steps >= 2 or (task.looking_counts and task.calls >= 2))


def corrected(case: Case) -> Case:
    """Marks a case down, because the person's next words had the agent undo or redo it."""
    quality = round(max(case.quality - _OBJECTION - _REVERT, 0.1), 2)
    return replace(case, quality=quality, evidence=(*case.evidence, "the person corrected it afterwards"))


def _ending(task: OpenTask, attempts: list[Attempt]) -> tuple[float, str]:
    last = next((attempt for attempt in reversed(attempts) if attempt.action), attempts[-1])
    if not task.said:
        return 0.5, "it stopped before the agent had answered"
    if _GAVE_UP.search(task.said[:120]):
        return 0.3, "the agent said that it could not do it"
    if not last.worked:
        return 0.3, f"it ended with {ticked(last.action or last.text)} failing"
    if task.passed:
        return 0.9, f"{ticked(task.passed)} passed{' after the last edit' * task.edited}"
    if task.failing and last.action == EDIT:
        return 0.5, f"{ticked(task.failing)} failed and was not run again"
    if task.edited:
        return 0.7, "it was finished, but no check followed the last edit"
    return 0.8, "it was finished, and its last step worked"


def _rated(task: OpenTask, attempts: list[Attempt]) -> tuple[float, tuple[str, ...]]:
    quality, reason = _ending(task, attempts)
    evidence = [reason]
    if task.evaded:
        quality = min(quality, _UNSURE)
        evidence.append("a call got around a guard")
    if task.objections:
        quality -= _OBJECTION
        evidence.append("the person stopped or corrected it")
    if task.reverts:
        quality -= _REVERT * min(task.reverts, 2)
        evidence.append("an edit was undone")
    return round(max(quality, 0.1), 2), tuple(evidence)


def _parts(noted: tuple[Noted, ...]) -> tuple[Part, ...]:
    """Divides the work at the agent's remarks. A failure stays with the tries that follow it."""
    groups: list[tuple[str, list[Attempt]]] = []
    size = len(noted) / _MOST_PARTS
    for said, attempt in noted:
        if not groups or (said and len(groups[-1][1]) >= size and groups[-1][1][-1].worked):
            groups.append((said, []))
        groups[-1][1].append(attempt)
    return tuple(Part(_goal(said, attempts), tuple(attempts)) for said, attempts in groups)


def _goal(said: str, attempts: list[Attempt]) -> str:
    last = _ANNOUNCING.sub("", "".join(sentences(said)[-1:])).rstrip(":.")
    if goal := quote_remark(last):
        return goal[0].upper() + goal[1:]
    main = next((attempt for attempt in attempts if attempt.action), None)
    if main is None:
        return "Look around"
    return f"Change {ticked(main.text)}" if main.action == EDIT else f"Use {ticked(main.action)}"


def _insight(noted: tuple[Noted, ...]) -> str:
    """Says what got the agent past its last failure."""
    for at in range(len(noted) - 2, -1, -1):
        bad = noted[at][1]
        if bad.worked or not bad.action:
            continue
        said, good = noted[at + 1]
        if good.tool == WITHHELD:
            continue
        if remark := quote_remark(said):
            return remark
        if bad.avoidable and good.worked and good.action and good.text != bad.text:
            return f"{ticked(bad.text)} failed, and {ticked(good.text)} came next and worked."
    return ""
