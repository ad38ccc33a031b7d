"""Recognises the commands, paths and pieces of code that a person names in a sentence."""

from __future__ import annotations

import re
from collections.abc import Sequence

from experience_engine.core import programs
from experience_engine.core.shell import is_flag
from experience_engine.core.words import stem

Words = tuple[str, ...]

_ACTIONS = {
    stem("commit"): "git commit",
    stem("push"): "git push",
    stem("force-push"): "git push --force",
    stem("amend"): "git commit --amend",
    stem("rebase"): "git rebase",
    stem("stash"): "git stash",
}
"""What people call by a verb alone."""
_OPENING_A_PR = re.compile(r"(?i)(?:open|creat|rais|mak)\w* (?:an? |the |any )?(?:prs?|pull requests?)\b")
_RUNNING = frozenset({"use", "using", "run", "running", "call", "calling", "execute", "invoke"})
_FILLERS = _RUNNING | frozenset(
    [
        "a",
        "an",
        "the",
        "any",
        "anything",
        "ever",
        "more",
        "longer",
        "just",
        "please",
        "do",
        "you",
        "your",
        "my",
        "our",
        "this",
        "that",
        "it",
        "them",
        "here",
        "again",
        "directly",
        "straight",
        "anymore",
        "yourself",
        "automatically",
        "bare",
        "plain",
        "raw",
        "stuff",
        "things",
        "changes",
        "code",
        "work",
        "repo",
        "repository",
        "project",
        "codebase",
        "branch",
        "own",
        "always",
        "we",
        "add",
        "adding",
        "put",
        "leave",
        "write",
        "at",
        "all",
        "command",
    ]
)
_ALSO_ENGLISH = frozenset({"find", "go", "just", "make", "task", "test", "time", "which"})
_PATH = re.compile(
    r"[\w.*@-]*/[\w.*/@-]*|\*\.[\w.]+|\*?[\w.-]*\.(?:[a-z]{1,4}|lock|toml|local)|\.[a-z][\w.-]+"
)
_CODE = re.compile(r"@\w+|[\w.:]+\(.*|\w+(?:(?:\.|::)\w+)+|\w*[a-z][A-Z]\w*|[a-z]+_\w+")
_FILE_ENDINGS = re.compile(
    r"\.(?:md|txt|json|ya?ml|toml|lock|py|[jt]sx?|go|rs|rb|java|cs|sql|sh|env|sum|mod)$"
)


def unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 2 and word[0] == word[-1] and word[0] in "`\"'" else word


def significant(words: Words) -> Words:
    """Leaves out the words that name nothing, and a preposition that is then left hanging."""
    kept = [word for word in words if word.lower() not in _FILLERS]
    while kept and kept[-1].lower() in ("in", "on", "for", "to", "by", "with"):
        kept.pop()
    return tuple(kept)


def is_path(word: str) -> bool:
    text = unquoted(word)
    looks_like_one = "/" in text or text[0] in ".*" or bool(_FILE_ENDINGS.search(text))
    return looks_like_one and bool(_PATH.fullmatch(text)) and text != "and/or"


def glob_for(word: str) -> str:
    """The glob for a path that was named. A file's name alone means that file in any folder."""
    path = unquoted(word)
    return path.rstrip("/") if "/" in path or "*" in path else f"*{path}"


def is_code(word: str) -> bool:
    """Whether it is a name from source code. Backticks make any name one, short of a path."""
    text = unquoted(word)
    if is_path(word) or is_flag(text):
        return False
    return bool(_CODE.fullmatch(text)) or (word[0] == "`" and bool(re.search(r"\w", text)))


def command_in(words: Words, known: Sequence[str]) -> tuple[str, Words]:
    """The command that the words begin with, once fillers are passed over, and the words after it."""
    start = next((at for at, word in enumerate(words) if word.lower() not in _FILLERS), len(words))
    if start == len(words):
        return "", ()
    first, rest = words[start], words[start + 1 :]
    verbs = {word.lower() for word in words[:start]}
    known_programs = programs.WELL_KNOWN | {line.split()[0] for line in known}
    if first[0] == "`":
        is_run = not verbs.isdisjoint(("run", "running", "execute"))
        return (unquoted(first), rest) if _is_command(unquoted(first), known_programs, is_run) else ("", ())
    count = _words_of_command(rest, known)
    if first not in known_programs or (first in _ALSO_ENGLISH and not (count or verbs & _RUNNING)):
        return "", ()
    return " ".join((first, *rest[:count])), rest[count:]


def action_in(words: Words) -> tuple[str, Words]:
    """The command that the opening verb stands for, as in "force push", and the words after it."""
    kept = tuple(word for word in words if word.lower() not in ("ever", "just", "more", "you", "any", "a"))
    if opening := _OPENING_A_PR.match(" ".join(kept)):
        return "gh pr create", kept[len(opening[0].split()) :]
    if kept[:1] == ("force",) and kept[1:]:
        kept = (f"force-{kept[1]}", *kept[2:])
    action = _ACTIONS.get(stem(kept[0].lower())) if kept else None
    return (action, kept[1:]) if action else ("", ())


def _is_command(text: str, known_programs: frozenset[str], is_run: bool) -> bool:
    program = re.sub(r"^(?:\w+=\S* )+", "", text).partition(" ")[0]
    if program in known_programs or program.startswith("./"):
        return True
    is_plain = bool(re.fullmatch(r"[a-z][\w-]*", program)) and not re.search(r"[({*]| = ", text)
    return is_plain and (is_run or bool(re.search(r" --?\w", text)) or _has_verb(text))


def _has_verb(text: str) -> bool:
    return not programs.LAST_VERBS.isdisjoint(text.split()[1:3])


def _words_of_command(words: Words, known: Sequence[str]) -> int:
    """How many of the words after a program's name are its subcommands and flags."""
    verbs = {word for line in known for word in line.split()} - _FILLERS
    verbs |= programs.LAST_VERBS | programs.CHANGING_VERBS | {"pr", "compose"}
    return next((at for at, word in enumerate(words) if not is_flag(word) and word not in verbs), len(words))
