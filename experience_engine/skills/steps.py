"""Words a step from the calls that worked. It is one of those calls, with blanks where the others differ."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from experience_engine.core.quoting import ticked
from experience_engine.core.secret_rules import REDACTED
from experience_engine.skills.attempts import ELIDED
from experience_engine.skills.records import EDIT, Attempt

Uses = Sequence[Sequence[Attempt]]
"""For each session, its attempts at one action that worked."""

FOR_EXAMPLE = ", for example "

_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\S)+""")
_ARGUMENT = re.compile(r"""([\w-]+)=("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""")
_HASH = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b")
_SERIAL = re.compile(r"\d{6}")
_NUMBER = re.compile(r"(?<![\w.~^-])\d+(?![\w.])")
_VERSION = re.compile(r"\bv?\d+\.\d+(?:\.\d+)+\b")
_PRIVATE = re.compile(r"(?:^|[ ='\"])(?:/Users|/home|/private|/tmp|~)/")
_SELECTION = re.compile(r"[A-Za-z]+(?:,[A-Za-z]+)+|['\"]\[?\.\D*")
"""A list of fields or a filter: any that worked is of more use than a blank."""
_TAKE_BRANCHES = (
    "git checkout",
    "git fetch",
    "git merge",
    "git pull",
    "git push",
    "git rebase",
    "git switch",
)
_KIND_OF_FILE = re.compile(r"[._](?:tests?|spec)\.\w+$")
_VAGUE = re.compile(r"<(?:name|path|range|text|\w*id)>")
_COUNTED = re.compile(r"\b(([a-z]+)s/)<number>")
"""In a REST path, a number is named by the collection before it."""
_LONGEST_STEP = 260
_LONGEST_EXAMPLE = 130


def step_of(action: str, uses: Uses) -> str:
    if action == EDIT:
        return _edit([{attempt.text for attempt in session} for session in uses])
    verb, call = ("Call", _tool_call(uses)) if action.endswith("()") else ("Run", _command(action, uses))
    return f"{verb} {ticked(call, _LONGEST_STEP)}{_example(call, uses)}"


def is_reusable(text: str) -> bool:
    """Whether a call can be repeated as it stands, on another day and machine."""
    whole = len(text) <= _LONGEST_EXAMPLE and "…" not in text and REDACTED not in text
    return whole and not (_HASH.search(text) or _SERIAL.search(text) or _PRIVATE.search(text))


def _edit(paths: Sequence[set[str]]) -> str:
    if usual := sorted(_shared(paths))[:3]:
        return f"Edit {', '.join(map(ticked, usual))}"
    endings = _shared([{found[0] for path in own if (found := _KIND_OF_FILE.search(path))} for own in paths])
    return f"Edit the {''.join(f'`*{ending}` ' for ending in sorted(endings)[:1])}files concerned"


def _example(call: str, uses: Uses) -> str:
    """Gives one of the calls, where a blank does not say what goes in it."""
    if not _VAGUE.search(call):
        return ""
    fits = re.compile(".+".join(map(re.escape, re.split(r"<[\w-]+>", call))))
    texts = (attempt.text for session in reversed(uses) for attempt in session if is_reusable(attempt.text))
    text = min(filter(fits.fullmatch, texts), key=len, default="")
    return text and f"{FOR_EXAMPLE}{ticked(text, _LONGEST_EXAMPLE)}"


def _shared(sessions: Sequence[set[str]]) -> set[str]:
    counts = Counter(value for values in sessions for value in values)
    return {value for value, count in counts.items() if count >= max(2, len(sessions) * 0.6)}


def _tool_call(uses: Uses) -> str:
    shared = _shared(
        [{found[0] for attempt in session for found in _ARGUMENT.finditer(attempt.text)} for session in uses]
    )
    latest = uses[-1][-1].text
    given = (
        argument[0] if argument[0] in shared else f"{argument[1]}=<{argument[1]}>"
        for argument in _ARGUMENT.finditer(latest)
    )
    return f"{latest.partition('(')[0]}({', '.join(given)})"


def _command(action: str, uses: Uses) -> str:
    lines = [[_WORD.findall(attempt.text) for attempt in session] for session in uses]
    shared = _shared_words(action, lines)

    def typicality(line: list[str]) -> float:
        kept = {form for form in map(_general, line) if form in shared}
        blanks = sum(_general(word) not in shared for word in line)
        return len(kept - {"cd", "&&"}) - 0.6 * blanks - 0.01 * sum(word.startswith("--") for word in line)

    line = max((line for session in reversed(lines) for line in session), key=typicality)
    with_blanks = _COUNTED.sub(r"\1<\2-number>", " ".join(_with_blanks(line, shared, action)))
    if (names := action.split())[2:] and with_blanks.startswith(f"{action} <number>"):
        return with_blanks.replace("<number>", f"<{names[-2]}-number>", 1)  # `tool noun verb 12`
    return with_blanks


def _shared_words(action: str, lines: list[list[list[str]]]) -> set[str]:
    """Returns the words, as typed or generalised, that most sessions have in their lines."""
    forms = [
        {form for line in session for word in line for form in (word, _general(word))} for session in lines
    ]
    shared = {form for form in _shared(forms) if ELIDED not in form and not _PRIVATE.search(form)}
    if action == "git add":  # tasks that stage the same file do so by chance
        shared = {form for form in shared if not re.search(r"\w[./]\w", form)}
    return shared | {*action.split(), "cd", "&&"}


def _with_blanks(line: list[str], shared: set[str], action: str) -> list[str]:
    words: list[str] = []
    for before, word in pairwise(["", *line]):
        if word not in shared or _HASH.search(word):
            word = _general(word) if _general(word) in shared else _blank(word, before, action)
        if word[0] != "<" or [word] != words[-1:]:
            words.append(word)
    return words


def _general(word: str) -> str:
    return _NUMBER.sub("<number>", _VERSION.sub("<version>", _HASH.sub("<commit>", word)))


def _blank(word: str, before: str, action: str) -> str:
    name, equals, _ = word.partition("=")
    if equals and re.fullmatch(r"[\w-]+", name) and not re.fullmatch(r"-.*=\d", word):
        return f"{name}=<{name.lstrip('-').lower()}>"
    if word[0] == "-" or (before.startswith("--") and _SELECTION.fullmatch(word)):
        return word
    if word.rpartition("/")[2] == action.split()[0]:
        return action.split()[0] if word[0] in "/~" else word
    general = _general(word)
    if general != word and not _PRIVATE.search(word) and not re.search(r"\w", re.sub(r"<\w+>", "", general)):
        return general
    return _named_blank(word, before, action)


def _named_blank(word: str, before: str, action: str) -> str:
    """Names a blank by the word's form, or by the flag before it."""
    option = before[2:] if before.startswith("--") and "=" not in before else ""
    if word[0] in "\"'":
        return '"<message>"' if before == "-m" else f'"<{option or "text"}>"'
    if ".." in word.replace("...", "").replace("../", "") or "...HEAD" in word:
        return f"<base>{dots[0]}" if (dots := re.search(r"\.{2,3}HEAD$", word)) else "<range>"
    if before == "cd":
        return "<folder>"
    if action in _TAKE_BRANCHES:
        return "<branch>"
    return "<path>" if re.search(r"\.\w+$|^\.*/|/$|/.*/", word) else f"<{option or 'name'}>"
