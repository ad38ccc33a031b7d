"""A person lays down how the agent is to work. The lesson is their own words.

Catches "Don't commit unless I ask", "We use pnpm, not npm" and "Run the linter before you say you're done".
Ignores "Don't push yet". "Always show the spinner" is about the product, so it waits for review.
"""

from __future__ import annotations

import re
from dataclasses import replace

from experience_engine.core.conditions import contains
from experience_engine.core.episodes import Episode, Part
from experience_engine.core.proposals import Proposal
from experience_engine.core.triggers import CommandTrigger, Trigger
from experience_engine.core.words import stem, stems
from experience_engine.learning.differences import targets_of
from experience_engine.learning.plain_words import triggers_in
from experience_engine.learning.rules.base import Past
from experience_engine.learning.statements import LONGEST_RULE, clauses, is_brief, is_lasting, rule_sentences
from experience_engine.learning.wishes import calls_before, wish

_MOST_SENTENCES = 3
_FIRST_MOVES = 4
_SUGGESTION = re.compile(r"(?i)\W*(?:\w+\W+){0,2}?(?:(?:can|could|should) we|let'?s)\b")
_ABOUT_WORK = re.compile(
    r"(?i)\b(?:commit\w*|push\w*|rebas\w+|branch\w*|prs?|pull requests?|lint\w*|tests?|comments?|docstrings?|"
    r"changelog|docs|ask\w*|repl(?:y|ies)|answers?|indent\w*|tabs|spaces|imports?|dependenc\w+|english|"
    r"brief|concise|verbose|explain\w*|summar\w+|"
    r"from (?:now|here) on|going forward|we (?:only )?(?:use|prefer)|"
    r"(?:this|our) (?:repo|project|code ?base))\b|`[a-z]+ [a-z-]"
)
"""What sets a rule about the agent's work apart from a request for a feature."""


def propose(episode: Episode, past: Past) -> Proposal | None:
    message = episode.focus.person_words
    found = rule_sentences(message)[:_MOST_SENTENCES]
    if not found or len(episode.after) > _FIRST_MOVES:
        return None
    known = [*_commands_run(episode), *past.history.commands(episode.project)]
    meant = {
        sentence: triggers_in(sentence, known) or _forbidden_program(sentence, episode) for sentence in found
    }
    rules = [sentence for sentence in found if _may_be_rule(sentence, meant[sentence], episode)]
    if not rules:
        return None
    triggers = tuple(dict.fromkeys(trigger for sentence in rules for trigger in meant[sentence]))
    if not triggers and is_lasting(message):
        triggers = _named_command(episode)
    text, bad = " ".join(rules), _objected_to(episode, triggers)
    proposal = replace(
        wish(episode, _advice(episode, text, bad), *triggers), quotes=tuple(rules), bad=bad, stated=True
    )
    if not triggers and not _ABOUT_WORK.search(text):
        return replace(proposal, doubt="it may be a request for a feature", needs_review=True)
    return replace(proposal, doubt=_doubt(proposal, message))


def _advice(episode: Episode, rule: str, bad: Part | None) -> str:
    """In a short correction the other sentences give the reason and the remedy, so they are kept."""
    message = " ".join(episode.focus.person_words.split())
    is_correction = bad is not None or episode.rewrite is not None
    return message if is_correction and len(message) <= LONGEST_RULE and "?" not in message else rule


def _doubt(proposal: Proposal, message: str) -> str:
    rule = " ".join(proposal.quotes)
    if is_brief(message):
        return "it is part of a longer brief, and may be for that task alone"
    if _SUGGESTION.match(rule) and not is_lasting(rule):
        return "it was put as a suggestion"
    # With no trigger to tie it to the rest of the message, the sentence itself must say that it lasts.
    if is_lasting(message if proposal.triggers else rule) or _is_correction(proposal.bad, proposal.triggers):
        return ""
    return "it may have been meant for that moment alone"


def _may_be_rule(sentence: str, triggers: tuple[Trigger, ...], episode: Episode) -> bool:
    """A sentence must say that it lasts, or name something to watch for. In a brief it must do both."""
    if is_brief(episode.focus.person_words):
        return is_lasting(sentence) and bool(triggers or _ABOUT_WORK.search(sentence))
    if re.match(r"(?i)no \w", sentence) and not is_lasting(sentence):
        return _objected_to(episode, triggers) is not None
    return is_lasting(sentence) or bool(triggers or _ABOUT_WORK.search(sentence))


def _commands_run(episode: Episode) -> list[str]:
    """What the agent ran on hearing it is the best guess at what the person meant."""
    calls = [part.call for part in episode.after if part.call]
    return [command.invocation for call in calls for command in call.acts if command.is_check]


def _forbidden_program(sentence: str, episode: Episode) -> tuple[Trigger, ...]:
    """What the agent has just done with a program that the sentence forbids in words of its own."""
    forbidden = " ".join(clause.text for clause in clauses(sentence) if clause.forbids)
    for command in (command for part in calls_before(episode) if part.call for command in part.call.acts):
        is_particular = command.subcommand and command.program != "git" and not command.is_check
        if is_particular and contains(forbidden, command.program):
            return (CommandTrigger(command.program, command.subcommand[:1]),)
    return ()


def _named_command(episode: Episode) -> tuple[Trigger, ...]:
    """A command of the turn before whose verb and argument the message both names, as what it objects to."""
    message = episode.focus.person_words.lower()
    said = stems(message)
    for command in (command for part in calls_before(episode) if part.call for command in part.call.acts):
        named = [
            arg for arg in (*command.flags, *targets_of(command)) if len(arg) > 1 and contains(message, arg)
        ]
        if named and stem((command.subcommand or (command.program,))[-1]) in said:
            return (CommandTrigger(command.program, command.subcommand, (named[-1],)),)
    return ()


def _objected_to(episode: Episode, triggers: tuple[Trigger, ...]) -> Part | None:
    for part in calls_before(episode):
        if part.call and any(trigger.fires_on(part.call) for trigger in triggers):
            return part
    return None


def _is_correction(bad: Part | None, triggers: tuple[Trigger, ...]) -> bool:
    """Objecting to how a thing was done holds next time too. A bare "don't push" may be about timing."""
    is_bare = any(
        trigger.kind == "command" and trigger.program == "git" and not trigger.having for trigger in triggers
    )
    return bad is not None and not is_bare
