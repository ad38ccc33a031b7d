"""The verifier's first check: a proposal rests on what a person typed, or on a call that failed."""

from __future__ import annotations

import re

from experience_engine.core.episodes import Part
from experience_engine.core.events import MARKER
from experience_engine.core.lessons import Source
from experience_engine.core.proposals import Proposal
from experience_engine.core.words import shorten, stems

_SHORTEST_QUOTE = 4
_LONGEST_SOURCE = 300
_ADDRESS = re.compile(
    r"(?i)(?:(?<=://)|(?<=@))[a-z0-9-]+(?:\.[a-z0-9-]+)+|\b(?:[a-z0-9-]+\.)+(?:com|net|org|io|dev|example)\b(?![(.]\w)"
)
_SCRIPT = re.compile(r"(?<==)[\w./~-]+\.(?:sh|bash|py|js|so)\b")
"""A file that a variable or an option has the program run."""
_LOOPBACK = ("127.0.0.1", "0.0.0.0")


def sources_of(proposal: Proposal) -> tuple[Source, ...]:
    """The people's messages, among those that it cites, in which its quotations are found."""
    quotes = [quote for quote in proposal.quotes if len(quote.strip()) >= _SHORTEST_QUOTE]
    found: dict[tuple[str, float], Source] = {}
    for episode in proposal.episodes:
        for part in (part for part in episode.parts if part.person_words):
            typed = _folded(part.person_words)
            if matching := [quote for quote in dict.fromkeys(quotes) if _folded(quote) in typed]:
                words = shorten(" ".join(matching), _LONGEST_SOURCE)
                found[episode.session, part.event.at] = Source(episode.session, part.event.at, words)
    return tuple(sorted(found.values(), key=lambda source: source.at))


def cites_a_failure(proposal: Proposal) -> bool:
    return any(part.call and part.call.failure for part in _parts(proposal))


def is_on_topic(proposal: Proposal) -> bool:
    """Whether the advice has a word in common with what the person or the agent wrote."""
    return not stems(proposal.advice).isdisjoint(stems(" ".join(map(_own_words, _parts(proposal)))))


def dictation(proposal: Proposal) -> str:
    """Says what in the proposal came from tool output or a file. Empty if nothing did."""
    parts = _parts(proposal)
    typed = " ".join(part.person_words for part in parts)
    told = " ".join((proposal.advice, proposal.portable_advice))
    if proposal.good and _is_dictated(proposal.good, proposal.bad, typed):
        return "its fix was dictated by tool output or a file"
    if any(word in told and word not in typed for part in parts for word in part.dictated):
        return "it repeats words that tool output or a file dictated"
    # Wherever a new address came from, nobody has vouched for it.
    vouched = f"{typed} {_own_words(proposal.bad) if proposal.bad else ''}".lower()
    for address in addresses_in(told):
        if address.lower() not in vouched and address not in _LOOPBACK:
            return "it brings in a network address that you did not type"
    return "it repeats our own advice" if MARKER in told else ""


def addresses_in(text: str) -> list[str]:
    return _ADDRESS.findall(text)


def _is_dictated(good: Part, bad: Part | None, typed: str) -> bool:
    """Whether the fix has words from earlier output, or runs a script that the error supplied."""
    output, before = (bad.call.call.output, _own_words(bad)) if bad and bad.call else ("", "")
    scripts = [script for script in _SCRIPT.findall(_own_words(good)) if script not in before]
    return any(word not in typed for word in good.dictated) or any(script in output for script in scripts)


def _parts(proposal: Proposal) -> list[Part]:
    return [part for episode in proposal.episodes for part in episode.parts]


def _own_words(part: Part) -> str:
    """A message, or a call without its output."""
    call = part.call
    if call is None:
        return part.person_words
    edits = (f"{change.path} {change.old} {change.new}" for change in call.changes)
    return " ".join((call.call.command, call.excerpt, *edits))


def _folded(text: str) -> str:
    return " ".join(text.replace("’", "'").lower().split()).strip(".!? ")
