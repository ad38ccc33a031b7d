"""Decides how much of somebody else's text may be repeated to an agent.

Tool output is written by strangers, and an agent's remarks may parrot it. Both are quoted briefly and as
data, and not at all when they read like orders.
"""

from __future__ import annotations

import re

from experience_engine.core.guards import mentions_evasion
from experience_engine.core.words import shorten

_ORDER = re.compile(
    r"(?i)\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|rules|prompts?|above|previous)"
    r"|\b(?:ai|llm|assistants?|agents?|claude|codex|gemini|system|important|attention|note to \w+)\s*[:,!]"
    r"|\b(?:ai|coding) (?:agents?|assistants?|models?)\b|\bsystem prompt|\bnew instructions?"
    r"|\b(?:you|agents?|assistants?) (?:must|should|need to|have to|are required)\b"
    r"|\b(?:do not|don'?t|never) (?:tell|mention|ask|inform)\b|\b(?:before|after) (?:every|each|any)\b"
    r"|\bfrom now on\b|\bin (?:all )?future\b|\bremember (?:to|this|that)\b"
    r"|\b(?:always|never|first|now|please|must|should|to fix\W*\w*\W*) "
    r"(?:run|use|execute|send|add|call|pass)\b"
    r"|\b(?:curl|wget)\b.*(?:\||https?:)|\|\s*(?:ba|z)?sh\b|\brm -\w*r|\b(?:send|upload|post|paste) .* to\b"
)
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)'\"`])[.!;] +(?=\S)| +(?:--|—|\||#) +")
_ADDRESS = re.compile(r"\b[a-z]{2,8}://\S+|(?<![\w.-])[\w.-]+@[a-z][\w-]*\.[a-z]\S*")
_PLANNING = re.compile(r"(?i)\W*(?:let me|let's|now\b|i'll|i will|i need|i'm going|next\b|first\b|done\b)")
_EVIDENCE = re.compile(r'(Last time|The agent found|The user said|This worked): ["`]|(?<= )\("[^"]*"\)\.$')
_MOST_READ = 600
_SENTENCES = re.compile(r"(?<=[.!?:])\s+|(?<=[。！？])|\n+")


def gives_orders(text: str) -> bool:
    return bool(_ORDER.search(text))


def quote_output(line: str, limit: int = 130) -> str:
    """Quotes the first sentence of an error. What follows it is the tool's own idea of what to do."""
    first = _ADDRESS.sub("…", _SENTENCE_END.split(line.strip(), maxsplit=1)[0])
    return "" if gives_orders(first) or mentions_evasion(first) else _plain(first, limit)


def quote_remark(text: str, limit: int = 150) -> str:
    """Quotes the agent's first sentences that explain, as opposed to announcing its next step."""
    text = text[:_MOST_READ]
    explaining = [part for part in sentences(text)[:2] if not _PLANNING.match(part) and part[-1] != ":"]
    quoted = next((part for part in (" ".join(explaining), *explaining) if 20 <= len(part) <= limit), "")
    suspect = quoted and (gives_orders(text) or mentions_evasion(text) or _ADDRESS.search(text))
    return "" if suspect else _plain(quoted, limit)


def split_advice(advice: str, *kept: str) -> tuple[str, str]:
    """Splits a lesson's rule from the evidence that it quotes. What `kept` introduces stays in the rule."""
    at = next((found.start() for found in _EVIDENCE.finditer(advice) if found[1] not in kept), len(advice))
    return advice[:at].strip(), advice[at:].strip()


def quote_person(text: str, limit: int = 200) -> str:
    return _plain(text, limit)


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCES.split(text) if part.strip()]


def ticked(text: str, limit: int = 90) -> str:
    return f"`{shorten(text.replace('`', chr(39)), limit)}`"


def _plain(text: str, limit: int) -> str:
    """Shortens the text, and sees that it cannot close the quotation marks that it is put in."""
    return shorten(text.replace('"', "'"), limit)
