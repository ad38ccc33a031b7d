"""Turns a finding into a draft lesson: the triggers that might do, and what to tell an agent."""

from __future__ import annotations

import re
from dataclasses import replace

from experience_engine.core import programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import contains
from experience_engine.core.events import CallKind
from experience_engine.core.failures import Cause, Failure
from experience_engine.core.lessons import Claim
from experience_engine.core.shell import Command, is_flag
from experience_engine.core.triggers import CommandTrigger, ErrorTrigger, ToolTrigger, Trigger
from experience_engine.learning import command_triggers, wording
from experience_engine.learning.arguments import is_widened
from experience_engine.learning.code_lessons import about_code
from experience_engine.learning.corrections import standing_rule
from experience_engine.learning.drafts import Draft
from experience_engine.learning.failed_calls import SELF_EXPLAINING, path_at_fault
from experience_engine.learning.findings import Finding
from experience_engine.learning.notes import trigger_in
from experience_engine.learning.path_lessons import about_a_path

_PASSING = re.compile(r"^/(?:tmp|var)/|\$|\.\w+(?:/[^/]+){3}|\d{3}(?:-[a-z]+){2}|\b[0-9a-f]{7,}\b")
"""Operands that will not be used again: scratch files, variables, links, ticket branches, hashes."""


def distil(finding: Finding) -> Draft | None:
    if finding.rewrite:
        return about_code(finding)
    if finding.said:
        return _about_a_wish(finding)
    assert finding.bad and finding.bad.failure
    failure = finding.bad.failure
    if failure.cause in (Cause.MISSING_PATH, Cause.TOO_LARGE, Cause.FOLDER) and path_at_fault(finding.bad):
        return about_a_path(finding.bad, finding.good, failure)
    if finding.culprit:
        return _about_a_command(finding, finding.bad, finding.culprit, failure)
    return _about_a_tool(finding, finding.bad, failure) if finding.bad.call.kind is CallKind.OTHER else None


def _about_a_command(finding: Finding, bad: ParsedCall, culprit: Command, failure: Failure) -> Draft | None:
    remedy, output = finding.remedy, bad.call.output
    triggers = list(command_triggers.from_error(culprit, failure, output))
    good = finding.good
    if remedy and good and failure.cause is not Cause.SHELL and all(it.fires_on(good) for it in triggers):
        is_red = failure.cause is Cause.CHECK or (culprit.is_check and not triggers)
        if is_red and not _mends_a_check(culprit, remedy, failure.cause):
            return None
        # What the error named was kept, so it is only wrong together with what was changed.
        named = triggers[0].having if triggers else ()
        folders = (bad.folder_of(culprit), good.folder_of(remedy))
        changed = command_triggers.from_change(culprit, remedy, f"{output} {finding.remark}", folders)
        triggers = [replace(it, having=tuple(dict.fromkeys((*it.having, *named)))) for it in changed]
    if not triggers:
        return None
    # What a project's own program accepts changes daily, and is often tried with bad input on purpose.
    builds = culprit.subcommand[:1] == ("run",) and culprit.program in programs.BUILDERS
    own = builds or "/" in "".join(culprit.typed[:1])
    if failure.cause is Cause.USAGE and (builds or (own and not remedy)):
        return None
    sandboxed = failure.cause is Cause.BLOCKED and "hook" not in failure.line.lower()
    # A sandbox that stops something in a test has not forbidden running tests.
    if (sandboxed and culprit.is_check) or (own and failure.cause is Cause.MISSING_PATH):
        return None
    scripted = culprit.program in programs.SCRIPT_RUNNERS | programs.INTERPRETERS
    unknown_flag = failure.cause is Cause.USAGE and all(map(is_flag, triggers[0].having or ("",)))
    return Draft(
        tuple(triggers),
        wording.failed_command(finding, triggers[0]),
        portable_advice=wording.portable_command(finding, triggers[0]),
        fix=command_triggers.following(culprit, remedy) if remedy else None,
        error=ErrorTrigger(failure.signature, "" if failure.cause is Cause.SHELL else culprit.program),
        one_host=sandboxed,
        everywhere=failure.cause is Cause.SHELL or (unknown_flag and not own and not scripted),
        unproven=_may_be_chance(finding, bad, triggers[0], failure) or (own and not remedy),
    )


def _may_be_chance(finding: Finding, bad: ParsedCall, trigger: CommandTrigger, failure: Failure) -> bool:
    scripted = trigger.program in programs.INTERPRETERS and "".join(trigger.having).startswith("text:")
    if scripted or any(map(_PASSING.search, trigger.having)):
        return True
    if not finding.remedy or not finding.culprit:
        return _says_too_little(trigger, failure) or (
            bad.is_probe and failure.cause is not Cause.NOT_INSTALLED
        )
    # Something was dropped and the call worked, but the error had no word to say about it.
    dropped = [it.rstrip("=") for it in trigger.having if is_flag(it) or it.endswith("=")]
    added = command_triggers.marks(finding.remedy) - command_triggers.marks(finding.culprit)
    told = (failure.line if added else bad.call.output).lower()
    unblamed = dropped and not any(it.lstrip("-").lower() in told for it in dropped)
    doubtful = added or len(dropped) > 1 or told.count("\n") > 5 or failure.cause is Cause.CHECK
    return bool(unblamed and not trigger.without and doubtful)


def _says_too_little(trigger: CommandTrigger, failure: Failure) -> bool:
    """A block that names nothing in the call may have been about that moment alone."""
    named = trigger.having or re.search(
        rf"(?i)hook|(?<![./\w]){re.escape(trigger.program)}[ :]", failure.line
    )
    return failure.cause is Cause.BLOCKED and not named


def _mends_a_check(bad: Command, good: Command, cause: Cause) -> bool:
    """A red check turns green for many reasons. Only running the same one in another way is a lesson."""
    changed = command_triggers.marks(bad) ^ command_triggers.marks(good)
    if bad.program != good.program:
        return bad.args == good.args[-len(bad.args) :] or bad.subcommand[-1:] == good.subcommand[-1:]
    gone = [it for it in bad.operands if it not in good.operands]
    new = [it for it in good.operands if it not in bad.operands]
    # A build that was pointed at the wrong folder has checked nothing.
    deeper = cause is Cause.OTHER and len(gone) == len(new) == 1 and new[0].startswith(f"{gone[0]}/")
    kept = is_widened(gone, new) or deeper
    swapped = cause is Cause.OTHER and len(bad.flags) == len(good.flags)
    one_flag = (
        len(changed) <= 2
        and sum(map(is_flag, changed)) <= 1 + swapped
        and changed.isdisjoint(programs.SELECTORS)
    )
    return kept and bad.subcommand == good.subcommand and one_flag


def _about_a_tool(finding: Finding, bad: ParsedCall, failure: Failure) -> Draft | None:
    given, tool = bad.call.arguments, bad.call.tool
    named = [f"{key}={value}" for key, value in given.items() if value == failure.named]
    named += [key for key in given if key == failure.named]
    mended = finding.good.call.arguments if finding.good else given
    dropped, added = sorted(set(given) - set(mended)), sorted(set(mended) - set(given))
    if failure.cause in SELF_EXPLAINING and named:
        trigger = ToolTrigger(tool, (named[0],))
    elif len(dropped) + len(added) == 1 and contains(bad.call.output, (*dropped, *added)[0]):
        trigger = ToolTrigger(tool, tuple(dropped), tuple(added))
    elif failure.cause is Cause.BLOCKED:
        trigger = ToolTrigger(tool)
    else:
        return None
    key = named[0].partition("=")[0] if named else ""
    fix = (
        ToolTrigger(tool, (f"{key}={mended[key]}",))
        if mended.get(key, "") != given.get(key, "") and key in mended
        else None
    )
    advice = wording.failed_tool(finding, trigger, fix)
    return Draft((trigger,), advice, fix=fix, error=ErrorTrigger(failure.signature))


def _about_a_wish(finding: Finding) -> Draft | None:
    bad, remedy, rule = finding.culprit, finding.remedy, standing_rule(finding.said)
    triggers: list[Trigger] = []
    if bad and remedy:
        triggers += command_triggers.from_change(bad, remedy, finding.said, (".", "."))
    elif spelled := trigger_in(rule):
        triggers.append(spelled)
    elif bad and not re.search(r"(?i)\balways\b|\bbefore\b|\bafter\b", rule or finding.said):
        triggers.append(command_triggers.from_words(bad, finding.said))
    if not triggers and not rule:
        return None
    fix = command_triggers.following(bad, remedy) if bad and remedy else None
    advice = wording.wish(finding, rule)
    return Draft(tuple(triggers), advice, Claim.WISH, fix=fix, stated=bool(rule), outright=True)
