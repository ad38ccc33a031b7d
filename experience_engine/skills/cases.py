"""Makes a case of a task, from its events and the agent's own words, and rates it by the evidence."""

from __future__ import annotations

import re
from dataclasses import replace

from experience_engine.core.quoting import quote_remark, sentences, ticked
from experience_engine.core.words import shorten
from experience_engine.skills.attempts import EVASION
from experience_engine.skills.drafts import Draft, Noted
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


def case_of(draft: Draft) -> Case | None:
    """None for chat, a simple question, or anything else that is not work towards a goal."""
    attempts = [attempt for _, attempt in draft.noted]
    steps = sum(it.times for it in attempts if it.action or it == EVASION)
    is_work = draft.edited or draft.passed or steps >= 2 or (draft.looking_counts and draft.calls >= 2)
    if not is_work or not (cues := cues_of(draft.request)):
        return None
    quality, evidence = _rated(draft, attempts)
    intent = f"{draft.request} (following: {shorten(draft.earlier, 200)})" if draft.earlier else draft.request
    answer = quote_remark(draft.said.replace("*", ""), 240)
    outcome = " ".join(filter(None, (f"{evidence[0][0].upper()}{evidence[0][1:]}.", answer)))
    return Case(
        draft.case, draft.project, draft.session, draft.at, intent, _parts(draft.noted), outcome,
        _insight(draft.noted) or answer or outcome, quality, evidence, draft.request, cues,
        tuple(sorted({it.action for it in attempts} - {""})), lessons=draft.lessons, left_out=draft.left_out,
        earlier=draft.earlier,
    )  # fmt: skip


def corrected(case: Case) -> Case:
    """The person's next words had the agent undo or redo it."""
    quality = round(max(case.quality - _OBJECTION - _REVERT, 0.1), 2)
    return replace(case, quality=quality, evidence=(*case.evidence, "the person corrected it afterwards"))


def _rated(draft: Draft, attempts: list[Attempt]) -> tuple[float, tuple[str, ...]]:
    last = next((it for it in reversed(attempts) if it.action), attempts[-1])
    if not draft.said:
        quality, reason = 0.5, "it stopped before the agent had answered"
    elif _GAVE_UP.search(draft.said[:120]):
        quality, reason = 0.3, "the agent said that it could not do it"
    elif not last.worked:
        quality, reason = 0.3, f"it ended with {ticked(last.action or last.text)} failing"
    elif draft.passed:
        quality, reason = 0.9, f"{ticked(draft.passed)} passed{' after the last edit' * draft.edited}"
    elif draft.failing and last.action == EDIT:
        quality, reason = 0.5, f"{ticked(draft.failing)} failed and was not run again"
    elif draft.edited:
        quality, reason = 0.7, "it was finished, but no check followed the last edit"
    else:
        quality, reason = 0.8, "it was finished, and its last step worked"
    evidence = [reason]
    if draft.evaded:
        quality = min(quality, _UNSURE)
        evidence.append("a call got around a guard")
    if draft.objections:
        quality -= _OBJECTION
        evidence.append("the person stopped or corrected it")
    if draft.reverts:
        quality -= _REVERT * min(draft.reverts, 2)
        evidence.append("an edit was undone")
    return round(max(quality, 0.1), 2), tuple(evidence)


def _parts(noted: tuple[Noted, ...]) -> tuple[Part, ...]:
    """The agent's remarks divide the work, but a failure stays with the tries that follow it."""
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
    main = next((it for it in attempts if it.action), None)
    if main is None:
        return "Look around"
    return f"Change {ticked(main.text)}" if main.action == EDIT else f"Use {ticked(main.action)}"


def _insight(noted: tuple[Noted, ...]) -> str:
    """What got the agent past its last failure."""
    for at in range(len(noted) - 2, -1, -1):
        bad = noted[at][1]
        if bad.worked or not bad.action:
            continue
        said, good = noted[at + 1]
        if remark := quote_remark(said):
            return remark
        if bad.avoidable and good.worked and good.action and good.text != bad.text:
            return f"{ticked(bad.text)} failed, and {ticked(good.text)} came next and worked."
    return ""
