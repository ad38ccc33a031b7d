"""Shortens messages and calls to what an episode keeps of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.episodes import Part
from experience_engine.core.events import Call, CallKind, Change, Message, Outcome, Speaker
from experience_engine.core.rewrites import Rewrite
from experience_engine.core.words import clip

LONGEST_MESSAGE = 1500
_LONGEST_REMARK = 400
_LONGEST_COMMAND = 900
_LONGEST_ERROR = 900
_LONGEST_OUTPUT = 120
_LONGEST_EDIT = 400
_MOST_CHANGES = 3


def part_of(event: Message | ParsedCall, dictated: Iterable[str] = ()) -> Part:
    if isinstance(event, Message):
        limit = LONGEST_MESSAGE if event.speaker is Speaker.PERSON else _LONGEST_REMARK
        return Part(replace(event, text=clip(event.text, limit)))
    call = replace(
        event.call,
        command=clip(event.call.command, _LONGEST_COMMAND),
        changes=tuple(map(_short_change, event.call.changes[:_MOST_CHANGES])),
        output=_short_output(event),
    )
    return Part(call, event.root, tuple(sorted(dictated)))


def edits_of(rewrite: Rewrite, at: float) -> tuple[Part, Part]:
    """The lines before and after a rewrite, each as an edit that adds them."""
    return edit_part(rewrite.path, "\n".join(rewrite.bad), at), edit_part(
        rewrite.path, "\n".join(rewrite.good), at
    )


def edit_part(path: str, text: str, at: float) -> Part:
    change = Change(path, "", text)
    return Part(Call("", at, CallKind.EDIT, "Edit", changes=(change,), outcome=Outcome.WORKED))


def _short_output(parsed: ParsedCall) -> str:
    output = parsed.call.output
    if parsed.failure is None:
        return "" if parsed.changes or not parsed.acts else clip(output, _LONGEST_OUTPUT)
    short = clip(output, _LONGEST_ERROR)
    lost = [line for line in (parsed.failure.line, parsed.complaint) if line not in short]
    return "\n".join((*dict.fromkeys(lost), short))


def _short_change(change: Change) -> Change:
    """Drops the lines that a long edit keeps as they were."""
    old, new = change.old, change.new
    if old and len(old) + len(new) > _LONGEST_EDIT:
        old_lines, new_lines = old.splitlines(), new.splitlines()
        kept = set(old_lines) & set(new_lines)
        # An edit with no old text would read as a whole new file.
        old = "\n".join(line for line in old_lines if line not in kept) or old_lines[0]
        new = "\n".join(line for line in new_lines if line not in kept)
    return Change(change.path, clip(old, _LONGEST_EDIT), clip(new, _LONGEST_EDIT))
