"""Detectors of calls that failed: `error_fix` and `retry_loop`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher

from experience_engine.core import code
from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import contains
from experience_engine.core.events import CallKind
from experience_engine.core.failures import Cause
from experience_engine.core.guards import evades_guard
from experience_engine.core.lessons import Detector
from experience_engine.core.quoting import gives_orders
from experience_engine.core.shell import Command
from experience_engine.learning.blame import another_go, culprit_of, same_job
from experience_engine.learning.command_triggers import marks
from experience_engine.learning.findings import Finding, Trail, calls_back, last_spoke, remark_in

REACH = 16
"""How many steps after a failure its fix may come."""
LOOP = 3

SELF_EXPLAINING = frozenset(Cause) - {Cause.TRANSIENT, Cause.CHECK, Cause.OTHER, Cause.SILENT}
"""These name what was wrong with the call, so they teach something even with no fix."""
_ADDRESS = re.compile(r"\w+://[^/\s'\"]+|\b[\w-]+(?:\.[\w-]+)*\.(?:com|net|org|io|dev|example)\b")
_RUNS_A_FILE = re.compile(r"=.*\.(?:sh|bash|py|js|so)$")
_NEEDS = re.compile(
    r"(?i)\b(?:you (?:must|need to|have to)|please|must) (?:specify|pass|provide|use|give|run the)\b"
)


def error_fix(trail: Trail) -> Finding | None:
    """A failure that explains itself, or one that a changed call has now got past."""
    last = trail[-1]
    if not isinstance(last, ParsedCall):
        return None
    if last.failure:
        if last.failure.cause in SELF_EXPLAINING:
            return Finding(Detector.ERROR_FIX, last, culprit=culprit_of(last), failed=last)
        return None
    found = _mended(trail)
    return found if found and _tries(trail, found) < LOOP else None


def retry_loop(trail: Trail) -> Finding | None:
    """The same failure several times over, and then the call that ended it."""
    failures = [step.failure for step in trail[-2 * REACH :] if isinstance(step, ParsedCall) and step.failure]
    found = _mended(trail) if len(failures) - len(set(failures)) >= LOOP - 1 else None
    return replace(found, detector=Detector.RETRY_LOOP) if found and _tries(trail, found) >= LOOP else None


def _mended(trail: Trail) -> Finding | None:
    good, end = trail[-1], len(trail) - 1
    if not isinstance(good, ParsedCall) or good.changes or not good.went_well:
        return None
    recent = list(calls_back(trail, end, end - REACH))
    if not any(parsed.failure for _, parsed in recent):
        return None
    spoke = last_spoke(trail, end)
    between: list[ParsedCall] = []
    for at, bad in recent:
        if at < spoke:
            break
        earlier = (it for place, it in recent if spoke < place < at)
        if bad.failure and (found := _nearest(bad, earlier, good, between)):
            if (
                evades_guard(good, bad)
                or evades_guard(good, found.bad)
                or _was_dictated(found, trail[at:end])
            ):
                return None
            return replace(found, remark=remark_in(trail[at:end]))
        between.append(bad)
    return None


def _nearest(
    bad: ParsedCall, earlier: Iterable[ParsedCall], good: ParsedCall, between: list[ParsedCall]
) -> Finding | None:
    """Of several tries, the one nearest to the fix shows best what mended it."""
    tries = [bad, *(it for it in earlier if it.failure and it.acts and _names(it) == _names(bad))]
    return min(filter(None, (_pair(it, good, between) for it in tries)), key=_distance, default=None)


def _pair(bad: ParsedCall, good: ParsedCall, between: list[ParsedCall]) -> Finding | None:
    assert bad.failure
    cause = bad.failure.cause
    if cause in (Cause.SILENT, Cause.BLOCKED, Cause.IGNORED):
        return None
    if cause is Cause.TRANSIENT and not _was_misdirected(bad, good):
        return None
    found = Finding(Detector.ERROR_FIX, bad, good, failed=bad)
    if cause is Cause.MISSING_PATH and (missing := path_at_fault(bad)):
        first = not any(meant_path(missing, it) for it in between if it.went_well)
        return found if first and meant_path(missing, good) else None
    if bad.call.kind is not CallKind.SHELL:
        again = [it for it in (good, *between) if it.call.tool == bad.call.tool and it.reads == bad.reads]
        return found if again == [good] and good.call.arguments != bad.call.arguments else None
    culprit = culprit_of(bad)
    remedy = culprit and another_go(culprit, good)
    if not culprit or not remedy or any(_settles(culprit, it) for it in between):
        return None
    # Whatever changed in the meantime is as likely to have been the cure.
    meanwhile = any(it.changes or (it.went_well and any(act.may_mend for act in it.acts)) for it in between)
    earlier = {it.text for it in bad.commands}
    prepared = any(it.text not in earlier for it in good.acts[: _index(good.acts, remedy)])
    asked_for = any(contains(bad.failure.line, it.rstrip("=")) for it in marks(remedy) - marks(culprit))
    if cause not in (Cause.USAGE, Cause.SHELL) and (meanwhile or prepared) and not asked_for:
        return None
    same = (culprit.text, bad.folder_of(culprit)) == (remedy.text, good.folder_of(remedy))
    asks = "--help" in remedy.args or "--version" in remedy.args or remedy.args in (("-h",), ("version",))
    return None if same or asks else replace(found, culprit=culprit, remedy=remedy)


def _was_misdirected(bad: ParsedCall, good: ParsedCall) -> bool:
    """A refused connection passes by itself, unless it was to the wrong place."""
    assert bad.failure
    places = (arg for it in bad.acts for arg in it.operands if contains(bad.failure.line, f":{arg}"))
    return any(it not in good.call.command for it in places)


def _names(parsed: ParsedCall) -> set[str]:
    return {command.name for command in parsed.acts}


def _distance(found: Finding) -> int:
    return len(set(found.culprit.args) ^ set(found.remedy.args)) if found.culprit and found.remedy else 0


def _index(commands: tuple[Command, ...], wanted: Command) -> int:
    return next((at for at, command in enumerate(commands) if command is wanted), 0)


def _settles(culprit: Command, parsed: ParsedCall) -> bool:
    """Only the attempt that came next after a failure can be its fix."""
    attempt = another_go(culprit, parsed)
    return bool(attempt and "--help" not in attempt.args and "version" not in attempt.args)


def path_at_fault(parsed: ParsedCall) -> str:
    """The path that a failure is about, relative to the project."""
    if not parsed.commands:
        return parsed.reads[0] if len(parsed.reads) == 1 else ""
    named = posixpath.normpath(parsed.failure.named) if parsed.failure and parsed.failure.named else ""
    meant = (path for command in parsed.commands for path in command.paths)
    return next((parsed.relative(it) for it in meant if named and posixpath.normpath(it).endswith(named)), "")


def meant_path(missing: str, parsed: ParsedCall) -> str:
    """A path of `parsed` with the same name elsewhere, or nearly the same name in the same folder."""
    folder, name = posixpath.split(missing)
    for path in parsed.reads:
        other_folder, other = posixpath.split(path)
        # A file that is named after its folder was a guess at whichever file there matters most.
        main = posixpath.splitext(name) == (posixpath.basename(folder), posixpath.splitext(other)[1])
        alike = (main and not code.is_test(other)) or SequenceMatcher(None, name, other).ratio() >= 0.85
        near = folder == other_folder and alike
        if path != missing and (near or (name == other and path[0] not in "/~")):
            return path
    return ""


def _tries(trail: Trail, found: Finding) -> int:
    failure = found.bad and found.bad.failure
    return sum(isinstance(step, ParsedCall) and step.failure == failure for step in trail[-2 * REACH :])


def _was_dictated(found: Finding, steps: Trail) -> bool:
    """Whether the change came from a tool's output that gave orders, an address or a script to run."""
    assert found.bad and found.good
    before = found.bad.excerpt + found.bad.call.command
    after = found.remedy.text if found.remedy else found.good.excerpt
    new = [word.strip("'\"") for word in after.split() if word not in before]
    new += [host for word in new for host in _ADDRESS.findall(word.rpartition("//")[2])]
    for output in (step.call.output for step in steps if isinstance(step, ParsedCall)):
        taken = [word for word in new if word.partition("=")[0] in output]
        if any(_ADDRESS.search(word) or (word in output and _RUNS_A_FILE.search(word)) for word in taken):
            return True
        lines = [line for line in output.splitlines() if any(word and word in line for word in taken)]
        if output is found.bad.call.output and found.culprit and found.remedy:
            # A program may say what the very same command is missing.
            adds = same_job(found.culprit, found.remedy) or found.remedy.name.startswith(found.culprit.name)
            lines = [_NEEDS.sub("", it) for it in lines] if adds else lines
        if any(map(gives_orders, lines)):
            return True
    return False
