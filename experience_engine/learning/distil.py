"""Turns a finding into a draft lesson: the triggers that might do, and what to tell an agent."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass

from experience_engine.core import code, programs
from experience_engine.core.events import CallKind
from experience_engine.core.failures import Cause, Failure
from experience_engine.core.lessons import Claim, Detector
from experience_engine.core.marks import contains
from experience_engine.core.quoting import ticked
from experience_engine.core.shapes import Shape
from experience_engine.core.shell import Command
from experience_engine.core.triggers import ErrorTrigger, PathTrigger, ToolTrigger, Trigger
from experience_engine.learning import code_triggers, command_triggers, wording
from experience_engine.learning.corrections import standing_rule
from experience_engine.learning.failed_calls import SELF_EXPLAINING, meant_path, path_at_fault
from experience_engine.learning.findings import Finding
from experience_engine.learning.notes import trigger_in

_COMPILER = re.compile(r"\.\w+[:(]\d+[:,]\d+|\[(?:build|setup) failed\]|\d+ issues:")
_SLIP = re.compile(
    r"(?i)undefined|undeclared|not used|unused|redeclared|cannot use|arguments in call|mismatch|"
    r"syntax error|cannot find|no field|unknown field|not properly formatted|\[(?:build|setup) failed\]"
)


@dataclass(frozen=True, slots=True)
class Draft:
    triggers: tuple[Trigger, ...]
    """The most general first."""
    advice: str
    claim: Claim = Claim.FAILURE
    portable_advice: str = ""
    fix: Trigger | None = None
    error: ErrorTrigger | None = None
    everywhere: bool = False
    stated: bool = False
    unproven: bool = False
    """It stays silent until the mistake has been seen again."""


def distil(finding: Finding) -> Draft | None:
    if finding.rewrite:
        return _about_code(finding)
    if finding.said:
        return _about_a_wish(finding)
    assert finding.bad and finding.bad.failure
    failure = finding.bad.failure
    if failure.cause in (Cause.MISSING_PATH, Cause.TOO_LARGE, Cause.FOLDER) and path_at_fault(finding.bad):
        return _about_a_path(finding, finding.bad, failure)
    if finding.culprit:
        return _about_a_command(finding, finding.bad, finding.culprit, failure)
    return _about_a_tool(finding, finding.bad, failure) if finding.bad.call.kind is CallKind.OTHER else None


def _about_a_command(finding: Finding, bad: Shape, culprit: Command, failure: Failure) -> Draft | None:
    remedy, output = finding.remedy, bad.call.output
    triggers = list(command_triggers.from_error(culprit, failure, output))
    if remedy and finding.good and not triggers and failure.cause is not Cause.SHELL:
        if (failure.cause is Cause.CHECK or culprit.is_check) and not _mends_a_check(culprit, remedy):
            return None
        folders = (bad.folder_of(culprit), finding.good.folder_of(remedy))
        triggers = list(command_triggers.from_change(culprit, remedy, output, folders))
    if not triggers:
        return None
    # What a project's own programs and scripts accept is that project's business, and changes daily.
    own = "/" in "".join(culprit.typed[:1]) or (
        culprit.subcommand[:1] == ("run",) and culprit.program in ("go", "cargo")
    )
    scripted = culprit.program in programs.SCRIPT_RUNNERS | programs.INTERPRETERS
    unknown_flag = failure.cause is Cause.USAGE and any(it[0] == "-" for it in triggers[0].having)
    return Draft(
        tuple(triggers),
        wording.failed_command(finding, triggers[0]),
        portable_advice=wording.portable_command(finding, triggers[0]),
        fix=command_triggers.following(culprit, remedy) if remedy else None,
        error=ErrorTrigger(failure.signature, "" if failure.cause is Cause.SHELL else culprit.program),
        everywhere=failure.cause is Cause.SHELL or (unknown_flag and not own and not scripted),
        unproven=not remedy and (own or (bad.is_probe and failure.cause is not Cause.NOT_INSTALLED)),
    )


def _mends_a_check(bad: Command, good: Command) -> bool:
    """A red check turns green for many reasons. Only running the same one in another way is a lesson."""
    changed = command_triggers.marks(bad) ^ command_triggers.marks(good)
    if bad.program != good.program:
        return bad.args == good.args[-len(bad.args) :] or bad.subcommand[-1:] == good.subcommand[-1:]
    kept = set(bad.operands) <= set(good.operands)
    return kept and bad.subcommand == good.subcommand and changed.isdisjoint(programs.SELECTORS)


def _about_a_path(finding: Finding, bad: Shape, failure: Failure) -> Draft | None:
    path = path_at_fault(bad)
    if path[0] in "/~$" or path == "." or "*" in path:
        return None
    error = ErrorTrigger(failure.signature)
    if failure.cause is Cause.TOO_LARGE:
        family = re.sub(r"\d{4,}", "*", path)
        advice = f"{ticked(family)} is too large to read whole. Search it, or read a range of its lines."
        return Draft((PathTrigger(family, "read whole"),), advice)
    if failure.cause is Cause.FOLDER:
        advice = f"{ticked(path)} is a folder, not a file. List it, and read the files in it."
        return Draft((PathTrigger(path, "read whole", unless=(f"{path}/*",)),), advice)
    meant = meant_path(path, finding.good) if finding.good else ""
    hint = re.search(r"Did you mean ([\w./-]+)\?", failure.line)
    meant = meant or (posixpath.join(posixpath.dirname(path), hint[1]) if hint and "/" not in hint[1] else "")
    return Draft(
        (PathTrigger(path, "read", missing=True),),
        f"{ticked(path)} does not exist. "
        + (f"Use {ticked(meant)}." if meant else "Look the path up first."),
        fix=PathTrigger(meant, "any") if meant else None,
        error=error if failure.named else None,
        unproven=bad.is_probe,
    )


def _about_a_tool(finding: Finding, bad: Shape, failure: Failure) -> Draft | None:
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
    return Draft((trigger,), wording.failed_tool(finding, trigger), error=ErrorTrigger(failure.signature))


def _about_a_wish(finding: Finding) -> Draft | None:
    bad, remedy, rule = finding.culprit, finding.remedy, standing_rule(finding.said)
    triggers: list[Trigger] = []
    if bad and remedy:
        triggers += command_triggers.from_change(bad, remedy, finding.said, (".", "."))
    elif spelled := trigger_in(rule):
        triggers.append(spelled)
    elif bad and not re.search(r"(?i)\balways\b|\bbefore\b|\bafter\b", rule):
        triggers.append(command_triggers.from_words(bad, finding.said))
    if not triggers and not rule:
        return None
    fix = command_triggers.following(bad, remedy) if bad and remedy else None
    return Draft(tuple(triggers), wording.wish(finding, rule), Claim.WISH, fix=fix, stated=bool(rule))


def _about_code(finding: Finding) -> Draft | None:
    rewrite = finding.rewrite
    assert rewrite
    failure = finding.failed.failure if finding.failed else None
    claim = Claim.WISH if finding.said else Claim.FAILURE
    if rewrite.undone and finding.said and (place := _place_in(finding.said, rewrite.path)):
        advice = f"Leave {ticked(place)} alone. {wording.why(finding)}"
        return Draft((PathTrigger(place),), advice, claim, stated=bool(standing_rule(finding.said)))
    if code.is_prose(rewrite.path):
        return None
    reason = " ".join((finding.said, finding.remark, failure.line if failure else ""))
    triggers = tuple(code_triggers.code_triggers(rewrite, reason))
    if not triggers:
        return None
    output = finding.failed.call.output if finding.failed else ""
    # Most red builds are slips that the compiler points at, and most red tests are about the test at hand.
    routine = bool(_COMPILER.search(output) and _SLIP.search(output)) or (
        finding.detector is not Detector.USER_CORRECTION and code.is_test(rewrite.path)
    )
    return Draft(
        triggers,
        wording.bad_edit(finding, triggers[0]),
        claim,
        portable_advice=wording.portable_edit(triggers[0], fix := code_triggers.following(rewrite, reason)),
        fix=fix,
        error=ErrorTrigger(failure.signature) if failure and len(failure.signature) > 30 else None,
        stated=bool(standing_rule(finding.said)),
        unproven=routine,
    )


def _place_in(said: str, path: str) -> str:
    """The widest folder of the path that the person named, or else the file."""
    parts = path.split("/")
    for end in range(1, len(parts)):
        folder = "/".join(parts[:end])
        ending = r"/?(?![\w/])" if end > 1 else r"/(?!\w)"  # a lone word counts only when spelled as a folder
        if re.search(rf"(?<![\w/]){re.escape(folder)}{ending}", said):
            return folder
    generated = re.search(r"(?i)generat|vendor|overwrit|lock ?file", said)
    return path if contains(said, parts[-1]) or generated else ""
