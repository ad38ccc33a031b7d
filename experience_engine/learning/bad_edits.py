"""Detectors of edits that had to be mended or taken back: `test_fix` and `revert`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Message, Outcome
from experience_engine.core.failures import Cause
from experience_engine.core.guards import evades_guard
from experience_engine.core.lessons import Detector
from experience_engine.core.triggers import fits
from experience_engine.learning.findings import Finding, Trail, calls_back, is_person, last_spoke, remark_in
from experience_engine.learning.rewrites import Rewrite, rewrite_of, undoing

REACH = 24
_MOST_FIXES = 2
_ON_PURPOSE = re.compile(r"(?i)temporar|debug|on purpose|as expected|verify|confirm|sanity|reproduc|to prove")


def test_fix(trail: Trail) -> Finding | None:
    """An edit, a check that fails, one more edit to the same lines, and the same check passing."""
    passed, end = trail[-1], len(trail) - 1
    if not isinstance(passed, ParsedCall) or not passed.acts or not passed.went_well:
        return None
    fixes: list[tuple[int, ParsedCall]] = []
    for at, step in calls_back(trail, end, end - REACH):
        if step.changes and step.call.outcome is Outcome.WORKED:
            fixes.append((at, step))
        elif _same_check(step, passed):
            break
    else:
        return None
    if not _broke(step) or not fixes or len(fixes) > _MOST_FIXES or last_spoke(trail, end) > at:
        return None
    if any(evades_guard(fix) for _, fix in fixes):
        return None
    for fixed_at, fix in fixes:
        for made_at, bad, rewrite in rewritten_by(fix, trail, at):
            if rewrite.undone or _passed_since(trail, made_at, at, passed):
                return None
            remark = remark_in(trail[at:fixed_at])
            return Finding(Detector.TEST_FIX, bad, fix, rewrite=rewrite, failed=step, remark=remark)
    return None


def revert(trail: Trail) -> Finding | None:
    """An edit that was taken back, by another edit or by git, after something went wrong."""
    last, end = trail[-1], len(trail) - 1
    if not isinstance(last, ParsedCall) or not last.went_well:
        return None
    if not any(_broke(it) if isinstance(it, ParsedCall) else is_person(it) for it in trail[-REACH - 1 :]):
        return None  # nothing has gone wrong, so the comparing of edits can be spared
    for made_at, bad, rewrite in rewritten_by(last, trail, end) if last.changes else _discarded(last, trail):
        since = trail[made_at:end]
        failed = next((it for it in reversed(since) if isinstance(it, ParsedCall) and _broke(it)), None)
        said = [it.text for it in since if isinstance(it, Message) and is_person(it)]
        words = " ".join(it.text for it in trail[max(made_at - 1, 0) : end] if isinstance(it, Message))
        # A person's word followed by an edit is a correction, which has its own detector.
        if not rewrite.undone or _ON_PURPOSE.search(words) or len(said) > (0 if last.changes else 1):
            return None
        if not failed and not said:
            return None
        remark = remark_in(since[since.index(failed) :]) if failed else ""
        return Finding(
            Detector.REVERT, bad, last, rewrite=rewrite, failed=failed, said="".join(said), remark=remark
        )
    return None


def rewritten_by(
    fix: ParsedCall, trail: Trail, before: int, stop: int = 0
) -> Iterator[tuple[int, ParsedCall, Rewrite]]:
    """Earlier edits whose lines `fix` changes, latest first."""
    for at, bad in calls_back(trail, before, max(stop, before - REACH)):
        if bad.call.outcome is not Outcome.FAILED and not set(bad.edits).isdisjoint(fix.edits):
            pairs = ((first, second) for first in bad.changes[:8] for second in fix.changes[:8])
            if rewrite := next(filter(None, (rewrite_of(*pair) for pair in pairs)), None):
                yield at, bad, rewrite


def _discarded(parsed: ParsedCall, trail: Trail) -> Iterator[tuple[int, ParsedCall, Rewrite]]:
    """The edit that a git command throws away, if there is only one that it can be."""
    for command in parsed.acts:
        if command.program != "git" or command.subcommand not in (
            ("checkout",),
            ("restore",),
            ("revert",),
            ("reset",),
        ):
            continue
        whole = command.subcommand == ("revert",) or "--hard" in command.args
        if "--staged" in command.args or not (whole or command.subcommand != ("reset",)):
            continue
        paths = [parsed.relative(operand) for operand in command.operands[1:]]
        edits = [
            (at, it)
            for at, it in calls_back(trail, len(trail) - 1, len(trail) - REACH)
            if it.changes and (whole or any(path == "." or fits(it.changes[0].path, path) for path in paths))
        ]
        if len(edits) == 1 and (rewrite := undoing(edits[0][1].changes[0])):
            yield *edits[0], rewrite


def _broke(parsed: ParsedCall) -> bool:
    return bool(parsed.acts and parsed.failure and parsed.failure.cause not in (Cause.TRANSIENT, Cause.USAGE))


def _same_check(one: ParsedCall, other: ParsedCall) -> bool:
    return not {it.name for it in one.acts}.isdisjoint(it.name for it in other.acts)


def _passed_since(trail: Trail, start: int, end: int, check: ParsedCall) -> bool:
    """An edit that had already passed this check did not break it."""
    return any(it.went_well and _same_check(it, check) for _, it in calls_back(trail, end, start))
