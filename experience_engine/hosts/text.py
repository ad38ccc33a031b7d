"""Separates what a person, an agent or a tool said from what hosts and we wrap around it."""

from __future__ import annotations

import re
from hashlib import blake2b

from experience_engine.core.events import MARKER

SIGNATURE = f"{MARKER}] This comes from a hook, not from the user."
"""Closes a message that sends the agent back, because some hosts replay that as the user's next prompt."""

_INJECTED_TAGS = ("system-reminder", "hook_context", "system_instruction")
# Hosts and their front ends name their tags with a hyphen or an underscore, which HTML and prose do not.
_OPENING_TAG = re.compile(r"\s*+<([a-z]++[-_][\w-]{1,60}+|skill|image)(?: [^<>\n]{0,200}+)?>")
_LAST_CLOSING_TAG = re.compile(r"</[a-z]+[-_][\w-]{1,60}>\Z")
_CUT = "\n…\n"


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def joined(content: object) -> str:
    """The text of a string or of a list of parts, the two forms in which every host stores content."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def without_injections(text: str) -> str:
    """The text less what a host or a hook added to it, and less every line of ours."""
    if "<" in text:
        for tag in _INJECTED_TAGS:
            if f"<{tag}>" in text:
                first, *blocks = text.split(f"<{tag}>")
                text = first + "".join(_after(block, f"</{tag}>") for block in blocks)
    if MARKER in text:
        text = "\n".join(line for line in text.split("\n") if MARKER not in line)
    return text.strip()


def typed_words(text: str) -> str:
    """What a person typed into a prompt, which hosts open with tagged blocks of their own."""
    if SIGNATURE in text:
        return ""
    start = 0
    while opening := _OPENING_TAG.match(text, start):
        closing = f"</{opening[1]}>"
        # A block may quote a command's output or a file, which can hold the closing tag too.
        find = text.find if opening[1] in _INJECTED_TAGS else text.rfind
        end = find(closing, opening.end())
        if end < 0:
            break
        start = end + len(closing)
    words = without_injections(text[start:])
    return "" if start and _LAST_CLOSING_TAG.search(words[-80:]) else words


def between(text: str, opening: str, closing: str) -> str:
    return text.partition(opening)[2].partition(closing)[0]


def clipped(text: str, limit: int) -> str:
    """Keeps the head and the tail. No word is cut, because half a secret would not be recognised."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit * 2 // 5], text[-limit * 3 // 5 :]
    head_end, tail_start = head.rfind("\n"), tail.find("\n")
    head = head[: head_end if head_end > 0 else max(head.rfind(" "), 0)]
    tail = tail[tail_start + 1 :] if tail_start >= 0 else tail.partition(" ")[2]
    key_end = tail.find("-----END ")
    if key_end >= 0 and "-----BEGIN " not in tail[:key_end]:
        tail = tail[key_end:]
    return head + _CUT + tail


def digest(*parts: object) -> str:
    """An id for something to which its host gives none."""
    return blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def _after(block: str, closing: str) -> str:
    _, found, rest = block.partition(closing)
    return rest if found else block
