"""Counts how often a rule's triggers, steps included, would have fired in a project's recorded calls."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import CallKind, Outcome
from experience_engine.core.history import History, Trace
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, StepTrigger, Trigger
from experience_engine.core.words import shorten
from experience_engine.owed.debts import Debts, debt_before, runs_command
from experience_engine.owed.spelling import clue_to, commands_in
from experience_engine.owed.work import Work

MOST_SAMPLES = 5
_PAUSE = 1800.0
"""Calls recorded with no session are taken for one turn until this many seconds pass without any."""
_EDITS = (CallKind.EDIT, CallKind.WRITE)
_MAY_EDIT = re.compile(r"(?<![\d&])>(?!&| ?/dev/)|<<|\b(?:cp|mv|rm|tee|touch|perl|sed -\w*i)")


@dataclass(frozen=True, slots=True)
class Sample:
    at: float
    text: str
    """The call in one line, or for a step, what was left undone."""
    went_well: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class Preview:
    fired: int
    occasions: int
    """How often it could have fired."""
    occasions_are: str
    """What those are, in the plural: "uses of `git`", "turns that edited files"."""
    sessions: int
    """In how many sessions it would have fired."""
    calls: int
    """How many recorded calls it was tried on."""
    samples: tuple[Sample, ...]
    """The latest firings that differ from each other."""

    @property
    def share(self) -> float:
        return self.fired / self.occasions if self.occasions else 0.0

    def describe(self) -> str:
        if not self.calls:
            return "There is no history here to try it on yet."
        if not self.occasions:
            return f"It would not have fired: your last {self.calls:,} calls have no {self.occasions_are}."
        where = f", in {self.sessions:,} session{'s' * (self.sessions != 1)}" if self.sessions else ""
        return f"It would have fired on {self.fired:,} of {self.occasions:,} {self.occasions_are}{where}."


@dataclass(frozen=True, slots=True)
class _Occasion:
    trace: Trace
    firing: str
    """What to show of it; empty if the trigger did not fire."""


def preview(triggers: Sequence[Trigger], history: History, project: str, since: float = 0.0) -> Preview:
    """Tries triggers on a project's calls from `since` on. With no project, it tries every project's."""
    projects = [project] if project else sorted({page.project for page in history})
    calls, firings = 0, dict[Trace, str]()
    for name in projects:
        traces = sorted((trace for trace in history.traces(name) if trace.at >= since), key=attrgetter("at"))
        calls += len(traces)
        for occasion in _try_all(triggers, traces):
            firings[occasion.trace] = firings.get(occasion.trace) or occasion.firing
    fired = sorted((trace for trace, firing in firings.items() if firing), key=attrgetter("at"), reverse=True)
    nouns = set(map(_occasions_of, triggers))
    return Preview(
        fired=len(fired),
        occasions=len(firings),
        occasions_are=nouns.pop() if len(nouns) == 1 else "calls and turns that it concerns",
        sessions=len({trace.session for trace in fired if trace.session}),
        calls=calls,
        samples=_samples(Sample(trace.at, firings[trace], trace.went_well) for trace in fired),
    )


def files_edited(history: History, project: str) -> list[str]:
    """Lists the files that a project's recorded calls edited. With no project it lists none."""
    return sorted({trace.where for trace in history.traces(project) if trace.kind in _EDITS})


def _samples(firings: Iterable[Sample]) -> tuple[Sample, ...]:
    distinct: dict[str, Sample] = {}
    for sample in firings:
        distinct.setdefault(sample.text, sample)
        if len(distinct) == MOST_SAMPLES:
            break
    return tuple(distinct.values())


def _occasions_of(trigger: Trigger) -> str:
    if isinstance(trigger, CommandTrigger):
        return f"uses of `{trigger.program}`" if trigger.program else "commands"
    if isinstance(trigger, StepTrigger):
        return f"uses of `{trigger.before}`" if trigger.before else "turns that edited files"
    if isinstance(trigger, CodeTrigger):
        return "edits"
    return "calls on files" if isinstance(trigger, PathTrigger) else f"calls of `{trigger.tool}`"


def _try_all(triggers: Sequence[Trigger], traces: Sequence[Trace]) -> Iterator[_Occasion]:
    for trigger in triggers:
        yield from _try_step(trigger, traces) if isinstance(trigger, StepTrigger) else _try(trigger, traces)


def _try(trigger: Trigger, traces: Sequence[Trace]) -> Iterator[_Occasion]:
    known: dict[tuple[object, ...], str | None] = {}
    for trace in traces:
        if _may_concern(trigger, trace):
            same = (trace.kind, trace.text, trace.where, trace.tool, trace.arguments, trace.asked)
            if same not in known:
                known[same] = _firing(trigger, trace.parsed())
            if (firing := known[same]) is not None:
                yield _Occasion(trace, firing)


def _may_concern(trigger: Trigger, trace: Trace) -> bool:
    """Spares most calls the cost of being parsed."""
    if isinstance(trigger, CommandTrigger):
        return trace.kind is CallKind.SHELL and trigger.program in trace.text
    if isinstance(trigger, CodeTrigger):
        return trace.kind in _EDITS
    if isinstance(trigger, PathTrigger):
        name = max(re.split(r"[*?/]", trigger.path), key=len)
        return name in trace.text if trace.kind is CallKind.SHELL else bool(trace.where)
    return isinstance(trigger, StepTrigger) or trace.tool == trigger.tool


def _firing(trigger: Trigger, parsed: ParsedCall) -> str | None:
    """Quotes the call if the trigger fires. None if the call only mentions the trigger's program."""
    if isinstance(trigger, CommandTrigger):
        if not any(trigger.program in ("", command.program) for command in parsed.commands):
            return None
        if trigger.fires_on(parsed) and parsed.excerpt.endswith("…"):
            return shorten(next(trigger.matches(parsed)).text, 200)
    if not trigger.fires_on(parsed):
        return ""
    if isinstance(trigger, CodeTrigger):
        return shorten(f"{parsed.changes[0].path}: {next(trigger.matches(parsed))}", 200)
    return parsed.excerpt


def _try_step(step: StepTrigger, traces: Sequence[Trace]) -> Iterator[_Occasion]:
    clues = [clue_to(words) for line in (step.needs, step.before) for words in commands_in(line)]
    sessions: dict[str, Work] = {}
    for turn in _turns(traces):
        name = turn[0].session
        work = (sessions.get(name) if name else None) or Work(name, "")
        work = replace(work, turn_at=turn[0].at - 1)
        for trace in turn:
            if (parsed := _as_run(trace, clues)) is None:
                continue
            if step.before and runs_command(parsed, step.before):
                yield _Occasion(trace, parsed.excerpt if debt_before(step, parsed, work, trace.at) else "")
            work = work.with_call(parsed, trace.at, by_hook=True)
        sessions[name] = work
        if work.changed_this_turn and not step.before:
            debt = Debts(work).of(step)
            owed = f"A turn ended after editing {debt.file}" if debt and debt.since > work.turn_at else ""
            yield _Occasion(replace(turn[-1], went_well=True), owed)


def _turns(traces: Sequence[Trace]) -> Iterable[list[Trace]]:
    turns: dict[tuple[str, float], list[Trace]] = {}
    began = last = -_PAUSE
    for trace in traces:
        if not trace.session:
            began, last = trace.at if trace.at - last >= _PAUSE else began, trace.at
        turns.setdefault((trace.session, trace.turn if trace.session else began), []).append(trace)
    return turns.values()


def _as_run(trace: Trace, clues: Sequence[str]) -> ParsedCall | None:
    """Returns the call with its outcome, if it may edit a file or run one of the step's commands."""
    if trace.kind in _EDITS:
        outcome = Outcome.FAILED if trace.error else Outcome.WORKED
    elif trace.kind is CallKind.SHELL and (
        any(clue in trace.text for clue in clues) or _MAY_EDIT.search(trace.text)
    ):
        outcome = Outcome.WORKED if trace.went_well else Outcome.FAILED
    else:
        return None
    return ParsedCall(replace(trace.parsed().call, outcome=outcome), "")
