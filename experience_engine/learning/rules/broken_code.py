"""An edit breaks a check, and the check passes once a few of its lines are rewritten or taken back.

It is always a guess, which speaks only once the same code has gone wrong in a second session.
Catches `requests.get(url)` hanging a test until it is given `timeout`.
Ignores slips that a compiler or a linter points at, and changes to the tests themselves.
"""

from __future__ import annotations

import re

from experience_engine.core import code
from experience_engine.core.calls import ParsedCall
from experience_engine.core.episodes import Episode
from experience_engine.core.events import Message
from experience_engine.core.failures import Cause
from experience_engine.core.lessons import Claim, Detector, Example
from experience_engine.core.proposals import Proposal, Proposer, Scope
from experience_engine.core.quoting import quote_remark
from experience_engine.learning.code_changes import code_change, is_own_name
from experience_engine.learning.parts import edits_of
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wording import last_time, quote_error

_POINTS_AT_LINE = re.compile(
    r"^\W*(?:\[\S+\] )?\S+\.\w+[:(]\d+[:,]\d+\)?:? |\[(?:build|setup) failed\]", re.M
)


def propose(episode: Episode, past: Past) -> Proposal | None:
    failed, rewrite = episode.focus.call, episode.rewrite
    if not (failed and rewrite and _is_settled(episode, failed)) or _is_routine(failed, rewrite.path):
        return None
    remarks = [part.event.text for part in episode.after if isinstance(part.event, Message)]
    remark = quote_remark(" ".join(remarks))
    change = code_change(rewrite, f"{remark} {failed.call.output}")
    if change is None or is_own_name(change.trigger, past.history, episode.project):
        return None
    bad, good = edits_of(rewrite, episode.at)
    found = f'The agent found: "{remark}"' if remark else ""
    fixed = "" if rewrite.undone else "\n".join(rewrite.good)
    reason = remark or quote_error(failed, 300)
    return Proposal(
        proposer=Proposer.RULE,
        claim=Claim.FAILURE,
        scope=Scope(project=episode.project),
        advice=" ".join(filter(None, (change.advice, found, last_time(failed)))),
        portable_advice=change.advice,
        triggers=(change.trigger,),
        fix=change.fix,
        subject=change.subject,
        episodes=(episode,),
        bad=bad,
        good=None if rewrite.undone else good,
        example=Example(episode.at, episode.session, "\n".join(rewrite.bad), fixed, reason, rewrite.path),
        detector=Detector.REVERT if rewrite.undone else Detector.TEST_FIX,
        doubt="it is a guess about code that has gone wrong only once",
    )


def _is_routine(failed: ParsedCall, path: str) -> bool:
    """Whether it is a slip that the error points at, a test's own fault, or no fault of the code."""
    is_elsewhere = failed.failure is None or failed.failure.cause in (Cause.TRANSIENT, Cause.USAGE)
    return is_elsewhere or code.is_test(path) or bool(_POINTS_AT_LINE.search(failed.call.output))


def _is_settled(episode: Episode, failed: ParsedCall) -> bool:
    """Whether the last call is the undoing of the edit, or the first run of the check since its rewriting."""
    calls = [part.call for part in episode.after if part.call]
    if episode.rewrite and episode.rewrite.undone:
        return len(calls) == 1
    names = {command.name for command in failed.acts}
    reruns = [call for call in calls if any(command.name in names for command in call.acts)]
    return reruns == calls[-1:] and calls[-1].went_well
