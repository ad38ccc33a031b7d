"""Takes secrets and terminal escapes out of text before it is stored, logged, embedded or sent.

One Aho-Corasick pass finds the cues of all rules, and a rule is tried only at its own cues and within a
bounded reach. Two more passes find what looks generated. So no text costs more than linear time.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar, cast

from ahocorasick_rs import AhoCorasick, Implementation

from experience_engine.core.events import Call, Change, Message
from experience_engine.core.secret_rules import RULES
from experience_engine.core.secret_rules.appearance import by_appearance
from experience_engine.core.secret_rules.names import kind_of
from experience_engine.core.secret_rules.values import REDACTED, Span, is_hexadecimal, looks_like_password

E = TypeVar("E", bound=Message | Call)

_CUES = [(cue, finder) for cues, finder in RULES for cue in cues]
_CONTROL_CUES = [chr(code) for code in (*range(9), 11, 12, *range(14, 32), *range(0x7F, 0xA0))]
_DIRECTION_CUES = [chr(code) for code in (*range(0x202A, 0x202F), *range(0x2066, 0x206A))]
_SCANNER = AhoCorasick(
    [cue for cue, _ in _CUES] + _CONTROL_CUES + _DIRECTION_CUES, implementation=Implementation.DFA
)
_UNPRINTABLE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"  # colours and cursor moves
    r"|\x1b[\]PX^_][^\x07\x1b\n]*+(?:\x07|\x1b\\)?"  # titles, links and clipboard writes
    r"|\x1b[ -/]*+[0-~]"
    rf"|[{''.join(_CONTROL_CUES + _DIRECTION_CUES)}\ud800-\udfff]"
)
_LONE_RETURN = re.compile(r"\r(?!\n)")
_ABOUT_SECRETS = re.compile(
    r"(?i)token|secret|passw|credential|api.?key|_(?:key|pass|pw)\b|\.key\b"
    r"|\bop read|\bpass show|openssl rand"
)
"""A command or a file that may hold a secret with no name beside it."""
_LONE_VALUE = re.compile(r"^(?: *\d+[\t→])?(\S{6,200})\r?$", re.MULTILINE)
_LONGEST_LONE_TEXT = 400
_SHORT = 150
MAX_CUES = 5000
"""A text is blanked from its next cue on, which bounds the work without letting a secret through."""
_LONGEST_LEAD = 200
"""How far before its cue a secret may start."""
_MOST_REPEATED = 8
"""How many of a call's secrets are also looked for where nothing marks them."""


def redact(text: str) -> str:
    """Replaces each secret by `[REDACTED]`, and drops whatever a terminal would obey."""
    return Redactor().redact(text)


def redact_lines(text: str) -> str:
    """Redacts a text that was put together from redacted pieces, so that one stray quote costs one line."""
    return "\n".join(map(redact, text.split("\n")))


def names_a_secret(text: str) -> bool:
    """Tells whether a rule finds a secret, looks aside. It is for ids, which may well look generated."""
    text, hits = _scan(text)
    return any(_by_rules(text, hits))


def find_secrets(text: str) -> list[Span]:
    """Says where the secrets are in a text that has no terminal escapes."""
    return _merged(*_scan(text))


def redact_event(event: E) -> E:
    """Redacts all the text of an event. Returns the same object if it was clean."""
    if isinstance(event, Message):
        text = redact(event.text)
        return event if text == event.text else replace(event, text=text)
    return cast(E, _redact_call(event))


class Redactor:
    """Redacts texts that belong together, and remembers their secrets, which another of them may repeat."""

    def __init__(self) -> None:
        self.secrets: list[str] = []

    def redact(self, text: str) -> str:
        if len(text) <= _SHORT and _is_clean(text):
            return text
        text, hits = _scan(text)
        if not (spans := _merged(text, hits)):
            return text
        for start, end in spans[: _MOST_REPEATED - len(self.secrets)]:
            # A password that is a plain word would take that word out of everything else.
            if looks_like_password(secret := text[start:end]) or is_hexadecimal(secret):
                self.secrets.append(secret)
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        kept = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        return self.drop_repeats(REDACTED.join(kept))

    def redact_named(self, name: str, value: str) -> str:
        """Redacts a tool's argument. Often only its name shows that it is a secret."""
        if value and name.lower().endswith("secret"):
            return REDACTED
        value = self.redact(value)
        is_secret = kind_of(name[:100]) and redact(f'{name}="{value}"').endswith(f'="{REDACTED}"')
        return REDACTED if is_secret else value

    def drop_repeats(self, text: str) -> str:
        return _without(text, self.secrets)


def _redact_call(call: Call) -> Call:
    redactor = Redactor()
    call = _without_lone_values(_with_texts(call, redactor.redact))
    arguments = {redact(name): redactor.redact_named(name, value) for name, value in call.arguments.items()}
    if redactor.secrets:
        # An error often repeats the value that it was given, with nothing to say what that is.
        call = _with_texts(call, redactor.drop_repeats)
    return call if arguments == call.arguments else replace(call, arguments=arguments)


@lru_cache(maxsize=4096)
def _is_clean(text: str) -> bool:
    """Answers from memory for the paths, names and short commands that make up most of a history's texts."""
    printable, hits = _scan(text)
    return printable == text and not _merged(text, hits)


def _scan(text: str) -> tuple[str, list[tuple[int, int, int]]]:
    """Returns the text without its escapes, and the cues in that."""
    if "\r" in text:
        text = _LONE_RETURN.sub("\n", text)
    try:
        hits = _SCANNER.find_matches_as_indexes(text, overlapping=True)
        if not hits or max(hits)[0] < len(_CUES):
            return text, hits
    except UnicodeEncodeError:  # a lone surrogate
        pass
    # Escapes go first, because a colour code in the middle of a secret would hide it.
    return _scan(_UNPRINTABLE.sub("", text))


def _by_rules(text: str, hits: list[tuple[int, int, int]]) -> Iterator[Span]:
    latest = (0, 0)
    for number, cue, _ in hits:
        if not latest[0] <= cue < latest[1]:
            for latest in _CUES[number][1](text, cue):
                yield latest


def _merged(text: str, hits: list[tuple[int, int, int]]) -> list[Span]:
    read = hits[MAX_CUES][1] if len(hits) > MAX_CUES else len(text)
    unread = [(max(read - _LONGEST_LEAD, 0), len(text))] if read < len(text) else []
    merged: list[Span] = []
    for start, end in sorted((*_by_rules(text, hits[:MAX_CUES]), *by_appearance(text[:read]), *unread)):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _without(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, REDACTED)
    return text


def _with_texts(call: Call, change: Callable[[str], str]) -> Call:
    command, output = change(call.command), change(call.output)
    changes = tuple(Change(change(one.path), change(one.old), change(one.new)) for one in call.changes)
    paths = tuple(map(change, call.paths))
    if (command, output, changes, paths) == (call.command, call.output, call.changes, call.paths):
        return call
    return replace(call, command=command, output=output, changes=changes, paths=paths)


def _without_lone_values(call: Call) -> Call:
    """Blanks the bare value that `gh auth token` prints, or that a file such as `master.key` holds."""
    output = _blank_lone_values(call.output, " ".join((call.command[:1000], *call.paths[:1])))
    changes = tuple(
        Change(one.path, _blank_lone_values(one.old, one.path), _blank_lone_values(one.new, one.path))
        for one in call.changes
    )
    return (
        call
        if (output, changes) == (call.output, call.changes)
        else replace(call, output=output, changes=changes)
    )


def _blank_lone_values(text: str, source: str) -> str:
    if not 0 < len(text) <= _LONGEST_LONE_TEXT or not (values := _LONE_VALUE.findall(text)):
        return text
    if source.startswith(("git ", "ls ")) or not _ABOUT_SECRETS.search(source):
        return text
    return _without(text, [value for value in values if looks_like_password(value) or is_hexadecimal(value)])
