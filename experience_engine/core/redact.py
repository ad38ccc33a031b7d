"""Takes secrets and terminal escapes out of text before it is stored, logged, embedded or sent.

One Aho-Corasick pass finds the cues of all rules, and a rule is tried only at its own cues and within a
bounded reach. Clean text therefore costs one scan, and no text costs more than linear time.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TypeVar

from ahocorasick_rs import AhoCorasick

from experience_engine.core.events import Call, Change, Message
from experience_engine.core.secret_rules import REDACTED, RULES, Span

E = TypeVar("E", bound=Message | Call)

_CUES = [(cue, finder) for cues, finder in RULES for cue in cues]
_CONTROL_CUES = [chr(code) for code in (*range(9), 11, 12, *range(14, 32), *range(0x7F, 0xA0))]
_DIRECTION_CUES = [chr(code) for code in (*range(0x202A, 0x202F), *range(0x2066, 0x206A))]
_SCANNER = AhoCorasick([cue for cue, _ in _CUES] + _CONTROL_CUES + _DIRECTION_CUES)
_UNPRINTABLE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"  # colours and cursor moves
    r"|\x1b[\]PX^_][^\x07\x1b\n]*+(?:\x07|\x1b\\)?"  # titles, links and clipboard writes
    r"|\x1b[ -/]*+[0-~]"
    rf"|[{''.join(_CONTROL_CUES + _DIRECTION_CUES)}\ud800-\udfff]"
)
_LONE_RETURN = re.compile(r"\r(?!\n)")


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED]`, and with nothing that a terminal would obey."""
    if "\r" in text:
        text = _LONE_RETURN.sub("\n", text)
    try:
        hits = _SCANNER.find_matches_as_indexes(text, overlapping=True)
    except UnicodeEncodeError:  # a lone surrogate
        return redact(_UNPRINTABLE.sub("", text))
    if not hits:
        return text
    if max(hits)[0] >= len(_CUES):
        # Escapes go first, because a colour code in the middle of a secret would hide it.
        return redact(_UNPRINTABLE.sub("", text))
    return _blank(text, _secrets(text, hits))


def redact_event(event: E) -> E:
    """The event with all its text redacted; the same object if it was clean."""
    if isinstance(event, Message):
        text = redact(event.text)
        return event if text == event.text else replace(event, text=text)
    command, output = redact(event.command), redact(event.output)
    changes = tuple(Change(redact(one.path), redact(one.old), redact(one.new)) for one in event.changes)
    paths = tuple(map(redact, event.paths))
    arguments = {redact(name): _redact_argument(name, value) for name, value in event.arguments.items()}
    before = (event.command, event.output, event.changes, event.paths, event.arguments)
    if (command, output, changes, paths, arguments) == before:
        return event
    return replace(event, command=command, output=output, changes=changes, paths=paths, arguments=arguments)


def _redact_argument(name: str, value: str) -> str:
    """Often only the name shows that a value is secret."""
    if value and name.lower().endswith("secret"):
        return REDACTED
    value = redact(value)
    return REDACTED if redact(f'{name}="{value}"').endswith(f'="{REDACTED}"') else value


def _secrets(text: str, hits: list[tuple[int, int, int]]) -> list[Span]:
    spans: list[Span] = []
    for number, start, _ in hits:
        already_found = spans and spans[-1][0] <= start < spans[-1][1]
        if not already_found and (span := _CUES[number][1](text, start)):
            spans.append(span)
    return spans


def _blank(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += (text[done:start], REDACTED)
        done = max(done, end)
    return "".join((*pieces, text[done:])) if spans else text
