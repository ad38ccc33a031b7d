"""Chooses what to offer at a prompt. A hook is waiting, so it goes by words alone, and errs to silence."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import filterfalse
from statistics import fmean

from experience_engine.core.calls import example_call
from experience_engine.core.events import MARKER
from experience_engine.core.quoting import quote_person, ticked
from experience_engine.core.records import SHORT_ID
from experience_engine.core.words import shorten
from experience_engine.skills.clusters import Cases
from experience_engine.skills.extraction import is_distinctive
from experience_engine.skills.records import (
    APART,
    EDIT,
    GIT_QUERIES,
    GOOD_FROM,
    Case,
    Skill,
    Standing,
    is_everyday,
)
from experience_engine.skills.requests import LONGEST_REQUEST, cues_of, request_of, wants_it_done
from experience_engine.skills.steps import FOR_EXAMPLE, is_reusable

LONGEST_OFFER = 640
_SKILL_FROM = 0.5
_SHARE_OF_PROMPT = 0.25
_CASE_FROM = 0.8
_CASE_CUES = range(3, 21)
_CASE_QUALITY = 0.8
_BORNE_OUT_FROM = 0.35
_CASE_STEPS = 5


def offer(
    prompt: str, project: str, cases: Cases, skills: Iterable[Skill], is_going_on: Callable[[str], bool]
) -> tuple[str, str] | None:
    """Returns the id and the text of the skill, or else the case, that the prompt is plainly about."""
    request = request_of(prompt)
    if not wants_it_done(request):
        return None
    cues = cues_of(request)
    own = [skill for skill in skills if skill.project == project]
    fits = [
        (_fit(cues, skill, cases), skill.id, skill) for skill in own if skill.standing is Standing.VALIDATED
    ]
    if fits and (best := max(fits))[0] >= _SKILL_FROM:
        return best[1], _of_skill(best[2])
    if len(cues) not in _CASE_CUES or len(request) == LONGEST_REQUEST:
        return None  # two pastes can be alike in all but the line that matters
    covered = {APART, *(skill.id for skill in own if skill.standing is not Standing.CANDIDATE)}
    alike = (case for case in cases.asked_like(project, cues) if case.cluster not in covered)
    return _case_offer(cues, alike, cases, is_going_on)


def _case_offer(
    cues: tuple[str, ...], alike: Iterable[Case], cases: Cases, is_going_on: Callable[[str], bool]
) -> tuple[str, str] | None:
    for case in alike:
        if case.quality < _CASE_QUALITY or cases.overlap(case.project, "cue", cues, case.cues) < _CASE_FROM:
            continue
        # A session that is still going on is most likely the one that is asking.
        if not is_going_on(case.session) and (steps := _worth_repeating(case, cues, cases)):
            done = ", ".join(ticked(step, 130) for step in steps)
            text = f'"{quote_person(case.request, 100)}" was done before with {done}.'
            return case.id, _line("Similar task", text, case.id)
    return None


def _fit(cues: tuple[str, ...], skill: Skill, cases: Cases) -> float:
    """Scores a skill for a prompt, which must have what its requests share and be about little else."""
    shared = set(cues) & set(skill.cues)
    if len(shared) < max(len(skill.cues) * 0.6, len(cues) * _SHARE_OF_PROMPT, 1):
        return 0.0
    # The backtest: of the tasks that were asked for in these words, enough must have gone this way.
    alike, steps = cases.asked_with(skill.project, shared), set(filterfalse(is_everyday, skill.actions))
    went_so = sum(case.cluster == skill.id or steps <= set(case.actions) for case in alike)
    if went_so < len(alike) * _BORNE_OUT_FROM:
        return 0.0
    members = (case for case in map(cases.get, skill.cases[-30:]) if case and case.quality >= GOOD_FROM)
    overlaps = sorted(cases.overlap(skill.project, "cue", cues, member.cues) for member in members)
    return fmean(overlaps[-2:] or [0.0])


def _of_skill(skill: Skill) -> str:
    def worded(steps: Iterable[str]) -> str:
        numbered = " ".join(f"{number}. {step}." for number, step in enumerate(steps, 1))
        return f'"{quote_person(skill.name)}" has worked here in {skill.sessions} sessions. {numbered}'

    text = worded(skill.steps)
    if len(text) > LONGEST_OFFER:
        text = worded(step.partition(FOR_EXAMPLE)[0] for step in skill.steps)
    if skill.pitfalls and len(text) + len(skill.pitfalls[0]) < LONGEST_OFFER - 12:
        text += f" Watch out: {skill.pitfalls[0]}"
    return _line("Skill", text, skill.id)


def _worth_repeating(case: Case, cues: tuple[str, ...], cases: Cases) -> list[str]:
    """Returns its calls that would work again, if one of them is both uncommon and about the request."""
    calls = {
        attempt.action: attempt.text
        for attempt in case.attempts
        if attempt.action
        and attempt.worked
        and attempt.action not in GIT_QUERIES | {EDIT}
        and is_reusable(attempt.text)
    }
    about = (
        action
        for action in calls
        if set(cues) & set(cues_of(action)) and (action.endswith("()") or example_call(action).acts)
    )
    apt = [action for action in about if is_distinctive(action, cues, [case], cases)]
    kept = list(dict.fromkeys((*apt, *calls)))[:_CASE_STEPS] if apt else []
    return [text for action, text in calls.items() if action in kept]


def _line(label: str, text: str, id: str) -> str:
    """Makes one line, because only lines that carry the marker are kept from being learned again."""
    return f"💡 {MARKER} - {label}]: {shorten(text, LONGEST_OFFER)} (id {id[:SHORT_ID]})"
