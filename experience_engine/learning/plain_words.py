"""Turns a rule in plain English into the triggers that its author would expect.

It gives none rather than one wider than the words: "never commit the notes" is not about every commit.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from experience_engine.core import code, programs
from experience_engine.core.calls import example_call
from experience_engine.core.errors import ExperienceError
from experience_engine.core.proposals import MAX_TRIGGERS
from experience_engine.core.shell import is_flag, parse
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, Trigger
from experience_engine.core.words import stem
from experience_engine.learning.mentions import (
    Words,
    action_in,
    command_in,
    glob_for,
    is_code,
    is_path,
    significant,
    unquoted,
)
from experience_engine.learning.plain_steps import step_in
from experience_engine.learning.statements import Clause, clauses

_SPELLINGS = {"--force": "any:--force|-f"}
_EXCEPTIONS = frozenset({"unless", "until", "without", "except"})
_OCCASIONS = frozenset({"before", "after", "while", "when", "if"})
_ASKED = re.compile(r"(?i)\b(?:ask\w*|told|tell|say|said|permission|approv\w+|request\w*|confirm\w*|ok)\b")
_EDITING = frozenset(map(stem, ("edit", "touch", "modify", "change", "write", "update", "hand-edit")))
_PRAGMA = re.compile(r"@?\w+-(?:ignore|disable|nocheck|expect)[\w-]*|(?://|#).+|noqa|nolint|TODO|FIXME")
"""What is written in comments, which a phrase of code does not look into."""
_GIT_TEXT = re.compile(r"(?i)\b(?:commits?|trailers?)\b")
_PR_TEXT = re.compile(r"(?i)\b(?:prs?|pull requests?)\b")
_NAMED_TEXT: dict[str, Trigger] = {
    r"co-?\s?author": CommandTrigger("git", ("commit",), ("text:Co-Authored-By",)),
    r"sign(?:ed)?-off": CommandTrigger("git", ("commit",), ("text:Signed-off-by",)),
    r"\bem[- ]?dash": CodeTrigger(text=("—",)),
    r"\ben[- ]dash": CodeTrigger(text=("–",)),
    r"\b(?:smart|curly) quotes": CodeTrigger(text=("“", "”")),
}
"""Pieces of text that people call by a name, and do not spell out."""


def triggers_in(text: str, known_commands: Iterable[str] = ()) -> tuple[Trigger, ...]:
    """`known_commands` are those that work in the project, the most used first."""
    known = list(known_commands)
    found: list[Trigger] = []
    for clause in clauses(text):
        found += _forbidden(clause.words, known) if clause.forbids else _required(clause, known)
    # "`uv run pytest`, not `pytest`" must not warn against what it asks for.
    wanted = [example_call(line) for clause in clauses(text) for line in _commands_asked_for(clause, known)]
    found = [trigger for trigger in found if not any(map(trigger.fires_on, wanted))]
    if step := step_in(text, known):
        found.append(step)
    return tuple(dict.fromkeys(found))[:MAX_TRIGGERS]


def command_trigger(line: str, without: Sequence[str] = ()) -> CommandTrigger:
    """Builds a trigger that fires on any command with all that `line` has."""
    commands = [command for command in parse(line) if command.program]
    if sum(not command.wraps for command in commands) != 1:
        raise ExperienceError(f"{line!r} is not one simple command. Give one, such as 'git push --force'.")
    command = commands[0]
    rest = [_SPELLINGS.get(arg, arg) for arg in command.args if arg not in command.subcommand]
    variables = [f"env:{variable}" for variable in command.variables]
    return CommandTrigger(command.program, command.subcommand, (*variables, *rest), tuple(without))


def _commands_asked_for(clause: Clause, known: list[str]) -> list[str]:
    """The command that a clause says to use, if it says no more than that."""
    words = clause.words[1:] if clause.words[0].lower() == "prefer" else clause.words
    line, rest = ("", ()) if clause.forbids else command_in(words, known)
    return [line] if line and not significant(rest) else []


def _forbidden(words: Words, known: list[str]) -> Iterator[Trigger]:
    end = next((at for at, word in enumerate(words) if word.lower() in _EXCEPTIONS | _OCCASIONS), len(words))
    head, tail = words[:end], words[end:]
    named = [trigger for name, trigger in _NAMED_TEXT.items() if re.search(name, " ".join(head), re.I)]
    for trigger in named or _things(head, known):
        if qualified := _qualified(trigger, tail, spelled_out=head[-1].startswith("`")):
            yield qualified


def _things(head: Words, known: list[str]) -> Iterator[Trigger]:
    """Each thing in "npm or yarn" is forbidden by itself."""
    verb, start = head[:1], 0
    for end in (*(at for at, word in enumerate(head) if word in ("or", "nor")), len(head)):
        choice = head[start:end]
        if trigger := _thing(choice, known) or (start and _thing((*verb, *choice), known)):
            yield trigger
        start = end + 1


def _thing(words: Words, known: list[str]) -> Trigger | None:
    edits = any(stem(word.lower()) in _EDITING for word in words[:3])
    paths = [word for word in words if is_path(word)]
    if edits and paths and not any(is_code(word) for word in words):
        return PathTrigger(glob_for(paths[0]))
    return _inside_message(words) or _command(words, known) or _code(words)


def _inside_message(words: Words) -> Trigger | None:
    """Reads "`WIP` in commit messages"."""
    for position, word in enumerate(words):
        rest = " ".join(words[position + 1 :])
        if word[0] in '`"' and not is_flag(unquoted(word)) and re.search(r"\b(?:in|to|into)\b", rest):
            having = (f"text:{unquoted(word)}",)
            if _GIT_TEXT.search(rest):
                return CommandTrigger("git", ("commit",), having)
            if _PR_TEXT.search(rest):
                return CommandTrigger("gh", ("pr",), having)
    return None


def _command(words: Words, known: list[str]) -> CommandTrigger | None:
    line, rest = command_in(words, known)
    if not line:
        line, rest = action_in(words)
    if not line:
        flags = [unquoted(word) for word in words if unquoted(word).startswith("--")]
        return CommandTrigger("", having=(flags[0],)) if flags else None
    try:
        return _with_object(command_trigger(line), significant(rest))
    except ExperienceError:
        return None


def _with_object(trigger: CommandTrigger, rest: Words) -> CommandTrigger | None:
    """Narrows a command by the words after it. Returns None if they name something that it cannot hold."""
    flags = [unquoted(word) for word in rest if is_flag(unquoted(word))]
    if flags or not rest:
        return replace(trigger, having=(*trigger.having, *(_SPELLINGS.get(flag, flag) for flag in flags)))
    if trigger.program == "git" and trigger.subcommand in (("commit",), ("add",), ("push",)):
        return _git_object(trigger, rest)
    return trigger if rest[0] in ("in", "for", "on", "to", "from", "against") else None


def _git_object(trigger: CommandTrigger, rest: Words) -> CommandTrigger | None:
    """Reads the branch of "push to main", or the path of "commit NOTES.md"."""
    if trigger.subcommand == ("push",):
        names_branch = rest[0] == "to" and len(rest) == 2
        return replace(trigger, having=(*trigger.having, unquoted(rest[1]))) if names_branch else None
    path = next((unquoted(word).rstrip("/") for word in rest if is_path(word)), "")
    return CommandTrigger("git", ("add",), (path,)) if path else None


def _code(words: Words) -> CodeTrigger | None:
    globs = tuple(unquoted(word) for word in words if unquoted(word).startswith("*."))
    for word in significant(words)[:2]:
        if _PRAGMA.fullmatch(unquoted(word)):
            return CodeTrigger(text=(unquoted(word),), files=globs)
        if is_code(word):
            return CodeTrigger((unquoted(word).removesuffix("()"),), files=globs)
        if word[0] == '"' or (word[0] == "`" and not code.NAME.search(word)):
            return CodeTrigger(text=(unquoted(word),), files=globs)
    return None


def _qualified(trigger: Trigger, tail: Words, spelled_out: bool) -> Trigger | None:
    """Applies an "unless" or a "without". Returns None for a condition that a trigger cannot express."""
    if not tail:
        return trigger
    if _ASKED.search(" ".join(tail)) and isinstance(trigger, CommandTrigger | PathTrigger):
        return replace(trigger, unless_asked=(_asking_word(trigger),))
    excuses = tuple(unquoted(word) for word in tail if word[0] == "`" or word.startswith("--"))[:1]
    if tail[0].lower() in _EXCEPTIONS and isinstance(trigger, CodeTrigger):
        return replace(trigger, absent=excuses or significant(tail[1:])[-1:])
    if excuses and " " not in excuses[0] and isinstance(trigger, CommandTrigger):
        return replace(trigger, without=excuses)
    return trigger if spelled_out and tail[0].lower() in ("while", "when", "if") else None


def _asking_word(trigger: CommandTrigger | PathTrigger) -> str:
    if isinstance(trigger, PathTrigger):
        return trigger.path.rpartition("/")[2].strip("*")
    if trigger.having and trigger.having[0].startswith("--"):
        return trigger.having[0][2:]
    return "pr" if trigger.subcommand[:1] == ("pr",) else (trigger.subcommand or (trigger.program,))[-1]


def _required(clause: Clause, known: list[str]) -> Iterator[Trigger]:
    """Reads "only commit when I ask", "ask before pushing" and "always pass `-p` to `cargo update`"."""
    text = clause.text
    asking = re.search(r"(?i)\bonly (.+) (?:when|if|after) (.+)", text)
    if asking and _ASKED.search(asking[2]):
        yield from _forbidden((*asking[1].split(), "unless", "asked"), known)
    elif before := re.search(r"(?i)\b(?:ask|check with me)\b.*?\bbefore (?:you )?(.+)", text):
        yield from _forbidden((*clauses(f"x {before[1]}")[0].words[1:], "unless", "asked"), known)
    elif re.search(r"(?i)\b(?:prs?|pull requests?|open\w*)\b.*\bdrafts?\b|\bdraft (?:prs?|pull)\b", text):
        yield CommandTrigger("gh", ("pr", "create"), without=("--draft",))
    elif _OCCASIONS.isdisjoint(word.lower() for word in clause.words):
        yield from filter(None, [_command_lacking(clause.words, known) or _call_lacking(clause.words)])


def _command_lacking(words: Words, known: list[str]) -> CommandTrigger | None:
    """A trigger for the command without the runner or the flag that a rule asks for."""
    lines = (command_in(words[start:], known)[0] for start in range(len(words)))
    commands = [command for line in lines for command in parse(line) if not command.wraps]
    flags = [unquoted(word).split()[0] for word in words if is_flag(unquoted(word))]
    for command in commands:
        if runners := [wrapper for wrapper in command.wrappers if wrapper in programs.RUNNERS]:
            return CommandTrigger(command.program, without=(f"via:{runners[0]}",))
        if needed := flags or command.flags * ("use" in words):
            return CommandTrigger(command.program, command.subcommand, without=(needed[0].partition("=")[0],))
    return None


def _call_lacking(words: Words) -> CodeTrigger | None:
    """Reads "pass a timeout to `requests.get`"."""
    argument = re.search(r"(?i)\b(?:pass|set|give)\b(?: \S+)*? an? `?(\w+)", " ".join(words))
    call = next((unquoted(word).removesuffix("()") for word in words if is_code(word)), "")
    return CodeTrigger((call,), absent=(argument[1],)) if argument and call else None
