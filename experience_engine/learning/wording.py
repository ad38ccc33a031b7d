"""The words of a lesson: what to do instead, and why."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import describe_condition
from experience_engine.core.failures import Cause
from experience_engine.core.guards import evades_guard
from experience_engine.core.quoting import quote_output, quote_person, ticked
from experience_engine.core.shell import Command
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, ToolTrigger, Trigger
from experience_engine.learning.blame import same_job
from experience_engine.learning.command_triggers import marks
from experience_engine.learning.findings import Finding

_BLOCKED = "is blocked here. Do not work around that: do without it, or ask the user."
_LOOK_FOR_A_RUNNER = (
    " Use the project's task runner or version manager if it has one for it, or another tool."
)
_SUGGESTION = re.compile(
    r"(?i)(?:did you mean(?: this)?|most similar command is)\W+([a-z][\w:-]{0,30})\W*$", re.M
)
_REHEARSAL = re.compile(r"--?(?:dry-?run|no-?op|no-act|what-?if|simulate)", re.IGNORECASE)
_AFTER_THE_NAME = 40
_LOOK_IN_HELP = " Leave it out, or see its help for what does that job."


def question(trigger: Trigger | None) -> str:
    text = trigger.describe() if trigger else "working on this"
    return f"{text[0].upper()}{text[1:]}?"


def why(finding: Finding) -> str:
    if finding.said:
        return f'The user said: "{quote_person(finding.said)}"'
    error = quote_error(finding.failed) if finding.failed else ""
    # An error that names the fault needs no gloss.
    failure = finding.failed.failure if finding.failed else None
    obscure = finding.rewrite or (failure and failure.cause in (Cause.OTHER, Cause.CHECK))
    remark = f'The agent found: "{finding.remark}"' if finding.remark and obscure else ""
    return " ".join(filter(None, (remark, error and f'Last time: "{error}"')))


def quote_error(parsed: ParsedCall, limit: int = 130) -> str:
    """An error that names its fault has said all that matters by the end of that clause."""
    line, named = parsed.complaint, parsed.failure.named if parsed.failure else ""
    if named and named in line:
        before, _, after = line.partition(named)
        line = before + named + re.split(r"[,;]| - ", after)[0][:_AFTER_THE_NAME]
    return quote_output(line, limit)


def failed_command(finding: Finding, trigger: CommandTrigger) -> str:
    worked = ""
    remedy, culprit = finding.remedy, finding.culprit
    # Another checker that passes has not done the first one's job.
    sidestep = (
        remedy and culprit and culprit.is_check and trigger.having and remedy.program != culprit.program
    )
    sidestep = sidestep or _lost_its_rehearsal(trigger)
    if finding.remedy and finding.good and not sidestep and not evades_guard(finding.good):
        worked = f"This worked: {ticked(_as_run(finding.remedy, finding.good, trigger), 110)}."
    return " ".join(filter(None, (_fault(finding, trigger, bool(worked)), worked, why(finding))))


def portable_command(finding: Finding, trigger: CommandTrigger) -> str:
    """Only programs and flags, which belong to no project."""
    if not all(mark.startswith(("-", "via:", "bare:")) for mark in trigger.having):
        return ""
    return _fault(finding, trigger, False)


def failed_tool(finding: Finding, trigger: ToolTrigger, fix: ToolTrigger | None) -> str:
    if trigger.without:
        fault = f"{ticked(trigger.tool)} needs {ticked(trigger.without[0])}."
    elif trigger.having and "=" in trigger.having[0]:
        name, _, value = trigger.having[0].partition("=")
        instead = f"Use {ticked(fix.having[0].partition('=')[2])}." if fix else "Do the job without it."
        fault = f"There is no {name} {ticked(value)} here. {instead}"
    elif trigger.having:
        fault = f"{ticked(trigger.tool)} does not accept {ticked(trigger.having[0])} here. Do without it."
    else:
        fault = f"{ticked(trigger.tool)} {_BLOCKED}"
    return f"{fault} {why(finding)}".strip()


def wish(finding: Finding, rule: str) -> str:
    if finding.culprit and finding.remedy:
        good, bad = ticked(finding.remedy.text), ticked(finding.culprit.text, 50)
        return f"Run it like {good}, not {bad}. {why(finding)}"
    return why(finding) if finding.culprit else quote_person(rule, 240)


def bad_edit(finding: Finding, trigger: CodeTrigger) -> str:
    rewrite = finding.rewrite
    assert rewrite
    phrase = " … ".join(trigger.all_of).replace("@ … ", "@")
    if rewrite.undone or not rewrite.inserted:
        return f"Do not add {ticked(phrase)} here: it had to be taken out again. {why(finding)}"
    bad = next(iter(trigger.lines_in("\n".join(rewrite.bad), rewrite.path)), "").strip()
    telling = [it for it in rewrite.inserted if any(word in it for word in trigger.absent)]
    if len(rewrite.inserted) <= 3 and not telling:
        good = " ".join(line.strip() for line in rewrite.inserted)
    else:
        good = max(telling or rewrite.inserted, key=lambda it: SequenceMatcher(None, bad, it).ratio()).strip()
    if trigger.absent:
        return (
            f"{ticked(phrase)} needs {ticked(trigger.absent[0])}, as in {ticked(good, 110)}. {why(finding)}"
        )
    place = " at the top level" if trigger.unindented else ""
    return f"Avoid {ticked(phrase)}{place}; write it like {ticked(good, 120)}. {why(finding)}"


def portable_edit(trigger: CodeTrigger, fix: CodeTrigger | None) -> str:
    phrase = ticked(" … ".join(trigger.all_of))
    if trigger.absent:
        return f"{phrase} needs {ticked(trigger.absent[0])}."
    return f"Use {ticked(fix.all_of[0])}, not {phrase}." if fix else ""


def _fault(finding: Finding, trigger: CommandTrigger, has_example: bool) -> str:
    bad, good = finding.culprit, finding.remedy
    assert bad and finding.bad and finding.bad.failure
    name = ticked(" ".join((trigger.program, *trigger.subcommand)))
    having = " and ".join(map(describe_condition, trigger.having))
    other = good if good and not same_job(bad, good) else None
    added = sorted(marks(good) - marks(bad)) if good else []
    instead = (
        f" Use {ticked(_counterpart(trigger, bad, other)) if other else describe_condition(added[0])}."
        if other or added
        else ""
    )
    match finding.bad.failure.cause:
        case Cause.SHELL if trigger.having[0].endswith("="):
            return f"This shell reserves the variable {ticked(trigger.having[0][:-1])}. Use another name."
        case Cause.SHELL:
            return f"This shell expands {having} and fails. Put it in quotes."
        case Cause.BLOCKED:
            return f"{name}{f' with {having}' if having else ''} {_BLOCKED}"
        case Cause.IGNORED:
            return f"Git ignores {having} here, so it cannot be added. Leave it out."
        case Cause.NOT_INSTALLED if not trigger.subcommand:
            return f"{name} is not on the PATH here.{instead or _LOOK_FOR_A_RUNNER}"
        case _ if _lost_its_rehearsal(trigger):
            return f"{name} fails with {having} here. Without it, it runs for real: see its help first."
        case Cause.USAGE if having:
            # Another program is no way to run this one, and of several changes none is the replacement.
            instead = instead if not other and len(added) == 1 and added[0][0] == "-" else ""
            return f"{name} does not accept {having}.{instead or ('' if has_example else _LOOK_IN_HELP)}"
        case Cause.USAGE if not trigger.without:
            hint = _SUGGESTION.search(finding.bad.call.output)
            otherwise = f" It suggests {ticked(hint[1])}." if hint else " List what there is first."
            return f"There is no {name} here.{instead or ('' if has_example else otherwise)}"
    if trigger.without and not trigger.without[0].endswith("/*"):
        needed = describe_condition(trigger.without[0])
        return f"{name}{f' with {having}' if having else ''} needs {needed} here."
    if having and trigger.having[0].startswith("bare:"):
        instead = " Put it in quotes."
    elif good and not instead and all(it in marks(bad) - marks(good) for it in trigger.having or [""]):
        instead = f" Run it without {having}."
    return f"{name}{f' with {having}' if having else ''} fails here.{instead}"


def _lost_its_rehearsal(trigger: CommandTrigger) -> bool:
    """Whether the flag at fault is the one that kept the command from doing anything."""
    return not trigger.without and any(map(_REHEARSAL.fullmatch, trigger.having))


def _counterpart(trigger: CommandTrigger, bad: Command, good: Command) -> str:
    """The good command's name, without the verbs that the trigger does not care about."""
    beyond = bad.subcommand[len(trigger.subcommand) :]
    return good.name.removesuffix(" ".join(("", *beyond))) if beyond else good.name


def _as_run(command: Command, parsed: ParsedCall, trigger: CommandTrigger) -> str:
    text = command.text.replace(f"{parsed.root}/", "") if parsed.root else command.text
    moved = any(mark.startswith("in:") for mark in trigger.having)
    return f"cd {parsed.folder_of(command)} && {text}" if moved else text
