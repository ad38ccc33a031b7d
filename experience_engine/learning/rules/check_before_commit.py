"""A commit or a push is rejected by its hook, and goes through after the agent has run a check.

Catches `git commit` rejected by pre-commit, then `make lint`, then `git commit` working.
Ignores a commit that fails for want of anything to commit.
"""

from __future__ import annotations

import re
from dataclasses import replace

from experience_engine.core.episodes import Episode
from experience_engine.core.lessons import Claim, Example
from experience_engine.core.proposals import Proposal, Proposer, Scope
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import StepTrigger
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wording import quote_error

_HOOK = re.compile(r"(?i)\b(?:pre-commit|pre-push|husky|lefthook|lint-staged|hook)\b")
_HOOKED = ("git commit", "git push")


def propose(episode: Episode, past: Past) -> Proposal | None:
    failed, hooked = episode.focus.call, _got_through(episode)
    if not (failed and hooked and _HOOK.search(failed.call.output)):
        return None
    passed = [part.call for part in episode.after if part.call and part.call.went_well]
    check = next((command for call in reversed(passed) for command in call.acts if command.is_check), None)
    if check is None:
        return None
    proposal = Proposal(
        proposer=Proposer.RULE,
        claim=Claim.FAILURE,
        scope=Scope(project=episode.project),
        advice=f"Run {ticked(check.invocation)} before {ticked(hooked)}, or its hook may reject the work.",
        triggers=(StepTrigger(needs=check.invocation, before=hooked),),
        episodes=(episode,),
        doubt="the hook has rejected work in only one session",
    )
    return replace(proposal, example=Example(episode.at, episode.session, hooked, reason=quote_error(failed)))


def _got_through(episode: Episode) -> str:
    """The git command that failed, if the last call has just run it successfully."""
    failed, last = episode.focus.call, episode.parts[-1].call
    if not (failed and last and last.went_well):
        return ""
    names = {command.name for command in failed.acts} & {command.name for command in last.acts}
    return next((name for name in _HOOKED if name in names), "")
