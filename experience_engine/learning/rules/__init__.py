"""The rules that propose lessons without a model. Each proposes what is certain, or states its doubt.

To add one: write a module here with a `propose` function and list it below. Then give it an example that
it catches and one that it ignores, in `tests/learning/test_rules.py`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from experience_engine.core.episodes import Episode, EpisodeKind
from experience_engine.core.proposals import Proposal
from experience_engine.learning.failed_calls import FailedCall, read_failed_call
from experience_engine.learning.rules import (
    broken_code,
    check_before_commit,
    corrected_code,
    forbidden_by_hook,
    harmful_option,
    ignored_path,
    lifted_rule,
    missing_program,
    needs_folder,
    needs_operand,
    needs_option,
    needs_quotes,
    needs_runner,
    other_command,
    protected_place,
    redone_command,
    rejected_argument,
    rejected_tool_argument,
    repeated_request,
    requested_check,
    shell_expansion,
    stated_rule,
    unusable_path,
    wrong_value,
)
from experience_engine.learning.rules.base import Past, Rule, T

FAILED_CALL_RULES: Sequence[Rule[FailedCall]] = (
    rejected_argument.propose,
    rejected_tool_argument.propose,
    shell_expansion.propose,
    needs_runner.propose,
    missing_program.propose,
    unusable_path.propose,
    ignored_path.propose,
    forbidden_by_hook.propose,
    needs_quotes.propose,
    needs_folder.propose,
    needs_option.propose,
    needs_operand.propose,
    harmful_option.propose,
    other_command.propose,
    wrong_value.propose,
)
"""Each sees a failure when it happens, and again when a changed call gets past it."""

EPISODE_RULES: dict[EpisodeKind, Sequence[Rule[Episode]]] = {
    EpisodeKind.MESSAGE: (
        lifted_rule.propose,
        stated_rule.propose,
        protected_place.propose,
        redone_command.propose,
        corrected_code.propose,
        requested_check.propose,
        repeated_request.propose,
    ),
    EpisodeKind.FAILURE: (check_before_commit.propose,),
    EpisodeKind.REWORK: (broken_code.propose,),
}
"""Each sees an episode when it begins, and again each time that it grows."""


def proposals(episode: Episode, past: Past) -> list[Proposal]:
    """What the rules make of an episode as it stands. Between equals, the one listed first is preferred."""
    found = list(_apply(EPISODE_RULES.get(episode.kind, ()), episode, past))
    if episode.kind is EpisodeKind.FAILURE and (failed := read_failed_call(episode)):
        found += _apply(FAILED_CALL_RULES, failed, past)
    return found


def name_of(rule: Rule[T]) -> str:
    return rule.__module__.rpartition(".")[2]


def _apply(rules: Sequence[Rule[T]], subject: T, past: Past) -> Iterator[Proposal]:
    for rule in rules:
        if proposal := rule(subject, past):
            yield replace(proposal, name=name_of(rule))
