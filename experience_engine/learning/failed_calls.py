"""Reads a failure's episode for the rules: what failed, which command is to blame, and what then worked."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass, replace
from itertools import pairwise

from experience_engine.core import programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import contains
from experience_engine.core.episodes import Episode, Part
from experience_engine.core.failures import Cause, Failure
from experience_engine.core.lessons import Claim, Detector, Example
from experience_engine.core.machines import machine_of
from experience_engine.core.proposals import Proposal, Proposer, Scope
from experience_engine.core.quoting import ticked
from experience_engine.core.shell import Command, is_flag, takes_value
from experience_engine.core.triggers import ErrorTrigger, Trigger
from experience_engine.learning.blame import another_try, culprit_of
from experience_engine.learning.differences import Difference, difference
from experience_engine.learning.wording import last_time, quote_error

LOOP = 3
"""This many tries that fail make a retry loop."""
_LONGEST_SHOWN = 130
_SELF_EXPLAINING = (Cause.USAGE, Cause.SHELL)


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedCall:
    episode: Episode
    call: ParsedCall
    failure: Failure
    culprit: Command | None
    """The command of a shell line that is to blame."""
    good: Part | None = None
    """The call that has just done the same job, changed."""
    change: Difference | None = None
    """How the command in `good` differs from the culprit."""
    tries: int = 1

    @property
    def is_fresh(self) -> bool:
        """Whether nothing has followed it yet."""
        return not self.episode.after

    @property
    def rerun(self) -> Difference | None:
        """`change`, if it ran the same job again and is not a run of the project's own program."""
        is_rerun = self.change and self.change.same_job and not self.change.bad.runs_own_code
        return self.change if is_rerun else None

    @property
    def reason(self) -> str:
        """What the error and the person said about it."""
        return "\n".join((self.call.call.output, *(part.person_words for part in self.episode.after)))

    @property
    def machine(self) -> str:
        return machine_of(self.call.root)

    @property
    def scope(self) -> Scope:
        is_system_tool = bool(self.culprit and self.culprit.program in programs.SYSTEM_TOOLS and self.change)
        return Scope(project=self.episode.project, machine=self.machine if is_system_tool else "")

    @property
    def worked(self) -> str:
        """The fix as it was run: the whole line if it is short, and otherwise its one command."""
        if not (self.good and self.good.call and self.change):
            return ""
        change, line = self.change, self.good.call.call.command.strip()
        if change.bad_folder == change.good_folder and not change.good.activated:
            return change.good.text
        if change.good_folder[:1] == "~" or (len(line) <= _LONGEST_SHOWN and self.call.root not in line):
            return line
        return f"cd {change.good_folder} && {change.good.text}"

    @property
    def blamed_arguments(self) -> list[str]:
        """The culprit's flags and folders that the error names, itself or by its value."""
        args = self.culprit.args if self.culprit else ()
        found = (_blamed_argument(previous, arg, self.reason) for previous, arg in pairwise(("", *args)))
        return list(dict.fromkeys(filter(None, found)))

    def names(self, option: str) -> bool:
        """Whether the error or the person names a flag or a variable, with or without its dashes."""
        name = option.strip("-=").lower()
        is_spelled = len(name) > 3 and contains(self.reason.lower(), name)
        return is_spelled or contains(self.reason, option.rstrip("="))

    def proposal(self, fault: str, *triggers: Trigger, portable: str = "", doubt: str = "") -> Proposal:
        """Builds a rule's proposal.

        `fault` says what is wrong, and the fix and the error are added to it. `triggers` are alternatives,
        the likeliest first, of which the verifier keeps one. `portable` is the advice for other projects,
        with no path or value of this one. A `doubt` says why it is a guess, and sends it to review.
        """
        worked = f"This worked: {ticked(self.worked, _LONGEST_SHOWN)}." if self.worked else ""
        program = self.culprit.program if self.culprit and self.failure.cause is not Cause.SHELL else ""
        bad = self.culprit.text if self.culprit else self.call.excerpt
        good = self.good.call.excerpt if self.good and self.good.call else ""
        return Proposal(
            proposer=Proposer.RULE,
            claim=Claim.FAILURE,
            scope=self.scope,
            advice=" ".join(filter(None, (fault, worked, last_time(self.call)))),
            portable_advice=portable,
            triggers=triggers,
            rivals=True,
            fix=self.change.fix if self.change else None,
            error=ErrorTrigger(self.failure.signature, program),
            episodes=(self.episode,),
            bad=self.episode.focus,
            good=self.good,
            example=Example(
                at=self.episode.at,
                session=self.episode.session,
                bad=bad,
                good=self.worked or good,
                reason=quote_error(self.call, 300),
            ),
            detector=Detector.RETRY_LOOP if self.tries >= LOOP else Detector.ERROR_FIX,
            doubt=doubt,
        )


def read_failed_call(episode: Episode) -> FailedCall | None:
    """Returns None unless the episode has just begun, or its last call got past the failure."""
    call = episode.focus.call
    if call is None or call.failure is None:
        return None
    if episode.after and not _went_well(episode.after[-1]):
        return None
    failed = FailedCall(episode=episode, call=call, failure=call.failure, culprit=culprit_of(call))
    if failed.is_fresh:
        return failed
    if failed.culprit and failed.failure.cause is not Cause.MISSING_PATH:
        return _with_changed_command(failed, failed.culprit)
    # Whether a read or another tool's call is the fix is for the rule about that kind of call to say.
    return _with_changed_command(failed, failed.culprit) or replace(failed, good=episode.after[-1])


def _blamed_argument(previous: str, arg: str, reason: str) -> str:
    word = arg.partition("=")[0] if is_flag(arg) else arg.removeprefix("./").removesuffix("/...")
    if (len(word) <= 2 and not is_flag(word)) or " " in word or not contains(reason, word):
        return ""
    if is_flag(word):
        return word
    if takes_value(previous):
        return previous
    if "/" not in word or posixpath.splitext(word)[1]:
        return ""
    return posixpath.dirname(word) if word.count("/") > 1 else word  # its neighbours are likely to be alike


def _went_well(part: Part) -> bool:
    return bool(part.call and part.call.went_well and not part.call.changes)


def _with_changed_command(failed: FailedCall, culprit: Command | None) -> FailedCall | None:
    *between, last = [part.call for part in failed.episode.after if part.call]
    remedy = culprit and another_try(culprit, last)
    if not culprit or not remedy or _only_asks(remedy):
        return None
    tries = [(call, command) for call in between if (command := another_try(culprit, call))]
    if any(call.went_well and not _only_asks(command) for call, command in tries):
        return None
    change = difference(culprit, failed.call, remedy, last)
    explains_itself = failed.failure.cause in _SELF_EXPLAINING
    if change.is_empty or (not explains_itself and _has_other_cure(failed.call, between, last, remedy)):
        return None
    return replace(failed, good=failed.episode.after[-1], change=change, tries=1 + len(tries))


def _only_asks(command: Command) -> bool:
    return "--help" in command.args or "--version" in command.args or command.args in (("-h",), ("version",))


def _has_other_cure(bad: ParsedCall, between: list[ParsedCall], good: ParsedCall, remedy: Command) -> bool:
    """Whatever else changed in the meantime is as likely to have been the cure."""
    known = {command.text for command in bad.commands}
    before_remedy = good.acts[: next((at for at, act in enumerate(good.acts) if act is remedy), 0)]
    acts = [*(act for call in between if call.went_well for act in call.acts), *before_remedy]
    return any(call.changes for call in between) or any(
        act.may_fix and act.text not in known and not (remedy.activated and act in before_remedy)
        for act in acts
    )
