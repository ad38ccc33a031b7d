"""Extracts a skill from a cluster. It is a function of the cases, so deleting one takes its share out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from experience_engine.core.calls import example_call
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import make_id
from experience_engine.core.quoting import quote_person
from experience_engine.memory.dedup import MemUpdateChecker, MergeResult, UpdateDecision
from experience_engine.skills.clusters import Cases
from experience_engine.skills.naming import name_of, names_a_task
from experience_engine.skills.particulars import is_particular
from experience_engine.skills.pitfalls import linked_lessons, pitfalls_of
from experience_engine.skills.records import (
    EDIT,
    FAILED_BELOW,
    GIT_QUERIES,
    GOOD_FROM,
    Attempt,
    Case,
    Skill,
    Standing,
    is_everyday,
)
from experience_engine.skills.requests import cues_of, stem
from experience_engine.skills.steps import step_of

CASES_NEEDED = 3
SESSIONS_NEEDED = 3
RETIRED_BELOW = 0.4
_LATEST = 20
"""Projects change, so the steps come from the latest cases."""
_MOST_STEPS = 8
_ROUTINE_SHARE = 0.15
_ROUTINE_FROM = 10
"""A step is routine once this many other cases, and that share of them all, have it."""


def extract(cluster: str, cases: Cases, lessons: LessonIndex, *, known: bool = False) -> Skill | None:
    """Returns the skill that the cluster's good cases share, if they share one that is worth keeping.

    A skill that is `known` already, but not worth keeping, comes back retired so that its id still opens.
    """
    members = cases.of_cluster(cluster)
    good = [case for case in members if case.quality >= GOOD_FROM]
    if len(good) < CASES_NEEDED:
        return None
    latest, project = _one_each(good)[-_LATEST:], good[0].project
    actions, cues = _shared_actions(latest), _shared_cues(latest)
    if not _is_procedure(actions, cues, latest, members, cases):
        return None
    steps = {action: _step(action, actions, latest) for action in actions}
    distinctive = [action for action in actions if is_distinctive(action, cues, members, cases)]
    typical = _most_typical_first(latest, cues, cases)
    requests = [case.request for case in typical]
    name, description = name_of(requests, cues, distinctive), _description(typical)
    worth_keeping = names_a_task(requests, cues, actions) and is_particular(steps, distinctive)
    if not (worth_keeping or known):
        return None
    sessions, confidence = len({case.occasion for case in good}), _confidence(members)
    linked = linked_lessons(actions, members, lessons)
    return Skill(
        id=cluster,
        project=project,
        name=name,
        description=description,
        steps=tuple(steps.values()),
        pitfalls=pitfalls_of(actions, members[-_LATEST:], linked),
        cases=tuple(case.id for case in members),
        standing=_standing(sessions, confidence, worth_keeping),
        confidence=confidence,
        sessions=sessions,
        created_at=good[CASES_NEEDED - 1].at,
        updated_at=members[-1].at,
        actions=tuple(actions),
        cues=cues,
        lessons=tuple((lesson.id, lesson.advice) for lesson in linked),
        drawn_as=make_id(name, description, *steps.values()),
    )


def _standing(sessions: int, confidence: float, worth_keeping: bool) -> Standing:
    if confidence < RETIRED_BELOW or not worth_keeping:
        return Standing.RETIRED
    return Standing.VALIDATED if sessions >= SESSIONS_NEEDED else Standing.CANDIDATE


def _description(typical: list[Case]) -> str:
    examples = list({case.cues: f'"{quote_person(case.request, 110)}"' for case in typical}.values())
    return f"Use when asked something like {' or '.join(examples[:3])}."


def twin_of(new: Skill, skills: Sequence[Skill]) -> str:
    """Returns the id of a skill that already says this, or nothing."""
    others = [skill for skill in skills if skill.project == new.project and skill.id != new.id]
    verdict = MemUpdateChecker(rule=_same_skill).decide(
        new, sorted(others, key=lambda skill: (skill.created_at, skill.id))
    )
    return verdict.delete_ids[0] if verdict.decision is UpdateDecision.MERGE else ""


def _is_procedure(
    actions: list[str], cues: tuple[str, ...], good: list[Case], members: list[Case], cases: Cases
) -> bool:
    if len(actions) == 1 and _is_spelled_out(actions[0], cues):
        return False
    distinctive = [action for action in actions if is_distinctive(action, cues, members, cases)]
    if len(members) >= cases.count(members[0].project) * _ROUTINE_SHARE:
        return bool(distinctive)
    # Among many cases, a few meet by chance, so more is asked of them.
    if not cues or (len(cues) == 1 and cases.count(members[0].project, "cue", cues[0]) > 3 * len(members)):
        return False
    return any(sum(bool(_worked(case, action)) for case in good) >= CASES_NEEDED for action in distinctive)


def _is_spelled_out(action: str, cues: Sequence[str]) -> bool:
    """Whether the requests give the command, so that they need no skill."""
    return not action.endswith("()") and all(stem(word) in cues for word in re.findall(r"\w+", action))


def _same_skill(new: Skill, old: Skill) -> MergeResult | None:
    def share(one: Sequence[str], other: Sequence[str]) -> float:
        return len({*one} & {*other}) / (len({*one, *other}) or 1)

    actions, cues = share(new.actions, old.actions), share(new.cues, old.cues)
    common_step = not all(map(is_everyday, {*new.actions} & {*old.actions}))
    same = (actions >= 0.6 and cues >= 0.4) or (common_step and cues >= 0.5)
    return MergeResult(UpdateDecision.MERGE, delete_ids=[old.id]) if same else None


def _one_each(good: list[Case]) -> list[Case]:
    """Keeps one case of each session, as soon as there are enough sessions."""
    by_session = {case.occasion: case for case in good}
    return (
        sorted(by_session.values(), key=lambda case: (case.at, case.id))
        if len(by_session) >= SESSIONS_NEEDED
        else good
    )


def _worked(case: Case, action: str) -> list[Attempt]:
    return [attempt for attempt in case.attempts if attempt.action == action and attempt.worked]


def _step(action: str, actions: list[str], good: list[Case]) -> str:
    having = [case for case in good if _worked(case, action)]
    step = step_of(action, [_worked(case, action) for case in having])
    edited = sum(EDIT in case.actions for case in having) > len(having) / 2
    follows_edits = edited and EDIT not in actions and _is_check(action)
    return f"If you edit anything, {step[0].lower()}{step[1:]}" if follows_edits else step


def _is_check(action: str) -> bool:
    return any(command.is_check for command in example_call(action).acts)


def _shared_actions(good: list[Case]) -> list[str]:
    """Returns the actions that worked in most cases, in the order in which they usually come."""
    orders = [
        list(dict.fromkeys(attempt.action for attempt in case.attempts if attempt.action and attempt.worked))
        for case in good
    ]
    counts = Counter(action for order in orders for action in order)
    usual = (
        action
        for action, count in counts.most_common()
        if count >= max(2, len(good) * (0.75 if action in GIT_QUERIES else 0.51))
    )
    shared = list(usual)[:_MOST_STEPS]
    orders = [[action for action in order if action in shared] for order in orders]

    def place(action: str) -> float:
        """Measures how often the other steps come before it."""
        pairs = [
            [
                order.index(other) < order.index(action)
                for order in orders
                if other in order and action in order
            ]
            for other in shared
        ]
        return sum(fmean(before) if before else 0.5 for before in pairs)

    return sorted(shared, key=lambda action: (place(action), action))


def _shared_cues(good: list[Case]) -> tuple[str, ...]:
    counts = Counter(cue for case in good for cue in case.cues)
    return tuple(sorted(cue for cue, count in counts.items() if count >= max(2, len(good) * 0.6)))


def is_distinctive(action: str, cues: Sequence[str], members: list[Case], cases: Cases) -> bool:
    """Whether the step belongs to this kind of task, as opposed to following every task in the project."""
    if is_everyday(action):
        return False
    project = members[0].project
    # Any edit may be followed by any check, however seldom that one is run.
    usual = (action, EDIT) if _is_check(action) else (action,)
    elsewhere = max(
        cases.count(project, "action", kind) - sum(kind in case.actions for case in members) for kind in usual
    )
    if elsewhere < _ROUTINE_FROM or elsewhere <= cases.count(project) * _ROUTINE_SHARE:
        return True
    return any(cue in cues for cue in cues_of(action)[-1:]) and not _is_spelled_out(action, cues)


def _confidence(members: list[Case]) -> float:
    """Counts each session once, by how its last case went."""
    settled = [case for case in members if not FAILED_BELOW <= case.quality < GOOD_FROM]
    confidence = 0.4
    for case in sorted(
        {case.occasion: case for case in settled}.values(), key=lambda case: (case.at, case.id)
    ):
        confidence = min(max(confidence + (0.1 if case.quality >= GOOD_FROM else -0.2), 0.2), 0.95)
    return round(confidence, 2)


def _most_typical_first(good: list[Case], cues: tuple[str, ...], cases: Cases) -> list[Case]:
    def typicality(case: Case) -> float:
        return sum(cases.overlap(case.project, "cue", case.cues, other.cues) for other in good)

    return sorted(
        good,
        key=lambda case: (
            len({*cues} - {*case.cues}),
            -round(typicality(case), 6),
            len(case.request),
            case.id,
        ),
    )
