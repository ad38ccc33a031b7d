"""The brain words cases and skills, and sums up long tasks. It sees the calls, and none of their output."""

from __future__ import annotations

from dataclasses import dataclass, replace

from experience_engine.brainwork import prompts
from experience_engine.brainwork.desk import Apply, Chore, Desk, Query
from experience_engine.brainwork.prompts import excerpt
from experience_engine.brainwork.vetting import Rejected, ticked_tokens, tokens_of, vetted
from experience_engine.core.lessons import make_id
from experience_engine.memory.summary import SummaryConfig, check_trigger
from experience_engine.skills.records import GOOD_FROM, Attempt, Case, Part, Skill, Standing

_LONG = SummaryConfig()
_MOST_SHOWN = 30


@dataclass(frozen=True, slots=True)
class _Line:
    content: str
    memory_type: str = "call"


def _lines(case: Case) -> list[_Line]:
    return [_Line(f"{excerpt(it.text, 120)} ({'worked' if it.worked else 'failed'})") for it in case.attempts]


def _is_long(case: Case) -> bool:
    return check_trigger(_lines(case), _LONG).triggered


def _case_stamp(desk: Desk, case: Case) -> str:
    telling = case.quality >= GOOD_FROM and (any(it.avoidable for it in case.attempts) or _is_long(case))
    return make_id(case.insight, case.outcome, repr(case.at)) if telling else ""


def _consult_on_case(desk: Desk, case: Case, ask: Query) -> Apply[Case]:
    calls = [it.content for it in _lines(replace(case, parts=_essentials(case)))]
    half = _MOST_SHOWN // 2
    data = {
        "task": excerpt(case.intent),
        "calls": calls if len(calls) <= _MOST_SHOWN else [*calls[:half], "…", *calls[-half:]],
        "draft": excerpt(case.insight),
    }
    trusted = [case.intent, case.insight, *calls]
    if _is_long(case):
        summary = vetted(prompts.answer(ask, prompts.SUMMARY, data, summary=str)["summary"], 400, trusted)
        parts = _essentials(case)
        dropped = sum(it.times for it in case.attempts) - sum(
            it.times for one in parts for it in one.attempts
        )
        better = replace(
            case, parts=parts, left_out=case.left_out + dropped, outcome=f"{case.outcome} In short: {summary}"
        )
    else:
        insight = vetted(prompts.answer(ask, prompts.INSIGHT, data, insight=str)["insight"], 240, trusted)
        if not ticked_tokens(case.insight) <= tokens_of(insight):
            raise Rejected("it leaves out some of what the draft has in backticks")
        better = replace(case, insight=insight)

    def apply(current: Case, now: float) -> bool:
        # Its quality and its cluster may have changed meanwhile.
        worded = replace(current, insight=better.insight, outcome=better.outcome)
        desk.cases.put(replace(worded, parts=better.parts, left_out=better.left_out))
        return better != case

    return apply


def _essentials(case: Case) -> tuple[Part, ...]:
    """Without the looking around. Skills are drawn from the steps and the failures, so those stay."""
    recent = case.attempts[-_LONG.keep_recent :]

    def matters(attempt: Attempt) -> bool:
        return bool(attempt.action) or not attempt.worked or attempt in recent

    parts = (replace(it, attempts=tuple(filter(matters, it.attempts))) for it in case.parts)
    return tuple(it for it in parts if it.attempts)


def _skill_stamp(desk: Desk, skill: Skill) -> str:
    return (
        make_id(skill.name, skill.description, *skill.steps) if skill.standing is Standing.VALIDATED else ""
    )


def _consult_on_skill(desk: Desk, skill: Skill, ask: Query) -> Apply[Skill]:
    data = {
        "name": excerpt(skill.name),
        "description": excerpt(skill.description, 400),
        "steps": [excerpt(it, 200) for it in skill.steps],
    }
    reply = prompts.answer(ask, prompts.SKILL, data, name=str, description=str)
    trusted = [skill.name, skill.description, *skill.steps]
    name, description = vetted(reply["name"], 60, trusted), vetted(reply["description"], 240, trusted)

    def apply(current: Skill, now: float) -> bool:
        desk.skills.put(worded := replace(current, name=name, description=description))
        return worded != current

    return apply


CASE: Chore[Case] = Chore(lambda desk: desk.cases, _case_stamp, _consult_on_case, cosmetic=True)
SKILL: Chore[Skill] = Chore(lambda desk: desk.skills, _skill_stamp, _consult_on_skill, cosmetic=True)
