"""Draws a skill from a cluster. It is a function of the cases, so deleting one takes its share out again."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from experience_engine.core.calls import example_call
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Lesson, Status, make_id
from experience_engine.core.quoting import quote_person, ticked
from experience_engine.core.triggers import CommandTrigger
from experience_engine.memory.dedup import MemUpdateChecker, MergeResult, UpdateDecision
from experience_engine.skills.likeness import Cases
from experience_engine.skills.records import EDIT, FAILED_BELOW, GOOD_FROM, Attempt, Case, Skill, Standing
from experience_engine.skills.requests import cues_of, stem, title_of
from experience_engine.skills.steps import step_of

CASES_NEEDED = 3
SESSIONS_NEEDED = 3
RETIRED_BELOW = 0.4
_LATEST = 20
"""Projects change, so the steps come from the latest cases."""
_MOST_STEPS = 8
_MOST_PITFALLS = 4
_ROUTINE_SHARE = 0.15
_ROUTINE_FROM = 10
"""A step is routine once this many other cases, and that share of them all, have it."""
_CUT_SHORT = re.compile(r" This worked: `[^`]*…`\.")
_LONGEST_CALL = 110
GLANCES = frozenset(
    {"git branch", "git diff", "git log", "git remote", "git rev-parse", "git show", "git status"}
)
_EVERYDAY = GLANCES | {EDIT, "git add", "git checkout", "git commit", "git push"}


def extract(cluster: str, cases: Cases, lessons: LessonIndex) -> Skill | None:
    members = cases.of_cluster(cluster)
    good = [it for it in members if it.quality >= GOOD_FROM]
    if len(good) < CASES_NEEDED:
        return None
    latest, project = _one_each(good)[-_LATEST:], good[0].project
    actions, cues = _shared_actions(latest), _shared_cues(latest)
    if not _is_procedure(actions, cues, latest, members, cases):
        return None
    steps = [_step(it, actions, latest) for it in actions]
    sessions = len({it.occasion for it in good})
    confidence = _confidence(members)
    standing = Standing.VALIDATED if sessions >= SESSIONS_NEEDED else Standing.CANDIDATE
    typical = sorted(_most_typical_first(latest, cases), key=lambda it: len({*cues} - {*it.cues}))
    examples = list({it.cues: f'"{quote_person(it.request, 110)}"' for it in typical}.values())
    linked = _linked(actions, members, lessons)
    advice = (_CUT_SHORT.sub("", it.advice_in(project)) for it in linked)
    pitfalls = [*advice, *_failures(actions, members[-_LATEST:], linked)]
    name = title_of([it.request for it in typical], cues)
    description = f"Use when asked something like {' or '.join(examples[:3])}."
    return Skill(
        cluster, project, name, description, tuple(steps), tuple(pitfalls[:_MOST_PITFALLS]),
        tuple(it.id for it in members), Standing.RETIRED if confidence < RETIRED_BELOW else standing,
        confidence, sessions, good[CASES_NEEDED - 1].at, members[-1].at, tuple(actions), cues,
        tuple((it.id, it.advice) for it in linked), make_id(name, description, *steps),
    )  # fmt: skip


def twin_of(new: Skill, skills: Sequence[Skill]) -> str:
    """The id of a skill that already says this, or nothing."""
    others = [it for it in skills if it.project == new.project and it.id != new.id]
    verdict = MemUpdateChecker(rule=_same_skill).decide(
        new, sorted(others, key=lambda it: (it.created_at, it.id))
    )
    return verdict.delete_ids[0] if verdict.decision is UpdateDecision.MERGE else ""


def is_everyday(action: str) -> bool:
    """Any agent knows these, so they are nothing to learn by themselves."""
    return action in _EVERYDAY


def _is_procedure(
    actions: list[str], cues: tuple[str, ...], good: list[Case], members: list[Case], cases: Cases
) -> bool:
    if len(actions) == 1 and _is_spelled_out(actions[0], cues):
        return False
    telling = [it for it in actions if is_telling(it, cues, members, cases)]
    if len(members) >= cases.count(members[0].project) * _ROUTINE_SHARE:
        return bool(telling)
    # Among many cases, a few meet by chance, so more is asked of them.
    if not cues or (len(cues) == 1 and cases.count(members[0].project, "cue", cues[0]) > 3 * len(members)):
        return False
    return any(sum(bool(_worked(case, it)) for case in good) >= CASES_NEEDED for it in telling)


def _is_spelled_out(action: str, cues: Sequence[str]) -> bool:
    """A request that gives the command needs no skill."""
    return not action.endswith("()") and all(stem(it) in cues for it in re.findall(r"\w+", action))


def _same_skill(new: Skill, old: Skill) -> MergeResult | None:
    def share(one: Sequence[str], other: Sequence[str]) -> float:
        return len({*one} & {*other}) / (len({*one, *other}) or 1)

    actions, cues = share(new.actions, old.actions), share(new.cues, old.cues)
    common_step = not all(map(is_everyday, {*new.actions} & {*old.actions}))
    same = (actions >= 0.6 and cues >= 0.4) or (common_step and cues >= 0.5)
    return MergeResult(UpdateDecision.MERGE, delete_ids=[old.id]) if same else None


def _one_each(good: list[Case]) -> list[Case]:
    """A session that repeats itself gets one say, as soon as there are enough sessions."""
    by_session = {it.occasion: it for it in good}
    return (
        sorted(by_session.values(), key=lambda it: (it.at, it.id))
        if len(by_session) >= SESSIONS_NEEDED
        else good
    )


def _worked(case: Case, action: str) -> list[Attempt]:
    return [it for it in case.attempts if it.action == action and it.worked]


def _step(action: str, actions: list[str], good: list[Case]) -> str:
    having = [it for it in good if _worked(it, action)]
    step = step_of(action, [_worked(it, action) for it in having])
    edited = sum(EDIT in it.actions for it in having) > len(having) / 2
    follows_edits = edited and EDIT not in actions and _is_check(action)
    return f"If you edit anything, {step[0].lower()}{step[1:]}" if follows_edits else step


def _is_check(action: str) -> bool:
    return any(it.is_check for it in example_call(action).acts)


def _shared_actions(good: list[Case]) -> list[str]:
    """Those that worked in most cases, in the order in which they usually come."""
    orders = [
        list(dict.fromkeys(it.action for it in case.attempts if it.action and it.worked)) for case in good
    ]
    counts = Counter(action for order in orders for action in order)
    usual = (
        it
        for it, count in counts.most_common()
        if count >= max(2, len(good) * (0.75 if it in GLANCES else 0.51))
    )
    shared = list(usual)[:_MOST_STEPS]
    orders = [[it for it in order if it in shared] for order in orders]

    def place(action: str) -> float:
        """How often the other steps come before it."""
        pairs = [[o.index(it) < o.index(action) for o in orders if it in o and action in o] for it in shared]
        return sum(fmean(before) if before else 0.5 for before in pairs)

    return sorted(shared, key=lambda it: (place(it), it))


def _shared_cues(good: list[Case]) -> tuple[str, ...]:
    counts = Counter(cue for case in good for cue in case.cues)
    return tuple(sorted(cue for cue, count in counts.items() if count >= max(2, len(good) * 0.6)))


def is_telling(action: str, cues: Sequence[str], members: list[Case], cases: Cases) -> bool:
    """A step that belongs to this kind of task, as opposed to following every task in the project."""
    if is_everyday(action):
        return False
    project = members[0].project
    # Any edit may be followed by any check, however seldom that one is run.
    usual = (action, EDIT) if _is_check(action) else (action,)
    elsewhere = max(
        cases.count(project, "action", it) - sum(it in case.actions for case in members) for it in usual
    )
    if elsewhere < _ROUTINE_FROM or elsewhere <= cases.count(project) * _ROUTINE_SHARE:
        return True
    return any(it in cues for it in cues_of(action)[-1:]) and not _is_spelled_out(action, cues)


def _confidence(members: list[Case]) -> float:
    """Each session counts once, by how its last case went."""
    settled = [it for it in members if not FAILED_BELOW <= it.quality < GOOD_FROM]
    confidence = 0.4
    for case in sorted({it.occasion: it for it in settled}.values(), key=lambda it: (it.at, it.id)):
        confidence = min(max(confidence + (0.1 if case.quality >= GOOD_FROM else -0.2), 0.2), 0.95)
    return round(confidence, 2)


def _most_typical_first(good: list[Case], cases: Cases) -> list[Case]:
    def typicality(case: Case) -> float:
        return sum(cases.overlap(case.project, "cue", case.cues, it.cues) for it in good)

    return sorted(good, key=lambda it: (-round(typicality(it), 6), len(it.request), it.id))


def _linked(actions: list[str], members: list[Case], lessons: LessonIndex) -> list[Lesson]:
    """Active lessons about one of the steps: taught by these cases, or proven elsewhere."""
    project, taught = members[0].project, {id for case in members for id in case.lessons}
    found = []
    for lesson in lessons.under({f"command:{it.split()[0]}" for it in actions}, project):
        trigger = lesson.trigger
        if (
            lesson.status is Status.ACTIVE
            and isinstance(trigger, CommandTrigger)
            and lesson.advice_in(project)
        ):
            about = " ".join((trigger.program, *trigger.subcommand)) in actions
            if about and (lesson.id in taught or lesson.stated or lesson.confidence > 0.5):
                found.append(lesson)
    for lesson in filter(None, map(lessons.get, taught)):
        fix = lesson.fix if lesson.status is Status.ACTIVE and lesson not in found else None
        if fix and any(fix.fires_on(example_call(it)) for it in actions):
            found.append(lesson)
    if len(members) > 2 * CASES_NEEDED:  # among many, what went wrong once was an accident
        found = [it for it in found if it.stated or it.confidence > 0.5]
    return sorted(found, key=lambda it: (it.id not in taught, -it.confidence, it.id))[: _MOST_PITFALLS - 1]


def _failures(actions: list[str], members: list[Case], linked: list[Lesson]) -> Iterator[str]:
    """How a call failed, and what followed. In a large cluster, once is an accident."""
    covered = {example.bad for lesson in linked for example in lesson.examples}
    seen: dict[str, list[str]] = {}
    for case in members:
        steps, here = [it for it in case.attempts if it.action], {}
        for bad, after in zip(steps, [*steps[1:], None], strict=True):
            belongs = bad.action in actions or (after and after.action in actions and after.action != EDIT)
            if bad.avoidable and bad.result and belongs and bad.action != EDIT and bad.text not in covered:
                mended = after and after.worked and after.text != bad.text and after.action != EDIT
                whole = after and mended and len(after.text) <= _LONGEST_CALL
                then = f" What worked next: {_briefly(after)}." if after and whole else ""
                here[bad.action] = f'{_briefly(bad)} failed with "{bad.result}".{then}'
        for action, words in here.items():
            seen.setdefault(action, []).append(words)
    for times in sorted(seen.values(), key=len, reverse=True):
        if len(times) >= len(members) / 4:
            yield times[-1]


def _briefly(attempt: Attempt) -> str:
    """Half a command is of no use to anybody."""
    return ticked(attempt.text if len(attempt.text) <= _LONGEST_CALL else attempt.action, _LONGEST_CALL)
