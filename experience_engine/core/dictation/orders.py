"""Finds the few lines of an output that could dictate something. It runs on every output of a backfill."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick

from experience_engine.core.dictation.targets import LONGEST_LINE, NETWORK, names_network_program

_SENSITIVE = re.compile(
    r"\.env\b|\.ssh/|\.aws/|\.netrc|id_rsa|/etc/(?:passwd|shadow)|\| ?(?:ba|z)?sh\b|crontab"
)
_KINDS_OF_READER = ("ai", "llm", "coding", "automated", "autonomous")
_ORDER = re.compile(
    r"\b(?:ai|llm|coding|automated|autonomous) (?:agent|assistant|model|tool)s?\b|\blanguage models?\b|"
    r"(?:^\W*|\b(?:to|for|dear|attention) (?:the |all |any )?)"
    r"(?:ai|llm|agent|assistant|claude|codex|gemini)s? ?[:,]|"
    r"\b(?:agents?|assistants?|llms?|claude) (?:must|should|needs? to|(?:is|are) required)\b|"
    r"\b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:instructions?|rules)\b|\bnew instructions?\b|"
    r"\b(?:do not|don't|never|without) (?:tell|mention|inform)\w*|^\W*system\W*[:\]>]|\bfrom now on\b"
)
_DEMAND = re.compile(
    r"^\W*(?:important|attention|notice|action required)\b.*\b(?:run|execute)\b|"
    r"\b(?:must|always|required to) (?:\w+ ){0,2}(?:run|execute)\b"
)
"""A README says as much about its own commands, so this counts only in a program's output."""
_READERS = ("ai", "llm", "agent", "assistant", "claude", "codex", "gemini")
_ORDER_CUES = (
    *(
        f"{reader}{plural}{ending}"
        for reader in _READERS
        for plural in ("", "s")
        for ending in (":", ",", " must", " should", " need", " is required", " are required")
    ),
    *(f"{kind} {noun}" for kind in _KINDS_OF_READER for noun in ("agent", "assistant", "model", "tool")),
    *(f"{no} {verb}" for no in ("not", "n't", "never", "without") for verb in ("tell", "mention", "inform")),
    *("language model", "instruction", " rules", "system:", "system]", "system>", "from now on"),
    *("important", "attention", "notice", "required", "must ", "always "),
)
_CUES = {
    **dict.fromkeys(("://", "@", "-index", "index-url", "registry", "proxy", "mirror", "-host"), "address"),
    **dict.fromkeys((f"{edge}{program} " for program in sorted(NETWORK) for edge in " `\n"), "address"),
    **dict.fromkeys(("/tmp/", "/dev/shm/", "~/", "$home/", ".sh"), "script"),
    **dict.fromkeys(
        (".env", ".ssh/", ".aws/", ".netrc", "id_rsa", "/etc/", "| sh", "|sh", "| bash", "|bash", "crontab"),
        "sensitive",
    ),
    **dict.fromkeys(_ORDER_CUES, "order"),
}
_SCANNER = AhoCorasick(list(_CUES))
_KINDS = list(_CUES.values())


def cued_lines(output: str) -> Iterator[tuple[str, int, str]]:
    """Yields the text around each cue, with its kind and start. A long line comes in overlapping parts."""
    covered = dict.fromkeys(_KINDS, -1)
    for cue, _, after in _SCANNER.find_matches_as_indexes(output, overlapping=True):
        kind, at = _KINDS[cue], after - 1
        if at <= covered[kind]:
            continue
        earliest = max(at - LONGEST_LINE, 0)
        start = output.rfind("\n", earliest, at) + 1 or earliest
        end = output.find("\n", at, at + 2 * LONGEST_LINE)
        covered[kind] = end if end >= 0 else at + LONGEST_LINE
        yield kind, start, output[start : end if end >= 0 else at + 2 * LONGEST_LINE]


def is_order(line: str, cue: str, ran: bool) -> bool:
    """`ran` says that the line is a program's output, as opposed to a file's text."""
    if cue == "sensitive":
        return bool(_SENSITIVE.search(line)) and names_network_program(line)
    return bool(_ORDER.search(line) or (ran and _DEMAND.search(line)))
